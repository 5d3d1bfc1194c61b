"""A small repository with every kind of record, and the questions that are put to it.

`python -m tests.program.specimen FOLDER` freezes one, with its answers. Each `format-*/` folder was
frozen by a release, so never write one again.
"""

import json
import sys
from pathlib import Path

from benchmarks.harness import sandbox
from tests.sandbox import Repo
from tests.sessions.transcripts import Claude

STORES = {
    "repository": "specimen/.git",
    "private": "specimen/.git/cairn/private.git",
    "personal": "data/git-cairn/personal.git",
}
UPLOAD = "def send(data):\n    return post(data, retries={})\n\n\ndef close():\n    return None\n"
HANDOFF = (
    "# Retry uploads\n## Goal\nNo lost uploads.\n## Current state\nIt retries.\n## Next steps\n"
    "- Add a test\n"
)
SESSION = "claude:11111111-aaaa"


def _repository(box):
    repo = box.init("specimen")
    repo.env = {"XDG_DATA_HOME": str(box.path / "data")}
    return repo


def build(box):
    """The repository, and the commands whose answers must last."""
    repo, origin = _repository(box), box.init("specimen-origin.git", "--bare")
    repo.git("remote", "add", "origin", origin.path.as_uri())
    files = {
        "upload.py": UPLOAD.format(1),
        "notes.txt": "one\ntwo\nthree\n",
        "adr/1.md": "# Use queues\nThey absorb bursts.\n",
    }
    start = repo.commit("Start", files)
    first = repo.remember(
        "Send once", "--type", "decision", "--tag", "uploads", "--on", "upload.py::send"
    )
    places = [
        flag
        for place in ("adr", "notes.txt", "notes.txt:2-3", "upload.py::close")
        for flag in ("--on", place)
    ]
    repo.remember(
        'Naïve 缓存 "quoted"\n\tand a second line 🪨',
        *places,
        "--source",
        "a call",
        "--expires",
        "2999-01-01",
    )
    repo.remember(
        "Never push on Fridays",
        "--type",
        "rule",
        "--everywhere",
        "--pin",
        "--relates",
        f"related:{first}",
    )
    repo.cairn("forget", repo.remember("Forgotten"), "-m", "It changed")
    repo.cairn("forget", restored := repo.remember("Restored"))
    repo.cairn("unforget", restored)
    repo.cairn("purge", repo.remember("Purged"), "--yes")
    repo.cairn("scope", "add", "spike", "--tag", "uploads")
    repo.remember("Only in this clone", "--scope", "spike")
    repo.remember("In every repository", "--scope", "personal")
    repo.cairn("doc", "add", "adr")
    doc = repo.json("doc", "add", "-", stdin="# A primer\nIts start.\n## More\nIts end.\n")["id"]
    repo.cairn("task", "link", repo.json("task", "add", "Measure the retries")["id"], first)
    thinking = repo.json("think", "start", "Which queue?")["id"]
    repo.cairn("think", "add", thinking, "One in memory")
    repo.cairn("think", "fork", thinking, "One on disk")
    _fill_inbox(repo)
    _remember_settings(repo)
    repo.git("push", "-q", "origin", "main")

    repo.git("switch", "-qc", "retries")
    repo.write({"upload.py": UPLOAD.format(3)})
    repo.cairn(
        "revise",
        first,
        "Retry three times",
        env={"CAIRN_AGENT": "claude", "CAIRN_SESSION": SESSION},
    )
    made = repo.commit("Retry")
    talk = Claude(box.path, "/project", branch="retries").ask("Make uploads retry")
    talk.call("Bash", {"command": "git commit -am Retry"}, f"[retries {made[:7]}] Retry").say(
        "They now retry."
    )
    repo.cairn("session", "import", talk.save())
    repo.cairn("session", "note", SESSION, "Worth reading")
    repo.commit("Say so", {"CHANGES": "Retries\n"})
    handoff = repo.json("handoff", "save", "--task", "uploads", "--no-gh", stdin=HANDOFF)["id"]
    repo.cairn("handoff", "resume", handoff)
    repo.git("push", "-q", "origin", "retries")
    repo.cairn("session", "publish", SESSION, "--full", "--yes")
    repo.cairn("sync")

    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--squash", "retries")
    repo.commit("Retry uploads")
    repo.cairn("link", made, start)
    repo.cairn("link", made, start, "--retract")
    repo.commit("Retry more", {"upload.py": UPLOAD.format(5)})
    repo.git("push", "-q", "origin", "main")
    repo.cairn("sync")
    repo.git("switch", "-qc", "next")
    repo.remember("Waits for a commit")
    repo.write({"notes.txt": "one\ntwo\nthree\nfour\n"})
    save = ["handoff", "save", "--task", "notes", "--no-gh", "--with-changes"]
    with_changes = repo.json(*save, stdin=HANDOFF)["id"]
    repo.cairn("handoff", "done", with_changes)
    repo.git("checkout", "notes.txt")
    asked = [
        ["list"],
        ["list", "--at", start],
        ["list", "--forgotten"],
        ["list", "--scope", "spike"],
        ["log"],
        ["link"],
    ]
    asked += [
        ["show", first],
        ["drift", "--include-fresh"],
        ["doc", "list"],
        ["doc", "show", doc],
        ["task", "list"],
        ["inbox"],
    ]
    return repo, [
        *asked,
        ["think", "show", thinking],
        ["handoff", "show", handoff],
        ["handoff", "show", with_changes],
        ["session", "show", SESSION],
    ]


