"""Finding, in one history, the copies of commits that it does not contain."""

from __future__ import annotations

import os
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain
from typing import NamedTuple

from git_cairn.git import history, objects, reflog
from git_cairn.git.process import Git, join_lines
from git_cairn.git.repository import Repository
from git_cairn.records.placement import BranchDiff
from git_cairn.records.stamp import Stamp
from git_cairn.store.index.index import Index
from git_cairn.store.ledger.files import OUTBOX
from git_cairn.store.links import branch_diffs, commit_stamps, graph, plumbing, tables
from git_cairn.store.links.tables import CommitDetails

# A copy is made after its original, give or take somebody's clock.
_SLACK_SECONDS = 86_400
_MAX_BASES = 1000


class Match(NamedTuple):
    """Commits that look like copies of the `olds`, and what is needed to confirm that."""

    olds: list[str]
    candidates: list[Stamp]
    via: str
    base: str | None
    authored: int
    original: Stamp | None = None
    """Given where a candidate's diff may differ, so that it could as well be an earlier draft."""


def link_copies(
    index: Index,
    repo: Repository,
    tips: Collection[str],
    hidden: set[str],
    unchecked: Collection[str],
    entered: Mapping[str, int],
) -> int:
    """Link hidden commits to their copies, and return how many links were new.

    All the `hidden` commits are looked for among those that `entered`, and the `unchecked` ones in
    all the history.
    """
    git = repo.git
    originals = tables.load_stamps(index.db, hidden)
    if not originals:
        return 0
    horizon = min(stamp.time for stamp in originals.values()) - _SLACK_SECONDS
    possible = {commit for commit, time in entered.items() if time >= horizon}
    unchecked_stamps = [originals[commit] for commit in unchecked if commit in originals]
    possible.update(_list_possible_copies(git, tips, unchecked_stamps))
    if not possible:
        return 0
    candidates = commit_stamps.examine(index, git, possible).values()
    present = [info for info in objects.describe(git, hidden).values() if info.type == "commit"]
    if present:
        branch_diffs.record_branch_diffs(index, repo, tips)
    diffs = [row.record_as(BranchDiff) for row in tables.load_branch_diffs(index.db, hidden)]

    links: dict[tuple[Stamp, str], set[str]] = defaultdict(set)
    unlinked = set(hidden)
    by_change_id = _match_change_ids(git, present, originals, candidates)
    for match in chain(by_change_id, find_matches(originals.values(), diffs, candidates)):
        olds = unlinked.intersection(match.olds)
        if not olds:
            continue
        for copy in _confirm_candidates(git, _drop_known_drafts(index.db, match)):
            undecided = {old for old in olds if not tables.is_decided(index.db, old, copy.id)}
            if undecided:
                links[copy, match.via] |= undecided
                unlinked -= undecided
    for commit, carrier in _find_outbox_carriers(index.db, git, tips, unlinked, horizon).items():
        links[commit_stamps.make_stamp(index, git, carrier), "outbox"].add(commit)
    if not links:
        return 0
    return graph.add(index, links)


def find_matches(
    originals: Iterable[Stamp], diffs: Iterable[BranchDiff], candidates: Iterable[CommitDetails]
) -> Iterator[Match]:
    """Yield the candidates that look like each original, by the surest way first."""
    by_patch: dict[str | None, list[Stamp]] = defaultdict(list)
    by_identity = defaultdict(list)
    by_quote = defaultdict(list)
    for stamp, quoted in candidates:
        if stamp.patch:
            by_patch[stamp.patch].append(stamp)
        by_identity[stamp.identity].append(stamp)
        for commit in quoted:
            by_quote[commit].append(stamp)

    for old in originals:
        namesakes = [new for new in by_identity.get(old.identity, ()) if new.overlaps(old)]
        exact = [new for new in namesakes if new.patch == old.patch]
        # Without a patch-id, even an exact namesake could be an earlier draft.
        exact_original = None if old.patch else old
        for via, alike, original in (
            ("message", by_quote.get(old.id), None),
            ("identity", exact, exact_original),
            ("identity", namesakes, old),
            ("patch", by_patch.get(old.patch), None),
        ):
            if alike:
                yield Match([old.id], alike, via, old.parent, old.time, original)
    for diff in diffs:
        if diff.patch in by_patch:
            yield Match(diff.covers, by_patch[diff.patch], "squash", diff.base, diff.authored)


