"""The sum of the squares of a stream's counts, after Alon, Matias and Szegedy (1996).

This is the fast form, in which an item adds to one cell of each row. It is linear, so the counts
decay when the cells do.
"""

from base64 import b64decode, b64encode
from collections.abc import Mapping

import numpy as np
from xxhash import xxh3_128_digest

_ROWS, _CELLS = 7, 256
ERROR = 0.2
"""A row's standard error is at most `sqrt(2 / _CELLS)`, or 9%. The median seldom errs by this."""


class Ams:
    def __init__(self, stored: str | bytes | None = None) -> None:
        """The last value is the sum of the counts."""
        self._values = (
            np.frombuffer(b64decode(stored), "<f8").copy()
            if stored
            else np.zeros(_ROWS * _CELLS + 1)
        )

    def scale(self, factor: float) -> None:
        self._values *= factor

    def add(self, counts: Mapping[str, float]) -> None:
        digests = b"".join([xxh3_128_digest(item.encode()) for item in counts])
        hashes = np.frombuffer(digests, "<u2").reshape(-1, 8)[:, :_ROWS].astype(np.int64)
        amounts = np.fromiter(counts.values(), np.float64)
        cells = hashes % _CELLS + np.arange(_ROWS) * _CELLS
        np.add.at(self._values, cells, np.where(hashes >> 15, 1, -1) * amounts[:, None])
        self._values[-1] += amounts.sum()

    def concentration(self) -> float | None:
        """Return the chance that two draws from the stream are the same item."""
        if self._values[-1] <= 0:
            return None
        shares = self._values[:-1].reshape(_ROWS, _CELLS) / self._values[-1]
        return min(1.0, round(float(np.median((shares**2).sum(axis=1))), 6))

    def to_text(self) -> str:
        return b64encode(self._values.astype("<f8").tobytes()).decode()
