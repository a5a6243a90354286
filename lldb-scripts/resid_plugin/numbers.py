"""Numbers as Resid prints them."""

from __future__ import annotations

import math
import struct
from decimal import ROUND_HALF_UP, Context, Decimal

_QUAD_DIGITS = 36
_QUAD_FRACTION_BITS = 112
_QUAD_BIAS = 16383
_QUAD_SPECIAL = 0x7FFF


def float_value(data: bytes) -> float:
    """The value of a float of 16, 32 or 64 bits."""
    value: float = struct.unpack({2: "<e", 4: "<f", 8: "<d"}[len(data)], data)[0]
    return value


def float_text(data: bytes) -> str:
    """The shortest digits that read back as this float, of any width."""
    if len(data) == 16:
        return _quad_text(int.from_bytes(data, "little"))
    value = float_value(data)
    if not math.isfinite(value):
        return str(value)
    code, most_digits, most_exponent = ("<d", 17, 15) if len(data) == 8 else ("<f", 9, 8)
    texts = (f"{value:.{digits}g}" for digits in range(1, most_digits + 1))
    text = next(text for text in texts if _rounded(float(text), code) == value)
    _, plus, exponent = text.partition("e+")
    if plus and int(exponent) <= most_exponent:
        return f"{value:.{int(exponent) + 1}g}"
    return text


def _rounded(value: float, code: str) -> float:
    try:
        return float_value(struct.pack(code, value))
    except OverflowError:
        return math.inf


def _quad_text(bits: int) -> str:
    sign = "-" if bits >> 127 else ""
    biased = (bits >> _QUAD_FRACTION_BITS) & _QUAD_SPECIAL
    mantissa = bits & ((1 << _QUAD_FRACTION_BITS) - 1)
    if biased == _QUAD_SPECIAL:
        return "nan" if mantissa else f"{sign}inf"
    if biased:
        mantissa |= 1 << _QUAD_FRACTION_BITS
    power = max(biased, 1) - _QUAD_BIAS - _QUAD_FRACTION_BITS
    context = Context(prec=_QUAD_DIGITS, rounding=ROUND_HALF_UP)
    number = context.divide(mantissa << max(power, 0), 1 << max(-power, 0)).normalize(context)
    exponent = number.adjusted()
    if -6 <= exponent <= _QUAD_DIGITS:
        return f"{sign}{number:f}"
    return f"{sign}{number.scaleb(-exponent, context):f}E{exponent:+03}"


def integer_text(number: int) -> str:
    """Decimal digits. Unlike `str`, this has no limit on their number."""
    return f"{Decimal(number):f}"


def dec_text(coefficient: int, exponent: int, digits: int) -> str:
    """A `Dec`, without exponent and with exactly so many significant digits."""
    if coefficient == 0:
        return "0." + "0" * digits
    sign, known, _ = Decimal(coefficient).as_tuple()
    padding = max(digits - len(known), 0)
    return f"{Decimal((sign, known + (0,) * padding, exponent - padding)):f}"
