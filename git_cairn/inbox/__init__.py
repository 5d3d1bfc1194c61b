"""The inbox: what waits for a person to accept or reject it before any agent is told."""
