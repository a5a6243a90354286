"""The compiler's own speed: builds, evaluation at compile time, and queries to its graph."""

import json
from collections.abc import Iterator
from itertools import product

from .figure import Figure
from .generate import generate
from .long_functions import SHAPES, write
from .measure import BENCHES, Stopwatch, peak_megabytes, run
from .tools import gcc, residc

MEGABYTES_AT_10_000 = 300


LENGTHS = [80, 800, 8000]


def builds(watch: Stopwatch) -> Iterator[Figure]:
    seconds, commands = {}, {}
    for count in [50, 1000, 10_000]:
        resid, c = generate(count)
        commands[count] = [residc(resid, "ours"), gcc(c, "theirs", "-O0", "-g")]
        ours, theirs = watch.medians(*commands[count])
        Stopwatch(1).twins(["./ours"], ["./theirs"])
        seconds[count] = ours.seconds
        yield Figure(
            f"Debug build of {count:,} functions",
            ours.seconds,
            "gcc -O0 -g",
            theirs.seconds,
            limit=1 / 8 if count >= 1000 else None,
        )
    yield Figure("Growth to 10,000 functions", seconds[10_000], "our 1,000", seconds[1000], 12)
    our_peak, their_peak = map(peak_megabytes, commands[10_000])
    yield Figure(
        f"Memory at 10,000 functions (target: {MEGABYTES_AT_10_000} MB)",
        our_peak,
        "gcc -O0 -g",
        their_peak,
        limit=MEGABYTES_AT_10_000 / their_peak,
        unit="MB",
    )


def long_functions(watch: Stopwatch) -> Iterator[Figure]:
    """Of the shapes, profiles and sizes, the build whose cost grows fastest."""
    times, peaks = [], []
    for shape, profile in product(SHAPES, ["debug", "release"]):
        builds = [residc(write(shape, size), "app", "--profile", profile) for size in LENGTHS]
        seconds = [each.seconds for each in watch.medians(*builds)]
        megabytes = [peak_megabytes(build) for build in builds]
        what = f"one long function (steepest: {shape}, {profile})"
        for at, size in enumerate(LENGTHS[:-1]):
            peer = f"our {size:,}, a tenth"
            times.append(Figure(f"Build of {what}", seconds[at + 1], peer, seconds[at], 15))
            small, large = megabytes[at : at + 2]
            peaks.append(Figure(f"Memory for {what}", large, peer, small, 15, "MB"))
    for figures in (times, peaks):
        yield max(figures, key=lambda figure: figure.ratio)


def query(watch: Stopwatch) -> Iterator[Figure]:
    resid, _ = generate(10_000)
    place = f"{resid}:{len(resid.read_text(encoding='utf-8').splitlines()) // 2}"
    build, by_place, by_name = watch.medians(
        residc(resid, "app"), ["resid-why", "app", "--at", place], ["resid-why", "app", "step_77"]
    )
    nodes = json.loads(run(["resid-why", "app", "--summary", "--json"]).output)["nodes"]
    yield Figure(
        f"resid-why on {nodes / 1e6:.1f} million nodes",
        max(by_place.seconds, by_name.seconds),
        "our build",
        build.seconds,
        limit=1 / 10,
    )


def evaluation(watch: Stopwatch) -> Iterator[Figure]:
    """Each compiler does a whole build, which fails unless it has evaluated the call."""
    source = BENCHES / "programs" / "evaluation"
    ours, cpp, rust = watch.medians(
        residc(source.with_suffix(".resid"), "ours"),
        ["g++", "-fconstexpr-ops-limit=4000000000", str(source.with_suffix(".cpp")), "-o", "cpp"],
        ["rustc", str(source.with_suffix(".rs")), "-o", "rust"],
    )
    Stopwatch(1).twins(["./ours"], ["./cpp"], ["./rust"])
    for peer, theirs in [("g++ constexpr", cpp), ("rustc const fn", rust)]:
        yield Figure("Evaluation at compile time", ours.seconds, peer, theirs.seconds, 1 / 5)
