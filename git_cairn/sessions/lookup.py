"""Listing sessions, finding one by what was typed, and reading its frames."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from git_cairn import when
from git_cairn.errors import NoMatch, WrongUsage
from git_cairn.records.format import JsonObject
from git_cairn.records.revision import PERSONAL
from git_cairn.sessions import catalogue
from git_cairn.sessions.session import Session, load
from git_cairn.store.ledger.locations import OWN, SESSIONS
from git_cairn.store.store import Store
from git_cairn.text import one_line, pluralize

if TYPE_CHECKING:
    from git_cairn.records.session import Frame

CURRENT = "current"
MAX_MSGS, MAX_CHARS = 200, 100_000
_MIN_PREFIX = 4
_ACTIVE = """started <= :last AND ended >= :first AND EXISTS (SELECT 1 FROM json_each(spells)
    WHERE json_extract(value, '$[0]') <= :last AND json_extract(value, '$[1]') >= :first)"""
_NAMED = """
    SELECT id FROM sessions WHERE substr(id, 1, length(:typed)) = :typed COLLATE NOCASE
    OR substr(id, length(agent) + 2, length(:typed)) = :typed COLLATE NOCASE ORDER BY length(id), id"""


class Listed(NamedTuple):
    """Its text is already plain, and on one line."""

    id: str
    agent: str
    title: str
    started: str
    ended: str
    branch: str | None
    prompts: int
    parent: str | None
    subagent: bool
    closed: bool
    json: str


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
    """Newest first. With `during`, those that were active then."""
    values: dict[str, object] = {"agent": agent and agent.lower(), "limit": min(limit or -1, 10**9)}
    clauses = ["1" if subagents else "NOT subagent", "agent = :agent" if agent else "1"]
    if during:
        values["first"], values["last"] = seconds_of(
            when.parse_span(during) if isinstance(during, str) else during
        )
        clauses.append(_ACTIVE)
    columns = ", ".join([*Listed._fields[:-1], "json" if with_json else "''"])
    query = f"SELECT {columns} FROM sessions WHERE {' AND '.join(clauses)} ORDER BY ended DESC, id DESC LIMIT :limit"
    found: list[Listed] = []
    with stores(store, personal=all_projects) as places:
        for place in places:
            catalogue.level(place)
            known = {row.id for row in found}
            found += [
                Listed._make(row) for row in place.db.execute(query, values) if row[0] not in known
            ]
    return (
        sorted(found, key=lambda row: row.ended, reverse=True)[:limit] if len(places) > 1 else found
    )


def seconds_of(span: when.Span) -> tuple[str, str]:
    """Its first and last second, as sessions' times are written."""
    from datetime import datetime, timedelta

    before_end = when.format_stored(datetime.fromisoformat(span.end) - timedelta(microseconds=1))
    return when.format_shown(span.start), when.format_shown(max(span.start, before_end))


@contextmanager
def stores(store: Store, *, personal: bool = True) -> Iterator[list[Store]]:
    """This one and, if it is wanted and has any session, the personal one."""
    if personal and store.in_repository and OWN + SESSIONS in store.index.personal.tips():
        with Store.personal(store) as other:
            yield [store, other]
    else:
        yield [store]


@contextmanager
def home_of(store: Store, session: Session) -> Iterator[Store]:
    """The store that holds it."""
    with stores(store, personal=session.entry.scope == PERSONAL) as places:
        yield places[-1]


def find(store: Store, typed: str) -> Session:
    """By `agent:id`, by the id alone, or by the start of either. Raises NoMatch."""
    typed = spelled(store, typed)
    if exact := load(store, [typed]):
        return exact[typed]
    with stores(store) as places:
        for place in places:
            catalogue.level(place)
            names = [name for (name,) in place.db.execute(_NAMED, {"typed": typed})]
            whole = [
                name
                for name in names
                if typed.lower() in (name.lower(), name.partition(":")[2].lower())
            ]
            names = whole or (names if len(typed.rpartition(":")[2]) >= _MIN_PREFIX else [])
            found = list(load(place, names[:10]).values())
            if len(found) == 1:
                return found[0]
            if found:
                choices = "".join(f"\n  {one.id}  {one_line(one.title, 60)}" for one in found)
                raise Ambiguous(
                    f"{typed} could be more than one session; type more of it:{choices}"
                )
    raise NoMatch(
        f"no session has the ID {typed[:100]}; see `git cairn session list`, or run `git cairn session import`"
    )


class Ambiguous(NoMatch):
    pass


def spelled(store: Store, typed: str) -> str:
    if typed.lower() != CURRENT:
        return one_line(typed.encode(errors="replace").decode())
    if not store.session:
        raise NoMatch(
            "this shell does not say which conversation it belongs to; give its ID as agent:id"
        )
    return store.session


def list_children(store: Store, session_id: str) -> list[Session]:
    """Its subagents and the peers that it called, oldest first."""
    catalogue.level(store)
    found = store.db.execute(
        "SELECT id FROM sessions WHERE parent = ? ORDER BY started, id", [session_id]
    )
    return list(load(store, [name for (name,) in found]).values())


def read_frames(
    store: Store, session: Session, first: int = 1, last: int | None = None
) -> list[Frame]:
    from git_cairn.sessions import parts

    with home_of(store, session) as home:
        return parts.read(home, session, first, last)


def numbered(n: int, frame: Frame) -> JsonObject:
    """A frame's public form."""
    more = {"tool": frame.tool, "failed": frame.failed, "undone": frame.undone}
    return {"n": n, "role": frame.role, "time": frame.time, "text": frame.text} | {
        k: v for k, v in more.items() if v
    }


def show_session(
    store: Store,
    session: Session,
    frame: int | None = None,
    max_msgs: int = MAX_MSGS,
    max_chars: int = MAX_CHARS,
) -> JsonObject:
    """With one frame whole, or with the latest frames that fit both limits."""
    if frame is None:
        first = max(1, session.frame_count - max_msgs + 1)
        found = _fitting(
            [numbered(*one) for one in enumerate(read_frames(store, session, first), first)],
            max_chars,
        )
    elif frame < 1:
        raise WrongUsage("frames are numbered from 1")
    elif not (found := [numbered(frame, one) for one in read_frames(store, session, frame, frame)]):
        has = (
            pluralize(session.frame_count, "frame")
            if session.is_local or session.frame_count
            else "only its digest"
        )
        raise NoMatch(f"{session.id} has no frame {frame}: this clone holds {has}")
    with home_of(store, session) as home:
        below = [
            {"id": child.id, "title": child.title} for child in list_children(home, session.id)
        ]
    return {**session.as_json(), "text": session.text, "children": below, "frames": found}


def _fitting(found: list[JsonObject], characters: int) -> list[JsonObject]:
    kept: list[JsonObject] = []
    for frame in reversed(found):
        if len(frame["text"]) > characters:
            return kept[::-1] or (
                [frame | {"text": frame["text"][: characters - 1] + "…"}] if characters else []
            )
        characters -= len(frame["text"])
        kept.append(frame)
    return kept[::-1]
