"""The stored format and its rules. Pure: no git and no disk."""
