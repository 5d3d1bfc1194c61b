"""What every capability starts from."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Collection
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from git_cairn.errors import NeedsRepository, make_rejection
from git_cairn.git.repository import Repository, Surroundings, survey
from git_cairn.records.format import Malformed, RawRecord, make_record
from git_cairn.records.revision import SHARED
from git_cairn.store import modes
from git_cairn.store.index.index import Index
from git_cairn.store.ledger.locations import FETCHED, MEMORIES, OWN, Ledger, Shelf
from git_cairn.store.links import reach
from git_cairn.store.view import View

if TYPE_CHECKING:
    from git_cairn.records.secrets import Rules
    from git_cairn.store.links.wait_records import Wait

WAITING_FLAG = "waiting"
"""A file in `home` that exists while any record waits, so that the `post-commit` shim can skip Python."""
SYNC_STATE = "sync.json"
"""A file in `home` that the first fetch makes."""


class Store:
    """A repository's ledgers and index, level with each other; outside a repository, the personal store's."""

    def __init__(self, surroundings: Surroundings, *, nonblocking: bool = False) -> None:
        self._repo, self.settings = surroundings.repository, surroundings.settings
        self.agent, self.session = modes.detect_writer()
        self.index = Index(self._repo, self.settings, nonblocking=nonblocking)
        self._view: View | None = None
        try:
            if not self.index.is_up_to_date(surroundings.refs):
                self.index.catch_up()
            self.index.take_in_spool()
        except BaseException:
            self.index.close()
            raise

    @classmethod
    def open(cls, directory: str | None = None, *, nonblocking: bool = False) -> Self:
        """In a `hurry`, it raises IndexOutOfDate rather than wait for a lock or level much."""
        return cls(survey(directory), nonblocking=nonblocking)

    @classmethod
    def personal(cls, beside: Store) -> Self:
        return cls(Surroundings(None, beside.settings, {}), nonblocking=beside.index.nonblocking)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        try:
            if failure is None:
                self.refresh_notes()
        finally:
            self.index.close()

    @property
    def in_repository(self) -> bool:
        return self._repo is not None

    @property
    def repo(self) -> Repository:
        if self._repo is None:
            raise NeedsRepository
        return self._repo

    @property
    def db(self) -> sqlite3.Connection:
        return self.index.db

    @property
    def folder(self) -> str:
        """The index's: whatever is put here may be deleted at any time."""
        return self.index.folder

    @property
    def home(self) -> str:
        """Where this clone keeps what is not a record and must outlast the index."""
        return self.index.home

    @property
    def warnings(self) -> list[str]:
        """For the door to show."""
        return self.index.warnings

    @property
    def mode(self) -> str:
        return modes.read_mode(self._repo) if self._repo else "on"

    @property
    def never_fetched(self) -> bool:
        """There is a remote, and nobody has asked it for its ledgers."""
        return (
            self._repo is not None
            and f"remote.{self.settings.remote}.url" in self.settings.config
            and not any(ref.startswith(FETCHED) for ref in self.index.refs)
            and not os.path.exists(os.path.join(self.home, SYNC_STATE))
        )

    @cached_property
    def secrets(self) -> Rules:
        from git_cairn.records.secrets import Rules

        return Rules(self.settings.all("secret.pattern"), self.settings.all("secret.allow"))

    @property
    def view(self) -> View:
        """The work tree's. Making it settles waiting records and follows rewrites."""
        if self._view is None:
            self._view = self._work_tree_view() if self._repo else View()
        return self._view

    def view_at(self, rev: str) -> View:
        """A revision that is named by its branch also sees what waits on that branch."""
        commit, branch, here = self.repo.resolve(rev), self.repo.branch_named_by(rev), self.view
        waits = frozenset(wait.seq for wait in self._waits() if branch and wait.branch == branch)
        found = reach.advance(
            self.index, self.repo, here.reach, [commit], branch or self.repo.branch
        )
        return View(found, waits, commit, branch=branch)

    def view_of(self, tips: Collection[str]) -> View:
        """What any of these commits sees. It sees nothing that waits."""
        found = reach.advance(
            self.index, self.repo, self.view.reach, sorted(set(tips)), self.repo.branch
        )
        return View(found, commit=next(iter(tips), None))

    def view_everything(self) -> View:
        """Every record of every branch, and of none. Anchors are checked against the work tree."""
        here = self.view
        trunk = (
            self.repo.default_tips if self._repo and here.branch != self.repo.default_branch else []
        )
        return View()._replace(
            waits=None,
            commit=here.commit,
            is_work_tree=here.is_work_tree,
            fallback_views=(here, *([self.view_of(trunk)] if trunk and self.has("forget") else [])),
        )

    def check_in_repository(self) -> None:
        if self._repo is None:
            raise NeedsRepository

    def has(self, kind: str) -> bool:
        """Whether any branch has a record of this kind."""
        return (
            self.db.execute("SELECT 1 FROM records WHERE kind = ?", [kind]).fetchone() is not None
        )

    def record(self, kind: str, **fields: Any) -> RawRecord:
        """A new record by this writer. Fields that are None are left out."""
        from git_cairn.records.screening import screen_fields

        fields = {"agent": self.agent, "session": self.session, **fields}
        if fields.get("scope") == SHARED:
            fields = screen_fields(self.secrets, fields)
        try:
            return make_record(kind, self.settings.author, fields)
        except Malformed as error:
            raise make_rejection("record", f"this cannot be stored: {error}") from None

    def add(self, records: Collection[RawRecord], shelf: Shelf, ledger: str = MEMORIES) -> None:
        """One write, all or nothing."""
        self.check_may_write()
        try:
            self.index.add(Ledger(shelf, OWN + ledger), records)
        except Malformed as error:
            raise make_rejection("record", f"this cannot be stored: {error}") from None
        self.changed()

    def check_may_write(self) -> None:
        modes.check(self.agent, self.mode, modes.WRITE)

    def changed(self) -> None:
        """Say that the index has gained or lost records, so that the view is made anew."""
        self._view = None
        if self._repo:
            self._flag_waiting()

    def refresh(self, *, retry_absent: bool = False) -> None:
        """After moving a ledger's ref by other means than `add`."""
        self.index.catch_up(retry_absent=retry_absent)
        self.changed()

    def refresh_notes(self) -> None:
        """Closing does this too."""
        if self._repo and self.index.writable and self.index.notes_are_due():
            from git_cairn.store import notes

            notes.refresh(self.index, self._repo)

    def _work_tree_view(self) -> View:
        repo, db = self.repo, self.db
        start = reach.saved(db, repo.worktree)
        tips, mark = [repo.head] if repo.head else [], start.reflog
        waits = self._settled()
        if start.tips != tips and repo.root:
            mark = self._follow_reflog(mark)
            waits = self._settled() if self._waits() != waits else waits
        found = reach.advance(self.index, repo, start, tips, repo.branch)
        if found is not start:
            found.reflog = mark
            found.save(db, repo.worktree)
        visible = frozenset[int]()
        if waits:
            from git_cairn.store.links import wait_records

            visible = wait_records.visible(repo, waits)
        return View(found, visible, repo.head, repo.root is not None, repo.branch)

    def _follow_reflog(self, mark: str) -> str:
        from git_cairn.git import reflog

        steps = reflog.read_back_to(self.repo.git, [mark])
        start = reflog.find_mark(steps, mark) or 0
        if (
            any(step.rewrites for step in steps[start:])
            and self.db.execute("SELECT 1 FROM commits").fetchone()
        ):
            from git_cairn.store.links import rewrites

            rewrites.follow(self.index, self.repo, steps, start)
        return reflog.make_mark(steps)

    def _settled(self) -> list[Wait]:
        if waits := self._waits():
            from git_cairn.store.links import wait_records

            waits = self._waits() if wait_records.settle(self.index, self.repo, waits) else waits
        self._flag_waiting()
        return waits

    def _waits(self) -> list[Wait]:
        if not self._any_waits():
            return []
        from git_cairn.store.links import wait_records

        return wait_records.list_active(self.db)

    def _any_waits(self) -> bool:
        return (
            self.db.execute("SELECT 1 FROM records WHERE wait IS NOT NULL").fetchone() is not None
        )

    def _flag_waiting(self) -> None:
        flag = os.path.join(self.home, WAITING_FLAG)
        if self.index.writable and self._any_waits() != os.path.exists(flag):
            with suppress(OSError):
                os.unlink(flag) if os.path.exists(flag) else open(flag, "xb").close()
