"""Notes on a session, and closing it. Each is a record of its own, which no import touches."""

from __future__ import annotations

from git_cairn import when
from git_cairn.errors import NoMatch, Rejected, make_rejection
from git_cairn.records.format import RawRecord
from git_cairn.sessions import catalogue, lookup, queue
from git_cairn.sessions import session as stored
from git_cairn.sessions.session import Session
from git_cairn.store.index.intake import is_purged
from git_cairn.store.ledger.locations import SESSIONS
from git_cairn.store.placement import shelf_of
from git_cairn.store.store import Store
from git_cairn.text import one_line

MAX_TEXT = 10_000


def add_note(store: Store, typed: str, text: str, *, redact: bool = False) -> Session:
    text = _checked(store, text, redact)
    session = lookup.find(store, typed)
    return _annotate(store, session, note=text)


def close(store: Store, typed: str, summary: str | None = None, *, redact: bool = False) -> Session:
    """An agent closes its conversation before any hook has had it imported, so a summary may come first."""
    summary = None if summary is None else _checked(store, summary, redact)
    try:
        session = lookup.find(store, typed)
    except NoMatch as error:
        name = lookup.spelled(store, typed)
        is_whole = name == queue.session_id(*name.partition(":")[::2]) and not is_purged(
            store.db, name
        )
        if isinstance(error, lookup.Ambiguous) or not (
            is_whole and (summary or name == store.session)
        ):
            raise
        _add(store, _placeholder(store, name, summary))
        session = lookup.find(store, name)
    if session.closed and summary in (None, session.closing_summary):
        return session
    if summary is None and session.frame_count:
        from git_cairn.llm.summaries import summarize_session

        store.check_may_write()
        summary = store.secrets.redact(summarize_session(store, session.text) or "") or None
    return _annotate(store, session, closed=True, summary=summary)


def _checked(store: Store, text: str, redact: bool) -> str:
    text = text.strip()
    if not text:
        raise make_rejection("empty", "there is no text; give some")
    if len(text) > MAX_TEXT:
        raise make_rejection(
            "size", f"a note or a summary has at most {MAX_TEXT:,} characters; shorten it"
        )
    if not redact and (problems := store.secrets.problems(text)):
        raise Rejected(problems)
    return store.secrets.redact(text)


def _annotate(store: Store, session: Session, **fields: object) -> Session:
    store.check_may_write()
    with lookup.home_of(store, session) as home:
        _add(home, home.record("annotation", about=session.id, **fields))
        return stored.load(home, [session.id])[session.id]


def _add(store: Store, record: RawRecord) -> None:
    store.add([record], shelf_of(stored.scope_in(store)), SESSIONS)
    catalogue.level(store)


def _placeholder(store: Store, name: str, summary: str | None) -> RawRecord:
    title, now = one_line(summary or "Untitled", 80), when.now()
    fields = {"title": title, "text": f"# {title}", "created": now, "time": now}
    if store.in_repository:
        from git_cairn.sessions.checkouts import Past

        repo = store.repo
        head = Past(repo).head_at(repo.root, now, repo.branch) if repo.root else None
        return stored.revision(
            store, name, None, {**fields, "cwd": repo.cwd, "branch": repo.branch, "head": head}
        )
    return stored.revision(store, name, None, fields)
