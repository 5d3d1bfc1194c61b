"""The API's reference, made from its OpenAPI document."""

import json
from typing import Any, NamedTuple

from starlette.requests import Request

from git_cairn.store.store import Store
from git_cairn.web.pages.routes import Context, Pages

page = Pages()
Schema = dict[str, Any]


class Field(NamedTuple):
    name: str
    type: str
    required: bool
    description: str


class Operation(NamedTuple):
    id: str
    method: str
    path: str
    summary: str
    description: str
    parameters: list[Field]
    request_fields: list[Field]
    example: str | None
    answer: str
    answer_fields: list[Field]


@page("/docs", "reference")
def show_reference(store: Store, request: Request) -> Context:
    document = request.app.openapi()
    schemas = document["components"]["schemas"]
    groups: dict[str, list[Operation]] = {}
    for path, methods in document["paths"].items():
        for method, spec in methods.items():
            operation = _parse_operation(method.upper(), path, spec, schemas)
            groups.setdefault(spec["tags"][0], []).append(operation)
    origin = f"{request.url.scheme}://{request.headers['host']}"
    return {"groups": groups, "origin": origin, "has_own_key": bool(store.settings.text("api.key"))}


def _parse_operation(method: str, path: str, spec: Schema, schemas: dict[str, Schema]) -> Operation:
    request: Schema = {}
    example = None
    if "requestBody" in spec:
        request = _resolve_schema(_get_content_schema(spec["requestBody"]), schemas)
        example = _format_example(request)
    answer = _get_content_schema(spec["responses"]["200"])
    description = spec["description"]
    if description.rstrip(".") == spec["summary"]:
        description = ""
    return Operation(
        id=spec["operationId"],
        method=method,
        path=path,
        summary=spec["summary"],
        description=description,
        parameters=[_parse_parameter(parameter) for parameter in spec.get("parameters", ())],
        request_fields=_list_fields(request),
        example=example,
        answer=_format_type(answer),
        answer_fields=_list_fields(_resolve_schema(answer, schemas)),
    )


def _parse_parameter(spec: Schema) -> Field:
    description = spec.get("description", "")
    return Field(spec["name"], _format_type(spec["schema"]), spec["required"], description)


def _get_content_schema(message: Schema) -> Schema:
    first_media_type = next(iter(message["content"].values()))
    return dict(first_media_type["schema"])


def _resolve_schema(schema: Schema, schemas: dict[str, Schema]) -> Schema:
    """Return the object that a schema is, may be or lists."""
    if "items" in schema:
        return _resolve_schema(schema["items"], schemas)
    if "anyOf" in schema:
        return _resolve_schema(schema["anyOf"][0], schemas)
    if "$ref" in schema:
        return schemas[schema["$ref"].rpartition("/")[2]]
    return schema


def _list_fields(schema: Schema) -> list[Field]:
    required = schema.get("required", ())
    return [
        Field(name, _format_type(field), name in required, field.get("description", ""))
        for name, field in schema.get("properties", {}).items()
    ]


def _format_example(schema: Schema) -> str:
    """Return a schema's own example, or else its required fields left blank."""
    blanks: dict[str, object] = {}
    for name in schema.get("required", ()):
        blanks[name] = [""] if "items" in schema["properties"][name] else ""
    example = schema.get("examples", [blanks])[0]
    if isinstance(example, str):
        return example
    return json.dumps(example, indent=2)


def _format_type(schema: Schema) -> str:
    if "anyOf" in schema:
        choices = [choice for choice in schema["anyOf"] if choice.get("type") != "null"]
        return " | ".join(_format_type(choice) for choice in choices)
    if "items" in schema:
        return f"[{_format_type(schema['items'])}]"
    if "$ref" in schema:
        return str(schema["$ref"].rpartition("/")[2])
    return " | ".join(schema.get("enum", [schema["type"]]))
