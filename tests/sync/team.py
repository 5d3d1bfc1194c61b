"""Clones of one remote, and a forge's merge buttons."""

import contextlib
import os
import time
from pathlib import Path

from tests.sandbox import Repo, need


class Clone(Repo):
    def work(self, name, memory=None):
        """Commit a new file, and with it a memory."""
        self.write({name: f"the work called {name}\n"})
        self.git("add", name)
        if memory:
            self.remember(memory)
        self.git("commit", "-q", "-m", f"Add {name}")
        return self.git("rev-parse", "HEAD")

    def share(self, *refspecs):
        self.git("push", "-q", "-f", "origin", *(refspecs or ["HEAD"]))
        return self.json("sync")


class Team:
    def __init__(self, box, *flags):
        self.box, self.forge = box, box.init("forge.git", "--bare", *flags)
        self.forge.git("config", "uploadpack.allowFilter", "true")
        self.forge.git("config", "uploadpack.allowAnySHA1InWant", "true")
        founder = box.init("founder", *flags)
        founder.commit("Start", {"README.md": "A project\n"})
        founder.git("push", "-q", self.forge.path, "main")

    def clone(self, name, *flags):
        identity = ("-c", f"user.name={name.title()}", "-c", f"user.email={name}@example.com")
        return Clone(self.box.clone(self.forge, name, *identity, *flags).path)

    def merge(self, branch, how="squash"):
        """As a forge does it: elsewhere, with its own message and committer, and then the branch is
        deleted.
        """
        button = self.clone(f"button-{len(list(self.box.path.iterdir()))}")
        if how == "squash":
            button.git("merge", "-q", "--squash", f"origin/{branch}")
            button.git("commit", "-q", "--allow-empty", "-m", f"Merge {branch} (#1)")
        elif how == "rebase":
            button.git("rebase", "-q", "--force-rebase", "origin/main", f"origin/{branch}")
        else:
            button.git("merge", "-q", "--no-ff", "-m", f"Merge {branch}", f"origin/{branch}")
        button.git("push", "-q", "origin", "HEAD:main", f":{branch}")
        return button.git("rev-parse", "HEAD")


def holds(repo, text):
    """Whether any object has the text, reachable or not."""
    return text in repo.git(
        "cat-file", "--batch-all-objects", "--batch", env={"GIT_NO_LAZY_FETCH": "1"}
    )


def reaches(repo, text):
    """Whether any ref leads to an object with the text."""
    names = repo.git("rev-list", "--objects", "--no-object-names", "--all")
    return text in repo.git("cat-file", "--batch", stdin=f"{names}\n")


def traces(folder, text):
    return [
        path
        for path in Path(folder).rglob("*")
        if path.is_file() and text.encode() in path.read_bytes()
    ]


def settle(repo):
    """Wait for the publishers and fetchers that hooks have started in this clone."""
    need(os.path.isdir("/proc/self"), "there is no /proc in which to see background work")
    until = time.monotonic() + 120
    while any(_works_in(process, repo.path.resolve()) for process in Path("/proc").glob("[0-9]*")):
        assert time.monotonic() < until, "background work never ended"
        time.sleep(0.03)


def _works_in(process, folder):
    with contextlib.suppress(OSError):
        return (process / "cwd").readlink() == folder and b"git_cairn\0hook" in (
            process / "cmdline"
        ).read_bytes()
    return False
