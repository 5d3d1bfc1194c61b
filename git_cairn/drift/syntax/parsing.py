"""Loads a grammar the first time that it is needed, and parses within limits."""

from __future__ import annotations

import importlib
import time
from functools import cache

import tree_sitter

from git_cairn.drift.syntax.languages import Language

# Recovery from errors can take quadratic time. A megabyte of real code takes well under a second.
MAX_SECONDS = 5
# Reading a tree takes about 600 bytes for each node. A megabyte of real code has some 250,000.
MAX_NODES = 400_000
_CHUNK = 1 << 16


class Unparsable(Exception):
    """Why a file has to be compared as text, in words that follow its name."""


@cache
def _grammar(language: Language) -> tree_sitter.Language:
    module, _, function = language.grammar.partition(":")
    return tree_sitter.Language(getattr(importlib.import_module(module), function)())


def edition(language: Language) -> str:
    """Tells one build of a grammar from another. Half of the wheels carry no version number."""
    grammar = _grammar(language)
    return f"{grammar.node_kind_count}.{grammar.parse_state_count}"


def parse(language: Language, text: bytes) -> tree_sitter.Node:
    deadline = time.thread_time() + MAX_SECONDS
    try:
        tree = tree_sitter.Parser(_grammar(language)).parse(
            lambda offset, _: text[offset : offset + _CHUNK],
            progress_callback=lambda *_: time.thread_time() > deadline,
        )
    except ValueError:
        raise Unparsable(f"takes over {MAX_SECONDS} s to parse") from None
    if tree.root_node.descendant_count > MAX_NODES:
        raise Unparsable(f"has over {MAX_NODES:,} syntax nodes")
    return tree.root_node
