"""Writes a large Resid program and its C twin, which print the same number.

The functions form a call tree and each runs. Each has about ten lines, and about a third of its
operations have known operands. `python3 -m resid_bench.generate 1000` writes one pair.
"""

import random
import sys
from pathlib import Path
from string import Template

RESID_PRELUDE = """\
type Parcel = { Int grams; Int zone; };

Int scaled(Int amount, Int percent) {
    Int product = amount * percent;
    return product / 100;
}

Option(Int) halved(Int amount) {
    if (amount % 2 != 0) { return None; }
    return Some(amount / 2);
}
"""

C_PRELUDE = """\
#include <stdbool.h>
#include <stdio.h>

typedef long Int;
typedef bool Bool;
typedef struct { Int grams; Int zone; } Parcel;
typedef struct { Bool some; Int value; } OptionInt;

static Int scaled(Int amount, Int percent) {
    Int product = amount * percent;
    return product / 100;
}

static OptionInt halved(Int amount) {
    if (amount % 2 != 0) { return (OptionInt){false, 0}; }
    return (OptionInt){true, amount / 2};
}
"""

RESID_MAIN = """\
@requires(args)
Int main() {
    println(f"{step_0(args.count(), args.count() + 2)}");
    return 0;
}
"""

C_MAIN = """\
int main(int argc, char **argv) {
    printf("%ld\\n", step_0(argc, argc + 2));
    return 0;
}
"""

# The bodies of `Int step_N(Int x, Int y)`, each of which binds `own`. A pair is Resid, then C.
BODIES: list[list[str | tuple[str, str]]] = [
    [
        "Int rate = $a + $b * 2;",
        "Int fee = scaled($c, rate);",
        "Int gross = x * (100 + rate) + fee;",
        "Bool bulk = y > $a % 5;",
        "Int own = bulk ? gross - gross / $b : gross;",
    ],
    [
        "Int stride = $a * $b % 17 + 1;",
        "Int limit = scaled($c, 3) % 4;",
        "Int mixed = (x * stride + y) % 65521;",
        "if (y > limit) { return $self(mixed, y - 1); }",
        "Int own = mixed ^ ($c << 2);",
    ],
    [
        "Int tare = $a * 10 + $b;",
        (
            "Parcel parcel = Parcel {.grams = x + tare, .zone = y % 4};",
            "Parcel parcel = {.grams = x + tare, .zone = y % 4};",
        ),
        "Int heavy = $c * 4 - tare / 2;",
        "Int band = parcel.grams > heavy ? 3 : 1;",
        "Int own = parcel.grams / 8 * band + parcel.zone;",
    ],
    [
        "Int base = $c - $a / 2;",
        (
            "List(Int) prices = [base, base + $b, base * 2, $a];",
            "Int prices[] = {base, base + $b, base * 2, $a};",
        ),
        "Int first = prices[x % 4];",
        "Int second = prices[y % 4];",
        "Int own = first * 3 + second + x / (prices[3] + 1);",
    ],
    [
        "Int bonus = scaled($c, $a) + 1;",
        ("Option(Int) half = halved(x + y);", "OptionInt half = halved(x + y);"),
        ("Int share = half else { bonus * 2 };", "Int share = half.some ? half.value : bonus * 2;"),
        "Int cap = bonus * $b;",
        "Int own = share < cap ? share : cap + y;",
    ],
    [
        "Int code = $a * 1000 + $b;",
        (
            'Str label = f"order {code}-{x}";',
            'char label[48];\n    Int size = sprintf(label, "order %ld-%ld", code, x);',
        ),
        ("Int width = label.len() + $b % 7;", "Int width = size + $b % 7;"),
        "Int margin = ($c + 7) / 8;",
        "Int own = width * y + margin;",
    ],
]


def _function(number: int, count: int, chance: random.Random) -> tuple[str, str]:
    lines: list[str | tuple[str, str]] = [*chance.choice(BODIES)]
    total = "own"
    for name, child in [("left", 2 * number + 1), ("right", 2 * number + 2)]:
        if child < count:
            second = "$b % 6" if chance.random() < 0.2 else "(x + y) % 6"
            lines.append(f"Int {name} = step_{child}({total} % 10007, {second});")
            total = name
        else:
            lines.append(f"Int {name} = own % ($c + {len(lines)});")
    lines.append("return (own + left + right) % 1000003;")
    constants = {
        "self": f"step_{number}",
        "a": chance.randint(2, 40),
        "b": chance.randint(2, 30),
        "c": chance.randint(100, 9000),
    }

    def text(language: int) -> str:
        chosen = [line if isinstance(line, str) else line[language] for line in lines]
        body = "".join(f"    {line}\n" for line in chosen)
        return Template(f"Int $self(Int x, Int y) {{\n{body}}}\n").substitute(constants)

    return text(0), text(1)


def generate(count: int) -> tuple[Path, Path]:
    """Writes the two programs of so many functions into the current folder."""
    chance = random.Random(count)
    # Callees come first, as C requires.
    functions = [_function(number, count, chance) for number in reversed(range(count))]
    in_resid, in_c = zip(*functions, strict=True)
    resid, c = Path(f"steps_{count}.resid"), Path(f"steps_{count}.c")
    resid.write_text("\n".join([RESID_PRELUDE, *in_resid, RESID_MAIN]), encoding="utf-8")
    c.write_text("\n".join([C_PRELUDE, *in_c, C_MAIN]), encoding="utf-8")
    return resid, c


if __name__ == "__main__":
    print(*generate(int(sys.argv[1])))
