"""An array that grows at its end."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


class Column:
    def __init__(self, dtype: type[np.generic]) -> None:
        self._room: NDArray[Any] = np.empty(0, dtype)
        self.values = self._room

    def extend(self, more: NDArray[Any]) -> None:
        size = len(self.values)
        if size + len(more) > len(self._room):
            self._room = np.empty(2 * (size + len(more)), self._room.dtype)
            self._room[:size] = self.values
        self.values = self._room[: size + len(more)]
        self.values[size:] = more
