import json
import os
import signal
import subprocess
from pathlib import Path

import psutil
import pytest

from git_cairn.peers import erasing
from tests.peers.stand_ins import after, cairn, eventually, is_gone

CALLER = {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "caller-1"}
# It ignores SIGTERM, as does a child in its group; another child has left the group.
STUBBORN = """
stays = subprocess.Popen(["sleep", "300"], preexec_fn=lambda: signal.signal(signal.SIGTERM, signal.SIG_IGN))
left = subprocess.Popen(["sleep", "300"], start_new_session=True)
signal.signal(signal.SIGTERM, signal.SIG_IGN)
begin(); say(f"so far {os.getpid()} {stays.pid} {left.pid}"); time.sleep(300)
"""


def ask(repo, *flags, agent="claude", prompt="Is it safe?", **options):
    return cairn(repo, "invoke", agent, "--prompt", prompt, *flags, **options)


def status(repo, *args):
    return cairn(repo, "invoke", "status", *args, "--json").json


def pids_in(answer):
    return [int(word) for word in answer.split()[2:]]


def test_a_round_goes_out_with_memories_and_comes_back_as_a_session_of_its_caller(repo, programs, tmp_path):
    programs.add("claude", 'begin(); call("1", "git log"); call("2", "make", "boom", True); end("Use a zeppelin.")')
    memory = cairn(repo, "remember", "Upload retries use exponential backoff with jitter", "--json").json["id"]
    transcript = {"type": "user", "sessionId": "caller-1", "message": {"role": "user", "content": "Ask a peer"}}
    (tmp_path / "caller-1.jsonl").write_text(json.dumps(transcript) + "\n")
    cairn(repo, "session", "import", tmp_path / "caller-1.jsonl", "--agent", "claude")

    done = ask(repo, "--json", prompt="Should upload retries keep their exponential backoff and jitter?", env=CALLER)

    result, [given] = done.json, programs.calls("claude")
    assert done.out.count("\n") == 1
    assert (result["state"], result["answer"], result["cost_usd"]) == ("done", "Use a zeppelin.", 0.25)
    assert result["argv"] == [str(programs.folder / "claude"), *given["args"]]
    assert result["memories"] == [memory] and "| Upload retries use" in given["stdin"]
    assert given["env"]["CAIRN_SESSION"] == result["session"] and "CLAUDE_CODE_SESSION_ID" not in given["env"]
    stored = cairn(repo, "session", "show", result["session"], "--json").json
    assert stored["parent"] == "claude:caller-1"
    assert Path(status(repo)["log"]).parent.stat().st_mode & 0o077 == 0
    assert "Upload retries use" not in json.dumps(stored["frames"])
    assert result["session"] in json.dumps(cairn(repo, "session", "show", "claude:caller-1", "--json").json["children"])
    assert [hit["id"] for hit in cairn(repo, "recall", "zeppelin", "--json").json] == [result["session"]]
    assert cairn(repo, "invoke", "tail").out.splitlines() == ["1.1    $ git log", "1.2    $ make  (failed)"]
    assert [step["n"] for step in cairn(repo, "invoke", "tail", "-n", "1", "--json").json] == [2]


def test_the_prompt_arrives_whole_on_stdin_and_no_shell_reads_it(repo, programs):
    programs.add("claude", r'begin(); end("\x1b]0;title\x07\x1b[31mred")')
    prompt = '--version; $(cp README.md pwned) `cp README.md pwned` "é" \'\n' + "long " * 100_000
    cairn(repo, "remember", "The version is pwned long ago in README.md")
    repo.write({"ask.md": b"\xef\xbb\xbf" + prompt.replace("\n", "\r\n").encode()})

    assert cairn(repo, "invoke", "claude", "--prompt-file", "ask.md", "--no-context").out == "red\n"

    [given] = programs.calls("claude")
    assert given["stdin"] == prompt
    assert "pwned" not in " ".join(given["args"]) and not (repo.path / "pwned").exists()


