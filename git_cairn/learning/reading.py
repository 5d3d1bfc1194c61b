"""Having a language model read conversations and commits, one request at a time."""

import json
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from git_cairn.learning import answers, readers, sources
from git_cairn.learning.bookmarks import Bookmark, Bookmarks, make_version
from git_cairn.learning.novelty import Sieve, add_to_inbox
from git_cairn.learning.sources import Source
from git_cairn.records.format import JsonObject
from git_cairn.records.proposal import Proposal
from git_cairn.sessions import lookup
from git_cairn.sessions.session import Session
from git_cairn.store.store import Store
from git_cairn.text import estimate_tokens, pluralize

MAX_REQUESTS = 20
"""In one run. The next run goes on from there."""


class Workload(NamedTuple):
    """What one run will send."""

    reader: str
    requests: Sequence[Sequence[Source]]
    has_more: bool

    @property
    def sessions(self) -> int:
        return len({source.session for source in self._sources if source.session})

    @property
    def commits(self) -> int:
        return sum(source.commit is not None for source in self._sources)

    @property
    def tokens(self) -> int:
        passages = [passage for source in self._sources for passage in source.passages]
        texts = [
            json.dumps(passage._asdict(), ensure_ascii=False, indent=4) for passage in passages
        ]
        texts += [memory.text for source in self._sources for memory in source.known]
        instructions = estimate_tokens(readers.read_instructions()) * len(self.requests)
        return instructions + sum(map(estimate_tokens, texts))

    @property
    def line(self) -> str:
        sessions = pluralize(self.sessions, "conversation")
        commits = pluralize(self.commits, "commit message")
        size = f"about {self.tokens:,} tokens in {pluralize(len(self.requests), 'request')}"
        return f"{sessions} and {commits} to {self.reader}, redacted: {size}"

    def as_json(self) -> JsonObject:
        return {
            "with": self.reader,
            "sessions": self.sessions,
            "commits": self.commits,
            "requests": len(self.requests),
            "tokens": self.tokens,
            "more": self.has_more,
        }

    @property
    def _sources(self) -> list[Source]:
        return [source for request in self.requests for source in request]


class Reading:
    """One run. Each request's proposals are stored, and then its sources are marked as read."""

    def __init__(self, store: Store, reader: str, sieve: Sieve, bookmarks: Bookmarks) -> None:
        self._store = store
        self._reader = reader
        self._sieve = sieve
        self._bookmarks = bookmarks
        self._sessions: dict[str, Session] = {}
        self.proposals: list[Proposal] = []
        self.unfounded = 0

    def plan(
        self,
        session_ids: Sequence[str],
        commits: Iterator[Source],
        max_requests: int = MAX_REQUESTS,
    ) -> Workload:
        """Return what reading these would send. Conversations come first, since they fade."""

        def iter_sources() -> Iterator[Source]:
            for session_id in session_ids:
                yield from self._iter_session(session_id)
            yield from commits

        requests = list(islice(sources.iter_requests(iter_sources()), max_requests + 1))
        return Workload(self._reader, requests[:max_requests], len(requests) > max_requests)

    def run(self, workload: Workload, before_request: Callable[[int], None]) -> None:
        """Raises CairnError at the first request that fails. The earlier ones are kept."""
        for done, request in enumerate(workload.requests):
            before_request(done)
            self._read_sources(request)

    def _iter_session(self, session_id: str) -> Iterator[Source]:
        session = lookup.find(self._store, session_id)
        self._sessions[session.id] = session
        pieces = list(sources.iter_session_sources(self._store, session, self._bookmarks))
        if not pieces:
            self._set_bookmark(session, session.frame_count)
        yield from pieces

    def _read_sources(self, request: Sequence[Source]) -> None:
        store = self._store
        by_label = {f"s{number}": source for number, source in enumerate(request, 1)}
        question = [source.as_json(store, label) for label, source in by_label.items()]
        checked = answers.check_answer(store, readers.ask(store, self._reader, question), by_label)
        admitted = [self._sieve.admit(proposal) for proposal in checked.proposals]
        news = [proposal for proposal in admitted if proposal]
        add_to_inbox(store, news)
        self.proposals += news
        self.unfounded += checked.unfounded
        for source in request:
            self._mark_read(source)
        self._bookmarks.save()

    def _mark_read(self, source: Source) -> None:
        if source.commit:
            self._bookmarks.commits.add(source.commit)
        if source.session:
            self._set_bookmark(self._sessions[source.session], source.last_frame)

    def _set_bookmark(self, session: Session, frames_read: int) -> None:
        version = ""
        if frames_read >= session.frame_count:
            version = make_version(session.ended, session.prompts)
        self._bookmarks.set_session(session.id, Bookmark(frames_read, version))
