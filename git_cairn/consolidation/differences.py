"""What two near-duplicates differ in: nothing, their wording, or something that may matter. Pure."""

from __future__ import annotations

import re
from collections.abc import Iterable

from git_cairn.search.words import stem_words

_TOKEN = re.compile(r"[-+]?\d+(?:[.,:]\d+)*\w*|\w+(?:[./'’-]\w+)*[+#]*|[<>=]=?|!=|!(?=[\w(])")
_FILLER = frozenset(
    ("a", "an", "the", "that", "please", "just", "really", "note", "so", "is", "are", "we")
)
_SAME = {"because": "as", "since": "as", "as": "as"}
_NEGATION = re.compile(
    r"no|not|never|none|nothing|nor|neither|without|cannot|dont|avoid|stop|\w+n['’]t|!=?"
)
_QUANTITY = re.compile(
    r"[-+]?\d.*|[<>=]+|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|twenty|thirty|hundred|thousand"
    r"|once|twice|half|(?:milli)?seconds?|minutes?|hours?|days?|weeks?|months?|years?|hourly|daily|weekly|monthly"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)days?"
)
_OPPOSITES = (
    "before after, on off, true false, enable disable, enabled disabled, allow deny, allow forbid, allowed forbidden,"
    " include exclude, min max, minimum maximum, above below, more less, first last, read write, reads writes,"
    " add remove, increase decrease, required optional, public private, client server, staging production,"
    " must may, and or, old new, up down, to from, start end, accept reject, accepts rejects"
)


def contains(text: str, other: str) -> bool:
    """Whether `text` has every word of `other`, in some form and in order."""
    mine, theirs = _said(text), _said(other)
    if mine == theirs:
        return True
    term_of = stem_words([*mine, *theirs]) | _SAME
    remaining = map(term_of.__getitem__, mine)
    return all(term_of[word] in remaining for word in theirs)


def difference(one: str, other: str) -> str | None:
    """What keeps them from being merged without a person's eye; None if it is only their wording."""
    mine, theirs = _said(one), _said(other)
    if len(list(filter(_NEGATION.fullmatch, mine))) != len(
        list(filter(_NEGATION.fullmatch, theirs))
    ):
        return "a negation"
    if sorted(filter(_QUANTITY.fullmatch, mine)) != sorted(filter(_QUANTITY.fullmatch, theirs)):
        return "a number or a time"
    only_mine, only_theirs = set(mine) - set(theirs), set(theirs) - set(mine)
    if (
        only_mine
        and only_theirs
        and not (only_mine | only_theirs).isdisjoint([*_names(one), *_names(other)])
    ):
        return "a name"
    if any(_oppose(a, b) or _oppose(b, a) for a in only_mine for b in only_theirs):
        return "a word and its opposite"
    if (
        len(mine) == len(theirs)
        and sorted(mine) == sorted(theirs)
        and sum(map(str.__ne__, mine, theirs)) == 2
    ):
        return "two words that have changed places"
    return None


def _said(text: str) -> list[str]:
    return [word for word in _TOKEN.findall(text.casefold()) if word not in _FILLER]


def _names(text: str) -> Iterable[str]:
    """Identifiers, paths, and words with a capital that no sentence's start explains."""
    for match in _TOKEN.finditer(text):
        word, before = match[0], text[max(match.start() - 4, 0) : match.start()].rstrip(" ")
        opens = not before or before[-1] in ".!?:\n"
        if (
            re.search(r"[-_./\d]|.[A-Z]", word)
            or before.endswith("`")
            or (word[0].isupper() and not opens)
        ):
            yield word.casefold()


def _oppose(word: str, other: str) -> bool:
    prefixed = other in (
        f"{prefix}{word}" for prefix in ("un", "in", "im", "non", "non-", "dis", "de", "a")
    )
    return prefixed or f" {word} {other}," in f" {_OPPOSITES},"
