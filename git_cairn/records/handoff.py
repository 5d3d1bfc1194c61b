"""The records of handoffs."""

from git_cairn.records.record import Record
from git_cairn.records.revision import Revision


class HandoffRevision(Revision):
    """A handoff as it was saved."""


class Resume(Record):
    """Says that somebody took up the handoff that it is `about`."""
