"""Protobuf fields by number, for stores whose schemas are not published."""

from __future__ import annotations


class Message:
    """The fields that precede any damage."""

    def __init__(self, data: object) -> None:
        self._numbers: dict[int, int] = {}
        self._blobs: dict[int, list[bytes]] = {}
        if isinstance(data, bytes):
            self._parse(data)

    def _parse(self, data: bytes) -> None:
        at = 0
        while at < len(data):
            tag, at = _varint(data, at)
            field, wire_type = divmod(tag, 8)
            if wire_type == 0:
                self._numbers[field], at = _varint(data, at)
            elif wire_type == 2:
                size, at = _varint(data, at)
                self._blobs.setdefault(field, []).append(data[at : at + size])
                at += size
            elif wire_type in (1, 5):
                at += 8 if wire_type == 1 else 4
            else:
                return

    def number(self, field: int) -> int:
        return self._numbers.get(field, 0)

    def text(self, field: int) -> str:
        return self._blobs.get(field, [b""])[0].decode("utf-8", "replace")

    def child(self, field: int) -> Message:
        return Message(self._blobs.get(field, [b""])[0])

    def children(self, field: int) -> list[Message]:
        return [Message(blob) for blob in self._blobs.get(field, [])]


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for size, byte in enumerate(data[at : at + 10]):
        value |= (byte & 0x7F) << (7 * size)
        if byte < 0x80:
            return value, at + size + 1
    return 0, len(data)
