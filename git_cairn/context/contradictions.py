"""Saying so when two memories that an agent is told contradict each other."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations

from git_cairn.context.budget import Item
from git_cairn.records.entry import Entry
from git_cairn.store import entries
from git_cairn.store.entries import Filters
from git_cairn.store.store import Store

_MAX_TOLD_EARLIER = 50
_MAX_NAMED = 3
# More memories than this with the same words come from a template, and are no disagreement.
_MAX_ALIKE = 3
_MAX_CLAIM_LENGTH = 300
_REASON = r"[,;:.!]\s|\n|\s(?:because|since|as|so)\s"
_WORD = r"\d+(?:\.\d+)*|\w+(?:['’./-]\w+)*|="
_NEGATIONS = frozenset(
    ["no", "not", "never", "don't", "dont", "doesn't", "mustn't", "shouldn't", "isn't", "aren't"]
)
_FILLERS = frozenset(
    [
        "a",
        "an",
        "the",
        "we",
        "always",
        "do",
        "does",
        "must",
        "should",
        "please",
        "is",
        "are",
        "be",
        "=",
        "use",
    ]
)
_BEFORE_A_VALUE = frozenset(["is", "are", "be", "=", "to", "of", "after", "most", "least"])
_UNITS = frozenset(
    ["times", "ms", "s", "seconds", "minutes", "hours", "days", "spaces", "columns", "characters"]
)


def mark_items(
    store: Store, items: Sequence[Item], shown_ids: Sequence[str], told: Sequence[str]
) -> list[Item]:
    """Return the items, with a warning in the heading of each that contradicts another.

    The other is about to be shown too, or is among the keys of what the conversation was `told`.
    """
    # The key of a memory's text is its ID and a checksum.
    earlier_ids = [key.rpartition(":")[0] for key in told[-_MAX_TOLD_EARLIER:]]
    loaded = entries.load_by_ids(store, store.view, [*shown_ids, *earlier_ids])
    memories = {entry.id: entry for entry in loaded.values() if Filters().admits(entry)}
    warnings: dict[str, dict[str, str]] = {}
    for verb, pairs in (
        ("MAY CONTRADICT", _iter_opposites(memories.values())),
        ("CONTRADICTS", _iter_stated(memories)),
    ):
        for first, second in pairs:
            warnings.setdefault(first, {})[second] = f"{verb} [{second}]"
            warnings.setdefault(second, {})[first] = f"{verb} [{first}]"
    return [_add_warnings(item, list(warnings.get(item.id, {}).values())) for item in items]


def _add_warnings(item: Item, warnings: list[str]) -> Item:
    if not warnings:
        return item
    named = ", ".join(warnings[:_MAX_NAMED])
    return item._replace(heading=f"{item.heading}; {named}: check which holds before you follow it")


def _iter_stated(memories: dict[str, Entry]) -> Iterator[tuple[str, str]]:
    for entry in memories.values():
        for relation in entry.revision.relates:
            is_another = relation.id in memories and relation.id != entry.id
            if relation.relation == "contradicts" and is_another:
                yield entry.id, relation.id


def _iter_opposites(memories: Collection[Entry]) -> Iterator[tuple[str, str]]:
    """Yield the pairs that say the same of the same code, but for a negation or a value."""
    alike: dict[tuple[str, ...], list[tuple[Entry, list[str]]]] = {}
    for entry in memories:
        subject, stance = _split_claim(entry.text)
        if subject:
            alike.setdefault(tuple(subject), []).append((entry, stance))
    for group in alike.values():
        if len(group) > _MAX_ALIKE:
            continue
        for (first, first_stance), (second, second_stance) in combinations(group, 2):
            if first_stance != second_stance and _may_share_code(first, second):
                yield first.id, second.id


def _split_claim(text: str) -> tuple[list[str], list[str]]:
    """Return the words of a text's first clause, and apart from them its negations and values."""
    clause = re.split(_REASON, text[:_MAX_CLAIM_LENGTH].casefold().replace("’", "'"))[0]
    words = re.findall(_WORD, clause)
    subject = []
    stance = []
    for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
        if word in _NEGATIONS:
            stance.append("not")
        elif word[0].isdigit() and (before in _BEFORE_A_VALUE or after in _UNITS):
            stance.append(word)
        elif word not in _FILLERS:
            subject.append(word.removesuffix("s"))
    return subject, stance


def _may_share_code(first: Entry, second: Entry) -> bool:
    places = [{*entry.applies_to, *(a.spec for a in entry.anchors)} for entry in (first, second)]
    return not all(places) or not places[0].isdisjoint(places[1])
