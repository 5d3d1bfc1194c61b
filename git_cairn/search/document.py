"""What of a record is searched."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from git_cairn.records.format import JsonObject
from git_cairn.search.words import split_words, stem_words

_LABEL = r"[^\n:]{1,40}:\s"


class Document(NamedTuple):
    terms: str
    """Those of the text in order, then those that count double. Spaces lie between them and at both ends."""
    length: int
    subjects: str
    """The terms of each tag, and of a label that opens the text (`auth: …`), with commas between subjects."""
    asks: bool
    """It ends in a question, which the next entry probably answers."""


def build_documents(bodies: Sequence[JsonObject]) -> tuple[list[Document], dict[str, str]]:
    """The documents, and the term of each word in them."""
    parsed = [
        (split_words(body.get("text", "")), split_words(_stressed(body)), _subjects(body))
        for body in bodies
    ]
    term = stem_words(
        word
        for text, stressed, subjects in parsed
        for part in (text, stressed, *subjects)
        for word in part
    )

    def spelled(part: list[str]) -> str:
        return " ".join(map(term.__getitem__, part))

    made = [
        Document(
            f" {spelled(text + stressed)} ",
            len(text),
            ",".join(map(spelled, subjects)),
            body.get("text", "").rstrip().endswith(("?", "？")),
        )
        for body, (text, stressed, subjects) in zip(bodies, parsed, strict=True)
    ]
    return made, term


def extract_prose(body: JsonObject) -> str:
    """What a model reads of a record."""
    return f"{body.get('title') or ''}\n{body.get('text', '')}".strip()


def _stressed(body: JsonObject) -> str:
    first_line, more, _ = body.get("text", "").strip().partition("\n")
    places = {
        anchor.get(key) or "": None
        for anchor in body.get("anchors", ())
        for key in ("path", "symbol")
    }
    return " ".join(
        [body.get("title") or (first_line if more else ""), *body.get("tags", ()), *places]
    )


def _subjects(body: JsonObject) -> list[list[str]]:
    label = re.match(_LABEL, body.get("text", ""))
    named = [
        split_words(name, asking=True)
        for name in (*body.get("tags", ()), label[0] if label else "")
    ]
    return [subject for subject in named if subject]
