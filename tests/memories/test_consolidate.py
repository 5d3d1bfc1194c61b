import json

import pytest

from git_cairn.consolidation import consolidate, differences
from git_cairn.errors import CairnError
from git_cairn.store.store import Store
from tests.schemas import records_in

RETRY = "Uploads retry three times because the gateway drops idle connections"


def summary(proposals):
    return sorted((one["action"], one["reason"], *sorted(one["ids"])) for one in proposals)


def test_nothing_changes_without_apply_and_unforget_undoes_it(repo, load):
    repo.commit("code", {"a.py": "def pay():\n    return 1\n"})
    load(
        repo,
        {"id": "long", "text": f"{RETRY} after silence.", "tags": "net"},
        {
            "id": "short",
            "text": RETRY.lower().replace("because", "since"),
            "type": "decision",
            "tags": "uploads",
        },
        {"id": "five", "text": RETRY.replace("three", "five")},
        {"id": "over", "text": "The freeze lasts until spring", "expires": "2020-03-01"},
        {"id": "stale", "text": "Paying gives one", "on": "a.py::pay"},
        {"id": "rule", "text": "Never charge twice", "on": "a.py::pay", "type": "rule"},
        {"id": "fine", "text": "Logs are kept in the bucket"},
    )
    repo.commit("change", {"a.py": "def pay():\n    return 2\n"})
    before = repo.git("for-each-ref", "refs/cairn")
    assert summary(repo.json("consolidate")) == [
        ("merge", "duplicate", "long", "short"),
        ("retire", "expired", "over"),
        ("retire", "stale", "stale"),
        ("review", "duplicate", "five", "long"),
        ("review", "stale", "rule"),
    ]
    assert "--apply" in repo.cairn("consolidate").stderr
    assert summary(repo.json("consolidate", "--only", "expired")) == [("retire", "expired", "over")]
    assert summary(repo.json("consolidate", "stale", "fine")) == [("retire", "stale", "stale")]
    assert repo.git("for-each-ref", "refs/cairn") == before

    repo.cairn("consolidate", "--apply")
    left = {one["id"]: one for one in repo.json("list")}
    assert left.keys() == {"long", "five", "rule", "fine"}
    merged = left["long"]
    assert (merged["text"], merged["type"], merged["tags"]) == (
        f"{RETRY} after silence.",
        "decision",
        ["net", "uploads"],
    )
    assert {one["action"] for one in repo.json("consolidate")} == {"review"}
    assert repo.json("show", "short")["revisions"][-1]["why"] == "merged into long"
    repo.cairn("unforget", "short", "stale")
    assert len(repo.json("list")) == 6


@pytest.mark.parametrize(
    ("one", "other", "what"),
    [
        ("Cache the token for 5 minutes", "Cache the token for 15 minutes", "number"),
        ("Cache the token for 5 minutes", "Cache the token for 5 hours", "number"),
        ("Do cache the session token", "Don't cache the session token", "negation"),
        ("Skip it when ready is set", "Skip it when !ready is set", "negation"),
        (
            "Sessions are kept in Redis for speed",
            "Sessions are kept in Memcached for speed",
            "name",
        ),
        ("Call `close` on every handle", "Call `flush` on every handle", "name"),
        ("Pin the version in shop-api", "Pin the version in shop-web", "name"),
        ("Run migrations before the deploy", "Run migrations after the deploy", "opposite"),
        ("The parser is safe for threads", "The parser is unsafe for threads", "opposite"),
        ("Prefer tabs over spaces here", "Prefer spaces over tabs here", "changed places"),
    ],
)
def test_near_duplicates_that_may_disagree_are_told_apart(one, other, what):
    assert what in differences.find_difference(one, other) and what in differences.find_difference(
        other, one
    )


def test_case_and_punctuation_are_no_difference():
    one, other = "Webhooks arrive out of order!", "webhooks arrive out of order."
    assert differences.find_difference(one, other) is None and differences.contains(one, other)


def test_a_merge_keeps_every_wording_and_never_crosses_scopes_or_code(repo, load):
    repo.commit("code", {"a.py": "a = 1\n", "b.py": "b = 1\n"})
    other, same = (
        RETRY.replace("drops", "closes"),
        "This module is generated, so edit its template instead",
    )
    load(
        repo,
        RETRY,
        other,
        {"text": RETRY, "scope": "mine"},
        {"text": same, "on": "a.py"},
        {"text": same, "on": "b.py"},
    )
    repo.cairn("consolidate", "--apply")
    assert repo.texts() == [same, same, f"{other}\n\n{RETRY}", RETRY]


def test_private_memories_fold_into_a_shared_one_only_when_asked(repo, load):
    repo.commit("code", {"a.py": "def pay():\n    return 1\n"})
    lines = [
        {"id": f"note{n}", "text": f"Musing {n}", "scope": "mine", "type": "debug"}
        for n in range(4)
    ]
    load(repo, *lines[:3], {**lines[3], "on": "a.py::pay"})
    repo.commit("change", {"a.py": "def pay():\n    return 2\n"})
    [proposed] = repo.json("consolidate", "note0", "note1", "--summary", "Early musings")
    assert (proposed["applied"], proposed["into"], len(repo.texts())) == (False, None, 4)
    assert (
        "--scope shared"
        in repo.cairn("consolidate", "note0", "note1", "--summary", "Early", "--apply").stderr
    )
    assert repo.git("for-each-ref", "refs/cairn") == ""

    [done] = repo.json(
        "consolidate",
        "note2",
        "note3",
        "--summary",
        "Pay gives two",
        "--scope",
        "shared",
        "--apply",
    )
    folded = repo.json("show", done["into"])
    assert (folded["scope"], folded["type"], folded["drift"]) == ("shared", "debug", "fresh")
    assert repo.texts() == ["Early", "Pay gives two"]
    assert "Musing" not in json.dumps(records_in(repo, "refs/cairn/memories"))


def test_a_bad_fold_changes_nothing(repo):
    one = repo.remember("One")
    repo.cairn("consolidate", "--summary", "All", "--apply", code=2)
    repo.cairn("consolidate", one, "--scope", "shared", "--apply", code=2)
    repo.cairn("consolidate", one, "ffffffff", "--summary", "Both", "--apply", code=4)
    repo.cairn("consolidate", one, "--summary", "", "--apply", code=3)
    with Store.open(repo.path) as store:
        proposal = consolidate.fold(store, [one], "Folded")
        repo.cairn("revise", one, "One, revised")
        with pytest.raises(CairnError, match="changed in the meantime"):
            consolidate.apply(store, [proposal])
    assert repo.texts() == ["One, revised"]
