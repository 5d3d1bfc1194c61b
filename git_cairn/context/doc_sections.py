"""The sections of docs and decision records that bear on a prompt, each told in a sentence."""

import os
import re
from collections.abc import Sequence

from git_cairn import system
from git_cairn.context.budget import Item
from git_cairn.context.memories import explain_withholding
from git_cairn.context.prompts import explain_match
from git_cairn.docs import tracked
from git_cairn.docs.project_files import is_instruction_file
from git_cairn.errors import IndexOutOfDate
from git_cairn.git.process import clean_environment
from git_cairn.records.doc import DocSection
from git_cairn.search.prompt_match import Match, find_relevant
from git_cairn.search.small_talk import is_small_talk
from git_cairn.search.words import split_words, stem_words
from git_cairn.store.entries import Filters
from git_cairn.store.store import Store
from git_cairn.text import one_line

MAX_SECTIONS = 2
_MAX_MATCHES = 8
_MAX_TITLE_LENGTH = 120
_MAX_SENTENCE_LENGTH = 240
_MIN_SENTENCE_WORDS = 4
_NOT_PROSE = r"(?s)\A\s*---\n.*?\n---|(?<!`)```(?!`).*?(?:```|\Z)|<!--.*?(?:-->|\Z)"
# A heading, an underlined one, a table's row, a directive, a field or indented code.
_MARKUP_LINE = (
    r"(?m)^(?:[#=]+ .*|.*\n[-=~^`]{3,}| *\|.*|\.\. .*"
    r"|[^\w\n]*(?i:status|date)[* ]*:.*|(?: {4}|\t).*)$"
)


def find_for_prompt(store: Store, prompt: str) -> list[Item]:
    """Return the best section of each of a few docs."""
    if is_small_talk(prompt):
        return []
    try:
        filters = Filters(kinds=["doc"], tracked=tracked.load_versions(store, store.view))
        matches = find_relevant(store, store.view, prompt, _MAX_MATCHES, filters)
    except IndexOutOfDate:
        # The memories are still told.
        system.detach(system.own_command("hook", "level"), os.getcwd(), clean_environment())
        return []
    best: dict[str, Match] = {}
    for match in matches:
        section = match.entry.row.record_as(DocSection)
        # The host loads its instruction files itself.
        if not (section.superseded or is_instruction_file(section.source)):
            best.setdefault(section.doc_id, match)
    return [_make_item(store, match) for match in list(best.values())[:MAX_SECTIONS]]


def choose_sentence(text: str, words: Sequence[str]) -> str:
    """Return the sentence of a section that holds the most of these words, or else its first."""
    prose = re.sub(_MARKUP_LINE, "", re.sub(_NOT_PROSE, "", text.replace("\r\n", "\n")))
    pieces = re.split(r"(?<=[.!?])\s+|(?<=。)|\n\s*\n|\n\s*[-*+] ", prose)
    sentences = [one_line(piece).lstrip("-*+> ") for piece in pieces]
    word_lists = [split_words(sentence) for sentence in sentences]
    term_of = stem_words([*words, *(word for own in word_lists for word in own)])
    wanted = {term_of[word] for word in words}

    def rank(number: int) -> tuple[bool, int, int]:
        terms = {term_of[word] for word in word_lists[number]}
        is_sentence = len(terms) >= _MIN_SENTENCE_WORDS
        return is_sentence, len(terms & wanted), -number

    return sentences[max(range(len(sentences)), key=rank)]


def _make_item(store: Store, match: Match) -> Item:
    from git_cairn.docs.decisions import present_decisions

    [entry] = present_decisions(store, store.view, [match.entry])
    section = entry.row.record_as(DocSection)
    place = ""
    if section.source:
        place = f" of {one_line(section.source, 120)}, line {section.line}"
    title = one_line(section.title or "", _MAX_TITLE_LENGTH)
    # A decision record comes cut down to its decision and its reason already.
    is_decision = entry is not match.entry
    sentence = section.text if is_decision else choose_sentence(section.text, match.words)
    sentence = one_line(sentence, _MAX_SENTENCE_LENGTH)
    return Item(
        id=section.id,
        kind="doc",
        why=explain_match(match),
        heading=f"[{section.id}] doc section{place}; `git cairn show ID` has the rest",
        text=f"{title}\n{sentence}",
        # Its ID changes with any edit to its file.
        keys=(f"doc:{section.doc_id}:{title}",),
        withheld=explain_withholding(store, match.entry),
    )
