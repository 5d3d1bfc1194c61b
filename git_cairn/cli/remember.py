"""`remember` and `revise`."""

from __future__ import annotations

from typing import Any

import click

import git_cairn.memories.remember
from git_cairn.cli import listing, terminal
from git_cairn.cli.editor import edit_text
from git_cairn.cli.options import (
    TYPE,
    Command,
    TakesText,
    combine_flags,
    drop_unused,
    json_flag,
    redact_flag,
)
from git_cairn.memories.draft import Draft
from git_cairn.memories.remember import Written
from git_cairn.records.entry import Entry
from git_cairn.records.revision import RELATIONS, TAGGED_TYPES, TYPES
from git_cairn.text import one_line


def draft_flags(command: Command) -> Command:
    return combine_flags(
        click.option(
            "--type",
            type=TYPE,
            metavar="T",
            help=f"One of {', '.join(TYPES + TAGGED_TYPES)}. The default is note.",
        ),
        click.option("--tag", "tags", multiple=True, metavar="T", help="A tag; may be repeated."),
        click.option(
            "--on",
            multiple=True,
            metavar="ANCHOR",
            help="The code that it describes: PATH, PATH::Class.method, PATH:12, PATH:12-20, a"
            " symbol that is defined once, or FILE::KEY for a key of TOML, YAML or JSON or a"
            " Markdown heading; may be repeated. The default is the code that the text names;"
            " --on '' means none.",
        ),
        click.option(
            "--about",
            multiple=True,
            metavar="PATH|GLOB",
            help="Files that it applies to: it is shown with them, and never checked against them."
            " May be repeated. Quote a glob, as in 'src/**/*.sql'.",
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
        redact_flag,
        json_flag,
    )(command)


@click.command(cls=TakesText)
@click.argument("text", metavar="TEXT|-")
@draft_flags
def remember(text: str, as_json: bool, **flags: Any) -> None:
    """Write down a decision, a rule or a lesson.

    It belongs to HEAD or, if there are uncommitted changes, to the commit that will hold them.
    """
    draft = _build_draft(text, flags)
    with terminal.open_store() as store:
        written = git_cairn.memories.remember.remember(store, draft)
        verb = "remembered" if written.added else "already remembered as"
        _report_write(written, verb, as_json)
        _name_found_symbols(written.entry, draft)


@click.command(cls=TakesText)
@click.argument("memory_id", metavar="ID")
@click.argument("text", required=False, metavar="[TEXT|-]")
@draft_flags
def revise(memory_id: str, text: str | None, as_json: bool, **flags: Any) -> None:
    """Change a memory, keeping its ID and history.

    Whatever is not given again stays; --tag '', --on '' and --about '' clear.
    New text is anchored to the code
    as it is now. With nothing but the ID, it opens git's editor. A revision also settles a
    conflict.
    """
    import git_cairn.memories.revise

    draft = _build_draft(text, flags)
    with terminal.open_store() as store:
        if draft == Draft(redact=draft.redact):
            entry = git_cairn.memories.revise.find_live_memory(store, memory_id)
            draft = draft._replace(text=edit_text(store, entry.text))
        written = git_cairn.memories.revise.revise(store, memory_id, draft)
        verb = "revised" if written.added else "unchanged"
        _report_write(written, verb, as_json)
        _name_found_symbols(written.entry, draft)


def _build_draft(text: str | None, flags: dict[str, Any]) -> Draft:
    if text is not None:
        text = terminal.read_argument(text)
    return Draft(text, **drop_unused(flags))


def _report_write(written: Written, verb: str, as_json: bool) -> None:
    entry = written.entry
    if as_json:
        terminal.print_json(written.as_json())
    else:
        facts = f"{entry.type}, {entry.scope}, {_describe_place(entry)}"
        terminal.say(f"{verb} {listing.format_id(entry.id)} ({facts})")
    if entry.expired:
        terminal.warn(
            f"it has expired already; `git cairn revise {entry.id} --expires never` shows it again"
        )
    if written.guessed_anchors and entry.applies_to:
        paths = one_line(", ".join(entry.applies_to))
        terminal.hint(
            f"loosely anchored to {paths}, as by --about: shown with that code, never checked"
        )
    if written.guessed_anchors and entry.anchors:
        anchors = click.unstyle(", ".join(map(listing.format_anchor, entry.anchors)))
        terminal.hint(f"anchored to {anchors}, which the text names; --on chooses otherwise")
    for other in written.similar:
        terminal.hint(f"similar to {other.id}: {one_line(other.text, 100)}")
    if written.similar:
        kept_id = written.similar[0].id
        terminal.hint(f"to keep one: git cairn forget {entry.id}; git cairn revise {kept_id} TEXT")


def _name_found_symbols(entry: Entry, draft: Draft) -> None:
    """Say where each symbol that was given with no path turned out to be."""
    typed = " ".join(draft.on or ())
    for anchor in entry.anchors:
        if typed and anchor.symbol and anchor.path.rpartition("/")[2] not in typed:
            terminal.hint(f"anchored to {one_line(anchor.spec)}")


def _describe_place(entry: Entry) -> str:
    if entry.waiting:
        return "for the next commit"
    if entry.commit:
        return f"at {entry.commit[:8]}"
    return "everywhere"
