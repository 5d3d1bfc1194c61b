"""The count that folds only some memories agrees with folding them all."""

from git_cairn.memories.census import take_census
from git_cairn.store import entries
from git_cairn.store.entries import Filters
from git_cairn.store.store import Store
from tests.search.stores import add


def test_the_census_agrees_with_the_list_in_every_view(repo):
    repo.remember("Plain")
    repo.cairn("forget", repo.remember("Forgotten"))
    repo.cairn("revise", repo.remember("First draft"), "Revised")
    repo.remember('Says "expires": and "copy_of": in its text')
    repo.git("switch", "-qc", "side")
    repo.commit()
    repo.remember("On another branch")
    repo.git("switch", "-q", "main")
    repo.write({"new.py": "x = 1\n"})
    repo.remember("Waiting", "--on", "new.py")
    with Store.open(str(repo.path)) as store:
        add(
            store,
            {"text": "Expired", "expires": "2025-02-01T00:00:00.000000Z"},
            {"text": "Expires later", "expires": "2999-01-01T00:00:00.000000Z"},
            {"text": "A copy", "copy_of": "b" * 12},
            {"text": "One side", "id": "a" * 12},
            {"text": "The other side", "id": "a" * 12},
        )
        counts = []
        for view in (store.view, store.view_everything()):
            listed = list(entries.iter_newest(store, view, Filters()))
            census = take_census(store, view)
            assert census.ids == [entry.id for entry in reversed(listed)]
            assert census.waiting == sum(entry.waiting for entry in listed)
            counts.append((len(census.ids), census.waiting, census.conflicts))
    assert counts == [(6, 1, 1), (7, 1, 1)]