def test_a_resumed_thread_keeps_its_owner_its_choices_and_its_log(repo, programs):
    programs.add("claude", 'begin(); call("1", "echo " + given); end(given); sys.stdout.write("half a line")')
    first = ask(repo, "--owner", "audit", "--model", "opus", "--profile", "edit", "--json", prompt="one").json
    thread = first["id"]

    assert "cannot change" in ask(repo, "--resume", thread, "--owner", "other", code=2).err
    assert "thread with claude" in ask(repo, "--resume", thread, agent="codex", code=2).err
    second = ask(repo, "--resume", thread[:4], "--effort", "high", "--json", prompt="two").json

    args = programs.calls("claude")[1]["args"]
    chosen = [after(args, flag) for flag in ("--resume", "--model", "--permission-mode", "--effort")]
    assert chosen == ["c0ffee-1", "opus", "acceptEdits", "high"]
    assert (second["id"], second["round"], second["owner"], second["answer"]) == (thread, 2, "audit", "two")
    assert second["session"] != first["session"] and second["events"] == first["events"]
    assert status(repo, "c0ffee-1", "--round", "1")["answer"] == "one"
    assert cairn(repo, "invoke", "tail", first["session"], "--round", "1").out == "1.1    $ echo one\n"
    cairn(repo, "invoke", "rm", thread)
    assert "no thread" in ask(repo, "--resume", thread, code=4).err


def test_background_threads_can_be_watched_and_waited_for_by_their_caller(repo, programs):
    programs.add("claude", 'begin(); say("Reading."); call("1", "ls"); until_released(); call("2", "pwd"); end(given)')
    mine = [ask(repo, "--background", prompt=word, env=CALLER).out.strip() for word in ("one", "two")]
    other = ask(repo, "--background", "--owner", "me", "--json").json["id"]

    eventually(lambda: status(repo, mine[0])["tool_calls"])
    assert [status(repo, mine[0])[key] for key in ("state", "health", "answer")] == ["running", "working", "Reading."]
    assert "still running" in ask(repo, "--resume", mine[0], code=1).err
    assert "still running" in cairn(repo, "invoke", "wait", mine[0], "--timeout", "1", code=1).err
    assert "has not ended" in cairn(repo, "invoke", "rm", mine[0], code=1).err
    assert "no calling session" in cairn(repo, "invoke", "wait", code=2).err
    assert cairn(repo, "invoke", "stop", other, "--json").json["state"] == "interrupted"
    programs.release("claude")

    assert cairn(repo, "invoke", "tail", mine[0], "--follow").out == "1.1    $ ls\n1.2    $ pwd\n"
    assert [one["answer"] for one in cairn(repo, "invoke", "wait", "--json", env=CALLER).json] == ["one", "two"]
    assert [one["id"] for one in cairn(repo, "invoke", "list", "--json").json] == [other, *reversed(mine)]
    assert [one["id"] for one in cairn(repo, "invoke", "list", "--owner", "me", "--json").json] == [other]


def test_list_has_the_subagents_of_imported_sessions(repo, tmp_path):
    line = {"type": "user", "sessionId": "boss", "agentId": "a1", "isSidechain": True}
    (tmp_path / "agent-a1.jsonl").write_text(json.dumps({**line, "message": {"role": "user", "content": "Dig"}}) + "\n")
    cairn(repo, "session", "import", tmp_path / "agent-a1.jsonl", "--agent", "claude")

    [found] = cairn(repo, "invoke", "list", "--session", "claude:boss", "--json").json

    assert (found["kind"], found["caller"], found["title"]) == ("subagent", "claude:boss", "Dig")
    assert cairn(repo, "invoke", "list", "--session", "claude:else", "--json").json == []


def test_a_timeout_ends_every_process_and_keeps_the_partial_record(repo, programs):
    programs.add("claude", STUBBORN)

    done = ask(repo, "--timeout", "2", "--json", code=1)

    assert "did not finish within 2s" in done.err and done.json["state"] == "timeout"
    assert len(pids_in(done.json["answer"])) == 3
    eventually(lambda: all(map(is_gone, pids_in(done.json["answer"]))), 5)
    frames = cairn(repo, "session", "show", done.json["session"], "--json").json["frames"]
    assert [frame["text"] for frame in frames] == ["Is it safe?", done.json["answer"], done.json["error"]]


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
    thread = ask(repo, "--background").out.strip()
    [agent] = pids_in(eventually(lambda: status(repo)["answer"]))

    psutil.Process(agent).parent().kill()

    eventually(lambda: status(repo)["state"] == "lost")
    assert f"invoke stop {thread}" in cairn(repo, "invoke", "wait", thread, code=1).err
    stopped = cairn(repo, "invoke", "stop", thread, "--json").json
    assert stopped["state"] == "interrupted" and stopped["session"] and is_gone(agent)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (r'os.write(1, b"\xff\x00 Welcome!\n[1]\n" + b"[" * 100_000)', "Welcome!' where JSON events were expected"),
        ('emit(type="assistant", message=[{"content": 3}]); emit(type=[])', "printed nothing of use"),
        ('begin(); say("Hm")', "ended before it had finished"),
        ('sys.exit("error: unknown option --tools")', "exited with 1: error: unknown option --tools"),
        ('begin(); end("Overloaded", is_error=True)', "claude failed: Overloaded"),
        ("begin(); os.kill(os.getpid(), 9)", "killed by signal 9"),
    ],
)
def test_an_agent_that_misbehaves_gives_one_line_that_says_how(repo, programs, body, message):
    programs.add("claude", body)

    error = ask(repo, code=1).err.splitlines()[-1]

    assert error.startswith("cairn: claude ") and message in error
    assert status(repo)["state"] == "failed"


