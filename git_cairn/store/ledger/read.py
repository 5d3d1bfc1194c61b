"""Reading a ledger that anybody may have written, at a cost that its author cannot inflate."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from git_cairn.git import objects
from git_cairn.git.process import Git
from git_cairn.records.format import (
    MAX_BYTES,
    SHARD_DEPTH,
    Malformed,
    RawRecord,
    name_of,
    parse,
    path_of,
)

MAX_RECORDS = 1_000_000
MAX_TREE_BYTES = 1 << 20
MAX_LEDGER_BYTES = 2 << 30
MAX_FAULTS = 100
_MAX_LEVEL_BYTES = 128 << 20

_SHARD_NAME = re.compile("[0-9a-f]")
_RECORD_NAME = re.compile(r"[0-9a-f]{64}\.json")


class Difference:
    """What differs between two tips of a ledger."""

    def __init__(self) -> None:
        self.added: dict[str, str] = {}
        """The blob of each new record, by the record's name."""
        self.removed: list[str] = []
        self.faults: dict[str, str] = {}
        """What is wrong with the newer tip, by path. It is left out of `added`."""
        self.absent: list[str] = []
        """Objects that a partial clone has yet to fetch."""

    def add_fault(self, path: str, why: str) -> None:
        if len(self.faults) < MAX_FAULTS:
            self.faults[path[:200] or "/"] = why


class _TreePair(NamedTuple):
    """One shard's tree at each tip, where it has one."""

    old: str | None
    new: str | None


class _Tree(NamedTuple):
    info: objects.Info
    data: bytes


def compare_trees(git: Git, old: str | None, new: str | None) -> Difference:
    """Compare two tips a level at a time, so that only the shards that differ are read."""
    difference = Difference()
    pairs = {"": _TreePair(_name_tree(old), _name_tree(new))}
    for depth in range(SHARD_DEPTH + 1):
        trees = _read_trees(git, pairs, difference)
        next_pairs = {}
        for shard, pair in pairs.items():
            before = _list_children(shard, trees.get(pair.old or ""), Difference())
            after = _list_children(shard, trees.get(pair.new or ""), difference)
            for key in before | after:
                if before.get(key) == after.get(key):
                    continue
                if depth < SHARD_DEPTH:
                    next_pairs[key] = _TreePair(before.get(key), after.get(key))
                elif key in after:
                    difference.added[key] = after[key]
                else:
                    difference.removed.append(key)
            if len(difference.added) > MAX_RECORDS:
                refusal = Difference()
                refusal.add_fault("/", f"it holds more than {MAX_RECORDS:,} records")
                return refusal
        pairs = next_pairs
    return difference


def read_records(git: Git, blobs: dict[str, str], difference: Difference) -> Iterator[RawRecord]:
    """Yield the records that are what their names say. The rest are noted in `difference`."""
    readable = _choose_blobs(git, blobs, difference)
    names_by_blob: dict[str, list[str]] = {}
    for name, blob in blobs.items():
        names_by_blob.setdefault(blob, []).append(name)
    for info, data in zip(readable, objects.read(git, readable), strict=True):
        # However many names point at one blob, it is read and hashed once.
        true_name = name_of(data)
        for name in names_by_blob[info.id]:
            try:
                if name != true_name:
                    raise Malformed("its name is not the hash of its bytes")
                yield parse(name, data)
            except Malformed as error:
                difference.add_fault(path_of(name), str(error))


def read_named(git: Git, tip: str, names: Collection[str]) -> Iterator[RawRecord]:
    """Yield those of these records that a ledger holds."""
    names_by_path = {f"{tip}:{path_of(name)}": name for name in names}
    infos = objects.describe(git, names_by_path)
    blobs = {names_by_path[path]: info.id for path, info in infos.items()}
    return read_records(git, blobs, Difference())


def _name_tree(tip: str | None) -> str | None:
    return f"{tip}^{{tree}}" if tip else None


def _choose_blobs(git: Git, blobs: dict[str, str], difference: Difference) -> list[objects.Info]:
    """Return the blobs that are here and within the limits, each once."""
    infos = objects.describe(git, blobs.values())
    chosen: dict[str, objects.Info] = {}
    total_bytes = 0
    for name, blob in blobs.items():
        info = infos.get(blob)
        if info is None:
            difference.absent.append(blob)
        elif info.type != "blob" or info.size > MAX_BYTES:
            difference.add_fault(path_of(name), f"it is not a file of at most {MAX_BYTES:,} bytes")
        elif blob not in chosen:
            total_bytes += info.size
            if total_bytes > MAX_LEDGER_BYTES:
                difference.add_fault("/", f"it holds more than {MAX_LEDGER_BYTES:,} bytes")
                break
            chosen[blob] = info
    return list(chosen.values())


def _read_trees(git: Git, pairs: dict[str, _TreePair], difference: Difference) -> dict[str, _Tree]:
    """Return those trees of one level that are here and within the limits."""
    old_trees = {shard: pair.old for shard, pair in pairs.items() if pair.old}
    new_trees = {shard: pair.new for shard, pair in pairs.items() if pair.new}
    infos = objects.describe(git, [*old_trees.values(), *new_trees.values()])
    chosen = {}
    for trees in (old_trees, new_trees):
        bytes_left = _MAX_LEVEL_BYTES
        for shard, tree in trees.items():
            info = infos.get(tree)
            if info is None:
                difference.absent.append(tree)
            elif info.type == "tree" and info.size <= min(MAX_TREE_BYTES, bytes_left):
                bytes_left -= info.size
                chosen[tree] = info
            elif trees is new_trees:
                difference.add_fault("/".join(shard), "it is not a folder of a reasonable size")
    contents = objects.read(git, list(chosen.values()))
    return {tree: _Tree(chosen[tree], data) for tree, data in zip(chosen, contents, strict=True)}


def _list_children(shard: str, tree: _Tree | None, difference: Difference) -> dict[str, str]:
    """Return the object of each shard in a shard or, at the lowest level, of each record."""
    children: dict[str, str] = {}
    if tree is None:
        return children
    is_lowest = len(shard) == SHARD_DEPTH
    try:
        for mode, name, object_id in objects.tree_entries(tree.info, tree.data):
            if is_lowest and _is_record_file(shard, mode, name):
                children[name.removesuffix(".json")] = object_id
            elif not is_lowest and mode == "40000" and _SHARD_NAME.fullmatch(name):
                children[shard + name] = object_id
            elif len(difference.faults) < MAX_FAULTS:
                difference.add_fault("/".join([*shard, name]), "it is not where a record would be")
    except ValueError:
        difference.add_fault("/".join(shard), "it is a corrupt folder")
    return children


def _is_record_file(shard: str, mode: str, name: str) -> bool:
    return mode == "100644" and name.startswith(shard) and bool(_RECORD_NAME.fullmatch(name))
