import re
from urllib.parse import unquote

from playwright.sync_api import expect

from git_cairn.records.session import Frame
from git_cairn.sessions.imports import writer
from git_cairn.store.store import Store
from git_cairn.transcripts.frames import Conversation
from tests.web import sample
from tests.web.serving import KEY, ok

expect.set_options(timeout=30_000)
LISTS = "/ /inbox /timeline /map /stale /tidy /health /handoffs /trail"
LISTS += " /sessions /tasks /documents /thinking /docs"
HOSTILE = "</textarea></title>\"'><img src=x onerror=alert(1) class=planted>"


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def memory(api, memory_id):
    return ok(api.get(f"/api/memories/{memory_id}"))


def test_the_key_leaves_the_address_and_a_stranger_is_asked_for_it(browser, api, page):
    assert KEY not in page.url
    with browser.new_context(base_url=str(api.base_url)) as context:
        other = context.new_page()
        assert other.goto("/tasks").status == 401
        for typed, shown in (("wrong", "not this server's key"), (KEY, "Nothing to do")):
            other.get_by_label("Key", exact=True).fill(typed)
            press(other, "Enter")
            expect(other.locator("main")).to_contain_text(shown)


def test_search_follows_typing_filters_and_the_branch(repo, ids, page):
    repo.git("switch", "-qc", "feature")
    repo.commit()
    repo.remember("Refunds will be retried by the worker")
    repo.git("switch", "-q", "main")
    page.goto("/")
    rows = page.locator(".row")
    page.get_by_role("searchbox").press_sequentially("idempot")
    expect(rows).to_have_count(2)
    expect(page.locator("mark").first).to_have_text("idempotency")
    page.locator("#search [name=type]").select_option("rule")
    expect(rows).to_have_count(1)

    page.locator("#search [name=type]").select_option("note")
    page.get_by_role("searchbox").fill("refunds")
    expect(page.locator(".empty")).to_contain_text("written on feature")
    page.get_by_label("Branch", exact=True).select_option("feature")
    expect(page).to_have_url(re.compile("at=feature"))
    page.reload()
    expect(rows).to_have_text([re.compile("by the worker")])
    page.get_by_role("searchbox").press("ArrowDown")
    press(page, "Enter")
    expect(page.locator("article")).to_contain_text("This work tree does not see it")


def test_the_stale_queue_is_cleared_by_keyboard_alone(ids, api, page):
    press(page, "Escape g q")
    cards = page.locator("article.card")
    expect(page.locator("#stale-count")).to_have_text("2")
    expect(cards.first.locator(".added").first).to_contain_text("range(5)")
    expect(cards.first).to_contain_text("Retry charges that are rate limited")
    page.wait_for_load_state()

    press(page, "j j f")
    page.keyboard.type("It is an hour now")
    press(page, "Enter")
    expect(page.locator("#toast")).to_contain_text("Forgotten")
    assert memory(api, ids["token"])["revisions"][-1]["why"] == "It is an hour now"
    press(page, "u")
    expect(cards).to_have_count(2)

    expect(cards.first).to_be_focused()
    press(page, "c")
    expect(cards).to_have_count(1)
    press(page, "e ControlOrMeta+a")
    page.keyboard.type("Access tokens last an hour.")
    press(page, "Control+Enter")
    expect(page.locator("main")).to_contain_text("Nothing is stale")
    expect(page.locator("#stale-count")).to_be_empty()
    assert memory(api, ids["charge"])["text"] == sample.STALE
    revised = memory(api, ids["token"])
    assert (revised["text"], revised["drift"], revised["tags"]) == (
        "Access tokens last an hour.",
        "fresh",
        ["auth"],
    )


def test_a_memory_shows_its_history_relations_and_code(ids, api, page):
    page.goto(f"/memories/{ids['charge']}")
    expect(page.locator("del")).to_have_text("twice,")
    expect(page.locator("ins")).to_have_text("three times,")
    expect(page.locator(".code").last.locator("tr").first).to_have_text(
        "2 def charge(self, order):", use_inner_text=True
    )
    page.locator("aside").get_by_text("Never retry a charge").click()
    expect(page.locator("aside")).to_contain_text("implemented by")

    page.get_by_role("button", name="Revise").click()
    ok(api.patch(f"/api/memories/{ids['rule']}", json={"text": "Revised meanwhile"}))
    page.get_by_role("dialog").get_by_label("Tags").fill("billing, money")
    press(page, "Enter")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("Revised meanwhile")
    press(page, "Enter")
    expect(page.locator("article .labels")).to_contain_text("#money")
    expect(page.locator(".lead")).to_have_text("Revised meanwhile")


