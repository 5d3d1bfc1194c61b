"""The optional language model. Nothing here raises: a failure is a warning, and the caller goes on without."""
