"""The language model's labels: a new memory's type, tags and relations, and rules that conflict."""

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
from git_cairn.records.revision import RELATIONS, TYPES, Content, Relation
from git_cairn.search import retrieval
from git_cairn.search.embedder import load_embedder
from git_cairn.store import entries
from git_cairn.store.entries import Filters
from git_cairn.store.store import Store
from git_cairn.store.view import View

_MAX_TAGS = 5
_MAX_NEIGHBOURS = 8
_MAX_RULES = 400
_RULES_AT_ONCE = 40
# The tag `done` would complete a task.
_TAG = r"(?!done$)\w[\w.+#/-]{0,39}"
_CLASSIFY = (
    f"Give this note's type, one of: {', '.join(TYPES)}. A rule is a standing instruction that"
    f" must always be followed. Give up to {_MAX_TAGS} short lower-case tags for its subject."
    ' Answer as {"type": "…", "tags": ["…"]}.'
)
_RELATE = (
    "Say how the new note bears on the numbered older ones, with these relations:"
    f" {', '.join(RELATIONS)}. Leave out any that it does not clearly bear on."
    ' Answer as {"relations": [{"n": 1, "relation": "…"}]}.'
)
_CONFLICTS_WITH = (
    "Which numbered rules cannot be followed together with the new one?"
    ' Answer as {"conflicts": [1]}.'
)
_CONFLICTS = (
    "Which pairs of these numbered rules cannot both be followed? Rules on different subjects do"
    ' not conflict. Answer as {"conflicts": [{"a": 1, "b": 2, "why": "…"}]}.'
)


def add_labels(store: Store, view: View, content: Content, *, typed: bool) -> Content:
    """Return a new memory's content with the model's labels added.

    The tags and relations that its writer gave stay and, if `typed`, so does its type.
    """
    if is_on(store, "classify") and not (typed and content.tags):
        content = _classify(store, content, keep_type=typed)
    relations: dict[str, str] = {}
    if is_on(store, "relate"):
        relations = _ask_for_relations(store, view, content)
    if content.type == "rule" and is_on(store, "conflicts"):
        for rule in _ask_for_conflicting_rules(store, view, content):
            relations[rule.id] = "contradicts"
            store.warnings.append(
                f"the language model finds that this contradicts the rule {rule.id}"
            )
    given = {relation.id for relation in content.relates}
    added = [Relation(name, other) for other, name in relations.items() if other not in given]
    return content._replace(relates=(*content.relates, *added))


def find_conflicts(store: Store, rules: Sequence[Entry]) -> list[tuple[Entry, Entry, str]]:
    """Return each pair of rules that conflict, with the reason.

    Many rules are asked about in batches, in the order of their tags.
    """
    if not is_on(store, "conflicts"):
        return []
    ordered = sorted(rules[:_MAX_RULES], key=lambda rule: (rule.tags, rule.created))
    conflicts = {}
    for start in range(0, len(ordered) - 1, _RULES_AT_ONCE):
        numbered = _number_entries(ordered[start : start + _RULES_AT_ONCE])
        answer = client.ask(store, _CONFLICTS, {"rules": _list_texts(numbered)}, 600)
        for pair in _get_objects(answer, "conflicts"):
            first = numbered.get(str(pair.get("a")))
            second = numbered.get(str(pair.get("b")))
            if first and second and first is not second:
                reason = client.clean_text(store, pair.get("why"), 300)
                conflicts[frozenset((first.id, second.id))] = first, second, reason
    return list(conflicts.values())


def _classify(store: Store, content: Content, *, keep_type: bool) -> Content:
    answer = client.ask(store, _CLASSIFY, {"note": content.text}, 8000)
    chosen_type = client.clean_text(store, answer.get("type"), 40).lower()
    if chosen_type in TYPES and not keep_type:
        content = content._replace(type=chosen_type)
    if not content.tags:
        content = content._replace(tags=_parse_tags(store, answer))
    return content


def _parse_tags(store: Store, answer: JsonObject) -> tuple[str, ...]:
    tags = []
    for offered in client.get_list(answer, "tags"):
        tag = client.clean_text(store, offered, 41).lower().lstrip("#").replace(" ", "-")
        if re.fullmatch(_TAG, tag) and tag not in tags:
            tags.append(tag)
    return tuple(tags[:_MAX_TAGS])


def _ask_for_relations(store: Store, view: View, content: Content) -> dict[str, str]:
    """Return the relation to each older memory, by its ID."""
    # Of its own scope alone, or a shared memory could come to name a private one.
    filters = Filters(scopes=[content.scope])
    numbered = _number_entries(_find_nearest(store, view, filters, content.text, _MAX_NEIGHBOURS))
    if not numbered:
        return {}
    answer = client.ask(store, _RELATE, {"new": content.text, "older": _list_texts(numbered)})
    relations = {}
    for stated in _get_objects(answer, "relations"):
        older = numbered.get(str(stated.get("n")))
        if older and stated.get("relation") in RELATIONS:
            relations[older.id] = stated["relation"]
    return relations


def _ask_for_conflicting_rules(store: Store, view: View, content: Content) -> list[Entry]:
    filters = Filters(types=["rule"], scopes=[content.scope])
    nearest = _find_nearest(store, view, filters, content.text, _RULES_AT_ONCE // 2)
    newest = islice(entries.iter_newest(store, view, filters), _RULES_AT_ONCE)
    rules = {rule.id: rule for rule in (*nearest, *newest)}
    if not rules:
        return []
    numbered = _number_entries(list(rules.values())[:_RULES_AT_ONCE])
    question: client.Data = {"new": content.text, "rules": _list_texts(numbered)}
    answer = client.ask(store, _CONFLICTS_WITH, question)
    named = {str(number) for number in client.get_list(answer, "conflicts")}
    return [rule for number, rule in numbered.items() if number in named]


def _find_nearest(store: Store, view: View, filters: Filters, text: str, count: int) -> list[Entry]:
    with suppress(CairnError):
        embedder = load_embedder(store)
        return retrieval.find_by_words(store, view, filters, text, count, embedder)[:count]
    return retrieval.find_by_words(store, view, filters, text, count, None)[:count]


def _get_objects(answer: JsonObject, key: str) -> list[JsonObject]:
    return [item for item in client.get_list(answer, key) if isinstance(item, dict)]


def _number_entries(memories: Sequence[Entry]) -> dict[str, Entry]:
    return {str(number): entry for number, entry in enumerate(memories, 1)}


def _list_texts(numbered: dict[str, Entry]) -> client.Data:
    return {number: entry.text for number, entry in numbered.items()}
