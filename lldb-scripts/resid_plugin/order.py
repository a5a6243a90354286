"""The canonical order of a map's entries, which the runtime stores in no particular order."""

from __future__ import annotations

from typing import Sequence

from . import numbers
from .values import Value

# Ordering reads every key, so a map with more entries, or longer keys, shows as it is stored.
_MOST_ORDERED = 1000
_LONGEST_KEY = 1000

_OFFSET_BASIS = 0xCBF29CE484222325
_PRIME = 0x100000001B3


def entry_order(collection: Value) -> Sequence[int]:
    """The positions of the stored entries of a map or a set, as a program would print them."""
    stored = range(collection.length)
    if not 1 < len(stored) <= _MOST_ORDERED:
        return stored
    keys = [_key_bytes(collection.item(index)[0]) for index in stored]
    ranks = [_rank(key) for key in keys if key is not None]
    if len(ranks) < len(keys):
        return stored
    return sorted(stored, key=lambda index: (ranks[index], collection.stamp(index)))


def _key_bytes(key: Value) -> bytes | None:
    """What is hashed of a key, if the language gives keys of its type an order."""
    kind = key.layout.kind
    if kind == "bool":
        return b"t" if key.integer() else b"f"
    if kind in ("int", "uint"):
        return b"%d" % key.integer()
    if kind == "float" and key.layout.width <= 64:
        return b"%.17g" % numbers.float_value(key.data)
    if kind in ("str", "bytes") and key.length <= _LONGEST_KEY:
        return key.text(key.length)
    return None


def _rank(key: bytes) -> int:
    """The key's FNV-1a hash with its groups of five bits reversed."""
    state = _OFFSET_BASIS
    for byte in key:
        state = (state ^ byte) * _PRIME % (1 << 64)
    rank = 0
    for group in range(12):
        rank = rank << 5 | (state >> 5 * group) & 31
    return rank << 4 | state >> 60
