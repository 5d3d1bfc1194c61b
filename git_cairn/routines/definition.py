"""A routine as git config defines it. Neither the work tree nor a ledger has a say."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from git_cairn.agents.program import REVIEW
from git_cairn.errors import NoMatch, WrongUsage
from git_cairn.git.repository import Repository, survey
from git_cairn.peers import launcher, profiles, user_input
from git_cairn.peers.programs import AGENTS
from git_cairn.records.format import JsonObject
from git_cairn.routines import presets, variables
from git_cairn.routines.variables import BUILT_IN, VARIABLE
from git_cairn.sessions import sources as session_sources

KEYS = (
    *(
        "agent",
        "promptFile",
        "directory",
        "profile",
        "model",
        "effort",
        "billing",
        "time",
        "source",
        "output",
    ),
    *("prepare", "validate", "validateEmpty", "catchUp", "timeout", "budget"),
)
SOURCES = ("all", *session_sources.AGENTS)
MAX_DAYS = 30
_NAME = "[a-z0-9][a-z0-9_-]{0,39}"
_SWITCH = {
    "true": True,
    "yes": True,
    "on": True,
    "1": True,
    "false": False,
    "no": False,
    "off": False,
    "0": False,
}

Fields = Mapping[str, Sequence[str]]
"""By key, as git config holds them."""


def values(routine: Routine, day: str, attempt_folder: str) -> dict[str, str]:
    built_in = (day, attempt_folder, os.path.join(attempt_folder, "digest"))
    return {**routine.outputs, **dict(zip(BUILT_IN, built_in, strict=True))}


def template(routine: Routine) -> str:
    """The prompt file's text, once it and the steps are known to use no other variables than there are."""
    if not os.path.isfile(routine.prompt_file):
        raise WrongUsage(
            f"{routine.prompt_file} is not a file; name one with `git cairn routine add --prompt-file`"
        )
    text, known = user_input.read_prompt_file(routine.prompt_file), [*BUILT_IN, *routine.outputs]
    places = {
        routine.prompt_file: text,
        "prepare": " ".join(routine.prepare),
        "validate": " ".join(routine.validate),
    }
    for place, content in places.items():
        for match in VARIABLE.finditer(content):
            if not match[1] and match[2] not in known:
                line = (
                    f", line {content.count(chr(10), 0, match.start()) + 1}"
                    if place == routine.prompt_file
                    else ""
                )
                raise WrongUsage(
                    f"{place}{line}: there is no variable {match[0]}; use {', '.join(known)}, or write \\{match[0]}"
                )
    return text


@dataclass(frozen=True)
class Routine:
    name: str
    agent: str | None
    """None for the upkeep."""
    prompt_file: str
    directory: str
    profile: str
    model: str | None
    effort: str | None
    billing: str | None
    hour: int | None
    """None for every hour."""
    minute: int
    sources: Sequence[str]
    outputs: Mapping[str, str]
    prepare: Sequence[str]
    validate: Sequence[str]
    validate_empty: bool
    catch_up: int
    timeout: int
    budget: float | None

    @property
    def time(self) -> str:
        return "hourly" if self.hour is None else f"{self.hour:02}:{self.minute:02}"

    def as_json(self) -> JsonObject:
        fields = {key: value for key, value in vars(self).items() if key not in ("hour", "minute")}
        return (
            {**fields, "time": self.time}
            if self.agent
            else {"name": self.name, "agent": None, "time": self.time}
        )


def defined(repo: Repository) -> list[str]:
    return [
        name
        for name in profiles.list_subsections(repo.settings, "routine")
        if re.fullmatch(_NAME, name)
    ]


def list_names(repo: Repository) -> list[str]:
    return sorted({*defined(repo), *presets.NAMES})


def validate_name(name: str) -> str:
    if not re.fullmatch(_NAME, name.lower()):
        raise WrongUsage("a routine's name is up to 40 letters, digits, hyphens and underscores")
    return name.lower()


def load(repo: Repository, name: str) -> Routine:
    if (name := name.lower()) not in list_names(repo):
        for spelled in profiles.list_subsections(repo.settings, "routine"):
            if spelled.lower() == validate_name(name):
                command = (
                    f"git config --rename-section cairn.routine.{spelled} cairn.routine.{name}"
                )
                raise WrongUsage(f"a routine's name is in lower case; run `{command}`")
        raise NoMatch(
            f"there is no routine {name!r}; use {', '.join(list_names(repo))}, or run `git cairn routine add`"
        )
    return _parsed(repo, name, _configured(repo, name))


def add(repo: Repository, name: str, given: Fields) -> Routine:
    """A field that is not given stays as it is, and an empty one is unset. Nothing is written unless all is well."""
    name = validate_name(name)
    given = {
        key: [_anchored(repo, key, value) for value in values if value]
        for key, values in given.items()
    }
    routine = _parsed(repo, name, {**_configured(repo, name), **given})
    if routine.agent:
        template(routine)
    for key, values in given.items():
        repo.git.call("config", "--local", "--unset-all", f"cairn.routine.{name}.{key}")
        for value in values:
            repo.git.run("config", "--local", "--add", f"cairn.routine.{name}.{key}", value)
    return routine


def remove(repo: Repository, name: str) -> None:
    repo.git.call("config", "--local", "--remove-section", f"cairn.routine.{name}")
    if name in profiles.list_subsections(survey(repo.cwd).settings, "routine"):
        raise WrongUsage(
            f"{name} is defined outside this repository; see `git config --list --show-origin`"
        )


def _configured(repo: Repository, name: str) -> Fields:
    for key in repo.settings.config:
        section, _, field = key.rpartition(".")
        if section == f"cairn.routine.{name}" and field not in map(str.lower, KEYS):
            raise WrongUsage(f"{key} means nothing; unset it. A routine has {', '.join(KEYS)}")
    return {key: repo.settings.all(f"routine.{name}.{key}") for key in KEYS}


