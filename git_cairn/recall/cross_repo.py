"""One search over several repositories, each in its own store, with the scores on one scale."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from git_cairn.errors import CairnError, WrongUsage, describe
from git_cairn.memories import selection
from git_cairn.recall import search
from git_cairn.recall.query import Query
from git_cairn.records.entry import Entry
from git_cairn.records.format import JsonObject
from git_cairn.records.revision import PERSONAL
from git_cairn.repos import registry
from git_cairn.repos.registry import Repo, open_store
from git_cairn.search import ranking
from git_cairn.search.corpus import Corpus
from git_cairn.search.document import Document, build_documents
from git_cairn.search.forms import expand_words
from git_cairn.search.penalties import lower_score
from git_cairn.search.words import split_words, stem_words
from git_cairn.store import modes
from git_cairn.store.store import Store

# Where only meaning matched, keywords give no measure of how well.
_MIN_SCALE = 0.2


class Found(NamedTuple):
    repo: str | None
    """None for a personal memory."""
    entry: Entry

    def as_json(self) -> JsonObject:
        return {**self.entry.as_json(), "repo": self.repo}


class _Answer(NamedTuple):
    """One repository's results, and what is needed to score them beside another's."""

    repo: str
    results: list[Entry]
    size: int = 0
    frequencies: Mapping[str, int] = {}
    forms: Mapping[str, dict[str, float]] = {}
    """For each term of the query, what stands for it in this repository."""


def choose_repos(names: Sequence[str], every: bool, at: str | None) -> list[str] | None:
    """Return the names to give `recall`, where none means all, or None to search only here.

    With neither names nor `every`, they are the repositories under the current directory.
    """
    if at and (names or every):
        raise WrongUsage(
            "a revision is one repository's, so --at cannot go with --repo or --all-repos"
        )
    if every:
        return []
    if at:
        return None
    return list(names) or [repo.name for repo in registry.find_under(os.getcwd())] or None


def recall(
    store: Store,
    names: Sequence[str],
    query: Query,
    typed: Mapping[str, Any] | None = None,
    all_branches: bool = False,
) -> list[Found]:
    """Search these repositories, or all of them.

    `typed` are the arguments of `selection.build_filters`, with paths from each root.
    """
    answers = []
    failures: list[tuple[Repo, CairnError]] = []
    seen: set[tuple[str, str]] = set()
    for repo in registry.find_named(names) or _list_all_repos(store):
        try:
            with open_store(store, repo) as other:
                if not modes.allows(store.agent, other.mode, modes.READ):
                    continue
                results = _search_repo(other, query, typed, all_branches)
                # Two work trees of one repository may both be listed.
                results = [entry for entry in results if (other.home, entry.id) not in seen]
                seen.update((other.home, entry.id) for entry in results)
                answers.append(_build_answer(other, repo, query, results))
        except CairnError as error:
            failures.append((repo, error))
    if failures and not answers:
        raise failures[0][1]
    store.warnings.extend(f"left out {repo.name}: {describe(error)}" for repo, error in failures)
    return _take_best(_scale_scores(answers), query)


def _list_all_repos(store: Store) -> list[Repo]:
    """Return the added repositories, after the current one, whether or not that has been added."""
    repos = registry.list_repos()
    if not repos:
        raise CairnError("no repository has been added; run `git cairn repo add FOLDER`")
    if not (store.in_repository and store.repo.root):
        return repos
    root = store.repo.root
    for repo in repos:
        if repo.path in (root, os.path.dirname(store.repo.common_dir)):
            return [Repo(repo.name, root), *(other for other in repos if other is not repo)]
    return [Repo(".", root), *repos]


def _search_repo(
    store: Store, query: Query, typed: Mapping[str, Any] | None, all_branches: bool
) -> list[Entry]:
    if typed:
        arguments = {"kinds": query.filters.kinds, **typed}
        query = query._replace(filters=selection.build_filters(store, **arguments))
    return search.recall(store, selection.choose_view(store, None, all_branches), query)


def _build_answer(store: Store, repo: Repo, query: Query, results: list[Entry]) -> _Answer:
    words = split_words(query.text, asking=True)
    if not words or query.match != "words" or query.rank == "vector":
        return _Answer(repo.name, results)
    corpus = Corpus(store)
    word_of = {term: word for word, term in stem_words(words).items()}
    forms = {}
    for term, word in word_of.items():
        for expanded in expand_words(corpus, [word]):
            forms[term] = expanded.forms
    return _Answer(repo.name, results, corpus.size, corpus.count_documents(word_of), forms)


def _scale_scores(answers: list[_Answer]) -> list[Found]:
    """Weigh each store's scores by its best match. Alone, it scores that about 1, however poor."""
    strengths = _measure_best_matches(answers)
    best = max(strengths, default=0.0)
    results = []
    for answer, strength in zip(answers, strengths, strict=True):
        for entry in answer.results:
            if best:
                entry = lower_score(entry, strength / best or _MIN_SCALE)
            repo = None if entry.scope == PERSONAL else answer.repo
            results.append(Found(repo, entry))
    return results


def _measure_best_matches(answers: list[_Answer]) -> list[float]:
    """Return the score of each store's best result, by BM25 over all the stores at once."""
    size = sum(answer.size for answer in answers)
    frequencies = Counter[str]()
    documents: list[list[Document]] = []
    for answer in answers:
        frequencies.update(answer.frequencies)
        documents.append(build_documents([entry.revision for entry in answer.results])[0])
    lengths = [document.length for own in documents for document in own]
    mean_length = {"": max(sum(lengths) / max(len(lengths), 1), 1)}
    strengths = []
    for answer, own in zip(answers, documents, strict=True):
        terms = [
            ranking.Term(ranking.idf(frequencies[term], size), forms)
            for term, forms in answer.forms.items()
        ]
        candidates = {
            number: ranking.Candidate("", "", 0, document, {})
            for number, document in enumerate(own)
        }
        scores = ranking.score_keywords(terms, candidates, mean_length)
        strengths.append(max(scores.values(), default=0.0))
    return strengths


def _take_best(results: list[Found], query: Query) -> list[Found]:
    """Return the best that fit. Every store reads the personal memories, and each is shown once."""
    ranked = sorted(
        results, key=lambda found: (found.entry.score or 0, found.entry.updated), reverse=True
    )
    unique: dict[tuple[str | None, str], Found] = {}
    for found in ranked:
        unique.setdefault((found.repo, found.entry.id), found)
    taken = search.take_within_limits([found.entry for found in unique.values()], query)
    identities = {id(entry) for entry in taken}
    return [found for found in unique.values() if id(found.entry) in identities]
