"""The optional language model. A failure here is a warning, and the caller goes on without it."""
