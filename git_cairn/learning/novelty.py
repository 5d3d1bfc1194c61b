"""Deciding which proposals are news, and putting those into the inbox."""

from collections.abc import Collection, Sequence

from git_cairn.consolidation.differences import contains, find_difference
from git_cairn.inbox import items
from git_cairn.inbox.triage import PRIVATE
from git_cairn.records.proposal import Evidence, Proposal
from git_cairn.search.duplicates import are_near_duplicates, find_near_duplicates
from git_cairn.store import entries
from git_cairn.store.store import Store
from git_cairn.text import one_line


class Sieve:
    """Lets through each proposal that neither the inbox nor the memories have had."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._known = items.load_proposals(store)

    def has_seen(self, proposal_id: str) -> bool:
        return proposal_id in self._known.by_id or items.is_taken(self._store, proposal_id)

    def admit(self, proposal: Proposal, still_stated: Collection[str] = ()) -> Proposal | None:
        """Return the proposal, as a revision if it changes a memory, or None if it is no news.

        The memories that are `still_stated` have their own line in the source, so it revises none.
        """
        if self.has_seen(proposal.id):
            return None
        if any(self._repeats(proposal, earlier) for earlier in self._known.by_id.values()):
            return None
        store = self._store
        forgotten = entries.Filters(forgotten=True)
        for memory in find_near_duplicates(store, store.view, proposal.text, filters=forgotten):
            if _says_nothing_new(proposal.text, memory.text):
                return None
        for memory in find_near_duplicates(store, store.view, proposal.text):
            if _says_nothing_new(proposal.text, memory.text):
                return None
            if not proposal.revises and memory.id not in still_stated:
                proposal = proposal._replace(revises=memory.id)
        self._known.by_id[proposal.id] = proposal
        return proposal

    def _repeats(self, proposal: Proposal, earlier: Proposal) -> bool:
        # A model words the same lesson differently each time, but cites the same place for it.
        if proposal.evidence[0].session and _is_same_passage(
            proposal.evidence[0], earlier.evidence[0]
        ):
            return True
        if proposal.paths != earlier.paths:
            return False
        if not are_near_duplicates(proposal.text, earlier.text):
            return False
        return _says_nothing_new(proposal.text, earlier.text)


def add_to_inbox(store: Store, proposals: Sequence[Proposal]) -> None:
    """Store proposals in this clone's private ledger, which is never published."""
    made = [store.record("proposal", scope=PRIVATE, **new.as_fields()) for new in proposals]
    if made:
        store.add(made, PRIVATE)


def _says_nothing_new(text: str, earlier: str) -> bool:
    """Whether a near-duplicate is the earlier text again, in other words or in fewer."""
    if find_difference(text, earlier):
        return False
    # One that only adds to the earlier text is news. One that also drops words is a rewording.
    return contains(earlier, text) or not contains(text, earlier)


def _is_same_passage(evidence: Evidence, other: Evidence) -> bool:
    if (evidence.session, evidence.frame) != (other.session, other.frame):
        return False
    quote, other_quote = one_line(evidence.quote), one_line(other.quote)
    return quote in other_quote or other_quote in quote
