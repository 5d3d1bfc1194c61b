"""What two near-duplicates differ in: nothing, their wording, or what may matter. Pure."""

from __future__ import annotations

import re
from collections.abc import Iterator

from git_cairn.search.words import stem_words

_TOKEN = re.compile(r"[-+]?\d+(?:[.,:]\d+)*\w*|\w+(?:[./'’-]\w+)*[+#]*|[<>=]=?|!=|!(?=[\w(])")
_FILLER = frozenset(
    ("a", "an", "the", "that", "please", "just", "really", "note", "so", "is", "are", "we")
)
_SYNONYMS = {"because": "as", "since": "as", "as": "as"}
_NEGATION = re.compile(
    r"no|not|never|none|nothing|nor|neither|without|cannot|dont|avoid|stop|\w+n['’]t|!=?"
)
_QUANTITY = re.compile(
    r"[-+]?\d.*|[<>=]+|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
    r"|twenty|thirty|hundred|thousand|once|twice|half"
    r"|(?:milli)?seconds?|minutes?|hours?|days?|weeks?|months?|years?|hourly|daily|weekly|monthly"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)days?"
)
_OPPOSITES = (
    "before after, on off, true false, enable disable, enabled disabled, allow deny, allow forbid,"
    " allowed forbidden, include exclude, min max, minimum maximum, above below, more less,"
    " first last, read write, reads writes, add remove, increase decrease, required optional,"
    " public private, client server, staging production, must may, and or, old new, up down,"
    " to from, start end, accept reject, accepts rejects"
)
_NEGATING_PREFIXES = ("un", "in", "im", "non", "non-", "dis", "de", "a")


def contains(text: str, other: str) -> bool:
    """Say whether `text` has every word of `other`, in some form and in order."""
    words = _split_words(text)
    other_words = _split_words(other)
    if words == other_words:
        return True
    stems = stem_words([*words, *other_words]) | _SYNONYMS
    # `in` consumes the iterator, so each word is looked for only after the one before it.
    remaining = (stems[word] for word in words)
    return all(stems[word] in remaining for word in other_words)


def find_difference(text: str, other: str) -> str | None:
    """Name what a person must judge before two texts are merged. None if it is only wording."""
    words = _split_words(text)
    other_words = _split_words(other)
    if len(_filter_words(_NEGATION, words)) != len(_filter_words(_NEGATION, other_words)):
        return "a negation"
    if _filter_words(_QUANTITY, words) != _filter_words(_QUANTITY, other_words):
        return "a number or a time"

    only_here = set(words) - set(other_words)
    only_there = set(other_words) - set(words)
    names = {*_iter_names(text), *_iter_names(other)}
    if only_here and only_there and names & (only_here | only_there):
        return "a name"
    for word in only_here:
        if any(_is_opposite(word, rival) or _is_opposite(rival, word) for rival in only_there):
            return "a word and its opposite"
    if _is_swap(words, other_words):
        return "two words that have changed places"
    return None


def _split_words(text: str) -> list[str]:
    return [word for word in _TOKEN.findall(text.casefold()) if word not in _FILLER]


def _filter_words(pattern: re.Pattern[str], words: list[str]) -> list[str]:
    return sorted(word for word in words if pattern.fullmatch(word))


def _iter_names(text: str) -> Iterator[str]:
    """Yield identifiers, paths, and words with a capital that no sentence's start explains."""
    for match in _TOKEN.finditer(text):
        word = match[0]
        before = text[max(match.start() - 4, 0) : match.start()].rstrip(" ")
        opens_sentence = not before or before[-1] in ".!?:\n"
        is_code = re.search(r"[-_./\d]|.[A-Z]", word) or before.endswith("`")
        if is_code or (word[0].isupper() and not opens_sentence):
            yield word.casefold()


def _is_opposite(word: str, other: str) -> bool:
    if any(other == prefix + word for prefix in _NEGATING_PREFIXES):
        return True
    return f"{word} {other}" in _OPPOSITES.split(", ")


def _is_swap(words: list[str], other_words: list[str]) -> bool:
    if sorted(words) != sorted(other_words):
        return False
    return sum(word != other for word, other in zip(words, other_words, strict=True)) == 2
