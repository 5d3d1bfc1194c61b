"""Programs keep working: whatever was once offered is listed in contract.txt, and may never go.

`python -m tests.program.test_contract` adds what is new to the list.
"""

import os
import re
from pathlib import Path

import click
import yaml

from benchmarks.harness import sandbox
from git_cairn.cli.catalogue import COMMANDS
from scripts.manual import contexts
from tests.agents.mcp_client import connected
from tests.program.specimen import HANDOFF, SESSION, thaw
from tests.sandbox import PROJECT
from tests.web.serving import served

HERE = Path(__file__).parent
CONTRACT = HERE / "contract.txt"
READS = [
    *(
        "status",
        "recall retry",
        "recall queues --in docs",
        "recall retry --in sessions",
        "why upload.py::send",
    ),
    *(
        "review main~2",
        "scope list",
        "export",
        "context --prompt retry",
        "mode",
        "trail",
        "session list",
        "doctor",
    ),
    *(
        "handoff list --expired",
        "handoff capture --no-gh",
        f"session resume {SESSION}",
        "think list",
        "insights",
    ),
    "consolidate",
]
WRITES = [
    *(
        "remember Retried",
        "revise {id} Revised",
        "confirm {id}",
        "attach {id}",
        "forget {id}",
        "unforget {id}",
    ),
    *(
        "purge {id} --dry-run",
        "import - --dry-run",
        "scope add other",
        "scope rm other",
        "task add Task",
    ),
    *(
        "task done {id}",
        "think start Goal",
        "doc add notes.txt",
        "handoff save --no-gh",
        "handoff resume --peek",
    ),
    *(
        "handoff rm {id} --yes",
        f"session close {SESSION}",
        "repo add .",
        "repo list",
        "init",
        "deinit",
    ),
    *("routine add upkeep", "routine list", "routine status upkeep", "invoke list", "sync"),
]
STDIN = {"import": '{"text": "One"}', "handoff": HANDOFF}


def command_line():
    for ctx in contexts(COMMANDS):
        yield ctx.command_path
        for one in ctx.command.params:
            optional = "" if one.required else " is optional"
            names = (
                [*one.opts, *one.secondary_opts]
                if isinstance(one, click.Option)
                else [f"<{one.name}>"]
            )
            yield from (f"{ctx.command_path} {name}{optional}" for name in names)
            yield from (
                f"{ctx.command_path} {names[-1]} {choice}"
                for choice in getattr(one.type, "choices", ())
            )


def fields(value, depth=2):
    if isinstance(value, list):
        yield "[]"
        yield from (f"[]{path}" for item in value for path in fields(item, depth))
    elif isinstance(value, dict) and depth:
        yield from (
            f".{key}{path}"
            for key, inner in value.items()
            for path in ("", *fields(inner, depth - 1))
        )


def printed_json(box, repo, questions):
    repo.git("remote", "add", "origin", box.init("origin.git", "--bare").path.as_uri())
    written = None
    for args in (*questions, *map(str.split, READS), *map(str.split, WRITES)):
        answer = repo.json(
            *(arg.format(id=written) for arg in args), stdin=STDIN.get(args[0], ""), code=None
        )
        written = answer.get("id", written) if isinstance(answer, dict) else written
        name = " ".join(
            args[:2] if isinstance(next(contexts(args[:1])).command, click.Group) else args[:1]
        )
        yield from (f"json {name} {path}" for path in fields(answer))


def parameters(name, schema):
    for key, described in schema.get("properties", {}).items():
        yield f"{name} {key}{'' if key in schema.get('required', ()) else ' is optional'}"
        yield from (f"{name} {key} {choice}" for choice in described.get("enum", ()))


def mcp_tools(repo):
    with connected(repo, "--tools", "all") as client:
        for name, tool in client.tools().items():
            yield from (f"mcp {name}", *parameters(f"mcp {name}", tool.input_schema))


def routes(repo):
    with served(repo) as client:
        described = client.get("/openapi.json").json()
    for path, methods in described["paths"].items():
        for method, operation in methods.items():
            yield (name := f"http {method.upper()} {path}")
            for one in operation.get("parameters", ()):
                yield f"{name} ?{one['name']}{'' if one['required'] else ' is optional'}"
            for body in re.findall(
                r"#/components/schemas/(\w+)", str(operation.get("requestBody"))
            ):
                yield from parameters(name, described["components"]["schemas"][body])


def manifests():
    action = yaml.safe_load((PROJECT / "action.yml").read_text())
    yield from (f"action {side} {name}" for side in ("inputs", "outputs") for name in action[side])
    yield from (
        f"pre-commit {hook['id']}"
        for hook in yaml.safe_load((PROJECT / ".pre-commit-hooks.yaml").read_text())
    )


def offered(box):
    repo, answers = thaw(box, HERE / "format-1")
    os.environ.update(repo.env)
    found = {*command_line(), *manifests(), *mcp_tools(repo), *routes(repo)}
    found.update(printed_json(box, repo, [question for question, _ in answers]))
    return found


def test_nothing_that_was_offered_is_gone_and_all_that_is_offered_is_listed(box):
    now, promised = offered(box), set(CONTRACT.read_text().splitlines())
    assert sorted(promised - now - {line.removesuffix(" is optional") for line in now}) == []
    assert sorted(now - promised) == [], "run `python -m tests.program.test_contract`"


if __name__ == "__main__":
    with sandbox() as box:
        CONTRACT.write_text(
            "".join(
                f"{line}\n"
                for line in sorted(offered(box).union(CONTRACT.read_text().splitlines()))
            )
        )
