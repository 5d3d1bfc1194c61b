"""The history's SQLite file, and all the SQL on it. Anything here can be rebuilt from git."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, NamedTuple

from git_cairn.history.commit import Change, Commit

if TYPE_CHECKING:
    from git_cairn.history.digest import Digest

# Raise this with any change to a table, or to what is derived from a commit.
VERSION = 1

_TABLES = """
CREATE TABLE IF NOT EXISTS basis (text TEXT);
CREATE TABLE IF NOT EXISTS listed (number INTEGER PRIMARY KEY, id TEXT UNIQUE);
CREATE TABLE IF NOT EXISTS unread (number INTEGER PRIMARY KEY);
CREATE TABLE IF NOT EXISTS views (
    worktree TEXT PRIMARY KEY, head TEXT, is_cut INTEGER, members BLOB);
CREATE TABLE IF NOT EXISTS commits (
    number INTEGER PRIMARY KEY, time INTEGER, traits INTEGER, file_count INTEGER,
    line_count INTEGER, subject_key INTEGER, patch_key INTEGER, inverse_key INTEGER);
CREATE INDEX IF NOT EXISTS commits_subject ON commits (subject_key);
CREATE INDEX IF NOT EXISTS commits_patch ON commits (patch_key);
CREATE TABLE IF NOT EXISTS messages (
    number INTEGER PRIMARY KEY, author TEXT, subject TEXT, body TEXT, reason TEXT);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(
    subject, body, code, tokenize='porter ascii', content='', detail=column, columnsize=0);
CREATE TABLE IF NOT EXISTS paths (file INTEGER PRIMARY KEY, path TEXT UNIQUE);
CREATE TABLE IF NOT EXISTS changes (
    file INTEGER, number INTEGER, traits INTEGER, renamed_from INTEGER, moved_from INTEGER,
    removed BLOB, added BLOB, hunks BLOB);
CREATE INDEX IF NOT EXISTS changes_file ON changes (file, number);
CREATE INDEX IF NOT EXISTS changes_number ON changes (number);
CREATE TABLE IF NOT EXISTS renames (old INTEGER, new INTEGER, PRIMARY KEY (old, new));
CREATE INDEX IF NOT EXISTS renames_new ON renames (new);
CREATE TABLE IF NOT EXISTS reverts (
    revert INTEGER, attempt INTEGER, is_partial INTEGER, PRIMARY KEY (revert, attempt));
CREATE TABLE IF NOT EXISTS relandings (
    revert INTEGER, number INTEGER, PRIMARY KEY (revert, number));
CREATE TABLE IF NOT EXISTS vectors (number INTEGER PRIMARY KEY, model TEXT, vector BLOB);
"""
_EMPTIED_TABLES = (
    "basis listed unread views commits messages paths changes renames reverts relandings vectors"
)
_IN_LIST = "IN (SELECT value FROM json_each(?))"
_CHANGE = "number, traits, removed, added, hunks, renamed_from, moved_from"
NO_ATTEMPT = 0


class View(NamedTuple):
    """The commits that one work tree's HEAD reaches."""

    head: str
    is_cut: bool
    """Whether older commits were left out, at the limit."""
    members: bytes
    """At each commit's number, 1 if HEAD reaches it."""

    def has(self, number: int) -> bool:
        return number < len(self.members) and self.members[number] == 1

    @property
    def size(self) -> int:
        return self.members.count(1)


class Facts(NamedTuple):
    """As much of a commit as ranking needs."""

    number: int
    time: int
    traits: int
    file_count: int
    line_count: int


class Pair(NamedTuple):
    revert: int
    attempt: int
    """NO_ATTEMPT if the clone lacks it."""
    is_partial: bool

    @property
    def tried(self) -> int:
        """The commit whose message says what was tried."""
        return self.attempt or self.revert


