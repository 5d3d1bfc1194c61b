"""Run by `patterns.py` as a process of its own, which can be ended however long a match takes."""

import json
import re
import sys

if __name__ == "__main__":
    pattern, flags, texts = json.load(sys.stdin)
    search = re.compile(pattern, flags).search
    json.dump([place for place, text in enumerate(texts) if search(text)], sys.stdout)
