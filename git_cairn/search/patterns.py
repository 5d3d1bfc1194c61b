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
MAX_SECONDS = 2.0

Matcher = Callable[[Sequence[str]], list[int]]
"""Returns the positions of the texts that match."""


def match_exact(query: str) -> Matcher:
    if query == query.lower():
        return _match_each(lambda text: query in text.lower())
    return _match_each(lambda text: query in text)


def match_phrase(query: str) -> Matcher:
    """Match whole words in any case, for a query of which nothing is indexed: `to be`, `=>`."""
    pattern = r"\s+".join(map(re.escape, query[:MAX_PATTERN_LENGTH].split()))
    if pattern[:1].isalnum():
        pattern = rf"\b{pattern}"
    if pattern[-1:].isalnum():
        pattern = rf"{pattern}\b"
    return _match_each(re.compile(pattern, re.IGNORECASE).search)


def match_regex(pattern: str) -> Matcher:
    if len(pattern) > MAX_PATTERN_LENGTH:
        raise WrongUsage(f"the regex is longer than {MAX_PATTERN_LENGTH:,} characters; shorten it")
    letters = re.sub(r"\\.|\(\?P", "", pattern)
    flags = re.MULTILINE
    if letters == letters.lower():
        flags |= re.IGNORECASE
    try:
        with warnings.catch_warnings(action="error"):
            re.compile(pattern, flags)
    except (re.error, OverflowError, RecursionError, ValueError, Warning) as error:
        remedy = "write it in Python's syntax, or use -F for exact text"
        raise WrongUsage(f"bad regex: {error}; {remedy}") from None
    return lambda texts: _scan_in_subprocess(pattern, flags, texts)


def _match_each(matches: Callable[[str], object]) -> Matcher:
    return lambda texts: [position for position, text in enumerate(texts) if matches(text)]


def _scan_in_subprocess(pattern: str, flags: int, texts: Sequence[str]) -> list[int]:
    # A signal could stop `re` only in the main thread, and the servers search in others.
    argv = [sys.executable, "-I", "-S", os.path.join(os.path.dirname(__file__), "scan.py")]
    request = json.dumps([pattern, flags, texts]).encode()
    try:
        done = subprocess.run(
            argv, input=request, capture_output=True, timeout=MAX_SECONDS, check=True
        )
    except subprocess.SubprocessError:
        raise CairnError(
            "the regex took too long and was stopped; simplify it (nested repeats such as (a+)+"
            " are the usual cause), or use -F for exact text"
        ) from None
    return list(json.loads(done.stdout))
