"""Matches a regular expression. `patterns.py` runs it as a process, which it can end in time."""

import json
import re
import sys

if __name__ == "__main__":
    pattern, flags, texts = json.load(sys.stdin)
    search = re.compile(pattern, flags).search
    json.dump([position for position, text in enumerate(texts) if search(text)], sys.stdout)
