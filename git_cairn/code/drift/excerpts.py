"""Anchored code as it is now."""

from __future__ import annotations

from typing import NamedTuple

from git_cairn.code.anchors.files import Files
from git_cairn.code.anchors.paths import is_trackable
from git_cairn.records.entry import Anchor

MAX_CHARACTERS = 100_000


class Excerpt(NamedTuple):
    anchor: Anchor
    first_line: int = 1
    text: str = ""
    cut: bool = False


def read_excerpt(files: Files, anchor: Anchor, max_lines: int | None = None) -> Excerpt:
    """Return the code of an anchor that has been checked against these files.

    For a directory, that is the list of its files.
    """
    if anchor.state in ("gone", None) or not is_trackable(anchor.path):
        return Excerpt(anchor)
    source = files.read_source(anchor.path)
    if source is None:
        whole = "\n".join(sorted(files.list_blobs(anchor.path)))
    elif source.is_binary:
        whole = ""
    else:
        whole = source.read_lines(anchor.lines).decode(errors="replace").removesuffix("\n")
    text = whole
    if max_lines is not None:
        text = "\n".join(whole[:MAX_CHARACTERS].split("\n")[:max_lines])
    first_line = anchor.lines[0] if anchor.lines else 1
    return Excerpt(anchor, first_line, text, cut=len(text) < len(whole))
