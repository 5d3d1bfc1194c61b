import json
import os

from tests.sync.team import Clone, holds, reaches, settle, traces

WORD = "zebrafinch"


def is_gone(clone, word=WORD):
    private = clone.path / ".git/cairn/private.git"
    return not (
        holds(clone, word)
        or traces(clone.path, word)
        or (private.exists() and holds(Clone(private), word))
    )


def test_purge_erases_every_revision_here_and_on_the_remote_and_nothing_else(team, ann):
    ann.cairn("init", "--no-hooks")
    ann.remember("kept")
    ann.git("notes", "--ref=cairn", "append", "-m", "a person's own note")
    ann.write({"README.md": "a dropped stash\n"})
    ann.git("stash", "-q")
    stash = ann.git("rev-parse", "stash")
    ann.git("stash", "drop", "-q")
    ann.write({"a": "a\n"})
    ann.git("add", "a")
    doomed = ann.remember(f"first {WORD}")
    ann.commit()
    ann.cairn("revise", doomed, f"second {WORD}")
    ann.cairn("scope", "add", "mine", "--from", "shared")
    ann.share()
    ann.cairn("recall", WORD)
    ann.git("repack", "-q", "-a", "-d", "--keep-unreachable")
    ann.git("push", "-q", "--mirror")
    assert "would erase" in ann.cairn("purge", doomed, "--dry-run").stdout
    ann.cairn("purge", doomed, code=2)
    assert f"second {WORD}" in ann.texts()
    assert "rotate" in ann.cairn("purge", doomed[:6], "--yes").stderr
    assert is_gone(ann) and not reaches(team.forge, WORD)
    assert ann.texts() == ["kept"]
    log = ann.git("log")
    assert "a person's own note" in log and "kept" in log
    assert ann.git("show", f"{stash}:README.md") == "a dropped stash"
    ann.git("fsck")
    ann.git("gc", "-q")


def test_an_old_clone_drops_it_at_its_next_pull_and_never_brings_it_back(team, ann, bob):
    doomed = ann.remember(WORD)
    ann.cairn("sync")
    bob.cairn("init")
    stale = team.clone("stale")
    stale.cairn("sync")
    ann.cairn("purge", doomed, "--yes")
    ann.work("a")
    ann.git("push", "-q")
    bob.git("pull", "-q")
    settle(bob)
    assert is_gone(bob)
    team.forge.git("update-ref", "-d", "refs/cairn/memories")
    assert stale.json("sync")["restored"] == 1
    assert bob.json("sync")["erased"] == 1
    stale.cairn("sync")
    assert is_gone(stale) and is_gone(bob) and not reaches(team.forge, WORD)


def test_the_writer_keeps_its_own_records_for_thirty_days_after_somebody_elses_purge(
    team, ann, bob
):
    first, second = ann.remember(f"one {WORD}"), ann.remember("two kingfishers")
    ann.cairn("sync")
    bob.cairn("purge", first, second, "--yes")
    ann.cairn("sync")
    assert (
        ann.texts("--all-branches") == [] and not holds(ann, WORD) and not reaches(team.forge, WORD)
    )
    assert "somebody else purged 2 records" in ann.cairn("doctor").stdout
    (kept,) = traces(ann.path, WORD)
    assert json.loads(kept.read_text())["text"] == f"one {WORD}"
    ann.cairn("purge", second, "--yes")
    assert is_gone(ann, "kingfishers") and kept.exists()
    os.utime(kept, (0, kept.stat().st_mtime - 31 * 86_400))
    ann.cairn("sync")
    assert is_gone(ann)


def test_containing_finds_every_kind_on_every_shelf_and_spares_a_clean_revision(team, ann, home):
    mended = ann.remember(f'say "{WORD}"')
    ann.cairn("revise", mended, "say nothing")
    ann.cairn("forget", ann.remember("forgotten"), "-m", f"because {WORD}")
    ann.remember(f"personal {WORD}", "--scope", "personal")
    handoff = f"# Task\n## Goal\nFind {WORD}\n## Current state\nBegun\n## Next steps\n- Go on\n"
    ann.cairn("handoff", "save", "--no-gh", stdin=handoff)
    ann.cairn("sync")
    ann.work("a", f"in the outbox {WORD}")
    ann.cairn("sync", "--outbox")
    ann.write({"README.md": "edited\n"})
    ann.remember(f"waiting {WORD}")
    assert WORD not in ann.cairn("purge", "--containing", "-", "--yes", stdin=f"{WORD}\r\n").stdout
    assert ann.texts() == ["forgotten", "say nothing"]
    assert is_gone(ann) and not reaches(team.forge, WORD)
    assert not traces(home, WORD) and not holds(
        Clone(home / ".local/share/git-cairn/personal.git"), WORD
    )
    assert ann.json("purge", "--containing", WORD, "--yes")["purged"] == []
    ann.write({".git/cairn/other/log": f"{WORD}\n"})
    assert "other/log" in ann.cairn("purge", "--containing", WORD, "--yes").stderr


