"""Working with several repositories, whose stores stay separate."""
