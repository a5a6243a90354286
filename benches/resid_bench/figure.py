"""One result: our cost beside a peer's, and the target for their ratio."""

from dataclasses import dataclass

HEADER = "| What | Ours | Peer | Ratio | Target |\n|---|---|---|---|---|"


@dataclass(frozen=True)
class Figure:
    """`limit` is the most that `ours / theirs` should be: 0.1 asks for ten times faster."""

    what: str
    ours: float
    peer: str
    theirs: float
    limit: float | None = None
    unit: str = "s"

    @property
    def ratio(self) -> float:
        return self.ours / self.theirs

    def comparison(self, ratio: float) -> str:
        if self.unit != "s":
            return f"{_rounded(ratio)} times"
        if ratio < 1:
            return f"{_rounded(1 / ratio)} times faster"
        return f"{_rounded(ratio)} times as long"

    def row(self) -> str:
        target = ""
        if self.limit is not None:
            verdict = "met" if self.ratio <= self.limit else "**missed**"
            target = f"{self.comparison(self.limit)}: {verdict}"
        cells = [
            self.what,
            self._amount(self.ours),
            f"{self.peer}: {self._amount(self.theirs)}",
            self.comparison(self.ratio),
            target,
        ]
        return f"| {' | '.join(cells)} |"

    def _amount(self, amount: float) -> str:
        if self.unit == "s":
            for unit, size in [("ns", 1e-9), ("µs", 1e-6), ("ms", 1e-3)]:
                if amount < size * 1000:
                    return f"{_rounded(amount / size)} {unit}"
        return f"{_rounded(amount)} {self.unit}"


def _rounded(number: float) -> str:
    return f"{float(f'{number:.3g}'):,g}"
