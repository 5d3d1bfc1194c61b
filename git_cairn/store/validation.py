"""The rules for the text, tags and source of an entry: their spelling, size and secrets."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from git_cairn.errors import NO_LINE, Problem
from git_cairn.records.revision import TAGGED_TYPES, TYPES, Content
from git_cairn.store.store import Store
from git_cairn.text import strip_controls

MAX_TEXT = 32_000
MAX_LABEL = 100
MAX_SOURCE = 1000
MAX_TAGS = 50
MAX_ANCHORS = 50


def normalize_content(content: Content) -> Content:
    """Return the content with one spelling for what can be typed in several."""
    memory_type = (content.type or "").strip().lower() or "note"
    tags = content.tags
    as_tag = memory_type.replace("_", "-").replace(" ", "-")
    if as_tag in TAGGED_TYPES:
        memory_type, tags = "learning", (*tags, as_tag)
    return content._replace(
        text=_normalize_text(content.text),
        type=memory_type,
        tags=_normalize_tags(tags),
        source=content.source.strip(),
    )


def find_problems(content: Content) -> list[Problem]:
    """Return the rules that the content breaks, secrets aside."""
    broken = {}
    if not strip_controls(content.text).strip():
        broken["empty"] = "there is no text to remember"
    if len(content.text) > MAX_TEXT:
        broken["size"] = (
            f"the text is over {MAX_TEXT:,} characters; shorten it, or use `git cairn doc add`"
        )
    if "\0" in content.text:
        broken["binary"] = "the text holds a NUL byte; is it a binary or UTF-16 file?"
    if content.type not in TYPES:
        broken["type"] = f"the type must be one of {', '.join(TYPES + TAGGED_TYPES)}"
    if len(content.tags) > MAX_TAGS or any(len(tag) > MAX_LABEL for tag in content.tags):
        broken["tags"] = f"give at most {MAX_TAGS} tags of at most {MAX_LABEL} characters"
    if len(content.source) > MAX_SOURCE:
        broken["source"] = f"a source has at most {MAX_SOURCE:,} characters"
    return [Problem(NO_LINE, rule, message) for rule, message in broken.items()]


def list_labels(content: Content) -> list[str]:
    """Return the free text of an entry, other than the text itself."""
    labels = list(content.tags)
    if content.source:
        labels.append(content.source)
    return labels


def find_secrets(store: Store, content: Content) -> list[Problem]:
    """Return a problem for each likely secret in the text, the tags or the source."""
    problems = store.secrets.problems(content.text)
    for label in list_labels(content):
        problems += store.secrets.problems(label)
    return problems


def redact_content(content: Content, redact: Callable[[str], str]) -> Content:
    """Return the content with `redact` applied to its text, tags and source."""
    return content._replace(
        text=redact(content.text),
        tags=tuple(redact(tag) for tag in content.tags),
        source=redact(content.source),
    )


def _normalize_text(text: str) -> str:
    text = text.replace("\r\n", "\n").rstrip()
    if "\n" in text.strip():
        # The first of several lines keeps its indentation, since it may be code.
        return text.lstrip("\n")
    return text.strip()


def _normalize_tags(typed: Iterable[str]) -> tuple[str, ...]:
    parts = [part for tag in typed for part in tag.split(",")]
    tags = [" ".join(part.split()).removeprefix("#") for part in parts]
    return tuple(dict.fromkeys(tag for tag in tags if tag))
