"""Reads code as a flat list of statements, each a list of names, literals and operators.

The grammars name their nodes alike, so one set of patterns serves every language. A statement that
holds others, such as an `if`, keeps only its head, and is their parent.
"""

import re
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Node

    from git_cairn.code.syntax.tree import Tree

# What a term can be.
NAME = "name"
MEMBER = "member"  # a name after a dot
NUMBER = "number"
STRING = "string"
CONSTANT = "constant"  # true, false and null, however they are spelled
OPERATOR = "operator"  # keywords too
HINT = "hint"  # part of a type annotation, which does not change what the code does
ATTRIBUTE = "attribute"  # part of a decorator or an annotation such as Java's

CONSTANTS = {
    **dict.fromkeys(("true", "True", "TRUE"), "true"),
    **dict.fromkeys(("false", "False", "FALSE"), "false"),
    **dict.fromkeys(("null", "None", "nil", "NULL", "nullptr", "undefined"), "null"),
}


class Term(NamedTuple):
    text: str
    role: str
    start: int
    end: int


class Statement:
    def __init__(self, parent: "Statement | None") -> None:
        self.parent = parent
        self.terms: list[Term] = []


class Block(NamedTuple):
    """The statements of some code, in order, and the names that its functions bind."""

    statements: list[Statement]
    variables: set[str]
    parameters: set[str]


# What a kind of node means to the reader. The first pattern that matches it whole decides.
_KINDS = (
    ("skip", r".*comment|line_continuation|empty_statement|heredoc_(beginning|start|end)"),
    ("skip", r"type_conversion"),
    ("plain", r"concatenated_string|chained_string|string_array"),
    ("string", r"(.*_)?string(_literal|_expression)?|char(acter)?_literal|rune_literal|regex"),
    ("string", r"heredoc(_body)?|nowdoc|simple_symbol|delimited_symbol|jsx_text"),
    ("macro", r"preproc_arg"),
    ("block", r"(.*_)?(block|body)|statements|body_statement|compound_statement|do_group"),
    ("block", r"statement_list|(.*_)?declaration_list|enum(erator|_variant)_list|then|else"),
    ("block", r"module|program|source_file|translation_unit|compilation_unit"),
    ("statement", r".*_statement|(else|elif|else_if|catch|except|finally|case)_clause|.*_case"),
    ("statement", r"pair|keyed_element|field_initializer|case_item|rescue|ensure|elsif|when"),
    ("statement", r"command|const_spec|var_spec"),
)
_HOLE = re.compile(r".*interpolat(ion|ed_expression)|.*_substitution|.*expansion|variable_name")
# Nodes that bind a name, the fields of theirs that do not, and the nodes that may lie between.
_BINDER = re.compile(
    r".*assignment(_expression|_statement)?|.*declarat(ion|or)|(var|const)_spec|.*parameters?"
    r"|.*for(each)?(_in|_range)?_(statement|expression|clause|loop)|for|range_clause|catch_clause"
    r"|as_pattern_target|exception_variable|named_expression|let_condition|arrow_function"
)
_NOT_BOUND = frozenset(
    [
        "right",
        "value",
        "type",
        "returns",
        "return_type",
        "result",
        "collection",
        "body",
        "condition",
        "default_value",
    ]
)
_PATTERN = re.compile(r".*pattern(_list)?|expression_list|left_assignment_list|variable_name")
_OPERATION = re.compile(r"binary|(?:boolean|not)_operator|(?:ditive|plicative|junction)_")
_MARKS = r"""( ) [ ] { } , ; : . " ' ` $ @ \ -> => :: ?. &. #[ := ="""
_FILLER_KEYWORDS = "end do then fi done esac let var val const final mut auto local"
_PUNCTUATION = frozenset(_MARKS.split() + _FILLER_KEYWORDS.split())
_ACCESSORS = frozenset((".", "->", "::", "?.", "&."))
_QUOTES = re.compile(r"""\A[A-Za-z@$#]{0,3}("{3}|'{3}|["'`])(.*?)\1#*\Z|\A:""", re.DOTALL)
_TEXT_TERM = re.compile(
    rb""""([^"\n]*)"|(?<!\w)'([^'\n]*)'(?!\w)|(\d\w*(?:\.\d+)*)|([\w\x80-\xff]+)|[-+*/%<>=!&|]+"""
)


class _Visit(NamedTuple):
    """A node that is still to be read, and what surrounds it."""

    node: "Node"
    statement: Statement
    role: str | None = None  # of every term inside a hint or an attribute
    bound: set[str] | None = None  # where a name goes, if it is bound here
    in_function: bool = False


def read_statements(tree: "Tree", nodes: Sequence["Node"]) -> Block:
    """Return the statements of these nodes, without comments, docstrings and punctuation."""
    reader = _StatementReader(tree)
    reader.read(nodes)
    statements = [statement for statement in reader.block.statements if statement.terms]
    return reader.block._replace(statements=statements)


def read_text_lines(text: bytes, start: int, end: int) -> Block:
    """Return each line of a text that has no parser as a statement."""
    statements = []
    for row in text[start:end].split(b"\n"):
        statement = Statement(None)
        statement.terms = _split_text(text, start, start + len(row))
        if statement.terms:
            statements.append(statement)
        start += len(row) + 1
    return Block(statements, set(), set())


def _split_text(text: bytes, start: int, end: int) -> list[Term]:
    terms = []
    for match in _TEXT_TERM.finditer(text, start, end):
        spelling = match[match.lastindex or 0].decode(errors="replace")
        if match.lastindex in (1, 2):
            terms.append(Term(spelling, STRING, *match.span()))
        elif spelling not in _PUNCTUATION:
            terms.append(Term(spelling, _classify_token(spelling, True), *match.span()))
    return terms


