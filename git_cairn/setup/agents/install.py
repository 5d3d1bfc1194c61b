"""`init --for` and its reversal."""

import json
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from git_cairn.agents.settings_parts import (
    SERVER,
    Edited,
    JsonServer,
    MarkedBlock,
    NameTaken,
    Part,
    Skill,
)
from git_cairn.agents.targets import Target
from git_cairn.errors import NeedsRepository, WrongUsage
from git_cairn.setup.agents import files
from git_cairn.setup.agents.targets import NAMES, TARGETS


class Outcome(NamedTuple):
    kind: Literal["changed", "refused", "advice"]
    message: str


def install(
    names: Iterable[str],
    root: Path | None,
    *,
    user: bool = False,
    force: bool = False,
    dry_run: bool = False,
) -> list[Outcome]:
    names = list(dict.fromkeys(names))
    if unknown := [name for name in names if name not in TARGETS]:
        raise WrongUsage(f"cannot set up {unknown[0]!r}; choose from {', '.join(NAMES)}")
    if names and not (root or user):
        raise NeedsRepository("--for writes to a work tree; change to one, or add --global")
    scope = None if user else root
    outcomes: list[Outcome] = []
    for path, parts in _by_file(names, scope).items():
        outcomes += _edit(path, parts, scope, adding=True, force=force, dry_run=dry_run)
    changed = any(outcome.kind == "changed" for outcome in outcomes)
    for name in names:
        if not _by_file([name], scope):
            outcomes.append(Outcome("advice", _entry_to_paste(TARGETS[name], scope)))
        elif changed and TARGETS[name].advice:
            outcomes.append(Outcome("advice", TARGETS[name].advice))
    return list(dict.fromkeys(outcomes))


def uninstall(root: Path | None, *, user: bool = False, dry_run: bool = False) -> list[Outcome]:
    if not (root or user):
        return []
    scope = None if user else root
    outcomes: list[Outcome] = []
    for path, parts in _by_file(NAMES, scope).items():
        if mentions_cairn(path, scope):
            outcomes += _edit(path, parts, scope, adding=False, force=False, dry_run=dry_run)
    return list(dict.fromkeys(outcomes))


def mentions_cairn(path: Path, root: Path | None) -> bool:
    """A file that does not is none of our business, however broken it is."""
    try:
        return not files.leaves(path, root) and path.is_file() and b"cairn" in path.read_bytes()
    except OSError:
        return False


def _by_file(names: Iterable[str], root: Path | None) -> dict[Path, list[Part]]:
    found: dict[Path, list[Part]] = {}
    for name in names:
        for placement in TARGETS[name].list_placements():
            if (path := placement.locate(root)) and placement.part not in found.setdefault(
                path, []
            ):
                found[path].append(placement.part)
    return found


def _apply(text: str, parts: list[Part], adding: bool) -> tuple[str, str]:
    """The new text, and the names of the parts that made a difference."""
    titles = []
    for part in parts:
        if (new := part.add_to(text) if adding else part.remove_from(text)) != text:
            titles.append(part.title)
        text = new
    return text, " and ".join(titles)


def _edit(
    path: Path, parts: list[Part], root: Path | None, *, adding: bool, force: bool, dry_run: bool
) -> Iterator[Outcome]:
    name = files.shown(path, root)
    if files.leaves(path, root):
        yield Outcome(
            "refused",
            f"left {name} alone: it links out of the work tree; remove the link, or use --global",
        )
        return
    try:
        try:
            text, what = _apply(files.read(path), parts, adding)
        except (ValueError, RecursionError) as problem:
            # --force is for a broken file. People's prose, and settings that work, are never traded for a fresh one.
            replaceable = (
                adding
                and not isinstance(parts[0], MarkedBlock)
                and not isinstance(problem, NameTaken)
            )
            if not (force and replaceable):
                yield _left_alone(name, problem, replaceable)
                return
            backup = files.backup_path(path)
            yield Outcome("changed", f"keep the old {name} as {backup.name}")
            if not dry_run:
                shutil.copy2(path, backup)
            text, what = _apply("", parts, adding)
        if what and not dry_run:
            if text or path.is_symlink():
                files.write(path, text or ("{}\n" if path.suffix == ".json" else ""))
            else:
                files.delete(path, root)
    except OSError as error:
        yield Outcome("refused", f"left {name} alone: {error.strerror}; check it and its folder")
        return
    if what:
        where = files.shown(path.parents[1], root) if isinstance(parts[0], Skill) else name
        yield Outcome(
            "changed", f"add {what} to {where}" if adding else f"remove {what} from {where}"
        )


def _left_alone(name: str, problem: Exception, replaceable: bool) -> Outcome:
    forced = "--force replaces it and keeps a .bak"
    if isinstance(problem, Edited):
        return Outcome(
            "advice", f"left {name} alone: {problem}" + (f"; {forced}" if replaceable else "")
        )
    remedy = "mend it and run this again" + (f" ({forced})" if replaceable else "")
    return Outcome("refused", f"left {name} alone: {problem}; {remedy}")


def _entry_to_paste(target: Target, root: Path | None) -> str:
    """These programs start a server outside the project, and often without the shell's PATH."""
    parts = [placement.part for placement in target.settings]
    section = next((part.section for part in parts if isinstance(part, JsonServer)), "mcpServers")
    entry = {
        "command": shutil.which("git-cairn") or "git-cairn",
        "args": ["mcp", *(["--repo", str(root)] if root else [])],
    }
    return f"add this to {target.paste_into}:\n{json.dumps({section: {SERVER: entry}}, indent=2)}"
