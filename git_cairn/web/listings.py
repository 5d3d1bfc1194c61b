"""Code and diffs as the rows of a table."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from markupsafe import Markup, escape

from git_cairn.text import strip_controls
from git_cairn.web.highlighter import highlight_lines

MAX_COLUMNS = 400
_SIGNS = {"+": "added", "-": "removed", "~": "edited"}
_GAP = "…"


class Line(NamedTuple):
    number: int | None
    sign: str
    """`added`, `removed`, `edited`, `same` or `gap`."""
    code: Markup


def list_code(text: str, path: str, first_number: int = 1) -> list[Line]:
    lines = _highlight(text.split("\n"), path)
    return [Line(number, "same", line) for number, line in enumerate(lines, first_number)]


def list_diff(rows: Sequence[str], path: str) -> list[Line]:
    """Lay out a diff, each of whose rows starts with its sign."""
    highlighted = _highlight([_remove_sign(row) for row in rows], path)
    lines = []
    for row, code in zip(rows, highlighted, strict=False):
        if row.startswith(_GAP):
            lines.append(Line(None, "gap", escape(row)))
        else:
            lines.append(Line(None, _SIGNS.get(row[:1], "same"), code))
    return lines


def _remove_sign(row: str) -> str:
    return "" if row.startswith(_GAP) else row[1:]


def _highlight(lines: list[str], path: str) -> list[Markup]:
    return highlight_lines([_shorten_line(line) for line in lines], path)


def _shorten_line(line: str) -> str:
    if len(line) > MAX_COLUMNS:
        line = line[:MAX_COLUMNS] + "…"
    return strip_controls(line).replace("\n", " ")
