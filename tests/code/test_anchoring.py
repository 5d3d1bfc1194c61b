"""Anchors as they are typed, and as a memory's text implies them."""

import json

import jsonschema
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from git_cairn.code.anchors.anchorer import Anchorer
from git_cairn.code.anchors.finding import Finding
from git_cairn.code.anchors.paths import is_trackable
from git_cairn.code.anchors.source import Source
from git_cairn.code.drift import comparison, leads
from git_cairn.code.drift.check import find_states
from git_cairn.errors import Rejected
from git_cairn.records.anchor import StoredAnchor
from tests.code.projects import GATEWAY, anchors, note, only, opened
from tests.sandbox import PROJECT

SCHEMA = jsonschema.Draft202012Validator(
    json.loads((PROJECT / "notes_schema/anchor.schema.json").read_text())
)
shared_fixture = settings(
    suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150
)


@pytest.fixture
def project(repo):
    (repo.path.parent / "outside.py").write_text("def secret(): pass\n")
    (repo.path / "out").symlink_to(repo.path.parent)
    (repo.path / "inner.py").symlink_to("src/gateway.py")
    files = {
        "src/gateway.py": GATEWAY,
        "src/pool.py": "def close():\n    pass\n",
        "a:1": "odd\n",
        "logo.png": b"\0",
    }
    repo.commit("Add the gateway", {**files, "sp ace/é [1].txt": "text\n", "empty.py": ""})
    return repo


def taken(store, typed):
    anchor = Anchorer(store).take(typed)
    return Finding.in_place(anchor, "fresh").as_anchor().spec


@pytest.mark.posix
def test_each_way_of_typing_a_place_is_understood(project):
    refresh = "src/gateway.py::Gateway.refresh"
    same = (
        ":10",
        ":10:5",
        "#L10",
        "::refresh",
        "::Gateway::refresh()",
        "::Gateway#refresh",
        ":Gateway.refresh",
    )
    expected = {
        **{f"src/gateway.py{place}": refresh for place in same},
        f"{project.path}/src/./gateway.py": "src/gateway.py",
        "inner.py::refresh": refresh,
        "src/": "src",
        "src/gateway.py:1": "src/gateway.py:1",
        "src/gateway.py#L9-L12": "src/gateway.py:9-12",
        "a:1": "a:1",
        "sp ace/é [1].txt:1": "sp ace/é [1].txt:1",
        ".": ".",
        "empty.py": "empty.py",
    }
    with opened(project) as store:
        assert {typed: taken(store, typed) for typed in expected} == expected


@pytest.mark.posix
def test_a_place_that_is_wrong_is_refused_with_what_to_type(project):
    expected = {
        "src/gateway.py::Gateway.refrsh": "the nearest are Gateway.refresh",
        "src/gatway.py": "did you mean src/gateway.py",
        "src/gateway.py:900": "has only 24 lines",
        "src/gateway.py:12-9": "the lower comes first",
        "src/gateway.py:0": "count from 1",
        "src/gateway.py:4-5": "nothing on those lines",
        "src/gateway.py::": "a symbol must follow",
        "src::close": "is a directory",
        "README.md::Intro": "give lines",
        "logo.png:1": "give the whole file",
        "../outside.py": "outside the repository",
        "out/outside.py::secret": "through a symlink",
        ".git/config": "git's own",
    }
    with opened(project) as store:
        for typed, advice in expected.items():
            with pytest.raises(Rejected, match=advice):
                taken(store, typed)


@pytest.mark.posix
def test_an_unknown_symbol_exits_3_and_writes_nothing(project):
    done = project.cairn("remember", "Retries", "--on", "gateway.py::refesh", cwd="src", code=3)
    assert "Gateway.refresh" in done.stderr
    assert project.texts() == []


PIECES = [
    *(
        "src",
        "/",
        "gateway.py",
        "src/gateway.py",
        "inner.py",
        "out",
        "outside.py",
        "..",
        ".",
        ".git",
        "logo.png",
        "a",
    ),
    *(
        ":",
        "::",
        "#L",
        "-",
        ",",
        "0",
        "1",
        "10",
        "24",
        "9" * 30,
        "٣",
        "Gateway",
        "refresh",
        "close",
        "()",
        "*",
        "\\",
    ),
    *(" ", "\n", "\0", "\udcff", "~", ":(top)", "--", "x" * 300, "empty.py"),
]


@pytest.mark.posix
@shared_fixture
@given(typed=st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=6).map("".join))
def test_whatever_is_typed_is_refused_or_gives_a_fresh_anchor_inside_the_repository(project, typed):
    with opened(project) as store:
        anchorer = Anchorer(store)
        for attempt in (typed, f"src/gateway.py:{typed}"):
            try:
                stored = anchorer.take(attempt).as_json()
            except Rejected as refusal:
                assert refusal.exit_code == 3
                continue
            SCHEMA.validate(stored)
            anchor = StoredAnchor.read(stored)
            assert is_trackable(anchor.path) and (
                project.path / anchor.path
            ).resolve().is_relative_to(project.path)
            assert find_states(store, anchorer.files, [anchor], {})[anchor.key].state == "fresh"


