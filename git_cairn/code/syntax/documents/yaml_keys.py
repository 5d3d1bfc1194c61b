"""The keys of a YAML file. It is read as events, so no alias is expanded and no tag is run."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import takewhile

import yaml

from git_cairn.code.syntax.documents import document
from git_cairn.code.syntax.documents.document import Document, Part, Unreadable

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_TAG_PREFIX = "tag:yaml.org,2002:"


def read(text: bytes) -> Document:
    reader = _Reader(yaml.parse(text, _LOADER))
    try:
        digests = [
            reader.read_value(event, ())
            for event in reader.events
            if isinstance(event, yaml.NodeEvent)
        ]
    except yaml.YAMLError:
        raise Unreadable from None
    return Document(document.hash_list(digests), reader.parts)


class _Reader:
    def __init__(self, events: Iterator[yaml.Event]) -> None:
        self.events = events
        self.parts: dict[str, Part] = {}
        self._aliased: dict[str | None, str] = {}
        self._resolve_tag: Callable[..., str] = yaml.resolver.Resolver().resolve
        self._last_line = 1

    def read_value(self, event: yaml.Event, path: tuple[str, ...]) -> str:
        """Read the value that starts with this event, add its keys, and return its digest."""
        if len(path) > document.MAX_NESTING:
            raise Unreadable
        if isinstance(event, yaml.AliasEvent):
            self._note_end(event)
            return self._aliased.get(event.anchor, "")
        if isinstance(event, yaml.ScalarEvent):
            digest = self._read_scalar(event)
        elif isinstance(event, yaml.CollectionStartEvent):
            digest = self._read_collection(event, path)
        else:
            raise Unreadable
        self._aliased[event.anchor] = digest
        return digest

    def _read_scalar(self, event: yaml.ScalarEvent) -> str:
        self._note_end(event)
        tag = event.tag or self._resolve_tag(yaml.ScalarNode, event.value, event.implicit)
        value = event.value
        if tag == f"{_TAG_PREFIX}null":
            value = ""
        elif tag == f"{_TAG_PREFIX}bool":
            value = value.lower()
        return document.hash_texts([tag, value])

    def _read_collection(self, start: yaml.CollectionStartEvent, path: tuple[str, ...]) -> str:
        self._note_end(start)
        items = takewhile(self._is_inside, self.events)
        if isinstance(start, yaml.SequenceStartEvent):
            digests = [self.read_value(item, (*path, str(n))) for n, item in enumerate(items)]
            digest = document.hash_list(digests)
        else:
            digest = document.hash_mapping(dict(self._read_pair(key, path) for key in items))
        return document.hash_texts([start.tag or "", digest])

    def _read_pair(self, key: yaml.Event, path: tuple[str, ...]) -> tuple[str, str]:
        """Return a key's name, and the digest of its value."""
        name = self.read_value(key, (*path, "?"))
        if isinstance(key, yaml.ScalarEvent):
            name = key.value
        digest = self.read_value(next(self.events), (*path, name))
        assert key.start_mark
        first_line = key.start_mark.line + 1
        lines = (first_line, max(first_line, self._last_line))
        document.add_key(self.parts, (*path, name), lines, digest)
        return name, digest

    def _is_inside(self, event: yaml.Event) -> bool:
        if not isinstance(event, yaml.CollectionEndEvent):
            return True
        self._note_end(event)
        return False

    def _note_end(self, event: yaml.Event) -> None:
        start = event.start_mark
        end = event.end_mark
        # An event with no text, such as the end of a block, lies at whatever comes next.
        if not (start and end) or (start.line, start.column) == (end.line, end.column):
            return
        # A block of text ends at the start of the line after it.
        self._last_line = end.line + 1 if end.column else end.line
