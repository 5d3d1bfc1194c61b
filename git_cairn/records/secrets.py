"""Likely secrets, found by their shape. This table runs on every write."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from git_cairn.errors import CairnError, Problem

_NAME = (
    r"(?:pass(?:word|wd|phrase)|(?<=_)(?-i:PASS)|pwd|secret(?:[_-]?(?:access[_-]?)?key)?"
    r"|(?:api|access|private)[_-]?key|token)"
)
# A word's edge would not do: a key may follow an underscore, a written-out `\n`, or a script that has no spaces.
_START = r"(?a)(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"
# Inside a JSON string or a shell's, a quote is escaped.
_QUOTE = r"(?:\\{0,3}[\"'])?"

# Kind, words of which the lower-cased text must hold one (most text holds none, and compiles nothing), pattern.
# Where a pattern has a group, the group alone is the secret.
SHAPES = (
    (
        "private-key",
        ("private key",),
        r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:(?:(?!-----BEGIN )[\s\S]){0,20000}?-----END [A-Z0-9 ]{0,40}-----"
        # One that is cut short has no end, and a listing or a diff may put a mark before each of its lines.
        r"|(?:(?:\s|\\[nr])++(?:\S{0,80}[→:|#>\t-] ?)?[A-Za-z0-9+/=]{16,})*)",
    ),
    (
        "aws-key",
        ("akia", "asia", "abia", "acca"),
        _START + r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}(?![A-Za-z0-9])",
    ),
    (
        "github-token",
        ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"),
        _START + r"gh[pousr]_[A-Za-z0-9]{30,}",
    ),
    ("github-token", ("github_pat_",), _START + r"github_pat_\w{22,}"),
    ("gitlab-token", ("glpat-",), _START + r"glpat-[\w-]{20,}"),
    ("slack-token", ("xox", "xapp-"), _START + r"(?:xox[abeoprs]|xapp)-\d[A-Za-z0-9-]{10,}"),
    (
        "slack-webhook",
        ("hooks.slack.com",),
        r"hooks\.slack\.com/(?:services|workflows)/([A-Za-z0-9/]{24,})",
    ),
    ("anthropic-key", ("sk-ant-",), _START + r"sk-ant-[\w-]{20,}"),
    ("openai-key", ("sk-",), _START + r"sk-(?:(?:proj|svcacct|admin)-[\w-]{20,}|[A-Za-z0-9]{20,})"),
    ("stripe-key", ("k_live_",), _START + r"[sr]k_live_[A-Za-z0-9]{16,}"),
    (
        "google-key",
        ("aiza", "gocspx-", "ya29."),
        _START + r"(?:AIza[\w-]{35,}|GOCSPX-[\w-]{20,}|ya29\.[\w-]{30,})",
    ),
    ("huggingface-token", ("hf_",), _START + r"hf_[A-Za-z0-9]{30,}"),
    ("npm-token", ("npm_",), _START + r"npm_[A-Za-z0-9]{36}(?![A-Za-z0-9])"),
    ("pypi-token", ("pypi-ag",), _START + r"pypi-Ag[\w-]{50,}"),
    ("jwt", ("eyj",), r"(?a)(?:(?<![\w-])|(?<=\\[nrt]))eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}"),
    (
        "url-password",
        ("://",),
        r"://[^\s/:@]{0,100}:([^\s/@]{1,200}(?:@[^\s/@\"',;]{1,200}){0,3})@[\w\[]",
    ),
    (
        "bearer-token",
        ("authorization",),
        rf"(?i)authorization{_QUOTE}: ?{_QUOTE}(?:bearer|basic) ([\w.~+/=-]{{16,}})",
    ),
    (
        "password",
        ("pass", "pwd", "secret", "key", "token"),
        rf"(?i){_NAME}{_QUOTE}[ \t]{{0,8}}(?::=|=>|=(?!=)|:(?!:))[ \t]{{0,8}}(?:\\{{1,3}}(?=[\"']))?"
        r"(\"[^\"\n]{4,200}\"|'[^'\n]{4,200}'|[^\s\"'`]{4,200})",
    ),
)
_GUESSED = ("url-password", "password")
_PLACEHOLDER = (
    r"(?i)^[$<{%\[(*.…]|^x+$|^(?:your|my)[_-]\D*$|^(?:none|null|true|false|undefined|string|bytes|required"
    r"|optional|pass|password|passwd|secret|token|redacted|example)$"
)
_CODE = r"^[A-Za-z_][\w.:]*[(\[<]|^[A-Za-z_]+(?:\.[A-Za-z_]+)+$|^[A-Z]+(?:_[A-Z]+)+$|^~?/|^\w+://"
_ID = r"^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$"


class Finding(NamedTuple):
    kind: str
    start: int
    end: int


class Rules(NamedTuple):
    """The table, with the user's own patterns and exceptions."""

    patterns: Sequence[str] = ()
    allowed: Sequence[str] = ()

    def find(self, text: str) -> list[Finding]:
        own = (
            Finding("custom", *match.span())
            for pattern in self.patterns
            for match in _compile(pattern, "pattern").finditer(text)
            if match[0]
        )
        return merge_findings(
            found
            for found in (*_by_shape(text), *own)
            if not self.allows(text[found.start : found.end])
        )

    def allows(self, value: str) -> bool:
        return any(_compile(pattern, "allow").search(value) for pattern in self.allowed)

    def redact(self, text: str) -> str:
        return redact_findings(text, self.find(text))

    def problems(self, text: str, line: int | None = None) -> list[Problem]:
        """One for each likely secret, at its line of the text or at `line`. None shows the value."""
        return [
            make_problem(found.kind, line or text.count("\n", 0, found.start) + 1)
            for found in self.find(text)
        ]


