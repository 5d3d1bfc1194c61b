"""How routines look in a terminal."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence

from git_cairn.cli.invoke_lines import format_table
from git_cairn.cli.listing import format_id, indent_text
from git_cairn.records.format import JsonObject
from git_cairn.routines.attempt import Plan
from git_cairn.routines.definition import Routine
from git_cairn.text import one_line, pluralize, strip_controls

_MAX_DAYS = 30


def describe_time(time: str) -> str:
    return time if time == "hourly" else f"daily at {time}"


def format_plans(routine: Routine, plans: Sequence[Plan]) -> Iterator[str]:
    if not plans:
        yield "no day is due"
        return
    invoke = [routine.agent or "", "--profile", routine.profile]
    for plan in plans:
        yield f"would run {plan.day}"
        commands = {"prepare": plan.prepare, "invoke": invoke, "validate": plan.validate}
        for step, argv in commands.items():
            if argv:
                yield f"  {step:8}  {one_line(shlex.join(argv))}"
    yield "with this prompt, for the first"
    yield from indent_text(plans[0].prompt)


def format_summaries(summaries: Sequence[JsonObject]) -> Iterator[str]:
    rows = []
    for summary in summaries:
        agent = summary["agent"] or "-"
        time = summary["time"] or "-"
        scheduler = summary["scheduler"] or "not installed"
        rows.append([summary["name"], agent, time, scheduler, _describe_latest(summary)])
    return format_table(rows)


def _describe_latest(summary: JsonObject) -> str:
    if summary["error"]:
        return str(summary["error"])
    if summary["running"]:
        return "running"
    if summary["last_day"]:
        return f"{summary['last_day']} {summary['last_state']}"
    return ""


def format_status(status: JsonObject) -> Iterator[str]:
    facts = [status["agent"], status.get("profile"), describe_time(status["time"])]
    facts.append(status["scheduler"] or "not installed")
    if status["running"]:
        facts.append("running")
    if status["cost_usd"]:
        facts.append(f"${status['cost_usd']:.2f} in all")
    yield f"{format_id(status['name'])}  {one_line(' · '.join(filter(None, facts)))}"
    for day in status["days"][-_MAX_DAYS:]:
        yield from _format_day(day)
    if status["log_tail"]:
        yield f"  the end of {strip_controls(status['log'])}"
        yield from indent_text("\n".join(status["log_tail"]))


def _format_day(day: JsonObject) -> Iterator[str]:
    heading = f"  {day['day']}  {day['state']:9}"
    if not day["attempts"]:
        yield heading.rstrip()
        return
    last = day["attempts"][-1]
    parts = [heading, pluralize(len(day["attempts"]), "attempt")]
    if day["cost_usd"]:
        parts.append(f"${day['cost_usd']:.2f}")
    parts.append(strip_controls(last["folder"]))
    yield "  ".join(parts).rstrip()
    if last["error"]:
        yield f"      {last['step']}: {one_line(last['error'])}"
