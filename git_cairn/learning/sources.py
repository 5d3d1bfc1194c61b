"""What a language model is given to read: conversations and long commit messages, redacted."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from git_cairn.history import access
from git_cairn.history.summary import list_long_messages
from git_cairn.learning import reverts
from git_cairn.learning.bookmarks import Bookmarks, make_version
from git_cairn.learning.novelty import Sieve
from git_cairn.records.entry import Entry
from git_cairn.records.format import JsonObject
from git_cairn.records.revision import SHARED
from git_cairn.records.session import Frame
from git_cairn.search import retrieval
from git_cairn.sessions import lookup
from git_cairn.sessions.session import Session
from git_cairn.store.entries import Filters
from git_cairn.store.ledger import scanner
from git_cairn.store.store import Store
from git_cairn.transcripts import limits

USER = "user"
ASSISTANT = "assistant"
TOOL = "tool"
AUTHOR = "author"

MAX_PER_SOURCE = 3
MAX_REQUEST_CHARACTERS = 48_000
MAX_COMMITS = 50
MIN_MESSAGE_LENGTH = 300
_MAX_SOURCES_IN_REQUEST = 10
_MAX_COMMITS_SEARCHED = 5000
# What people and the agent said matters most. Of a tool call, a failure is worth more than a
# result.
_MAX_SPEECH = 4000
_MAX_FAILURE = 800
_MAX_RESULT = 200
_FRAMES_OF_CONTEXT = 4
_MAX_KNOWN = 5


class Passage(NamedTuple):
    """A frame of a conversation, or a commit's message, as the model gets it."""

    n: int
    role: str
    text: str


class Source(NamedTuple):
    passages: Sequence[Passage]
    known: Sequence[Entry]
    """The memories that it may repeat or correct."""
    session: str | None = None
    commit: str | None = None
    last_frame: int = 0
    """How far into its session the reading has come, once this has been read."""

    @property
    def size(self) -> int:
        passages = sum(len(passage.text) for passage in self.passages)
        return passages + sum(len(memory.text[:_MAX_FAILURE]) for memory in self.known)

    def as_json(self, store: Store, label: str) -> JsonObject:
        known = [
            {"id": memory.id, "text": scanner.redact(store.secrets, memory.text)[:_MAX_FAILURE]}
            for memory in self.known
        ]
        return {
            "source": label,
            "kind": "conversation" if self.session else "commit",
            "known": known,
            "frames": [passage._asdict() for passage in self.passages],
        }


def list_unread_sessions(store: Store, bookmarks: Bookmarks, since: str | None) -> list[str]:
    """Return the conversations that a person held here and that have grown, newest first."""
    unread = []
    for listed in lookup.list_sessions(store, with_json=False):
        if not listed.prompts or listed.ended[:19] < (since or "")[:19]:
            continue
        if bookmarks.get_session(listed.id).version != make_version(listed.ended, listed.prompts):
            unread.append(listed.id)
    return unread


def iter_session_sources(store: Store, session: Session, bookmarks: Bookmarks) -> Iterator[Source]:
    """Yield what has not been read of a conversation, in pieces that each fit a request."""
    if not session.is_local:
        return
    frames_read = bookmarks.get_session(session.id).frames
    frames = lookup.read_frames(store, session)
    passages = [
        _make_passage(store, n, frame)
        for n, frame in enumerate(frames, 1)
        if not frame.undone and n > frames_read - _FRAMES_OF_CONTEXT
    ]
    piece: list[Passage] = []
    size = 0
    for passage in passages:
        if size + len(passage.text) > MAX_REQUEST_CHARACTERS:
            yield _make_source(store, piece)._replace(session=session.id, last_frame=piece[-1].n)
            piece = piece[-_FRAMES_OF_CONTEXT:]
            size = sum(len(kept.text) for kept in piece)
        piece.append(passage)
        size += len(passage.text)
    if any(passage.n > frames_read and passage.role != TOOL for passage in piece):
        yield _make_source(store, piece)._replace(session=session.id, last_frame=len(frames))


def iter_commit_sources(
    store: Store, sieve: Sieve, bookmarks: Bookmarks, since: str | None
) -> Iterator[Source]:
    """Yield the newest long messages that nobody has learned from yet."""
    commits = access.consult_history(
        store.repo,
        lambda history: list_long_messages(history, MIN_MESSAGE_LENGTH, _MAX_COMMITS_SEARCHED),
        None,
    )
    unread = (
        commit
        for commit in commits
        if commit.created >= (since or "")
        and commit.id not in bookmarks.commits
        and not any(sieve.has_seen(reverts.make_id(commit.id, n)) for n in range(MAX_PER_SOURCE))
    )
    for commit in islice(unread, MAX_COMMITS):
        message = _redact_and_clip(store, commit.message, _MAX_SPEECH)
        yield _make_source(store, [Passage(1, AUTHOR, message)])._replace(commit=commit.id)


def iter_requests(sources: Iterator[Source]) -> Iterator[list[Source]]:
    """Yield the sources in groups, each small enough for one request."""
    group: list[Source] = []
    for source in sources:
        size = source.size + sum(member.size for member in group)
        if group and (size > MAX_REQUEST_CHARACTERS or len(group) == _MAX_SOURCES_IN_REQUEST):
            yield group
            group = []
        group.append(source)
    if group:
        yield group


def _make_passage(store: Store, n: int, frame: Frame) -> Passage:
    limit = _MAX_SPEECH
    if frame.role == TOOL:
        limit = _MAX_FAILURE if frame.failed else _MAX_RESULT
    text = _redact_and_clip(store, frame.text, limit)
    return Passage(n, frame.role, f"(failed) {text}" if frame.failed else text)


def _redact_and_clip(store: Store, text: str, limit: int) -> str:
    """Redact first, since half a secret would not be recognised. The rules may have grown."""
    return limits.clip(scanner.redact(store.secrets, text), limit)


def _make_source(store: Store, passages: Sequence[Passage]) -> Source:
    said = " ".join(passage.text[:500] for passage in passages if passage.role in (USER, AUTHOR))
    known: list[Entry] = []
    if said and store.has("memory"):
        shared = Filters(scopes=[SHARED])
        matches = retrieval.find_by_words(store, store.view, shared, said[:2000], _MAX_KNOWN, None)
        known = matches[:_MAX_KNOWN]
    return Source(list(passages), known)
