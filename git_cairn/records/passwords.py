"""Passwords, which have no shape of their own and are told by the label before them.

The work is in telling `password: VALUE` from a sentence about passwords, in any language. All of
it is done on text that has been through `shown_text.reveal`.
"""

import re
import unicodedata

from git_cairn.records.secret_shapes import QUOTE, Shape
from git_cairn.records.shown_text import fold_letters

_ENGLISH_PASSWORD = r"pass(?:word|wd|phrase)|(?<=_)(?-i:PASS)|pwd"
_ENGLISH_KEY = r"secret(?:[_-]?(?:access[_-]?)?key)?|(?:api|access|private)[_ -]?key|token"


def _split_labels(labels: str) -> tuple[str, ...]:
    return tuple(fold_letters(labels).split(", "))


_FOREIGN_PASSWORDS = _split_labels(
    "passwort, kennwort, wachtwoord, mot de passe, contraseña, contrasena, contrasenya, senha,"
    " palavra-passe, parolă, şifre, sifre, hasło, haslo, heslo, geslo, lozinka, jelszó, lösenord,"
    " passord, adgangskode, kodeord, salasana, parool, slaptažodis, пароль, парола, лозинка,"
    " κωδικός πρόσβασης, συνθηματικό, סיסמה, סיסמא, كلمة المرور, كلمة السر, رمز عبور, گذرواژه,"
    " पासवर्ड, পাসওয়ার্ড, รหัสผ่าน, mật khẩu, kata sandi, kata laluan, nenosiri,"
    " 密码, 密碼, 口令, パスワード, パスフレーズ, 暗証番号, 비밀번호, 패스워드, 암호"
)
# These have harmless senses too, as `key` and `token` do.
_FOREIGN_KEYS = _split_labels(
    "schlüssel, geheimnis, sleutel, clé, jeton, clave, secreto, chave, segredo, chiave, parola,"
    " klucz, ключ, токен, секрет, κωδικός, 密钥, 密鑰, 秘钥, 金鑰, 令牌, キー, トークン,"
    " シークレット, 秘密鍵, 토큰, 비밀키, 시크릿"
)

# Scripts that leave no space between a value and the rest of its sentence, with their punctuation.
_UNSPACED = r"\u0e00-\u0eff\u1000-\u11ff\u1780-\u17ff\u3000-\u30ff\u3400-\u9fff"
_ASSIGNMENT = (
    rf"{QUOTE}[*`】」]{{0,3}}[ \t]{{0,8}}(?::=|=>|=(?!=)|:(?!:))(?:\*\*(?= ))?[ \t]{{0,8}}"
    r"(?:\\{1,3}(?=[\"'])|\*\*(?=\w)|[`“„‘「『]|« ?)?"
    rf"(\"[^\"\n]{{4,200}}\"|'[^'\n]{{4,200}}'|[^\s\"'`“”»{_UNSPACED}]{{4,200}})"
)
# With no colon or equals sign to point at it, a value must have digits in two places. Brackets end
# the search, so that `[REDACTED:password]` does not make a secret of what follows it.
_NEARBY_VALUE = (
    r"[^\n\[]{0,40}?(?<![A-Za-z0-9_/.?=+%-])"
    r"((?=[A-Za-z!@#$%^&*]{0,64}+[0-9]{1,64}+[A-Za-z!@#$%^&*]{1,64}+[0-9])"
    r"[A-Za-z0-9!@#$%^&*]{10,64}+)(?![A-Za-z0-9_/(-]|\.\w)"
)

_IN_URL: Shape = (
    "url-password",
    ("://",),
    r"://[^\s/:@]{0,100}:([^\s/@]{1,200}(?:@[^\s/@\"',;]{1,200}){0,3})@[\w\[]",
)
_AFTER_ENGLISH_LABEL: Shape = (
    "password",
    ("pass", "pwd", "secret", "key", "token"),
    rf"(?i:{_ENGLISH_PASSWORD}|{_ENGLISH_KEY}){_ASSIGNMENT}",
)
_AFTER_FOREIGN_LABEL: Shape = (
    "password",
    _FOREIGN_PASSWORDS + _FOREIGN_KEYS,
    rf"(?i:{'|'.join(_FOREIGN_PASSWORDS + _FOREIGN_KEYS)}){_ASSIGNMENT}",
)
_NEAR_ENGLISH_LABEL: Shape = (
    "password",
    ("passw", "passphrase"),
    rf"(?i:pass(?:word(?!\])|wd|phrase)){_NEARBY_VALUE}",
)
_NEAR_FOREIGN_LABEL: Shape = (
    "password",
    _FOREIGN_PASSWORDS,
    rf"(?i:{'|'.join(_FOREIGN_PASSWORDS)}){_NEARBY_VALUE}",
)
PASSWORD_SHAPES = (
    _IN_URL,
    _AFTER_ENGLISH_LABEL,
    _AFTER_FOREIGN_LABEL,
    _NEAR_ENGLISH_LABEL,
    _NEAR_FOREIGN_LABEL,
)

