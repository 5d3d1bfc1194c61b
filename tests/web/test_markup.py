import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from git_cairn.insights.graph import Edge
from git_cairn.records.entry import Entry, Row
from git_cairn.records.kinds import parse_record
from git_cairn.web import documents, listings, markup
from git_cairn.web.pages import chart

PIECES = [
    *"<>&\"'`*_#|-[]()!:/ \n",
    "```",
    "é",
    "def ",
    "word",
    "<b>",
    "&lt;",
    "    ",
    "1. ",
    "|:-|\n",
    "http://a",
]
texts = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)


def text_of(marked):
    return html.unescape(re.sub(r"<[^>]*>", "", marked))


@given(texts)
def test_a_document_gets_no_tag_but_those_of_layout(text):
    allowed = (
        r"/?(p|h[2-6]|ul|ol|li|blockquote|pre|code|table|thead|tbody|tr|th|td|em|strong|hr|br)"
    )
    allowed += r"|ol start=\"\d+\""
    assert [
        tag
        for tag in re.findall(r"<([^>]*)>", documents.render_markdown(text))
        if not re.fullmatch(allowed, tag)
    ] == []


@given(texts, st.sampled_from(["a.py", "a.ts", "a.rs", "a.sh", "notes.txt"]))
def test_colouring_keeps_every_line_as_it_is(text, path):
    assert [text_of(line.code) for line in listings.list_code(text, path)] == text.split("\n")


@given(texts, texts)
def test_a_rewording_holds_both_texts(before, after):
    marked = markup.render_rewording(after, before)
    assert text_of(re.sub(r"<del>[^<]*</del>", "", marked)) == after
    assert text_of(re.sub(r"<ins>[^<]*</ins>", "", marked)) == before


@pytest.mark.parametrize("path", ["a.py", "a.js", "a.go", "a.rs", "a.java", "a.c", "a.rb", "a.kt"])
def test_a_fragment_of_code_is_coloured(path):
    [line] = listings.list_code('return f("a", 12);', path)
    assert re.findall(r'class="(\w+)">([^<]*)', line.code) == [
        *(("keyword", "return"), ("string", "&#34;a&#34;"), ("number", "12"))
    ]


def test_an_excerpt_starts_near_the_word_that_was_asked_for():
    shown = markup.render_excerpt("filler " * 200 + "the <retries> end", "retr amp lt")
    assert shown.startswith("… ") and "&lt;<mark>retries</mark>&gt;" in shown


def test_topics_in_one_place_are_drawn_apart_and_a_relation_is_kept_in_sight():
    def members(topic):
        return [
            Entry(Row(0, "", None, None, parse_record({"id": f"{topic}-{n}"})))
            for n in range(200 - topic)
        ]

    groups = [chart.Group(topic, "label", None, members(topic), 0.5, 0.5) for topic in range(40)]
    drawn = chart.draw_chart(groups, [Edge("0-199", "39-150", "extends")], chosen=groups[39])
    assert len(drawn.islands) == chart.MAX_ISLANDS + 1 and len(drawn.bridges) == 1
    for one in drawn.islands:
        others = (other for other in drawn.islands if other is not one)
        assert all(
            abs(complex(one.x - other.x, one.y - other.y)) > one.radius + other.radius
            for other in others
        )


def test_comments_and_apostrophes_follow_the_language():
    def colours(text, path):
        return re.findall(r'class="(\w+)"', listings.list_code(text, path)[0].code)

    assert colours("a // b # c", "a.py") == ["comment"] and colours("a // b", "a.py") == []
    assert colours("&'a T // b", "a.rs") == ["comment"]


@given(texts)
def test_prose_shows_every_character_that_was_typed(text):
    for typed in (text, f"שלום {text}"):
        assert text_of(markup.render_prose(typed, "word")) == typed


@pytest.mark.parametrize("text", ["REV=`git rev-parse HEAD`", "area = a*b*c", "call __init__"])
def test_what_is_likelier_code_than_markdown_keeps_its_signs(text):
    assert text_of(documents.render_markdown(text)).strip() == text


@pytest.mark.parametrize(
    ("text", "direction"),
    [
        ("Redis משמש רק כמטמון", "rtl"),
        ("استخدم `git rebase --onto main` دائما", "rtl"),
        ("The greeting is שלום in that locale", "ltr"),
    ],
)
def test_text_runs_the_way_of_most_of_its_words(text, direction):
    assert f'dir="{direction}"' in markup.render_prose(text)
    assert f'<ul dir="{direction}">' in documents.render_markdown(f"- {text}")
