"""`cairn.learn.auto`: reading each conversation when it ends, within a daily limit."""

from collections.abc import Sequence

from git_cairn.errors import CairnError
from git_cairn.learning import readers, sources
from git_cairn.learning.bookmarks import Bookmarks
from git_cairn.learning.learn import FAILURE_TOPIC, hold_learning_lock
from git_cairn.learning.novelty import Sieve
from git_cairn.learning.reading import Reading
from git_cairn.sessions.session import Session
from git_cairn.store import failures
from git_cairn.store.store import Store

DAILY_LIMIT = 10
_PATIENCE_SECONDS = 600


def learn_from_sessions(store: Store, sessions: Sequence[Session]) -> None:
    """Read what is new in these sessions. A failure is noted for `status`, and loses nothing."""
    try:
        with hold_learning_lock(store, _PATIENCE_SECONDS):
            bookmarks = Bookmarks(store.home)
            unread = set(sources.list_unread_sessions(store, bookmarks, None))
            for session in sessions:
                if session.id in unread:
                    _read_session(store, session, bookmarks)
    except CairnError as error:
        failures.note(store.home, FAILURE_TOPIC, "learning from a conversation", str(error))


def _read_session(store: Store, session: Session, bookmarks: Bookmarks) -> None:
    allowed = store.settings.number("learn.dailyLimit", DAILY_LIMIT) - bookmarks.unattended_today
    if allowed <= 0:
        return
    reading = Reading(store, _choose_reader(store, session), Sieve(store), bookmarks)

    def count_request(_: int) -> None:
        # Before it is sent, so that a model which always fails is not asked without end.
        bookmarks.count_unattended_request()
        bookmarks.save()

    reading.run(reading.plan([session.id], iter(()), allowed), count_request)
    failures.clear(store.home, FAILURE_TOPIC)


def _choose_reader(store: Store, session: Session) -> str:
    """Return the configured reader, else the agent that held the conversation and has seen it."""
    name = store.settings.text("learn.with")
    if not name and session.agent in readers.NAMES:
        name = session.agent
    if not name and not store.settings.text("llm.url"):
        raise CairnError(f"set cairn.learn.with to one of {', '.join(readers.NAMES)}")
    return readers.choose_reader(store, name, is_needed=True) or readers.LLM
