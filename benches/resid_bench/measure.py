"""Runs commands in the current folder, and times them.

Invariant: a run counts only if it succeeds and prints what it should, so a failure is never fast.
"""

import re
import shlex
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

BENCHES = Path(__file__).resolve().parent.parent


class Failure(Exception):
    """A command did not do the job that is being measured."""


@dataclass(frozen=True)
class Run:
    seconds: float
    output: str


def run(command: list[str], expect: str = "") -> Run:
    """Runs a command, whose output must match the regular expression `expect` somewhere."""
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
        start = time.perf_counter()
        status = subprocess.call(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        seconds = time.perf_counter() - start
        log.seek(0)
        output = log.read()
    if status != 0:
        raise Failure(f"{shlex.join(command)} failed:\n{output[-2000:]}")
    if not re.search(expect, output):
        raise Failure(f"{shlex.join(command)} did not print {expect!r}:\n{output[-2000:]}")
    return Run(seconds, output)


def peak_megabytes(command: list[str]) -> float:
    """GNU time starts the command, as the peak of our own child would include our memory."""
    run(["time", "--format", "%M", "--output", "peak", *command])
    return int(Path("peak").read_text(encoding="utf-8")) / 1024


def seconds_between(command: list[str], first: str, second: str) -> float:
    """The time from the output line that matches `first` to the one that matches `second`."""
    seen: dict[str, float] = {}
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True
    ) as process:
        for line in process.stdout or []:
            now = time.perf_counter()
            seen |= {pattern: now for pattern in (first, second) if re.search(pattern, line)}
    if len(seen) != 2:
        raise Failure(f"{shlex.join(command)} did not print {first!r} and {second!r}")
    return seen[second] - seen[first]


@dataclass(frozen=True)
class Stopwatch:
    rounds: int

    def medians(self, *commands: list[str], expect: str = "") -> list[Run]:
        """Runs the commands in turn, round after round, so that a busy spell slows them alike."""
        rounds = [[run(command, expect) for command in commands] for _ in range(self.rounds)]
        return [
            Run(statistics.median(each.seconds for each in runs), runs[0].output)
            for runs in zip(*rounds, strict=True)
        ]

    def twins(self, *commands: list[str]) -> list[Run]:
        """The same for programs that must print the same text."""
        runs = self.medians(*commands)
        if len({each.output for each in runs}) != 1:
            raise Failure(f"{' and '.join(map(shlex.join, commands))} print different results")
        return runs

    def median_between(self, command: list[str], first: str, second: str) -> float:
        return statistics.median(
            seconds_between(command, first, second) for _ in range(self.rounds)
        )
