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

from git_cairn.errors import WrongUsage, make_rejection
from git_cairn.records.entry import Entry
from git_cairn.store.store import Store
from git_cairn.text import decode, one_line, strip_controls

MAX_INPUT_BYTES = 512 << 20


@contextmanager
def opened() -> Iterator[Store]:
    """The store of the current directory. Its warnings are shown at the end."""
    with Store.open() as store:
        try:
            yield store
        finally:
            for warning in dict.fromkeys(store.warnings):
                warn(warning)


def colourful() -> bool:
    return (
        sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    )


def say(line: str = "") -> None:
    """It may be styled, so stored text in it must have been through `plain` or `one_line`."""
    click.echo(line, color=colourful())


def page(lines: Iterable[str]) -> None:
    """Like `say`, through the pager if it is too long for the terminal."""
    text = "".join(f"{line}\n" for line in lines)
    if sys.stdout.isatty() and 0 < os.get_terminal_size().lines <= text.count("\n"):
        os.environ.setdefault("LESS", "FRX")
        click.echo_via_pager(text.removesuffix("\n"), color=colourful())
    else:
        click.echo(text, nl=False, color=colourful())


def hint(message: str) -> None:
    click.echo(strip_controls(message), err=True)


def warn(message: str) -> None:
    hint(f"warning: {message}")


def json_line(value: object, indent: int | None = None) -> str:
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    # JSON lets these stand as they are, but terminals obey them and some readers break lines at them.
    unsafe = "[\x7f-\x9f\u2028-\u202e\u2066-\u2069]"
    return (
        text
        if text.isascii() and "\x7f" not in text
        else re.sub(unsafe, lambda m: f"\\u{ord(m[0]):04x}", text)
    )


def print_json(value: object) -> None:
    click.echo(json_line(value, 2 if sys.stdout.isatty() else None))


def report(verb: str, entries: Iterable[Entry], as_json: bool) -> None:
    """What a command did to some entries."""
    if as_json:
        print_json([entry.as_json() for entry in entries])
    else:
        page(
            f"{verb} {click.style(entry.id, fg='yellow')}  {one_line(entry.text, 80)}"
            for entry in entries
        )


@cache
def read_stdin(limit: int = MAX_INPUT_BYTES) -> str:
    """Kept, since a command is run again after a damaged index has been thrown away."""
    data = sys.stdin.buffer.read(limit + 1)
    if len(data) > limit:
        raise make_rejection("size", f"the input is larger than {limit:,} bytes; split it")
    return decode(data)


def confirm(question: str, yes: bool) -> None:
    """Off a terminal nobody can be asked, so only `--yes` will do."""
    if not yes and not (sys.stdin.isatty() and sys.stderr.isatty()):
        raise WrongUsage("there is no terminal to ask on; pass --yes")
    if not yes:
        click.confirm(strip_controls(question), abort=True, err=True)
