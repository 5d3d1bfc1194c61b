"""The fingerprint ignores what a formatter or a comment changes, and nothing else."""

import pytest

from git_cairn.code.anchors import builder
from git_cairn.code.anchors.source import Source
from git_cairn.code.drift import comparison

# For each extension: a function `f` with a hole, then pairs that mean the same, then pairs that do
# not.
CASES = {
    "py": (
        "def f(a, b):\n    %s\n",
        [
            ("return g(a, b)", "return g(\n        a,  # first\n        b,\n    )"),
            ("return 'it\\'s'", 'return "it\'s"'),
            ("return (a + b)", "return a+b"),
            ("return a, b", "return (a, b)"),
            ("return 'a' 'b'", "return u'ab'"),
            ("'''Doc.'''\n    return 0XFF", "return 0xff"),
            ("a(); b()", "a()\n\n    b()"),
            ("return a + \\\n  b", "return a + b"),
            ("return f'{a+b}'", 'return f"{a + b}"'),
            ("for (x, y) in a: pass", "for x, y in a:\n        pass"),
            ("return a[(1, 2)]", "return a[1, 2]"),
            ("del (a), (b)", "del a, b"),
        ],
        [
            ("return (a,)", "return (a)"),
            ("return a[b,]", "return a[b]"),
            ("return (a + b) * 2", "return a + b * 2"),
            ("return a - (b - 1)", "return a - b - 1"),
            ("return 'a b'", "return 'a  b'"),
            ("return ' '", "return ''"),
            ("return '# a'", "return '# b'"),
            ("if a:\n        b()\n        c()", "if a:\n        b()\n    c()"),
            ("return g((a, b))", "return g(a, b)"),
            ("return r'\\n'", "return '\\n'"),
            ("return b'a'", "return 'a'"),
            ("return f'{a}'", "return '{a}'"),
            ("return f'{a = }'", "return f'{a=}'"),
            ("return 1.0", "return 1"),
            ("return ['a', 'b']", "return ['a' 'b']"),
            ("return '''a\n    b'''", "return '''a\n  b'''"),
            ("assert (a, b)", "assert a, b"),
            ("return (a < b) < 1", "return a < b < 1"),
            ("x, = a", "x = a"),
            ("return [(a, b)]", "return [a, b]"),
            ("return a[(1, 2), 3]", "return a[1, 2, 3]"),
        ],
    ),
    "js": (
        "function f(a, b) {\n%s\n}\n",
        [
            ("return {'k': 1.50, b,};", "return { k: 1.5, b } // c"),
            ("return a.map((x) => x);", "return a.map(x => x)"),
            ("if (a) b();", "if (a) {\n  b();\n}"),
            ("return <p a='x'>one two</p>", 'return (\n<p a="x">\n  one\n  two\n</p>\n);'),
            ("return new A", "return new A();"),
        ],
        [
            ("return a", "return\na"),
            ("return [a,,]", "return [a,]"),
            ("return (a?.b).c", "return a?.b.c"),
            ("return `a ${b}`", "return `a  ${b}`"),
            ("return /a b/", "return /a  b/"),
            ("for (a;;) b()", "for (;a;) b()"),
            ("return () => ({a})", "return () => {a}"),
            ("return new (a())()", "return new a()()"),
            ("if (a) { b(); c() }", "if (a) b(); c()"),
            ("return a == b", "return a === b"),
        ],
    ),
    "ts": (
        "function f(a: A) {\n%s\n}\n",
        [
            ("let x: | 'a' | 'b' = <T,>(y) => y", 'let x: "a" | "b" = <T>(y) => y;'),
            ("let x: {a: 1, b: 2}", "let x: {a: 1; b: 2;}"),
        ],
        [("let x: (A | B)[]", "let x: A | B[]"), ("return a!.b", "return a.b")],
    ),
    "tsx": (
        "const f = (a: A) => %s;\n",
        [("<p>a <b/></p>", "(<p>a{' '}\n<b /></p>)")],
        [("<p>a <b/></p>", "<p>a<b/></p>"), ("<p k='a b'/>", "<p k='a  b'/>")],
    ),
    "go": (
        "package p\nfunc f(a int) int {\n%s\n}\n",
        [
            ("if (a > 1) { return g(a,\n1,\n) }", "if a > 1 {\n// c\nreturn g(a, 1)\n}"),
            ("a++; g(0XF)", "a++\ng(0xF)"),
        ],
        [
            ("return `a b`", "return `a  b`"),
            ("x := a", "x = a"),
            ("return (a + 1) * 2", "return a + 1*2"),
        ],
    ),
    "rs": (
        "fn f(a: u8) -> u8 {\n%s\n}\n",
        [
            ("match a { 1 => { g(a,) } _ => 2 }", "match a {\n| 1 => g(a), /// c\n_ => 2,\n}"),
            ("vec![a, 1,]", "vec![a,1]"),
        ],
        [
            ("g(a)", "g(a);"),
            ("(a,)", "(a)"),
            ("m!((a,))", "m!((a))"),
            ('"a b"', '"a  b"'),
            ("&a", "&mut a"),
        ],
    ),
    "java": (
        "class A { int f(int a) {\n%s\n} }\n",
        [
            ("g((x) -> x, new int[] {1,});", "/* c */ g(x -> x,\nnew int[]{1});"),
            ("if (a > 1) g();", "if (a>1) { g(); }"),
        ],
        [
            ("return 1L;", "return 1;"),
            ('g("a b");', 'g("a  b");'),
            ("g('a');", 'g("a");'),
            ("if (a > 1); g();", "if (a > 1) g();"),
        ],
    ),
    "c": (
        "int f(int *a) {\n%s\n}\n",
        [
            ('g("a b", * a);', 'g ("a " /* c */\n"b", *a);'),
            ("#define X(a) a+1\n", "#  define X(a) \\\n a + 1\n"),
        ],
        [
            ("if (a) { if (b) c(); } else d();", "if (a) if (b) c(); else d();"),
            ("#define X(a) a\n", "#define X (a) a\n"),
            ("return (*a)++;", "return *a++;"),
            ("return a - -b;", "return a-- - b;"),
            ('g("// a");', 'g("// b");'),
        ],
    ),
    "cpp": (
        "int A::f(B& b) {\n%s\n}\n",
        [("std::vector<std::vector<int> > v{1,};", "std::vector<std::vector<int>> v{ 1 };")],
        [
            ("decltype((b)) c = b;", "decltype(b) c = b;"),
            ('g(R"(a b)");', 'g(R"(a  b)");'),
            ("auto& c = b;", "auto c = b;"),
        ],
    ),
    "cs": (
        "class A { int f(int a) {\n%s\n} }\n",
        [("var b = new B { C = (1), };", "var b = new B\n{\n// c\nC = 1\n};")],
        [('g($"{a} b");', 'g($"{a}  b");'), ("g(a?.b);", "g(a.b);")],
    ),
    "rb": (
        "def f(a)\n%s\nend\n",
        [("g :k => 'v' # c", 'g(k: "v")'), ("a.each { |x| g(x) }", "a.each do |x|\ng(x)\nend")],
        [
            ("'#{a}'", '"#{a}"'),
            ("super()", "super"),
            ("a.each { |x,| x }", "a.each { |x| x }"),
            ("'a\\n'", '"a\\n"'),
        ],
    ),
    "php": (
        "<?php\nfunction f($a) {\n%s\n}\n",
        [("return array('a', TRUE,); # c", 'return ["a", true];')],
        [("return '$a';", 'return "$a";'), ("return $a . 1;", "return $a + 1;")],
    ),
    "kt": (
        "fun f(a: Int): Int {\n%s\n}\n",
        [("g(a, 1,); h()", "g(\n  a,\n  1\n) // c\nh()"), ('g("${a} b")', 'g("$a b")')],
        [('g("$a b")', 'g("$a  b")'), ("val b = a", "var b = a"), ('g("${a}b")', 'g("$ab")')],
    ),
    "swift": (
        "func f(a: Int) -> Int {\n%s\n}\n",
        [
            ("if (a > 1) { g([a,]); }", "if a > 1 {\n  // c\n  g([a])\n}"),
            ("return a.b", "return\n  a\n  .b"),
        ],
        [('g("\\(a) b")', 'g("\\(a)  b")'), ("g(a!)", "g(a)"), ("let b = a", "var b = a")],
    ),
    "sh": (
        "f() {\n%s\n}\n",
        [("if a; then b `c` >d; fi", "if a\nthen\n  # c\n  b $(c) > d\nfi")],
        [
            ('echo "$a"', "echo $a"),
            ("echo '$a'", 'echo "$a"'),
            ("echo a b", "echo ab"),
            ('echo "a"b', 'echo "a" b'),
            ("a; b", "a & b"),
        ],
    ),
}


