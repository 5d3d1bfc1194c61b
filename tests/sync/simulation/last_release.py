"""The last release, taken from this repository's history, as a process that runs its commands.

Run as a script with that release on the path, this file is that process. It forks for each command,
which spares each the start of Python and its imports.
"""

import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from contextlib import contextmanager

COMMIT = "e5d5585"
_PARTS = ("git_cairn", "githooks", "notes_schema")


def is_in_history(project):
    command = ["git", "-c", "safe.directory=*", "cat-file", "-e", COMMIT]
    return subprocess.run(command, cwd=project, capture_output=True, check=False).returncode == 0


def unpack(project, folder):
    command = ["git", "-c", "safe.directory=*", "archive", COMMIT, *_PARTS]
    archive = subprocess.run(command, cwd=project, capture_output=True, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extraction_filter = getattr(tarfile, "data_filter", None)
        files.extractall(folder)


@contextmanager
def start(folder):
    """Yield a function that runs `git cairn ARGS` with the release that is unpacked there."""
    with subprocess.Popen(
        [sys.executable, "-P", __file__],
        env={**os.environ, "PYTHONPATH": str(folder)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        assert process.stdout.readline().startswith(str(folder)), "another release was imported"

        def run(args, env, cwd):
            print(json.dumps([args, env, str(cwd)]), file=process.stdin, flush=True)
            return subprocess.CompletedProcess(args, *json.loads(process.stdout.readline()))

        yield run


def _serve():
    from importlib import import_module

    import git_cairn
    from git_cairn.cli import main

    for name in ("remember", "browse", "sync", "purge", "init"):
        import_module(f"git_cairn.cli.{name}")
    import_module("jsonschema_rs")
    print(git_cairn.__file__, flush=True)
    for line in sys.stdin:
        with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
            child = os.fork()
            if not child:
                _run_in_child(main, *json.loads(line), stdout, stderr)
            code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            stdout.seek(0)
            stderr.seek(0)
            print(json.dumps([code, stdout.read(), stderr.read()]), flush=True)


def _run_in_child(main, args, env, cwd, stdout, stderr):
    code = 70
    try:
        os.chdir(cwd)
        os.environ.update(env)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(stdout.fileno(), 1)
        os.dup2(stderr.fileno(), 2)
        code = main.run(args)
    except SystemExit as ending:
        code = ending.code or 0
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(code)


if __name__ == "__main__":
    _serve()
