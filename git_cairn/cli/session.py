"""`session`: the group, and the commands that read and annotate."""

from __future__ import annotations

import sys

import click

from git_cairn.cli import session_files, session_lines, session_publish, terminal
from git_cairn.cli.listing import format_id
from git_cairn.cli.options import COUNT, OFFSET, json_flag
from git_cairn.errors import WrongUsage
from git_cairn.sessions import lookup
from git_cairn.sessions.session import Session
from git_cairn.store.modes import READ, needs
from git_cairn.store.store import Store
from git_cairn.text import one_line, pluralize

_MAX_CHOICES = 20
_MAX_INPUT_BYTES = 1 << 20
redact_flag = click.option(
    "--redact", is_flag=True, help="Replace likely secrets, where they would be refused."
)


@click.group(
    commands=[
        session_files.import_,
        session_files.digest,
        session_files.export,
        session_publish.publish,
    ]
)
def session() -> None:
    """Keep, search and go on with your agents' conversations.

    A SESSION is agent:id, the id alone, or the start of either; `current` is the conversation in
    whose shell the command runs. `git cairn recall` searches sessions down to the frame.
    """


@session.command("list")
@click.argument("words", nargs=-1, metavar="[WHEN]")
@click.option("--agent", metavar="A", help="Only this agent's.")
@click.option(
    "--all-projects",
    is_flag=True,
    help="Those of the personal store too: other projects, and meetings.",
)
@click.option("--include-subagents", is_flag=True, help="Subagents too.")
@click.option("-n", "--limit", type=COUNT, metavar="N", help="Only the newest N.")
@json_flag
@needs(READ)
def list_(
    *,
    words: tuple[str, ...],
    agent: str | None,
    all_projects: bool,
    include_subagents: bool,
    limit: int | None,
    as_json: bool,
) -> None:
    """List sessions, newest first.

    With WHEN, only those in which something happened then. Times are in UTC.

    \b
      git cairn session list yesterday
      git cairn session list "last week" --agent codex
    """
    with terminal.open_store() as store:
        rows = lookup.list_sessions(
            store,
            " ".join(words),
            agent,
            all_projects=all_projects,
            subagents=include_subagents,
            limit=limit,
            with_json=as_json,
        )
    if as_json:
        sys.stdout.write("[" + ",\n".join(row.json for row in rows) + "]\n")
    elif rows:
        terminal.page(session_lines.format_table(rows, terminal.uses_colour()))
    else:
        terminal.hint("no sessions match; `git cairn session import` takes in your agents' history")


@session.command()
@click.argument("typed", metavar="SESSION")
@click.option(
    "--frame",
    type=COUNT,
    metavar="N",
    help="Only this frame, which the digest cites as [#N].",
)
@click.option(
    "--max-msgs",
    type=OFFSET,
    default=lookup.MAX_MSGS,
    metavar="N",
    help="The last N frames (200).",
)
@click.option(
    "--max-chars",
    type=OFFSET,
    default=lookup.MAX_CHARS,
    metavar="N",
    help="No more frames than fit in N characters (100,000).",
)
@json_flag
@needs(READ)
def show(typed: str, frame: int | None, max_msgs: int, max_chars: int, as_json: bool) -> None:
    """Show a session's digest and its latest frames.

    \b
      git cairn session show claude:0b6e --max-msgs 0
      git cairn session show claude:0b6e --frame 12
    """
    with terminal.open_store() as store:
        chosen = lookup.find(store, typed)
        shown = lookup.show_session(store, chosen, frame, max_msgs, max_chars)
    if as_json:
        terminal.print_json(shown)
    elif frame:
        terminal.page(session_lines.format_frame(shown["frames"][0]))
    else:
        terminal.page(session_lines.format_session(chosen, shown))
        left_out = chosen.frame_count - len(shown["frames"])
        if max_msgs and left_out:
            count = pluralize(left_out, "earlier frame")
            terminal.hint(f"{count} left out; see --frame, --max-msgs and --max-chars")


@session.command()
@click.argument("typed", metavar="SESSION")
@click.argument("text", metavar="TEXT|-")
@redact_flag
@json_flag
def note(typed: str, text: str, redact: bool, as_json: bool) -> None:
    """Add a note to a session. It stays in this clone, and `recall` finds it."""
    from git_cairn.sessions import notes

    text = terminal.read_argument(text, _MAX_INPUT_BYTES)
    with terminal.open_store() as store:
        noted = notes.add_note(store, typed, text, redact=redact)
    _report_change("noted on", noted, as_json)


@session.command()
@click.argument("typed", metavar="SESSION")
@click.option("--summary", metavar="TEXT|-", help="What came of it, for `trail` to show.")
@redact_flag
@json_flag
def close(typed: str, summary: str | None, redact: bool, as_json: bool) -> None:
    """Mark a session as finished.

    With --summary and a whole ID, it need not have been imported yet: the import joins it later.

    \b
      git cairn session close current --summary "Uploads retry; the backoff is still to do"
    """
    from git_cairn.sync.session_sharing import close_and_publish

    if summary:
        summary = terminal.read_argument(summary, _MAX_INPUT_BYTES)
    with terminal.open_store() as store:
        closed = close_and_publish(store, typed, summary, redact=redact)
    _report_change("closed", closed, as_json)
    if closed.is_local and not closed.frame_count:
        terminal.hint(
            "no conversation with this ID has been imported;"
            " if it is whole, the import will join this entry"
        )


@session.command()
@click.argument("typed", required=False, metavar="[SESSION]")
@click.option("--pick", is_flag=True, help="Choose from a list of the latest.")
@json_flag
@needs(READ)
def resume(typed: str | None, pick: bool, as_json: bool) -> None:
    """Print the agent's own command for going on with a session.

    With no SESSION, the latest.

    \b
      eval "$(git cairn session resume --pick)"
    """
    from git_cairn.sessions import resumption

    if typed and pick:
        raise click.UsageError("give a SESSION or --pick, not both")
    with terminal.open_store() as store:
        if typed:
            chosen = lookup.find(store, typed)
        elif pick:
            chosen = _pick_session(store)
        else:
            chosen = resumption.list_resumable(store, 1)[0]
        plan = resumption.plan_resumption(store, chosen)
    if as_json:
        terminal.print_json(plan.as_json())
    else:
        terminal.say(plan.command)


def _pick_session(store: Store) -> Session:
    from git_cairn.sessions import resumption

    if not terminal.can_ask():
        raise WrongUsage(
            "there is no terminal to pick on; name a SESSION from `git cairn session list`"
        )
    choices = {}
    for number, item in enumerate(resumption.list_resumable(store, _MAX_CHOICES), 1):
        choices[str(number)] = item
        terminal.hint(f"{number:2}  {item.ended[:10]}  {item.agent:11}  {one_line(item.title, 70)}")
    # Python's own prompt would write to stdout, which the caller may be about to run.
    while True:
        click.echo("Resume which? [1] ", nl=False, err=True)
        line = sys.stdin.readline()
        if not line:
            raise click.Abort
        answer = line.strip() or "1"
        if answer in choices:
            return choices[answer]


def _report_change(verb: str, changed: Session, as_json: bool) -> None:
    if as_json:
        terminal.print_json(changed.as_json())
    else:
        terminal.say(f"{verb} {format_id(changed.id)}  {one_line(changed.title, 80)}")
