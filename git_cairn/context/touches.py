"""Which lines of which files a tool call reads or edits, in any host's vocabulary."""

import os
import re
from typing import NamedTuple

from git_cairn import system
from git_cairn.agents.dialect import ToolUse
from git_cairn.records.anchor import Lines
from git_cairn.records.format import JsonObject
from git_cairn.transcripts.calls import Call, parse_call
from git_cairn.transcripts.values import as_object, as_string, decode_json, to_local_path

MAX_FILES = 20
MAX_FILE_BYTES = 4 * 2**20
"""In a larger file lines are not looked for, and a call counts as touching all of it."""
END_OF_FILE = 10**9

_PATH_KEYS = (
    "file_path",
    "absolute_path",
    "AbsolutePath",
    "notebook_path",
    "target_file",
    "filePath",
    "path",
    "Path",
)
_FIRST_LINE_KEYS = ("start_line", "StartLine", "startLine", "start_line_one_indexed")
_LAST_LINE_KEYS = ("end_line", "EndLine", "endLine", "end_line_one_indexed_inclusive")


class Edit(NamedTuple):
    """One replacement, with any unchanged lines that the tool gave around it."""

    old: str
    new: str


class Touch(NamedTuple):
    """What one tool call does to one file."""

    path: str
    """From the root of the work tree, as git names it."""
    is_edit: bool = False
    lines: tuple[Lines, ...] | None = None
    """The ranges read or changed, counted from 1, in the file as it is on disk now.

    None stands for the whole file, or for a call that does not say. It is empty for an edit whose
    place cannot be found. A range may end past the last line.
    """
    edits: tuple[Edit, ...] = ()
    """The old and new text, where the tool gives them."""
    original: str | None = None
    """The whole file before an edit, where that is known."""

    def overlaps(self, lines: Lines) -> bool:
        if self.lines is None:
            return True
        return any(first <= lines[1] and lines[0] <= last for first, last in self.lines)


def list_touches(use: ToolUse, cwd: str, root: str, *, is_done: bool = True) -> list[Touch]:
    """Return what a call does to files of the work tree. Before the call, pass `is_done=False`."""
    arguments = _parse_arguments(use)
    call = parse_call(use.name, arguments or use.arguments)
    if call.files:
        touches = _list_edited_files(use, call, arguments, cwd, is_done)
    elif call.command:
        touches = _list_command_files(use, call, arguments, cwd)
    elif re.search("read|view", use.name, re.IGNORECASE):
        touches = _list_read_files(use, arguments)
    else:
        touches = []
    by_path: dict[str, Touch] = {}
    for touch in touches:
        path = _make_relative(os.path.join(cwd, touch.path), root)
        if path and (path in by_path or len(by_path) < MAX_FILES):
            by_path[path] = _merge(by_path.get(path), touch._replace(path=path))
    return list(by_path.values())


def read_text(path: str) -> str | None:
    """Return a file's text with LF line ends, or None if it is missing or too large."""
    if not os.path.isfile(path) or os.path.getsize(path) > MAX_FILE_BYTES:
        return None
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read()
    except OSError:
        return None


def _parse_arguments(use: ToolUse) -> JsonObject:
    arguments = dict(as_object(decode_json(use.arguments)))
    # Antigravity may encode each argument as JSON a second time, which its paths give away.
    if any(as_string(arguments.get(key)).startswith('"') for key in ("TargetFile", *_PATH_KEYS)):
        return {key: decode_json(value) for key, value in arguments.items()}
    if as_string(arguments.get("CommandLine")).startswith('"'):
        arguments["CommandLine"] = decode_json(arguments["CommandLine"])
    return arguments


def _list_edited_files(
    use: ToolUse, call: Call, arguments: JsonObject, cwd: str, is_done: bool
) -> list[Touch]:
    from git_cairn.context import edits

    patches = edits.parse_patch(call.command or edits.find_patch(arguments, use.arguments))
    reported = as_object(use.output).get("originalFile")
    touches = []
    for path in filter(str.isprintable, call.files[:MAX_FILES]):
        current = read_text(os.path.join(cwd, path))
        original = current
        if is_done:
            original = reported.replace("\r\n", "\n") if isinstance(reported, str) else None
        pairs = edits.pick_patched(patches, path) or edits.parse_arguments(arguments, original)
        lines = None
        if pairs and current is not None:
            lines = edits.locate(pairs, original, current, is_done=is_done)
        touches.append(Touch(path, True, lines, tuple(Edit(*pair) for pair in pairs), original))
    return touches


def _list_command_files(use: ToolUse, call: Call, arguments: JsonObject, cwd: str) -> list[Touch]:
    from git_cairn.context import shell

    folder = os.path.join(cwd, as_string(arguments.get("workdir")))
    return [Touch(*access) for access in shell.list_accesses(call.command, folder, use.output)]


def _list_read_files(use: ToolUse, arguments: JsonObject) -> list[Touch]:
    for key in _PATH_KEYS:
        if as_string(arguments.get(key)):
            lines = _parse_read_range(use.name, arguments)
            ranges = (lines,) if lines else None
            return [Touch(to_local_path(arguments[key]), lines=ranges)]
    return []


def _parse_read_range(tool: str, arguments: JsonObject) -> Lines | None:
    if arguments.get("should_read_entire_file") is True:
        return None
    first = _get_number(arguments, *_FIRST_LINE_KEYS)
    last = _get_number(arguments, *_LAST_LINE_KEYS)
    view_range = arguments.get("view_range")
    if isinstance(view_range, list) and len(view_range) == 2:
        first, last = map(_parse_number, view_range)
    offset = _get_number(arguments, "offset")
    limit = _get_number(arguments, "limit")
    if offset:
        # Gemini's `read_file` counts the lines to skip, and the others count from 1.
        first = offset + 1 if tool == "read_file" else offset
    if limit:
        last = (first or 1) + limit - 1
    if not (first or last):
        return None
    return first or 1, last or END_OF_FILE


def _get_number(arguments: JsonObject, *keys: str) -> int:
    return max(_parse_number(arguments.get(key)) for key in keys)


def _parse_number(value: object) -> int:
    """Return a line number or a count, which a model may send as a string; 0 for anything else."""
    text = str(value).strip().removesuffix(".0")
    if text.isdecimal() and len(text) < len(str(END_OF_FILE)):
        return int(text)
    return 0


def _make_relative(path: str, root: str) -> str | None:
    """Return a file's path as git names it, or None if it is no file of the work tree."""
    if not path.isprintable():
        return None
    path = os.path.realpath(path)
    if not system.is_inside(path, root) or os.path.isdir(path):
        return None
    return system.make_git_path(path, root)


def _merge(earlier: Touch | None, later: Touch) -> Touch:
    if earlier is None:
        return later
    lines = None
    if earlier.lines is not None and later.lines is not None:
        lines = earlier.lines + later.lines
    return later._replace(is_edit=earlier.is_edit or later.is_edit, lines=lines)
