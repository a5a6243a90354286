"""The language server's delays, on a program of 10,000 lines."""

import json
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

from .figure import Figure
from .generate import generate
from .measure import Failure, Stopwatch
from .tools import residc

FUNCTIONS = 910
EDITS_A_ROUND = 5
# As between two words that are typed. The server reduces the last edit meanwhile.
PAUSE = 0.3

Message = dict[str, Any]


class Client:
    """An editor that has one file open."""

    def __init__(self, server: subprocess.Popen[bytes], source: Path) -> None:
        assert server.stdin and server.stdout
        self._input, self._output = server.stdin, server.stdout
        self._document = {"uri": source.resolve().as_uri()}
        self._count = 0
        self.ask("initialize", capabilities={})
        self._send("initialized", {})
        opened = {"languageId": "resid", "version": 0, "text": source.read_text(encoding="utf-8")}
        self._send("textDocument/didOpen", {"textDocument": self._document | opened})

    def ask(self, method: str, **parameters: object) -> Any:
        self._count += 1
        self._send(method, {"textDocument": self._document, **parameters}, id=self._count)
        return self._await(lambda it: it.get("id") == self._count and "method" not in it)["result"]

    def replace(self, line: int, start: int, end: int, text: str) -> None:
        self._count += 1
        ends = {
            "start": {"line": line, "character": start},
            "end": {"line": line, "character": end},
        }
        change = {
            "textDocument": {**self._document, "version": self._count},
            "contentChanges": [{"range": ends, "text": text}],
        }
        self._send("textDocument/didChange", change)

    def await_error(self, word: str) -> None:
        self._await(lambda it: word in str(it.get("params", {}).get("diagnostics")))

    def _send(self, method: str, parameters: Message, **more: int) -> None:
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": parameters, **more})
        self._input.write(f"Content-Length: {len(body)}\r\n\r\n{body}".encode())
        self._input.flush()

    def _await(self, is_wanted: Callable[[Message], bool]) -> Message:
        while header := self._output.readline():
            self._output.readline()
            message: Message = json.loads(self._output.read(int(header.split(b":")[1])))
            if is_wanted(message):
                return message
        raise Failure("residc lsp has ended")


def _delays(client: Client, line: int, column: int, edit: int) -> list[float]:
    """From an edit to its error; then of a hover and a completion straight after the next edit."""
    name = f"lost{edit}"
    times = [time.perf_counter()]
    client.replace(line, column, column, f"{name} + ")
    client.await_error(name)
    times.append(time.perf_counter())
    client.replace(line, column, column + len(name) + 3, "")
    for method in ["hover", "completion"]:
        position = {"line": line + 1, "character": column + 1}
        if not client.ask(f"textDocument/{method}", position=position):
            raise Failure(f"{method} had no answer")
        times.append(time.perf_counter())
    time.sleep(PAUSE)
    return [later - earlier for earlier, later in pairwise(times)]


def editing(watch: Stopwatch) -> Iterator[Figure]:
    source, _ = generate(FUNCTIONS)
    lines = source.read_text(encoding="utf-8").splitlines()
    start = "    Int rate = "
    line = next(at for at in range(len(lines) // 2, len(lines)) if lines[at].startswith(start))
    [build] = watch.medians(residc(source, "app"))
    pipe = subprocess.PIPE
    with subprocess.Popen(["residc", "lsp"], stdin=pipe, stdout=pipe) as server:
        client = Client(server, source)
        client.ask("textDocument/hover", position={"line": line, "character": len(start)})
        edits = range(EDITS_A_ROUND * watch.rounds)
        delays = [_delays(client, line, len(start), edit) for edit in edits]
        server.kill()
    errors, hover, completion = map(statistics.median, zip(*delays, strict=True))
    peer = "its debug build"
    yield Figure(
        f"From an edit to its error, {len(lines):,} lines", errors, peer, build.seconds, 0.2
    )
    yield Figure("A hover straight after an edit", hover, peer, build.seconds)
    yield Figure("A completion straight after that", completion, peer, build.seconds)
