"""What drift costs as anchors multiply: a commit should cost the same, and a full check should stay
short.
"""

import os
import random
import shutil

from benchmarks import harness

SIZES = (100, 10_000)
FUNCTIONS_IN_A_FILE = 20
CAIRN = ("git", "cairn")


def module(number):
    """About 250 lines, of functions that differ from each other."""
    words, dice = iter(_WORDS(9 * FUNCTIONS_IN_A_FILE).split()), random.Random(number)
    return "".join(
        f"def f{n}({a}, {b}, limit=10):\n"
        f'    """{next(words)} {next(words)}."""\n'
        f"    {c} = []\n"
        f"    for index, item in enumerate({a}):\n"
        f"        if item.{next(words)} > {dice.randrange(1000)} and index < limit:\n"
        f"            {c}.append({b}.{next(words)}(item, key='{next(words)}'))\n"
        f"        elif item in {b}:\n"
        f"            raise ValueError(f'{next(words)} {{item}}')\n"
        f"    return sorted({c})\n\n\n"
        for n, a, b, c in (
            (n, *(f"{next(words)}_{end}" for end in "abc")) for n in range(FUNCTIONS_IN_A_FILE)
        )
    )


_WORDS = harness.prose()


def project(box, anchors):
    """The same code whatever the number of anchors, with every function of its first files
    anchored.
    """
    repo = box.init(f"repo{anchors}")
    files = {f"pkg{n % 20}/m{n}.py": module(n) for n in range(max(SIZES) // FUNCTIONS_IN_A_FILE)}
    repo.commit("Start", {**files, "plain.py": module(0)})
    specs = [f"{path}::f{n}" for path in files for n in range(FUNCTIONS_IN_A_FILE)][:anchors]
    harness.load(repo, ({"text": f"{spec} {_WORDS(30)}", "on": [spec]} for spec in specs))
    return repo, files


def commits(repo, files):
    """Each round stages a new edit, so no answer is in the cache."""
    anchored, edited = list(files)[:2]

    def commands(n):
        for name, path in (("no anchored file", "plain.py"), ("a file with 20 anchors", anchored)):
            for door in (("drift", "--staged"), ("hook", "pre-commit")):
                repo.commit("Next")
                repo.cairn("drift", "--staged")
                with open(repo.path / path, "a") as file:
                    file.write(f"# round {n}\n")
                repo.git("add", path)
                yield f"`{' '.join(door)}`, {name}", [*CAIRN, *door]

        for step, door in enumerate((("drift", "--staged"), ("hook", "pre-commit"))):
            repo.commit("Next")
            repo.cairn("drift", "--staged")
            text = (repo.path / edited).read_text()
            repo.write({edited: text.replace("limit=10", f"limit={20 + 2 * n + step}", 1)})
            repo.git("add", edited)
            yield f"`{' '.join(door)}`, a change to an anchored function", [*CAIRN, *door]

    return harness.ratios(repo, commands, runs=7)


def full_checks(repo, files):
    edits = {
        "nothing changed": lambda text: text,
        "every file reformatted": lambda text: text.replace("'", '"').replace("    ", "\t"),
        "one function changed in every file": lambda text: text.replace("sorted", "list", 1),
        "every function changed": lambda text: text.replace("sorted", "tuple"),
    }
    start = repo.git("rev-parse", "HEAD")
    for name, edit in edits.items():
        repo.git("reset", "-q", "--hard", start)
        repo.commit(name, {path: edit(text) for path, text in files.items()})
        yield name, *time_cold_and_warm(repo, "drift")
    yield "the same, with `--json`", *time_cold_and_warm(repo, "drift", "--json")


def time_cold_and_warm(repo, *args):
    """Return the processor time of two runs, git's included, which other work disturbs little."""
    shutil.rmtree(repo.path / ".git/cairn/index")
    cells = []
    for _ in range(2):
        before = os.times()
        megabytes = harness.once(repo, [*CAIRN, *args]).megabytes
        after = os.times()
        seconds = after.children_user - before.children_user
        seconds += after.children_system - before.children_system
        cells.append(f"{seconds:.1f} s ({megabytes:.0f} MB)")
    return cells


def main():
    with harness.sandbox() as box:
        projects = [project(box, size) for size in SIZES]
        costs = [commits(*one) for one in projects]
        header = ["Staged", *(f"{size:,} anchors" for size in SIZES)]
        harness.table(header, [[name, *(cost[name] for cost in costs)] for name in costs[0]])
        harness.table(
            [f"`drift` over {SIZES[-1]:,} anchors", "With no index", "Again"],
            full_checks(*projects[-1]),
        )


if __name__ == "__main__":
    main()
