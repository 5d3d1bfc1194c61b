"""A prompt, taken apart for matching: its terms, its sentences and the names that it gives."""

import re
from collections.abc import Sequence

from git_cairn.search.words import EVERYDAY, FOREIGN_WORDS, is_english, split_words, stem_words

MAX_CHARACTERS = 12_000
"""Of a longer prompt the start and the end are read. The middle is usually something pasted."""
MAX_PASSAGE_TERMS = 64
MAX_SENTENCES = 10
"""How many sentences the model reads one by one, of which half are from each end."""


class Prompt:
    def __init__(self, text: str) -> None:
        self.text = shorten(text)
        sentences = re.split(r"(?<=[.!?])\s|\n", self.text.replace("。", "\n"))
        word_lists = [split_words(sentence, asking=True) for sentence in sentences]
        words = [word for own in word_lists for word in own]
        # Stop words are English, so those of other languages are at least made to count for little.
        everyday = EVERYDAY.split()
        if not is_english(self.text):
            everyday += [*FOREIGN_WORDS.split(), "die", "de", "con", "non"]
        term_of = stem_words([*words, *everyday])
        everyday_terms = {term_of[word] for word in everyday}

        self.word_of = {term_of[word]: word for word in words}
        """Each term, with a word of the prompt that has it."""
        self.telling = {
            term
            for term in self.word_of
            if len(term) > 1 and not term.isdigit() and term not in everyday_terms
        }
        """The terms that say something of its subject."""
        self.passages = _group_terms([[term_of[word] for word in own] for own in word_lists])
        """The terms of each passage. All but a very long prompt are one passage."""
        self.sentences = [
            sentence.strip()
            for sentence, own in zip(sentences, word_lists, strict=True)
            if len(own) >= 2
        ]
        self.names = {word for word in re.findall(r"\w+", self.text) if _is_identifier(word)}
        """What can only be names in code, such as `send_file` and `RunE`."""

    def list_texts_to_embed(self) -> list[str]:
        """Return the whole prompt and its sentences, since each may be about something else."""
        sentences = self.sentences
        if len(sentences) > MAX_SENTENCES:
            sentences = sentences[: MAX_SENTENCES // 2] + sentences[-MAX_SENTENCES // 2 :]
        return list(dict.fromkeys([self.text.strip(), *sentences]))


def shorten(text: str) -> str:
    if len(text) <= MAX_CHARACTERS:
        return text
    half = MAX_CHARACTERS // 2
    return f"{text[:half]}\n{text[-half:]}"


def _group_terms(sentences: Sequence[Sequence[str]]) -> list[set[str]]:
    """Join sentences into passages, and cut any that is too long to be one."""
    passages: list[set[str]] = [set()]
    for sentence in sentences:
        for start in range(0, len(sentence), MAX_PASSAGE_TERMS):
            terms = set(sentence[start : start + MAX_PASSAGE_TERMS])
            if len(passages[-1] | terms) > MAX_PASSAGE_TERMS:
                passages.append(set())
            passages[-1] |= terms
    return passages


def _is_identifier(word: str) -> bool:
    has_inner_capital = word[1:] != word[1:].lower() and not word.isupper()
    return "_" in word.strip("_") or has_inner_capital
