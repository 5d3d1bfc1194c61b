import pytest

from git_cairn.agents.dialect import ToolUse
from git_cairn.context.touches import END_OF_FILE, Edit, list_touches

HUNDRED_LINES = "".join(f"line {number};\n" for number in range(1, 101))


@pytest.fixture
def touch(box):
    """Returns what a call does to `a.py`, which holds the given text."""

    def make(name, arguments, text=HUNDRED_LINES, output=None, is_done=True):
        box.write({"a.py": text, "b.py": text})
        root = str(box.path.resolve())
        return list_touches(ToolUse(name, arguments, output), root, root, is_done=is_done)[0]

    return make


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        (
            "apply_patch",
            {"command": "*** Begin Patch\n*** Update File: a.py\n*** Delete File: b c.py\n"},
            ["a.py", "b c.py"],
        ),
        ("Bash", {"command": "cd src && nl -ba b.py | head -5"}, ["src/b.py"]),
        ("Bash", {"command": "echo x >> a.py"}, ["a.py"]),
        ("Bash", {"command": "git rm gone.py"}, ["gone.py"]),
        ("Bash", {"command": "pytest a.py"}, []),
        ("Bash", {"command": "cat 'unclosed a.py"}, []),
        ("Read", {"file_path": "../outside.py"}, []),
        ("Grep", {"pattern": "x", "path": "src"}, []),
        ("replace_file_content", {"TargetFile": '"a.py"'}, ["a.py"]),
        ("Read", ["not", "an", "object"], []),
    ],
)
def test_the_files_that_a_tool_touched_are_read_from_its_arguments(box, name, arguments, expected):
    box.write({"work/a.py": "", "work/src/b.py": "", "outside.py": ""})
    root = str((box.path / "work").resolve())
    touches = list_touches(ToolUse(name, arguments, None), root, root)
    assert [touch.path for touch in touches] == expected


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("Read", {}, None),
        ("Read", {"offset": 10, "limit": 5}, ((10, 14),)),
        ("Read", {"offset": "10", "limit": 5.0}, ((10, 14),)),
        ("Read", {"offset": 10}, ((10, END_OF_FILE),)),
        ("Read", {"offset": 0, "limit": 5}, ((1, 5),)),
        ("Read", {"offset": [], "limit": -3}, None),
        ("read_file", {"offset": 10, "limit": 5}, ((11, 15),)),
        ("read_file", {"start_line": 10, "end_line": 20}, ((10, 20),)),
        ("view", {"view_range": [10, -1]}, ((10, END_OF_FILE),)),
        ("view_file", {"StartLine": 10, "EndLine": 20}, ((10, 20),)),
    ],
)
def test_a_read_gives_its_lines_in_each_hosts_words(touch, name, arguments, expected):
    read = touch(name, {"file_path": "a.py", **arguments})
    assert (read.is_edit, read.lines) == (False, expected)


@pytest.mark.posix
@pytest.mark.parametrize(
    "command",
    [
        "sed -n '10,20p' a.py",
        "sed -n -e 10,12p -e '30,$p' a.py",
        "sed -n '5p;40,50p' a.py",
        "sed 7q a.py",
        "head a.py",
        "head -n 30 a.py | tail -5",
        "head -25 a.py",
        "tail -n +95 a.py",
        "tail -n3 a.py",
        "nl -ba a.py | sed -n '40,44p'",
        "cat a.py | awk 'NR>=7 && NR<12'",
        "awk 'NR==3,NR==6' a.py",
        "sed -n 1,2p a.py && sed -n 8,9p a.py",
        "ls\nsed -n 8,9p a.py 2>/dev/null",
    ],
)
def test_a_command_gives_the_lines_that_it_really_prints(box, touch, command):
    ranges = touch("Bash", {"command": command}).lines
    printed = box.run("sh", "-c", command).stdout
    expected = [number for number in range(1, 101) if f"line {number};" in printed]
    assert [number for first, last in ranges for number in range(first, last + 1)] == expected


@pytest.mark.parametrize(
    ("command", "output", "expected"),
    [
        ("cat a.py", "", None),
        ("sed -n '1,500p' a.py", "", None),
        ("sed -n '/def/,/end/p' a.py", "", None),
        ("sed -n '10,+2p' a.py", "", ((10, 12),)),
        ("bat -r 10:12 a.py", "", ((10, 12),)),
        ("Get-Content a.py | Select-Object -Skip 9 -First 3", "", ((10, 12),)),
        ("rg -n -A1 x a.py", "7:x\n8-y\n--\n30:x", ((7, 8), (30, 30))),
        ("grep -n x a.py b.py", "a.py:7:x\nb.py:9:x", ((7, 7),)),
        ("grep x a.py", "x", None),
    ],
)
def test_other_commands_give_their_lines_or_the_whole_file(touch, command, output, expected):
    assert touch("Bash", {"command": command}, output={"stdout": output}).lines == expected


@pytest.mark.parametrize("command", ["sed -i 's/a/b/' a.py", "echo x > a.py", "ls | tee a.py"])
def test_a_command_that_writes_is_an_edit_of_the_whole_file(touch, command):
    edit = touch("Bash", {"command": command})
    assert (edit.is_edit, edit.lines) == (True, None)


OLD, NEW = "line 49;\nline 50;\nline 51;", "line 49;\nfirst\nsecond\nline 51;"
PATCH = (
    "*** Begin Patch\n*** Update File: a.py\n@@\n line 49;\n-line 50;\n+first\n+second\n line 51;\n"
)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("Edit", {"file_path": "a.py", "old_string": OLD, "new_string": NEW}),
        ("MultiEdit", {"file_path": "a.py", "edits": [{"old_string": OLD, "new_string": NEW}]}),
        ("edit", {"path": "a.py", "old_str": OLD, "new_str": NEW}),
        ("edit", {"filePath": "a.py", "oldString": OLD, "newString": NEW}),
        (
            "replace_file_content",
            {"TargetFile": "a.py", "TargetContent": OLD, "ReplacementContent": NEW},
        ),
        ("apply_patch", {"command": PATCH + "*** End Patch\n"}),
        ("Bash", {"command": f"apply_patch <<'EOF'\n{PATCH}*** End Patch\nEOF\n"}),
    ],
)
def test_an_edit_gives_its_texts_and_only_the_lines_that_change(touch, name, arguments, line_end):
    before = touch(name, arguments, HUNDRED_LINES.replace("\n", line_end), is_done=False)
    after = touch(name, arguments, HUNDRED_LINES.replace(OLD, NEW).replace("\n", line_end))
    assert before.edits == after.edits == (Edit(OLD, NEW),)
    assert (before.lines, after.lines) == (((50, 50),), ((50, 51),))


def test_the_original_file_places_a_deletion_and_a_rewrite(touch):
    shorter = HUNDRED_LINES.replace("line 50;\n", "")
    deletion = {"file_path": "a.py", "old_string": "line 50;\n", "new_string": ""}
    reported = {"originalFile": HUNDRED_LINES}
    assert touch("Edit", deletion, shorter).lines == ()
    assert touch("Edit", deletion, shorter, reported).lines == ((49, 49),)
    rewrite = {"file_path": "a.py", "content": shorter}
    assert touch("Write", rewrite, is_done=False).lines == ((50, 50),)
    assert touch("Write", rewrite, shorter).lines is None
