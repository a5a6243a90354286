"""The debugger's speed: the first stop, deep stacks, conditions, queries, and going backwards."""

from collections.abc import Iterator
from pathlib import Path

from .figure import Figure
from .generate import generate
from .measure import BENCHES, Stopwatch, run
from .tools import gcc, gdb, line_of, lldb, resid_debug, residc

DEEP = BENCHES / "programs" / "deep"
HOT_LOOP = BENCHES / "debugging" / "hot_loop"
ORDERS = BENCHES / "debugging" / "orders"
FOLDED_IN_LOOP = BENCHES / "debugging" / "folded_in_loop.resid"
# Enough rounds of the hot loop to take several seconds.
LONG_RUN = 1_000_000_000


def _build_twins(stem: Path) -> tuple[Path, Path]:
    """Debug builds of a program and its C twin, as `ours` and `theirs`."""
    resid, c = stem.with_suffix(".resid"), stem.with_suffix(".c")
    run(residc(resid, "ours"))
    run(gcc(c, "theirs", "-O0", "-g"))
    return resid, c


def first_stop(watch: Stopwatch) -> Iterator[Figure]:
    for count, limit in [(50, 1 / 20), (10_000, 1 / 15)]:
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


def overflow(watch: Stopwatch) -> Iterator[Figure]:
    run(residc(DEEP.with_suffix(".resid"), "ours"))
    session = resid_debug(["./ours", "-1"], ["run", "print 12 * 12", "bt -5"])
    [alone] = watch.medians(["sh", "-c", "! ./ours -1"], expect="overflow")
    ours = watch.median_between(session, r"= 144$", r"^#\d{8,} .*main")
    yield Figure("`bt -5` after a stack overflow", ours, "the program alone", alone.seconds, 1)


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


def rich_conditions(watch: Stopwatch) -> Iterator[Figure]:
    """The same for conditions that hold only in the last call."""
    resid, c = _build_twins(ORDERS)
    our_tests, their_tests = 10_000_000, 10_000

    def commands(source: Path, condition: str) -> list[str]:
        return [f"break {line_of(source, '// price')} if {condition}", "run", "print order + 1"]

    for what, ours_is, theirs_is in [
        ("text", 'item == "last one"', '$_streq(item, "last one")'),
        ("a variant", "match payment { Voucher(n) => n > 0, _ => false }", "payment.kind == 1"),
        ("a map entry", '(stock.get("last one") else { 0 }) > 0', "stock[2] > 0"),
    ]:
        ours, theirs = watch.medians(
            resid_debug(["./ours", str(our_tests)], commands(resid, ours_is)),
            gdb(["./theirs", str(their_tests)], commands(c, theirs_is)),
            expect=rf"\b({our_tests + 1}|{their_tests + 1})\n",
        )
        each, each_in_gdb = ours.seconds / our_tests, theirs.seconds / their_tests
        yield Figure(f"One test of a condition on {what}", each, "gdb", each_in_gdb, 1 / 1000)


def folded_calls(watch: Stopwatch) -> Iterator[Figure]:
    run(residc(FOLDED_IN_LOOP, "ours"))
    program = ["./ours", "20000"]
    watched, plain = watch.medians(
        resid_debug(program, ["break triangle if n < 0", "run"]),
        resid_debug(program, ["run"]),
        expect="exited",
    )
    what = "A session with a false condition in a folded call"
    yield Figure(what, watched.seconds, "the session without it", plain.seconds, 2)


def queries(watch: Stopwatch) -> Iterator[Figure]:
    resid, c = _build_twins(ORDERS)
    calls, logged, their_hits = 10_000_000, 1_000_000, 10_000
    program, line = ["./ours", str(calls - 1)], line_of(resid, "// price")
    to_end = [f"break {line_of(resid, '// end')}", "run"]
    dprintf = f'dprintf {line_of(c, "// price")},"order %ld of %s\\n", order, item'
    theirs = gdb(["./theirs", str(their_hits - 1)], [dprintf, "run"])

    logpoint = [f"logpoint {line} order {{order}} of {{item}}", "run"]
    for what, count, session in [
        ("call of `calls`", calls, resid_debug(program, [*to_end, "calls price"])),
        ("hit of `hits`", calls, resid_debug(program, [*to_end, f"hits {line} print order, item"])),
        ("hit of a logpoint", logged, resid_debug(["./ours", str(logged - 1)], logpoint)),
    ]:
        ours, in_gdb = watch.medians(session, theirs, expect="last one")
        each, each_in_gdb = ours.seconds / count, in_gdb.seconds / their_hits
        yield Figure(f"One {what}", each, "gdb's dprintf", each_in_gdb, 1 / 100)

    [alone] = watch.medians(program)
    for what, query in [
        ("calls", "calls price"),
        ("calls, by their result", "calls price if result == order"),
        ("tail calls", "calls total"),
        ("tail calls, by their result", "calls total if result - sum < 20000"),
    ]:
        session = resid_debug(program, [*to_end, query])
        asked = watch.median_between(session, r"^Breakpoint 1, ", rf"\b{calls} calls$")
        yield Figure(f"A query over ten million {what}", asked, "the debug run", alone.seconds, 5)


def backwards(watch: Stopwatch) -> Iterator[Figure]:
    resid, _ = _build_twins(HOT_LOOP)
    program = ["./ours", str(LONG_RUN)]
    recorded, alone = watch.medians(resid_debug(program, ["run"]), program)
    yield Figure("A recorded run", recorded.seconds, "the program alone", alone.seconds, 1.2)

    run(residc(BENCHES / "debugging" / "heap.resid", "heap"))
    heap = ["./heap", "32000000", "200000000"]
    stirred, unseen = watch.medians(resid_debug(heap, ["run"]), heap, expect="sum 200000000")
    what = "A recorded run that rewrites 256 MB at random"
    yield Figure(what, stirred.seconds, "the program alone", unseen.seconds, 1.2)

    to_end = [f"break {line_of(resid, '// end')}", "run", f"break {line_of(resid, '// round')}"]
    session = resid_debug(program, [*to_end, "reverse-continue"])
    back = watch.median_between(session, r"^Breakpoint 2 at", r"^Breakpoint 2, ")
    yield Figure("reverse-continue to the last round", back, "the run", alone.seconds, 1 / 10)
