"""Reading ledgers as another program would: with plain git, `notes_schema/` and docs/format.md."""

import hashlib
import json
from functools import cache

from jsonschema import Draft202012Validator
from referencing import Registry, Resource

from tests.sandbox import PROJECT

FOLDER = PROJECT / "notes_schema"


@cache
def _validator(kind):
    found = {
        path.name: Resource.from_contents(json.loads(path.read_text()))
        for path in FOLDER.glob("*.json")
    }
    return Draft202012Validator(
        found[f"{kind}.schema.json"].contents, registry=Registry().with_resources(found.items())
    )


def validate(body):
    _validator(body["kind"]).validate(body)


def records_in(repo, ref):
    """Every record of a ledger, checked against its path and its schema."""
    bodies = []
    for path in repo.git("ls-tree", "-r", "--name-only", ref).split():
        text = repo.git("cat-file", "blob", f"{ref}:{path}")
        name = hashlib.sha256(text.encode()).hexdigest()
        assert path == f"{name[0]}/{name[1]}/{name[2]}/{name}.json"
        bodies.append(json.loads(text))
        validate(bodies[-1])
    return bodies
