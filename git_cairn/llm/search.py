"""The language model in a search: other words for the query, and a second look at weak results."""

from __future__ import annotations

from collections.abc import Callable

from git_cairn.llm import client
from git_cairn.llm.switches import is_on
from git_cairn.records.entry import Entry
from git_cairn.search.document import extract_prose
from git_cairn.search.penalties import keep_best_of_each, lower_score, sort_best_first
from git_cairn.search.words import split_words, stem_words
from git_cairn.store.store import Store

EXPANDED = 0.8
"""What a match of the model's words is worth, beside one of the user's own."""
_MAX_TERMS = 8
_MAX_JUDGED = 12
_EXPAND = (
    f"Give up to {_MAX_TERMS} other words or short phrases that a note answering this query would"
    ' hold: synonyms, the technical term, the spelled-out abbreviation. Answer as {"terms": ["…"]}.'
)
_CHECK = (
    "Which of the numbered results help to answer the query?"
    ' Answer as {"relevant": [1, 3]}, or with [] for none.'
)


def search_with_model(
    store: Store, query: str, search: Callable[[str], list[Entry]]
) -> list[Entry]:
    """Return what `search` finds for the query, helped by whichever of the two uses are on."""
    results = search(query)
    terms = _ask_for_terms(store, query) if is_on(store, "expand") else ""
    if terms:
        more = [lower_score(entry, EXPANDED) for entry in search(f"{query} {terms}")]
        results = keep_best_of_each([*results, *more])
    if results and is_on(store, "check"):
        results = sort_best_first(results)
        if _is_weak(query, results[0]):
            return _drop_irrelevant(store, query, results)
    return results


def _ask_for_terms(store: Store, query: str) -> str:
    answer = client.ask(store, _EXPAND, {"query": query})
    terms = client.get_list(answer, "terms")[:_MAX_TERMS]
    return " ".join(client.clean_text(store, term, 60) for term in terms).strip()


def _is_weak(query: str, best: Entry) -> bool:
    """Return whether the best result holds at most half of the query's words.

    Its score cannot tell, since scores are relative to the best result.
    """
    text = " ".join([extract_prose(best.revision), *best.tags])
    query_terms = set(stem_words(split_words(query, asking=True)).values())
    entry_terms = set(stem_words(split_words(text)).values())
    return 2 * len(query_terms & entry_terms) <= len(query_terms)


def _drop_irrelevant(store: Store, query: str, results: list[Entry]) -> list[Entry]:
    numbered = {str(number): entry for number, entry in enumerate(results[:_MAX_JUDGED], 1)}
    texts: client.Data = {
        number: extract_prose(entry.revision) for number, entry in numbered.items()
    }
    relevant = client.ask(store, _CHECK, {"query": query, "results": texts}, 800).get("relevant")
    if not isinstance(relevant, list):
        return results
    chosen = {str(number) for number in relevant}
    if not chosen.issubset(numbered):
        return results
    kept = [entry for number, entry in numbered.items() if number in chosen]
    if len(kept) < len(results):
        store.warnings.append(
            "the language model left out weak results; CAIRN_LLM_CHECK=false shows them"
        )
    return kept
