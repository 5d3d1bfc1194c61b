"""Runs the `console` blocks of a page as one shell session."""

import re
from typing import NamedTuple

from tests.sandbox import PROJECT

BLOCK = re.compile(r"(?s)```console\n(.*?)```")
STEP = re.compile(r"(?ms)^\$ (.*?)\n(.*?)(?=^\$ |\Z)")
SEPARATOR = "=== the next step ==="


class Step(NamedTuple):
    command: str
    output: str


def read_steps(page):
    text = (PROJECT / page).read_text(encoding="utf-8")
    return [Step(*step) for block in BLOCK.findall(text) for step in STEP.findall(block)]


def run_steps(repo, steps):
    """Return the steps with what a terminal shows for each. One that fails fails the test."""
    script = ["exec 2>&1"]
    for step in steps:
        script += [f"{{ {step.command}; }} || exit", f"echo '{SEPARATOR}'"]
    outputs = repo.run("sh", "-c", "\n".join(script)).stdout.split(f"{SEPARATOR}\n")
    return [Step(step.command, output) for step, output in zip(steps, outputs[:-1], strict=True)]


def mask(steps):
    """Return the steps without what differs from one run to the next."""
    masked = []
    for command, output in steps:
        output = re.sub(r"\b[0-9a-f]{7,12}\b", "ID", output)
        output = re.sub(r"\b\dm ago\b", "just now", output)
        masked.append(Step(command, output.strip()))
    return masked
