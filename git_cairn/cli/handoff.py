"""`handoff` and its subcommands."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import click

from git_cairn.cli import handoff_lines, terminal
from git_cairn.cli.options import COUNT, json_flag, redact_flag
from git_cairn.errors import CairnError, WrongUsage, make_rejection
from git_cairn.handoffs import briefing, lookup
from git_cairn.handoffs.handoff import Handoff
from git_cairn.store.modes import NOTHING, READ, needs
from git_cairn.store.store import Store
from git_cairn.text import decode, one_line, pluralize, strip_controls

if TYPE_CHECKING:
    from git_cairn.handoffs.writer import Options, Saved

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
@click.option(
    "--with-changes", is_flag=True, help="Carry the uncommitted work too, for `handoff apply`."
)
@redact_flag
@click.option("--dry-run", is_flag=True, help="Check it and show it, but write nothing.")
@gh_flag
@json_flag
def save(
    file: str | None, from_session: str | None, no_gh: bool, as_json: bool, **flags: Any
) -> None:
    """Check a handoff and save it, with the state of git.

    It needs a title, Goal, Current state, and Next steps as a list. It replaces the earlier one of
    its task or, with no task, of this branch. It is published once its branch is on the remote.
    """
    from git_cairn.handoffs.writer import Options
    from git_cairn.sync import handoff_sharing

    options = Options(gh=not no_gh, **flags)
    if file is not None and from_session is not None:
        raise WrongUsage("give --file or --from-session, not both")
    options.check()
    text = _read_markdown(file) if from_session is None else ""
    prompt = sys.stderr.isatty()
    with terminal.open_store() as store:
        if from_session is None:
            outcome = handoff_sharing.save_and_publish(store, text, options, prompt=prompt)
        else:
            session = from_session or None
            outcome = handoff_sharing.save_from_session(store, session, options, prompt=prompt)
        _report_save(outcome.saved, options, as_json)
    if outcome.push_failed:
        raise CairnError(outcome.fate)
    terminal.hint(outcome.fate)


@handoff.command("list")
@click.option(
    "--status",
    type=click.Choice(["open", "resumed", "done"], case_sensitive=False),
    help="Only these.",
)
@click.option("--here", is_flag=True, help="Only this branch's.")
@click.option("--branch", metavar="B", help="Only that branch's.")
@click.option("--limit", type=COUNT, metavar="N", help=f"The default is {lookup.DEFAULT_LIMIT}.")
@click.option("--all", "everything", is_flag=True, help="However many there are.")
@click.option("--expired", is_flag=True, help="Those that are too old for the list, instead.")
@json_flag
@needs(READ)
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
    with terminal.open_store() as store:
        if here and store.in_repository:
            branch = store.repo.branch
            if branch is None:
                raise CairnError(
                    "HEAD is detached, so there is no branch for --here;"
                    " use --branch, or leave it out"
                )
        # One more than is shown tells whether there are more.
        wanted = None if everything else limit + 1
        handoffs = lookup.list_handoffs(
            store, status=status, branch=branch, limit=wanted, expired=expired
        )
        never_fetched = store.never_fetched
    shown = handoffs if everything else handoffs[:limit]
    if as_json:
        terminal.print_json([item.as_json() for item in shown])
        return
    terminal.page(handoff_lines.format_rows(shown))
    if len(shown) < len(handoffs):
        terminal.hint("there are more; add --all")
    elif not handoffs and never_fetched:
        terminal.hint("no handoffs; `git cairn sync` fetches others'")
    elif not handoffs:
        terminal.hint("no handoffs; `git cairn handoff save` writes one")


@handoff.command()
@name_argument
@click.option(
    "--changes", is_flag=True, help="Only the uncommitted work that it carries, as a patch."
)
@any_branch_flag
@json_flag
@needs(READ)
def show(name: str | None, changes: bool, any_branch: bool, as_json: bool) -> None:
    """Print a handoff as it was saved, and change nothing.

    With no name, it is the newest of this branch, or else your own newest.
    """
    with terminal.open_store() as store:
        chosen = lookup.choose(store, name, any_branch=any_branch)
    if changes:
        _print_patch(chosen, as_json)
    elif as_json:
        terminal.print_json(chosen.as_json())
    else:
        terminal.page(handoff_lines.format_handoff(chosen))


@handoff.command()
@name_argument
@click.option("--peek", is_flag=True, help="Leave it open.")
@click.option("--brief", is_flag=True, help="Leave out the git state that it was saved with.")
@click.option("--copy", is_flag=True, help="Put it on the clipboard too.")
@any_branch_flag
@json_flag
@needs(READ)
def resume(
    name: str | None, peek: bool, brief: bool, copy: bool, any_branch: bool, as_json: bool
) -> None:
    """Print a handoff for an agent, with what has changed since.

    It is then marked resumed, unless this is another branch than its own. With no name, it is the
    newest of this branch, or else your own newest. If it carries uncommitted work, a person at a
    terminal is asked whether to apply that.
    """
    from git_cairn.context import quotes
    from git_cairn.handoffs import resumption

    with terminal.open_store() as store:
        chosen = lookup.choose(store, name, any_branch=any_branch)
        resumed = resumption.resume(store, chosen, peek=peek)
    text = quotes.wrap_in_block(briefing.format_in_full(resumed, quotes.quote, brief=brief))
    if as_json:
        terminal.print_json({**resumed.as_json(), "prompt": text})
    else:
        terminal.say(text)
    if copy:
        _copy_to_clipboard(text)
    if resumed.has_change("carried-work") and not (peek or as_json or resumed.left_open):
        _offer_to_apply(chosen)


@handoff.command()
@name_argument
@json_flag
def apply(name: str | None, as_json: bool) -> None:
    """Apply the uncommitted work that a handoff carries.

    Either every file is changed or none is. Nothing is staged or committed. To read the changes
    first, run `git cairn handoff show --changes`.
    """
    with terminal.open_store() as store:
        _apply_patches(store, lookup.choose(store, name), as_json)


@handoff.command()
@click.argument("names", nargs=-1, required=True, metavar="TASK|ID...")
@json_flag
def done(names: tuple[str, ...], as_json: bool) -> None:
    """Say that the work of handoffs is finished.

    They leave the list, here and for the team, and `recall` still finds them. A handoff whose
    branch is merged is marked done without this.
    """
    from git_cairn.sync.handoff_sharing import mark_done_and_publish

    with terminal.open_store() as store:
        finished = mark_done_and_publish(store, names)
    if as_json:
        terminal.print_json([item.as_json() for item in finished])
        return
    for item in finished:
        terminal.say(f"done {click.style(item.id, fg='yellow')}  {one_line(item.title, 80)}")


@handoff.command()
@click.argument("names", nargs=-1, required=True, metavar="TASK|ID...")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@json_flag
def rm(names: tuple[str, ...], yes: bool, as_json: bool) -> None:
    """Remove handoffs, here and for the team.

    If any name fails to match, none is removed. The text stays in the ledger; `git cairn purge`
    erases it.
    """
    from git_cairn.handoffs.removal import find_matching
    from git_cairn.sync.handoff_sharing import remove_and_publish

    with terminal.open_store() as store:
        matches = find_matching(store, names)
        rows = click.unstyle("\n".join(handoff_lines.format_rows(matches)))
        terminal.confirm(f"{rows}\nRemove {pluralize(len(matches), 'handoff')}?", yes)
        removed = remove_and_publish(store, matches)
    if as_json:
        terminal.print_json([item.as_json() for item in removed])
        return
    for item in removed:
        terminal.say(f"removed {click.style(item.id, fg='yellow')}  {one_line(item.title, 80)}")


@handoff.command()
@gh_flag
@json_flag
@needs(READ)
def capture(no_gh: bool, as_json: bool) -> None:
    """Show the state of git that a save would attach."""
    from git_cairn.handoffs.git_state import read_git_state

    with terminal.open_store() as store:
        state = read_git_state(store, gh=not no_gh)
    if as_json:
        terminal.print_json(state.as_json())
    else:
        terminal.page(briefing.describe_state(state))


@handoff.command()
@json_flag
@needs(NOTHING)
def template(as_json: bool) -> None:
    """Print an empty handoff to fill in."""
    from git_cairn.handoffs.document import TEMPLATE

    if as_json:
        terminal.print_json({"text": TEMPLATE})
    else:
        terminal.say(TEMPLATE.rstrip())


def _read_markdown(file: str | None) -> str:
    if file is None or file == "-":
        if sys.stdin.isatty():
            raise WrongUsage(
                "pipe the handoff in, or give --file; `git cairn handoff template` prints the form"
            )
        return terminal.read_stdin(_MAX_INPUT_BYTES)
    with open(file, "rb") as opened:
        data = opened.read(_MAX_INPUT_BYTES + 1)
    if len(data) > _MAX_INPUT_BYTES:
        message = f"{file} is far too large for a handoff; is it the right file?"
        raise make_rejection("size", message)
    return decode(data)


def _report_save(saved: Saved, options: Options, as_json: bool) -> None:
    if as_json:
        terminal.print_json({**saved.as_json(), "dry_run": options.dry_run})
    elif options.dry_run:
        terminal.page(["would save:", *handoff_lines.format_content(saved.handoff)])
    else:
        terminal.say(f"saved {click.style(saved.handoff.id, fg='yellow')}")
    carried = [one_line(patch.path, 80) for patch in saved.handoff.revision.patches]
    if carried:
        terminal.hint(
            f"it carries the changes to {pluralize(len(carried), 'file')}: {', '.join(carried)}"
        )
    for problem in saved.warnings:
        terminal.warn(problem.message)
    verb = "would replace" if options.dry_run else "replaces"
    for old in saved.replaced:
        byline = handoff_lines.format_byline(old)
        terminal.hint(f"it {verb} {old.id} ({byline}): {one_line(old.title, 80)}")
    if options.push and not options.dry_run:
        for work in briefing.describe_unshared_work(saved.handoff):
            terminal.warn(work)


def _print_patch(chosen: Handoff, as_json: bool) -> None:
    from git_cairn.handoffs import patches

    text = patches.join_patches(patches.require_patches(chosen))
    if as_json:
        terminal.print_json({**chosen.as_json(), "patch": text})
    elif sys.stdout.isatty():
        terminal.page(strip_controls(text).splitlines())
    else:
        # As bytes, since `git apply` needs every one of them as it is.
        click.echo(text.encode(), nl=False)


def _offer_to_apply(chosen: Handoff) -> None:
    with terminal.open_store() as store:
        if store.agent or not terminal.can_ask():
            return
        files = pluralize(len(chosen.revision.patches), "file")
        if click.confirm(f"Apply the changes that it carries, to {files}?", err=True):
            _apply_patches(store, chosen, as_json=False)


def _apply_patches(store: Store, chosen: Handoff, as_json: bool) -> None:
    from git_cairn.handoffs.patches import apply_patches

    result = apply_patches(store, chosen)
    if as_json:
        terminal.print_json({"id": chosen.id, **result._asdict()})
        return
    for path in result.applied:
        terminal.say(f"applied {one_line(path)}")
    for path in result.already_here:
        terminal.say(f"already here: {one_line(path)}")


def _copy_to_clipboard(text: str) -> None:
    from git_cairn.cli import clipboard

    if clipboard.copy(text):
        terminal.hint("copied to the clipboard")
    else:
        terminal.warn(
            "nothing took it for the clipboard;"
            " install wl-copy, xclip or xsel, or copy it from above"
        )
