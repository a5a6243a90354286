"""What a debugger shows of a value: a summary in Resid's notation, and children made on demand.

Invariant: a summary reads only what it prints, and a failed read spoils only the part it was for.
"""

from __future__ import annotations

from functools import cached_property
from typing import Sequence

from . import numbers
from .layout import Member
from .order import entry_order
from .values import Unreadable, Value

SUMMARY_LENGTH = 200
_KEY_LENGTH = 40
# How much of a long text or number shows even when no room is left.
_LEAST_LEAF = 40
# Turning more limbs than this into digits would keep the user waiting.
_MOST_LIMBS = 4096
_MOST_EXPONENT = 2_000_000
_CUT = "..."
# Control characters are spelled out, so that a value keeps to its line and cannot steer a terminal.
_ESCAPES = {code: f"\\u{{{code:x}}}" for code in (*range(0x20), *range(0x7F, 0xA0))}
_ESCAPES.update({ord("\n"): "\\n", ord("\r"): "\\r", ord("\t"): "\\t"})
_COLLECTIONS = ("list", "set", "map")


def summary(value: Value, room: int = SUMMARY_LENGTH) -> str:
    """The value in about `room` characters. What is left out reads `...`; brackets still close."""
    try:
        line = value.moved_at()
        if line is not None:
            return f"<moved at line {line}>"
        if value.layout.kind in ("record", "sum", "closure", *_COLLECTIONS):
            return _composite(value, room)
        return _leaf(value, max(room, _LEAST_LEAF))
    except Unreadable as error:
        return f"<unreadable: {error}>"


class Children:
    """The named parts of a value. A map's values are named by their keys."""

    def __init__(self, value: Value) -> None:
        self._value = value
        self._members: list[Member] = []
        self.count = 0
        try:
            if value.moved_at() is None:
                self._members = _members(value)
                self.count = _part_count(value)
        except Unreadable:
            # The summary gives the reason.
            pass

    def at(self, index: int) -> tuple[str, Value]:
        """The name and the value of a child; it may raise `Unreadable`."""
        if self._members:
            member = self._members[index]
            return member.name, self._value.member(member)
        parts = self._value.item(self._order[index])
        name = summary(parts[0], _KEY_LENGTH) if self._value.layout.kind == "map" else index
        return f"[{name}]", parts[-1]

    def index_of(self, name: str) -> int | None:
        """The position of the member with this name, or of the child `[N]`."""
        if name[1:-1].isdecimal() and name.startswith("["):
            return int(name[1:-1])
        return next((at for at, it in enumerate(self._members) if it.name == name), None)

    @cached_property
    def _order(self) -> Sequence[int]:
        return _item_order(self._value)


def _members(value: Value) -> list[Member]:
    if value.layout.kind in ("sum", "closure"):
        return value.case.members
    return value.layout.fields if value.layout.kind == "record" else []


def _part_count(value: Value) -> int:
    if value.layout.kind not in _COLLECTIONS:
        return len(_members(value))
    value.check_items()
    return value.length


def _item_order(value: Value) -> Sequence[int]:
    return range(value.length) if value.layout.kind == "list" else entry_order(value)


def _composite(value: Value, room: int) -> str:
    kind, count, members = value.layout.kind, _part_count(value), _members(value)
    if kind == "record":
        text, closing = (f"{value.layout.name} {{ ", " }") if count else (value.layout.name, " {}")
    elif kind == "closure":
        text, closing = (f"{value.case.name} {{ ", " }") if count else (value.case.name, "")
    elif kind == "sum":
        text, closing = (f"{value.case.name}(", ")") if count else (value.case.name, "")
    else:
        text, closing = ("[", "]") if kind == "list" else ("{", "}")

    for position, index in enumerate(_item_order(value) if kind in _COLLECTIONS else range(count)):
        text += ", " if position else ""
        if len(text) >= room:
            return text + _CUT + closing
        text += f"{members[index].name}: " if kind in ("record", "closure") else ""
        first, *rest = [value.member(members[index])] if members else value.item(index)
        text += summary(first, room - len(text))
        for mapped in rest:
            text += ": " + summary(mapped, room - len(text))
    return text + closing


def _leaf(value: Value, room: int) -> str:
    kind = value.layout.kind
    if kind == "bool":
        return "true" if value.integer() else "false"
    if kind in ("int", "uint"):
        return str(value.integer())
    if kind == "float":
        return numbers.float_text(value.data)
    if kind in ("str", "bytes"):
        return _text(value, room)
    if kind in ("wide", "dec"):
        digits = _big_number(value)
        return digits if len(digits) <= room else digits[:room] + _CUT
    return "void" if kind == "void" else f"<{kind}>"


def _text(value: Value, room: int) -> str:
    data = value.text(min(value.length, room))
    cut = _CUT if len(data) < value.length else ""
    if value.layout.kind == "str":
        # A cut may fall inside the last character.
        text = data.decode(errors="ignore" if cut else "replace")
        return f'"{text.translate(_ESCAPES)}"{cut}'
    return f'b"{"".join(map(_byte_text, data))}"{cut}'


def _byte_text(byte: int) -> str:
    if byte in b'"\\':
        return "\\" + chr(byte)
    return chr(byte) if 0x20 <= byte < 0x7F else f"\\x{byte:02x}"


def _big_number(value: Value) -> str:
    if value.length > _MOST_LIMBS:
        return f"<{value.length * 64} bits>"
    magnitude = int.from_bytes(value.trailing("limbs", value.length * 8), "little")
    number = -magnitude if value.word("negative") else magnitude
    if value.layout.kind == "wide":
        return numbers.integer_text(number)
    exponent = value.word("exponent")
    if abs(exponent) > _MOST_EXPONENT:
        raise Unreadable(f"bad exponent {exponent}")
    return numbers.dec_text(number, exponent, value.layout.width)
