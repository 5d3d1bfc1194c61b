"""What has changed since a handoff was saved."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from git_cairn.errors import IndexOutOfDate
from git_cairn.handoffs import capture
from git_cairn.handoffs.handoff import Handoff
from git_cairn.handoffs.places import ABSENT, Places
from git_cairn.records.entry import Entry
from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array
from git_cairn.store.store import Store
from git_cairn.text import one_line, pluralize

MAX_DETAILS = 10
_MAX_COMMITS = 2000


class Change(NamedTuple):
    kind: str
    warning: bool
    """The agent should wait for a go-ahead."""
    summary: str
    """In cairn's own voice."""
    details: Sequence[str] = ()
    """Somebody's text: paths, subjects, memories."""
    total: int = 0
    """How many details there were before the cut."""


def since(store: Store, handoff: Handoff) -> list[Change]:
    """Warnings first."""
    return sorted(_Comparison(store, handoff).changes(), key=lambda change: not change.warning)


def as_name(text: str | None) -> str:
    """A stored name, fit to stand in cairn's own sentence."""
    return re.sub(r"[^\w./@+#-]", "_", text[:100]) if text else "a detached HEAD"


def _listed(kind: str, warning: bool, summary: str, details: Sequence[str]) -> Iterator[Change]:
    if details:
        yield Change(
            kind,
            warning,
            summary,
            [one_line(one, 200) for one in details[:MAX_DETAILS]],
            len(details),
        )


