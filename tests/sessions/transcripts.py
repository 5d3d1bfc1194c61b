"""Small transcripts in each agent's own form."""

import json
import re
import sqlite3
import subprocess
import uuid
from contextlib import closing
from datetime import UTC, datetime, timedelta


def write(path, records, ensure_ascii=False):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        "".join(json.dumps(record, ensure_ascii=ensure_ascii) + "\n" for record in records),
        encoding="utf-8",
    )
    return path


def database(path, tables):
    """`tables` maps `name(columns)` to rows."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as db, db:
        for table, rows in tables.items():
            db.execute(f"CREATE TABLE {table}")
            for row in rows:
                values = [json.dumps(value) if isinstance(value, dict) else value for value in row]
                db.execute(
                    f"INSERT INTO {table.partition('(')[0]} VALUES ({','.join('?' * len(row))})",
                    values,
                )
    return path


def ago(**length):
    return datetime.now(UTC) - timedelta(**length)


class Claude:
    """A Claude Code session that is written to where Claude Code would put it."""

    def __init__(self, home, cwd, name="11111111-aaaa", branch="main", at=None, **common):
        self.id = f"claude:{name}"
        self.path = (
            home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(cwd)) / f"{name}.jsonl"
        )
        self.common = {
            "sessionId": name,
            "cwd": str(cwd),
            "gitBranch": branch,
            "isSidechain": False,
            **common,
        }
        self.at = at
        self.records = []

    def add(self, kind, content=None, **fields):
        time = (
            (self.at or datetime.now(UTC)).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        )
        message = {} if content is None else {"message": {"role": kind, "content": content}}
        self.records.append(
            {
                "type": kind,
                "uuid": str(uuid.uuid4()),
                "timestamp": time,
                **self.common,
                **message,
                **fields,
            }
        )
        return self

    def ask(self, text, **fields):
        return self.add("user", text, **fields)

    def say(self, text, **fields):
        return self.add("assistant", [{"type": "text", "text": text}], **fields)

    def call(self, name, arguments, output="", failed=False):
        call = f"call{len(self.records)}"
        self.add("assistant", [{"type": "tool_use", "id": call, "name": name, "input": arguments}])
        return self.add(
            "user",
            [{"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed}],
        )

    def run(self, command, output="", failed=False):
        return self.call("Bash", {"command": command}, output, failed)

    def edit(self, path, failed=False):
        return self.call("Edit", {"file_path": f"{self.common['cwd']}/{path}"}, "done", failed)

    def save(self):
        return write(self.path, self.records)


def codex_item(kind, **fields):
    return {
        "timestamp": "2026-03-01T10:00:00Z",
        "type": "response_item",
        "payload": {"type": kind, **fields},
    }


def codex_says(role, *parts):
    return codex_item(
        "message", role=role, content=[{"type": "input_text", "text": part} for part in parts]
    )


def codex_event(kind, **fields):
    return {
        "timestamp": "2026-03-01T10:00:00Z",
        "type": "event_msg",
        "payload": {"type": kind, **fields},
    }


def codex_meta(name, cwd, **fields):
    return {
        "timestamp": "2026-03-01T10:00:00Z",
        "type": "session_meta",
        "payload": {"id": name, "cwd": str(cwd), **fields},
    }


def cursor_says(role, text, *calls):
    return {"role": role, "message": {"content": [{"type": "text", "text": text}, *calls]}}


def step(index, kind, content=None, source="MODEL", **fields):
    return {
        "step_index": index,
        "type": kind,
        "source": source,
        "created_at": "2026-03-01T10:00:00Z",
        "content": content,
        **fields,
    }


def step_asking(index, text):
    content = (
        f"<USER_REQUEST>\n{text}\n</USER_REQUEST>\n<ADDITIONAL_METADATA>\nnoon\n"
        "</ADDITIONAL_METADATA>"
    )
    return step(index, "USER_INPUT", content, "USER_EXPLICIT")


def gemini_says(name, kind, content, **fields):
    return {
        "id": name,
        "timestamp": "2026-03-01T10:00:00Z",
        "type": kind,
        "content": content,
        **fields,
    }


def protobuf(*fields):
    def varint(number):
        return (
            bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)
        )

    def encoded(number, value):
        if isinstance(value, int):
            return varint(number << 3) + varint(value)
        data = value.encode() if isinstance(value, str) else value
        return varint(number << 3 | 2) + varint(len(data)) + data

    return b"".join(encoded(*field) for field in fields)


def commit_in(session, repo, subject, files):
    """Makes the commit, and records the call as git reported it."""
    repo.write(files)
    repo.git("add", "-A")
    session.run(f'git commit -m "{subject}"', repo.git("commit", "-m", subject))
    return repo.git("rev-parse", "HEAD")


def stored_text(folder):
    """Every object of every repository under the folder, and every other file."""
    found = []
    for path in folder.rglob("*"):
        if path.name == "objects" and path.is_dir():
            argv = ["git", "--git-dir", path.parent, "cat-file", "--batch-all-objects", "--batch"]
            found.append(subprocess.run(argv, capture_output=True, check=True).stdout)
        elif path.is_file():
            found.append(path.read_bytes())
    return b"".join(found).decode(errors="replace")


def copilot_event(kind, **data):
    return {"type": kind, "data": data, "timestamp": "2026-03-01T10:00:00.000Z"}
