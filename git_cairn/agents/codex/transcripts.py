"""Codex CLI: rollouts in the old form of bare items and the new one of typed envelopes, plain or compressed."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Iterator

from git_cairn.agents.history import History, find_home_folder, walk_files
from git_cairn.records.format import JsonObject
from git_cairn.transcripts.frames import ESCAPE, NOTICE, SUMMARY, Conversation
from git_cairn.transcripts.json_lines import Lines
from git_cairn.transcripts.project import Project
from git_cairn.transcripts.recorder import Recorder
from git_cairn.transcripts.values import (
    as_object,
    as_string,
    decode_json,
    extract_tag,
    format_output,
    list_texts,
    parse_time,
)

_INJECTED = re.compile(
    r"# AGENTS\.md instructions|Warning: apply_patch was requested via|</?image\b[^>]*>\s*$"
    r"|<(?:environment_context|user_instructions|turn_aborted|INSTRUCTIONS|skill|subagent_notification|user_action"
    r"|recommended_plugins|goal_context|codex_internal_context|hook_prompt)\b"
)
_REQUEST = "## My request for Codex:"
_EXIT_CODE = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d+)", re.MULTILINE)
_REFUSED = re.compile(
    r"Script failed|apply_patch verification failed|(?:patch|exec command) rejected|aborted|execution error"
    r"|failed (?:to|in sandbox)|(?:exec_command|write_stdin) failed|unsupported call|Invalid patch"
)
_BEFORE_OUTPUT = re.compile(
    r"(?:Command|Chunk ID|Exit code|Wall time): .*?^Output:\n", re.MULTILINE | re.DOTALL
)


class _Rollout:
    def __init__(self) -> None:
        self.recorder = Recorder()
        self.meta: JsonObject = {}
        self.unknown = 0
        self.cwd = ""

    def take(self, record: JsonObject) -> None:
        kind, payload, time = (
            record.get("type"),
            as_object(record.get("payload")),
            parse_time(record.get("timestamp")),
        )
        if kind == "session_meta" or (kind is None and "id" in record):
            # A fork repeats its parent's after its own.
            self.meta = self.meta or payload or record
        elif kind == "response_item" or not payload:
            self._item(payload or record, time)
        elif kind == "event_msg":
            self._event(payload, time)
        elif kind == "compacted":
            self.recorder.aside(SUMMARY, as_string(payload.get("message")), time)
        if kind in ("session_meta", "turn_context"):
            self.cwd = self.cwd or as_string(payload.get("cwd"))
        if kind == "turn_context" or payload.get("type") == "task_started":
            self.recorder.key = as_string(payload.get("turn_id"))

    def _item(self, item: JsonObject, time: str | None) -> None:
        kind, call_id = item.get("type"), as_string(item.get("call_id"))
        if kind == "message" and item.get("role") == "assistant":
            self.recorder.answer("\n\n".join(list_texts(item.get("content"))), time)
        elif kind == "message" and item.get("role") == "user":
            self.recorder.prompt(
                "\n\n".join(self._typed(list_texts(item.get("content")), time)), time
            )
        elif kind in ("function_call", "custom_tool_call", "local_shell_call"):
            name = as_string(item.get("namespace")) + (as_string(item.get("name")) or "shell")
            self.recorder.call(
                name,
                item.get("arguments") or item.get("input") or item.get("action"),
                time,
                call_id,
            )
        elif kind in ("function_call_output", "custom_tool_call_output"):
            self.recorder.result(call_id, *_outcome(item.get("output")))
        elif kind not in ("message", "reasoning") and item.get("content"):
            self.unknown += 1

    def _typed(self, parts: list[str], time: str | None) -> Iterator[str]:
        for part in map(str.strip, parts):
            if part.startswith("<environment_context>"):
                older = re.search(r"^Current working directory: (.+)", part, re.MULTILINE)
                self.cwd = self.cwd or extract_tag("cwd", part) or (older[1] if older else "")
            elif part.startswith("<user_shell_command>"):
                self.recorder.call(
                    ESCAPE, {"command": extract_tag("command", part)}, time, "escape"
                )
                self.recorder.result("escape", *_outcome(f"{extract_tag('result', part) or ''}\n"))
            elif not _INJECTED.match(part):
                yield (
                    part.partition(_REQUEST)[2].strip()
                    if part.startswith("#") and _REQUEST in part
                    else part
                )

    def _event(self, event: JsonObject, time: str | None) -> None:
        kind, call_id = event.get("type"), as_string(event.get("call_id"))
        if (
            kind == "patch_apply_end"
            and event.get("success")
            and (changes := as_object(event.get("changes")))
        ):
            moved = (as_string(as_object(change).get("move_path")) for change in changes.values())
            self.recorder.set_edited_files(call_id, [*changes, *filter(None, moved)])
        elif (kind == "patch_apply_end" and event.get("success") is False) or (
            kind == "exec_command_end" and event.get("exit_code")
        ):
            self.recorder.mark_failed(call_id)
        elif kind == "turn_aborted":
            self.recorder.aside(NOTICE, "Interrupted by the user.", time)
        elif kind == "error":
            self.recorder.aside(NOTICE, as_string(event.get("message")), time)
        elif (
            kind == "thread_rolled_back"
            and isinstance(turns := event.get("num_turns"), int)
            and turns > 0
        ):
            prompts = [
                at
                for at, frame in enumerate(self.recorder.frames)
                if frame.role == "user" and not frame.undone
            ]
            self.recorder.mark_undone(prompts[-turns:][0] if prompts else 0)


def _outcome(output: object) -> tuple[str, bool]:
    wrapped = as_object(
        decode_json(output) if as_string(output).startswith('{"output"') else output
    )
    if wrapped:
        failed = (
            as_object(wrapped.get("metadata")).get("exit_code") or wrapped.get("success") is False
        )
        return format_output(wrapped), bool(failed)
    text = format_output(output)
    if not (header := _BEFORE_OUTPUT.match(text)):
        return text, bool(_REFUSED.match(text))
    code = _EXIT_CODE.search(header[0])
    return (
        (f"Exit code {code[1]}\n{text[header.end() :]}", True)
        if code and code[1] != "0"
        else (text[header.end() :], False)
    )


def read(path: str, project: Project) -> Iterator[Conversation]:
    lines, rollout = Lines(path), _Rollout()
    for record in lines:
        rollout.take(record)
        if rollout.cwd and not project.is_wanted(rollout.cwd):
            break  # every project shares one folder of rollouts
    meta = rollout.meta
    name = as_string(meta.get("id")) or os.path.basename(path).partition(".")[0]
    origin = as_string(meta.get("forked_from_id"))
    found = Conversation(
        "codex",
        name,
        rollout.recorder.frames,
        rollout.cwd or None,
        as_string(as_object(meta.get("git")).get("branch")) or None,
        _title(path, name),
        parse_time(meta.get("timestamp")),
        forked_from=f"codex:{origin}" if origin else None,
        skipped=lines.skipped + rollout.unknown,
    )
    if "subagent" not in (source := as_object(meta.get("source"))):
        yield found
        return
    spawned = as_object(as_object(source["subagent"]).get("thread_spawn"))
    parents = map(
        as_string,
        (spawned.get("parent_thread_id"), meta.get("parent_thread_id"), meta.get("session_id")),
    )
    yield found.as_subagent(
        next((f"codex:{parent}" for parent in parents if parent not in ("", name)), None)
    )


def _title(path: str, name: str) -> str | None:
    home = re.match(r"(.*)/(?:archived_)?sessions/", path)
    index = os.path.join(home[1], "session_index.jsonl") if home else ""
    return _titles(index, os.stat(index).st_mtime_ns).get(name) if os.path.isfile(index) else None


@functools.lru_cache(maxsize=1)
def _titles(index: str, _modified: int) -> dict[str, str]:
    return {
        as_string(entry.get("id")): as_string(entry.get("thread_name")) for entry in Lines(index)
    }


def _find(project: Project) -> Iterator[str]:
    for folder in ("sessions", "archived_sessions"):
        for path in walk_files(
            f"{find_home_folder('CODEX_HOME', '.codex')}/{folder}", (".jsonl", ".jsonl.zst"), 4
        ):
            if not (path.endswith(".zst") and os.path.exists(path.removesuffix(".zst"))):
                yield path


def _wrote_record(record: JsonObject) -> bool:
    return (
        "payload" in record
        or "record_type" in record
        or "instructions" in record
        or record.get("type") == "message"
    )


HISTORY = History(_find, read, _wrote_record, rank=3)