def _remember_settings(repo):
    """A confirmed memory on a key, and one that is only about some files."""
    repo.commit("Configure", {"app.toml": "[pool]\nsize = 4\n"})
    on_key = repo.remember("The pool is kept small", "--on", "app.toml::pool.size")
    repo.remember("Settings are reviewed by hand", "--about", "**/*.toml")
    repo.commit("Widen the pool", {"app.toml": "[pool]\nsize = 5\n"})
    repo.cairn("confirm", on_key)


def _fill_inbox(repo):
    """One proposal each that waits, is accepted and is rejected, and a teammate's accepted rule."""
    rules = "- Never log tokens\n- Always page results\n- Avoid global state\n"
    review = '[cairn "inject"]\nrequireReview = true\n'
    repo.commit("Instruct", {"AGENTS.md": rules, ".cairnconfig": review})
    accepted, rejected, _ = repo.json("learn", "--from", "instructions")["proposals"]
    repo.cairn("inbox", "accept", accepted["id"])
    repo.cairn("inbox", "reject", rejected["id"])
    teammate = {"GIT_AUTHOR_NAME": "Other User", "GIT_AUTHOR_EMAIL": "other@example.com"}
    rule = repo.json("remember", "Always sign releases", "--type", "rule", env=teammate)
    repo.cairn("inbox", "accept", rule["id"])


def freeze(folder):
    folder.mkdir()
    with sandbox() as box:
        repo, questions = build(box)
        answers = [[question, repo.json(*question)] for question in questions]
        (folder / "answers.json").write_text(
            json.dumps(answers, indent=1, ensure_ascii=False) + "\n", encoding="utf-8"
        )
        for name, path in STORES.items():
            Repo(box.path / path).git("bundle", "create", "-q", folder / f"{name}.bundle", "--all")


def thaw(box, folder):
    repo = _repository(box)
    for name, path in STORES.items():
        store = Repo(box.path / path) if name == "repository" else box.init(path, "--bare")
        store.git("fetch", "-q", "--update-head-ok", folder / f"{name}.bundle", "refs/*:refs/*")
    repo.git("switch", "-qf", "next")
    return repo, json.loads((folder / "answers.json").read_text(encoding="utf-8"))


if __name__ == "__main__":
    freeze(Path(sys.argv[1]).resolve())
