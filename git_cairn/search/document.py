"""The part of a record that is searched."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from git_cairn.records.revision import Revision
from git_cairn.search.words import split_words, stem_words

_LABEL = r"[^\n:]{1,40}:\s"


class Document(NamedTuple):
    terms: str
    """The text's terms in order, then those that count double, with a space around each."""
    length: int
    subjects: str
    """The terms of each tag and of an opening label (`auth: …`), with commas between subjects."""
    asks: bool
    """It ends in a question, which the next entry probably answers."""


def build_documents(revisions: Sequence[Revision]) -> tuple[list[Document], dict[str, str]]:
    """Return a document for each revision, and the term of each word in them."""
    texts = [split_words(revision.text) for revision in revisions]
    stressed = [_list_stressed_words(revision) for revision in revisions]
    subjects = [_list_subjects(revision) for revision in revisions]
    word_lists = [*texts, *stressed, *(subject for own in subjects for subject in own)]
    term_of = stem_words(word for words in word_lists for word in words)

    def join_terms(words: list[str]) -> str:
        return " ".join([term_of[word] for word in words])

    documents = [
        Document(
            terms=f" {join_terms(texts[number] + stressed[number])} ",
            length=len(texts[number]),
            subjects=",".join(map(join_terms, subjects[number])),
            asks=revision.text.rstrip().endswith(("?", "？")),
        )
        for number, revision in enumerate(revisions)
    ]
    return documents, term_of


def extract_prose(revision: Revision) -> str:
    """Return what a model reads of a record."""
    return f"{revision.title or ''}\n{revision.text}".strip()


def _list_stressed_words(revision: Revision) -> list[str]:
    """Return the words that count double: of the title or first line, the tags and the anchors."""
    title = revision.title or ""
    first_line, line_break, _ = revision.text.strip().partition("\n")
    if line_break and not title:
        title = first_line
    places = list(revision.applies_to)
    for anchor in revision.anchors:
        places += [anchor.path, anchor.symbol or ""]
    return split_words(" ".join([title, *revision.tags, *dict.fromkeys(places)]))


def _list_subjects(revision: Revision) -> list[list[str]]:
    names = list(revision.tags)
    label = re.match(_LABEL, revision.text)
    if label:
        names.append(label[0])
    subjects = [split_words(name, asking=True) for name in names]
    return [words for words in subjects if words]
