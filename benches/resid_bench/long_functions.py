"""Writes programs of one long function, whose build time should be linear in their size.

`python3 -m resid_bench.long_functions SHAPE SIZE` writes one.
"""

import sys
from collections.abc import Iterator
from pathlib import Path


def live_strings(size: int) -> Iterator[str]:
    for at in range(size):
        yield f'Str s{at} = f"{{n + {at}}}";'
        yield f"if (s{at}.len() > n + 9) {{ return 1; }}"
    yield from (f"print(s{at});" for at in range(size))


def live_integers(size: int) -> Iterator[str]:
    for at in range(size):
        yield f"Int v{at} = n * {at + 2};"
        yield f"if (v{at} == 1) {{ return 1; }}"
    yield from (f'print(f"{{v{at}}}");' for at in range(size))


def known_appends(size: int) -> Iterator[str]:
    yield "List(Int) l0 = [0];"
    yield from (f"List(Int) l{at + 1} = l{at}.concat([{at}]);" for at in range(size))
    yield f'print(f"{{l{size}[n]}}");'


SHAPES = {shape.__name__: shape for shape in (live_strings, live_integers, known_appends)}


def write(shape: str, size: int) -> Path:
    lines = ["Int n = args.count();", *SHAPES[shape](size), "return 0;"]
    body = "".join(f"    {line}\n" for line in lines)
    path = Path(f"{shape}_{size}.resid")
    path.write_text(f"@requires(args)\nInt main() {{\n{body}}}\n", encoding="utf-8")
    return path


if __name__ == "__main__":
    print(write(sys.argv[1], int(sys.argv[2])))
