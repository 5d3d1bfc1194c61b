import pytest

from git_cairn.memories.draft import Draft
from git_cairn.memories.remember import remember
from git_cairn.store.store import Store

GATEWAY = (
    "def refresh(token):\n    return send(token, retries=1)\n\n\ndef close():\n    return None\n"
)
HANDOFF = """\
# Retry token refresh

## Goal
Tokens refresh without logging anyone out.

## Current state
One retry works.

## Next steps
1. Add jitter to the retry.
"""


@pytest.fixture
def keep(repo):
    """Writes a memory without starting a process, and gives its ID."""

    def write(text, agent=None, **fields):
        with Store.open(str(repo.path)) as store:
            store.agent = agent
            return remember(store, Draft(text, **fields)).entry.id

    return write


@pytest.fixture
def known(repo, keep):
    """The IDs of a rule, a decision with no anchor, and a memory on a function."""
    repo.commit("Add the gateway", {"src/gateway.py": GATEWAY})
    return {
        "rule": keep("Never deploy on a Friday.", type="rule"),
        "decision": keep(
            "Invoices are rounded with banker's rounding, since auditors require it.",
            type="decision",
        ),
        "anchored": keep(
            "It retries once: a token is revoked after 5 s.", on=["src/gateway.py::refresh"]
        ),
    }
