"""Agents' conversations: imported, redacted, digested, searched and published."""
