"""What speaks for each commit as the explanation of a task.

`code_signals.py` adds what speaks for it at a read or an edit, and `precedent.py` weighs them all.
"""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from git_cairn.history.index import History
from git_cairn.history.terms import Shares, Term, measure_match, sum_shares

MAX_FOUND_BY_WORDS = 40
MIN_NEW_COMMITS = 50

# A commit is about a task if its message has two of the words, and one of three things holds.
MIN_TASK_WORDS = 2
# It has this share of all the words, and its code has one of them too.
MIN_TASK_SHARE = 0.5
# It has this share, wherever they are.
CERTAIN_TASK_SHARE = 0.7
# Of a long prompt it has this much weight, with two words in its subject.
MIN_TASK_WEIGHT = 2.5

Signals = dict[str, Mapping[int, float]]
"""For the name of each signal, its value for each commit by number. A missing value is 0."""


class Candidates(NamedTuple):
    numbers: list[int]
    signals: Signals
    on_task: Collection[int] = ()
    """Those that have something to do with the task's words."""


def gather_for_prompt(history: History, terms: Sequence[Term]) -> Candidates:
    found = [n for n in find_by_words(history, terms) if is_about_task(history, terms, n)]
    signals = match_task(terms, found)
    signals["commits_since"] = count_commits_since(history, found)
    return keep_worth_telling(history, found, signals)


def find_by_words(
    history: History, terms: Sequence[Term], among: set[int] | None = None
) -> list[int]:
    """Return the commits whose messages have most of the task's words, two at least."""
    telling = [term for term in terms if term.word.is_telling]
    with_one: set[int] = set()
    with_two: set[int] = set()
    for term in telling:
        with_two |= with_one & term.in_message
        with_one |= term.in_message
    if among is not None:
        with_two &= among
    groups = [(term.weight, term.in_message & with_two) for term in telling]
    groups += [(term.weight, term.in_code & with_two) for term in telling]
    return take_best(history, sum_shares(groups), MAX_FOUND_BY_WORDS)


def is_about_task(
    history: History, terms: Sequence[Term], number: int, min_share: float = MIN_TASK_SHARE
) -> bool:
    match = measure_match(history, terms, [number])
    if match.word_count < MIN_TASK_WORDS:
        return False
    if match.share >= CERTAIN_TASK_SHARE or (match.share >= min_share and match.code_count):
        return True
    return match.weight >= MIN_TASK_WEIGHT and match.subject_count >= MIN_TASK_WORDS


def take_best(history: History, shares: Shares, limit: int) -> list[int]:
    newest_first = sorted(history.select_reached(shares), reverse=True)
    return sorted(newest_first, key=shares.__getitem__, reverse=True)[:limit]


def match_task(terms: Sequence[Term], numbers: Iterable[int]) -> Signals:
    """Return the share of the task's words that each of the commits has."""
    wanted = set(numbers)
    return {
        "subject_words": sum_shares((term.weight, term.in_subject & wanted) for term in terms),
        "message_words": sum_shares((term.weight, term.in_message & wanted) for term in terms),
        "code_words": sum_shares((term.weight, term.in_code & wanted) for term in terms),
    }


def count_commits_since(history: History, numbers: Iterable[int]) -> dict[int, float]:
    """Return the logarithm of each commit's age. The newest hundredth are about equal."""
    newest = history.view.members.rfind(1)
    end = newest + max(newest / 100, MIN_NEW_COMMITS)
    return {number: math.log(end - number) for number in numbers}


def keep_worth_telling(history: History, found: Iterable[int], signals: Signals) -> Candidates:
    facts = history.db.read_facts(found)
    facts = [fact for fact in facts if history.is_worth_telling(fact.number, fact.traits)]
    signals["files_changed"] = {fact.number: math.log1p(fact.file_count) for fact in facts}
    signals["lines_changed"] = {fact.number: math.log1p(fact.line_count) for fact in facts}
    return Candidates([fact.number for fact in facts], signals)
