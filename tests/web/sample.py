"""A made-up project with something of every kind stored, for tests and the README's picture."""

from git_cairn import reasoning as reasoning_module
from git_cairn import tasks, when
from git_cairn.docs import tracked_folders
from git_cairn.handoffs import writer
from git_cairn.memories.draft import Draft
from git_cairn.memories.remember import remember
from git_cairn.memories.revise import revise
from git_cairn.sessions.imports import writer as import_writer
from git_cairn.store.store import Store
from git_cairn.transcripts.frames import Conversation
from git_cairn.transcripts.recorder import Recorder

GATEWAY = '''\
class Gateway:
    def charge(self, order):
        """Take payment for an order."""
        for attempt in range(3):
            reply = self.post("/charges", order, key=order.id)
            if reply.status != 503:
                return reply
            sleep(2**attempt)
        raise Unavailable(order.id)

    def refund(self, charge, cents):
        return self.post("/refunds", {"charge": charge.id, "cents": cents})
'''
TOKENS = """\
def issue(user):
    expires = now() + minutes(15)
    return sign({"sub": user.id, "exp": expires})
"""
ADR = """\
# Keep money in integer cents

## Context

Floating point lost a cent on **split invoices**, and `Decimal` does not survive JSON.

## Decision

- Every amount is an integer number of cents.
- The currency travels beside it.
"""
HANDOFF = """\
# Move webhooks to the queue

## Goal
Answer the provider within a second, and do the work afterwards.

## Current state
`receive` enqueues, and the worker handles charges. Refunds still run inline.

## Next steps
1. Move refunds to the worker.
2. Drop events that were already handled.
"""
STALE = "A charge is tried three times, only on 503, "
STALE += "and always with the order's ID as its idempotency key."


def fill(repo):
    """Returns the IDs of what it wrote, by name. The memories `charge` and `token` are stale."""
    files = {"billing/gateway.py": GATEWAY, "auth/tokens.py": TOKENS, "docs/adr/0001-cents.md": ADR}
    repo.commit("Add billing and tokens", files)
    with Store.open(str(repo.path)) as store:
        ids = _memories(store)
        ids["doc"] = tracked_folders.track(store, ["docs/adr"]).docs[0].id
        ids["task"] = tasks.add(
            store, Draft("Alert when refunds fail twice in an hour"), [ids["refund"]]
        ).entry.id
        ids["thinking"] = _reasoning(store)
        ids["handoff"] = writer.save(
            store, HANDOFF, writer.Options(task="webhooks", gh=False)
        ).handoff.id
        ids["session"] = _session(store)
    changed = GATEWAY.replace("range(3)", "range(5)").replace("!= 503", "not in (429, 503)")
    repo.commit("Retry charges that are rate limited", {"billing/gateway.py": changed})
    repo.commit("Let tokens last an hour", {"auth/tokens.py": TOKENS.replace("15", "60")})
    return ids


def _memories(store):
    def write(text, type, tag, on=(), relates=None):
        return remember(store, Draft(text, type, [tag], on, relates=relates)).entry.id

    ids = {
        "rule": write(
            "Never retry a charge without an idempotency key: the provider bills twice.",
            "rule",
            "billing",
        )
    }
    ids["token"] = write(
        "Access tokens last 15 minutes, since they cannot be revoked.",
        "decision",
        "auth",
        ["auth/tokens.py::issue"],
    )
    ids["refund"] = write(
        "Refunds are not retried. "
        "The provider answers 200 before it has decided, and reports by webhook.",
        *("learning", "billing", ["billing/gateway.py::Gateway.refund"]),
    )
    store.agent = "claude"
    ids["charge"] = write(
        STALE.replace("three times", "twice"),
        *(
            "decision",
            "billing",
            ["billing/gateway.py::Gateway.charge"],
            [f"implements:{ids['rule']}"],
        ),
    )
    store.agent = None
    revise(store, ids["charge"], Draft(STALE))
    return ids


def _reasoning(store):
    reasoning = reasoning_module.start(store, "Where should webhook events wait?").id
    reasoning_module.add(
        store, reasoning, "A table in Postgres needs no new service, and commits with the order."
    )
    reasoning_module.fork(
        store, reasoning, "Redis streams are quicker, but lose events on failover.", name="redis"
    )
    reasoning_module.add(store, reasoning, "At forty events a second, polling the table is cheap.")
    return reasoning


def _session(store):
    said, time = Recorder(), when.format_shown(when.now())
    said.prompt("Why was one order billed twice last night?", time)
    said.call("Bash", {"command": "grep -c charges worker.log"}, time, "1")
    said.result("1", "2", False)
    said.answer(
        "The worker retried **without** the key. `charge` now always sends the order's ID.", time
    )
    where = {"cwd": store.repo.root, "branch": "main", "title": "Find the double charge"}
    return import_writer.store_conversation(
        store, Conversation("claude", "5d1c0e7a", said.frames, **where)
    ).id
