"""The kinds of thing that cairn keeps in other programs' files.

Each turns a file's text into the text with or without it, where "" stands for no file. Each
raises ValueError for a file that it cannot understand.
"""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol

import tomlkit
from tomlkit.exceptions import TOMLKitError

from git_cairn.agents import jsonc
from git_cairn.records.format import JsonObject

SERVER = "cairn"
_OUR_HOOK = re.compile(r"\s*git cairn hook agent ")
# What earlier versions wrote. PowerShell 5.1 cannot parse it.
_POSIX_ONLY_HOOK = re.compile(r"git cairn hook agent \S+ \S+ 2>/dev/null \|\| true")


class Edited(ValueError):
    def __init__(self) -> None:
        super().__init__("it has been edited")


class NameTaken(ValueError):
    def __init__(self) -> None:
        super().__init__(f"it has another MCP server named {SERVER}")


class Part(Protocol):
    @property
    def title(self) -> str: ...

    def add_to(self, text: str) -> str: ...

    def remove_from(self, text: str) -> str: ...


class _Handler(NamedTuple):
    """One of cairn's commands in an event's list."""

    location: jsonc.Location
    command: str
    is_whole_group: bool = False


@dataclass(frozen=True)
class Hooks:
    title: ClassVar[str] = "hooks"
    section: str
    entries: Mapping[str, JsonObject]
    """By the host's name for the event."""
    versioned: bool = False

    def add_to(self, text: str) -> str:
        text = _ensure_object(text)
        if self.versioned and "version" not in _look_up(text, (), dict):
            text = jsonc.add(text, (), "version", 1)
        for event, entry in self.entries.items():
            keys = (self.section, event)
            if _look_up(text, keys, list) is None:
                text = _add_nested(text, keys, [entry])
                continue
            handlers = self._list_handlers(text, event)
            if not handlers:
                text = jsonc.add(text, keys, None, entry)
            # Any other stays as it is: Codex ties its approval to the definition and its position.
            for handler in handlers:
                if _POSIX_ONLY_HOOK.fullmatch(handler.command):
                    command = next(_iter_handlers([entry])).command
                    text = jsonc.replace(text, (*keys, *handler.location, "command"), command)
        return text

    def remove_from(self, text: str) -> str:
        original = text
        for event in self.entries:
            while True:
                handlers = self._list_handlers(text, event)
                if not handlers:
                    break
                location = handlers[0].location
                if handlers[0].is_whole_group:
                    location = location[:1]
                text = _remove_and_prune(text, (self.section, event, *location))
        if text != original and "".join(text.split()) == '{"version":1}':
            return ""
        return text

    def list_commands(self, text: str) -> list[str]:
        """Return cairn's commands as the file has them."""
        handlers = [
            handler for event in self.entries for handler in self._list_handlers(text, event)
        ]
        return [handler.command for handler in handlers]

    def _list_handlers(self, text: str, event: str) -> list[_Handler]:
        return list(_iter_handlers(_look_up(text, (self.section, event), list) or []))


@dataclass(frozen=True)
class JsonServer:
    title: ClassVar[str] = "the MCP server"
    section: str
    entry: JsonObject
    trailing_commas: bool = False

    def add_to(self, text: str) -> str:
        text = _ensure_object(text)
        keys = (self.section, SERVER)
        entry = _look_up(text, keys, dict, self.trailing_commas)
        if entry is None:
            return _add_nested(text, keys, self.entry)
        if not _is_our_server(entry):
            raise NameTaken
        return text

    def remove_from(self, text: str) -> str:
        keys = (self.section, SERVER)
        if _is_our_server(_look_up(text, keys, dict, trailing_commas=True)):
            return _remove_and_prune(text, keys)
        return text

    def read_argv(self, text: str) -> list[str]:
        return get_argv(_look_up(text, (self.section, SERVER), dict, trailing_commas=True))


@dataclass(frozen=True)
class TomlServer:
    title: ClassVar[str] = "the MCP server"
    entry: JsonObject

    def add_to(self, text: str) -> str:
        document, servers = _parse_toml(text)
        if SERVER in servers:
            if not _is_our_server(servers[SERVER]):
                raise NameTaken
            return text
        if isinstance(servers, tomlkit.items.InlineTable):
            servers[SERVER] = self.entry
            return tomlkit.dumps(document)
        if not text:
            return self._format_table()
        return f"{text}\n{self._format_table()}"

    def remove_from(self, text: str) -> str:
        document, servers = _parse_toml(text)
        if not _is_our_server(servers.get(SERVER)):
            return text
        # tomlkit counts the comments that follow a table as part of it, so cut the very text
        # where that is enough.
        if set(servers[SERVER]) == set(self.entry):
            for table in ("\n" + self._format_table(), self._format_table()):
                if table in text:
                    return text.replace(table, "")
        del servers[SERVER]
        return tomlkit.dumps(document)

    def read_argv(self, text: str) -> list[str]:
        _, servers = _parse_toml(text)
        return get_argv(servers.get(SERVER))

    def _format_table(self) -> str:
        return tomlkit.dumps({"mcp_servers": {SERVER: self.entry}})


