import os
import shutil
import sys

import pytest

from tests.sandbox import TOOLS, need
from tests.sync.team import Clone, reaches, settle


def script(path, text, mode=0o755):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)


def snapshot(clone):
    """Every file but git's objects and refs and cairn's own folder."""
    inside = (".git/config", ".git/hooks", ".git/info")
    paths = (
        path
        for path in clone.path.rglob("*")
        if not path.is_relative_to(clone.path / ".git")
        or str(path.relative_to(clone.path)).startswith(inside)
    )
    return {path: (path.lstat().st_mode, path.is_file() and path.read_bytes()) for path in paths}


def assert_hooks_run(clone, name="work"):
    """The note is there before any other command of cairn's only if `post-commit` ran."""
    clone.work(name, f"about {name}")
    assert f"about {name}" in clone.git("log", "-1")


def test_init_is_idempotent_and_deinit_undoes_exactly_that(ann):
    before = snapshot(ann)
    assert "Would:" in ann.cairn("init", "--for", "claude", "--dry-run").stdout
    assert snapshot(ann) == before
    said = ann.cairn("init", "--for", "claude", "--for", "github").stdout
    assert (
        "as public as the remote" in said and "remote.origin.fetch" in said and "cairn.yml" in said
    )
    assert ann.run("git", "log").stderr == ""
    after = snapshot(ann)
    assert ann.json("init", "--for", "claude", "--for", "github")["changes"] == []
    ann.remember("kept")
    ann.cairn("deinit", "--dry-run")
    assert snapshot(ann) == after
    ann.cairn("deinit")
    assert snapshot(ann) == before
    assert ann.texts() == ["kept"]
    assert ann.json("deinit")["changes"] == []


def test_deinit_leaves_what_came_with_the_code(ann, bob):
    ann.cairn("init", "--for", "claude", "--for", "github", "--no-hooks")
    ann.commit("Set cairn up")
    ann.git("push", "-q")
    bob.git("pull", "-q")
    bob.cairn("init", "--for", "claude")
    bob.cairn("deinit")
    assert bob.git("status", "--porcelain") == ""


def test_init_works_without_a_remote_or_a_network_and_says_what_is_left(team, ann, box):
    assert "git remote add" in Clone(box.init("unborn").path).cairn("init").stdout
    shutil.rmtree(team.forge.path)
    assert "the first fetch failed" in ann.cairn("init").stdout
    assert "git cairn" in ann.cairn("recall", "anything").stderr
    Clone(box.path).cairn("init", code=5)


VETOES = {
    "shell": '#!/bin/sh\n. "$(dirname "$0")/neighbour"\n'
    '[ "$(basename "$0")" = pre-push ] && read ref rest || exit 0\nexec false\n',
    "no first line": "read ref rest || exit 0; exit 1",
    "python": f"#!{sys.executable}\nimport os, sys\nfolder, name = os.path.split(sys.argv[0])\n"
    "sys.exit(name == 'pre-push' and os.path.exists(folder + '/neighbour') and 'main' in "
    "input())\n",
}


@pytest.mark.parametrize("kind", [*VETOES, "link"])
def test_an_existing_hook_keeps_its_name_neighbours_input_and_veto(team, ann, kind):
    hook = ann.path / ".git/hooks/pre-push"
    script(hook.with_name("neighbour"), "")
    script(hook.with_name("shared") if kind == "link" else hook, VETOES.get(kind, VETOES["shell"]))
    if kind == "link":
        hook.symlink_to("shared")
    before = snapshot(ann)
    ann.cairn("init")
    assert ann.json("init")["changes"] == []
    ann.remember("about pushed code")
    ann.work("a")
    assert ann.run("git", "push", "-q", code=1).stderr.count("\n") == 1
    settle(ann)
    assert reaches(team.forge, "about pushed code")
    ann.cairn("deinit")
    (ann.path / "a").unlink()
    assert snapshot(ann) == before


def test_a_hook_that_was_switched_off_stays_off(ann):
    script(ann.path / ".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n", 0o644)
    ann.cairn("init")
    assert_hooks_run(ann)


def test_a_rewrite_hook_that_was_there_still_gets_its_input(ann, tmp_path):
    script(ann.path / ".git/hooks/post-rewrite", f"#!/bin/sh\ncat > {tmp_path}/pairs\n")
    ann.cairn("init")
    ann.work("a")
    old = ann.work("b", "about b")
    editor = 'f() { sed \'2s/pick/fixup/\' "$1" > "$1.new" && mv "$1.new" "$1"; }; f'
    ann.git("rebase", "-q", "-i", "HEAD~2", env={"GIT_SEQUENCE_EDITOR": editor})
    settle(ann)
    assert old in (tmp_path / "pairs").read_text()
    assert "about b" in ann.git("log", "-1")


def test_a_hooks_path_in_the_project_works_in_a_new_work_tree_too(ann, box):
    script(ann.path / ".githooks/pre-commit", "#!/bin/sh\n[ ! -e veto ]\n")
    script(ann.path / ".githooks/pre-push", f"#!{sys.executable}\n")
    ann.commit("Add hooks")
    ann.git("config", "core.hooksPath", ".githooks")
    before = snapshot(ann)
    assert "/cairn/hooks/pre-push" in ann.cairn("init").stdout
    assert ann.git("status", "--porcelain") == "M .githooks/pre-commit"
    ann.git("worktree", "add", "-q", box.path / "tree")
    assert_hooks_run(Clone(box.path / "tree"))
    ann.write({"veto": ""})
    ann.git("commit", "-qam", "Vetoed", code=1)
    (ann.path / "veto").unlink()
    ann.cairn("deinit")
    assert snapshot(ann) == before


