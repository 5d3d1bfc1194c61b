"""Settings: the environment, over git config, over the harmless keys of `.cairnconfig`."""

from __future__ import annotations

import os
from functools import cached_property

from git_cairn.errors import CairnError
from git_cairn.git.process import Git

LIST = ("config", "-z", "--list")
# Whoever can commit can write `.cairnconfig`, so it may set only these.
HARMLESS = (
    "inject.budget",
    "inject.guard",
    "handoff.resumeddays",
    "handoff.opendays",
    "drift.block",
)
# It may also turn these on for everybody, but never off.
GUARDS = ("inject.requirereview", "inject.requireconfirm")

_SWITCHES = {
    **dict.fromkeys(("true", "yes", "on", "1"), True),
    **dict.fromkeys(("false", "no", "off", "0", ""), False),
}


def parse(listing: bytes) -> dict[str, list[str]]:
    """Return the values of each key in the output of `git config -z --list`."""
    config: dict[str, list[str]] = {}
    for item in listing.decode(errors="replace").split("\0")[:-1]:
        key, has_value, value = item.partition("\n")
        if not has_value:
            value = "true"
        config.setdefault(key, []).append(value)
    return config


class Settings:
    """Keys are given without `cairn.`, as in `settings.number("inject.budget", 1500)`."""

    def __init__(self, config: dict[str, list[str]], git: Git, root: str | None) -> None:
        self.config = config
        """All of git's config, keyed as `git config --list` prints it."""
        self._git = git
        self._tracked_file = os.path.join(root, ".cairnconfig") if root else None

    def git_value(self, key: str) -> str | None:
        return self.config[key][-1] if key in self.config else None

    def all(self, key: str) -> list[str]:
        """Return every value of a key, from the first place that has any."""
        from_environment = os.environ.get("CAIRN_" + key.upper().replace(".", "_"))
        if from_environment is not None:
            return [from_environment]
        subsection, dot, name = key.rpartition(".")
        full_key = f"cairn.{subsection}{dot}{name.lower()}"
        if full_key not in self.config and key.lower() in HARMLESS:
            return self._tracked.get(full_key, [])
        return self.config.get(full_key, [])

    def text(self, key: str, default: str = "") -> str:
        return (self.all(key) or [default])[-1]

    def switch(self, key: str, default: bool = False) -> bool:
        if self._is_required_by_team(key):
            return True
        value = self.text(key, str(default))
        if value.lower() not in _SWITCHES:
            raise CairnError(f"cairn.{key} is {value!r}; set it to true or false")
        return _SWITCHES[value.lower()]

    def _is_required_by_team(self, key: str) -> bool:
        if key.lower() not in GUARDS:
            return False
        values = self._tracked.get(f"cairn.{key.lower()}", [])
        return any(_SWITCHES.get(value.lower(), True) for value in values)

    def number(self, key: str, default: int) -> int:
        value = self.text(key, str(default)).strip()
        if not (value.isdecimal() and len(value) < 10):
            raise CairnError(f"cairn.{key} is {value!r}; set it to a whole number")
        return int(value)

    @property
    def has_model(self) -> bool:
        """False if the user has chosen to search without an embedding model."""
        return self.text("model", "default").strip().lower() not in ("none", "")

    @property
    def remote(self) -> str:
        return self.text("remote", "origin")

    @cached_property
    def author(self) -> str:
        """`Name <mail>`, as git would write it on a commit."""
        name = self._read_identity("name")
        mail = self._read_identity("email")
        if not (name and mail):
            guessed = self._git.maybe("var", "GIT_AUTHOR_IDENT")
            if guessed:
                return guessed.rsplit(" ", 2)[0]
        return f"{name or 'unknown'} <{mail}>"

    def _read_identity(self, part: str) -> str:
        value = (
            os.environ.get(f"GIT_AUTHOR_{part.upper()}")
            or self.git_value(f"author.{part}")
            or self.git_value(f"user.{part}")
            or ""
        )
        return value.translate(str.maketrans("", "", "<>\n\0")).strip()

    @property
    def email(self) -> str:
        return self.author.rpartition("<")[2].rstrip(">")

    @cached_property
    def _tracked(self) -> dict[str, list[str]]:
        path = self._tracked_file
        if path is None or not os.path.isfile(path) or os.path.islink(path):
            return {}
        return parse(self._git.run(*LIST, "--no-includes", "--file", path))
