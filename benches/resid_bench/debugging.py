"""The debugger's speed: the first stop, deep stacks, conditions, and going backwards."""

from collections.abc import Iterator
from pathlib import Path

from .figure import Figure
from .generate import generate
from .measure import BENCHES, Stopwatch, run
from .tools import gcc, gdb, line_of, lldb, resid_debug, residc

DEEP = BENCHES / "programs" / "deep"
HOT_LOOP = BENCHES / "debugging" / "hot_loop"
# Enough rounds of the hot loop to take several seconds.
LONG_RUN = 1_000_000_000


def _build_twins(stem: Path) -> tuple[Path, Path]:
    """Debug builds of a program and its C twin, as `ours` and `theirs`."""
    resid, c = stem.with_suffix(".resid"), stem.with_suffix(".c")
    run(residc(resid, "ours"))
    run(gcc(c, "theirs", "-O0", "-g"))
    return resid, c


def first_stop(watch: Stopwatch) -> Iterator[Figure]:
    for count, limit in [(50, 1 / 10), (10_000, 1 / 4)]:
        _build_twins(generate(count)[0])
        commands = [f"b step_{count - 1}", "run", "bt"]
        ours, in_gdb, in_lldb = watch.medians(
            resid_debug(["./ours"], commands),
            gdb(["./theirs"], commands),
            lldb(["./theirs"], commands),
            expect=r"#\d+.*main",
        )
        what = f"First stop, {count:,} functions"
        yield Figure(what, ours.seconds, "gdb", in_gdb.seconds, limit)
        yield Figure(what, ours.seconds, "lldb", in_lldb.seconds)


def deep_stack(watch: Stopwatch) -> Iterator[Figure]:
    resid, c = _build_twins(DEEP)
    ours, theirs = watch.medians(
        resid_debug(["./ours", "100000"], [f"break {line_of(resid, '// bottom')}", "run", "bt -3"]),
        gdb(["./theirs", "100000"], [f"break {line_of(c, '// bottom')}", "run", "bt -3"]),
        expect=r"#100001 .*main",
    )
    yield Figure("Outermost of 100,000 frames", ours.seconds, "gdb", theirs.seconds, 1 / 50)


def conditions(watch: Stopwatch) -> Iterator[Figure]:
    """Whole sessions, divided by the tests made. gdb gets fewer, or it would take hours."""
    resid, c = _build_twins(HOT_LOOP)
    our_tests, their_tests = 30_000_000, 10_000

    def commands(source: Path, tests: int) -> list[str]:
        return [f"break {line_of(source, '// round')} if at == {tests}", "run", "print at + 1"]

    ours, theirs = watch.medians(
        resid_debug(["./ours", str(LONG_RUN)], commands(resid, our_tests)),
        gdb(["./theirs", str(LONG_RUN)], commands(c, their_tests)),
        expect=rf"\b({our_tests + 1}|{their_tests + 1})\n",
    )
    each = ours.seconds / our_tests
    yield Figure("One test of a condition", each, "gdb", theirs.seconds / their_tests, 1 / 1000)


def backwards(watch: Stopwatch) -> Iterator[Figure]:
    resid, _ = _build_twins(HOT_LOOP)
    program = ["./ours", str(LONG_RUN)]
    recorded, alone = watch.medians(resid_debug(program, ["run"]), program)
    yield Figure("A recorded run", recorded.seconds, "the program alone", alone.seconds, 1.2)

    to_end = [f"break {line_of(resid, '// end')}", "run", f"break {line_of(resid, '// round')}"]
    session = resid_debug(program, [*to_end, "reverse-continue"])
    back = watch.median_between(session, r"^Breakpoint 2 at", r"^Breakpoint 2, ")
    yield Figure("reverse-continue to the last round", back, "the run", alone.seconds, 1 / 10)
