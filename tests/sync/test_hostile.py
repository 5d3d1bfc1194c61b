"""Anybody who can push can put anything in a ledger."""

import json

import pytest

from git_cairn.records.format import MAX_BYTES, canonical, name_of, path_of
from tests.sync.team import reaches

LEDGER = "refs/cairn/memories"


@pytest.fixture
def forge(team, ann):
    ann.remember("sound")
    ann.cairn("sync")
    return team.forge


def plant(forge, files=(), commands=""):
    script = (
        f"commit {LEDGER}\ncommitter X <x@example.com> 1 +0000\ndata 0\nfrom {LEDGER}^0\n{commands}"
    )
    for path, text in dict(files).items():
        script += f"M 100644 inline {path}\ndata {len(text.encode())}\n{text}\n"
    forge.git("fast-import", "--quiet", stdin=script)


def as_file(body):
    return {path_of(name_of(canonical(body))): canonical(body).decode()}


def only_record(forge):
    (path,) = forge.git("ls-tree", "-r", "--name-only", LEDGER).split()
    return path, json.loads(forge.git("show", f"{LEDGER}:{path}"))


def exploding_tree(forge, names, depth):
    entry = f"100644 blob {forge.git('hash-object', '-w', '--stdin', stdin='x')}"
    for _ in range(depth):
        tree = forge.git("mktree", stdin="".join(f"{entry}\t{name}\n" for name in names))
        entry = f"040000 tree {tree}"
    return tree


def test_what_is_bad_is_skipped_with_one_warning_and_the_rest_works(forge, ann, bob):
    _, body = only_record(forge)
    huge = {**body, "id": "huge", "text": "x" * MAX_BYTES}
    forged = {path_of("0" * 64): canonical({**body, "id": "forged", "text": "forged"}).decode()}
    shapeless, private = {**body, "text": 7}, {**body, "id": "private", "scope": "personal"}
    bomb = exploding_tree(forge, "0123456789abcdef", 12)
    junk = {
        "junk.txt": "junk",
        "\x1b[31m/x": "",
        **forged,
        **as_file(huge),
        **as_file(shapeless),
        **as_file(private),
    }
    plant(forge, junk, f"M 040000 {bomb} bomb\n")
    first = bob.cairn("sync")
    assert first.stderr.count("warning") == 1
    assert bob.texts() == ["sound"]
    bob.remember("later")
    assert bob.cairn("sync").stderr == ""
    said = bob.cairn("doctor").stdout
    assert "junk.txt" in said and "0" * 64 in said and "\x1b" not in said
    ann.cairn("sync")
    assert ann.texts() == ["later", "sound"]


def test_a_tree_that_explodes_along_the_shards_cannot_take_what_a_clone_has_seen(forge, ann, bob):
    bob.cairn("sync")
    plant(forge, commands=f'M 040000 {exploding_tree(forge, "0123456789abcdef", 12)} ""\n')
    assert bob.json("sync")["restored"] == 1
    ann.cairn("sync")
    assert ann.texts() == bob.texts() == ["sound"]


def test_a_record_overwritten_under_its_own_name_is_restored(forge, bob, team):
    bob.cairn("sync")
    path, body = only_record(forge)
    plant(forge, {path: canonical({**body, "text": "tampered"}).decode()})
    assert bob.json("sync")["restored"] == 1
    assert only_record(forge)[1]["text"] == "sound"


def test_a_newer_format_is_not_read_but_is_passed_on(forge, bob):
    _, body = only_record(forge)
    plant(
        forge,
        {
            **as_file({**body, "v": 2, "text": "from the future"}),
            **as_file({**body, "kind": "hologram"}),
        },
    )
    assert bob.cairn("sync").stderr == ""
    assert bob.texts() == ["sound"]
    assert "2 records of a newer format" in bob.cairn("doctor").stdout
    forge.git("update-ref", "-d", LEDGER)
    bob.cairn("sync")
    assert reaches(forge, "from the future") and reaches(forge, "hologram")


@pytest.mark.parametrize("damage", ["no commit", "a huge root"])
def test_a_ledger_that_cannot_be_read_at_all_is_replaced(team, forge, ann, damage):
    blob = forge.git("hash-object", "-w", "--stdin", stdin="x")
    if damage == "no commit":
        forge.git("update-ref", LEDGER, blob)
    else:
        tree = forge.git(
            "mktree", stdin="".join(f"100644 blob {blob}\t{'x' * 200}{n}\n" for n in range(6000))
        )
        plant(forge, commands=f'M 040000 {tree} ""\n')
    ann.remember("later")
    ann.cairn("sync")
    late = team.clone("late")
    late.cairn("sync")
    assert late.texts() == ["later", "sound"]
