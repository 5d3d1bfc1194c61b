"""The code that a memory rests on: what it is anchored to, and the definitions one step out."""

import os.path
import re
from collections.abc import Callable, Collection, Iterable
from functools import cached_property

from git_cairn.code.anchors.source import Source
from git_cairn.code.syntax.statements import (
    ATTRIBUTE,
    MEMBER,
    NAME,
    Block,
    Statement,
    read_statements,
    read_text_lines,
)
from git_cairn.code.verdict.claims import IDENTIFIER, Claims, normalize_number
from git_cairn.code.verdict.words import find_stems
from git_cairn.records.secrets import MAX_KEY_LENGTH, Rules

MAX_DEFINITIONS = 40
CONSTRUCTORS = ("__init__", "constructor", "initialize", "__construct", "init")

FindFiles = Callable[[Source, Collection[str]], Iterable[Source]]
"""Return the other files that a file can see, of those that seem to define one of these names."""

_FREE_ROLES = (NAME, ATTRIBUTE)
_DIGITS = re.compile(r"(?<![\w.])\d[\w.]*")


class Code:
    """A symbol, some lines or the whole of one version of a file."""

    def __init__(
        self,
        source: Source,
        symbol: str | None = None,
        lines: tuple[int, int] | None = None,
        secrets: Rules | None = None,
    ) -> None:
        self.source = source
        self.symbol = symbol
        self.lines = lines
        self.secrets = secrets or Rules()
        if symbol and not lines:
            self.lines = source.find_lines(symbol)

    @property
    def name(self) -> str:
        """The last part of its symbol's name, or else its file's name."""
        if self.symbol:
            return self.symbol.rpartition(".")[2]
        return os.path.basename(self.source.path)

    @cached_property
    def text(self) -> str:
        return self.source.read_lines(self.lines).decode(errors="replace")

    @cached_property
    def identifiers(self) -> dict[str, None]:
        """Every word of its text, in order. No parser is needed, so comments count too."""
        return dict.fromkeys(IDENTIFIER.findall(self.text))

    @cached_property
    def numbers(self) -> set[str]:
        return set(map(normalize_number, _DIGITS.findall(self.text)))

    @cached_property
    def block(self) -> Block:
        tree = self.source.tree
        if tree is None or not tree.language.functions:
            return read_text_lines(self.source.text, *self._byte_range)
        nodes = tree.list_nodes(self.symbol) if self.symbol else []
        if nodes:
            return read_statements(tree, nodes)
        whole = read_statements(tree, [tree.root])
        return whole._replace(statements=list(filter(self._holds_statement, whole.statements)))

    @cached_property
    def used_names(self) -> dict[str, None]:
        """The names in its statements that may be defined elsewhere, in order."""
        local_names = self.block.variables | self.block.parameters
        terms = (term for statement in self.block.statements for term in statement.terms)
        return {
            term.text: None
            for term in terms
            if term.role == MEMBER or (term.role in _FREE_ROLES and term.text not in local_names)
        }

    def quote(self, start: int, end: int) -> str:
        """Return the text from one term of its statements to another, as the file has it."""
        if self.source.tree:
            start, end = self.source.tree.map_to_file(start, end)
        return self.source.text[start:end].decode(errors="replace")

    def quote_redacted(self, start: int, end: int) -> str:
        """Return the same text as `quote` does, without any part of a likely secret."""
        if self.source.tree:
            start, end = self.source.tree.map_to_file(start, end)
        text = self.source.text
        before = text[max(0, start - MAX_KEY_LENGTH) : start].decode(errors="replace")
        after = text[end : end + MAX_KEY_LENGTH].decode(errors="replace")
        return self.secrets.redact_excerpt(before, text[start:end].decode(errors="replace"), after)

    def read_after(self, end: int) -> str:
        """Return a little of what follows the term that ends here."""
        text = self.source.tree.text if self.source.tree else self.source.text
        return text[end : end + 40].decode(errors="replace")

    def list_code_lines(self) -> set[int]:
        """Return the numbers of the lines on which its statements have a term."""
        lines: set[int] = set()
        for statement in self.block.statements:
            for term in statement.terms:
                first, last = self.source.map_to_lines(term.start, term.end)
                lines.update(range(first, last + 1))
        return lines

    def contains(self, other: "Code") -> bool:
        if other.source.path != self.source.path:
            return False
        if self.lines is None or other.lines is None:
            return self.lines is None
        return self.lines[0] <= other.lines[0] and other.lines[1] <= self.lines[1]

    @cached_property
    def _byte_range(self) -> tuple[int, int]:
        return self.source.find_offsets(self.lines)

    def _holds_statement(self, statement: Statement) -> bool:
        assert self.source.tree
        start, end = self.source.tree.map_to_file(statement.terms[0].start, statement.terms[-1].end)
        return start < self._byte_range[1] and end > self._byte_range[0]