def test_a_global_hooks_folder_is_never_written_to_and_the_printed_line_works(ann, home):
    (home / "hooks").mkdir()
    ann.git("config", "--global", "core.hooksPath", home / "hooks")
    said = ann.cairn("init", "--force").stdout
    assert list((home / "hooks").iterdir()) == [] and "hookspath" not in ann.git(
        "config", "--local", "--list"
    )
    assert "warn  hooks" in ann.cairn("doctor").stdout
    (line,) = (line for line in said.splitlines() if "/cairn/hooks/post-commit" in line)
    script(home / "hooks/post-commit", f"#!/bin/sh\n{line}\n")
    assert_hooks_run(ann)


@pytest.mark.parametrize("first", ["cairn", "pre-commit"])
def test_the_pre_commit_framework_works_whichever_is_installed_first(ann, first):
    veto = (
        "{id: veto, name: veto, entry: vetoed, language: fail, files: '^veto$', stages: "
        "[pre-commit]}"
    )
    ann.commit(
        "Add a check", {".pre-commit-config.yaml": f"repos: [{{repo: local, hooks: [{veto}]}}]\n"}
    )
    install = ("pre-commit", "install", "-t", "pre-commit", "-t", "post-commit")
    if first == "pre-commit":
        ann.run(*install)
    ann.cairn("init")
    ann.run(*install)
    assert ann.json("init")["changes"] == []
    assert_hooks_run(ann)
    ann.write({"veto": ""})
    ann.git("add", "veto")
    ann.git("commit", "-qm", "Vetoed", code=1)
    ann.cairn("deinit")
    assert not any(
        b"cairn_hook" in path.read_bytes() for path in (ann.path / ".git/hooks").iterdir()
    )


def node_program(name, monkeypatch):
    folder = TOOLS / "node/node_modules/.bin"
    need((folder / name).exists(), f"{name} is not installed")
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    return name


def test_husky_works_after_it_is_installed_again_and_in_a_new_work_tree(ann, box, monkeypatch):
    husky = node_program("husky", monkeypatch)
    ann.run(husky)
    ann.commit("Add husky", {".husky/pre-commit": "test ! -e veto\n"})
    ann.cairn("init")
    assert str(box.path) not in (ann.path / ".husky/pre-commit").read_text()
    ann.commit("Add cairn's hooks")
    ann.run(husky)
    assert_hooks_run(ann)
    ann.git("worktree", "add", "-q", box.path / "tree")
    tree = Clone(box.path / "tree")
    assert_hooks_run(tree, "before")
    assert tree.git("status", "--porcelain") == ""
    tree.run(husky)
    assert_hooks_run(tree, "after")
    assert ann.cairn("doctor").stdout.count("ok    hooks") == 2
    tree.write({"veto": ""})
    tree.git("commit", "--allow-empty", "-qm", "Vetoed", code=1)


@pytest.mark.parametrize("first", ["cairn", "lefthook"])
def test_lefthook_works_whichever_is_installed_first(team, ann, monkeypatch, first):
    lefthook = node_program("lefthook", monkeypatch)
    ann.commit(
        "Add a check",
        {"lefthook.yml": "pre-push:\n  commands:\n    veto:\n      run: test ! -e veto\n"},
    )
    if first == "lefthook":
        ann.run(lefthook, "install")
    ann.cairn("init")
    if first == "cairn":
        ann.run(lefthook, "install")
    assert_hooks_run(ann)
    ann.git("push", "-q")
    settle(ann)
    assert reaches(team.forge, "about work")
    ann.work("veto")
    ann.git("push", "-q", code=1)
    settle(ann)


def states(clone, *flags, code=0):
    return {
        check["name"]: check["state"]
        for check in clone.json("doctor", *flags, code=code)
        if check["state"] != "ok"
    }


def test_doctor_finds_what_is_broken_and_fix_mends_it(ann):
    assert states(ann) == {"hooks": "warn", "refspec": "warn", "remote": "warn"}
    ann.cairn("init")
    assert states(ann) == {}
    (ann.path / ".git/hooks/post-merge").unlink()
    (ann.path / ".git/hooks/post-commit").chmod(0o644)
    ann.git("remote", "rename", "origin", "upstream")
    assert "a remote's former name" in ann.cairn("doctor", code=1).stdout
    ann.git("config", "cairn.remote", "upstream")
    ann.run("git", "cairn", "hook", "pre-commit", env={"CAIRN_DRIFT_BLOCK": "perhaps"})
    assert states(ann, code=1) == {"hooks": "fail", "refspec": "fail", "hook failure": "warn"}
    assert states(ann, "--fix") == {}
    assert "cairn-remotes/origin" not in ann.git("config", "--local", "--list")
    assert_hooks_run(ann)


def test_doctor_names_a_git_that_is_too_old(ann, tmp_path):
    script(tmp_path / "old/git", "#!/bin/sh\necho git version 2.25.1\n")
    assert (
        "2.25.1 is too old"
        in ann.cairn("doctor", code=1, env={"PATH": str(tmp_path / "old")}).stdout
    )
