"""Seeded walks over git and cairn, checked against a rebuild of the index and against git's own
ancestry.
"""

import random
import shutil

import pytest

from git_cairn.memories import forget, selection
from git_cairn.memories.draft import Draft
from git_cairn.memories.remember import remember
from git_cairn.memories.revise import revise
from git_cairn.recall.query import Query
from git_cairn.recall.search import recall
from git_cairn.records.format import encode_record
from git_cairn.store.entries import Filters
from git_cairn.store.ledger.locations import MEMORIES, OWN, Ledger
from git_cairn.store.store import Store
from tests.sandbox import Repo
from tests.schemas import records_in

WORDS = ["cache", "retry", "socket", "parser", "queue", "token"]


def walk(repo, seed, steps=30):
    dice, branches = random.Random(seed), ["main"]
    for n in range(steps):
        act = dice.choice(
            [
                "remember",
                "remember",
                "revise",
                "revise",
                "forget",
                "unforget",
                "branch",
                "switch",
                "merge",
            ]
        )
        if act == "branch":
            branches.append(f"b{n}")
            repo.git("switch", "-qc", branches[-1])
        elif act == "switch":
            repo.git("switch", "-q", dice.choice(branches))
        elif act == "merge":
            repo.git("merge", "-q", "--no-edit", dice.choice(branches))
        else:
            repo.commit(f"step {n}", {f"f{n}": str(n)})
            with Store.open(str(repo.path)) as store:
                ids = [
                    entry.id
                    for entry in selection.list_memories(
                        store, store.view, Filters(forgotten=act == "unforget")
                    )
                ]
                draft = Draft(f"{n} {' '.join(dice.sample(WORDS, 3))}", on=())
                if act == "remember" or not ids:
                    remember(store, draft._replace(everywhere=dice.random() < 0.2))
                elif act == "revise":
                    revise(store, dice.choice(ids), draft)
                else:
                    getattr(forget, act)(store, [dice.choice(ids)])
    return branches


def state(repo, branches):
    with Store.open(str(repo.path)) as store:
        views = [store.view, store.view_everything(), *map(store.view_at, branches)]
        listed = [
            [entry.as_json() for entry in selection.list_memories(store, view, Filters())]
            for view in views
        ]
        return listed, [
            [entry.as_json() for entry in recall(store, store.view, Query(word, 50))]
            for word in WORDS
        ]


@pytest.mark.parametrize("seed", range(4))
def test_the_index_equals_a_rebuild_and_any_order_of_merging(box, repo, seed):
    branches = walk(repo, seed)
    expected = state(repo, branches)
    assert expected[0][1]

    shutil.rmtree(repo.path / ".git/cairn/index")
    assert state(repo, branches) == expected

    records = [encode_record(body) for body in records_in(repo, OWN + MEMORIES)]
    random.Random(seed).shuffle(records)
    other = Repo(
        shutil.copytree(repo.path, box.path / "other", ignore=shutil.ignore_patterns("cairn"))
    )
    for start in range(0, len(records), 3):
        with Store.open(str(other.path)) as store:
            store.index.add(Ledger("shared", OWN + MEMORIES), records[start : start + 3])
            recall(store, store.view, Query("cache"))
    assert state(other, branches) == expected


@pytest.mark.parametrize("seed", range(4, 6))
def test_a_record_is_visible_exactly_where_its_commit_is_an_ancestor(repo, seed):
    branches = walk(repo, seed)
    commits = {
        body["commit"]["id"] for body in records_in(repo, OWN + MEMORIES) if "commit" in body
    }
    assert commits
    for branch in branches:
        repo.git("switch", "-q", branch)
        with Store.open(str(repo.path)) as store:
            seen = {commit for commit in commits if store.view.sees(commit, None)}
        assert seen == commits.intersection(repo.git("rev-list", "HEAD").split())
