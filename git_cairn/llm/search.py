"""The model in a search: other words for the query, and a second look at weak results."""

from __future__ import annotations

from collections.abc import Callable

from git_cairn.llm import client
from git_cairn.llm.switches import is_on
from git_cairn.records.entry import Entry
from git_cairn.search.document import extract_prose
from git_cairn.search.penalties import lower_score, sort_best_first
from git_cairn.search.words import split_words, stem_words
from git_cairn.store.store import Store

EXPANDED = 0.8
"""What a match of the model's words is worth, beside one of the user's own."""
_MAX_TERMS, _JUDGED = 8, 12
_EXPAND = (
    f"Give up to {_MAX_TERMS} other words or short phrases that a note answering this query would hold: synonyms,"
    ' the technical term, the spelled-out abbreviation. Answer as {"terms": ["…"]}.'
)
_CHECK = 'Which of the numbered results help to answer the query? Answer as {"relevant": [1, 3]}, or with [] for none.'


def search_with_model(
    store: Store, query: str, search: Callable[[str], list[Entry]]
) -> list[Entry]:
    """What `search` finds for the query, with whichever of the two uses are on."""
    found = search(query)
    terms = _terms(store, query) if is_on(store, "expand") else ""
    if terms:
        more = (lower_score(entry, EXPANDED) for entry in search(f"{query} {terms}"))
        found = list(
            {entry.id: entry for entry in reversed(sort_best_first([*found, *more]))}.values()
        )
    if found and is_on(store, "check"):
        found = sort_best_first(found)
        return _checked(store, query, found) if _is_weak(query, found[0]) else found
    return found


def _terms(store: Store, query: str) -> str:
    offered = client.items(client.ask(store, _EXPAND, {"query": query}), "terms")
    return " ".join(client.said(store, term, 60) for term in offered[:_MAX_TERMS]).strip()


def _is_weak(query: str, best: Entry) -> bool:
    """Scores are relative to the best result, so this asks whether it holds more than half of the query's words."""
    asked = set(stem_words(split_words(query, asking=True)).values())
    held = set(stem_words(split_words(" ".join([extract_prose(best.body), *best.tags]))).values())
    return 2 * len(asked & held) <= len(asked)


def _checked(store: Store, query: str, found: list[Entry]) -> list[Entry]:
    results: client.Data = {
        str(n): extract_prose(entry.body) for n, entry in enumerate(found[:_JUDGED], 1)
    }
    relevant = client.ask(store, _CHECK, {"query": query, "results": results}, 800).get("relevant")
    if not (isinstance(relevant, list) and all(str(n) in results for n in relevant)):
        return found
    kept = [entry for n, entry in enumerate(found, 1) if str(n) in map(str, relevant)]
    if len(kept) < len(found):
        store.warnings.append(
            "the language model left out weak results; CAIRN_LLM_CHECK=false shows them"
        )
    return kept
