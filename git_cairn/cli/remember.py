"""`remember` and `revise`."""

from __future__ import annotations

import sys
from typing import Any

import click

from git_cairn.cli import listing, terminal
from git_cairn.cli.options import TYPE, Command, TakesText, json_flag, together
from git_cairn.errors import WrongUsage
from git_cairn.memories import remember as remembering
from git_cairn.memories.draft import Draft
from git_cairn.records.revision import RELATIONS, TYPES
from git_cairn.store.validation import MAX_TEXT
from git_cairn.text import one_line


def draft_flags(command: Command) -> Command:
    return together(
        click.option(
            "--type",
            type=TYPE,
            metavar="T",
            help=f"One of {', '.join(TYPES)}. The default is note.",
        ),
        click.option("--tag", "tags", multiple=True, metavar="T", help="A tag; may be repeated."),
        click.option(
            "--on",
            multiple=True,
            metavar="ANCHOR",
            help="The code that it describes: PATH, PATH::Class.method, PATH:12 or PATH:12-20; may be repeated."
            " The default is the code that the text names; --on '' means none.",
        ),
        click.option(
            "--scope", metavar="S", help="shared (the default), personal, or a private scope."
        ),
        click.option(
            "--source", metavar="S", help="Where it came from: a ticket, a link, a meeting."
        ),
        click.option("--pin/--no-pin", default=None, help="Give it to every agent at its start."),
        click.option(
            "--expires", metavar="WHEN", help="Hide it from then on: 3d, 2w, a date, or never."
        ),
        click.option("--commit", metavar="REV", help="The commit that it belongs to."),
        click.option(
            "--everywhere", is_flag=True, help="Visible on every branch and at every revision."
        ),
        click.option(
            "--relates",
            multiple=True,
            metavar="RELATION:ID",
            help=f"One of {', '.join(RELATIONS)}.",
        ),
        click.option(
            "--redact", is_flag=True, help="Replace likely secrets instead of refusing them."
        ),
        json_flag,
    )(command)


@click.command(cls=TakesText)
@click.argument("text", metavar="TEXT|-")
@draft_flags
def remember(text: str, as_json: bool, **flags: Any) -> None:
    """Write down a decision, a rule or a lesson.

    It belongs to HEAD or, if there are uncommitted changes, to the commit that will hold them.
    """
    draft = _draft(text, flags)
    with terminal.opened() as store:
        _report(remembering.remember(store, draft), "remembered", as_json)


@click.command(cls=TakesText)
@click.argument("memory_id", metavar="ID")
@click.argument("text", required=False, metavar="[TEXT|-]")
@draft_flags
def revise(memory_id: str, text: str | None, as_json: bool, **flags: Any) -> None:
    """Change a memory, keeping its ID and history.

    Whatever is not given again stays; --tag '' and --on '' clear. New text is anchored to the code as it is now.
    With nothing but the ID, it opens git's editor. A revision also settles a conflict.
    """
    from git_cairn.memories import revise as revising

    draft = _draft(text, flags)
    with terminal.opened() as store:
        if draft == Draft(redact=draft.redact):
            editor = store.repo.git.maybe("var", "GIT_EDITOR") if store.in_repository else None
            draft = draft._replace(
                text=_edited(revising.find_live_memory(store, memory_id).text, editor)
            )
        _report(revising.revise(store, memory_id, draft), "revised", as_json)


def _draft(text: str | None, flags: dict[str, Any]) -> Draft:
    given = {name: value for name, value in flags.items() if value != ()}
    return Draft(terminal.read_stdin(8 * MAX_TEXT) if text == "-" else text, **given)


def _edited(text: str, editor: str | None) -> str:
    import os
    import subprocess
    import tempfile

    from git_cairn.text import decode

    # An editor named in the environment may need no terminal; any other would wait for one.
    if not (sys.stdin.isatty() or os.environ.get("GIT_EDITOR")):
        raise WrongUsage(
            "there is no terminal for an editor; give the new text, or - to read it from stdin"
        )
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "MEMORY.md")
        with open(path, "w", encoding="utf-8") as file:
            file.write(f"{text}\n")
        command = editor or os.environ.get("GIT_EDITOR") or os.environ.get("EDITOR") or "vi"
        if subprocess.run(["sh", "-c", f'{command} "$@"', command, path], check=False).returncode:
            raise click.ClickException("the editor failed, so nothing was changed")
        with open(path, "rb") as saved:
            return decode(saved.read())


def _report(written: remembering.Written, verb: str, as_json: bool) -> None:
    entry = written.entry
    if as_json:
        terminal.print_json(written.as_json())
    else:
        where = (
            "for the next commit"
            if entry.waiting
            else f"at {entry.commit[:8]}"
            if entry.commit
            else "everywhere"
        )
        what = (
            verb if written.added else "unchanged" if verb == "revised" else "already remembered as"
        )
        terminal.say(
            f"{what} {click.style(entry.id, fg='yellow')} ({entry.type}, {entry.scope}, {where})"
        )
    if entry.expired:
        terminal.warn(
            f"it has expired already; `git cairn revise {entry.id} --expires never` shows it again"
        )
    if written.guessed_anchors:
        places = click.unstyle(", ".join(map(listing.place, entry.anchors)))
        terminal.hint(f"anchored to {places}, which the text names; --on chooses otherwise")
    for other in written.similar:
        terminal.hint(f"similar to {other.id}: {one_line(other.text, 100)}")
    if written.similar:
        terminal.hint(
            f"to keep one: git cairn forget {entry.id}; git cairn revise {written.similar[0].id} TEXT"
        )
