"""Sparing the first import the seconds that the secret scanner takes to compile its rules."""

import os

from git_cairn import system
from git_cairn.git.process import clean_environment


def compile_in_background() -> None:
    """Start a process that compiles the rules, or finds them in the scanner's cache and ends.

    It is for a person at a terminal. A script goes straight on, and would only compete with it.
    """
    system.detach(
        system.own_command("hook", "scanner"), os.path.abspath(os.sep), clean_environment()
    )
