"""Which files of the work tree a tool call read or edited."""

import os
import re
import shlex

from git_cairn.agents.dialect import ToolUse
from git_cairn.transcripts.calls import parse_call
from git_cairn.transcripts.values import as_object, as_string, decode_json, to_local_path

MAX_FILES = 20
_MAX_COMMAND_LENGTH = 4_000
_READ_KEYS = (
    "file_path",
    "absolute_path",
    "AbsolutePath",
    "notebook_path",
    "target_file",
    "filePath",
    "path",
    "Path",
)
# Codex has no tool for reading: it runs one of these.
_OPENS_FILES = (
    r"(?:^|[\s;&|(])(cat|sed|head|tail|nl|less|bat|awk|grep|rg|perl|tee|echo|printf|rm|mv)\s"
)


def files(use: ToolUse, cwd: str, root: str) -> list[str]:
    """As git names them."""
    arguments = {
        key: _once_more(value) for key, value in as_object(decode_json(use.arguments)).items()
    }
    call = parse_call(use.name, arguments or use.arguments)
    if call.files:
        named = list(call.files)
    elif call.command:
        named = _in_command(call.command, os.path.join(cwd, as_string(arguments.get("workdir"))))
    elif re.search("read|view", use.name, re.IGNORECASE):
        named = [
            to_local_path(path) for key in _READ_KEYS if (path := as_string(arguments.get(key)))
        ][:1]
    else:
        named = []
    paths = (
        os.path.realpath(os.path.join(cwd, path))
        for path in named[:MAX_FILES]
        if path.isprintable()
    )
    inside = (path for path in paths if path.startswith(root + os.sep) and not os.path.isdir(path))
    return list(dict.fromkeys(os.path.relpath(path, root) for path in inside))


def _once_more(value: object) -> object:
    """Antigravity may encode each argument as JSON a second time."""
    return decode_json(value) if as_string(value).startswith('"') else value


def _in_command(command: str, cwd: str) -> list[str]:
    command = command[:_MAX_COMMAND_LENGTH].partition("<<")[0]
    programs = set(re.findall(_OPENS_FILES, command))
    if not programs:
        return []
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        words = [word for word in lexer if word.isprintable()]
    except ValueError:
        return []
    if words[:1] == ["cd"] and len(words) > 2:
        cwd, words = os.path.join(cwd, words[1]), words[2:]
    paths = [os.path.join(cwd, word) for word in words]
    # What was just removed is no longer there to be recognised as a file.
    removed = bool(programs & {"rm", "mv"})
    return [
        path for path in paths if os.path.isfile(path) or (removed and os.path.splitext(path)[1])
    ]
