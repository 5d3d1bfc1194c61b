"""Ways to take one fix out again, to show that the simulation notices."""

from contextlib import ExitStack, contextmanager
from unittest import mock

from git_cairn.store import seen
from git_cairn.store.index import sources
from git_cairn.store.store import Store
from git_cairn.sync import exchange


def _publish_what_was_made_private():
    return [mock.patch.object(sources, "filter_withdrawn", lambda *_: set())]


def _forget_what_git_fetched():
    return [
        mock.patch.object(Store, "_keep_fetched", lambda _: None),
        mock.patch.object(exchange, "fetch_before_overwrite", lambda *_: None),
    ]


def _trust_a_remotes_name():
    return [
        mock.patch.object(seen._Sorter, "_find_label", lambda _, label, address: label),
        mock.patch.object(seen._Sorter, "_list_origins", lambda *_: []),
    ]


def _move_fetched_refs_in_the_background():
    return [mock.patch.object(exchange, "_choose_attendance", lambda *_: "script")]


# Each with the promise that it breaks, as a failure's message begins.
FAULTS = {
    "a memory made private is published": (_publish_what_was_made_private, "leak: the private"),
    "a mirror push loses what was fetched": (_forget_what_git_fetched, "lost:"),
    "a renamed remote is healed from the old one": (_trust_a_remotes_name, "leak: zz"),
    "the publisher moves the fetched refs": (_move_fetched_refs_in_the_background, "in the way:"),
}


@contextmanager
def bring_back(name):
    with ExitStack() as stack:
        for patch in FAULTS[name][0]():
            stack.enter_context(patch)
        yield
