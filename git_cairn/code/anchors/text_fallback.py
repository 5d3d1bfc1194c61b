"""Finds a definition without a parser: a line that looks like its head, and what is indented under it."""

from __future__ import annotations

import re

from git_cairn.records.anchor import Lines

_KEYWORDS = (
    rb"def|class|module|function|func|fn|fun|struct|union|enum|trait|impl|interface|protocol|extension|object|record"
    rb"|namespace|mod|type|typealias|const|static|let|var|val|define"
)
_NOT_A_TYPE = rb"(?!(?:return|if|elif|else|new|await|throw|raise|yield|assert|while|for|with|case|not|and|or|go|defer)\b)"
_TYPE = rb"%s\w[\w<>\[\],.:*&?~ \t]{0,200}?(?:[ \t*&]|::)" % _NOT_A_TYPE
_HEADS = (
    rb"\b(?:%s)[ \t*]+(?:\([^()\n]{0,200}\)[ \t]*|<[^>\n]{0,80}> )?(?:\w{1,80}\.)?(?!(?:%s)\b)(\w+)"
    % (_KEYWORDS, _KEYWORDS),
    rb"^[ \t]{0,4}(?:[\w.]{1,80}\.)?(\w+)[ \t]*(?::[^=\n]{0,200})?=(?!=)",
    rb"^[ \t]*%s(\w+)[ \t]*(?:=(?!=)|\{|(?:<[^>\n]{0,80}>)?\((?:[^;\n]{0,400}(?:$|\{|=>)))" % _TYPE,
    rb"^[ \t]*%s(\w+)[ \t]*(?:\([^;\n]{0,400}\{|: (?:async )?(?:function\b|\([^;\n]{0,200}=>))"
    % _NOT_A_TYPE,
    rb"^(\w+)[ \t]*\([^;\n]{0,400}$",
)
_HEAD = re.compile(rb"^[ \t]*(?://|#[ \t#]|/?\*[ \t*]).*|" + b"|".join(_HEADS), re.MULTILINE)
_CLOSERS = (b"}", b")", b"]", b"end")
_CONFLICT_MARKERS = (b"<<<<<<<", b"|||||||", b"=======", b">>>>>>>")


def defined_names(text: bytes) -> set[str]:
    return {found[found.lastindex].decode() for found in _HEAD.finditer(text) if found.lastindex}


def blocks(rows: list[bytes], name: str) -> list[Lines]:
    """The lines of whatever seems to define `name`."""
    word = name.encode(errors="replace")
    heads = [n for n, row in enumerate(rows) if word in row and name in defined_names(row)]
    return [(head + 1, _end(rows, head) + 1) for head in heads[:20]]


def indentation(row: bytes) -> int:
    return len(row) - len(row.lstrip())


def _end(rows: list[bytes], head: int) -> int:
    last, depth = head, indentation(rows[head])
    for number in range(head + 1, len(rows)):
        row = rows[number].strip()
        if not row or row.startswith(_CONFLICT_MARKERS):
            continue
        if indentation(rows[number]) <= depth and not row.startswith((b"{", *_CLOSERS)):
            break
        if indentation(rows[number]) < depth:
            break
        last = number
    return last
