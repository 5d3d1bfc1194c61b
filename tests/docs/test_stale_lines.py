import pytest

from git_cairn.errors import DRIFT_FOUND

CODE = {
    "src/upload.py": "def send_batch(data):\n    return post(data)\n\nclass Gateway:\n    pass\n",
    "src/legacy/ftp.py": "def connect():\n    return 'tox'\n",
}
RULES = """\
# Rules
Call `send_batch()` for uploads, never `requests_toolbelt`.
The old client is in src/legacy/ftp.py, with the rest of `src/legacy/`.
`Gateway` is in [upload.py](src/upload.py). See https://example.com/src/legacy/ftp.py.
One day there will be a `src/future.py`. Run `tox`, and use `connect`.
"""


def list_stale(repo, *flags):
    lines = repo.json("drift", "--docs", *flags)
    return [(line["path"], line["line"], line["name"], line["commit"]) for line in lines]


def rename_function(repo):
    repo.write({"src/upload.py": CODE["src/upload.py"].replace("send_batch", "send_batches")})


@pytest.mark.parametrize("rules", [RULES, "\ufeff" + RULES.replace("\n", "\r\n")])
def test_a_line_is_stale_only_if_its_name_was_there_and_is_gone(repo, rules):
    repo.commit("add", {**CODE, "CLAUDE.md": rules})
    assert repo.cairn("drift", "--docs", "--exit-code").stdout == ""
    rename_function(repo)
    renamed = repo.commit("rename")
    repo.git("rm", "-rq", "src/legacy")
    removed = repo.commit("remove")
    repo.commit("later", {"src/other.py": "# It replaces send_batch.\n", "NEWS.md": "send_batch"})
    assert list_stale(repo) == [
        ("CLAUDE.md", 2, "send_batch", renamed),
        ("CLAUDE.md", 3, "src/legacy/", removed),
        ("CLAUDE.md", 3, "src/legacy/ftp.py", removed),
        ("CLAUDE.md", 5, "connect", removed),
    ]
    shown = repo.cairn("drift", "--docs", "--exit-code", code=DRIFT_FOUND).stdout
    assert f"CLAUDE.md:2 names send_batch, which was removed in {renamed[:9]}" in shown
    only_the_rename = [("CLAUDE.md", 2, "send_batch", renamed)]
    assert list_stale(repo, "--at", renamed) == list_stale(repo, f"{renamed}^!") == only_the_rename


def test_a_line_that_was_written_after_the_removal_is_not_stale(repo):
    repo.commit("add", CODE)
    rename_function(repo)
    repo.commit("rename", {"AGENTS.md": "`send_batch` is now `send_batches`.\n"})
    assert list_stale(repo) == list_stale(repo, "HEAD^!") == []


@pytest.mark.parametrize("form", ["{}\n", "\ufeff{}\r\n", "Reformats\n\n{} # bullets\n1234abc\n"])
def test_a_listed_reformat_does_not_make_a_stale_line_new(repo, form):
    repo.commit("add", {**CODE, "AGENTS.md": "* Call `send_batch()` for uploads.\n"})
    rename_function(repo)
    renamed = repo.commit("rename")
    reformat = repo.commit("reformat", {"AGENTS.md": "- Call `send_batch()` for uploads.\n"})
    assert list_stale(repo) == []
    repo.write({".git-blame-ignore-revs": form.format(reformat)})
    assert list_stale(repo) == [("AGENTS.md", 1, "send_batch", renamed)]


def test_a_doc_in_utf_16_is_not_passed_in_silence(repo):
    repo.commit("add", {**CODE, "CLAUDE.md": RULES.encode("utf-16"), "AGENTS.md": RULES})
    said = repo.cairn("drift", "--docs").stderr
    assert "CLAUDE.md was not checked, since it is not UTF-8 text" in said
    assert "AGENTS.md" not in said


def test_a_symbol_that_moved_is_followed_to_the_commit_that_removed_it(repo):
    repo.commit("add", {**CODE, "AGENTS.md": "Use `Gateway`.\n"})
    repo.commit("move", {"src/upload.py": "", "src/net.py": "class Gateway:\n    pass\n"})
    assert list_stale(repo) == []
    removed = repo.commit("remove", {"src/net.py": "# Gateway was here.\n"})
    repo.commit("tidy", {"src/net.py": ""})
    assert list_stale(repo) == [("AGENTS.md", 1, "Gateway", removed)]


def test_added_docs_count_and_a_change_that_is_not_committed_has_no_commit(repo):
    repo.commit("add", {**CODE, "docs/guide.md": "Call `upload.send_batch`.\n"})
    rename_function(repo)
    assert list_stale(repo) == []
    repo.cairn("doc", "add", "docs")
    expected = [("docs/guide.md", 1, "upload.send_batch", None)]
    assert (list_stale(repo), list_stale(repo, "--staged")) == (expected, [])
    repo.git("add", "-A")
    assert list_stale(repo, "--staged") == expected
    assert list_stale(repo, "--path", "src") == []


def test_init_counts_stale_lines_and_suggests_the_command(repo):
    repo.commit("add", {**CODE, "CLAUDE.md": RULES})
    rename_function(repo)
    repo.commit("rename")
    shown = repo.cairn("init", "--no-model").stdout
    assert "stale: 1 line" in shown and shown.endswith("Try: git cairn drift --docs\n")


def test_the_pre_commit_hook_speaks_though_there_is_no_memory_and_no_message_says_much(repo):
    repo.commit("add", {**CODE, "CLAUDE.md": RULES})
    repo.cairn("init", "--no-model")
    rename_function(repo)
    said = repo.run("git", "commit", "-qam", "rename").stderr
    assert said == "cairn: this commit removes send_batch, which CLAUDE.md:2 still names\n"
