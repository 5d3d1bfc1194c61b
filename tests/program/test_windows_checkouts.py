"""What a clone on Windows is like: CRLF, no symbolic links, drive letters and backslashes."""

import ntpath
import re
from pathlib import Path

import pytest

from git_cairn.system import windows
from git_cairn.text import make_folder_pattern

CODE = (
    'LIMIT = 3\n\n\ndef charge(card):\n    """Charge it.\n\n    Once."""\n'
    "    return card.pay(LIMIT)\n"
)
FILES = {"src/pay.py": CODE, "notes.txt": "one\ntwo\nthree\n", "app.toml": "[pay]\nlimit = 3\n"}


def list_stale(repo):
    return repo.texts("--stale")


def test_anchors_mean_the_same_in_a_crlf_checkout(box, repo):
    repo.commit("code", FILES)
    places = ["src/pay.py::charge", "src/pay.py", "notes.txt:1-2", "app.toml::pay.limit"]
    for number, place in enumerate(places):
        repo.remember(f"Fact {number} is from Linux", "--on", place)
    repo.git("config", "core.autocrlf", "true")
    for name in FILES:
        (repo.path / name).unlink()
    repo.git("checkout", "--", ".")
    assert b"\r\n" in (repo.path / "notes.txt").read_bytes()
    for number, place in enumerate(places):
        repo.remember(f"Note {number} came with CRLF", "--on", place)
    assert list_stale(repo) == []

    repo.write(FILES)
    assert list_stale(repo) == []
    repo.write({"notes.txt": "one\r\n2\r\nthree\r\n"})
    assert list_stale(repo) == ["Fact 2 is from Linux", "Note 2 came with CRLF"]


def test_a_path_typed_with_the_systems_separators_is_stored_as_gits(repo):
    repo.commit("code", FILES)
    typed = [Path("src", "pay.py"), repo.path / "src" / "pay.py"]
    for number, path in enumerate(typed):
        memory = repo.json("remember", f"Charging has rule {number}", "--on", f"{path}::charge")
        assert [anchor["path"] for anchor in memory["anchors"]] == ["src/pay.py"]


def test_a_link_checked_out_as_a_plain_file_leaves_other_anchors_alone(repo):
    repo.commit("code", FILES)
    repo.git("config", "core.symlinks", "false")
    blob = repo.git("hash-object", "-w", "--stdin", stdin="src/pay.py")
    repo.git("update-index", "--add", "--cacheinfo", f"120000,{blob},pay.py")
    repo.git("commit", "-qm", "link")
    repo.git("checkout", "--", ".")
    assert (repo.path / "pay.py").read_text() == "src/pay.py"
    repo.remember("A card is charged once", "--on", "src/pay.py::charge")
    assert list_stale(repo) == []


@pytest.mark.posix
def test_init_chains_a_hook_and_finds_the_program_with_no_symbolic_links(repo, monkeypatch):
    def refuse(*_):
        raise PermissionError("this file system has no links")

    monkeypatch.setattr(Path, "symlink_to", refuse)
    hook = repo.path / ".git" / "hooks" / "pre-commit"
    theirs = b"#!/usr/bin/env python3\nopen('ran', 'w').close()\n"
    repo.write({".git/hooks/pre-commit": theirs})
    hook.chmod(0o755)
    repo.cairn("init")
    repo.commit()
    assert (repo.path / "ran").exists()
    assert "cairn" in repo.run(repo.path / ".git/cairn/hooks/git-cairn", "--version").stdout
    assert "copy the shims" not in repo.cairn("init").stdout
    repo.cairn("deinit")
    assert hook.read_bytes() == theirs


@pytest.mark.parametrize("path", ["src/a.py", "D:/a.py", r"\\host\share\a", r"..\a", "a.py:stream"])
def test_a_stored_path_stays_in_the_work_tree_on_windows(path):
    converted = windows.convert_git_path(path)
    located = ntpath.normpath(ntpath.join(r"C:\work", converted))
    assert located.startswith("C:\\work\\") and located.count(":") == 1
    assert windows.restore_git_path(converted) == path


@pytest.mark.parametrize(
    "spelling",
    [r"C:\Users\Al B\app", "c:/users/al b/app", r"C:\\Users\\Al B\\app", "/c/Users/Al B/app"],
)
def test_a_windows_folder_is_known_in_each_spelling(spelling):
    assert re.fullmatch(make_folder_pattern(r"C:\Users\Al B\app"), spelling)
    assert not re.fullmatch(make_folder_pattern(r"D:\Users\Al B\app"), spelling)
