"""The API's reference, made from its OpenAPI document."""

import json
from typing import Any, NamedTuple

from starlette.requests import Request

from git_cairn.store.store import Store
from git_cairn.web.pages.routes import Facts, Pages

page = Pages()
Schema = dict[str, Any]


class Field(NamedTuple):
    name: str
    type: str
    required: bool
    description: str
    place: str = ""


class Operation(NamedTuple):
    id: str
    method: str
    path: str
    summary: str
    description: str
    parameters: list[Field]
    body: list[Field]
    example: str | None
    answer: str
    answer_fields: list[Field]


@page("/docs", "reference")
def reference(store: Store, request: Request) -> Facts:
    document = request.app.openapi()
    groups: dict[str, list[Operation]] = {}
    for path, methods in document["paths"].items():
        for method, described in methods.items():
            operation = _operation(
                method.upper(), path, described, document["components"]["schemas"]
            )
            groups.setdefault(described["tags"][0], []).append(operation)
    return {"groups": groups, "origin": f"{request.url.scheme}://{request.headers['host']}"}


def _operation(method: str, path: str, described: Schema, named: dict[str, Schema]) -> Operation:
    parameters = [
        Field(
            one["name"],
            _type(one["schema"]),
            one["required"],
            one.get("description", ""),
            one["in"],
        )
        for one in described.get("parameters", ())
    ]
    body = (
        _resolved(_content(described["requestBody"]), named) if "requestBody" in described else None
    )
    answer = _content(described["responses"]["200"])
    description = (
        ""
        if described["description"].rstrip(".") == described["summary"]
        else described["description"]
    )
    return Operation(
        *(described["operationId"], method, path, described["summary"], description, parameters),
        *(
            _fields(body or {}),
            _example(body) if body else None,
            _type(answer),
            _fields(_resolved(answer, named)),
        ),
    )


def _content(message: Schema) -> Schema:
    return dict(next(iter(message["content"].values()))["schema"])


def _resolved(schema: Schema, named: dict[str, Schema]) -> Schema:
    """The object that a schema is, may be or lists."""
    if inner := schema.get("items") or schema.get("anyOf", [None])[0]:
        return _resolved(inner, named)
    return named[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema


def _fields(schema: Schema) -> list[Field]:
    return [
        Field(name, _type(one), name in schema.get("required", ()), one.get("description", ""))
        for name, one in schema.get("properties", {}).items()
    ]


def _example(schema: Schema) -> str:
    required = {
        name: [""] if "items" in schema["properties"][name] else ""
        for name in schema.get("required", ())
    }
    example = schema.get("examples", [required])[0]
    return example if isinstance(example, str) else json.dumps(example, indent=2)


def _type(schema: Schema) -> str:
    if "anyOf" in schema:
        return " | ".join(_type(one) for one in schema["anyOf"] if one.get("type") != "null")
    if "items" in schema:
        return f"[{_type(schema['items'])}]"
    return str(
        schema.get("$ref", "").rpartition("/")[2]
        or " | ".join(schema.get("enum", ()))
        or schema["type"]
    )
