"""Choosing the few commits that explain a task, or the code that is read or edited for it."""

import math
from collections.abc import Collection, Mapping, Sequence

from git_cairn.history import signals
from git_cairn.history.commit import Commit
from git_cairn.history.index import History
from git_cairn.history.signals import Candidates
from git_cairn.history.terms import Term

# Fitted by `python -m benchmarks.precedent fit`; docs/history.md has the method.
PROMPT_WEIGHTS = {
    "subject_words": 2.7,
    "message_words": 1.8,
    "code_words": 2.0,
    "commits_since": -1.3,
    "files_changed": 0.2,
    "lines_changed": 0.2,
}
READ_WEIGHTS = {
    "subject_words": 1.4,
    "message_words": 3.2,
    "code_words": 2.7,
    "focus_wrote": 2.2,
    "focus_wrote_earlier": 1.8,
    "focus_bordered": 0.9,
    "lines_written": 0.1,
    "changes_since": -1.3,
    "files_changed": -0.4,
    "lines_changed": 0.3,
}
EDIT_WEIGHTS = {
    "changed_wrote": 1.5,
    "changed_wrote_earlier": 1.6,
    "changed_bordered": -0.1,
    "around_wrote": 0.9,
    "around_wrote_earlier": 0.9,
    "around_bordered": 0.6,
    "is_blamed": 0.5,
    "subject_words": 1.5,
    "message_words": 1.9,
    "code_words": 2.0,
    "names_in_message": 1.5,
    "names_in_code": 1.7,
    "commits_since": -1.1,
    "files_changed": -0.1,
    "lines_changed": 0.2,
}

# A task is told this many commits at most. Reads stop earlier, to leave some for the edits.
MAX_PER_TASK = 8
MAX_BEFORE_EDITS = 5
# Files that have nothing to do with the task's words stop earlier still.
MAX_OFF_TASK = 3
MAX_PER_PROMPT = 2
MAX_PER_READ = 4
MAX_PER_EDIT = 4
# A commit's chance is its share of the belief in all the candidates.
MIN_PROMPT_CHANCE = 0.15
MIN_READ_CHANCE = 0.03
MIN_EDIT_CHANCE = 0.02
# Past this many commits in a task, each further one needs this much more chance than the last.
EASY_COMMITS = 3
CHANCE_STEP = 0.01


class Allowance:
    """What a conversation knows already, and how many commits its current task has been told."""

    def __init__(self, known: Collection[str] = (), spent: int = 0) -> None:
        self.known = set(known)
        """Hashes of commits."""
        self.spent = spent

    def take(self, commits: Sequence[Commit], limit: int, task_limit: int) -> list[Commit]:
        """Return the first commits that are news, within both limits, and count them."""
        room = max(0, min(limit, task_limit - self.spent))
        taken = [commit for commit in commits if commit.id not in self.known][:room]
        self.known.update(commit.id for commit in taken)
        self.spent += len(taken)
        return taken


def choose_for_prompt(
    history: History, terms: Sequence[Term], allowance: Allowance
) -> list[Commit]:
    candidates = signals.gather_for_prompt(history, terms)
    likely = _select_likely(history, candidates, PROMPT_WEIGHTS, MIN_PROMPT_CHANCE)
    return allowance.take(list(likely), MAX_PER_PROMPT, MAX_BEFORE_EDITS)


def choose_for_read(
    history: History,
    path: str,
    text: str,
    terms: Sequence[Term],
    allowance: Allowance,
    *,
    is_whole_file: bool,
) -> list[Commit]:
    if allowance.spent >= MAX_BEFORE_EDITS:
        return []
    from git_cairn.history.code_signals import gather_for_read

    candidates = gather_for_read(history, path, text, terms, is_whole_file=is_whole_file)
    chosen: list[Commit] = []
    likely = _select_likely(history, candidates, READ_WEIGHTS, MIN_READ_CHANCE)
    for commit in list(likely)[:MAX_PER_READ]:
        is_on_task = commit.number in candidates.on_task or not is_whole_file
        task_limit = MAX_BEFORE_EDITS if is_on_task else MAX_OFF_TASK
        chosen += allowance.take([commit], 1, task_limit)
    return chosen


def choose_for_edit(
    history: History, path: str, old: str, new: str, terms: Sequence[Term], allowance: Allowance
) -> list[Commit]:
    if allowance.spent >= MAX_PER_TASK:
        return []
    from git_cairn.history.code_signals import gather_for_edit

    candidates = gather_for_edit(history, path, old, new, terms)
    likely = _select_likely(history, candidates, EDIT_WEIGHTS, MIN_EDIT_CHANCE)
    chosen: list[Commit] = []
    for place, (commit, chance) in enumerate(likely.items()):
        min_chance = MIN_EDIT_CHANCE + CHANCE_STEP * (allowance.spent - EASY_COMMITS)
        if place == 0 or chance >= min_chance:
            chosen += allowance.take([commit], MAX_PER_EDIT - len(chosen), MAX_PER_TASK)
    return chosen


def _select_likely(
    history: History, candidates: Candidates, weights: Mapping[str, float], min_chance: float
) -> dict[Commit, float]:
    """Return the chance of each candidate that has at least `min_chance`, best first."""
    scores = dict.fromkeys(candidates.numbers, 0.0)
    for name, weight in weights.items():
        signal = candidates.signals[name]
        for number in scores.keys() & signal.keys():
            scores[number] += weight * signal[number]
    odds = {number: math.exp(score) for number, score in scores.items()}
    total = sum(odds.values())
    ranked = sorted(odds, key=lambda number: (odds[number], number), reverse=True)
    # Among many that are equally likely, the best is still worth its line.
    likely = ranked[:1] + [number for number in ranked[1:] if odds[number] >= min_chance * total]
    return {commit: odds[commit.number] / total for commit in history.read_commits(likely)}
