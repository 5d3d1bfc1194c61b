"""Records kept as files in the work tree: the spool, where `.git` is read-only, and the outbox."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator
from typing import cast

from git_cairn.errors import CairnError
from git_cairn.git.process import Git
from git_cairn.git.worktree import OWN_FOLDER
from git_cairn.records.format import MAX_BYTES, Malformed, RawRecord, encode_record, load, new_id
from git_cairn.store.ledger.locations import OWN, PUBLISHED, Ledger, Shelf
from git_cairn.system import write_atomically

SPOOL, OUTBOX = f"{OWN_FOLDER}/spool", f"{OWN_FOLDER}/outbox"


def spool(root: str, ledger: Ledger, records: Collection[RawRecord]) -> None:
    """One file for one write, so that it is all there or not at all."""
    folder = make_own_folder(root, SPOOL)
    with open(os.path.join(folder, ".gitignore"), "w", encoding="utf-8") as ignore:
        ignore.write("*\n")
    path = os.path.join(folder, f"{ledger.shelf}.{ledger.ref.removeprefix(OWN)}.{new_id()}")
    write_atomically(f"{path}.jsonl", b"".join(record.data + b"\n" for record in records))


def spooled(root: str, git: Git) -> dict[str, Ledger]:
    """The spool's files, and where each is bound. A tracked one came with the code, so it is not this user's."""
    found = {}
    for path in _files(root, SPOOL):
        name = re.fullmatch(
            r"(shared|private|personal)\.([a-z]+)\.\w+\.jsonl", os.path.basename(path)
        )
        if name and (name[1] != "shared" or name[2] in PUBLISHED):
            found[path] = Ledger(cast(Shelf, name[1]), OWN + name[2])
    if found and git.fields("ls-files", "-z", "--", f":(icase){SPOOL}"):
        return {}
    return found


def read_spooled(root: str, path: str) -> Iterator[RawRecord]:
    with open(os.path.join(root, path), "rb") as file:
        for line in file:
            if line.strip():
                yield encode_record(load(line))


def list_outbox(root: str) -> list[str]:
    """Paths such as `.cairn/outbox/memories/<name>.json`."""
    if not os.path.isdir(os.path.join(root, OUTBOX)):
        return []
    return [
        path
        for ledger in PUBLISHED
        for path in _files(root, f"{OUTBOX}/{ledger}")
        if path.endswith(".json")
    ]


def read_outboxed(root: str, path: str) -> RawRecord:
    with open(os.path.join(root, path), "rb") as file:
        return parse_outbox_file(path, file.read(2 * MAX_BYTES))


def parse_outbox_file(path: str, data: bytes) -> RawRecord:
    """A formatter may have laid the file out anew, which leaves the record the same."""
    record = encode_record(load(data.removeprefix(b"\xef\xbb\xbf")))
    if os.path.basename(path) != f"{record.name}.json":
        raise Malformed("its name is not the hash of its bytes")
    return record


def make_own_folder(root: str, folder: str) -> str:
    """Makes it, unless a link in the work tree would lead the writing elsewhere."""
    path = os.path.join(root, folder)
    if os.path.realpath(path) != path:
        raise CairnError(f"{folder} leads through a symbolic link; remove the link")
    os.makedirs(path, exist_ok=True)
    return path


def _files(root: str, folder: str) -> list[str]:
    path = os.path.join(root, folder)
    if not os.path.isdir(path) or os.path.realpath(path) != path:
        return []
    return sorted(
        f"{folder}/{item.name}" for item in os.scandir(path) if item.is_file(follow_symlinks=False)
    )
