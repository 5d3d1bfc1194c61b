from datetime import timedelta

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from git_cairn.recall.query import Query
from git_cairn.recall.search import recall
from git_cairn.records.entry import Entry, Row
from git_cairn.records.kinds import parse_record
from git_cairn.search import tables
from git_cairn.search.penalties import rank_across_kinds
from git_cairn.store.entries import Filters
from git_cairn.store.index import database
from tests.search.stores import add, filled, found

PROJECT = (
    "Token refresh must hold the mutex",
    "The authentication service drops idle connections",
    "keepAliveTimeout must outlast the load balancer",
    "Run migrations before the database restarts",
    "连接池的上限是二十",
    "To be or not to be => a question",
    {"text": "Retry three times", "tags": ["billing"]},
)


def test_a_word_is_found_inflected_mistyped_unfinished_abbreviated_or_as_a_tag(repo):
    with filled(repo, *PROJECT) as store:
        for query, place in {
            "refreshing tokens": 0,
            "mutxe": 0,
            "nutex": 0,
            "authentcation": 1,
            "conections": 1,
            "auth": 1,
            "keep_alive_timeout": 2,
            "balan": 2,
            "migratoins": 3,
            "db": 3,
            "连接池": 4,
            "NOT TO BE": 5,
            "=>": 5,
        }.items():
            assert found(store, query) == [PROJECT[place]], query
        assert found(store, "billing") == ["Retry three times"]
        assert found(store, "kubernetes") == found(store, "hole") == []


def test_any_query_is_valid(repo):
    with filled(repo, *PROJECT) as store:
        for query in (
            '"mutex',
            "mutex AND OR NOT",
            "NEAR(mutex",
            "terms:mutex*",
            "mutex\0\udcff",
            "zq " * 9000 + "mutex",
        ):
            assert found(store, query)[0] == PROJECT[0]

        @given(st.text(), st.sampled_from(["words", "exact"]))
        def scores_are_in_order(text, match):
            scores = [
                entry.score or 0 for entry in recall(store, store.view, Query(text, match=match))
            ]
            assert scores == sorted(scores, reverse=True) and all(
                0 <= score <= 1 for score in scores
            )

        scores_are_in_order()


def test_a_memory_borrows_the_subject_of_the_one_before_but_is_not_found_by_that_alone(repo):
    rival, question, answer, aside = (
        "Limit is 90",
        "What about the upload size?",
        "Limit is 25 megabytes",
        "Lunch is late",
    )
    with filled(repo, question, answer, aside, apart=timedelta(minutes=1)) as store:
        add(store, {"text": rival, "agent": "another"})
        assert found(store, "limit") == [rival, answer]
        assert found(store, "upload size limit") == [question, answer, rival]


def test_a_phrase_a_tag_a_title_and_a_named_time_each_break_a_tie(repo):
    pairs = {
        "connection pool": ("connection pool leaks sockets", "pool leaks connection sockets"),
        "cache": ({"text": "cache warms slowly", "tags": ["cache"]}, "cache warms quickly"),
        "quota": ("quota rises\nnext spring", "next autumn\nquota rises"),
        "outage in June 2024": (
            {"text": "outage one", "created": "2024-06-12T00:00:00.000000Z"},
            "outage two",
        ),
    }
    with filled(repo, *(memory for pair in pairs.values() for memory in pair)) as store:
        for query, (_, newer) in pairs.items():
            assert found(store, query)[1:] == [newer], query


def test_a_narrow_filter_is_met_however_many_better_matches_it_excludes(repo):
    wanted = {
        "text": "a long note that mentions the cache among many other things",
        "tags": ["rare"],
    }
    with filled(repo, wanted, *(f"cache {n}" for n in range(300))) as store:
        assert found(store, "cache", filters=Filters(tags=["rare"])) == [wanted["text"]]
        assert len(found(store, "cache", limit=500)) == 301


def test_other_kinds_do_not_crowd_out_a_memory_and_a_superseded_doc_comes_last():
    def entry(kind, name, score, **more):
        return Entry(
            Row(
                0,
                name,
                None,
                None,
                parse_record(
                    {
                        "v": 1,
                        "kind": kind,
                        "id": name,
                        "created": "",
                        "time": "",
                        "text": "",
                        "part": 0,
                        "line": 1,
                        "origin": "text",
                        **more,
                    }
                ),
            ),
            score=score,
        )

    sessions = [entry("session", f"s{n}", 1.0) for n in range(9)]
    assert rank_across_kinds([*sessions, entry("memory", "m", 0.55)])[1].id == "m"
    docs = [entry("doc", "old", 1.0, superseded=True), entry("doc", "new", 0.7)]
    assert [one.id for one in rank_across_kinds(docs)] == ["new", "old"]


def test_the_tables_after_any_additions_and_removals_equal_a_rebuild(repo):
    def contents(db):
        db.execute(
            "CREATE VIRTUAL TABLE IF NOT EXISTS temp.indexed USING fts5vocab(main, search_text, "
            "instance)"
        )
        tables = ("search_entries", "search_terms", "search_kinds WHERE entries", "indexed")
        orphans = "SELECT * FROM search_words WHERE term NOT IN (SELECT term FROM search_terms)"
        assert not db.execute(orphans).fetchall()
        return [sorted(db.execute(f"SELECT * FROM {table}")) for table in tables]

    with filled(repo, *PROJECT, *(f"note {n} on v1.{n % 3}.0" for n in range(9))) as store:
        db = store.db

        @settings(max_examples=20, suppress_health_check=list(HealthCheck))
        @given(st.sets(st.integers(1, 16)))
        def agree(removed):
            def remove():
                db.executemany("DELETE FROM records WHERE seq = ?", [[seq] for seq in removed])

            states = []
            for steps in (
                (lambda: tables.catch_up(store), remove),
                (remove, lambda: tables.catch_up(store)),
            ):
                db.execute("BEGIN")
                for step in steps:
                    step()
                states.append(contents(db))
                db.rollback()
            assert states[0] == states[1] and len(states[0][0]) == 16 - len(removed)

        assert database.get_meta(db, "search.level") is None
        agree()
