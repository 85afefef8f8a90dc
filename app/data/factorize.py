"""A long column of ids as its distinct texts and a code for each row, without an object a row."""

from dataclasses import dataclass
from secrets import randbits

import numpy as np

from app.arrays import Bytes, Ints
from app.jit.compiled import kernel

SEPARATOR = 0xFF  # which UTF-8 never uses


@dataclass(frozen=True)
class Factorized:
    distinct: list[str]
    codes: Ints  # positions in `distinct`

    def __len__(self) -> int:
        return len(self.codes)


def factorize(joined: bytes) -> Factorized:
    """`joined` is one or more texts in UTF-8, none with a NUL, with `SEPARATOR` between them."""
    utf8 = np.frombuffer(joined + bytes([SEPARATOR]), np.uint8)
    codes = np.empty(np.count_nonzero(utf8 == SEPARATOR), np.int32)
    slots = np.full(2 << len(codes).bit_length(), -1, np.int32)
    distinct, starts = np.empty_like(utf8), np.zeros(len(codes) + 1, np.int32)
    # A random seed, so that nobody can choose ids that collide. The codes do not depend on it.
    size = _assign_codes(utf8, randbits(32), slots, distinct, starts, codes)
    texts = distinct[: size - 1].tobytes().replace(bytes([SEPARATOR]), b"\0")
    return Factorized(texts.decode().split("\0"), codes)


@kernel
def _assign_codes(
    utf8: Bytes, seed: int, slots: Ints, distinct: Bytes, starts: Ints, codes: Ints
) -> int:
    """Open addressing on an FNV-1a hash. Returns how much of `distinct` it has filled."""
    mask, found, start = len(slots) - 1, 0, 0
    for row in range(len(codes)):
        stop, digest = start, seed
        while utf8[stop] != SEPARATOR:
            digest = (digest ^ utf8[stop]) * 0x01000193 & 0xFFFFFFFF
            stop += 1
        length, slot = stop + 1 - start, (digest ^ digest >> 15) & mask
        while slots[slot] >= 0:
            held, same = starts[slots[slot]], 0
            while same < length and distinct[held + same] == utf8[start + same]:
                same += 1
            if same == length:
                break
            slot = (slot + 1) & mask
        if slots[slot] < 0:
            for at in range(length):
                distinct[starts[found] + at] = utf8[start + at]
            starts[found + 1] = starts[found] + length
            slots[slot] = found
            found += 1
        codes[row], start = slots[slot], stop + 1
    filled: int = starts[found]
    return filled
