"""An entry: all the records that share an ID, folded into what one version of the code sees."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeVar

from git_cairn import when
from git_cairn.records.anchor import Lines
from git_cairn.records.format import JsonObject
from git_cairn.records.kinds import parse_record
from git_cairn.records.record import Record
from git_cairn.records.revision import Content, Revision

STATES = ("fresh", "moved", "changed", "gone")
"""What may have become of anchored code, from best to worst."""
STALE = ("changed", "gone")
OUTDATED = "outdated"
DOUBTFUL = "doubtful"
HOLDS = "holds"
VERDICTS = (OUTDATED, DOUBTFUL, HOLDS)
"""Whether what a memory states is still true of its code, from worst to best."""
VERSION_LENGTH = 12
"""So many characters of a revision's name begin the version of its entry."""
UNPLACED = ""
"""Stands for the commit of a record that waits for one. A record that needs none has None."""

Kind = TypeVar("Kind", bound=Record)


class Row(NamedTuple):
    """A record as the index holds it, with the place that it has now."""

    seq: int
    name: str
    commit: str | None
    wait: int | None
    record: Record

    @property
    def kind(self) -> str:
        return self.record.kind

    def record_as(self, kind: type[Kind]) -> Kind:
        """Return the record, for a caller that knows its kind."""
        assert isinstance(self.record, kind), f"{self.name} is a {self.kind}"
        return self.record

    def with_fields(self, **fields: object) -> "Row":
        """Return a copy with some fields replaced, for display. It is not for storing."""
        return self._replace(record=parse_record({**self.record.fields, **fields}))


class Anchor(NamedTuple):
    """Where the anchored code is at some revision. `state` is None until it has been checked."""

    path: str
    symbol: str | None = None
    lines: Lines | None = None
    state: str | None = None

    @property
    def spec(self) -> str:
        """The anchor as it would be typed at the root."""
        if self.symbol:
            return f"{self.path}::{self.symbol}"
        if not self.lines:
            return self.path
        first, last = self.lines
        if first == last:
            return f"{self.path}:{first}"
        return f"{self.path}:{first}-{last}"


class Entry(NamedTuple):
    row: Row
    """The revision to display."""
    rivals: tuple[Row, ...] = ()
    """Revisions written concurrently with it."""
    forgotten: bool = False
    commit: str | None = None
    """Where its commit's work lives in the history that was asked about."""
    anchors: tuple[Anchor, ...] = ()
    """Where its code is now. `revision.anchors` are the anchors as they were stored."""
    score: float | None = None
    contradicted_by: tuple[str, ...] = ()
    frame: int | None = None
    """For a session that a search found: the number of the frame that matched."""
    verdict: str | None = None
    """One of VERDICTS, or None if it has no anchor that has been checked."""
    reason: str | None = None

    @property
    def revision(self) -> Revision:
        return self.row.record_as(Revision)

    @property
    def content(self) -> Content:
        return self.revision.content

    @property
    def id(self) -> str:
        return self.row.record.id

    @property
    def kind(self) -> str:
        return self.row.record.kind

    @property
    def text(self) -> str:
        return self.revision.text

    @property
    def type(self) -> str:
        return self.revision.type or self.kind

    @property
    def scope(self) -> str:
        return self.row.record.scope

    @property
    def tags(self) -> list[str]:
        return list(self.revision.tags)

    @property
    def applies_to(self) -> tuple[str, ...]:
        """The paths and globs that `--about` gave."""
        return self.revision.applies_to

    @property
    def is_vouched(self) -> bool:
        """Whether a person wrote it, or has confirmed what an agent wrote."""
        confirmation = self.revision.confirmation
        return self.revision.agent is None or bool(confirmation and confirmation.vouched)

    @property
    def created(self) -> str:
        return self.revision.created

    @property
    def updated(self) -> str:
        return self.row.record.time

    @property
    def version(self) -> str:
        """Changes whenever the entry does. A write may carry it: see store/versions.py."""
        parts = [row.name[:VERSION_LENGTH] for row in (self.row, *self.rivals)]
        if self.forgotten:
            parts.append("forgotten")
        return "-".join(parts)

    @property
    def waiting(self) -> bool:
        return self.row.wait is not None

    @property
    def expired(self) -> bool:
        expires = self.revision.expires
        return expires is not None and expires <= when.now()

    @property
    def writer(self) -> str:
        """The author's name, and the agent that wrote for them."""
        return self.row.record.writer

    @property
    def drift(self) -> str | None:
        """The worst state among its anchors, or None if none has been checked."""
        states = [anchor.state for anchor in self.anchors if anchor.state]
        return max(states, key=STATES.index, default=None)

    @property
    def stale(self) -> bool:
        """Whether its anchored code has changed, which may or may not make it untrue."""
        return self.drift in STALE

    @property
    def alarming(self) -> bool:
        """Whether there is reason to think that it is no longer true."""
        return self.verdict in (OUTDATED, DOUBTFUL)

    @property
    def urgency(self) -> int:
        """2 if it is outdated, 1 if it is doubtful, and otherwise 0."""
        return {OUTDATED: 2, DOUBTFUL: 1}.get(self.verdict or HOLDS, 0)

    def as_json(self) -> JsonObject:
        """Return the public form, which is the same on the command line, in MCP and on the web."""
        revision = self.revision
        shown: JsonObject = {"id": self.id, "kind": self.kind, "type": self.type}
        if revision.title is not None:
            shown["title"] = revision.title
        shown |= revision.json_of_kind()
        if self.frame is not None:
            shown["frame"] = self.frame
        expires = when.format_shown(revision.expires) if revision.expires else None
        shown |= {
            "text": self.text,
            "tags": self.tags,
            "scope": self.scope,
            "source": revision.source,
            "author": revision.author,
            "agent": revision.agent,
            "session": revision.session,
            "created": when.format_shown(self.created),
            "updated": when.format_shown(self.updated),
            "expires": expires,
            "commit": self.commit,
            "branch": revision.branch,
            "everywhere": self.row.commit is None,
            "waiting": self.waiting,
            "conflict": bool(self.rivals),
            "forgotten": self.forgotten,
            "version": self.version,
            "pinned": revision.pinned,
            "relates": [relation.as_json() for relation in revision.relates],
        }
        if self.contradicted_by:
            shown["contradicted_by"] = list(self.contradicted_by)
        if self.score is not None:
            shown["score"] = round(self.score, 4)
        shown["verdict"] = self.verdict
        shown["reason"] = self.reason
        if self.kind == "memory":
            confirmation = revision.confirmation
            shown["confirmed_by"] = confirmation.writer if confirmation else None
            shown["about"] = list(self.applies_to)
        shown["drift"] = self.drift
        shown["anchors"] = [anchor._asdict() for anchor in self.anchors]
        return shown


