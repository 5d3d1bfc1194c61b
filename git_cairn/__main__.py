"""The `git-cairn` program."""

import sys


def main() -> int:
    # Importing click would take most of a hook's time.
    if sys.argv[1:2] == ["hook"] and sys.argv[2:3] not in ([], ["-h"], ["--help"]):
        from git_cairn.hooks.main import run
    else:
        from git_cairn.cli.main import run
    return run(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
