from git_cairn.search.duplicates import find_duplicate_pairs, find_near_duplicates
from git_cairn.store import entries
from git_cairn.store.entries import Filters
from tests.search.stores import filled
from tests.tiny_model import tiny_model

PNPM, POSTGRES = (
    "Use pnpm, not npm, to install packages",
    "We chose Postgres for its transactional DDL",
)


def test_a_rewording_or_a_typo_is_a_near_duplicate_and_a_shared_subject_is_not(repo):
    with filled(repo, PNPM, POSTGRES, "Postgres backups run at night") as store:
        for text, expected in {
            "To install packages use pnpm instead of npm": [PNPM],
            "We chose Postgress for its transactonal DDL": [POSTGRES],
            "Postgres listens on a socket": [],
            "???": [],
        }.items():
            assert [
                entry.text for entry in find_near_duplicates(store, store.view, text)
            ] == expected


def test_with_a_model_a_synonym_is_no_difference(repo, tmp_path, monkeypatch):
    with filled(repo, "invoice rollout sluggish today") as store:
        assert not find_near_duplicates(store, store.view, "today: billing rollout slow")
        monkeypatch.setenv("CAIRN_MODEL", tiny_model(tmp_path / "model"))
        assert find_near_duplicates(store, store.view, "today: billing rollout slow")


def test_pairs_are_found_among_many(repo):
    with filled(repo, PNPM, *(f"Install w{n} x{n} y{n}" for n in range(200)), f"{PNPM}!") as store:
        pairs = find_duplicate_pairs(list(entries.iter_newest(store, store.view, Filters())))
    assert [(one.text, other.text, likeness) for one, other, likeness in pairs] == [
        (f"{PNPM}!", PNPM, 1.0)
    ]


def test_remember_writes_a_near_duplicate_and_names_the_first(repo):
    first = repo.remember(PNPM)
    assert first in repo.cairn("remember", "To install packages use pnpm instead of npm").stderr
    assert len(repo.texts()) == 2
