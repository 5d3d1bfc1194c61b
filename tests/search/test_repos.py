import json
import shutil

import pytest

from tests.schemas import records_in


@pytest.fixture
def pair(box):
    made = [box.init(name) for name in ("src/api", "src/team/web")]
    for repo in made:
        repo.commit(
            "start", {"shared.py": "def send():\n    return 1\n", f"{repo.path.name}.py": "x = 1\n"}
        )
    box.cairn("repo", "add", "src")
    return made


def found(repo, *args, **options):
    return [(one["repo"], one["text"]) for one in repo.json("recall", *args, **options)]


def test_repositories_are_found_under_a_folder_and_named_once(box, pair):
    api, web = pair
    api.git("worktree", "add", "-q", box.path / "src/a-worktree")
    box.init("src/other/api")
    box.init("src/node_modules/dependency")
    assert [(one["name"], one["added"]) for one in box.json("repo", "add", "src")] == [
        ("api", False),
        ("other-api", True),
        ("web", False),
    ]
    web.cairn("repo", "add", "--name", "site")
    assert "another repository" in api.cairn("repo", "add", "--name", "SITE", code=1).stderr
    box.cairn("repo", "rm", "other-api")
    assert [(one["name"], one["path"]) for one in box.json("repo", "list")] == [
        ("api", str(api.path)),
        ("site", str(web.path)),
    ]
    box.write({"empty/file": ""})
    assert "no repository" in box.cairn("repo", "add", "empty", code=1).stderr
    assert "use api, site" in box.cairn("repo", "rm", "web", code=4).stderr


def test_recall_spans_repositories_ranks_across_them_and_keeps_them_apart(box, pair):
    api, web = pair
    best, weak, mine = (
        "Webhook retries back off exponentially",
        "The webhook page is blue",
        "I review retries first",
    )
    web.remember(best, "--tag", "net")
    api.remember(weak)
    api.remember(mine, "--scope", "personal")

    everywhere = found(api, "webhook retries back off", "--all-repos")
    assert everywhere[0] == ("web", best) and set(everywhere[1:]) == {("api", weak), (None, mine)}
    assert len(everywhere) == 3 and found(box, "webhook retries back off") == everywhere
    assert (
        found(box, "webhook", cwd="src/team")
        == found(api, "webhook", "--repo", "web")
        == [("web", best)]
    )
    assert (
        found(box, "webhook", "--tag", "net")
        == found(box, "webhook retries", "-k", "1")
        == [("web", best)]
    )
    assert [one["text"] for one in api.json("recall", "webhook")] == [weak]
    assert box.cairn("recall", "blue").stdout.startswith("api  ")
    answers = box.cairn("recall", "--stdin", "--json", stdin="blue\nzebra\n").stdout.splitlines()
    assert [len(json.loads(line)) for line in answers] == [1, 0]

    web.cairn("mode", "off")
    assert found(box, "webhook", env={"CAIRN_AGENT": "claude"}) == [("api", weak)]
    shutil.rmtree(web.path)
    assert "left out web" in box.cairn("recall", "webhook").stderr
    assert "repo rm web" in api.cairn("recall", "webhook", "--repo", "web", code=1).stderr


def test_a_memory_moves_with_its_author_and_the_anchors_that_fit(pair):
    api, web = pair
    flags = ("--on", "shared.py::send", "--on", "api.py", "--type", "decision")
    written = api.json(
        "remember", "Sending is fire and forget", *flags, env={"GIT_AUTHOR_NAME": "Another"}
    )
    moved = api.json("repo", "move", written["id"], "web")
    assert (moved["repo"], moved["dropped_anchors"], moved["drift"]) == ("web", ["api.py"], "fresh")
    [there] = web.json("list")
    assert all(there[key] == written[key] for key in ("id", "text", "type", "author", "created"))
    assert api.texts() == [] and there["commit"] == web.git("rev-parse", "HEAD")

    assert "already" in web.cairn("repo", "move", written["id"], "web", code=1).stderr
    web.cairn("repo", "move", written["id"], "api")
    assert (api.texts(), web.texts()) == (["Sending is fire and forget"], [])


def test_a_move_shares_nothing_private_overwrites_nothing_and_loses_nothing(pair, load):
    api, web = pair
    load(
        api,
        {"id": "0001", "text": "A hunch", "scope": "mine"},
        {"id": "0002", "text": "Ask ACME-77"},
    )
    load(web, {"id": "0001", "text": "Theirs", "ts": "2020-01-01"})
    assert api.json("repo", "move", "0001", "web")["scope"] == "mine"
    assert [one["text"] for one in records_in(web, "refs/cairn/memories")] == ["Theirs"]
    web.git("config", "cairn.secret.pattern", r"ACME-\d+")
    api.cairn("repo", "move", "0002", "web", code=3)
    assert (api.texts(), web.texts()) == (["Ask ACME-77"], ["A hunch", "Theirs"])


def test_two_listed_work_trees_of_one_repository_give_each_memory_once(repo):
    repo.remember("Uploads retry three times")
    repo.git("worktree", "add", "-q", "../second")
    repo.cairn("repo", "add", ".", "../second")
    assert len(repo.json("recall", "uploads", "--all-repos")) == 1
