"""What a source file means: its symbols, and its tokens without what a formatter may change.

Nothing here uses git or the disk.
"""
