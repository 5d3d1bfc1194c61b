"""An anchor as it is typed: `PATH`, `PATH::Class.method`, `PATH::KEY` or `PATH:12-20`."""

from __future__ import annotations

import os.path
import re
from collections.abc import Collection
from typing import TYPE_CHECKING, NamedTuple

from git_cairn import system
from git_cairn.code.anchors.files import Files, WorkTree
from git_cairn.code.anchors.paths import is_trackable
from git_cairn.code.syntax.documents.formats import MARKDOWN, find_format
from git_cairn.errors import Rejected, make_rejection
from git_cairn.records.anchor import Lines
from git_cairn.text import one_line, pluralize

if TYPE_CHECKING:
    from git_cairn.code.anchors.source import Source

MAX_LENGTH = 2000
_MAX_SUGGESTIONS = 3
# Compilers and `grep --column` print a place as `:12:5`, and forges link to one as `#L12-L20`.
_LINES = re.compile(r"(.+?)(?::|#L)(\d{1,9})(?:[-–,]L?(\d{1,9})|:\d{1,9})?:?", re.DOTALL)


class Spec(NamedTuple):
    path: str
    """From the root, with symlinks followed. Something is there."""
    symbol: str | None = None
    lines: Lines | None = None
    directory: bool = False


class Absent(Rejected):
    """There is nothing at the path that was typed."""

    def __init__(self, path: str, message: str) -> None:
        super().__init__(make_refusal(message).problems)
        self.path = path


def read(typed: str, files: Files) -> Spec:
    """Parse an anchor and check that its path exists. Raises Rejected."""
    if not typed.strip() or len(typed) > MAX_LENGTH or not typed.isprintable():
        forms = "PATH, PATH::Class.method, PATH:12 or PATH:12-20"
        raise make_refusal(f"this is no anchor; give {forms}")
    for reading in _list_readings(typed):
        path = _resolve_path(reading.path, files)
        if files.get_blob(path):
            spec = reading._replace(path=path)
            _check_place(spec)
            return spec
        if files.list_blobs(path):
            if reading.symbol is not None or reading.lines:
                advice = "name the file in it that has those lines or that symbol"
                raise make_refusal(f"{path} is a directory; {advice}")
            return Spec(path, directory=True)
    raise _explain_absence(path, files)


def locate_in_source(
    spec: Spec, source: Source, *, widen: bool = True
) -> tuple[str | None, Lines | None]:
    """Return the whole name of the symbol that is meant, if any, and the lines. Raises Rejected.

    With `widen`, a single line stands for the innermost symbol there.
    """
    if source.is_binary and (spec.symbol or spec.lines):
        raise make_refusal(f"{source.note}; give the whole file")
    if spec.symbol:
        return _locate_symbol(spec.symbol, source)
    if spec.lines is None:
        return None, None
    first, last = spec.lines
    if last > len(source.rows):
        length = pluralize(len(source.rows), "line")
        raise make_refusal(f"{spec.path} has only {length}; give lines that are in it")
    symbol = source.find_symbol_at(first) if widen and first == last else None
    if symbol:
        return symbol, source.find_lines(symbol)
    return None, spec.lines


def normalize_symbol(typed: str) -> str:
    """Return a name such as `Class::method()` with dots, as every language's is stored."""
    return re.sub(r"::|->|(?<=\w)#|\\", ".", typed.strip().removesuffix("()"))


def match_symbols(typed: str, source: Source) -> list[str]:
    """Return the symbol of just this name or, failing that, all whose names end in it."""
    if source.find_lines(typed):
        return [typed]
    if source.document:
        return _match_parts(typed, source)
    return [name for name in source.list_symbols() if name.endswith("." + typed)]


def _match_parts(typed: str, source: Source) -> list[str]:
    """Return the keys or headings that are spelled so, or whose names end so."""
    simplify = _simplify_heading if source.format is MARKDOWN else _simplify_key
    wanted = simplify(typed)
    simplified = {name: simplify(name) for name in source.list_names()}
    whole = [name for name, simple in simplified.items() if simple == wanted]
    if whole or not wanted:
        return whole
    if source.format is MARKDOWN:
        return [name for name in simplified if simplify(name.rpartition(".")[2]) == wanted]
    return [name for name, simple in simplified.items() if simple.endswith(f".{wanted}")]


def _simplify_heading(heading: str) -> str:
    """Return the same for `## Set up`, `Set Up` and the link's `set-up`."""
    return "".join(filter(str.isalnum, heading.casefold()))


def _simplify_key(key: str) -> str:
    """Return the same for `jobs."a".steps[0]` and `jobs.a.steps.0`."""
    return re.sub(r"[\"'\]]", "", normalize_symbol(key).replace("[", ".")).lstrip(".")


def make_refusal(message: str) -> Rejected:
    return make_rejection("anchor", one_line(message))


