"""The words of a question, and which commits have them."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from git_cairn.history.index import History
from git_cairn.search.words import ABBREVIATIONS, EVERYDAY, split_words, stem_words

MAX_WORDS = 24
# Of a longer question, the start and the end are read: the middle is usually something pasted.
MAX_QUESTION_LENGTH = 1_200
# A word that more commits have is looked up in the newest of them only.
MAX_POSTINGS = 3_000
# In a short history every word is rare. Rarity is judged as if there were this many commits.
MIN_CORPUS_SIZE = 200
EVERYDAY_WEIGHT = 0.3
# A word that no commit has shows that a question is about something else, but only in a history
# that is long enough to have used most words.
UNKNOWN_WEIGHT = 0.3
FULL_VOCABULARY_SIZE = 3_000
# What a word counts for outside the subject. A long body or patch has many words by chance.
BODY_WEIGHT = 0.7
CODE_WEIGHT = 0.5

Shares = Mapping[int, float]
"""A value from 0 to 1 for each commit, by number. A missing one is 0."""


class Word(NamedTuple):
    text: str
    """Empty for a word that no commit has."""
    root: str
    """The start that the word shares with its other forms."""
    is_telling: bool
    """False for a word that people say whatever the subject."""


class Term(NamedTuple):
    """A word, and the commits that have it. Commits of other branches may be among them."""

    word: Word
    weight: float
    in_subject: set[int]
    in_message: set[int]
    in_code: set[int]


class Match(NamedTuple):
    """How well some commits, taken together, match a question."""

    share: float
    """Of the weight of all the question's words."""
    weight: float
    """In units of a word that only one commit has."""
    word_count: int
    """How many of the telling words their messages have."""
    subject_count: int
    code_count: int
    """How many of those their subjects have, and the code that they changed."""


def split_question(text: str) -> list[Word]:
    """Return the distinct words of a question."""
    if len(text) > MAX_QUESTION_LENGTH:
        half = MAX_QUESTION_LENGTH // 2
        text = f"{text[:half]}\n{text[-half:]}"
    asked = [word for word in split_words(text, asking=True) if "." not in word]
    if not asked:
        return []
    everyday = EVERYDAY.split()
    stem_of = stem_words([*asked, *everyday])
    everyday_stems = {stem_of[word] for word in everyday}
    distinct = []
    for stem, word in {stem_of[word]: word for word in asked}.items():
        is_telling = stem not in everyday_stems and not (word.isascii() and len(word) < 2)
        # A stem may end in a letter that the word lacks, as "retri" does.
        root = stem if word.startswith(stem) and not stem.endswith("i") else stem[:-1]
        distinct.append(Word(word, root, is_telling))
    distinct.sort(key=lambda word: not word.is_telling)
    return distinct[:MAX_WORDS]


def look_up_terms(
    history: History, words: Iterable[Word], *, is_thorough: bool = False
) -> list[Term]:
    """Return a term for each word. Only a thorough search finds every commit for a common word."""
    size = max(history.view.size, MIN_CORPUS_SIZE)
    limit = len(history.view.members) if is_thorough else MAX_POSTINGS
    terms = []
    for word in words:
        spellings = _list_spellings(word.text)
        in_subject = history.db.find_words(spellings, "subject", limit)
        in_message, in_code = in_subject, set[int]()
        if word.is_telling or is_thorough:
            in_message = in_subject | history.db.find_words(spellings, "body", limit)
            in_code = history.db.find_words(spellings, "code", limit)
        weight = math.log(1 + size / (1 + max(len(in_message), len(in_code) // 4)))
        if not word.is_telling:
            weight *= EVERYDAY_WEIGHT
        if not (in_message or in_code):
            weight *= min(1.0, UNKNOWN_WEIGHT + size / FULL_VOCABULARY_SIZE)
        terms.append(Term(word, weight, in_subject, in_message, in_code))
    return terms


def keep_known_words(terms: Iterable[Term]) -> list[Word]:
    """Return the words in a form that is safe to save: one that no commit has may be a secret."""
    words = []
    for term in terms:
        if term.in_message or term.in_code:
            words.append(term.word)
        else:
            words.append(Word("", "", term.word.is_telling))
    return words


def sum_shares(groups: Iterable[tuple[float, Iterable[int]]]) -> Shares:
    """Return, for each commit, the share of the total weight that the groups it is in have."""
    weighted = list(groups)
    total = sum(weight for weight, _ in weighted) or 1.0
    shares: dict[int, float] = defaultdict(float)
    for weight, numbers in weighted:
        share = weight / total
        for number in numbers:
            shares[number] += share
    return shares


def measure_match(history: History, terms: Sequence[Term], numbers: Collection[int]) -> Match:
    weight = 0.0
    word_count = subject_count = code_count = 0
    for term in terms:
        if term.word.is_telling and not term.in_message.isdisjoint(numbers):
            word_count += 1
            subject_count += not term.in_subject.isdisjoint(numbers)
            code_count += not term.in_code.isdisjoint(numbers)
        if not term.in_subject.isdisjoint(numbers):
            weight += term.weight
        elif not term.in_message.isdisjoint(numbers):
            weight += BODY_WEIGHT * term.weight
        elif not term.in_code.isdisjoint(numbers):
            weight += CODE_WEIGHT * term.weight
    total = sum(term.weight for term in terms) or 1.0
    unit = math.log(max(len(history.view.members), MIN_CORPUS_SIZE))
    return Match(weight / total, weight / unit, word_count, subject_count, code_count)


def _list_spellings(word: str) -> list[str]:
    if not word:
        return []
    spellings = [word]
    if word in ABBREVIATIONS:
        for pair in map(str.split, ABBREVIATIONS.split(",")):
            if word in pair:
                spellings += [other for other in pair if other != word]
    return spellings
