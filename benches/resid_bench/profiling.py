"""What it costs to profile a run."""

import json
from collections.abc import Iterator
from statistics import geometric_mean

from .figure import Figure
from .measure import BENCHES, Stopwatch, run
from .tools import residc


def profiling(watch: Stopwatch) -> Iterator[Figure]:
    folder = BENCHES / "kernels"
    sizes = json.loads((folder / "sizes.json").read_text(encoding="utf-8"))
    for profile in ["release", "debug"]:
        pairs = []
        for name, arguments in sizes.items():
            run(residc(folder / f"{name}.resid", "ours", "--profile", profile))
            session = ["resid-debug", "--batch", "-ex", "profile", "--args", "./ours", *arguments]
            # The first session on a release build makes its twin.
            run(session, expect=r"time: .* samples")
            pairs.append(watch.medians(session, ["./ours", *arguments]))
        profiled, alone = (
            geometric_mean(each.seconds for each in runs) for runs in zip(*pairs, strict=True)
        )
        what = f"A whole `profile` session on the {profile} kernels, geometric mean"
        yield Figure(what, profiled, "the same binary alone", alone, 1.05)
