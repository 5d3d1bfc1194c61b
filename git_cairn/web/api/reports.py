"""What a write did, in words, and the requests that take it back.

The pages say nothing of their own about a write. They show this, which is made from its result.
"""

from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote

from git_cairn.consolidation.proposal import Proposal
from git_cairn.docs.doc import Added, Doc
from git_cairn.handoffs.resumption import Resumption
from git_cairn.memories.remember import Written
from git_cairn.records.differences import describe_label_changes
from git_cairn.records.entry import Entry
from git_cairn.records.format import JsonObject
from git_cairn.store import entries
from git_cairn.store.store import Store
from git_cairn.tasks import Task
from git_cairn.text import one_line, pluralize
from git_cairn.web.addresses import build_address
from git_cairn.web.params import MAX_REPEATS

_MAX_NAME_LENGTH = 60
_MAX_MESSAGE_LENGTH = 500


class Call(NamedTuple):
    method: str
    path: str
    body: JsonObject


class Link(NamedTuple):
    text: str
    address: str


class Report(NamedTuple):
    message: str
    changed: bool = True
    undo: Sequence[Call] = ()
    links: Sequence[Link] = ()

    def as_json(self) -> JsonObject:
        return {
            "message": one_line(self.message, _MAX_MESSAGE_LENGTH),
            "changed": self.changed,
            "undo": [call._asdict() for call in self.undo],
            "links": [link._asdict() for link in self.links],
        }


def name_text(text: str) -> str:
    """Return the opening of somebody's text, in quotation marks."""
    return f"“{one_line(text[:1000], _MAX_NAME_LENGTH)}”"


def describe_remembering(written: Written) -> Report:
    name = name_text(written.entry.text)
    if not written.added:
        link = Link("Open it", build_address(written.entry))
        return Report(f"Nothing was stored: {name} is remembered already", False, links=[link])
    if not written.similar:
        return Report(f"Remembered {name}")
    links = [Link(name_text(other.text), build_address(other)) for other in written.similar]
    return Report(f"Remembered {name}. It is nearly the same as:", links=links)


def describe_revising(before: Entry, written: Written) -> Report:
    name = name_text(written.entry.text)
    if not written.added:
        return Report(f"Nothing has changed in {name}", False)
    changes = describe_label_changes(before.content, written.entry.content)
    if before.text != written.entry.text:
        changes.insert(0, "changed the text")
    message = f"Revised {name}"
    if changes:
        message += f": {', '.join(changes)}"
    return Report(message, undo=[_plan_revert(before, written.entry)])


def describe_confirming(before: Entry, written: Written) -> Report:
    name = name_text(written.entry.text)
    if not written.added:
        return Report(f"Nothing has changed: {name} needed no confirming", False)
    return Report(f"Confirmed {name}", undo=[_plan_revert(before, written.entry)])


def describe_forgetting(store: Store, before: Entry, everywhere: bool) -> Report:
    name = name_text(before.text)
    if before.forgotten and not everywhere:
        return Report(f"Nothing has changed: {name} was forgotten already", False)
    return Report(f"Forgotten: {name}", undo=_plan_unforgetting(store, [before.id]))


def describe_unforgetting(before: Entry) -> Report:
    if not before.forgotten:
        return Report(f"Nothing has changed: {name_text(before.text)} was not forgotten", False)
    return Report(f"Brought back {name_text(before.text)}")


def describe_tidying(store: Store, proposals: Sequence[Proposal]) -> Report:
    applied = [proposal for proposal in proposals if proposal.applied]
    if not applied:
        return Report("Nothing was merged or retired", False)
    if len(applied) > 1 or len(applied[0].memories) > MAX_REPEATS:
        return Report(f"Carried out {pluralize(len(applied), 'proposal')}")
    [proposal] = applied
    gone = [entry for entry in proposal.memories if entry.id != proposal.into]
    undo = _plan_unforgetting(store, [entry.id for entry in gone])
    gone_names = ", ".join(name_text(entry.text) for entry in gone[:3])
    if len(gone) > 3:
        gone_names += f" and {len(gone) - 3} more"
    kept = entries.load_by_id(store, store.view, proposal.into or "")
    if kept is None:
        return Report(f"Retired {gone_names}", undo=undo)
    if proposal.action == "fold":
        undo.append(Call("DELETE", _locate("memories", kept.id), {"version": kept.version}))
    else:
        undo.insert(0, _plan_revert(proposal.memories[0], kept))
    return Report(f"Merged {gone_names} into {name_text(kept.text)}", undo=undo)


