"""Halves of characters. JavaScript cuts text in UTF-16 units, and no store takes a lone one."""

from typing import Any, TypeVar, cast

import msgspec

_T = TypeVar("_T")


def mended(value: _T) -> _T:
    """The text, record or JSON value with its halves joined, and U+FFFD for each that is alone."""
    return cast(_T, _mend(value))


def _mend(value: Any) -> Any:
    match value:
        case str() if not value.isascii():
            return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        case msgspec.Struct():
            return msgspec.structs.replace(value, **_mend(msgspec.structs.asdict(value)))
        case dict():
            return {_mend(key): _mend(each) for key, each in value.items()}
        case list():
            return [_mend(each) for each in value]
        case tuple():
            return tuple(map(_mend, value))
    return value


class Chunks:
    """Mends streamed text. A chunk's last half waits for the other, which opens the next chunk."""

    def __init__(self) -> None:
        self._half = ""

    def feed(self, chunk: str) -> str:
        text = self._half + chunk
        self._half = text[-1:] if "\ud800" <= text[-1:] <= "\udbff" else ""
        return mended(text.removesuffix(self._half))
