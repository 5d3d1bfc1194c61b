"""One row for each language that has a parser.

The words in a row are kinds of node in its tree-sitter grammar.
"""

from __future__ import annotations

import os.path
from typing import NamedTuple


class Language(NamedTuple):
    name: str
    grammar: str
    """The `module:function` of the official wheel."""
    extensions: str
    functions: str = ""
    types: str = ""
    values: str = ""
    """Constants, variables and fields. They are symbols only outside a function."""
    outlines: str = ""
    """They qualify what they hold, and are a symbol only where nothing else has their name."""
    wrappers: str = ""
    """What they put round a definition (`export`, `template<…>`, a type) is part of it."""
    prefixes: str = ""
    """Siblings that belong to the definition after them."""
    anonymous: str = ""
    """Functions with no name of their own."""
    hints: str = ""
    """Type annotations that do not change what the code does."""
    attributes: str = ""
    """Decorators, and annotations such as Java's."""
    family: str = ""
    """Code can move between the languages of one family."""
    indented: bool = False
    """Whether indentation carries meaning, so that tokens alone cannot stand for broken code."""


_JAVASCRIPT = Language(
    "JavaScript",
    "tree_sitter_javascript:language",
    ".js .jsx .mjs .cjs",
    functions=(
        "function_declaration generator_function_declaration method_definition function_signature "
        "method_signature abstract_method_signature"
    ),
    types=(
        "class_declaration abstract_class_declaration interface_declaration enum_declaration "
        "type_alias_declaration"
    ),
    values=(
        "variable_declarator field_definition public_field_definition property_signature "
        "assignment_expression pair"
    ),
    outlines="internal_module module",
    wrappers="export_statement lexical_declaration variable_declaration ambient_declaration",
    prefixes="decorator",
    anonymous="arrow_function function_expression generator_function class class_static_block",
    hints="type_annotation type_parameters type_arguments type_predicate_annotation",
    attributes="decorator",
    family="JavaScript",
)
_C = Language(
    "C",
    "tree_sitter_c:language",
    ".c",
    functions="function_definition preproc_function_def",
    types=(
        "struct_specifier union_specifier enum_specifier class_specifier alias_declaration "
        "concept_definition"
    ),
    values="declaration field_declaration type_definition preproc_def",
    outlines="namespace_definition",
    wrappers="template_declaration",
    prefixes="comment",
    anonymous="lambda_expression compound_statement",
    attributes="attribute_declaration attribute_specifier",
    family="C",
)

