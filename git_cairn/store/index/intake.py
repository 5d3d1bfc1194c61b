"""Old names."""  # alias

from git_cairn.store.index.indexer import Indexer as Intake
from git_cairn.store.index.lookups import PURGED, UNKNOWN, is_purged

__all__ = ["PURGED", "UNKNOWN", "Intake", "is_purged"]
