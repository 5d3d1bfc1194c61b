"""Reading commits from git. Nothing is fetched: what a clone lacks is left out."""

import os
import subprocess
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from git_cairn.git import objects
from git_cairn.git.process import Git, GitError, join_lines
from git_cairn.git.repository import Repository
from git_cairn.history import patches
from git_cairn.history.patches import FilePatch

# By default git maps whole packs and caches 96 MB of them, which is most of a build's memory.
_SMALL_CACHES = (
    *("-c", "core.packedGitWindowSize=4m", "-c", "core.packedGitLimit=48m"),
    *("-c", "core.deltaBaseCacheLimit=64m"),
)
_SUBMODULE_MODE = "160000"


class LogEntry(NamedTuple):
    id: str
    parent_count: int
    time: int
    author: str
    message: str


def read_messages(git: Git, commits: Sequence[str]) -> list[LogEntry]:
    layout = "--format=%x00%H%x00%P%x00%at%x00%aN <%aE>%x00%B%x00"
    options = ("--no-walk=unsorted", "--ignore-missing", "--encoding=UTF-8", layout, "--stdin")
    fields = git.fields("rev-list", *options, input=join_lines(commits))
    entries = []
    for start in range(0, len(fields), 6):
        _, commit, parents, time, author, message = fields[start : start + 6]
        # Git accepts any number for a date; Python's calendar does not.
        seconds = int(time) if time.isdecimal() and len(time) <= 11 else 0
        entries.append(LogEntry(commit, len(parents.split()), seconds, author, message))
    return entries


def read_patches(
    repo: Repository, commits: Sequence[str], timeout: float | None = None
) -> Iterator[tuple[str, list[FilePatch]]]:
    """Yield what each commit changed, as far as the clone can tell. Merges are left out.

    Raises TimeoutError if git takes longer than `timeout` seconds.
    """
    # The oldest commit of a shallow clone would seem to have written every file.
    boundary = _read_shallow_boundary(repo)
    pending = dict.fromkeys(commit for commit in commits if commit not in boundary)
    try:
        for commit, files in _stream_patches(repo.git, list(pending), timeout):
            del pending[commit]
            yield commit, files
    except GitError:
        if timeout is not None:
            raise TimeoutError from None
        yield from _read_what_is_here(repo.git, list(pending))


def _read_shallow_boundary(repo: Repository) -> set[str]:
    with suppress(FileNotFoundError), open(os.path.join(repo.common_dir, "shallow")) as file:
        return set(file.read().split())
    return set()


def _stream_patches(
    git: Git, commits: Sequence[str], timeout: float | None = None
) -> Iterator[tuple[str, list[FilePatch]]]:
    command = (*_SMALL_CACHES, *patches.CONFIG, "diff-tree", "--stdin", "--root", "--always")
    with git.start(
        *command, *patches.OPTIONS, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        assert process.stdout
        threading.Thread(target=_feed, args=[process, commits], daemon=True).start()
        timer = threading.Timer(timeout or 0, process.kill)
        if timeout is not None:
            timer.start()
        try:
            # Only the start of the next commit, or a clean exit, shows that a patch is whole.
            previous = None
            for patch in patches.parse_patches(process.stdout):
                if previous:
                    yield previous
                previous = patch
            if process.wait():
                raise GitError("diff-tree", b"an object is missing")
            if previous:
                yield previous
        finally:
            timer.cancel()
            process.kill()


def _feed(process: "subprocess.Popen[bytes]", commits: Sequence[str]) -> None:
    assert process.stdin
    with suppress(OSError, ValueError), process.stdin:
        process.stdin.write(join_lines(commits).encode())


def _read_what_is_here(git: Git, commits: list[str]) -> Iterator[tuple[str, list[FilePatch]]]:
    """Yield patches where a partial clone has the blobs, and only paths where it has the trees."""
    # An exact rename is the only kind that can be seen without the blobs.
    options = ("--stdin", "--root", "-r", "-z", "--raw", "-M100%")
    listing = git.call("diff-tree", *options, input=join_lines(commits)).stdout
    fields = iter(listing.decode(errors="replace").split("\0")[:-1])
    files: dict[str, list[FilePatch]] = {}
    blobs: dict[str, set[str]] = {}
    commit = ""
    for field in fields:
        if not field.startswith(":"):
            commit = field
            files[commit], blobs[commit] = [], set()
            continue
        old_mode, new_mode, old_blob, new_blob, status = field[1:].split(" ")
        file = FilePatch(next(fields, ""))
        if status.startswith("R"):
            file.renamed_from, file.path = file.path, next(fields, "")
        files[commit].append(file)
        if _SUBMODULE_MODE not in (old_mode, new_mode):
            blobs[commit].update(blob for blob in (old_blob, new_blob) if blob.strip("0"))
    present = objects.describe(git, set().union(*blobs.values())).keys()
    whole = [commit for commit in files if blobs[commit] <= present]
    with suppress(GitError):
        for commit, patch in _stream_patches(git, whole):
            del files[commit]
            yield commit, patch
    yield from files.items()
