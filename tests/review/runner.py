"""As much of a forge, `actions/checkout` and the Actions runner as the steps of the real action.yml
meet.
"""

import copy
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

import yaml
from packaging.requirements import Requirement

from git_cairn.review.action import requirements
from tests.review.github_api import TOKEN
from tests.sandbox import PROJECT, TOOLS, Repo, need, sealed_environment

ACTION = yaml.safe_load((PROJECT / "action.yml").read_text())
INSTALL, *STEPS = ACTION["runs"]["steps"]
_PACKAGED = ("git_cairn", "completions", "githooks", "man", "notes_schema", "skills")


class Run(NamedTuple):
    code: int
    log: str
    outputs: dict
    summary: str

    @property
    def commands(self):
        """The lines that a runner would obey."""
        return [
            line
            for line in self.log.splitlines()
            if line.lstrip().startswith("::") or "##[" in line
        ]


@cache
def _examples():
    file = TOOLS / "node/node_modules/@octokit/webhooks-examples/api.github.com/index.json"
    need(file.exists(), "@octokit/webhooks-examples is not installed; .ci/run installs it")
    return next(
        event["examples"]
        for event in json.loads(file.read_text())
        if event["name"] == "pull_request"
    )


def run_step(step, inputs, env, cwd):
    given = {
        name: spec["default"].replace("${{ github.token }}", TOKEN)
        for name, spec in ACTION["inputs"].items()
    }
    assert inputs.keys() <= given.keys() and step["shell"] == "bash" and "${{" not in step["run"]
    own = {
        name: re.sub(
            r"\$\{\{ inputs\.([\w-]+) \}\}", lambda found: (given | inputs)[found[1]], value
        )
        for name, value in step.get("env", {}).items()
    }
    command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.run(command, cwd=cwd, env=env | own, text=True, check=False, **streams)


def _lend(wanted, packages):
    """Links these packages, and what they depend on, from where these tests have them."""
    for one in map(Requirement, wanted):
        if one.marker is None or one.marker.evaluate({"extra": ""}):
            found = metadata.distribution(one.name)
            for name in {file.parts[0] for file in found.files} - {"..", "__pycache__"}:
                if not (packages / name).exists():
                    (packages / name).symlink_to(found.locate_file(name))
            _lend(found.requires or (), packages)


def measure_megabytes(temp):
    """The size of what the Action installs. Pip is told not to compile, so caches do not count."""
    sizes = [
        os.path.getsize(os.path.join(folder, name))
        for folder, _, names in os.walk(temp / "git-cairn/lib", followlinks=True)
        for name in names
        if not name.endswith(".pyc")
    ]
    return sum(sizes) / 1e6


def install(folder):
    """Runs the first step with no network: its environment finds the dependencies that it asks for,
    and no other.
    """
    source, temp, workspace, home = (
        folder / name for name in ("action", "temp", "workspace", "home")
    )
    for name in _PACKAGED:
        shutil.copytree(PROJECT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(PROJECT / name, source)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(temp / "git-cairn")}))
    for made in (packages, workspace, home):
        made.mkdir(parents=True)
    _lend(["hatchling", *requirements.list_needed()], packages)
    for name in ("venv", "pip"):
        (workspace / f"{name}.py").write_text("raise SystemExit('the pull request ran')")
    # Pip reads this variable's "0" as the flag being given.
    offline = {"PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0"}
    env = {
        **sealed_environment(home),
        **offline,
        "RUNNER_TEMP": str(temp),
        "GITHUB_ACTION_PATH": str(source),
    }
    done = run_step(INSTALL, {"python": sys.executable}, env, workspace)
    assert done.returncode == 0, done.stdout
    assert (packages / "git_cairn/review/action/run.py").exists()
    return temp


