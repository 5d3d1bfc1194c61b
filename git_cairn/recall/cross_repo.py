"""One search over several repositories. Each is searched in its own store, and the scores are put on one scale."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

from git_cairn.errors import CairnError, describe
from git_cairn.memories import selection
from git_cairn.recall import search as recalling
from git_cairn.recall.query import Query
from git_cairn.records.entry import Entry
from git_cairn.records.format import JsonObject
from git_cairn.records.revision import PERSONAL
from git_cairn.repos import registry
from git_cairn.repos.registry import Repo, open_store
from git_cairn.search import ranking
from git_cairn.search.corpus import Corpus
from git_cairn.search.document import build_documents
from git_cairn.search.forms import expand_words
from git_cairn.search.penalties import lower_score
from git_cairn.search.words import split_words, stem_words
from git_cairn.store.store import Store

# Where only meaning matched, keywords give no measure of how well.
_LEAST_SCALE = 0.2


class Found(NamedTuple):
    repo: str | None
    """None for a personal memory."""
    entry: Entry

    def as_json(self) -> JsonObject:
        return {**self.entry.as_json(), "repo": self.repo}


class _Answer(NamedTuple):
    repo: str
    found: list[Entry]
    size: int
    holding: Mapping[str, int]
    forms: Mapping[str, dict[str, float]]
    """For each term of the query, what stands for it in this repository."""


def recall(
    store: Store,
    names: Sequence[str],
    query: Query,
    typed: Mapping[str, Any] | None = None,
    all_branches: bool = False,
) -> list[Found]:
    """In these repositories, or in all. `typed` are the arguments of `selecting.filters`; paths are from each root."""
    repos = registry.find_named(names) or _all(store)
    answers, failures = [], list[tuple[Repo, CairnError]]()
    given: set[tuple[str, str]] = set()
    for repo in repos:
        with ExitStack() as stack:
            try:
                theirs = stack.enter_context(open_store(store, repo))
                if not (store.agent and theirs.mode == "off"):
                    filters = selection.build_filters(
                        theirs, **{"kinds": query.filters.kinds, **(typed or {})}
                    )
                    asked = query._replace(filters=filters) if typed else query
                    found = recalling.recall(
                        theirs, selection.choose_view(theirs, None, all_branches), asked
                    )
                    # Two work trees of one repository may both be listed.
                    found = [entry for entry in found if (theirs.home, entry.id) not in given]
                    given.update((theirs.home, entry.id) for entry in found)
                    answers.append(_answer(theirs, repo, query, found))
            except CairnError as error:
                failures.append((repo, error))
    if failures and not answers:
        raise failures[0][1]
    store.warnings.extend(f"left out {repo.name}: {describe(error)}" for repo, error in failures)
    return _packed(_scaled(answers), query)


def _all(store: Store) -> list[Repo]:
    """With the current one, whether or not it has been added."""
    repos = registry.list_repos()
    if not repos:
        raise CairnError("no repository has been added; run `git cairn repo add FOLDER`")
    if not (store.in_repository and (root := store.repo.root)):
        return repos
    own = next(
        (one for one in repos if one.path in (root, os.path.dirname(store.repo.common_dir))), None
    )
    return [Repo(own.name if own else ".", root), *(one for one in repos if one is not own)]


def _answer(store: Store, repo: Repo, query: Query, found: list[Entry]) -> _Answer:
    said = (
        split_words(query.text, asking=True)
        if query.match == "words" and query.rank != "vector"
        else []
    )
    if not said:
        return _Answer(repo.name, found, 0, {}, {})
    corpus, word_of = Corpus(store.db), {term: word for word, term in stem_words(said).items()}
    forms = {
        term: one.forms
        for term, word in word_of.items()
        for one in expand_words(corpus, [word], {})
    }
    return _Answer(repo.name, found, corpus.size, corpus.holding(word_of), forms)


def _scaled(answers: list[_Answer]) -> list[Found]:
    """A store scores its best result about 1, however poor. So each is weighed by BM25 over all the stores at once."""
    size, holding = sum(answer.size for answer in answers), Counter[str]()
    for answer in answers:
        holding.update(answer.holding)
    made = [build_documents([entry.body for entry in answer.found])[0] for answer in answers]
    lengths = [document.length for own in made for document in own]
    mean_length, strengths = {"": max(sum(lengths) / max(len(lengths), 1), 1)}, []
    for answer, own in zip(answers, made, strict=True):
        terms = [
            ranking.Term(ranking.idf(holding[term], size), forms)
            for term, forms in answer.forms.items()
        ]
        candidates = {
            n: ranking.Candidate("", "", 0, document, {}) for n, document in enumerate(own)
        }
        strengths.append(
            max(ranking.score_keywords(terms, candidates, mean_length).values(), default=0.0)
        )
    best = max(strengths, default=0.0)
    return [
        Found(
            None if entry.scope == PERSONAL else answer.repo,
            lower_score(entry, strength / best or _LEAST_SCALE) if best else entry,
        )
        for answer, strength in zip(answers, strengths, strict=True)
        for entry in answer.found
    ]


def _packed(found: list[Found], query: Query) -> list[Found]:
    """Every store reads the personal memories, and each is shown once."""
    once: dict[tuple[str | None, str], Found] = {}
    for one in sorted(
        found, key=lambda one: (one.entry.score or 0, one.entry.updated), reverse=True
    ):
        once.setdefault((one.repo, one.entry.id), one)
    fitting = {id(entry) for entry in recalling.packed([one.entry for one in once.values()], query)}
    return [one for one in once.values() if id(one.entry) in fitting]
