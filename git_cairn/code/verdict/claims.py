"""What a memory's text states that code can bear out: names, literals, numbers and order."""

import re
from collections.abc import Collection, Iterable
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from git_cairn.code.syntax.statements import CONSTANTS
from git_cairn.code.verdict.words import find_stems

MAX_CHARACTERS = 20_000
MAX_OF_A_KIND = 100

IDENTIFIER = re.compile(r"[^\W\d]\w*")
_QUOTED = re.compile(
    r"""`([^`\n]{1,200})`|"([^"\n]{1,200})"|“([^”\n]{1,200})”|(?<!\w)'([^'\n]{1,200})'(?!\w)"""
)
# An option, a path or an extension, which is a literal even with no quotes around it.
_BARE_LITERAL = re.compile(r"(?<![\w./-])(?:--?|[./])[A-Za-z][\w./-]*\w|\b\w+://\S*[\w/]")
_PLACE = re.compile(r"(?<![\w./-])[\w./-]+\.\w+(?:::[\w.]+|:\d+(?:-\d+)?)")
_CODE_LIKE = re.compile(r"_|[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}|[a-z]{3}\d")
# Any word but one of small letters alone, which is most of a text, and a `(` or `=` after it.
_UNUSUAL_WORD = re.compile(r"\b(?![a-z]++\b(?![(=]))([^\W\d]\w*)([(=]?)")
_DIGIT = re.compile(r"\d")
_KEYWORD = re.compile(r"\b(\w+)=(?!=)")
_CARDINALS = "zero one two three four five six seven eight nine ten eleven twelve"
_NUMBER_WORDS = {word: number for number, word in enumerate(_CARDINALS.split())}
_NUMBER_WORDS |= {"once": 1, "twice": 2, "thrice": 3}
_NUMBER = re.compile(
    r"(?<![\w.])(0x[\da-f]+|0o[0-7]+|\d+(?:[,_]\d{3})*(?:\.\d+)*"
    rf"|(?:{'|'.join(_NUMBER_WORDS)})\b)"
    r"(?:[ -]?(%|[a-z]+))?",
    re.IGNORECASE,
)
# By what a number with this unit may be multiplied in code.
_SCALES = (
    (r"ms|millis(econds?)?", (0.001,)),
    (r"s|secs?|seconds?", (1000,)),
    (r"mins?|minutes?", (60, 60_000)),
    (r"h|hrs?|hours?", (60, 3600, 3_600_000)),
    (r"days?", (24, 86_400, 86_400_000)),
    (r"ki?b?", (1000, 1 << 10)),
    (r"mi?b", (1_000_000, 1 << 20)),
    (r"gi?b", (1_000_000_000, 1 << 30)),
    (r"%|percent", (0.01,)),
)
_ORDER_WORDS = {"before", "after", "afterwards", "then", "first", "last", "order", "precedes"}
_ABSOLUTE_WORDS = {"always", "never", "unconditionally", "regardless"}
_EXCLUSIVE_WORDS = {"only", "exactly", "solely"}
_EXCLUSIVE = re.compile(r"\b(?:only|exactly|solely) ((?:[^\s,;:]+ ?){1,3})", re.I)
_DENIAL = re.compile(
    r"(?:\b(?:no|not|never|without|instead of|rather than)|n['’]t) ((?:[^\s,;:]+ ?){1,3})", re.I
)


# These are in most code and most prose, so that both have one says little.
COMMON_NUMBERS = frozenset(("0", "1", "2"))


class Number(NamedTuple):
    phrase: str
    """As the memory has it, with the word that follows: "3 retries"."""
    values: frozenset[str]
    """The ways in which code may hold it: 5 s may be 5 or 5000."""

    @property
    def is_common(self) -> bool:
        return self.values <= COMMON_NUMBERS


