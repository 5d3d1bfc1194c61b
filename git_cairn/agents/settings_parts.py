"""The kinds of thing that cairn keeps in other programs' files. Each turns a file's text into the text with or
without it, "" standing for no file, and raises ValueError for a file that it cannot understand."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

import tomlkit
from tomlkit.exceptions import TOMLKitError

from git_cairn.agents import jsonc

SERVER = "cairn"
_OUR_HOOK = re.compile(r"\s*git cairn hook agent ")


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


def _expect(value: object, kind: type, keys: Sequence[str]) -> None:
    if not isinstance(value, kind):
        raise ValueError(
            f"{'.'.join(keys) or 'the top level'} is not {'an object' if kind is dict else 'an array'}"
        )


def _lookup(
    text: str, keys: Sequence[str], kind: type, trailing_commas: bool = False
) -> tuple[int, Any]:
    """How many of the nested keys exist and, if all do, their value."""
    value = jsonc.parse(text, trailing_commas=trailing_commas)
    for depth, key in enumerate(keys):
        _expect(value, dict, keys[:depth])
        if key not in value:
            return depth, None
        value = value[key]
    _expect(value, kind, keys)
    return len(keys), value


def _created(text: str, keys: Sequence[str], depth: int, value: object) -> str:
    for key in reversed(keys[depth + 1 :]):
        value = {key: value}
    return jsonc.add(text, keys[:depth], keys[depth], value)


def _pruned(text: str, location: jsonc.Location) -> str:
    """Without the value at `location`, and without each container that then holds nothing."""
    while location:
        text, location = jsonc.remove(text, location), location[:-1]
        if not jsonc.is_empty(text, location):
            return text
    return "" if text.strip() == "{}" else text


def _our_handlers(entries: list[Any]) -> Iterator[tuple[jsonc.Location, dict[str, Any]]]:
    for number, entry in enumerate(entries):
        if not isinstance(entry, dict):
            continue
        if isinstance(group := entry.get("hooks"), list):
            yield from (
                ((number, "hooks", *inner), handler) for inner, handler in _our_handlers(group)
            )
        elif _OUR_HOOK.match(str(entry.get("command"))):
            yield (number,), entry


@dataclass(frozen=True)
class Hooks:
    title: ClassVar[str] = "hooks"
    section: str
    entries: Mapping[str, dict[str, Any]]
    """By the host's name for the event."""
    versioned: bool = False

    def add_to(self, text: str) -> str:
        text = text if text.strip() else "{}\n"
        if self.versioned and "version" not in _lookup(text, (), dict)[1]:
            text = jsonc.add(text, (), "version", 1)
        for event, entry in self.entries.items():
            keys = (self.section, event)
            depth, entries = _lookup(text, keys, list)
            if entries is None:
                text = _created(text, keys, depth, [entry])
            # One that is there stays as it is: Codex ties its approval to the definition and its position.
            elif not any(_our_handlers(entries)):
                text = jsonc.add(text, keys, None, entry)
        return text

    def remove_from(self, text: str) -> str:
        before = text
        for event in self.entries:
            keys = (self.section, event)
            while text.strip() and (
                ours := next(_our_handlers(_lookup(text, keys, list)[1] or []), None)
            ):
                location = ours[0]
                if (
                    len(location) > 1
                    and len(_lookup(text, keys, list)[1][location[0]]["hooks"]) == 1
                ):
                    location = location[:1]
                text = _pruned(text, (*keys, *location))
        return "" if text != before and "".join(text.split()) == '{"version":1}' else text


def _runs_cairn(entry: object) -> bool:
    if not (isinstance(entry, Mapping) and isinstance(entry.get("args"), list)):
        return False
    words = [entry.get("command"), *entry["args"]]
    return "mcp" in words and any(
        str(word).rpartition("/")[2] in ("cairn", "git-cairn") for word in words
    )


def _check_ours(entry: object) -> None:
    if not _runs_cairn(entry):
        raise NameTaken


