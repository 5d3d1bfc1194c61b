"""Which commits wrote some lines, from the index alone.

`git blame` takes seconds on a long file, and a hook has milliseconds. Here a line is known by its
content, so uncommitted edits, new indentation and moves within a file need no special care.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from git_cairn.history.commit import EXPLAINS, Change
from git_cairn.history.index import History

# Each other file that lines came from costs a read of its changes.
MAX_SOURCE_FILES = 3

# For the hash of a line: its weight, and how many rewrites lie between it and today's code.
Wanted = dict[int, tuple[float, int]]


class Blame:
    """The weight of the given lines that each commit, by its number, accounts for."""

    def __init__(self, history: History, max_rewrites: int) -> None:
        self.wrote: dict[int, float] = defaultdict(float)
        """Lines as they are today."""
        self.wrote_earlier: dict[int, float] = defaultdict(float)
        """Earlier versions of those lines. Each rewrite since then halves the weight."""
        self.bordered: dict[int, float] = defaultdict(float)
        """Lines next to which it added or removed code."""
        self._history = history
        self._max_rewrites = max_rewrites
        self._sources_left = MAX_SOURCE_FILES

    def trace(self, changes: Sequence[Change], wanted: Wanted) -> None:
        moves = []
        for change in changes:
            if not wanted:
                break
            if self._max_rewrites:
                for line in wanted.keys() & change.hunks:
                    weight, rewrites = wanted[line]
                    self.bordered[change.number] += weight / 2**rewrites
            hits = wanted.keys() & change.added
            if hits:
                hits.difference_update(change.removed)
            if not hits:
                continue
            written = {line: wanted.pop(line) for line in hits}
            moved = self._take_moved_lines(change, written)
            if moved:
                moves.append((change, moved))
            self._credit(change, written, wanted)
        moves.sort(key=lambda move: -sum(weight for weight, _ in move[1].values()))
        for change, moved in moves:
            if self._sources_left and change.moved_from:
                self._sources_left -= 1
                earlier = self._history.list_changes_before(change.moved_from, change.number)
                self.trace(earlier, moved)

    def _take_moved_lines(self, change: Change, written: Wanted) -> Wanted:
        """Take from `written`, and return, the lines that the commit moved from another file."""
        if not change.moved_from:
            return {}
        source = next(self._history.db.read_changes(change.moved_from, change.number + 1, 1))
        moved = {line: written.pop(line) for line in written.keys() & source.removed}
        self.bordered[change.number] += sum(weight for weight, _ in moved.values())
        return moved

    def _credit(self, change: Change, written: Wanted, wanted: Wanted) -> None:
        """Give the commit its lines, and go on to look for the lines that they replaced."""
        is_mechanical = self._history.is_mechanical(change.number, change.traits)
        is_noise = is_mechanical or not change.traits & EXPLAINS
        if not is_noise:
            for weight, rewrites in written.values():
                credits = self.wrote_earlier if rewrites else self.wrote
                credits[change.number] += weight / 2**rewrites
        if not (is_noise or self._max_rewrites):
            return
        for line, replaced in _match_replaced_lines(change, written):
            weight, rewrites = written[line]
            if not is_noise:
                rewrites += 1
            if rewrites <= self._max_rewrites:
                for old_line in replaced:
                    wanted.setdefault(old_line, (weight / len(replaced), rewrites))


def blame_lines(
    history: History, path: str, weights: Mapping[int, float], max_rewrites: int
) -> Blame:
    """Trace lines, given as a weight for each hash, back through a file's history."""
    blame = Blame(history, max_rewrites)
    wanted = {line: (weight, 0) for line, weight in weights.items() if line}
    blame.trace(history.list_changes(path), wanted)
    return blame


def _match_replaced_lines(change: Change, lines: Wanted) -> Iterator[tuple[int, Sequence[int]]]:
    """Yield each of the added lines with the removed ones at the same place in its hunk."""
    old_start = new_start = 0
    for old_count, new_count in zip(change.hunks[0::4], change.hunks[1::4], strict=True):
        if old_count:
            for offset, line in enumerate(change.added[new_start : new_start + new_count]):
                if line in lines:
                    first = offset * old_count // new_count
                    end = -(-(offset + 1) * old_count // new_count)
                    yield line, change.removed[old_start + first : old_start + end]
        old_start += old_count
        new_start += new_count