class Claims:
    """What a memory's text states about some code, besides the name of its symbol.

    Each part is read when it is first asked for, since most memories need only a few.
    """

    def __init__(self, text: str, symbol: str | None = None) -> None:
        self._text = drop_places(text)
        self._own_names = (symbol or "").split(".")
        self._prose = self._text
        self._quoted_names: list[str] = []
        self._quoted_literals: list[str] = []
        if any(mark in self._text for mark in "`\"“'"):
            self._prose = _QUOTED.sub(" ", self._text)
            self._quoted_names, self._quoted_literals = _read_quotations(self._text)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Words that are beyond doubt written as code."""
        names = list(self._quoted_names)
        for word, opener in self._unusual_words:
            if opener or _CODE_LIKE.search(word):
                names.append(word)
        return tuple(self._drop_non_names(names))

    @cached_property
    def capitalized(self) -> list[str]:
        """Words such as "Markup" or "POST", which are names only if the code has them just so."""
        words = [word for word, _ in self._unusual_words if word[0].isupper() and len(word) > 1]
        return self._drop_non_names(word for word in words if word not in self.names)

    @cached_property
    def keywords(self) -> set[str]:
        """The names that are passed by name, as in `force=True`."""
        return set(_KEYWORD.findall(self._text))

    @cached_property
    def literals(self) -> list[str]:
        literals = [*self._quoted_literals, *_BARE_LITERAL.findall(self._prose)]
        return list(dict.fromkeys(literals))[:MAX_OF_A_KIND]

    @cached_property
    def numbers(self) -> list[Number]:
        if not (_DIGIT.search(self._text) or self._has_any(_NUMBER_WORDS)):
            return []
        return list(map(_read_number, islice(_NUMBER.finditer(self._text), MAX_OF_A_KIND)))

    @cached_property
    def constants(self) -> set[str]:
        return {CONSTANTS[word] for word in self._words if word in CONSTANTS}

    @cached_property
    def stems(self) -> frozenset[str]:
        """Those of all its words, with the parts of its names."""
        return frozenset().union(*map(find_stems, self._words))

    @cached_property
    def plain_stems(self) -> frozenset[str]:
        """Those of its words that are not names."""
        return frozenset().union(*map(find_stems, self._words.difference(self.names)))

    @cached_property
    def denied_stems(self) -> frozenset[str]:
        """Those that follow "not", "never" and the like."""
        return find_stems(" ".join(_DENIAL.findall(self._text)))

    @cached_property
    def exclusive_stems(self) -> frozenset[str]:
        """Those that follow "only"."""
        return find_stems(" ".join(_EXCLUSIVE.findall(self._text)))

    @property
    def states_order(self) -> bool:
        return self._has_any(_ORDER_WORDS)

    @property
    def is_exclusive(self) -> bool:
        return self._has_any(_EXCLUSIVE_WORDS)

    @property
    def is_absolute(self) -> bool:
        return self._has_any(_ABSOLUTE_WORDS)

    @cached_property
    def _words(self) -> set[str]:
        return set(IDENTIFIER.findall(self._text)).difference(self._own_names)

    @cached_property
    def _unusual_words(self) -> list[tuple[str, str]]:
        return _UNUSUAL_WORD.findall(self._prose)

    def _has_any(self, words: Collection[str]) -> bool:
        return any(word.lower() in words for word in self._words)

    def _drop_non_names(self, words: Iterable[str]) -> list[str]:
        names = [word for word in words if word not in CONSTANTS and word not in self._own_names]
        return list(dict.fromkeys(names))[:MAX_OF_A_KIND]


def drop_places(text: str) -> str:
    """Take out each place, such as `gateway.py:12`, which says only where the code is."""
    return _PLACE.sub(" ", text[:MAX_CHARACTERS])


def normalize_number(spelling: str) -> str:
    """Return one spelling for each value: `0x10`, `16L` and `16.0` are all "16"."""
    digits = spelling.lower().replace("_", "").replace(",", "").replace("'", "")
    try:
        if digits.startswith(("0x", "0o", "0b")):
            return _format_number(int(digits.rstrip("ul"), 0))
        return _format_number(float(re.sub(r"[a-df-z][a-z\d]*$", "", digits)))
    except (ValueError, OverflowError):
        return digits  # a version or an address, such as 1.2.3


def _format_number(value: float) -> str:
    return f"{value:.15g}"


def _read_quotations(text: str) -> tuple[list[str], list[str]]:
    """Return the names in backticks, and the literals in backticks or quotes."""
    names = []
    literals = []
    for match in _QUOTED.finditer(text):
        quotation = match[match.lastindex or 0].strip()
        if not (IDENTIFIER.fullmatch(quotation) and match[1]):
            literals.append(quotation)
        if match[1]:
            literals += [inner[2] or inner[4] for inner in _QUOTED.finditer(quotation)]
            names += _find_names(_QUOTED.sub(" ", quotation))
        elif IDENTIFIER.fullmatch(quotation) and _CODE_LIKE.search(quotation):
            names.append(quotation)
    return names, list(filter(None, literals))


def _find_names(code: str) -> list[str]:
    """Leave out a plain word before a dot: in `app.run`, `app` only says whose `run` it is."""
    return [
        match[0]
        for match in IDENTIFIER.finditer(code)
        if not code.startswith(".", match.end()) or _CODE_LIKE.search(match[0])
    ]


def _read_number(match: re.Match[str]) -> Number:
    spelling, unit = match[1].lower(), (match[2] or "").lower()
    value = normalize_number(str(_NUMBER_WORDS.get(spelling, spelling)))
    values = {value}
    for units, scales in _SCALES:
        if re.fullmatch(units, unit) and value.replace(".", "", 1).isdigit():
            values.update(_format_number(float(value) * scale) for scale in scales)
    is_noun = len(values) > 1 or find_stems(unit)
    phrase = match[0] if is_noun else match[1]
    return Number(phrase, frozenset(values))
