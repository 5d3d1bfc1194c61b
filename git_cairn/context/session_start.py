"""What a conversation starts with, and is told again after compaction."""

from git_cairn import when
from git_cairn.context import memories
from git_cairn.context.budget import Item
from git_cairn.context.quotes import quote
from git_cairn.handoffs import briefing, lookup
from git_cairn.handoffs.handoff import Handoff
from git_cairn.sessions import trail
from git_cairn.sessions.session import Session
from git_cairn.store.store import Store
from git_cairn.text import one_line

FRESH_SECONDS, RECENTLY_SAVED_SECONDS = 7 * 86_400, 2 * 3_600
OTHER_HANDOFFS, TRAIL_STEPS = 5, 3
_TITLE, _SUMMARY = 100, 300


def opening(store: Store, session: str | None = None, *, compacted: bool = False) -> list[Item]:
    """Most needed first, since the budget may not reach the end."""
    own = _own_handoff(store)
    others = [
        one
        for one in lookup.list_handoffs(store, status="open", limit=OTHER_HANDOFFS + 1)
        if one.id != (own and own.id)
    ]
    return [
        *(_reminder(store) if compacted else ()),
        *([_in_full(store, own)] if own else ()),
        # One that is withheld is still pointed to.
        *([_by_name(store, own)] if own and memories.unconfirmed(store, own.entry) else ()),
        *memories.standing(store),
        *(_by_name(store, other) for other in others[:OTHER_HANDOFFS]),
        *(_trail(store, session, offer=not (own or compacted)) if store.in_repository else ()),
    ]


def _is_mine(store: Store, handoff: Handoff) -> bool:
    return (
        str(handoff.entry.body["author"])
        .casefold()
        .endswith(f"<{store.settings.email.casefold()}>")
    )


def _own_handoff(store: Store) -> Handoff | None:
    """Outside git there is no branch, and the listing is this folder's."""
    branch, since = store.repo.branch if store.in_repository else None, when.now(-FRESH_SECONDS)
    listed = (
        one
        for newest in lookup.list_handoffs(store, branch=branch)
        for one in (newest, *newest.rivals)
    )
    fresh = (
        one
        for one in listed
        if one.status == "open" and one.created > since and _is_mine(store, one)
    )
    here = (
        one
        for one in fresh
        if one.branch == branch or (branch and one.branch in store.repo.former_names)
    )
    return next(here, None)


def _in_full(store: Store, handoff: Handoff) -> Item:
    from git_cairn.handoffs.resumption import resume

    resumption = resume(store, handoff, peek=True)
    return Item(
        *(handoff.id, "handoff", "it is your own open handoff for this branch"),
        briefing.format_heading(handoff),
        keys=(handoff.id,),
        fit=lambda room: briefing.format_within(resumption, quote, room),
        withheld=memories.unconfirmed(store, handoff.entry),
    )


def _by_name(store: Store, handoff: Handoff) -> Item:
    heading = f"{briefing.format_heading(handoff)}. It is open; `git cairn handoff show {handoff.id}` shows it."
    title = "" if memories.unconfirmed(store, handoff.entry) else one_line(handoff.title, _TITLE)
    return Item(
        handoff.id,
        "handoff",
        "it is open, so it is named",
        heading,
        title,
        (f"named:{handoff.id}",),
    )


def _reminder(store: Store) -> list[Item]:
    since = when.now(-RECENTLY_SAVED_SECONDS)
    if store.mode != "on" or any(
        one.created > since and _is_mine(store, one) for one in lookup.list_handoffs(store)
    ):
        return []
    advice = (
        "This conversation was compacted. No handoff has been saved in the last 2 hours;"
        " if the work is unfinished, `git cairn prompt handoff` says how to save one."
    )
    return [
        Item(
            "",
            "reminder",
            "no handoff was saved in the 2 hours before compaction",
            advice,
            keys=("reminder",),
        )
    ]


def _trail(store: Store, current: str | None, *, offer: bool) -> list[Item]:
    items = []
    if offer and (left := trail.find_last_unfinished(store, excluding=current)):
        advice = (
            f"It ended unfinished, with no handoff; `git cairn session show {left.id}` shows it"
        )
        advice += f" and `git cairn handoff save --from-session {left.id}` drafts one."
        items.append(
            _session(
                store, left, "it is the last conversation on this branch, and is unfinished", advice
            )
        )
    for step in trail.list_recent(store, limit=TRAIL_STEPS, excluding=current):
        wrote = (
            f"It wrote {', '.join(entry.id for entry in step.memories[:5])}."
            if step.memories
            else ""
        )
        items.append(_session(store, step.session, "it is recent on this line of history", wrote))
    return items


def _session(store: Store, session: Session, why: str, remark: str) -> Item:
    heading = f"[{session.id}] earlier conversation of {one_line(session.entry.writer, 60)}, {when.format_age(session.ended)}."
    text = f"{one_line(session.title, _TITLE)}\n{one_line(session.summary, _SUMMARY)}"
    withheld = memories.UNCONFIRMED if store.settings.switch("inject.requireConfirm") else ""
    return Item(
        session.id, "session", why, f"{heading} {remark}", text, (session.id,), withheld=withheld
    )
