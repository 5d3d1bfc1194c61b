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
    listing = git.text(
        "for-each-ref", "--format=%(refname) %(objectname)", "refs/cairn", "refs/cairn-*/**"
    )
    return dict(line.split(" ") for line in listing.split("\n") if line)


def point(git: Git, refs: Mapping[str, str | None]) -> None:
    """None deletes the ref."""
    if refs:
        commands = (f"update {ref} {tip}" if tip else f"delete {ref}" for ref, tip in refs.items())
        git.run(
            "-c",
            "core.filesRefLockTimeout=3000",
            "update-ref",
            "--stdin",
            input=join_lines(commands),
        )


def commit_aside(
    git: Git, parent: str | None, author: str, message: str, changes: Iterable[bytes]
) -> str:
    # A branch that is reset to nothing is never written.
    return fast_import.commit(
        git, _ASIDE, parent, author, message, chain(changes, [f"\nreset {_ASIDE}\n".encode()])
    )


def extended(
    git: Git,
    tip: str | None,
    author: str,
    records: Collection[RawRecord],
    broken: Iterable[str] = (),
) -> str:
    """`broken` are folders that no reader would enter. One that a record has to go in is replaced."""
    shards = {path_of(record.name)[:end] for record in records for end in (1, 3, 5)}
    cleared = [
        b"deleteall\n" if path == "/" else f"D {path}\n".encode()
        for path in broken
        if path in {*shards, "/"}
    ]
    parent = tip if tip and is_commit(git, tip) else None
    return commit_aside(
        git,
        parent,
        author,
        f"Add {pluralize(len(records), 'record')}",
        chain(cleared, file_commands(records)),
    )


def rerooted(
    git: Git, tip: str, author: str, dropped: Iterable[str], records: Collection[RawRecord] = ()
) -> str:
    """The ledger without the records of these names, and without the history that holds them."""
    kept = f'M 040000 {git.text("rev-parse", f"{tip}^{{tree}}")} ""\n'.encode()
    changes = chain(
        [kept], (f"D {path_of(name)}\n".encode() for name in dropped), file_commands(records)
    )
    return commit_aside(git, None, author, "Start again after a purge", changes)


def is_commit(git: Git, tip: str) -> bool:
    return any(info.type == "commit" for info in objects.describe(git, [tip]).values())
