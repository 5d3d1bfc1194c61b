"""Reading many objects with one process."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from git_cairn.git.process import Git, GitError, join_lines


class Info(NamedTuple):
    id: str
    type: str
    size: int


class TreeEntry(NamedTuple):
    mode: str
    name: str
    id: str


def describe(git: Git, names: Iterable[str]) -> dict[str, Info]:
    """The objects that are here, by the names that were asked for (`id` or `rev:path`)."""
    pending, found = list(dict.fromkeys(names)), {}
    while pending:
        done = git.call("cat-file", "--batch-check", input=join_lines(pending))
        answers = done.stdout.decode(errors="replace").split("\n")[:-1]
        for name, answer in zip(pending, answers, strict=False):
            if answer[-1].isdigit():
                oid, kind, size = answer.split(" ")
                found[name] = Info(oid, kind, int(size))
        # In a partial clone, git before 2.45 dies at the first promised object that it may not fetch.
        if done.returncode and b"promisor" not in done.stderr:
            raise GitError("cat-file", done.stderr)
        pending = _present(git, pending[len(answers) + 1 :]) if done.returncode else []
    return found


def _present(git: Git, names: list[str]) -> list[str]:
    """Drops the ids that are absent, so that each does not cost a process of its own."""
    if len(names) < 20:
        return names
    stored = set(
        git.text(
            "cat-file", "--batch-all-objects", "--unordered", "--batch-check=%(objectname)"
        ).split()
    )
    return [name for name in names if name in stored or not name.isalnum()]


def read(git: Git, infos: Sequence[Info], batch_bytes: int = 16 << 20) -> Iterator[bytes]:
    """The content of each object, in order, holding about `batch_bytes` at a time."""
    start = total = 0
    for end, info in enumerate(infos, 1):
        total += info.size
        if total >= batch_bytes or end == len(infos):
            output = git.run(
                "cat-file",
                "--batch",
                "--buffer",
                input=join_lines(one.id for one in infos[start:end]),
            )
            position = 0
            for one in infos[start:end]:
                position = output.index(b"\n", position) + 1
                yield output[position : position + one.size]
                position += one.size + 1
            start, total = end, 0


def tree_entries(tree: Info, data: bytes) -> Iterator[TreeEntry]:
    """Raises ValueError where the tree is corrupt."""
    width, position = len(tree.id) // 2, 0
    while position < len(data):
        end = data.index(b"\0", position)
        mode, _, name = data[position:end].decode(errors="replace").partition(" ")
        position = end + 1 + width
        yield TreeEntry(mode, name, data[end + 1 : position].hex())
