"""How often the history tells of the commit that a real change rested on, and how often it warns.

python -m benchmarks.precedent score CLONE...    the figures of docs/history.md
python -m benchmarks.precedent prompts CLONE...  how often other words find a dead end
python -m benchmarks.precedent fit CLONE...      the weights of git_cairn/history/precedent.py

A case is a small commit whose message cites one at least 30 days older. The history is put at the
case's parent; its subject is the prompt, its files are read and its hunks are edited. This calls
the package directly, so it takes seconds. The first run builds the index in each clone.
"""

import argparse
import json
import random
import re
from collections import Counter
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import harness
from git_cairn.git.repository import survey
from git_cairn.history import (
    access,
    code_signals,
    dead_ends,
    meaning,
    pending,
    precedent,
    setbacks,
    signals,
    terms,
)
from git_cairn.history.commit import EXPLAINS, FIX, MECHANICAL, MERGE, Commit
from git_cairn.history.index import History
from git_cairn.store.store import Store

MAX_CASES = 1_200
MAX_FILES, MAX_LINES = 5, 200
MIN_AGE = 30 * 86_400
ORDINARY_COMMITS = 1_500
REGULARISATION = 0.3
HASH = r"\b[0-9a-f]{7,40}\b"
PROMPTS = Path(__file__).with_name("dead_end_prompts.json")
WEIGHTS = {
    "prompt": precedent.PROMPT_WEIGHTS,
    "read": precedent.READ_WEIGHTS,
    "edit": precedent.EDIT_WEIGHTS,
}


class Case(NamedTuple):
    commit: Commit
    cited: set[int]
    texts: dict[str, str]
    edits: list[tuple[str, str, str]]


def rewind(history, number):
    """The history as it was before a commit. Commits of parallel branches may be in it."""
    view = history.view._replace(members=history.view.members[:number])
    return History(history.repo, history.db, view)


def list_commits(history):
    return history.read_commits(history.select_reached(range(len(history.view.members))))


def find_cases(history):
    pool = []
    for commit in list_commits(history):
        is_small = 0 < commit.file_count <= MAX_FILES and commit.line_count <= MAX_LINES
        if is_small and "revert" not in commit.message.lower():
            named = filter(None, map(history.find_commit, re.findall(HASH, commit.body)))
            cited = {old.number for old in named if commit.time - old.time > MIN_AGE}
            if cited and not re.search(HASH, commit.subject):
                pool.append((commit, cited))
    random.Random(1).shuffle(pool)
    cases = [load_case(history.repo.git, *pair) for pair in pool[:MAX_CASES]]
    return [case for case in cases if case.edits]


def load_case(git, commit, cited):
    patch = git.maybe("diff-tree", "-p", "--diff-filter=M", f"{commit.id}^", commit.id) or ""
    edits = []
    for section in re.split(r"(?m)^diff --git .*\n", patch)[1:]:
        head, *hunks = re.split(r"(?m)^@@ .*\n", section)
        for hunk in hunks:
            path = re.search(r"(?m)^\+\+\+ \"?b/(.*?)\"?\t?$", head)[1]
            rows = hunk.splitlines(keepends=True)
            old = "".join(row[1:] for row in rows if row[0] in " -")
            new = "".join(row[1:] for row in rows if row[0] in " +")
            edits.append((path, old, new))
    paths = dict.fromkeys(path for path, _, _ in edits)
    texts = {path: git.maybe("cat-file", "blob", f"{commit.id}^:{path}") or "" for path in paths}
    return Case(commit, cited, texts, edits)


def score_precedent(history):
    """The shares of cases told in all and before any edit, and the commits told for each."""
    results = []
    for case in find_cases(history):
        past = rewind(history, case.commit.number)
        asked = terms.look_up_terms(past, terms.split_question(case.commit.subject))
        allowance = precedent.Allowance()
        told = precedent.choose_for_prompt(past, asked, allowance)
        for path, text in case.texts.items():
            told += precedent.choose_for_read(
                past, path, text, asked, allowance, is_whole_file=True
            )
        is_early = any(commit.number in case.cited for commit in told)
        for edit in case.edits:
            told += precedent.choose_for_edit(past, *edit, asked, allowance)
        results.append((any(commit.number in case.cited for commit in told), is_early, len(told)))
    in_all, early, commits = np.mean(results, axis=0)
    return len(results), f"{in_all:.0%}", f"{early:.0%}", f"{commits:.1f}"


def find_warnings(history, change, before):
    edits = pending.read_edits_between(history.repo.git, f"{change.id}^", change.id)
    found = setbacks.find_setbacks(rewind(history, before), edits)
    return {setback.commit.number for setback in found}