class _Comparison:
    def __init__(self, store: Store, handoff: Handoff) -> None:
        self.store, self.handoff, self.state = store, handoff, handoff.state
        self.places = Places(store)
        self.saved: str | None = self.state.get("head")
        self.base: str | None = None
        """The commit of this clone that stands for the saved one, if any."""
        self.new_commits: list[str] = []
        self.edited: list[str] = []
        """Uncommitted files that are not as they were at the save."""

    def changes(self) -> Iterator[Change]:
        handoff = self.handoff
        if handoff.replaced_by:
            yield Change(
                "replaced",
                True,
                f"a newer handoff, {as_name(handoff.replaced_by)}, replaces this one",
            )
        rivals = [f"{rival.id} by {rival.writer}: {rival.title}" for rival in handoff.rivals]
        yield from _listed(
            "conflict",
            True,
            "another clone saved the same task; see `git cairn handoff show ID`",
            rivals,
        )
        if self.store.in_repository and self.state:
            yield from self._branch()
            yield from self._commits()
            yield from self._files() if self.store.repo.root else ()
        if not self.store.in_repository or self.store.repo.root:
            yield from self._workspace()
            yield from self._key_files()
        if self.store.db.execute("SELECT 1 FROM records WHERE kind = 'memory'").fetchone():
            yield from _listed("memories-added", False, "memories added", self._added())
            with suppress(IndexOutOfDate):
                yield from _listed("memories-stale", False, "memories gone stale", self._stale())

    def _branch(self) -> Iterator[Change]:
        was, now = self.handoff.branch, self.store.repo.branch
        if now not in (was, self.state.get("branch")) and was not in self.store.repo.former_names:
            saved_on = f"{'branch ' * bool(was)}{as_name(was)}"
            yield Change("branch", True, f"it was saved on {saved_on}, and this is {as_name(now)}")

    def _commits(self) -> Iterator[Change]:
        head, saved = self.store.repo.head, self.saved
        if saved == head:
            self.base = head
            return
        sides = self._sides(saved)
        if saved and (sides is None or sides[0]):
            home = self.store.view.home_of(self.store.db, saved)
            if home != saved and (copied := self._sides(home)) is not None:
                summary = f"history was rewritten: the work of its commit {saved[:9]} is now in {home[:9]}"
                yield Change("rewritten", True, summary)
                saved, sides = home, copied
            elif sides is None:
                summary = f"this clone does not have its commit {saved[:9]}: it is not pushed, not fetched, or rewritten"
                yield Change("missing-commit", True, summary)
            else:
                cause = "history was rewritten or has diverged" if sides[1] else "HEAD is behind it"
                lacks = f"{cause}: HEAD lacks {_commits(sides[0])} that it was saved on"
                yield from _listed(
                    "rewritten" if sides[1] else "behind", True, lacks, _abbreviated(sides[0])
                )
        if sides is not None:
            self.base, self.new_commits = saved, [line.partition(" ")[0] for line in sides[1]]
            yield from _listed("commits", False, _commits(sides[1], "new "), _abbreviated(sides[1]))

    def _sides(self, commit: str | None) -> tuple[list[str], list[str]] | None:
        """The commits that only it has, and those that only HEAD has. None if it is not here."""
        repo = self.store.repo
        ends = "...".join(end for end in (commit, repo.head) if end)
        options = (
            f"-n{_MAX_COMMITS}",
            "-z",
            "--no-show-signature",
            "--encoding=UTF-8",
            "--left-right",
        )
        listing = (
            repo.git.maybe("log", *options, "--format=%m%H %s", ends, "--") if repo.head else None
        )
        if listing is None:
            return None
        lines = listing.split("\0")[:-1]
        return [line[1:] for line in lines if line[0] == "<"], [
            line[1:] for line in lines if line[0] != "<"
        ]

    def _files(self) -> Iterator[Change]:
        repo, digests = self.store.repo, self.state.get("digests", {})
        then, now = (
            [change["path"] for change in self.state.get("uncommitted", ())],
            capture.uncommitted(repo),
        )
        same = {path for path in then if digests.get(path) == self.places.digest(path)}
        self.edited = [path for path in now if path not in same]
        in_clone = self.state.get("clone", self.places.identity) == self.places.identity
        was_here = in_clone and (
            not then or self.state.get("worktree") in (None, self.places.name(self.places.root))
        )
        # Work that differs where it was done has only gone on; elsewhere, it never arrived.
        absent = [path for path in then if path not in same and not (was_here and path in now)]
        committed = self._committed(by_anyone=was_here) if absent else set()
        lost = [path for path in absent if path not in committed]
        if was_here:
            summary = "uncommitted work that is gone from this work tree (stashed or discarded)"
        elif in_clone:
            summary = f"uncommitted work that was left in another work tree, {as_name(self.state.get('worktree'))}"
        else:
            summary = "uncommitted work that this clone does not have"
        yield from _listed("missing-work", True, summary, lost)
        known, kept = set(then), [path for path in then if path not in lost]
        yield from _listed(
            "still-modified", False, "still modified", [path for path in kept if path in now]
        )
        if self.state.get("uncommitted_count", 0) <= len(then):
            yield from _listed(
                "newly-modified",
                False,
                "newly modified",
                [path for path in now if path not in known],
            )
        clean = [path for path in (then if was_here else kept) if path not in now]
        yield from _listed("no-longer-modified", False, "no longer modified", clean)
        if not in_clone and (count := self.state.get("stash_count")):
            yield Change(
                "stashes",
                False,
                f"the clone that saved it had {pluralize(count, 'stash', 'stashes')}",
            )

    def _committed(self, *, by_anyone: bool) -> set[str]:
        """The paths that the new commits touch. Elsewhere, only the writer had the work to commit."""
        commits = [
            *self.new_commits,
            *([self.base] if self.base and self.base != self.saved else []),
        ]
        if not commits:
            return set()
        options = (
            "--stdin",
            "--no-walk",
            "--root",
            "-z",
            "--name-only",
            "--no-renames",
            "--no-relative",
            "--format=",
        )
        mail = "<" + one_line(self.handoff.body["author"]).rpartition("<")[2]
        author = (
            ()
            if by_anyone
            else ("--no-mailmap", "--fixed-strings", "--regexp-ignore-case", f"--author={mail}")
        )
        git, given = self.store.repo.git, "".join(f"{commit}\n" for commit in commits)
        return set(git.fields("log", "--no-show-signature", *options, *author, "--", input=given))

    def _workspace(self) -> Iterator[Change]:
        if recorded := self.handoff.body.get("workspace"):
            from git_cairn.handoffs.workspace import differences

            found = list(differences(self.places, recorded))
            for kind, noun in (
                ("worktree", "work trees that moved or vanished"),
                ("pipeline", "pipelines that vanished"),
            ):
                yield from _listed(
                    kind, True, noun, [fate for its_kind, fate in found if its_kind == kind]
                )

    def _key_files(self) -> Iterator[Change]:
        now = {path: self.places.digest(path) for path in self.handoff.body.get("files", {})}
        changed = [
            path for path, digest in now.items() if digest != self.handoff.body["files"][path]
        ]
        details = [f"{path} (gone)" if now[path] == ABSENT else path for path in changed]
        yield from _listed("key-files", False, "key files that changed", details)

    def _added(self) -> list[str]:
        """Those written since, and older ones that the new commits brought."""
        created = self.handoff.created
        later = "SELECT seq FROM records WHERE kind = 'memory' AND time > ? AND created > ?"
        brought = f"SELECT seq FROM records WHERE commit_id {IN_JSON_ARRAY} AND +kind = 'memory' AND created = time"
        query = f"SELECT seq FROM records WHERE seq IN ({later} UNION {brought}) ORDER BY time DESC LIMIT 1000"
        seqs = [
            seq
            for (seq,) in self.store.db.execute(
                query, [created, created, to_json_array(self.new_commits)]
            )
        ]
        if not seqs:
            return []
        from git_cairn.store import entries
        from git_cairn.store.entries import Filters

        return [
            _line(entry)
            for _, entry in entries.iter_current(self.store, self.store.view, seqs, Filters())
        ]

    def _stale(self) -> list[str]:
        head = self.store.repo.head if self.store.in_repository else None
        if not (head and (self.edited or self.base not in (None, head))):
            return []
        from git_cairn.code.drift import stale

        found = stale.list_incoming(self.store, self.base, head) if self.base else []
        found += (
            stale.list_edited(self.store, self.edited[: capture.MAX_PATHS]) if self.edited else []
        )
        return list(dict.fromkeys(map(_line, found)))


def _commits(lines: list[str], adjective: str = "") -> str:
    return "at least " * (len(lines) == _MAX_COMMITS) + pluralize(len(lines), f"{adjective}commit")


def _abbreviated(lines: list[str]) -> list[str]:
    return [
        f"{commit[:9]} {subject}" for commit, _, subject in (line.partition(" ") for line in lines)
    ]


def _line(entry: Entry) -> str:
    return f"[{entry.id}] {entry.type} by {one_line(entry.writer, 40)}: {entry.text[:300]}"
