"""Which files are read as documents, and by which reader."""

from __future__ import annotations

import os.path
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from git_cairn.code.syntax.documents.document import Document


class Format:
    def __init__(self, name: str, module: str, part: str) -> None:
        self.name = name
        self.part = part
        """What a part of such a file is called."""
        self._module = module

    def read(self, text: bytes) -> Document:
        """Parse a file that has LF line ends. Raises Unreadable."""
        document: Document = import_module(f"{__package__}.{self._module}").read(text)
        return document


JSON = Format("JSON", "json_keys", "key")
TOML = Format("TOML", "toml_keys", "key")
YAML = Format("YAML", "yaml_keys", "key")
MARKDOWN = Format("Markdown", "headings", "heading")
_BY_EXTENSION = {
    ".json": JSON,
    ".jsonc": JSON,
    ".toml": TOML,
    ".yaml": YAML,
    ".yml": YAML,
    ".md": MARKDOWN,
    ".markdown": MARKDOWN,
    ".mdx": MARKDOWN,
}


def find_format(path: str) -> Format | None:
    return _BY_EXTENSION.get(os.path.splitext(path)[1].lower())
