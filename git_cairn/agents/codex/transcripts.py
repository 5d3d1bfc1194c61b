"""Codex CLI: rollouts of bare items (the old form) or typed envelopes, plain or compressed."""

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
    get_nested,
    list_texts,
    parse_time,
)

_INJECTED = re.compile(
    r"# AGENTS\.md instructions|Warning: apply_patch was requested via|</?image\b[^>]*>\s*$"
    r"|<(?:environment_context|user_instructions|turn_aborted|INSTRUCTIONS|skill|user_action"
    r"|subagent_notification|recommended_plugins|goal_context|codex_internal_context|hook_prompt)\b"
)
_REQUEST = "## My request for Codex:"
_EXIT_CODE = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d+)", re.MULTILINE)
_REFUSED = re.compile(
    r"Script failed|apply_patch verification failed|(?:patch|exec command) rejected|aborted"
    r"|execution error|failed (?:to|in sandbox)|(?:exec_command|write_stdin) failed"
    r"|unsupported call|Invalid patch"
)
_OUTPUT_HEADER = re.compile(
    r"(?:Command|Chunk ID|Exit code|Wall time): .*?^Output:\n", re.MULTILINE | re.DOTALL
)


class _Rollout:
    def __init__(self) -> None:
        self.recorder = Recorder()
        self.meta: JsonObject = {}
        self.unknown_count = 0
        self.cwd = ""

    def add_record(self, record: JsonObject) -> None:
        kind = record.get("type")
        payload = as_object(record.get("payload"))
        time = parse_time(record.get("timestamp"))
        if kind == "session_meta" or (kind is None and "id" in record):
            # A fork repeats its parent's after its own.
            self.meta = self.meta or payload or record
        elif kind == "response_item" or not payload:
            self._add_item(payload or record, time)
        elif kind == "event_msg":
            self._add_event(payload, time)
        elif kind == "compacted":
            self.recorder.aside(SUMMARY, as_string(payload.get("message")), time)
        if kind in ("session_meta", "turn_context"):
            self.cwd = self.cwd or as_string(payload.get("cwd"))
        if kind == "turn_context" or payload.get("type") == "task_started":
            self.recorder.key = as_string(payload.get("turn_id"))

    def _add_item(self, item: JsonObject, time: str | None) -> None:
        kind = item.get("type")
        call_id = as_string(item.get("call_id"))
        if kind == "message" and item.get("role") == "assistant":
            self.recorder.answer("\n\n".join(list_texts(item.get("content"))), time)
        elif kind == "message" and item.get("role") == "user":
            self._add_user_message(list_texts(item.get("content")), time)
        elif kind in ("function_call", "custom_tool_call", "local_shell_call"):
            name = as_string(item.get("namespace")) + (as_string(item.get("name")) or "shell")
            arguments = item.get("arguments") or item.get("input") or item.get("action")
            self.recorder.call(name, arguments, time, call_id)
        elif kind in ("function_call_output", "custom_tool_call_output"):
            output, failed = _parse_output(item.get("output"))
            self.recorder.result(call_id, output, failed)
        elif kind not in ("message", "reasoning") and item.get("content"):
            self.unknown_count += 1

    def _add_user_message(self, parts: list[str], time: str | None) -> None:
        typed = []
        for part in map(str.strip, parts):
            if part.startswith("<environment_context>"):
                self.cwd = self.cwd or _extract_cwd(part)
            elif part.startswith("<user_shell_command>"):
                self.recorder.call(
                    ESCAPE, {"command": extract_tag("command", part)}, time, "escape"
                )
                output, failed = _parse_output(f"{extract_tag('result', part) or ''}\n")
                self.recorder.result("escape", output, failed)
            elif _INJECTED.match(part):
                continue
            elif part.startswith("#") and _REQUEST in part:
                typed.append(part.partition(_REQUEST)[2].strip())
            else:
                typed.append(part)
        self.recorder.prompt("\n\n".join(typed), time)

    def _add_event(self, event: JsonObject, time: str | None) -> None:
        kind = event.get("type")
        call_id = as_string(event.get("call_id"))
        if kind == "patch_apply_end":
            changes = as_object(event.get("changes"))
            if event.get("success") is False:
                self.recorder.mark_failed(call_id)
            elif event.get("success") and changes:
                moved = [as_string(get_nested(change, "move_path")) for change in changes.values()]
                self.recorder.set_edited_files(call_id, [*changes, *filter(None, moved)])
        elif kind == "exec_command_end" and event.get("exit_code"):
            self.recorder.mark_failed(call_id)
        elif kind == "turn_aborted":
            self.recorder.aside(NOTICE, "Interrupted by the user.", time)
        elif kind == "error":
            self.recorder.aside(NOTICE, as_string(event.get("message")), time)
        elif kind == "thread_rolled_back":
            self._roll_back(event.get("num_turns"))

    def _roll_back(self, turn_count: object) -> None:
        if not (isinstance(turn_count, int) and turn_count > 0):
            return
        prompt_indexes = [
            index
            for index, frame in enumerate(self.recorder.frames)
            if frame.role == "user" and not frame.undone
        ]
        self.recorder.mark_undone(min(prompt_indexes[-turn_count:], default=0))


