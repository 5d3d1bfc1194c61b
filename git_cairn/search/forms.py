"""The indexed terms that may stand for a word of a query: itself, a repair, a completion, a word of like meaning."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from git_cairn.search.corpus import Corpus
from git_cairn.search.ranking import Term, idf
from git_cairn.search.words import ABBREVIATIONS, stem_words

MAX_WORDS = 64
ABBREVIATED, MISTYPED, COMPLETED = 0.8, 0.8, 0.5
_MAX_COMPLETIONS, _MAX_REPAIRS = 6, 3
# Past this many words, one that is mistyped hardly changes the result.
_MAX_GUESSED = 16


def expand_words(
    corpus: Corpus, words: Sequence[str], related: Mapping[str, Mapping[str, float]]
) -> list[Term]:
    """In order, one for each distinct word that has a form in the index. `related` gives forms with their worth."""
    pairs = [pair.split() for pair in ABBREVIATIONS.split(",")]
    term_of = stem_words([*words, *(word for pair in pairs for word in pair)])
    twins = [[term_of[word] for word in pair] for pair in pairs]
    asked = {term_of[word]: word for word in words}
    holding = corpus.holding(asked)
    if len(asked) > MAX_WORDS:
        rarest = set(sorted(holding, key=holding.__getitem__)[:MAX_WORDS])
        asked = {term: word for term, word in asked.items() if term in rarest}

    offered: dict[str, dict[str, float]] = {}
    for term, word in asked.items():
        others = dict(related.get(word, {}))
        if len(asked) <= _MAX_GUESSED and word.isalpha():
            others.update(_guesses(corpus, word, known=term in holding))
        others.update((form, ABBREVIATED) for pair in twins if term in pair for form in pair)
        offered[term] = {form: worth for form, worth in others.items() if form not in asked} | {
            term: 1.0
        }

    holding = corpus.holding({form for forms in offered.values() for form in forms})
    terms = []
    for term, forms in offered.items():
        weight = idf(holding.get(term, 0), corpus.size)
        # A commoner form says less than the word would have; a rarer one says no more.
        worth = {
            form: forms[form] * min(1.0, idf(holding[form], corpus.size) / weight)
            for form in sorted(forms.keys() & holding.keys(), key=lambda form: (-forms[form], form))
        }
        if worth:
            terms.append(Term(weight, worth))
    return terms


def _guesses(corpus: Corpus, word: str, *, known: bool) -> Iterator[tuple[str, float]]:
    if len(word) >= (4 if known else 3):
        yield from ((term, COMPLETED) for term in corpus.completions(word, _MAX_COMPLETIONS))
    if len(word) >= 4 and not known:
        yield from ((term, MISTYPED) for term in _repairs(corpus, word))


def _repairs(corpus: Corpus, word: str) -> list[str]:
    """One slip is forgiven, or two in a long word. A word of four letters must have the right letters."""
    slips, letters = 1 + (len(word) > 8), set(word)
    # Most words that the index lacks are spelled right, and this sieve spares them the import.
    near = {
        other: term
        for other, term in corpus.lookalikes(word, slips).items()
        if max(len(letters - set(other)), len(set(other) - letters))
        <= (slips if len(word) > 4 else 0)
    }
    if not near:
        return []
    from rapidfuzz.distance import OSA

    distances = {other: OSA.distance(word, other, score_cutoff=slips) for other in near}
    least = min(*distances.values(), slips)
    return sorted({near[other] for other in near if distances[other] == least})[:_MAX_REPAIRS]
