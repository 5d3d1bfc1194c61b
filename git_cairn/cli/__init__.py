"""The command line: parse, call a capability, render."""
