"""What a search is asked for."""

from typing import NamedTuple

from git_cairn.errors import WrongUsage
from git_cairn.store.entries import Filters

KINDS = {"memories": "memory", "handoffs": "handoff", "sessions": "session", "docs": "doc"}
RANKS = ("hybrid", "keyword", "vector")
MATCHES = ("words", "exact", "regex")
DEFAULT_LIMIT = 8
MAX_QUERY_LENGTH = 100_000


class Query(NamedTuple):
    text: str = ""
    limit: int = DEFAULT_LIMIT
    filters: Filters = Filters(kinds=tuple(KINDS.values()))
    rank: str = "hybrid"
    match: str = "words"
    budget: int | None = None
    rerank: bool = False

    @property
    def asks(self) -> bool:
        """If not, the newest entries are its answer."""
        return bool(self.text.strip() if self.match == "words" else self.text)


def checked(query: Query) -> Query:
    if query.rank not in RANKS or query.match not in MATCHES:
        raise WrongUsage(
            f"rank must be one of {', '.join(RANKS)}, and match one of {', '.join(MATCHES)}"
        )
    if query.limit < 1 or (query.budget is not None and query.budget < 1):
        raise WrongUsage("the number of results and the budget must be at least 1")
    return query._replace(
        text=query.text[:MAX_QUERY_LENGTH].encode(errors="replace").decode(),
        limit=min(query.limit, 10**6),
    )
