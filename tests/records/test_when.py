from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from git_cairn import when
from git_cairn.errors import WrongUsage


@pytest.mark.parametrize(
    "typed", ["2026-03-14", "14 March 2026", "Mar 14, 2026", "2026/3/14", "14.03.2026", "3/14/2026"]
)
def test_a_date_is_the_same_day_however_it_is_spelled(typed):
    assert when.parse_span(typed) == (
        when.format_stored(datetime(2026, 3, 14)),
        when.format_stored(datetime(2026, 3, 15)),
    )


@pytest.mark.parametrize("typed", ["01/02/2026", "March 14", "5"])
def test_a_date_with_two_meanings_is_refused(typed):
    with pytest.raises(WrongUsage, match="more than one date"):
        when.parse_span(typed)


@pytest.mark.parametrize(
    ("typed", "days"), [("3d", 3), ("2W", 14), ("Last  week", 7), ("3 days ago", 3)]
)
def test_a_length_reaches_back_from_now(typed, days):
    assert (
        round(
            (datetime.now(UTC) - datetime.fromisoformat(when.parse_span(typed).start))
            / timedelta(days=1)
        )
        == days
    )


def test_an_expiry_looks_forward():
    assert when.now(2.9 * 86400) < when.parse_future("3d") <= when.now(3 * 86400)


def test_a_time_keeps_its_zone():
    assert when.parse_span("2026-03-14T10:00:00+02:00").start == "2026-03-14T08:00:00.000000Z"


PIECES = [
    "0",
    "1",
    "12",
    "99999",
    "2026",
    "0001",
    "9999",
    "-",
    "/",
    ":",
    ".",
    "T",
    "Z",
    "+",
    " ",
    "d",
    "y",
    "may",
    "٣",
]


@given(st.text(max_size=20) | st.lists(st.sampled_from(PIECES), max_size=10).map("".join))
def test_anything_typed_is_a_time_or_a_usage_error(typed):
    try:
        start, end = when.parse_span(typed)
        assert start <= end and len(when.parse_future(typed)) == len(start) == 27
    except WrongUsage as error:
        assert "yesterday" in str(error)


def test_until_stops_a_length_ago_and_includes_the_day_or_second_that_it_names():
    assert when.now(-3.1 * 86400) < when.parse_until("3d") <= when.now(-3 * 86400)
    assert when.parse_until("2026-03-14") == when.parse_span("2026-03-15").start
    assert (
        "2026-03-14T10:00:00.500000Z"
        < when.parse_until("2026-03-14T10:00:00Z")
        < "2026-03-14T10:00:01"
    )


def test_the_ends_of_the_calendar_are_dates():
    assert when.parse_span("0001-01-01").start < when.now() < when.parse_future("9999-12-31")