@dataclass(frozen=True)
class MarkedBlock:
    title: ClassVar[str] = "instructions"
    BEGIN: ClassVar[str] = "<!-- cairn:begin (kept by `git cairn init --for agents-md`) -->"
    END: ClassVar[str] = "<!-- cairn:end -->"
    body: str

    def add_to(self, text: str) -> str:
        block = f"{self.BEGIN}\n{self.body}{self.END}"
        if not text:
            return f"{block}\n"
        before, after = self._split_around(text) or (text + "\n", "\n")
        return before + block + after

    def remove_from(self, text: str) -> str:
        around = self._split_around(text)
        if not around:
            return text
        before, after = around
        after = after.removeprefix("\n")
        if before.endswith("\n\n") or not after:
            before = before.removesuffix("\n")
        return before + after

    def _split_around(self, text: str) -> tuple[str, str] | None:
        begin = text.find(self.BEGIN)
        end = text.find(self.END)
        if begin == end == -1:
            return None
        if not 0 <= begin < end:
            raise ValueError("one of cairn's two marker lines is missing")
        return text[:begin], text[end + len(self.END) :]


@dataclass(frozen=True)
class _SealedFile:
    """A whole file whose last line is a hash of the rest, by which an edited copy is known."""

    COMMENT: ClassVar[tuple[str, str]]
    body: str

    def add_to(self, text: str) -> str:
        self._check_untouched(text)
        return self._add_seal(self.body)

    def remove_from(self, text: str) -> str:
        self._check_untouched(text)
        return ""

    def _add_seal(self, body: str) -> str:
        opening, closing = self.COMMENT
        digest = hashlib.sha256(body.encode()).hexdigest()[:12]
        return f"{body}\n{opening} git cairn init {digest} {closing}\n"

    def _check_untouched(self, text: str) -> None:
        sealed_body = text.rpartition(f"\n{self.COMMENT[0]} git cairn init ")[0]
        if text not in ("", self.body, self._add_seal(sealed_body)):
            raise Edited


class Skill(_SealedFile):
    title = "skills"
    COMMENT = ("<!--", "-->")


class Plugin(_SealedFile):
    title = "the plugin"
    COMMENT = ("/*", "*/")


def _ensure_object(text: str) -> str:
    """Return the text, with an empty object added if it has nothing but comments."""
    if not text.strip():
        return "{}\n"
    if jsonc.is_blank(text):
        return text.removesuffix("\n") + "\n{}\n"
    return text


def _look_up(text: str, keys: Sequence[str], kind: type, trailing_commas: bool = False) -> Any:
    """Return the value under these nested keys, or None. It must be of this kind."""
    if jsonc.is_blank(text):
        return None
    value = jsonc.parse(text, trailing_commas=trailing_commas)
    for depth, key in enumerate(keys):
        _check_kind(value, dict, keys[:depth])
        if key not in value:
            return None
        value = value[key]
    _check_kind(value, kind, keys)
    return value


def _check_kind(value: object, kind: type, keys: Sequence[str]) -> None:
    if not isinstance(value, kind):
        expected = "an object" if kind is dict else "an array"
        raise ValueError(f"{'.'.join(keys) or 'the top level'} is not {expected}")


def _add_nested(text: str, keys: tuple[str, str], value: object) -> str:
    section, key = keys
    if _look_up(text, [section], dict, trailing_commas=True) is None:
        return jsonc.add(text, (), section, {key: value})
    return jsonc.add(text, [section], key, value)


def _remove_and_prune(text: str, location: jsonc.Location) -> str:
    """Remove the value at `location`, and each container that then holds nothing."""
    while location:
        text = jsonc.remove(text, location)
        location = location[:-1]
        if not jsonc.is_empty(text, location):
            return text
    return "" if text.strip() == "{}" else text


def _iter_handlers(entries: list[Any]) -> Iterator[_Handler]:
    for index, entry in enumerate(entries):
        if not isinstance(entry, dict):
            continue
        group = entry.get("hooks")
        if isinstance(group, list):
            for inner in _iter_handlers(group):
                yield _Handler((index, "hooks", *inner.location), inner.command, len(group) == 1)
        elif _OUR_HOOK.match(str(entry.get("command"))):
            yield _Handler((index,), entry["command"])


def get_argv(server: object) -> list[str]:
    """Return a server's command and arguments, which some hosts keep in one list."""
    if not isinstance(server, Mapping):
        return []
    if isinstance(server.get("command"), list):
        return [str(word) for word in server["command"]]
    if isinstance(server.get("args"), list):
        return [str(word) for word in (server.get("command"), *server["args"])]
    return []


def _is_our_server(server: object) -> bool:
    return starts_cairn(get_argv(server))


def starts_cairn(argv: list[str]) -> bool:
    names = {word.rpartition("/")[2] for word in argv}
    return "mcp" in argv and bool(names & {"cairn", "git-cairn"})


def _parse_toml(text: str) -> tuple[tomlkit.TOMLDocument, Any]:
    """Return the document and its table of servers."""
    try:
        document = tomlkit.parse(text)
    except TOMLKitError as error:
        raise ValueError(str(error)) from error
    servers = document.get("mcp_servers", {})
    if not isinstance(servers, Mapping):
        raise ValueError("mcp_servers is not a table")
    return document, servers
