"""Works out which of the names in a memory's text are, beyond doubt, code of this repository."""

from __future__ import annotations

import os.path
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from git_cairn import system
from git_cairn.code.anchors import specs
from git_cairn.code.anchors.files import Files
from git_cairn.code.anchors.mentions import Mentions
from git_cairn.code.anchors.paths import include_folders
from git_cairn.code.anchors.specs import Spec
from git_cairn.code.syntax.documents.formats import MARKDOWN, find_format
from git_cairn.code.syntax.languages import LANGUAGES
from git_cairn.errors import Rejected

if TYPE_CHECKING:
    from git_cairn.code.anchors.source import Source

MAX_ANCHORS = 8
# A name that seems to be defined in more files than this is taken to be ambiguous, unparsed.
_MAX_FILES = 6
_MAX_FILES_READ = 200
_MAX_LINE = 1000
_MAX_CHOICES = 8
_MAX_NAMED_DOCUMENTS = 3
_ASIDE_FOLDERS = r"tests?|__tests__|testing|testdata|specs?|fixtures|examples?|vendor|third_party"
_ASIDE_FILES = r"test_[^/]*|conftest\.py|[^/]*(?:_test|_spec|\.test|\.spec|Tests?)\.\w+"
_ASIDE = rf"(?:^|/)(?:(?:{_ASIDE_FOLDERS})/|(?:{_ASIDE_FILES})$)"
# As in `config["NAME"]`, `{"NAME": 1}` and `update(NAME=1)`.
_AS_A_KEY = r"""\w\[["']{0}["']\]|["']{0}["']\s*:|(?:^\s+|[(,]\s*){0}=(?!=)"""

Rows = list[tuple[str, bytes]]
"""Lines of code, each with its path."""

ReadSource = Callable[[str], "Source"]


def infer_specs(mentions: Mentions, files: Files, read_source: ReadSource) -> list[Spec]:
    """Return the places that these words name.

    A file that is named along with a symbol in it only says where that symbol is. So does a class
    that is named along with one of its methods.
    """
    paths = _resolve_paths(mentions.paths, files)
    if mentions.unspaced:
        paths = _add_unspaced_paths(mentions.unspaced, paths, files)
    names = [specs.normalize_symbol(word) for word in mentions.symbols if word not in paths]
    named_files = {spec.path for spec in paths.values()}
    symbols = list(_resolve_symbols(names, mentions, named_files, files, read_source))
    symbols += _resolve_keys(names, named_files, read_source)

    narrow = [spec for spec in (*symbols, *paths.values()) if spec.symbol or spec.lines]
    containers = include_folders([spec.path for spec in narrow]) - {"."}
    chosen = [spec for spec in paths.values() if spec in narrow or spec.path not in containers]
    chosen += [spec for spec in symbols if not _holds_another(spec, symbols)]
    return list(dict.fromkeys(chosen))[:MAX_ANCHORS]


def find_symbol(typed: str, files: Files, read_source: ReadSource) -> Spec | None:
    """Return the one definition of a name, or None if it has none. Raises Rejected for several."""
    name = specs.normalize_symbol(typed)
    leaf = _get_leaf(name)
    paths = sorted(_map_defining_files(_grep_code([leaf], files)).get(leaf, ()))
    if len(paths) > _MAX_FILES_READ:
        raise specs.make_refusal(f"{typed} is defined in many files; give PATH::{name}")
    definitions = _list_definitions(name, paths, read_source, _MAX_FILES_READ)
    if len(definitions) > 1:
        choices = ", ".join(f"{spec.path}::{spec.symbol}" for spec in definitions[:_MAX_CHOICES])
        raise specs.make_refusal(f"{typed} could be more than one symbol; give one of {choices}")
    return definitions[0] if definitions else None


def _add_unspaced_paths(text: str, paths: dict[str, Spec], files: Files) -> dict[str, Spec]:
    """Add the files whose own names are in a script that leaves no space around them."""
    foreign = [path for path in files.list_paths() if not path.isascii()]
    name_counts = Counter(map(os.path.basename, foreign))
    for path in foreign:
        name = os.path.basename(path)
        is_named = path in text or (name_counts[name] == 1 and name in text)
        if is_named and "." in name:
            # What was taken for a path of its own is only a piece of this one.
            paths = {word: spec for word, spec in paths.items() if word not in path}
            paths[path] = Spec(path)
    return paths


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
    nearby = [
        system.make_git_path(os.path.join(start, typed_path), root) for start in (repo.cwd, root)
    ]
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


