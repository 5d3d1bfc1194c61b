"""`purge`."""

from __future__ import annotations

from dataclasses import asdict

import click

from git_cairn.cli import terminal
from git_cairn.cli.options import json_flag
from git_cairn.errors import CairnError, WrongUsage
from git_cairn.routines import purge as threads
from git_cairn.store.modes import READ, WRITE, needs
from git_cairn.sync import purge as purging
from git_cairn.sync.purge import Outcome, Selection
from git_cairn.text import one_line, pluralize

_MAX_TEXT_BYTES = 1 << 20
_LISTED = 20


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
    text = terminal.read_stdin(_MAX_TEXT_BYTES).strip() if containing == "-" else containing
    with terminal.open_store() as store:
        purging.gather(store, fetch=not dry_run)
        chosen = (
            purging.select_by_ids(store, ids)
            if text is None
            else purging.select_containing(store, text)
        )
        outcome, goes_ahead = Outcome(), bool(chosen.records or chosen.ids) and not dry_run
        if goes_ahead:
            if not yes:
                terminal.hint("\n".join(_lines(chosen, "to erase:")))
            terminal.confirm(f"Erase {pluralize(len(chosen.records), 'record')} for good?", yes)
            outcome = purging.purge(store, chosen)
        if goes_ahead or (yes and not dry_run):
            threads.erase(store.home, chosen.ids, text)
        for path in purging.find_leftover_files(store, text) if text and not dry_run else ():
            store.warnings.append(f"{path} is no record, but holds that text too; delete it")
    if as_json:
        purged = [count._asdict() for count in chosen.count_records()]
        terminal.print_json({"purged": purged, "dry_run": dry_run, **asdict(outcome)})
    else:
        nothing = "no record holds that text" if text else "it was purged already"
        terminal.page(_lines(chosen, "would erase" if dry_run else "erased") or [nothing])
        terminal.page(f"{name} no longer has it" for name in outcome.remotes)
    if outcome.files:
        terminal.hint(
            "Files were deleted from the outbox. If they were committed, the code's history still has them."
        )
    if goes_ahead:
        terminal.hint(
            "If it held a secret, rotate that now: a forge, a backup or an old clone may keep a copy."
        )
    if outcome.failures:
        raise CairnError(
            f"erased here, but not on the remote: {outcome.failures[0]}; then run `git cairn sync`"
        )


def _lines(chosen: Selection, verb: str) -> list[str]:
    items = chosen.count_records()
    lines = [
        one_line(f"{verb} {item.kind} {item.id or ''} ({pluralize(item.records, 'record')})")
        for item in items
    ]
    return lines[:_LISTED] + ([f"… and {len(lines) - _LISTED:,} more"] if lines[_LISTED:] else [])
