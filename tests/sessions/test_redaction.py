import json
import random
import string

from git_cairn.records.secrets import SHAPES, Rules
from git_cairn.sessions import redaction
from git_cairn.store.ledger import scanner
from git_cairn.transcripts.recorder import Recorder
from git_cairn.transcripts.values import format_output
from tests.sessions.transcripts import Claude, stored_text

DICE = random.Random(7)


def noise(length, letters=string.ascii_letters + string.digits):
    return "".join(DICE.choices(letters, k=length))


# Made here, so that no scanner takes this file for a leak.
ONLY_KINGFISHER_KNOWS = f"dop_v1_{noise(64, '0123456789abcdef')}"
SECRETS = [
    f"-----BEGIN {'OPENSSH'} PRIVATE KEY-----\n{noise(64)}\n-----END OPENSSH PRIVATE KEY-----",
    f"AKIA{noise(16, string.ascii_uppercase)}",
    *(
        f"{lead}{noise(36)}"
        for lead in ("ghp_", "github_pat_", "glpat-", "xoxb-1", "sk-ant-", "sk-", "sk_live_")
    ),
    *(
        f"{lead}{noise(36)}"
        for lead in ("AIza", "hf_", "npm_", "hooks.slack.com/services/", "Authorization: Bearer ")
    ),
    f"pypi-Ag{noise(60)}",
    f"eyJ{noise(12)}.eyJ{noise(12)}.{noise(12)}",
    f"postgres://app:{noise(12)}@db",
    f"SECRET_ACCESS_KEY = '{noise(20)}7'",
]


def test_screening_passes_over_no_text_that_holds_a_secret():
    assert {found.kind for secret in SECRETS for found in Rules().find(secret)} == {
        shape[0] for shape in SHAPES
    }
    assert not Rules().find(ONLY_KINGFISHER_KNOWS)
    fillers = [
        "",
        "the key is here ",
        "İstanbul 日本語 🙂 " * 9,
        "\0",
        "token\n" * 30,
        "x" * 300 + " ",
    ]
    texts = [
        f"{DICE.choice(fillers)} {DICE.choice([*SECRETS, ONLY_KINGFISHER_KNOWS, *[''] * 20])} "
        f"{DICE.choice(fillers)}"
        for _ in range(600)
    ]
    holding = {at for at, text in enumerate(texts) if scanner.find(Rules(), text)}
    suspects = redaction.find_suspects(Rules(), texts)
    assert len(holding) > 200 and holding <= suspects
    assert all("\0" in texts[at] for at in suspects - holding)


def test_screening_sees_a_text_as_it_will_be_shown():
    hidden = f"{ONLY_KINGFISHER_KNOWS[:3]}\u200b{ONLY_KINGFISHER_KNOWS[3:]}"
    texts = [
        "密码：至少8位",
        f"密码：{noise(9)}1",
        "café",
        f"token {hidden}",
        f"Passwort: {noise(9)}1",
    ]
    assert redaction.find_suspects(Rules(), texts) == {1, 3, 4}
    assert ONLY_KINGFISHER_KNOWS[-12:] not in scanner.redact(Rules(), texts[3])


def test_screening_finds_the_shapes_that_begin_furthest_before_their_word():
    texts = [
        f"-----BEGIN {'A' * 29} PRIVATE KEY-----\n{noise(64)}",
        f"DB_PASS={noise(12)}",
        f"\\nghp_{noise(36)}",
    ]
    assert all(map(Rules().find, texts))
    assert redaction.find_suspects(Rules(), [f"{'.' * 100}{text}" for text in texts]) == {0, 1, 2}


def recorded(text):
    """In each place that a transcript has for it."""
    recorder = Recorder()
    recorder.call("Bash", {"command": text}, None)
    recorder.result("", "done")
    for output in (
        text,
        "\x1b[0m" * 200 + f" {text} " + "\x1b[0m" * 200,
        format_output({"rows": [{"cell": text}]}),
    ):
        recorder.call("Read", {}, None)
        recorder.result("", output)
    recorder.call("Ask", {"question": text}, None)
    recorder.call("Ask", {"questions": [{"question": f"it's {text}"}]}, None)
    return recorder.frames