def _list_readings(typed: str) -> list[Spec]:
    """Return what the text may mean. A file with a colon in its own name comes first."""
    if "::" in typed:
        path, _, symbol = typed.partition("::")
        return [Spec(typed), Spec(path, normalize_symbol(symbol))]
    numbered = _LINES.fullmatch(typed)
    if numbered:
        path, first, last = numbered.groups()
        return [Spec(typed), Spec(path, lines=(int(first), int(last or first)))]
    path, mark, heading = typed.partition("#")
    if mark and find_format(path) is MARKDOWN:
        return [Spec(typed), Spec(path, heading)]
    if ":" in typed:
        path, _, symbol = typed.rpartition(":")
        return [Spec(typed), Spec(path, normalize_symbol(symbol))]
    return [Spec(typed)]


def _resolve_path(typed: str, files: Files) -> str:
    path = files.repo.path_from_root(typed)
    real_path = files.resolve_symlinks(path) if isinstance(files, WorkTree) else path
    if not is_trackable(path):
        raise make_refusal(f"{typed} is git's own, not code; give a path in the work tree")
    if real_path is None:
        fault = "leads outside the repository through a symlink"
        raise make_refusal(f"{typed} {fault}; give a path inside it")
    return real_path


def _check_place(spec: Spec) -> None:
    if spec.symbol == "":
        raise make_refusal(f"a symbol must follow the colons, as in {spec.path}::Class.method")
    if spec.lines and not 0 < spec.lines[0] <= spec.lines[1]:
        rule = "lines count from 1 and the lower comes first"
        raise make_refusal(f"{rule}, as in {spec.path}:12-20")


def _locate_symbol(typed: str, source: Source) -> tuple[str, Lines | None]:
    noun = source.format.part if source.format else "symbol"
    if source.format and source.document is None:
        fault = f"{source.path} does not parse as {source.format.name}, or is too large"
        if not source.is_utf8:
            fault = f"{source.path} is not UTF-8, so its {noun}s cannot be read"
        raise make_refusal(f"{fault}; give lines, as in {source.path}:12-20")
    names = match_symbols(typed, source)
    if len(names) > 1:
        fault = f"{typed} could be more than one {noun} in {source.path}"
        raise make_refusal(f"{fault}; give one of {', '.join(names[:8])}")
    if names:
        return names[0], source.find_lines(names[0])
    lines = _locate_without_parser(typed, source) if source.note else None
    if lines is None:
        raise _explain_unknown_symbol(typed, noun, source.list_names(), source.path)
    return typed, lines


def _locate_without_parser(symbol: str, source: Source) -> Lines | None:
    """Return the first block that seems to define it, inside its class if there is such a one."""
    from git_cairn.code.anchors import text_fallback

    *owners, leaf = symbol.split(".")
    if not all(owner.encode() in source.text for owner in owners):
        return None
    blocks = text_fallback.find_blocks(source.rows, leaf)
    owner_blocks = text_fallback.find_blocks(source.rows, owners[-1]) if owners else []
    for block in blocks:
        if any(first <= block[0] <= last for first, last in owner_blocks):
            return block
    return blocks[0] if blocks else None


def _explain_unknown_symbol(typed: str, noun: str, names: Collection[str], path: str) -> Rejected:
    from rapidfuzz import fuzz

    wanted = typed.lower()

    def measure_likeness(name: str) -> float:
        leaf_likeness = fuzz.ratio(wanted.rpartition(".")[2], name.lower().rpartition(".")[2])
        return fuzz.ratio(wanted, name.lower()) + 2 * leaf_likeness

    nearest = sorted(names, key=measure_likeness, reverse=True)[:_MAX_SUGGESTIONS]
    if nearest:
        advice = f"the nearest are {', '.join(nearest)}"
    else:
        advice = f"it has none, so give lines, as in {path}:12-20"
    return make_refusal(f"{path} has no {noun} {typed}; {advice}")


def _explain_absence(path: str, files: Files) -> Rejected:
    if isinstance(files, WorkTree) and os.path.isdir(system.locate_git_path(files.git.cwd, path)):
        return make_refusal(f"{path} holds no file that git would track; give another path")
    nearest = _suggest_paths(path, list(files.list_paths()))
    if nearest:
        advice = f"did you mean {' or '.join(nearest)}?"
    else:
        advice = "paths are relative to the current directory"
    when = f" at {files.commit[:7]}" if files.commit else ""
    return Absent(path, f"there is no {path}{when}; {advice}")


def _suggest_paths(path: str, known_paths: list[str]) -> list[str]:
    from rapidfuzz import fuzz, process

    name = os.path.basename(path)
    namesakes = [other for other in known_paths if os.path.basename(other) == name]
    if namesakes:
        return namesakes[:_MAX_SUGGESTIONS]
    matches = process.extract(
        path, known_paths, scorer=fuzz.ratio, limit=_MAX_SUGGESTIONS, score_cutoff=70
    )
    return [match[0] for match in matches]
