import random

import numpy as np
import pytest

from git_cairn.insights import clusters, density
from git_cairn.insights import topics as topics_module
from git_cairn.store.store import Store
from tests.tiny_model import TOPICS, tiny_model

SUBJECTS = [topic.split() for topic in TOPICS[1:4]]


def notes(each):
    dice = random.Random(1)
    return [
        [f"{' '.join(dice.sample(words, 4))} n{t}x{n}" for n in range(each)]
        for t, words in enumerate(SUBJECTS)
    ]


@pytest.mark.parametrize("vectors", ["model", "words"])
def test_topics_have_a_label_their_members_and_their_stale_share(repo, load, tmp_path, vectors):
    repo.env["CAIRN_MODEL"] = tiny_model(tmp_path / "model") if vectors == "model" else "none"
    repo.commit("code", {"db.py": "size = 1\n"})
    database, *others = notes(8)
    load(
        repo,
        *({"text": text, "on": "db.py"} for text in database[:2]),
        *database[2:],
        *others[0],
        *others[1],
    )
    repo.commit("change", {"db.py": "size = 2\n"})

    found = repo.json("insights", "--min-size", "5")
    assert (found["memories"], found["stale"], found["vectors"]) == (24, 2, vectors)
    topics = {
        frozenset(one["text"] for one in topic["members"]): topic for topic in found["topics"]
    }
    assert topics.keys() == set(map(frozenset, (database, *others)))
    topic = topics[frozenset(database)]
    assert set(topic["label"].split(", ")) <= set(SUBJECTS[0])
    assert (topic["size"], topic["stale"], topic["stale_share"]) == (8, 2, 0.25)
    assert (
        "2 stale (25%)" in repo.cairn("insights", "--min-size", "5", "--topic", topic["id"]).stdout
    )

    repo.git("revert", "--no-edit", "HEAD")
    assert repo.json("insights", "--min-size", "5")["stale"] == 0
    repo.cairn("forget", topic["members"][0]["id"])
    assert sorted(one["size"] for one in repo.json("insights", "--min-size", "5")["topics"]) == [
        7,
        8,
        8,
    ]


@pytest.mark.parametrize(
    "texts", [[], ["One"], ["?", "!", "…"], ["Alpha", "Bravo", "Charlie", "Delta"]]
)
def test_too_little_to_group_gives_no_topics(repo, load, texts):
    load(repo, *texts)
    found = repo.json("insights")
    assert (found["topics"], len(found["unclustered"])) == ([], len(texts))


def test_a_single_subject_is_one_topic_without_its_strays():
    texts = ["cache keys expire hourly"] * 4 + ["lunch is at noon"]
    assert [sorted(one.members) for one in clusters.find_clusters(texts, None, 3)] == [[0, 1, 2, 3]]


def test_texts_beyond_the_sample_join_their_topics(monkeypatch):
    monkeypatch.setattr(clusters, "MAX_SAMPLE", 90)
    found = clusters.find_clusters([text for topic in notes(60) for text in topic], None, 18)
    assert sorted(tuple({place // 60 for place in one.members}) for one in found) == [
        (0,),
        (1,),
        (2,),
    ]
    assert sum(len(one.members) for one in found) > 140


def test_a_subject_too_small_to_be_a_topic_joins_no_other():
    small, *others = notes(25)
    found = clusters.find_clusters([*others[0], *others[1], *small[:10]], None, 13)
    assert sorted(tuple({place // 25 for place in one.members}) for one in found) == [(0,), (1,)]


def test_a_text_gives_the_same_keywords_however_its_words_are_spaced():
    texts = ["the retry_budget of uploads", "uploads: retry/budget", "retry budget, uploads", "?"]
    [cluster] = clusters.find_clusters(texts, None, 3)
    assert sorted(cluster.members) == [0, 1, 2]
    assert set(cluster.keywords[:3]) == {"retry", "budget", "uploads"}


def test_dense_groups_of_unlike_spread_are_found_and_a_stray_is_left_out():
    dice = np.random.default_rng(0)
    tight = dice.normal([1, 0, 0], 0.01, (30, 3))
    loose = dice.normal([0, 1, 0], 0.08, (30, 3))
    points = np.vstack([tight, loose, [[-1, -1, 0]]]).astype(np.float32)
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    groups = density.find_dense_groups(points, min_size=16, neighbour_count=5)
    assert sorted(sorted(group.members) for group in groups) == [
        list(range(30)),
        list(range(30, 60)),
    ]


def test_topics_made_while_vectors_are_missing_are_not_kept_as_the_models(
    repo, load, tmp_path, monkeypatch
):
    repo.env["CAIRN_MODEL"] = tiny_model(tmp_path / "model")
    monkeypatch.setenv("CAIRN_MODEL", repo.env["CAIRN_MODEL"])
    load(repo, *notes(6)[0])

    with Store.open(str(repo.path)) as store:
        with monkeypatch.context() as patch:
            patch.setattr(topics_module, "load_unit_vectors", lambda store, memories: None)
            early = [topics_module.compute_insights(store, store.view).vectors for _ in range(2)]
        later = topics_module.compute_insights(store, store.view).vectors

    assert (early, later) == (["words", "words"], "model")
