import hashlib
import json

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from git_cairn.records import format as records
from git_cairn.store.ledger import schemas
from tests.schemas import FOLDER, validate

JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**53), 2**53) | st.text(),
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=8), inner, max_size=4)
    ),
    max_leaves=12,
)
SCHEMAS = {path.name: json.loads(path.read_text()) for path in sorted(FOLDER.glob("*.schema.json"))}
EXAMPLES = [
    example
    for schema in SCHEMAS.values()
    for example in schema.get("examples", ())
    if "nonce" in example
]


def test_the_bytes_name_and_path_of_a_record_never_change():
    record = records.encode_record(
        {"v": 1, "text": 'é "\n\x01\x7f😀', "kind": "memory", "a": [1, True, None]}
    )
    assert (
        record.data
        == '{"a":[1,true,null],"kind":"memory","text":"é \\"\\n\\u0001\x7f😀","v":1}'.encode()
    )
    assert record.name == hashlib.sha256(record.data).hexdigest()
    assert records.path_of("9f3c" + "0" * 60) == f"9/f/3/9f3c{'0' * 60}.json"


@given(st.dictionaries(st.text(max_size=8), JSON, max_size=5))
def test_a_record_reads_back_as_it_was_written(fields):
    record = records.make_record("anything", "A <a@example.com>", fields)
    assert records.parse(record.name, record.data) == record


@given(st.binary(max_size=200) | JSON.map(lambda value: json.dumps(value).encode()))
def test_bytes_that_are_no_record_are_malformed_and_nothing_worse(data):
    with pytest.raises(records.Malformed):
        records.parse(records.name_of(data), data)


@pytest.mark.parametrize(
    "data",
    [
        b'{"v":1,"kind":"memory"}',
        b'{"kind":"a","kind":"b","v":1}',
        b'{"kind":"\\ud800","v":1}',
        b"[" * 100_000,
    ],
    ids=["unsorted", "repeated key", "half a surrogate pair", "deep"],
)
def test_only_canonical_bytes_are_a_record(data):
    with pytest.raises(records.Malformed):
        records.parse(records.name_of(data), data)


def test_a_record_of_a_newer_version_needs_only_its_hash():
    data = b'{"v": 2, "kind": "memory"}'
    assert not schemas.is_known(records.parse(records.name_of(data), data).fields)
    with pytest.raises(records.Malformed, match="hash"):
        records.parse("0" * 64, data)


def test_every_kind_has_a_valid_schema_with_an_example_that_meets_it():
    for schema in SCHEMAS.values():
        jsonschema.Draft202012Validator.check_schema(schema)
    kinds = {kind for kind in schemas.kinds() if schemas.is_known({"v": 1, "kind": kind})}
    assert {example["kind"] for example in EXAMPLES} == kinds
    for example in EXAMPLES:
        validate(example)
        schemas.check(example)


@given(st.sampled_from(EXAMPLES), st.data())
def test_what_the_program_takes_for_a_record_meets_its_schema(example, data):
    field = data.draw(st.sampled_from(sorted(example.keys() - {"v", "kind"})))
    body = {**example, field: data.draw(JSON)}
    try:
        schemas.check(body)
    except records.Malformed:
        return
    validate(body)
