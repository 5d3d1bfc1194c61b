"""Parsing the values of a routine's settings. `what` names the setting in an error."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from git_cairn.errors import WrongUsage
from git_cairn.routines import variables
from git_cairn.sessions import sources

SOURCES = ("all", *sources.AGENTS)
MAX_DAYS = 30
_TIME = re.compile(r"(?P<hour>\d{1,2})(?:[:.](?P<minute>\d\d)(?::00)?)? ?(?P<half>[ap]m)?")
_DOLLARS = re.compile(r"\$?(\d{1,5}(\.\d{1,4})?|\.\d{1,4})")


def resolve_path(base: str, path: str) -> str:
    return os.path.normpath(os.path.join(base, os.path.expanduser(path)))


def parse_time_of_day(value: str, what: str) -> tuple[int, int]:
    """Return the hour and the minute of a time such as `06:30` or `6pm`."""
    error = WrongUsage(f"{what} is {value[:40]!r}; give a local time of day, such as 06:30")
    match = _TIME.fullmatch(value.lower())
    if not match or not (match["minute"] or match["half"]):
        raise error
    hour = int(match["hour"])
    minute = int(match["minute"] or 0)
    if match["half"]:
        if not 1 <= hour <= 12:
            raise error
        hour %= 12
        if match["half"] == "pm":
            hour += 12
    if hour >= 24 or minute >= 60:
        raise error
    return hour, minute


def parse_sources(values: Sequence[str], what: str) -> list[str]:
    words = " ".join(values).lower().replace(",", " ").split()
    for word in words:
        if word not in SOURCES:
            raise WrongUsage(f"{what} is {word[:40]!r}; use {', '.join(SOURCES)}")
    return list(dict.fromkeys(words))


def parse_outputs(root: str, values: Sequence[str], what: str) -> dict[str, str]:
    """Return the folders by name, from values of the form NAME=FOLDER."""
    outputs: dict[str, str] = {}
    for value in values:
        name, _, path = (part.strip() for part in value.partition("="))
        if not (path and re.fullmatch(r"[A-Za-z]\w{0,39}", name, re.ASCII)):
            raise WrongUsage(
                f"{what} is {value[:40]!r}; give it as NAME=FOLDER, such as REPORTS=~/reports"
            )
        if name in outputs or name in variables.BUILT_IN:
            raise WrongUsage(f"{what}: the name {name} is taken; choose another")
        outputs[name] = resolve_path(root, path)
    return outputs


def parse_switch(value: str, what: str) -> bool:
    if value.lower() in ("true", "yes", "on", "1"):
        return True
    if value.lower() in ("false", "no", "off", "0"):
        return False
    raise WrongUsage(f"{what} is {value[:40]!r}; set it to true or false")


def parse_days(value: str, what: str) -> int:
    if not (re.fullmatch(r"\d{1,2}", value) and 1 <= int(value) <= MAX_DAYS):
        raise WrongUsage(f"{what} is {value[:40]!r}; give from 1 to {MAX_DAYS} days")
    return int(value)


def parse_dollars(value: str, what: str) -> float | None:
    """Return the amount, or None if none is given."""
    if not value:
        return None
    match = _DOLLARS.fullmatch(value)
    if not match or float(match[1]) == 0:
        raise WrongUsage(f"{what} is {value[:40]!r}; give US dollars above zero, such as 2.50")
    return float(match[1])