def fold(rows: Sequence[Row]) -> Entry | None:
    """Return the entry that these visible records of one ID make, in whatever order they come."""
    heads = _find_heads(rows)
    if not heads:
        return None
    forgets = _list_standing_forgets(rows)
    forgotten = _collect_superseded(forgets)
    confirmations = {}
    if len(heads) > 1 or forgets:
        confirmations = {row.name: _find_confirmed(row, rows) for row in heads}
        heads = [row for row in heads if not _is_corrected(row, confirmations, rows)] or heads
        forgotten |= {row.name for row in heads if _is_overtaken(row, confirmations, forgets)}
    live = [row for row in heads if row.name not in forgotten]
    shown = live[0] if live else heads[0]
    revision = shown.record_as(Revision)
    rivals = [row for row in live[1:] if _is_rival(row, shown, confirmations)]
    anchors = [Anchor(anchor.path, anchor.symbol, anchor.lines) for anchor in revision.anchors]
    return Entry(
        shown,
        rivals=tuple(rivals),
        forgotten=not live,
        commit=shown.commit or None,
        anchors=tuple(anchors),
    )


def list_lineage(rows: Sequence[Row]) -> list[str]:
    """Return the names that a record which follows these must supersede.

    Those are theirs and all their ancestors', since a reader may lack some in between.
    """
    names = {row.name for row in rows}
    return sorted(names | _collect_superseded(rows))


def group_by_id(rows: Iterable[Row]) -> dict[str, list[Row]]:
    """Return the rows of each entry, in the order given."""
    grouped: dict[str, list[Row]] = {}
    for row in rows:
        grouped.setdefault(row.record.id, []).append(row)
    return grouped


def time_order(row: Row) -> tuple[str, str]:
    """Sort key that puts the newest record last, the same way in every clone."""
    return row.record.time, row.name


def _find_heads(rows: Sequence[Row]) -> list[Row]:
    """Return the revisions that no other supersedes, newest first."""
    revisions = [row for row in rows if isinstance(row.record, Revision)]
    revised = _collect_superseded(revisions)
    heads = [row for row in revisions if row.name not in revised]
    return sorted(heads, key=time_order, reverse=True)


def _list_standing_forgets(rows: Sequence[Row]) -> list[Row]:
    """Return the `forget` records that have not been undone."""
    undone = _collect_superseded([row for row in rows if row.kind == "unforget"])
    return [row for row in rows if row.kind == "forget" and row.name not in undone]


def _find_confirmed(head: Row, rows: Sequence[Row]) -> set[str]:
    """Return the names of the revisions that a head only confirms, or none if it says more.

    A confirmation need not be marked as one, since earlier releases did not mark theirs.
    """
    if head.kind != "memory":
        return set()
    confirmation = head.record_as(Revision).confirmation
    if confirmation:
        return {confirmation.of}
    lineage = set(head.record.supersedes)
    ancestors = [row for row in rows if row.kind == head.kind and row.name in lineage]
    differing = [row for row in ancestors if not _say_the_same(row, head)]
    same = {row.name for row in ancestors} - {row.name for row in differing}
    # A revision that settles a conflict repeats one side, and is a decision all the same.
    if any(parent.name not in same for parent in _find_heads(ancestors)):
        return set()
    return same - _collect_superseded(differing)


def _is_corrected(head: Row, confirmations: dict[str, set[str]], rows: Sequence[Row]) -> bool:
    """Return whether a head only confirms what somebody else has changed in the meantime."""
    if not confirmations[head.name]:
        return False
    changes = [row for row in rows if row.kind == head.kind and not _say_the_same(row, head)]
    return _is_overtaken(head, confirmations, changes)


def _is_overtaken(head: Row, confirmations: dict[str, set[str]], others: Sequence[Row]) -> bool:
    """Return whether one of the others, unseen by a head, supersedes what that head confirms."""
    lineage = set(head.record.supersedes)
    unseen = [row for row in others if row.name not in lineage]
    return not confirmations[head.name].isdisjoint(_collect_superseded(unseen))


def _is_rival(row: Row, shown: Row, confirmations: dict[str, set[str]]) -> bool:
    # Two people who each find a memory still true agree, even if they saw different code.
    if confirmations[row.name] or confirmations[shown.name]:
        return not _say_the_same(row, shown)
    return row.record_as(Revision).content != shown.record_as(Revision).content


def _say_the_same(first: Row, second: Row) -> bool:
    """Return whether two revisions differ in nothing but their anchors."""
    contents = [row.record_as(Revision).content._replace(anchors=()) for row in (first, second)]
    return contents[0] == contents[1]


def _collect_superseded(rows: Sequence[Row]) -> set[str]:
    return {name for row in rows for name in row.record.supersedes}
