"""Paths from the root of a repository, with forward slashes. The root itself is "."."""

from collections.abc import Collection

_FORBIDDEN_PARTS = frozenset(("", ".", "..", ".git"))


def is_trackable(path: str) -> bool:
    """Whether git could track a file of this name."""
    if path == ".":
        return True
    return "\0" not in path and _FORBIDDEN_PARTS.isdisjoint(path.lower().split("/"))


def is_under(path: str, directory: str) -> bool:
    """Whether the path is this directory, or lies in it."""
    return directory in (".", path) or path.startswith(directory + "/")


def list_folders(path: str) -> list[str]:
    """Return the directories that hold a path, outermost first, without the root."""
    return [path[:end] for end, character in enumerate(path) if character == "/"]


def include_folders(paths: Collection[str]) -> set[str]:
    """Return these paths and every directory above them, the root included."""
    if not paths:
        return set()
    return {".", *paths, *(folder for path in paths for folder in list_folders(path))}


def make_relative(path: str, directory: str) -> str:
    return path if directory == "." else path[len(directory) + 1 :]


def join_path(directory: str, name: str) -> str:
    return name if directory == "." else f"{directory}/{name}"
