"""Every failure that a user can cause or mend, with its exit code. Doors show their messages."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple


class CairnError(Exception):
    """One line that names the cause and the remedy."""

    exit_code = 1


class WrongUsage(CairnError):
    exit_code = 2


NO_LINE = 0
"""The line of a problem with a flag, a one-line text or a file as a whole."""


class Problem(NamedTuple):
    line: int
    rule: str
    message: str

    def __str__(self) -> str:
        place = "" if self.line == NO_LINE else f"line {self.line}: "
        return f"{place}{self.rule}: {self.message}"


class Rejected(CairnError):
    """Input that was refused whole: nothing was written."""

    exit_code = 3

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = list(problems)
        super().__init__("\n".join(map(str, self.problems)))


def make_rejection(rule: str, message: str, line: int = NO_LINE) -> Rejected:
    return Rejected([Problem(line, rule, message)])


class VersionConflict(CairnError):
    """What a writer saw has changed since, so nothing was written."""

    def __init__(self, message: str, notes: Sequence[str] = (), diff: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.notes = notes
        """What has changed, a phrase each."""
        self.diff = diff
        """Rows that each start with their sign."""


class NoMatch(CairnError):
    """Nothing has that ID, or several things do."""

    exit_code = 4


class NeedsRepository(CairnError):
    exit_code = 5

    def __init__(
        self, message: str = "this needs a git repository; change to one, or run `git init`"
    ) -> None:
        super().__init__(message)


class IndexOutOfDate(Exception):
    """The index needs more work than a hook has time for.

    The hook stays silent, and has the work done in the background.
    """


DRIFT_FOUND = 6


def describe(error: BaseException) -> str:
    """Return the line to show for any failure, foreseen or not."""
    if _is_disk_full(error):
        return "the disk is full; free some space and try again"
    if isinstance(error, CairnError):
        return str(error)
    if isinstance(error, UnicodeEncodeError):
        return "some of the input is not valid UTF-8; check the terminal's encoding and try again"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return f"{type(error).__name__}: {error}; run it again with CAIRN_DEBUG=1 to see where"


def _is_disk_full(error: BaseException) -> bool:
    # SQLite first meets a full disk when it fails to grow the file of its shared memory.
    if getattr(error, "sqlite_errorname", "") in ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE"):
        return True
    # Git has no exit code for it. Mostly it quotes the system's wording, as an OSError does.
    return "No space left on device" in str(error) or "Out of diskspace" in str(error)
