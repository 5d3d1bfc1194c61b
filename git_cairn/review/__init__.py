"""What a change does to the project's memory, for a reviewer."""
