"""Works out which of the names in a memory's text are, beyond doubt, code of this repository."""

from __future__ import annotations

import os.path
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from git_cairn.code.anchors import specs
from git_cairn.code.anchors.files import Files
from git_cairn.code.anchors.mentions import Mentions
from git_cairn.code.anchors.paths import include_folders
from git_cairn.code.anchors.specs import Spec
from git_cairn.code.syntax.languages import LANGUAGES
from git_cairn.errors import Rejected

if TYPE_CHECKING:
    from git_cairn.code.anchors.source import Source

MAX_ANCHORS = 8
# A name that seems to be defined in more files than this is taken to be ambiguous, unparsed.
_MAX_FILES = 6
_MAX_FILES_READ = 200
_MAX_LINE = 1000

ReadSource = Callable[[str], "Source"]


def infer_specs(mentions: Mentions, files: Files, read_source: ReadSource) -> list[Spec]:
    """Return the places that these words name.

    A file that is named along with a symbol in it only says where that symbol is. So does a class
    that is named along with one of its methods.
    """
    paths = _resolve_paths(mentions.paths, files)
    names = [specs.normalize_symbol(word) for word in mentions.symbols if word not in paths]
    named_files = {spec.path for spec in paths.values()}
    symbols = list(_resolve_symbols(names, named_files, files, read_source))

    narrow = [spec for spec in (*symbols, *paths.values()) if spec.symbol or spec.lines]
    containers = include_folders([spec.path for spec in narrow]) - {"."}
    chosen = [spec for spec in paths.values() if spec in narrow or spec.path not in containers]
    chosen += [spec for spec in symbols if not _holds_another(spec, symbols)]
    return list(dict.fromkeys(chosen))[:MAX_ANCHORS]


def _holds_another(spec: Spec, others: list[Spec]) -> bool:
    return any(
        other.path == spec.path and (other.symbol or "").startswith(f"{spec.symbol}.")
        for other in others
    )


def _resolve_paths(words: list[str], files: Files) -> dict[str, Spec]:
    known_paths = files.list_paths() if words else ()
    resolved = {}
    for word in words:
        spec = _resolve_path(word, files, known_paths)
        # Agents' prompts mention a file as @PATH.
        if spec is None and word.startswith("@"):
            spec = _resolve_path(word[1:], files, known_paths)
        if spec:
            resolved[word] = spec
    return resolved


def _resolve_path(word: str, files: Files, known_paths: Collection[str]) -> Spec | None:
    """Look from the current directory, then from the root, then for one path that ends so."""
    repo = files.repo
    root = repo.root or repo.cwd
    typed_path = word.partition(":")[0].partition("#L")[0]
    nearby = [os.path.relpath(os.path.join(start, typed_path), root) for start in (repo.cwd, root)]
    candidates = [path for path in nearby if path in known_paths]
    if "/" in typed_path:
        candidates += [path for path in nearby if _is_folder(path, known_paths)]
    same_ending = [path for path in known_paths if path.endswith("/" + typed_path)]
    if len(same_ending) == 1:
        candidates += same_ending
    for path in candidates:
        for place_in_file in (word[len(typed_path) :], ""):
            with suppress(Rejected):
                return specs.read(os.path.join(root, path) + place_in_file, files)
    return None


def _is_folder(path: str, known_paths: Collection[str]) -> bool:
    return any(other.startswith(path + "/") for other in known_paths)


def _resolve_symbols(
    names: list[str], named_files: set[str], files: Files, read_source: ReadSource
) -> Iterator[Spec]:
    """Yield each name that has one definition in the files that the text names, or in all."""
    leaves = {name: name.rpartition(".")[2].rstrip("?!") for name in names}
    paths_by_leaf = _find_defining_files(leaves.values(), files)
    for name, leaf in leaves.items():
        all_paths = paths_by_leaf.get(leaf, set())
        for paths in (all_paths & named_files, all_paths):
            with suppress(Rejected):
                definitions = _list_definitions(name, sorted(paths), read_source)
                if len(definitions) == 1:
                    yield definitions[0]
                    break


def _find_defining_files(names: Collection[str], files: Files) -> dict[str, set[str]]:
    """Return, for each name, the files with a line that looks like its definition."""
    languages = [language for language in LANGUAGES if language.functions]
    extensions = [extension for language in languages for extension in language.extensions.split()]
    matches = files.grep_words(names, extensions)
    if not matches:
        return {}
    from git_cairn.code.anchors import text_fallback

    paths_by_name: dict[str, set[str]] = {}
    for path, row in matches:
        for name in text_fallback.find_defined_names(row[:_MAX_LINE]):
            paths_by_name.setdefault(name, set()).add(path)
    return paths_by_name


def _list_definitions(name: str, paths: list[str], read_source: ReadSource) -> list[Spec]:
    owner, _, leaf = name.rpartition(".")
    if owner:
        owner_word = owner.rpartition(".")[2].encode()
        paths = [
            path
            for path in paths[:_MAX_FILES_READ]
            if owner_word in read_source(path).text or _get_module_name(path) == owner
        ]
    if len(paths) > _MAX_FILES:
        return []
    definitions = []
    outlines = []
    for source in map(read_source, paths):
        wanted = name
        # `gateway.refresh` may be a function of the module gateway.
        if _get_module_name(source.path) == owner and not specs.match_symbols(name, source):
            wanted = leaf
        top_symbols = source.list_symbols(nested=False)
        symbols = [symbol for symbol in top_symbols if f".{symbol}".endswith(f".{wanted}")]
        for symbol in symbols:
            if symbol.rpartition(".")[0] in symbols:
                continue  # a constructor, which has the name of its class
            if source.is_outline(symbol):
                outlines.append(Spec(source.path, symbol))
            else:
                definitions.append(Spec(source.path, symbol))
    return definitions or outlines


def _get_module_name(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]
