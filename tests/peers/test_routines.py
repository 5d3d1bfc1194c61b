import json
import signal
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from git_cairn.routines import stamps
from git_cairn.store import failures
from tests.peers.stand_ins import after, eventually, is_gone

DAYS = OLDEST, MIDDLE, YESTERDAY = [
    str(datetime.now(UTC).date() - timedelta(days=n)) for n in (3, 2, 1)
]


@pytest.fixture(autouse=True)
def prompt(home, programs):
    programs.add("claude", "begin(); end(given)")
    (home / "prompt.md").write_text("Review {{DAY}}")
    return home / "prompt.md"


def add(repo, *flags, **options):
    return repo.cairn(
        "routine",
        "add",
        "r",
        "--agent",
        "claude",
        "--prompt-file",
        "~/prompt.md",
        *flags,
        **options,
    )


def run(repo, *flags, **options):
    return [
        (one["day"], one["state"]) for one in repo.json("routine", "run", "r", *flags, **options)
    ]


def states(repo, name="r"):
    return [day["state"] for day in repo.json("routine", "status", name)["days"]]


def python(code, *args):
    return json.dumps([sys.executable, "-S", "-c", f"import os, sys; {code}", *args])


def test_each_day_runs_once_oldest_first_and_keeps_what_it_did(repo, programs, prompt, home):
    prompt.write_text('{{ DAY }} {{OUT}} {{DIGEST_DIR}} \\{{DAY}} {{"a": 1}}')
    prepare = python("print(sys.argv[1:], os.environ['TZ'])", "{{DAY}}; $HOME", "*")
    validate = json.dumps(["cp", "{{ATTEMPT_DIR}}/answer.md", "{{OUT}}/{{DAY}}.md"])
    add(
        repo,
        "--output",
        "OUT=~/out {{DAY}}",
        "--prepare",
        prepare,
        "--validate",
        validate,
        "--directory",
        "~",
    )

    assert [plan["day"] for plan in repo.json("routine", "run", "r", "--dry-run")] == DAYS
    assert not (home / ".local").exists() and not programs.calls("claude")
    assert run(repo, env={"TZ": "Asia/Tokyo"}) == [(day, "done") for day in DAYS]
    assert run(repo) == [] and run(repo, "--day", MIDDLE) == []
    assert run(repo, "--day", MIDDLE, "--force") == [(MIDDLE, "done")]

    status = repo.json("routine", "status", "r")
    folder, out = Path(status["days"][0]["attempts"][0]["folder"]), home / "out {{DAY}}"
    rendered = f'{OLDEST} {out} {folder}/digest {{{{DAY}}}} {{{{"a": 1}}}}'
    assert (
        (folder / "prompt.md").read_text() == (out / f"{OLDEST}.md").read_text().strip() == rendered
    )
    assert (folder / "prepare.log").read_text() == f"['{OLDEST}; $HOME', '*'] UTC\n"
    assert (
        json.loads((folder / "arguments.json").read_text())["invoke"][1:]
        == programs.calls("claude")[0]["args"]
    )
    assert programs.calls("claude")[0]["cwd"] == str(home)
    assert status["cost_usd"] == 1 and status["log_tail"][-1].endswith(f"{MIDDLE}  done  $0.25")


def test_a_run_stops_at_its_first_failure_and_a_day_gets_three_attempts(repo):
    add(
        repo,
        "--catch-up",
        "2",
        "--prepare",
        python(f"sys.exit('no luck' if sys.argv[1] == '{MIDDLE}' else 3)", "{{DAY}}"),
    )

    assert (
        "2 of 3 attempts left: it exited with 1 (no luck)"
        in repo.cairn("routine", "run", "r", code=1).stderr
    )
    assert "no luck" in failures.load_last(str(repo.path / ".git/cairn"), "routine").cause
    add(repo, "--catch-up", "1")
    assert run(repo, code=1) == [(MIDDLE, "failed")]
    assert "given up" in repo.cairn("routine", "run", "r", code=1).stderr
    assert run(repo) == [(YESTERDAY, "empty")]
    assert states(repo) == ["abandoned", "empty"] and not failures.load_last(
        str(repo.path / ".git/cairn"), "routine"
    )
    assert run(repo, "--day", MIDDLE, "--force", code=1) == [(MIDDLE, "failed")]


def test_exit_3_from_validate_means_empty_only_where_the_routine_says_so(repo):
    add(repo, "--catch-up", "1", "--validate", python("sys.exit(3)"))
    assert run(repo, code=1) == [(YESTERDAY, "failed")]

    add(repo, "--validate-empty")
    assert run(repo) == [(YESTERDAY, "empty")]


