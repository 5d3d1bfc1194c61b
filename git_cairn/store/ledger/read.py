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


class Difference(NamedTuple):
    """Between two tips. What is wrong with the newer is noted in `faults`, by path, and left out."""

    added: dict[str, str]
    """The blob of each record, by name."""
    removed: list[str]
    faults: dict[str, str]
    absent: list[str]
    """Objects that a partial clone has yet to fetch."""

    def fault(self, path: str, why: str) -> None:
        if len(self.faults) < MAX_FAULTS:
            self.faults[path[:200] or "/"] = why


def compare_trees(git: Git, old: str | None, new: str | None) -> Difference:
    """Compares the trees a level at a time, so that it reads only the shards that differ."""
    found = Difference({}, [], {}, [])
    pairs = {"": (old and f"{old}^{{tree}}", new and f"{new}^{{tree}}")}
    for depth in range(SHARD_DEPTH + 1):
        trees = _trees(git, pairs, found)
        below: dict[str, tuple[str | None, str | None]] = {}
        for shard, (before, after) in pairs.items():
            was = _children(shard, trees.get(before or ""), Difference({}, [], {}, []))
            now = _children(shard, trees.get(after or ""), found)
            if depth < SHARD_DEPTH:
                below |= {
                    key: (was.get(key), now.get(key))
                    for key in was | now
                    if was.get(key) != now.get(key)
                }
            else:
                found.added.update(
                    {name: blob for name, blob in now.items() if was.get(name) != blob}
                )
                found.removed.extend(name for name in was if name not in now)
            if len(found.added) > MAX_RECORDS:
                return Difference({}, [], {"/": f"it holds more than {MAX_RECORDS:,} records"}, [])
        pairs = below
    return found


def read_records(git: Git, blobs: dict[str, str], found: Difference) -> Iterator[RawRecord]:
    """The records that are what their names say. The rest are noted in `found`."""
    infos, wanted, budget = objects.describe(git, blobs.values()), {}, MAX_LEDGER_BYTES
    for name, blob in blobs.items():
        if (info := infos.get(blob)) is None:
            found.absent.append(blob)
        elif info.type != "blob" or info.size > MAX_BYTES:
            found.fault(path_of(name), f"it is not a file of at most {MAX_BYTES:,} bytes")
        elif blob not in wanted:
            if (budget := budget - info.size) < 0:
                found.fault("/", f"it holds more than {MAX_LEDGER_BYTES:,} bytes")
                break
            wanted[blob] = info
    names: dict[str, list[str]] = {}
    for name, blob in blobs.items():
        names.setdefault(blob, []).append(name)
    for blob, data in zip(wanted, objects.read(git, list(wanted.values())), strict=True):
        # However many names point at one blob, it is read and hashed once.
        true_name = name_of(data)
        for name in names[blob]:
            try:
                if name != true_name:
                    raise Malformed("its name is not the hash of its bytes")
                yield parse(name, data)
            except Malformed as error:
                found.fault(path_of(name), str(error))


def read_named(git: Git, tip: str, names: Collection[str]) -> Iterator[RawRecord]:
    paths = {f"{tip}:{path_of(name)}": name for name in names}
    blobs = {paths[path]: info.id for path, info in objects.describe(git, paths).items()}
    return read_records(git, blobs, Difference({}, [], {}, []))


def _trees(
    git: Git, pairs: dict[str, tuple[str | None, str | None]], found: Difference
) -> dict[str, tuple[objects.Info, bytes]]:
    infos = objects.describe(git, (tree for pair in pairs.values() for tree in pair if tree))
    wanted = {}
    for side in (0, 1):
        budget = _MAX_LEVEL_BYTES
        for shard, pair in pairs.items():
            if (tree := pair[side]) is None:
                continue
            if (info := infos.get(tree)) is None:
                found.absent.append(tree)
            elif info.type == "tree" and info.size <= min(MAX_TREE_BYTES, budget):
                budget -= info.size
                wanted[tree] = info
            elif side:
                found.fault("/".join(shard), "it is not a folder of a reasonable size")
    return dict(
        zip(
            wanted,
            zip(wanted.values(), objects.read(git, list(wanted.values())), strict=True),
            strict=True,
        )
    )


def _children(
    shard: str, tree: tuple[objects.Info, bytes] | None, found: Difference
) -> dict[str, str]:
    """The shards in a shard or, at the lowest level, its records."""
    children = {}
    lowest = len(shard) == SHARD_DEPTH
    expected = re.compile(r"[0-9a-f]{64}\.json" if lowest else "[0-9a-f]")
    try:
        for mode, name, oid in objects.tree_entries(*tree) if tree else ():
            if lowest and mode == "100644" and expected.fullmatch(name) and name.startswith(shard):
                children[name.removesuffix(".json")] = oid
            elif not lowest and mode == "40000" and expected.fullmatch(name):
                children[shard + name] = oid
            elif len(found.faults) < MAX_FAULTS:
                found.fault("/".join([*shard, name]), "it is not where a record would be")
    except ValueError:
        found.fault("/".join(shard), "it is a corrupt folder")
    return children