VALUES = (
    st.none()
    | st.integers(-2, 10**20)
    | st.text(max_size=8)
    | st.lists(st.integers(-1, 10**12), max_size=3)
)


@pytest.mark.posix
@shared_fixture
@given(
    typed=st.sampled_from(["src/gateway.py", "src/gateway.py::checksum", "src/gateway.py:9-12"]),
    faults=st.dictionaries(st.sampled_from(StoredAnchor._fields[1:]), VALUES, max_size=3),
)
def test_an_anchor_that_another_program_wrote_badly_is_never_taken_for_fresh_code(
    project, typed, faults
):
    with opened(project) as store:
        anchor = StoredAnchor.read({**Anchorer(store).take(typed).as_json(), **faults})
    after = Source(anchor.path, GATEWAY.replace("31", "33").replace("=5", "=6").encode())
    found, lead = (
        comparison.find_in_place(anchor, after),
        leads.find_best_lead(anchor, after, lambda: None),
    )
    assert (found is None or found.stale) and not (lead and lead.is_exact)


@pytest.mark.posix
def test_a_file_that_has_become_a_symlink_to_the_outside_is_not_read(project):
    note(project, "src/pool.py")
    (project.path / "src/pool.py").rename(project.path.parent / "pool.py")
    (project.path / "src/pool.py").symlink_to(project.path.parent / "pool.py")
    assert only(project)[0] == "gone"


@pytest.mark.posix
def test_uncommitted_and_untracked_code_can_be_anchored(project):
    project.write({"new.py": "def fresh():\n    return 1\n"})
    note(project, "new.py::fresh")
    assert only(project)[0] == "fresh"
    project.commit()
    assert only(project)[0] == "fresh"


@pytest.mark.posix
def test_broken_code_is_anchored_whole_and_it_says_so(project):
    conflict = "def f():\n<<<<<<< HEAD\n    return 4\n=======\n    return 3\n>>>>>>> topic\n"
    project.write({"a.py": conflict, "b.js": "function g() {\n  return 1 +* ;\n}\n"})
    done = project.cairn("remember", "Both", "--on", "a.py::f", "--on", "b.js::g")
    assert "a.py has conflict markers" in done.stderr and "b.js does not parse" in done.stderr
    project.write({"a.py": conflict + "x = 1\n"})
    assert anchors(project)["Both"][0] == ("fresh", "a.py::f")
    project.write({"a.py": conflict.replace("3", "5")})
    assert anchors(project)["Both"][0] == ("changed", "a.py::f")


def list_guesses(project):
    """Return, by each memory's text, the paths that it is about and then its anchors."""
    guesses = {}
    for memory in project.json("list"):
        symbols = [f"{anchor['path']}::{anchor['symbol']}" for anchor in memory["anchors"]]
        if memory["about"] or symbols:
            guesses[memory["text"]] = memory["about"] + symbols
    return guesses


@pytest.mark.posix
def test_a_name_is_found_in_the_ways_that_people_write_it(project):
    files = ("app/(auth)/page.tsx", "app/[id].tsx", "my docs/a b.txt")
    project.commit("More", {**dict.fromkeys(files, "x\n"), "run.py": "def main():\n    pass\n"})
    expected = {
        "See app/(auth)/page.tsx (the guard).": [files[0]],
        "[This](app/[id].tsx) is cached.": [files[1]],
        "Read `my docs/a b.txt` first.": [files[2]],
        "See @src/pool.py—it blocks.": ["src/pool.py"],
        "The Gateway class is slow.": ["src/gateway.py::Gateway"],
        "`main()` never returns.": ["run.py::main"],
    }
    for text in (*expected, "Release from `main` only.", "Gateway outages are common."):
        note(project, text=text)
    assert list_guesses(project) == expected


@pytest.mark.posix
def test_without_on_a_memory_is_anchored_to_what_its_text_names_beyond_doubt(project):
    expected = {
        "Gateway.refresh backs off because of rate limits.": ["src/gateway.py::Gateway.refresh"],
        "`checksum` must match the firmware (see pool.py).": [
            "src/pool.py",
            "src/gateway.py::checksum",
        ],
        "In src/pool.py, close() never raises.": ["src/pool.py::close"],
        "The limit at src/gateway.py:3 is the vendor's.": ["src/gateway.py::LIMIT"],
    }
    vague = [
        "close() is defined twice.",
        "We refresh the checksum, e.g. and/or daily.",
        "See https://example.com/a.py",
    ]
    for text in (*expected, *vague):
        note(project, text=text)
    assert list_guesses(project) == expected
    assert (
        "anchored to src/gateway.py::checksum"
        in project.cairn("remember", "checksum() is slow").stderr
    )