def _match_change_ids(
    git: Git,
    present: list[objects.Info],
    originals: Mapping[str, Stamp],
    candidates: Iterable[CommitDetails],
) -> Iterator[Match]:
    """Yield the candidates that have an original's change ID, however much else has changed.

    A record does not hold that ID. The clone that rewrote a commit has it, and publishes the link.
    """
    old_ids = plumbing.read_change_ids(git, present)
    if not old_ids:
        return
    stamps = {details.stamp.id: details.stamp for details in candidates}
    new_ids = plumbing.read_change_ids(git, objects.describe(git, stamps).values())
    by_change_id = defaultdict(list)
    for commit, change_id in new_ids.items():
        by_change_id[change_id].append(stamps[commit])
    for commit, change_id in old_ids.items():
        if change_id in by_change_id and commit in originals:
            old = originals[commit]
            # The format has no name for this way, and earlier releases refuse an unknown one.
            yield Match([commit], by_change_id[change_id], "identity", old.parent, old.time, old)


def _list_possible_copies(git: Git, tips: Collection[str], originals: list[Stamp]) -> list[str]:
    """Return the commits of the history that are late enough to be copies of these."""
    if not originals:
        return []
    bases = {stamp.parent or "" for stamp in originals}
    excluded = []
    if all(bases) and len(bases) <= _MAX_BASES:
        common_base = git.maybe("merge-base", "--octopus", *bases)
        if common_base:
            excluded.append(common_base)
    since = max(0, min(stamp.time for stamp in originals) - _SLACK_SECONDS)
    return [words[0] for words in history.walk(git, tips, excluded, f"--max-age={since}")]


def _find_outbox_carriers(
    db: sqlite3.Connection, git: Git, tips: Collection[str], hidden: set[str], since: int
) -> dict[str, str]:
    """Return, for each hidden commit with a record in the outbox, the commit that added it."""
    commits_by_name = tables.map_outboxed_names(db, hidden)
    if not commits_by_name:
        return {}
    max_age = f"--max-age={max(0, since)}"
    touching = git.text("rev-list", max_age, "--stdin", "--", OUTBOX, input=join_lines(tips))
    options = ("--stdin", "--root", "-r", "--name-only", "--no-renames", "--diff-filter=A")
    listing = git.text("diff-tree", *options, "--", OUTBOX, input=f"{touching}\n")
    carriers = {}
    carrier = ""
    for line in listing.split("\n"):
        name = os.path.basename(line).removesuffix(".json")
        if "/" not in line:
            carrier = line
        elif name in commits_by_name:
            carriers[commits_by_name[name]] = carrier
    return carriers


def _drop_known_drafts(db: sqlite3.Connection, match: Match) -> Match:
    """Commit times cannot order what was made in one second, but a link from the candidate can."""
    if match.original is None:
        return match
    earlier = graph.list_origins(db, [match.original.id])
    second = match.original.committed
    kept = [new for new in match.candidates if new.committed != second or new.id not in earlier]
    return match._replace(candidates=kept)


def _confirm_candidates(git: Git, match: Match) -> list[Stamp]:
    """Return the candidates that come after the base, unless two lie on one line of history."""
    copies = [new for new in match.candidates if _is_after_base(git, new, match)]
    if match.original:
        copies = [new for new in copies if not _is_draft(git, new, match.original)]
    if len(copies) > 1:
        commits = [new.id for new in copies[:_MAX_BASES]]
        independent = git.text("merge-base", "--independent", *commits).split()
        if len(independent) != len(copies):
            return []
    return copies


def _is_after_base(git: Git, new: Stamp, match: Match) -> bool:
    if match.base is None or new.parent == match.base:
        return True
    exit_code = git.call("merge-base", "--is-ancestor", new.id, match.base).returncode
    if exit_code in (0, 1):
        return exit_code == 1
    # This clone lacks the base, so only the times can tell.
    return new.committed >= match.authored


def _is_draft(git: Git, candidate: Stamp, original: Stamp) -> bool:
    """Return whether the original is an amendment of the candidate, and so not copied in it.

    What is known of an amended commit must not show on its draft, which may be public.
    """
    if candidate.committed != original.committed:
        return candidate.committed < original.committed
    visited = [step.new for step in reflog.read(git)]
    if candidate.id not in visited or original.id not in visited:
        return False
    return visited.index(candidate.id) < visited.index(original.id)
