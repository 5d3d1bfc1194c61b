"""What a search is asked for."""

from typing import NamedTuple

from git_cairn.errors import WrongUsage
from git_cairn.store.entries import Filters

KINDS = {"memories": "memory", "handoffs": "handoff", "sessions": "session", "docs": "doc"}
HISTORY = "history"
"""Where commits are searched. They are no kind of entry, so it is not among KINDS."""
RANKS = ("hybrid", "keyword", "vector")
MATCHES = ("words", "exact", "regex")
DEFAULT_LIMIT = 8
MAX_LIMIT = 10**6
MAX_QUERY_LENGTH = 100_000
EVERY_KIND = Filters(kinds=tuple(KINDS.values()))


class Query(NamedTuple):
    text: str = ""
    limit: int = DEFAULT_LIMIT
    filters: Filters = EVERY_KIND
    rank: str = "hybrid"
    match: str = "words"
    budget: int | None = None
    rerank: bool = False

    @property
    def asks(self) -> bool:
        """Whether there is anything to search for. If not, the newest entries are the answer."""
        if self.match == "words":
            return bool(self.text.strip())
        return bool(self.text)


def validate_query(query: Query) -> Query:
    """Return the query cut to the limits. Raises WrongUsage."""
    if query.rank not in RANKS or query.match not in MATCHES:
        raise WrongUsage(
            f"rank must be one of {', '.join(RANKS)}, and match one of {', '.join(MATCHES)}"
        )
    if query.limit < 1 or (query.budget is not None and query.budget < 1):
        raise WrongUsage("the number of results and the budget must be at least 1")
    text = query.text[:MAX_QUERY_LENGTH].encode(errors="replace").decode()
    return query._replace(text=text, limit=min(query.limit, MAX_LIMIT))
