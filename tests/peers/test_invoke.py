import json
import os
import signal
import subprocess
from pathlib import Path

import psutil
import pytest

from git_cairn.routines import purge
from tests.peers.stand_ins import after, eventually, is_gone

CALLER = {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "caller-1"}
# It ignores SIGTERM, as does a child in its group; another child has left the group.
STUBBORN = """
stays = subprocess.Popen(["sleep", "300"],
                         preexec_fn=lambda: signal.signal(signal.SIGTERM, signal.SIG_IGN))
left = subprocess.Popen(["sleep", "300"], start_new_session=True)
signal.signal(signal.SIGTERM, signal.SIG_IGN)
begin(); say(f"so far {os.getpid()} {stays.pid} {left.pid}"); time.sleep(300)
"""


def ask(repo, *flags, agent="claude", prompt="Is it safe?", **options):
    return repo.cairn("invoke", agent, "--prompt", prompt, *flags, **options)


def status(repo, *args):
    return repo.json("invoke", "status", *args)


def pids_in(answer):
    return [int(word) for word in answer.split()[2:]]


def test_a_round_goes_out_with_memories_and_comes_back_as_a_session_of_its_caller(
    repo, programs, tmp_path
):
    programs.add(
        "claude",
        'begin(); call("1", "git log"); call("2", "make", "boom", True); end("Use a zeppelin.")',
    )
    memory = repo.json("remember", "Upload retries use exponential backoff with jitter")["id"]
    transcript = {
        "type": "user",
        "sessionId": "caller-1",
        "message": {"role": "user", "content": "Ask a peer"},
    }
    (tmp_path / "caller-1.jsonl").write_text(json.dumps(transcript) + "\n")
    repo.cairn("session", "import", tmp_path / "caller-1.jsonl", "--agent", "claude")

    done = ask(
        repo,
        "--json",
        prompt="Should upload retries keep their exponential backoff and jitter?",
        env=CALLER,
    )

    result, [given] = json.loads(done.stdout), programs.calls("claude")
    assert done.stdout.count("\n") == 1
    assert (result["state"], result["answer"], result["cost_usd"]) == (
        "done",
        "Use a zeppelin.",
        0.25,
    )
    assert result["argv"] == [str(programs.folder / "claude"), *given["args"]]
    assert result["memories"] == [memory] and "| Upload retries use" in given["stdin"]
    assert (
        given["env"]["CAIRN_SESSION"] == result["session"]
        and "CLAUDE_CODE_SESSION_ID" not in given["env"]
    )
    stored = repo.json("session", "show", result["session"])
    assert stored["parent"] == "claude:caller-1"
    assert Path(status(repo)["log"]).parent.stat().st_mode & 0o077 == 0
    assert "Upload retries use" not in json.dumps(stored["frames"])
    assert result["session"] in json.dumps(
        repo.json("session", "show", "claude:caller-1")["children"]
    )
    assert [hit["id"] for hit in repo.json("recall", "zeppelin")] == [result["session"]]
    assert repo.cairn("invoke", "tail").stdout.splitlines() == [
        "1.1    $ git log",
        "1.2    $ make  (failed)",
    ]
    assert [step["n"] for step in repo.json("invoke", "tail", "-n", "1")] == [2]


def test_the_prompt_arrives_whole_on_stdin_and_no_shell_reads_it(repo, programs):
    programs.add("claude", r'begin(); end("\x1b]0;title\x07\x1b[31mred")')
    prompt = '--version; $(cp README.md pwned) `cp README.md pwned` "é" \'\n' + "long " * 100_000
    repo.cairn("remember", "The version is pwned long ago in README.md")
    repo.write({"ask.md": b"\xef\xbb\xbf" + prompt.replace("\n", "\r\n").encode()})

    assert (
        repo.cairn("invoke", "claude", "--prompt-file", "ask.md", "--no-context").stdout == "red\n"
    )

    [given] = programs.calls("claude")
    assert given["stdin"] == prompt
    assert "pwned" not in " ".join(given["args"]) and not (repo.path / "pwned").exists()