def test_a_refused_form_keeps_its_text_and_offers_to_redact(page):
    text = "The deploy user is AKIA" + "Q7R2M4X9B3T6W8ZP"
    press(page, "Escape n")
    page.keyboard.insert_text(text)
    press(page, "Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("looks like a secret")
    expect(page.get_by_label("What should be remembered")).to_have_value(text)
    page.get_by_label("Replace the likely secrets").check()
    press(page, "Control+Enter")
    expect(page.locator(".lead")).to_contain_text("The deploy user is")
    assert "AKIA" not in page.content()


def test_tasks_reasoning_handoffs_and_duplicates_are_worked_in_their_pages(ids, api, page):
    page.goto("/tasks")
    page.get_by_label("A new task").fill("Write the runbook")
    press(page, "Enter")
    page.get_by_label("Complete: Write the runbook").click()
    expect(page.locator("#toast")).to_contain_text("Done")
    assert [task["text"] for task in ok(api.get("/api/tasks?status=done"))] == ["Write the runbook"]

    page.goto(f"/thinking/{ids['thinking']}")
    page.get_by_role("button", name="Conclude").click()
    page.get_by_label("The decision, and why").fill("Events wait in Postgres")
    press(page, "Control+Enter")
    page.get_by_role("link", name="See the decision").click()
    expect(page.locator(".lead")).to_have_text("Events wait in Postgres")

    page.goto("/handoffs")
    page.get_by_role("link", name="Move webhooks").click()
    page.get_by_role("button", name="Mark as resumed").click()
    expect(page.locator(".facts")).to_contain_text("resumed")

    page.goto("/trail")
    page.get_by_role("link", name="Find the double charge").click()
    expect(page.locator(".frames > li")).to_contain_text(
        ["billed twice", "grep -c", "without the key"]
    )

    ok(
        api.post("/api/memories", json={"text": "Events wait in Postgres.", "type": "decision"}),
        201,
    )
    page.goto("/tidy")
    page.get_by_role("button", name="Merge").click()
    expect(page.locator("main")).to_contain_text("Nothing to tidy")


def test_the_map_draws_every_memory_and_relation(ids, page):
    page.goto("/map")
    expect(page.locator(".member")).to_have_count(5)
    expect(page.locator(".member.stale")).to_have_count(2)
    expect(page.locator(".bridge")).to_have_count(2)
    press(page, "j Enter")
    expect(page.locator("aside .mention").first).to_be_visible()


def test_the_reference_sends_requests_and_health_exports(api, page):
    page.goto("/docs")
    route = page.locator("#route-remember")
    route.locator("summary").click()
    route.get_by_role("button", name="Send").click()
    expect(route.locator("pre")).to_contain_text("201")
    page.goto("/health")
    with page.expect_download() as download:
        page.get_by_role("button", name="Export Markdown").click()
    assert "Tokens last 15 minutes" in download.value.path().read_text()


def test_the_bookmarklet_brings_a_selection_or_the_main_text(api, page, site):
    page.goto("/documents")
    script = unquote(page.locator("#bookmarklet").get_attribute("href").removeprefix("javascript:"))
    assert KEY not in script
    page.goto(f"{site.url}/strict")

    def captured():
        with page.context.expect_page() as opened:
            page.evaluate(script)
        expect(opened.value.get_by_label("Source")).to_have_value(f"{site.url}/strict")
        opened.value.get_by_role("button", name="Save").click()
        return opened.value

    article = captured().locator("article")
    expect(article).to_contain_text("Round 39 doubles the wait")
    expect(article).not_to_contain_text("Careers")
    page.locator("#quote").select_text()
    expect(captured().locator(".lead")).to_have_text("Add jitter, or every client retries at once.")
    assert ok(api.get("/api/memories"))[0]["source"] == f"{site.url}/strict"


def test_stored_text_never_becomes_markup(repo, api, page):
    name, path = "<img/src=x/class=planted>", "<img class=planted>.py"
    text = f"{HOSTILE} `{HOSTILE}` [a](javascript:alert(2)) ![b](/planted.png)"
    text += " <script>alert(3)</script> {{7*7}}"
    body = (
        f'{text}\n\n```"><img class=planted>\n{text}\n```\n\n| {HOSTILE} |\n|:-:|\n| __init__ |\n'
    )
    repo.git("switch", "-qc", name)
    repo.commit(text, {path: f"x = {text!r}\n"})
    labelled = {"text": text, "tags": [HOSTILE], "source": "javascript:alert(4)", "on": [path]}
    first = ok(api.post("/api/memories", json=labelled), 201)["id"]
    ok(api.patch(f"/api/memories/{first}", json={"text": f"{text} <b class=planted>"}))
    repo.commit(text, {path: f"x = {text!r} * 2\n"})
    ok(api.post("/api/tasks", json={"text": text, "links": [first]}), 201)
    doc = ok(api.post("/api/docs", json={"text": body, "title": HOSTILE}), 201)["id"]
    thought = ok(api.post("/api/thinking", json={"goal": text}), 201)["id"]
    ok(api.post(f"/api/thinking/{thought}/thoughts", json={"text": text}), 201)
    saved = {
        "text": f"# {HOSTILE}\n## Goal\n{body}\n## Current state\nSo\n## Next steps\n- {text}",
        "private": True,
    }
    handoff = ok(api.post("/api/handoffs", json=saved), 201)["id"]
    frames = [
        Frame("user", None, text),
        Frame("tool", None, text, HOSTILE, text),
        Frame("assistant", None, body),
    ]
    with Store.open(str(repo.path)) as store:
        said = Conversation(
            "claude", "1234abcd", frames, cwd=str(repo.path), branch=name, title=HOSTILE
        )
        session = writer.store_conversation(store, said).id

    details = [
        f"/memories/{first}",
        f"/thinking/{thought}",
        f"/handoffs/{handoff}",
        f"/sessions/{session}",
        f"/files?path={path}",
        f"/commits/{repo.git('rev-parse', 'HEAD')}",
        "/?kind=commit",
    ]
    asked = [f"/?q={HOSTILE}&tag={HOSTILE}", f"/?at={HOSTILE}", "/memories/<img class=planted>"]
    for address in [*LISTS.split(), *details, *asked, f"/documents/{doc}"]:
        assert page.goto(address).status == (404 if "/<" in address else 200), address
        assert "planted" in page.locator("body").text_content(), address
        made = page.locator(".planted, body script, [onerror], [style], img:not([src^='/static/'])")
        assert (
            made.count() == page.locator("a[href^='javascript:']:not(#bookmarklet)").count() == 0
        ), address
    expect(page.locator("article td")).to_have_text("__init__")


CONTRAST = """() => {
  const pixel = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminance = (colours) => {
    for (pixel.fillStyle of colours) pixel.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...pixel.getImageData(0, 0, 1, 1).data]
      .map((v) => ((v / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (one) =>
    (one ? [...behind(one.parentElement), getComputedStyle(one).backgroundColor] : []);
  const hasText = (one) =>
    [...one.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
  const shown = [...document.querySelectorAll("body *")]
    .filter((one) => hasText(one) && one.checkVisibility());
  return shown.filter((one) => {
    const ratio = luminance(behind(one)) / luminance([...behind(one), getComputedStyle(one).color]);
    return Math.max(ratio, 1 / ratio) < 4.5;
  }).map((one) => one.outerHTML.slice(0, 80));
}"""


def test_every_page_is_legible_in_both_themes_and_fits_a_phone(ids, page):
    page.set_viewport_size({"width": 380, "height": 800})
    for address in [*LISTS.split(), f"/memories/{ids['charge']}", f"/sessions/{ids['session']}"]:
        page.goto(address)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), address
        for scheme in ("dark", "light"):
            page.emulate_media(color_scheme=scheme)
            assert page.evaluate(CONTRAST) == [], (address, scheme)
    page.get_by_label("Switch between light and dark").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(21, 23, 22)")
