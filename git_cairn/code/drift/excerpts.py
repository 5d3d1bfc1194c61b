"""Anchored code as it is now."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from git_cairn.code.anchors.anchor import is_inside
from git_cairn.code.anchors.files import Files
from git_cairn.records.entry import Anchor

MAX_CHARACTERS = 100_000


class Excerpt(NamedTuple):
    anchor: Anchor
    first_line: int = 1
    text: str = ""
    cut: bool = False


def excerpts(files: Files, anchors: Iterable[Anchor], limit: int | None = None) -> list[Excerpt]:
    """The anchors must have been checked against these files. `limit` is in lines."""
    return [_excerpt(files, anchor, limit) for anchor in anchors]


def _excerpt(files: Files, anchor: Anchor, limit: int | None) -> Excerpt:
    if anchor.state in ("gone", None) or not is_inside(anchor.path):
        return Excerpt(anchor)
    if source := files.source(anchor.path):
        whole = (
            ""
            if source.binary
            else source.excerpt(anchor.lines).decode(errors="replace").removesuffix("\n")
        )
    else:
        whole = "\n".join(sorted(files.under(anchor.path)))
    text = whole if limit is None else "\n".join(whole[:MAX_CHARACTERS].split("\n")[:limit])
    return Excerpt(anchor, anchor.lines[0] if anchor.lines else 1, text, len(text) < len(whole))
