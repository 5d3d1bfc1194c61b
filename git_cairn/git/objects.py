"""Reading many objects with one process."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from git_cairn.git.process import Git, GitError, join_lines

_MIN_NAMES_FOR_LISTING = 20


class Info(NamedTuple):
    id: str
    type: str
    size: int


class TreeEntry(NamedTuple):
    mode: str
    name: str
    id: str


def describe(git: Git, names: Iterable[str]) -> dict[str, Info]:
    """Return the objects that are here, by the names that were asked for (`id` or `rev:path`)."""
    pending = list(dict.fromkeys(names))
    infos = {}
    is_partial = False
    while pending:
        result = git.call("cat-file", "--batch-check", input=join_lines(pending))
        answers = result.stdout.decode(errors="replace").split("\n")[:-1]
        for name, answer in zip(pending, answers, strict=False):
            if answer[-1].isdigit():
                object_id, object_type, size = answer.split(" ")
                infos[name] = Info(object_id, object_type, int(size))
        if result.returncode == 0:
            break
        # In a partial clone, git before 2.45 dies at the first object that it may not fetch.
        is_partial = is_partial or _is_partial_clone(git)
        if not is_partial:
            raise GitError("cat-file", result.stderr)
        pending = _drop_absent(git, pending[len(answers) + 1 :])
    return infos


def _is_partial_clone(git: Git) -> bool:
    keys = r"^(extensions\.partialclone|remote\..*\.(promisor|partialclonefilter))$"
    return git.maybe("config", "--get-regexp", keys) is not None


def _drop_absent(git: Git, names: list[str]) -> list[str]:
    """Leave out the hashes that are absent, so that each does not cost a process of its own."""
    if len(names) < _MIN_NAMES_FOR_LISTING:
        return names
    options = ("--batch-all-objects", "--unordered", "--batch-check=%(objectname)")
    stored = set(git.text("cat-file", *options).split())
    return [name for name in names if name in stored or not name.isalnum()]


def read(git: Git, infos: Sequence[Info], batch_bytes: int = 16 << 20) -> Iterator[bytes]:
    """Yield the content of each object, in order, holding about `batch_bytes` at a time."""
    batch = []
    total_bytes = 0
    for info in infos:
        batch.append(info)
        total_bytes += info.size
        if total_bytes >= batch_bytes:
            yield from _read_batch(git, batch)
            batch = []
            total_bytes = 0
    if batch:
        yield from _read_batch(git, batch)


def _read_batch(git: Git, infos: list[Info]) -> Iterator[bytes]:
    output = git.run("cat-file", "--batch", "--buffer", input=join_lines(info.id for info in infos))
    position = 0
    for info in infos:
        position = output.index(b"\n", position) + 1
        yield output[position : position + info.size]
        position += info.size + 1


def tree_entries(tree: Info, data: bytes) -> Iterator[TreeEntry]:
    """Yield the entries of a tree object. Raises ValueError where it is corrupt."""
    hash_bytes = len(tree.id) // 2
    position = 0
    while position < len(data):
        end = data.index(b"\0", position)
        mode, _, name = data[position:end].decode(errors="replace").partition(" ")
        position = end + 1 + hash_bytes
        yield TreeEntry(mode, name, data[end + 1 : position].hex())
