"""Array types, and the compressed rows that hold ratings and edges."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Flags = NDArray[np.bool_]
Bytes = NDArray[np.uint8]


class Scale(NamedTuple):
    low: float
    high: float


class Csr(NamedTuple):
    """Row r holds `columns[starts[r]:starts[r + 1]]`, ascending. A value of zero is a value."""

    starts: Longs
    columns: Ints
    values: Floats


def row_of_each_entry(rows: Csr) -> Ints:
    return np.repeat(np.arange(len(rows.starts) - 1, dtype=np.int32), np.diff(rows.starts))
