"""Shows Resid values in gdb, through pretty-printers.

At the prompt gdb prints a printer's children after its summary, which would say everything twice.
So unless told otherwise, values have children only under a front end, which expands them lazily.
"""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any, Iterator

import gdb
import gdb.printing

from . import display
from .layout import HostMember, HostType, Layout
from .values import Unreadable, Value


def register() -> None:
    """Adds the printers, in place of any earlier ones."""
    gdb.printing.register_pretty_printer(None, _Printers(), replace=True)


def resid_value(host: gdb.Value) -> Value | None:
    """The value, if it is available and has a Resid type."""
    layout = Layout.of(_Type(host.type))
    if layout is None or host.is_optimized_out:
        return None
    if layout.is_boxed:
        # The address of a reference is that of its object.
        assert host.address is not None
        pointer = int(host.address).to_bytes(layout.size, "little")
        return Value(read_memory, layout, None, pointer)
    if host.address is not None:
        return Value(read_memory, layout, int(host.address))
    octets = host.cast(gdb.lookup_type("unsigned char").array(layout.size - 1))
    return Value(read_memory, layout, None, bytes(int(octets[at]) for at in range(layout.size)))


def read_memory(address: int, size: int) -> bytes:
    """Reads a process or a core file."""
    try:
        return bytes(gdb.selected_inferior().read_memory(address, size))
    except gdb.error as error:
        raise Unreadable(f"no memory at {address:#x}") from error


class _ShowChildren(gdb.Parameter):
    """With `auto`, they do if gdb was started with an interpreter for a front end."""

    set_doc = "Set whether Resid values have children besides their summary."
    show_doc = "Show whether Resid values have children besides their summary."

    def __init__(self) -> None:
        super().__init__("print resid-children", gdb.COMMAND_DATA, gdb.PARAM_AUTO_BOOLEAN)
        self.value = None
        # gdb has no way to ask for its interpreter.
        arguments = Path("/proc/self/cmdline").read_bytes()
        self._has_front_end = bool(re.search(rb"\0--?(i|interpreter)[=\0](mi|dap)", arguments))

    def is_on(self) -> bool:
        return self._has_front_end if self.value is None else bool(self.value)


class _Printers(gdb.printing.PrettyPrinter):
    def __init__(self) -> None:
        super().__init__("resid")
        self._show_children = _ShowChildren()

    def __call__(self, host: gdb.Value) -> Any:
        try:
            value = resid_value(host)
        except gdb.error:
            # gdb meets the same fault when it prints the value itself, and reports it.
            return None
        if value is None or (value.layout.kind in ("int", "uint") and value.layout.width > 8):
            return None
        is_tree = self._show_children.is_on() and display.Children(value).count > 0
        return _Tree(value) if is_tree else _Summary(value)


class _Summary:
    def __init__(self, value: Value) -> None:
        self._value = value

    def to_string(self) -> str:
        return display.summary(self._value)


class _Tree(_Summary):
    def children(self) -> Iterator[tuple[str, gdb.Value | str]]:
        children = display.Children(self._value)
        for index in range(children.count):
            try:
                name, child = children.at(index)
                yield name, gdb.Value(child.data, child.layout.host.native)
            except (Unreadable, gdb.error) as error:
                yield f"[{index}]", f"<unreadable: {error}>"


class _Type:
    """A `gdb.Type` as a `HostType`."""

    def __init__(self, native: gdb.Type) -> None:
        self.native = native

    def name(self) -> str:
        return self.native.name or ""

    def size(self) -> int:
        return self.native.sizeof

    def aliased(self) -> HostType | None:
        return _Type(self.native.target()) if self.native.code == gdb.TYPE_CODE_TYPEDEF else None

    def pointee(self) -> HostType | None:
        is_address = self.native.code in (gdb.TYPE_CODE_PTR, gdb.TYPE_CODE_REF)
        return _Type(self.native.target()) if is_address else None

    def members(self) -> list[HostMember]:
        return [
            HostMember(field.name or "", (field.bitpos or 0) // 8, _Type(field.type))
            for field in self.native.fields()
            if field.type is not None
        ]

    def enumerators(self) -> dict[int, str]:
        return {field.enumval: field.name or "" for field in self.native.fields()}
