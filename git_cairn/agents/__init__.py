"""The programs that agents run in. A folder is a host, and the modules are what they share."""
