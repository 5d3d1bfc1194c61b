"""By the files that are generated under a throwaway HOME. The schedulers' own programs are
stand-ins.
"""

import os
import plistlib
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.peers.stand_ins import eventually
from tests.sandbox import need

ANALYZE = shutil.which("systemd-analyze")
CRONTAB = """
table = os.path.expanduser("~/crontab")
if args == ["-"]:
    open(table, "w").write(given)
elif os.path.exists(table):
    sys.stdout.write(open(table).read())
else:
    sys.exit("no crontab for you")
"""


@pytest.fixture
def repo(box, programs, home):
    """Its path holds what each scheduler would take for syntax."""
    made = box.init('it\'s 100% "$HOME" <&>')
    made.commit()
    programs.add("claude")
    (home / "prompt.md").write_text("Hi")
    flags = [
        "--agent",
        "claude",
        "--prompt-file",
        "~/prompt.md",
        "--time",
        "07:05",
        "--catch-up",
        "1",
    ]
    made.cairn("routine", "add", "r", *flags)
    return made


def install(repo, name="r", *flags):
    secrets = {"ANTHROPIC_API_KEY": "sk-not-for-files", "CODEX_HOME": '/a "b" 5%'}
    done = repo.json("routine", "install", name, *flags, env=secrets)
    assert "sk-not-for-files" not in str(done)
    return [Path(path) for path in done["files"]]


def scheduler(repo):
    return repo.json("routine", "status", "r")["scheduler"]


def test_a_systemd_timer_is_installed_started_and_removed(repo, programs, home):
    programs.add("systemctl", "pass")
    assert not install(repo, "r", "--dry-run")[0].exists()

    service, timer = install(repo)

    assert service.parent == home / ".config/systemd/user" and scheduler(repo) == "systemd"
    assert "OnCalendar=*-*-* 07:05:00\nPersistent=true\n" in timer.read_text()
    lines = service.read_text().splitlines()
    assert f'ExecStart="{sys.executable}" "-P" "-m" "git_cairn" "routine" "run" "r"' in lines
    assert f"WorkingDirectory={str(repo.path).replace('%', '%%')}/" in lines
    assert r'Environment="CODEX_HOME=/a \"b\" 5%%"' in lines
    repo.cairn("routine", "kickstart", "r")
    repo.cairn("routine", "uninstall", "r")
    orders = [
        " ".join(call["args"][1:])
        for call in programs.calls("systemctl")
        if timer.stem in call["args"][-1]
    ]
    assert orders == [
        f"enable --now {timer.name}",
        f"start --no-block {service.name}",
        f"disable --now {timer.name}",
    ]
    assert not list(service.parent.iterdir())
    assert "is not installed" in repo.cairn("routine", "kickstart", "r", code=1).stderr


def test_systemd_itself_finds_no_fault_in_the_units(repo, programs, home):
    need(ANALYZE, "needs systemd-analyze")
    programs.add("systemctl", "pass")
    units = [*install(repo), *install(repo, "upkeep")]

    checked = subprocess.run(
        [ANALYZE, "verify", "--man=no", *units], capture_output=True, text=True
    )

    assert checked.returncode == 0 and "git-cairn" not in checked.stdout + checked.stderr
    assert re.search(r"OnCalendar=\*-\*-\* \*:\d\d:00", units[3].read_text())


def test_a_launchd_agent_is_installed_started_and_removed(repo, programs, home):
    programs.add("launchctl", "pass")

    [path] = install(repo)

    job = plistlib.loads(path.read_bytes())
    assert path == home / f"Library/LaunchAgents/{job['Label']}.plist"
    assert (job["StartCalendarInterval"], job["WorkingDirectory"]) == (
        {"Hour": 7, "Minute": 5},
        str(repo.path),
    )
    env = {"HOME": str(home), **job["EnvironmentVariables"]}
    subprocess.run(job["ProgramArguments"], cwd=job["WorkingDirectory"], env=env, check=True)
    assert len(programs.calls("claude")) == 1
    repo.cairn("routine", "kickstart", "r")
    repo.cairn("routine", "rm", "r")
    orders, service = (
        [call["args"] for call in programs.calls("launchctl")],
        f"gui/{os.getuid()}/{job['Label']}",
    )
    assert orders[1:] == [
        ["bootstrap", f"gui/{os.getuid()}", str(path)],
        ["kickstart", service],
        ["bootout", service],
    ]
    assert not path.exists()


def test_cron_gets_one_line_that_works_and_keeps_the_users_own(repo, programs, home):
    programs.add("systemctl", 'sys.exit("Failed to connect to bus")')
    programs.add("crontab", CRONTAB)
    own = "MAILTO=me\n\n0 0 * * * backup # mine\n"
    (home / "crontab").write_text(own)

    install(repo)
    install(repo)

    [line] = (home / "crontab").read_text().removeprefix(own).splitlines()
    assert line.startswith("5 7 * * * ") and not re.search(r"(?<!\\)%", line)
    subprocess.run(
        ["/bin/sh", "-c", line.split(" ", 5)[5].replace("\\%", "%")],
        env={"HOME": str(home)},
        check=True,
    )
    assert len(programs.calls("claude")) == 1
    repo.cairn("routine", "kickstart", "r")
    eventually(lambda: "no day is due" in repo.cairn("routine", "status", "r").stdout)
    repo.git("config", "--remove-section", "cairn.routine.r")
    repo.cairn("routine", "uninstall", "r")
    assert (home / "crontab").read_text() == own


def test_a_crontab_that_cannot_be_read_is_not_replaced(repo, programs):
    programs.add("crontab", 'sys.exit("Permission denied" if args == ["-l"] else 0)')

    assert "Permission denied" in repo.cairn("routine", "install", "r", code=1).stderr
    assert ["-"] not in [call["args"] for call in programs.calls("crontab")]


def test_changing_schedulers_leaves_one_and_a_refusal_leaves_the_old(repo, programs, home):
    assert (
        "no systemd user session, launchd or cron"
        in repo.cairn("routine", "install", "r", code=1).stderr
    )
    programs.add("crontab", CRONTAB)
    install(repo)
    programs.add("systemctl", 'sys.exit("Access denied" if "enable" in args else 0)')

    assert (
        "Access denied"
        in repo.cairn("routine", "install", "r", "--scheduler", "systemd", code=1).stderr
    )
    assert scheduler(repo) == "cron" and not list((home / ".config/systemd/user").iterdir())
    programs.add("systemctl", "pass")
    install(repo, "r", "--scheduler", "systemd")
    assert scheduler(repo) == "systemd" and (home / "crontab").read_text() == ""
