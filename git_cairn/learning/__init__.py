"""`learn`: finding what is worth remembering in files, commits and conversations."""
