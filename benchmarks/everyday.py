"""The commands that somebody waits for, at two sizes of store, beside plain git notes."""

import argparse
import json
import os
import shutil

from benchmarks import harness

SIZES = (10_000, 100_000)
COMMITS = 20_000
CAIRN = ["git", "cairn"]


def rounds(repo):
    words = harness.prose(seed=2)

    def commands(n):
        query = words(8)
        prompt = {
            "session_id": f"s{n}",
            "cwd": str(repo.path),
            "hook_event_name": "UserPromptSubmit",
            "prompt": query,
        }
        yield "`remember`", [*CAIRN, "remember", words(20)]
        yield "prompt hook", [*CAIRN, "hook", "agent", "claude", "prompt"], json.dumps(prompt)
        yield "`recall`", [*CAIRN, "recall", "--json", query]
        repo.write({"f1.txt": f"{n} edited\n"})
        yield "`git commit`, all hooks", ["git", "commit", "-qam", "timed"]
        yield "`git switch`, all hooks", ["git", "switch", "-q", "-C", f"b{n}", "main~50"]
        repo.git("switch", "-q", "main")

    return commands


def with_cairn(size, model):
    with harness.sandbox() as box:
        repo = box.init("repo")
        harness.long_history(repo, COMMITS)
        repo.cairn("init")
        harness.fill(repo, size, COMMITS)
        if model != "none":
            harness.fill_vectors(repo, model)
            os.environ["CAIRN_MODEL"] = model
        repo.cairn("recall", "warm the index")
        return harness.ratios(repo, rounds(repo))


def with_plain_notes(size):
    """The same texts as notes, spread over the history.

    `git log --grep` finds one word, and ranks nothing.
    """
    with harness.sandbox() as box:
        repo, words = box.init("repo"), harness.prose()
        harness.long_history(repo, COMMITS)
        commits = repo.git("rev-list", "main").split()[:: max(COMMITS // size, 1)]
        notes = {
            commit: "\n".join(words(42) for _ in range(size // len(commits))) for commit in commits
        }
        script = "".join(
            f"N inline {commit}\ndata {len(note)}\n{note}\n" for commit, note in notes.items()
        )
        heading = (
            "commit refs/notes/commits\ncommitter T <t@example.com> 1600000000 +0000\ndata 0\n"
        )
        repo.git("fast-import", "--quiet", stdin=heading + script)
        return harness.ratios(
            repo, lambda n: [("grep", ["git", "log", "--notes", f"--grep={words(1)}"])], 5
        )["grep"]


def packed_bytes(repo):
    repo.git("gc", "-q", "--prune=now")
    return sum(path.stat().st_size for path in (repo.path / ".git/objects/pack").glob("*.pack"))


def storage(size):
    """One import, and then memories written one at a time, each on a commit of its own."""
    with harness.sandbox() as box:
        repo, words, singles = box.init("repo"), harness.prose(), 100
        harness.long_history(repo, singles)
        empty = packed_bytes(repo)
        given = "".join(json.dumps({"text": words(42)}) + "\n" for _ in range(size))
        cost = harness.once(repo, [*CAIRN, "import", "-"], given)
        imported = packed_bytes(repo)
        for n in range(singles):
            repo.cairn("remember", words(42), "--commit", f"main~{n}")
        written = packed_bytes(repo)
        index = sum(
            path.stat().st_size
            for path in (repo.path / ".git/cairn/index").rglob("*")
            if path.is_file()
        )
        shutil.rmtree(repo.path / ".git/cairn/index")
        rebuild = harness.once(repo, [*CAIRN, "recall", "anything"])
    timed = (f"{one.seconds:.1f} s ({one.megabytes:.0f} MB)" for one in (cost, rebuild))
    sizes = ((imported - empty) / size, (written - imported) / singles, index / (size + singles))
    return [f"{size:,}", *timed, *(f"{one:,.0f}" for one in sizes)]


def main(model, sizes):
    columns = {}
    for size in sizes:
        for name in ("none", model) if model else ("none",):
            columns[f"{size:,}" + ("" if name == "none" else ", model")] = (
                size,
                with_cairn(size, name),
            )
    notes = {size: with_plain_notes(size) for size in sizes}
    commands = next(iter(columns.values()))[1]
    rows = [[command, *(costs[command] for _, costs in columns.values())] for command in commands]
    rows.append(["plain notes, `git log --grep`", *(notes[size] for size, _ in columns.values())])
    harness.table(["memories", *columns], rows)
    header = [
        "memories",
        "`import`",
        "rebuilding the index",
        "bytes each, imported",
        "written singly",
        "in the index",
    ]
    harness.table(header, [storage(size) for size in sizes])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="the absolute path of a model's folder")
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES)
    main(**vars(parser.parse_args()))
