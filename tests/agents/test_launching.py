"""What the agents' files say must work wherever it is run, and do no harm where cairn is absent."""

import json
import os
import shutil
import sys

import pytest

from git_cairn.setup.agents.install import install, uninstall
from git_cairn.setup.agents.trial import make_desktop_path
from tests.agents.hosts import told
from tests.sandbox import TOOLS, need

RULE = "Never deploy on a Friday"
BARE = {"PATH": make_desktop_path()}
OLD_COMMAND = "git cairn hook agent claude session-start 2>/dev/null || true"
POWERSHELL = TOOLS / "powershell" / "bin" / "pwsh"


@pytest.fixture(autouse=True)
def not_installed_for_everybody():
    folders = os.pathsep.join([BARE["PATH"], "/opt/homebrew/bin", "/usr/local/bin"])
    need(not shutil.which("git-cairn", path=folders), "git-cairn is on every PATH here")


def read_start_command(repo):
    settings = json.loads((repo.path / ".claude/settings.json").read_text())
    return settings["hooks"]["SessionStart"][0]["hooks"][0]["command"]


def start(repo, command, session, *, shell=("sh", "-c"), **options):
    sent = json.dumps({"session_id": session, "cwd": str(repo.path)})
    return repo.run(*shell, command, stdin=sent, **options)


def install_program(folder):
    """Make another installation: a `git-cairn` of its own that runs this package."""
    folder.mkdir()
    program = folder / "git-cairn"
    main = "import sys\nfrom git_cairn.__main__ import main\nsys.exit(main())\n"
    program.write_text(f"#!{sys.executable}\n{main}")
    program.chmod(0o755)
    return program


def list_agent_findings(repo, *flags):
    findings = json.loads(repo.cairn("doctor", "--json", *flags, code=None).stdout)
    if isinstance(findings, dict):
        findings = findings["checks"]
    return [finding for finding in findings if finding["name"] == "agents"]


def test_hooks_old_and_new_the_server_and_the_shell_work_with_a_bare_path(repo, known):
    repo.cairn("init", "--no-model", "--for", "claude")
    assert RULE in start(repo, read_start_command(repo), "one", env=BARE).stdout
    assert RULE in start(repo, OLD_COMMAND, "two", env=BARE).stdout
    server = json.loads((repo.path / ".mcp.json").read_text())["mcpServers"]["cairn"]
    assert "--read-only" in repo.run(server["command"], *server["args"], "--help", env=BARE).stdout

    linked = repo.path.parent / "linked tree"
    repo.git("worktree", "add", "-q", "--detach", linked)
    shown = repo.run("git", "cairn", "why", "gateway.py", env=BARE, cwd=linked / "src")
    assert "a token is revoked" in shown.stdout

    repo.cairn("deinit")
    assert "alias" not in (repo.path / ".git/config").read_text()


def test_a_moved_installation_is_found_again_once_it_has_run_anywhere(box, repo, known):
    old = install_program(box.path / "it's old")
    repo.run(old, "init", "--no-model", "--global", "--for", "claude")
    assert RULE in start(repo, OLD_COMMAND, "one", env=BARE).stdout
    new = old.parent.rename(box.path / "new") / "git-cairn"
    assert start(repo, OLD_COMMAND, "two", env=BARE).stdout == ""
    box.run(new, "--version")
    assert RULE in start(repo, OLD_COMMAND, "three", env=BARE).stdout


def test_an_alias_of_the_users_own_is_left_alone(repo):
    repo.git("config", "alias.cairn", "!my-cairn")
    repo.cairn("init", "--no-model", "--for", "claude")
    repo.cairn("deinit")
    assert repo.git("config", "alias.cairn") == "!my-cairn"


def test_doctor_runs_the_commands_and_mends_a_bare_path(repo):
    install(["codex", "opencode"], repo.path)
    [finding] = list_agent_findings(repo)
    assert finding["state"] == "warn" and "bare PATH" in finding["detail"]
    assert "not a git command" in finding["detail"]
    assert list_agent_findings(repo, "--fix") == []


