"""Loads a grammar the first time that it is needed, and parses within limits.

After thousands of syntax errors, one step of the parser can take hours and gigabytes, and nothing
interrupts a step. So a file that shows many errors is first parsed by a process that the kernel
confines: this module, run as a program.
"""

from __future__ import annotations

import importlib
import os
import sys
import time
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import count

import tree_sitter

from git_cairn import system
from git_cairn.code.syntax.languages import Language

# A megabyte of real code takes well under a second.
MAX_SECONDS = 5
MAX_MEMORY = 256 << 20
# Reading a tree takes about 600 bytes for each node. A megabyte of real code has some 250,000.
MAX_NODES = 400_000
_CHUNK = 1 << 16
# Only the parser's log tells of errors in time, and it slows the parser twentyfold. So it is read
# for one stretch in 32, picked at random so that no file can put its errors between them.
_SAMPLED = 256 // 32
_MANY_ERRORS = 12
# Some 20 KB of real code, and too few errors to hold up a step for more than a second.
_HARMLESS_STRETCHES = 100


class Unparsable(Exception):
    """Why a file has to be compared as text, in words that follow its name."""


@cache
def _load_grammar(name: str) -> tree_sitter.Language:
    module, _, function = name.partition(":")
    return tree_sitter.Language(getattr(importlib.import_module(module), function)())


def identify_grammar(language: Language) -> str:
    """Return what tells one build of a grammar from another. Half of the wheels have no version."""
    grammar = _load_grammar(language.grammar)
    return f"{grammar.node_kind_count}.{grammar.parse_state_count}"


def parse(language: Language, text: bytes) -> tree_sitter.Node:
    """Return the root of the text's tree. Raises Unparsable past a limit."""
    deadline = time.thread_time() + MAX_SECONDS
    stretches = count()

    def is_too_slow(*_: object) -> bool:
        if next(stretches) == _HARMLESS_STRETCHES and _has_many_errors(language.grammar, text):
            return not _stays_in_limits(language.grammar, text)
        return time.thread_time() > deadline

    tree = _run_parser(tree_sitter.Parser(_load_grammar(language.grammar)), text, is_too_slow)
    if tree is None:
        raise Unparsable(f"takes over {MAX_SECONDS} s or {MAX_MEMORY >> 20} MB to parse")
    if tree.root_node.descendant_count > MAX_NODES:
        raise Unparsable(f"has over {MAX_NODES:,} syntax nodes")
    return tree.root_node


def _run_parser(
    parser: tree_sitter.Parser, text: bytes, should_stop: Callable[..., bool]
) -> tree_sitter.Tree | None:
    """Return the tree, or None if the parser was stopped. It then goes on from there next time.

    `should_stop` is asked after each stretch of 100 operations.
    """

    def read_chunk(offset: int, _: object) -> bytes:
        return text[offset : offset + _CHUNK]

    try:
        return parser.parse(read_chunk, progress_callback=should_stop)
    except ValueError:
        return None
    except SystemError as wrapped:
        # The binding buries what a callback raises, such as Ctrl-C or a hook's deadline.
        cause: BaseException = wrapped
        while isinstance(cause, SystemError) and cause.__cause__:
            cause = cause.__cause__
        raise cause from None


def _has_many_errors(grammar: str, text: bytes) -> bool:
    """Sample the parser's log. This tree is not kept: where a parser stops could change it."""
    parser = tree_sitter.Parser(_load_grammar(grammar))
    deadline = time.thread_time() + MAX_SECONDS / 4
    errors = 0

    def count_error(_: object, message: str) -> None:
        nonlocal errors
        if message.startswith(("resume version", "skip_token")):
            errors += 1

    while errors < _MANY_ERRORS and time.thread_time() < deadline:
        del parser.logger
        if _run_parser(parser, text, lambda *_: os.urandom(1)[0] < _SAMPLED):
            return False
        parser.logger = count_error
        if _run_parser(parser, text, lambda *_: True):
            return False
    return True


@lru_cache(8)
def _stays_in_limits(grammar: str, text: bytes) -> bool:
    command = [sys.executable, "-P", "-m", __name__, grammar]
    return system.run_within_limits(command, text, MAX_SECONDS, MAX_MEMORY)


if __name__ == "__main__":
    system.limit_resources(MAX_SECONDS, MAX_MEMORY)
    tree_sitter.Parser(_load_grammar(sys.argv[1])).parse(sys.stdin.buffer.read())
