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

_FORCE_HINT = "--force replaces it and keeps a .bak"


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
    """Set these agents up in the project or, with `user`, in the user's own settings."""
    names = list(dict.fromkeys(names))
    for name in names:
        if name not in TARGETS:
            raise WrongUsage(f"cannot set up {name!r}; choose from {', '.join(NAMES)}")
    if names and not (root or user):
        raise NeedsRepository("--for writes to a work tree; change to one, or add --global")
    scope = None if user else root
    outcomes: list[Outcome] = []
    for path, parts in _group_parts_by_file(names, scope).items():
        outcomes += _edit_file(path, parts, scope, adding=True, force=force, dry_run=dry_run)
    has_changed = any(outcome.kind == "changed" for outcome in outcomes)
    for name in names:
        if not _group_parts_by_file([name], scope):
            outcomes.append(Outcome("advice", _format_entry_to_paste(TARGETS[name], scope)))
        elif has_changed and TARGETS[name].choose_advice(scope):
            outcomes.append(Outcome("advice", TARGETS[name].choose_advice(scope)))
    return list(dict.fromkeys(outcomes))


def uninstall(root: Path | None, *, user: bool = False, dry_run: bool = False) -> list[Outcome]:
    """Take cairn out of every agent's settings."""
    if not (root or user):
        return []
    scope = None if user else root
    outcomes: list[Outcome] = []
    for path, parts in _group_parts_by_file(NAMES, scope).items():
        if mentions_cairn(path, scope):
            outcomes += _edit_file(path, parts, scope, adding=False, force=False, dry_run=dry_run)
    return list(dict.fromkeys(outcomes))


def mentions_cairn(path: Path, root: Path | None) -> bool:
    """Whether the file names cairn. If not, it is none of our business, however broken it is."""
    try:
        if files.is_outside(path, root) or not path.is_file():
            return False
        return b"cairn" in path.read_bytes()
    except OSError:
        return False


def _group_parts_by_file(names: Iterable[str], root: Path | None) -> dict[Path, list[Part]]:
    parts_by_file: dict[Path, list[Part]] = {}
    for name in names:
        for placement in TARGETS[name].list_placements():
            path = placement.locate(root)
            if path is None:
                continue
            parts = parts_by_file.setdefault(path, [])
            if placement.part not in parts:
                parts.append(placement.part)
    return parts_by_file


def _apply_parts(text: str, parts: list[Part], adding: bool) -> tuple[str, str]:
    """Return the new text, and the names of the parts that made a difference."""
    titles = []
    for part in parts:
        new_text = part.add_to(text) if adding else part.remove_from(text)
        if new_text != text:
            titles.append(part.title)
        text = new_text
    return text, " and ".join(titles)


def _edit_file(
    path: Path, parts: list[Part], root: Path | None, *, adding: bool, force: bool, dry_run: bool
) -> Iterator[Outcome]:
    name = files.format_path(path, root)
    if files.is_outside(path, root):
        cause = "it links out of the work tree; remove the link, or use --global"
        yield Outcome("refused", f"left {name} alone: {cause}")
        return
    try:
        try:
            text, titles = _apply_parts(files.read(path), parts, adding)
        except (ValueError, RecursionError) as problem:
            is_replaceable = adding and _may_replace(parts[0], problem)
            if not (force and is_replaceable):
                yield _explain_refusal(name, problem, is_replaceable)
                return
            backup = files.choose_backup_path(path)
            yield Outcome("changed", f"keep the old {name} as {backup.name}")
            if not dry_run:
                shutil.copy2(path, backup)
            text, titles = _apply_parts("", parts, adding)
        if titles and not dry_run:
            _save_file(path, text, root)
    except OSError as error:
        yield Outcome("refused", f"left {name} alone: {error.strerror}; check it and its folder")
        return
    if not titles:
        return
    if isinstance(parts[0], Skill):
        name = files.format_path(path.parents[1], root)
    if adding:
        yield Outcome("changed", f"add {titles} to {name}")
    else:
        yield Outcome("changed", f"remove {titles} from {name}")


def _may_replace(part: Part, problem: Exception) -> bool:
    """Whether --force applies. People's prose, and settings that work, are never replaced."""
    return not isinstance(part, MarkedBlock) and not isinstance(problem, NameTaken)


def _save_file(path: Path, text: str, root: Path | None) -> None:
    """Write the text. A file with nothing left in it is deleted, unless it is a link."""
    if text:
        files.write(path, text)
    elif not path.is_symlink():
        files.delete(path, root)
    elif path.suffix == ".json":
        files.write(path, "{}\n")
    else:
        files.write(path, "")


def _explain_refusal(name: str, problem: Exception, is_replaceable: bool) -> Outcome:
    message = f"left {name} alone: {problem}"
    if isinstance(problem, Edited):
        if is_replaceable:
            message += f"; {_FORCE_HINT}"
        return Outcome("advice", message)
    message += "; mend it and run this again"
    if is_replaceable:
        message += f" ({_FORCE_HINT})"
    return Outcome("refused", message)


def _format_entry_to_paste(target: Target, root: Path | None) -> str:
    """Return the server's entry for a program whose settings cairn does not edit.

    These programs start a server outside the project, and often without the shell's PATH.
    """
    parts = [placement.part for placement in target.settings]
    section = next((part.section for part in parts if isinstance(part, JsonServer)), "mcpServers")
    arguments = ["mcp"]
    if root:
        arguments += ["--repo", str(root)]
    entry = {"command": shutil.which("git-cairn") or "git-cairn", "args": arguments}
    return f"add this to {target.paste_into}:\n{json.dumps({section: {SERVER: entry}}, indent=2)}"
