"""Finds a definition without a parser: a line that looks like its head, and what is under it."""

from __future__ import annotations

import re

from git_cairn.records.anchor import Lines

_MAX_BLOCKS = 20
_KEYWORDS = (
    rb"def|class|module|function|func|fn|fun|struct|union|enum|trait|impl|interface|protocol"
    rb"|extension|object|record|namespace|mod|type|typealias|const|static|let|var|val|define"
)
_NOT_A_TYPE = (
    rb"(?!(?:return|if|elif|else|new|await|throw|raise|yield|assert|while|for|with|case|not|and|or"
    rb"|go|defer)\b)"
)
_TYPE = rb"%s\w[\w<>\[\],.:*&?~ \t]{0,200}?(?:[ \t*&]|::)" % _NOT_A_TYPE
_COMMENT = rb"^[ \t]*(?://|#[ \t#]|/?\*[ \t*]).*"
# Each has one group, for the name.
_HEADS = (
    # After a keyword: `def name`, `func (r Receiver) name`.
    rb"\b(?:%s)[ \t*]+(?:\([^()\n]{0,200}\)[ \t]*|<[^>\n]{0,80}> )?(?:\w{1,80}\.)?(?!(?:%s)\b)(\w+)"
    % (_KEYWORDS, _KEYWORDS),
    # An assignment near the margin: `name = …`.
    rb"^[ \t]{0,4}(?:[\w.]{1,80}\.)?(\w+)[ \t]*(?::[^=\n]{0,200})?=(?!=)",
    # After a type: `int name(…) {`, `int name = …`.
    rb"^[ \t]*%s(\w+)[ \t]*(?:=(?!=)|\{|(?:<[^>\n]{0,80}>)?\((?:[^;\n]{0,400}(?:$|\{|=>)))" % _TYPE,
    # A method: `name(…) {`, `name: function`.
    rb"^[ \t]*%s(\w+)[ \t]*(?:\([^;\n]{0,400}\{|: (?:async )?(?:function\b|\([^;\n]{0,200}=>))"
    % _NOT_A_TYPE,
    # A C function whose type is on the line above.
    rb"^(\w+)[ \t]*\([^;\n]{0,400}$",
)
_HEAD = re.compile(b"|".join((_COMMENT, *_HEADS)), re.MULTILINE)
_CONTINUATIONS = (b"{", b"}", b")", b"]", b"end")
_CONFLICT_MARKERS = (b"<<<<<<<", b"|||||||", b"=======", b">>>>>>>")


def find_defined_names(text: bytes) -> set[str]:
    return {match[match.lastindex].decode() for match in _HEAD.finditer(text) if match.lastindex}


def find_blocks(rows: list[bytes], name: str) -> list[Lines]:
    """Return the lines of whatever seems to define `name`."""
    word = name.encode(errors="replace")
    heads = [
        position
        for position, row in enumerate(rows)
        if word in row and name in find_defined_names(row)
    ]
    return [(head + 1, _find_last_row(rows, head) + 1) for head in heads[:_MAX_BLOCKS]]


def measure_indentation(row: bytes) -> int:
    return len(row) - len(row.lstrip())


def _find_last_row(rows: list[bytes], head: int) -> int:
    head_depth = measure_indentation(rows[head])
    last = head
    for position in range(head + 1, len(rows)):
        row = rows[position].strip()
        if not row or row.startswith(_CONFLICT_MARKERS):
            continue
        depth = measure_indentation(rows[position])
        if depth < head_depth or (depth == head_depth and not row.startswith(_CONTINUATIONS)):
            break
        last = position
    return last
