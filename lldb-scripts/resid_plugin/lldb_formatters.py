"""Shows Resid values in lldb, through summaries and synthetic children."""

from __future__ import annotations

import lldb

from . import display
from .layout import HostMember, HostType, Layout
from .values import Unreadable, Value

_CATEGORY = "resid"
# lldb tries each typedef of a value's type in turn, and so comes to the one that tells its kind.
_LEAVES = "^resid_(float|file|void|str|bytes|wide|dec|u?int_8)_[0-9_]+$"
_COMPOSITES = "^resid_(record|sum|list|set|map|closure)_[0-9_]+$"
# lldb counts children in 32 bits.
_MOST_CHILDREN = (1 << 31) - 1


def register(debugger: lldb.SBDebugger, module: str) -> None:
    """Adds the formatters, in place of any earlier ones. `module` is lldb's name for this one."""
    category = debugger.GetCategory(_CATEGORY) or debugger.CreateCategory(_CATEGORY)
    options = lldb.eTypeOptionCascade | lldb.eTypeOptionSkipPointers
    for pattern in (_LEAVES, _COMPOSITES):
        types = lldb.SBTypeNameSpecifier(pattern, True)
        one_line = options | lldb.eTypeOptionHideValue | lldb.eTypeOptionHideChildren
        summary = lldb.SBTypeSummary.CreateWithFunctionName(f"{module}.summarize", one_line)
        category.AddTypeSummary(types, summary)
        # lldb-dap would put the raw value, such as a pointer, before the summary. A value
        # that is formatted as an enumeration which does not exist is empty.
        category.AddTypeFormat(types, lldb.SBTypeFormat("resid_no_value", options))
        children = lldb.SBTypeSynthetic.CreateWithClassName(f"{module}.Synthetic", options)
        category.AddTypeSynthetic(types, children)
    category.SetEnabled(True)


def summarize(host: lldb.SBValue, _session: object) -> str:
    """The summary of a value."""
    value = resid_value(host)
    return display.summary(value) if value else ""


def resid_value(host: lldb.SBValue) -> Value | None:
    """The value, if it is available and has a Resid type."""
    host = host.GetNonSyntheticValue()
    layout = Layout.of(_Type(host.GetType()))
    if layout is None or host.GetError().Fail():
        return None
    target = host.GetTarget()

    def memory(address: int, size: int) -> bytes:
        return read_memory(target, address, size)

    address = host.GetLoadAddress()
    data = host.GetData().ReadRawData(lldb.SBError(), 0, layout.size) if layout.size else b""
    return Value(memory, layout, None if address == lldb.LLDB_INVALID_ADDRESS else address, data)


def read_memory(target: lldb.SBTarget, address: int, size: int) -> bytes:
    """Reads a process or a core file."""
    data = target.GetProcess().ReadMemory(address, size, lldb.SBError())
    if not data or len(data) < size:
        raise Unreadable(f"no memory at {address:#x}")
    return bytes(data)


class Synthetic:
    """The children of a value."""

    def __init__(self, host: lldb.SBValue, _session: object) -> None:
        self._host = host
        self._children: display.Children | None = None

    def update(self) -> bool:
        value = resid_value(self._host)
        self._children = display.Children(value) if value else None
        # True would have lldb keep these children at later stops.
        return False

    def has_children(self) -> bool:
        # lldb may ask before the first update, and keeps the answer.
        if self._children is None:
            self.update()
        return self.num_children() > 0

    def num_children(self) -> int:
        return min(self._children.count, _MOST_CHILDREN) if self._children else 0

    def get_child_index(self, name: str) -> int:
        index = self._children.index_of(name) if self._children else None
        return -1 if index is None else index

    def get_child_at_index(self, index: int) -> lldb.SBValue | None:
        if not self._children or not 0 <= index < self._children.count:
            return None
        try:
            name, child = self._children.at(index)
            data = lldb.SBData()
            data.SetDataWithOwnership(lldb.SBError(), child.data, lldb.eByteOrderLittle, 8)
        except Unreadable:
            return None
        made = self._host.CreateValueFromData(name, data, child.layout.host.native)
        # lldb refuses to index a child that is already synthetic, as in `rows[0][1]`.
        return made.GetNonSyntheticValue()


class _Type:
    """An `SBType` as a `HostType`."""

    def __init__(self, native: lldb.SBType) -> None:
        self.native = native

    def name(self) -> str:
        return str(self.native.GetUnqualifiedType().GetName() or "")

    def size(self) -> int:
        return int(self.native.GetByteSize())

    def aliased(self) -> HostType | None:
        return _Type(self.native.GetTypedefedType()) if self.native.IsTypedefType() else None

    def pointee(self) -> HostType | None:
        if self.native.IsReferenceType():
            return _Type(self.native.GetDereferencedType())
        return _Type(self.native.GetPointeeType()) if self.native.IsPointerType() else None

    def members(self) -> list[HostMember]:
        return [
            HostMember(field.GetName() or "", field.GetOffsetInBytes(), _Type(field.GetType()))
            for field in self.native.fields
        ]

    def enumerators(self) -> dict[int, str]:
        return {case.GetValueAsUnsigned(): case.GetName() for case in self.native.enum_members}
