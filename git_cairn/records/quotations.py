"""Finding where some texts quote others, whatever the case and the punctuation."""

import re
from collections.abc import Iterable, Iterator, Sequence

Phrase = tuple[str, ...]
Span = tuple[int, int]

PHRASE_WORDS = 4
MIN_QUOTATION_BYTES = 20
"""Fewer letters than this in common, as in "in the case of", are taken for chance."""
MIN_WHOLE_BYTES = 6
"""A text that is shorter than a quotation is still found whole, down to this size."""

# Scripts that put no space between words count a character as a word.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
# In JSON and in a shell's strings, a line break is written `\n`.
_WORD = re.compile(rf"\\[nrt]|([{_UNSPACED}]|[^\W_{_UNSPACED}]+)")


def find_quotations(
    texts: Sequence[str], sources: Iterable[str], common: Iterable[str] = ()
) -> list[list[Span]]:
    """Return, for each text, the spans that quote a source. What a `common` text says is none."""
    words = [_split_words(text) for text in texts]
    present = {phrase for some in words for phrase in _iter_phrases(some, PHRASE_WORDS)}
    phrases: set[Phrase] = set()
    wholes: set[Phrase] = set()
    for source in map(_split_words, sources):
        size = _count_bytes(source)
        if len(source) > PHRASE_WORDS and size >= MIN_QUOTATION_BYTES:
            phrases |= present.intersection(_iter_phrases(source, PHRASE_WORDS))
        elif size >= MIN_WHOLE_BYTES:
            wholes.add(tuple(source))
    if not (phrases or wholes):
        return [[] for _ in texts]
    for public in map(_split_words, common):
        phrases.difference_update(_iter_phrases(public, PHRASE_WORDS))
        wholes.discard(tuple(public))
    return [
        _locate_runs(text, _find_runs(some, phrases, wholes))
        for text, some in zip(texts, words, strict=True)
    ]


def _split_words(text: str) -> list[str]:
    return [word.casefold() for word in _WORD.findall(text) if word]


def _count_bytes(words: Sequence[str]) -> int:
    return len("".join(words).encode(errors="replace"))


def _iter_phrases(words: Sequence[str], size: int) -> Iterator[Phrase]:
    return zip(*(words[start:] for start in range(size)), strict=False)


def _find_runs(words: Sequence[str], phrases: set[Phrase], wholes: set[Phrase]) -> list[Span]:
    """Return the stretches of words that are quoted, as positions in `words`."""
    runs = [
        (start, end)
        for start, end in _join_spans(_find_phrases(words, phrases, PHRASE_WORDS))
        if _count_bytes(words[start:end]) >= MIN_QUOTATION_BYTES
    ]
    for size in {len(whole) for whole in wholes}:
        runs += _find_phrases(words, wholes, size)
    return _join_spans(runs)


def _find_phrases(words: Sequence[str], phrases: set[Phrase], size: int) -> list[Span]:
    numbered = enumerate(_iter_phrases(words, size))
    return [(start, start + size) for start, phrase in numbered if phrase in phrases]


def _join_spans(spans: Iterable[Span]) -> list[Span]:
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(joined[-1][1], end))
        else:
            joined.append((start, end))
    return joined


def _locate_runs(text: str, runs: list[Span]) -> list[Span]:
    """Turn stretches of words into spans of the text."""
    if not runs:
        return []
    places = [match.span() for match in _WORD.finditer(text) if match[1]]
    spans = []
    for first, after in runs:
        end = places[after - 1][1]
        # A quotation that was cut short ends in part of a word.
        if after < len(places) and text.startswith("…", places[after][1]):
            end = places[after][1]
        spans.append((places[first][0], end))
    return spans
