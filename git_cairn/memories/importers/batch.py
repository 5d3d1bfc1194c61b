"""An import: every line is checked before any is written."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from git_cairn import caches, when
from git_cairn.errors import Problem, Rejected
from git_cairn.git import history
from git_cairn.memories.export import LEDGER_KEY
from git_cairn.memories.importers import agent_notes, parser
from git_cairn.memories.importers.backup import Restoring
from git_cairn.memories.importers.jsonl import Line
from git_cairn.memories.importers.parser import Identities, Incoming, Unfit
from git_cairn.records import secrets
from git_cairn.records.format import JsonObject, Malformed
from git_cairn.records.revision import PERSONAL
from git_cairn.store import placement, scopes, validation
from git_cairn.store.ledger import scanner, schemas
from git_cairn.store.links import commit_stamps
from git_cairn.store.store import Store

if TYPE_CHECKING:
    from git_cairn.code.anchors.anchorer import Anchorer

# Each source's module here. Any other source is a host's own notes.
READERS = {
    "jsonl": "jsonl",
    "fornix": "fornix",
    "notes": "git_notes",
    "cairn-mcp": "cairn_mcp",
}
_MAX_PROBLEMS = 1000

Progress = Callable[[str, int, int], None]


class Imported(NamedTuple):
    added: int
    existing: int
    redacted: int = 0


def read(store: Store, source: str, path: str) -> Iterable[Line]:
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
    """Raises Rejected, with the problems of every line."""
    store.check_may_write()
    batch, given = _Batch(store, commit, redact), list(lines)
    problems: list[Problem] = []
    for done, line in enumerate(given):
        if done % 500 == 0:
            progress("checking", done, len(given))
        try:
            batch.take(line.fields)
        except (Unfit, Rejected) as error:
            problems += _problems(line, error)
        if len(problems) >= _MAX_PROBLEMS:
            break
    if problems:
        raise Rejected(problems)
    restored = sum(map(len, batch.restoring.pending.values()))
    if not dry_run and (batch.memories or restored):
        batch.write(progress)
        progress("indexing", 0, 0)
        caches.warm(store)
    return Imported(
        len(batch.memories) + restored, batch.known + batch.restoring.known, batch.redacted
    )


def _problems(line: Line, error: Unfit | Rejected) -> Iterator[Problem]:
    found = error.problems if isinstance(error, Rejected) else [Problem(1, error.rule, str(error))]
    return (
        Problem(line.number, rule, f"{line.file}: {why}" if line.file else why)
        for _, rule, why in found
    )


class _Batch:
    def __init__(self, store: Store, rev: str | None, redact: bool) -> None:
        self.store, self.rev, self.redact = store, rev, redact
        self.identities = Identities(store, store.view_at(rev) if rev else store.view)
        self.restoring = Restoring(store, redact)
        self.memories: list[tuple[Incoming, JsonObject]] = []
        self.new_scopes: dict[str, tuple[str, JsonObject]] = {}
        self.scopes = scopes.list_names(store)
        self.known = self.redacted = 0

    def take(self, fields: object) -> None:
        if isinstance(fields, dict) and LEDGER_KEY in fields:
            return self.restoring.take(fields)
        line = parser.parse(fields)
        scope = line.content.get("scope", self.scopes[0]) if self.store.in_repository else PERSONAL
        content = {**line.content, "scope": scope}
        if found := validation.find_problems(content):
            raise Rejected(found)
        content = self._without_secrets(line, content)
        if scope not in self.scopes and scope not in self.new_scopes:
            self.new_scopes[scope] = scopes.declare_scope(self.store, scope)
        if scope == PERSONAL:
            content.pop("anchors", None)
        elif "anchors" in content:
            _check_stored_anchors(self.store, content)
        elif line.on:
            content["anchors"] = [
                self.anchorer.take(spec).as_json() for spec in dict.fromkeys(line.on)
            ]
        if identity := self.identities.of(line, content):
            self.memories.append((line, content | identity._asdict()))
        else:
            self.known += 1
        return None

    def write(self, progress: Progress) -> None:
        store = self.store
        anchored = {
            anchor["path"] for _, content in self.memories for anchor in content.get("anchors", ())
        }
        default = (
            placement.place_at(store, self.rev)
            if self.rev
            else placement.place_here(store, anchored)
        )
        places = {} if self.rev or not store.in_repository else self._own_places()

        def items() -> Iterator[tuple[str, JsonObject, placement.Place]]:
            yield from ((*declared, placement.EVERYWHERE) for declared in self.new_scopes.values())
            for done, ((line, content), times) in enumerate(
                zip(self.memories, _times(self.memories), strict=True)
            ):
                if done % 500 == 0:
                    progress("writing", done, len(self.memories))
                place = (
                    placement.EVERYWHERE
                    if line.everywhere and not self.rev
                    else places.get(line.commit, default)
                )
                # A line cannot make what an agent brings in pass for a person's.
                writer = {**line.writer, "agent": line.writer.get("agent") or store.agent}
                yield "memory", {**content, **writer, **times}, place
            progress("storing", 0, 0)

        placement.write_each(store, items())
        self.restoring.write()

    @cached_property
    def anchorer(self) -> Anchorer:
        from git_cairn.code.anchors.anchorer import Anchorer

        return Anchorer(self.store, self.store.repo.resolve(self.rev) if self.rev else None)

    def _own_places(self) -> dict[str | None, placement.Place]:
        """For the commits that lines name and that this clone has."""
        git = self.store.repo.git
        named = {
            line.commit
            for line, _ in self.memories
            if line.commit and re.fullmatch(r"[0-9a-f]{40,64}", line.commit)
        }
        examined = commit_stamps.examine(self.store.index, git, history.filter_present(git, named))
        return {commit: placement.Place(one.stamp) for commit, one in examined.items()}

    def _without_secrets(self, line: Incoming, content: JsonObject) -> JsonObject:
        rules, texts = self.store.secrets, [content["text"], *validation.list_labels(content)]
        names = "\n".join(filter(None, [line.id, *line.writer.values()]))
        if rules.find(names):
            raise Unfit(
                "secret", "its id, author, agent or session looks like a secret; remove that field"
            )
        try:
            "".join([*texts, names]).encode()
        except UnicodeEncodeError:
            raise Unfit(
                "encoding", "the text holds half of a surrogate pair, which is not valid Unicode"
            ) from None
        if not (found := scanner.find(rules, "\n".join(texts))):
            return content
        if not self.redact:
            raise Rejected(secrets.make_problem(finding.kind, 1) for finding in found)
        self.redacted += 1
        return validation.redact_content(content, lambda text: scanner.redact(rules, text))


def _check_stored_anchors(store: Store, content: JsonObject) -> None:
    try:
        schemas.check(
            store.record("memory", **content, id="any", created=when.now(), supersedes=[]).body
        )
    except Malformed:
        raise Unfit(
            "stored_anchors", "these are not anchors as `export` writes them; remove the field"
        ) from None


def _times(memories: list[tuple[Incoming, JsonObject]]) -> Iterator[JsonObject]:
    """Lines of one moment get rising microseconds, so that their order lasts."""
    now, ties = when.now(), dict[str, int]()
    for line, content in memories:
        time = now if content["supersedes"] else line.updated or line.created or now
        ties[time] = ties.get(time, -1) + 1
        nudged = (
            when.format_stored(datetime.fromisoformat(time) + timedelta(microseconds=ties[time]))
            if ties[time]
            else time
        )
        yield {"created": line.created or nudged, "time": nudged}