def test_doctor_tries_the_users_own_entry_and_never_runs_what_a_project_added(repo, home):
    repo.cairn("init", "--no-model", "--for", "claude")
    settings = repo.path / ".claude/settings.json"
    settings.write_text(settings.read_text().replace("; exit 0", "; touch ran"))
    assert list_agent_findings(repo) == []
    assert not (repo.path / "ran").exists()

    install(["claude"], None, user=True)
    entry = {"command": str(home / "gone/git-cairn"), "args": ["mcp"]}
    (home / ".claude.json").write_text(json.dumps({"mcpServers": {"cairn": entry}}))
    [finding] = list_agent_findings(repo)
    assert finding["state"] == "fail" and "gone/git-cairn" in finding["detail"]


@pytest.mark.parametrize("shell", ["sh", "powershell"])
def test_the_committed_command_is_silent_without_cairn_and_answers_with_it(repo, known, shell):
    install(["claude"], repo.path)
    command = read_start_command(repo)
    # PowerShell 7 is the one that runs here. These two operators are what it has over 5.1.
    assert "||" not in command and "&&" not in command
    argv = ("sh", "-c")
    env = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    if shell == "powershell":
        need(POWERSHELL.exists(), "run .ci/run, which installs PowerShell")
        argv = (POWERSHELL, "-NoProfile", "-NonInteractive", "-Command")
        env["DOTNET_ROOT"] = str(TOOLS / "powershell" / "lib" / "dotnet")
        env["DOTNET_SYSTEM_GLOBALIZATION_INVARIANT"] = "1"
    absent = start(repo, command, "one", shell=argv, env=env | BARE)
    assert (absent.returncode, absent.stdout, absent.stderr) == (0, "", "")
    assert RULE in start(repo, command, "two", shell=argv, env=env).stdout
    assert repo.git("status", "--porcelain", "--", ":!.claude", ":!.mcp.json") == ""


def test_init_rewrites_the_command_that_powershell_cannot_parse_and_keeps_the_rest(repo):
    handler = {"type": "command", "command": OLD_COMMAND, "timeout": 99}
    repo.write(
        {".claude/settings.json": json.dumps({"hooks": {"SessionStart": [{"hooks": [handler]}]}})}
    )
    install(["claude"], repo.path)
    [group] = json.loads((repo.path / ".claude/settings.json").read_text())["hooks"]["SessionStart"]
    assert [hook["timeout"] for hook in group["hooks"]] == [99]
    assert read_start_command(repo).endswith("; exit 0")


@pytest.mark.parametrize("comment", ["// later\n", "// later", "\ufeff/* later */\r\n"])
@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("zed", ".zed/settings.json"),
        ("gemini", ".gemini/settings.json"),
        ("opencode", "opencode.json"),
    ],
)
def test_a_settings_file_that_holds_only_a_comment_is_set_up(box, name, file, comment):
    box.write({file: comment})
    assert [outcome for outcome in install([name], box.path) if outcome.kind == "refused"] == []
    text = (box.path / file).read_text()
    assert text.startswith(comment.strip()) and '"cairn"' in text
    uninstall(box.path)
    text = (box.path / file).read_text()
    assert "later" in text and "cairn" not in text


@pytest.mark.parametrize("host", ["claude", "opencode"])
def test_a_newcomer_who_skips_init_is_told_to_run_it_once(box, repo, origin, host):
    event = "prompt" if host == "opencode" else "session-start"
    assert told(box.clone(origin, "before"), event, host=host) == ""

    install([host], repo.path)
    repo.commit("Set up the agent")
    repo.git("push", "-q")
    newcomer = box.clone(origin, "newcomer")
    assert "run `git cairn init`" in told(newcomer, event, "one", host=host)
    assert told(newcomer, event, "two", host=host) == ""

    careful = box.clone(origin, "careful")
    careful.cairn("init", "--no-model")
    assert told(careful, event, host=host) == ""
    assert careful.run("git", "cairn", "--version", env=BARE).stdout