def transcript(clone, path, prompt):
    common = {
        "sessionId": "abcd1234",
        "cwd": str(clone.path),
        "gitBranch": "main",
        "timestamp": "2026-01-01T10:00:00Z",
    }
    turns = [
        ("user", "Look into the cache"),
        ("assistant", "Looking"),
        ("assistant", prompt),
        ("assistant", "Done"),
    ]
    lines = (
        {
            **common,
            "type": role,
            "uuid": f"u{n}",
            "message": {"role": role, "content": [{"type": "text", "text": text}]},
        }
        for n, (role, text) in enumerate(turns)
    )
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def test_sessions_go_only_to_their_own_remote_and_a_word_in_their_frames_purges_them_there_too(
    team, ann, bob, tmp_path
):
    vault = team.box.init("vault.git", "--bare")
    for clone in (ann, bob):
        clone.git("remote", "add", "vault", vault.path)
        clone.git("config", "cairn.session.remote", "vault")
    ann.cairn("session", "import", transcript(ann, tmp_path / "abcd1234.jsonl", f"I saw a {WORD}"))
    ann.cairn("session", "publish", "claude:abcd1234", "--full")
    ann.cairn("sync")
    bob.cairn("sync")
    bob.git("push", "-q", "--mirror")
    assert [session["id"] for session in bob.json("session", "list")] == ["claude:abcd1234"]
    assert reaches(vault, WORD) and not holds(team.forge, "Look into the cache")
    ann.cairn("purge", "--containing", WORD, "--yes")
    bob.cairn("sync")
    assert is_gone(ann) and is_gone(bob) and not reaches(vault, WORD)
    assert ann.json("session", "list") == []


def test_a_purge_without_the_remote_erases_here_and_the_next_sync_finishes_it(team, ann):
    doomed = ann.remember(WORD)
    ann.cairn("sync")
    away = team.forge.path.rename(team.forge.path.with_name("away"))
    assert (
        "erased here, but not on the remote" in ann.cairn("purge", doomed, "--yes", code=1).stderr
    )
    assert is_gone(ann)
    away.rename(team.forge.path)
    assert ann.json("sync")["erased"] == 1
    assert is_gone(ann) and not reaches(team.forge, WORD)


def test_what_was_private_is_purged_without_a_word_to_the_remote(team, ann, box):
    ann.cairn("scope", "add", "mine")
    ann.cairn("purge", ann.remember(WORD, "--scope", "mine"), "--yes")
    ann.cairn("sync")
    assert is_gone(ann) and team.forge.git("for-each-ref", "refs/cairn") == ""
    outside = Clone(box.path)
    outside.cairn("purge", outside.remember("outside any repository"), "--yes")
    assert outside.texts() == []
    ann.cairn("purge", "nothing", "--yes", code=4)
    ann.cairn("purge", "--containing", " ", "--yes", code=2)


def test_a_purge_publishes_nothing_else_to_a_second_remote(box, ann):
    second = box.init("second.git", "--bare")
    ann.git("remote", "add", "second", second.path)
    ann.git("push", "-q", "second", "main")
    there = ann.remember(f"on both {WORD}")
    ann.cairn("sync", "second")
    ann.remember("meant for origin alone")
    tip = second.git("rev-parse", "refs/cairn/memories")
    ann.cairn("purge", ann.remember("a slip that never left"), "--yes")
    assert second.git("rev-parse", "refs/cairn/memories") == tip
    ann.cairn("purge", there, "--yes")
    assert (
        reaches(second, "tombstone")
        and not reaches(second, WORD)
        and not holds(second, "origin alone")
    )
