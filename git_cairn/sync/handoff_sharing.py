"""Saving, completing or removing a handoff, and then letting the team know."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from git_cairn.errors import CairnError
from git_cairn.handoffs import completion, removal, writer
from git_cairn.handoffs.handoff import Handoff
from git_cairn.store.store import Store
from git_cairn.sync import background


class Outcome(NamedTuple):
    saved: writer.Saved
    fate: str
    """When the handoff leaves this machine, which may be ahead of the code that it is about."""
    push_failed: bool = False
    """If so, the handoff is saved all the same, and `fate` gives the cause."""


def save_and_publish(
    store: Store, text: str, options: writer.Options, *, prompt: bool = False
) -> Outcome:
    """Save a handoff, and publish it: at once for `push`, else in the background when it may go.

    With `prompt`, git may ask for a password.
    """
    saved = writer.save(store, text, options)
    if options.push and not options.dry_run:
        return _push(store, saved, prompt)
    if not options.dry_run and not saved.handoff.private:
        background.publish(store)
    return Outcome(saved, _describe_fate(store, saved.handoff))


def save_from_session(
    store: Store, session: str | None, options: writer.Options, *, prompt: bool = False
) -> Outcome:
    """Draft a handoff from a session, by default this branch's last, and save that."""
    from git_cairn.sessions.handoff_draft import draft_handoff

    draft = draft_handoff(store, session, private=options.private)
    options = options._replace(
        agent=options.agent or draft.session.agent, session=options.session or draft.session.id
    )
    return save_and_publish(store, draft.text, options, prompt=prompt)


def remove_and_publish(store: Store, handoffs: Sequence[Handoff]) -> list[Handoff]:
    removed = removal.remove(store, handoffs)
    if not all(handoff.private for handoff in handoffs):
        background.publish(store)
    return removed


def mark_done_and_publish(store: Store, typed: Sequence[str]) -> list[Handoff]:
    """Mark done the handoffs with these tasks or IDs, or none if any name fails to match."""
    done = completion.mark_done(store, removal.find_matching(store, typed))
    if not all(handoff.private for handoff in done):
        background.publish(store)
    return done


def _push(store: Store, saved: writer.Saved, prompt: bool) -> Outcome:
    from git_cairn.sync import exchange

    try:
        remote = exchange.sync(store, prompt=prompt).remote
    except CairnError as error:
        cause = f"it is saved, but not published (the next sync will try again): {error}"
        return Outcome(saved, cause, push_failed=True)
    return Outcome(saved, f"published to {remote}")


def _describe_fate(store: Store, handoff: Handoff) -> str:
    if not store.in_repository:
        return "it is in your personal store, for this directory, and stays on this machine"
    if handoff.private:
        return "it is private, and never leaves this clone"
    remote = store.settings.remote
    if handoff.revision.push:
        return f"it is published to {remote} at once"
    moment = f"once {handoff.branch or 'its commit'} is on {remote}"
    tracking_ref = f"refs/remotes/{remote}/{handoff.branch}"
    if handoff.branch and store.repo.git.maybe("rev-parse", "-q", "--verify", tracking_ref):
        moment = f"at the next sync, since {remote} has {handoff.branch}"
    return (
        f"it will be published {moment}, even ahead of uncommitted work; --private keeps one here"
    )
