"""JSON Lines: what `export` writes, and the form into which every other reader puts its source."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from typing import NamedTuple

from git_cairn.errors import CairnError, make_rejection
from git_cairn.records.format import MAX_BYTES
from git_cairn.store.store import Store
from git_cairn.text import decode

MAX_FILE_BYTES = 512 << 20


class Line(NamedTuple):
    """One memory of a source. `fields` has `text`, and perhaps `id`, `ts`, `type`, `tags`, `source`, `on`, `scope`."""

    number: int
    fields: object
    """An Unreadable, where the source is broken."""
    file: str = ""
    """Named in messages, for a source of several files."""


class Unreadable(NamedTuple):
    why: str


def read(store: Store, path: str) -> Iterator[Line]:
    if os.path.isdir(path):
        raise CairnError(
            f"{path} is a folder; name a file, or say what wrote the folder with --from"
        )
    return read_lines(file_text(path))


def file_text(path: str) -> str:
    with open(path, "rb") as file:
        data = file.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise make_rejection("size", f"{path} is larger than {MAX_FILE_BYTES:,} bytes; split it")
    return decode(data)


def read_lines(text: str, file: str = "") -> Iterator[Line]:
    """A JSON array, as `list --json` prints, reads as its items, numbered from 1."""
    if text.lstrip().startswith("[") and isinstance(items := _loaded(text), list):
        yield from (Line(number, item, file) for number, item in enumerate(items, 1))
        return
    for number, line in enumerate(text.split("\n"), 1):
        # Files that were joined with `cat` keep their byte-order marks.
        if (line := line.lstrip("\ufeff").strip()) and not line.startswith(("#", "//")):
            too_long = Unreadable(f"the line is longer than {2 * MAX_BYTES:,} characters")
            yield Line(number, too_long if len(line) > 2 * MAX_BYTES else _loaded(line), file)


def _loaded(text: str) -> object:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        return Unreadable(
            f"this is not JSON ({error.msg}, column {error.colno}); each line must be one JSON object"
        )
    except (ValueError, RecursionError):
        return Unreadable("this JSON is nested too deeply, or holds too long a number")
