"""What a tool call does, in any agent's vocabulary: the command it runs and the files it edits."""

import functools
import posixpath
import re
import shlex
from typing import NamedTuple

from git_cairn.records.format import JsonObject
from git_cairn.transcripts.values import (
    as_object,
    as_string,
    decode_json,
    format_value,
    pick_string,
    to_local_path,
)

_SHELL_TOOL = re.compile(r"shell|bash|terminal|exec|run_command", re.IGNORECASE)
_EDIT_TOOL = re.compile(
    r"(multi|notebook)?edit(file(v\d)?|notebook)?|write(file|tofile)?|create(file)?|delete(file)?"
    r"|applypatch|(str|search)?replace|(multi)?replacefilecontent"
)
_PATH_KEYS = (
    "TargetFile",
    "relativeWorkspacePath",
    "file_path",
    "notebook_path",
    "target_file",
    "targetFile",
    "filePath",
    "path",
)
_FOLDER_KEYS = ("workdir", "working_directory", "Cwd", "cwd")
_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): *(.*\S)", re.MULTILINE)
_SCRIPTED_COMMAND = re.compile(r"""\bcmd["']?\s*:\s*("(?:[^"\\]|\\.)*+")""")


class Call(NamedTuple):
    heading: str
    command: str = ""
    files: tuple[str, ...] = ()


def parse_call(name: str, arguments: object) -> Call:
    """Parse a call whose arguments are an object, its JSON, or raw text such as a patch."""
    fields = as_object(decode_json(arguments))
    raw_text = "" if fields else as_string(arguments)
    command = ""
    if _is_shell_tool(name):
        command = _extract_command(fields, raw_text)

    files = []
    if _is_edit_tool(name) or "TargetFile" in fields:
        files = _list_edited_files(name, fields, raw_text)
    elif _is_shell_tool(name) and "apply_patch" in command + raw_text:
        # In a script the patch is a string literal, with its line breaks escaped.
        files = _PATCHED_FILE.findall(raw_text.replace("\\n", "\n") or command)

    if files:
        folder = pick_string(fields, *_FOLDER_KEYS)
        paths = tuple(dict.fromkeys(posixpath.join(folder, path) for path in files))
        return Call(f"{name} {' '.join(files)}", command, paths)
    if command:
        return Call(f"$ {command}", command)
    words = [name]
    for key, value in fields.items():
        if value not in ("", None):
            words.append(_format_argument(key, format_value(value)))
    words.append(raw_text)
    return Call(" ".join(words).strip())


@functools.lru_cache(maxsize=256)
def _is_shell_tool(name: str) -> bool:
    return bool(_SHELL_TOOL.search(name))


@functools.lru_cache(maxsize=256)
def _is_edit_tool(name: str) -> bool:
    return bool(_EDIT_TOOL.fullmatch(name.replace("_", "").lower()))


def _list_edited_files(tool: str, fields: JsonObject, raw_text: str) -> list[str]:
    files = []
    if "patch" in tool.lower():
        for patch in (raw_text, *fields.values()):
            files += _PATCHED_FILE.findall(as_string(patch))
    path = pick_string(fields, *_PATH_KEYS)
    if path and not files:
        files.append(to_local_path(path))
    return files


def _extract_command(fields: JsonObject, script: str) -> str:
    if script:
        literals = _SCRIPTED_COMMAND.findall(script)
        return "\n".join(as_string(decode_json(literal)) for literal in literals)
    command = fields.get("command") or fields.get("cmd") or fields.get("CommandLine")
    if not isinstance(command, list):
        return as_string(command)
    words = [as_string(word) for word in command]
    if len(words) == 3 and words[1] in ("-c", "-lc", "-Command"):
        return words[2]
    return shlex.join(words)


def _format_argument(key: str, value: str) -> str:
    if " " in value and value[0] not in "{[":
        # Quotes tell the patterns of secrets where a value with spaces ends.
        return f'{key}: "{value}"'
    return f"{key}={value}"
