"""`sync`."""

from __future__ import annotations

from collections.abc import Iterator

import click

from git_cairn.cli import terminal
from git_cairn.cli.options import json_flag
from git_cairn.errors import WrongUsage
from git_cairn.store.ledger.files import OUTBOX
from git_cairn.store.modes import NOTHING, WRITE, needs
from git_cairn.sync import arrivals, background, exchange, outbox
from git_cairn.sync.report import Report, describe_counts
from git_cairn.text import one_line, pluralize
from git_cairn.upkeep import warm


@click.command()
@click.argument("remote", required=False)
@click.option("--fetch-only", is_flag=True, help="Publish nothing.")
@click.option(
    "--outbox",
    "to_outbox",
    is_flag=True,
    help=f"Write this branch's records to {OUTBOX}/, to be committed.",
)
@click.option("--dry-run", is_flag=True, help="Say what would happen, and change nothing.")
@json_flag
@needs(WRITE, fetch_only=NOTHING, dry_run=NOTHING)
def sync(
    remote: str | None, fetch_only: bool, to_outbox: bool, dry_run: bool, as_json: bool
) -> None:
    """Fetch memories, and publish those whose code the remote has.

    After `init`, plain `git pull` and `git push` do this. REMOTE is cairn.remote, or origin, unless
    it is given. Use --outbox where refs/cairn/* cannot be pushed: the records then travel in the
    pull request.
    """
    if to_outbox and fetch_only:
        raise WrongUsage("give --outbox or --fetch-only, not both")
    with terminal.open_store() as store:
        if to_outbox:
            packed = outbox.pack(store, remote or store.settings.remote, dry_run=dry_run)
            _print_packed(packed, dry_run, as_json)
            return
        report = exchange.sync(store, remote, fetch_only=fetch_only, dry_run=dry_run, prompt=True)
        if not dry_run:
            background.note_attempt(store)
            arrivals.take_new(store)
        if report.fetched:
            warm(store)
    if as_json:
        terminal.print_json(report.as_json())
        return
    outcomes = ", ".join(_list_outcomes(report, dry_run, fetch_only)) or "up to date"
    terminal.say(one_line(f"{report.remote}: {outcomes}"))
    if not fetch_only:
        for hint in _list_hints(report):
            terminal.hint(hint)


def _list_hints(report: Report) -> Iterator[str]:
    if report.corrections:
        branches = one_line(", ".join(report.correction_branches), 80) or "its branch"
        yield (
            f"teammates still see the old text until {branches} is committed and pushed;"
            " `git cairn revise ID --everywhere` or `forget ID --everywhere` goes at once"
        )
    if report.held_back:
        yield f"{report.held_back:,} not published yet: each goes once its commit is pushed"
    if report.waiting:
        yield f"{report.waiting:,} waiting for a commit to be made"
    if report.pushes_elsewhere and report.published:
        yield (
            f"the push URL of {report.remote} leads to another repository, and they go there;"
            " if that is a fork, send them with the pull request: `git cairn sync --outbox`"
        )
    if report.taken_in:
        yield f"the outbox has done its work; `git rm -r {OUTBOX}` removes it"


def _list_outcomes(report: Report, dry_run: bool, fetch_only: bool) -> Iterator[str]:
    if report.behind:
        yield "would fetch"
    if report.fetched_kinds:
        yield f"fetched {describe_counts(report.fetched_kinds)}"
    if report.taken_in:
        yield f"took in {report.taken_in:,} from the outbox"
    if report.published_kinds:
        verb = "would publish" if dry_run else "published"
        yield f"{verb} {describe_counts(report.published_kinds)}"
    if report.restored:
        verb = "would restore" if dry_run else "restored"
        yield f"{verb} {report.restored:,} that it had lost"
    if report.erased:
        yield f"erased {pluralize(report.erased, 'purged record')}"
    if report.corrections and not fetch_only:
        yield f"{pluralize(report.corrections, 'correction is', 'corrections are')} not published"


def _print_packed(packed: outbox.Packed, dry_run: bool, as_json: bool) -> None:
    if as_json:
        terminal.print_json(packed._asdict())
        return
    if packed.written:
        verb = "would write" if dry_run else "wrote"
        terminal.say(f"{verb} {pluralize(len(packed.written), 'file')} in {OUTBOX}")
    else:
        terminal.say("nothing new for the outbox")
    if packed.removed:
        verb = "would remove" if dry_run else "removed"
        terminal.say(f"{verb} {pluralize(len(packed.removed), 'published file')}")
    if (packed.written or packed.removed) and not dry_run:
        terminal.hint(f"commit it with the branch: git add {OUTBOX}")
    if packed.waiting:
        terminal.hint(
            f"{packed.waiting:,} left out, waiting for a commit; commit, then run this again"
        )
