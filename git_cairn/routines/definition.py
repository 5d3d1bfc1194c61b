"""A routine as git config defines it. Neither the work tree nor a ledger has a say."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

from git_cairn.agents.program import REVIEW
from git_cairn.errors import NoMatch, WrongUsage
from git_cairn.git.repository import Repository, survey
from git_cairn.peers import launcher, profiles, user_input
from git_cairn.peers.programs import AGENTS
from git_cairn.records.format import JsonObject
from git_cairn.routines import field_values, presets, variables
from git_cairn.routines.field_values import resolve_path

KEYS = (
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
    "prepare",
    "validate",
    "validateEmpty",
    "catchUp",
    "timeout",
    "budget",
)
_NAME = re.compile("[a-z0-9][a-z0-9_-]{0,39}")

Fields = Mapping[str, Sequence[str]]
"""A routine's settings by key, as git config holds them."""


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
        if self.agent is None:
            return {"name": self.name, "agent": None, "time": self.time}
        fields = asdict(self)
        del fields["hour"], fields["minute"]
        return {**fields, "time": self.time}


def list_names(repo: Repository) -> list[str]:
    """Return the routines that git config defines, and the built-in ones."""
    configured = filter(_NAME.fullmatch, profiles.list_subsections(repo.settings, "routine"))
    return sorted({*configured, *presets.NAMES})


def validate_name(name: str) -> str:
    """Return the name in lower case, or raise if a routine cannot have it."""
    if not _NAME.fullmatch(name.lower()):
        raise WrongUsage("a routine's name is up to 40 letters, digits, hyphens and underscores")
    return name.lower()


def load(repo: Repository, name: str) -> Routine:
    name = name.lower()
    names = list_names(repo)
    if name in names:
        return _parse_routine(repo, name, _read_fields(repo, name))
    for spelling in profiles.list_subsections(repo.settings, "routine"):
        if spelling.lower() == validate_name(name):
            command = f"git config --rename-section cairn.routine.{spelling} cairn.routine.{name}"
            raise WrongUsage(f"a routine's name is in lower case; run `{command}`")
    raise NoMatch(
        f"there is no routine {name!r}; use {', '.join(names)}, or run `git cairn routine add`"
    )


def add(repo: Repository, name: str, given: Fields) -> Routine:
    """Define a routine or change one. Nothing is written unless all is well.

    A field that is not given stays as it is, and an empty one is unset.
    """
    name = validate_name(name)
    changes = {}
    for key, values in given.items():
        changes[key] = [_make_absolute(repo, key, value) for value in values if value]
    routine = _parse_routine(repo, name, {**_read_fields(repo, name), **changes})
    if routine.agent:
        read_template(routine)
    for key, values in changes.items():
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


def list_variables(routine: Routine, day: str, attempt_folder: str) -> dict[str, str]:
    """Return the value of each variable in one attempt."""
    return {
        **routine.outputs,
        "DAY": day,
        "ATTEMPT_DIR": attempt_folder,
        "DIGEST_DIR": os.path.join(attempt_folder, "digest"),
    }


def read_template(routine: Routine) -> str:
    """Return the prompt file's text. Raises if it, or a step, uses a variable that there is not."""
    if not os.path.isfile(routine.prompt_file):
        raise WrongUsage(
            f"{routine.prompt_file} is not a file;"
            " name one with `git cairn routine add --prompt-file`"
        )
    text = user_input.read_prompt_file(routine.prompt_file)
    known = [*variables.BUILT_IN, *routine.outputs]
    for number, line in enumerate(text.split("\n"), 1):
        variables.check_known(line, known, f"{routine.prompt_file}, line {number}")
    variables.check_known(" ".join(routine.prepare), known, "prepare")
    variables.check_known(" ".join(routine.validate), known, "validate")
    return text


def _read_fields(repo: Repository, name: str) -> Fields:
    known = {key.lower() for key in KEYS}
    for key in repo.settings.config:
        section, _, field = key.rpartition(".")
        if section == f"cairn.routine.{name}" and field not in known:
            raise WrongUsage(f"{key} means nothing; unset it. A routine has {', '.join(KEYS)}")
    return {key: repo.settings.all(f"routine.{name}.{key}") for key in KEYS}


def _make_absolute(repo: Repository, key: str, value: str) -> str:
    """Resolve a typed path against the current directory, which a scheduler will not share."""
    if key in ("promptFile", "directory"):
        return resolve_path(repo.cwd, value)
    name, _, folder = value.partition("=")
    if key == "output" and folder:
        return f"{name}={resolve_path(repo.cwd, folder)}"
    return value


def _parse_routine(repo: Repository, name: str, configured: Fields) -> Routine:
    given = _drop_blank(configured)
    is_upkeep = name == presets.UPKEEP
    if is_upkeep and given:
        raise WrongUsage(
            f"the upkeep is built in, and takes no {next(iter(given))}; choose another name"
        )
    fields = {**presets.load_fields(repo, name), **given}

    def get(key: str, default: str = "") -> str:
        return fields[key][-1] if key in fields else default

    root = repo.root or repo.cwd
    hour: int | None
    if is_upkeep:
        hour, minute = None, presets.choose_minute(repo)
    else:
        hour, minute = field_values.parse_time_of_day(get("time", "06:00"), f"{name}: time")
    prompt_file = resolve_path(root, get("promptFile")) if "promptFile" in fields else ""
    timeout = get("timeout", launcher.DEFAULT_TIMEOUT)
    validate_empty = get("validateEmpty", "false")
    routine = Routine(
        name=name,
        agent=get("agent").lower() or None,
        prompt_file=prompt_file,
        directory=resolve_path(root, get("directory", root)),
        profile=get("profile", REVIEW),
        model=get("model") or None,
        effort=get("effort") or None,
        billing=get("billing") or None,
        hour=hour,
        minute=minute,
        sources=field_values.parse_sources(fields.get("source", ()), f"{name}: source"),
        outputs=field_values.parse_outputs(root, fields.get("output", ()), f"{name}: output"),
        prepare=user_input.parse_argument_list(get("prepare", "[]"), f"{name}: prepare"),
        validate=user_input.parse_argument_list(get("validate", "[]"), f"{name}: validate"),
        validate_empty=field_values.parse_switch(validate_empty, f"{name}: validateEmpty"),
        catch_up=field_values.parse_days(get("catchUp", "3"), f"{name}: catchUp"),
        timeout=user_input.parse_duration(timeout, f"{name}: timeout"),
        budget=field_values.parse_dollars(get("budget"), f"{name}: budget"),
    )
    if not is_upkeep:
        _check_agent(repo, routine)
    return routine


def _drop_blank(fields: Fields) -> dict[str, list[str]]:
    kept = {}
    for key, values in fields.items():
        stripped = [value.strip() for value in values if value.strip()]
        if stripped:
            kept[key] = stripped
    return kept


def _check_agent(repo: Repository, routine: Routine) -> None:
    """Raise unless the routine has an agent and a prompt, and the agent can do what it asks."""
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
