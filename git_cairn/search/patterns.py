"""Exact and regular-expression matching. Both ignore case unless the query has a capital letter."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
import warnings
from collections.abc import Callable, Sequence

from git_cairn.errors import CairnError, WrongUsage

MAX_PATTERN_LENGTH = 1000
PATIENCE = 2.0

Matcher = Callable[[Sequence[str]], list[int]]
"""Gives the places of the texts that match."""


def match_exact(wanted: str) -> Matcher:
    if wanted == wanted.lower():
        return lambda texts: [place for place, text in enumerate(texts) if wanted in text.lower()]
    return lambda texts: [place for place, text in enumerate(texts) if wanted in text]


def match_phrase(wanted: str) -> Matcher:
    """Whole words in any case: for a query of which nothing is indexed, such as `to be` or `=>`."""
    said = r"\s+".join(map(re.escape, wanted[:MAX_PATTERN_LENGTH].split()))
    before, after = (r"\b" if end.isalnum() else "" for end in (said[:1], said[-1:]))
    search = re.compile(before + said + after, re.IGNORECASE).search
    return lambda texts: [place for place, text in enumerate(texts) if search(text)]


def match_regex(pattern: str) -> Matcher:
    if len(pattern) > MAX_PATTERN_LENGTH:
        raise WrongUsage(f"the regex is longer than {MAX_PATTERN_LENGTH:,} characters; shorten it")
    letters = re.sub(r"\\.|\(\?P", "", pattern)
    flags = re.MULTILINE | (re.IGNORECASE if letters == letters.lower() else 0)
    try:
        with warnings.catch_warnings(action="error"):
            re.compile(pattern, flags)
    except (re.error, OverflowError, RecursionError, ValueError, Warning) as error:
        raise WrongUsage(
            f"bad regex: {error}; write it in Python's syntax, or use -F for exact text"
        ) from None
    return lambda texts: _scanned(pattern, flags, texts)


def _scanned(pattern: str, flags: int, texts: Sequence[str]) -> list[int]:
    # A signal could stop `re` only in the main thread, and the servers search in others.
    argv = [sys.executable, "-I", "-S", os.path.join(os.path.dirname(__file__), "scan.py")]
    asked = json.dumps([pattern, flags, texts]).encode()
    try:
        done = subprocess.run(argv, input=asked, capture_output=True, timeout=PATIENCE, check=True)
    except subprocess.SubprocessError:
        remedy = "simplify it (nested repeats such as (a+)+ are the usual cause), or use -F for exact text"
        raise CairnError(f"the regex took too long and was stopped; {remedy}") from None
    return list(json.loads(done.stdout))
