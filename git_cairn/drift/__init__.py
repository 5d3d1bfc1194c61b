"""Anchors tie a memory to code; drift is what has become of that code since."""
