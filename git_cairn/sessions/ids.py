"""A session's ID: `agent:id`, safe as a file's name and as an argument whatever the host sent."""

from zlib import crc32

_MAX_AGENT_LENGTH = 40
_MAX_NAME_LENGTH = 120
_CHECKSUM_ROOM = 10


def make_session_id(agent: str, name: str) -> str:
    return f"{_make_safe(agent[:_MAX_AGENT_LENGTH])}:{_make_safe(name)}"


def normalize_session_id(session_id: str) -> str:
    agent, _, name = session_id.partition(":")
    return make_session_id(agent, name)


def _make_safe(name: str) -> str:
    safe = "".join(map(_make_character_safe, name[:_MAX_NAME_LENGTH])).lstrip(".-")
    if name and safe == name:
        return name
    # The checksum keeps two names from becoming one.
    checksum = crc32(name.encode(errors="replace"))
    return f"{safe[: _MAX_NAME_LENGTH - _CHECKSUM_ROOM]}_{checksum:08x}"


def _make_character_safe(character: str) -> str:
    if character.isascii() and (character.isalnum() or character in "._-"):
        return character
    return "_"