def score_warnings(history):
    """Real reverts replayed, and ordinary commits, each against the history of its day."""
    counts = Counter()
    for pair in history.pairs:
        commits = history.read_commits([pair.attempt, pair.revert])
        if pair.is_partial or len(commits) < 2 or not commits[0].line_count:
            continue
        attempt, revert = commits
        if pair in history.dead_pairs:
            counts["again"] += 1
            counts["again warned"] += revert.number in find_warnings(
                history, attempt, revert.number + 1
            )
        if attempt.traits & FIX:
            counts["fix"] += 1
            counts["fix warned"] += attempt.number in find_warnings(history, revert, revert.number)
    # A commit that does land reverted code again is rightly warned of.
    special = {pair.revert for pair in history.pairs} | {n for _, n in history.db.read_relandings()}
    ordinary = [
        c for c in list_commits(history) if c.number not in special and not c.traits & MERGE
    ]
    sample = random.Random(2).sample(ordinary, min(ORDINARY_COMMITS, len(ordinary)))
    warned = sum(bool(find_warnings(history, commit, commit.number)) for commit in sample)
    return (
        f"{counts['again warned']} of {counts['again']}",
        f"{counts['fix warned']} of {counts['fix']}",
        f"{warned} of {len(sample):,} ({warned / len(sample):.1%})",
    )


def score_prompts(clone, history):
    """How many requests in other words find their dead end, and how many ordinary subjects find
    any.

    It uses the model of the clone's settings, so run it with CAIRN_MODEL=none too.
    """
    projects = json.loads(PROMPTS.read_text())["projects"].values()
    named = ((history.find_commit(commit), text) for p in projects for commit, text in p.items())
    requests = [(revert, text) for revert, text in named if revert]
    special = {number for pair in history.pairs for number in pair[:2]}
    drawn = history.read_commits(random.Random(1).sample(range(1, history.view.size), 200))
    kinds = EXPLAINS | MECHANICAL | MERGE
    subjects = [
        c.subject for c in drawn if c.number not in special and c.traits & kinds == EXPLAINS
    ]
    with Store.open(str(clone)) as store:
        meaning.embed_dead_ends(store, history)

        def find_reverts(text):
            asked = terms.look_up_terms(history, terms.split_question(text))
            similarities = meaning.measure_similarities(store, history, text)
            return [end.revert for end in dead_ends.find_for_prompt(history, asked, similarities)]

        found = sum(revert in find_reverts(text) for revert, text in requests)
        noise = np.mean([bool(find_reverts(subject)) for subject in subjects])
    return f"{found} of {len(requests)}", f"{noise:.0%}"


def list_examples(history, kind):
    """For each event whose candidates hold the cited commit: their signals, and which it is."""
    examples = []
    for case in find_cases(history):
        past = rewind(history, case.commit.number)
        asked = terms.look_up_terms(past, terms.split_question(case.commit.subject))
        if kind == "prompt":
            events = [signals.gather_for_prompt(past, asked)]
        elif kind == "read":
            gather = partial(code_signals.gather_for_read, past, terms=asked, is_whole_file=True)
            events = [gather(path, text) for path, text in case.texts.items()]
        else:
            events = [code_signals.gather_for_edit(past, *edit, asked) for edit in case.edits]
        events = [event for event in events if case.cited.intersection(event.numbers)]
        for event in events:
            # No young commit is ever the cited one, which the weights must not learn.
            facts = past.db.read_facts(event.numbers)
            numbers = [fact.number for fact in facts if case.commit.time - fact.time > MIN_AGE]
            rows = [[event.signals[name].get(n, 0) for name in WEIGHTS[kind]] for n in numbers]
            is_cited = np.array([number in case.cited for number in numbers])
            examples.append((np.array(rows), is_cited / is_cited.sum(), 1 / len(events)))
    return examples


def fit_weights(examples):
    """Conditional logistic regression, by Newton's method."""
    size = examples[0][0].shape[1]
    weights = np.zeros(size)
    for _ in range(20):
        gradient, hessian = 2 * REGULARISATION * weights, 2 * REGULARISATION * np.eye(size)
        for rows, target, share in examples:
            odds = np.exp(rows @ weights - max(rows @ weights))
            chances = odds / odds.sum()
            centred = rows - chances @ rows
            gradient += share * (chances - target) @ rows
            hessian += share * (centred.T * chances) @ centred
        weights -= 0.5 * np.linalg.solve(hessian, gradient)
    return weights


def ask(clone, question):
    return access.consult_history(survey(str(clone)).repository, question, seconds=None)


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.precedent", description=__doc__)
    parser.add_argument("action", choices=("score", "prompts", "fit"))
    parser.add_argument("clones", nargs="+", type=Path, metavar="CLONE")
    asked = parser.parse_args()
    if asked.action == "fit":
        for kind, names in WEIGHTS.items():
            examples = [e for c in asked.clones for e in ask(c, partial(list_examples, kind=kind))]
            print(kind, dict(zip(names, fit_weights(examples).round(1).tolist(), strict=True)))
        return
    if asked.action == "prompts":
        rows = ([c.name, *ask(c, partial(score_prompts, c))] for c in asked.clones)
        harness.table(["Project", "Requests that find it", "Subjects that find any"], rows)
        return
    header = ["Project", "Cases", "Told", "Before any edit", "Commits a task"]
    harness.table(header, ([c.name, *ask(c, score_precedent)] for c in asked.clones))
    header = ["Project", "Reverted change made again", "Fix taken out", "Ordinary commits"]
    harness.table(header, ([c.name, *ask(c, score_warnings)] for c in asked.clones))


if __name__ == "__main__":
    main()
