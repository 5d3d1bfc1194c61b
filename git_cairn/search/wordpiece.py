"""BERT's uncased tokenizer without the library, whose import alone would cost more than the rest of a search."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any
from unicodedata import category, normalize

MAX_WORD_LENGTH = 100
_HAN = (
    (0x3400, 0x4DBF),
    (0x4E00, 0x9FFF),
    (0xF900, 0xFAFF),
    (0x20000, 0x2A6DF),
    (0x2A700, 0x2CEAF),
    (0x2F800, 0x2FA1F),
)
_NORMALIZER = {
    "type": "BertNormalizer",
    "clean_text": True,
    "handle_chinese_chars": True,
    "lowercase": True,
}
_MODEL = {
    "type": "WordPiece",
    "continuing_subword_prefix": "##",
    "max_input_chars_per_word": MAX_WORD_LENGTH,
}


def fits(tokenizer: dict[str, Any]) -> bool:
    """Whether `pieces` does what this `tokenizer.json` describes."""
    normalizer = tokenizer.get("normalizer") or {}
    return (
        _NORMALIZER.items() <= normalizer.items()
        and normalizer.get("strip_accents") is not False
        and tokenizer.get("pre_tokenizer") == {"type": "BertPreTokenizer"}
        and all(tokenizer["model"].get(key) == value for key, value in _MODEL.items())
        and all(token["special"] for token in tokenizer.get("added_tokens", ()))
    )


def pieces(text: str, known: Callable[[str], bool]) -> Iterator[str]:
    """The tokens of `text`. A word that the vocabulary cannot spell gives none, as in model2vec."""
    for word in "".join(map(_spaced, normalize("NFD", text))).split():
        if len(word) <= MAX_WORD_LENGTH:
            yield from _spelled(word, known)


def _spaced(char: str) -> str:
    kind = category(char)
    if char in "\t\n\r":
        return " "
    if kind in ("Cc", "Cf", "Co", "Cs", "Mn") or char == "\ufffd":
        return ""
    if char.isascii():
        return char.lower() if char.isalnum() else f" {char} "
    return (
        f" {char} "
        if kind[0] == "P" or any(low <= ord(char) <= high for low, high in _HAN)
        else char.lower()
    )


def _spelled(word: str, known: Callable[[str], bool]) -> list[str]:
    found: list[str] = []
    while word:
        mark = "##" if found else ""
        end = next((end for end in range(len(word), 0, -1) if known(mark + word[:end])), 0)
        if not end:
            return []
        found.append(mark + word[:end])
        word = word[end:]
    return found
