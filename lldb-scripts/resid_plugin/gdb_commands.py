"""The `resid` commands in gdb."""

from __future__ import annotations

import re
import struct
from itertools import takewhile
from typing import Callable, Iterator

import gdb

from . import commands
from .commands import Failure, Frame
from .gdb_formatters import read_memory, resid_value
from .values import Unreadable, Value

# Where an ELF file's header holds its entry point, and how gdb shows that point once it is loaded.
_ENTRY = struct.Struct("<24xQ")
_LOADED_ENTRY = re.compile(r"AT_ENTRY .* (0x[0-9a-f]+)")


def allow_any_letter() -> None:
    """In the C locale gdb takes names, paths and text to be ASCII, and fails on other letters."""
    if "ANSI_X3.4-1968" in str(gdb.execute("show host-charset", to_string=True)):
        gdb.execute("set charset UTF-8")


def register() -> None:
    """Adds the commands, in place of any earlier ones."""
    _Prefix()
    for command in commands.COMMANDS:
        _Subcommand(command)


class _Prefix(gdb.Command):
    def __init__(self) -> None:
        self.__doc__ = commands.HELP
        super().__init__("resid", gdb.COMMAND_DATA, gdb.COMPLETE_COMMAND, prefix=True)

    def invoke(self, argument: str, from_tty: bool) -> None:
        if argument:
            raise gdb.GdbError(f"there is no command `resid {argument}`; try `help resid`")
        gdb.execute("help resid")


class _Subcommand(gdb.Command):
    def __init__(self, command: commands.Command) -> None:
        self.__doc__ = f"{command.help}\nUsage: {command.usage}"
        self._command = command
        super().__init__(f"resid {command.name}", gdb.COMMAND_DATA, gdb.COMPLETE_SYMBOL)

    def invoke(self, argument: str, from_tty: bool) -> None:
        self.dont_repeat()
        try:
            gdb.write(self._command.run(_Host(), argument) + "\n")
        except (Failure, Unreadable, OSError, gdb.error) as failure:
            # gdb prints this kind alone without a traceback.
            raise gdb.GdbError(str(failure)) from None


class _Host:
    def binary(self) -> str:
        program = gdb.current_progspace()
        if program is None or program.filename is None:
            raise Failure(commands.NO_TARGET)
        return program.filename

    def graph_hash(self) -> bytes:
        self.binary()
        try:
            # Without the colons, a variable of that name would come first.
            address = int(gdb.parse_and_eval(f"&::{commands.HASH_SYMBOL}"))
        except gdb.error:
            raise Failure(commands.NO_GRAPH) from None
        return read_memory(address, commands.HASH_SIZE)

    def frame(self) -> Frame:
        try:
            selected = gdb.selected_frame()
        except gdb.error:
            raise Failure(commands.NO_PROCESS) from None
        frame, distance = selected, 0
        while not (function := _resid_function(frame)):
            older = frame.older()
            if older is None:
                raise Failure(commands.NO_FRAME)
            frame, distance = older, distance + 1

        def variable(name: str) -> Value | None:
            try:
                value = frame.read_var(name)
                return None if value.is_optimized_out else resid_value(value)
            except (ValueError, gdb.error):
                return None

        is_caller = any(not _is_inlined(newer) for newer in _chain(frame.newer(), gdb.Frame.newer))
        depth = len(list(takewhile(_is_inlined, _chain(frame, gdb.Frame.older))))
        pc = frame.pc() - self._load_bias() - is_caller
        return Frame(distance, function, pc, depth, variable)

    def _load_bias(self) -> int:
        """How far the program was moved on loading, which gdb does not tell."""
        with open(self.binary(), "rb") as binary:
            entry: int = _ENTRY.unpack(binary.read(_ENTRY.size))[0]
        loaded = _LOADED_ENTRY.search(str(gdb.execute("info auxv", to_string=True)))
        if loaded is None:
            raise Failure(commands.NO_PROCESS)
        return int(loaded[1], 16) - entry


def _chain(
    frame: gdb.Frame | None, step: Callable[[gdb.Frame], gdb.Frame | None]
) -> Iterator[gdb.Frame]:
    while frame is not None:
        yield frame
        frame = step(frame)


def _is_inlined(frame: gdb.Frame) -> bool:
    return frame.type() == gdb.INLINE_FRAME


def _resid_function(frame: gdb.Frame) -> str | None:
    function = frame.function()
    is_resid = function and (function.symtab.producer or "").startswith("residc")
    return frame.name() if is_resid else None
