import json
import subprocess

from git_cairn.text import estimate_tokens


def texts(repo, *args, **options):
    return [hit["text"] for hit in repo.json("recall", *args, **options)]


def test_recall_answers_for_the_branch_and_says_why_it_found_nothing(repo):
    def why(*args):
        done = repo.cairn("recall", *args)
        assert done.stdout == ""
        return done.stderr

    assert "nothing is stored yet" in why("queue")
    first = repo.remember("The queue is RabbitMQ", "--type", "decision")
    repo.git("switch", "-qc", "kafka")
    repo.commit("try kafka", {"kafka.txt": "x"})
    repo.cairn("revise", first, "The queue is Kafka")
    assert texts(repo, "which", "queue?") == ["The queue is Kafka"]
    assert texts(repo, "queue", "--at", "main") == ["The queue is RabbitMQ"]
    assert texts(repo, "rabbitmq") == []

    repo.git("switch", "-q", "main")
    assert "on other branches (written on kafka); add --all-branches" in why("kafka")
    assert texts(repo, "kafka", "--all-branches") == ["The queue is Kafka"]
    assert "without the filters" in why("queue", "--type", "rule")
    assert "without the filters" in why("queue", "--in", "docs")
    assert why("zebra") == "no match\n"
    shown = repo.cairn("recall", "queue", "--type", "decision").stdout
    assert shown == f"{first}  decision · just now · Test User\n    The queue is RabbitMQ\n"

    gone = repo.remember("Lint with flake8")
    repo.cairn("forget", gone)
    assert f"forgotten matches; see `git cairn show {gone}`" in why("flake8")


def test_a_contradicted_memory_ranks_lower_and_says_so_while_its_critic_stands(repo):
    old = repo.remember("Retry limit is 3")
    new = repo.remember(
        "Since the outage the retry limit has been 5", "--relates", f"contradicts:{old}"
    )
    hits = repo.json("recall", "retry limit")
    assert [(hit["id"], hit.get("contradicted_by")) for hit in hits] == [(new, None), (old, [new])]
    assert f"[contradicted by {new}]" in repo.cairn("recall", "retry limit").stdout
    repo.cairn("forget", new)
    assert "contradicted_by" not in repo.json("recall", "retry limit")[0]


def test_a_stale_memory_is_marked_and_gives_way_to_a_fresh_one(repo):
    repo.commit("code", {"pay.py": "def charge():\n    return 1\n"})
    anchored = repo.remember("Rounding is to cents", "--on", "pay.py")
    other = repo.remember("Rounding follows the rules of each country")
    assert [hit["id"] for hit in repo.json("recall", "rounding", "-k", "1")] == [anchored]
    assert [hit["id"] for hit in repo.json("recall", "pay.py")] == [anchored]
    repo.commit("change", {"pay.py": "def charge():\n    return 2\n"})
    assert [hit["id"] for hit in repo.json("recall", "rounding", "-n", "1")] == [other]
    assert [hit["drift"] for hit in repo.json("recall", "rounding")] == [None, "changed"]


def test_exact_and_regex_search_and_a_regex_that_would_never_end(repo):
    stored = ["Set max_conn=20 in prod", "Set MAX_CONN=200 in tests", "a" * 60 + "!"]
    for text in stored:
        repo.remember(text)
    assert texts(repo, "-F", "x_conn=20") == [stored[1], stored[0]]
    assert texts(repo, "--exact", "X_CONN") == [stored[1]]
    assert texts(repo, "-F", "max.conn") == []
    assert texts(repo, "-E", r"conn=\d{2}\b\W") == [stored[0]]
    assert "bad regex" in repo.cairn("recall", "-E", "(open", code=2).stderr
    assert "took too long" in repo.cairn("recall", "-E", "(a+)+$", code=1).stderr
    repo.cairn("recall", "-E", "-F", "a", code=2)


def test_a_budget_packs_what_fits_and_no_query_gives_the_newest(repo):
    stored = ["cache " * 300, "cache keys carry the tenant", "cache entries last an hour"]
    for text in stored:
        repo.remember(text)
    assert texts(repo, "cache")[0] == stored[0].strip()
    packed = repo.cairn("recall", "cache", "--budget", "60").stdout
    assert estimate_tokens(packed) <= 60 and stored[1] in packed and stored[2] in packed
    assert "no match fits in 5 tokens" in repo.cairn("recall", "cache", "--budget", "5").stderr
    newest = repo.json("recall", "-k", "2")
    assert [hit["text"] for hit in newest] == [stored[2], stored[1]] and "score" not in newest[0]


def test_stdin_is_answered_a_line_at_a_time_as_it_comes(repo):
    repo.remember("Deploys go out on Tuesdays")
    argv = ["git", "cairn", "recall", "--stdin", "--json"]
    with subprocess.Popen(
        argv, cwd=repo.path, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as talk:
        counts = []
        for line in (b"\xef\xbb\xbfdeploy\r\n", b"zebra \xff\n", b"tuesday\n"):
            talk.stdin.write(line)
            counts.append(len(json.loads(talk.stdout.readline())))
    assert (counts, talk.returncode) == ([1, 0, 1], 0)


def test_recall_works_outside_any_repository(box):
    box.remember("I prefer tabs")
    assert texts(box, "tab") == ["I prefer tabs"]
