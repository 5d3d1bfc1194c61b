"""`purge`."""

from __future__ import annotations

from dataclasses import asdict

import click

from git_cairn.cli import terminal
from git_cairn.cli.options import json_flag
from git_cairn.errors import CairnError, WrongUsage
from git_cairn.routines.purge import purge_everything
from git_cairn.store.modes import READ, WRITE, needs
from git_cairn.sync.purge import Outcome, Selection, select
from git_cairn.text import one_line, pluralize

_MAX_TEXT_BYTES = 1 << 20
_MAX_LISTED = 20


@click.command()
@click.argument("ids", nargs=-1, metavar="[ID...]")
@click.option(
    "--containing",
    metavar="TEXT",
    help="Every record, of any kind, that holds this text; - reads stdin.",
)
@click.option("--dry-run", is_flag=True, help="Say what would be erased, and erase nothing.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@json_flag
@needs(WRITE, dry_run=READ)
def purge(
    ids: tuple[str, ...], containing: str | None, dry_run: bool, yes: bool, as_json: bool
) -> None:
    """Erase memories for good, here and on the remote.

    Every revision goes from the ledgers and their history, the notes and the index, and other
    clones drop it at their next fetch. It cannot be undone; `forget` only hides. A forge may keep
    unreachable objects, so rotate any secret.

    \b
    Example:
      git cairn purge --containing - --yes < leaked-key.txt
    """
    if bool(ids) == (containing is not None):
        raise WrongUsage("give either the IDs to purge or --containing TEXT")
    text = containing
    if containing == "-":
        text = terminal.read_stdin(_MAX_TEXT_BYTES).strip()
    outcome = Outcome()
    with terminal.open_store() as store:
        selection = select(store, ids, text, fetch=not dry_run)
        if not dry_run:
            if not (selection.is_empty or yes):
                _ask_for_confirmation(selection)
            outcome = purge_everything(
                store, selection, text, confirmed=yes or not selection.is_empty
            )
    if as_json:
        purged = [count._asdict() for count in selection.count_records()]
        terminal.print_json({"purged": purged, "dry_run": dry_run, **asdict(outcome)})
    else:
        verb = "would erase" if dry_run else "erased"
        nothing = "no record holds that text" if text else "it was purged already"
        terminal.page(_format_selection(selection, verb) or [nothing])
        terminal.page(f"{name} no longer has it" for name in outcome.remotes)
    if not (dry_run or selection.is_empty):
        _report_what_is_left(outcome)


def _ask_for_confirmation(selection: Selection) -> None:
    terminal.hint("\n".join(_format_selection(selection, "to erase:")))
    terminal.confirm(f"Erase {pluralize(len(selection.records), 'record')} for good?", yes=False)


def _format_selection(selection: Selection, verb: str) -> list[str]:
    counts = selection.count_records()
    lines = [
        one_line(f"{verb} {count.kind} {count.id or ''} ({pluralize(count.records, 'record')})")
        for count in counts[:_MAX_LISTED]
    ]
    if len(counts) > _MAX_LISTED:
        lines.append(f"… and {len(counts) - _MAX_LISTED:,} more")
    return lines


def _report_what_is_left(outcome: Outcome) -> None:
    if outcome.files:
        terminal.hint(
            "Files were deleted from the outbox."
            " If they were committed, the code's history still has them."
        )
    terminal.hint(
        "If it held a secret, rotate that now: a forge, a backup or an old clone may keep a copy."
    )
    if outcome.failures:
        raise CairnError(
            f"erased here, but not on the remote: {outcome.failures[0]}; then run `git cairn sync`"
        )
