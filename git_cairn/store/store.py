"""What every capability starts from."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TypeVar

from git_cairn.errors import CairnError, IndexOutOfDate, NeedsRepository, make_rejection
from git_cairn.git.repository import Repository, Surroundings, survey
from git_cairn.records.format import Malformed, RawRecord, make_record
from git_cairn.records.revision import SHARED
from git_cairn.store import modes
from git_cairn.store.index import database, lookups
from git_cairn.store.index.index import Index
from git_cairn.store.ledger.locations import (
    FETCHED,
    MEMORIES,
    OWN,
    Ledger,
    Location,
    filter_unlike_seen,
)
from git_cairn.store.links import reach, tables
from git_cairn.store.view import View

if TYPE_CHECKING:
    from git_cairn.records.secrets import Rules
    from git_cairn.store.links.wait_records import ActiveWait

Result = TypeVar("Result")

WAITING_FLAG = "waiting"
"""A file in `home` that exists while a record waits. Without it, `post-commit` skips Python."""
SYNC_STATE = "sync.json"
"""A file in `home` that the first fetch makes."""


class Store:
    """A repository's ledgers and their index or, outside a repository, the personal store's.

    A `nonblocking` store raises IndexOutOfDate rather than wait for a lock or index many records.
    With `settle` off, the opener decides when `settle_waits_and_follow_rewrites` runs, if at all.
    """

    def __init__(
        self, surroundings: Surroundings, *, nonblocking: bool = False, settle: bool = True
    ) -> None:
        self._repo = surroundings.repository
        self.settings = surroundings.settings
        self.agent, self.session = modes.detect_writer()
        self.index = Index(self._repo, self.settings, nonblocking=nonblocking)
        self._view: View | None = None
        self._is_settled = False
        try:
            if not self.index.is_up_to_date(surroundings.refs):
                self.index.catch_up()
            self.index.take_in_spool()
            self._keep_fetched()
            if settle:
                self.settle_waits_and_follow_rewrites()
        except BaseException:
            self.index.close()
            raise

    @classmethod
    def open(
        cls, directory: str | None = None, *, nonblocking: bool = False, settle: bool = True
    ) -> Self:
        """Open the store of the repository around a directory, by default the current one."""
        return cls(survey(directory), nonblocking=nonblocking, settle=settle)

    @classmethod
    def personal(cls, beside: Store) -> Self:
        """Open the personal store, with the settings of another."""
        return cls(Surroundings(None, beside.settings, {}), nonblocking=beside.index.nonblocking)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        try:
            if failure is None:
                self.refresh_notes()
        except sqlite3.DatabaseError as error:
            # The work is done and has been reported, so it must not be tried again.
            if not (database.is_busy(error) or database.discard_if_corrupt(error)):
                raise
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
        """The index's folder. Whatever is put here may be deleted at any time."""
        return self.index.folder

    @property
    def home(self) -> str:
        """Where this clone keeps what is not a record and must outlast the index."""
        return self.index.home

    @property
    def warnings(self) -> list[str]:
        """Messages for the door to show."""
        return self.index.warnings

    @property
    def mode(self) -> str:
        return modes.read_mode(self._repo) if self._repo else "on"

    @property
    def never_fetched(self) -> bool:
        """Whether there is a remote, and nobody has asked it for its ledgers."""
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
        """What the work tree sees, by the links and placings that are recorded."""
        if self._view is None:
            self._view = self._compute_view() if self._repo else View()
        return self._view

    def view_at(self, rev: str) -> View:
        """Return what a revision sees, and link the copies of commits that its history has.

        A revision that is named by its branch also sees what waits on that branch.
        """
        repo = self.repo
        commit = repo.resolve(rev)
        branch = repo.branch_named_by(rev)
        waits = [wait.seq for wait in self._list_waits() if branch and wait.branch == branch]
        reached = reach.advance_and_link_copies(
            self.index, repo, self.view.reach, [commit], branch or repo.branch
        )
        return View(reached, frozenset(waits), commit, branch=branch)

    def view_of(self, tips: Collection[str]) -> View:
        """Like `view_at`, for what any of these commits sees. It sees nothing that waits."""
        reached = reach.advance_and_link_copies(
            self.index, self.repo, self.view.reach, sorted(set(tips)), self.repo.branch
        )
        return View(reached, commit=next(iter(tips), None))

    def view_everything(self) -> View:
        """Return a view of every record, of any branch or none, with the work tree's code."""
        here = self.view
        fallback_views = [here]
        repo = self._repo
        if repo and here.branch != repo.default_branch and repo.default_tips and self.has("forget"):
            fallback_views.append(self.view_of(repo.default_tips))
        return View(
            waits=None,
            commit=here.commit,
            is_work_tree=here.is_work_tree,
            fallback_views=tuple(fallback_views),
        )

    def check_in_repository(self) -> None:
        if self._repo is None:
            raise NeedsRepository

    def has(self, kind: str) -> bool:
        """Return whether any branch has a record of this kind."""
        return lookups.has_kind(self.db, kind)

    def record(self, kind: str, **fields: Any) -> RawRecord:
        """Return a new record by this writer. Fields that are None are left out."""
        from git_cairn.records.screening import screen_fields

        fields = {"agent": self.agent, "session": self.session, **fields}
        if fields.get("scope") == SHARED:
            fields = screen_fields(self.secrets, fields)
        try:
            return make_record(kind, self.settings.author, fields)
        except Malformed as error:
            raise make_rejection("record", f"this cannot be stored: {error}") from None

    def add(
        self, records: Collection[RawRecord], location: Location, ledger: str = MEMORIES
    ) -> None:
        """Write records to one ledger: all of them, or none."""
        self.check_may_write()
        try:
            self.index.add(Ledger(location, OWN + ledger), records)
        except Malformed as error:
            raise make_rejection("record", f"this cannot be stored: {error}") from None
        self.retry_if_damaged(self.changed)

    def retry_if_damaged(self, work: Callable[[], Result]) -> Result:
        """Do what follows a write, and rebuild the index for it if that turns out to be damaged.

        Otherwise a door would run the whole command again, and so make or report the write twice.
        """
        try:
            return work()
        except sqlite3.DatabaseError as error:
            if not database.discard_if_corrupt(error):
                raise
        self.index.rebuild()
        self.changed()
        return work()

    def check_may_write(self) -> None:
        modes.check(self.agent, self.mode, modes.WRITE)

    def changed(self) -> None:
        """Say that the index has gained or lost records, so that the view is made anew."""
        self._view = None
        if self._is_settled:
            self.settle_waits_and_follow_rewrites()
        elif self._repo:
            self._update_waiting_flag()

    def refresh(self, *, retry_absent: bool = False) -> None:
        """Catch up, after a ledger's ref was moved by other means than `add`."""
        self.index.catch_up(retry_absent=retry_absent)
        self.changed()

    def refresh_notes(self) -> None:
        """Write the notes that are due. Closing the store does this too."""
        if self._repo and self.index.writable and self.index.notes_are_due():
            from git_cairn.store import notes

            notes.refresh(self.index, self._repo)

    def settle_waits_and_follow_rewrites(self) -> None:
        """Record what git has done here since the store last looked, and make the view anew.

        Waiting records get the commits that were made for them, and commits that were rewritten or
        copied get links. From now on this is repeated whenever the store changes.
        """
        self._is_settled = True
        if self._repo is None:
            return
        repo = self._repo
        saved = reach.load_saved(self.db, repo.worktree)
        tips = self._list_head()
        reflog_mark = saved.reflog
        waits = self._settle_waits()
        if saved.tips != tips and repo.root:
            reflog_mark = self._follow_rewrites(reflog_mark)
            # A reset makes the records of the commits that it undid wait again.
            if self._list_waits() != waits:
                waits = self._settle_waits()
        reached = reach.advance_and_link_copies(self.index, repo, saved, tips, repo.branch)
        if reached is not saved:
            reached.reflog = reflog_mark
            reached.save(self.db, repo.worktree)
        self._view = self._make_view(reached, waits)

    def _keep_fetched(self) -> None:
        """Keep what a plain `git fetch` has brought, since the next may take it away again."""
        fetched = filter_unlike_seen(self.index.refs)
        if not (self._repo and fetched):
            return
        from git_cairn.store import seen_notes

        if not seen_notes.has_unkept(self.home, fetched):
            return
        from git_cairn.store import seen

        # After a failure the next command tries again, and this one may only want to read.
        with suppress(CairnError, IndexOutOfDate, OSError), self.index.cache_lock():
            if self.index.may_derive:
                seen.keep_fetched(self.index, self._repo)

    def _compute_view(self) -> View:
        repo = self.repo
        saved = reach.load_saved(self.db, repo.worktree)
        step = reach.advance(self.db, repo, saved, self._list_head(), repo.branch)
        return self._make_view(step.reach, self._list_waits())

    def _make_view(self, reached: reach.Reach, waits: list[ActiveWait]) -> View:
        repo = self.repo
        visible_waits = frozenset[int]()
        if waits:
            from git_cairn.store.links import wait_records

            visible_waits = wait_records.filter_visible(repo, waits)
        return View(reached, visible_waits, repo.head, repo.root is not None, repo.branch)

    def _list_head(self) -> list[str]:
        return [self.repo.head] if self.repo.head else []

    def _follow_rewrites(self, mark: str) -> str:
        """Act on the steps of the reflog after a mark, and return the new mark."""
        from git_cairn.git import reflog

        steps = reflog.read_back_to(self.repo.git, [mark])
        start = reflog.find_mark(steps, mark) or 0
        if any(step.rewrites for step in steps[start:]) and tables.get_latest_commit_seq(self.db):
            from git_cairn.store.links import rewrites

            rewrites.follow(self.index, self.repo, steps, start)
        return reflog.make_mark(steps)

    def _settle_waits(self) -> list[ActiveWait]:
        """Give waiting records their commits, and return the waits that remain."""
        waits = self._list_waits()
        if waits:
            from git_cairn.store.links import wait_records

            if wait_records.settle(self.index, self.repo, waits):
                waits = self._list_waits()
        self._update_waiting_flag()
        return waits

    def _list_waits(self) -> list[ActiveWait]:
        if not lookups.has_waiting(self.db):
            return []
        from git_cairn.store.links import wait_records

        return wait_records.list_active(self.db)

    def _update_waiting_flag(self) -> None:
        flag = os.path.join(self.home, WAITING_FLAG)
        is_needed = lookups.has_waiting(self.db)
        if not self.index.writable or is_needed == os.path.exists(flag):
            return
        with suppress(OSError):
            if is_needed:
                open(flag, "xb").close()
            else:
                os.unlink(flag)
