"""Moving records between a clone and its remotes, and erasing them from both."""
