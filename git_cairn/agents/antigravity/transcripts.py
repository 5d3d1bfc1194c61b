"""Where Antigravity keeps its conversations, and which of its forms a file has."""

import os
from collections.abc import Iterator

from git_cairn.agents.antigravity import step_database, step_log
from git_cairn.agents.history import History, list_folder, walk_files
from git_cairn.records.format import JsonObject
from git_cairn.transcripts.project import Project


def _find_files(project: Project) -> Iterator[str]:
    for name in ("antigravity-cli", "antigravity", "antigravity-ide"):
        root = os.path.expanduser(f"~/.gemini/{name}")
        stores = {
            os.path.basename(path)[:-3]: path
            for path in walk_files(f"{root}/conversations", ".db", 1)
        }
        for brain in list_folder(f"{root}/brain"):
            store = stores.pop(brain.name, None)
            if brain.is_dir():
                yield step_log.find_log(brain.path) or store or brain.path
        yield from stores.values()


def _wrote_record(record: JsonObject) -> bool:
    return "step_index" in record


def _list_in_folder(folder: str) -> list[str]:
    if os.path.basename(os.path.dirname(folder)) != "brain":
        return []
    return [step_log.find_log(folder) or folder]


def _list_for_hook(transcript: str) -> list[str]:
    """Prefer the full log to the shortened one that a hook may name."""
    return [step_log.find_log(transcript.partition("/.system_generated/")[0]) or transcript]


HISTORY = History(
    _find_files,
    step_log.read,
    _wrote_record,
    rank=1,
    databases={"steps": step_database.read},
    read_folder=step_log.read_plans,
    in_folder=_list_in_folder,
    from_hook=_list_for_hook,
)
