"""The memories whose text speaks of a symbol or a file by name."""

from collections.abc import Iterator, Sequence
from itertools import islice

from git_cairn.records.entry import Entry
from git_cairn.search.corpus import Corpus
from git_cairn.search.penalties import MEMORIES
from git_cairn.search.small_talk import is_small_talk
from git_cairn.search.words import split_words, stem_words
from git_cairn.store import entries
from git_cairn.store.store import Store
from git_cairn.store.view import View

_POOL = 16
_EFFORT = 4000
# A name that is an ordinary word counts only if no more records hold it than this, or 1% of them.
_FEW_RECORDS = 4


def iter_mentions(store: Store, view: View, names: Sequence[str]) -> Iterator[tuple[str, Entry]]:
    """Yield each name with the memories that mention it, the best match first."""
    corpus = Corpus(store)
    for name in names:
        # An identifier gives itself as one word, and then its parts.
        words = split_words(name, asking=True)
        if not words or is_small_talk(name):
            continue
        term = stem_words(words[:1])[words[0]]
        frequencies = corpus.count_documents([term])
        is_ordinary = len(words) == 1
        if is_ordinary and frequencies.get(term, 0) > max(_FEW_RECORDS, corpus.size / 100):
            continue
        matches = corpus.iter_best(frequencies, "memory", 4 * _POOL, _EFFORT)
        for _, entry in islice(entries.iter_current(store, view, matches, MEMORIES), _POOL):
            # In a memory about other code, an ordinary word most likely means something else.
            if is_ordinary and entry.anchors:
                continue
            if term in stem_words(split_words(entry.text)).values():
                yield name, entry
