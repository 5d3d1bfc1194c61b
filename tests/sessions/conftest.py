import contextlib
import io
import json
from typing import NamedTuple

import pytest

from git_cairn.cli.main import run


class Done(NamedTuple):
    stdout: str
    stderr: str


class Cairn:
    """The command line in this process, which starts the secret scanner once for all the tests."""

    def __init__(self, path):
        self.path = path

    def __call__(self, *args, code=0):
        out, err = io.StringIO(), io.StringIO()
        with contextlib.chdir(self.path), contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            exit_code = run([str(arg) for arg in args])
        assert exit_code == code, f"{args}: exit {exit_code}\n{out.getvalue()}{err.getvalue()}"
        return Done(out.getvalue(), err.getvalue())

    def json(self, *args, **options):
        return json.loads(self(*args, "--json", **options).stdout)

    def ids(self, *args):
        return [found["id"] for found in self.json(*args)]

    def frames(self, session):
        return self.json("session", "show", session, "--max-msgs", 10**6, "--max-chars", 10**9)["frames"]

    def at(self, repo):
        return Cairn(repo.path)


@pytest.fixture
def cairn(repo):
    return Cairn(repo.path)
