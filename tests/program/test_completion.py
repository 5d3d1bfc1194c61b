"""Completion after `git cairn`, in the real shells and through their own completion of git."""

import os
import select
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.sandbox import need

BASH_COMPLETION = Path("/usr/share/bash-completion/bash_completion")
SHELLS = {
    "bash": (
        ["bash", "--norc", "-i"],
        f'source {BASH_COMPLETION}; eval "$(git cairn completion bash)"',
    ),
    "zsh": (
        ["zsh", "-f", "-i"],
        'autoload -Uz compinit; compinit -u; eval "$(git cairn completion zsh)"',
    ),
}


def typed_into(repo, argv, keys, expected):
    """What the terminal shows, up to `expected` or a long silence."""
    ours, theirs = os.openpty()
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    with subprocess.Popen(
        argv, cwd=repo.path, env={**os.environ, "TERM": "xterm"}, start_new_session=True, **streams
    ) as shell:
        os.write(ours, keys.encode())
        shown = b""
        while expected.encode() not in shown and select.select([ours], [], [], 30)[0]:
            shown += os.read(ours, 4096)
        shell.kill()
    os.close(ours)
    os.close(theirs)
    return shown.decode(errors="replace")


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_a_command_a_flag_and_a_choice(repo, shell):
    need(shutil.which(shell) and BASH_COMPLETION.exists(), f"needs {shell} and bash-completion")
    argv, setup = SHELLS[shell]
    keys = f"{setup}\ngit cairn reme\t--ty\tdeci\tDone\n"
    assert "(decision, shared" in typed_into(repo, argv, keys, "(decision, shared")


def test_fish_completes_subcommands(repo):
    need(shutil.which("fish"), "needs fish")
    offered = repo.run(
        "fish", "-c", "git cairn completion fish | source; complete -C 'git cairn scope a'"
    ).stdout
    assert [line.split("\t")[0] for line in offered.splitlines()] == ["add"]
