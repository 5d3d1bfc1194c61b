"""Code is followed when it moves, and is gone only when it is."""

import json

import pytest

from git_cairn.code.anchors import source as sources
from git_cairn.code.syntax import parsing
from tests.code.projects import (
    CHECKSUM,
    GATEWAY,
    WITHOUT_CHECKSUM,
    anchors,
    edit,
    note,
    only,
    report,
)

CONFIG = "".join(
    f"{key}: {key}-value-{n}\n"
    for n, key in enumerate(["name", "image", "port", "user", "retries", "zone", "tier"])
)


@pytest.fixture
def project(repo):
    repo.commit("Add the gateway", {"src/gateway.py": GATEWAY, "deploy.yml": CONFIG})
    return repo


def in_class(function):
    return "class Sums:\n" + "".join(f"    {line}\n" for line in function.splitlines())


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"src/sums.py": CHECKSUM}, ("moved", "src/sums.py::checksum")),
        ({"src/sums.py": in_class(CHECKSUM)}, ("moved", "src/sums.py::Sums.checksum")),
        (
            {"src/gateway.py": GATEWAY.replace("checksum", "adler")},
            ("moved", "src/gateway.py::adler"),
        ),
        ({"src/sums.py": CHECKSUM.replace("checksum", "adler")}, ("moved", "src/sums.py::adler")),
        ({"src/sums.py": CHECKSUM.replace("31", "33")}, ("changed", "src/sums.py::checksum")),
        (
            {"src/sums.py": CHECKSUM.replace("31", "33").replace("checksum", "adler")},
            ("changed", "src/sums.py::adler"),
        ),
        (
            {"src/sums.py": "def digest(path):\n    return run(['md5', path])\n"},
            ("gone", "src/gateway.py::checksum"),
        ),
        ({}, ("gone", "src/gateway.py::checksum")),
    ],
)
def test_a_function_is_followed_before_and_after_the_move_is_committed(project, files, expected):
    note(project, "src/gateway.py::checksum")
    project.write({"src/gateway.py": WITHOUT_CHECKSUM, **files})
    assert only(project) == expected
    project.commit()
    assert only(project) == expected


@pytest.mark.parametrize(
    ("path", "text", "state"),
    [
        ("prod.yaml", CONFIG.replace("port-value", "port-other"), "changed"),
        ("prod.tmpl", CONFIG, "moved"),
    ],
)
def test_a_text_file_is_followed_to_another_name_and_extension(project, path, text, state):
    note(project, "deploy.yml"), note(project, "deploy.yml:2-5")
    project.git("mv", "deploy.yml", path)
    project.commit("Rename", {path: text})
    assert anchors(project) == {
        "deploy.yml": [(state, path)],
        "deploy.yml:2-5": [(state, f"{path}:2-5")],
    }


def test_a_revert_heals_and_code_that_comes_back_elsewhere_is_found(project):
    note(project, "src/gateway.py::checksum")
    project.commit("Drop it", {"src/gateway.py": WITHOUT_CHECKSUM})
    assert only(project)[0] == "gone"
    project.git("revert", "--no-edit", "HEAD")
    assert only(project)[0] == "fresh"
    project.commit("Drop it again", {"src/gateway.py": WITHOUT_CHECKSUM})
    assert only(project)[0] == "gone"
    project.commit("Bring it back", {"lib/sums.py": CHECKSUM})
    assert only(project) == ("moved", "lib/sums.py::checksum")
    edit(project, "lib/sums.py", "31", "33")
    assert only(project) == ("changed", "lib/sums.py::checksum")


def test_deleted_code_has_not_moved_to_a_twin_that_was_there_all_along(project):
    project.commit("Copy it", {"src/copy.py": CHECKSUM})
    note(project, "src/gateway.py::checksum")
    project.commit(
        "Drop one", {"src/gateway.py": WITHOUT_CHECKSUM, "src/copy.py": CHECKSUM + "\nX = 1\n"}
    )
    assert only(project)[0] == "gone"


def test_a_move_is_found_among_many_changed_files(project):
    note(project, "src/gateway.py::checksum")
    project.commit("Grow", {f"src/m{n}.py": f"def f{n}():\n    return {n}\n" for n in range(60)})
    project.commit(
        "Move",
        {"src/gateway.py": WITHOUT_CHECKSUM, "z/sums.py": CHECKSUM.replace("checksum", "adler")},
    )
    assert only(project) == ("moved", "z/sums.py::adler")


def test_files_and_directories_are_followed(project):
    project.commit("More", {"src/other.py": "VALUE = 1\n"})
    note(project, "src/gateway.py"), note(project, "src")
    project.git("mv", "src", "lib")
    edit(project, "lib/gateway.py", '"both"', "'both'")
    assert anchors(project) == {
        "src/gateway.py": [("moved", "lib/gateway.py")],
        "src": [("moved", "lib")],
    }
    edit(project, "lib/gateway.py", "31", "33")
    assert anchors(project) == {
        "src/gateway.py": [("changed", "lib/gateway.py")],
        "src": [("changed", "lib")],
    }
    project.git("rm", "-rfq", "lib")
    assert anchors(project) == {
        "src/gateway.py": [("gone", "src/gateway.py")],
        "src": [("gone", "src")],
    }


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"deploy.yml": "# one\n# two\n" + CONFIG}, ("fresh", "deploy.yml:5-6")),
        ({"deploy.yml": CONFIG.replace("tier-value", "gold")}, ("fresh", "deploy.yml:3-4")),
        (
            {"deploy.yml": "# one\n" + CONFIG.replace("port-value-2", "8080")},
            ("changed", "deploy.yml:4-5"),
        ),
        (
            {"deploy.yml": CONFIG.replace("port: port-value-2\nuser: user-value-3\n", "")},
            ("gone", "deploy.yml:3-4"),
        ),
        ({"deploy.yml": "other: 1\n", "base.yml": CONFIG}, ("moved", "base.yml:3-4")),
    ],
)
def test_lines_of_any_text_are_followed(project, files, expected):
    note(project, "deploy.yml:3-4")
    project.commit("Edit", files)
    assert only(project) == expected