def test_a_resumed_thread_keeps_its_owner_its_choices_and_its_log(repo, programs):
    programs.add(
        "claude", 'begin(); call("1", "echo " + given); end(given); sys.stdout.write("half a line")'
    )
    first = json.loads(
        ask(
            repo, "--owner", "audit", "--model", "opus", "--profile", "edit", "--json", prompt="one"
        ).stdout
    )
    thread = first["id"]

    assert "cannot change" in ask(repo, "--resume", thread, "--owner", "other", code=2).stderr
    assert "thread with claude" in ask(repo, "--resume", thread, agent="codex", code=2).stderr
    second = json.loads(
        ask(repo, "--resume", thread[:4], "--effort", "high", "--json", prompt="two").stdout
    )

    args = programs.calls("claude")[1]["args"]
    chosen = [
        after(args, flag) for flag in ("--resume", "--model", "--permission-mode", "--effort")
    ]
    assert chosen == ["c0ffee-1", "opus", "acceptEdits", "high"]
    assert (second["id"], second["round"], second["owner"], second["answer"]) == (
        thread,
        2,
        "audit",
        "two",
    )
    assert second["session"] != first["session"] and second["events"] == first["events"]
    assert status(repo, "c0ffee-1", "--round", "1")["answer"] == "one"
    assert (
        repo.cairn("invoke", "tail", first["session"], "--round", "1").stdout
        == "1.1    $ echo one\n"
    )
    repo.cairn("invoke", "rm", thread)
    assert "no thread" in ask(repo, "--resume", thread, code=4).stderr


def test_background_threads_can_be_watched_and_waited_for_by_their_caller(repo, programs):
    programs.add(
        "claude",
        'begin(); say("Reading."); call("1", "ls"); until_released(); call("2", "pwd"); end(given)',
    )
    mine = [
        ask(repo, "--background", prompt=word, env=CALLER).stdout.strip() for word in ("one", "two")
    ]
    other = json.loads(ask(repo, "--background", "--owner", "me", "--json").stdout)["id"]

    eventually(lambda: status(repo, mine[0])["tool_calls"])
    assert [status(repo, mine[0])[key] for key in ("state", "health", "answer")] == [
        "running",
        "working",
        "Reading.",
    ]
    assert "still running" in ask(repo, "--resume", mine[0], code=1).stderr
    assert "still running" in repo.cairn("invoke", "wait", mine[0], "--timeout", "1", code=1).stderr
    assert "has not ended" in repo.cairn("invoke", "rm", mine[0], code=1).stderr
    assert "no calling session" in repo.cairn("invoke", "wait", code=2).stderr
    assert repo.json("invoke", "stop", other)["state"] == "interrupted"
    programs.release("claude")

    assert repo.cairn("invoke", "tail", mine[0], "--follow").stdout == "1.1    $ ls\n1.2    $ pwd\n"
    assert [one["answer"] for one in repo.json("invoke", "wait", env=CALLER)] == ["one", "two"]
    assert [one["id"] for one in repo.json("invoke", "list")] == [other, *reversed(mine)]
    assert [one["id"] for one in repo.json("invoke", "list", "--owner", "me")] == [other]


def test_list_has_the_subagents_of_imported_sessions(repo, tmp_path):
    line = {"type": "user", "sessionId": "boss", "agentId": "a1", "isSidechain": True}
    (tmp_path / "agent-a1.jsonl").write_text(
        json.dumps({**line, "message": {"role": "user", "content": "Dig"}}) + "\n"
    )
    repo.cairn("session", "import", tmp_path / "agent-a1.jsonl", "--agent", "claude")

    [found] = repo.json("invoke", "list", "--session", "claude:boss")

    assert (found["kind"], found["caller"], found["title"]) == ("subagent", "claude:boss", "Dig")
    assert repo.json("invoke", "list", "--session", "claude:else") == []


