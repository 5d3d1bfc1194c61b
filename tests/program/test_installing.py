"""The built wheel, away from the checkout.

It borrows only its dependencies from the tests' environment.
"""

import json
import os
import sys
import sysconfig
import zipfile

from tests.sandbox import PROJECT


def test_the_wheel_carries_all_that_the_program_reads(box, repo):
    box.run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", box.path, cwd=PROJECT)
    [wheel] = box.path.glob("*.whl")
    assert any(
        name.endswith("share/man/man1/git-cairn.1") for name in zipfile.ZipFile(wheel).namelist()
    )
    venv = box.path / "venv"
    box.run(sys.executable, "-m", "venv", venv)
    box.run(
        venv / "bin/python",
        "-m",
        "pip",
        "install",
        "--quiet",
        "--no-index",
        "--no-deps",
        "--no-compile",
        wheel,
    )
    # A folder named by a .pth file is searched, but its own .pth files, which lead to the checkout,
    # are not read.
    [site] = venv.glob("lib/*/site-packages")
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    repo.env = {"PATH": f"{venv / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    assert (
        str(site) in repo.run("python", "-c", "import git_cairn; print(git_cairn.__file__)").stdout
    )

    repo.run("git", "cairn", "init", "--for", "claude")
    repo.write({"app.py": "def run():\n    return 1\n"})
    memory = json.loads(
        repo.git("cairn", "remember", "Running returns one", "--on", "app.py::run", "--json")
    )["id"]
    head = repo.commit("run")
    assert memory in repo.git("log", "-1")
    found = json.loads(repo.git("cairn", "recall", "running", "--json"))
    assert [(one["id"], one["commit"]) for one in found] == [(memory, head)]
    assert (repo.path / ".claude/skills/cairn-recall/SKILL.md").exists()
    assert "_git_cairn" in repo.run("git", "cairn", "completion", "bash").stdout
