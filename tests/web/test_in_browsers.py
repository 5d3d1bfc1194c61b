"""What only a browser can show, in Chromium and in Firefox."""

import time

import pytest

from tests.web import sample
from tests.web.serving import KEY, ok

pytestmark = pytest.mark.slow
SECRET = "AKIA" + "Q7R2M4X9B3T6W8ZP"
EDITOR = "dialog[open] textarea[name=text]"


def remember(api, text, **fields):
    return ok(api.post("/api/memories", json={"text": text, **fields}), 201)["id"]


def memory(api, memory_id):
    return ok(api.get(f"/api/memories/{memory_id}"))


def task_texts(api, status="open"):
    return [task["text"] for task in ok(api.get(f"/api/tasks?status={status}"))]


def test_confirm_vouches_only_for_the_code_that_was_shown_and_can_be_undone(repo, ids, api, tab):
    tab.open(f"/memories/{ids['token']}")
    tab.expect(".verdict", "15")
    repo.write({"auth/tokens.py": sample.TOKENS.replace("15", "1440")})
    tab.click("button", "Confirm")
    tab.expect("[role=alert] .added", "1440")
    tab.expect(".listing", "1440")
    assert memory(api, ids["token"])["drift"] == "changed"

    tab.press("c")
    tab.expect("#toast", "Confirmed “Access tokens last")
    tab.expect(".thread", "Confirmed")
    assert memory(api, ids["token"])["drift"] == "fresh"
    tab.click("#toast button", "Undo")
    tab.expect("#toast", "Undone")
    assert memory(api, ids["token"])["drift"] == "changed"


def test_an_edit_survives_a_reload_and_overwrites_nothing_unseen(api, tab):
    memory_id = remember(api, "Deploy on Fridays", tags=["ops"])
    tab.open(f"/memories/{memory_id}")
    tab.click("button", "Revise")
    tab.fill(EDITOR, "Deploy on Mondays")
    newer = {"text": "Never deploy at night", "tags": ["ops", "safety"]}
    ok(api.patch(f"/api/memories/{memory_id}", json=newer))
    tab.reload()
    assert tab.read(EDITOR) == "Deploy on Mondays"
    tab.press("Control+Enter")
    tab.expect("dialog [role=alert] .added", "Never deploy at night")
    tab.expect("dialog [role=alert]", "added the tag safety")
    assert memory(api, memory_id)["text"] == "Never deploy at night"

    assert tab.read(EDITOR) == "Deploy on Mondays"
    tab.press("Control+Enter")
    tab.expect(".lead", "Deploy on Mondays")
    assert memory(api, memory_id)["tags"] == ["ops", "safety"]


def test_a_second_click_does_not_hit_the_row_that_slid_under_it(api, tab):
    for text in ("First", "Second", "Third"):
        ok(api.post("/api/tasks", json={"text": text}), 201)
    tab.open("/tasks")
    tab.fill("#new-task", "half typed")
    spot = tab.locate(".box")
    # The second click comes the moment that the rows have moved, however slow the test runs.
    tab.run(f"""new MutationObserver((_, observer) => {{
        observer.disconnect();
        const click = {{bubbles: true, cancelable: true, detail: 1,
                       clientX: {spot[0]}, clientY: {spot[1]}}};
        document.querySelector(".box").dispatchEvent(new MouseEvent("click", click));
    }}).observe(document.getElementById("main"), {{childList: true}})""")
    tab.click_at(*spot)
    tab.expect("#toast", "Done: “First”")
    time.sleep(1)
    assert task_texts(api) == ["Second", "Third"]
    assert tab.read("#new-task") == "half typed"
    tab.click_at(*spot)
    tab.expect("#toast", "Done: “Second”")


def test_tasks_typed_one_after_another_are_all_stored_whole(api, tab):
    texts = ["first quick task", "second quick task", "third quick task"]
    tab.open("/tasks")
    tab.click("#new-task")
    tab.type("\n".join(texts) + "\nand a fourth")
    tab.expect(".task", "third quick task")
    assert task_texts(api) == texts
    tab.reload()
    assert tab.read("#new-task") == "and a fourth"

    tab.fill("#new-task", f"Rotate {SECRET}\n")
    tab.expect("[role=alert]", "Replace the likely secrets")
    assert tab.read("#new-task") == f"Rotate {SECRET}"


def test_forking_keeps_the_next_thought_and_a_note_can_be_redacted(ids, api, tab):
    tab.open(f"/thinking/{ids['thinking']}")
    tab.fill("#next-thought", "Still thinking")
    tab.click("button", "Fork")
    tab.type("Or a cron job")
    tab.press("Control+Enter")
    tab.expect(".thread", "Or a cron job")
    assert tab.read("#next-thought") == "Still thinking"

    tab.open(f"/sessions/{ids['session']}")
    tab.click("button", "Add a note")
    tab.type(f"It used {SECRET}")
    tab.press("Control+Enter")
    tab.click("dialog[open] [name=redact]")
    tab.press("Control+Enter")
    tab.expect("article .notice", "It used [REDACTED")


def test_an_old_link_leaves_the_key_and_entering_it_keeps_the_address(tab):
    tab.open("/tasks?key=an-old-one")
    tab.fill("#new-task", "It still writes\n")
    tab.expect(".task", "It still writes")

    # To a browser this is another site, of which it has no cookie.
    tab.origin = tab.origin.replace("127.0.0.1", "localhost")
    tab.open("/?q=writes&tag=a&tag=b#results")
    tab.fill("[name=key]", f"{KEY}\n")
    tab.expect("#search")
    assert tab.run("location.search + location.hash") == "?q=writes&tag=a&tag=b#results"


