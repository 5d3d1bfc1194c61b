"""What the index of the history costs to build and to use.

python -m benchmarks.history [--clone CLONE] [COMMITS]...

With a clone, it measures that project's newest tenth and then all of it. Each number of commits
is measured on a generated history of that length.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks import harness
from tests.sandbox import Repo

SIZES = (4_000, 40_000)
RUNS = 31
FILES, LINES = 2_000, 12
SOURCE_SUFFIXES = (".c", ".h", ".py", ".go", ".js", ".ts", ".rs")


def generate(repo, commits):
    """Each commit has a subject and a reason, and rewrites two lines of one file."""
    words, dice = harness.prose(), random.Random(1)
    files = [[f"{words(1)} = {words(1)}({n})" for n in range(LINES)] for _ in range(FILES)]
    command = ["git", "fast-import", "--quiet"]
    with subprocess.Popen(command, cwd=repo.path, stdin=subprocess.PIPE, text=True) as importer:
        for number in range(commits):
            file = int(FILES * dice.random() ** 2)
            for row in dice.sample(range(LINES), 2):
                files[file][row] = f"{words(1)} = {words(1)}({number})"
            message, text = (
                f"{words(6)}\n\n{words(12)} because {words(12)}.",
                "\n".join(files[file]),
            )
            importer.stdin.write(
                f"commit refs/heads/main\ncommitter T <t@example.com> {10**9 + 60 * number} +0000\n"
                f"data {len(message)}\n{message}\n"
                f"M 644 inline d{file % 13}/e{file % 11}/f{file}.py\ndata {len(text)}\n{text}\n"
            )
    repo.git("reset", "-q", "--hard")


def measure_build(repo):
    """The seconds, the peak memory of cairn and git together, and the disk, for the whole index."""
    began, peak, cpu_before = time.perf_counter(), 0, sum(os.times()[2:4])
    command = ["git", "cairn", "recall", "--in", "history", "-k", "1"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with psutil.Popen(command, cwd=repo.path, **quiet) as build:
        while build.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(p.memory_info().rss for p in build.children(recursive=True)))
            time.sleep(0.1)
    seconds, cpu = time.perf_counter() - began, sum(os.times()[2:4]) - cpu_before
    assert repo.json("status")["history"]["complete"]
    disk = sum(file.stat().st_size for file in repo.path.glob(".git/cairn/index/history-*/*"))
    return f"{seconds:.0f} s ({cpu:.0f} s of CPU)", f"{peak >> 20} MB", f"{disk >> 20} MB"


def measure_init(repo):
    """The seconds until `init` returns. The build that it starts is ended and thrown away."""
    seconds = harness.once(repo, ["git", "cairn", "init", "--no-model"]).seconds
    for process in psutil.process_iter(["cwd", "cmdline"]):
        is_build = (process.info["cmdline"] or [])[-2:] == ["hook", "history"]
        if is_build and process.info["cwd"] == str(repo.path):
            process.kill()
            process.wait()
    for folder in repo.path.glob(".git/cairn/index/history-*"):
        shutil.rmtree(folder)
    return f"{seconds:.1f} s"


def list_tasks(repo):
    """The subject and a source file of each of the newest commits that changed one."""
    log = repo.git("log", "-500", "--no-merges", "--name-only", "--format=%x00%s")
    tasks = []
    for entry in log.split("\0")[1:]:
        subject, *paths = entry.strip().split("\n")
        paths = [p for p in paths if p.endswith(SOURCE_SUFFIXES) and (repo.path / p).is_file()]
        tasks += [(subject, repo.path / path) for path in paths[:1]]
    return tasks[:RUNS]


def measure_hooks(repo):
    """Each hook's median and longest time, in conversations of a prompt, a read and an edit."""
    tasks = list_tasks(repo)

    def commands(n, session="timed"):
        subject, file = tasks[n]
        rows = file.read_text(errors="replace").splitlines(keepends=True)
        new = "".join(rows[len(rows) // 2 :][:7])
        old = new.replace(max(new.splitlines(), key=len), "the line that was replaced")
        edit = {"file_path": str(file), "old_string": old, "new_string": new}
        for name, event, fields in (
            ("prompt", "prompt", {"prompt": subject}),
            ("read", "post-tool", {"tool_name": "Read", "tool_input": {"file_path": str(file)}}),
            ("edit", "post-tool", {"tool_name": "Edit", "tool_input": edit}),
        ):
            sent = json.dumps({"session_id": f"{session}-{n}", "cwd": str(repo.path), **fields})
            yield name, ["git", "cairn", "hook", "agent", "claude", event], sent

    # A hook that fails is quick and exits 0, so first see that they do their work.
    # Each has its own conversation, since no commit is told twice in one.
    replies = []
    for position in range(3):
        _, argv, sent = list(commands(0, f"checked{position}"))[position]
        replies.append(repo.run(*argv, stdin=sent).stdout)
    assert sum("] commit, " in reply for reply in replies) >= 2, replies
    medians = harness.ratios(repo, commands, len(tasks))
    tool_hooks = [hook for n in range(len(tasks)) for hook in commands(n, "again")]
    longest = max(harness.once(repo, *hook[1:]).seconds for hook in tool_hooks)
    return *(f"{cost.ratio:.1f}×" for cost in medians.values()), f"{longest:.2f} s"


def measure(name, repo):
    return name, measure_init(repo), *measure_build(repo), *measure_hooks(repo)


def measure_all(box, clone, sizes):
    if clone:
        count = int(box.git("-C", clone, "rev-list", "--count", "HEAD"))
        for commits in (count // 10, count):
            box.git("clone", "-q", "--shared", clone, f"clone{commits}")
            repo = Repo(box.path / f"clone{commits}")
            repo.git("remote", "remove", "origin")
            repo.git("config", "cairn.history.maxCommits", commits)
            yield measure(f"{clone.name}, {commits:,} commits", repo)
    for commits in sizes:
        repo = box.init(f"generated{commits}")
        generate(repo, commits)
        yield measure(f"generated, {commits:,} commits", repo)


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.history", description=__doc__)
    parser.add_argument("--clone", type=Path)
    parser.add_argument("sizes", nargs="*", type=int, metavar="COMMITS")
    asked = parser.parse_args()
    clone = asked.clone and asked.clone.resolve()
    header = [
        "History",
        "init",
        "Whole index",
        "Memory",
        "Disk",
        "Prompt",
        "Read",
        "Edit",
        "Longest",
    ]
    with harness.sandbox() as box:
        harness.table(
            header, list(measure_all(box, clone, asked.sizes or (() if clone else SIZES)))
        )


if __name__ == "__main__":
    main()
