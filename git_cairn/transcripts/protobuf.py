"""Protobuf fields by number, for stores whose schemas are not published."""

from __future__ import annotations

_VARINT = 0
_BYTES = 2
_FIXED_SIZES = {1: 8, 5: 4}


class Message:
    """A parsed message: the fields that precede any damage."""

    def __init__(self, data: object) -> None:
        self._numbers: dict[int, int] = {}
        self._blobs: dict[int, list[bytes]] = {}
        if isinstance(data, bytes):
            self._parse_fields(data)

    def _parse_fields(self, data: bytes) -> None:
        offset = 0
        while offset < len(data):
            tag, offset = _read_varint(data, offset)
            field, wire_type = divmod(tag, 8)
            if wire_type == _VARINT:
                self._numbers[field], offset = _read_varint(data, offset)
            elif wire_type == _BYTES:
                size, offset = _read_varint(data, offset)
                self._blobs.setdefault(field, []).append(data[offset : offset + size])
                offset += size
            elif wire_type in _FIXED_SIZES:
                offset += _FIXED_SIZES[wire_type]
            else:
                return

    def get_number(self, field: int) -> int:
        return self._numbers.get(field, 0)

    def get_text(self, field: int) -> str:
        return self._blobs.get(field, [b""])[0].decode("utf-8", "replace")

    def get_child(self, field: int) -> Message:
        return Message(self._blobs.get(field, [b""])[0])

    def list_children(self, field: int) -> list[Message]:
        return [Message(blob) for blob in self._blobs.get(field, [])]


def _read_varint(data: bytes, offset: int) -> tuple[int, int]:
    value = 0
    for size, byte in enumerate(data[offset : offset + 10]):
        value |= (byte & 0x7F) << (7 * size)
        if byte < 0x80:
            return value, offset + size + 1
    return 0, len(data)
