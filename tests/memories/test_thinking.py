from tests.schemas import records_in


def steps(reasoning):
    return [(one["n"], one["after"], one["fork"], one["text"]) for one in reasoning["thoughts"]]


def test_reasoning_forks_and_its_conclusion_becomes_a_decision(repo):
    started = repo.json("think", "start", "Which queue for the mailer?")["id"]
    repo.cairn("think", "add", started, "200 mails a minute")
    repo.cairn("think", "add", started, "-", stdin="RabbitMQ is one more service\n")
    repo.cairn("think", "fork", started, "SKIP LOCKED", "--from", "1", "--name", "Postgres")
    repo.cairn("think", "fork", started, "Or a cron job")
    repo.cairn("think", "add", started, "It holds 5,000 a minute", "--fork", "postgres")
    ended = repo.json(
        "think",
        "conclude",
        started[:5],
        "Queue mail in Postgres",
        "--fork",
        "postgres",
        "--tag",
        "mail",
    )
    assert steps(ended) == [
        (1, 0, "main", "200 mails a minute"),
        (2, 1, "main", "RabbitMQ is one more service"),
        (3, 1, "postgres", "SKIP LOCKED"),
        (4, 2, "fork-1", "Or a cron job"),
        (5, 3, "postgres", "It holds 5,000 a minute"),
        (6, 5, "postgres", "Queue mail in Postgres"),
    ]
    [decision] = repo.json("list")
    assert (decision["id"], decision["type"], decision["source"]) == (
        ended["decision"],
        "decision",
        f"think:{started}",
    )
    assert repo.json("think", "list", "--status", "concluded") == [ended]
    assert "3.  postgres · after 1\n    SKIP LOCKED" in repo.cairn("think", "show", started).stdout
    assert "is concluded" in repo.cairn("think", "add", started, "But", code=1).stderr
    assert sum(one["kind"] == "thought" for one in records_in(repo, "refs/cairn/memories")) == 7

    repo.cairn("think", "rm", started)
    assert (repo.json("think", "list"), repo.texts()) == ([], ["Queue mail in Postgres"])
    repo.cairn("think", "show", started, code=4)


def test_thoughts_that_two_clones_add_at_once_are_all_kept_and_numbered_alike(box, repo):
    started = repo.json("think", "start", "Why is the build slow?")["id"]
    clone = box.clone(repo, "clone")
    clone.git("fetch", "-q", "origin", "refs/cairn/*:refs/cairn-remotes/origin/*")
    repo.cairn("think", "add", started, "The cache is cold")
    clone.cairn("think", "add", started, "The linker is slow")
    for here, there in ((repo, clone), (clone, repo)):
        here.git("fetch", "-q", there.path, "refs/cairn/*:refs/cairn-remotes/origin/*")
    expected = [(1, 0, "main", "The cache is cold"), (2, 0, "main", "The linker is slow")]
    assert (
        steps(repo.json("think", "show", started))
        == steps(clone.json("think", "show", started))
        == expected
    )


def test_private_reasoning_stays_private_unless_its_decision_is_shared(repo):
    repo.cairn("scope", "add", "mine")
    started = repo.json("think", "start", "Is the vendor any good?", "--scope", "mine")["id"]
    repo.cairn("think", "add", started, "They never answer")
    repo.cairn("think", "conclude", started, "Build it ourselves", "--scope", "shared")
    assert [one["text"] for one in records_in(repo, "refs/cairn/memories")] == [
        "Build it ourselves"
    ]


def test_a_wrong_step_is_refused_with_the_choices(repo):
    started = repo.json("think", "start", "A goal")["id"]
    for args, code, cause in (
        (["add", started, "x", "--fork", "other"], 4, "use main"),
        (["fork", started, "x", "--from", "3"], 4, "no thought 3"),
        (["fork", started, "x", "--name", "main"], 1, "exists"),
        (["fork", started, "x", "--name", "a/b"], 2, "letters"),
        (["add", started, "password = hunter2hunter2"], 3, "secret"),
        (["conclude", started, ""], 3, "empty"),
        (["show", "ffffffff"], 4, "think list"),
    ):
        assert cause in repo.cairn("think", *args, code=code).stderr
    assert repo.json("think", "show", started)["thoughts"] == []


def test_a_private_decision_is_not_copied_into_a_shared_reasoning(repo):
    repo.cairn("scope", "add", "mine")
    started = repo.json("think", "start", "Is the vendor any good?")["id"]
    assert (
        repo.json("think", "conclude", started, "They are hopeless", "--scope", "mine")["status"]
        == "concluded"
    )
    assert repo.texts() == ["They are hopeless"]
    assert "hopeless" not in str(list(records_in(repo, "refs/cairn/memories")))
