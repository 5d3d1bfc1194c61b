from hypothesis import given
from hypothesis import strategies as st

from git_cairn.records.entry import Row, fold, list_lineage
from git_cairn.records.kinds import parse_record


def row(name, kind="memory", after=(), time=None, text=None):
    body = {
        "v": 1,
        "kind": kind,
        "created": "0",
        "id": "m",
        "time": time or name,
        "supersedes": list_lineage(after),
        "text": text or name,
    }
    return Row(0, name, "commit", None, parse_record(body))


@st.composite
def histories(draw):
    """Each record follows whichever earlier ones its writer happened to see, by a clock that may be
    wrong.
    """
    rows = [row("r0")]
    for n in range(1, draw(st.integers(1, 8))):
        kind = draw(st.sampled_from(["memory", "memory", "forget", "unforget"]))
        seen = draw(st.lists(st.sampled_from(rows), min_size=1))
        rows.append(row(f"r{n}", kind, seen, time=str(draw(st.integers(0, 3)))))
    return rows


@given(histories(), st.randoms())
def test_any_order_of_the_same_records_gives_the_same_state(rows, dice):
    assert fold(dice.sample(rows, len(rows))) == fold(rows)


@given(histories())
def test_a_revision_that_follows_everything_settles_it_whatever_the_clocks_say(rows):
    entry = fold([*rows, row("last", after=rows, time="!")])
    assert (entry.text, entry.rivals, entry.forgotten) == ("last", (), False)


@given(histories())
def test_forgetting_everything_seen_hides_it_and_unforgetting_restores_it(rows):
    forget = row("f", "forget", rows)
    undo = Row(
        0,
        "u",
        "commit",
        None,
        parse_record({"v": 1, "kind": "unforget", "time": "u", "supersedes": ["f"]}),
    )
    assert fold([*rows, forget]).forgotten
    assert fold([*rows, forget, undo]) == fold(rows)


def test_concurrent_revisions_conflict_and_the_later_is_shown():
    first = row("a")
    entry = fold([first, row("c", after=[first]), row("b", after=[first])])
    assert (entry.text, [rival.name for rival in entry.rivals]) == ("c", ["b"])


def test_concurrent_revisions_that_agree_do_not_conflict():
    first = row("a")
    assert not fold(
        [first, row("b", after=[first], text="same"), row("c", after=[first], text="same")]
    ).rivals


def test_a_revision_beats_a_concurrent_forget():
    first = row("a")
    entry = fold([first, row("b", after=[first]), row("c", "forget", [first])])
    assert (entry.text, entry.forgotten) == ("b", False)


def test_a_revision_hides_its_ancestors_though_one_between_is_missing():
    first = row("a")
    assert not fold([first, row("c", after=[row("b", after=[first])])]).rivals
