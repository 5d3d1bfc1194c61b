"""Finding each session's best frame for a query: by its words, or by a pattern."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from git_cairn.search.ranking import idf
from git_cairn.search.words import STOP_WORDS
from git_cairn.sessions.frame_index import MAX_COUNTED, FrameIndex, Hit

MIN_SHARE = 0.5
"""How much of a query's words, each weighed by its rarity, a frame must hold."""
_TOOL_WEIGHT = 0.85
# A word that no frame holds is more often the asker's wording than the subject.
_ABSENT_WORD_WEIGHT = 0.75
_MAX_WORDS = 12
_MAX_FRAMES_PER_SESSION = 4
_MAX_BATCH_CHARACTERS = 4_000_000
_SNIPPET_LENGTH = 240
_INNER_WORD = re.compile(r"(?<=[ -/:-@\[-`{-~])[A-Za-z0-9]+(?=[ -/:-@\[-`{-~])")

Matcher = Callable[[Sequence[str]], list[int]]
"""Returns the indexes of the texts that match."""


def split_query(query: str) -> list[str]:
    words = [word for word in re.findall(r"[^\W_]+", query.lower()) if word not in STOP_WORDS]
    return list(dict.fromkeys(words))[:_MAX_WORDS]


def find_by_words(index: FrameIndex, words: Sequence[str], limit: int) -> list[Hit]:
    """Return the best hits first, scored from 0 to 1, with their text cut to the telling part."""
    counts = {word: index.count_frames_with(word) for word in words}
    counts = {word: count for word, count in counts.items() if count}
    if not counts:
        return []
    strengths = _find_candidates(index, counts, limit)
    shares = _measure_shares(index, counts, len(words) - len(counts), strengths)
    strongest = max(strengths.values(), default=1.0)

    best: dict[str, Hit] = {}
    for seq, share in shares.items():
        if share < MIN_SHARE - 1e-9:
            continue
        hit = index.load_frame(seq)
        score = min(1, share) * (0.7 + 0.3 * strengths[seq] / strongest)
        if hit.role == "tool":
            score *= _TOOL_WEIGHT
        rival = best.get(hit.session)
        if rival is None or (score, -hit.n) > (rival.score, -rival.n):
            best[hit.session] = hit._replace(score=score)
    ranked = sorted(best.values(), key=lambda hit: hit.score, reverse=True)[:limit]
    return [hit._replace(text=_choose_snippet(hit.text, words)) for hit in ranked]


def find_by_pattern(
    index: FrameIndex,
    sessions: Sequence[str],
    matcher: Matcher,
    limit: int,
    exact_text: str = "",
) -> list[Hit]:
    """Return the first match in each of these sessions, in their order."""
    # The words at either end of an exact text may be parts of longer ones. Those between them
    # narrow the search.
    inner_words = _INNER_WORD.findall(exact_text)[:_MAX_WORDS]
    if inner_words:
        likely = index.find_sessions_with(inner_words)
        sessions = [session for session in sessions if session in likely]
    elif exact_text:
        likely = index.find_sessions_that_may_hold(exact_text)
        sessions = [session for session in sessions if session in likely]

    first_hits: dict[str, Hit] = {}
    for batch in _iter_frame_batches(index, sessions):
        for position in matcher([hit.text for hit in batch]):
            hit = batch[position]
            earlier = first_hits.get(hit.session)
            if earlier is None or earlier.n == 0:
                first_hits[hit.session] = hit
        if len(first_hits) >= limit:
            break
    return _cut_to_matches(list(first_hits.values())[:limit], matcher)


def _find_candidates(index: FrameIndex, counts: dict[str, int], limit: int) -> dict[int, float]:
    """Return the BM25 of a few frames from each of the best sessions, by seq."""
    searches = [(list(counts), "AND")]
    rare_words = [word for word, count in counts.items() if count < MAX_COUNTED]
    if rare_words and len(counts) > 1:
        searches.append((rare_words, "OR"))

    strengths: dict[int, float] = {}
    for words, operator in searches:
        frames_taken: dict[str, int] = {}
        for seq, session, score in index.rank_frames(words, operator):
            taken = frames_taken.get(session, 0)
            if taken < _MAX_FRAMES_PER_SESSION and (taken or len(frames_taken) < limit):
                frames_taken[session] = taken + 1
                strengths.setdefault(seq, max(score, 1e-9))
    return strengths


def _measure_shares(
    index: FrameIndex, counts: dict[str, int], absent_count: int, seqs: Iterable[int]
) -> dict[int, float]:
    """Return how much of the query each frame holds, from 0 to 1."""
    size = index.estimate_size()
    weights = {word: idf(count, size) for word, count in counts.items()}
    total = sum(weights.values()) * (1 + absent_count / len(weights) * _ABSENT_WORD_WEIGHT)
    shares = dict.fromkeys(seqs, 0.0)
    for word, weight in weights.items():
        for seq in index.filter_frames_with(word, shares):
            shares[seq] += weight / total
    return shares


def _iter_frame_batches(index: FrameIndex, sessions: Sequence[str]) -> Iterator[list[Hit]]:
    batch: list[Hit] = []
    characters = 0
    for session in sessions:
        for hit in index.iter_frames(session):
            batch.append(hit)
            characters += len(hit.text)
            if characters >= _MAX_BATCH_CHARACTERS:
                yield batch
                batch = []
                characters = 0
    if batch:
        yield batch


def _cut_to_matches(hits: list[Hit], matcher: Matcher) -> list[Hit]:
    """Return the hits, each with its text cut to the first snippet that matches."""
    if not hits:
        return []
    snippets = [(hit.session, snippet) for hit in hits for snippet in _list_snippets(hit.text)]
    first_matches: dict[str, str] = {}
    for position in matcher([snippet for _, snippet in snippets]):
        session, snippet = snippets[position]
        first_matches.setdefault(session, snippet)
    return [
        hit._replace(text=first_matches.get(hit.session, hit.text[:_SNIPPET_LENGTH]))
        for hit in hits
    ]


def _list_snippets(text: str) -> list[str]:
    """Return a text's lines, and overlapping stretches of those that are long."""
    step = _SNIPPET_LENGTH // 2
    snippets = []
    for line in text.split("\n"):
        for start in range(0, max(1, len(line) - step), step):
            snippets.append(line[start : start + _SNIPPET_LENGTH])
    return snippets


def _choose_snippet(text: str, words: Sequence[str]) -> str:
    stems = [word[: max(4, len(word) - 3)] for word in words]

    def count_stems(snippet: str) -> int:
        lowered = snippet.lower()
        return sum(stem in lowered for stem in stems)

    return max(_list_snippets(text), key=count_stems)