_PLACEHOLDER = (
    r"(?i)^[$<{%\[(*.•●]|^x+$|^(?:your|my)[_-]\D*$|^(?:none|null|true|false|undefined|string"
    r"|bytes|required|optional|pass|password|passwd|secret|token|redacted|example)$"
)
_CODE = r"^[A-Za-z_][\w.:]*[(\[<]|^[A-Za-z_]+(?:\.[A-Za-z_]+)+$|^[A-Z]+(?:_[A-Z]+)+$|^~?/|^\w+://"
_TECHNIQUE = (
    r"(?i)(?:argon2|[bs]crypt|pbkdf2|sha-?\d|md5|aes-?\d|rsa-?\d|ed25519|hmac|base64|utf-?\d"
    r"|oauth|2fa|1password)[\w/+-]{0,16}"
)
_LENGTH_OR_DATE = r"[>≥≤=~]*\d{1,3}(?:[-–~]\d{1,3}\+?|\+|-\D+)?|\d{4}[-/.]\d\d?[-/.]\d\d?"
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"


def is_password(shape: Shape, match: re.Match[str]) -> bool:
    """Return whether what a shape matched is the thing itself: not a placeholder, code or prose."""
    is_quoted = match[1][0] in "\"'"
    if is_quoted:
        value = match[1][1:-1].rstrip("\\")
    else:
        value = match[1].rstrip(".,;:)}]?*’")
    if len(value) < 3 or re.search(_PLACEHOLDER, value):
        return False
    if shape is _IN_URL:
        return True
    if re.fullmatch(_TECHNIQUE, value):
        return False
    if shape in (_NEAR_ENGLISH_LABEL, _NEAR_FOREIGN_LABEL):
        return _looks_random(value)
    if not is_quoted and re.search(_CODE, value):
        return False
    label = match.string[match.start() : match.start(1)].lower()
    if not label.startswith(("pass", "pwd", *_FOREIGN_PASSWORDS)):
        return _looks_like_key(label, value)
    if is_quoted:
        return not _is_quoted_prose(shape, value)
    if _is_measure(value, following=match.string[match.end() : match.end() + 1]):
        return False
    # Code assigns a plain word with `=`. Code is in English, and prose spaces its equals signs.
    is_english = shape is _AFTER_ENGLISH_LABEL and value.isascii()
    if "=" in label and (is_english or not label.endswith(" ")):
        return True
    return not _is_word(value)


def _looks_like_key(label: str, value: str) -> bool:
    """Return whether a value looks generated, as it must after `token` or `key`."""
    if len(value) < 12 or " " in value or value.isdigit() or not re.search(r"\d", value):
        return False
    if label.startswith(_FOREIGN_KEYS):
        # A cache's key and a column's are keys too.
        return bool(re.fullmatch(r"[A-Za-z0-9+/=]+", value)) and not _has_word(value)
    return not (label.startswith("token") and re.fullmatch(_UUID, value))


def _looks_random(value: str) -> bool:
    has_both_cases = value not in (value.lower(), value.upper())
    return has_both_cases and not _has_word(value)


def _has_word(value: str) -> bool:
    """Return whether a value reads like a name in code, such as `Auth0V2Client`."""
    return re.search(r"(?:^|[A-Z])[a-z]{5}|[A-Z][a-z]{3,}$", value) is not None


def _is_quoted_prose(shape: Shape, value: str) -> bool:
    """Return whether a quoted value is a translation or a message, as in a file of strings."""
    if any(label in value.lower() for label in _FOREIGN_PASSWORDS):
        return not re.search(r"\d{3}", value)
    if re.search(f"[{_UNSPACED}]{{2}}", value):
        return not re.search(r"[!-~]{6}", value)
    return shape is _AFTER_FOREIGN_LABEL and " " in value


def _is_measure(value: str, following: str) -> bool:
    """Return whether a value is a length, a date, or a number with its unit, as in `2024年`."""
    if value.isdigit() and len(value) <= 4 and following.isalpha():
        return True
    return not value.isdigit() and re.fullmatch(_LENGTH_OR_DATE, value) is not None


def _is_word(value: str) -> bool:
    """Return whether a value is a word or a few joined words, in any script."""
    if not value[0].isupper():
        value = value.rstrip("!")
    # Accents and the vowels of Indian scripts are marks, which `str.isalpha` does not count.
    return all(unicodedata.category(char)[0] in "LM" or char in "_-'’/,.+،।" for char in value)
