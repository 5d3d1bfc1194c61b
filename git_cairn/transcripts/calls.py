"""What a tool call does, in any agent's vocabulary: the command that it runs and the files that it edits."""

import functools
import posixpath
import re
import shlex
from typing import NamedTuple

from git_cairn.transcripts.values import (
    Record,
    as_object,
    as_string,
    decode_json,
    format_value,
    to_local_path,
)

_SHELL = re.compile(r"shell|bash|terminal|exec|run_command", re.IGNORECASE)
_EDIT = re.compile(
    r"(multi|notebook)?edit(file(v\d)?|notebook)?|write(file|tofile)?|create(file)?|delete(file)?|applypatch"
    r"|(str|search)?replace|(multi)?replacefilecontent"
)
_PATH_KEYS = (
    "relativeWorkspacePath",
    "file_path",
    "notebook_path",
    "target_file",
    "targetFile",
    "filePath",
    "path",
)
_FOLDER_KEYS = ("workdir", "working_directory", "Cwd", "cwd")
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): *(.*\S)", re.MULTILINE)
_SCRIPTED_COMMAND = re.compile(r"""\bcmd["']?\s*:\s*("(?:[^"\\]|\\.)*+")""")


class Call(NamedTuple):
    heading: str
    command: str = ""
    files: tuple[str, ...] = ()


def parse_call(name: str, arguments: object) -> Call:
    given = as_object(decode_json(arguments))
    raw = "" if given else as_string(arguments)
    is_shell, is_edit = _nature(name)
    command = _command(given, raw) if is_shell else ""
    if is_edit or "TargetFile" in given:
        files = _patched([raw, *map(as_string, given.values())]) if "patch" in name.lower() else []
        files = (
            files
            or [
                to_local_path(path)
                for key in ("TargetFile", *_PATH_KEYS)
                if (path := as_string(given.get(key)))
            ][:1]
        )
    elif is_shell and "apply_patch" in command + raw:
        # In a script the patch is a string literal, with its line breaks escaped.
        files = _patched([raw.replace("\\n", "\n") or command])
    else:
        files = []
    if files:
        folder = next((path for key in _FOLDER_KEYS if (path := as_string(given.get(key)))), "")
        edited = tuple(dict.fromkeys(posixpath.join(folder, path) for path in files))
        return Call(f"{name} {' '.join(files)}", command, edited)
    if command:
        return Call(f"$ {command}", command)
    shown = (
        _argument(key, format_value(value))
        for key, value in given.items()
        if value not in ("", None)
    )
    return Call(" ".join([name, *shown, raw]).strip())


def _argument(key: str, value: str) -> str:
    """Quotes tell the patterns of secrets where a value with spaces ends."""
    return f'{key}: "{value}"' if " " in value and value[0] not in "{[" else f"{key}={value}"


@functools.lru_cache(maxsize=256)
def _nature(name: str) -> tuple[bool, bool]:
    """Whether a tool of this name runs commands, and whether it edits."""
    return bool(_SHELL.search(name)), bool(_EDIT.fullmatch(name.replace("_", "").lower()))


def _command(given: Record, raw: str) -> str:
    if raw:
        return "\n".join(
            as_string(decode_json(literal)) for literal in _SCRIPTED_COMMAND.findall(raw)
        )
    command = given.get("command") or given.get("cmd") or given.get("CommandLine")
    if not isinstance(command, list):
        return as_string(command)
    words = [as_string(word) for word in command]
    return (
        words[2] if len(words) == 3 and words[1] in ("-c", "-lc", "-Command") else shlex.join(words)
    )


def _patched(patches: list[str]) -> list[str]:
    return [path for patch in patches for path in _PATCHED.findall(patch)]