def describe_dismissing(before: Sequence[Entry], marked: Sequence[Written]) -> Report:
    if not marked:
        return Report("Nothing has changed: these were marked as distinct already", False)
    earlier = {entry.id: entry for entry in before}
    undo = [_plan_revert(earlier[written.entry.id], written.entry) for written in marked]
    names = " and ".join(name_text(entry.text) for entry in before[:3])
    return Report(f"Kept {names}; Tidy will not pair them again", undo=undo)


def describe_new_task(task: Task) -> Report:
    if not task.changed:
        return Report(f"Nothing was stored: {name_text(task.entry.text)} is a task already", False)
    return Report(f"Added {name_text(task.entry.text)}")


def describe_task_status(task: Task) -> Report:
    name = name_text(task.entry.text)
    if not task.changed:
        return Report(f"Nothing has changed: {name} was {task.status} already", False)
    path = _locate("tasks", task.entry.id)
    body = {"version": task.entry.version}
    if task.completed:
        return Report(f"Done: {name}", undo=[Call("POST", f"{path}/reopen", body)])
    return Report(f"Reopened {name}", undo=[Call("POST", f"{path}/done", body)])


def describe_task_links(task: Task) -> Report:
    if not task.changed:
        return Report(f"Nothing has changed: {name_text(task.entry.text)} had those links", False)
    return Report(f"Linked {name_text(task.entry.text)}")


def describe_new_docs(added: Added) -> Report:
    changed = bool(added.added or added.updated)
    if len(added.docs) != 1:
        counts = f"{added.added:,} new and {added.updated:,} updated"
        summary = f"{pluralize(len(added.docs), 'doc')}, {counts}"
        if not changed:
            summary = "No doc was added"
        return Report(". ".join([summary, *added.skipped]), changed)
    [doc] = added.docs
    name = name_text(doc.title)
    links = [Link("Open it", build_address(doc.head))]
    if added.added:
        return Report(f"Added the doc {name}", links=links)
    if added.updated:
        return Report(f"Updated the doc {name}, which was there already", links=links)
    if doc.record.tracked:
        return Report(f"Nothing was stored: {name} is searched already", False, links=links)
    message = f"Nothing was stored: the doc {name} has this text already, apart from any spacing"
    return Report(f"{message}. To change its spacing, edit it", False, links=links)


def describe_doc_edit(before: Doc, added: Added) -> Report:
    [doc] = added.docs
    if not added.updated:
        return Report(f"Nothing has changed in {name_text(doc.title)}", False)
    body = {"to": before.version, "version": doc.version}
    undo = Call("POST", f"{_locate('docs', doc.id)}/revert", body)
    return Report(f"Saved the doc {name_text(doc.title)}", undo=[undo])


def describe_doc_removal(docs: Sequence[Doc]) -> Report:
    if len(docs) != 1 or docs[0].record.tracked:
        return Report(f"Removed {pluralize(len(docs), 'doc')}")
    [doc] = docs
    undo = Call("POST", f"{_locate('docs', doc.id)}/restore", {})
    return Report(f"Removed the doc {name_text(doc.title)}", undo=[undo])


def describe_doc_restoration(added: Added) -> Report:
    name = name_text(added.docs[0].title)
    if not added.added:
        return Report(f"Nothing has changed: the doc {name} was not removed", False)
    return Report(f"Brought back the doc {name}")


def describe_resuming(resumption: Resumption) -> Report:
    handoff = resumption.handoff
    name = name_text(handoff.title)
    if handoff.last_resume != resumption.earlier:
        return Report(f"Marked as resumed: {name}")
    why = f"it is {handoff.status}"
    if resumption.left_open:
        why = f"its work is on {handoff.branch}, so switch to that branch first"
    return Report(f"{name} was not marked as resumed: {why}", False)


def _locate(collection: str, entry_id: str) -> str:
    return f"/api/{collection}/{quote(entry_id, safe=':')}"


def _plan_revert(before: Entry, after: Entry) -> Call:
    body = {"to": before.version, "version": after.version}
    return Call("POST", f"{_locate('memories', after.id)}/revert", body)


def _plan_unforgetting(store: Store, ids: Sequence[str]) -> list[Call]:
    return [
        Call("POST", f"{_locate('memories', entry.id)}/unforget", {"version": entry.version})
        for entry in entries.load_by_ids(store, store.view, ids).values()
    ]
