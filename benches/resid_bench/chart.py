"""Draws the timed figures that have a target as bars on a logarithmic scale."""

import math
from html import escape

from .figure import Figure

WIDTH = 1150
ROW = 26
TOP = 44
LABELS_END = 600
PARITY = 700
PIXELS_PER_TENFOLD = 62
STYLE = """
text { font: 13px sans-serif; fill: #1f2328 }
.ground { fill: #ffffff } .met { fill: #1a7f64 } .missed { fill: #c9622b }
.axis { stroke: #8c959f } .target { stroke: #1f2328; stroke-width: 2 }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 } .ground { fill: #0d1117 } .target { stroke: #e6edf3 }
}"""


def draw(figures: list[Figure]) -> str:
    rows = [(each, each.limit) for each in figures if each.limit and each.unit == "s"]
    height = TOP + ROW * len(rows) + 10
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}">',
        f"<style>{STYLE}</style>",
        f'<rect class="ground" width="{WIDTH}" height="{height}"/>',
        _text(10, 24, "Our time against the peer's; a tick marks the target"),
        _text(PARITY - 8, 24, "← slower", anchor="end"),
        _text(PARITY + 8, 24, "faster → (logarithmic)"),
        f'<path class="axis" d="M{PARITY} 10V{height}"/>',
    ]
    for index, (figure, limit) in enumerate(rows):
        parts += _bar(figure, limit, TOP + ROW * index)
    return "\n".join([*parts, "</svg>\n"])


def _bar(figure: Figure, limit: float, top: int) -> list[str]:
    end, target = _position(figure.ratio), _position(limit)
    verdict = "met" if figure.ratio <= limit else "missed"
    box = f'x="{min(end, PARITY)}" y="{top}" width="{abs(end - PARITY)}" height="16"'
    return [
        _text(LABELS_END, top + 13, f"{figure.what} ({figure.peer})", anchor="end"),
        f'<rect class="{verdict}" {box}/>',
        f'<path class="target" d="M{target} {top - 2}v20"/>',
        _text(max(end, target, PARITY) + 8, top + 13, figure.comparison(figure.ratio)),
    ]


def _position(ratio: float) -> int:
    return round(PARITY - PIXELS_PER_TENFOLD * math.log10(ratio))


def _text(x: int, y: int, words: str, anchor: str = "start") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'