def test_a_doc_is_edited_removed_and_brought_back(api, tab):
    cells = " | ".join(f"configuration{n}" for n in range(14))
    text = f"# Pool\n\n{cells}\n{'|'.join('-' * 14)}\n\n```yaml\npool:\n  size: 5\n```\n"
    doc_id = ok(api.post("/api/docs", json={"text": text.replace("-|", "--|")}), 201)["id"]
    tab.open(f"/documents/{doc_id}")
    assert tab.read("article table", "scrollWidth") > tab.read("article table", "clientWidth")
    assert tab.read("article th", "offsetHeight") < 45

    tab.click("button", "Edit")
    tab.fill(EDITOR, "# Pool\n\nTen now")
    tab.press("Control+Enter")
    tab.expect(".thread .added", "Ten now")
    tab.click(".heading button", "Remove")
    tab.click("dialog[open] .danger")
    tab.click("#toast button", "Undo")
    tab.expect(".row", "Pool")

    tab.click("button", "Add a doc")
    tab.type("# Pool\n\n  Ten now")
    tab.press("Control+Enter")
    tab.expect("dialog[open] [role=alert]", "Nothing was stored")
    assert [doc["id"] for doc in ok(api.get("/api/docs"))] == [doc_id]


def test_text_is_shown_and_edited_as_it_was_typed(api, tab):
    flag = "\U0001f3f4\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"
    text = f"API מחזיר \u2066retry()\u2069 אחרי שגיאה {flag}\nREV=`git rev-parse HEAD`"
    memory_id = remember(api, text)
    tab.open(f"/memories/{memory_id}")
    lines = "[...document.querySelectorAll('.lead .line')]"
    assert tab.run(f"{lines}.map((line) => getComputedStyle(line).direction)") == ["rtl", "ltr"]
    assert tab.read(".lead", "textContent").endswith(f"{flag}\nREV=`git rev-parse HEAD`")

    tab.click("button", "Revise")
    tab.run("document.activeElement.setSelectionRange(999, 999)")
    tab.type(" first")
    tab.press("Control+Enter")
    tab.expect("#toast", "changed the text")
    assert memory(api, memory_id)["text"] == f"{text} first"


def test_a_relation_is_picked_and_a_refusal_is_in_view_on_a_phone(ids, api, tab):
    tab.resize(380, 600)
    tab.open(f"/memories/{ids['refund']}")
    tab.click("button", "Revise")
    tab.fill("dialog[open] [data-picker] [type=search]", "revoked")
    tab.click(".choices button", "Access tokens")
    tab.expect(".chosen li", "Access tokens")
    tab.click("dialog[open] [name=scope]")
    tab.type("p\n")
    tab.press("Control+Enter")
    tab.expect("dialog [role=alert]", "Anchors: A personal memory")
    box = tab.read("dialog [role=alert]", "getBoundingClientRect().toJSON()")
    assert box["top"] >= 0 and box["bottom"] <= tab.run("innerHeight")
    assert "--" not in tab.read("dialog [role=alert]", "textContent")

    tab.run("document.querySelector('dialog[open] [name=scope]').value = 'shared'")
    tab.press("Control+Enter")
    tab.expect("aside", "Access tokens")
    revised = memory(api, ids["refund"])
    assert revised["relates"] == [{"relation": "related", "id": ids["token"]}]
    assert len(revised["anchors"]) == 1


def test_tidy_keeps_the_chosen_wording_undoes_that_and_dismisses(api, tab):
    remember(api, "Uploads to the gateway are retried 3 times")
    remember(api, "Uploads to the gateway are retried 5 times")
    tab.open("/tidy")
    chosen = tab.read(".options li:last-child .statement", "textContent")
    tab.click(".options li:last-child button", "Keep this one")
    tab.expect("main", "Nothing to tidy")
    assert [one["text"] for one in ok(api.get("/api/memories"))] == [chosen]
    tab.click("#toast button", "Undo")
    tab.click("button", "Dismiss")
    tab.expect("#toast", "will not pair them again")
    tab.reload()
    tab.expect("main", "Nothing to tidy")
    assert len(ok(api.get("/api/memories"))) == 2


def test_back_restores_the_filters_and_the_place(api, tab):
    lines = [{"text": f"Note number {n}", "tags": ["a", "b"][: 1 + n % 2]} for n in range(90)]
    ok(api.post("/api/import", json=lines))
    tab.open("/?tag=a&tag=b")
    tab.fill("[name=q]", "note")
    tab.expect("#results:not([aria-busy]) h2", "Best 25")
    tab.click("[data-more]")
    tab.expect("h2", "45 matches")
    spot = tab.locate(".row:nth-child(40) .cover")
    top = tab.run("scrollY")
    tab.click_at(*spot)
    tab.expect(".lead")
    tab.back()
    tab.wait(f"Math.abs(scrollY - {top}) < 5 && document.querySelectorAll('.row').length === 45")
    assert (tab.read("[name=q]"), tab.read("[name=tag]")) == ("note", "a, b")


def test_the_empty_store_leads_to_the_inbox_where_proposals_are_settled(repo, api, tab):
    rules = (
        "# Rules\n\n- Never add orjson to this project.\n- Always run the linter before you push.\n"
    )
    repo.commit("Add rules", {"AGENTS.md": rules})
    tab.open("/")
    tab.expect(".welcome", "2 commits")
    tab.click("button", "Propose some")
    tab.expect("#inbox-count", "2")
    tab.expect(".evidence a", "AGENTS.md:")
    tab.wait_for_page()
    tab.type("jf")
    tab.expect("#toast", "Rejected")
    tab.press("e")
    tab.fill(EDITOR, "Lint, then push")
    tab.press("Control+Enter")
    tab.expect("main", "Nothing is waiting")
    assert repo.texts() == ["Lint, then push"]