def read(path: str, project: Project) -> Iterator[Conversation]:
    lines = Lines(path)
    rollout = _Rollout()
    for record in lines:
        had_cwd = bool(rollout.cwd)
        rollout.add_record(record)
        if rollout.cwd and not had_cwd and not project.is_wanted(rollout.cwd):
            break  # Every project shares one folder of rollouts.
    meta = rollout.meta
    name = as_string(meta.get("id")) or os.path.basename(path).partition(".")[0]
    conversation = Conversation(
        "codex",
        name,
        rollout.recorder.frames,
        rollout.cwd or None,
        branch=as_string(get_nested(meta, "git", "branch")) or None,
        title=_find_title(path, name),
        started=parse_time(meta.get("timestamp")),
        skipped=lines.skipped + rollout.unknown_count,
        commit=as_string(get_nested(meta, "git", "commit_hash")) or None,
    )
    origin = as_string(meta.get("forked_from_id"))
    if origin:
        conversation = conversation._replace(forked_from=f"codex:{origin}")
    if "subagent" in as_object(meta.get("source")):
        conversation = conversation.as_subagent(_find_parent(meta, name))
    yield conversation


def _extract_cwd(environment: str) -> str:
    older_form = re.search(r"^Current working directory: (.+)", environment, re.MULTILINE)
    older_cwd = older_form[1] if older_form else ""
    return extract_tag("cwd", environment) or older_cwd


def _parse_output(output: object) -> tuple[str, bool]:
    """Return a call's output as text, and whether the call failed."""
    wrapper = as_object(output)
    if as_string(output).startswith('{"output"'):
        wrapper = as_object(decode_json(output))
    if wrapper:
        failed = get_nested(wrapper, "metadata", "exit_code") or wrapper.get("success") is False
        return format_output(wrapper), bool(failed)
    text = format_output(output)
    header = _OUTPUT_HEADER.match(text)
    if not header:
        return text, bool(_REFUSED.match(text))
    body = text[header.end() :]
    code = _EXIT_CODE.search(header[0])
    if code and code[1] != "0":
        return f"Exit code {code[1]}\n{body}", True
    return body, False


def _find_parent(meta: JsonObject, name: str) -> str | None:
    spawned_by = get_nested(meta, "source", "subagent", "thread_spawn", "parent_thread_id")
    for parent in (spawned_by, meta.get("parent_thread_id"), meta.get("session_id")):
        if as_string(parent) not in ("", name):
            return f"codex:{parent}"
    return None


def _find_title(path: str, name: str) -> str | None:
    home = re.match(r"(.*)/(?:archived_)?sessions/", path)
    if not home:
        return None
    index = os.path.join(home[1], "session_index.jsonl")
    if not os.path.isfile(index):
        return None
    return _load_titles(index, os.stat(index).st_mtime_ns).get(name)


@functools.lru_cache(maxsize=1)
def _load_titles(index: str, _modified: int) -> dict[str, str]:
    return {
        as_string(entry.get("id")): as_string(entry.get("thread_name")) for entry in Lines(index)
    }


def _find_files(project: Project) -> Iterator[str]:
    home = find_home_folder("CODEX_HOME", ".codex")
    for folder in ("sessions", "archived_sessions"):
        for path in walk_files(f"{home}/{folder}", (".jsonl", ".jsonl.zst"), 4):
            has_plain_twin = path.endswith(".zst") and os.path.exists(path.removesuffix(".zst"))
            if not has_plain_twin:
                yield path


def _wrote_record(record: JsonObject) -> bool:
    return (
        "payload" in record
        or "record_type" in record
        or "instructions" in record
        or record.get("type") == "message"
    )


HISTORY = History(_find_files, read, _wrote_record, rank=3)
