"""Each agent's own program: how to start it headlessly, and how to read what it prints."""
