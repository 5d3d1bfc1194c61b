"""The index passes over records that cannot match an exact search, and over no others."""

from git_cairn.search.patterns import match_exact
from tests.search.stores import filled, found

TEXTS = [
    'Say "100%" of a_b in C:\\temp',
    "Two\nlines\twith [x] *",
    "ÜBER 5 \u212aelvin in D\u0130YAR",
    "The link to Kafka",
]


def test_every_part_of_a_text_finds_what_the_matcher_alone_finds(repo):
    parts = {
        spelling[start : start + length]
        for text in TEXTS
        for spelling in (text, text.lower())
        for start in range(len(spelling))
        for length in (1, 4, 9)
    }
    with filled(repo, *TEXTS) as store:
        for part in sorted(parts):
            expected = {TEXTS[position] for position in match_exact(part)(TEXTS)}
            assert set(found(store, part, match="exact")) == expected, part
