"""What the pages say and where they lead, read from their HTML."""

import html
import json
import re
from html.parser import HTMLParser

import pytest

from git_cairn.web import wording
from tests.web import sample
from tests.web.serving import ok

pytestmark = pytest.mark.slow


def fetch(api, address):
    answer = api.get(address, follow_redirects=True)
    assert answer.status_code == 200, answer.text
    return answer.text


def main_of(api, address):
    return re.search(r"<main.*</main>", fetch(api, address), re.DOTALL)[0]


def words_of(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())


def links_of(markup):
    return [html.unescape(link) for link in re.findall(r'<a [^>]*href="(/[^"]*)"', markup)]


class Forms(HTMLParser):
    """The route of each form that writes, with the names of all that it can send."""

    def __init__(self, page):
        super().__init__()
        self.found = {}
        self.names = set()
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        if tag == "form":
            self.names = set(json.loads(attributes.get("data-fixed", "{}")))
            if "data-api" in attributes:
                self.found[attributes["data-api"]] = self.names
        elif tag in ("input", "select", "textarea") and "name" in attributes:
            self.names.add(attributes["name"])


def crawl(api):
    """Every page that links lead to from the first, but for other days and further searches."""
    pages, pending = {}, ["/", "/capture"]
    while pending:
        address = pending.pop().partition("#")[0]
        if address not in pages and not address.startswith(("/?", "/openapi")):
            pages[address] = fetch(api, address)
            pending += links_of(pages[address])
    return pages


def test_no_link_is_dead_and_every_form_fits_its_route_and_carries_a_version(ids, api):
    ok(api.post("/api/docs", json={"text": "# Pasted\n\nText"}), 201)
    ok(
        api.post("/api/memories", json={"text": "Tabs", "relates": [f"contradicts:{ids['rule']}"]}),
        201,
    )
    pages = crawl(api)
    assert {address.split("/")[1].partition("?")[0] for address in pages} >= {"files", "commits"}
    document = ok(api.get("/openapi.json"))
    forms = {line: names for page in pages.values() for line, names in Forms(page).found.items()}
    assert len(forms) > 25
    for line, names in forms.items():
        method, path = line.lower().split()
        [route] = [
            methods[method]
            for template, methods in document["paths"].items()
            if method in methods and re.fullmatch(template.replace("{id}", "[^/]+"), path)
        ]
        accepted = {parameter["name"] for parameter in route.get("parameters", ())}
        for model in re.findall(r"schemas/(\w+)", json.dumps(route.get("requestBody"))):
            accepted |= document["components"]["schemas"][model]["properties"].keys()
        assert names <= accepted, line
        assert accepted & {"version", "versions"} <= names, line


def test_with_a_branch_picked_every_link_keeps_it_and_nothing_can_be_changed(repo, ids, api):
    repo.git("switch", "-qc", "feature")
    repo.commit()
    repo.cairn("revise", ids["rule"], "On the branch, charges carry no key")
    repo.git("switch", "-q", "main")
    address = f"/memories/{ids['rule']}?at=feature"
    for listing in ("/", "/timeline", "/map"):
        links = links_of(main_of(api, f"{listing}?at=feature"))
        assert address in links
        assert [link for link in links if "at=feature" not in link] == []
    page = main_of(api, address)
    assert "carry no key" in words_of(re.search(r'<p class="typed lead.*?</p>', page)[0])
    assert Forms(page).found == {}
    assert "/timeline?at=feature" in links_of(fetch(api, address))
    assert Forms(main_of(api, f"/memories/{ids['rule']}")).found


def test_a_sessions_page_has_its_summary_and_links_whatever_it_names(repo, ids, api):
    commit = repo.git("rev-parse", "HEAD")
    summary = (
        f"See {ids['rule']}, auth/tokens.py, {commit[:8]} and [#2], not abcdef0 or no/such.py."
    )
    ok(api.post(f"/api/sessions/{ids['session']}/close", json={"summary": summary}))
    page = main_of(api, f"/sessions/{ids['session']}")
    closing = re.search(r'class="card closing".*?</section>', page)[0]
    assert summary in words_of(closing)
    assert links_of(closing) == [
        f"/memories/{ids['rule']}",
        "/files?path=auth/tokens.py",
        f"/commits/{commit}",
        f"/sessions/{ids['session']}?frame=2#frame-2",
    ]


def test_verdicts_and_commits_are_shown_where_they_matter(repo, ids, api):
    body = "Cache tokens\n\nSigning is slow, because the key lives in a hardware module."
    tried = repo.commit(
        body, {"auth/tokens.py": sample.TOKENS.replace("15", "60") + "CACHE = {}\n"}
    )
    repo.git("revert", "--no-edit", "HEAD")
    reason = ok(api.get(f"/api/memories/{ids['token']}"))["reason"].replace("`", "")
    for address in (
        "/stale",
        f"/memories/{ids['token']}",
        "/?q=tokens",
        "/files?path=auth/tokens.py",
    ):
        assert reason in words_of(main_of(api, address)), address
    for address in ("/?q=hardware+module", "/?kind=commit", "/files?path=auth/tokens.py"):
        assert f"/commits/{tried}" in links_of(main_of(api, address)), address
    assert "tried and reverted" in words_of(main_of(api, f"/commits/{tried}"))
    assert [hit["id"] for hit in ok(api.get("/api/search?q=hardware&kind=commit"))] == [tried]
    assert ok(api.get("/api/search?q=hardware")) == []


