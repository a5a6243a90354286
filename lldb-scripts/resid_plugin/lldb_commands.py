"""The `resid` commands in lldb."""

from __future__ import annotations

import lldb

from . import commands
from .commands import Failure, Frame
from .lldb_formatters import resid_value
from .values import Value


def register(debugger: lldb.SBDebugger, module: str) -> None:
    """Adds the commands, in place of any earlier ones. `module` is lldb's name for this one."""
    debugger.HandleCommand(f'command container add --overwrite --help "{commands.HELP}" resid')
    for command in commands.COMMANDS:
        # lldb makes a command from the name of a class, and tells it nothing more.
        name = command.name.title().replace("-", "")
        globals()[name] = type(name, (_Subcommand,), {"command": command})
        debugger.HandleCommand(
            f"command script add --overwrite --class {module}.{name} resid {command.name}"
        )


class _Subcommand:
    command: commands.Command

    def __init__(self, _debugger: lldb.SBDebugger, _session: object) -> None:
        pass

    def get_short_help(self) -> str:
        return self.command.help

    def get_long_help(self) -> str:
        return f"Usage: {self.command.usage}"

    def __call__(
        self,
        _debugger: lldb.SBDebugger,
        line: str,
        context: lldb.SBExecutionContext,
        result: lldb.SBCommandReturnObject,
    ) -> None:
        try:
            result.AppendMessage(self.command.run(_Host(context), line))
        except Failure as failure:
            result.SetError(str(failure))


class _Host:
    def __init__(self, context: lldb.SBExecutionContext) -> None:
        self._context = context
        self._target = context.GetTarget()
        if not self._target.GetExecutable():
            raise Failure(commands.NO_TARGET)
        self._module = self._target.FindModule(self._target.GetExecutable())

    def binary(self) -> str:
        return str(self._target.GetExecutable().fullpath)

    def graph_hash(self) -> bytes:
        symbol = self._module.FindSymbol(commands.HASH_SYMBOL)
        if not symbol:
            raise Failure(commands.NO_GRAPH)
        error = lldb.SBError()
        data = self._target.ReadMemory(symbol.GetStartAddress(), commands.HASH_SIZE, error)
        if error.Fail():
            raise Failure(f"cannot read the program's hash: {error.GetCString()}")
        return bytes(data)

    def frame(self) -> Frame:
        selected = frame = self._context.GetFrame()
        if not selected:
            raise Failure(commands.NO_PROCESS)
        # The runtime has no debug information, so a function in the program is a Resid one.
        while not (frame.GetFunction() and frame.GetModule() == self._module):
            frame = frame.GetThread().GetFrameAtIndex(frame.GetFrameID() + 1)
            if not frame:
                raise Failure(commands.NO_FRAME)

        def variable(name: str) -> Value | None:
            return resid_value(frame.FindVariable(name))

        # Of the frames that share a machine frame, only the innermost has the true pc.
        at_index = frame.GetThread().GetFrameAtIndex
        index = innermost = outermost = frame.GetFrameID()
        while innermost > 0 and at_index(innermost - 1).IsInlined():
            innermost -= 1
        while at_index(outermost).IsInlined():
            outermost += 1
        pc = at_index(innermost).GetPCAddress().GetFileAddress() - (innermost > 0)
        distance = index - selected.GetFrameID()
        return Frame(distance, frame.GetFunctionName(), pc, outermost - index, variable)