def test_a_timeout_ends_every_process_and_keeps_the_partial_record(repo, programs):
    programs.add("claude", STUBBORN)

    done = ask(repo, "--timeout", "2", "--json", code=1)

    result = json.loads(done.stdout)
    assert "did not finish within 2s" in done.stderr and result["state"] == "timeout"
    assert len(pids_in(result["answer"])) == 3
    eventually(lambda: all(map(is_gone, pids_in(result["answer"]))), 5)
    frames = repo.json("session", "show", result["session"])["frames"]
    assert [frame["text"] for frame in frames] == ["Is it safe?", result["answer"], result["error"]]


def test_ctrl_c_ends_every_process_and_keeps_the_partial_record(repo, programs):
    programs.add("claude", STUBBORN)
    with subprocess.Popen(
        ["git-cairn", "invoke", "claude", "--prompt", "Go"],
        cwd=repo.path,
        stdout=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as caller:
        answer = eventually(lambda: programs.calls("claude") and status(repo)["answer"])
        os.killpg(caller.pid, signal.SIGINT)
        assert caller.communicate()[0].decode().strip() == answer

    assert caller.returncode == 130
    eventually(lambda: all(map(is_gone, pids_in(answer))), 5)
    assert status(repo)["state"] == "interrupted" and status(repo)["session"]


def test_a_round_whose_supervisor_was_killed_is_lost_until_it_is_stopped(repo, programs):
    programs.add("claude", 'begin(); say(f"so far {os.getpid()}"); time.sleep(300)')
    thread = ask(repo, "--background").stdout.strip()
    [agent] = pids_in(eventually(lambda: status(repo)["answer"]))

    psutil.Process(agent).parent().kill()

    eventually(lambda: status(repo)["state"] == "lost")
    assert f"invoke stop {thread}" in repo.cairn("invoke", "wait", thread, code=1).stderr
    stopped = repo.json("invoke", "stop", thread)
    assert stopped["state"] == "interrupted" and stopped["session"] and is_gone(agent)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (
            r'os.write(1, b"\xff\x00 Welcome!\n[1]\n" + b"[" * 100_000)',
            "Welcome!' where JSON events were expected",
        ),
        (
            'emit(type="assistant", message=[{"content": 3}]); emit(type=[])',
            "printed nothing of use",
        ),
        ('begin(); say("Hm")', "ended before it had finished"),
        (
            'sys.exit("error: unknown option --tools")',
            "exited with 1: error: unknown option --tools",
        ),
        ('begin(); end("Overloaded", is_error=True)', "claude failed: Overloaded"),
        ("begin(); os.kill(os.getpid(), 9)", "killed by signal 9"),
    ],
)
def test_an_agent_that_misbehaves_gives_one_line_that_says_how(repo, programs, body, message):
    programs.add("claude", body)

    error = ask(repo, code=1).stderr.splitlines()[-1]

    assert error.startswith("cairn: claude ") and message in error
    assert status(repo)["state"] == "failed"


def test_bad_requests_are_refused_before_anything_is_started(repo, programs, box):
    assert "npm install -g @openai/codex" in ask(repo, agent="codex", code=1).stderr
    for name in ("claude", "gemini"):
        programs.add(name)
    for flags in (
        ["--model=--yolo"],
        ["--effort", 'a"b'],
        ["--timeout", "0"],
        ["--timeout", "soon"],
        ["--resume", ""],
    ):
        ask(repo, *flags, code=2)
    assert "only antigravity" in ask(repo, "--billing", "plan", code=2).stderr
    assert "no flag for effort" in ask(repo, "--effort", "low", agent="gemini", code=2).stderr
    assert "empty" in ask(repo, prompt=" \n", code=2).stderr
    assert "over 4 MB" in ask(repo, prompt="x" * 5_000_000, code=2).stderr
    assert (
        "No such file" in repo.cairn("invoke", "claude", "--prompt-file", "absent", code=1).stderr
    )
    assert "3 deep" in ask(repo, env={"CAIRN_PEER": "a,b,c"}, code=1).stderr
    assert (
        "cannot start one with full"
        in ask(repo, "--profile", "full", env={"CAIRN_PEER_BASE": "edit"}, code=1).stderr
    )
    repo.cairn("invoke", "status", code=4)
    repo.cairn("invoke", "status", "../../..", code=4)
    ask(box, code=5)
    assert programs.calls("claude") == [] and not (repo.path / ".git/cairn/peers").exists()


