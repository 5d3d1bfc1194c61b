"""Searching the history by words, and by the code that commits wrote."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from git_cairn import when
from git_cairn.history import dead_ends, terms
from git_cairn.history.blame import blame_lines
from git_cairn.history.commit import EXPLAINS, GIVES_REASON, MECHANICAL, Commit, get_id
from git_cairn.history.index import History
from git_cairn.history.lines import hash_lines
from git_cairn.history.terms import Term
from git_cairn.records.format import JsonObject
from git_cairn.search.patterns import Matcher
from git_cairn.search.words import split_words

MIN_POOL = 200
MATCH_BATCH = 5_000
# What is left of the score of a commit that is mechanical, or that explains nothing.
NOISE_FACTOR = 0.6
REASON_FACTOR = 1.1
# A subject that has little but the question's words is more about it than a long one.
FOCUS_WEIGHT = 0.25
# Beside memories, a commit is offered only if it has this share of the question's words.
MIN_OFFERED_SHARE = 0.5
MAX_REWRITES = 2
EARLIER_VERSION_WEIGHT = 0.5


class CommitFilters(NamedTuple):
    paths: Sequence[str] = ()
    """Files or folders, as git names them."""
    author: str = ""
    since: int = 0
    until: int | None = None
    """Both in seconds since 1970."""


NO_FILTERS = CommitFilters()


class Hit(NamedTuple):
    commit: Commit
    score: float
    reverted_by: Commit | None
    """The commit that undid this one, unless the change has landed again."""
    reverts: Commit | None
    """The commit that this one undid, likewise."""

    def as_json(self) -> JsonObject:
        commit = self.commit
        return {
            "id": commit.id,
            "kind": "commit",
            "text": commit.message,
            "subject": commit.subject,
            "reason": commit.reason or None,
            "created": when.format_shown(commit.created),
            "author": commit.author,
            "score": round(self.score, 4),
            "reverted_by": get_id(self.reverted_by),
            "reverts": get_id(self.reverts),
        }


def match_commits(
    history: History, matcher: Matcher, limit: int, filters: CommitFilters = NO_FILTERS
) -> list[Hit]:
    """Return the newest commits whose message matches a pattern."""
    numbers = _apply_filters(history, _list_newest(history), filters)
    matches: list[Commit] = []
    for start in range(0, len(numbers), MATCH_BATCH):
        commits = history.read_commits(numbers[start : start + MATCH_BATCH])
        matches += [commits[place] for place in matcher([commit.message for commit in commits])]
        if len(matches) >= limit:
            break
    return make_hits(history, [(commit, 1.0) for commit in matches[:limit]])


def search_commits(
    history: History, question: str, limit: int, filters: CommitFilters = NO_FILTERS
) -> list[Hit]:
    """Return the commits that best match a question, or the newest if it is empty."""
    if re.fullmatch(r"[0-9a-fA-F]{7,64}", question.strip()):
        named = history.find_commit(question.strip())
        if named:
            return make_hits(history, [(named, 1.0)])
    if not question.strip():
        newest = _apply_filters(history, _list_newest(history), filters)
        commits = history.read_commits(newest[:limit])
        return make_hits(history, [(commit, 1.0) for commit in commits])
    asked = terms.look_up_terms(history, terms.split_question(question), is_thorough=True)
    return make_hits(history, _rank(history, asked, limit, filters)[:limit])


def offer_commits(
    history: History, question: str, limit: int, filters: CommitFilters = NO_FILTERS
) -> list[Hit]:
    """Return only the commits that match well enough to be shown unasked."""
    asked = terms.look_up_terms(history, terms.split_question(question))
    offered = []
    for commit, score in _rank(history, asked, limit, filters):
        match = terms.measure_match(history, asked, [commit.number])
        is_close = match.share >= MIN_OFFERED_SHARE and match.word_count > 0
        if is_close and commit.traits & (EXPLAINS | MECHANICAL) == EXPLAINS:
            offered.append((commit, score))
    return make_hits(history, offered[:limit])


def explain_code(history: History, path: str, text: str, limit: int) -> list[Hit]:
    """Return the dead ends in some of a file's text, then the commits that explain most of it."""
    tried = dead_ends.find_for_code(history, path, text, [], is_whole_file=False)
    scored = [(dead_end.revert, 1.0) for dead_end in tried[: max(1, limit // 2)]]
    blame = blame_lines(history, path, dict.fromkeys(hash_lines(text), 1.0), MAX_REWRITES)
    credits = dict(blame.wrote)
    for number, credit in blame.wrote_earlier.items():
        credits[number] = credits.get(number, 0) + EARLIER_VERSION_WEIGHT * credit
    scores = {}
    for fact in history.db.read_facts(credits.keys() - {commit.number for commit, _ in scored}):
        if history.is_worth_telling(fact.number, fact.traits):
            # A small commit is about these very lines, and one that gives a reason says more.
            score = math.sqrt(credits[fact.number]) / math.log(10 + fact.line_count)
            scores[fact.number] = 2 * score if fact.traits & GIVES_REASON else score
    best = sorted(scores, key=lambda number: (scores[number], number), reverse=True)[:limit]
    scored += [(c, scores[c.number] / scores[best[0]]) for c in history.read_commits(best)]
    return make_hits(history, scored[:limit])


def make_hits(history: History, scored: Sequence[tuple[Commit, float]]) -> list[Hit]:
    whole = [pair for pair in history.dead_pairs if not pair.is_partial]
    revert_of = {pair.attempt: pair.revert for pair in whole}
    attempt_of = {pair.revert: pair.attempt for pair in whole}
    hits = []
    for commit, score in scored:
        revert, attempt = revert_of.get(commit.number, 0), attempt_of.get(commit.number, 0)
        related = history.db.read_commits([revert, attempt])
        hits.append(Hit(commit, score, related.get(revert), related.get(attempt)))
    return hits


def _list_newest(history: History) -> list[int]:
    return history.select_reached(range(len(history.view.members) - 1, 0, -1))


def _rank(
    history: History, asked: Sequence[Term], limit: int, filters: CommitFilters
) -> list[tuple[Commit, float]]:
    groups = []
    for term in asked:
        groups.append((term.weight * (1 - terms.BODY_WEIGHT), term.in_subject))
        groups.append((term.weight * terms.BODY_WEIGHT, term.in_message))
        groups.append((term.weight * terms.CODE_WEIGHT, term.in_code))
    shares = terms.sum_shares(groups)
    newest_first = sorted(history.select_reached(shares), reverse=True)
    ranked = sorted(newest_first, key=shares.__getitem__, reverse=True)
    pool = _apply_filters(history, ranked, filters)[: max(MIN_POOL, 2 * limit)]
    scored = [(c, shares[c.number] * _rate_commit(c, asked)) for c in history.read_commits(pool)]
    return sorted(scored, key=lambda pair: pair[1], reverse=True)


def _rate_commit(commit: Commit, asked: Sequence[Term]) -> float:
    """Return a factor of at most 1 for what kind of commit it is."""
    matched = sum(commit.number in term.in_subject for term in asked)
    focus = min(1.0, matched / max(1, len(split_words(commit.subject))))
    factor = 1 - FOCUS_WEIGHT * (1 - focus)
    if not commit.traits & GIVES_REASON:
        factor /= REASON_FACTOR
    if commit.traits & (EXPLAINS | MECHANICAL) != EXPLAINS:
        factor *= NOISE_FACTOR
    return factor


def _apply_filters(history: History, numbers: list[int], filters: CommitFilters) -> list[int]:
    if filters.paths and "." not in filters.paths:
        touching: set[int] = set()
        for path in filters.paths:
            touching.update(change.number for change in history.list_changes(path))
            touching.update(history.db.find_under(path))
        numbers = [number for number in numbers if number in touching]
    if filters.author or filters.since or filters.until is not None:
        passing = set(history.db.find_by_author(filters.author, filters.since, filters.until))
        numbers = [number for number in numbers if number in passing]
    return numbers