def _classify_token(spelling: str, is_named: bool) -> str:
    if spelling in CONSTANTS:
        return CONSTANT
    if spelling.lstrip(".")[:1].isdigit():
        return NUMBER
    if is_named and spelling.strip("@$?!").isidentifier():
        return NAME
    if is_named and len(spelling) > 3:
        return STRING  # a shell's bare word
    return OPERATOR


@cache
def _classify_kind(kind: str) -> str:
    for meaning, pattern in _KINDS:
        if re.fullmatch(pattern, kind):
            return meaning
    return "plain"


@cache
def _is_binder(kind: str) -> bool:
    return _BINDER.fullmatch(kind) is not None


@cache
def _is_pattern(kind: str) -> bool:
    return _PATTERN.fullmatch(kind) is not None


class _StatementReader:
    def __init__(self, tree: "Tree") -> None:
        self.block = Block([], set(), set())
        self._text = tree.text
        self._has_docstrings = tree.language.indented
        self._functions = {*tree.language.functions.split(), *tree.language.anonymous.split()}
        self._hints = set(tree.language.hints.split())
        self._attributes = set(tree.language.attributes.split())
        self._previous_token = ""

    def read(self, nodes: Sequence["Node"]) -> None:
        head = self._open_statement(None)
        pending = [_Visit(node, head) for node in reversed(nodes)]
        while pending:
            visit = pending.pop()
            node = visit.node
            meaning = "plain"
            if node.is_named:
                meaning = _classify_kind(node.type)
            if meaning == "skip":
                continue
            if meaning == "string":
                pending += reversed(self._read_string(visit))
            elif meaning == "macro":
                visit.statement.terms += _split_text(self._text, *node.byte_range)
            elif node.child_count:
                pending += reversed(self._list_children(visit, meaning))
            else:
                self._read_token(visit)
        self.block.statements.sort(key=_find_start)

    def _open_statement(self, parent: Statement | None) -> Statement:
        statement = Statement(parent)
        self.block.statements.append(statement)
        return statement

    def _read_token(self, visit: _Visit) -> None:
        start, end = visit.node.byte_range
        spelling = self._text[start:end].decode(errors="replace").strip()
        follows_accessor = self._previous_token in _ACCESSORS
        self._previous_token = spelling
        if not spelling or spelling in _PUNCTUATION:
            return
        role = _classify_token(spelling, visit.node.is_named)
        if role == NAME and follows_accessor:
            role = MEMBER
        elif role == NAME and visit.bound is not None and not spelling.isupper():
            visit.bound.add(spelling)
        visit.statement.terms.append(Term(spelling, visit.role or role, start, end))

    def _read_string(self, visit: _Visit) -> list[_Visit]:
        """Add a string's text, a line to a statement, and return the code in its holes."""
        node = visit.node
        holes = [child for child in node.named_children if _HOLE.fullmatch(child.type)]
        start, end = node.byte_range
        pieces = []
        position = start
        for hole in holes:
            pieces.append(self._text[position : hole.start_byte])
            position = hole.end_byte
        pieces.append(self._text[position:end])
        spelling = b"{}".join(pieces).decode(errors="replace")
        first_row, *other_rows = _QUOTES.sub(r"\2", spelling).split("\n")
        role = visit.role or STRING
        if first_row != "{}" or not holes:
            visit.statement.terms.append(Term(first_row, role, start, end))
        for row in filter(str.strip, other_rows):
            self._open_statement(visit.statement).terms.append(Term(row.strip(), role, start, end))
        self._previous_token = ""
        return [visit._replace(node=hole, bound=None) for hole in holes]

    def _list_children(self, visit: _Visit, meaning: str) -> list[_Visit]:
        node, statement, role, bound, in_function = visit
        kind = node.type
        if kind in self._hints:
            role = HINT
        if kind in self._attributes:
            role = ATTRIBUTE
            statement = self._open_statement(statement)
        elif meaning == "statement" and statement.terms:
            statement = self._open_statement(statement)
        if kind == "parenthesized_expression" and _changes_precedence(node):
            statement.terms.append(
                Term("(", role or OPERATOR, node.start_byte, node.start_byte + 1)
            )
        if not _is_pattern(kind):
            bound = None
        binds = in_function and _is_binder(kind)
        in_function = in_function or kind in self._functions
        children = node.children
        if children[0].type in ("*", "&"):
            children = children[1:]  # a pointer is read as what it points to
        if meaning == "block":
            return [
                _Visit(child, self._open_statement(statement), role, None, in_function)
                for child in children
                if not self._is_docstring(child)
            ]
        visits = [_Visit(child, statement, role, bound, in_function) for child in children]
        if binds:
            self._mark_bindings(node, visits)
        return visits

    def _mark_bindings(self, binder: "Node", visits: list[_Visit]) -> None:
        bound = self.block.parameters if "parameter" in binder.type else self.block.variables
        for position, visit in enumerate(visits):
            if visit.node.type == "=":
                return
            if binder.field_name_for_child(position) not in _NOT_BOUND:
                visits[position] = visit._replace(bound=bound)

    def _is_docstring(self, node: "Node") -> bool:
        if not self._has_docstrings or node.type != "expression_statement":
            return False
        return node.child_count == 1 and node.children[0].type == "string"


def _changes_precedence(parentheses: "Node") -> bool:
    """Whether they put one operation inside another, as in `(a + b) * c`."""
    nodes = [parentheses.parent, *parentheses.named_children[:1]]
    return all(node and _OPERATION.search(node.type) for node in nodes)


def _find_start(statement: Statement) -> int:
    return statement.terms[0].start if statement.terms else 0
