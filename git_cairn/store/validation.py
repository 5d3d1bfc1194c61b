"""The rules for the text, tags and source of an entry of any kind: their spelling, their size and their secrets."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from git_cairn.errors import Problem
from git_cairn.records.format import JsonObject
from git_cairn.records.revision import TYPES
from git_cairn.store.store import Store
from git_cairn.text import strip_controls

MAX_TEXT, MAX_LABEL, MAX_SOURCE, MAX_TAGS, MAX_ANCHORS = 32_000, 100, 1000, 50, 50


def normalize_content(content: JsonObject) -> JsonObject:
    """One spelling for what can be typed in several, and no empty fields."""
    tags = (
        " ".join(part.split()).removeprefix("#")
        for tag in content.get("tags", ())
        for part in tag.split(",")
    )
    fixed = {
        "type": content.get("type", "").strip().lower() or "note",
        "tags": list(dict.fromkeys(filter(None, tags))),
        "source": content.get("source", "").strip(),
    }
    text = content.get("text", "").replace("\r\n", "\n").rstrip()
    text = text.lstrip("\n") if "\n" in text.strip() else text.strip()
    return {**{key: value for key, value in {**content, **fixed}.items() if value}, "text": text}


def find_problems(content: JsonObject, line: int = 1) -> list[Problem]:
    text, tags = content["text"], content.get("tags", ())
    faults = [
        ("empty", not strip_controls(text).strip(), "there is no text to remember"),
        (
            "size",
            len(text) > MAX_TEXT,
            f"the text is over {MAX_TEXT:,} characters; shorten it, or use `git cairn doc add`",
        ),
        ("binary", "\0" in text, "the text holds a NUL byte; is it a binary or UTF-16 file?"),
        ("type", content["type"] not in TYPES, f"the type must be one of {', '.join(TYPES)}"),
        (
            "tags",
            len(tags) > MAX_TAGS or any(len(tag) > MAX_LABEL for tag in tags),
            f"give at most {MAX_TAGS} tags of at most {MAX_LABEL} characters",
        ),
        (
            "source",
            len(content.get("source", "")) > MAX_SOURCE,
            f"a source has at most {MAX_SOURCE:,} characters",
        ),
    ]
    return [Problem(line, rule, message) for rule, broken, message in faults if broken]


def list_labels(content: JsonObject) -> Iterable[str]:
    """The free text of a memory, but for the text itself."""
    return [*content.get("tags", ()), *([content["source"]] if "source" in content else [])]


def find_secrets(store: Store, content: JsonObject) -> list[Problem]:
    found = store.secrets.problems(content["text"])
    return found + [
        problem for label in list_labels(content) for problem in store.secrets.problems(label, 1)
    ]


def redact_content(content: JsonObject, redact: Callable[[str], str]) -> JsonObject:
    changed: JsonObject = {
        key: redact(content[key]) for key in ("text", "source") if key in content
    }
    return {
        **content,
        **changed,
        **({"tags": [redact(tag) for tag in content["tags"]]} if "tags" in content else {}),
    }
