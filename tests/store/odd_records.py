"""Records that differ from their kind's example in one field, as anybody who can push may write."""

import copy
import json
import re

from git_cairn.records.format import canonical, name_of, path_of
from tests.schemas import FOLDER

TEXTS = [
    "a\0b",
    "a\nb",
    "--output=x",
    "../..",
    "/",
    ":(bad)x",
    "",
    "[",
    "x" * 999,
    "a." * 20_000,
    "x" * 140_000,
]
TIMES = ["0001-01-01T00:00:00", "9999-12-31T23:59:59", "2026-13-45T99:00:00"]
NUMBERS = [0, 2.0, 10**9, 2**53 - 1, 10**30]
FOREIGN = [7, "x", [7], {"x": 7}, None]
LEDGERS = {"handoff": "handoffs", "resume": "handoffs"}
LEDGERS |= dict.fromkeys(["session", "annotation", "frames"], "sessions")
ANCHOR = {
    "path": "a.py",
    "lines": [1, 2],
    "blob": "5" * 40,
    "commit": "6" * 40,
    "text": "0" * 16,
    "fingerprint": "1:text:" + "0" * 16,
    "sketch": "0:Yb1TiOsRJw==",
    "before": "0:Yb1TiOsRJw==",
    "length": 2,
    "checksum": 5,
    "copies": 1,
}


def load_schemas():
    return {path.name: json.loads(path.read_text()) for path in sorted(FOLDER.glob("*.json"))}


def fill_schema(schema, schemas, home, head):
    """Return a plain value that has every field which the schema describes."""
    if "$ref" in schema:
        name, _, pointer = schema["$ref"].partition("#")
        target = schemas[name or home]
        for part in pointer.split("/")[1:]:
            target = target[part]
        return fill_schema(target, schemas, name or home, head)
    if "anyOf" in schema:
        return fill_schema(schema["anyOf"][0], schemas, home, head)
    if "const" in schema or "enum" in schema:
        return schema.get("const") or schema["enum"][0]
    if schema.get("type") == "array":
        return [fill_schema(schema["items"], schemas, home, head)] * schema.get("minItems", 1)
    if schema.get("type") in ("integer", "boolean"):
        return {"integer": 1, "boolean": True}[schema["type"]]
    if schema.get("type") == "string":
        time = "2026-01-01T09:30:00"
        candidates = ["a.py", head, "0" * 16, "0" * 64, f"{time}Z", f"{time}.000000Z"]
        candidates += [ANCHOR["fingerprint"], ANCHOR["sketch"], "a"]
        return next(text for text in candidates if re.search(schema.get("pattern", ""), text))
    value = {}
    for part in schema.get("allOf", ()):
        value |= fill_schema(part, schemas, home, head)
    for name, part in schema.get("properties", {}).items():
        if isinstance(part, dict) and part.keys() - {"not", "description", "pattern"}:
            value[name] = fill_schema(part, schemas, home, head)
    if isinstance(schema.get("additionalProperties"), dict):
        value["a.py"] = fill_schema(schema["additionalProperties"], schemas, home, head)
    return value


def list_samples(head):
    """Return a sound record of each kind, with all the fields that it can have."""
    schemas = load_schemas()
    samples = []
    for name, schema in schemas.items():
        if "kind" not in schema.get("properties", {}):
            continue
        example = schema["examples"][0]
        sample = example | fill_schema(schema, schemas, name, head)
        sample |= {"scope": "shared", "supersedes": [], "branch": "main"}
        for field in ("id", "about", "type", "expires", "copy_of"):
            sample.pop(field, None)
            if field in example and field != "expires":
                sample[field] = example[field]
        if "anchors" in sample:
            symbol = {**ANCHOR, "symbol": "send"}
            key = {**ANCHOR, "key": "a.b", "meaning": "0" * 16}
            sample["anchors"] = [ANCHOR, symbol, key, {**ANCHOR, "directory": True}]
        samples.append(sample)
    return samples


def iter_changes(value):
    """Yield copies of a value, each with one thing in it changed."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield {name: other for name, other in value.items() if name != key}
            for changed in iter_changes(inner):
                yield {**value, key: changed}
        if "a.py" in value:
            yield from ({text: value["a.py"]} for text in TEXTS)
    elif isinstance(value, list):
        yield []
        for position, inner in enumerate(value):
            for changed in iter_changes(inner):
                yield [*value[:position], changed, *value[position + 1 :]]
    elif isinstance(value, str):
        is_time = re.match(r"\d{4}-", value)
        yield from [time + value[19:] for time in TIMES] if is_time else TEXTS
    elif type(value) is int:
        yield from NUMBERS


def iter_odd_records(head, foreign=True):
    """With `foreign`, some have a field of another kind, of any type."""
    samples = list_samples(head)
    every_field = {field: value for sample in samples for field, value in sample.items()}
    nested = []
    for _ in range(60):
        nested = [nested]
    for sample in samples:
        yield from iter_changes(sample)
        yield {**sample, "later": nested}
        for field in sorted(every_field.keys() - sample.keys()) if foreign else ():
            yield from ({**sample, field: value} for value in [*FOREIGN, every_field[field]])


def make_distinct(records):
    """Give each record an entry and a task of its own, so that none hides another."""
    for number, record in enumerate(records):
        record = copy.copy(record)
        if re.fullmatch(r"\w{12}|\w+:[\w-]+", str(record.get("id"))) and "text" in record:
            record["id"] = f"claude:odd{number}" if ":" in record["id"] else f"odd{number:05}"
        if record.get("key") == "a.py":
            record["key"] = f"task{number}"
        yield record


def plant(repo, records):
    """Put records in the ledgers with plain git. They may be given as their bytes."""
    files = {}
    for record in records:
        data = record if isinstance(record, bytes) else canonical(record)
        kind = "" if isinstance(record, bytes) else str(record.get("kind"))
        command = f"M 100644 inline {path_of(name_of(data))}\ndata {len(data)}\n{data.decode()}\n"
        files.setdefault(f"refs/cairn/{LEDGERS.get(kind, 'memories')}", []).append(command)
    for ref, commands in files.items():
        script = f"commit {ref}\ncommitter X <x@example.com> 1 +0000\ndata 0\n"
        if repo.git("for-each-ref", ref):
            script += f"from {ref}^0\n"
        repo.git("fast-import", "--quiet", stdin=script + "".join(commands))
