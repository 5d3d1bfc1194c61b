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


def list_subsections(settings: Settings, section: str) -> list[str]:
    """Each NAME of a `cairn.SECTION.NAME.KEY` in git config."""
    prefix = f"cairn.{section}."
    names = (
        key.removeprefix(prefix).rpartition(".")[0]
        for key in settings.config
        if key.startswith(prefix)
    )
    return sorted(set(filter(None, names)))


def resolve(settings: Settings, name: str, agent: Agent) -> Profile:
    if name.lower() in BASES:
        return Profile(name.lower(), name.lower())
    if name not in (defined := list_subsections(settings, "profile")):
        raise WrongUsage(
            f"there is no profile {name!r}; use {', '.join(dict.fromkeys([*BASES, *defined]))}"
        )
    key = f"profile.{name}"
    for other in settings.config:
        if other.rpartition(".")[0] == f"cairn.{key}" and other.rpartition(".")[2] not in (
            "base",
            *AGENTS,
        ):
            raise WrongUsage(
                f"{other} means nothing; a profile has `base`, and arguments under {', '.join(AGENTS)}"
            )
    base = settings.text(f"{key}.base", REVIEW).strip().lower()
    if base not in BASES:
        raise WrongUsage(f"cairn.{key}.base is {base!r}; set it to {', '.join(BASES)}")
    where = f"cairn.{key}.{agent.name}"
    extra = user_input.parse_argument_list(settings.text(f"{key}.{agent.name}", "[]"), where)
    if fault := _fault(agent, base, extra):
        raise WrongUsage(f"{where}: {fault}")
    return Profile(name, base, extra)


def _fault(agent: Agent, base: str, extra: Sequence[str]) -> str | None:
    """Under a sandbox only what is known to be harmless passes, since each release of an agent brings new flags."""
    words, may_be_a_value = list(extra), False
    while words:
        word = words.pop(0)
        if word in ("-", "--") or not (word.startswith("-") or may_be_a_value):
            return f"{word!r} is not a flag; give each value a flag of its own"
        if not word.startswith("-"):
            continue
        name, value = _parted(word)
        is_setting = bool(agent.harmless_keys) and name in ("-c", "--config")
        if value is None and (is_setting or agent.harmless.get(name)):
            if not words or words[0].startswith("-"):
                return f"{name} needs a value; one that starts with a dash goes in {name}=VALUE"
            value = words.pop(0)
        if is_setting:
            name = (value or "").partition("=")[0].strip()
            reserved, harmless = name in agent.reserved_keys, name in agent.harmless_keys
        else:
            # Gemini reads `--approvalMode` as `--approval-mode`, and `agy` reads `-mode` as `--mode`.
            reserved = not {_bare(name), _bare(word.partition("=")[0])}.isdisjoint(
                map(_bare, agent.reserved)
            )
            harmless = name in agent.harmless and (value is None or agent.harmless[name])
        if reserved:
            return f"cairn sets {name} itself, or relies on its absence; take it out"
        if base != FULL and not harmless:
            allowed = ", ".join([*agent.harmless, *(f"-c {key}=…" for key in agent.harmless_keys)])
            return f"{word if not is_setting else name} could loosen the base {base}, which takes only {allowed}"
        may_be_a_value = not (harmless or is_setting)
    return None


def _parted(word: str) -> tuple[str, str | None]:
    """The flag, and its value if that is joined to it."""
    if word.startswith("--"):
        name, joined, value = word.partition("=")
        return name, value if joined else None
    return word[:2], word[2:].removeprefix("=") or None


def _bare(name: str) -> str:
    return name if len(name) == 2 else name.replace("-", "").lower()
