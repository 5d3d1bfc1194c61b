"""The gate for what may leave the clone. It decides by where each piece of text came from.

Only the shared scope leaves, and text can get out of another scope in three ways:

- cairn copies an entry into a new one, which `may_copy` decides;
- a conversation quotes an entry, which `withhold_private_text` takes out of what is made from it;
- a record is sent, which `select_leaving` decides.
"""

from collections.abc import Iterable, Sequence

from git_cairn.records import screening
from git_cairn.records.entry import Entry, Row, time_order
from git_cairn.records.format import JsonObject, RawRecord, load
from git_cairn.records.revision import PERSONAL, SHARED, Revision
from git_cairn.records.session import Annotation
from git_cairn.store.queries import records
from git_cairn.store.store import Store
from git_cairn.text import one_line

WITHHELD = "[WITHHELD:private]"

# The kinds that hold no text of their own. Those of sessions are what does the quoting.
_NOT_QUOTED = ("session", "frames", "attach", "wait", "link", "unlink", "branch", "landing")


def may_copy(source_scope: str, target_scope: str = SHARED) -> bool:
    """Return whether text may go from one scope to another without its writer's asking for that."""
    if source_scope in (SHARED, target_scope):
        return True
    # Every repository sees the personal scope, so only a private scope is as narrow as any other.
    return target_scope not in (SHARED, PERSONAL)


def filter_copyable(entries: Iterable[Entry], target_scope: str = SHARED) -> list[Entry]:
    """Return the entries that may be quoted in that scope; by default, in what leaves the clone."""
    return [entry for entry in entries if may_copy(entry.scope, target_scope)]


def withhold_private_text(
    store: Store, texts: Sequence[str], session_id: str = "", also_private: Iterable[str] = ()
) -> list[str]:
    """Return the texts with a mark in place of whatever they quote from outside the shared scope.

    Call it once, for all that is drawn from a conversation. An entry that names `session_id` was
    itself drawn from that conversation, so it is not where the words came from.
    """
    from git_cairn.records.quotations import find_quotations

    private, shared = _collect_texts(store)
    sources = [text for text in private if not (session_id and session_id in text)]
    sources += also_private
    if not sources:
        return list(texts)
    quotations = find_quotations(texts, sources, shared)
    return [_replace_spans(text, spans) for text, spans in zip(texts, quotations, strict=True)]


def quotes_private_text(store: Store, text: str) -> bool:
    return withhold_private_text(store, [text]) != [text]


def select_leaving(store: Store, candidates: Iterable[RawRecord]) -> list[RawRecord]:
    """Return those of this clone's own records that may be sent. It warns of each that may not.

    A record is scanned again here, since the user's patterns may have grown since it was written,
    and an earlier release may have written it.
    """
    leaving = []
    for record in candidates:
        fields = load(record.data)
        obstacle = _find_obstacle(store, fields)
        if obstacle is None:
            leaving.append(record)
        else:
            name = fields.get("id") or fields.get("about") or record.name[:12]
            label = one_line(store.secrets.redact(f"{fields['kind']} {name}"), 80)
            store.warnings.append(f"{label} stays in this clone: {obstacle}")
    return leaving


def _find_obstacle(store: Store, fields: JsonObject) -> str | None:
    if fields["kind"] == "tombstone":
        # It is how a secret that has left is erased.
        return None
    if fields["kind"] == "wait" or fields.get("scope", SHARED) != SHARED:
        return "it is not in the shared scope"
    kind = screening.find_secret(store.secrets, fields)
    if kind:
        remedy = "erase it with `git cairn purge`, or allow the value with cairn.secret.allow"
        return f"it holds what looks like a secret ({kind}); {remedy}"
    return None


def _collect_texts(store: Store) -> tuple[list[str], list[str]]:
    """Return the text of every revision outside the shared scope, and of every one in it."""
    from git_cairn.records.kinds import KINDS

    rows = records.load_after(store, 0, KINDS.keys() - _NOT_QUOTED)
    revisions = sorted((row for row in rows if isinstance(row.record, Revision)), key=time_order)
    # An entry that has been made private since counts as private in its shared revisions too.
    latest_scopes = {row.record.id: row.record.scope for row in revisions}
    private = _list_notes(rows)
    shared = []
    for row in revisions:
        text = row.record_as(Revision).text
        if row.record.scope == SHARED and latest_scopes[row.record.id] == SHARED:
            shared.append(text)
        else:
            private.append(text)
    return private, shared


def _list_notes(rows: Sequence[Row]) -> list[str]:
    """Return the notes on sessions, which never leave."""
    annotations = [row.record for row in rows if isinstance(row.record, Annotation)]
    return [annotation.note for annotation in annotations if annotation.note]


def _replace_spans(text: str, spans: Sequence[tuple[int, int]]) -> str:
    pieces = []
    position = 0
    for start, end in spans:
        pieces += [text[position:start], WITHHELD]
        position = end
    return "".join(pieces) + text[position:]
