"""What a memory's text states that code can bear out: names, literals, numbers and order."""

import re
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
# Any word but one of small letters alone, which is most of a text.
_UNUSUAL_WORD = re.compile(r"\b(?![a-z]+\b(?![(=]))[^\W\d]\w*")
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


class Claims(NamedTuple):
    names: tuple[str, ...]
    """Words that are beyond doubt written as code."""
    keywords: frozenset[str]
    """Those of them that are passed by name, as in `force=True`."""
    capitalized: frozenset[str]
    """Words such as "Markup" or "POST", which are names only if the code has them just so."""
    literals: tuple[str, ...]
    numbers: tuple[Number, ...]
    constants: frozenset[str]
    plain_stems: frozenset[str]
    """Those of its words that are not names."""
    stems: frozenset[str]
    """Those of all its words, with the parts of its names."""
    denied_stems: frozenset[str]
    """Those that follow "not", "never" and the like."""
    exclusive_stems: frozenset[str]
    """Those that follow "only"."""
    states_order: bool
    is_exclusive: bool
    is_absolute: bool


def read_claims(text: str, symbol: str | None = None) -> Claims:
    """Return what a memory's text states about some code, besides the name of its symbol."""
    text = drop_places(text)
    names, literals = _read_quotations(text)
    prose = _QUOTED.sub(" ", text)
    literals += _BARE_LITERAL.findall(prose)
    capitalized = set()
    for match in _UNUSUAL_WORD.finditer(prose):
        word = match[0]
        if _CODE_LIKE.search(word) or prose.startswith(("(", "="), match.end()):
            names.append(word)
        elif word[0].isupper() and len(word) > 1:
            capitalized.add(word)
    own_names = (symbol or "").split(".")
    words = [word for word in IDENTIFIER.findall(text) if word not in own_names]
    not_names = {*CONSTANTS, *own_names}
    vocabulary = {word.lower() for word in words}
    exclusions = [] if vocabulary.isdisjoint(_EXCLUSIVE_WORDS) else _EXCLUSIVE.findall(text)
    has_numbers = _DIGIT.search(text) or not vocabulary.isdisjoint(_NUMBER_WORDS)
    numbers = _NUMBER.finditer(text) if has_numbers else ()
    return Claims(
        names=tuple(name for name in dict.fromkeys(names) if name not in not_names)[:MAX_OF_A_KIND],
        keywords=frozenset(_KEYWORD.findall(text)),
        capitalized=frozenset(sorted(capitalized - not_names)[:MAX_OF_A_KIND]),
        literals=tuple(dict.fromkeys(literals))[:MAX_OF_A_KIND],
        numbers=tuple(map(_read_number, islice(numbers, MAX_OF_A_KIND))),
        constants=frozenset(CONSTANTS[word] for word in words if word in CONSTANTS),
        plain_stems=frozenset().union(*map(find_stems, set(words).difference(names))),
        stems=frozenset().union(*map(find_stems, words)),
        denied_stems=find_stems(" ".join(_DENIAL.findall(text))),
        exclusive_stems=find_stems(" ".join(exclusions)),
        states_order=not vocabulary.isdisjoint(_ORDER_WORDS),
        is_exclusive=bool(exclusions),
        is_absolute=not vocabulary.isdisjoint(_ABSOLUTE_WORDS),
    )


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
