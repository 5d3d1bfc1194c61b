"""Lines that name a path or a symbol which was there when they were written, and is gone."""

import os
import re
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from git_cairn.docs import adr, files, project_files
from git_cairn.docs.stale import snapshots
from git_cairn.docs.stale.mentions import Mention, find_mentions, is_code_shaped
from git_cairn.docs.stale.snapshots import Snapshot, WordFinder
from git_cairn.git.repository import Repository
from git_cairn.records.format import JsonObject

# How many times a symbol is followed into another file, on the way to the commit that removed it.
MAX_MOVES = 10
_CACHED_SNAPSHOTS = 8
# These tell of the past on purpose.
_CHANGELOG = r"(?i)(?:^|/)(?:change(?:s|log)|history|news|release[-_ ]?notes)[^/]*(?:/|$)"
_BLAME_HEADER = r"(?m)^([0-9a-f]{40,64}) \d+ (\d+)"


class Document(NamedTuple):
    path: str
    text: str
    written_at: str | None = None
    """For a doc that is no file of the repository, the commit of its day."""


class StaleLine(NamedTuple):
    path: str
    line: int
    name: str
    commit: str | None
    """The commit that took the name away; None for a change that is not committed yet."""
    text: str

    def as_json(self) -> JsonObject:
        return dict(self._asdict())


class _Suspect(NamedTuple):
    document: Document
    mention: Mention
    missing_words: list[str]

    def report(self, commit: str | None) -> StaleLine:
        text = self.document.text.split("\n")[self.mention.line - 1].strip()
        return StaleLine(self.document.path, self.mention.line, self.mention.name, commit, text)


def read_documents(repo: Repository, snapshot: Snapshot, added: Collection[str]) -> list[Document]:
    """Return the project's own files, and the docs at or under the paths that were added."""
    paths = {file.path for file in project_files.select_project_files(snapshot.blobs)}
    wanted = set(added)
    for path in snapshot.blobs if wanted else ():
        is_in_folder = files.is_doc(path) and files.is_under(path, wanted)
        if (path in wanted or is_in_folder) and not re.search(_CHANGELOG, path):
            paths.add(path)
    contents = dict(snapshots.read_blobs(repo, {snapshot.blobs[path] for path in paths}))
    texts = {}
    for path in sorted(paths):
        texts[path] = contents.get(snapshot.blobs[path], b"").decode("utf-8-sig", "replace")
    retired = adr.find_superseded({path: adr.read_status(text) for path, text in texts.items()})
    return [Document(path, text) for path, text in texts.items() if text and path not in retired]


def find_stale_lines(
    repo: Repository, documents: Sequence[Document], now: Snapshot, head: str
) -> list[StaleLine]:
    """Return the lines that name what `now` lacks. `head` is the commit that `now` rests on."""
    suspects = _find_suspects(repo, _list_mentions(documents), now)
    past = _Past(repo, head, {word for suspect in suspects for word in suspect.missing_words})
    origins: dict[str, dict[int, str]] = {}
    dated = []
    for suspect in suspects:
        document = suspect.document
        if document.path not in origins and not document.written_at:
            origins[document.path] = _blame_document(repo, document, head)
        written_at = document.written_at or origins[document.path].get(suspect.mention.line)
        if written_at:
            dated.append((written_at, suspect))
    stale = []
    for written_at, suspect in sorted(dated, key=lambda pair: pair[0]):
        then = past.snapshot(written_at)
        path = _find_lost_path(suspect, then)
        word = None if path else _find_lost_word(suspect, then, past.words)
        if path:
            stale.append(suspect.report(past.find_path_removal(path, written_at)))
        elif word:
            stale.append(suspect.report(past.find_word_removal(word, written_at)))
    return sorted(stale, key=lambda line: line[:3])


