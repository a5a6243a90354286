"""The library: the HTTP server's rate, and regular expressions on a large text."""

import os
import random
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from .figure import Figure
from .measure import BENCHES, Stopwatch, run
from .tools import gcc, residc

FOLDER = BENCHES / "library"
REQUESTS = 100_000
TEXT_BYTES = 100_000_000
PATTERNS = {
    "a word and digits": "refused [0-9]+",
    "alternatives": "(timeout|overflow|denied) on [a-z]+",
    "classes alone": "[a-z]+@[a-z]+[.][a-z]+",
}


@contextmanager
def _serving(binary: str, **variables: str) -> Iterator[list[str]]:
    """Starts a server, and gives the command that loads it."""
    with subprocess.Popen(
        [binary], stdout=subprocess.PIPE, text=True, env=os.environ | variables
    ) as process:
        try:
            port = next(iter(process.stdout or [])).strip()
            address = f"http://127.0.0.1:{port}/orders/17"
            yield ["h2load", "--h1", "-n", str(REQUESTS), "-c", "16", address]
        finally:
            process.kill()


def server(watch: Stopwatch) -> Iterator[Figure]:
    run(residc(FOLDER / "server.resid", "ours", "--profile", "release"))
    run(gcc(FOLDER / "server.c", "theirs", "-O2"))
    with ExitStack() as stack:
        servers = [
            _serving("./ours"),
            _serving("./ours", RESID_RECORD="run.rec"),
            _serving("./theirs"),
        ]
        loads = [stack.enter_context(each) for each in servers]
        alone, recorded, theirs = watch.medians(*loads, expect=f"status codes: {REQUESTS} 2xx")
    for what, ours in [("", alone), (", recorded", recorded)]:
        each, each_in_c = ours.seconds / REQUESTS, theirs.seconds / REQUESTS
        yield Figure(f"One HTTP request{what}", each, "a poll loop in C", each_in_c, 2)


def _write_log(path: Path) -> None:
    """About one line in a hundred matches each pattern."""
    chance = random.Random(1)
    words = [
        "order",
        "paid",
        "shipped",
        "packed",
        "returned",
        "invoice",
        "label",
        "parcel",
        "north",
        "south",
        "depot",
    ]
    events = ["refused 4471", "timeout on depot", "denied on north", "clerk@depot.example"]

    def line() -> str:
        event = chance.choice(events) if chance.random() < 0.04 else chance.choice(words)
        return f"{chance.randrange(10**9)} {' '.join(chance.choices(words, k=6))} {event}\n"

    block = "".join(line() for _ in range(20_000))
    with path.open("w", encoding="utf-8") as file:
        file.writelines(block for _ in range(TEXT_BYTES // len(block) + 1))


def regex(watch: Stopwatch) -> Iterator[Figure]:
    """grep runs in the C locale, where it is quickest."""
    _write_log(Path("log"))
    run(residc(FOLDER / "matches.resid", "ours", "--profile", "release"))
    for what, pattern in PATTERNS.items():
        grep = ["env", "LC_ALL=C", "grep", "-E", "-o", pattern, "log"]
        ours, theirs = watch.twins(["./ours", pattern, "log"], grep)
        what = f"`regex_find_all` on 100 MB: {what}"
        yield Figure(what, ours.seconds, "grep -E -o", theirs.seconds, 2)
