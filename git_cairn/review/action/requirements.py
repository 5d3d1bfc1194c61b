"""Prints the dependencies that the Action needs, for pip, before any of them is installed."""

import re
from importlib import metadata

# The others are for search, the servers and transcripts, and are nine tenths of the download.
_NEEDED = re.compile(
    r"(?:click|httpx|jsonschema-rs|markdown-it-py|pyyaml|rapidfuzz"
    r"|tree-sitter(?:-[a-z-]+)?)(?![\w.-])"
)


def list_needed() -> list[str]:
    return list(filter(_NEEDED.match, metadata.requires("git-cairn") or ()))


if __name__ == "__main__":
    print("\n".join(list_needed()))
