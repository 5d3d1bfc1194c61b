"""Agent conversations: read from each agent's own history, digested, and tied to the commits that they made."""
