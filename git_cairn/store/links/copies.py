"""Finding, in one history, the copies of commits that it does not contain.

Each branch's whole diff is recorded for this, since that is all that a squash-merge keeps of it.
"""

from __future__ import annotations

import json
import os
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from git_cairn.git import history, patches, reflog
from git_cairn.git.process import Git, join_lines
from git_cairn.git.repository import Repository
from git_cairn.records.format import RawRecord, make_record
from git_cairn.records.stamp import Stamp
from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array
from git_cairn.store.index.index import Index
from git_cairn.store.ledger.files import OUTBOX
from git_cairn.store.links import commit_stamps, graph
from git_cairn.store.links.commit_stamps import Examined

MAX_COMMITS = 10_000
_STACKED_BASES = 3

Graph = dict[str, list[str]]

_OUTBOXED = f"""
    SELECT r.name, r.commit_id FROM records r JOIN held USING (seq) JOIN sources s USING (source)
    WHERE r.commit_id {IN_JSON_ARRAY} AND s.name LIKE 'outbox:%'"""

# A copy is made after its original, give or take somebody's clock.
_SLACK_SECONDS = 86_400
_MAX_BASES = 1000


class WholeDiff(NamedTuple):
    base: str
    patch: str
    covers: list[str]
    authored: int


def covering(db: sqlite3.Connection, commits: Collection[str]) -> list[WholeDiff]:
    query = f"SELECT body FROM records WHERE seq IN (SELECT seq FROM edges WHERE role = 'covers' AND key {IN_JSON_ARRAY})"
    bodies = (json.loads(body) for (body,) in db.execute(query, [to_json_array(commits)]))
    return [WholeDiff._make(body[field] for field in WholeDiff._fields) for body in bodies]


def record_branch_diffs(index: Index, repo: Repository, otherwise: Collection[str] = ()) -> int:
    """For every branch, here or on a remote, that carries records and has moved. Returns how many are new.

    Branches are measured against the default branch or, if there is none, against `otherwise`.
    """
    trunk = repo.default_tips[:1] or list(otherwise)[:1]
    tips = _tips(repo) if trunk else []
    unmerged = {
        commit: parents
        for commit, *parents in history.walk(
            repo.git, {tip for _, tip in tips}, trunk, "--parents", "--topo-order"
        )
    }
    wanted = graph.filter_named(index.db, unmerged)
    if not wanted:
        return 0
    earlier = index.db.execute(
        f"SELECT value, key FROM edges WHERE role = 'head' AND key {IN_JSON_ARRAY}",
        [to_json_array(unmerged)],
    ).fetchall()
    done, carrying = {tip for _, tip in earlier}, set(wanted)
    for commit in reversed(unmerged):
        if not carrying.isdisjoint(unmerged[commit]):
            carrying.add(commit)
    records: list[RawRecord] = []
    for name, tip in tips:
        if tip in carrying and tip not in done and name != repo.default_branch:
            done.add(tip)
            others = {other for other_name, other in (*tips, *earlier) if other_name != name}
            records += _summaries(
                index, repo, name, tip, _spans(repo, unmerged, tip, trunk[0], others)
            )
    index.add(graph.LEDGER, records, derived=True)
    return len(records)


def _tips(repo: Repository) -> list[tuple[str, str]]:
    """Each branch's name, without its remote's, and commit. The reflog remembers those that were deleted."""
    tips = [
        (ref.split("/", 3 if ref.startswith("refs/remotes/") else 2)[-1], commit)
        for ref, commit in repo.refs("refs/heads", "refs/remotes").items()
        if not ref.endswith("/HEAD")
    ]
    left = {
        names[0]: step.old
        for step in reflog.read(repo.git)
        if (names := step.switched) and step.old
    }
    living = {name for name, _ in tips}
    return tips + [
        (name, commit) for name, commit in left.items() if name not in living and name != commit
    ]


