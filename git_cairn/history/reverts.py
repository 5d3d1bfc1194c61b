"""Pairing each revert with what it undid, and noticing when that change lands again."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from git_cairn.history import messages
from git_cairn.history.commit import EXPLAINS, GIVES_REASON, MERGE, Commit
from git_cairn.history.database import NO_ATTEMPT, Pair
from git_cairn.history.digest import hash_subject
from git_cairn.history.index import History
from git_cairn.history.lines import subtract

# A commit lands a change again if it redoes this share of the lines that the revert undid.
MIN_RELANDED_SHARE = 0.5
MAX_CLAIMS = 50
MAX_TOGGLED_LINES = 2


def link_reverts(history: History, commits: Sequence[Commit]) -> None:
    """Update the pairs that newly read commits bear on. Call it inside a transaction."""
    db = history.db
    # The newest commits are read first, so a revert is often known before what it undid.
    unsettled = {pair.revert for pair in db.read_pairs() if pair.attempt == NO_ATTEMPT}
    for commit in commits:
        inverses = db.find_inverses(commit.number)
        unsettled.update(number for number in inverses if number > commit.number)
        if inverses or _calls_itself_revert(commit):
            unsettled.add(commit.number)
    changed = set(db.find_reverts_near(commit.number for commit in commits))
    before = set(db.read_pairs())
    for revert in history.read_commits(unsettled):
        pairs = _find_attempts(history, revert)
        if not before.issuperset(pairs):
            db.write_pairs(revert.number, pairs)
            changed.add(revert.number)
    for number in changed:
        db.add_relandings(number, _find_same_code(history, number))
    for revert in history.read_commits(changed):
        db.add_relandings(revert.number, _find_same_subject(history, revert))


def _calls_itself_revert(commit: Commit) -> bool:
    # A merge that brings a revert in only repeats its message.
    if commit.traits & MERGE:
        return False
    has_subject = messages.find_reverted_subject(commit.subject) is not None
    return has_subject or bool(messages.find_revert_claims(commit.message))


def _find_attempts(history: History, revert: Commit) -> list[Pair]:
    """Return what a commit undid: by its own word, else by its patch, else by its subject."""
    db = history.db
    pairs = []
    for claim in messages.find_revert_claims(revert.message)[:MAX_CLAIMS]:
        named = _select_earlier(history, revert, db.find_by_prefix(claim.commit))
        if len(named) == 1:
            pairs.append(Pair(revert.number, named[0], claim.is_partial))
    if pairs:
        return [pair for pair in pairs if not _is_loose_revert(history, pair.attempt)]
    # After a rebase, the hash in the message names a commit that no longer exists.
    earlier = _select_earlier(history, revert, db.find_inverses(revert.number))
    # To undo a commit that calls itself a revert is to land something again.
    undone = history.read_commits(earlier[:1])
    is_relanding = bool(undone) and _has_revert_as_subject(undone[0])
    if not _may_be_revert(revert) or (is_relanding and not _calls_itself_revert(revert)):
        earlier = []
    subject = messages.find_reverted_subject(revert.subject)
    if subject and not earlier:
        earlier = _select_earlier(history, revert, db.find_by_subject(hash_subject(subject)))
    if earlier:
        return [Pair(revert.number, earlier[0], False)]
    if subject and _calls_itself_revert(revert) and not messages.find_reverted_subject(subject):
        return [Pair(revert.number, NO_ATTEMPT, False)]
    return []


def _has_revert_as_subject(commit: Commit) -> bool:
    return commit.subject.lower().startswith("revert")


def _is_loose_revert(history: History, number: int) -> bool:
    """Return whether a commit says that it reverts, but not what. To undo it is no dead end."""
    return any(
        _has_revert_as_subject(commit) and not _calls_itself_revert(commit)
        for commit in history.read_commits([number])
    )


def _may_be_revert(commit: Commit) -> bool:
    """Return False for a line or two that went back and forth without comment."""
    if commit.line_count > MAX_TOGGLED_LINES or commit.reason or commit.traits & GIVES_REASON:
        return True
    return messages.speaks_of_undoing(commit.subject)


def _select_earlier(history: History, revert: Commit, numbers: Iterable[int]) -> list[int]:
    earlier = [number for number in numbers if number < revert.number]
    return history.select_reached(earlier) if history.view.has(revert.number) else earlier


def _find_same_subject(history: History, revert: Commit) -> list[int]:
    """Return the later commits under the subject that was reverted."""
    subject = messages.find_reverted_subject(revert.subject)
    if not subject:
        return []
    later = []
    for form in (subject, f'Reland "{subject}"', f'Reapply "{subject}"', f"Reland: {subject}"):
        later += [n for n in history.db.find_by_subject(hash_subject(form)) if n > revert.number]
    return [fact.number for fact in history.db.read_facts(later) if fact.traits & EXPLAINS]


def _find_same_code(history: History, revert: int) -> list[int]:
    """Return the later commits that put back most of what the revert took out.

    Where it only restored lines, return those that remove most of them again.
    """
    patch = history.db.read_patch(revert)
    took_out = any(subtract(change.removed, change.added) for change in patch.values())
    total = 0
    redone: dict[int, int] = defaultdict(int)
    for file, change in patch.items():
        if took_out:
            undone = subtract(change.removed, change.added)
        else:
            undone = subtract(change.added, change.removed)
        if not undone:
            continue
        total += len(undone)
        for later in history.db.read_later_changes(file, revert):
            added = undone.intersection(later.added)
            removed = undone.intersection(later.removed)
            again = added - removed if took_out else removed - added
            redone[later.number] += len(again)
    return [number for number, count in redone.items() if count > MIN_RELANDED_SHARE * total]
