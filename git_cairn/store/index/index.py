"""The ledgers that one repository reads and writes, and the index that follows them."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import cast
from zlib import crc32

from git_cairn import system
from git_cairn.errors import CairnError, IndexOutOfDate
from git_cairn.git.process import Git, GitError
from git_cairn.git.repository import Repository
from git_cairn.git.settings import Settings
from git_cairn.git.worktree import OWN_FOLDER
from git_cairn.records.format import Malformed, RawRecord
from git_cairn.store.index import database, lookups
from git_cairn.store.ledger import locations
from git_cairn.store.ledger.locations import MEMORIES, NOTES, OWN, BareStore, Ledger, Location
from git_cairn.text import one_line, pluralize

_NONBLOCKING_SECONDS = 0.2
_MAX_CACHE_WAIT_SECONDS = 5.0
_FILE_SOURCES = ("spool", "outbox")


class Index:
    """With no repository, it is the personal store's own."""

    def __init__(
        self, repo: Repository | None, settings: Settings, *, nonblocking: bool = False
    ) -> None:
        self.repo = repo
        self.settings = settings
        self.nonblocking = nonblocking
        self.home = os.path.join(repo.common_dir, "cairn") if repo else locations.data_folder()
        self.private = BareStore(os.path.join(self.home, "private.git"))
        self.personal = locations.personal_store()
        self.warnings: list[str] = []
        self.refs: dict[str, str] = {}
        self._lock_depth = 0
        self._is_locked_out = False
        self.writable = _can_write(self.home)
        """Whether this clone's ledgers can be written."""
        self._is_copy = False
        self._scratch_folder: str | None = None
        self._connect()

    @property
    def is_temporary(self) -> bool:
        """Whether this is a passing stand-in for an index that cannot be written."""
        return self._is_copy or self.db.is_in_memory

    @property
    def folder(self) -> str:
        """The folder for files that go with the index. On a full disk it may not exist."""
        if not self.is_temporary:
            return database.folder_in(self.home)
        self._scratch_folder = self._scratch_folder or database.make_scratch_folder()
        return self._scratch_folder or os.path.join(os.devnull, "index")

    def close(self) -> None:
        self.db.close()
        if self._scratch_folder:
            database.discard(self._scratch_folder)
            self._scratch_folder = None

    def git(self, location: Location) -> Git:
        """Return git in the repository that holds the ledgers of this location."""
        if self.repo and location == "shared":
            return self.repo.git
        return self._get_bare_store(location).git

    @contextmanager
    def lock(self, timeout: float | None = None) -> Iterator[None]:
        """Keep others from writing this clone's ledgers or index. It may be taken again inside."""
        with ExitStack() as stack:
            if self.writable and not self._lock_depth:
                if self.nonblocking:
                    timeout = _NONBLOCKING_SECONDS
                try:
                    stack.enter_context(system.hold_lock(os.path.join(self.home, "lock"), timeout))
                except BlockingIOError:
                    raise IndexOutOfDate from None
            self._lock_depth += 1
            try:
                yield
            finally:
                self._lock_depth -= 1

    @contextmanager
    def cache_lock(self) -> Iterator[None]:
        """Like `lock`, for work that can be done again, which must not hold up a read.

        If the lock does not come soon, the work is done without it, on a copy in memory.
        """
        with ExitStack() as stack:
            if self.nonblocking:
                stack.enter_context(self.lock())
            elif not self._is_locked_out:
                try:
                    stack.enter_context(self.lock(_MAX_CACHE_WAIT_SECONDS))
                except IndexOutOfDate:
                    self._is_locked_out = True
                    self.db.move_to_memory()
            yield

    @property
    def may_derive(self) -> bool:
        """Whether work done under `cache_lock` may write to this clone's refs."""
        return self.writable and not self._is_locked_out

    # Writing

    def add(self, ledger: Ledger, records: Collection[RawRecord], *, derived: bool = False) -> None:
        """Write records to a ledger in one commit, and index them.

        Where `.git` is read-only they go to the spool. Records that are `derived` can be worked out
        again, so if they cannot be saved they are only indexed, and only for now.
        """
        from git_cairn.store.index import catch_up

        if not records:
            return
        for record in records:
            catch_up.check(record, shared=ledger.location == "shared")
        if self.repo is None and ledger.location != "personal":
            raise CairnError("outside a repository there is only the personal scope")
        if derived:
            self._add_derived(ledger, records)
        elif self._can_append(ledger):
            self._append(ledger, records)
        else:
            self._spool(ledger, records)

    def take_in_spool(self) -> None:
        """Move what was written while `.git` was read-only into its ledgers."""
        repo = self.repo
        if not (repo and repo.root and self.writable and self._list_files("spool")):
            return
        from git_cairn.store.ledger import files

        with self.cache_lock():
            for path, ledger in files.list_spooled(repo.root, repo.git).items():
                # A file that is malformed, or for which the disk has no room, stays where it is.
                with suppress(Malformed, GitError, OSError):
                    if self.may_derive and self._can_append(ledger):
                        self.add(ledger, files.read_spooled(repo.root, path))
                        files.remove_spooled(repo.root, path)
            self.catch_up()

    def _add_derived(self, ledger: Ledger, records: Collection[RawRecord]) -> None:
        with self.cache_lock(), suppress(GitError, OSError):
            if self.may_derive:
                self._append(ledger, records)
                return
        self.add_unsaved(f"{ledger.location}:unsaved", records)

    def add_unsaved(self, source_name: str, records: Collection[RawRecord]) -> None:
        """Index records that no ledger holds, until this index is closed."""
        # If the lasting index had them, nobody would ever write them to a ledger or drop them.
        if not self.is_temporary:
            self.db.move_to_memory()
        self._index_records(source_name, records, None)

    def _spool(self, ledger: Ledger, records: Collection[RawRecord]) -> None:
        from git_cairn.store.ledger import files

        if not (self.repo and self.repo.root):
            raise CairnError(
                f"cannot write to {self.home}; check its permissions and the free space"
            )
        files.spool(self.repo.root, ledger, records)
        self.warnings.append(
            f"its store is read-only here, so the only copy is in {files.SPOOL} until cairn next"
            " runs where it can write; keep that folder until then"
        )
        with self._rebuild_if_damaged():
            self.catch_up()

    def _can_append(self, ledger: Ledger) -> bool:
        if ledger.location == "personal":
            return self.writable and _can_write(locations.data_folder())
        return self.writable

    def _append(self, ledger: Ledger, records: Collection[RawRecord]) -> None:
        from git_cairn.store.ledger import mirrors
        from git_cairn.store.ledger.append import append

        with self.lock():
            if self.repo and ledger.location == "shared":
                if mirrors.is_overwritten_by_fetch(self.settings, ledger.ref):
                    self._append(mirrors.locate_copy(ledger.ref), records)
                refs = self.refs = self.repo.cairn_refs()
            else:
                self._get_bare_store(ledger.location).create()
                refs = self._get_bare_store(ledger.location).tips()
            git = self.git(ledger.location)
            author = self.settings.author
            parent, tip = append(git, ledger.ref, refs.get(ledger.ref), author, records)
            refs[ledger.ref] = tip
            if str(ledger) not in self._read_tips():
                return
            with self._rebuild_if_damaged():
                if parent == lookups.load_source_tips(self.db).get(str(ledger)):
                    self._index_records(str(ledger), records, tip)
                else:
                    self.catch_up()

    @contextmanager
    def _rebuild_if_damaged(self) -> Iterator[None]:
        """Keep damage to the index from failing a write that has been made."""
        try:
            yield
        except sqlite3.DatabaseError as error:
            if not database.discard_if_corrupt(error):
                raise
            self.rebuild()

    def _index_records(self, name: str, records: Collection[RawRecord], tip: str | None) -> None:
        """Index records that were just written, which saves reading them back from git."""
        from git_cairn.store.index import sources
        from git_cairn.store.index.indexer import Indexer

        with database.transaction(self.db):
            indexer = Indexer(self.db)
            source = sources.ensure_source(self.db, name)
            for record in records:
                indexer.add(source.number, record)
            sources.save_tip(self.db, source, tip, source.is_complete)
            indexer.finish()

    # Reading

    def read(self, ledger: Ledger, names: Collection[str]) -> Iterator[RawRecord]:
        """Yield those of these records that a ledger holds, which need not be an indexed one."""
        from git_cairn.store.ledger import read

        refs = self.refs
        if ledger.location != "shared":
            refs = self._get_bare_store(ledger.location).tips()
        if ledger.ref in refs:
            yield from read.read_named(self.git(ledger.location), ledger.ref, names)

    def notes_are_due(self) -> bool:
        """Return whether some commit's note is out of date, or the notes have been deleted."""
        if NOTES not in self.refs and database.get_meta(self.db, "noted"):
            return True
        return lookups.has_stale_notes(self.db)

    # Keeping up with the ledgers

    def is_up_to_date(self, refs: dict[str, str]) -> bool:
        self.refs = refs
        return not self._list_outdated(self._read_tips())

    def catch_up(self, *, retry_absent: bool = False) -> None:
        """Index what the sources have gained and lost.

        `retry_absent` is for after a partial clone has fetched what it lacked.
        """
        # The tips are read under the lock, or a slow reader could undo the indexing of a write.
        with self.cache_lock():
            if self.repo:
                self.refs = self.repo.cairn_refs()
            tips = self._read_tips()
            outdated = self._list_outdated(tips)
            if retry_absent:
                from git_cairn.store.index import sources

                outdated += sources.list_incomplete(self.db)
            if outdated:
                self._index_sources(list(dict.fromkeys(outdated)), tips)

    def rebuild(self) -> None:
        """Make the index anew, so that no trace of an erased record stays in a free page."""
        with self.lock():
            self.close()
            if self.writable:
                every_version = os.path.dirname(database.folder_in(self.home))
                database.discard(every_version)
            self._connect()
            self.catch_up()

    def _connect(self) -> None:
        """Open the index or, if that cannot be done, a stand-in."""
        folder = database.folder_in(self.home)
        self._is_copy = not self.writable
        if self.writable:
            try:
                self.db = database.connect(folder, nonblocking=self.nonblocking)
            except (sqlite3.DatabaseError, OSError) as error:
                if self.nonblocking and database.is_busy(error):
                    raise
                self._is_copy = True
        if self._is_copy:
            self.db, self._scratch_folder = database.connect_to_copy(folder)
        if not database.has_tables(self.db):
            with self.cache_lock():
                database.create_tables(self.db)

    def _get_bare_store(self, location: Location) -> BareStore:
        return self.personal if location == "personal" else self.private

    def _read_tips(self) -> dict[str, str]:
        """Return the present state of every source, by the source's name."""
        personal_refs = self.personal.tips()
        if self.repo is None:
            return _name_ledgers("personal", personal_refs)
        tips = _name_ledgers("shared", self.refs) | _name_ledgers("private", self.private.tips())
        if OWN + MEMORIES in personal_refs:
            tips |= _name_ledgers("personal", {OWN + MEMORIES: personal_refs[OWN + MEMORIES]})
        for kind in _FILE_SOURCES:
            paths = self._list_files(kind)
            if paths:
                checksum = crc32(os.fsencode("/".join(paths)))
                tips[f"{kind}:{self.repo.worktree}"] = f"{len(paths)}:{checksum}"
        return tips

    def _list_files(self, kind: str) -> list[str]:
        if not (self.repo and self.repo.root):
            return []
        if not os.path.isdir(os.path.join(self.repo.root, OWN_FOLDER)):
            return []
        from git_cairn.store.ledger import files

        if kind == "outbox":
            return files.list_outbox(self.repo.root)
        return list(files.list_spooled(self.repo.root, self.repo.git))

    def _list_outdated(self, tips: dict[str, str]) -> list[str]:
        """Return the names of the sources that have changed.

        Those that still exist come first, so that a record which has moved is never dropped.
        """
        indexed = lookups.load_source_tips(self.db)
        changed = [name for name, tip in tips.items() if indexed.get(name) != tip]
        missing = [name for name in indexed if name not in tips]
        return changed + [name for name in missing if not self._is_in_another_work_tree(name)]

    def _is_in_another_work_tree(self, source_name: str) -> bool:
        kind, _, worktree = source_name.partition(":")
        if self.repo is None or kind not in _FILE_SOURCES or worktree == self.repo.worktree:
            return False
        return self.repo.worktree_git(worktree) is not None

    def _index_sources(self, names: list[str], tips: dict[str, str]) -> None:
        from git_cairn.store.index import catch_up, sources
        from git_cairn.store.index.indexer import Indexer

        with database.transaction(self.db):
            indexer = Indexer(self.db)
            for name in names:
                source = sources.ensure_source(self.db, name)
                tip = tips.get(name)
                kind, _, ref = name.partition(":")
                if kind in _FILE_SOURCES and self.repo:
                    paths = self._list_files(kind) if tip else []
                    faults = catch_up.index_files(indexer, self.repo.root or "", source, tip, paths)
                    self._warn_of_faults(faults, f"the {kind}")
                else:
                    git = self.git(cast(Location, kind))
                    faults = catch_up.index_ledger(indexer, git, source, tip, self.nonblocking)
                    self._warn_of_faults(faults, one_line(ref))
            indexer.finish()

    def _warn_of_faults(self, faults: list[str], place: str) -> None:
        if faults:
            skipped = pluralize(len(faults), "malformed item")
            self.warnings.append(f"skipped {skipped} in {place}; `git cairn doctor` names them")


def _name_ledgers(location: Location, refs: dict[str, str]) -> dict[str, str]:
    """Return the tips of those refs that are indexed, by their names as sources."""
    return {f"{location}:{ref}": tip for ref, tip in refs.items() if locations.is_indexed(ref)}


def _can_write(folder: str) -> bool:
    """Find out by trying: some sandboxes refuse a write that `access` says they would allow."""
    try:
        os.makedirs(folder, exist_ok=True)
        os.close(os.open(os.path.join(folder, "lock"), os.O_RDWR | os.O_CREAT, 0o666))
    except OSError:
        return False
    return True
