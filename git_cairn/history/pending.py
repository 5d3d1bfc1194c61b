"""Changes that are not in the history yet: what is staged, and what a pull request would merge."""

import subprocess

from git_cairn.git.process import Git
from git_cairn.history import patches
from git_cairn.history.setbacks import FileEdit


def read_staged_edits(git: Git) -> list[FileEdit]:
    return _read_edits(git, "diff-index", "--cached", "HEAD")


def read_edits_between(git: Git, old: str, new: str) -> list[FileEdit]:
    return _read_edits(git, "diff-tree", old, new)


def _read_edits(git: Git, command: str, *ends: str) -> list[FileEdit]:
    """Return nothing of the files that a partial clone lacks."""
    with git.start(
        *patches.CONFIG, command, *patches.OPTIONS, *ends, "--", stderr=subprocess.DEVNULL
    ) as process:
        assert process.stdout
        files = [file for _, files in patches.parse_patches(process.stdout) for file in files]
    return [FileEdit(f.path, f.removed, f.added, f.renamed_from) for f in files if f.hunks]