@dataclass(frozen=True)
class JsonServer:
    title: ClassVar[str] = "the MCP server"
    section: str
    entry: dict[str, Any]
    trailing_commas: bool = False

    def add_to(self, text: str) -> str:
        text, keys = text if text.strip() else "{}\n", (self.section, SERVER)
        depth, entry = _lookup(text, keys, dict, self.trailing_commas)
        if entry is None:
            return _created(text, keys, depth, self.entry)
        _check_ours(entry)
        return text

    def remove_from(self, text: str) -> str:
        keys = (self.section, SERVER)
        return (
            _pruned(text, keys)
            if text.strip() and _runs_cairn(_lookup(text, keys, dict, True)[1])
            else text
        )


@dataclass(frozen=True)
class TomlServer:
    title: ClassVar[str] = "the MCP server"
    entry: dict[str, Any]

    @staticmethod
    def _parse(text: str) -> tuple[tomlkit.TOMLDocument, Any]:
        try:
            document = tomlkit.parse(text)
        except TOMLKitError as error:
            raise ValueError(str(error)) from error
        if not isinstance(servers := document.get("mcp_servers", {}), Mapping):
            raise ValueError("mcp_servers is not a table")
        return document, servers

    def _table(self, text: str) -> str:
        return ("\n" if text else "") + tomlkit.dumps({"mcp_servers": {SERVER: self.entry}})

    def add_to(self, text: str) -> str:
        document, servers = self._parse(text)
        if SERVER in servers:
            _check_ours(servers[SERVER])
            return text
        if isinstance(servers, tomlkit.items.InlineTable):
            servers[SERVER] = self.entry
            return tomlkit.dumps(document)
        return text + self._table(text)

    def remove_from(self, text: str) -> str:
        document, servers = self._parse(text)
        if not _runs_cairn(servers.get(SERVER)):
            return text
        # tomlkit counts the comments that follow a table as part of it, so cut the very text where that is enough.
        if set(servers[SERVER]) == set(self.entry):
            for table in (self._table(text), self._table("")):
                if table in text:
                    return text.replace(table, "")
        del servers[SERVER]
        return tomlkit.dumps(document)


@dataclass(frozen=True)
class MarkedBlock:
    title: ClassVar[str] = "instructions"
    BEGIN: ClassVar[str] = "<!-- cairn:begin (kept by `git cairn init --for agents-md`) -->"
    END: ClassVar[str] = "<!-- cairn:end -->"
    body: str

    def _around(self, text: str) -> tuple[str, str] | None:
        begin, end = text.find(self.BEGIN), text.find(self.END)
        if begin == end == -1:
            return None
        if not 0 <= begin < end:
            raise ValueError("one of cairn's two marker lines is missing")
        return text[:begin], text[end + len(self.END) :]

    def add_to(self, text: str) -> str:
        before, after = self._around(text) or (text + "\n" if text else "", "\n")
        return f"{before}{self.BEGIN}\n{self.body}{self.END}{after}"

    def remove_from(self, text: str) -> str:
        if not (around := self._around(text)):
            return text
        before, after = around[0], around[1].removeprefix("\n")
        return (
            before.removesuffix("\n") if before.endswith("\n\n") or not after else before
        ) + after


@dataclass(frozen=True)
class Skill:
    """A whole file. Its last line holds a hash of the rest, which tells any version's copy from an edited one."""

    title: ClassVar[str] = "skills"
    body: str

    @staticmethod
    def _sealed(body: str) -> str:
        return f"{body}\n<!-- git cairn init {hashlib.sha256(body.encode()).hexdigest()[:12]} -->\n"

    def _check_untouched(self, text: str) -> None:
        if text not in ("", self.body, self._sealed(text.rpartition("\n<!-- git cairn init ")[0])):
            raise Edited

    def add_to(self, text: str) -> str:
        self._check_untouched(text)
        return self._sealed(self.body)

    def remove_from(self, text: str) -> str:
        self._check_untouched(text)
        return ""
