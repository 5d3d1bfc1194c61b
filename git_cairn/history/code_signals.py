"""What speaks for each commit as the explanation of the code that is read or edited."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from git_cairn.history.blame import Blame, blame_lines
from git_cairn.history.index import History
from git_cairn.history.lines import hash_lines
from git_cairn.history.signals import (
    MIN_TASK_SHARE,
    Candidates,
    Signals,
    count_commits_since,
    find_by_words,
    is_about_task,
    keep_worth_telling,
    match_task,
    take_best,
)
from git_cairn.history.terms import Term, Word, look_up_terms, measure_match, sum_shares

MAX_REWRITES = 3
MAX_FOCUS_LINES = 40
NEARBY_LINES = 2
# A word on more of a file's lines than this does not point at any of them.
MAX_WORD_LINES = 150
MIN_ROOT_LENGTH = 3
MAX_FOUND_BY_NAMES = 10
MAX_EDITED_NAMES = 8
MAX_EDIT_LENGTH = 20_000
# Less will do for a commit to the very file that is edited.
MIN_SHARE_IN_FILE = 0.25
# The weight of an edit's names that makes a commit which has them a candidate.
MIN_NAMES_WEIGHT = 0.4


def gather_for_read(
    history: History, path: str, text: str, terms: Sequence[Term], *, is_whole_file: bool
) -> Candidates:
    lines = hash_lines(text)
    everything = blame_lines(history, path, dict.fromkeys(lines, 1.0), max_rewrites=0)
    focus = blame_lines(history, path, _weigh_lines_by_words(text, lines, terms), MAX_REWRITES)
    places = {change.number: place for place, change in enumerate(history.list_changes(path))}
    signals = _match_task_in_file(terms, set(places)) | _describe_blame(focus, "focus")
    on_task = {*focus.wrote, *focus.wrote_earlier, *signals["message_words"]}
    found = {*everything.wrote, *focus.wrote, *focus.wrote_earlier}
    if is_whole_file:
        found |= on_task
    signals["lines_written"] = {n: math.log1p(count) for n, count in everything.wrote.items()}
    signals["changes_since"] = {n: math.log(5 + places.get(n, len(places))) for n in found}
    return keep_worth_telling(history, found, signals)._replace(on_task=on_task)


def gather_for_edit(
    history: History, path: str, old: str, new: str, terms: Sequence[Term]
) -> Candidates:
    old_lines = hash_lines(old)
    replaced = Counter(old_lines) - Counter(hash_lines(new))
    kept = set(old_lines) - replaced.keys()
    changed = blame_lines(history, path, dict.fromkeys(replaced, 1.0), MAX_REWRITES)
    around = blame_lines(history, path, dict.fromkeys(kept, 1.0), MAX_REWRITES)
    signals = _describe_blame(changed, "changed") | _describe_blame(around, "around")
    found = {number for signal in signals.values() for number in signal}
    signals["is_blamed"] = dict.fromkeys(found, 1.0)

    in_file = {change.number for change in history.list_changes(path)}
    by_words = find_by_words(history, terms) + find_by_words(history, terms, among=in_file)
    for number in by_words:
        min_share = MIN_SHARE_IN_FILE if number in in_file else MIN_TASK_SHARE
        if is_about_task(history, terms, number, min_share):
            found.add(number)
    names = look_up_terms(history, _list_edited_names(old, new))
    found.update(_find_by_names(history, names))

    signals |= match_task(terms, found)
    signals["names_in_message"] = sum_shares((t.weight, t.in_message & found) for t in names)
    signals["names_in_code"] = sum_shares((t.weight, t.in_code & found) for t in names)
    signals["commits_since"] = count_commits_since(history, found)
    return keep_worth_telling(history, found, signals)


def _list_edited_names(old: str, new: str) -> list[Word]:
    """Return the longest of the names that an edit adds or takes away."""
    old_names = set(re.findall(r"\w{3,}", old[:MAX_EDIT_LENGTH]))
    new_names = set(re.findall(r"\w{3,}", new[:MAX_EDIT_LENGTH]))
    longest = sorted(old_names ^ new_names, key=lambda name: (-len(name), name))
    return [Word(name.replace("_", "").lower(), "", True) for name in longest[:MAX_EDITED_NAMES]]


def _find_by_names(history: History, names: Sequence[Term]) -> list[int]:
    """Return the commits that speak of an edit's names, and changed code that has them too."""
    groups = [(name.weight, name.in_code & name.in_message) for name in names]
    best = take_best(history, sum_shares(groups), MAX_FOUND_BY_NAMES)
    return [n for n in best if measure_match(history, names, [n]).weight >= MIN_NAMES_WEIGHT]


def _match_task_in_file(terms: Sequence[Term], in_file: set[int]) -> Signals:
    """Like `match_task`, with little weight on a word that many commits to the file have."""
    reweighed = []
    for term in terms:
        count = len((term.in_message & in_file) | (term.in_code & in_file))
        if count:
            rarity = math.log(1 + len(in_file) / (count + 1))
            reweighed.append(term._replace(weight=term.weight * rarity))
    return match_task(reweighed, in_file)


def _weigh_lines_by_words(
    text: str, lines: Sequence[int], terms: Sequence[Term]
) -> dict[int, float]:
    """Return a weight for the lines that have the task's words, and for their neighbours."""
    lowered = text.lower().replace("_", "")
    scores: dict[int, float] = defaultdict(float)
    for term in terms:
        root = term.word.root
        if len(root) >= MIN_ROOT_LENGTH and lowered.count(root) <= MAX_WORD_LINES:
            rows = _find_rows(lowered, root)
            for row in rows:
                scores[row] += term.weight * math.log(1 + MAX_WORD_LINES / len(rows))
    weights: dict[int, float] = defaultdict(float)
    for row in sorted(scores, key=scores.__getitem__, reverse=True)[:MAX_FOCUS_LINES]:
        for near in range(max(0, row - NEARBY_LINES), min(len(lines), row + NEARBY_LINES + 1)):
            weights[lines[near]] += scores[row] ** 2 / (1 + 2 * abs(near - row))
    return weights


def _find_rows(text: str, word: str) -> set[int]:
    rows = set()
    row = 0
    for piece in text.split(word)[:-1]:
        row += piece.count("\n")
        rows.add(row)
    return rows


def _describe_blame(blame: Blame, name: str) -> Signals:
    parts = {"wrote": blame.wrote, "wrote_earlier": blame.wrote_earlier, "bordered": blame.bordered}
    signals: Signals = {}
    for part, credits in parts.items():
        top = max([*blame.wrote.values(), *credits.values()], default=0)
        signals[f"{name}_{part}"] = {
            number: math.sqrt(credit / top) for number, credit in credits.items() if credit
        }
    return signals