def test_a_days_attempts_share_its_budget(repo, programs):
    add(repo, "--catch-up", "1", "--budget", "$0.40", "--validate", python("sys.exit(1)"))

    errors = [repo.cairn("routine", "run", "r", code=1).stderr for _ in range(3)]

    assert [after(call["args"], "--max-budget-usd") for call in programs.calls("claude")] == [
        "0.4",
        "0.15",
    ]
    assert "budget of $0.4 is spent" in errors[2]


def test_a_trial_of_today_leaves_no_stamp(repo):
    add(repo, "--catch-up", "1", "--prepare", python("sys.exit(3)"))

    assert [state for _, state in run(repo, "--day", "today")] == ["empty"]
    assert states(repo) == ["pending", "pending"]
    assert (
        "has not begun" in repo.cairn("routine", "run", "r", "--day", "2999-01-01", code=2).stderr
    )


def test_an_unknown_variable_exits_2_before_anything_runs(repo, programs, prompt):
    programs.add("step", "pass")
    add(repo, "--prepare", '["step"]')
    assert (
        "validate: there is no variable {{OUT}}"
        in add(repo, "--validate", '["x", "{{OUT}}"]', code=2).stderr
    )
    prompt.write_text("Fine\n{{day}}")

    assert (
        "line 2: there is no variable {{day}}" in repo.cairn("routine", "run", "r", code=2).stderr
    )
    assert not programs.calls("step") and states(repo) == ["pending"] * 3


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--prepare", "make 'a b'"], """'["make", "a b"]'"""),
        (["--prepare", '["make", 1]'], "JSON list of strings"),
        (["--catch-up", "31"], "from 1 to 30"),
        (["--catch-up", "0"], "from 1 to 30"),
        (["--time", "25:00"], "time of day"),
        (["--budget", "nan"], "US dollars"),
        (["--budget", "1", "--agent", "codex"], "cannot keep to a budget"),
        (["--output", "DAY=x"], "is taken"),
        (["--output", "reports"], "NAME=FOLDER"),
        (["--source", "slack"], "use all, claude"),
        (["--profile", "loose"], "no profile"),
        (["--agent", "hal"], "needs an agent"),
        (["--prompt-file", "absent"], "is not a file"),
    ],
)
def test_a_bad_definition_is_refused_and_nothing_is_written(repo, flags, message):
    assert message in add(repo, *flags, code=2).stderr
    assert "routine" not in repo.git("config", "--list")


def test_routines_come_from_git_config_alone(repo):
    repo.commit(
        "x",
        {
            ".cairnconfig": (
                '[cairn "routine.x"]\nagent = claude\n[cairn "routine.r"]\nprepare = ["x"]\n'
            )
        },
    )
    add(repo, "--time", "7:30 PM", "--model", "opus")
    changed = repo.json("routine", "add", "R", "--model", "")

    assert (changed["time"], changed["model"], changed["prepare"]) == ("19:30", None, [])
    repo.cairn("routine", "run", "x", code=4)
    repo.cairn("routine", "add", "../x", code=2)
    repo.git("config", "cairn.routine.r.validator", "[]")
    assert "validator means nothing" in repo.cairn("routine", "list").stdout
    repo.cairn("routine", "rm", "r")
    assert [one["name"] for one in repo.json("routine", "list")] == ["journal", "upkeep"]


def test_a_missing_agent_costs_no_attempt(repo):
    add(repo, "--agent", "codex")

    assert "`codex` is not on PATH" in repo.cairn("routine", "run", "r", code=1).stderr
    assert states(repo) == ["pending"] * 3


def test_a_peer_cannot_run_a_routine(repo, programs):
    programs.add("claude", 'begin(); end(subprocess.getoutput("git cairn routine run r"))')
    add(repo)

    assert (
        "a peer cannot run"
        in repo.cairn("invoke", "claude", "--prompt", "Run it", "--profile", "full").stdout
    )
    assert len(programs.calls("claude")) == 1


@pytest.mark.parametrize(
    ("how", "state"), [(signal.SIGTERM, "pending"), (signal.SIGKILL, "failed")]
)
def test_one_run_at_a_time_and_one_that_is_cut_off_leaves_no_agent_behind(
    repo, programs, how, state
):
    programs.add("claude", "begin(); say(str(os.getpid())); time.sleep(300)")
    add(repo, "--catch-up", "1")
    with subprocess.Popen(["git-cairn", "routine", "run", "r"], cwd=repo.path) as first:
        agent = eventually(
            lambda: programs.calls("claude") and repo.json("invoke", "status")["answer"]
        )
        assert "running already" in repo.cairn("routine", "run", "r", code=1).stderr
        assert states(repo) == ["running"]
        first.send_signal(how)

    assert states(repo) == [state]
    programs.add("claude")
    assert run(repo) == [(YESTERDAY, "done")] and is_gone(int(agent))


def test_the_timeout_ends_a_step(repo):
    add(repo, "--timeout", "1", "--prepare", '["sleep", "300"]')

    assert (
        "failed in prepare, 2 of 3 attempts left: the timeout of 1s"
        in repo.cairn("routine", "run", "r", code=1).stderr
    )


def converse(home, repo, day):
    line = {
        "type": "user",
        "sessionId": "s1",
        "cwd": str(repo.path),
        "timestamp": f"{day}T23:30:00Z",
    }
    folder = home / ".claude/projects" / "".join(c if c.isalnum() else "-" for c in str(repo.path))
    folder.mkdir(parents=True)
    (folder / "s1.jsonl").write_text(
        json.dumps({**line, "message": {"role": "user", "content": "Drop Redis"}}) + "\n"
    )


JOURNALIST = """
import glob, re
digests = glob.glob(re.search(r"files in (.*) are", given)[1] + "/*.md")
assert "Drop Redis" in open(digests[0]).read()
proposal = {"text": "We dropped Redis", "type": "Decision", "scope": "shared",
            "pinned": True, "id": "abcd1234"}
