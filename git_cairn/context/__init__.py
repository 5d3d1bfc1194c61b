"""What an agent is told without asking, and the hosts that it runs in."""
