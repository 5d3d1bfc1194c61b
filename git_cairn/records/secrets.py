"""Finding likely secrets in a text, as it will be shown. This runs on every write."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from git_cairn.errors import NO_LINE, CairnError, Problem
from git_cairn.records import shown_text
from git_cairn.records.passwords import PASSWORD_SHAPES, is_password
from git_cairn.records.secret_shapes import KEY_SHAPES, Shape

SHAPES = KEY_SHAPES + PASSWORD_SHAPES
# How far a secret can reach from an excerpt that holds some of it.
MAX_KEY_LENGTH = 20_000
_MAX_REACH_IN_LINE = 2_000


class Finding(NamedTuple):
    kind: str
    start: int
    end: int


class Rules(NamedTuple):
    """The built-in shapes, with the user's own patterns and exceptions."""

    patterns: Sequence[str] = ()
    allowed: Sequence[str] = ()

    @classmethod
    def read(cls, list_values: Callable[[str], Sequence[str]]) -> Rules:
        """Return the user's rules, given `Settings.all`."""
        return cls(list_values("secret.pattern"), list_values("secret.allow"))

    def find(self, text: str) -> list[Finding]:
        if shown_text.is_plain(text):
            return merge_findings(self._find_all(text))
        findings = find_as_shown(text, self._find_all)
        # A key may be in a part that is not shown, such as a link's address. Or only a colour may
        # part it from the word before it.
        findings += self._find_keys(text)
        findings += self._find_keys(shown_text.blank_hidden(text))
        return merge_findings(findings)

    def allows(self, value: str) -> bool:
        return any(_compile(pattern, "allow").search(value) for pattern in self.allowed)

    def redact(self, text: str) -> str:
        return redact_findings(text, self.find(text))

    def redact_in_place(self, text: str) -> str:
        """Redact a file's text so that each of its other lines keeps its number."""
        return redact_findings(text, self.find(text), keep_lines=True)

    def redact_excerpt(self, before: str, excerpt: str, after: str) -> str:
        """Redact a piece of a text, though a secret's label or its other half is outside it."""
        # Only a private key goes on from one line to the next.
        if "-----BEGIN " not in before + excerpt:
            before = before[-_MAX_REACH_IN_LINE:].rpartition("\n")[2]
            after = after[:_MAX_REACH_IN_LINE].partition("\n")[0]
        inside = []
        for finding in self.find(before + excerpt + after):
            start = max(finding.start - len(before), 0)
            end = min(finding.end - len(before), len(excerpt))
            if start < end:
                inside.append(Finding(finding.kind, start, end))
        return redact_findings(excerpt, inside)

    def problems(self, text: str) -> list[Problem]:
        """Return a problem for each likely secret, without its value."""
        has_lines = "\n" in text
        problems = []
        for finding in self.find(text):
            line = text.count("\n", 0, finding.start) + 1 if has_lines else NO_LINE
            problems.append(make_problem(finding.kind, line))
        return problems

    def _find_all(self, text: str) -> list[Finding]:
        passwords = [
            _locate_value(shape, match)
            for shape, match in _iter_matches(PASSWORD_SHAPES, text)
            if is_password(shape, match)
        ]
        return self._find_keys(text) + self._drop_allowed(text, passwords)

    def _find_keys(self, text: str) -> list[Finding]:
        findings = [_locate_value(shape, match) for shape, match in _iter_matches(KEY_SHAPES, text)]
        for pattern in self.patterns:
            matches = _compile(pattern, "pattern").finditer(text)
            findings += [Finding("custom", *match.span()) for match in matches if match[0]]
        return self._drop_allowed(text, findings)

    def _drop_allowed(self, text: str, findings: list[Finding]) -> list[Finding]:
        return [item for item in findings if not self.allows(text[item.start : item.end])]


def find_as_shown(text: str, find: Callable[[str], list[Finding]]) -> list[Finding]:
    """Search the text as a reader will see it, and return the findings' places in `text`."""
    findings = find(shown_text.reveal(text))
    if not findings:
        return []
    origins = shown_text.list_origins(text)
    return [Finding(kind, origins[start], origins[end - 1] + 1) for kind, start, end in findings]


def make_problem(kind: str, line: int) -> Problem:
    message = f"this looks like a secret ({kind}); remove it, or pass --redact"
    return Problem(line, "secret", message)


def merge_findings(findings: Iterable[Finding]) -> list[Finding]:
    """Return the findings in order and without overlaps. The first at a place names its kind."""
    merged: list[Finding] = []
    for finding in sorted(findings, key=lambda finding: finding.start):
        if merged and finding.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(merged[-1].end, finding.end))
        else:
            merged.append(finding)
    return merged


def redact_findings(text: str, findings: Sequence[Finding], *, keep_lines: bool = False) -> str:
    pieces = []
    position = 0
    for finding in findings:
        pieces += [text[position : finding.start], f"[REDACTED:{finding.kind}]"]
        if keep_lines:
            pieces.append("\n" * text.count("\n", finding.start, finding.end))
        position = finding.end
    return "".join(pieces) + text[position:]


def _iter_matches(shapes: Iterable[Shape], text: str) -> Iterator[tuple[Shape, re.Match[str]]]:
    lowered = text.lower()
    for shape in shapes:
        _, words, pattern = shape
        if any(map(lowered.__contains__, words)):
            for match in re.finditer(pattern, text):
                yield shape, match


def _locate_value(shape: Shape, match: re.Match[str]) -> Finding:
    kind = shape[0]
    start, end = match.span(match.lastindex or 0)
    if match.string[start] in "\"'":
        return Finding(kind, start + 1, end - 1)
    return Finding(kind, start, end)


def _compile(pattern: str, setting: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise CairnError(
            f"cairn.secret.{setting} is not a regular expression ({error}); mend it in git config"
        ) from None
