import pytest

from git_cairn.handoffs import removal
from git_cairn.sync import exchange
from tests.handoffs.desk import changes, choose, document, opened, resume, save, titles


@pytest.fixture
def mate(box, origin):
    clone = box.clone(origin, "mate")
    clone.git("config", "user.email", "mate@example.com")
    return clone


def sync(*repos):
    for repo in repos:
        with opened(repo) as store:
            exchange.sync(store)


def remove(repo, name):
    with opened(repo) as store:
        removal.remove(store, removal.find_matching(store, [name]))


def test_it_is_published_once_its_branch_is_and_a_private_one_never(repo, origin, mate):
    repo.git("switch", "-qc", "feature")
    save(repo, document("Shared"))
    save(repo, document("Private"), task="P", private=True)
    resume(repo, "P", peek=False)
    save(repo, document("Thought better of"), task="R")
    remove(repo, "R")
    sync(repo, mate)
    assert titles(mate) == []
    repo.git("push", "-q", "origin", "feature")
    sync(repo, mate)
    assert titles(mate) == ["Shared"]
    assert (
        origin.git(
            "grep",
            "-l",
            "-e",
            "Private",
            "-e",
            "private",
            "-e",
            "better",
            "refs/cairn/handoffs",
            code=1,
        )
        == ""
    )
    assert repo.git("grep", "-il", "private", "refs/cairn/handoffs", code=1) == ""
    mate.git("fetch", "-q")
    mate.git("switch", "-q", "feature")
    resume(mate, choose(mate, any_branch=True).id, peek=False)
    sync(mate, repo)
    assert titles(repo, status="resumed", branch="feature") == ["Private", "Shared"]


def test_it_follows_its_commit_when_that_is_pushed_under_another_name(repo, mate):
    repo.git("switch", "-qc", "local")
    repo.commit("Work", {"a": "1"})
    save(repo)
    repo.git("push", "-q", "origin", "local:other")
    sync(repo, mate)
    assert titles(mate) == ["Retry uploads"]


def test_push_publishes_at_once_and_names_the_work_that_stays(repo, mate):
    repo.git("switch", "-qc", "feature")
    repo.commit("Half of it", {"a.py": "1"})
    repo.write({"b.py": "2"})
    said = repo.cairn(
        "handoff", "save", "--push", "--no-gh", "--task", "T", stdin=document()
    ).stderr
    assert (
        "1 commit not pushed: " in said
        and "Half of it" in said
        and "b.py" in said
        and "published to origin" in said
    )
    sync(mate)
    assert set(changes(mate, "T")) == {"!branch", "!missing-commit", "!missing-work"}


def test_a_push_that_fails_keeps_the_handoff_for_the_next_sync(repo, origin, mate):
    repo.git("switch", "-qc", "feature")
    away = origin.path.rename(origin.path.with_name("away"))
    failed = repo.cairn("handoff", "save", "--push", "--no-gh", stdin=document(), code=1)
    assert failed.stdout.startswith("saved ") and "not published" in failed.stderr
    away.rename(origin.path)
    sync(repo, mate)
    assert titles(mate) == ["Retry uploads"]


def test_the_team_keeps_the_old_one_until_its_replacement_may_go(repo, mate):
    save(repo, document("First"), task="T")
    sync(repo)
    save(repo, document("Private"), task="T", private=True)
    repo.git("switch", "-qc", "feature")
    save(repo, document("Unpushed"), task="T")
    sync(repo, mate)
    assert (titles(repo), titles(mate)) == (["Unpushed"], ["First"])
    save(repo, document("Pushed"), task="T", push=True)
    sync(repo, mate)
    assert (titles(mate), choose(mate, "T").rivals) == (["Pushed"], ())
    save(repo, document("Unpushed again"), task="T")
    remove(repo, "T")
    sync(repo, mate)
    assert titles(mate) == []


def test_two_clones_that_save_one_task_at_once_lose_neither(repo, mate):
    ours, theirs = (
        save(repo, document("Ours"), task="UP-12"),
        save(mate, document("Theirs"), task="up-12"),
    )
    sync(repo, mate, repo)
    assert titles(repo) == titles(mate) == ["Theirs"]
    assert f"git cairn handoff show {ours.id}" in repo.cairn("handoff", "show", "UP-12").stdout
    assert [(one.id, one.title) for one in choose(mate, ours.id).rivals] == [(theirs.id, "Theirs")]
    assert ours.id in changes(mate)["!conflict"][0]
    save(repo, document("Both"), task="UP-12")
    sync(repo, mate)
    assert (titles(mate), choose(mate).rivals) == (["Both"], ())


def test_a_renamed_branch_keeps_its_handoff_until_the_next_save_replaces_it(repo, mate):
    repo.git("switch", "-qc", "draft")
    save(repo, document("First"), push=True)
    sync(repo)
    repo.git("branch", "-m", "retries")
    assert titles(repo, branch="retries") == ["First"] and changes(repo) == {}
    assert "Add backoff" in repo.cairn("context").stdout
    repo.git("branch", "draft")
    assert titles(repo, branch="retries") == []
    repo.git("branch", "-d", "draft")
    save(repo, document("Second"), push=True)
    sync(repo, mate)
    assert titles(repo) == titles(mate) == ["Second"]
