"""A parsed file: the one door to the parser for the rest of the package."""

from __future__ import annotations

from tree_sitter import Node

from git_cairn.code.syntax import c_layout, parsing
from git_cairn.code.syntax.languages import Language
from git_cairn.code.syntax.styles import braces, javascript, python, rust, scripts
from git_cairn.code.syntax.symbols import Definition, definitions
from git_cairn.code.syntax.tokens import Reader, Token, spelled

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
_SELF = (b"self", b"this", b"cls", b"Self")
_MEMBER = (b".", b"->", b"::", b"?.", b"&.")


class Tree:
    def __init__(self, language: Language, text: bytes) -> None:
        self.language = language
        self.edition = parsing.edition(language)
        self._layout = c_layout.lay_out(text) if language.family == "C" else None
        text = self._layout.text if self._layout else text
        self.root = parsing.parse(language, text)
        self._reader = Reader(text, _STYLES[language.family or language.name])
        self._symbols: dict[bool, dict[str, list[Definition]]] = {}

    def symbols(self, *, nested: bool = True) -> dict[str, list[Definition]]:
        """Overloads share a name. A prototype or an `impl` gives way to the definition of that name."""
        if nested not in self._symbols:
            named: dict[str, list[Definition]] = {}
            for found in definitions(self.root, self._reader.text, self.language, nested=nested):
                named.setdefault(found.name, []).append(found)
            self._symbols[nested] = {
                name: [one for one in group if not one.outline] or group
                for name, group in named.items()
            }
        return self._symbols[nested]

    def symbol(self, name: str) -> list[Definition]:
        return self.symbols(nested=False).get(name) or self.symbols().get(name, [])

    def origin(self, start: int, end: int) -> tuple[int, int]:
        """Where a range of the tree's bytes is in the file."""
        return self._layout.origin(start, end) if self._layout else (start, end)

    def is_broken(self, name: str) -> bool:
        return any(
            part.has_error
            for one in self.symbol(name)
            for part in one.parts
            if isinstance(part, Node)
        )

    def is_counted(self, name: str) -> bool:
        """Whether its meaning depends on its place in a list, as that of a Go constant may."""
        return any(isinstance(part, bytes) for one in self.symbol(name) for part in one.parts)

    def tokens(self) -> list[Token | bytes]:
        return self._reader.flatten([self.root], shaped=not self.root.has_error)

    def meaning(self, name: str, called: str | None = None) -> list[bytes]:
        """The tokens of a symbol without its name. With `called`, what it calls itself is changed to that."""
        found: list[Token | bytes] = []
        shaped = not self.is_broken(name)
        for definition in self.symbol(name):
            blank = {node.byte_range for node in definition.naming}
            found += self._reader.flatten(definition.parts, shaped=shaped, blank=blank)
        if called is not None:
            _rename(found, name.rpartition(".")[2].encode(), called.encode())
        return spelled(found)

    def blocks_around(self, offset: int) -> list[bytes]:
        """In Python, the statements that hold this place: nothing else tells one indentation from another."""
        kinds: list[bytes] = []
        cursor = self.root.walk()
        while self.language.indented and cursor.goto_first_child_for_byte(offset) is not None:
            kind = cursor.node.type if cursor.node else ""
            if kind.endswith("_definition"):
                kinds = []
            elif kind.endswith(("_statement", "_clause")):
                kinds.append(kind.encode())
        return kinds


def _rename(items: list[Token | bytes], name: bytes, to: bytes) -> None:
    before = earlier = b""
    for place, item in enumerate(items):
        if not isinstance(item, bytes):
            if item[0] == name and (before not in _MEMBER or earlier in _SELF):
                items[place] = (to, item[1], item[2])
            earlier, before = before, item[0]