class Database:
    def __init__(self, path: str, patience: float) -> None:
        self._db = sqlite3.connect(path, timeout=patience, isolation_level=None)
        try:
            self._db.execute("PRAGMA synchronous = OFF")
            if not self._db.execute("PRAGMA user_version").fetchone()[0]:
                self._db.execute("PRAGMA journal_mode = WAL")
                self._db.executescript(f"BEGIN IMMEDIATE; {_TABLES} PRAGMA user_version=1; COMMIT")
        except sqlite3.Error:
            self._db.close()
            raise

    def copy_from(self, path: str) -> None:
        """Take the content of a file that cannot be written, and so cannot be locked either."""
        from urllib.parse import quote

        with closing(sqlite3.connect(f"file:{quote(path)}?immutable=1", uri=True)) as source:
            # A file whose making was cut short has no tables.
            if source.execute("PRAGMA user_version").fetchone()[0]:
                source.backup(self._db)

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self._db.execute("BEGIN IMMEDIATE")
        try:
            yield
            self._db.commit()
        finally:
            self._db.rollback()

    def _select_column(self, query: str, *parameters: object) -> list[int]:
        return [row[0] for row in self._db.execute(query, parameters)]

    # What the index was built from, and which commits each work tree reaches.

    def read_basis(self) -> str | None:
        row = self._db.execute("SELECT text FROM basis").fetchone()
        return row[0] if row else None

    def start_over(self, basis: str) -> None:
        for table in _EMPTIED_TABLES.split():
            self._db.execute(f"DELETE FROM {table}")
        self._db.execute("INSERT INTO words (words) VALUES ('delete-all')")
        self._db.execute("INSERT INTO basis VALUES (?)", [basis])

    def read_view(self, worktree: str) -> View | None:
        """Return the work tree's view or, for a new work tree, another's to start from."""
        query = "SELECT head, is_cut, members FROM views ORDER BY worktree != ?"
        row = self._db.execute(query, [worktree]).fetchone()
        return View(row[0], bool(row[1]), row[2]) if row else None

    def write_view(self, worktree: str, view: View) -> None:
        self._db.execute("INSERT OR REPLACE INTO views VALUES (?, ?, ?, ?)", [worktree, *view])

    def list_commits(self, oldest_first: Sequence[str]) -> None:
        """Give each new commit a number, and mark it unread."""
        last = self.read_last_number()
        rows = ([commit] for commit in oldest_first)
        self._db.executemany("INSERT OR IGNORE INTO listed (id) VALUES (?)", rows)
        self._db.execute("INSERT INTO unread SELECT number FROM listed WHERE number > ?", [last])

    def read_last_number(self) -> int:
        return self._select_column("SELECT coalesce(max(number), 0) FROM listed")[0]

    def find_numbers(self, commits: Iterable[str]) -> list[int]:
        return self._select_column(f"SELECT number FROM listed WHERE id {_IN_LIST}", _dump(commits))

    def find_by_prefix(self, prefix: str) -> list[int]:
        query = "SELECT number FROM listed WHERE id >= ? AND id < ? LIMIT 10"
        return self._select_column(query, prefix, f"{prefix}g")

    def count_unread(self) -> int:
        return self._select_column("SELECT count(*) FROM unread")[0]

    def list_unread(self, limit: int) -> dict[str, int]:
        """Return the number of each of the newest unread commits, by its hash."""
        query = """
            SELECT id, number FROM unread JOIN listed USING (number) ORDER BY number DESC LIMIT ?"""
        return dict(self._db.execute(query, [limit]))

    def mark_read(self, number: int, commit: str) -> bool:
        """Return False if it was read already, or if the index has started over since."""
        query = """
            DELETE FROM unread
            WHERE number = ? AND number IN (SELECT number FROM listed WHERE id = ?)"""
        return bool(self._db.execute(query, [number, commit]).rowcount)

    # Commits and their changes.

    def add_commit(self, digest: "Digest") -> None:
        commit = digest.commit
        if not self.mark_read(commit.number, commit.id):
            return
        facts = (commit.number, commit.time, commit.traits, commit.file_count, commit.line_count)
        keys = (digest.subject_key, digest.patch_key, digest.inverse_key)
        self._db.execute("INSERT INTO commits VALUES (?, ?, ?, ?, ?, ?, ?, ?)", facts + keys)
        message = (commit.number, commit.author, commit.subject, commit.body, commit.reason)
        self._db.execute("INSERT INTO messages VALUES (?, ?, ?, ?, ?)", message)
        self._db.execute(
            "INSERT INTO words (rowid, subject, body, code) VALUES (?, ?, ?, ?)",
            (commit.number, digest.subject_words, digest.body_words, digest.code_words),
        )
        for file in digest.files:
            key = (self._add_path(file.path), commit.number, commit.traits)
            renamed_from = self._add_path(file.renamed_from)
            moved_from = self._add_path(digest.moved_from.get(file.path))
            lines = (_pack(file.removed), _pack(file.added), _pack(file.hunks))
            row = (*key, renamed_from, moved_from, *lines)
            self._db.execute("INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
            if renamed_from:
                self._db.execute(
                    "INSERT OR IGNORE INTO renames VALUES (?, ?)", [renamed_from, key[0]]
                )

    def _add_path(self, path: str | None) -> int | None:
        if path is None:
            return None
        known = self.find_file(path)
        return known or self._db.execute("INSERT INTO paths (path) VALUES (?)", [path]).lastrowid

    def find_file(self, path: str) -> int | None:
        text = path.encode(errors="replace").decode()
        files = self._select_column("SELECT file FROM paths WHERE path = ?", text)
        return files[0] if files else None

    def read_commits(self, numbers: Iterable[int]) -> dict[int, Commit]:
        query = f"""
            SELECT number, id, time, author, subject, body, reason, traits, file_count, line_count
            FROM commits JOIN listed USING (number) JOIN messages USING (number)
            WHERE number {_IN_LIST}"""
        return {row[0]: Commit(*row) for row in self._db.execute(query, [_dump(numbers)])}

    def read_facts(self, numbers: Iterable[int]) -> list[Facts]:
        query = f"""
            SELECT number, time, traits, file_count, line_count FROM commits
            WHERE number {_IN_LIST}"""
        return [Facts(*row) for row in self._db.execute(query, [_dump(numbers)])]

    def find_by_traits(self, wanted: int, unwanted: int) -> list[int]:
        query = "SELECT number FROM commits WHERE traits & ? = ? ORDER BY number DESC"
        return self._select_column(query, wanted | unwanted, wanted)

    def find_by_author(self, author: str, since: int, until: int | None) -> list[int]:
        """Return the commits of a span of time whose author's name or address has some text."""
        query = """
            SELECT number FROM commits JOIN messages USING (number)
            WHERE instr(lower(author), lower(?)) AND time >= ? AND time < coalesce(?, time + 1)"""
        return self._select_column(query, author, since, until)

    def find_under(self, folder: str) -> list[int]:
        # "0" is the character after "/".
        query = "SELECT number FROM paths JOIN changes USING (file) WHERE path > ? AND path < ?"
        return self._select_column(query, f"{folder}/", f"{folder}0")

    def find_long_messages(self, min_length: int) -> list[int]:
        query = "SELECT number FROM messages WHERE length(body) >= ? ORDER BY number DESC"
        return self._select_column(query, min_length)

    def read_changes(self, file: int, before: int, limit: int) -> Iterator[Change]:
        """Yield the changes to a path in commits with lower numbers, newest first."""
        query = f"""
            SELECT {_CHANGE} FROM changes WHERE file = ? AND number < ?
            ORDER BY number DESC LIMIT ?"""
        return map(_unpack_change, self._db.execute(query, [file, before, limit]))

    def read_later_changes(self, file: int, after: int) -> list[Change]:
        """Return the changes to a path, and to its later names, in commits with higher numbers."""
        query = f"""
            WITH RECURSIVE names (file) AS (
                VALUES (?) UNION SELECT new FROM renames JOIN names ON old = file)
            SELECT {_CHANGE} FROM changes WHERE file IN names AND number > ?"""
        return [_unpack_change(row) for row in self._db.execute(query, [file, after])]

    def read_patch(self, number: int) -> dict[int, Change]:
        """Return a commit's changes, by the number of each path."""
        query = f"SELECT {_CHANGE}, file FROM changes WHERE number = ?"
        return {row[-1]: _unpack_change(row[:-1]) for row in self._db.execute(query, [number])}

    def read_paths(self, number: int) -> list[str]:
        query = "SELECT path FROM changes JOIN paths USING (file) WHERE number = ? ORDER BY path"
        return [row[0] for row in self._db.execute(query, [number])]

    def find_words(self, words: Sequence[str], field: str, limit: int) -> set[int]:
        """Return the newest commits that have a form of any of the words in a field.

        The field is `subject`, `body` or `code`.
        """
        if not words:
            return set()
        query = """
            SELECT json_group_array(rowid) FROM
            (SELECT rowid FROM words WHERE words MATCH ? ORDER BY rowid DESC LIMIT ?)"""
        choices = " OR ".join(f'"{word}"' for word in words)
        row = self._db.execute(query, [f"{field}:({choices})", limit]).fetchone()
        return set(json.loads(row[0]))

    # Reverts.

    def find_by_subject(self, subject_key: int) -> list[int]:
        query = "SELECT number FROM commits WHERE subject_key = ? ORDER BY number DESC"
        return self._select_column(query, subject_key)

    def find_inverses(self, number: int) -> list[int]:
        """Return the commits whose patch is the exact inverse of this one's, newest first."""
        query = """
            SELECT number FROM commits
            WHERE patch_key = (SELECT inverse_key FROM commits WHERE number = ?)
            ORDER BY number DESC"""
        return self._select_column(query, number)

    def find_reverts_near(self, numbers: Iterable[int]) -> list[int]:
        """Return the earlier reverts in the files of these commits, under any of their names."""
        query = f"""
            WITH RECURSIVE names (file, latest) AS (
                SELECT file, max(number) FROM changes WHERE number {_IN_LIST} GROUP BY file
                UNION SELECT old, latest FROM renames JOIN names ON new = file)
            SELECT DISTINCT revert FROM reverts CROSS JOIN changes ON number = revert
            JOIN names USING (file) WHERE revert < latest"""
        return self._select_column(query, _dump(numbers))

    def write_pairs(self, revert: int, pairs: Iterable[Pair]) -> None:
        self._db.execute("DELETE FROM reverts WHERE revert = ?", [revert])
        self._db.executemany("INSERT OR IGNORE INTO reverts VALUES (?, ?, ?)", pairs)

    def read_pairs(self) -> list[Pair]:
        query = "SELECT revert, attempt, is_partial FROM reverts ORDER BY revert, attempt"
        return [Pair(*row) for row in self._db.execute(query)]

    def add_relandings(self, revert: int, numbers: Iterable[int]) -> None:
        rows = ((revert, number) for number in numbers)
        self._db.executemany("INSERT OR IGNORE INTO relandings VALUES (?, ?)", rows)

    def read_relandings(self) -> list[tuple[int, int]]:
        return self._db.execute("SELECT revert, number FROM relandings").fetchall()

    def read_vectors(self, model: str, numbers: Iterable[int]) -> dict[int, bytes]:
        query = f"SELECT number, vector FROM vectors WHERE model = ? AND number {_IN_LIST}"
        return dict(self._db.execute(query, [model, _dump(numbers)]))

    def write_vectors(self, model: str, vectors: Mapping[int, bytes]) -> None:
        rows = [(number, model, vector) for number, vector in vectors.items()]
        self._db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", rows)


def _dump(values: Iterable[object]) -> str:
    return json.dumps(list(values))


def _pack(numbers: Sequence[int]) -> bytes:
    from array import array

    return array("I", numbers).tobytes()


def _unpack_change(row: tuple[int, int, bytes, bytes, bytes, int | None, int | None]) -> Change:
    number, traits, removed, added, hunks, renamed_from, moved_from = row
    return Change(
        number,
        traits,
        memoryview(removed).cast("I"),
        memoryview(added).cast("I"),
        memoryview(hunks).cast("I"),
        renamed_from,
        moved_from,
    )
