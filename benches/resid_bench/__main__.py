"""The command line: runs the chosen groups, and prints a Markdown table of their figures."""

import argparse
import contextlib
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from . import building, chart, code, debugging, editing, library, profiling, recording, visibility
from .figure import HEADER, Figure
from .measure import Failure, Stopwatch

GROUPS: dict[str, Callable[[Stopwatch], Iterator[Figure]]] = {
    "first-stop": debugging.first_stop,
    "deep-stack": debugging.deep_stack,
    "overflow": debugging.overflow,
    "conditions": debugging.conditions,
    "rich-conditions": debugging.rich_conditions,
    "folded-calls": debugging.folded_calls,
    "queries": debugging.queries,
    "backwards": debugging.backwards,
    "recording": recording.recording,
    "profiling": profiling.profiling,
    "builds": building.builds,
    "long-functions": building.long_functions,
    "editing": editing.editing,
    "query": building.query,
    "evaluation": building.evaluation,
    "kernels": code.kernels,
    "interpreter": code.interpreter,
    "numbers": code.numbers,
    "server": library.server,
    "regex": library.regex,
    "growth": code.growth,
    "visibility": visibility.visibility,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="benches/run", description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"any of {', '.join(GROUPS)}; default: all")
    parser.add_argument("--rounds", type=int, default=5, help="runs behind each median")
    parser.add_argument("--chart", type=Path, help="also draw the ratios into this SVG file")
    arguments = parser.parse_args()
    for group in arguments.groups:
        if group not in GROUPS:
            parser.error(f"there is no group {group}; choose from {', '.join(GROUPS)}")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    figures = []
    print(HEADER)
    for group in arguments.groups or GROUPS:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            for figure in GROUPS[group](Stopwatch(arguments.rounds)):
                print(figure.row(), flush=True)
                figures.append(figure)
    if arguments.chart:
        arguments.chart.write_text(chart.draw(figures), encoding="utf-8")


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        sys.exit(f"error: {failure}")