def test_a_symbol_outlives_a_syntax_error_or_a_conflict_elsewhere_in_its_file(project):
    note(project, "src/gateway.py::checksum"), note(project, "src/gateway.py::Gateway.refresh")
    conflict = (
        "<<<<<<< HEAD\n            time.sleep(1)\n=======\n            time.sleep(9)\n"
        ">>>>>>> other\n"
    )
    for fault, reason in (
        (conflict, "has conflict markers"),
        ("            time.sleep((\n", "does not parse"),
    ):
        project.write(
            {"src/gateway.py": GATEWAY.replace("            time.sleep(2 * attempt)\n", fault)}
        )
        ((text, found),) = report(project).items()
        assert (text, found.entry.drift) == ("src/gateway.py::Gateway.refresh", "changed")
        assert reason in found.changes[0].note and "compared as text" in found.changes[0].note


def test_a_file_that_is_binary_or_too_large_to_parse_is_still_compared(project, monkeypatch):
    monkeypatch.setattr(sources, "MAX_PARSED_BYTES", 100)
    project.commit("Logo", {"logo.png": b"\x89PNG\0\1"})
    note(project, "logo.png"), note(project, "src/gateway.py::checksum")
    edit(project, "src/gateway.py", "timeout=5", "timeout=6")
    assert not report(project)
    project.write({"logo.png": b"\x89PNG\0\2", "src/gateway.py": GATEWAY.replace("31", "33")})
    notes = {text: one.changes[0].note for text, one in report(project).items()}
    assert (
        "byte for byte" in notes["logo.png"]
        and "compared as text" in notes["src/gateway.py::checksum"]
    )


def test_generated_code_with_too_many_nodes_is_compared_as_text(monkeypatch):
    monkeypatch.setattr(parsing, "MAX_NODES", 100)
    assert (
        "compared as text" in sources.Source("a.json", json.dumps(list(range(100))).encode()).note
    )


def test_a_file_on_which_the_parser_would_stall_is_compared_as_text():
    source = sources.Source("a.py", b"\n".join([b"/*" * 200] * 200))
    assert "to parse, so it is compared as text" in source.note


def test_a_file_with_many_ordinary_errors_still_has_symbols():
    text = "".join(f"def f{n}():\n    return {n} $ $\n" for n in range(3000)).encode()
    assert parsing._has_many_errors("tree_sitter_python:language", text)
    assert sources.Source("a.py", text).find_lines("f2999") == (5999, 6000)


def test_a_new_grammar_or_fingerprint_turns_nothing_stale(project, monkeypatch):
    note(project, "src/gateway.py::checksum"), note(project, "src/gateway.py::Gateway.refresh")
    monkeypatch.setattr(parsing, "identify_grammar", lambda language: "0.0")
    real = sources.Source.fingerprint_symbol
    monkeypatch.setattr(
        sources.Source, "fingerprint_symbol", lambda *args, **more: real(*args, **more)[:-1] + "-"
    )
    project.write(
        {"src/gateway.py": GATEWAY.replace("* 31", "*31").replace("timeout=5", "timeout=6")}
    )
    assert list(report(project)) == ["src/gateway.py::Gateway.refresh"]


def test_a_file_that_a_sparse_checkout_leaves_out_is_not_gone(project):
    note(project, "src/gateway.py::checksum")
    project.git("sparse-checkout", "set", "docs")
    assert not (project.path / "src").exists()
    assert only(project)[0] == "fresh"


def test_a_clone_without_the_old_code_still_follows_it(box, project):
    note(project, "src/gateway.py::checksum", everywhere=True)
    project.commit(
        "Move", {"src/gateway.py": WITHOUT_CHECKSUM, "src/sums.py": CHECKSUM.replace("31", "33")}
    )
    clone = box.clone(project, "shallow", "--depth", "1")
    clone.git("fetch", "-q", "origin", "refs/cairn/*:refs/cairn/*")
    (change,) = report(clone)["src/gateway.py::checksum"].changes
    assert (change.anchor.spec, change.anchor.state, change.diff) == (
        "src/sums.py::checksum",
        "changed",
        [],
    )
    assert change.commit is None and "does not have the code" in change.note


def test_anchors_work_in_a_sha256_repository(box):
    repo = box.init("modern", "--object-format=sha256")
    repo.commit("Start", {"gateway.py": GATEWAY})
    note(repo, "gateway.py::checksum")
    commit = repo.commit("Edit", {"gateway.py": GATEWAY.replace("31", "33")})
    assert report(repo)["gateway.py::checksum"].changes[0].commit.id == commit
