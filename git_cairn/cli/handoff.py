"""`handoff` and its subcommands."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import click

from git_cairn import when
from git_cairn.cli import handoff_lines, terminal
from git_cairn.cli.options import json_flag
from git_cairn.errors import CairnError, WrongUsage, make_rejection
from git_cairn.handoffs import briefing, lookup
from git_cairn.handoffs.handoff import Handoff
from git_cairn.store.store import Store
from git_cairn.text import decode, one_line, pluralize

if TYPE_CHECKING:
    from git_cairn.handoffs.writer import Saved

_MAX_INPUT_BYTES = 1 << 20

name_argument = click.argument("name", required=False, metavar="[TASK|ID]")
any_branch_flag = click.option(
    "--any-branch", is_flag=True, help="With no name, the newest of any branch or author."
)
gh_flag = click.option("--no-gh", is_flag=True, help="Do not ask gh for the open pull requests.")


@click.group()
def handoff() -> None:
    """Save unfinished work, and pick it up in another conversation.

    \b
    git cairn handoff template > handoff.md
    git cairn handoff save --file handoff.md --task PROJ-268
    git cairn handoff resume PROJ-268
    """


@handoff.command()
@click.option("--file", metavar="F", help="The Markdown; the default is stdin.")
@click.option(
    "--from-session",
    is_flag=False,
    flag_value="",
    metavar="[SESSION]",
    help="Draft it from a conversation; the default is this branch's last.",
)
@click.option("--task", metavar="T", help="Keep it apart from the branch's, under this name.")
@click.option("--title", metavar="T", help="In place of the `# ` line.")
@click.option("--agent", metavar="A", help="The agent that wrote it.")
@click.option("--session", metavar="ID", help="The conversation that it comes from.")
@click.option("--private", is_flag=True, help="Never publish it.")
@click.option("--push", is_flag=True, help="Publish it now, even if its branch is not pushed.")
@click.option("--redact", is_flag=True, help="Replace likely secrets instead of refusing them.")
@click.option("--dry-run", is_flag=True, help="Check it and show it, but write nothing.")
@gh_flag
@json_flag
def save(
    file: str | None,
    from_session: str | None,
    agent: str | None,
    session: str | None,
    no_gh: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Check a handoff and save it, with the state of git.

    It needs a title, Goal, Current state, and Next steps as a list. It replaces the earlier one of its task or,
    with no task, of this branch. It is published once its branch is on the remote.
    """
    from git_cairn.handoffs import writer

    options = writer.Options(gh=not no_gh, **flags)
    if file is not None and from_session is not None:
        raise WrongUsage("give --file or --from-session, not both")
    options.check()
    text = _read(file) if from_session is None else ""
    with terminal.opened() as store:
        if from_session is not None:
            from git_cairn.sessions import handoff_draft

            draft = handoff_draft.draft_handoff(store, from_session or None)
            text, options = (
                draft.text,
                options._replace(agent=draft.session.agent, session=draft.session.id),
            )
        saved = writer.save(
            store,
            text,
            options._replace(agent=agent or options.agent, session=session or options.session),
        )
        _report(saved, options.dry_run, as_json)
        if options.push and not options.dry_run:
            _push(store, saved.handoff)
        else:
            terminal.hint(writer.describe_publication(store, saved.handoff))
        if not (options.push or options.dry_run or saved.handoff.private):
            _publish_soon(store)


@handoff.command("list")
@click.option(
    "--status", type=click.Choice(["open", "resumed"], case_sensitive=False), help="Only these."
)
@click.option("--here", is_flag=True, help="Only this branch's.")
@click.option("--branch", metavar="B", help="Only that branch's.")
@click.option(
    "--limit", type=click.IntRange(1), metavar="N", help=f"The default is {lookup.DEFAULT_LIMIT}."
)
@click.option("--all", "everything", is_flag=True, help="However many there are.")
@click.option("--expired", is_flag=True, help="Those that are too old for the list, instead.")
@json_flag
def list_(
    status: str | None,
    here: bool,
    branch: str | None,
    limit: int | None,
    everything: bool,
    expired: bool,
    as_json: bool,
) -> None:
    """List the current handoffs of every branch, newest first."""
    if here and branch:
        raise WrongUsage("give --here or --branch, not both")
    if limit and everything:
        raise WrongUsage("give --limit or --all, not both")
    limit = min(limit or lookup.DEFAULT_LIMIT, 10**9)
    with terminal.opened() as store:
        if here and store.in_repository and not (branch := store.repo.branch):
            raise CairnError(
                "HEAD is detached, so there is no branch for --here; use --branch, or leave it out"
            )
        most = None if everything else limit + 1
        found = lookup.list_handoffs(
            store, status=status, branch=branch, limit=most, expired=expired
        )
        remedy = (
            "`git cairn sync` fetches others'"
            if store.never_fetched
            else "`git cairn handoff save` writes one"
        )
    shown = found if everything else found[:limit]
    if as_json:
        return terminal.print_json([one.as_json() for one in shown])
    terminal.page(handoff_lines.rows(shown))
    if len(shown) < len(found):
        terminal.hint("there are more; add --all")
    return None if found else terminal.hint(f"no handoffs; {remedy}")


