"""Every kind of record, and the type that it is parsed into."""

from functools import cache
from importlib import import_module

from git_cairn.records.format import VERSION, JsonObject
from git_cairn.records.record import Record

# Each kind's module in this package, and its class. A hook imports only the kinds that it meets.
# Of two kinds whose records have one ID, the earlier here is read.
KINDS = {
    "memory": ("revision", "Memory"),
    "scope": ("revision", "Scope"),
    "forget": ("record", "Forget"),
    "unforget": ("record", "Unforget"),
    "tombstone": ("record", "Tombstone"),
    "attach": ("placement", "Attach"),
    "wait": ("placement", "Wait"),
    "link": ("placement", "Link"),
    "unlink": ("placement", "Unlink"),
    "branch": ("placement", "BranchDiff"),
    "landing": ("placement", "Landing"),
    "handoff": ("handoff", "HandoffRevision"),
    "resume": ("handoff", "Resume"),
    "session": ("session", "SessionRevision"),
    "annotation": ("session", "Annotation"),
    "frames": ("session", "Frames"),
    "doc": ("doc", "DocSection"),
    "folder": ("doc", "DocFolder"),
    "proposal": ("proposal", "ProposalRecord"),
    "triage": ("proposal", "Triage"),
    "approval": ("proposal", "Approval"),
    "thought": ("thought", "ThoughtRevision"),
}


def parse_record(fields: JsonObject) -> Record:
    """Parse a record that has passed its schema.

    One of an unknown kind or a later version becomes a plain `Record`.
    """
    if fields.get("v") != VERSION or fields["kind"] not in KINDS:
        return Record(fields)
    return _load_type(fields["kind"])(fields)


@cache
def _load_type(kind: str) -> type[Record]:
    module_name, class_name = KINDS[kind]
    module = import_module(f"git_cairn.records.{module_name}")
    record_type: type[Record] = getattr(module, class_name)
    return record_type