begin(); end(f"Here [1] it is:\\n```json\\n{json.dumps([proposal])}\\n```")
"""


def test_the_journal_proposes_private_memories_and_does_not_feed_on_itself(
    repo, programs, home, monkeypatch
):
    programs.add("claude", JOURNALIST)
    converse(home, repo, YESTERDAY)

    repo.cairn("routine", "run", "journal", env={"TZ": "Asia/Tokyo"})

    assert states(repo, "journal") == ["empty", "empty", "done"]
    [memory] = repo.json("list")
    assert [memory[key] for key in ("scope", "type", "tags", "pinned")] == [
        "journal",
        "decision",
        ["proposed"],
        False,
    ]
    assert "Redis" not in repo.git("log", "-p", "--all", "--notes=*")
    tomorrow = datetime.now(UTC).date() + timedelta(days=1)
    monkeypatch.setattr(stamps, "_get_today", lambda: tomorrow)
    assert [one["state"] for one in repo.json("routine", "run", "journal")] == ["empty"]


@pytest.mark.parametrize(
    ("answer", "code"), [("[]", 0), ("Nothing today.", 3), ('[{"text": "a"}, "b"]', 3)]
)
def test_an_answer_that_is_not_all_proposals_writes_none(repo, answer, code):
    repo.write({"answer.md": answer})

    repo.cairn("routine", "propose", "answer.md", code=code)
    repo.cairn("routine", "propose", "answer.md", "--scope", "Main", code=2)

    assert repo.json("list") == []


def test_the_upkeep_imports_and_syncs_and_goes_on_past_a_failure(repo, origin, programs, home):
    converse(home, repo, YESTERDAY)
    repo.cairn("remember", "Deploy on Tuesdays")

    repo.cairn("routine", "run", "upkeep")

    assert [one["id"] for one in repo.json("session", "list")] == ["claude:s1"]
    assert "refs/cairn/memories" in origin.git("for-each-ref") and not programs.calls("claude")
    repo.git("remote", "set-url", "origin", str(home / "absent"))
    chores = repo.json("routine", "run", "upkeep", code=1)
    assert [chore["state"] for chore in chores] == ["done", "failed", "done"]


def test_a_run_that_passes_over_an_abandoned_day_says_so(repo):
    add(repo, "--prepare", '["test", "a", "=", "b"]', "--catch-up", "1")
    for _ in range(stamps.MAX_ATTEMPTS):
        run(repo, code=1)
    assert f"{YESTERDAY} failed and was given up" in repo.cairn("routine", "run", "r").stderr


def test_a_definition_is_read_as_people_type_it_or_the_cause_is_named(repo):
    assert [
        json.loads(add(repo, "--timeout", typed, "--json").stdout)["timeout"]
        for typed in ("1h30m", "1m 5s")
    ] == [
        5400,
        65,
    ]
    add(repo, "--timeout", "1h30", code=2)
    repo.git("config", "cairn.routine.Daily.agent", "claude")
    assert (
        "--rename-section cairn.routine.Daily"
        in repo.cairn("routine", "run", "Daily", code=2).stderr
    )