def _resolve_keys(names: list[str], named_files: set[str], read_source: ReadSource) -> list[Spec]:
    """Return the names that are one key of the files of data that the text names."""
    paths = [path for path in sorted(named_files) if find_format(path) not in (None, MARKDOWN)]
    keys = []
    for name in names:
        with suppress(Rejected):
            matches = [
                Spec(path, key)
                for path in paths[:_MAX_NAMED_DOCUMENTS]
                for key in specs.match_symbols(name, read_source(path))
            ]
            if len(matches) == 1:
                keys += matches
    return keys


def _resolve_symbols(
    names: list[str],
    mentions: Mentions,
    named_files: set[str],
    files: Files,
    read_source: ReadSource,
) -> Iterator[Spec]:
    """Yield each name that has one definition in the files that the text names, or in all."""
    rows = _grep_code([_get_leaf(name) for name in names], files)
    paths_by_leaf = _map_defining_files(rows)
    for name in names:
        paths = paths_by_leaf.get(_get_leaf(name), set())
        with suppress(Rejected):
            definitions = _list_definitions(name, sorted(paths & named_files), read_source)
            if len(definitions) == 1:
                yield definitions[0]
                continue
            definitions = _list_definitions(name, sorted(paths), read_source)
            if len(definitions) == 1:
                source = read_source(definitions[0].path)
                if not _may_mean_another(name, definitions[0], source, mentions, rows):
                    yield definitions[0]


def _may_mean_another(
    name: str, spec: Spec, source: Source, mentions: Mentions, rows: Rows
) -> bool:
    """Return whether a text may mean something else by a name than its only definition."""
    assert spec.symbol
    leaf = _get_leaf(name)
    word = re.compile(rf"\b{re.escape(leaf)}\b")
    uses = [(path, row[:_MAX_LINE].decode(errors="replace")) for path, row in rows]
    uses = [(path, row) for path, row in uses if path != spec.path and word.search(row)]
    # What the product uses, and only a test or an example defines, comes from somewhere else.
    if re.search(_ASIDE, spec.path) and not all(re.search(_ASIDE, path) for path, _ in uses):
        return True
    if "." in name or not source.is_value(spec.symbol):
        return False
    # A lone word, such as `timeout`, is as likely a parameter or a setting as this variable.
    if leaf.isalpha() and leaf.islower():
        return True
    definition = source.read_lines(source.find_lines(spec.symbol)).decode(errors="replace")
    if mentions.values.get(leaf, "") not in definition:
        return True
    as_a_key = re.compile(_AS_A_KEY.format(re.escape(leaf)))
    return any(as_a_key.search(row) for _, row in uses)


def _get_leaf(name: str) -> str:
    return name.rpartition(".")[2].rstrip("?!")


def _grep_code(words: Collection[str], files: Files) -> Rows:
    languages = [language for language in LANGUAGES if language.functions]
    extensions = [extension for language in languages for extension in language.extensions.split()]
    return files.grep_words(words, extensions)


def _map_defining_files(matches: Rows) -> dict[str, set[str]]:
    """Return, for each name, the files with a line that looks like its definition."""
    if not matches:
        return {}
    from git_cairn.code.anchors import text_fallback

    paths_by_name: dict[str, set[str]] = {}
    for path, row in matches:
        for name in text_fallback.find_defined_names(row[:_MAX_LINE]):
            paths_by_name.setdefault(name, set()).add(path)
    return paths_by_name


def _list_definitions(
    name: str, paths: list[str], read_source: ReadSource, max_files: int = _MAX_FILES
) -> list[Spec]:
    owner, _, leaf = name.rpartition(".")
    if owner:
        owner_word = owner.rpartition(".")[2].encode()
        paths = [
            path
            for path in paths[:_MAX_FILES_READ]
            if owner_word in read_source(path).text or _get_module_name(path) == owner
        ]
    if len(paths) > max_files:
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