def find_lines_made_stale(
    repo: Repository, documents: Sequence[Document], old: Snapshot, new: Snapshot
) -> list[StaleLine]:
    """Return the lines that name what a change takes away, unless the change wrote them."""
    touched = [path for path, blob in old.blobs.items() if new.blobs.get(path) != blob]
    mentions = _list_mentions(documents) if touched else []
    if not mentions:
        return []
    # Most changes take away no name that a doc has, and their own files are enough to show that.
    words = WordFinder(repo, {word for _, mention in mentions for word in mention.words})
    lost = words.find_words(old.code.get(path, "") for path in touched)
    lost -= words.find_words(new.code.get(path, "") for path in touched)
    has_deletions = any(path not in new.blobs for path in touched)
    at_risk = []
    for document, mention in mentions:
        if lost.intersection(mention.words):
            at_risk.append((document, mention))
        elif has_deletions and mention.may_be_path:
            at_risk.append((document, mention._replace(words=())))
    stale = []
    for suspect in _find_suspects(repo, at_risk, new, counts_untracked=False):
        if _find_lost_path(suspect, old) or _find_lost_word(suspect, old, words):
            stale.append(suspect.report(None))
    return [line for line in stale if _was_there(repo, old, line)]


def date_lines(
    repo: Repository, lines: Sequence[StaleLine], base: str, head: str
) -> list[StaleLine]:
    """Return the lines that a range made stale, each with the commit of the range that did it."""
    words = {line: re.findall(r"\w+", line.name, re.ASCII) for line in lines}
    past = _Past(repo, head, {word for names in words.values() for word in names})
    dated = []
    for line in lines:
        path = past.snapshot(base).resolve_path(line.name, line.path)
        if path:
            commit = past.find_path_removal(path, base)
        else:
            removals = (past.find_word_removal(word, base) for word in words[line])
            commit = next(filter(None, removals), None)
        dated.append(line._replace(commit=commit))
    return dated


def _list_mentions(documents: Iterable[Document]) -> list[tuple[Document, Mention]]:
    return [(doc, mention) for doc in documents for mention in find_mentions(doc.text)]


def _find_suspects(
    repo: Repository,
    mentions: Sequence[tuple[Document, Mention]],
    now: Snapshot,
    *,
    counts_untracked: bool = True,
) -> list[_Suspect]:
    """Return the mentions that name nothing in the snapshot."""
    unresolved = []
    for document, mention in mentions:
        if mention.may_be_path and now.resolve_path(mention.name, document.path):
            continue
        # A file that is now generated, and ignored, is still there for whoever reads the line.
        on_disk = os.path.join(repo.root or repo.git_dir, mention.name.lstrip("/"))
        if not (counts_untracked and mention.may_be_path and os.path.isfile(on_disk)):
            unresolved.append((document, mention))
    words = WordFinder(repo, {word for _, mention in unresolved for word in mention.words})
    present = words.find_words(now.code.values())
    # In a partial clone, a symbol may be in a file that is not here.
    can_tell = words.has_read(now.code.values())
    suspects = []
    for document, mention in unresolved:
        missing = [word for word in mention.words if can_tell and word not in present]
        if len(mention.words) > 1:
            missing = [word for word in missing if word not in now.module_names]
        if missing or mention.may_be_path:
            suspects.append(_Suspect(document, mention, missing))
    return suspects


def _find_lost_path(suspect: _Suspect, then: Snapshot) -> str | None:
    if not suspect.mention.may_be_path:
        return None
    return then.resolve_path(suspect.mention.name, suspect.document.path)


def _find_lost_word(suspect: _Suspect, then: Snapshot, words: WordFinder) -> str | None:
    for word in suspect.missing_words:
        # A plain word may have been in a string or a script by chance.
        if words.list_holders(then, word) and (
            is_code_shaped(word) or words.is_defined(then, word)
        ):
            return word
    return None


def _was_there(repo: Repository, old: Snapshot, line: StaleLine) -> bool:
    contents = snapshots.read_blobs(repo, [old.blobs.get(line.path, "")])
    return any(line.text.encode() in data for _, data in contents)


