"""What a peer may do: one of three bases, and perhaps more arguments from git config."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from git_cairn.agents.program import BASES, FULL, REVIEW, Agent
from git_cairn.errors import WrongUsage
from git_cairn.git.settings import Settings
from git_cairn.peers import user_input
from git_cairn.peers.programs import AGENTS


class Profile(NamedTuple):
    name: str
    base: str
    extra: Sequence[str] = ()


class _Flag(NamedTuple):
    name: str
    """The flag or, for `-c KEY=VALUE`, the key."""
    is_setting: bool
    is_reserved: bool
    is_harmless: bool


def list_subsections(settings: Settings, section: str) -> list[str]:
    """Return each NAME of a `cairn.SECTION.NAME.KEY` in git config."""
    prefix = f"cairn.{section}."
    keys = [key.removeprefix(prefix) for key in settings.config if key.startswith(prefix)]
    return sorted({key.rpartition(".")[0] for key in keys} - {""})


def resolve(settings: Settings, name: str, agent: Agent) -> Profile:
    """Return the profile of that name for this agent. Raises WrongUsage if it is not sound."""
    if name.lower() in BASES:
        return Profile(name.lower(), name.lower())
    defined = list_subsections(settings, "profile")
    if name not in defined:
        choices = ", ".join(dict.fromkeys([*BASES, *defined]))
        raise WrongUsage(f"there is no profile {name!r}; use {choices}")
    section = f"profile.{name}"
    _check_keys(settings, section)
    base = settings.text(f"{section}.base", REVIEW).strip().lower()
    if base not in BASES:
        raise WrongUsage(f"cairn.{section}.base is {base!r}; set it to {', '.join(BASES)}")
    key = f"{section}.{agent.name}"
    extra = user_input.parse_argument_list(settings.text(key, "[]"), f"cairn.{key}")
    try:
        _check_arguments(agent, base, extra)
    except WrongUsage as error:
        raise WrongUsage(f"cairn.{key}: {error}") from None
    return Profile(name, base, extra)


def _check_keys(settings: Settings, section: str) -> None:
    for key in settings.config:
        its_section, _, field = key.rpartition(".")
        if its_section == f"cairn.{section}" and field not in ("base", *AGENTS):
            raise WrongUsage(
                f"{key} means nothing;"
                f" a profile has `base`, and arguments under {', '.join(AGENTS)}"
            )


def _check_arguments(agent: Agent, base: str, extra: Sequence[str]) -> None:
    """Raise for a flag that cairn sets itself, or that could loosen a sandbox.

    Under a sandbox only what is known to be harmless passes, since each release of an agent brings
    new flags.
    """
    words = list(extra)
    may_be_a_value = False
    while words:
        word = words.pop(0)
        if may_be_a_value and not word.startswith("-"):
            continue
        if word in ("-", "--") or not word.startswith("-"):
            raise WrongUsage(f"{word!r} is not a flag; give each value a flag of its own")
        flag = _take_flag(agent, word, words)
        if flag.is_reserved:
            raise WrongUsage(
                f"cairn sets {flag.name} itself, or relies on its absence; take it out"
            )
        if base != FULL and not flag.is_harmless:
            culprit = flag.name if flag.is_setting else word
            allowed = ", ".join([*agent.harmless, *(f"-c {key}=…" for key in agent.harmless_keys)])
            raise WrongUsage(f"{culprit} could loosen the base {base}, which takes only {allowed}")
        # Of an unknown flag, nobody can tell how many values follow it.
        may_be_a_value = not (flag.is_harmless or flag.is_setting)


def _take_flag(agent: Agent, word: str, following: list[str]) -> _Flag:
    """Classify a flag. If it is known to take the next word as its value, remove that word."""
    name, value = _split_flag(word)
    is_setting = bool(agent.harmless_keys) and name in ("-c", "--config")
    takes_value = is_setting or agent.harmless.get(name, False)
    if value is None and takes_value:
        if not following or following[0].startswith("-"):
            raise WrongUsage(
                f"{name} needs a value; one that starts with a dash goes in {name}=VALUE"
            )
        value = following.pop(0)
    if is_setting:
        key = (value or "").partition("=")[0].strip()
        return _Flag(key, True, key in agent.reserved_keys, key in agent.harmless_keys)
    spellings = {_normalize_flag(name), _normalize_flag(word.partition("=")[0])}
    is_reserved = not spellings.isdisjoint(map(_normalize_flag, agent.reserved))
    is_harmless = name in agent.harmless and (value is None or takes_value)
    return _Flag(name, False, is_reserved, is_harmless)


def _split_flag(word: str) -> tuple[str, str | None]:
    """Return the flag, and its value if that is joined to it."""
    if not word.startswith("--"):
        return word[:2], word[2:].removeprefix("=") or None
    if "=" not in word:
        return word, None
    name, _, value = word.partition("=")
    return name, value


def _normalize_flag(name: str) -> str:
    """Some agents read `--approvalMode` as `--approval-mode`, and `-mode` as `--mode`."""
    return name if len(name) == 2 else name.replace("-", "").lower()
