"""How well an entry answers a query. It is pure; docs/search.md explains the signals."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from math import log
from typing import NamedTuple

from git_cairn.search.document import Document

# BM25's usual parameters: how soon repeats stop counting, and how much length counts against.
K1, B = 0.9, 0.6
NEIGHBOUR_SHARES = {-2: 0.45, -1: 0.5, 1: 0.35, 2: 0.3}
"""What an entry borrows from those written just before and after it, by offset."""
ANSWER_SHARE = 0.9
"""What it borrows from a question just before it."""
ECHO = 0.25
"""For a word that it both holds and borrows, what the weaker of the two adds."""
PHRASE = 0.2
SUBJECT = 0.3
PERIOD = 1.0
COSINE = 0.6
STATIC_COSINE = 0.25
"""The share of a score that is meaning, with a sentence encoder and with a static model."""
KINDS = {"memory": 1.0, "handoff": 0.85, "doc": 0.75, "session": 0.6}
STALE = 0.7
CONTRADICTED = 0.5
SUPERSEDED = 0.5
REPEATED_KIND = 0.85
MAX_REPEATS = 4

Strengths = dict[int, float]
"""How strongly an entry holds each word of the query, by the word's position."""


class Term(NamedTuple):
    """One word of a query."""

    idf: float
    forms: dict[str, float]
    """The indexed terms that stand for it, closest first, with their worth: 1 for the word."""

    @property
    def closest(self) -> str:
        return next(iter(self.forms))


class Candidate(NamedTuple):
    id: str
    kind: str
    created: float
    """In seconds since 1970."""
    document: Document
    neighbours: dict[int, int]
    """The `seq` of the entries that its writer wrote just before and after it, by offset."""


def idf(frequency: int, total: int) -> float:
    return log(1 + (total - frequency + 0.5) / (frequency + 0.5))


def saturate(count: int, length: int, mean_length: float) -> float:
    """Return BM25's worth of a term that a text of this length holds so many times."""
    damping = K1 * (1 - B + B * length / mean_length)
    return count * (K1 + 1) / (count + damping)


def score_keywords(
    terms: Sequence[Term], candidates: Mapping[int, Candidate], mean_length: Mapping[str, float]
) -> dict[int, float]:
    """Return BM25 with neighbours, for each candidate that itself holds a word of the query."""
    uses: dict[str, list[tuple[int, float]]] = {}
    for position, term in enumerate(terms):
        for form, worth in term.forms.items():
            uses.setdefault(form, []).append((position, worth))
    strengths = {
        seq: _measure_strengths(uses, candidate.document, mean_length[candidate.kind])
        for seq, candidate in candidates.items()
    }
    query = [term.closest for term in terms]
    scores = {}
    for seq, own in strengths.items():
        if not own:
            continue
        document = candidates[seq].document
        borrowed = _borrow_strengths(candidates[seq], candidates, strengths, query)
        score = 0.0
        for position in own.keys() | borrowed.keys():
            weaker, stronger = sorted((own.get(position, 0.0), borrowed.get(position, 0.0)))
            score += terms[position].idf * (stronger + ECHO * weaker)
        for first, second in pairwise(own):
            if f" {query[first]} {query[second]} " in document.terms:
                score += PHRASE * min(terms[first].idf, terms[second].idf)
        scores[seq] = score * (1 + SUBJECT * _match_subjects(document, query))
    return scores


def blend(
    keywords: Mapping[int, float], cosines: Mapping[int, float], weight: float
) -> dict[int, float]:
    """Blend two scores between 0 and 1 into one, of which `weight` is the share for meaning.

    Fusing by reciprocal rank would lose how far ahead the best match is.
    """
    # An entry that has no vector yet is taken to be no closer than any that has.
    unknown = min(cosines.values(), default=0.0)
    scores = {}
    for seq in keywords.keys() | cosines.keys():
        by_words = keywords.get(seq, 0.0)
        by_meaning = max(cosines.get(seq, unknown), 0.0)
        scores[seq] = (1 - weight) * by_words + weight * by_meaning
    return scores


def _measure_strengths(
    uses: Mapping[str, Sequence[tuple[int, float]]], document: Document, mean_length: float
) -> Strengths:
    """`uses` gives, for each form, the position of each word that it stands for and its worth."""
    strengths: Strengths = {}
    for form in uses.keys() & document.terms.split():
        strength = saturate(document.terms.count(f" {form} "), document.length, mean_length)
        for position, worth in uses[form]:
            strengths[position] = max(strengths.get(position, 0.0), worth * strength)
    return dict(sorted(strengths.items()))


def _borrow_strengths(
    borrower: Candidate,
    candidates: Mapping[int, Candidate],
    strengths: Mapping[int, Strengths],
    query: Sequence[str],
) -> Strengths:
    borrowed: Strengths = {}
    for offset, seq in borrower.neighbours.items():
        lender = candidates[seq].document
        share = ANSWER_SHARE if offset == -1 and lender.asks else NEIGHBOUR_SHARES[offset]
        # A tag or label says what that entry is about, and nothing of the next one.
        subjects = lender.subjects.replace(",", " ").split()
        for position, strength in strengths[seq].items():
            if query[position] not in subjects:
                borrowed[position] = max(borrowed.get(position, 0.0), share * strength)
    return borrowed


def _match_subjects(document: Document, query: Sequence[str]) -> float:
    """Return the greatest share of one of the document's subjects that the query names."""
    subjects = [subject.split() for subject in document.subjects.split(",") if subject]
    shares = [sum(term in query for term in subject) / len(subject) for subject in subjects]
    return max(shares, default=0.0)
