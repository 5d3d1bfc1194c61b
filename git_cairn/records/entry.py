"""An entry is all the records that share an ID, folded into what one revision of the code sees of them."""

from collections.abc import Sequence
from typing import NamedTuple

from git_cairn import when
from git_cairn.records.format import JsonObject

SHARED, PERSONAL = "shared", "personal"
TYPES = (
    *("note", "decision", "rule", "code-snippet", "learning", "research"),
    *("discussion", "progress", "task", "debug", "design"),
)
RELATIONS = ("extends", "contradicts", "implements", "depends_on", "related")
STATES = ("fresh", "moved", "changed", "gone")
STALE = STATES[2:]
UNPLACED = ""
"""In place of a commit, for a record that waits for one. A record that no commit bounds has None."""

# Who wrote a record, when and where; the rest of a revision is its content.
PROVENANCE = frozenset(
    (
        "v",
        "kind",
        "nonce",
        "author",
        "time",
        "agent",
        "session",
        "supersedes",
        "commit",
        "everywhere",
        "branch",
    )
) | {"branch_hash"}


class Row(NamedTuple):
    """A record as the index holds it, with the place that it has now."""

    seq: int
    name: str
    commit: str | None
    wait: int | None
    body: JsonObject

    @property
    def kind(self) -> str:
        return str(self.body["kind"])

    @property
    def content(self) -> JsonObject:
        return {key: value for key, value in self.body.items() if key not in PROVENANCE}


class Anchor(NamedTuple):
    """Where the anchored code is at some revision. `state` is None until it has been checked."""

    path: str
    symbol: str | None = None
    lines: tuple[int, int] | None = None
    state: str | None = None

    @property
    def spec(self) -> str:
        """As it would be typed at the root."""
        lines = "-".join(map(str, dict.fromkeys(self.lines or ())))
        return (
            f"{self.path}::{self.symbol}"
            if self.symbol
            else f"{self.path}:{lines}"
            if lines
            else self.path
        )


class Entry(NamedTuple):
    row: Row
    """The revision to display."""
    rivals: tuple[Row, ...] = ()
    """Revisions written concurrently with it."""
    forgotten: bool = False
    commit: str | None = None
    """Where its commit's work lives in the history that was asked about."""
    anchors: tuple[Anchor, ...] = ()
    score: float | None = None
    contradicted_by: tuple[str, ...] = ()

    @property
    def body(self) -> JsonObject:
        return self.row.body

    @property
    def id(self) -> str:
        return str(self.body["id"])

    @property
    def kind(self) -> str:
        return self.row.kind

    @property
    def text(self) -> str:
        return str(self.body.get("text", ""))

    @property
    def type(self) -> str:
        return str(self.body.get("type", self.kind))

    @property
    def scope(self) -> str:
        return str(self.body["scope"])

    @property
    def tags(self) -> list[str]:
        return list(self.body.get("tags", ()))

    @property
    def created(self) -> str:
        return str(self.body["created"])

    @property
    def updated(self) -> str:
        return str(self.body["time"])

    @property
    def waiting(self) -> bool:
        return self.row.wait is not None

    @property
    def expired(self) -> bool:
        return "expires" in self.body and self.body["expires"] <= when.now()

    @property
    def writer(self) -> str:
        """The author's name, and the agent that wrote for them."""
        name = str(self.body["author"]).partition(" <")[0]
        return f"{name} via {self.body['agent']}" if "agent" in self.body else name

    @property
    def drift(self) -> str | None:
        return max(
            (anchor.state for anchor in self.anchors if anchor.state),
            key=STATES.index,
            default=None,
        )

    @property
    def stale(self) -> bool:
        return self.drift in STALE

    def _section_json(self) -> JsonObject:
        body = self.body
        return {
            "doc": body.get("about", self.id),
            "line": body.get("line"),
            "superseded": "superseded" in body,
        }

    def as_json(self) -> JsonObject:
        """The public form, the same through every door."""
        body = self.body
        return {
            "id": self.id,
            "kind": self.kind,
            "type": self.type,
            **({"title": body["title"]} if "title" in body else {}),
            **(self._section_json() if self.kind == "doc" else {}),
            **({"frame": body["frame"]} if self.kind == "session" and "frame" in body else {}),
            "text": self.text,
            "tags": self.tags,
            "scope": self.scope,
            "source": body.get("source", ""),
            "author": body["author"],
            "agent": body.get("agent"),
            "session": body.get("session"),
            "created": when.format_shown(self.created),
            "updated": when.format_shown(self.updated),
            "expires": when.format_shown(body["expires"]) if "expires" in body else None,
            "commit": self.commit,
            "branch": body.get("branch"),
            "everywhere": self.row.commit is None,
            "waiting": self.waiting,
            "conflict": bool(self.rivals),
            "forgotten": self.forgotten,
            "pinned": body.get("pinned", False),
            "relates": body.get("relates", []),
            **({"contradicted_by": list(self.contradicted_by)} if self.contradicted_by else {}),
            **({} if self.score is None else {"score": round(self.score, 4)}),
            "drift": self.drift,
            "anchors": [anchor._asdict() for anchor in self.anchors],
        }


def fold(rows: Sequence[Row]) -> Entry | None:
    """The state that these visible records of one ID make, in whatever order they come."""
    undone = {name for row in rows if row.kind == "unforget" for name in row.body["supersedes"]}
    revisions = [row for row in rows if row.kind not in ("forget", "unforget")]
    revised = {name for row in revisions for name in row.body["supersedes"]}
    forgotten = {
        name
        for row in rows
        if row.kind == "forget" and row.name not in undone
        for name in row.body["supersedes"]
    }
    heads = sorted(
        (row for row in revisions if row.name not in revised), key=time_order, reverse=True
    )
    if not heads:
        return None
    live = [row for row in heads if row.name not in forgotten]
    shown = (live or heads)[0]
    return Entry(
        shown,
        rivals=tuple(row for row in live[1:] if row.content != shown.content),
        forgotten=not live,
        commit=shown.commit or None,
        anchors=tuple(
            Anchor(anchor["path"], anchor.get("symbol"), tuple(anchor.get("lines") or ()) or None)
            for anchor in shown.body.get("anchors", ())
        ),
    )


def list_lineage(rows: Sequence[Row]) -> list[str]:
    """What a record that follows these must supersede: them and all before them, which a reader may lack."""
    return sorted({name for row in rows for name in (row.name, *row.body.get("supersedes", ()))})


def time_order(row: Row) -> tuple[str, str]:
    return row.body["time"], row.name
