"""Standard input and output. Data goes to stdout, and all else to stderr."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache

import click

from git_cairn.errors import NeedsRepository, WrongUsage, make_rejection
from git_cairn.git.repository import Repository, survey
from git_cairn.records.entry import Entry
from git_cairn.setup.hook_upkeep import tend_hooks
from git_cairn.store.store import Store
from git_cairn.store.validation import MAX_TEXT
from git_cairn.text import decode, one_line, strip_controls

MAX_INPUT_BYTES = 512 << 20
MAX_TEXT_BYTES = 8 * MAX_TEXT
# JSON lets these stand as they are, but terminals obey them and some readers break lines at them.
_UNSAFE_IN_JSON = "[\x7f-\x9f\u2028-\u202e\u2066-\u2069]"


@contextmanager
def open_store() -> Iterator[Store]:
    """Open the store of the current directory, and show its warnings at the end."""
    with Store.open() as store:
        try:
            yield store
            tend_hooks(store)
        finally:
            for warning in dict.fromkeys(store.warnings):
                warn(warning)


def require_repository() -> Repository:
    """Return the repository of the current directory, for a command that needs no store."""
    repo = survey().repository
    if repo is None:
        raise NeedsRepository
    return repo


def uses_colour() -> bool:
    return (
        sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    )


def say(line: str = "") -> None:
    """Print a line. Stored text in it must have been through `strip_controls` or `one_line`."""
    click.echo(line, color=uses_colour())


def page(lines: Iterable[str]) -> None:
    """Print lines as `say` does, through the pager if they are too many for the terminal."""
    text = "".join(f"{line}\n" for line in lines)
    if sys.stdout.isatty() and 0 < os.get_terminal_size().lines <= text.count("\n"):
        os.environ.setdefault("LESS", "FRX")
        click.echo_via_pager(text.removesuffix("\n"), color=uses_colour())
    else:
        click.echo(text, nl=False, color=uses_colour())


def hint(message: str) -> None:
    click.echo(strip_controls(message), err=True)


def warn(message: str) -> None:
    hint(f"warning: {message}")


def format_json(value: object, indent: int | None = None) -> str:
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    if text.isascii() and "\x7f" not in text:
        return text
    return re.sub(_UNSAFE_IN_JSON, lambda match: f"\\u{ord(match[0]):04x}", text)


def print_json(value: object) -> None:
    indent = 2 if sys.stdout.isatty() else None
    click.echo(format_json(value, indent))


def report_entries(verb: str, entries: Iterable[Entry], as_json: bool) -> None:
    """Print what a command did to some entries."""
    if as_json:
        print_json([entry.as_json() for entry in entries])
    else:
        page(
            f"{verb} {click.style(entry.id, fg='yellow')}  {one_line(entry.text, 80)}"
            for entry in entries
        )


@cache
def read_stdin(limit: int = MAX_INPUT_BYTES) -> str:
    """Read all of stdin, and keep it: a command runs again after a damaged index is deleted."""
    data = sys.stdin.buffer.read(limit + 1)
    if len(data) > limit:
        raise make_rejection("size", f"the input is larger than {limit:,} bytes; split it")
    return decode(data)


def read_argument(text: str, limit: int = MAX_TEXT_BYTES) -> str:
    """Return an argument's text, which is stdin's if it is `-`."""
    return read_stdin(limit) if text == "-" else text


def can_ask() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def confirm(question: str, yes: bool) -> None:
    """Ask before going on. Off a terminal nobody can be asked, so only `--yes` will do."""
    if yes:
        return
    if not can_ask():
        raise WrongUsage("there is no terminal to ask on; pass --yes")
    click.confirm(strip_controls(question), abort=True, err=True)
