import pytest
from hypothesis import given
from hypothesis import strategies as st

from git_cairn.records.secrets import Rules
from git_cairn.records.shown_text import list_origins, reveal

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
    assert refused.stderr.startswith("secret:") and SECRETS["aws-key"] not in refused.stderr
    repo.cairn("remember", "A tagged one", "--tag", SECRETS["aws-key"], code=3)
    repo.git("config", "cairn.secret.pattern", r"acme-\d{6}")
    repo.git("config", "cairn.secret.allow", SECRETS["aws-key"])
    repo.remember(f"{SECRETS['aws-key']} and acme-123456", "--redact")
    assert repo.texts() == [f"{SECRETS['aws-key']} and [REDACTED:custom]"]


def test_a_tracked_file_cannot_allow_a_secret(repo):
    repo.commit("settings", {".cairnconfig": '[cairn "secret"]\nallow = .*\n'})
    repo.cairn("remember", SECRETS["aws-key"], code=3)
    assert repo.texts() == []


TOKEN = SECRETS["github-token"]
PASSWORD = "Qm47" + "vd2Lp9xe"


def widen(text):
    return "".join(chr(ord(char) + 0xFEE0) for char in text)


@pytest.mark.parametrize(
    "disguised",
    [
        f"\x1b[01;31m\x1b[K{TOKEN}\x1b[m\x1b[K",
        f"\x1b[31m{TOKEN[:4]}\x1b(B\x1b[m{TOKEN[4:]}",
        f"word\x1b[20G{TOKEN}",
        f"\\u001b[32m{TOKEN}\\u001b[0m",
        f"\x1b]8;;https://example.com/?t={TOKEN}\x07link\x1b]8;;\x07",
        f"{TOKEN[:2]}\u200b{TOKEN[2:20]}\u00ad{TOKEN[20:]}",
        f"{TOKEN[:10]}\u2060\ufe0f{TOKEN[10:]}",
        "\0".join(TOKEN),
        widen(TOKEN),
    ],
)
def test_a_key_is_found_as_it_will_be_shown(disguised):
    redacted = Rules().redact(f"Café ﬁrst … {disguised} and the rest")
    assert redacted.startswith("Café ﬁrst … ") and redacted.endswith(" and the rest")
    assert redacted.count("[REDACTED:github-token]") == 1
    assert TOKEN[-8:] not in reveal(redacted) and TOKEN[-8:] not in redacted


@pytest.mark.parametrize(
    "text",
    [
        "password：{}",
        "ｐａｓｓｗｏｒｄ＝{}",
        "pass\u200bword: {}",
        "\x1b[1mpassword\x1b[0m: \x1b[32m{}\x1b[0m",
        "**Password:** {}",
        "**password**: `{}`",
        "The staging password is {}.",
        "| password | {} |",
        "mysql --password {} app",
        "数据库密码：{}",
        "数据库密码是{}请勿外传",
        "密钥：{}",
        "パスワード={}",
        "ﾊﾟｽﾜｰﾄﾞ：「{}」です",
        "비밀번호: {}입니다",
        "Пароль от базы: {}",
        "PASSWORT: {}",
        "mot de passe\u00a0: « {} »",
        "contrasen\u0303a: {}",
        "Senha: {}",
        "كلمة المرور: {}",
        "पासवर्ड: {}",
        "Mật khẩu: {}",
    ],
)
def test_a_password_is_found_after_a_label_in_any_language(text):
    assert Rules().redact(text.format(PASSWORD)) == text.format("[REDACTED:password]")


@pytest.mark.parametrize("text", ["пароль: Зима2024!", "密码：123456", "Passwort=geheim"])
def test_a_weak_password_is_one_too(text):
    assert Rules().find(text)


@pytest.mark.parametrize(
    "text",
    [
        "密码：至少8位，必须包含数字和字母",
        "密码：使用argon2id哈希后存储",
        "密码：bcrypt加密，cost为12",
        "密码：8-20位",
        "password：必须每90天更换一次",
        "缓存密钥：user:1234:profile",
        "パスワード：8文字以上で、記号を含める",
        "パスワード：2024年に方針を変更",
        "パスワードはPBKDF2-HMAC-SHA256でハッシュ化する",
        "비밀번호: 8자 이상이어야 합니다",
        "รหัสผ่าน: ต้องมีอย่างน้อย8ตัวอักษร",
        "पासवर्ड: आवश्यक है",
        "password: आवश्यक",
        "Пароль: обязателен, не короче 12 символов",
        "пароль = обязательное поле",
        "Passwort: 12-stellig und geändert",
        "Passwort: 8–64 Zeichen",
        "Passwort: vergessen?",
        "Mot de passe : haché avec Argon2id",
        "La contraseña: mínimo doce caracteres",
        "كلمة المرور: مطلوبة، ويجب تغييرها",
        '{"password": "Mot de passe oublié"}',
        '{"password": "请输入您的口令"}',
        "Password: SHA-256 with a salt",
        "Password: \x1b[1mrequired\x1b[0m",
        "Password: `settings.DB_PASSWORD`",
        "The password form is Auth0V2Client, since 3f786850e387",
        "Password reset is in https://example.com/watch?v=dQw4w9WgXcQ",
    ],
)
def test_prose_about_passwords_passes_in_any_language(text):
    assert Rules().find(text) == []


@given(st.text(st.sampled_from("a \x1b[m0\\e\u200b\u0301é：ﬁ한ﾊﾟ\U000e0041\n")))
def test_each_shown_character_has_its_place_in_the_stored_text(text):
    assert len(list_origins(text)) == len(reveal(text))
