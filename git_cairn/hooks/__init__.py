"""What git and agent hosts call. These start without click, and never fail their caller."""
