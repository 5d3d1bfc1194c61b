"""Text as a reader will see it, and the way back from there to the text as it is stored."""

import re
import unicodedata
from collections.abc import Sequence

_HIDDEN = (
    # Colours and cursor movement, as bytes or as a log writes them out.
    r"(?:\x1b\[|\x9b|(?:\\e|\\033|\\x1[bB]|\\u001[bB]|\^\[)\[)[0-?]{0,64}[ -/]{0,4}[@-~]"
    r"|\x1b\][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\)"  # titles and links
    r"|\x1b[()][0-9A-Z]"  # the choice of a character set, which `tput sgr0` prints
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f]"
    # Unicode's default ignorable code points, such as the soft hyphen and the zero-width space.
    r"|[\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e"
    r"\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\U000e0000-\U000e0fff]"
)


def is_plain(text: str) -> bool:
    """Return whether a text is shown just as it is stored. It may say no to one that is."""
    if not (text.isascii() and text.replace("\n", "").replace("\t", "").isprintable()):
        return False
    return not any(mark in text for mark in ("\\e[", "33[", "1b[", "1B[", "^[["))


def fold_letters(text: str) -> str:
    """Return one spelling for characters that look alike, such as `：` and `:`."""
    return unicodedata.normalize("NFKD", text)


def reveal(text: str) -> str:
    """Return the text without what cannot be seen, and with its letters folded."""
    return fold_letters(re.sub(_HIDDEN, "", text))


def blank_hidden(text: str) -> str:
    """Return the text with spaces for what cannot be seen, so that no character moves."""
    return re.sub(_HIDDEN, lambda match: " " * len(match[0]), text)


def list_origins(text: str) -> Sequence[int]:
    """Return, for each character of `reveal(text)`, the place in `text` that it came from."""
    hidden_spans = [match.span() for match in re.finditer(_HIDDEN, text)]
    origins: list[int] = []
    position = 0
    for start, end in [*hidden_spans, (len(text), len(text))]:
        for place in range(position, start):
            origins += [place] * len(fold_letters(text[place]))
        position = end
    return origins
