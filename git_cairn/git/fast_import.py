"""Adding one commit to a ref by compare-and-swap, in every object and ref format that git has."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable
from contextlib import suppress

from git_cairn.git.process import Git, GitError

_STALE_LOCK_SECONDS = 2


class RefMoved(GitError):
    """Somebody else moved the ref first; read it again and retry."""


def encode_blob(data: bytes) -> bytes:
    return b"data %d\n%s\n" % (len(data), data)


def commit(
    git: Git, ref: str, parent: str | None, author: str, message: str, changes: Iterable[bytes]
) -> str:
    """`changes` are fast-import's file commands. `ref` must be at `parent` or, if that is None, absent."""
    from tempfile import TemporaryFile

    # Git gets its whole input and its own session, so that it finishes and unlocks even if this process is killed.
    with TemporaryFile() as script:
        script.write(
            f"commit {ref}\nmark :1\ncommitter {author} {int(time.time())} +0000\n".encode(
                errors="replace"
            )
        )
        script.write(
            encode_blob(f"{message}\n".encode()) + (f"from {parent}\n".encode() if parent else b"")
        )
        script.writelines(changes)
        script.write(b"\nget-mark :1\ndone\n")
        script.seek(0)
        with git.start(
            "fast-import", "--quiet", "--done", stdin=script, start_new_session=True
        ) as process:
            made, complaint = process.communicate()
    if process.returncode == 0:
        return made.decode().strip()
    if (
        b"not updating" in complaint.lower()
        or b"but expected" in complaint
        or b"already exists" in complaint
    ):
        raise RefMoved("fast-import", complaint)
    if b"cannot lock" in complaint:
        _clear_stale_lock(git, ref)
        raise RefMoved("fast-import", complaint)
    raise GitError("fast-import", complaint)


def _clear_stale_lock(git: Git, ref: str) -> None:
    """Git holds a ref's lock for a moment; one that stays was left by a git that died."""
    path = git.text("rev-parse", "--path-format=absolute", "--git-common-dir") + f"/{ref}.lock"
    with suppress(OSError):
        before = os.stat(path)
        time.sleep(
            min(_STALE_LOCK_SECONDS, max(0, before.st_mtime + _STALE_LOCK_SECONDS - time.time()))
        )
        if os.stat(path).st_mtime_ns == before.st_mtime_ns:
            os.unlink(path)
