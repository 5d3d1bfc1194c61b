"""The pre-commit hook, run by git and by the real pre-commit framework."""

import time

import pytest
import yaml

from tests.code.projects import GATEWAY, edit, note
from tests.sandbox import PROJECT

MANIFEST = PROJECT / ".pre-commit-hooks.yaml"


@pytest.fixture
def project(repo):
    repo.commit("Add the gateway", {"gateway.py": GATEWAY})
    repo.memory = note(repo, "gateway.py::checksum", text="It must match the firmware")
    return repo


def install_natively(repo):
    repo.write({".git/hooks/pre-commit": "#!/bin/sh\nexec git cairn hook pre-commit\n"})
    (repo.path / ".git/hooks/pre-commit").chmod(0o755)


def install_framework(box, repo, *ids):
    """From the real manifest, but with the copy that is under test in place of one that pip would
    install.
    """
    source = box.init("hooks")
    revision = source.commit("Hooks", {MANIFEST.name: MANIFEST.read_text()})
    stages = {
        hook["stages"][0] for hook in yaml.safe_load(MANIFEST.read_text()) if hook["id"] in ids
    }
    hooks = [{"id": name, "language": "system"} for name in ids]
    config = {"repos": [{"repo": str(source.path), "rev": revision, "hooks": hooks}]}
    repo.write({".pre-commit-config.yaml": yaml.safe_dump(config)})
    repo.git("add", "-A")
    repo.git("commit", "-qm", "Configure")
    repo.run("pre-commit", "install", *(f"--hook-type={stage}" for stage in stages))


def said(repo, *args, code=0, **options):
    done = repo.run("git", *args, code=code, **options)
    return done.stdout + done.stderr


@pytest.mark.posix
def test_it_names_a_memory_at_the_commit_that_makes_it_stale_and_not_again(project):
    install_natively(project)
    edit(project, "gateway.py", "* 31", "*31")
    assert said(project, "commit", "-qam", "Reformat") == ""
    edit(project, "gateway.py", "31", "33")
    project.write({"README.md": "More\n"})
    assert said(project, "commit", "-qm", "Only this", "README.md") == ""
    assert said(project, "commit", "-qam", "Edit").count("It must match the firmware") == 1
    edit(project, "gateway.py", "33", "35")
    assert said(project, "commit", "-qam", "Edit again") == ""


@pytest.mark.posix
def test_it_blocks_only_when_asked_and_until_the_memory_is_settled(project):
    install_natively(project)
    project.commit("Block", {".cairnconfig": '[cairn "drift"]\nblock = true\n'})
    edit(project, "gateway.py", "31", "33")
    assert "`git cairn drift` shows" in said(project, "commit", "-qam", "Edit", code=1)
    project.git("add", "-u")
    stopped = said(project, "commit", "-qm", "Edit", code=1)
    assert "--no-verify" in stopped and "`git cairn drift --staged` shows" in stopped
    project.cairn("confirm", project.memory)
    assert said(project, "commit", "-qam", "Edit") == ""


def test_a_merge_names_what_it_makes_stale_even_after_a_look_at_the_branch(project):
    project.git("switch", "-qc", "topic")
    edit(project, "gateway.py", "31", "33")
    project.commit("Edit")
    project.git("switch", "-q", "main")
    project.cairn("init")
    assert "this checkout makes 1 memory doubtful" in said(project, "switch", "-q", "topic")
    project.git("switch", "-q", "main")
    assert "this merge makes 1 memory doubtful" in said(project, "merge", "-q", "topic")


@pytest.mark.posix
def test_a_failure_of_its_own_never_stops_a_commit(project):
    install_natively(project)
    project.git("config", "cairn.drift.block", "perhaps")
    edit(project, "gateway.py", "31", "33")
    assert said(project, "commit", "-qam", "Edit", env={"CAIRN_DEBUG": ""}) == ""


@pytest.mark.posix
def test_the_framework_reports_once_even_beside_the_native_hook(box, project):
    install_natively(project)
    install_framework(box, project, "cairn-drift")
    edit(project, "gateway.py", "31", "33")
    assert said(project, "commit", "-qam", "Edit").count("It must match the firmware") == 1
    (project.path / ".git/hooks/pre-commit.legacy").unlink()
    project.git("reset", "-q", "--soft", "HEAD~")
    assert said(project, "commit", "-qm", "Edit").count("It must match the firmware") == 1


def test_the_strict_hook_fails_on_what_is_staged_whatever_is_not(box, project):
    install_framework(box, project, "cairn-drift-strict")
    edit(project, "gateway.py", "31", "33")
    project.git("add", "-u")
    project.write({"gateway.py": GATEWAY})
    assert project.memory in said(project, "commit", "-qm", "Edit", code=1)
    assert (project.path / "gateway.py").read_text() == GATEWAY
    project.git("checkout", "gateway.py")
    project.cairn("confirm", project.memory)
    assert "Passed" in said(project, "commit", "-qm", "Edit")


def test_the_framework_names_what_a_checkout_and_a_merge_make_stale(box, project):
    install_framework(box, project, "cairn-post-checkout", "cairn-post-merge")
    project.git("switch", "-qc", "side")
    project.commit("Edit", {"gateway.py": GATEWAY.replace("31", "33")})
    assert project.memory not in said(project, "switch", "-q", "main")
    assert "this checkout makes 1 memory doubtful" in said(project, "switch", "-q", "side")
    project.git("switch", "-q", "main")
    other = note(
        project, "gateway.py", text="How the total is multiplied was agreed with the vendor"
    )
    merged = said(project, "merge", "-q", "side")
    assert (
        f"this merge makes 2 memories doubtful:\n  {other}" in merged and project.memory in merged
    )


def test_hiding_unstaged_edits_does_not_take_a_waiting_memory_from_them(box, project):
    install_framework(box, project, "cairn-drift", "cairn-post-commit", "cairn-post-rewrite")
    edit(project, "gateway.py", "=5", "=6")
    waiting = note(project, "gateway.py::refresh")
    project.write({"README.md": "More\n"})
    project.git("commit", "-qm", "Something else", "README.md")
    project.git("commit", "-qam", "Wait longer")
    assert "gateway.py::refresh" in project.git("notes", "--ref=cairn", "show")
    project.git("commit", "-q", "--amend", "-m", "Wait a little longer")
    assert "gateway.py::refresh" in project.git("notes", "--ref=cairn", "show")
    assert project.json("show", waiting)["commit"] == project.git("rev-parse", "HEAD")


def test_the_framework_publishes_after_a_push(box, project, origin):
    project.cairn("init", "--no-hooks", "--no-model")
    install_framework(box, project, "cairn-pre-push")
    project.git("push", "-q")
    deadline = time.monotonic() + 120
    while not origin.git("for-each-ref", "refs/cairn/memories"):
        assert time.monotonic() < deadline
        time.sleep(0.2)


def test_the_manifest_and_this_projects_own_configuration_are_valid(box):
    box.run("pre-commit", "validate-manifest", MANIFEST)
    box.run("pre-commit", "validate-config", PROJECT / ".pre-commit-config.yaml")
    entries = {hook["entry"] for hook in yaml.safe_load(MANIFEST.read_text())}
    own = yaml.safe_load((PROJECT / ".pre-commit-config.yaml").read_text())["repos"][0]["hooks"]
    assert {
        hook["entry"].removeprefix(".venv/bin/") for hook in own if "cairn" in hook["id"]
    } <= entries
