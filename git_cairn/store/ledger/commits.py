"""Making a ledger's next commit aside, with no ref, and pointing refs at such commits."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from itertools import chain

from git_cairn.git import fast_import, objects
from git_cairn.git.process import Git, join_lines
from git_cairn.records.format import RawRecord, path_of
from git_cairn.store.ledger.append import file_commands
from git_cairn.text import pluralize

_ASIDE = "refs/cairn-aside"


def read_tips(git: Git) -> dict[str, str]:
    layout = "--format=%(refname) %(objectname)"
    listing = git.text("for-each-ref", layout, "refs/cairn", "refs/cairn-*/**")
    return dict(line.split(" ") for line in listing.split("\n") if line)


def move_refs(git: Git, refs: Mapping[str, str | None]) -> None:
    """Point each ref at its commit, all at once. None deletes the ref."""
    commands = []
    for ref, tip in refs.items():
        if tip:
            commands.append(f"update {ref} {tip}")
        else:
            commands.append(f"delete {ref}")
    if commands:
        patience = ("-c", "core.filesRefLockTimeout=3000")
        git.run(*patience, "update-ref", "--stdin", input=join_lines(commands))


def commit_aside(
    git: Git, parent: str | None, author: str, message: str, changes: Iterable[bytes]
) -> str:
    # A branch that is reset to nothing is never written.
    reset = f"\nreset {_ASIDE}\n".encode()
    return fast_import.commit(git, _ASIDE, parent, author, message, chain(changes, [reset]))


def extend(
    git: Git,
    tip: str | None,
    author: str,
    records: Collection[RawRecord],
    broken: Iterable[str] = (),
) -> str:
    """Return a commit that adds these records to a ledger.

    `broken` are folders that no reader would enter. One that a record has to go in is replaced.
    """
    shards = {path_of(record.name)[:end] for record in records for end in (1, 3, 5)}
    removals = []
    for path in broken:
        if path == "/":
            removals.append(b"deleteall\n")
        elif path in shards:
            removals.append(f"D {path}\n".encode())
    parent = tip if tip and _is_commit(git, tip) else None
    message = f"Add {pluralize(len(records), 'record')}"
    return commit_aside(git, parent, author, message, chain(removals, file_commands(records)))


def reroot(
    git: Git, tip: str, author: str, dropped: Iterable[str], records: Collection[RawRecord] = ()
) -> str:
    """Return the ledger without the records of these names, and without its history."""
    tree = git.text("rev-parse", f"{tip}^{{tree}}")
    kept = [f'M 040000 {tree} ""\n'.encode()]
    removals = (f"D {path_of(name)}\n".encode() for name in dropped)
    changes = chain(kept, removals, file_commands(records))
    return commit_aside(git, None, author, "Start again without some records", changes)


def _is_commit(git: Git, tip: str) -> bool:
    return any(info.type == "commit" for info in objects.describe(git, [tip]).values())
