"""A long run of the sync simulation, and how soon it notices a fix that is taken out.

Usage: python -m benchmarks.simulation [--steps N] [--cpu-seconds N] [--first-seed N] [--faults]
Set TMPDIR to a folder in memory, such as /dev/shm, to make it quicker.
"""

import argparse
import itertools
import os
import sys
import tempfile
from pathlib import Path

from benchmarks import harness
from tests.sandbox import PROJECT
from tests.sync.simulation import faults, last_release
from tests.sync.simulation.world import World

STEPS_A_TEAM = 150


def play(release, seed):
    """Return how many steps a team took, and the promise that broke, if one did."""
    with harness.sandbox() as box, last_release.start(release) as run_release:
        world = World(box, seed, run_release)
        try:
            world.play(STEPS_A_TEAM)
        except AssertionError as failure:
            return world.steps, failure
    return world.steps, None


def measure_cpu_seconds():
    return sum(os.times()[:4])


def run_long(release, asked):
    total = 0
    broken = 0
    for teams, seed in enumerate(itertools.count(asked.first_seed), 1):
        steps, failure = play(release, seed)
        total += steps
        print(
            f"seed {seed}: {total:,} steps, {measure_cpu_seconds():.0f} CPU-seconds",
            file=sys.stderr,
        )
        if failure:
            broken += 1
            print(f"seed {seed}: {failure}", *failure.__notes__, sep="\n", flush=True)
        if total >= asked.steps or measure_cpu_seconds() >= asked.cpu_seconds:
            row = [f"{total:,}", teams, broken, f"{measure_cpu_seconds():.0f}"]
            harness.table(["Steps", "Teams", "Broken promises", "CPU-seconds"], [row])
            return broken
    return broken


def find_fault(release, name, asked):
    total = 0
    with faults.bring_back(name):
        for seed in itertools.count(asked.first_seed):
            steps, failure = play(release, seed)
            total += steps
            if failure:
                return [name, total, seed, str(failure).partition("\n")[0][:70]]
            if total >= asked.steps:
                break
    return [name, total, seed, "not noticed"]


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.simulation")
    parser.add_argument("--steps", type=int, default=20_000)
    parser.add_argument("--cpu-seconds", type=float, default=float("inf"))
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--faults", action="store_true", help="take each fix out in turn")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        release = Path(folder).resolve()
        last_release.unpack(PROJECT, release)
        if asked.faults:
            rows = (find_fault(release, name, asked) for name in faults.FAULTS)
            harness.table(["Fault", "Steps", "Seed", "Failure"], rows)
        elif run_long(release, asked):
            raise SystemExit(1)


if __name__ == "__main__":
    main()
