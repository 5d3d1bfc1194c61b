from html import unescape

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from git_cairn import when
from git_cairn.memories.forget import forget
from git_cairn.records.changes import Change
from git_cairn.review import comment, markdown
from git_cairn.review.report import build_review as reviewed
from git_cairn.store import placement
from git_cairn.store.ledger.locations import SESSIONS
from git_cairn.text import one_line
from tests.handoffs.desk import document, keep, opened, save
from tests.review import project
from tests.schemas import records_in

GITHUB = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [
    *(
        "<img src=x>",
        "</blockquote>",
        "<!--",
        "![a](b)",
        "[a]: b",
        "# ",
        "===",
        "---",
        "- ",
        "1. ",
        "12) ",
        "> ",
        "|",
    ),
    *(
        "`",
        "```",
        "~~~",
        "*",
        "_",
        "\\",
        "&#64;",
        "&",
        "@team",
        "#12",
        "GH-3",
        ":octocat:",
        "$x$",
        "[!NOTE]",
    ),
    *(
        "https://a.example/b",
        "www.a.example",
        "word",
        "snake_case",
        " ",
        "    ",
        "\n",
        "\r",
        "\n\n",
        "\x1b[31m",
    ),
]


def review(repo, typed="main"):
    with opened(repo) as store:
        return reviewed(store, typed)


def ids(found):
    return {
        name: [one["id"] for one in items]
        for name, items in found.items()
        if isinstance(items, list) and items
    }


@pytest.fixture
def known(repo):
    made = project.start(repo)
    project.branch(repo, made)
    return made


def test_it_shows_what_the_branch_bears_on_in_every_format(repo, known):
    found = repo.json("review", "main")
    expected = {
        name + "s" * (name == "handoff"): [one] for name, one in known.items() if name != "apart"
    }
    assert ids(found) == {**expected, "outdated": [known["stale"]]}
    assert found["stale"][0]["changes"][0]["diff"][-1].endswith("retries=3)")
    assert (found["revised"][0]["previous"], found["forgotten"][0]["why"]) == (
        "Deploys happen on Mondays.",
        "Sales have their own now",
    )
    for form in ("text", "markdown"):
        shown = repo.cairn("review", "main", "--format", form, "--exit-code", code=6).stdout
        places = [
            shown.find(known[name])
            for name in ("stale", "added", "revised", "forgotten", "related", "handoff")
        ]
        assert places[0] > 0 and places == sorted(places) and known["apart"] not in shown
        assert all(
            part in shown
            for part in (project.ONCE, "Test User", "retries=3", "Sales have their own now")
        )
    assert repo.cairn("review", "HEAD", "--format", "markdown", "--exit-code").stdout == ""
    assert "not a commit" in repo.cairn("review", "nowhere", code=1).stderr


def test_what_the_base_did_meanwhile_counts_only_where_the_branch_makes_it_stale(repo, known):
    repo.git("switch", "-q", "main")
    repo.commit("Raise the limit", {"lib/other.py": "LIMIT = 2\n"})
    later = keep(repo, "One retry is the contract.", on=["src/gateway.py::refresh"])
    save(repo, document("Main's"))
    for typed in ("main..changes", "main...changes"):
        found = ids(review(repo, typed).as_json())
        assert (found["stale"], found["added"]) == ([later, known["stale"]], [known["added"]])
        assert found["handoffs"] == [known["handoff"]]


def test_what_was_written_everywhere_is_shown_for_the_branch_that_wrote_it(repo, known):
    rule = keep(repo, "Never deploy on Fridays.", type="rule", everywhere=True)
    with opened(repo) as store:
        forget(store, [known["apart"]], everywhere=True)
    repo.git("switch", "-qc", "other", "main")
    repo.commit("Something else")
    others = keep(repo, "Another branch's rule.", everywhere=True)
    assert ids(review(repo).as_json()) == {"added": [others]}
    repo.git("switch", "-q", "--detach", "changes")
    found = ids(review(repo).as_json())
    assert (found["added"], found["forgotten"]) == (
        [known["added"], rule],
        [known["forgotten"], known["apart"]],
    )
    assert "changes" not in str(
        next(one for one in records_in(repo, "refs/cairn/memories") if one.get("id") == rule)
    )

    later = dict.fromkeys(
        ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), when.format_shown(when.now(3600))
    )
    repo.git("switch", "-qC", "other", "main")
    for subject in ("The new base", "The name is used again"):
        repo.git("commit", "-q", "--allow-empty", "-m", subject, env=later)
    assert review(repo, "HEAD^!").is_empty


