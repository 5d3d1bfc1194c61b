"""Keeping somebody's text as text."""

from __future__ import annotations

import re

from git_cairn.errors import make_rejection

_ESCAPES = (
    r"\x1b\[[0-?]*[ -/]*[@-~]"  # colours and cursor movement
    r"|\x1b\][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\)"  # titles, links and the clipboard
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f]"  # control characters
    r"|[\u202a-\u202e\u2066-\u2069]"  # changes of writing direction
    r"|[\U000e0000-\U000e007f]"  # hidden tags
)
# The flags of England, Scotland and Wales, which are spelt with tags.
_FLAG = (
    r"(\U0001f3f4\U000e0067\U000e0062"
    r"(?:\U000e0065\U000e006e\U000e0067|\U000e0073\U000e0063\U000e0074"
    r"|\U000e0077\U000e006c\U000e0073)\U000e007f)"
)


def strip_controls(text: str) -> str:
    """Remove what a terminal would obey or a reader could not see. Tabs and newlines stay."""
    if text.replace("\n", "").replace("\t", "").isprintable():
        return text
    return re.sub(
        f"{_FLAG}|{_ESCAPES}", r"\1", text.replace("\u2028", "\n").replace("\u2029", "\n")
    )


def one_line(text: str, width: int | None = None) -> str:
    """Return the text on one line, cut to `width` characters if that is given."""
    line = " ".join(strip_controls(text).split())
    if width is None or len(line) <= width:
        return line
    return line[: width - 1].rstrip() + "…"


def estimate_tokens(text: str) -> int:
    """Return about how many tokens a language model makes of it."""
    return (len(text.encode(errors="replace")) + 3) // 4


def pluralize(number: int, noun: str, plural: str = "") -> str:
    """Return the number with its noun, as in `2 records`."""
    if number != 1:
        noun = plural or f"{noun}s"
    return f"{number:,} {noun}"


def decode(data: bytes) -> str:
    """Decode UTF-8 as editors save it: with or without a byte-order mark, with any line ending."""
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise make_rejection(
            "encoding", "this is not UTF-8; save it as UTF-8 and try again", line
        ) from None


def make_folder_pattern(folder: str) -> str:
    """Return a regular expression for the ways in which a text may spell a folder's full path.

    One on a Windows drive may have either slash, doubled backslashes as in JSON, any letter case,
    and Git Bash's `/c/` for `C:\\`.
    """
    if not re.match(r"[A-Za-z]:[\\/]", folder):
        return re.escape(folder)
    drive = folder[0]
    names = re.split(r"[\\/]+", folder[2:].rstrip("\\/"))
    rest = r"(?:/|\\{1,2})".join(map(re.escape, names))
    return f"(?i:(?:{drive}:|/{drive}){rest})"
