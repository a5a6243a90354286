"""What optimisation costs the person debugging: lines that cannot stop, and values not shown.

Both builds of a program get a one-time breakpoint on every line. The unoptimised build says which
lines run and what their variables hold on the first visit; the optimised one is scored against it.
Ours is a reduced debug build, and then the replay of a release build's recording.
"""

import contextlib
import re
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .figure import Figure
from .generate import generate
from .measure import BENCHES, Stopwatch, run
from .tools import gcc, gdb, replay, resid_debug, residc

Debugger = Callable[[list[str], list[str]], list[str]]
# For each line that stopped, its variables and their values.
Stops = dict[int, dict[str, str]]


@dataclass
class Score:
    lines: int = 0
    lines_stopped: int = 0
    values: int = 0
    values_right: int = 0

    def add(self, expected: Stops, actual: Stops) -> None:
        """Variables are judged only on lines that stop, so a lost line counts once."""
        self.lines += len(expected)
        for line in expected.keys() & actual.keys():
            self.lines_stopped += 1
            self.values += len(expected[line])
            self.values_right += len(expected[line].items() & actual[line].items())


def visibility(_: Stopwatch) -> Iterator[Figure]:
    resid, c = generate(50)
    theirs = Score()
    run(gcc(c, "plain", "-O0", "-g"))
    run(gcc(c, "optimised", "-O2", "-g"))
    theirs.add(*(_live_stops(gdb, c, build) for build in ["plain", "optimised"]))
    outputs = sorted((BENCHES.parent / "fixtures" / "programs").glob("*/*.out"))
    scores = {
        **_scores("generated program", [resid]),
        **_scores("fixtures", [output.with_suffix(".resid") for output in outputs]),
    }

    peer = "gcc -O2 -g under gdb, on the C twin"
    for name, ours in scores.items():
        yield Figure(
            f"Lines that stop, {name} ({ours.lines:,} run)",
            100 * ours.lines_stopped / ours.lines,
            peer,
            100 * theirs.lines_stopped / theirs.lines,
            unit="%",
        )
        yield Figure(
            f"Right values at those stops, {name} ({ours.values:,} in scope)",
            100 * ours.values_right / ours.values,
            peer,
            100 * theirs.values_right / theirs.values,
            unit="%",
        )


def _scores(name: str, sources: list[Path]) -> dict[str, Score]:
    reduced, replayed = Score(), Score()
    for source in sources:
        run(residc(source, "plain", "--no-reduce"))
        run(residc(source, "reduced"))
        run(residc(source, "release", "--profile", "release"))
        expected = _live_stops(resid_debug, source, "plain")
        reduced.add(expected, _live_stops(resid_debug, source, "reduced"))
        replayed.add(expected, _replayed_stops(source, "release"))
    return {f"debug build of {name}": reduced, f"replayed release build of {name}": replayed}


def _command_line(source: Path, build: str) -> list[str]:
    program = [str(Path(build).resolve())]
    with contextlib.suppress(FileNotFoundError):
        program += source.with_suffix(".args").read_text(encoding="utf-8").splitlines()
    return program


def _live_stops(debugger: Debugger, source: Path, build: str) -> Stops:
    stdin = source.with_suffix(".in")
    start = f"run < {stdin.name}" if stdin.exists() else "run"
    return _stops(partial(debugger, _command_line(source, build)), source, start)


def _replayed_stops(source: Path, build: str) -> Stops:
    recording, stdin = Path("run.rec").resolve(), source.with_suffix(".in")
    recording.unlink(missing_ok=True)
    subprocess.run(
        ["env", f"RESID_RECORD={recording}", *_command_line(source, build)],
        cwd=source.parent,
        input=stdin.read_bytes() if stdin.exists() else b"",
        capture_output=True,
        check=False,
    )
    return _stops(partial(replay, recording), source, "run")


def _stops(debug: Callable[[list[str]], list[str]], source: Path, start: str) -> Stops:
    lines = source.read_text(encoding="utf-8").splitlines()
    statements = [number for number, line in enumerate(lines, 1) if re.match(r" +\w", line)]
    commands = [
        *(f"tbreak {source.name}:{number}" for number in statements),
        start,
        *["bt 1", "info args", "info locals", "continue"] * len(statements),
    ]
    # The commands that are left when the program ends fail, so the status means nothing.
    session = subprocess.run(
        debug(commands),
        cwd=source.parent,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    return _parse(session.stdout, lines)


def _parse(transcript: str, source: list[str]) -> Stops:
    stops: Stops = {}
    for line, rest in re.findall(
        r"^#0 [^\n]* at \S+:(\d+)(.*?)(?=^#0 |\Z)", transcript, re.M | re.S
    ):
        variables = dict(re.findall(r"^(\w+) = (.*)$", rest, re.M))
        written = _function_so_far(source, int(line))
        # gdb also lists the variables that are declared further down, which hold garbage.
        bound = {
            name: text for name, text in variables.items() if re.search(rf"\b{name}\b", written)
        }
        stops.setdefault(int(line), {name: text for name, text in bound.items() if _is_data(text)})
    return stops


def _function_so_far(source: list[str], line: int) -> str:
    start = max(number for number in range(line) if re.match(r"\w", source[number]))
    return "\n".join(source[start : line - 1])


def _is_data(value: str) -> bool:
    """C's pointers and the unused ends of its buffers differ from run to run."""
    return not re.match(r'0x|".*\\\d{3}', value)
