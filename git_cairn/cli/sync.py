"""`sync`."""

from __future__ import annotations

import click

from git_cairn.cli import terminal
from git_cairn.cli.options import json_flag
from git_cairn.errors import WrongUsage
from git_cairn.store.ledger.files import OUTBOX
from git_cairn.store.modes import NOTHING, WRITE, needs
from git_cairn.store.store import Store
from git_cairn.sync import arrivals, background, exchange, outbox
from git_cairn.sync.exchange import Report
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
            return _pack(store, remote or store.settings.remote, dry_run, as_json)
        report = exchange.sync(store, remote, fetch_only=fetch_only, dry_run=dry_run, prompt=True)
        if not dry_run:
            background.note_attempt(store)
            arrivals.take_new(store)
        if report.fetched:
            warm(store)
    return terminal.print_json(report.as_json()) if as_json else _show(report, fetch_only, dry_run)


def _show(report: Report, fetch_only: bool, dry_run: bool) -> None:
    amounts = {
        "fetched": exchange.describe_counts(report.fetched_kinds),
        "took in": report.taken_in and f"{report.taken_in:,} from the outbox",
        "would publish" if dry_run else "published": exchange.describe_counts(
            report.published_kinds
        ),
        "would restore" if dry_run else "restored": report.restored
        and f"{report.restored:,} that it had lost",
        "erased": report.erased and pluralize(report.erased, "purged record"),
    }
    said = ["would fetch"] * report.behind + [
        f"{verb} {amount}" for verb, amount in amounts.items() if amount
    ]
    terminal.say(one_line(f"{report.remote}: {', '.join(said) or 'up to date'}"))
    if report.held_back and not fetch_only:
        terminal.hint(
            f"{report.held_back:,} not published yet: each goes once its commit is pushed"
        )
    if report.taken_in:
        terminal.hint(f"the outbox has done its work; `git rm -r {OUTBOX}` removes it")


def _pack(store: Store, remote: str, dry_run: bool, as_json: bool) -> None:
    packed = outbox.pack(store, remote, dry_run=dry_run)
    if as_json:
        return terminal.print_json(packed._asdict())
    verb = "would write" if dry_run else "wrote"
    terminal.say(
        f"{verb} {pluralize(len(packed.written), 'file')} in {OUTBOX}"
        if packed.written
        else "nothing new for the outbox"
    )
    if packed.removed:
        terminal.say(
            f"{'would remove' if dry_run else 'removed'} {pluralize(len(packed.removed), 'published file')}"
        )
    if (packed.written or packed.removed) and not dry_run:
        terminal.hint(f"commit it with the branch: git add {OUTBOX}")
    if packed.waiting:
        terminal.hint(
            f"{packed.waiting:,} left out, waiting for a commit; commit, then run this again"
        )
    return None
