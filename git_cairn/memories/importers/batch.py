"""An import: every line is checked before any is written."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from git_cairn import caches, when
from git_cairn.errors import Problem, Rejected
from git_cairn.git import history
from git_cairn.memories.export import LEDGER_KEY
from git_cairn.memories.importers import agent_notes, beads, parser
from git_cairn.memories.importers.backup import Restoration
from git_cairn.memories.importers.jsonl import Line
from git_cairn.memories.importers.parser import Identities, Identity, InvalidLine, ParsedLine
from git_cairn.records import changes, secrets
from git_cairn.records.anchor import StoredAnchor
from git_cairn.records.changes import Change
from git_cairn.records.format import Malformed
from git_cairn.records.kinds import parse_record
from git_cairn.records.revision import PERSONAL, Content, Revision
from git_cairn.store import placement, scopes, validation
from git_cairn.store.ledger import scanner, schemas
from git_cairn.store.links import commit_stamps
from git_cairn.store.placement import Place, PlacedChange
from git_cairn.store.store import Store

if TYPE_CHECKING:
    from git_cairn.code.anchors.anchorer import Anchorer

# Each source's module here. Any other source is a host's own notes.
READERS = {
    "jsonl": "jsonl",
    "beads": "beads",
    "fornix": "fornix",
    "notes": "git_notes",
    "cairn-mcp": "cairn_mcp",
}
_MAX_PROBLEMS = 1000
_PROGRESS_STEP = 500

Progress = Callable[[str, int, int], None]


class Imported(NamedTuple):
    added: int
    existing: int
    redacted: int = 0


class _NewMemory(NamedTuple):
    line: ParsedLine
    content: Content
    identity: Identity


def read(store: Store, source: str, path: str) -> Iterable[Line]:
    """Return the lines that the reader of `source` makes of a file or folder."""
    if source not in READERS:
        return agent_notes.read(store, source, path)
    lines: Iterable[Line] = import_module(f"{__package__}.{READERS[source]}").read(store, path)
    return lines


def import_lines(
    store: Store,
    lines: Iterable[Line],
    *,
    commit: str | None = None,
    redact: bool = False,
    dry_run: bool = False,
    progress: Progress = lambda *_: None,
) -> Imported:
    """Store the lines that are new. Raises Rejected, with the problems of every line."""
    store.check_may_write()
    batch = _Batch(store, commit, redact)
    _check_lines(batch, list(beads.convert_lines(lines)), progress)
    added = len(batch.memories) + batch.restoration.pending_count
    if added and not dry_run:
        batch.write(progress)
        progress("indexing", 0, 0)
        caches.warm(store)
    return Imported(added, batch.known + batch.restoration.known, batch.redacted)


def _check_lines(batch: _Batch, lines: list[Line], progress: Progress) -> None:
    problems: list[Problem] = []
    for done, line in enumerate(lines):
        if done % _PROGRESS_STEP == 0:
            progress("checking", done, len(lines))
        try:
            batch.add(line.fields)
        except InvalidLine as error:
            problems.append(_make_problem(line, error.rule, str(error)))
        except Rejected as error:
            problems += [_make_problem(line, rule, message) for _, rule, message in error.problems]
        if len(problems) >= _MAX_PROBLEMS:
            break
    if problems:
        raise Rejected(problems)


def _make_problem(line: Line, rule: str, message: str) -> Problem:
    if line.file:
        message = f"{line.file}: {message}"
    return Problem(line.number, rule, message)


class _Batch:
    def __init__(self, store: Store, rev: str | None, redact: bool) -> None:
        self.store = store
        self.rev = rev
        self.redact = redact
        view = store.view_at(rev) if rev else store.view
        self.identities = Identities(store, view)
        self.restoration = Restoration(store, redact)
        self.memories: list[_NewMemory] = []
        self.new_scopes: dict[str, Change] = {}
        self.scopes = scopes.list_names(store)
        self.known = 0
        self.redacted = 0

    def add(self, fields: object) -> None:
        """Check one line, and keep it if it is new. Raises InvalidLine or Rejected."""
        if isinstance(fields, dict) and LEDGER_KEY in fields:
            self.restoration.add(fields)
            return
        line = parser.parse(fields)
        scope = self._choose_scope(line)
        content = line.content._replace(scope=scope)
        if scope == PERSONAL:
            content = content._replace(applies_to=())
        problems = validation.find_problems(content)
        if problems:
            raise Rejected(problems)
        content = self._check_secrets(line, content)
        if scope not in self.scopes and scope not in self.new_scopes:
            self.new_scopes[scope] = scopes.declare_scope(self.store, scope)
        content = content._replace(anchors=self._take_anchors(line, content))
        identity = self.identities.assign(line, content)
        if identity:
            self.memories.append(_NewMemory(line, content, identity))
        else:
            self.known += 1

    def write(self, progress: Progress) -> None:
        placement.write_each(self.store, self._iter_changes(progress))
        self.restoration.write()

    @cached_property
    def anchorer(self) -> Anchorer:
        from git_cairn.code.anchors.anchorer import Anchorer

        commit = self.store.repo.resolve(self.rev) if self.rev else None
        return Anchorer(self.store, commit)

    def _choose_scope(self, line: ParsedLine) -> str:
        if not self.store.in_repository:
            return PERSONAL
        return line.content.scope or self.scopes[0]

    def _take_anchors(self, line: ParsedLine, content: Content) -> tuple[StoredAnchor, ...]:
        if content.scope == PERSONAL:
            return ()
        if line.stored_anchors:
            return _parse_stored_anchors(self.store, content, line.stored_anchors)
        return tuple(self.anchorer.take(spec) for spec in dict.fromkeys(line.on))

    def _check_secrets(self, line: ParsedLine, content: Content) -> Content:
        """Return the content, redacted if that was asked for. Otherwise a secret is refused."""
        rules = self.store.secrets
        text = "\n".join([content.text, *validation.list_labels(content)])
        names = "\n".join(name for name in (line.id, *(line.writer or ())) if name)
        if rules.find(names):
            raise InvalidLine(
                "secret", "its id, author, agent or session looks like a secret; remove that field"
            )
        try:
            (text + names).encode()
        except UnicodeEncodeError:
            raise InvalidLine(
                "encoding", "the text holds half of a surrogate pair, which is not valid Unicode"
            ) from None
        findings = scanner.find(rules, text)
        if not findings:
            return content
        if not self.redact:
            raise Rejected(secrets.make_problem(finding.kind, 1) for finding in findings)
        self.redacted += 1
        return validation.redact_content(content, lambda part: scanner.redact(rules, part))

    def _iter_changes(self, progress: Progress) -> Iterator[PlacedChange]:
        default_place = self._choose_default_place()
        places_by_commit = self._place_named_commits()
        for declaration in self.new_scopes.values():
            yield PlacedChange(declaration, placement.EVERYWHERE)
        times = _assign_times(self.memories)
        for done, (memory, time) in enumerate(zip(self.memories, times, strict=True)):
            if done % _PROGRESS_STEP == 0:
                progress("writing", done, len(self.memories))
            place = places_by_commit.get(memory.line.commit, default_place)
            if memory.line.everywhere and not self.rev:
                place = placement.EVERYWHERE
            yield PlacedChange(self._make_change(memory, time), place)
        progress("storing", 0, 0)

    def _make_change(self, memory: _NewMemory, time: str) -> Change:
        line, content, identity = memory
        created = line.created or time
        change = changes.make_revision("memory", identity.id, content, created, identity.supersedes)
        change = change.with_fields(time=time)
        if line.writer is None:
            return change
        # A line cannot make what an agent brings in pass for a person's.
        agent = line.writer.agent or self.store.agent
        return change.with_fields(
            author=line.writer.author, agent=agent, session=line.writer.session
        )

    def _choose_default_place(self) -> Place:
        if self.rev:
            return placement.place_at(self.store, self.rev)
        anchored = {anchor.path for memory in self.memories for anchor in memory.content.anchors}
        return placement.place_here(self.store, anchored)

    def _place_named_commits(self) -> dict[str | None, Place]:
        """Return a place for each commit that a line names and that this clone has."""
        if self.rev or not self.store.in_repository:
            return {}
        git = self.store.repo.git
        named = {memory.line.commit or "" for memory in self.memories}
        hashes = [commit for commit in named if re.fullmatch(r"[0-9a-f]{40,64}", commit)]
        examined = commit_stamps.examine(self.store.index, git, history.filter_present(git, hashes))
        return {commit: Place(details.stamp) for commit, details in examined.items()}


def _parse_stored_anchors(
    store: Store, content: Content, stored: object
) -> tuple[StoredAnchor, ...]:
    """Check exported anchors against the schema, as part of a trial record, and return them."""
    trial = changes.first_revision("memory", "any", content).with_fields(anchors=stored)
    fields = store.record(trial.kind, **trial.fields).fields
    try:
        schemas.check(fields)
    except Malformed:
        raise InvalidLine(
            "stored_anchors", "these are not anchors as `export` writes them; remove the field"
        ) from None
    revision = parse_record(fields)
    assert isinstance(revision, Revision)
    return revision.anchors


def _assign_times(memories: list[_NewMemory]) -> Iterator[str]:
    """Yield each memory's time. Those of one moment get rising microseconds, to stay in order."""
    now = when.now()
    taken: Counter[str] = Counter()
    for line, _, identity in memories:
        time = line.updated or line.created or now
        if identity.supersedes:
            time = now
        offset = timedelta(microseconds=taken[time])
        taken[time] += 1
        yield when.format_stored(datetime.fromisoformat(time) + offset)