def test_history_and_the_timeline_say_what_changed_and_who_confirmed(ids, api):
    path = f"/api/memories/{ids['token']}"
    ok(api.post(f"{path}/confirm"))
    labels = {"tags": ["jwt"], "on": ["README.md"], "relates": [f"extends:{ids['rule']}"]}
    ok(api.patch(path, json=labels))
    history = words_of(main_of(api, f"/memories/{ids['token']}")).lower()
    for phrase in (
        "confirmed by test user",
        "added the tag jwt, removed the tag auth",
        "added the anchor readme.md, removed the anchor auth/tokens.py::issue",
        f"added the relation extends {ids['rule']}",
    ):
        assert phrase in history

    decisions = ok(api.get("/api/timeline?type=decision"))
    assert {moment["type"] for moment in decisions} == {"decision"}
    assert [moment["text"] for moment in decisions if moment["since"] == "revised"] == [
        sample.STALE.replace("three times", "twice")
    ]
    page = words_of(main_of(api, "/timeline?type=decision"))
    assert "since revised" in page and "Refunds" not in page


def test_what_was_forgotten_can_be_searched_and_is_marked_where_it_is_linked(ids, api):
    ok(api.delete(f"/api/memories/{ids['refund']}"))
    assert "tick “Forgotten”" in words_of(main_of(api, "/?q=decided"))
    assert f"/memories/{ids['refund']}" in links_of(main_of(api, "/?q=refunds&forgotten=true"))
    for address in (
        "/tasks",
        f"/memories/{ids['task']}",
        f"/picker/chosen?relates=related:{ids['refund']}",
    ):
        assert ">forgotten</span>" in fetch(api, address), address


def test_health_gives_a_remedy_and_a_link_for_each_trouble(repo, origin, api):
    repo.cairn("init", "--no-hooks", "--no-model")
    ids = sample.fill(repo)
    for branch in ("one", "two"):
        repo.git("switch", "-qc", branch, "main")
        repo.commit(branch)
        repo.cairn("revise", ids["rule"], f"Wording {branch}")
    repo.git("merge", "-q", "--no-edit", "one")
    checks = re.findall(r'<li><span class="flag warn".*?</li>', main_of(api, "/health"), re.DOTALL)
    pages = {link: words_of(main_of(api, link)) for check in checks for link in links_of(check)}
    assert "Access tokens" in pages["/stale"] and "Refunds are" in pages["/health/unpublished"]
    assert (
        "Wording one" in pages["/tidy?conflicts=1"] and "Wording two" in pages["/tidy?conflicts=1"]
    )

    rival = ok(api.get(f"/api/memories/{ids['rule']}"))["conflicts"][0]
    chosen = ok(api.post(f"/api/memories/{ids['rule']}/revert", json={"to": rival["version"]}))
    assert (chosen["text"], chosen["conflict"]) == (rival["text"], False)


def test_health_warns_of_a_missing_model_unless_it_was_declined(repo, api, monkeypatch):
    monkeypatch.delenv("CAIRN_MODEL")
    assert "warnmodel" in words_of(main_of(api, "/health"))
    repo.cairn("init", "--no-hooks", "--no-model")
    assert "okmodel none, by choice" in words_of(main_of(api, "/health"))


def test_a_doc_is_laid_out_whole_and_without_its_front_matter(api):
    code = "".join(f"# step {n}\n\nrun({n})\n" for n in range(300))
    table = "a | b\n--|--\n" + "".join(f"row {n} | {'x' * 30}\n" for n in range(200))
    text = f"---\nowner: ops\n---\n# Guide\n\n```\n{code}```\n\n## Table\n\n{table}"
    doc = ok(api.post("/api/docs", json={"text": text}), 201)
    outline = ok(api.get(f"/api/docs/{doc['id']}"))["outline"]
    page = main_of(api, f"/documents/{doc['id']}")
    article = re.search(r"<article.*</article>", page, re.DOTALL)[0]
    assert re.findall(r"<pre><code>(.*?)</code>", article, re.DOTALL) == [code]
    assert (article.count("<table"), article.count("<tr"), article.count("<h")) == (1, 201, 1)
    assert "owner" not in article and "<dt>owner</dt>" in page
    assert len(outline) > 5 and all(f'id="part-{part["id"]}"' in article for part in outline)


def test_a_long_question_and_a_handoffs_long_lists_are_shown_whole(repo, api):
    goal = "Should we " + "really " * 100 + "shard?"
    started = ok(api.post("/api/thinking", json={"goal": goal}), 201)
    assert goal in words_of(main_of(api, f"/thinking/{started['id']}"))
    handoff = ok(api.post("/api/handoffs", json={"text": sample.HANDOFF}), 201)
    for n in range(14):
        repo.commit(f"Step {n}.")
    page = words_of(main_of(api, f"/handoffs/{handoff['id']}"))
    assert "and 4 more" in page and all(f"Step {n}." in page for n in range(14))


def test_a_message_names_a_field_where_the_command_line_names_a_flag():
    message = "choose one with --scope NAME, or run `git cairn list --stranded`"
    assert (
        wording.rephrase(message) == "choose one with “Scope”, or run `git cairn list --stranded`"
    )
