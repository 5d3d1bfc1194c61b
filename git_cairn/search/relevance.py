"""The rule by which an entry bears on a prompt. It is pure; docs/search.md has its figures."""

from collections.abc import Collection, Mapping
from math import log
from typing import NamedTuple

from git_cairn.search.document import Document
from git_cairn.search.prompt import Prompt
from git_cairn.search.ranking import saturate

EVERYDAY_WEIGHT = 0.3
"""What a word that people say whatever the subject is worth, beside 1 for a rare word."""
TYPICAL_LENGTH = 22
"""The words in a memory. A longer text has more in common with any prompt by chance."""
PROMPT_LENGTH_POWER = 0.2
"""So has a longer prompt, and the evidence is divided by its length to this power."""
NAMED = 0.6
NEARBY = 0.3
"""What it adds to be anchored to a symbol that the prompt names, or in a file that is at hand."""
MIN_COVERAGE = 0.42
"""A memory that holds this much of a prompt's weight needs only one rare word: "why Postgres?"."""
RARE_WORD = 0.85
FEW_RECORDS = 10
"""In a small store no word is rare by weight, so one that only this many records hold will do,
if a memory holds all that the prompt says."""
TYPICAL_STORE = 50


class Scale(NamedTuple):
    """How the evidence of words and of meaning adds up, and how much is enough."""

    words: float
    meaning: float
    threshold: float
    """For a store of the typical size."""
    growth: float
    """How the threshold rises with the logarithm of the chances for a coincidence."""
    min_chances: int
    """With fewer than this, it falls no further."""
    share_of_best: float
    """An entry must also score this share of what the best one does."""


BY_WORDS = Scale(words=1, meaning=0, threshold=1, growth=0.073, min_chances=50, share_of_best=0.8)
WITH_MEANING = Scale(
    words=0.3, meaning=1, threshold=0.655, growth=0.035, min_chances=5, share_of_best=0.8
)
# When nothing passes, an entry still does if it is well ahead of the next: by meaning alone,
MIN_COSINE_ALONE = 0.3
MIN_STATIC_COSINE_ALONE = 0.5
MIN_COSINE_LEAD = 0.12
# or by meaning and words together.
MIN_COSINE_WITH_WORDS = 0.2
MIN_SCORE_WITH_WORDS = 0.48
MIN_SCORE_LEAD = 0.3


class Evidence(NamedTuple):
    words: float
    """BM25 in units of one rare word, with what its anchors add."""
    shared: set[str]
    """The terms of the prompt that the entry holds."""
    covers_prompt: bool
    cosine: float | None = None


def weigh_terms(prompt: Prompt, frequencies: Mapping[str, int], size: int) -> dict[str, float]:
    """Return each term's weight. One that at most one of the `size` records holds weighs 1."""
    weights = {}
    for term in prompt.word_of:
        # A handful of records say little about which words are common.
        weights[term] = 1 - log(frequencies.get(term, 1)) / log(size + 20)
        if term not in prompt.telling:
            weights[term] *= EVERYDAY_WEIGHT
    return weights


def measure_words(
    prompt: Prompt, weights: Mapping[str, float], frequencies: Mapping[str, int], document: Document
) -> Evidence:
    terms = document.terms.split()
    shared = weights.keys() & terms
    worths = {
        term: weights[term] * saturate(terms.count(term), document.length, TYPICAL_LENGTH)
        for term in shared
    }
    best = 0.0
    for passage in prompt.passages:
        total = sum(worths[term] for term in shared & passage)
        best = max(best, total / max(len(passage), 4) ** PROMPT_LENGTH_POWER)
    coverage = sum(weights[term] for term in shared) / (sum(weights.values()) or 1)
    has_rare_word = any(weights[term] >= RARE_WORD for term in shared)
    if shared == weights.keys():
        has_rare_word = has_rare_word or any(
            frequencies.get(term, 1) <= FEW_RECORDS for term in shared & prompt.telling
        )
    # A long text is not about each word that it holds.
    is_short = document.length <= 2 * TYPICAL_LENGTH
    return Evidence(best, shared, has_rare_word and is_short and coverage >= MIN_COVERAGE)


def choose(
    evidence: Mapping[int, Evidence], telling: Collection[str], chances: int, scale: Scale
) -> dict[int, float]:
    """Return the score of each candidate that passes, as a share of the best, best first.

    `chances` is the number of entries times the number of passages in the prompt.
    """
    scores = {}
    passing = []
    for seq, own in evidence.items():
        own_scale = BY_WORDS if own.cosine is None else scale
        score = own_scale.words * own.words + own_scale.meaning * (own.cosine or 0.0)
        # An entry that has no vector yet is put on the same scale as the others.
        scores[seq] = score / _find_threshold(own_scale, chances)
        if own_scale.meaning:
            passes = scores[seq] >= 1
        else:
            passes = own.covers_prompt or (scores[seq] >= 1 and not own.shared.isdisjoint(telling))
        if passes:
            passing.append(seq)
    passing.sort(key=lambda seq: (scores[seq], seq), reverse=True)
    shares = {seq: scores[seq] / scores[passing[0]] for seq in passing}
    return {seq: share for seq, share in shares.items() if share >= scale.share_of_best}


def choose_outstanding(evidence: Mapping[int, Evidence], *, is_static: bool) -> int | None:
    """Return the candidate that stands out from all others, though it may share no word."""
    cosines = {seq: own.cosine or 0.0 for seq, own in evidence.items()}
    if is_static:
        return _find_leader(cosines, MIN_STATIC_COSINE_ALONE, MIN_COSINE_LEAD)
    leader = _find_leader(cosines, MIN_COSINE_ALONE, MIN_COSINE_LEAD)
    if leader is not None:
        return leader
    scores = {seq: cosines[seq] + WITH_MEANING.words * own.words for seq, own in evidence.items()}
    leader = _find_leader(scores, MIN_SCORE_WITH_WORDS, MIN_SCORE_LEAD)
    if leader is not None and cosines[leader] >= MIN_COSINE_WITH_WORDS:
        return leader
    return None


def _find_leader(scores: Mapping[int, float], min_score: float, min_lead: float) -> int | None:
    best, runner_up, *_ = *sorted(scores.values(), reverse=True), 0.0, 0.0
    if best < min_score or best - runner_up < min_lead:
        return None
    return max(scores, key=scores.__getitem__)


def _find_threshold(scale: Scale, chances: int) -> float:
    return scale.threshold + scale.growth * log(max(chances, scale.min_chances) / TYPICAL_STORE)