def _anchored(repo: Repository, key: str, value: str) -> str:
    """A typed path is relative to the current directory, which a scheduler will not share."""
    label, path = (
        ("".join(value.partition("=")[:2]), value.partition("=")[2])
        if key == "output"
        else ("", value)
    )
    if key not in ("promptFile", "directory", "output") or not path:
        return value
    return label + _path(repo.cwd, path)


def _parsed(repo: Repository, name: str, configured: Fields) -> Routine:
    given = {
        key: kept
        for key, values in configured.items()
        if (kept := [v.strip() for v in values if v.strip()])
    }
    is_upkeep = name == presets.UPKEEP
    if is_upkeep and given:
        raise WrongUsage(
            f"the upkeep is built in, and takes no {next(iter(given))}; choose another name"
        )
    fields = {**presets.fields(repo, name), **given}
    where = partial("{}: {}".format, name)

    def one(key: str, default: str = "") -> str:
        return fields[key][-1] if key in fields else default

    def command(key: str) -> list[str]:
        return user_input.parse_argument_list(one(key, "[]"), where(key))

    root = repo.root or repo.cwd
    hour, minute = (
        (None, presets.minute_for(repo))
        if is_upkeep
        else _time(one("time", "06:00"), where("time"))
    )
    routine = Routine(
        name=name,
        agent=one("agent").lower() or None,
        prompt_file=one("promptFile") and _path(root, one("promptFile")),
        directory=_path(root, one("directory", root)),
        profile=one("profile", REVIEW),
        model=one("model") or None,
        effort=one("effort") or None,
        billing=one("billing") or None,
        hour=hour,
        minute=minute,
        sources=_sources(fields.get("source", ()), where("source")),
        outputs=_outputs(root, fields.get("output", ()), where("output")),
        prepare=command("prepare"),
        validate=command("validate"),
        validate_empty=_switch(one("validateEmpty", "false"), where("validateEmpty")),
        catch_up=_days(one("catchUp", "3"), where("catchUp")),
        timeout=user_input.parse_duration(
            one("timeout", launcher.DEFAULT_TIMEOUT), where("timeout")
        ),
        budget=_dollars(one("budget"), where("budget")) if one("budget") else None,
    )
    if not is_upkeep:
        _check(repo, routine)
    return routine


def _check(repo: Repository, routine: Routine) -> None:
    add_command = f"git cairn routine add {routine.name}"
    if routine.agent is None or routine.agent not in AGENTS:
        raise WrongUsage(
            f"{routine.name} needs an agent; run `{add_command} --agent {'|'.join(AGENTS)}`"
        )
    if not routine.prompt_file:
        raise WrongUsage(f"{routine.name} needs a prompt; run `{add_command} --prompt-file FILE`")
    agent = AGENTS[routine.agent]
    if routine.budget and not agent.has_budget:
        able = " or ".join(name for name, other in AGENTS.items() if other.has_budget)
        raise WrongUsage(
            f"{agent.name} cannot keep to a budget; run `{add_command} --budget ''`, or use {able}"
        )
    launcher.check_choices(agent, routine.model, routine.effort, routine.billing)
    profiles.resolve(repo.settings, routine.profile, agent)


def _path(base: str, path: str) -> str:
    return os.path.normpath(os.path.join(base, os.path.expanduser(path)))


def _time(value: str, what: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,2})(?:[:.](\d\d)(?::00)?)? ?([ap]m)?", value.lower())
    if match and (match[2] or match[3]):
        hour, minute = int(match[1]), int(match[2] or 0)
        if minute < 60 and (1 <= hour <= 12 if match[3] else hour < 24):
            return (hour % 12 + 12 * (match[3] == "pm") if match[3] else hour), minute
    raise WrongUsage(f"{what} is {value[:40]!r}; give a local time of day, such as 06:30")


def _sources(values: Sequence[str], what: str) -> list[str]:
    found = list(
        dict.fromkeys(word for value in values for word in value.lower().replace(",", " ").split())
    )
    if unknown := [word for word in found if word not in SOURCES]:
        raise WrongUsage(f"{what} is {unknown[0][:40]!r}; use {', '.join(SOURCES)}")
    return found


def _outputs(root: str, values: Sequence[str], what: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for value in values:
        label, _, path = (part.strip() for part in value.partition("="))
        if not (path and re.fullmatch(r"[A-Za-z]\w{0,39}", label, re.ASCII)):
            raise WrongUsage(
                f"{what} is {value[:40]!r}; give it as NAME=FOLDER, such as REPORTS=~/reports"
            )
        if label in found or label in variables.BUILT_IN:
            raise WrongUsage(f"{what}: the name {label} is taken; choose another")
        found[label] = _path(root, path)
    return found


def _switch(value: str, what: str) -> bool:
    if value.lower() not in _SWITCH:
        raise WrongUsage(f"{what} is {value[:40]!r}; set it to true or false")
    return _SWITCH[value.lower()]


def _days(value: str, what: str) -> int:
    if not (re.fullmatch(r"\d{1,2}", value) and 1 <= int(value) <= MAX_DAYS):
        raise WrongUsage(f"{what} is {value[:40]!r}; give from 1 to {MAX_DAYS} days")
    return int(value)


def _dollars(value: str, what: str) -> float:
    if not (
        re.fullmatch(r"\$?(\d{1,5}(\.\d{1,4})?|\.\d{1,4})", value) and float(value.lstrip("$")) > 0
    ):
        raise WrongUsage(f"{what} is {value[:40]!r}; give US dollars above zero, such as 2.50")
    return float(value.lstrip("$"))
