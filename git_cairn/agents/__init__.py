"""The programs that agents run in. Each folder is one host, and each module is what the hosts share."""
