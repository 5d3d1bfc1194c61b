"""The paths and symbols that each line of a document names."""

import re
from collections.abc import Iterator
from typing import NamedTuple

MAX_LINE_LENGTH = 5_000
MIN_NAME_LENGTH = 3

_SAYS_GONE = r"(?i)\b(?:(?:was|were|been) (?:removed|renamed|dropped|deleted)|no longer exists?)\b"
_URL = r"\b[a-z][a-z0-9+.-]{0,20}://\S+"
_TOKEN = r"[\w./@+-]+(?:(?:::|#)[\w.]+)*(?:\(|/?\*)?"
_FILE_NAME = r"[\w.@+-]*\.[A-Za-z][A-Za-z0-9]{0,9}|[A-Z][a-z]+file"
_SYMBOL = r"[A-Za-z_]\w*(?:(?:\.|::|#)[A-Za-z_]\w*)*"
# Prose has no words with an underscore or a capital inside.
_CODE_SHAPED = r"[A-Za-z0-9]_|_[A-Za-z0-9]|[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}"


class Mention(NamedTuple):
    line: int
    name: str
    may_be_path: bool
    words: tuple[str, ...]
    """The identifiers in it, if it may be a symbol: two for `Session.send`."""


def find_mentions(text: str, *, has_examples: bool) -> list[Mention]:
    """Return what each line names, unless the line says itself that something is gone.

    In a doc that `has_examples`, the symbols in a block of code are taken for the example's own.
    """
    mentions: dict[Mention, None] = {}
    is_fenced = False
    for number, row in enumerate(text.split("\n"), 1):
        if row.lstrip().startswith(("```", "~~~")):
            is_fenced = not is_fenced
            continue
        if re.search(_SAYS_GONE, row[:MAX_LINE_LENGTH]):
            continue
        is_example = has_examples and (is_fenced or row.startswith(("    ", "\t")))
        pieces = re.split("`+", re.sub(_URL, " ", row[:MAX_LINE_LENGTH]))
        for place, piece in enumerate(pieces):
            is_quoted = place % 2 == 1 and not is_fenced
            for token in re.findall(_TOKEN, piece):
                is_alone = is_quoted and piece.strip().startswith(token)
                for mention in _read_token(number, token, is_quoted, is_alone):
                    if is_quoted or not is_example:
                        mentions[mention] = None
                    elif mention.may_be_path:
                        mentions[mention._replace(words=())] = None
    return list(mentions)


def is_code_shaped(word: str) -> bool:
    return bool(re.search(_CODE_SHAPED, word))


def _read_token(line: int, token: str, is_quoted: bool, is_alone: bool) -> Iterator[Mention]:
    is_call = token.endswith("(")
    if token.endswith("*") and not token.endswith("/*") and is_quoted:
        return
    name = token.rstrip("(*").rstrip(".-").lstrip("@")
    path, separator, symbol = name.partition("::") if "::" in name else name.partition("#")
    if separator and ("/" in path or "." in path):
        yield from _read_token(line, path, is_quoted, is_alone)
        if separator == "::":
            yield from _read_token(line, symbol, is_quoted, is_alone)
        return
    if len(name) < MIN_NAME_LENGTH:
        return
    may_be_path = "/" in name or bool(re.fullmatch(_FILE_NAME, name))
    words: tuple[str, ...] = ()
    # Outside backticks, GitHub and JavaScript are no symbols.
    is_code = is_alone or is_call or "_" in name.strip("_") or (is_quoted and is_code_shaped(name))
    if is_code and re.fullmatch(_SYMBOL, name):
        words = tuple(re.findall(r"\w+", name))
    if may_be_path or words:
        yield Mention(line, name, may_be_path, words)
