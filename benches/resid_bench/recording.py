"""What it costs to record a release build, and how soon its replay comes to the failure."""

import json
import shlex
from collections.abc import Iterator
from itertools import repeat
from pathlib import Path
from statistics import geometric_mean

from .figure import Figure
from .measure import BENCHES, Stopwatch, run
from .tools import residc

ALONE = "the same binary unrecorded"
ORDER = "paper and envelopes,10,12\n"
INPUT_BYTES = 200_000_000


def _command(program: list[str], is_recorded: bool, stdin: str = "/dev/null") -> list[str]:
    """Each recorded run makes a new file, so that none pays for removing the last."""
    request = "RESID_RECORD=run-%p.rec " if is_recorded else ""
    return ["sh", "-c", f"{request}exec {shlex.join(program)} < {stdin}"]


def _write_orders(count: int, last: str = "") -> None:
    """Line by line: our own peak of memory would count towards that of every later child."""
    with Path("orders").open("w", encoding="utf-8") as file:
        file.writelines(repeat(ORDER, count))
        file.write(last)


def _take_recordings() -> int:
    """Removes the recordings, and gives the size of the largest."""
    files = list(Path().glob("*.rec"))
    largest = max(file.stat().st_size for file in files)
    for file in files:
        file.unlink()
    return largest


def recording(watch: Stopwatch) -> Iterator[Figure]:
    yield _kernels(watch)
    _write_orders(INPUT_BYTES // len(ORDER))
    run(residc(BENCHES / "programs" / "reader.resid", "reader", "--profile", "release"))
    for unit in ["lines", "bytes"]:
        commands = [_command(["./reader", unit], each, "orders") for each in (True, False)]
        recorded, alone = watch.twins(*commands)
        size = _take_recordings()
        what = f"Recording a release build that reads 200 MB by {unit}"
        yield Figure(what, recorded.seconds, ALONE, alone.seconds, 1.15)
    yield Figure("Size of that recording", size / 1e6, "its input", INPUT_BYTES / 1e6, 1.1, "MB")
    yield _replay(watch)


def _kernels(watch: Stopwatch) -> Figure:
    folder = BENCHES / "kernels"
    pairs = []
    for name, arguments in json.loads((folder / "sizes.json").read_text(encoding="utf-8")).items():
        run(residc(folder / f"{name}.resid", "ours", "--profile", "release"))
        pairs.append(watch.twins(*(_command(["./ours", *arguments], it) for it in (True, False))))
        _take_recordings()
    recorded, alone = (
        geometric_mean(each.seconds for each in runs) for runs in zip(*pairs, strict=True)
    )
    return Figure("Recording the release kernels, geometric mean", recorded, ALONE, alone, 1.03)


def _replay(watch: Stopwatch) -> Figure:
    source = BENCHES.parent / "fixtures" / "recording" / "orders.resid"
    run(residc(source, "app", "--profile", "release"))
    _write_orders(2_000_000, last="refund,-1,999999999\n")
    run(["sh", "-c", "! RESID_RECORD=crash.rec ./app < orders"])
    replay = (
        "rm -rf cache; XDG_CACHE_HOME=$PWD/cache resid-debug --batch --replay crash.rec -ex run"
    )
    ours, alone = watch.medians(
        ["sh", "-c", replay], ["sh", "-c", "! ./app < orders"], expect="below zero"
    )
    what = "From `--replay` to the failing line after 2 million lines, building the twin too"
    return Figure(what, ours.seconds, "the release run", alone.seconds)
