"""The shell in front of each git hook: when it starts Python, and how it finds the program."""

import os
import shutil
import sys

import pytest

from tests.sync.team import settle

CODE = "def send(data):\n    return post(data, retries=3)\n"
MEMORY = "`send` has retries=3, since the proxy is flaky"


@pytest.fixture
def started(ann, tmp_path):
    """After `init`, a function that gives the hooks that started Python since its last call."""
    ann.commit("Add code", {"send.py": CODE})
    ann.git("config", "cairn.sync.auto", "false")
    ann.cairn("init")
    calls = tmp_path / "calls"
    spy = tmp_path / "bin/git-cairn"
    spy.parent.mkdir()
    spy.write_text(f'#!/bin/sh\necho "$2" >> {calls}\nexec {sys.executable} -m git_cairn "$@"\n')
    spy.chmod(0o755)
    ann.env = {"PATH": f"{spy.parent}{os.pathsep}{os.environ['PATH']}"}
    calls.write_text("")

    def take():
        hooks = calls.read_text().split()
        calls.write_text("")
        return hooks

    return take


def break_the_code(clone, path="send.py"):
    clone.write({path: CODE.replace("retries=3", "retries=5")})
    return clone.run("git", "commit", "-qam", "Retry more").stderr


def test_with_no_memories_no_hook_starts_python(ann, started):
    ann.work("a")
    ann.git("checkout", "-q", "--", "a")
    ann.git("commit", "-q", "--amend", "-m", "Reworded")
    ann.git("switch", "-q", "-c", "topic", "HEAD~")
    ann.git("cherry-pick", "main")
    assert started() == []


def test_only_a_commit_to_a_memorys_code_starts_python(ann, started):
    memory = ann.remember(MEMORY, "--on", "send.py::send")
    ann.remember("about nothing in particular")
    ann.work("other.txt")
    ann.commit("Nothing")
    ann.git("switch", "-q", "--detach")
    assert started() == []
    assert memory in break_the_code(ann)
    assert started() == ["pre-commit"]


def test_a_memory_that_plain_git_has_just_fetched_is_checked(ann, bob, started):
    ann.git("push", "-q")
    bob.git("pull", "-q")
    memory = bob.remember(MEMORY, "--on", "send.py::send")
    bob.cairn("sync")
    ann.git("fetch", "-q")
    assert memory in break_the_code(ann)


def test_code_that_moved_without_a_hook_is_checked_where_it_is_now(ann, started):
    memory = ann.remember(MEMORY, "--on", "send.py::send")
    ann.git("mv", "send.py", "upload.py")
    ann.git("commit", "-qm", "Rename", "--no-verify")
    assert memory in break_the_code(ann, "upload.py")


def test_a_long_pick_and_a_rebase_with_fixups_start_python_once_each(ann, started):
    ann.git("switch", "-q", "-c", "topic")
    for name in "abcdef":
        ann.work(f"{name}.txt")
    ann.remember("about d", "--commit", "HEAD~2")
    ann.git("switch", "-q", "main")
    base = ann.work("trunk.txt")
    started()
    ann.git("cherry-pick", "main..topic")
    assert started() == ["post-commit"]
    assert "about d" in ann.git("log", "-1", "HEAD~2")
    editor = 'f() { sed \'2,6s/^pick/fixup/\' "$1" > "$1.new" && mv "$1.new" "$1"; }; f'
    ann.git("rebase", "-q", "-i", base, env={"GIT_SEQUENCE_EDITOR": editor})
    assert started() == ["post-rewrite"]
    assert "about d" in ann.git("log", "-1")


def test_the_shims_of_an_earlier_release_are_replaced_without_an_init(ann):
    ann.cairn("init")
    shims = ann.path / ".git/cairn/hooks"
    current = (shims / "pre-commit").read_text()
    (shims / "watched").unlink()
    (shims / "pre-commit").write_text('#!/bin/sh\n. "${0%/*}/run"\nrun pre-commit\nexit 0\n')
    ann.work("a")
    assert (shims / "pre-commit").read_text() == current


def commit_from_a_desktop(clone):
    """Return whether the hooks found cairn."""
    clone.run(shutil.which("git"), "commit", "-qam", "Edit", env={"PATH": os.defpath})
    return "from a desktop" in clone.git("log", "-1")


@pytest.fixture
def link(ann):
    """The link to the program, in a clone where a memory waits for a commit."""
    ann.cairn("init")
    ann.write({"README.md": "edited\n"})
    ann.remember("from a desktop")
    return ann.path / ".git/cairn/hooks/git-cairn"


def test_after_the_program_has_moved_any_command_mends_the_link(ann, link, tmp_path):
    link.unlink()
    link.symlink_to(tmp_path / "where it was")
    ann.cairn("status")
    assert commit_from_a_desktop(ann)


def test_a_program_that_cannot_start_gives_way_to_one_in_the_usual_place(ann, link, home):
    (home / ".local/bin").mkdir(parents=True)
    (home / ".local/bin/git-cairn").symlink_to(link.resolve())
    link.unlink()
    link.write_text("#!/no/such/python\n")
    link.chmod(0o755)
    assert commit_from_a_desktop(ann)


def test_doctor_tries_what_the_hooks_run_with_and_without_the_terminals_path(ann, link, tmp_path):
    broken = tmp_path / "bin/git-cairn"
    broken.parent.mkdir()
    broken.write_text(
        "#!/bin/sh\necho \"ModuleNotFoundError: No module named 'git_cairn'\"; exit 1\n"
    )
    broken.chmod(0o755)
    path = {"PATH": f"{broken.parent}{os.pathsep}{os.environ['PATH']}"}
    assert "ModuleNotFoundError" in ann.cairn("doctor", code=1, env=path).stdout
    link.unlink()
    link.symlink_to(broken)
    assert "from a desktop program" in ann.cairn("doctor", code=1).stdout
    ann.cairn("doctor", "--fix")
    assert commit_from_a_desktop(ann)


FINDING_ITSELF = {
    "readlink": 'here=$(dirname "$0")/$(dirname "$(readlink "$0")")',
    "readlink -f": 'here=$(dirname "$(readlink -f "$0")")',
    "a test for a link": '[ -L "$0" ] && [ "${0##*/}" = pre-commit ] && here=tools',
}


@pytest.mark.parametrize("way", FINDING_ITSELF)
@pytest.mark.parametrize("is_wrapped_the_old_way", [False, True])
def test_a_linked_hook_still_finds_its_own_files(ann, way, is_wrapped_the_old_way):
    check = f'#!/bin/sh\n{FINDING_ITSELF[way]}\n. "$here/common.sh"\n'
    ann.write({"tools/check": check, "tools/common.sh": "[ ! -e veto ]\n"})
    (ann.path / "tools/check").chmod(0o755)
    hook = ann.path / ".git/hooks/pre-commit"
    hook.symlink_to("../../tools/check")
    ann.cairn("init")
    if is_wrapped_the_old_way:
        moved = ann.path / ".git/hooks-before-cairn/pre-commit"
        moved.replace(hook.with_name("pre-commit-before-cairn"))
        moved.symlink_to("../hooks/pre-commit-before-cairn")
        assert "readlink" in ann.cairn("doctor").stdout
        ann.cairn("doctor", "--fix")
    ann.commit("Allowed")
    ann.write({"veto": ""})
    ann.git("commit", "--allow-empty", "-qm", "Vetoed", code=1)
    settle(ann)
    ann.cairn("deinit")
    assert os.readlink(hook) == "../../tools/check"
    assert not list((ann.path / ".git").rglob("*before-cairn"))