def list_nearby_names(claims: Claims, code: Code) -> list[str]:
    """Return the names whose definitions are looked for in the code's own file.

    What the memory states and the code lacks may also be a field that the constructor sets.
    """
    names = [*claims.names, *code.identifiers]
    if list_missing_claims(claims, code):
        names += CONSTRUCTORS
    return list(dict.fromkeys(names))


def list_distant_names(claims: Claims, code: Code) -> list[str]:
    """Return the names whose definitions are worth looking for in other files.

    They are those that the memory gives, and the constants that its words describe. If it states
    something that the anchored code does not hold, any name that the code uses may hold it.
    """
    if list_missing_claims(claims, code):
        used = [name for name in code.identifiers if name.isupper() or len(find_stems(name)) > 1]
    else:
        used = [n for n in code.identifiers if n.isupper() and find_stems(n) & claims.stems]
    return [name for name in dict.fromkeys([*claims.names, *used]) if name != code.name]


def list_missing_claims(claims: Claims, code: Code) -> set[str]:
    """Return the names, strings and numbers of a memory that are not in this code's text."""
    missing = {name for name in claims.names if name not in code.identifiers}
    missing.update(literal for literal in claims.literals if literal not in code.text)
    for number in claims.numbers:
        if number.values.isdisjoint(code.numbers) and not number.is_common:
            missing.add(number.phrase)
    return missing


def find_definitions(
    code: Code,
    names: Iterable[str],
    distant_names: Collection[str] = (),
    find_files: FindFiles | None = None,
) -> dict[str, Code]:
    """Return the function or constant that each name stands for, where there is no doubt of it.

    All are looked for in the file of `code`, and `distant_names` in other files too.
    """
    definitions: dict[str, Code] = {}
    own_symbols = code.source.definitions_by_name
    for name in [name for name in names if name in own_symbols]:
        symbol = _choose_symbol(own_symbols[name], code.symbol or "")
        if name in CONSTRUCTORS and not _is_sibling(symbol or "", code.symbol or ""):
            continue
        if symbol and len(definitions) < MAX_DEFINITIONS:
            definitions[name] = Code(code.source, symbol, secrets=code.secrets)
    missing = [name for name in distant_names if name not in own_symbols]
    if missing and find_files and code.source.language:
        sources = list(find_files(code.source, missing))
        for name in missing:
            found = [
                Code(source, symbol, secrets=code.secrets)
                for source in sources
                for symbol in source.definitions_by_name.get(name, [])
            ]
            if len(found) == 1:
                definitions[name] = found[0]
    return {
        name: definition
        for name, definition in definitions.items()
        if not code.contains(definition)
    }


def _is_sibling(symbol: str, other: str) -> bool:
    return symbol.rpartition(".")[0] == other.rpartition(".")[0]


def _choose_symbol(namesakes: list[str], user: str) -> str | None:
    """Return the only one, or else the one in the nearest scope around the code that uses it."""
    if len(namesakes) == 1:
        return namesakes[0]
    visible = [
        symbol
        for symbol in namesakes
        if "." not in symbol or user.startswith(symbol.rpartition(".")[0] + ".")
    ]
    return max(visible, key=len, default=None)