def test_bad_requests_are_refused_before_anything_is_started(repo, programs, box):
    assert "npm install -g @openai/codex" in ask(repo, agent="codex", code=1).err
    for name in ("claude", "gemini"):
        programs.add(name)
    for flags in (["--model=--yolo"], ["--effort", 'a"b'], ["--timeout", "0"], ["--timeout", "soon"], ["--resume", ""]):
        ask(repo, *flags, code=2)
    assert "only antigravity" in ask(repo, "--billing", "plan", code=2).err
    assert "no flag for effort" in ask(repo, "--effort", "low", agent="gemini", code=2).err
    assert "empty" in ask(repo, prompt=" \n", code=2).err
    assert "over 4 MB" in ask(repo, prompt="x" * 5_000_000, code=2).err
    assert "No such file" in cairn(repo, "invoke", "claude", "--prompt-file", "absent", code=1).err
    assert "3 deep" in ask(repo, env={"CAIRN_PEER": "a,b,c"}, code=1).err
    assert "cannot start one with full" in ask(repo, "--profile", "full", env={"CAIRN_PEER_BASE": "edit"}, code=1).err
    cairn(repo, "invoke", "status", code=4)
    cairn(repo, "invoke", "status", "../../..", code=4)
    ask(box, code=5)
    assert programs.calls("claude") == [] and not (repo.path / ".git/cairn/peers").exists()


def test_the_work_tree_cannot_supply_the_program_or_a_profile(repo, programs):
    repo.write({"claude": "#!/bin/sh\n", ".cairnconfig": '[cairn "profile.x"]\nbase = full\n'})
    (repo.path / "claude").chmod(0o755)

    assert "not on PATH" in ask(repo, env={"PATH": f".:{programs.folder}"}, code=1).err
    assert "no profile 'x'" in ask(repo, "--profile", "x", code=2).err


def test_a_flood_is_logged_whole_and_stored_by_its_ends(repo, programs):
    flood = 'begin(); say("x" * 5_000_000)\nfor n in range(3000): call(str(n), f"step {n}", "ok")\nend("Fine.")'
    programs.add("claude", flood)

    result = ask(repo, "--json").json

    assert (result["answer"], result["tool_calls"], result["skipped"]) == ("Fine.", 3000, 1)
    assert Path(status(repo)["log"]).read_bytes().count(b"\n") == 6003
    shown = cairn(repo, "session", "show", result["session"], "--max-msgs", "9999", "--max-chars", "9999999").out
    assert "step 0" in shown and "step 2999" in shown and "left out" in shown and "step 1000" not in shown


def test_with_the_mode_off_nothing_goes_in_and_nothing_is_stored(repo, programs):
    programs.add("claude")
    cairn(repo, "remember", "Upload retries use exponential backoff with jitter")
    cairn(repo, "mode", "off")

    done = ask(repo, "--json", prompt="Upload retries use exponential backoff?")

    assert (done.json["answer"], done.json["memories"], done.json["session"]) == ("Done.", [], None)
    assert "not stored as a session" in done.err


def test_erasing_takes_the_threads_that_hold_a_text_however_json_spelled_it(repo, programs):
    programs.add("claude", """begin(); call("1", "cat", 'the "clé"' if given == "leak" else ""); end()""")
    _, kept = (ask(repo, "--json", prompt=prompt).json for prompt in ("leak", "fine"))
    home = str(repo.path / ".git/cairn")

    assert erasing.erase(home, [], 'the "clé"') == 1
    assert [one["id"] for one in cairn(repo, "invoke", "list", "--json").json] == [kept["id"]]
    cairn(repo, "purge", kept["session"], "--yes")
    assert cairn(repo, "invoke", "list", "--json").json == []
