"""The paths and globs that say where a memory applies. Each is from the root, which is `.`.

`*`, `?` and `[…]` stay within one part of a path, and `**` stands for any number of parts. A
pattern that matches a folder covers all that is in it.
"""

from collections.abc import Iterable

_WILDCARDS = frozenset("*?[")


def is_glob(pattern: str) -> bool:
    return not _WILDCARDS.isdisjoint(pattern)


def find_base(pattern: str) -> str:
    """Return the path under which all that a pattern covers lies."""
    fixed = []
    for part in pattern.split("/"):
        if is_glob(part):
            break
        fixed.append(part)
    return "/".join(fixed) or "."


def covers(pattern: str, path: str) -> bool:
    """Return whether the pattern matches the path, or a folder above it."""
    if _is_within(path, pattern):
        return True
    if not is_glob(pattern):
        return False
    from fnmatch import fnmatchcase

    names = path.split("/")
    # For each way of matching the pattern so far, how many of the names it has used.
    counts = {0}
    for part in pattern.split("/"):
        if part == "**":
            counts = set(range(min(counts), len(names) + 1))
            continue
        # A name such as `[id]` stands for itself too.
        counts = {
            count + 1
            for count in counts
            if count < len(names) and (names[count] == part or fnmatchcase(names[count], part))
        }
        if not counts:
            return False
    return True


def overlap(patterns: Iterable[str], paths: Iterable[str]) -> bool:
    """Return whether some pattern covers one of the paths, or lies inside one of them."""
    paths = list(paths)
    return any(
        covers(pattern, path) or _is_within(pattern, path) for pattern in patterns for path in paths
    )


def _is_within(path: str, folder: str) -> bool:
    return folder in (".", path) or path.startswith(folder + "/")
