import json
import random
import urllib.error
import urllib.request
from urllib.parse import quote

import pytest

from git_cairn.web.guards import MAX_BODY
from tests.web.serving import KEY, ok, refused

# None of these is a URL that could be fetched.
WORDS = [
    *(
        "",
        " ",
        "-",
        "--output=x",
        "..",
        "../..",
        "/",
        ".git/config",
        ":(glob)*",
        ":/",
        "HEAD^{tree}",
        "@{9999}",
        "*",
    ),
    *(
        "\0",
        "\n",
        "\x1b[2J",
        "\ud800",
        "💥" * 30,
        "'\"; --",
        "%",
        "(((",
        "{0}",
        "a" * 999,
        "a" * 5000,
        "²",
        "1e999",
    ),
    *(
        "-1",
        "0",
        "9" * 30,
        "0001-01-01",
        "9999-12-31",
        "99999y",
        "billing/gateway.py:0",
        "auth/tokens.py::",
        "related:",
    ),
]
VALUES = [
    *WORDS,
    None,
    True,
    -1,
    0,
    10**30,
    1.5,
    float("nan"),
    [],
    [None],
    [[]],
    {},
    {"text": 1},
    ["a"] * 51,
]
OWNERS = {"docs": "doc", "documents": "doc", "tasks": "task", "thinking": "thinking"}
OWNERS |= {"handoffs": "handoff", "sessions": "session", "memories": "charge"}
PAGES = {
    "/": "q at type tag path since scope match kind limit forgotten",
    "/files": "path at",
    "/picker": "q besides",
    "/picker/chosen": "relates",
    "/commits/{id}": "at",
    **dict.fromkeys(
        ("/timeline", "/map", "/documents", "/documents/{id}"), "at until topic offset type"
    ),
    **dict.fromkeys(
        ("/inbox", "/stale", "/tidy", "/handoffs", "/trail", "/sessions", "/tasks", "/thinking"),
        "offset",
    ),
    **dict.fromkeys(
        ("/memories/{id}", "/handoffs/{id}", "/sessions/{id}", "/thinking/{id}"), "frame offset at"
    ),
}


def routes(document):
    """The method, path, parameters and body's schema of each route and page, removals last."""
    found = [("get", path, names.split(), {}) for path, names in PAGES.items()]
    for path, methods in document["paths"].items():
        for method, described in methods.items():
            named = (
                json.dumps(described.get("requestBody", ""))
                .partition("#/components/schemas/")[2]
                .split('"')[0]
            )
            names = [one["name"] for one in described.get("parameters", ()) if one["in"] == "query"]
            found.append((method, path, names, document["components"]["schemas"].get(named, {})))
    return sorted(found, key=lambda route: route[0] == "delete")


def escaped(word):
    return quote(word, safe="", errors="surrogatepass").replace(".", "%2E")


def spoiled(document, ids, choose):
    """Requests that are sound but for one value."""
    for method, template, names, body in routes(document):
        owner = next((ids[OWNERS[part]] for part in template.split("/") if part in OWNERS), "")
        path, fields = template.replace("{id}", owner), body.get("properties", {})
        needed = [*body.get("required", ()), *(["text"] if "html" in fields else [])]
        sound = {
            name: [ids["rule"]] if "items" in fields[name] else "Some words" for name in needed
        }
        for word in choose(WORDS) if "{id}" in template else ():
            yield method, template.replace("{id}", escaped(word)), json.dumps(sound)
        for name in names:
            yield from ((method, f"{path}?{name}={escaped(word)}", "") for word in choose(WORDS))
        for name, schema in fields.items():
            rest = {} if name in ("html", "url", "path") else sound
            for value in choose(VALUES):
                listed = isinstance(value, str) and "array" in json.dumps(schema)
                yield method, path, json.dumps({**rest, name: [value] if listed else value})
        if method == "post":
            yield from ((method, path, json.dumps(value)) for value in choose(VALUES))


def failures(api, requests):
    for method, address, body in requests:
        answer = api.request(method, address, content=body)
        is_json = answer.headers.get("content-type") == "application/json"
        if answer.is_server_error or (
            answer.is_client_error and is_json and not answer.json()["detail"]
        ):
            yield (
                method,
                address[:120],
                body[:120],
                answer.text[-300:] if is_json else answer.status_code,
            )


def test_no_spoiled_value_gets_a_500(ids, api):
    dice = random.Random(1)
    requests = list(
        spoiled(ok(api.get("/openapi.json")), ids, lambda values: dice.sample(values, 2))
    )
    assert len(requests) > 600
    assert list(failures(api, requests)) == []


def test_a_bad_request_is_told_its_cause_and_writes_nothing(repo, api):
    for body, status, cause in [
        (b"", 422, "required"),
        (b'{"text": "cut', 422, "not JSON"),
        (b'{"text": "\xff"}', 400, "UTF-8"),
        (b"[" * 100_000, 400, "nested"),
        (b'["text"]', 422, "JSON object"),
        (b'{"text": 5}', 422, "text: input should be a valid string"),
        (b'{"text": "a", "pin": "yes"}', 422, "pin"),
        (b'{"text": "a", "tag": "b"}', 422, "tag: there is no such field"),
        (b'{"text": "a\\u0000"}', 422, "NUL"),
        (b'{"text": "a", "type": "poem"}', 422, "must be one of"),
        (b'{"text": "a", "scope": "nowhere"}', 400, "no scope"),
        (b'{"text": "a", "on": ["../secret"]}', 422, "outside"),
        (b" " * (MAX_BODY + 1), 413, "1 MiB"),
        (iter([b" " * MAX_BODY, b" "]), 413, "1 MiB"),
    ]:
        assert cause in refused(api.post("/api/memories", content=body), status)
    # This client reads nothing until it has sent all, and asks for the connection to be closed.
    huge = urllib.request.Request(
        str(api.base_url.join("/api/memories")), b" " * 30 * MAX_BODY, {"X-API-Key": KEY}
    )
    with pytest.raises(urllib.error.HTTPError, match="413"):
        urllib.request.urlopen(huge)
    assert repo.texts() == []
    for kind in ("memories", "docs", "thinking", "handoffs", "sessions"):
        assert "ffffffff" in refused(api.get(f"/api/{kind}/ffffffff"), 404)
    assert "/docs lists them" in refused(api.get("/api/nothing"), 404)
    assert "PUT" in refused(api.put("/api/memories"), 405)
    assert "shorten" in refused(api.get("/api/search", params={"q": "a" * 40_000}), 414)
    assert "regex" in refused(api.get("/api/search?match=regex&q=("), 400)


@pytest.mark.parametrize(
    "label", ["application/x-www-form-urlencoded", "application/json; charset=utf-8"]
)
def test_json_is_read_as_curl_and_windows_send_it(api, label):
    body = '\ufeff{\r\n"text": "Café\\r\\nau lait"}\r\n'.encode()
    assert (
        ok(api.post("/api/memories", content=body, headers={"Content-Type": label}), 201)["text"]
        == "Café\nau lait"
    )
