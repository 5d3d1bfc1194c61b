import pytest
from hypothesis import given
from hypothesis import strategies as st

from git_cairn.records.secrets import Rules

# Built from parts, so that no scanner takes this file for a leak.
NOISE = "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6kL9nP2rS5uV8"
SECRETS = {
    "private-key": f"-----BEGIN RSA {'PRIVATE'} KEY-----\n{NOISE}\n-----END RSA PRIVATE KEY-----",
    "aws-key": "AKIA" + NOISE[:16].upper(),
    "github-token": "ghp_" + NOISE[:36],
    "slack-token": "xoxb-" + "1234567890-" + NOISE[:24],
    "openai-key": "sk-proj-" + NOISE,
    "anthropic-key": "sk-ant-api03-" + NOISE,
    "google-key": "AIza" + NOISE[:35],
    "huggingface-token": "hf_" + NOISE[:34],
    "jwt": f"eyJ{NOISE[:17]}.eyJ{NOISE[:20]}.{NOISE}",
}


@pytest.mark.parametrize("kind", SECRETS)
def test_a_key_is_found_by_its_shape_and_never_shown(kind):
    text = f"first line\nuse {SECRETS[kind]} here"
    [problem] = Rules().problems(text)
    assert (
        problem.line == 2
        and kind in problem.message
        and NOISE[:12].lower() not in str(problem).lower()
    )
    assert Rules().redact(text) == f"first line\nuse [REDACTED:{kind}] here"


@pytest.mark.parametrize("kind", SECRETS)
@pytest.mark.parametrize("text", ["密钥是{}请保密", '"one\\n{}"', "`{}`."])
def test_a_key_is_found_with_no_space_around_it(kind, text):
    assert Rules().redact(text.format(SECRETS[kind])) == text.format(f"[REDACTED:{kind}]")


@pytest.mark.parametrize(
    "text",
    [
        "postgres://app:{}@db.example.com/app",
        "postgres://app:p@{}@db.example.com/app",
        "DB_PASS={}",
        "password = my-{}",
        "password = {}",
        'DB_PASSWORD="{}"',
        '{{"api_key": "{}"}}',
        "Password: {}",
        "Authorization: Bearer {}",
    ],
)
def test_a_credential_is_found_by_what_introduces_it(text):
    redacted = Rules().redact(text.format(NOISE[:20]))
    assert NOISE[:6] not in redacted and "[REDACTED:" in redacted
    assert not Rules().find(redacted)


@pytest.mark.parametrize(
    "text",
    [
        "Reverted in 3f786850e387550fdab836ed7e6dc881de23001b",
        "The tenant is 123e4567-e89b-12d3-a456-426614174000",
        "The password is hashed with argon2, and password resets expire after an hour.",
        "Password: must be rotated monthly",
        "password = os.environ['DB_PASSWORD']",
        "password = ${DB_PASSWORD}",
        "postgres://user:<password>@host/db",
        "if password == other: return",
        "max_token = 4096",
        "first_pass = results",
        "password = your-password-here",
        "see https://example.com:8080/a@b and git@example.com:team/app.git",
        "We use scikit-learn and task-based-parallelism-for-everything",
    ],
)
def test_what_only_talks_of_secrets_passes(text):
    assert Rules().find(text) == []


@given(
    st.lists(
        st.sampled_from([*SECRETS.values(), " ", "\n", "password=", "://", "@", '"', "word", ":"])
    )
)
def test_no_key_is_left_after_redaction(pieces):
    redacted = Rules().redact(" ".join(pieces))
    assert not any(secret in redacted for secret in SECRETS.values())


def test_settings_add_patterns_and_exceptions(repo):
    refused = repo.cairn("remember", f"The key is {SECRETS['aws-key']}", code=3)
    assert refused.stderr.startswith("line 1: secret:") and SECRETS["aws-key"] not in refused.stderr
    repo.cairn("remember", "A tagged one", "--tag", SECRETS["aws-key"], code=3)
    repo.git("config", "cairn.secret.pattern", r"acme-\d{6}")
    repo.git("config", "cairn.secret.allow", SECRETS["aws-key"])
    repo.remember(f"{SECRETS['aws-key']} and acme-123456", "--redact")
    assert repo.texts() == [f"{SECRETS['aws-key']} and [REDACTED:custom]"]


def test_a_tracked_file_cannot_allow_a_secret(repo):
    repo.commit("settings", {".cairnconfig": '[cairn "secret"]\nallow = .*\n'})
    repo.cairn("remember", SECRETS["aws-key"], code=3)
    assert repo.texts() == []
