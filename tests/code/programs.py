"""One small program, written out in each language that has a parser."""

from typing import NamedTuple


class Dialect(NamedTuple):
    """How a language spells each construct. `%s` marks the holes."""

    constant: str
    function: str  # name, parameter, body
    annotated: str  # the same function with a type hint, an attribute or an annotation
    assign: str
    throw: str
    file: str = "%s"
    variable: str = "%s"
    use_constant: str = "%s"
    end: str = ";"
    condition: str = "if (%s) {\n%s\n}"
    comment: str = "// %s"
    true: str = "true"
    false: str = "false"


_JAVASCRIPT = Dialect(
    "const %s = %s;",
    "function %s(%s) {\n%s\n}",
    "/** @deprecated */\nfunction %s(%s) {\n%s\n}",
    "const %s = %s;",
    "throw new %s();",
)
_TYPESCRIPT = _JAVASCRIPT._replace(annotated="function %s(%s: Token): Promise<Reply> {\n%s\n}")
_C = Dialect(
    "#define %s %s",
    "int %s(int %s) {\n%s\n}",
    "int %s(const int %s) {\n%s\n}",
    "int %s = %s;",
    "return %s;",
)
DIALECTS = {
    "py": Dialect(
        "%s = %s",
        "def %s(%s):\n%s",
        "def %s(%s: Token) -> Reply | None:\n%s",
        "%s = %s",
        "raise %s()",
        end="",
        condition="if %s:\n%s",
        comment="# %s",
        true="True",
        false="False",
    ),
    "js": _JAVASCRIPT,
    "ts": _TYPESCRIPT,
    "tsx": _TYPESCRIPT,
    "go": Dialect(
        "const %s = %s",
        "func %s(%s int) int {\n%s\n}",
        "//go:noinline\nfunc %s(%s int) int {\n%s\n}",
        "%s := %s",
        "panic(%s{})",
        file="package gateway\n%s",
        end="",
        condition="if %s {\n%s\n}",
    ),
    "rs": Dialect(
        "const %s: u32 = %s;",
        "fn %s(%s: u32) -> u32 {\n%s\n}",
        "#[inline]\nfn %s(%s: u32) -> u32 {\n%s\n}",
        "let %s = %s;",
        "return Err(%s);",
        condition="if %s {\n%s\n}",
    ),
    "java": Dialect(
        "static final int %s = %s;",
        "int %s(int %s) {\n%s\n}",
        "@Override\nint %s(@Positive int %s) {\n%s\n}",
        "int %s = %s;",
        "throw new %s();",
        file="class Gateway {\n%s\n}",
    ),
    "c": _C,
    "cpp": _C._replace(
        constant="constexpr int %s = %s;",
        annotated="[[nodiscard]] int %s(int %s) {\n%s\n}",
        assign="auto %s = %s;",
        throw="throw %s();",
    ),
    "cs": Dialect(
        "const int %s = %s;",
        "int %s(int %s) {\n%s\n}",
        "[Pure]\nint %s(int %s) {\n%s\n}",
        "var %s = %s;",
        "throw new %s();",
        file="class Gateway {\n%s\n}",
    ),
    "rb": Dialect(
        "%s = %s",
        "def %s(%s)\n%s\nend",
        "#: (Token) -> Reply\ndef %s(%s)\n%s\nend",
        "%s = %s",
        "raise %s",
        end="",
        condition="if %s\n%s\nend",
        comment="# %s",
    ),
    "php": Dialect(
        "const %s = %s;",
        "function %s($%s) {\n%s\n}",
        "#[Pure]\nfunction %s(int $%s): ?int {\n%s\n}",
        "$%s = %s;",
        "throw new %s();",
        file="<?php\n%s",
        variable="$%s",
    ),
    "kt": Dialect(
        "const val %s = %s",
        "fun %s(%s: Int): Int {\n%s\n}",
        "@JvmOverloads\nfun %s(%s: Int): Int {\n%s\n}",
        "val %s = %s",
        "throw %s()",
        end="",
    ),
    "swift": Dialect(
        "let %s = %s",
        "func %s(_ %s: Int) throws -> Int {\n%s\n}",
        "@discardableResult\nfunc %s(_ %s: Int) throws -> Int {\n%s\n}",
        "let %s = %s",
        "throw %s()",
        end="",
        condition="if %s {\n%s\n}",
    ),
    "sh": Dialect(
        "%s=%s",
        "%s() {\nlocal %s=$1\n%s\n}",
        "# shellcheck disable=SC2034\n%s() {\nlocal %s=$1\n%s\n}",
        "local %s=%s",
        "die %s",
        variable='"$%s"',
        use_constant='"$%s"',
        end="",
        condition="if [[ %s ]]; then\n%s\nfi",
        comment="# %s",
    ),
}


class Program(NamedTuple):
    """The choices that a mutation can change."""

    max_retries: int = 5
    pause: int = 250
    timeout: int = 30
    route: str = "v2/renew"
    error: str = "QuotaExceeded"
    comparison: str = ">"
    verify: bool = True
    steps: tuple[str, ...] = ("validate", "acquire_lock")
    metric: str = "hits"
    local: str = "attempts"
    annotated: bool = False
    commented: bool = False
    logs: bool = False
    extracted: bool = False
    inlined: bool = False

    def write(self, extension):
        dialect = DIALECTS[extension]
        is_shell = extension == "sh"

        def call(name, *arguments):
            return " ".join([name, *arguments]) if is_shell else f"{name}({', '.join(arguments)})"

        def run(name, *arguments):
            return call(name, *arguments) + dialect.end

        def indent(lines):
            return "\n".join("    " + row for line in lines for row in line.split("\n"))

        def define(name, parameter, lines, template=dialect.function):
            return template % (name, parameter, indent(lines))

        token = dialect.variable % "token"
        counted = call("count_failures", token)
        limit = str(self.max_retries) if self.inlined else dialect.use_constant % "MAX_RETRIES"
        test = f"{dialect.variable % self.local} {self.comparison} {limit}"
        verify = dialect.true if self.verify else dialect.false

        def send(argument):
            return [
                run("send", argument, f'"{self.route}"', str(self.timeout)),
                run("verify_certificate", verify),
            ]

        body = [run(step, token) for step in self.steps]
        body += [dialect.comment % "It was 30 with QuotaExceeded on v2/renew."] * self.commented
        body += [run("trace", '"starting"', "7")] * self.logs
        body += [
            dialect.assign % (self.local, f"$({counted})" if is_shell else counted),
            dialect.condition % (test, indent([dialect.throw % self.error])),
            run("back_off", dialect.variable % self.local),
        ]
        body += [run("post_it", token)] if self.extracted else send(token)
        body += [run("bump", f'"{self.metric}"')]
        template = dialect.annotated if self.annotated else dialect.function
        parts = [
            dialect.constant % ("MAX_RETRIES", self.max_retries),
            define("back_off", "tries", [run("sleep", str(self.pause))]),
            define("refresh", "token", body, template),
        ]
        if self.extracted:
            parts.append(define("post_it", "payload", send(dialect.variable % "payload")))
        return dialect.file % "\n\n".join(parts) + "\n"
