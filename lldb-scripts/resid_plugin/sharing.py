"""Lists, maps and text whose contents lie partly in other objects.

DWARF describes only the start of such an object, since an ordinary one ends there. So this reads
the words of `Derived`, `Patch` and `SharedText` where the runtime's `layout.rs` puts them.
"""

from __future__ import annotations

from typing import Callable, Iterator

WORD = 8
# Neither a trie of patches nor joined text is ever so deep.
_MOST_DEPTH = 128
_DIGIT_BITS = 3
_CHANGES_AT = 6 * WORD
_LENGTH_AT = WORD
_DATA_AT = 5 * WORD
_PARTS_AT = 8 * WORD
_PARTS = 3

# Reads the word at an address.
Words = Callable[[int], int]


class Damaged(Exception):
    """What was read makes no sense."""


def item_address(word: Words, collection: int, index: int, stride: int) -> int:
    """Where an item of a patched list or map lies."""
    first, node, unpatched = (word(collection + _CHANGES_AT + at * WORD) for at in range(3))
    key = first + index
    for _ in range(_MOST_DEPTH):
        if not node:
            break
        bits, inside = word(node) >> 32, node + 2 * WORD
        if bits < _DIGIT_BITS:
            if word(node + WORD) == key:
                return inside
            break
        node = word(inside + (key >> (bits - _DIGIT_BITS)) % (1 << _DIGIT_BITS) * WORD)
    else:
        raise Damaged("its patches contain themselves")
    return (unpatched + index * stride) % (1 << 64)


def text_runs(word: Words, text: int) -> Iterator[tuple[int, int]]:
    """The address and length of each run of a text's bytes."""
    pending = [(text, 0)]
    while pending:
        text, depth = pending.pop()
        data, length = word(text + _DATA_AT), word(text + _LENGTH_AT)
        if depth > _MOST_DEPTH or (depth and not length):
            raise Damaged("its parts make no sense")
        if data:
            yield data, length
        else:
            parts = [word(text + _PARTS_AT + at * WORD) for at in range(_PARTS)]
            if not any(parts):
                raise Damaged("it has no parts")
            pending += [(part, depth + 1) for part in reversed(parts) if part]
