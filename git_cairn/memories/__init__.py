"""What can be done with memories."""
