"""The `resid` commands, for any debugger.

Invariant: every answer comes from `resid-why`, which is also given the target's hash to check.
This module adds only the values that variables have now.
"""

from __future__ import annotations

import json
import os
import shutil
import subprocess
from typing import Callable, NamedTuple, Protocol

from . import display
from .values import Value

HELP = "Ask the graph of a Resid program why its values are what they are."
HASH_SYMBOL = "resid_graph_hash"
HASH_SIZE = 32
# In `why-here` a value shares its row with its reason and place.
_ROW_LENGTH = 80

NO_TARGET = "no program is loaded; open a build of a Resid program first"
NO_PROCESS = "the program is not stopped; set a breakpoint and run it, or open a core file"
NO_FRAME = "neither this frame nor any caller is Resid code; stop in a Resid function first"
NO_GRAPH = "this is not a Resid program, or it was built with `--no-graph`"


class Failure(Exception):
    """A command cannot answer; the message is one line that says why."""


class Frame(NamedTuple):
    """A frame of a Resid function."""

    # How many frames above the selected one it is.
    distance: int
    function: str
    # As the linker gave it. In a caller, it lies within the call.
    pc: int
    # How many inlined calls lie between it and its machine frame.
    depth: int
    # A variable, if one of that name is available.
    variable: Callable[[str], Value | None]

    def options(self) -> list[str]:
        """How `resid-why` is told of it."""
        return ["--pc", hex(self.pc), f"--depth={self.depth}"]


class Host(Protocol):
    """A debugger, at the frame that the user has selected. Each method may raise `Failure`."""

    def binary(self) -> str:
        """The path of the program."""

    def graph_hash(self) -> bytes:
        """The hash in the process or core file, or without either in the binary."""

    def frame(self) -> Frame:
        """The nearest Resid frame, from the selected one outwards."""


class Command(NamedTuple):
    """A subcommand of `resid`."""

    name: str
    arguments: str
    help: str
    answer: Callable[[Host, list[str]], str | None]

    @property
    def usage(self) -> str:
        return f"resid {self.name} {self.arguments}".rstrip()

    def run(self, host: Host, line: str) -> str:
        """The answer to the command with the rest of its line, or a `Failure`."""
        answer = self.answer(host, line.split())
        if answer is None:
            raise Failure(f"usage: {self.usage}")
        return answer.rstrip("\n")


def _why_here(host: Host, words: list[str]) -> str | None:
    if words not in ([], ["--all"]):
        return None
    host.graph_hash()
    frame = host.frame()
    place = [*frame.options(), *words]
    inputs = json.loads(_ask(host, [*place, "--json"]))["inputs"]
    names = sorted({each["variable"] for each in inputs if each.get("variable")})
    live = [option for name in names for option in _live_value(frame, name, _ROW_LENGTH)]
    heading = f"in {frame.function}, the nearest Resid frame:\n" if frame.distance else ""
    return heading + _ask(host, [*place, *live])


def _why(host: Host, words: list[str]) -> str | None:
    if len(words) != 1:
        return None
    name = words[0]
    try:
        frame = host.frame()
    except Failure:
        return _ask(host, [], name)
    live = _live_value(frame, name, display.SUMMARY_LENGTH)
    return _ask(host, [*frame.options(), f"--variable={name}", *live])


def _live_value(frame: Frame, name: str, room: int) -> list[str]:
    """The option that tells `resid-why` a variable's value, if the frame has it."""
    value = frame.variable(name)
    return [f"--value={name}={display.summary(value, room)}"] if value else []


def _node(host: Host, words: list[str]) -> str | None:
    return _ask(host, [f"--node={words[0].lstrip('#')}"]) if len(words) == 1 else None


def _info(host: Host, words: list[str]) -> str | None:
    if words:
        return None
    summary = _ask(host, ["--summary"])
    return f"binary {host.binary()}\ngraph {host.graph_hash().hex()}; hash matches\n{summary}"


COMMANDS = [
    Command(
        "why-here",
        "[--all]",
        "Show the folded values and the run-time inputs that this statement relies on.",
        _why_here,
    ),
    Command("why", "NAME", "Explain a variable in scope, or else all that has this name.", _why),
    Command("node", "ID", "Show a node of the graph, and what it derives from.", _node),
    Command("info", "", "Check the graph against the program, and count what had to wait.", _info),
]


def _ask(host: Host, options: list[str], *names: str) -> str:
    """What `resid-why` prints about the host's program."""
    options = ["--hash", host.graph_hash().hex(), *options]
    tool = _resid_why()
    words = [tool, *options, "--", host.binary(), *names]
    try:
        run = subprocess.run(
            # In the C locale, Python itself would encode them as ASCII.
            [word.encode("utf-8", "surrogateescape") for word in words],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
    except OSError as error:
        raise Failure(f"cannot run {tool}: {error.strerror}") from error
    if run.returncode != 0:
        raise Failure(_one_line(run.stderr) or f"{tool} ended with status {run.returncode}")
    return run.stdout


def _resid_why() -> str:
    """The chosen tool, else the one linked beside the plugin, on the path, or in the checkout."""
    beside = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
    built = [os.path.join(beside, "..", "target", profile) for profile in ("release", "debug")]
    path = os.pathsep.join([beside, *os.get_exec_path(), *built])
    tool = os.environ.get("RESID_WHY") or shutil.which("resid-why", path=path)
    if not tool:
        raise Failure("cannot find resid-why; put it on the PATH, or set RESID_WHY to its path")
    return tool


def _one_line(message: str) -> str:
    """A tool's error and its help, without the label, since the debugger adds its own."""
    joined = "; ".join(line.strip() for line in message.splitlines() if line.strip())
    return joined[len("error: ") :] if joined.startswith("error: ") else joined
