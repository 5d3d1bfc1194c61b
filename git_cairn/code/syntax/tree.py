"""A parsed file. The rest of the package reaches the parser only through it."""

from __future__ import annotations

from tree_sitter import Node

from git_cairn.code.syntax import c_layout, parsing
from git_cairn.code.syntax.languages import Language
from git_cairn.code.syntax.styles import braces, javascript, python, rust, scripts
from git_cairn.code.syntax.symbols import Definition, list_definitions
from git_cairn.code.syntax.tokens import Reader, Token, list_spellings

_STYLES = {
    "Python": python.STYLE,
    "JavaScript": javascript.STYLE,
    "Go": braces.GO,
    "Rust": rust.STYLE,
    "Java": braces.JAVA,
    "C": braces.C,
    "C#": braces.C_SHARP,
    "Ruby": scripts.RUBY,
    "PHP": braces.PHP,
    "Kotlin": braces.KOTLIN,
    "Swift": braces.SWIFT,
    "Bash": scripts.BASH,
    "JSON": braces.JSON,
}
_SELF_NAMES = (b"self", b"this", b"cls", b"Self")
_ACCESSORS = (b".", b"->", b"::", b"?.", b"&.")

Symbols = dict[str, list[Definition]]
"""Definitions by their dotted name. Overloads share one."""


class Tree:
    def __init__(self, language: Language, text: bytes) -> None:
        self.language = language
        self.edition = parsing.identify_grammar(language)
        self._layout = None
        if language.family == "C":
            self._layout = c_layout.lay_out(text)
            text = self._layout.text
        self.text = text
        """What the parser was given, and so what the ranges of nodes refer to."""
        self.root = parsing.parse(language, text)
        self._reader = Reader(text, _STYLES[language.family or language.name])
        self._symbols_by_nesting: dict[bool, Symbols] = {}

    def list_symbols(self, *, nested: bool = True) -> Symbols:
        """Return the file's symbols. A prototype or an `impl` gives way to a full definition."""
        if nested not in self._symbols_by_nesting:
            symbols: Symbols = {}
            for definition in list_definitions(self.root, self.text, self.language, nested=nested):
                symbols.setdefault(definition.name, []).append(definition)
            for name, definitions in symbols.items():
                complete = [definition for definition in definitions if not definition.outline]
                symbols[name] = complete or definitions
            self._symbols_by_nesting[nested] = symbols
        return self._symbols_by_nesting[nested]

    def find_definitions(self, name: str) -> list[Definition]:
        return self.list_symbols(nested=False).get(name) or self.list_symbols().get(name, [])

    def list_nodes(self, name: str) -> list[Node]:
        """Return the nodes that make up a symbol, none of which is a child of another."""
        nodes = [part for part in self._list_parts(name) if isinstance(part, Node)]
        if len(nodes) == 1:
            return nodes
        return [node for node in nodes if node.parent not in nodes]

    def map_to_file(self, start: int, end: int) -> tuple[int, int]:
        """Return where a range of the tree's bytes is in the file."""
        if self._layout:
            return self._layout.map_to_file(start, end)
        return start, end

    def is_broken(self, name: str) -> bool:
        return any(isinstance(part, Node) and part.has_error for part in self._list_parts(name))

    def depends_on_position(self, name: str) -> bool:
        """Whether a symbol's meaning depends on its place in a list, as a Go constant's may."""
        return any(isinstance(part, bytes) for part in self._list_parts(name))

    def list_tokens(self) -> list[Token | bytes]:
        return self._reader.flatten([self.root], shaped=not self.root.has_error)

    def spell_symbol(self, name: str, former_name: str | None = None) -> list[bytes]:
        """Return the tokens of a symbol, without its name.

        Where it refers to itself, it is made to do so by `former_name`, if that is given.
        """
        tokens: list[Token | bytes] = []
        shaped = not self.is_broken(name)
        for definition in self.find_definitions(name):
            blank = {node.byte_range for node in definition.name_nodes}
            tokens += self._reader.flatten(definition.parts, shaped=shaped, blank=blank)
        if former_name is not None:
            _rename_references(tokens, name.rpartition(".")[2].encode(), former_name.encode())
        return list_spellings(tokens)

    def list_enclosing_blocks(self, offset: int) -> list[bytes]:
        """Return the kinds of the statements that hold this place, inside its definition.

        Only Python has any, since nothing else there tells one indentation from another.
        """
        if not self.language.indented:
            return []
        kinds: list[bytes] = []
        cursor = self.root.walk()
        while cursor.goto_first_child_for_byte(offset) is not None:
            kind = cursor.node.type if cursor.node else ""
            if kind.endswith("_definition"):
                kinds = []
            elif kind.endswith(("_statement", "_clause")):
                kinds.append(kind.encode())
        return kinds

    def _list_parts(self, name: str) -> list[Node | bytes]:
        return [part for definition in self.find_definitions(name) for part in definition.parts]


def _rename_references(tokens: list[Token | bytes], name: bytes, new_name: bytes) -> None:
    """Rename in place, but not a member of some other object that has the same name."""
    previous = b""
    before_previous = b""
    for position, token in enumerate(tokens):
        if isinstance(token, bytes):
            continue
        text, start, end = token
        if text == name and (previous not in _ACCESSORS or before_previous in _SELF_NAMES):
            tokens[position] = (new_name, start, end)
        before_previous = previous
        previous = text
