"""`review` of a 200-file change against 10,000 memories, with the index as a developer has it and
as CI does.
"""

import shutil

from benchmarks import harness

FILES, FUNCTIONS, CHANGED, MEMORIES = 1_000, 20, 200, 10_000
SECONDS, MEGABYTES = 5, 300


def module(number, edited=()):
    return "".join(
        f"def step_{number}_{n}(items, limit={n}):\n"
        f"    kept = [item for item in items if item.size > limit + {number}]\n"
        f"    if len(kept) > {n + 1000 * (n in edited)}:\n"
        f"        raise ValueError('too many in step {number}.{n}')\n"
        "    return sorted(kept, key=lambda item: item.name)\n\n\n"
        for n in range(FUNCTIONS)
    )


def path(number):
    return f"package{number % 20}/module{number}.py"


def build(repo):
    """Every memory is anchored to a function.

    The branch edits one such function in each of its files.
    """
    words = harness.prose()
    repo.commit("Start", {path(number): module(number) for number in range(FILES)})
    places = (f"{path(n % FILES)}::step_{n % FILES}_{n // FILES}" for n in range(MEMORIES))
    harness.load(repo, ({"text": words(42), "on": [place]} for place in places))
    repo.git("switch", "-qc", "change")
    for start in range(0, CHANGED, 20):
        repo.commit(
            f"Edit from {start}",
            {path(number): module(number, [3]) for number in range(start, start + 20)},
        )
        harness.load(repo, ({"text": words(42)} for _ in range(2)))


def main():
    with harness.sandbox() as box:
        repo = box.init("repo")
        build(repo)
        command, rows = ["git", "cairn", "review", "main", "--format", "markdown"], []
        floor = min(harness.once(repo, harness.FLOOR).seconds for _ in range(5))
        for name in ("The first review of the change", "The same again", "With no index, as on CI"):
            if "no index" in name:
                shutil.rmtree(repo.path / ".git/cairn/index")
            cost = harness.once(repo, command)
            rows.append(
                [
                    name,
                    f"{cost.seconds:.1f}",
                    f"{cost.seconds / floor:.0f}×",
                    f"{cost.megabytes:.0f}",
                ]
            )
        found = repo.json("review", "main")
        counts = [len(found[name]) for name in ("stale", "added", "related")]
        assert counts == [CHANGED, 20, CHANGED * (MEMORIES // FILES - 1)], counts
    print(
        f"{CHANGED} files changed, {MEMORIES:,} anchored memories, {CHANGED} made stale.", end=" "
    )
    print(f"The target is {SECONDS} s and {MEGABYTES} MB.\n")
    harness.table(["`git cairn review`", "Seconds", "Of Python's start-up", "MB"], rows)


if __name__ == "__main__":
    main()
