"""Named integer columns, packed into two buffers: one that is saved and one that is scratch.

Shared columns are in neither. They are read-only, and belong to whoever supplies them.
"""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

# One cache line. Columns are also this far apart, so that equal indices do not fight for a set.
_ALIGNMENT = 64


class Column:
    """Declares a column. On a table it reads as a memoryview, whose items are Python integers."""

    scalar = False

    def __init__(
        self,
        dtype: DTypeLike,
        length: Callable[[Any], int],
        *,
        width: int = 0,
        saved: bool = False,
        alias: "Column | None" = None,
    ) -> None:
        self.dtype = np.dtype(dtype)
        self.length = length
        self.width = width
        self.saved = saved
        self.alias = alias

    def __set_name__(self, table: Any, name: str) -> None:
        if "COLUMNS" not in vars(table):
            table.COLUMNS = {}
        self.name = name
        self.index = len(table.COLUMNS)
        table.COLUMNS[name] = self

    def __get__(self, table: Any, owner: type) -> Any:
        return self

    def viewed_as(self, dtype: DTypeLike) -> "Column":
        """Declare a flat column of another item size over the same bytes."""
        row_bytes = self.dtype.itemsize * max(self.width, 1)
        item_bytes = np.dtype(dtype).itemsize
        return Column(dtype, lambda room: self.length(room) * row_bytes // item_bytes, alias=self)

    def size_in_bytes(self, room: Any) -> int:
        return self.length(room) * max(self.width, 1) * self.dtype.itemsize


class Shared(Column):
    """Declares a column whose array is given to `Table.share`."""

    def __init__(self, dtype: DTypeLike, *, width: int = 0) -> None:
        super().__init__(dtype, lambda room: 0, width=width)


class Scalar(Column):
    """Declares one 64-bit integer."""

    scalar = True

    def __init__(self, *, saved: bool = False) -> None:
        super().__init__(np.int64, lambda room: 1, saved=saved)

    def __get__(self, table: Any, owner: type) -> int:
        value: int = table.__dict__[self.name][0]
        return value

    def __set__(self, table: Any, value: int) -> None:
        table.__dict__[self.name][0] = value


class Table:
    """Zeroed columns whose lengths follow from `room`. Kernels reach them through `address`."""

    COLUMNS: ClassVar[dict[str, Column]]

    def __init__(self, room: Any) -> None:
        self.room = room
        self.saved = self._allocate(saved=True)
        self._allocate(saved=False)
        arrays = [self.array(name) for name in self.COLUMNS]
        self._directory = np.array([(array.ctypes.data, len(array)) for array in arrays], np.int64)
        self.address: int = self._directory.ctypes.data

    def share(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        for name, array in arrays.items():
            self.__dict__[name] = array.data
            self._directory[self.COLUMNS[name].index] = array.ctypes.data, len(array)

    def array(self, name: str) -> NDArray[Any]:
        """Return a column as a numpy array over the same memory."""
        return np.asarray(self.__dict__[name])

    def _allocate(self, *, saved: bool) -> NDArray[np.uint8]:
        columns = [each for each in self.COLUMNS.values() if (each.alias or each).saved == saved]
        offsets, end = {}, 0
        for column in columns:
            if column.alias is None:
                offsets[column] = end
                size = column.size_in_bytes(self.room)
                end += size if column.scalar else size + -(end + size) % _ALIGNMENT + _ALIGNMENT
        buffer = np.zeros(end + _ALIGNMENT, np.uint8)
        buffer = buffer[-buffer.ctypes.data % _ALIGNMENT :][:end]
        for column in columns:
            length = column.length(self.room)
            shape = (length, column.width) if column.width else (length,)
            array = np.ndarray(shape, column.dtype, buffer.data, offsets[column.alias or column])
            self.__dict__[column.name] = array.data
        return buffer
