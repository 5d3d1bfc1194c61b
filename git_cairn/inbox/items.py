"""What is in the inbox: this clone's proposals, and teammates' rules that need a second person."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from git_cairn.errors import NoMatch, VersionConflict
from git_cairn.memories import approval
from git_cairn.records.entry import Entry
from git_cairn.records.format import JsonObject
from git_cairn.records.proposal import MEMORY, Evidence, Proposal, ProposalRecord, Triage
from git_cairn.store import entries, versions
from git_cairn.store.queries import records, search
from git_cairn.store.store import Store
from git_cairn.text import one_line

TEAM = "team"
"""The origin of a teammate's memory that waits for a second person."""
_MIN_PREFIX = 4


class InboxItem(NamedTuple):
    proposal: Proposal
    memory: Entry | None = None
    """The memory that it would revise or, for a teammate's, the memory itself."""

    @property
    def id(self) -> str:
        return self.proposal.id

    @property
    def is_teammates(self) -> bool:
        return self.proposal.origin == TEAM

    @property
    def key(self) -> str:
        """What a rejection names. For a teammate's memory it changes with the wording."""
        if self.is_teammates and self.memory:
            return approval.hash_wording(self.memory)
        return self.id

    @property
    def version(self) -> str:
        """That of the memory that accepting would approve or revise. Proposals never change."""
        return self.memory.version if self.memory else self.id

    def as_json(self) -> JsonObject:
        proposal = self.proposal
        revises = self.memory if proposal.revises else None
        return {
            "id": proposal.id,
            "text": proposal.text,
            "type": proposal.type,
            "version": self.version,
            "from": proposal.origin,
            "about": list(proposal.paths),
            "revises": revises.id if revises else None,
            "revises_text": revises.text if revises else None,
            "evidence": [evidence.as_json() for evidence in proposal.evidence],
        }


class Proposals(NamedTuple):
    """Every proposal that this clone has made, oldest first, and which of them are settled."""

    by_id: dict[str, Proposal]
    accepted: set[str]
    rejected: set[str]

    def is_settled(self, key: str) -> bool:
        return key in self.accepted or key in self.rejected


def load_proposals(store: Store) -> Proposals:
    proposals = Proposals({}, set(), set())
    rows = records.load_of_kinds(store, ("proposal", "triage"))
    for row in sorted(rows, key=lambda row: (row.record.time, row.seq)):
        record = row.record
        if isinstance(record, ProposalRecord):
            proposals.by_id[record.proposal.id] = record.proposal
        elif isinstance(record, Triage) and record.accepted:
            proposals.accepted.update(record.keys)
        elif isinstance(record, Triage):
            proposals.rejected.update(record.keys)
    return proposals


def list_items(store: Store) -> list[InboxItem]:
    """Return what waits: teammates' memories first, then proposals in the order they were made."""
    proposals = load_proposals(store)
    items = [*_list_teammates(store), *_list_proposed(store, proposals)]
    return [item for item in items if not proposals.is_settled(item.key)]


def find_items(store: Store, typed_ids: Iterable[str]) -> list[InboxItem]:
    """Return the items with these IDs, or the starts of them. Raises NoMatch if any fails."""
    items = list_items(store)
    chosen = {}
    for typed in typed_ids:
        item = _find_item(items, one_line(typed, 80).lower())
        chosen[item.id] = item
    return list(chosen.values())


@contextmanager
def hold_item(store: Store, typed_id: str, version: str | None) -> Iterator[InboxItem]:
    """Give the item with this ID for a write, if it still has the version that was shown."""
    with versions.hold_still(store, version is not None):
        [item] = find_items(store, [typed_id])
        if version is not None and item.memory:
            versions.check_entry(store, item.memory, version)
        elif version not in (None, item.version):
            message = "the memory that it would revise has gone, so nothing was written"
            raise VersionConflict(message)
        yield item


def is_taken(store: Store, proposal_id: str) -> bool:
    """Whether somebody has accepted this proposal, on any branch, whatever became of the memory."""
    is_stored = bool(records.filter_known_ids(store, [proposal_id]))
    return is_stored or records.is_purged(store, proposal_id)


def _list_proposed(store: Store, proposals: Proposals) -> list[InboxItem]:
    items = []
    for proposal in proposals.by_id.values():
        if proposals.is_settled(proposal.id) or is_taken(store, proposal.id):
            continue
        memory = None
        if proposal.revises:
            memory = entries.load_by_id(store, store.view, proposal.revises)
        if memory is None or memory.forgotten:
            items.append(InboxItem(proposal._replace(revises=None)))
        elif memory.text != proposal.text:
            items.append(InboxItem(proposal, memory))
    return items


def _list_teammates(store: Store) -> list[InboxItem]:
    if not approval.is_required(store):
        return []
    seqs = search.list_pinned_and_rules(store)
    current = entries.iter_current(store, store.view, seqs, entries.Filters())
    items = []
    for memory in approval.select_waiting_for_user(store, [entry for _, entry in current]):
        evidence = Evidence(MEMORY, author=memory.writer, commit=memory.commit)
        proposal = Proposal(memory.id, memory.text, memory.type, TEAM, [evidence])
        items.append(InboxItem(proposal, memory))
    return items


def _find_item(items: Sequence[InboxItem], prefix: str) -> InboxItem:
    matches = [item for item in items if item.id.lower().startswith(prefix)]
    if not matches or len(prefix) < _MIN_PREFIX:
        raise NoMatch(f"nothing in the inbox has the ID {prefix!r}; see `git cairn inbox`")
    if len(matches) > 1:
        choices = "".join(f"\n  {item.id}  {one_line(item.proposal.text, 70)}" for item in matches)
        raise NoMatch(f"{prefix} could be more than one thing; type more of it:{choices}")
    return matches[0]
