"""Adding one commit to a ref by compare-and-swap, in every object and ref format that git has."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable
from contextlib import suppress

from git_cairn.git.process import Git, GitError

_STALE_LOCK_SECONDS = 2
# The exit code of a fast-import that stored the commit but left the ref. Other failures give 128.
_REF_NOT_UPDATED = 1


class RefMoved(GitError):
    """Somebody else moved or locked the ref first; read it again and retry."""


def encode_blob(data: bytes) -> bytes:
    return b"data %d\n%s\n" % (len(data), data)


def commit(
    git: Git, ref: str, parent: str | None, author: str, message: str, changes: Iterable[bytes]
) -> str:
    """Add a commit to `ref`, which must be at `parent` or, if that is None, absent.

    `changes` are fast-import's file commands. Returns the commit.
    """
    from tempfile import TemporaryFile

    header = f"commit {ref}\nmark :1\ncommitter {author} {int(time.time())} +0000\n"
    # Git gets its whole input and its own session, so that it finishes and unlocks even if this
    # process is killed.
    with TemporaryFile() as script:
        script.write(header.encode(errors="replace"))
        script.write(encode_blob(f"{message}\n".encode()))
        if parent:
            script.write(f"from {parent}\n".encode())
        script.writelines(changes)
        script.write(b"\nget-mark :1\ndone\n")
        script.seek(0)
        arguments = ("fast-import", "--quiet", "--done")
        with git.start(*arguments, stdin=script, apart=True) as process:
            stdout, stderr = process.communicate()
    if process.returncode == 0:
        return stdout.decode().strip()
    if process.returncode == _REF_NOT_UPDATED:
        _clear_stale_lock(git, ref)
        raise RefMoved("fast-import", stderr)
    raise GitError("fast-import", stderr)


def _clear_stale_lock(git: Git, ref: str) -> None:
    """Remove a lock on the ref that stays. Git holds one for a moment, unless it has died."""
    common_dir = git.text("rev-parse", "--path-format=absolute", "--git-common-dir")
    path = f"{common_dir}/{ref}.lock"
    with suppress(OSError):
        before = os.stat(path)
        age = max(0, time.time() - before.st_mtime)
        time.sleep(max(0, _STALE_LOCK_SECONDS - age))
        if os.stat(path).st_mtime_ns == before.st_mtime_ns:
            os.unlink(path)
