import os
from unittest import mock

import hypothesis
import pytest

from tests.sandbox import Sandbox, sealed_environment

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path_factory):
    """Seals every test off from this machine's HOME, git config, agents and credentials."""
    folder = tmp_path_factory.mktemp("home")
    with mock.patch.dict(os.environ, sealed_environment(folder), clear=True):
        yield folder


@pytest.fixture
def box(tmp_path):
    return Sandbox(tmp_path)


@pytest.fixture
def repo(box):
    """A repository on `main` with one commit."""
    made = box.init("repo")
    made.commit("start", {"README.md": "A project\n"})
    return made


@pytest.fixture
def origin(box, repo):
    """A bare remote to which `repo` has pushed `main`."""
    remote = box.init("origin.git", "--bare")
    repo.git("remote", "add", "origin", remote.path.as_uri())
    repo.git("push", "-q", "-u", "origin", "main")
    return remote
