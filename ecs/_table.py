"""Named integer columns in one block of memory, of which one stretch is saved.

The block starts with the address of a directory, then has the scalars, and then the columns. The
directory has each column's offset and length, so one can serve every block of a batch. Shared
columns lie elsewhere and are read-only; for them it has an address.
"""

import functools
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NamedTuple, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

# Columns are also a line apart, so that equal indices do not fight for a set of the cache.
CACHE_LINE = 64

_WORD = 8


class Column:
    """Declares a column. On a table it reads as a memoryview, whose items are Python integers."""

    scalar = shared = False
    word = words = 0  # Its place and its length among the scalars, if it lies there.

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
        # Made on first use, since Python looks at few of them.
        view = table.__dict__[self.name] = table.array(self.name).data
        return view

    def viewed_as(self, dtype: DTypeLike) -> "Column":
        """Declare a flat column of another item size over the same bytes."""
        row_bytes = self.dtype.itemsize * max(self.width, 1)
        item_bytes = np.dtype(dtype).itemsize
        return Column(dtype, lambda room: self.length(room) * row_bytes // item_bytes, alias=self)

    def shape(self, room: Any) -> tuple[int, ...]:
        return (self.length(room), self.width) if self.width else (self.length(room),)


class Shared(Column):
    """Declares a column whose array is given to `Table.share`."""

    shared = True

    def __init__(self, dtype: DTypeLike, *, width: int = 0) -> None:
        super().__init__(dtype, lambda room: 0, width=width)


class Small(Column):
    """Declares a column of fixed length, which lies among the scalars to share their page."""

    def __init__(
        self, dtype: DTypeLike, length: int, *, width: int = 0, saved: bool = False
    ) -> None:
        super().__init__(dtype, lambda room: length, width=width, saved=saved)
        self.words = -(-length * max(width, 1) * self.dtype.itemsize // _WORD)


class Scalar(Small):
    """Declares one 64-bit integer."""

    scalar = True

    def __init__(self, *, saved: bool = False) -> None:
        super().__init__(np.int64, 1, saved=saved)

    def __get__(self, table: Any, owner: type) -> int:
        value: int = table._words[self.word]
        return value

    def __set__(self, table: Any, value: int) -> None:
        table._words[self.word] = value


class _Layout(NamedTuple):
    offsets: dict[Column, int]
    directory: NDArray[np.int64]
    saved: slice
    size: int


@functools.lru_cache(maxsize=256)
def _layout_of(table: Any, room: Any) -> _Layout:
    columns = table.COLUMNS.values()
    offsets = {column: _WORD * column.word for column in columns if column.word}
    end = _WORD * (1 + sum(column.words for column in offsets))
    first_saved = min([offsets[column] for column in offsets if column.saved], default=end)
    ends = []
    for saved in (True, False):
        for column in columns:
            if column.saved == saved and not (column.word or column.shared or column.alias):
                offsets[column] = end + -end % CACHE_LINE + CACHE_LINE
                end = offsets[column] + int(np.prod(column.shape(room))) * column.dtype.itemsize
        ends.append(end + -end % CACHE_LINE)
    rows = [(offsets.get(column.alias or column, 0), column.length(room)) for column in columns]
    return _Layout(offsets, np.array(rows, np.int64), slice(first_saved, ends[0]), ends[1])


def aligned_zeros(size: int) -> NDArray[np.uint8]:
    block = np.zeros(size + CACHE_LINE, np.uint8)
    return block[-block.ctypes.data % CACHE_LINE :][:size]


class Table:
    """Zeroed columns whose lengths follow from `room`. Kernels reach them through `address`."""

    COLUMNS: ClassVar[dict[str, Column]]

    def __init_subclass__(cls) -> None:
        small, word = [column for column in cls.COLUMNS.values() if isinstance(column, Small)], 1
        for column in sorted(small, key=lambda each: each.saved):
            column.word, word = word, word + column.words

    def __init__(self, room: Any) -> None:
        self.room = room
        self._layout = _layout_of(cast(Any, type(self)), room)
        self._directory = self._layout.directory.copy()
        self._shared: dict[str, NDArray[Any]] = {}
        self._occupy(aligned_zeros(self._layout.size))

    def _occupy(self, block: NDArray[np.uint8]) -> None:
        self.block = block
        self.saved = block[self._layout.saved]
        self.address: int = block.ctypes.data
        self._words = block.data.cast("q")
        self._words[0] = self._directory.ctypes.data

    def alike_in(self, block: NDArray[np.uint8]) -> Any:
        """Return a table in other memory, which has this one's directory and shared columns."""
        other = object.__new__(type(self))
        other.room, other._layout = self.room, self._layout
        other._directory, other._shared = self._directory, self._shared
        other._occupy(block)
        return other

    def share(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self._shared.update(arrays)
        for name, array in arrays.items():
            self.__dict__.pop(name, None)
            self._directory[self.COLUMNS[name].index] = array.ctypes.data, len(array)

    def offset_of(self, array: NDArray[Any]) -> int:
        return int(array.ctypes.data - self.address)

    def array(self, name: str) -> NDArray[Any]:
        """Return a column as a numpy array over the same memory."""
        if name in self.__dict__:
            return np.asarray(self.__dict__[name])
        column = self.COLUMNS[name]
        if column.shared:
            return self._shared[name]
        offset = self._layout.offsets[column.alias or column]
        return np.ndarray(column.shape(self.room), column.dtype, self.block.data, offset)