def _spans(
    repo: Repository, unmerged: Graph, tip: str, trunk: str, others: set[str]
) -> Iterator[tuple[str, set[str]]]:
    """Each base against which the branch might be merged, and the commits since."""
    own = history.find_ancestors_among(unmerged, tip)
    if not 1 < len(own) <= MAX_COMMITS:
        return
    if base := repo.git.maybe("merge-base", trunk, tip):
        yield base, own
    order = {commit: position for position, commit in enumerate(unmerged) if commit in own}
    forks = {
        min(shared, key=order.__getitem__)
        for other in others
        if (shared := own & history.find_ancestors_among(unmerged, other))
    }
    for fork in sorted(forks - {tip}, key=order.__getitem__)[:_STACKED_BASES]:
        if len(since := own - history.find_ancestors_among(unmerged, fork)) > 1:
            yield fork, since


def _summaries(
    index: Index, repo: Repository, name: str, tip: str, spans: Iterator[tuple[str, set[str]]]
) -> Iterator[RawRecord]:
    for base, covers in spans:
        if patch := patches.compute_patch_ids(repo.git, [f"{tip} {base}"])[0].get(tip):
            authored = patches.summarize_commits(repo.git, [tip])[tip].stamp.time
            fields = WholeDiff(base, patch, sorted(covers), authored)._asdict()
            yield make_record(
                "branch", index.settings.author, {**fields, "branch": name, "head": tip}
            )


def carriers(
    db: sqlite3.Connection, git: Git, tips: Collection[str], hidden: set[str], since: int
) -> dict[str, str]:
    """For each hidden commit with a record in the outbox, the commit of this history that brought that file."""
    commits: dict[str, str] = dict(db.execute(_OUTBOXED, [to_json_array(hidden)]))
    if not commits:
        return {}
    added = git.text(
        "rev-list", f"--max-age={max(0, since)}", "--stdin", "--", OUTBOX, input=join_lines(tips)
    )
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
    wanted.update(
        _after(git, tips, [originals[commit] for commit in unchecked if commit in originals])
    )
    if not (originals and wanted):
        return 0
    candidates = commit_stamps.examine(index, git, wanted).values()
    if history.filter_present(git, hidden):
        record_branch_diffs(index, repo, tips)
    found: dict[tuple[Stamp, str], set[str]] = defaultdict(set)
    linked: set[str] = set()
    for match in matches(originals.values(), covering(index.db, hidden), candidates):
        if olds := hidden.intersection(match.olds) - linked:
            for copy in _confirmed(git, _without_known_drafts(index, match)):
                if undecided := {
                    old for old in olds if not graph.is_decided(index.db, old, copy.id)
                }:
                    found[copy, match.via] |= undecided
                    linked |= undecided
    for commit, carrier in carriers(index.db, git, tips, hidden - linked, horizon).items():
        found[commit_stamps.make_stamp(index, git, carrier), "outbox"].add(commit)
    return graph.add(index, found) if found else 0


def matches(
    originals: Iterable[Stamp], wholes: Iterable[WholeDiff], candidates: Iterable[Examined]
) -> Iterator[Match]:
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
            (
                "identity",
                [new for new in namesakes if new.patch == old.patch],
                None if old.patch else old,
            ),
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
    earlier, second = graph.list_origins(index.db, [match.original.id]), match.original.committed
    return match._replace(
        candidates=[
            new for new in match.candidates if new.committed != second or new.id not in earlier
        ]
    )


def _confirmed(git: Git, match: Match) -> list[Stamp]:
    """The candidates that come after the base, unless two of those lie on one line of history."""
    copies = [new for new in match.candidates if _is_after(git, new, match)]
    if match.original:
        copies = [new for new in copies if not _is_draft(git, new, match.original)]
    if len(copies) > 1:
        apart = git.text(
            "merge-base", "--independent", *(new.id for new in copies[:_MAX_BASES])
        ).split()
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
    common = (
        git.maybe("merge-base", "--octopus", *bases)
        if len(bases) <= _MAX_BASES and "none" not in bases
        else None
    )
    since = max(0, min(stamp.time for stamp in originals) - _SLACK_SECONDS)
    return [
        words[0]
        for words in history.walk(git, tips, [common] if common else [], f"--max-age={since}")
    ]
