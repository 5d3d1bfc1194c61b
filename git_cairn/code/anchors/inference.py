"""Which of the names in a memory's text are code of this repository, beyond doubt."""

from __future__ import annotations

import os.path
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from git_cairn.code.anchors import specs
from git_cairn.code.anchors.files import Files, WorkTree
from git_cairn.code.anchors.mentions import Mentions
from git_cairn.code.anchors.specs import Spec
from git_cairn.code.syntax.languages import LANGUAGES
from git_cairn.errors import Rejected

if TYPE_CHECKING:
    from git_cairn.code.anchors.source import Source

MAX_ANCHORS = 8
# A name that seems to be defined in more files than this is taken to be ambiguous, without parsing them.
_MAX_FILES = 6
_MAX_LINE = 1000


def specs_for(named: Mentions, files: Files, read: Callable[[str], Source]) -> list[Spec]:
    """A file that is named along with a symbol in it only says where that symbol is."""
    known = (
        (files.listing if isinstance(files, WorkTree) else files.under(".")) if named.paths else {}
    )
    # Agents' prompts mention a file as @PATH.
    paths = {
        word: spec
        for word in named.paths
        if (spec := _path(word, files, known) or (word[0] == "@" and _path(word[1:], files, known)))
    }
    names = [specs.dotted(word) for word in named.symbols if word not in paths]
    symbols = list(_symbols(names, {spec.path for spec in paths.values()}, files, read))
    narrowed = {spec.path for spec in (*symbols, *paths.values()) if spec.symbol or spec.lines}
    holders = {
        path[:end] for path in narrowed for end, letter in enumerate(f"{path}/") if letter == "/"
    }
    wide = [
        spec for spec in paths.values() if spec.symbol or spec.lines or spec.path not in holders
    ]
    # So does a class that is named along with one of its methods.
    found = [
        s
        for s in symbols
        if not any(o.path == s.path and f"{o.symbol}".startswith(f"{s.symbol}.") for o in symbols)
    ]
    return list(dict.fromkeys([*wide, *found]))[:MAX_ANCHORS]


def _path(word: str, files: Files, known: dict[str, str]) -> Spec | None:
    """From the current directory, from the root, or else the one file whose path ends so."""
    repo, path = files.repo, word.partition(":")[0].partition("#L")[0]
    root = repo.root or repo.cwd
    nearby = [os.path.relpath(os.path.join(start, path), root) for start in (repo.cwd, root)]
    folders = [
        one for one in nearby if "/" in path and any(other.startswith(one + "/") for other in known)
    ]
    ending = [other for other in known if other.endswith("/" + path)]
    for found in [
        *(one for one in nearby if one in known),
        *folders,
        *(ending if len(ending) == 1 else ()),
    ]:
        for place in (word[len(path) :], ""):
            with suppress(Rejected):
                return specs.read(os.path.join(root, found) + place, files)
    return None


def _symbols(
    names: list[str], named: set[str], files: Files, read: Callable[[str], Source]
) -> Iterator[Spec]:
    leaves = {name: name.rpartition(".")[2].rstrip("?!") for name in names}
    extensions = [
        extension for row in LANGUAGES if row.functions for extension in row.extensions.split()
    ]
    rows = files.mentioning(leaves.values(), extensions)
    if not rows:
        return
    from git_cairn.code.anchors import text_fallback

    defining: dict[str, dict[str, None]] = {}
    for path, row in rows:
        for leaf in text_fallback.defined_names(row[:_MAX_LINE]):
            defining.setdefault(leaf, {})[path] = None
    for name, leaf in leaves.items():
        paths = list(defining.get(leaf, ()))
        for among in (named.intersection(paths), paths):
            with suppress(Rejected):
                if len(found := _definitions(name, sorted(among), read)) == 1:
                    yield found[0]
                    break


def _definitions(name: str, paths: list[str], read: Callable[[str], Source]) -> list[Spec]:
    owner, _, leaf = name.rpartition(".")
    if owner:
        paths = [
            p
            for p in paths[:200]
            if owner.rpartition(".")[2].encode() in read(p).text or _module(p) == owner
        ]
    if len(paths) > _MAX_FILES:
        return []
    found = []
    for source in map(read, paths):
        # `gateway.refresh` may be a function of the module gateway.
        wanted = (
            leaf if _module(source.path) == owner and not specs.ending_in(name, source) else name
        )
        symbols = [
            symbol for symbol in source.symbols(nested=False) if f".{symbol}".endswith(f".{wanted}")
        ]
        # A constructor has the name of its class.
        found += [
            (source, symbol) for symbol in symbols if symbol.rpartition(".")[0] not in symbols
        ]
    defined = [(source, symbol) for source, symbol in found if not source.is_outline(symbol)]
    return [Spec(source.path, symbol) for source, symbol in defined or found]


def _module(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]
