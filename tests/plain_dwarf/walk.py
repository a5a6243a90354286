"""Single-steps the current call in gdb or lldb, and checks the backtrace at every instruction.

The oracle is a shadow stack, which `call` pushes and `ret` pops. It needs no unwind table.
"""

import sys


class Gdb:
    def __init__(self):
        self.gdb = sys.modules["gdb"]
        self.gdb.execute("set backtrace past-main on")
        self.gdb.execute("set suppress-cli-notifications on")

    def backtrace(self):
        frame, frames = self.gdb.newest_frame(), []
        while frame:
            frames.append((frame.pc(), frame.name(), frame.type() == self.gdb.INLINE_FRAME))
            frame = frame.older()
        return frames

    def instruction(self):
        frame = self.gdb.newest_frame()
        (found,) = frame.architecture().disassemble(frame.pc())
        return found["asm"], found["length"]

    def step(self):
        self.gdb.execute("stepi", to_string=True)


class Lldb:
    def __init__(self, debugger):
        self.target = debugger.GetSelectedTarget()
        self.thread = self.target.GetProcess().GetSelectedThread()

    def backtrace(self):
        return [(each.GetPC(), each.GetFunctionName(), each.IsInlined()) for each in self.thread]

    def instruction(self):
        (found,) = self.target.ReadInstructions(self.thread.GetFrameAtIndex(0).GetPCAddress(), 1)
        return found.GetMnemonic(self.target), found.GetByteSize()

    def step(self):
        self.thread.StepInstruction(False)


def machine_frames(host):
    """The pc and the function of each frame, with the calls that are inlined into it left out."""
    frames, pcs = [], []
    for pc, function, is_inlined in host.backtrace():
        pcs.append(pc)
        if not is_inlined:
            frames.append((pcs[0], function))
            pcs = []
    return frames


def walk(host):
    # What lies outside this call must stay as it is, too.
    returns = [pc for pc, _ in machine_frames(host)[1:]]
    outside, seen = len(returns), set()
    while len(returns) >= outside:
        (pc, function), *callers = machine_frames(host)
        if [address for address, _ in callers] != returns:
            print(f"wrong at {pc:#x} in {function}: {callers}")
        seen.add(function)
        mnemonic, length = host.instruction()
        if mnemonic.startswith("call"):
            returns.insert(0, pc + length)
        elif mnemonic.startswith("ret"):
            if len(returns) == outside:
                break
            returns.pop(0)
        host.step()
    print("walked", *sorted(map(str, seen)))


def __lldb_init_module(debugger, _session):
    walk(Lldb(debugger))


if "gdb" in sys.modules:
    walk(Gdb())
