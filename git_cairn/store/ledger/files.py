"""Records kept as files in the work tree: the spool, where `.git` is read-only, and the outbox."""

from __future__ import annotations

import os
import re
from collections.abc import Collection
from contextlib import suppress
from typing import cast

from git_cairn.errors import CairnError
from git_cairn.git.process import Git
from git_cairn.git.worktree import OWN_FOLDER
from git_cairn.records.format import MAX_BYTES, Malformed, RawRecord, encode_record, load, new_id
from git_cairn.store.ledger.locations import OWN, PUBLISHED, Ledger, Location
from git_cairn.system import locate_git_path, write_atomically

SPOOL = f"{OWN_FOLDER}/spool"
OUTBOX = f"{OWN_FOLDER}/outbox"
# `git clean -fdx` spares a nested repository, so the spool's files have copies in one. Git lists
# nothing under a folder called `.git`, so `status` and `add` never meet that repository.
_SHELTER = f"{SPOOL}/.git/copies"
_SPOOLED_NAME = r"(shared|private|personal)\.([a-z]+)\.\w+\.jsonl"


def spool(root: str, ledger: Ledger, records: Collection[RawRecord]) -> None:
    """Write records to the spool, in one file, so that they are all there or not at all."""
    folder = make_own_folder(root, SPOOL)
    with open(os.path.join(folder, ".gitignore"), "wb") as ignore:
        ignore.write(b"*\n")
    name = f"{ledger.location}.{ledger.ref.removeprefix(OWN)}.{new_id()}.jsonl"
    lines = b"".join(record.data + b"\n" for record in records)
    write_atomically(os.path.join(folder, name), lines)
    # A sandbox may forbid any folder called `.git`.
    with suppress(OSError, CairnError):
        write_atomically(os.path.join(_make_shelter(root), name), lines)


def _make_shelter(root: str) -> str:
    """Make the least that git takes for a repository, and return its work tree."""
    for part in ("objects", "refs"):
        make_own_folder(root, f"{_SHELTER}/.git/{part}")
    write_atomically(os.path.join(root, _SHELTER, ".git", "HEAD"), b"ref: refs/heads/spool\n")
    return os.path.join(root, _SHELTER)


def remove_spooled(root: str, path: str) -> None:
    """Remove a file of the spool and its copy, and with the last copy their shelter."""
    import shutil

    name = os.path.basename(path)
    for folder in (SPOOL, _SHELTER):
        if f"{folder}/{name}" in _list_files(root, folder):
            os.unlink(os.path.join(root, folder, name))
    if not _list_files(root, _SHELTER):
        shutil.rmtree(os.path.join(root, SPOOL, ".git"), ignore_errors=True)


def list_spooled(root: str, git: Git) -> dict[str, Ledger]:
    """Return the spool's files, with the ledger for which each is bound."""
    ledgers = {}
    paths = _list_files(root, _SHELTER) + _list_files(root, SPOOL)
    for name, path in sorted({os.path.basename(path): path for path in paths}.items()):
        match = re.fullmatch(_SPOOLED_NAME, name)
        if match and (match[1] != "shared" or match[2] in PUBLISHED):
            ledgers[path] = Ledger(cast(Location, match[1]), OWN + match[2])
    # A tracked spool came with the code, so it is not this user's.
    if ledgers and git.fields("ls-files", "-z", "--", f":(icase){SPOOL}"):
        return {}
    return ledgers


def read_spooled(root: str, path: str) -> list[RawRecord]:
    with open(os.path.join(root, path), "rb") as file:
        return [encode_record(load(line)) for line in file if line.strip()]


def list_outbox(root: str) -> list[str]:
    """Return paths such as `.cairn/outbox/memories/<name>.json`."""
    if not os.path.isdir(os.path.join(root, OUTBOX)):
        return []
    paths = [path for ledger in PUBLISHED for path in _list_files(root, f"{OUTBOX}/{ledger}")]
    return [path for path in paths if path.endswith(".json")]


def read_outboxed(root: str, path: str) -> RawRecord:
    with open(os.path.join(root, path), "rb") as file:
        return parse_outbox_file(path, file.read(2 * MAX_BYTES))


def parse_outbox_file(path: str, data: bytes) -> RawRecord:
    """Return the record in a file of the outbox, which a formatter may have laid out anew."""
    record = encode_record(load(data.removeprefix(b"\xef\xbb\xbf")))
    if os.path.basename(path) != f"{record.name}.json":
        raise Malformed("its name is not the hash of its bytes")
    return record


def make_own_folder(root: str, folder: str) -> str:
    """Make a folder in the work tree, unless a link would lead the writing elsewhere."""
    path = locate_git_path(root, folder)
    if os.path.realpath(path) != path:
        raise CairnError(f"{folder} leads through a symbolic link; remove the link")
    os.makedirs(path, exist_ok=True)
    return path


def _list_files(root: str, folder: str) -> list[str]:
    path = locate_git_path(root, folder)
    if not os.path.isdir(path) or os.path.realpath(path) != path:
        return []
    names = [item.name for item in os.scandir(path) if item.is_file(follow_symlinks=False)]
    return [f"{folder}/{name}" for name in sorted(names)]
