"""The `git-cairn` program."""

import gc
import os
import sys


def main() -> int:
    if sys.platform == "win32":
        from git_cairn.system import windows

        windows.prepare_process()
    # Importing click would take most of a hook's time.
    if sys.argv[1:2] != ["hook"] or sys.argv[2:3] in ([], ["-h"], ["--help"]):
        # What a short command allocates is mostly its modules, which are not worth searching for
        # garbage.
        gc.set_threshold(100_000)
        from git_cairn.cli.main import run

        code = run(sys.argv[1:])
        gc.freeze()
        return code
    # Somebody is waiting for a hook, and collecting garbage and taking the interpreter apart are a
    # fifth of its time.
    gc.disable()
    from git_cairn.hooks import main as hooks

    code = hooks.run(sys.argv[1:])
    try:
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
    finally:
        os._exit(code)


if __name__ == "__main__":
    sys.exit(main())
