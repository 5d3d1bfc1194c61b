"""`learn`."""

from __future__ import annotations

import click

from git_cairn.cli import inbox_lines, terminal
from git_cairn.cli.options import json_flag
from git_cairn.cli.progress import show_progress
from git_cairn.errors import CairnError
from git_cairn.inbox.items import list_items
from git_cairn.learning import readers
from git_cairn.learning.learn import BATCH, ORIGINS, Learned, Watcher, Wishes
from git_cairn.learning.learn import learn as fill_inbox
from git_cairn.learning.reading import Workload
from git_cairn.store.modes import READ, WRITE, needs
from git_cairn.text import pluralize


@click.command()
@click.option(
    "--from",
    "origins",
    type=click.Choice(ORIGINS, case_sensitive=False),
    multiple=True,
    help="Where to look; may be repeated. The default is all that can be read.",
)
@click.option(
    "--with",
    "reader",
    metavar="AGENT",
    help=f"Have a model read conversations and long commit messages: {', '.join(readers.NAMES)}.",
)
@click.option("--since", metavar="WHEN", help="Only commits and conversations from then on.")
@click.option("--dry-run", is_flag=True, help="Store nothing, and only say what would be sent.")
@json_flag
@needs(WRITE, dry_run=READ)
def learn(
    origins: tuple[str, ...], reader: str | None, since: str | None, dry_run: bool, as_json: bool
) -> None:
    """Propose memories from instruction files, reverts and conversations.

    Proposals wait in `git cairn inbox`, and no agent is told of one until it is accepted. With no
    model it reads instruction files and reverts, and offers the best 20 at a time. With --with it
    runs your own agent program, with no tools, on redacted text, and goes on where it last stopped.
    """

    def announce(workload: Workload) -> None:
        if workload.requests:
            terminal.hint(f"{'would send' if dry_run else 'sending'} {workload.line}")

    with terminal.open_store() as store:
        with show_progress() as progress:
            wishes = Wishes(origins, reader, since, dry_run)
            learned = fill_inbox(store, wishes, Watcher(announce, progress))
        waiting = len(list_items(store))
    if as_json:
        terminal.print_json(
            {
                "proposals": [item.as_json() for item in learned.proposed],
                "waiting": waiting,
                "more": learned.has_more,
                "sent": learned.workload.as_json() if learned.workload else None,
                "unfounded": learned.unfounded,
                "dry_run": dry_run,
            }
        )
    else:
        terminal.page(inbox_lines.format_items(learned.proposed))
        _report_outcome(learned, waiting, dry_run, origins)
    if learned.failure:
        raise CairnError(f"{learned.failure}. Nothing is lost: run it again to go on from there")


def _report_outcome(
    learned: Learned, waiting: int, dry_run: bool, origins: tuple[str, ...]
) -> None:
    verb = "would propose" if dry_run else "proposed"
    terminal.say(f"{verb} {pluralize(len(learned.proposed), 'memory', 'memories')}")
    if learned.unfounded:
        dropped = pluralize(learned.unfounded, "proposal")
        terminal.hint(f"dropped {dropped} that the source did not bear out")
    if waiting:
        terminal.hint(f"{waiting:,} in the inbox; `git cairn inbox` goes through them")
    if learned.has_more and learned.workload:
        terminal.hint("there is more to read; run this again")
    elif learned.has_more:
        terminal.hint(f"there are more; they come {BATCH} at a time, as the inbox empties")
    if learned.workload is None and not origins:
        agents = "|".join(readers.NAMES)
        terminal.hint(f"to read conversations and long commit messages too, add --with {agents}")
