"""A team does random things, and a simple model says after each step if a promise was broken.

`python -m benchmarks.simulation` runs the same for much longer.
"""

import pytest

from tests.sandbox import PROJECT, need
from tests.sync.simulation import faults, last_release
from tests.sync.simulation.world import World


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    need(last_release.is_in_history(PROJECT), "this clone lacks the last release; deepen it")
    folder = tmp_path_factory.mktemp("release").resolve()
    last_release.unpack(PROJECT, folder)
    return folder


@pytest.fixture
def play(box, release):
    with last_release.start(release) as run_release:
        yield lambda seed, steps: World(box, seed, run_release).play(steps)


def test_nothing_is_lost_nothing_leaks_and_no_git_command_fails(play):
    play(seed=1, steps=150)


@pytest.mark.parametrize(
    ("fault", "seed"),
    [("a mirror push loses what was fetched", 1), ("the publisher moves the fetched refs", 2)],
)
def test_it_notices_a_fix_that_is_taken_out(play, fault, seed):
    with faults.bring_back(fault), pytest.raises(AssertionError, match=faults.FAULTS[fault][1]):
        play(seed, steps=150)
