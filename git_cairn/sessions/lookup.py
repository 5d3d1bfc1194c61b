"""Listing sessions, finding one by what was typed, and reading its frames."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from git_cairn import when
from git_cairn.errors import NoMatch, WrongUsage
from git_cairn.records.format import JsonObject
from git_cairn.records.revision import PERSONAL
from git_cairn.records.session import Frame
from git_cairn.sessions import catalogue
from git_cairn.sessions.catalogue import Listed
from git_cairn.sessions.session import Session, load_session, load_sessions
from git_cairn.store.ledger.locations import OWN, SESSIONS
from git_cairn.store.store import Store
from git_cairn.text import one_line, pluralize

CURRENT = "current"
MAX_MSGS = 200
MAX_CHARS = 100_000
_MIN_PREFIX_LENGTH = 4
_MAX_CHOICES = 10


class Ambiguous(NoMatch):
    pass


def list_sessions(
    store: Store,
    during: str | when.Span | None = None,
    agent: str | None = None,
    *,
    all_projects: bool = False,
    subagents: bool = False,
    limit: int | None = None,
    with_json: bool = True,
) -> list[Listed]:
    """Return the sessions, newest first. With `during`, those that were active then."""
    period = _convert_to_seconds(during) if during else None
    rows: dict[str, Listed] = {}
    with open_stores(store, personal=all_projects) as stores:
        for holder in stores:
            catalogue.catch_up(holder)
            for row in catalogue.list_rows(
                holder, period, agent, subagents=subagents, limit=limit, with_json=with_json
            ):
                rows.setdefault(row.id, row)
    if len(stores) == 1:
        return list(rows.values())
    return sorted(rows.values(), key=lambda row: row.ended, reverse=True)[:limit]


@contextmanager
def open_stores(store: Store, *, personal: bool = True) -> Iterator[list[Store]]:
    """Yield this store and, if it is wanted and has any session, the personal one."""
    if personal and store.in_repository and OWN + SESSIONS in store.index.personal.tips():
        with Store.personal(store) as personal_store:
            yield [store, personal_store]
    else:
        yield [store]


@contextmanager
def open_holder(store: Store, session: Session) -> Iterator[Store]:
    """Yield the store that holds a session."""
    with open_stores(store, personal=session.entry.scope == PERSONAL) as stores:
        yield stores[-1]


def find(store: Store, typed: str) -> Session:
    """Return the session named by `agent:id`, the id alone, or the start of either.

    Raises NoMatch.
    """
    typed = expand_id(store, typed)
    session = load_session(store, typed)
    if session:
        return session
    with open_stores(store) as stores:
        for holder in stores:
            matches = _list_matches(holder, typed)
            if len(matches) == 1:
                return matches[0]
            if matches:
                lines = [f"{typed} could be more than one session; type more of it:"]
                lines += [f"  {match.id}  {one_line(match.title, 60)}" for match in matches]
                raise Ambiguous("\n".join(lines))
    raise NoMatch(
        f"no session has the ID {typed[:100]}; "
        "see `git cairn session list`, or run `git cairn session import`"
    )


def expand_id(store: Store, typed: str) -> str:
    """Return what was typed as plain text, or the ID that `current` stands for."""
    if typed.lower() != CURRENT:
        return one_line(typed.encode(errors="replace").decode())
    if not store.session:
        raise NoMatch(
            "this shell does not say which conversation it belongs to; give its ID as agent:id"
        )
    return store.session


def list_children(store: Store, session_id: str) -> list[Session]:
    """Return a session's subagents and the peers that it called, oldest first."""
    catalogue.catch_up(store)
    return list(load_sessions(store, catalogue.list_child_ids(store, session_id)).values())


def read_frames(
    store: Store, session: Session, first: int = 1, last: int | None = None
) -> list[Frame]:
    from git_cairn.sessions import parts

    with open_holder(store, session) as holder:
        return parts.read_frames(holder, session, first, last)


def frame_as_json(number: int, frame: Frame) -> JsonObject:
    """Return a frame's public form."""
    always = {"n": number, "role": frame.role, "time": frame.time, "text": frame.text}
    optional = {"tool": frame.tool, "failed": frame.failed, "undone": frame.undone}
    return always | {name: value for name, value in optional.items() if value}


def show_session(
    store: Store,
    session: Session,
    frame: int | None = None,
    max_msgs: int = MAX_MSGS,
    max_chars: int = MAX_CHARS,
) -> JsonObject:
    """Return a session's public form, with one frame whole or the latest that fit both limits."""
    if frame is None:
        frames = _read_latest_frames(store, session, max_msgs, max_chars)
    else:
        frames = {frame: _read_frame(store, session, frame)}
    with open_holder(store, session) as holder:
        children = list_children(holder, session.id)
    return {
        **session.as_json(),
        "text": session.text,
        "children": [{"id": child.id, "title": child.title} for child in children],
        "frames": [frame_as_json(number, frames[number]) for number in sorted(frames)],
    }


def _convert_to_seconds(during: str | when.Span) -> tuple[str, str]:
    """Return the first and last second of a period, as sessions' times are written."""
    from datetime import datetime, timedelta

    span = when.parse_span(during) if isinstance(during, str) else during
    before_end = when.format_stored(datetime.fromisoformat(span.end) - timedelta(microseconds=1))
    return when.format_shown(span.start), when.format_shown(max(span.start, before_end))


def _list_matches(store: Store, typed: str) -> list[Session]:
    catalogue.catch_up(store)
    ids = catalogue.list_ids_starting_with(store, typed)
    whole_matches = [
        session_id
        for session_id in ids
        if typed.lower() in (session_id.lower(), session_id.partition(":")[2].lower())
    ]
    if whole_matches or len(typed.rpartition(":")[2]) < _MIN_PREFIX_LENGTH:
        ids = whole_matches
    return list(load_sessions(store, ids[:_MAX_CHOICES]).values())


def _read_frame(store: Store, session: Session, number: int) -> Frame:
    if number < 1:
        raise WrongUsage("frames are numbered from 1")
    frames = read_frames(store, session, number, number)
    if frames:
        return frames[0]
    held = "only its digest"
    if session.is_local or session.frame_count:
        held = pluralize(session.frame_count, "frame")
    raise NoMatch(f"{session.id} has no frame {number}: this clone holds {held}")


def _read_latest_frames(
    store: Store, session: Session, max_count: int, max_characters: int
) -> dict[int, Frame]:
    """Return the latest frames that fit, by number. The very last is cut if it alone does not."""
    first = max(1, session.frame_count - max_count + 1)
    numbered = list(enumerate(read_frames(store, session, first), first))
    kept: dict[int, Frame] = {}
    room = max_characters
    for number, frame in reversed(numbered):
        if len(frame.text) > room:
            if room and not kept:
                kept[number] = frame._replace(text=frame.text[: room - 1] + "…")
            break
        kept[number] = frame
        room -= len(frame.text)
    return kept