def pairs(column):
    return [(extension, *pair) for extension, case in CASES.items() for pair in case[column]]


def states(extension, old, new):
    """Of an anchor on the function, and of one on the file."""
    before, after = (
        Source(f"a.{extension}", (CASES[extension][0] % body).encode()) for body in (old, new)
    )
    assert before.parses_cleanly and after.parses_cleanly
    name = next(name for name in before.list_symbols() if name.endswith("f"))
    return [
        comparison.find_in_place(one, after).state
        for one in (builder.build_symbol_anchor(before, name), builder.build_file_anchor(before))
    ]


@pytest.mark.parametrize(("extension", "old", "new"), pairs(1))
def test_another_spelling_of_the_same_code_is_fresh(extension, old, new):
    assert states(extension, old, new) == ["fresh", "fresh"]


@pytest.mark.parametrize(("extension", "old", "new"), pairs(2))
def test_the_smallest_change_of_meaning_is_seen(extension, old, new):
    assert states(extension, old, new) == states(extension, new, old) == ["changed", "changed"]


@pytest.mark.parametrize(
    ("name", "code", "symbols"),
    [
        (
            "a.py",
            "X = 1\nclass A:\n  @d\n  async def m(s):\n    def inner(): y = 1\n",
            "X A A.m A.m.inner",
        ),
        (
            "a.js",
            "export const f = () => 1\nclass A { static m() {} #p = 1 }\n"
            "A.prototype.n = function () {}",
            "f A A.m A.#p A.n",
        ),
        (
            "a.ts",
            "namespace N { export interface I { m(): void } }\nenum E {A}\ntype T = 1",
            "N N.I N.I.m E T",
        ),
        ("a.tsx", "export default function App() { return <p/> }", "App"),
        (
            "a.go",
            "package p\ntype Server[T any] struct { addr string }\nfunc (s *Server[T]) Run() {}",
            "Server Server.addr Server.Run",
        ),
        (
            "a.rs",
            "mod m { struct S<T>(T); impl<T> Run for S<T> { fn run(&self) {} } }",
            "m m.S m.S.run",
        ),
        (
            "a.java",
            "class A { int n; A() {} class B { void m() {} void m(int a) {} } }",
            "A A.n A.A A.B A.B.m",
        ),
        (
            "a.c",
            "#define N 1\nstruct s { int a; };\nstatic char *name(void) { return 0; }",
            "N s s.a name",
        ),
        (
            "a.cpp",
            "namespace n { template <class T> void A<T>::run() {} A::~A() {} }",
            "n n.A.run n.A.~A",
        ),
        (
            "a.cs",
            "namespace N.M { class A { int P { get; } void Run() {} } }",
            "N.M N.M.A N.M.A.P N.M.A.Run",
        ),
        (
            "a.rb",
            "module M\n class A::B\n def self.make; end\n def ok?; end\n end\nend",
            "M M.A.B M.A.B.make M.A.B.ok?",
        ),
        (
            "a.php",
            "<?php class A { const C = 1; private $p; function run() {} }",
            "A A.C A.p A.run",
        ),
        ("a.kt", "class A {\n val p = 1\n fun run() {}\n}\nobject O", "A A.p A.run O"),
        ("a.swift", "struct A { init() {} }\nextension A { func run() {} }", "A A.init A.run"),
        ("deploy", "#!/usr/bin/env bash\nN=1\nfunction roll-out { :; }", "N roll-out"),
    ],
)
def test_symbols_are_written_with_dots_in_every_language(name, code, symbols):
    assert Source(name, code.encode()).list_symbols() == symbols.split()