@handoff.command()
@name_argument
@any_branch_flag
@json_flag
def show(name: str | None, any_branch: bool, as_json: bool) -> None:
    """Print a handoff as it was saved, and change nothing.

    With no name, it is the newest of this branch, or else your own newest.
    """
    with terminal.opened() as store:
        found = lookup.choose(store, name, any_branch=any_branch)
    terminal.print_json(found.as_json()) if as_json else terminal.page(handoff_lines.shown(found))


@handoff.command()
@name_argument
@click.option("--peek", is_flag=True, help="Leave it open.")
@click.option("--brief", is_flag=True, help="Leave out the git state that it was saved with.")
@click.option("--copy", is_flag=True, help="Put it on the clipboard too.")
@any_branch_flag
@json_flag
def resume(
    name: str | None, peek: bool, brief: bool, copy: bool, any_branch: bool, as_json: bool
) -> None:
    """Print a handoff for an agent, with what has changed since.

    It is then marked resumed. With no name, it is the newest of this branch, or else your own newest.
    """
    from git_cairn.context import quotes
    from git_cairn.handoffs import resumption as handoff_resumption

    with terminal.opened() as store:
        resumption = handoff_resumption.resume(
            store, lookup.choose(store, name, any_branch=any_branch), peek=peek
        )
    text = quotes.wrap_in_block(briefing.format_in_full(resumption, quotes.quote, brief=brief))
    terminal.print_json({**resumption.as_json(), "prompt": text}) if as_json else terminal.say(text)
    if copy:
        from git_cairn.cli import clipboard

        if clipboard.copy(text):
            terminal.hint("copied to the clipboard")
        else:
            terminal.warn(
                "nothing took it for the clipboard; install wl-copy, xclip or xsel, or copy it from above"
            )


@handoff.command()
@click.argument("names", nargs=-1, required=True, metavar="TASK|ID...")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@json_flag
def rm(names: tuple[str, ...], yes: bool, as_json: bool) -> None:
    """Remove handoffs, here and for the team.

    If any name fails to match, none is removed. The text stays in the ledger; `git cairn purge` erases it.
    """
    from git_cairn.handoffs import removal

    with terminal.opened() as store:
        found = removal.find_matching(store, names)
        terminal.confirm(
            "\n".join(
                [
                    *map(click.unstyle, handoff_lines.rows(found)),
                    f"Remove {pluralize(len(found), 'handoff')}?",
                ]
            ),
            yes,
        )
        removed = removal.remove(store, found)
        if not all(one.private for one in found):
            _publish_soon(store)
    if as_json:
        return terminal.print_json([one.as_json() for one in removed])
    return terminal.page(
        f"removed {click.style(one.id, fg='yellow')}  {one_line(one.title, 80)}" for one in removed
    )


@handoff.command()
@gh_flag
@json_flag
def capture(no_gh: bool, as_json: bool) -> None:
    """Show the state of git that a save would attach."""
    from git_cairn.handoffs import capture as capturing

    with terminal.opened() as store:
        state = capturing.capture(store, gh=not no_gh)
    terminal.print_json(state) if as_json else terminal.page(briefing.describe_state(state))


@handoff.command()
@json_flag
def template(as_json: bool) -> None:
    """Print an empty handoff to fill in."""
    from git_cairn.handoffs.document import TEMPLATE

    terminal.print_json({"text": TEMPLATE}) if as_json else terminal.say(TEMPLATE.rstrip())


def _read(file: str | None) -> str:
    if file in (None, "-") and sys.stdin.isatty():
        raise WrongUsage(
            "pipe the handoff in, or give --file; `git cairn handoff template` prints the form"
        )
    if file is None or file == "-":
        return terminal.read_stdin(_MAX_INPUT_BYTES)
    with open(file, "rb") as opened:
        data = opened.read(_MAX_INPUT_BYTES + 1)
    if len(data) > _MAX_INPUT_BYTES:
        raise make_rejection(
            "size", f"{file} is far too large for a handoff; is it the right file?"
        )
    return decode(data)


def _report(saved: Saved, dry_run: bool, as_json: bool) -> None:
    if as_json:
        terminal.print_json({**saved.as_json(), "dry_run": dry_run})
    elif dry_run:
        terminal.page(["would save:", *handoff_lines.content(saved.handoff)])
    else:
        terminal.say(f"saved {click.style(saved.handoff.id, fg='yellow')}")
    for problem in saved.warnings:
        terminal.warn(problem.message)
    for old in saved.replaced:
        about = f"{old.id} ({one_line(old.writer, 60)}, {when.format_age(old.created)}): {one_line(old.title, 80)}"
        terminal.hint(f"it {'would replace' if dry_run else 'replaces'} {about}")


def _push(store: Store, saved: Handoff) -> None:
    from git_cairn.handoffs.writer import describe_unshared_work
    from git_cairn.sync import exchange

    for work in describe_unshared_work(saved):
        terminal.warn(work)
    try:
        remote = exchange.sync(store, prompt=sys.stderr.isatty()).remote
    except CairnError as error:
        raise CairnError(
            f"it is saved, but not published (the next sync will try again): {error}"
        ) from None
    terminal.hint(f"published to {remote}")


def _publish_soon(store: Store) -> None:
    from git_cairn.sync import background

    background.publish(store)
