from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from git_cairn.records.revision import Revision
from git_cairn.search.dates import find_period
from git_cairn.search.document import build_documents
from git_cairn.search.words import split_words, stem_words


def terms(text, **options):
    said = split_words(text, **options)
    return set(stem_words(said).values())


@pytest.mark.parametrize(
    ("written", "asked"),
    [
        ("keepAliveTimeout", "keep alive timeout"),
        ("keepAliveTimeout", "KEEP_ALIVE_TIMEOUT"),
        ("snake_case_name", "snakeCaseName"),
        ("HTTPServer", "http server"),
        ("listUserIDs", "user id"),
        ("sha256", "SHA-256"),
        ("v3.4.0", "3.4.0"),
        ("the café in Łódź", "cafe lodz"),
        ("cafe\u0301", "café"),
        ("STRASSE", "Straße"),
        ("ＡＰＩ", "api"),
        ("we chose retries", "choose retrying"),
        ("数据库连接池太小", "连接池"),
        ("互斥锁", "锁"),
        ("認証トークンを更新する", "トークン"),
        ("使用Redis缓存", "redis"),
        ("데이터베이스를 백업", "데이터베이스"),
        ("हिन्दी में", "हिन्दी"),
        ("written in C++", "c++"),
    ],
)
def test_a_query_has_the_terms_of_the_same_thing_spelled_otherwise(written, asked):
    assert set() < terms(asked, asking=True) <= terms(written)


def test_stop_words_go_and_different_things_stay_different():
    assert split_words("What is it that we did not do?") == []
    assert terms("C#").isdisjoint(terms("C++"))
    assert terms("数据", asking=True).isdisjoint(terms("人数", asking=True))


@given(st.text())
def test_a_term_holds_nothing_that_sql_json_or_fts5_would_read_as_syntax(text):
    [document], _ = build_documents([Revision({"text": text, "tags": [text], "created": ""})])
    assert not any(
        char.isascii() and not (char.isalnum() or char in ". ") for char in document.terms
    )


@pytest.mark.parametrize(
    ("query", "inside", "outside"),
    [
        ("the outage on 3 June, 2025", "2025-06-05", "2025-06-20"),
        ("June 3rd 2025", "2025-06-03", "2024-06-03"),
        ("what changed on 2025-06-03", "2025-06-03", "2025-05-30"),
        ("decided in march", "2019-03-28", "2019-06-01"),
        ("in December", "2022-01-03", "2022-02-03"),
        ("plans of May 2025", "2025-05-31", "2025-07-01"),
        ("what broke yesterday", "2026-01-09", "2026-01-02"),
    ],
)
def test_a_query_can_name_a_time(query, inside, outside):
    period = find_period(query, date(2026, 1, 10))
    held = [
        period.contains(datetime.fromisoformat(f"{day}T12:00Z").timestamp())
        for day in (inside, outside)
    ]
    assert held == [True, False]


@pytest.mark.parametrize(
    "query", ["this may fail", "31 February 2025", "CVE-2021-44228", "2025-13-01"]
)
def test_what_only_looks_like_a_time_is_none(query):
    assert find_period(query, date(2026, 1, 10)) is None
