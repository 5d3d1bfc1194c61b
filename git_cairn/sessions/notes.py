"""Notes on a session, and closing it. Each is a record of its own, which no import touches."""

from __future__ import annotations

from git_cairn import when
from git_cairn.errors import NoMatch, Rejected, make_rejection
from git_cairn.llm.switches import is_on
from git_cairn.records.format import RawRecord
from git_cairn.records.session import SessionDetails
from git_cairn.sessions import catalogue, lookup
from git_cairn.sessions.ids import normalize_session_id
from git_cairn.sessions.session import Session, choose_scope, load_sessions, make_revision
from git_cairn.store.ledger.locations import SESSIONS, locate_scope
from git_cairn.store.queries.records import is_purged
from git_cairn.store.store import Store
from git_cairn.text import one_line

MAX_TEXT = 10_000


def add_note(store: Store, typed: str, text: str, *, redact: bool = False) -> Session:
    text = _validate_text(store, text, redact)
    session = lookup.find(store, typed)
    return _annotate_session(store, session, note=text)


def close(store: Store, typed: str, summary: str | None = None, *, redact: bool = False) -> Session:
    """Mark a session as finished. With no summary, the language model writes one if it is on."""
    if summary is not None:
        summary = _validate_text(store, summary, redact)
    session = _find_or_add_placeholder(store, typed, summary)
    if session.closed and summary in (None, session.closing_summary):
        return session
    if summary is None and session.frame_count:
        store.check_may_write()
        summary = _ask_for_summary(store, session)
    return _annotate_session(store, session, closed=True, summary=summary)


def _ask_for_summary(store: Store, session: Session) -> str | None:
    """Return the language model's summary, if it is on.

    The summary may be published, and a paraphrase cannot be found again. So the model is not shown
    what is private.
    """
    if not is_on(store, "narrate"):
        return None
    from git_cairn.llm.summaries import summarize_session
    from git_cairn.sessions.withholding import withhold_from_texts

    frames = lookup.read_frames(store, session)
    [digest] = withhold_from_texts(store, session.id, frames, [session.text])
    return store.secrets.redact(summarize_session(store, digest) or "") or None


def _validate_text(store: Store, text: str, redact: bool) -> str:
    """Return the text as it is to be stored. Raises Rejected."""
    text = text.strip()
    if not text:
        raise make_rejection("empty", "there is no text; give some")
    if len(text) > MAX_TEXT:
        raise make_rejection(
            "size", f"a note or a summary has at most {MAX_TEXT:,} characters; shorten it"
        )
    problems = store.secrets.problems(text)
    if problems and not redact:
        raise Rejected(problems)
    return store.secrets.redact(text)


def _find_or_add_placeholder(store: Store, typed: str, summary: str | None) -> Session:
    """Return the session, which an agent may be closing before any hook has had it imported."""
    try:
        return lookup.find(store, typed)
    except lookup.Ambiguous:
        raise
    except NoMatch:
        session_id = lookup.expand_id(store, typed)
        if session_id != normalize_session_id(session_id) or is_purged(store, session_id):
            raise
        if not summary and session_id != store.session:
            raise
    details = _describe_placeholder(store, summary)
    _add_record(store, make_revision(store, session_id, details, None))
    return lookup.find(store, session_id)


def _describe_placeholder(store: Store, summary: str | None) -> SessionDetails:
    title = one_line(summary or "Untitled", 80)
    now = when.now()
    details = SessionDetails(title, f"# {title}", created=now, time=now)
    if not store.in_repository:
        return details
    from git_cairn.sessions.checkouts import CheckoutHistory

    repo = store.repo
    head = CheckoutHistory(repo).find_head(repo.root, now, repo.branch) if repo.root else None
    return details._replace(cwd=repo.cwd, branch=repo.branch, head=head)


def _annotate_session(
    store: Store,
    session: Session,
    *,
    note: str | None = None,
    closed: bool = False,
    summary: str | None = None,
) -> Session:
    store.check_may_write()
    with lookup.open_holder(store, session) as holder:
        record = holder.record(
            "annotation", about=session.id, note=note, closed=closed or None, summary=summary
        )
        _add_record(holder, record)
        return load_sessions(holder, [session.id])[session.id]


def _add_record(store: Store, record: RawRecord) -> None:
    store.add([record], locate_scope(choose_scope(store)), SESSIONS)
    catalogue.catch_up(store)
