"""The speed of the code that the compiler generates."""

import json
from collections.abc import Iterator
from statistics import geometric_mean

from .figure import Figure
from .measure import BENCHES, Stopwatch, run
from .tools import gcc, residc


def kernels(watch: Stopwatch) -> Iterator[Figure]:
    folder = BENCHES / "kernels"
    sizes = json.loads((folder / "sizes.json").read_text(encoding="utf-8"))
    for profile, level, limit in [("release", "-O2", 1.5), ("debug", "-O0", 2.5)]:
        figures = []
        for name, arguments in sizes.items():
            run(residc(folder / f"{name}.resid", "ours", "--profile", profile))
            run(gcc(folder / f"{name}.c", "theirs", level))
            ours, theirs = watch.twins(["./ours", *arguments], ["./theirs", *arguments])
            figures.append(
                Figure(f"{name}, {profile}", ours.seconds, f"gcc {level}", theirs.seconds)
            )
        yield from figures
        yield Figure(
            f"{profile.capitalize()} code, geometric mean",
            geometric_mean(figure.ours for figure in figures),
            f"gcc {level}",
            geometric_mean(figure.theirs for figure in figures),
            limit,
        )


def interpreter(watch: Stopwatch) -> Iterator[Figure]:
    stack_machine = BENCHES.parent / "fixtures" / "programs" / "core" / "stack_vm.resid"
    for name, source, arguments in [
        ("Register machine", BENCHES / "programs" / "register_vm.resid", ["300000"]),
        ("Stack machine", stack_machine, ["832040", "3000000"]),
    ]:
        run(residc(source, "reduced", "--profile", "release"))
        run(residc(source, "unreduced", "--profile", "release", "--no-reduce"))
        ours, theirs = watch.twins(["./reduced", *arguments], ["./unreduced", *arguments])
        yield Figure(f"{name}, known code", ours.seconds, "our --no-reduce", theirs.seconds, 1 / 3)


def growth(watch: Stopwatch) -> Iterator[Figure]:
    """Of the programs that keep old versions, the one whose cost grows fastest with its size."""
    for profile in ["release", "debug"]:
        times, peaks = [], []
        for source in sorted((BENCHES.parent / "fixtures" / "growth").glob("*.resid")):
            run(residc(source, "app", "--profile", profile))
            small, large = watch.medians(["./app", "50000"], ["./app", "500000"])
            what = f"at size 500,000, {profile} (steepest: {source.stem})"
            peer = "our 50,000"
            times.append(Figure(f"Time {what}", large.seconds, peer, small.seconds, 20))
            peaks.append(Figure(f"Memory {what}", large.megabytes, peer, small.megabytes, 20, "MB"))
        for figures in (times, peaks):
            yield max(figures, key=lambda figure: figure.ratio)
