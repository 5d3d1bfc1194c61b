"""JSON Lines: what `export` writes, and the form into which every other reader puts its source."""

from __future__ import annotations

import json
import os
import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from git_cairn.errors import CairnError, make_rejection
from git_cairn.records.format import MAX_BYTES
from git_cairn.store.store import Store
from git_cairn.text import decode

MAX_FILE_BYTES = 512 << 20
_MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdx", ".mdc")
MAX_LINE_LENGTH = 2 * MAX_BYTES


class Line(NamedTuple):
    """One memory of a source.

    `fields` has `text`, and perhaps `id`, `ts`, `type`, `tags`, `source`, `on` and `scope`.
    """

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
    text = file_text(path)
    refuse_markdown(text, path)
    return read_lines(text)


def refuse_markdown(text: str, path: str) -> None:
    """Raise, naming the command that takes it, if this is a document and not JSON."""
    has_json = re.search(r'(?m)^[ \t\ufeff]*(?:\{\s*"|\[\s*[{\]])', text)
    has_prose = re.search(r"(?m)^[ \t]*[^#/\s]", text)
    is_named_so = path.lower().endswith(_MARKDOWN_SUFFIXES)
    if is_named_so:
        # A document may quote JSON, but does not open with it.
        is_markdown = not text.lstrip().startswith(("{", "[{"))
    else:
        is_markdown = bool(has_prose and re.search(r"(?m)^#{1,6} \S", text)) and not has_json
    if is_markdown and text.strip():
        command = shlex.join(["git", "cairn", "doc", "add", path])
        raise make_rejection("json", f"this is Markdown, not JSON Lines; `{command}` takes it")


def file_text(path: str) -> str:
    with open(path, "rb") as file:
        data = file.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise make_rejection("size", f"{path} is larger than {MAX_FILE_BYTES:,} bytes; split it")
    return decode(data)


def read_lines(text: str, file: str = "") -> Iterator[Line]:
    """Yield each line. A JSON array, as `list --json` prints, reads as a line for each item."""
    items = _parse_json(text) if text.lstrip().startswith("[") else None
    if isinstance(items, list):
        for number, item in enumerate(items, 1):
            yield Line(number, item, file)
        return
    for number, line in enumerate(text.split("\n"), 1):
        # Files that were joined with `cat` keep their byte-order marks.
        line = line.lstrip("\ufeff").strip()
        if not line or line.startswith(("#", "//")):
            continue
        if len(line) > MAX_LINE_LENGTH:
            too_long = Unreadable(f"the line is longer than {MAX_LINE_LENGTH:,} characters")
            yield Line(number, too_long, file)
        else:
            yield Line(number, _parse_json(line), file)


def _parse_json(text: str) -> object:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        return Unreadable(
            f"this is not JSON ({error.msg}, column {error.colno});"
            " each line must be one JSON object"
        )
    except (ValueError, RecursionError):
        return Unreadable("this JSON is nested too deeply, or holds too long a number")
