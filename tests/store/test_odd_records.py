"""No single record, however odd, may break a command for the team."""

import json
import random

import pytest

from git_cairn.records.format import MAX_NESTING, Malformed, canonical, load
from git_cairn.store.ledger import schemas
from tests.agents.hosts import payload
from tests.store import odd_records

COMMANDS = """
    list --all-branches; list --stranded; drift; drift HEAD~1; review HEAD~2; status; recall a.py
    recall a --in sessions --in docs --in handoffs; why a.py::send; log; export --all; export
    context; context --path a.py; handoff list --all; session list; trail; doc list; task list
    think list; consolidate; inbox; remember Later; sync
"""
SHOW = {
    "memory": "show",
    "doc": "doc show",
    "handoff": "handoff show",
    "session": "session show",
    "thought": "think show",
}


@pytest.fixture
def head(box, repo):
    box.init("remote.git", "--bare")
    repo.git("remote", "add", "origin", box.path / "remote.git")
    head = repo.commit("Add a", {"a.py": "def send():\n    return 1\n"})
    repo.commit("Edit a", {"a.py": "def send():\n    return 2\n"})
    repo.git("push", "-q", "origin", "main")
    repo.remember("Sound")
    return head


def check_every_command(repo, records):
    odd_records.plant(repo, records)
    for command in COMMANDS.strip().replace("\n", ";").split(";"):
        repo.cairn(*command.split(), env={"CAIRN_DEBUG": "1"})
    for event in ("session-start", "prompt", "post-tool"):
        sent = payload("claude", repo, "one", prompt="Why does a.py send?", read="a.py")
        done = repo.run("git", "cairn", "hook", "agent", "claude", event, stdin=json.dumps(sent))
        assert done.stderr == ""
    assert "Sound" in repo.texts()


def passes_its_schema(record):
    try:
        schemas.check(load(canonical(record)))
    except Malformed:
        return False
    return True


def test_records_with_one_odd_field_break_nothing(repo, head):
    records = odd_records.make_distinct(odd_records.iter_odd_records(head, foreign=False))
    accepted = [record for record in records if passes_its_schema(record)]
    check_every_command(repo, random.Random(1).sample(accepted, 150))


def test_no_odd_anchor_breaks_anything(repo, head):
    [memory] = [sample for sample in odd_records.list_samples(head) if sample["kind"] == "memory"]
    anchors = [
        {**anchor, field: text}
        for anchor in memory["anchors"]
        for field in ("path", "symbol")
        for text in odd_records.TEXTS
    ]
    records = [{**memory, "anchors": [anchor]} for anchor in anchors]
    records += [{**memory, "applies_to": [text]} for text in odd_records.TEXTS]
    check_every_command(repo, odd_records.make_distinct(records))
    assert "its `anchors/0/path` is not valid" in repo.cairn("doctor", code=None).stdout


def test_records_that_take_the_id_of_another_kind_break_nothing(repo, head):
    samples = odd_records.list_samples(head)
    entries = [sample for sample in samples if sample["kind"] in SHOW]
    records = []
    shown = []
    for victim in entries:
        for intruder in samples:
            entry_id = f"claude:{victim['kind']}-{intruder['kind']}"
            later = {**intruder, "time": "2026-06-01T00:00:00.000000Z"}
            records += [{**victim, "id": entry_id}, {**later, "id": entry_id}]
            records.append({**later, "about": entry_id, "id": f"{entry_id}-part"})
            records.append({**later, "about": entry_id})
            if intruder in entries:
                shown.append([*SHOW[victim["kind"]].split(), entry_id])
        records.append({**victim, "id": "claude:itself", "about": "claude:itself"})
    check_every_command(repo, [record for record in records if record["kind"] != "tombstone"])
    for command in shown:
        done = repo.cairn(*command, code=None, env={"CAIRN_DEBUG": "1"})
        assert done.returncode in (0, 4), done.stderr
    assert "claude:memory-doc" in repo.json("list", "--ids", "--all-branches")


def test_a_record_of_a_later_version_need_not_be_plain_json(repo, head):
    values = ["NaN", "1e999", '"\\ud800"', '"\\u0000"', "[" * 900 + "]" * 900, "9" * 5000]
    records = [f'{{"v": 2, "kind": "memory", "supersedes": {value}}}'.encode() for value in values]
    check_every_command(repo, records)


def test_nesting_is_limited():
    def nest(depth):
        return b'{"v":1,"kind":"x","y":%s%s}' % (b"[" * (depth - 1), b"]" * (depth - 1))

    assert load(nest(MAX_NESTING))["kind"] == "x"
    with pytest.raises(Malformed, match="nested"):
        load(nest(MAX_NESTING + 1))
