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
from git_cairn.sync.state import is_initialised
from git_cairn.text import one_line, pluralize

FRESH_SECONDS = 7 * 86_400
RECENTLY_SAVED_SECONDS = 2 * 3_600
MAX_OTHER_HANDOFFS = 5
MAX_TRAIL_STEPS = 3
_MAX_TITLE_LENGTH = 100
_MAX_SUMMARY_LENGTH = 300
_SAVE_A_HANDOFF = Item(
    id="",
    kind="reminder",
    why="no handoff was saved in the 2 hours before compaction",
    heading=(
        "This conversation was compacted. No handoff has been saved in the last 2 hours;"
        " if the work is unfinished, `git cairn prompt handoff` says how to save one."
    ),
    keys=("reminder",),
)


def list_opening_items(
    store: Store, session: str | None = None, *, compacted: bool = False
) -> list[Item]:
    """Return the most needed first, since the budget may not reach the end."""
    items = []
    if store.never_fetched and not is_initialised(store):
        from git_cairn.context import newcomer

        items += newcomer.list_reminders(store)
    if compacted and store.mode == "on" and not _has_saved_recently(store):
        items.append(_SAVE_A_HANDOFF)
    own = _find_own_handoff(store)
    if own:
        briefing_item = make_briefing_item(store, own)
        items.append(briefing_item)
        if briefing_item.withheld:
            items.append(make_pointer_item(store, own))
    items += memories.list_pinned_and_rules(store)
    handoffs = lookup.list_handoffs(store, status="open", limit=MAX_OTHER_HANDOFFS + 1)
    others = [handoff for handoff in handoffs if own is None or handoff.id != own.id]
    items += [make_pointer_item(store, handoff) for handoff in others[:MAX_OTHER_HANDOFFS]]
    if store.in_repository:
        if not (own or compacted):
            items += _offer_unfinished_session(store, session)
        items += _list_recent_sessions(store, session)
        if not compacted:
            items += _mention_inbox(store)
    return items


def _mention_inbox(store: Store) -> list[Item]:
    """Return a line that counts what waits in the inbox, and tells none of it."""
    if not (store.has("proposal") or store.settings.switch("inject.requireReview")):
        return []
    from git_cairn.inbox.items import list_items

    count = len(list_items(store))
    if not count:
        return []
    waiting = pluralize(count, "proposed memory waits", "proposed memories wait")
    heading = f"{waiting} for the user to accept or reject, with `git cairn inbox`."
    return [Item("", "reminder", "the inbox is not empty", heading, keys=("inbox",))]


def _is_mine(store: Store, handoff: Handoff) -> bool:
    author = handoff.entry.revision.author
    return author.casefold().endswith(f"<{store.settings.email.casefold()}>")


def _has_saved_recently(store: Store) -> bool:
    since = when.now(-RECENTLY_SAVED_SECONDS)
    handoffs = lookup.list_handoffs(store)
    return any(handoff.created > since and _is_mine(store, handoff) for handoff in handoffs)


def _find_own_handoff(store: Store) -> Handoff | None:
    """Return the user's fresh, open handoff for this branch or, outside git, for this folder."""
    branch = store.repo.branch if store.in_repository else None
    since = when.now(-FRESH_SECONDS)
    for newest in lookup.list_handoffs(store, branch=branch):
        for handoff in (newest, *newest.rivals):
            is_fresh = handoff.status == "open" and handoff.created > since
            if not (is_fresh and _is_mine(store, handoff)):
                continue
            if handoff.branch == branch or (branch and handoff.branch in store.repo.former_names):
                return handoff
    return None


def make_briefing_item(store: Store, handoff: Handoff) -> Item:
    from git_cairn.handoffs.resumption import resume

    resumption = resume(store, handoff, peek=True)
    return Item(
        id=handoff.id,
        kind="handoff",
        why="it is your own open handoff for this branch",
        heading=briefing.format_heading(handoff),
        keys=(handoff.id,),
        fit=lambda room: briefing.format_within(resumption, quote, room),
        withheld=memories.explain_withholding(store, handoff.entry),
    )


def make_pointer_item(store: Store, handoff: Handoff) -> Item:
    title = one_line(handoff.title, _MAX_TITLE_LENGTH)
    if memories.explain_withholding(store, handoff.entry):
        title = ""
    command = f"git cairn handoff show {handoff.id}"
    return Item(
        id=handoff.id,
        kind="handoff",
        why="it is open, so it is named",
        heading=(
            f"{briefing.format_heading(handoff)}. It is {handoff.status}; `{command}` shows it."
        ),
        text=title,
        keys=(f"named:{handoff.id}",),
    )


def _offer_unfinished_session(store: Store, current: str | None) -> list[Item]:
    session = trail.find_last_unfinished(store, excluding=current)
    if not session:
        return []
    why = "it is the last conversation on this branch, and is unfinished"
    remark = (
        f"It ended unfinished, with no handoff; `git cairn session show {session.id}` shows it"
        f" and `git cairn handoff save --from-session {session.id}` drafts one."
    )
    return [_make_session_item(store, session, why, remark)]


def _list_recent_sessions(store: Store, current: str | None) -> list[Item]:
    items = []
    for step in trail.list_recent(store, limit=MAX_TRAIL_STEPS, excluding=current):
        remark = ""
        if step.memories:
            remark = f"It wrote {', '.join(entry.id for entry in step.memories[:5])}."
        why = "it is recent on this line of history"
        items.append(_make_session_item(store, step.session, why, remark))
    return items


def _make_session_item(store: Store, session: Session, why: str, remark: str) -> Item:
    writer = one_line(session.entry.writer, 60)
    age = when.format_age(session.ended)
    title = one_line(session.title, _MAX_TITLE_LENGTH)
    summary = one_line(session.summary, _MAX_SUMMARY_LENGTH)
    withheld = memories.UNCONFIRMED if store.settings.switch("inject.requireConfirm") else ""
    return Item(
        id=session.id,
        kind="session",
        why=why,
        heading=f"[{session.id}] earlier conversation of {writer}, {age}. {remark}",
        text=f"{title}\n{summary}",
        keys=(session.id,),
        withheld=withheld,
    )
