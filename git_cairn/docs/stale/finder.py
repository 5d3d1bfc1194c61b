"""Lines that name a path or a symbol which was there when they were written, and is gone."""

import os
import posixpath
import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from git_cairn import system
from git_cairn.docs import adr, files, project_files
from git_cairn.docs.stale import snapshots
from git_cairn.docs.stale.losses import find_losses
from git_cairn.docs.stale.mentions import Mention, find_mentions
from git_cairn.docs.stale.snapshots import Snapshot, WordFinder
from git_cairn.git.blame import run_blame
from git_cairn.git.repository import Repository
from git_cairn.records.format import JsonObject

MAX_BLAMED_FIRST = 50
# These tell of the past on purpose.
_CHANGELOG = r"(?i)(?:^|/)(?:change(?:s|log)|history|news|release[-_ ]?notes)[^/]*(?:/|$)"
_SAMPLES = r"(?:\.*/)*(?:examples?|samples?|tests?)/"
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
    if wanted:
        docs = [path for path in snapshot.blobs if path in wanted or files.is_doc(path)]
        paths.update(p for p in docs if files.is_under(p, wanted) and not re.search(_CHANGELOG, p))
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
    missing = {word for suspect in suspects for word in suspect.missing_words}
    # Blame says how far back to read. With many docs it is quicker to read everything first, and
    # to blame only those that name something which a commit took away.
    if len({suspect.document.path for suspect in suspects}) > MAX_BLAMED_FIRST:
        past = _Past(repo, head, now, missing, since=())
        dated = _date_suspects(repo, list(filter(past.may_have_lost, suspects)), head)
    else:
        dated = _date_suspects(repo, suspects, head)
        if not dated:
            return []
        past = _Past(repo, head, now, missing, since=dated)
    stale = []
    for written_at, written in dated.items():
        stale += past.check_suspects(written, written_at)
    return sorted(stale, key=lambda line: line[:3])


def _date_suspects(
    repo: Repository, suspects: Sequence[_Suspect], head: str
) -> dict[str, list[_Suspect]]:
    """Return the suspects by the commit that wrote their line."""
    origins: dict[str, dict[int, str]] = {}
    dated: dict[str, list[_Suspect]] = {}
    for suspect in suspects:
        document = suspect.document
        if document.path not in origins and not document.written_at:
            origins[document.path] = _blame_document(repo, document, head)
        written_at = document.written_at or origins[document.path].get(suspect.mention.line)
        if written_at:
            dated.setdefault(written_at, []).append(suspect)
    return dated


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
    old_code = [old.code.get(path, "") for path in touched]
    lost = words.find_words(old_code)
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
        has_lost_word = any(words.has_symbol(old_code, word) for word in suspect.missing_words)
        if has_lost_word or _find_lost_path(suspect, old):
            stale.append(suspect.report(None))
    return [line for line in stale if _was_there(repo, old, line)]


def date_lines(
    repo: Repository, lines: Sequence[StaleLine], base: str, head: str
) -> list[StaleLine]:
    """Return the lines that a range made stale, each with the commit of the range that did it."""
    if not lines:
        return []
    words = {line: re.findall(r"\w+", line.name) for line in lines}
    losses = find_losses(repo.git, set().union(*words.values()), head, [base])
    before = snapshots.snapshot_commit(repo, base)
    dated = []
    for line in lines:
        commits = [losses.deletions.get(before.resolve_path(line.name, line.path) or "")]
        commits += map(losses.word_removals.get, reversed(words[line]))
        dated.append(line._replace(commit=next(filter(None, commits), None)))
    return dated


def _list_mentions(documents: Iterable[Document]) -> list[tuple[Document, Mention]]:
    mentions = []
    for document in documents:
        has_examples = project_files.classify_path(document.path) is None
        found = find_mentions(document.text, has_examples=has_examples)
        mentions += [(document, mention) for mention in found]
    return mentions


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
        on_disk = system.locate_git_path(repo.root or repo.git_dir, mention.name.lstrip("/"))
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
    name = suspect.mention.name
    path = then.resolve_path(name, suspect.document.path)
    # A guide's `layout.html` is the reader's own, not that of a sample project.
    is_guide = project_files.classify_path(suspect.document.path) is None
    if path and is_guide and re.match(_SAMPLES, path) and not re.match(_SAMPLES, name):
        return None
    return path


def _was_there(repo: Repository, old: Snapshot, line: StaleLine) -> bool:
    contents = snapshots.read_blobs(repo, [old.blobs.get(line.path, "")])
    return any(line.text.encode() in data for _, data in contents)


def _blame_document(repo: Repository, document: Document, head: str) -> dict[int, str]:
    """Return the commit that wrote each line. Lines that are not committed are left out."""
    output = run_blame(repo, ["--porcelain", "-w", "-M", head, "--", document.path])
    if output is None:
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
    """What the commits up to `head`, and the changes since, took away."""

    def __init__(
        self, repo: Repository, head: str, now: Snapshot, words: set[str], since: Collection[str]
    ) -> None:
        self._repo = repo
        self._words = WordFinder(repo, words)
        self._losses = find_losses(repo.git, words, head, since)
        self._head = snapshots.snapshot_commit(repo, head)
        edited = [path for path, blob in self._head.blobs.items() if now.blobs.get(path) != blob]
        for path in edited:
            for word in self._words.find_words([self._head.code.get(path, "")]):
                # The word is still at `head`, so no commit is the one that removed it.
                self._losses.word_removals.pop(word, None)
                self._losses.word_paths.setdefault(word, set()).add(path)
        gone = [*self._losses.deletions, *edited]
        self._gone_names = {part for path in gone for part in path.split("/")}

    def may_have_lost(self, suspect: _Suspect) -> bool:
        last_part = posixpath.basename(suspect.mention.name.rstrip("/"))
        if suspect.mention.may_be_path and last_part in self._gone_names:
            return True
        return any(word in self._losses.word_paths for word in suspect.missing_words)

    def check_suspects(self, suspects: Sequence[_Suspect], written_at: str) -> list[StaleLine]:
        """Return those of the suspects whose name was there at the commit that wrote them."""
        likely = list(filter(self.may_have_lost, suspects))
        if not likely:
            return []
        then = snapshots.snapshot_commit(self._repo, written_at)
        stale = []
        for suspect in likely:
            path = _find_lost_path(suspect, then)
            words = [word for word in suspect.missing_words if self._had_symbol(then, word)]
            if path:
                is_committed = self._head.resolve_path(path, "") != path
                commit = self._losses.deletions.get(path) if is_committed else None
                stale.append(suspect.report(commit))
            elif words:
                stale.append(suspect.report(self._losses.word_removals.get(words[0])))
        return stale

    def _had_symbol(self, then: Snapshot, word: str) -> bool:
        paths = self._losses.word_paths.get(word, ())
        return self._words.has_symbol([then.blobs.get(path, "") for path in paths], word)