def _blame_document(repo: Repository, document: Document, head: str) -> dict[int, str]:
    """Return the commit that wrote each line. Lines that are not committed are left out."""
    command = ["blame", "--porcelain", "-w", "-M", "--no-textconv"]
    ignore_file = os.path.join(repo.root or "", ".git-blame-ignore-revs")
    attempts = (
        [[*command, "--ignore-revs-file", ignore_file]] if os.path.isfile(ignore_file) else []
    )
    # A missing or malformed list of commits to ignore must not stop the blame.
    attempts.append([*command, "--no-ignore-revs-file"])
    for attempt in attempts:
        output = repo.git.maybe(*attempt, head, "--", document.path)
        if output is not None:
            break
    else:
        return {}
    commits = [commit for commit, _ in re.findall(_BLAME_HEADER, output)]
    rows = [row[1:].strip("\ufeff \t\r") for row in output.split("\n") if row.startswith("\t")]
    # The text may have edits that are not committed, so its lines are found by what they say.
    commit_of = dict(zip(rows, commits, strict=True))
    current = enumerate(document.text.split("\n"), 1)
    return {
        n: commit_of[row.strip(" \t\r")] for n, row in current if row.strip(" \t\r") in commit_of
    }


class _Past:
    """The commits up to `head`, and when a name left them."""

    def __init__(self, repo: Repository, head: str, words: Iterable[str]) -> None:
        self._repo = repo
        self._head = head
        self.words = WordFinder(repo, words)
        self.snapshot = lru_cache(_CACHED_SNAPSHOTS)(self._take_snapshot)
        self._word_removals: dict[str, str | None] = {}

    def _take_snapshot(self, commit: str) -> Snapshot:
        return snapshots.snapshot_commit(self._repo, commit)

    def find_path_removal(self, path: str, since: str) -> str | None:
        """Return the commit that deleted or renamed a file, or the last file of a folder."""
        if self.snapshot(self._head).resolve_path(path, "") == path:
            return None
        commits = self._log(since, [path], "--diff-filter=D", "-1")
        # A merge that deletes a file itself has no patch to be found by.
        commits = commits or self._log(since, [path], "-1")
        return commits[0] if commits else None

    def find_word_removal(self, word: str, since: str) -> str | None:
        if word not in self._word_removals:
            self._word_removals[word] = self._follow_word(word, since)
        return self._word_removals[word]

    def _follow_word(self, word: str, since: str) -> str | None:
        if self._list_holders(self._head, word):
            return None
        removal = None
        for _ in range(MAX_MOVES):
            holders = self._list_holders(removal or since, word)
            if not holders:
                break
            pattern = f"-G(^|[^A-Za-z0-9_]){word}([^A-Za-z0-9_]|$)"
            commits = self._log(removal or since, holders, pattern)
            # The newest of them may only have tidied a comment, after the code had gone.
            later = next((c for c in commits if self._had_word_before(c, word)), None)
            if not later:
                return next(iter(self._log(removal or since, holders, "-1")), removal)
            removal = later
        return removal

    def _had_word_before(self, commit: str, word: str) -> bool:
        parent = self._repo.git.maybe("rev-parse", "-q", "--verify", f"{commit}^")
        return bool(parent and self._list_holders(parent, word))

    def _list_holders(self, commit: str, word: str) -> list[str]:
        return self.words.list_holders(self.snapshot(commit), word)

    def _log(self, since: str, paths: Sequence[str], *options: str) -> list[str]:
        plain = ("--format=%H", "-s", "--no-renames", "--no-textconv", "--no-show-signature")
        command = ("-c", "log.follow=false", "--literal-pathspecs", "log", *plain, *options)
        revisions = "\n".join([f"{since}..{self._head}", "--", *paths, ""])
        return (self._repo.git.maybe(*command, "--stdin", input=revisions) or "").split()
