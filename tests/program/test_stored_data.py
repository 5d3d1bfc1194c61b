"""What a released version stored opens whole in this one."""

from pathlib import Path

import pytest

from git_cairn.store.ledger import schemas
from tests.program.specimen import STORES, thaw
from tests.sandbox import Repo
from tests.schemas import records_in

FROZEN = sorted(Path(__file__).parent.glob("format-*"))
# Whether a handoff has left the list depends on today's date.
BY_THE_CLOCK = {"expired"}


def as_far_as(now, then):
    """`now` without the fields that were added since `then`."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {
            key: then[key] if key in BY_THE_CLOCK else as_far_as(now[key], then[key])
            for key in then
            if key in now
        }
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [as_far_as(*pair) for pair in zip(now, then, strict=True)]
    return now


def stored(box):
    for store in (Repo(box.path / path) for path in STORES.values()):
        for ref in store.git("for-each-ref", "--format=%(refname)", "refs/cairn").split():
            yield from records_in(store, ref)


@pytest.mark.parametrize("folder", FROZEN, ids=lambda folder: folder.name)
def test_a_frozen_repository_gives_the_answers_that_it_gave_then(box, folder):
    repo, answers = thaw(box, folder)
    records = list(stored(box))
    exported = repo.json("export", "--all")
    assert {record["nonce"] for record in records} == {record["nonce"] for record in exported}
    assert all(map(schemas.is_known, records))
    for question, then in answers:
        assert as_far_as(repo.json(*question), then) == then, question


def test_every_kind_of_record_is_in_a_frozen_repository(box):
    frozen = set()
    for folder in FROZEN:
        (box.path / folder.name).mkdir()
        thaw(place := type(box)(box.path / folder.name), folder)
        frozen |= {record["kind"] for record in stored(place)}
    assert frozen == {kind for kind in schemas.kinds() if schemas.is_known({"v": 1, "kind": kind})}