def test_the_work_tree_cannot_supply_the_program_or_a_profile(repo, programs):
    repo.write({"claude": "#!/bin/sh\n", ".cairnconfig": '[cairn "profile.x"]\nbase = full\n'})
    (repo.path / "claude").chmod(0o755)

    assert "not on PATH" in ask(repo, env={"PATH": f".:{programs.folder}"}, code=1).stderr
    assert "no profile 'x'" in ask(repo, "--profile", "x", code=2).stderr


def test_a_flood_is_logged_whole_and_stored_by_its_ends(repo, programs):
    flood = (
        'begin(); say("x" * 5_000_000)\nfor n in range(3000): call(str(n), f"step {n}", "ok")\n'
        'end("Fine.")'
    )
    programs.add("claude", flood)

    result = json.loads(ask(repo, "--json").stdout)

    assert (result["answer"], result["tool_calls"], result["skipped"]) == ("Fine.", 3000, 1)
    assert Path(status(repo)["log"]).read_bytes().count(b"\n") == 6003
    shown = repo.cairn(
        "session", "show", result["session"], "--max-msgs", "9999", "--max-chars", "9999999"
    ).stdout
    assert (
        "step 0" in shown
        and "step 2999" in shown
        and "left out" in shown
        and "step 1000" not in shown
    )


def test_with_the_mode_off_nothing_goes_in_and_nothing_is_stored(repo, programs):
    programs.add("claude")
    repo.cairn("remember", "Upload retries use exponential backoff with jitter")
    repo.cairn("mode", "off")

    done = ask(repo, "--json", prompt="Upload retries use exponential backoff?")

    result = json.loads(done.stdout)
    assert (result["answer"], result["memories"], result["session"]) == ("Done.", [], None)
    assert "not stored as a session" in done.stderr


def test_a_round_leaves_no_secret_on_disk_and_its_log_still_reads(repo, programs):
    token = "ghp_" + "Zq7Lm2Xc9Vb4Nn8Kd3Fs6Gh1Jp5Rt0Wy2Ua7"
    script = f"""
begin(); call("1", "env", "A=1\\n\\x1b[31m{token}\\x1b[0m"); call("2", "cat .env", "pwd=Zq7L")
print("not JSON: {token}", flush=True); print("debug: {token}", file=sys.stderr)
call("3", "make"); end("It is {token}.")
"""
    programs.add("claude", script)

    first = json.loads(ask(repo, "--json", prompt=f"Does {token} work?").stdout)
    ask(repo, "--resume", first["id"])

    assert first["answer"] == "It is [REDACTED:github-token]."
    folder = Path(status(repo)["log"]).parent
    assert [path.name for path in folder.iterdir() if b"Zq7L" in path.read_bytes()] == []
    for number in (1, 2):
        steps = repo.json("invoke", "tail", "--round", number)
        assert [step["text"].split()[-1] for step in steps] == ["env", ".env", "make"]


def test_erasing_takes_the_threads_that_hold_a_text_however_json_spelled_it(repo, programs):
    programs.add(
        "claude", """begin(); call("1", "cat", 'the "clé"' if given == "leak" else ""); end()"""
    )
    _, kept = (json.loads(ask(repo, "--json", prompt=prompt).stdout) for prompt in ("leak", "fine"))
    home = str(repo.path / ".git/cairn")

    assert purge.erase(home, [], 'the "clé"') == 1
    assert [one["id"] for one in repo.json("invoke", "list")] == [kept["id"]]
    repo.cairn("purge", kept["session"], "--yes")
    assert repo.json("invoke", "list") == []
