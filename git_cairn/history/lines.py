"""Lines of code as hashes, so that a line is recognised wherever it moves and however it is laid
out."""

from collections.abc import Iterable
from zlib import crc32

# What formatters add, drop and swap.
_LAYOUT = b" \t\r\f\"',;(){}\\\xef\xbb\xbf"
# A shorter line, such as `*/` or `fi`, could have come from any commit.
MIN_LENGTH = 3
NO_LINE = 0


def strip_layout(code: bytes) -> bytes:
    return code.translate(None, _LAYOUT)


def hash_lines(text: str) -> list[int]:
    """Return a hash for each line of the text, with NO_LINE for those that say too little."""
    stripped = strip_layout(text.encode(errors="replace")).split(b"\n")
    return [hash_line(line) for line in stripped]


def hash_line(stripped: bytes) -> int:
    return crc32(stripped) if len(stripped) >= MIN_LENGTH else NO_LINE


def subtract(lines: Iterable[int], others: Iterable[int]) -> set[int]:
    """Return the lines that are not among the others."""
    return set(lines).difference(others, [NO_LINE])
