"""Reads code as a flat list of statements, each a list of names, literals and operators.

The grammars name their nodes alike, so one set of patterns serves every language. A statement that
holds others, such as an `if`, keeps only its head, and is their parent.
"""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from git_cairn.code.syntax.languages import Language

if TYPE_CHECKING:
    from tree_sitter import Node

    from git_cairn.code.syntax.tree import Tree

# Code that is nested more deeply than this is read as text.
MAX_DEPTH = 100

# What a term can be.
NAME = "name"
MEMBER = "member"  # a name after a dot
NUMBER = "number"
STRING = "string"
CONSTANT = "constant"  # true, false and null, however they are spelled
OPERATOR = "operator"  # keywords too
HINT = "hint"  # part of a type annotation, which does not change what the code does
ATTRIBUTE = "attribute"  # a modifier, or part of a decorator or an annotation such as Java's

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
    ("parentheses", r"parenthesized_expression"),
    ("macro", r"preproc_arg"),
    ("block", r"(.*_)?(block|body)|statements|body_statement|compound_statement|do_group"),
    ("block", r"statement_list|(.*_)?declaration_list|enum(erator|_variant)_list|then|else"),
    ("block", r"module|program|source_file|translation_unit|compilation_unit"),
    ("statement", r".*_statement|(else|elif|else_if|catch|except|finally|case)_clause|.*_case"),
    ("statement", r"pair|keyed_element|field_initializer|case_item|rescue|ensure|elsif|when"),
    ("statement", r"command|const_spec|var_spec"),
)
_HOLE = r".*interpolat(ion|ed_expression)|.*_substitution|.*expansion|variable_name"
# Nodes that bind a name, the fields of theirs that do not, and the nodes that may lie between.
_BINDER = (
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
_PATTERN = r".*pattern(_list)?|expression_list|left_assignment_list|variable_name"
_OPERATION = r"binary|(?:boolean|not)_operator|(?:ditive|plicative|junction)_"
_MARKS = r"""( ) [ ] { } , ; : . " ' ` $ @ \ -> => :: ?. &. #[ := ="""
_FILLER_KEYWORDS = "end do then fi done esac let var val const final mut auto local"
_PUNCTUATION = frozenset(_MARKS.split() + _FILLER_KEYWORDS.split())
_MODIFIERS = {"public", "protected", "private", "internal", "static", "override", "pub", "export"}
_ACCESSORS = frozenset((".", "->", "::", "?.", "&."))
_QUOTED = re.compile(r"""[A-Za-z@$#]{0,3}("{3}|'{3}|["'`])(.*?)\1#*""", re.DOTALL)
_TEXT_TERM = re.compile(
    rb""""([^"\n]*)"|(?<!\w)'([^'\n]*)'(?!\w)|(\d\w*(?:\.\d+)*)|([\w\x80-\xff]+)|[-+*/%<>=!&|]+"""
)


def read_statements(tree: "Tree", nodes: Sequence["Node"]) -> Block:
    """Return the statements of these nodes, without comments, docstrings and punctuation."""
    return _StatementReader(tree).read_block(nodes)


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
    if spelling in _MODIFIERS:
        return ATTRIBUTE
    if spelling.lstrip(".")[:1].isdigit():
        return NUMBER
    if is_named and spelling.strip("@$?!").isidentifier():
        return NAME
    if is_named and len(spelling) > 3:
        return STRING  # a shell's bare word
    return OPERATOR


class _Kind(NamedTuple):
    """What the reader makes of one kind of node."""

    meaning: str
    role: str | None
    """That of every term inside, for a hint or an attribute."""
    is_binder: bool
    is_pattern: bool
    is_function: bool


class _Context(NamedTuple):
    """What surrounds a node."""

    statement: Statement
    role: str | None = None
    in_function: bool = False


class _Kinds(dict[str, _Kind]):
    """The kinds of node of one language, each classified the first time that it is met."""

    def __init__(self, language: Language) -> None:
        self._language = language

    def __missing__(self, kind: str) -> _Kind:
        language = self._language
        meanings = (meaning for meaning, pattern in _KINDS if re.fullmatch(pattern, kind))
        role = None
        if kind in language.hints.split():
            role = HINT
        elif kind in language.attributes.split():
            role = ATTRIBUTE
        self[kind] = _Kind(
            meaning=next(meanings, "plain"),
            role=role,
            is_binder=re.fullmatch(_BINDER, kind) is not None,
            is_pattern=re.fullmatch(_PATTERN, kind) is not None,
            is_function=kind in (*language.functions.split(), *language.anonymous.split()),
        )
        return self[kind]


_list_kinds = cache(_Kinds)


class _StatementReader:
    def __init__(self, tree: "Tree") -> None:
        self._block = Block([], set(), set())
        self._text = tree.text
        self._has_docstrings = tree.language.indented
        self._kinds = _list_kinds(tree.language)
        self._previous_token = ""
        self._depth = 0

    def read_block(self, nodes: Sequence["Node"]) -> Block:
        self._read_nodes(nodes, _Context(self._open_statement(None)))
        statements = [statement for statement in self._block.statements if statement.terms]
        statements.sort(key=lambda statement: statement.terms[0].start)
        return self._block._replace(statements=statements)

    def _open_statement(self, parent: Statement | None) -> Statement:
        statement = Statement(parent)
        self._block.statements.append(statement)
        return statement

    def _read_nodes(
        self, nodes: Sequence["Node"], context: _Context, bound: set[str] | None = None
    ) -> None:
        """Add their terms. `bound` takes the names among them, if they are being bound."""
        for node in nodes:
            kind_name = node.type
            if not node.is_named:
                if kind_name in _PUNCTUATION:
                    self._previous_token = kind_name
                else:
                    self._read_token(node, context, None)
                continue
            kind = self._kinds[kind_name]
            if kind.meaning == "skip":
                continue
            if kind.meaning == "string":
                self._read_string(node, context)
            elif kind.meaning == "macro" or self._depth > MAX_DEPTH:
                context.statement.terms += _split_text(self._text, *node.byte_range)
            elif node.child_count:
                self._depth += 1
                self._read_branch(node, kind, context, bound)
                self._depth -= 1
            else:
                self._read_token(node, context, bound)

    def _read_token(self, node: "Node", context: _Context, bound: set[str] | None) -> None:
        start, end = node.byte_range
        spelling, role = _read_spelling(self._text[start:end], node.is_named)
        follows_accessor = self._previous_token in _ACCESSORS
        self._previous_token = spelling
        if role is None:
            return
        if role == NAME and follows_accessor:
            role = MEMBER
        elif role == NAME and bound is not None and not spelling[0].isupper():
            bound.add(spelling)
        context.statement.terms.append(Term(spelling, context.role or role, start, end))

    def _read_string(self, node: "Node", context: _Context) -> None:
        """Add a string's text, a line to a statement, and the code in its holes."""
        holes = [child for child in node.named_children if _is_hole(child.type)]
        start, end = node.byte_range
        pieces = []
        position = start
        for hole in holes:
            pieces.append(self._text[position : hole.start_byte])
            position = hole.end_byte
        pieces.append(self._text[position:end])
        spelling = b"{}".join(pieces).decode(errors="replace")
        quoted = _QUOTED.fullmatch(spelling)
        content = quoted[2] if quoted else spelling.removeprefix(":")
        first_row, *other_rows = content.split("\n")
        role = context.role or STRING
        if first_row != "{}" or not holes:
            context.statement.terms.append(Term(first_row, role, start, end))
        for row in filter(str.strip, other_rows):
            self._open_statement(context.statement).terms.append(
                Term(row.strip(), role, start, end)
            )
        self._previous_token = ""
        self._read_nodes(holes, context)

    def _read_branch(
        self, node: "Node", kind: _Kind, context: _Context, bound: set[str] | None
    ) -> None:
        binds = kind.is_binder and context.in_function
        statement = context.statement
        if kind.role == ATTRIBUTE or (kind.meaning == "statement" and statement.terms):
            statement = self._open_statement(statement)
        if kind.role or kind.is_function or statement is not context.statement:
            in_function = context.in_function or kind.is_function
            context = _Context(statement, kind.role or context.role, in_function)
        if kind.meaning == "parentheses" and _changes_precedence(node):
            start = node.start_byte
            statement.terms.append(Term("(", context.role or OPERATOR, start, start + 1))

        children = node.children
        if kind.meaning == "block":
            for child in children:
                if not (self._has_docstrings and _is_docstring(child)):
                    inner = _Context(self._open_statement(statement), *context[1:])
                    self._read_nodes([child], inner)
        elif binds:
            self._read_binder(node, context)
        elif children[0].type in ("*", "&"):
            self._read_nodes(children[1:], context, bound)  # a pointer reads as what it points to
        elif kind.is_pattern:
            self._read_nodes(children, context, bound)
        else:
            self._read_nodes(children, context)

    def _read_binder(self, binder: "Node", context: _Context) -> None:
        is_parameter = "parameter" in binder.type
        bound = self._block.parameters if is_parameter else self._block.variables
        children = binder.children
        for position, child in enumerate(children):
            if child.type == "=":
                self._read_nodes(children[position:], context)
                return
            if binder.field_name_for_child(position) in _NOT_BOUND:
                self._read_nodes([child], context)
            elif position or child.type not in ("*", "&"):
                self._read_nodes([child], context, bound)


@lru_cache(1 << 14)
def _read_spelling(token: bytes, is_named: bool) -> tuple[str, str | None]:
    """Return a token's text and its role. Punctuation has none."""
    spelling = token.decode(errors="replace").strip()
    if not spelling or spelling in _PUNCTUATION:
        return spelling, None
    return spelling, _classify_token(spelling, is_named)


@cache
def _is_hole(kind: str) -> bool:
    return re.fullmatch(_HOLE, kind) is not None


def _is_docstring(node: "Node") -> bool:
    if node.type != "expression_statement":
        return False
    return node.child_count == 1 and node.children[0].type == "string"


def _changes_precedence(parentheses: "Node") -> bool:
    """Whether they put one operation inside another, as in `(a + b) * c`."""
    nodes = [parentheses.parent, *parentheses.named_children[:1]]
    return all(node and re.search(_OPERATION, node.type) for node in nodes)
