"""The indexed terms that may stand for a word of a query: itself, a repair, a completion."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from git_cairn.search import tables
from git_cairn.search.corpus import Corpus
from git_cairn.search.ranking import Term, idf
from git_cairn.search.words import ABBREVIATIONS, stem_words

MAX_WORDS = 64
# What each other form is worth, beside the word itself.
ABBREVIATED = 0.8
MISTYPED = 0.8
COMPLETED = 0.5
_MAX_COMPLETIONS = 6
_MAX_REPAIRS = 3
# Past this many words, one that is mistyped hardly changes the result.
_MAX_GUESSED = 16


def expand_words(corpus: Corpus, words: Sequence[str]) -> list[Term]:
    """Return a term for each distinct word that has a form in the index, in order."""
    pairs = [pair.split() for pair in ABBREVIATIONS.split(",")]
    term_of = stem_words([*words, *(word for pair in pairs for word in pair)])
    synonyms = [[term_of[word] for word in pair] for pair in pairs]
    word_of = {term_of[word]: word for word in words}
    frequencies = corpus.count_documents(word_of)
    if len(word_of) > MAX_WORDS:
        rarest = set(sorted(frequencies, key=frequencies.__getitem__)[:MAX_WORDS])
        word_of = {term: word for term, word in word_of.items() if term in rarest}

    forms_of: dict[str, dict[str, float]] = {}
    for term, word in word_of.items():
        others: dict[str, float] = {}
        if len(word_of) <= _MAX_GUESSED and word.isalpha():
            others |= _guess_forms(corpus, word, is_indexed=term in frequencies)
        for pair in synonyms:
            if term in pair:
                others |= dict.fromkeys(pair, ABBREVIATED)
        forms_of[term] = {form: worth for form, worth in others.items() if form not in word_of}
        forms_of[term][term] = 1.0
    return _weigh_forms(corpus, forms_of)


def _weigh_forms(corpus: Corpus, forms_of: Mapping[str, Mapping[str, float]]) -> list[Term]:
    frequencies = corpus.count_documents({form for forms in forms_of.values() for form in forms})
    terms = []
    for term, forms in forms_of.items():
        weight = idf(frequencies.get(term, 0), corpus.size)
        worths = {}
        for form, worth in sorted(forms.items(), key=lambda pair: (-pair[1], pair[0])):
            if form in frequencies:
                # A commoner form says less than the word would have; a rarer one says no more.
                worths[form] = worth * min(1.0, idf(frequencies[form], corpus.size) / weight)
        if worths:
            terms.append(Term(weight, worths))
    return terms


def _guess_forms(corpus: Corpus, word: str, *, is_indexed: bool) -> dict[str, float]:
    forms: dict[str, float] = {}
    shortest_completed = 4 if is_indexed else 3
    if len(word) >= shortest_completed:
        completions = tables.list_completions(corpus.store, word, _MAX_COMPLETIONS)
        forms |= dict.fromkeys(completions, COMPLETED)
    if len(word) >= 4 and not is_indexed:
        forms |= dict.fromkeys(_find_repairs(corpus, word), MISTYPED)
    return forms


def _find_repairs(corpus: Corpus, word: str) -> list[str]:
    """Return the terms of the words that are one typo away, or two from a long word."""
    typos = 2 if len(word) > 8 else 1
    # A word of four letters must have the right letters.
    wrong_letters = typos if len(word) > 4 else 0
    letters = set(word)
    # Most words that the index lacks are spelled right, and this sieve spares them the import.
    term_of = {
        other: term
        for other, term in tables.find_lookalikes(corpus.store, word, typos).items()
        if max(len(letters - set(other)), len(set(other) - letters)) <= wrong_letters
    }
    if not term_of:
        return []
    from rapidfuzz.distance import OSA

    distances = {other: OSA.distance(word, other, score_cutoff=typos) for other in term_of}
    least = min(*distances.values(), typos)
    closest = {term for other, term in term_of.items() if distances[other] == least}
    return sorted(closest)[:_MAX_REPAIRS]
