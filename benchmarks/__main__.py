"""Prints the tables of docs/benchmarks.md: all of them, or those of the topics named."""

import argparse
import subprocess
import sys
from pathlib import Path

TOPICS = (
    "everyday",
    "agent_hooks",
    "sync",
    "drift",
    "history",
    "handoffs",
    "review",
    "sessions",
    "knowledge",
    "web",
    "peers",
)
WITH_A_MODEL = ("everyday", "agent_hooks", "knowledge", "web")

parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
parser.add_argument("topics", nargs="*", metavar="TOPIC", help=", ".join(TOPICS))
parser.add_argument("--model", type=Path, help="a model's folder, to measure with a model too")
asked = parser.parse_args()
if unknown := set(asked.topics).difference(TOPICS):
    parser.error(f"there is no topic {', '.join(unknown)}")
for topic in asked.topics or TOPICS:
    print(f"## {topic}\n", flush=True)
    model = ["--model", asked.model.resolve()] if asked.model and topic in WITH_A_MODEL else []
    subprocess.run([sys.executable, "-m", f"benchmarks.{topic}", *model], check=True)