def make_problem(kind: str, line: int) -> Problem:
    return Problem(
        line, "secret", f"this looks like a secret ({kind}); remove it, or pass --redact"
    )


def merge_findings(findings: Iterable[Finding]) -> list[Finding]:
    """In order and without overlaps. Of those that start together, the first given names the kind."""
    kept: list[Finding] = []
    for found in sorted(findings, key=lambda found: found.start):
        if kept and found.start < kept[-1].end:
            kept[-1] = kept[-1]._replace(end=max(kept[-1].end, found.end))
        else:
            kept.append(found)
    return kept


def redact_findings(text: str, findings: Sequence[Finding]) -> str:
    pieces, position = [], 0
    for found in findings:
        pieces += [text[position : found.start], f"[REDACTED:{found.kind}]"]
        position = found.end
    return "".join(pieces) + text[position:]


def _by_shape(text: str) -> Iterator[Finding]:
    lowered = text.lower()
    for kind, words, pattern in SHAPES:
        if any(word in lowered for word in words):
            for match in re.finditer(pattern, text):
                start, end = match.span(match.lastindex or 0)
                if text[start] in "\"'":
                    start, end = start + 1, end - 1
                if kind not in _GUESSED or _is_a_value(match):
                    yield Finding(kind, start, end)


def _is_a_value(match: re.Match[str]) -> bool:
    """Whether what follows `password =` is the thing itself: not a placeholder, code or the rest of a sentence."""
    quoted = match[1][0] in "\"'"
    value = match[1][1:-1].rstrip("\\") if quoted else match[1].rstrip(".,;:)}]")
    lead = match[0][: match.start(1) - match.start()].lower()
    if len(value) < 3 or re.search(_PLACEHOLDER, value):
        return False
    if lead.startswith("://"):
        return True
    if not quoted and re.search(_CODE, value):
        return False
    if not lead.startswith(("pass", "pwd")):
        # `token` and `key` have many harmless senses, so the value must look generated as well.
        generated = (
            len(value) >= 12
            and " " not in value
            and bool(re.search(r"\d", value))
            and not value.isdigit()
        )
        return generated and not (lead.startswith("token") and re.search(_ID, value))
    return quoted or "=" in lead or not re.fullmatch(r"[^\W\d]+(?:[-'’/][^\W\d]+)*", value)


def _compile(pattern: str, setting: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise CairnError(
            f"cairn.secret.{setting} is not a regular expression ({error}); mend it in git config"
        ) from None
