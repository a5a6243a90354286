"""The speed of the code that the compiler generates."""

import json
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean

from .figure import Figure
from .measure import BENCHES, Stopwatch, peak_megabytes, run
from .tools import clang, gcc, residc


def kernels(watch: Stopwatch) -> Iterator[Figure]:
    folder = BENCHES / "kernels"
    sizes = json.loads((folder / "sizes.json").read_text(encoding="utf-8"))
    seconds = {name: _time_builds(watch, folder / name, sizes[name]) for name in sizes}

    def mean(build: str) -> float:
        return geometric_mean(times[build] for times in seconds.values())

    for profile, peer, limit_of_each, limit_of_mean in [
        ("release", "gcc -O2", 1.3, 1.0),
        ("release", "clang -O2", None, None),
        ("debug", "our release", None, 2.0),
    ]:
        theirs = peer.removeprefix("our ")
        for name, times in seconds.items():
            yield Figure(f"{name}, {profile}", times[profile], peer, times[theirs], limit_of_each)
        what = f"{profile.capitalize()} code, geometric mean"
        yield Figure(what, mean(profile), peer, mean(theirs), limit_of_mean)
    yield Figure("Debug code, geometric mean", mean("debug"), "gcc -O0", mean("gcc -O0"), 2.5)


def _time_builds(watch: Stopwatch, kernel: Path, arguments: list[str]) -> dict[str, float]:
    """The seconds that each build of a kernel and of its C twin takes."""
    ours, twin = kernel.with_suffix(".resid"), kernel.with_suffix(".c")
    builds = {
        "release": residc(ours, "release", "--profile", "release"),
        "debug": residc(ours, "debug", "--profile", "debug"),
        "gcc -O2": gcc(twin, "gcc -O2", "-O2"),
        "gcc -O0": gcc(twin, "gcc -O0", "-O0"),
        "clang -O2": clang(twin, "clang -O2", "-O2"),
    }
    for command in builds.values():
        run(command)
    runs = watch.twins(*([f"./{build}", *arguments] for build in builds))
    return {build: each.seconds for build, each in zip(builds, runs, strict=True)}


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


def numbers(watch: Stopwatch) -> Iterator[Figure]:
    for what, name, size, limit in [
        ("10,000 digits of pi on `Dec`", "pi", "10000", 3),
        ("Modular squaring on `Int(512)`", "field", "5000000", None),
    ]:
        source = BENCHES / "numbers" / name
        run(residc(source.with_suffix(".resid"), "ours", "--profile", "release"))
        run([*gcc(source.with_suffix(".c"), "theirs", "-O2"), "-lgmp"])
        ours, theirs = watch.twins(["./ours", size], ["./theirs", size])
        yield Figure(what, ours.seconds, "C with GMP", theirs.seconds, limit)


def growth(watch: Stopwatch) -> Iterator[Figure]:
    """Of the programs that keep old versions, the one whose cost grows fastest with its size."""
    for profile in ["release", "debug"]:
        times, peaks = [], []
        for source in sorted((BENCHES.parent / "fixtures" / "growth").glob("*.resid")):
            run(residc(source, "app", "--profile", profile))
            commands = [["./app", "50000"], ["./app", "500000"]]
            small, large = watch.medians(*commands)
            small_peak, large_peak = map(peak_megabytes, commands)
            what = f"at size 500,000, {profile} (steepest: {source.stem})"
            peer = "our 50,000"
            times.append(Figure(f"Time {what}", large.seconds, peer, small.seconds, 20))
            peaks.append(Figure(f"Memory {what}", large_peak, peer, small_peak, 20, "MB"))
        for figures in (times, peaks):
            yield max(figures, key=lambda figure: figure.ratio)