LANGUAGES = (
    Language(
        "Python",
        "tree_sitter_python:language",
        ".py .pyi .pyw",
        functions="function_definition",
        types="class_definition type_alias_statement",
        values="assignment",
        wrappers="decorated_definition",
        hints="type type_parameter",
        attributes="decorator",
        indented=True,
    ),
    _JAVASCRIPT,
    _JAVASCRIPT._replace(
        name="TypeScript",
        grammar="tree_sitter_typescript:language_typescript",
        extensions=".ts .mts .cts",
    ),
    _JAVASCRIPT._replace(
        name="TSX", grammar="tree_sitter_typescript:language_tsx", extensions=".tsx"
    ),
    Language(
        "Go",
        "tree_sitter_go:language",
        ".go",
        functions="function_declaration method_declaration method_elem",
        types="type_spec type_alias",
        values="const_spec var_spec field_declaration",
        wrappers="const_declaration var_declaration type_declaration var_spec_list",
        anonymous="func_literal",
    ),
    Language(
        "Rust",
        "tree_sitter_rust:language",
        ".rs",
        functions="function_item function_signature_item macro_definition",
        types="struct_item enum_item union_item trait_item type_item",
        values="const_item static_item field_declaration",
        outlines="impl_item mod_item",
        prefixes="attribute_item",
        attributes="attribute_item",
    ),
    Language(
        "Java",
        "tree_sitter_java:language",
        ".java",
        functions=(
            "method_declaration constructor_declaration compact_constructor_declaration "
            "annotation_type_element_declaration"
        ),
        types=(
            "class_declaration interface_declaration enum_declaration record_declaration "
            "annotation_type_declaration"
        ),
        values="variable_declarator enum_constant",
        wrappers="field_declaration constant_declaration",
        attributes="annotation marker_annotation",
        anonymous="lambda_expression block",
    ),
    _C,
    _C._replace(
        name="C++",
        grammar="tree_sitter_cpp:language",
        extensions=".h .cc .cpp .cxx .c++ .hh .hpp .hxx .ipp",
    ),
    Language(
        "C#",
        "tree_sitter_c_sharp:language",
        ".cs",
        functions=(
            "method_declaration constructor_declaration destructor_declaration "
            "local_function_statement property_declaration event_declaration indexer_declaration "
            "operator_declaration"
        ),
        types=(
            "class_declaration struct_declaration interface_declaration enum_declaration "
            "record_declaration delegate_declaration"
        ),
        values="variable_declarator",
        outlines="namespace_declaration",
        wrappers="field_declaration event_field_declaration variable_declaration",
        attributes="attribute_list",
        anonymous="lambda_expression block",
    ),
    Language(
        "Ruby",
        "tree_sitter_ruby:language",
        ".rb .rake .gemspec .ru",
        functions="method singleton_method",
        types="class module",
        values="assignment",
        anonymous="block do_block",
    ),
    Language(
        "PHP",
        "tree_sitter_php:language_php",
        ".php .phtml",
        functions="function_definition method_declaration",
        types="class_declaration interface_declaration trait_declaration enum_declaration",
        values="const_element property_element enum_case",
        outlines="namespace_definition",
        wrappers="const_declaration property_declaration",
        hints="primitive_type optional_type union_type",
        attributes="attribute_list",
    ),
    Language(
        "Kotlin",
        "tree_sitter_kotlin:language",
        ".kt .kts",
        functions="function_declaration secondary_constructor",
        types="class_declaration object_declaration type_alias",
        values="property_declaration",
        anonymous="lambda_literal block",
        attributes="annotation",
    ),
    Language(
        "Swift",
        "tree_sitter_swift:language",
        ".swift",
        functions=(
            "function_declaration protocol_function_declaration init_declaration "
            "deinit_declaration subscript_declaration"
        ),
        types="class_declaration protocol_declaration typealias_declaration",
        values="property_declaration protocol_property_declaration",
        anonymous="lambda_literal statements",
        hints="type_annotation",
        attributes="attribute",
    ),
    Language(
        "Bash",
        "tree_sitter_bash:language",
        ".sh .bash",
        functions="function_definition",
        values="variable_assignment",
        wrappers="declaration_command",
        anonymous="command",
    ),
    Language("JSON", "tree_sitter_json:language", ".json .jsonc"),
)

_BY_EXTENSION = {
    extension: language for language in LANGUAGES for extension in language.extensions.split()
}
_INTERPRETERS = {
    b"python": ".py",
    b"bash": ".sh",
    b"sh": ".sh",
    b"node": ".js",
    b"ruby": ".rb",
    b"php": ".php",
}
_TEXT_FAMILIES = (
    (".yml", ".yaml"),
    (".md", ".markdown", ".mdx"),
    (".htm", ".html"),
    (".css", ".scss", ".less"),
)


def language_of(path: str, content: bytes = b"") -> Language | None:
    """Return a file's language by its extension or, for a script with none, by its `#!` line."""
    extension = os.path.splitext(path)[1].lower()
    if extension or not content.startswith(b"#!"):
        return _BY_EXTENSION.get(extension)
    for word in content[:200].splitlines()[0].split():
        program = word.rpartition(b"/")[2].rstrip(b"0123456789.")
        if program in _INTERPRETERS:
            return _BY_EXTENSION[_INTERPRETERS[program]]
    return None


def list_related_extensions(path: str) -> set[str]:
    """Return the extensions of the files to which code from `path` could have moved."""
    language = language_of(path)
    if language is None:
        extension = os.path.splitext(path)[1].lower()
        for family in _TEXT_FAMILIES:
            if extension in family:
                return set(family)
        return {extension}
    extensions = set(language.extensions.split())
    for other in LANGUAGES:
        if other.family and other.family == language.family:
            extensions.update(other.extensions.split())
    return extensions
