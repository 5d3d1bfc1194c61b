"""Answers `doctor`, which runs this through the shims to see that they can start cairn."""

import sys

from git_cairn import __version__


def run(args: list[str]) -> None:
    print(f"cairn: {__version__}", file=sys.stderr)
