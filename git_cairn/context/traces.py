"""The places in the work tree that a prompt names: paths, and the frames of a pasted trace."""

import os
import re
from collections.abc import Collection
from typing import NamedTuple

from git_cairn import system
from git_cairn.git.repository import Repository

MAX_PLACES = 40

_PATH_CHARACTER = r"[\w./\\@~+-]"
# After a path, Python writes `", line 12`, C# `:line 12` or `(12,5)`, and most others `:12`.
_PLACE = rf"(?<!{_PATH_CHARACTER})({_PATH_CHARACTER}++)(?:(?:\", line |:line |:|\()(\d{{1,7}}))?"
_FUNCTION = (
    r"[,:] ?in [`']?(?:\w+[#.])*(\w+)'?\s*$|^\s*at (?:async |new )?(?:[\w$<>]+\.)*([\w$]+) ?\("
)
_INSTALLED = ("-packages/", "node_modules/", "/lib/python", "/pkg/mod/", "/.cargo/")


class Place(NamedTuple):
    path: str
    line: int | None = None
    function: str | None = None


def find_places(repo: Repository, prompt: str) -> list[Place]:
    """Return the places that are in the work tree, with their paths from its root."""
    named = parse_places(prompt)
    if not (named and repo.root):
        return []
    path_of = {place.path: _find_on_disk(repo.root, place.path) for place in named}
    # Only a frame is worth a process: any word with a dot in it might be a path.
    lost = {place.path for place in named if place.line and not path_of[place.path]}
    if lost:
        path_of |= _find_in_index(repo, lost)
    return [place._replace(path=path_of[place.path]) for place in named if path_of[place.path]]


def parse_places(text: str) -> list[Place]:
    """Return whatever looks like a path, as it was written. Of too many, frames are kept."""
    places = []
    for row in text.splitlines():
        if not re.search(r"\w\.[A-Za-z]", row):
            continue
        for path, number in re.findall(_PLACE, row):
            path = path.replace("\\", "/").rstrip(".")
            if not os.path.splitext(path)[1][1:2].isalpha():
                continue
            if number:
                places.append(Place(path, int(number), _find_function(row)))
            else:
                places.append(Place(path))
    unique = sorted(dict.fromkeys(places), key=lambda place: place.line is None)
    return unique[:MAX_PLACES]


def strip_frame_paths(text: str) -> str:
    """Return a text without the paths that have a line number, and without that number."""

    def replace(match: re.Match[str]) -> str:
        return "" if match[2] and "." in match[1] else match[0]

    return re.sub(_PLACE, replace, text)


def _find_function(row: str) -> str | None:
    match = re.search(_FUNCTION, row[:500])
    if not match:
        return None
    return match[1] or match[2]


def _find_on_disk(root: str, path: str) -> str:
    """Return the longest end of a path that is a file here, or "". A trace comes from anywhere."""
    parts = [part for part in path.split("/") if part not in ("", ".", "..")][-20:]
    # Another package's `utils.py` is not the one at our root.
    shortest = 2 if any(mark in path for mark in _INSTALLED) else 1
    for start in range(len(parts) - shortest + 1):
        if os.path.isfile(system.locate_git_path(root, "/".join(parts[start:]))):
            return "/".join(parts[start:])
    return ""


def _find_in_index(repo: Repository, paths: Collection[str]) -> dict[str, str]:
    """Match each path to the one tracked file that ends in the same name and folder."""
    ends = {path: "/" + "/".join(path.split("/")[-2:]).lstrip("./") for path in paths}
    patterns = {f":(top,glob)**{end}" for end in ends.values()}
    tracked = repo.git.fields("ls-files", "-z", "--full-name", "--", *patterns)
    matched = {}
    for path, end in ends.items():
        files = [file for file in tracked if f"/{file}".endswith(end)]
        if len(files) == 1:
            matched[path] = files[0]
    return matched
