"""How well an entry answers a query. Pure: docs/search.md explains the signals and what each is worth."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from math import log
from typing import NamedTuple

from git_cairn.search.document import Document

K1, B = 0.9, 0.6
# What an entry borrows from those written two before, one before, one after and two after it.
CONTEXT = {-2: 0.45, -1: 0.5, 1: 0.35, 2: 0.3}
ANSWER = 0.9
ECHO = 0.25
PHRASE = 0.2
SUBJECT = 0.3
PERIOD = 1.0
COSINE = 0.25
KINDS = {"memory": 1.0, "handoff": 0.85, "doc": 0.75, "session": 0.6}
STALE, CONTRADICTED, SUPERSEDED = 0.7, 0.5, 0.5
REPEATED_KIND, MAX_REPEATS = 0.85, 4


class Term(NamedTuple):
    """One word of a query."""

    idf: float
    forms: dict[str, float]
    """The indexed terms that stand for it, the closest first, each with its worth: 1 for the word itself."""

    @property
    def closest(self) -> str:
        return next(iter(self.forms))


class Candidate(NamedTuple):
    id: str
    kind: str
    moment: float
    """When it was created, in seconds since 1970."""
    document: Document
    around: dict[int, int]
    """The `seq` of the entries that its writer wrote just before and after it, by offset."""


def idf(holding: int, total: int) -> float:
    return log(1 + (total - holding + 0.5) / (holding + 0.5))


def score_keywords(
    terms: Sequence[Term], candidates: Mapping[int, Candidate], mean_length: Mapping[str, float]
) -> dict[int, float]:
    """BM25 with context, for each candidate that holds a word of the query itself."""
    forms: dict[str, list[tuple[int, float]]] = {}
    for place, term in enumerate(terms):
        for form, worth in term.forms.items():
            forms.setdefault(form, []).append((place, worth))
    own = {
        seq: _matches(forms, one.document, mean_length[one.kind]) for seq, one in candidates.items()
    }
    spelled = [term.closest for term in terms]
    scores = {}
    for seq, mine in own.items():
        if not mine:
            continue
        document = candidates[seq].document
        lent: dict[int, float] = {}
        for offset, other in candidates[seq].around.items():
            lender = candidates[other].document
            share = ANSWER if offset == -1 and lender.asks else CONTEXT[offset]
            subjects = _subject_terms(lender)
            for place, strength in own[other].items():
                # A tag or label says what that entry is about, and nothing of the next one.
                if share * strength > lent.get(place, 0) and spelled[place] not in subjects:
                    lent[place] = share * strength
        score = 0.0
        for place in mine.keys() | lent.keys():
            weaker, stronger = sorted((mine.get(place, 0.0), lent.get(place, 0.0)))
            score += terms[place].idf * (stronger + ECHO * weaker)
        for one, other in pairwise(mine):
            if f" {spelled[one]} {spelled[other]} " in document.terms:
                score += PHRASE * min(terms[one].idf, terms[other].idf)
        scores[seq] = score * (1 + SUBJECT * _on_subject(document, spelled))
    return scores


def matched(terms: Sequence[Term], document: Document) -> int:
    """How many words of the query it holds."""
    return sum(f" {term.closest} " in document.terms for term in terms)


def in_period(
    scores: Mapping[int, float], candidates: Mapping[int, Candidate], holds: Callable[[float], bool]
) -> dict[int, float]:
    return {
        seq: score * (1 + PERIOD * holds(candidates[seq].moment)) for seq, score in scores.items()
    }


def blend(keywords: Mapping[int, float], cosines: Mapping[int, float]) -> dict[int, float]:
    """Between 0 and 1. Reciprocal ranks would throw away how far ahead the best match is."""
    best = max(keywords.values(), default=1.0)
    weight = COSINE if cosines else 0.0
    return {
        seq: (1 - weight) * keywords.get(seq, 0.0) / best + weight * max(cosines.get(seq, 0.0), 0.0)
        for seq in keywords.keys() | cosines.keys()
    }


def _matches(
    forms: Mapping[str, Sequence[tuple[int, float]]], document: Document, mean_length: float
) -> dict[int, float]:
    """By each query word's place, BM25's saturated count of its best form."""
    damping = K1 * (1 - B + B * document.length / mean_length)
    found: dict[int, float] = {}
    for form in forms.keys() & document.terms.split():
        count = document.terms.count(f" {form} ")
        for place, worth in forms[form]:
            found[place] = max(found.get(place, 0.0), worth * count * (K1 + 1) / (count + damping))
    return dict(sorted(found.items()))


def _subject_terms(document: Document) -> list[str]:
    return document.subjects.replace(",", " ").split()


def _on_subject(document: Document, asked: Sequence[str]) -> float:
    subjects = [subject.split() for subject in document.subjects.split(",") if subject]
    return max(
        (sum(term in asked for term in subject) / len(subject) for subject in subjects), default=0.0
    )