def test_no_piece_of_a_secret_is_left_wherever_a_cut_falls():
    hidden = noise(900)
    long = [f"eyJ{noise(12)}.eyJ{hidden[:600]}.{hidden[600:]}", f"Authorization: Bearer {hidden}"]
    spaced = [f'password = "{hidden[:60]} {hidden[60:120]}"', f"password\t=\t'{hidden[:40]}'"]
    pieces = {hidden[at : at + 10] for at in range(0, len(hidden), 10)}
    for secret in (*long, *spaced, f"ghp_{hidden[:36]}"):
        for offset in range(0, 1500, 61):
            near, far = "." * offset, ". " * 5000
            read = [*recorded(f"{near} {secret} {far}"), *recorded(f"{far} {secret} {near}")]
            stored = str(redaction.redact_frames_quickly(Rules(), read))
            assert not any(piece in stored for piece in pieces), (secret[:12], offset)


def test_no_odd_character_or_odd_place_hides_a_secret():
    token, recorder = f"ghp_{noise(36)}", Recorder()
    for text in (
        f"{token[:9]}\x1b[0m{token[9:]}",
        f"50\r{token}",
        f"env\0{token}",
        "\0".join(token),
    ):
        recorder.prompt(text, None)
        recorder.call("Read", {}, None)
        recorder.result("", text)
        assert "[REDACTED:github-token]" in redaction.redact_line(Rules(), text, 100)
    recorder.call(token, {}, None)
    recorder.call("login", {"password": "correct horse battery"}, None)
    recorder.prompt("one\u2028two\x85three", None)
    *holding, innocent = redaction.redact_frames(Rules(), recorder.frames)
    assert all("[REDACTED:" in frame.text for frame in holding)
    assert token[-12:] not in str(holding) and "battery" not in str(holding)
    assert innocent.text == "one\u2028two\x85three"


def test_escaped_quotes_and_line_numbers_hide_no_secret():
    value, opening = f"{noise(30)}7", f"-----BEGIN {'RSA'} PRIVATE KEY-----"
    quoted = [
        json.dumps({"password": value}),
        json.dumps({"Authorization": f"Bearer {value}"}),
        f'API_KEY="{value}"',
    ]
    texts = [*map(json.dumps, quoted), *(json.dumps(json.dumps(text)) for text in quoted)]
    texts += [
        f"{opening}\n{mark}{value}\n{mark}{value}"
        for mark in ("     2→", "     2\t", "-", "id_rsa-2-", "> ")
    ]
    assert [text for text in texts if value in Rules().redact(text)] == []
    assert redaction.find_suspects(Rules(), texts) == set(range(len(texts)))
    harmless = [
        json.dumps(json.dumps({"password": text, "user": "me"}))
        for text in ("", "string", "$PASSWORD")
    ]
    assert not any(map(Rules().find, harmless))


def test_no_secret_is_stored_anywhere(home, repo):
    repo.git("config", "cairn.secret.pattern", "ACME-[0-9]{6}")
    token, body = f"ghp_{noise(36)}", noise(64)
    key = "-----BEGIN RSA PRIVATE KEY-----\n" + f"{body}\n" * 60 + "-----END RSA PRIVATE KEY-----"
    session = (
        Claude(home, repo.path)
        .ask(f"use {token} for ACME-123456")
        .add("custom-title", customTitle=token)
    )
    session.run(
        f"curl -H 'x: {ONLY_KINGFISHER_KNOWS}'",
        f"\x1b[31m{token[:9]}\x1b[0m{token[9:]}",
        failed=True,
    )
    session.run("cat id_rsa", key).edit(f"{token}.txt").run(
        "git commit", f"[main 1234567] Add {token}"
    )
    for offset in range(930, 1330, 20):
        session.run("env", "word " * (offset // 5) + token + " word" * 2000)
    session.say("password = hunter2hunter2").save()

    repo.cairn("session", "import")
    repo.cairn("recall", "curl")
    stored = stored_text(repo.path / ".git")
    assert "[REDACTED:github-token]" in stored
    pieces = (token[4:16], token[-12:], body, ONLY_KINGFISHER_KNOWS, "hunter2", "ACME-123456")
    assert [piece for piece in pieces if piece in stored] == []

    assert "secret" in repo.cairn("session", "note", session.id, token, code=3).stderr
    assert (
        repo.json("session", "note", session.id, token, "--redact")["notes"][0]["text"]
        == "[REDACTED:github-token]"
    )
