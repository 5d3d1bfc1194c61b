"""What the API and the pages take in an address, and what it selects."""

from typing import Annotated, Any, Literal

from fastapi import Path
from pydantic import BaseModel, Field, model_validator

from git_cairn.memories import selection
from git_cairn.recall.query import DEFAULT_LIMIT, KINDS, Query
from git_cairn.store.entries import Filters
from git_cairn.store.store import Store
from git_cairn.store.view import View

MAX_WORD, MAX_REPEATS, MAX_RESULTS, MAX_COUNT = 1000, 50, 1000, 10**9

Word = Annotated[str, Field(max_length=MAX_WORD)]
Words = Annotated[list[Word], Field(max_length=MAX_REPEATS)]
Count = Annotated[int, Field(ge=1, le=MAX_COUNT)]
Offset = Annotated[int, Field(ge=0, le=MAX_COUNT)]
Id = Annotated[
    str, Path(max_length=MAX_WORD, description="An ID, or a unique prefix of 4 or more characters.")
]


class Asked(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: dict[str, Any]) -> dict[str, Any]:
        """A form sends its empty fields too."""
        kept = {name: value for name, value in given.items() if value != ""}
        return {
            name: list(filter(None, value)) if isinstance(value, list) else value
            for name, value in kept.items()
        }


class Where(Asked):
    at: Word | None = Field(
        None, description="As this branch, tag or commit sees it. The default is the work tree."
    )
    all_branches: bool = Field(False, description="As any branch sees it.")

    def view(self, store: Store) -> View:
        # A page has one control for both, and no ref can be named so.
        return (
            store.view_everything()
            if self.at == "*"
            else selection.choose_view(store, self.at, self.all_branches)
        )


class Narrowed(Where):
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

    def typed(self) -> dict[str, Any]:
        lists = {"types": self.type, "tags": self.tag, "paths": self.path, "scopes": self.scope}
        return lists | self.model_dump(include={"author", "agent", "session", "since", "until"})

    def filters(self, store: Store) -> Filters:
        return selection.build_filters(store, **self.typed())


class Paged(Asked):
    limit: Count | None = Field(None, description="At most this many. The default is all.")
    offset: Offset = Field(0, description="Skip this many first.")

    @property
    def end(self) -> int | None:
        return self.limit and self.offset + self.limit

    @property
    def window(self) -> slice:
        return slice(self.offset, self.end)


class Search(Narrowed):
    q: str = Field("", description="What to look for. With none, the newest.")
    limit: int = Field(DEFAULT_LIMIT, ge=1, le=MAX_RESULTS)
    kind: list[Literal["memory", "handoff", "session", "doc"]] = Field(
        [], description="Only these kinds."
    )
    rank: Literal["hybrid", "keyword", "vector"] = "hybrid"
    match: Literal["words", "exact", "regex"] = "words"
    budget: Count | None = Field(None, description="Only what fits in about this many tokens.")
    rerank: bool = Field(
        False, description="Reorder the best with a cross-encoder (the `rerank` extra)."
    )

    def query(self, store: Store) -> Query:
        kinds = tuple(kind for kind in KINDS.values() if kind in self.kind or not self.kind)
        filters = self.filters(store)._replace(kinds=kinds)
        return Query(self.q, self.limit, filters, self.rank, self.match, self.budget, self.rerank)
