"""Resid values in a stopped program's memory.

Invariant: memory is distrusted. Every read is bounded, whatever a stored length says, and what
makes no sense raises `Unreadable`. Cost follows what is asked for, not the size of the value.
"""

from __future__ import annotations

from functools import cached_property
from typing import Callable

from . import sharing
from .layout import Case, HostMember, Layout, Member

_WORD = sharing.WORD
# No object is this long, since the address space is smaller.
_IMPOSSIBLE_LENGTH = 1 << 47
_MOVED = "<moved>"
_PATCHED = "<patched>"


class Unreadable(Exception):
    """A value cannot be shown; the message says why."""


# Reads so many bytes at an address, or raises `Unreadable`.
Memory = Callable[[int, int], bytes]


class Value:
    """A stored value. One that is in a register has its bytes, and no address."""

    def __init__(
        self, memory: Memory, layout: Layout, address: int | None, data: bytes | None = None
    ) -> None:
        self.layout = layout
        self.address = address
        self._memory = memory
        self._data = data

    @property
    def data(self) -> bytes:
        """The bytes of the stored value: a scalar, a flat value, or a pointer."""
        if self._data is None:
            if self.address is None:
                raise Unreadable("not in memory")
            self._data = self._read(self.address, self.layout.size)
        return self._data

    def integer(self) -> int:
        """The value of a `Bool`, a `File` or an integer of up to 128 bits."""
        return int.from_bytes(self.data, "little", signed=self.layout.kind == "int")

    def moved_at(self) -> int | None:
        """The line that handed the value on, if only a marker is left of it."""
        if not self.layout.is_boxed or self.layout.tag_names.get(self._tag) != _MOVED:
            return None
        # The line follows the header, which ends with the tag.
        assert self.layout.tag
        after_header = self.layout.tag.offset + self.layout.tag.type.size()
        return int.from_bytes(self._inside(after_header, _WORD), "little")

    @cached_property
    def case(self) -> Case:
        """The variant of a sum, or the code of a closure."""
        case = self.layout.cases.get(self._tag)
        if case is None:
            raise Unreadable(f"bad tag {self._tag}")
        return case

    @cached_property
    def length(self) -> int:
        """The number of bytes, limbs, elements or entries."""
        length = self.word("len")
        if not 0 <= length < _IMPOSSIBLE_LENGTH:
            raise Unreadable(f"bad length {length}")
        return length

    def word(self, name: str) -> int:
        """One of the runtime's own members of the object."""
        return self._number(self.layout.parts[name], signed=True)

    def trailing(self, name: str, size: int) -> bytes:
        """The first bytes of the array that ends the object."""
        return self._inside(self.layout.parts[name].offset, size)

    def text(self, size: int) -> bytes:
        """The first so many bytes of a `Str` or `Bytes`, which has at least as many."""
        found = b""
        try:
            for address, length in sharing.text_runs(self._word_at, self._object):
                found += self._read(address, min(length, size - len(found)))
                if len(found) == size:
                    return found
        except sharing.Damaged as error:
            raise Unreadable(error) from None
        raise Unreadable("it is longer than its parts")

    def member(self, member: Member) -> Value:
        """A field, a payload or a capture."""
        if self.layout.is_boxed:
            return Value(self._memory, member.layout, self._object + member.offset)
        address = None if self.address is None else self.address + member.offset
        data = self._inside(member.offset, member.layout.size)
        return Value(self._memory, member.layout, address, data)

    def item(self, index: int) -> list[Value]:
        """The element at a position of a list, or the key and any value of a stored entry."""
        start = self._item_address(index)
        members = self.layout.item_members
        return [Value(self._memory, it.layout, start + it.offset) for it in members]

    def stamp(self, index: int) -> int:
        """The number, at its start, that orders a stored entry by insertion."""
        return int.from_bytes(self._read(self._item_address(index), _WORD), "little", signed=True)

    def check_items(self) -> None:
        """Makes sure that the last item exists, which a garbage length seldom survives."""
        if self.length:
            self._read(self._item_address(self.length - 1), self.layout.item.size())

    @cached_property
    def _items(self) -> tuple[int, int]:
        return self.word("data"), self.layout.item.size()

    def _item_address(self, index: int) -> int:
        start, stride = self._items
        if self.layout.tag_names.get(self._tag) != _PATCHED:
            return start + index * stride
        try:
            return sharing.item_address(self._word_at, self._object, index, stride)
        except sharing.Damaged as error:
            raise Unreadable(error) from None

    def _word_at(self, address: int) -> int:
        return int.from_bytes(self._read(address, _WORD), "little")

    @cached_property
    def _tag(self) -> int:
        assert self.layout.tag
        return self._number(self.layout.tag, signed=False)

    @property
    def _object(self) -> int:
        return int.from_bytes(self.data, "little")

    def _number(self, member: HostMember, signed: bool) -> int:
        data = self._inside(member.offset, member.type.size())
        return int.from_bytes(data, "little", signed=signed)

    def _inside(self, offset: int, size: int) -> bytes:
        if self.layout.is_boxed:
            return self._read(self._object + offset, size)
        return self.data[offset : offset + size]

    def _read(self, address: int, size: int) -> bytes:
        if not 0 <= address < (1 << 64) - size:
            raise Unreadable(f"bad address {address:#x}")
        return self._memory(address, size) if size else b""
