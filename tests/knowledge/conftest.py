import contextlib
import io
import json
import subprocess
import sys
from unittest import mock

import pytest

from git_cairn.cli import main, terminal
from tests.sandbox import Repo


@pytest.fixture(autouse=True)
def in_process(monkeypatch):
    """`repo.cairn` runs the command line in this process, which spares each call its imports."""

    def cairn(self, *args, stdin="", code=0, env=None, cwd="."):
        out, err = io.StringIO(), io.StringIO()
        terminal.read_stdin.cache_clear()
        with (
            contextlib.chdir(self.path / cwd),
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
            mock.patch.dict("os.environ", {"CAIRN_DEBUG": "", **self.env, **(env or {})}),
            mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode()))),
        ):
            returned = main.run([str(arg) for arg in args])
        assert code is None or returned == code, f"{args}: exit {returned}\n{out.getvalue()}{err.getvalue()}"
        return subprocess.CompletedProcess(args, returned, out.getvalue(), err.getvalue())

    monkeypatch.setattr(Repo, "cairn", cairn)


@pytest.fixture
def load():
    """Imports texts, or whole lines."""

    def load(repo, *lines):
        given = ({"text": line} if isinstance(line, str) else line for line in lines)
        repo.cairn("import", "-", stdin="\n".join(map(json.dumps, given)))

    return load
