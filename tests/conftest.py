import gc
import json
import os
import sys
from unittest import mock

import hypothesis
import pytest

from tests.sandbox import PROJECT, Sandbox, sealed_environment

hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60
)
hypothesis.settings.load_profile("seeded")

# `-m "not slow"` leaves these out, and takes under a minute. It must still reach every package, and
# keep the tests of
# the contract and of stored data. A slow test in another module takes `@pytest.mark.slow`.
SLOW_MODULES = (
    "agents/test_hooks.py",
    "agents/test_mcp.py",
    "agents/test_opening.py",
    "agents/test_real_programs.py",
    "agents/test_tool_sets.py",
    "code/test_anchoring.py",
    "code/test_hooks.py",
    "code/test_report.py",
    "handoffs/test_sharing.py",
    "peers/test_invoke.py",
    "peers/test_real_agents.py",
    "peers/test_routines.py",
    "peers/test_schedulers.py",
    "program/test_completion.py",
    "program/test_installing.py",
    "program/test_readme.py",
    "review/test_action.py",
    "search/test_language_model.py",
    "sessions/test_fuzzing.py",
    "sessions/test_publishing.py",
    "sessions/test_real_transcripts.py",
    "store/test_durability.py",
    "store/test_properties.py",
    "sync/test_hooks.py",
    "sync/test_init.py",
    "sync/test_mirrors.py",
    "sync/test_network.py",
    "sync/test_other_tools.py",
    "sync/test_publishing.py",
    "sync/test_purge.py",
    "sync/test_remotes.py",
    "sync/test_rewrites.py",
    "sync/test_shims.py",
    "sync/test_simulation.py",
    "web/test_api.py",
    "web/test_bad_input.py",
    "web/test_pages.py",
)

# These drive shell scripts or symbolic links throughout. Such a test in another module takes
# `@pytest.mark.posix`.
POSIX_MODULES = (
    "agents/test_launching.py",
    "peers/test_agents.py",
    "peers/test_invoke.py",
    "peers/test_routines.py",
    "peers/test_schedulers.py",
    "program/test_completion.py",
    "program/test_installing.py",
    "program/test_readme.py",
    "review/test_action.py",
    "sync/test_init.py",
    "sync/test_shims.py",
    "sync/test_simulation.py",
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Marks the tests of the listed modules, before `-m` chooses among them."""
    _mark_modules(items, SLOW_MODULES, pytest.mark.slow)
    _mark_modules(items, POSIX_MODULES, pytest.mark.posix)


def _mark_modules(items, names, marker):
    paths = {PROJECT / "tests" / name for name in names}
    for path in paths:
        assert path.exists(), f"{path} is gone; correct its list in tests/conftest.py"
    for item in items:
        if item.path.resolve() in paths:
            item.add_marker(marker)


def pytest_runtest_setup(item):
    if sys.platform == "win32" and item.get_closest_marker("posix"):
        pytest.skip("it needs POSIX")


def pytest_collection_finish():
    """Keeps the garbage collector from searching the imported modules again and again, as the
    program does.
    """
    gc.freeze()
    gc.set_threshold(100_000)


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


@pytest.fixture
def load():
    """Imports texts, or whole lines."""

    def load(repo, *lines):
        given = ({"text": line} if isinstance(line, str) else line for line in lines)
        repo.cairn("import", "-", stdin="\n".join(map(json.dumps, given)))

    return load
