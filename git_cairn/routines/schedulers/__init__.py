"""The programs that can start a routine at its time."""
