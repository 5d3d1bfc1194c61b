import pytest

CONTRACT = {
    "id",
    "kind",
    "type",
    "text",
    "tags",
    "scope",
    "source",
    "author",
    "agent",
    "session",
    "created",
    "updated",
}
CONTRACT |= {"commit", "branch", "waiting", "conflict", "pinned", "drift", "anchors"}


def test_a_memory_keeps_what_it_was_given_and_a_revision_keeps_the_rest(repo):
    flags = [
        "--type",
        "Decision",
        "--tag",
        "auth,#api",
        "--source",
        "RFC 7",
        "--pin",
        "--on",
        "README.md",
    ]
    first = repo.json(
        "remember",
        "-",
        *flags,
        stdin="\ufeffUse cookies\r\nfor sessions\r\n",
        env={"CAIRN_AGENT": "bot"},
    )
    assert first.keys() >= CONTRACT
    assert (first["text"], first["type"], first["tags"]) == (
        "Use cookies\nfor sessions",
        "decision",
        ["auth", "api"],
    )
    assert (first["author"], first["agent"], first["branch"]) == (
        "Test User <test@example.com>",
        "bot",
        "main",
    )
    second = repo.json("revise", first["id"], "Use tokens")
    kept = ("id", "type", "tags", "source", "pinned", "anchors", "created")
    assert [second[field] for field in kept] == [first[field] for field in kept]
    assert [event["text"] for event in repo.json("show", first["id"])["revisions"]] == [
        first["text"],
        "Use tokens",
    ]


def test_revise_with_nothing_given_opens_the_editor(repo):
    memory = repo.remember("Use cookies")
    assert (
        repo.json("revise", memory, env={"GIT_EDITOR": "echo Use tokens >"})["text"] == "Use tokens"
    )
    repo.cairn("revise", memory, env={"GIT_EDITOR": "false"}, code=1)


def test_the_same_memory_again_adds_nothing_and_a_near_one_is_named(repo):
    memory = repo.remember("Retry uploads three times before giving up")
    assert repo.remember("Retry uploads three times before giving up") == memory
    assert (
        f"similar to {memory}"
        in repo.cairn("remember", "Retry uploads four times before giving up").stderr
    )
    assert len(repo.texts()) == 2


def test_relations_show_from_both_ends(repo):
    old = repo.remember("Use REST")
    new = repo.remember("Use gRPC", "--relates", f"contradicts:{old[:6]}")
    assert [(one["direction"], one["id"]) for one in repo.json("show", old)["relations"]] == [
        ("in", new)
    ]
    assert f"contradicts {old}: Use REST" in repo.cairn("show", new).stdout


@pytest.mark.parametrize(
    ("args", "code", "said"),
    [
        (["  \n"], 3, "empty: there is no text"),
        (["x" * 32_001], 3, "size: the text is over"),
        (["x", "--type", "idea"], 2, "decision"),
        (["x", "--scope", "nowhere"], 1, "scope add"),
        (["x", "--commit", "nowhere"], 1, "not a commit"),
        (["x", "--commit", "HEAD", "--everywhere"], 2, "not both"),
        (["x", "--expires", "soon"], 2, "cannot read"),
        (["x", "--relates", "extends:ffff"], 4, "ffff"),
        (["x", "--on", "../outside"], 3, "outside the repository"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_explained_and_writes_nothing(repo, args, code, said):
    assert said in repo.cairn("remember", *args, code=code).stderr
    assert repo.git("for-each-ref", "refs/cairn") == ""


def test_an_ambiguous_id_lists_the_choices(repo):
    repo.cairn(
        "import", "-", stdin='{"id": "abcd01", "text": "One"}\n{"id": "abcd02", "text": "Two"}\n'
    )
    said = repo.cairn("show", "abcd", code=4).stderr
    assert "abcd01  One" in said and "abcd02  Two" in said
    assert repo.json("show", "ABCD02")["text"] == "Two"


def test_stored_text_cannot_drive_the_terminal(repo):
    memory = repo.remember(
        "red \x1b[31m title \x1b]0;x\x07 bidi \u202e csi \x9b2J", "--tag", "t\x1b[2J"
    )
    for args in (
        ["list"],
        ["recall", "red"],
        ["show", memory],
        ["log"],
        ["export"],
        ["list", "--json"],
    ):
        printed = repo.cairn(*args).stdout
        assert "red" in printed and not {"\x1b", "\x07", "\u202e", "\x9b"} & set(printed)
    assert "\x1b" not in repo.git("log", "--notes=cairn")


def test_filters_narrow_a_list(repo):
    repo.cairn("import", "-", stdin='{"text": "Old", "ts": "2020-05-01", "tags": ["Auth"]}\n')
    repo.cairn(
        "remember",
        "New",
        "--type",
        "rule",
        env={"CAIRN_AGENT": "codex", "GIT_AUTHOR_NAME": "Other"},
    )
    for flags in (
        ["--tag", "auth"],
        ["--until", "2021-01-01"],
        ["--author", "test user"],
        ["--type", "note"],
    ):
        assert repo.texts(*flags) == ["Old"]
    for flags in (["--agent", "codex"], ["--since", "3d"]):
        assert repo.texts(*flags) == ["New"]


def test_a_private_scope_starts_from_copies_and_never_enters_the_users_refs(repo):
    repo.remember("Cache for an hour", "--tag", "cache")
    repo.remember("Log as JSON")
    shared = repo.git("for-each-ref")
    assert repo.json("scope", "add", "Spike", "--from", "main", "--tag", "cache")["memories"] == 1
    repo.remember("Try a day", "--scope", "spike")
    assert repo.texts("--scope", "spike") == ["Cache for an hour", "Try a day"]
    assert repo.texts() == ["Cache for an hour", "Log as JSON", "Try a day"]
    assert {one["name"]: one["memories"] for one in repo.json("scope", "list")} == {
        "shared": 2,
        "personal": 0,
        "spike": 2,
    }
    repo.cairn("scope", "rm", "spike")
    assert repo.texts() == ["Cache for an hour", "Log as JSON"]
    assert repo.git("for-each-ref") == shared


def test_a_memory_can_move_from_a_private_scope_to_the_shared_one(repo):
    repo.cairn("scope", "add", "spike")
    memory = repo.remember("A rough draft", "--scope", "spike")
    repo.cairn("revise", memory, "It works", "--scope", "shared")
    assert [(one["text"], one["scope"]) for one in repo.json("list")] == [("It works", "shared")]
    assert repo.run("git", "grep", "rough", "refs/cairn/memories", code=1).stdout == ""


def test_a_sentence_may_start_with_a_dash(repo):
    memory = repo.remember("--force is banned here", "--source", "- a list", "--tag=a b")
    [found] = repo.json("recall", "--force push", "-k", "1")
    assert (found["id"], found["source"], found["tags"]) == (memory, "- a list", ["a b"])
    assert repo.json("revise", memory, "- one\n- two")["text"] == "- one\n- two"


def test_a_write_that_changes_nothing_visible_says_so(repo):
    written = repo.cairn("remember", "Too late", "--expires", "yesterday", "--json")
    assert "expired already" in written.stderr
    assert "was not forgotten" in repo.cairn("unforget", written.stdout.split('"')[3]).stderr
