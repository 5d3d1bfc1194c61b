"""The few entries that bear on a prompt, or none. With no model it imports no library."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from git_cairn.errors import CairnError, IndexOutOfDate
from git_cairn.records.entry import Entry
from git_cairn.search import relevance, small_talk, tables
from git_cairn.search.corpus import MAX_TERMS, Corpus
from git_cairn.search.penalties import MEMORIES, with_contradictions
from git_cairn.search.prompt import Prompt
from git_cairn.search.relevance import Evidence
from git_cairn.store import entries
from git_cairn.store.entries import Filters
from git_cairn.store.store import Store
from git_cairn.store.view import View

if TYPE_CHECKING:
    from git_cairn.search.embedder import Embedder

POOL = 16
EFFORT = 4000
_MAX_NEAREST = 512
# While the vectors catch up, this many of the best matches by keyword get theirs at once.
_MAX_EMBEDDED_EARLY = 4


class Match(NamedTuple):
    entry: Entry
    words: list[str]
    """Those of the prompt that it holds, the most telling first. It may match by meaning alone."""


class _Meaning(NamedTuple):
    cosines: dict[int, float]
    is_static: bool
    is_complete: bool


def find_relevant(
    store: Store,
    view: View,
    text: str,
    limit: int = 5,
    filters: Filters = MEMORIES,
    paths_at_hand: Collection[str] = (),
) -> list[Match]:
    """Return the matches best first, with their anchors not yet checked.

    Being anchored in one of `paths_at_hand` counts for a little.
    A hook gets IndexOutOfDate if there are many words to index.
    """
    if not small_talk.is_worth_searching(text):
        return []
    is_small_talk = small_talk.is_small_talk(text)
    corpus = Corpus(store)
    size = sum(corpus.sizes.get(kind, 0) for kind in filters.kinds)
    if not size:
        return []
    prompt = Prompt(text)
    frequencies = corpus.count_documents(prompt.word_of)
    pool = _find_by_words(corpus, view, filters, prompt, frequencies)
    meaning = _add_by_meaning(store, view, filters, prompt, pool)

    weights = relevance.weigh_terms(prompt, frequencies, corpus.size)
    needs_subject = is_small_talk or small_talk.points_back(text)
    evidence = {}
    for seq, candidate in tables.load_candidates(store, pool).items():
        own = relevance.measure_words(prompt, weights, frequencies, candidate.document)
        shared_words = " ".join(prompt.word_of[term] for term in own.shared)
        if is_small_talk and not small_talk.is_about_workflow(shared_words):
            continue
        evidence[seq] = own._replace(
            words=own.words + _weigh_anchors(pool[seq], prompt, paths_at_hand),
            covers_prompt=own.covers_prompt and not needs_subject,
            cosine=meaning.cosines.get(seq) if meaning else None,
        )
    scores = _choose(evidence, prompt, size, meaning, is_small_talk)

    words_of = {}
    scored = []
    for seq, score in scores.items():
        if pool[seq].id not in words_of:
            terms = sorted(evidence[seq].shared, key=lambda term: (-weights[term], term))
            words_of[pool[seq].id] = [prompt.word_of[term] for term in terms]
            scored.append(pool[seq]._replace(score=score))
    ranked = with_contradictions(store, view, scored)[:limit] if scored else []
    return [Match(entry, words_of[entry.id]) for entry in ranked]


def _find_by_words(
    corpus: Corpus, view: View, filters: Filters, prompt: Prompt, frequencies: Mapping[str, int]
) -> dict[int, Entry]:
    telling = {term: count for term, count in frequencies.items() if term in prompt.telling}
    if not telling:
        return {}
    # Only so many terms can be looked up, and the numbers in a pasted log would take their places.
    sought = frequencies if len(frequencies) <= MAX_TERMS else telling
    pool: dict[int, Entry] = {}
    for kind in corpus.sizes.keys() & filters.kinds:
        matches = corpus.iter_best(sought, kind, 4 * POOL, EFFORT)
        pool.update(islice(entries.iter_current(corpus.store, view, matches, filters), POOL))
    return pool


def _add_by_meaning(
    store: Store, view: View, filters: Filters, prompt: Prompt, pool: dict[int, Entry]
) -> _Meaning | None:
    """Add the nearest entries to the pool, and return the cosines. None with no usable model."""
    # A broken model must not cost the agent what words can find; `doctor` reports it.
    with suppress(CairnError, IndexOutOfDate):
        embedder = _load_embedder(store)
        if embedder is None or not embedder.can_read(prompt.text):
            return None
        is_complete = embedder.catch_up()
        if not is_complete:
            embedder.embed_records(list(pool)[:_MAX_EMBEDDED_EARLY])
        queries = embedder.embed(prompt.list_texts_to_embed())
        seqs = islice(embedder.iter_nearest(queries, 4 * POOL), _MAX_NEAREST)
        pool.update(islice(entries.iter_current(store, view, seqs, filters), POOL))
        cosines = embedder.compare(queries, list(pool))
        return _Meaning(cosines, embedder.model.is_static, is_complete)
    return None


def _load_embedder(store: Store) -> "Embedder | None":
    """Return the embedder. A hook that has no model is spared the imports."""
    if not store.settings.has_model:
        return None
    from git_cairn.search import model

    if model.load(store.settings) is None:
        return None
    from git_cairn.search.embedder import load_embedder

    return load_embedder(store)


def _weigh_anchors(entry: Entry, prompt: Prompt, paths_at_hand: Collection[str]) -> float:
    if any(anchor.leaf in prompt.names for anchor in entry.revision.anchors):
        return relevance.NAMED
    if any(anchor.path in paths_at_hand for anchor in entry.anchors):
        return relevance.NEARBY
    return 0.0


def _choose(
    evidence: Mapping[int, Evidence],
    prompt: Prompt,
    size: int,
    meaning: _Meaning | None,
    is_small_talk: bool,
) -> dict[int, float]:
    # Adding a static model's cosine to the words makes for worse choices than the words alone.
    adds_meaning = meaning is not None and not meaning.is_static
    scale = relevance.WITH_MEANING if adds_meaning else relevance.BY_WORDS
    scores = relevance.choose(evidence, prompt.telling, size * len(prompt.passages), scale)
    if scores or is_small_talk or not (meaning and meaning.is_complete):
        return scores
    leader = relevance.choose_outstanding(evidence, is_static=meaning.is_static)
    return {} if leader is None else {leader: 1.0}
