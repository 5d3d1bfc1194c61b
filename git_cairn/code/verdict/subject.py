"""One piece of changed code, with the parts of it that a memory speaks of."""

from collections import Counter
from functools import cached_property

from git_cairn.code.syntax.statements import Statement
from git_cairn.code.verdict.claims import COMMON_NUMBERS, Claims
from git_cairn.code.verdict.edits import Comparison, Line
from git_cairn.code.verdict.reach import Code, list_missing_claims
from git_cairn.code.verdict.words import find_stems

# What a line scores for a name, a literal or a number that the memory gives. A plain word scores 1.
_STATED = 2
_FEW_LINES = 5
_MANY_LINES = 60


class Subject:
    """The anchored code of a memory or, if `anchor` is given, a definition that it relies on."""

    def __init__(
        self,
        claims: Claims,
        old: Code,
        new: Code | None,
        comparison: Comparison,
        definitions: dict[str, Code],
        anchor: "Subject | None" = None,
    ) -> None:
        self.claims = claims
        self.old = old
        self.new = new
        self.comparison = comparison
        self.definitions = definitions
        """The old version of all that the memory relies on, changed or not, by name."""
        self.anchor = anchor
        self.remaining = [*comparison.new, *comparison.moved_out]
        """The lines in which what the old code held may still be found."""
        self._scores: dict[Line, int] = {}

    @property
    def is_short(self) -> bool:
        return len(self.comparison.old) <= _FEW_LINES

    @property
    def is_large(self) -> bool:
        """Whether it has so many lines that some share a word with the memory by chance."""
        return len(self.comparison.old) > _MANY_LINES

    @cached_property
    def new_positions(self) -> dict[Line, int]:
        """Where each old line is in the new code, for those that are still there, in old order."""
        successors = self.comparison.successors
        position_of = {line: position for position, line in enumerate(self.comparison.new)}
        kept = [line for line in self.comparison.old if successors.get(line) in position_of]
        return {line: position_of[successors[line]] for line in kept}

    @property
    def is_reordered(self) -> bool:
        positions = list(self.new_positions.values())
        return positions != sorted(positions)

    @cached_property
    def remaining_stems(self) -> frozenset[str]:
        return frozenset().union(*(line.stems for line in self.remaining))

    @cached_property
    def arrivals(self) -> set[frozenset[str]]:
        """The memory's words on each line that is new or edited, here or in a helper."""
        lines = [edit.new for edit in self.comparison.edits if edit.new]
        return {line.stems & self.claims.stems for line in (*lines, *self.comparison.moved_out)}

    @cached_property
    def added_lines(self) -> set[Line]:
        return {edit.new for edit in self.comparison.edits if edit.new and not edit.old}

    @cached_property
    def line_of(self) -> dict[Statement | None, Line]:
        return {line.statement: line for line in (*self.comparison.old, *self.remaining)}

    @cached_property
    def telling_stems(self) -> frozenset[str]:
        """The memory's words, without those that are all over the code and so point nowhere."""
        lines = self.comparison.old
        # A name that the code has is matched whole: `TimeoutError` is not about `timeout=5`.
        other_names = [name for name in self.claims.names if name not in self.old.identifiers]
        stems = self.claims.plain_stems.union(*map(find_stems, other_names))
        counts = Counter(stem for line in lines for stem in line.stems & stems)
        common = {stem for stem, count in counts.items() if count > max(3, len(lines) / 3)}
        return stems - common

    def score_line(self, line: Line) -> int:
        """Return how much of this line the memory gives."""
        if line not in self._scores:
            stated = self.count_stated_values(line)
            if self._stated_names:
                stated += len(line.names & self._stated_names)
            self._scores[line] = _STATED * stated + len(line.stems & self.telling_stems)
        return self._scores[line]

    def count_stated_values(self, line: Line) -> int:
        """Return how many of the memory's strings and less common numbers this line has."""
        count = sum(map(line.has_literal, self.claims.literals))
        if self._stated_numbers:
            count += len(line.numbers & self._stated_numbers)
        return count

    @cached_property
    def _stated_numbers(self) -> set[str]:
        return {value for number in self.claims.numbers for value in number.values} - COMMON_NUMBERS

    @cached_property
    def _stated_names(self) -> set[str]:
        """With those of the definitions that hold what the memory states and the code lacks."""
        names = set(self.claims.names)
        if self.anchor is None:
            missing = list_missing_claims(self.claims, self.old)
            for name, definition in self.definitions.items() if missing else ():
                if not missing <= list_missing_claims(self.claims, definition):
                    names.add(name)
        return names

    def speaks_of(self, line: Line) -> bool:
        """Whether the memory is about this line. One step out, a chance word is not enough."""
        score = self.score_line(line)
        if self.anchor is None:
            return score >= _STATED or (score > 0 and not self.is_large)
        if len(self.comparison.old) == 1:
            return score > 0 or self.anchor.speaks_of_use(self.old.name)
        if self.old.name in self.claims.names or self.is_short:
            return score >= _STATED
        return score > _STATED

    def measure_overlap(self) -> int:
        """Return how much of the whole code the memory gives, counting each word once."""
        lines = self.comparison.old
        stems = frozenset().union(*(line.stems & self.telling_stems for line in lines))
        return max(len(stems), *map(self.score_line, lines), 0)

    def speaks_of_branch(self, line: Line) -> bool:
        """Whether the memory is about this line, or about one that depends directly on it."""
        return self.speaks_of(line) or any(map(self.speaks_of, self._children.get(line, ())))

    def guards_old_lines(self, line: Line) -> bool:
        """Whether a line that the memory speaks of, and that is not new, depends on this one."""
        children = self._children.get(line, ())
        return any(child not in self.added_lines and self.speaks_of(child) for child in children)

    def speaks_of_use(self, name: str) -> bool:
        return any(name in line.names and self.speaks_of(line) for line in self.comparison.old)

    @cached_property
    def _children(self) -> dict[Line | None, list[Line]]:
        children: dict[Line | None, list[Line]] = {}
        for line in (*self.comparison.old, *self.comparison.new):
            children.setdefault(self.find_parent(line), []).append(line)
        return children

    def is_signature(self, line: Line) -> bool:
        """Whether this is the head of a function or a type, which is all that has no parent."""
        is_head = line.statement.parent is None and line in self._children
        return is_head and self.old.symbol is not None and self.old.name in line.names

    def find_parent(self, line: Line) -> Line | None:
        statement = line.statement.parent
        while statement and statement not in self.line_of:
            statement = statement.parent
        return self.line_of.get(statement)
