"""Deleting chosen unreachable blobs from an object store.

`git gc --prune=now` would also destroy the user's dropped stashes and lost commits, and it keeps
whatever a partial clone fetched. So only the files and packs that hold such a blob are touched.
"""

from __future__ import annotations

import re
import subprocess
from collections.abc import Callable
from pathlib import Path

from git_cairn.git import objects
from git_cairn.git.process import Git, GitError, join_lines
from git_cairn.records.format import MAX_BYTES

_REACHABLE = (
    "rev-list",
    "--objects",
    "--no-object-names",
    "--missing=allow-any",
    "--all",
    "--reflog",
    "--indexed-objects",
)


def delete_blobs(git: Git, is_doomed: Callable[[str, bytes], bool]) -> None:
    """Delete each unreachable blob for whose id and content `is_doomed` is true."""
    folder = Path(git.text("rev-parse", "--path-format=absolute", "--git-path", "objects"))
    loose = {
        path.parent.name + path.name: path
        for path in folder.glob("??/*")
        if re.fullmatch("[0-9a-f]+", path.name)
    }
    packs = [path for path in folder.glob("pack/pack-*.idx") if path.with_suffix(".pack").exists()]
    unreachable = set(loose)
    for pack in packs:
        unreachable.update(_list_pack(git, pack))
    _drop_reachable(git, unreachable)
    infos = objects.describe(git, unreachable).values()
    blobs = [info for info in infos if info.type == "blob" and info.size <= MAX_BYTES]
    contents = zip(blobs, objects.read(git, blobs), strict=True)
    doomed = {blob.id for blob, data in contents if is_doomed(blob.id, data)}
    if not doomed:
        return
    for pack in packs:
        names = _list_pack(git, pack)
        if not doomed.isdisjoint(names):
            _repack(git, pack, [name for name in names if name not in doomed])
    for name in doomed.intersection(loose):
        loose[name].unlink(missing_ok=True)


def _list_pack(git: Git, index: Path) -> list[str]:
    """Return a pack's objects in its own order, which is the best for reading."""
    algorithm = git.text("rev-parse", "--show-object-format")
    listing = git.text("show-index", f"--object-format={algorithm}", input=index.read_bytes())
    rows = (line.split(" ") for line in listing.split("\n") if line)
    return [name for _, name in sorted((int(offset), name) for offset, name, *_ in rows)]


def _drop_reachable(git: Git, names: set[str]) -> None:
    with git.start(*_REACHABLE, stderr=subprocess.DEVNULL) as walk:
        assert walk.stdout
        names.difference_update(line.decode().rstrip() for line in walk.stdout)
    if walk.returncode:
        raise GitError("rev-list", b"it could not walk this repository; see `git fsck`")


def _repack(git: Git, index: Path, kept: list[str]) -> None:
    """Replace a pack by one with only these of its objects."""
    if kept:
        options = ("-q", "--delta-base-offset", "--window=0", str(index.with_name("pack")))
        new_packs = git.text("pack-objects", *options, input=join_lines(kept)).split()
        marks = [mark for mark in (".keep", ".promisor") if index.with_suffix(mark).exists()]
        for name in new_packs:
            for mark in marks:
                index.with_name(f"pack-{name}{mark}").touch()
    folder = index.parent
    # These only speed git up, and name the pack that is about to go.
    for path in (*folder.glob("multi-pack-index.d/*"), *folder.glob("multi-pack-index*")):
        if path.is_file():
            path.unlink()
    for path in (index, *folder.glob(f"{index.stem}.*")):
        path.unlink(missing_ok=True)
