"""The model's view of memories: a new one's type, tags and relations, and the rules that contradict each other."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

from git_cairn.errors import CairnError
from git_cairn.llm import client
from git_cairn.llm.switches import is_on
from git_cairn.records.entry import Entry
from git_cairn.records.format import JsonObject
from git_cairn.records.revision import RELATIONS, TYPES
from git_cairn.search import model, retrieval
from git_cairn.search.penalties import sort_best_first
from git_cairn.store import entries
from git_cairn.store.entries import Filters
from git_cairn.store.store import Store
from git_cairn.store.view import View

_MAX_TAGS, _NEIGHBOURS, _RULES_AT_ONCE, _MAX_RULES = 5, 8, 40, 400
# The tag `done` would complete a task.
_TAG = r"(?!done$)\w[\w.+#/-]{0,39}"
_CLASSIFY = (
    f"Give this note's type, one of: {', '.join(TYPES)}. A rule is a standing instruction that must always be followed."
    f' Give up to {_MAX_TAGS} short lower-case tags for its subject. Answer as {{"type": "…", "tags": ["…"]}}.'
)
_RELATE = (
    f"Say how the new note bears on the numbered older ones, with these relations: {', '.join(RELATIONS)}. Leave out"
    ' any that it does not clearly bear on. Answer as {"relations": [{"n": 1, "relation": "…"}]}.'
)
_CONFLICTS_WITH = 'Which numbered rules cannot be followed together with the new one? Answer as {"conflicts": [1]}.'
_CONFLICTS = (
    "Which pairs of these numbered rules cannot both be followed? Rules on different subjects do not conflict."
    ' Answer as {"conflicts": [{"a": 1, "b": 2, "why": "…"}]}.'
)


def suggest_labels(store: Store, view: View, content: JsonObject, *, typed: bool) -> JsonObject:
    """Fields to lay over a new memory. The tags and relations that its writer gave stay and, if `typed`, its type."""
    fields: JsonObject = {}
    if is_on(store, "classify") and not (typed and "tags" in content):
        answer = client.ask(store, _CLASSIFY, {"note": content["text"]}, 8000)
        chosen = client.said(store, answer.get("type"), 40).lower()
        fields |= {"type": chosen} if chosen in TYPES and not typed else {}
        fields |= {"tags": tags} if "tags" not in content and (tags := _tags(store, answer)) else {}
    relations = _relations(store, view, content) if is_on(store, "relate") else {}
    if {**content, **fields}["type"] == "rule" and is_on(store, "conflicts"):
        for rule in _conflicting(store, view, content):
            relations[rule.id] = "contradicts"
            store.warnings.append(
                f"the language model finds that this contradicts the rule {rule.id}"
            )
    given = content.get("relates", [])
    new = [
        {"relation": how, "id": other}
        for other, how in relations.items()
        if all(g["id"] != other for g in given)
    ]
    return fields | ({"relates": [*given, *new]} if new else {})


def find_conflicts(store: Store, rules: Sequence[Entry]) -> list[tuple[Entry, Entry, str]]:
    """Each pair, with the reason. Many rules are asked about in batches, in the order of their tags."""
    ordered = sorted(rules[:_MAX_RULES], key=lambda rule: (rule.tags, rule.created))
    pairs = {}
    for start in range(0, len(ordered) - 1 if is_on(store, "conflicts") else 0, _RULES_AT_ONCE):
        numbered = _numbered(ordered[start : start + _RULES_AT_ONCE])
        for pair in client.items(
            client.ask(store, _CONFLICTS, {"rules": _texts(numbered)}, 600), "conflicts"
        ):
            one, other = (
                numbered.get(str(pair.get(end))) if isinstance(pair, dict) else None for end in "ab"
            )
            if one and other and one is not other:
                pairs[frozenset((one.id, other.id))] = (
                    one,
                    other,
                    client.said(store, pair.get("why"), 300),
                )
    return list(pairs.values())


def _tags(store: Store, answer: JsonObject) -> list[str]:
    spelled = (
        client.said(store, tag, 41).lower().lstrip("#").replace(" ", "-")
        for tag in client.items(answer, "tags")
    )
    return list(dict.fromkeys(tag for tag in spelled if re.fullmatch(_TAG, tag)))[:_MAX_TAGS]


def _relations(store: Store, view: View, content: JsonObject) -> dict[str, str]:
    # Of its own scope alone, or a shared memory could come to name a private one.
    numbered = _numbered(
        _nearest(store, view, Filters(scopes=[content["scope"]]), content["text"], _NEIGHBOURS)
    )
    answer = (
        client.ask(store, _RELATE, {"new": content["text"], "older": _texts(numbered)})
        if numbered
        else {}
    )
    stated = (one for one in client.items(answer, "relations") if isinstance(one, dict))
    return {
        numbered[str(one["n"])].id: one["relation"]
        for one in stated
        if str(one.get("n")) in numbered and one.get("relation") in RELATIONS
    }


def _conflicting(store: Store, view: View, content: JsonObject) -> list[Entry]:
    wanted = Filters(types=["rule"], scopes=[content["scope"]])
    near = _nearest(store, view, wanted, content["text"], _RULES_AT_ONCE // 2)
    rules = {
        rule.id: rule
        for rule in (*near, *islice(entries.iter_newest(store, view, wanted), _RULES_AT_ONCE))
    }
    numbered = _numbered(list(rules.values())[:_RULES_AT_ONCE])
    answer = (
        client.ask(store, _CONFLICTS_WITH, {"new": content["text"], "rules": _texts(numbered)})
        if rules
        else {}
    )
    named = set(map(str, client.items(answer, "conflicts")))
    return [rule for n, rule in numbered.items() if n in named]


def _nearest(store: Store, view: View, wanted: Filters, text: str, count: int) -> list[Entry]:
    static = None
    with suppress(CairnError):
        static = model.load(store.settings)
    return sort_best_first(retrieval.find_by_words(store, view, wanted, text, count, static))[
        :count
    ]


def _numbered(found: Sequence[Entry]) -> dict[str, Entry]:
    return {str(n): entry for n, entry in enumerate(found, 1)}


def _texts(numbered: dict[str, Entry]) -> client.Data:
    return {n: entry.text for n, entry in numbered.items()}
