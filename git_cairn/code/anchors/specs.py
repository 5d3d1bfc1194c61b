"""An anchor as it is typed: `PATH`, `PATH::Class.method`, `PATH:12` or `PATH:12-20`."""

from __future__ import annotations

import os.path
import re
from collections.abc import Collection
from typing import TYPE_CHECKING, NamedTuple

from git_cairn.code.anchors.anchor import is_inside
from git_cairn.code.anchors.files import Files, WorkTree
from git_cairn.errors import Rejected, make_rejection
from git_cairn.records.anchor import Lines
from git_cairn.text import one_line, pluralize

if TYPE_CHECKING:
    from git_cairn.code.anchors.source import Source

MAX_LENGTH = 2000
# `:12:5` is how compilers and `grep --column` print a place, and `#L12-L20` how forges link to one.
_LINES = re.compile(r"(.+?)(?::|#L)(\d{1,9})(?:[-–,]L?(\d{1,9})|:\d{1,9})?:?", re.DOTALL)


class Spec(NamedTuple):
    path: str
    """From the root, with symlinks followed. Something is there."""
    symbol: str | None = None
    lines: Lines | None = None
    directory: bool = False


class Absent(Rejected):
    def __init__(self, path: str, message: str) -> None:
        super().__init__(refusal(message).problems)
        self.path = path


def read(typed: str, files: Files) -> Spec:
    """Raises Rejected. A file whose own name has a colon in it wins over any other reading."""
    if not typed.strip() or len(typed) > MAX_LENGTH or not typed.isprintable():
        raise refusal("this is no anchor; give PATH, PATH::Class.method, PATH:12 or PATH:12-20")
    readings = [Spec(typed)]
    if "::" in typed:
        path, _, symbol = typed.partition("::")
        readings.append(Spec(path, dotted(symbol)))
    elif numbered := _LINES.fullmatch(typed):
        readings.append(
            Spec(numbered[1], None, (int(numbered[2]), int(numbered[3] or numbered[2])))
        )
    elif ":" in typed:
        path, _, symbol = typed.rpartition(":")
        readings.append(Spec(path, dotted(symbol)))
    for reading in readings:
        path = _from_root(reading.path, files)
        if files.blob(path):
            return _checked(reading._replace(path=path))
        if files.under(path):
            if reading.symbol is not None or reading.lines:
                raise refusal(
                    f"{path} is a directory; name the file in it that has those lines or that symbol"
                )
            return Spec(path, directory=True)
    raise _absent(path, files)


def locate_in_source(
    spec: Spec, source: Source, *, widen: bool = True
) -> tuple[str | None, Lines | None]:
    """The whole name of the symbol that is meant, if any, and the lines. Raises Rejected."""
    if source.binary and (spec.symbol or spec.lines):
        raise refusal(f"{source.note}; give the whole file")
    if spec.symbol:
        return _symbol(spec.symbol, source)
    if spec.lines and spec.lines[1] > len(source.rows):
        raise refusal(
            f"{spec.path} has only {pluralize(len(source.rows), 'line')}; give lines that are in it"
        )
    symbol = (
        source.symbol_at(spec.lines[0])
        if widen and spec.lines and spec.lines[0] == spec.lines[1]
        else None
    )
    return symbol, source.lines_of(symbol) if symbol else spec.lines


def dotted(symbol: str) -> str:
    return re.sub(r"::|->|(?<=\w)#|\\", ".", symbol.strip().removesuffix("()"))


def ending_in(typed: str, source: Source) -> list[str]:
    """The symbol of just this name or, failing that, all whose names end in it."""
    return (
        [typed]
        if source.lines_of(typed)
        else [name for name in source.symbols() if name.endswith("." + typed)]
    )


def _symbol(typed: str, source: Source) -> tuple[str, Lines | None]:
    from git_cairn.code.anchors import text_fallback

    names = ending_in(typed, source)
    if len(names) > 1:
        raise refusal(
            f"{typed} could be more than one symbol in {source.path}; give one of {', '.join(names[:8])}"
        )
    if names:
        return names[0], source.lines_of(names[0])
    *outer, leaf = typed.split(".")
    unread = source.note and all(part.encode() in source.text for part in outer)
    if blocks := text_fallback.blocks(source.rows, leaf) if unread else []:
        holders = text_fallback.blocks(source.rows, outer[-1]) if outer else []
        held = [
            block for block in blocks if any(first <= block[0] <= last for first, last in holders)
        ]
        return typed, (held or blocks)[0]
    raise _unknown_symbol(typed, source.symbols(), source.path)


def _unknown_symbol(typed: str, names: Collection[str], path: str) -> Rejected:
    from rapidfuzz import fuzz

    def likeness(name: str) -> float:
        leaves = (spelled.rpartition(".")[2].lower() for spelled in (typed, name))
        return fuzz.ratio(typed.lower(), name.lower()) + 2 * fuzz.ratio(*leaves)

    nearest = sorted(names, key=likeness, reverse=True)[:3]
    advice = (
        f"the nearest are {', '.join(nearest)}"
        if nearest
        else f"it has none, so give lines, as in {path}:12-20"
    )
    return refusal(f"{path} has no symbol {typed}; {advice}")


def refusal(message: str) -> Rejected:
    return make_rejection("anchor", one_line(message))


def _checked(spec: Spec) -> Spec:
    if spec.symbol == "":
        raise refusal(f"a symbol must follow the colons, as in {spec.path}::Class.method")
    if spec.lines and not 0 < spec.lines[0] <= spec.lines[1]:
        raise refusal(f"lines count from 1 and the lower comes first, as in {spec.path}:12-20")
    return spec


def _from_root(typed: str, files: Files) -> str:
    path = files.repo.path_from_root(typed)
    real = files.real_path(path) if isinstance(files, WorkTree) else path
    if not is_inside(path):
        raise refusal(f"{typed} is git's own, not code; give a path in the work tree")
    if real is None:
        raise refusal(
            f"{typed} leads outside the repository through a symlink; give a path inside it"
        )
    return real


def _absent(path: str, files: Files) -> Rejected:
    from rapidfuzz import fuzz, process

    if isinstance(files, WorkTree) and os.path.isdir(os.path.join(files.git.cwd, path)):
        return refusal(f"{path} holds no file that git would track; give another path")
    known = list(files.listing if isinstance(files, WorkTree) else files.under("."))
    namesakes = [other for other in known if os.path.basename(other) == os.path.basename(path)]
    nearest = namesakes[:3] or [
        hit[0] for hit in process.extract(path, known, scorer=fuzz.ratio, limit=3, score_cutoff=70)
    ]
    advice = (
        f"did you mean {' or '.join(nearest)}?"
        if nearest
        else "paths are relative to the current directory"
    )
    return Absent(
        path, f"there is no {path}{f' at {files.commit[:7]}' if files.commit else ''}; {advice}"
    )
