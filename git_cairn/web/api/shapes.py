"""The fields that answers have at least, for the OpenAPI document. They make no JSON."""

from typing import Any, Literal

from pydantic import BaseModel

State = Literal["fresh", "moved", "changed", "gone"]
Object = dict[str, Any]


class Problem(BaseModel):
    line: int
    rule: str
    message: str


class Difference(BaseModel):
    notes: list[str]
    diff: list[str]


class Refusal(BaseModel):
    detail: str
    problems: list[Problem]
    for_forms: list[Object]
    difference: Difference | None = None


class Anchor(BaseModel):
    path: str
    symbol: str | None
    lines: list[int] | None
    state: State | None


class Entry(BaseModel):
    id: str
    kind: str
    text: str
    created: str
    score: float | None = None


class Memory(Entry):
    type: str
    tags: list[str]
    scope: str
    source: str
    author: str
    agent: str | None
    session: str | None
    updated: str
    commit: str | None
    branch: str | None
    waiting: bool
    conflict: bool
    pinned: bool
    version: str
    verdict: Literal["outdated", "doubtful", "holds"] | None
    reason: str | None
    drift: State | None
    anchors: list[Anchor]


class Written(Memory):
    added: bool
    similar: list[Object]


class Story(Memory):
    visible: bool
    conflicts: list[Memory]
    revisions: list[Memory]
    relations: list[Object]


class Stale(Memory):
    changes: list[Object]


class Excerpt(Anchor):
    first_line: int
    text: str
    cut: bool


class Moment(Entry):
    event: str
    time: str


class Branch(BaseModel):
    name: str
    kind: Literal["branch", "remote", "tag"]
    current: bool


class Edge(BaseModel):
    source: str
    target: str
    relation: str


class Graph(BaseModel):
    nodes: list[Entry]
    edges: list[Edge]


class Topic(BaseModel):
    id: int
    label: str
    keywords: list[str]
    size: int
    stale: int
    members: list[Object]


class Topics(BaseModel):
    memories: int
    topics: list[Topic]
    unclustered: list[str]


class Proposal(BaseModel):
    action: str
    reason: str
    detail: str
    ids: list[str]
    applied: bool


class Doc(BaseModel):
    id: str
    title: str
    type: str
    origin: str
    scope: str
    superseded: bool
    sections: int
    version: str


class Edition(BaseModel):
    version: str
    time: str
    author: str
    title: str
    text: str
    changes: list[str]


class Added(BaseModel):
    counts: dict[str, int]
    docs: list[Doc]


class Task(Memory):
    status: Literal["open", "done"]
    links: list[Object]


class Thought(BaseModel):
    n: int
    text: str
    fork: str
    after: int
    conclusion: bool


class Reasoning(BaseModel):
    id: str
    goal: str
    status: Literal["open", "concluded"]
    decision: str | None
    version: str
    thoughts: list[Thought]


class Handoff(BaseModel):
    id: str
    task: str | None
    title: str
    status: str
    version: str
    branch: str | None
    commit: str | None
    author: str
    created: str
    text: str


class Session(BaseModel):
    id: str
    agent: str
    title: str
    branch: str | None
    started: str | None
    ended: str | None
    prompts: int
    files: list[str]
    commits: list[str]


class InboxItem(BaseModel):
    id: str
    text: str
    type: str
    version: str
    evidence: list[Object]


class Imported(BaseModel):
    added: int
    existing: int
    redacted: int
