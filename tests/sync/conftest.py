import pytest

from tests.sync.team import Team


@pytest.fixture
def team(box):
    return Team(box)


@pytest.fixture
def ann(team):
    return team.clone("ann")


@pytest.fixture
def bob(team):
    return team.clone("bob")
