"""Just enough of the protocol buffer wire format to read a few of Anki's numbers and strings."""

from collections.abc import Iterator

_VARINT, _DELIMITED = 0, 2
_FIXED_WIDTHS = {1: 8, 5: 4}


def number(message: bytes, field: int, default: int = 0) -> int:
    values = (v for key, v in _fields(message) if key == field and isinstance(v, int))
    return next(values, default)


def text(message: bytes, field: int) -> str:
    return next(parts(message, field), b"").decode()


def parts(message: bytes, field: int) -> Iterator[bytes]:
    return (v for key, v in _fields(message) if key == field and isinstance(v, bytes))


def _fields(message: bytes) -> Iterator[tuple[int, int | bytes]]:
    position = 0
    while position < len(message):
        key, position = _varint(message, position)
        field, kind = divmod(key, 8)
        if kind in _FIXED_WIDTHS:
            position += _FIXED_WIDTHS[kind]
            continue
        value, position = _varint(message, position)
        if kind == _VARINT:
            yield field, value
        elif kind == _DELIMITED and position + value <= len(message):
            yield field, message[position : position + value]
            position += value
        else:
            raise ValueError("a record is malformed")


def _varint(message: bytes, position: int) -> tuple[int, int]:
    value = 0
    for index, byte in enumerate(message[position : position + 10]):
        value |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return value, position + index + 1
    raise ValueError("a record is cut short")
