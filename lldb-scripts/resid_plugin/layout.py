"""How a Resid type lies in memory, read from the debugger's view of its DWARF.

Invariant: no offset is written here. The compiler describes each type as a typedef of a typedef
named `resid_KIND_WIDTH_ID`, of what is stored; an object is stored as a reference to a typedef
named `resid_KIND_WIDTH_ID_object`, of a struct.
"""

from __future__ import annotations

import re
from functools import cached_property
from typing import Any, NamedTuple, Protocol

MARKER = re.compile(r"resid_([a-z]+)_([0-9]+)_[0-9]+(_object)?")
_POINTER_SIZE = 8


class HostMember(NamedTuple):
    """A member of a struct or a union."""

    name: str
    offset: int
    type: HostType


class HostType(Protocol):
    """A debugger's type."""

    @property
    def native(self) -> Any:
        """The debugger's own object."""

    def name(self) -> str:
        """Its name, or the empty text."""

    def size(self) -> int:
        """Its size in bytes."""

    def aliased(self) -> HostType | None:
        """What it is a typedef of."""

    def pointee(self) -> HostType | None:
        """What it is a pointer or a reference to."""

    def members(self) -> list[HostMember]:
        """The members of a struct or a union."""

    def enumerators(self) -> dict[int, str]:
        """The names of an enumeration's values."""


class Member(NamedTuple):
    """A stored value inside another."""

    name: str
    offset: int
    layout: Layout


class Case(NamedTuple):
    """A variant of a sum, or one code of a closure type."""

    name: str
    members: list[Member]


class Layout:
    """A Resid type. Its insides are read on first use, since a type may contain itself."""

    def __init__(
        self, host: HostType, kind: str, width: int, inside: HostType, is_boxed: bool
    ) -> None:
        self.host = host
        self.kind = kind
        self.width = width
        self.size = _POINTER_SIZE if is_boxed else inside.size()
        self.is_boxed = is_boxed
        self._inside = inside

    @staticmethod
    def of(host: HostType) -> Layout | None:
        """The layout of a type, if it is one of Resid's."""
        current = host
        while aliased := current.aliased():
            marker = MARKER.fullmatch(current.name())
            pointee = aliased.pointee() if marker else None
            if marker and not pointee:
                return Layout(host, marker[1], int(marker[2]), aliased, bool(marker[3]))
            current = pointee or aliased
        return None

    @cached_property
    def name(self) -> str:
        """The type's name without its arguments."""
        return self._inside.name().partition("(")[0]

    @cached_property
    def parts(self) -> dict[str, HostMember]:
        """The members of the flat value or of the object, the runtime's own included."""
        return {member.name: member for member in self._inside.members()}

    @cached_property
    def tag(self) -> HostMember | None:
        """The member that tells the case, or that tells an object from a moved value's marker."""
        return self.parts.get("tag" if self.kind in ("sum", "closure") else "$state")

    @cached_property
    def tag_names(self) -> dict[int, str]:
        """What each value of the tag means."""
        return self.tag.type.enumerators() if self.tag else {}

    @cached_property
    def fields(self) -> list[Member]:
        """The fields of a record."""
        return _resid_members(self._inside, 0)

    @cached_property
    def cases(self) -> dict[int, Case]:
        """The cases of a sum or a closure, by tag."""
        members: dict[str, list[Member]] = {}
        if union := self.parts.get(""):
            for case in union.type.members():
                members[case.name] = _resid_members(case.type, union.offset)
                if self.kind == "sum":
                    members[case.name].sort(key=lambda payload: int(payload.name[1:]))
        cases = {}
        for tag, label in self.tag_names.items():
            name, _, place = label.partition(" at ")
            cases[tag] = Case(f"<lambda at {place}>" if place else name, members.get(name, []))
        return cases

    @cached_property
    def item(self) -> HostType:
        """An element of a list, or an entry of a map or a set."""
        item = self.parts["data"].type.pointee()
        assert item, "`data` is a pointer"
        return item

    @cached_property
    def item_members(self) -> list[Member]:
        """What an item holds: an element, a key, or a key and its value."""
        element = Layout.of(self.item)
        return [Member("", 0, element)] if element else _resid_members(self.item, 0)


def _resid_members(struct: HostType, start: int) -> list[Member]:
    layouts = ((member, Layout.of(member.type)) for member in struct.members())
    return [Member(it.name, start + it.offset, layout) for it, layout in layouts if layout]