def test_a_range_may_name_one_commit_as_git_does(repo, known):
    for typed in ("HEAD~^!", "HEAD~^-", "HEAD~^-1"):
        assert review(repo, typed) == review(repo, "main..HEAD~")


def test_nothing_private_waiting_or_withdrawn_is_shown(repo, known):
    repo.cairn("scope", "add", "mine")
    before = ids(review(repo).as_json())
    keep(repo, "Private and new", scope="mine", on=["src/gateway.py"])
    keep(repo, "Private and stale", scope="mine", on=["src/gateway.py::refresh"], commit="main")
    keep(repo, "Personal", scope="personal")
    save(repo, document("Private"), task="P", private=True)
    withdrawn = keep(repo, "Withdrawn")
    with opened(repo) as store:
        forget(store, [withdrawn])
        for scope in ("shared", "private"):
            fields = {
                "id": f"codex:{scope}",
                "scope": scope,
                "supersedes": [],
                "created": when.now(),
                "agent": "codex",
            }
            digest = {
                **fields,
                "title": "Retry work",
                "text": "Digest",
                "summary": "Three retries pass.",
            }
            placement.write(
                store, [Change("session", digest)], placement.place_at_head(store), SESSIONS
            )
    repo.write({"NOTES": "Uncommitted\n"})
    keep(repo, "Waiting")
    found = review(repo)
    assert ids(found.as_json()) == {**before, "sessions": ["codex:shared"]}
    assert "> Three retries pass." in comment.render_comment(found)


def test_related_memories_come_closest_first(repo):
    code = "".join(f"def f{n}():\n    return {n}\n\n\n" for n in range(30))
    repo.commit("Add it", {"src/a b.py": code, "src/notes.py": "X = 1\n"})
    places = [
        "src/a b.py::f0",
        "src/notes.py",
        "src/a b.py::f1",
        "src/a b.py::f3",
        "src/a b.py::f29",
        "src",
    ]
    wanted = [keep(repo, f"About {place}", on=[place]) for place in places]
    keep(repo, "About everything", on=["."])
    repo.git("switch", "-qc", "changes")
    repo.commit(
        "Comment",
        {
            "src/a b.py": code.replace("return 0", "return 0  # why"),
            "src/notes.py": "X = 1  # why\n",
        },
    )
    assert ids(review(repo).as_json()) == {"related": wanted}


def test_the_comment_fits_and_says_what_it_left_out(repo, known):
    found = review(repo)
    long = found.added[0]._replace(row=found.added[0].row.with_fields(text="😀<" * 900))
    large = found._replace(
        affected=found.affected * 900, added=[long] * 50, related=found.related * 30
    )
    for size in (1_000, 5_000, comment.MAX_SIZE):
        text = comment.render_comment(large, size)
        assert size / 2 < len(text.encode()) <= size
        assert f"Left out for size: {900 - text.count(known['stale'])} outdated, " in text
    assert all(one in text for name, one in known.items() if name != "apart")


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
@example("`a``<b>` https://a.example/b`c`")
@example("@teamGH-3")
@example("見GH-3 _GH-3")
def test_any_text_stays_text(text):
    allowed = {"blockquote", "paragraph", "inline", "text", "softbreak", "code_inline"}
    for shown in (
        markdown.format_quote(text, 1000),
        f"By {markdown.format_inline(text)}",
        f"On {markdown.format_code(text)}",
    ):
        blocks = GITHUB.parse(shown)
        tokens = [*blocks, *(child for block in blocks for child in block.children or ())]
        kinds = {
            one.type.removesuffix("_open").removesuffix("_close")
            for one in tokens
            if one.content not in ("<code>", "</code>")
        }
        assert kinds <= allowed, shown
        words = "".join(one.content if one.type == "text" else " " for one in tokens)
        assert not any(
            live in words for live in ("@team", "#12", "GH-3", ":octocat:", "://", "www.")
        ), shown
    [fence] = GITHUB.parse(markdown.format_fence(text.split("\n"), "diff"))
    assert fence.type == "fence"
    read = unescape(
        markdown.format_inline(text).replace("<code>", "").replace("</code>", "")
    ).replace("\u200b", "")
    assert (
        read.replace("`", "").replace(" ", "") == one_line(text).replace("`", "").replace(" ", "")
        or "&" in text
    )


def test_ordinary_words_are_left_as_they_are():
    text = "Call `retry(n)` twice: snake_case, 3.5 s (see src/a.py) isn't 100% right!"
    assert markdown.format_inline(text) == text
