"""A file of data or prose as named parts, each with a digest that no reformatting changes."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from git_cairn.records.anchor import Lines

MAX_NESTING = 100
MAX_NAME_LENGTH = 500


class Unreadable(Exception):
    """The file is not in its format, or is past a limit."""


class Part(NamedTuple):
    """A key with its value, or a heading with its section."""

    lines: Lines
    digest: str


class Document(NamedTuple):
    digest: str
    parts: dict[str, Part]

    def find_enclosing(self, lines: Lines) -> str | None:
        """Return the name of the smallest part that holds all these lines."""
        holders = [
            (part.lines[1] - part.lines[0], len(name), name)
            for name, part in self.parts.items()
            if part.lines[0] <= lines[0] and lines[1] <= part.lines[1]
        ]
        return min(holders)[2] if holders else None


def add_part(parts: dict[str, Part], name: str, lines: Lines, digest: str) -> None:
    """Add a part. Several of one name, as in a YAML file of many documents, count as one."""
    if len(name) > MAX_NAME_LENGTH or not name.isprintable():
        return
    earlier = parts.get(name)
    if earlier:
        lines = join_lines(earlier.lines, lines)
        digest = hash_texts([earlier.digest, digest])
    parts[name] = Part(lines, digest)


def add_key(parts: dict[str, Part], path: Sequence[str], lines: Lines, value_digest: str) -> None:
    """Add a key. Its name is part of its digest, since two keys often have the same value."""
    if sum(map(len, path)) <= MAX_NAME_LENGTH:
        add_part(parts, ".".join(path), lines, hash_texts([path[-1], value_digest]))


def join_lines(first: Lines, second: Lines) -> Lines:
    return min(first[0], second[0]), max(first[1], second[1])


def hash_texts(texts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(texts).encode(errors="replace")).hexdigest()[:16]


def hash_list(digests: Iterable[str]) -> str:
    return hash_texts(["list", *digests])


def hash_mapping(digests: Mapping[str, str]) -> str:
    """Return the digest of a mapping, whatever the order of its keys."""
    return hash_texts(["mapping", *(hash_texts(pair) for pair in sorted(digests.items()))])
