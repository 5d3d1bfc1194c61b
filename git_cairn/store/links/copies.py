"""Finding, in one history, the copies of commits that it does not contain."""

from __future__ import annotations

import os
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from git_cairn.git import history, reflog
from git_cairn.git.process import Git, lines
from git_cairn.git.repository import Repository
from git_cairn.records.stamp import Stamp
from git_cairn.store.index.database import AMONG, listed
from git_cairn.store.index.index import Index
from git_cairn.store.ledger.files import OUTBOX
from git_cairn.store.links import branches, commit_stamps, graph
from git_cairn.store.links.branches import WholeDiff
from git_cairn.store.links.commit_stamps import Examined

_OUTBOXED = f"""
    SELECT r.name, r.commit_id FROM records r JOIN held USING (seq) JOIN sources s USING (source)
    WHERE r.commit_id {AMONG} AND s.name LIKE 'outbox:%'"""

# A copy is made after its original, give or take somebody's clock.
_SLACK_SECONDS = 86_400
_MAX_BASES = 1000


def carriers(db: sqlite3.Connection, git: Git, tips: Collection[str], hidden: set[str], since: int) -> dict[str, str]:
    """For each hidden commit with a record in the outbox, the commit of this history that brought that file."""
    commits: dict[str, str] = dict(db.execute(_OUTBOXED, [listed(hidden)]))
    if not commits:
        return {}
    added = git.text("rev-list", f"--max-age={max(0, since)}", "--stdin", "--", OUTBOX, input=lines(tips))
    options = ("--stdin", "--root", "-r", "--name-only", "--no-renames", "--diff-filter=A")
    found, carrier = {}, ""
    for line in git.text("diff-tree", *options, "--", OUTBOX, input=f"{added}\n").split("\n"):
        if "/" not in line:
            carrier = line
        elif commit := commits.get(os.path.basename(line).removesuffix(".json")):
            found[commit] = carrier
    return found


class Match(NamedTuple):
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
    unchecked: set[str],
    entered: Mapping[str, int],
) -> int:
    """All the `hidden` commits are looked for among those that `entered`; the `unchecked` in all the history."""
    git, originals = repo.git, graph.stamps(index.db, hidden)
    horizon = min((stamp.time for stamp in originals.values()), default=0) - _SLACK_SECONDS
    wanted = {commit for commit, time in entered.items() if time >= horizon}
    wanted.update(_after(git, tips, [originals[commit] for commit in unchecked if commit in originals]))
    if not (originals and wanted):
        return 0
    candidates = commit_stamps.examine(index, git, wanted).values()
    if history.present(git, hidden):
        branches.record(index, repo, tips)
    found: dict[tuple[Stamp, str], set[str]] = defaultdict(set)
    linked: set[str] = set()
    for match in matches(originals.values(), branches.covering(index.db, hidden), candidates):
        if olds := hidden.intersection(match.olds) - linked:
            for copy in _confirmed(git, _without_known_drafts(index, match)):
                if undecided := {old for old in olds if not graph.is_decided(index.db, old, copy.id)}:
                    found[copy, match.via] |= undecided
                    linked |= undecided
    for commit, carrier in carriers(index.db, git, tips, hidden - linked, horizon).items():
        found[commit_stamps.stamp(index, git, carrier), "outbox"].add(commit)
    return graph.add(index, found) if found else 0


def matches(originals: Iterable[Stamp], wholes: Iterable[WholeDiff], candidates: Iterable[Examined]) -> Iterator[Match]:
    """The surest ways first, whatever the order of history."""
    by_patch, by_identity, by_quote = defaultdict(list), defaultdict(list), defaultdict(list)
    for stamp, quoted in candidates:
        by_patch[stamp.patch].append(stamp)
        by_identity[stamp.identity].append(stamp)
        for commit in quoted:
            by_quote[commit].append(stamp)
    by_patch.pop(None, None)
    for old in originals:
        namesakes = [new for new in by_identity.get(old.identity, ()) if new.overlaps(old)]
        for via, found, original in (
            ("message", by_quote.get(old.id), None),
            ("identity", [new for new in namesakes if new.patch == old.patch], None if old.patch else old),
            ("identity", namesakes, old),
            ("patch", by_patch.get(old.patch), None),
        ):
            if found:
                yield Match([old.id], found, via, old.parent, old.time, original)
    for whole in wholes:
        if whole.patch in by_patch:
            yield Match(whole.covers, by_patch[whole.patch], "squash", whole.base, whole.authored)


def _without_known_drafts(index: Index, match: Match) -> Match:
    """Commit times cannot order what was made in one second, but a link from the candidate can."""
    if match.original is None:
        return match
    earlier, second = graph.origins(index.db, [match.original.id]), match.original.committed
    return match._replace(
        candidates=[new for new in match.candidates if new.committed != second or new.id not in earlier]
    )


def _confirmed(git: Git, match: Match) -> list[Stamp]:
    """The candidates that come after the base, unless two of those lie on one line of history."""
    copies = [new for new in match.candidates if _is_after(git, new, match)]
    if match.original:
        copies = [new for new in copies if not _is_draft(git, new, match.original)]
    if len(copies) > 1:
        apart = git.text("merge-base", "--independent", *(new.id for new in copies[:_MAX_BASES])).split()
        return copies if len(apart) == len(copies) else []
    return copies


def _is_after(git: Git, new: Stamp, match: Match) -> bool:
    if match.base is None or new.parent == match.base:
        return True
    answer = git.call("merge-base", "--is-ancestor", new.id, match.base).returncode
    return answer == 1 if answer in (0, 1) else new.committed >= match.authored


def _is_draft(git: Git, candidate: Stamp, original: Stamp) -> bool:
    """What is known of an amended commit must not show on the draft that it replaced, which may be public."""
    if candidate.committed != original.committed:
        return candidate.committed < original.committed
    visited = [step.new for step in reflog.read(git)]
    made_here = candidate.id in visited and original.id in visited
    return made_here and visited.index(candidate.id) < visited.index(original.id)


def _after(git: Git, tips: Collection[str], originals: list[Stamp]) -> list[str]:
    """The commits that could be copies of these."""
    if not originals:
        return []
    bases = {stamp.parent or "none" for stamp in originals}
    common = git.maybe("merge-base", "--octopus", *bases) if len(bases) <= _MAX_BASES and "none" not in bases else None
    since = max(0, min(stamp.time for stamp in originals) - _SLACK_SECONDS)
    return [words[0] for words in history.walk(git, tips, [common] if common else [], f"--max-age={since}")]