class Forge:
    """Pull request 2, from `changes` into `main`."""

    def __init__(self, box, origin, api, temp):
        self.box, self.origin, self.api, self.temp = box, origin, api, temp
        self.desk = box.clone(origin, "forge")
        self.runs, self.base, self.head, self.merge_commit = 0, None, None, None

    def open(self, author, *, fork=False):
        """Or update: the head and the test merge get their refs."""
        author.git(
            "push",
            "-qf",
            "origin",
            "HEAD:refs/pull/2/head",
            *([] if fork else ["HEAD:refs/heads/changes"]),
        )
        self.head = author.git("rev-parse", "HEAD")
        self.desk.git("fetch", "-q", "origin", "main", "refs/pull/2/head")
        self.base = self.desk.git("rev-parse", "origin/main")
        self._merge("merge", "refs/pull/2/merge")

    def merge(self, method):
        self._merge(method, "refs/heads/main")
        self.origin.git("update-ref", "-d", "refs/heads/changes")

    def _merge(self, method, ref):
        git = self.desk.git
        git("switch", "-q", "--detach", self.head if method == "rebase" else self.base)
        if method == "rebase":
            git("rebase", "-q", "--force-rebase", self.base, env={"GIT_COMMITTER_NAME": "GitHub"})
        elif method == "squash":
            git("merge", "-q", "--squash", self.head)
            git("commit", "-qm", "The pull request (#2)")
        else:
            git("merge", "-q", "--no-ff", "-m", f"Merge into {ref}", self.head)
        git("push", "-qf", "origin", f"HEAD:{ref}")
        self.merge_commit = git("rev-parse", "HEAD")

    def payload(self, action, merged, fork):
        payload = copy.deepcopy(next(one for one in _examples() if one["action"] == action))
        request = payload["pull_request"]
        payload["repository"]["default_branch"] = request["base"]["ref"] = "main"
        request["base"]["sha"], request["head"]["sha"], request["merged"] = (
            self.base,
            self.head,
            merged,
        )
        request["merge_commit_sha"] = request["merge_commit_sha"] and self.merge_commit
        if fork:
            request["head"]["repo"] |= {"full_name": "someone/Hello-World", "fork": True}
        return payload

    def run(
        self, action, *, merged=False, fork=False, inputs=None, edit=None, event="pull_request"
    ):
        self.runs += 1
        workspace, files = (
            self._checkout(merged or event != "pull_request"),
            self.box.path / f"files-{self.runs}",
        )
        payload = self.payload(action, merged, fork)
        if edit:
            edit(payload)
        if event == "workflow_run":
            payload = self._follow_up(payload)
        Repo(files).write(
            {"event": json.dumps(payload), "output": "", "summary": "", "home/.keep": ""}
        )
        env = sealed_environment(files / "home") | {
            "RUNNER_TEMP": str(self.temp),
            "GITHUB_EVENT_NAME": event,
            "GITHUB_EVENT_PATH": str(files / "event"),
            "GITHUB_OUTPUT": str(files / "output"),
            "GITHUB_STEP_SUMMARY": str(files / "summary"),
            "GITHUB_WORKSPACE": str(workspace.path),
            "GITHUB_REPOSITORY": payload["repository"]["full_name"],
            "GITHUB_SHA": self.merge_commit,
            "GITHUB_SERVER_URL": self.api.url.removesuffix("/api/v3"),
            "GITHUB_API_URL": self.api.url,
        }
        # A runner has no name or address for git.
        (files / "home/.gitconfig").unlink()
        [step] = STEPS
        done = run_step(step, inputs or {}, env, workspace.path)
        written = dict(line.split("=", 1) for line in (files / "output").read_text().splitlines())
        outputs = {
            name: written.get(
                re.fullmatch(
                    rf"\$\{{\{{ steps\.{step['id']}\.outputs\.([\w-]+) \}}\}}", spec["value"]
                )[1]
            )
            for name, spec in ACTION["outputs"].items()
        }
        assert workspace.git("status", "--porcelain") == ""
        return Run(done.returncode, done.stdout, outputs, (files / "summary").read_text())

    def _follow_up(self, payload):
        """The event after a fork's `pull_request` run, which does not name the pull request."""
        request = payload["pull_request"]
        request["merged_at"] = "2026-01-01T00:00:00Z" if request.pop("merged") else None
        request["head"]["label"] = "someone:changes"
        self.api.pulls = [
            {**request, "number": 9, "head": {**request["head"], "sha": "0" * 40}},
            request,
        ]
        run = {
            "event": "pull_request",
            "head_sha": self.head,
            "head_branch": "changes",
            "head_repository": {"owner": {"login": "someone"}},
            "pull_requests": [],
        }
        return {"action": "completed", "workflow_run": run, "repository": payload["repository"]}

    def _checkout(self, of_base):
        workspace = self.box.init(f"workspace-{self.runs}")
        workspace.git("remote", "add", "origin", self.origin.path.as_uri())
        ref, local = (
            ("refs/heads/main", "origin/main") if of_base else ("refs/pull/2/merge", "pull/2/merge")
        )
        workspace.git(
            "fetch", "-q", "--no-tags", "--depth=1", "origin", f"+{ref}:refs/remotes/{local}"
        )
        workspace.git(
            "checkout",
            "-q",
            *(["-B", "main"] if of_base else ["--detach"]),
            f"refs/remotes/{local}",
        )
        return workspace
