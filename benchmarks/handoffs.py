"""`handoff list` and `handoff resume` among 1,000 handoffs, as multiples of Python's start-up."""

from benchmarks import harness
from git_cairn import when
from git_cairn.handoffs import git_state, writer
from git_cairn.handoffs.places import Places
from git_cairn.store import placement
from git_cairn.store.ledger.locations import HANDOFFS
from git_cairn.store.store import Store

COUNT, TARGET = 1_000, 5
SECTIONS = (
    "Goal",
    "Current state",
    "Decisions",
    "Tried / didn't work",
    "Next steps",
    "Open questions",
)


def document(words):
    """About 3,000 characters."""
    sections = "".join(
        f"## {name}\n" + "".join(f"- {words(14)}\n" for _ in range(5)) + "\n" for name in SECTIONS
    )
    return f"# {words(5)}\n\n{sections}## Key files\n- f1.txt\n- f2.txt\n"


def fill(repo):
    """One real save, and copies of it under other tasks and branches in one write."""
    words = harness.prose()
    with Store.open(str(repo.path)) as store:
        writer.save(store, document(words), writer.Options(task="T-0", gh=False))
        checked = writer.check_text(store, Places(store), document(words), writer.Options())
        state = git_state.read_git_state(store, gh=False)
        place, items = placement.place_at_head(store), []
        for n in range(1, COUNT):
            branch, time = f"branch-{n % 100}", when.now(-60 * n)
            its_text = checked._replace(task=f"T-{n}", text=document(words))
            new = writer.build_handoff(store, its_text, branch, private=False)
            change = new._replace(created=time, state=state).as_change(time)
            items.append(placement.PlacedChange(change, place._replace(branch=branch)))
        placement.write_each(store, items, HANDOFFS)


def commands(_):
    for arguments in ("list", "list --json", "list --all", "show T-500", "resume --peek", "resume"):
        yield arguments, ["git", "cairn", "handoff", *arguments.split()]


def main():
    with harness.sandbox() as box:
        repo = box.init("repo")
        harness.long_history(repo, 2_000)
        harness.fill(repo, 1_000, 2_000, 2)
        fill(repo)
        assert len(repo.json("handoff", "list", "--all")) == COUNT
        unchanged = harness.ratios(repo, commands)
        for n in range(3):
            repo.commit(f"Go on {n}", {"f1.txt": f"{n}\n"})
        repo.remember("The second file is generated.", "--on", "f2.txt")
        repo.write({"f2.txt": "edited\n"})
        kinds = {change["kind"] for change in repo.json("handoff", "resume", "--peek")["changes"]}
        assert kinds == {
            "commits",
            "newly-modified",
            "key-files",
            "memories-added",
            "memories-stale",
        }, kinds
        changed = harness.ratios(repo, commands)
    print(
        f"{COUNT:,} handoffs and 1,000 memories. The target for `list` and `resume` is {TARGET}×.\n"
    )
    harness.table(
        [
            "`git cairn handoff`",
            "Nothing has changed",
            "After 3 commits, an edit and a memory gone stale",
        ],
        [[f"`{name}`", unchanged[name], changed[name]] for name in unchanged],
    )


if __name__ == "__main__":
    main()
