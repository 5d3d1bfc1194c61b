"""Asking another agent, now or on a schedule, and keeping the exchange."""
