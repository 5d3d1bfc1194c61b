"""What the API and the pages take in an address, and what it selects."""

from typing import Annotated, Any, Literal

from fastapi import Path
from pydantic import BaseModel, Field, model_validator

from git_cairn.memories import selection
from git_cairn.recall.query import DEFAULT_LIMIT, KINDS, Query
from git_cairn.store.entries import Filters
from git_cairn.store.store import Store
from git_cairn.store.view import View

MAX_WORD = 1000
MAX_REPEATS = 50
MAX_RESULTS = 1000
MAX_COUNT = 10**9
ALL_BRANCHES = "*"
"""A value of `at`. A page has one control for both, and no ref can be named so."""

Word = Annotated[str, Field(max_length=MAX_WORD)]
Words = Annotated[list[Word], Field(max_length=MAX_REPEATS)]
Count = Annotated[int, Field(ge=1, le=MAX_COUNT)]
Offset = Annotated[int, Field(ge=0, le=MAX_COUNT)]
Version = Annotated[
    Word | None,
    Field(description="The `version` that was read. If it has moved since, the answer is 409."),
]
Id = Annotated[
    str, Path(max_length=MAX_WORD, description="An ID, or a unique prefix of 4 or more characters.")
]


class Params(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _drop_blanks(cls, values: dict[str, Any]) -> dict[str, Any]:
        """Leave out the empty fields, which a form sends too."""
        filled: dict[str, Any] = {}
        for name, value in values.items():
            if isinstance(value, list):
                filled[name] = [item for item in value if item]
            elif value != "":
                filled[name] = value
        return filled


class VersionParams(Params):
    version: Version = None

    @property
    def versions(self) -> list[str]:
        return [self.version] if self.version else []


class ViewParams(Params):
    at: Word | None = Field(
        None, description="As this branch, tag or commit sees it. The default is the work tree."
    )
    all_branches: bool = Field(False, description="As any branch sees it.")

    @property
    def branch(self) -> str | None:
        """The one value that stands for both, in a page's links."""
        return ALL_BRANCHES if self.all_branches else self.at

    def choose_view(self, store: Store) -> View:
        if self.at == ALL_BRANCHES:
            return store.view_everything()
        return selection.choose_view(store, self.at, self.all_branches)


class FilterParams(ViewParams):
    type: Words = Field([], description="Of any of these types.")
    tag: Words = Field([], description="With all of these tags.")
    path: Words = Field([], description="Anchored at or under any of these paths, from the root.")
    scope: Words = Field([], description="In any of these scopes.")
    author: Word | None = Field(None, description="Part of the author's name or address.")
    agent: Word | None = None
    session: Word | None = None
    since: Word | None = Field(
        None, description="`today`, `3d`, `last week`, a date or an ISO time."
    )
    until: Word | None = None

    @property
    def typed_filters(self) -> dict[str, Any]:
        """The arguments of `selection.build_filters`."""
        lists = {"types": self.type, "tags": self.tag, "paths": self.path, "scopes": self.scope}
        return lists | self.model_dump(include={"author", "agent", "session", "since", "until"})

    def build_filters(self, store: Store) -> Filters:
        return selection.build_filters(store, **self.typed_filters)


class PageParams(Params):
    limit: Count | None = Field(None, description="At most this many. The default is all.")
    offset: Offset = Field(0, description="Skip this many first.")

    @property
    def end(self) -> int | None:
        if self.limit is None:
            return None
        return self.offset + self.limit

    @property
    def window(self) -> slice:
        return slice(self.offset, self.end)


class Search(FilterParams):
    q: str = Field("", description="What to look for. With none, the newest.")
    limit: int = Field(DEFAULT_LIMIT, ge=1, le=MAX_RESULTS)
    kind: list[Literal["memory", "handoff", "session", "doc", "commit"]] = Field(
        [], description="Only these kinds. Commits come only when they are asked for."
    )
    rank: Literal["hybrid", "keyword", "vector"] = "hybrid"
    match: Literal["words", "exact", "regex"] = "words"
    budget: Count | None = Field(None, description="Only what fits in about this many tokens.")
    rerank: bool = Field(
        False, description="Reorder the best with a cross-encoder (the `rerank` extra)."
    )
    forgotten: bool = Field(False, description="Only the memories that were forgotten.")

    @property
    def wants_commits(self) -> bool:
        return "commit" in self.kind

    def build_query(self, store: Store) -> Query:
        kinds = tuple(kind for kind in KINDS.values() if kind in self.kind or not self.kind)
        filters = self.build_filters(store)._replace(kinds=kinds)
        if self.forgotten:
            filters = filters._replace(kinds=["memory"], forgotten=True)
        return Query(self.q, self.limit, filters, self.rank, self.match, self.budget, self.rerank)