@pytest.mark.parametrize(
    ("name", "symbol", "code", "old", "new"),
    [
        ("a.py", "f", "@cache(1)\ndef f(): pass\n", "1", "2"),
        ("a.rs", "f", "#[cfg(unix)]\nfn f() {}\n", "unix", "windows"),
        ("a.ts", "A.f", "class A { @Get('a')\n f() {} }\n", "'a'", "'b'"),
        ("a.java", "A.f", "class A { void f() {} int g; void f(int a) { g(1); } }\n", "1", "2"),
        ("a.go", "B", "package p\nconst (\nA = iota\nB\n)\n", "B", "C\nB"),
        ("a.go", "S.f", "package p\nfunc (s *S) f() {}\n", "*", ""),
        ("a.cc", "Sums.Wrap", "TEST(Sums, Wrap) { g(); }\n", "TEST", "TEST_F"),
        ("a.c", "f", "API_EXPORT int f(void) { return 1; }\n", "API_EXPORT", "API_HIDDEN"),
    ],
)
def test_decorators_overloads_and_receivers_are_part_of_a_symbol(name, symbol, code, old, new):
    anchor = builder.build_symbol_anchor(Source(name, code.encode()), symbol)
    assert (
        comparison.find_in_place(anchor, Source(name, code.replace(old, new).encode())).state
        == "changed"
    )


