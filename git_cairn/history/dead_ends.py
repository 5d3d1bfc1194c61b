"""Changes that were tried and reverted: all of them, and those that bear on a task or on code."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from git_cairn.history.commit import Change, DeadEnd
from git_cairn.history.database import Pair
from git_cairn.history.index import History
from git_cairn.history.lines import NO_LINE, hash_lines
from git_cairn.history.terms import Match, Term, measure_match

# There are few dead ends, so one matches a prompt by chance less often than some commit does.
MIN_WORDS = 2
MIN_SHARE = 0.45
MIN_WEIGHT = 2.0
# With a model, the similarity and a part of the share of words must add up to this.
MIN_BLEND = 0.72
SHARE_WEIGHT = 0.5
CERTAIN_SHARE = 0.7
# A whole file is told of a dead end that the task does not speak of only if it is this recent.
MAX_CHANGES_SINCE = 20
MIN_SHARE_IN_FILE = 0.25


def list_dead_ends(history: History) -> list[DeadEnd]:
    """Return every dead end on this branch, newest first."""
    return history.load_dead_ends(history.dead_pairs[::-1])


def find_for_prompt(
    history: History, terms: Sequence[Term], similarities: Mapping[int, float]
) -> list[DeadEnd]:
    """Return the dead ends that tried what the prompt asks for, best first.

    One that is not among the `similarities` of `meaning.py` is judged by its words alone.
    """
    mentioned = set().union(*(term.in_message for term in terms if term.word.is_telling))
    scores = {}
    for pair in history.dead_pairs:
        similarity = similarities.get(pair.tried)
        is_mentioned = pair.revert in mentioned or pair.attempt in mentioned
        if not is_mentioned and (similarity or 0) < MIN_BLEND - SHARE_WEIGHT:
            continue
        match = measure_match(history, terms, [pair.revert, pair.attempt])
        score = (similarity or 0) + SHARE_WEIGHT * match.share
        words_decide = similarity is None or match.share >= CERTAIN_SHARE
        if score >= MIN_BLEND or (words_decide and _is_same_task(match)):
            scores[pair] = score
    return history.load_dead_ends(sorted(scores, key=lambda p: (scores[p], p), reverse=True))


def _is_same_task(match: Match) -> bool:
    if match.word_count < MIN_WORDS or not match.subject_count:
        return False
    if match.share >= MIN_SHARE and (match.code_count or match.subject_count >= MIN_WORDS):
        return True
    return match.weight >= MIN_WEIGHT and match.subject_count >= MIN_WORDS


def find_for_code(
    history: History, path: str, text: str, terms: Sequence[Term], *, is_whole_file: bool
) -> list[DeadEnd]:
    """Return the dead ends whose place is in the text: those on the task first, then the newest."""
    lines: set[int] = set()
    shares = {}
    for place, pair, change in iter_in_file(history, path):
        lines = lines or set(hash_lines(text))
        share = measure_match(history, terms, [pair.revert, pair.attempt]).share
        if is_whole_file and place > MAX_CHANGES_SINCE and share < MIN_SHARE_IN_FILE:
            continue
        places = list(_list_places(change))
        # A function that was added between blank lines has left no trace of where it stood.
        is_unplaced = is_whole_file and not places
        if is_unplaced or any(_is_mostly_in(lines, landmarks) for landmarks in places):
            shares[pair] = share
    return history.load_dead_ends(sorted(shares, key=lambda p: (shares[p], p), reverse=True))


def iter_in_file(history: History, path: str) -> Iterator[tuple[int, Pair, Change]]:
    """Yield, for each dead end in a file: the changes since, the pair, and the revert's change."""
    pairs = {pair.revert: pair for pair in history.dead_pairs}
    if not pairs:
        return
    for place, change in enumerate(history.list_changes(path)):
        if change.number in pairs:
            yield place, pairs[change.number], change


def _list_places(change: Change) -> Iterable[set[int]]:
    """Yield, for each hunk of a revert, the lines that it restored and those on either side."""
    for hunk in change.split_hunks():
        landmarks = {*hunk.added, hunk.before, hunk.after} - {NO_LINE}
        if landmarks:
            yield landmarks


def _is_mostly_in(lines: Collection[int], landmarks: set[int]) -> bool:
    return 2 * len(landmarks.intersection(lines)) > len(landmarks)
