"""The ledgers that one repository reads, and the index that is kept level with them."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from zlib import crc32

from git_cairn import system
from git_cairn.errors import CairnError, IndexOutOfDate
from git_cairn.git.process import Git
from git_cairn.git.repository import Repository
from git_cairn.git.settings import Settings
from git_cairn.records.format import Malformed, RawRecord
from git_cairn.store.index import database
from git_cairn.store.ledger import files, locations
from git_cairn.store.ledger.locations import MEMORIES, NOTES, OWN, BareStore, Ledger, Shelf
from git_cairn.text import one_line, pluralize

_HURRIED_PATIENCE, _PATIENCE = 0.2, 600.0


class Index:
    """With no repository, it is the personal store's own."""

    def __init__(
        self, repo: Repository | None, settings: Settings, *, nonblocking: bool = False
    ) -> None:
        self.repo, self.settings, self.nonblocking = repo, settings, nonblocking
        self.home = os.path.join(repo.common_dir, "cairn") if repo else locations.data_folder()
        self.private = BareStore(os.path.join(self.home, "private.git"))
        self.personal = locations.personal_store()
        self.warnings: list[str] = []
        self.refs: dict[str, str] = {}
        self._lock_depth = 0
        self.writable = _can_write(self.home)
        self.folder = database.folder_in(self.home)
        if not self.writable:
            self.folder = database.scratch_copy(self.folder)
        self._connect()

    def close(self) -> None:
        self.db.close()
        if not self.writable:
            database.discard(self.folder)

    def git(self, shelf: Shelf) -> Git:
        return self.repo.git if self.repo and shelf == "shared" else self._bare(shelf).git

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Held by whoever writes a ledger of this clone, or levels the index. It may be taken again inside."""
        with ExitStack() as stack:
            if self.writable and not self._lock_depth:
                patience = _HURRIED_PATIENCE if self.nonblocking else None
                try:
                    stack.enter_context(system.hold_lock(os.path.join(self.home, "lock"), patience))
                except BlockingIOError:
                    raise IndexOutOfDate from None
            self._lock_depth += 1
            try:
                yield
            finally:
                self._lock_depth -= 1

    def is_up_to_date(self, refs: dict[str, str]) -> bool:
        self.refs = refs
        return not self._outdated(self._tips())

    def catch_up(self, *, retry_absent: bool = False) -> None:
        """`retry_absent` is for after a partial clone has fetched what it lacked."""
        # The tips are read under the lock, or a slow reader could take the index back to before a write.
        with self.lock():
            self.refs = self.repo.cairn_refs() if self.repo else {}
            tips = self._tips()
            outdated = self._outdated(tips)
            if retry_absent:
                outdated += [
                    name for (name,) in self.db.execute("SELECT name FROM sources WHERE NOT whole")
                ]
            if outdated:
                self._level(list(dict.fromkeys(outdated)), tips)

    def add(self, ledger: Ledger, records: Collection[RawRecord], *, derived: bool = False) -> None:
        """One commit on one ledger. Records that are `derived` can be worked out again, so they skip the spool."""
        from git_cairn.store.index import catch_up

        if not records:
            return
        for record in records:
            catch_up.check(record, shared=ledger.shelf == "shared")
        if self.repo is None and ledger.shelf != "personal":
            raise CairnError("outside a repository there is only the personal scope")
        if self.writable and (ledger.shelf != "personal" or _can_write(locations.data_folder())):
            self._append(ledger, records)
        elif derived:
            self._hold(f"{ledger.shelf}:unsaved", records, None)
        elif self.repo and self.repo.root:
            files.spool(self.repo.root, ledger, records)
            self.catch_up()
        else:
            raise CairnError(
                f"cannot write to {self.home}; check its permissions and the free space"
            )

    def read(self, ledger: Ledger, names: Collection[str]) -> Iterator[RawRecord]:
        """Those of these records that the ledger holds, straight from git. It is for ledgers that are not indexed."""
        from git_cairn.store.ledger import read

        if ledger.ref in (
            self.refs if ledger.shelf == "shared" else self._bare(ledger.shelf).tips()
        ):
            yield from read.read_named(self.git(ledger.shelf), ledger.ref, names)

    def take_in_spool(self) -> None:
        root = self.repo.root if self.repo and self.writable else None
        if not (self.repo and root and files.spooled(root, self.repo.git)):
            return
        with self.lock():
            for path, ledger in files.spooled(root, self.repo.git).items():
                # A malformed file stays where it is, and levelling reports it.
                with suppress(Malformed):
                    if ledger.shelf != "personal" or _can_write(locations.data_folder()):
                        self.add(ledger, list(files.read_spooled(root, path)))
                        os.unlink(os.path.join(root, path))
            self.catch_up()

    def notes_are_due(self) -> bool:
        """Whether some commit's note is out of date, or the notes have been deleted."""
        if NOTES not in self.refs and database.get_meta(self.db, "noted"):
            return True
        return self.db.execute("SELECT 1 FROM stale_notes WHERE absent = 0").fetchone() is not None

    def rebuild(self) -> None:
        """From nothing, so that no trace of an erased record stays in a free page."""
        with self.lock():
            self.db.close()
            database.discard(os.path.dirname(self.folder) if self.writable else self.folder)
            self._connect()
            self.catch_up()

    def _connect(self) -> None:
        patience = _HURRIED_PATIENCE if self.nonblocking else _PATIENCE
        try:
            self.db = database.connect(self.folder, patience)
            ready = database.has_tables(self.db)
        except sqlite3.DatabaseError as error:
            if not database.discard_if_corrupt(error):
                raise
            self.db, ready = database.connect(self.folder, patience), False
        if not ready:
            with self.lock():
                database.create_tables(self.db)

    def _bare(self, shelf: Shelf) -> BareStore:
        return self.personal if shelf == "personal" else self.private

    def _tips(self) -> dict[str, str]:
        """The state of every source, by its name."""
        personal = {
            ref: tip for ref, tip in self.personal.tips().items() if locations.is_indexed(ref)
        }
        if self.repo is None:
            return {f"personal:{ref}": tip for ref, tip in personal.items()}
        tips = {f"shared:{ref}": tip for ref, tip in self.refs.items() if locations.is_indexed(ref)}
        tips |= {
            f"private:{ref}": tip
            for ref, tip in self.private.tips().items()
            if locations.is_indexed(ref)
        }
        tips |= {f"personal:{ref}": tip for ref, tip in personal.items() if ref == OWN + MEMORIES}
        for kind in ("spool", "outbox"):
            if paths := self._files(kind):
                tips[f"{kind}:{self.repo.worktree}"] = (
                    f"{len(paths)}:{crc32(os.fsencode('/'.join(paths)))}"
                )
        return tips

    def _files(self, kind: str) -> list[str]:
        if not (self.repo and self.repo.root):
            return []
        return (
            files.list_outbox(self.repo.root)
            if kind == "outbox"
            else list(files.spooled(self.repo.root, self.repo.git))
        )

    def _outdated(self, tips: dict[str, str]) -> list[str]:
        """Those that exist come first, so that a record which has moved between two is never dropped."""
        known = dict(self.db.execute("SELECT name, tip FROM sources WHERE tip IS NOT NULL"))
        vanished = [
            name for name in known if name not in tips and not self._is_another_work_trees(name)
        ]
        return [name for name, tip in tips.items() if known.get(name) != tip] + vanished

    def _is_another_work_trees(self, source: str) -> bool:
        kind, _, worktree = source.partition(":")
        if self.repo is None or kind not in ("spool", "outbox") or worktree == self.repo.worktree:
            return False
        return self.repo.worktree_git(worktree) is not None

    def _level(self, names: list[str], tips: dict[str, str]) -> None:
        from git_cairn.store.index import catch_up
        from git_cairn.store.index.intake import Intake

        with database.transaction(self.db):
            intake = Intake(self.db)
            for name in names:
                source, (kind, _, where) = (
                    catch_up.ensure_source(self.db, name),
                    name.partition(":"),
                )
                if kind in ("spool", "outbox"):
                    root = (self.repo and self.repo.root) or ""
                    paths = self._files(kind) if name in tips else []
                    faults = catch_up.level_files(intake, root, source, tips.get(name), paths)
                else:
                    git = self.git(
                        "shared"
                        if kind == "shared"
                        else "private"
                        if kind == "private"
                        else "personal"
                    )
                    faults = catch_up.level_ledger(
                        intake, git, source, tips.get(name), self.nonblocking
                    )
                if faults:
                    place = one_line(where if where.startswith("refs/") else f"the {kind}")
                    skipped = pluralize(len(faults), "malformed item")
                    self.warnings.append(
                        f"skipped {skipped} in {place}; `git cairn doctor` names them"
                    )
            intake.finish()

    def _append(self, ledger: Ledger, records: Collection[RawRecord]) -> None:
        from git_cairn.store.ledger.append import append

        with self.lock():
            if ledger.shelf != "shared":
                self._bare(ledger.shelf).create()
            indexed = self.db.execute(
                "SELECT tip FROM sources WHERE name = ?", [str(ledger)]
            ).fetchone()
            refs = (
                self.repo.cairn_refs()
                if self.repo and ledger.shelf == "shared"
                else self._bare(ledger.shelf).tips()
            )
            parent, tip = append(
                self.git(ledger.shelf),
                ledger.ref,
                refs.get(ledger.ref),
                self.settings.author,
                records,
            )
            if ledger.shelf == "shared":
                self.refs = {**refs, ledger.ref: tip}
            if str(ledger) not in self._tips():
                return
            if parent == (indexed[0] if indexed else None):
                self._hold(str(ledger), records, tip)
            else:
                self.catch_up()

    def _hold(self, name: str, records: Collection[RawRecord], tip: str | None) -> None:
        from git_cairn.store.index import catch_up
        from git_cairn.store.index.intake import Intake

        with database.transaction(self.db):
            intake, source = Intake(self.db), catch_up.ensure_source(self.db, name)
            for record in records:
                intake.hold(source.number, record)
            self.db.execute("UPDATE sources SET tip = ? WHERE source = ?", [tip, source.number])
            intake.finish()


def _can_write(folder: str) -> bool:
    """By trying: some sandboxes refuse a write that `access` says they would allow."""
    try:
        os.makedirs(folder, exist_ok=True)
        os.close(os.open(os.path.join(folder, "lock"), os.O_RDWR | os.O_CREAT, 0o666))
    except OSError:
        return False
    return True