@pytest.mark.parametrize("ending", [b"\r\n", b"\r"])
def test_line_endings_and_a_byte_order_mark_change_nothing(ending):
    text = b"def f():\n    return '''a\n    b'''\n"
    for name in ("a.py", "a.txt"):
        before, after = (
            Source(name, text),
            Source(name, b"\xef\xbb\xbf" + text.replace(b"\n", ending)),
        )
        for anchor in (
            builder.build_file_anchor(before),
            builder.build_lines_anchor(before, (1, 2)),
        ):
            assert comparison.find_in_place(anchor, after).state == "fresh"


def test_lines_of_code_survive_rewrapping_but_not_a_change_of_block():
    code = "def f(a):\n    if a:\n        g()\n        send(a, 'now')\n"
    anchor = builder.build_lines_anchor(Source("a.py", code.encode()), (4, 4))
    wrapped = code.replace("a, 'now'", '\n            a,\n            "now",\n        ')
    found = comparison.find_in_place(anchor, Source("a.py", wrapped.encode()))
    assert (found.state, found.lines) == ("fresh", (4, 7))
    assert comparison.find_in_place(
        anchor, Source("a.py", code.replace("        send", "    send").encode())
    ).stale


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.py", "x = " + "(" * 5000 + "1" + ")" * 5000),
        ("a.js", "function f(){" * 2000 + "1" + "}" * 2000),
        ("a.c", "int f(){" + "if(a){" * 2000 + "g(1);" + "}" * 2001),
        ("a.json", "[" * 5000 + "1" + "]" * 5000),
        ("a.rb", 'a do "#{' * 1000 + "1"),
    ],
    ids=lambda value: value[:8],
)
def test_deep_nesting_is_read_without_recursion(name, text):
    before, after = (Source(name, one.encode()) for one in (text, text.replace("1", "2")))
    assert len(before.list_symbols()) <= 101
    assert comparison.find_in_place(builder.build_file_anchor(before), after).state == "changed"
