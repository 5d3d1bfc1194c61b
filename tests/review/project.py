"""A project with memories, and a branch that changes it."""

from git_cairn.memories.draft import Draft
from git_cairn.memories.forget import forget
from git_cairn.memories.revise import revise
from git_cairn.sync import exchange
from tests.handoffs.desk import document, keep, opened, save

GATEWAY = (
    "def refresh(token):\n    return send(token, retries=1)\n\n\ndef close():\n    return None\n"
)
ONCE = "Refresh retries once: the gateway revokes a token on its second use."


def sync(repo):
    with opened(repo) as store:
        exchange.sync(store)


def start(repo):
    """The IDs of what `main` knows."""
    repo.commit("Add the gateway", {"src/gateway.py": GATEWAY, "lib/other.py": "LIMIT = 1\n"})
    return {
        "stale": keep(repo, ONCE, type="decision", on=["src/gateway.py::refresh"]),
        "related": keep(repo, "Closing twice is harmless.", on=["src/gateway.py::close"]),
        "revised": keep(repo, "Deploys happen on Mondays."),
        "forgotten": keep(repo, "Staging is shared with sales."),
        "apart": keep(repo, "The limit is the vendor's.", on=["lib/other.py"]),
    }


def branch(repo, known):
    """Two commits on `changes`, with something of every sort."""
    repo.git("switch", "-qc", "changes")
    repo.commit("Retry three times", {"src/gateway.py": GATEWAY.replace("retries=1", "retries=3")})
    known["added"] = keep(repo, "Jitter made the vendor's limiter trip.", type="learning")
    repo.commit("Note it", {"NOTES": "Retries\n"})
    with opened(repo) as store:
        revise(store, known["revised"], Draft("Deploys happen daily."))
        forget(store, [known["forgotten"]], why="Sales have their own now")
    known["handoff"] = save(repo, document()).id
