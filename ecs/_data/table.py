"""Named integer columns in one block of memory, of which one stretch is saved.

The block starts with a directory of each column's address and length, then has the scalars, and
then the columns. Shared columns lie elsewhere, and are read-only.

The saved stretch can be copy-on-write. It is cut into chunks of 32 bytes, and every store into a
tracked column passes a write barrier, which claims the chunk by putting it on a list. A table is
then an unchanging base, which any number of tables can share, and the few chunks on its list.
"""

import functools
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NamedTuple, Self, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

# Columns are also a line apart, so that equal indices do not fight for a set of the cache.
CACHE_LINE = 64

CHUNK_BITS = 5
CHUNK_BYTES = 1 << CHUNK_BITS
CHUNK = np.dtype((np.void, CHUNK_BYTES))

_WORD = 8


class Column:
    """Declares a column. On a table it reads as a memoryview, whose items are Python integers.

    A `saved` column is part of the state, and is tracked unless it says otherwise. Any other is
    scratch. A `hashed` one also goes into digests and into snapshots' bytes.
    """

    scalar = shared = False
    fixed = False  # Only Python writes it.
    word = words = 0  # Its place and its length among the scalars, if it lies there.
    address_word = length_word = 0  # Its places in the directory, if it does not.

    def __init__(
        self,
        dtype: DTypeLike,
        length: Callable[[Any], int],
        *,
        width: int = 0,
        saved: bool = False,
        hashed: bool = False,
        tracked: bool | None = None,
        alias: "Column | None" = None,
    ) -> None:
        self.dtype = np.dtype(dtype)
        self.length = length
        self.width = width
        self.row_bytes = self.dtype.itemsize * max(width, 1)
        self.hashed = hashed
        self.saved = saved or hashed
        self.tracked = self.saved if tracked is None else tracked
        self.alias = alias

    def __set_name__(self, table: Any, name: str) -> None:
        if "COLUMNS" not in vars(table):
            table.COLUMNS = {}
        self.table, self.name = table, name
        table.COLUMNS[name] = self

    def __get__(self, table: Any, owner: type) -> Any:
        # Made on first use, since Python looks at few of them.
        view = table.__dict__[self.name] = table._view(self)
        return view

    def viewed_as(self, dtype: DTypeLike, *, tracked: bool = False) -> "Column":
        """Declare a flat column of another item size over the same bytes."""
        item_bytes = np.dtype(dtype).itemsize
        return Column(
            dtype, lambda room: self.size(room) // item_bytes, alias=self, tracked=tracked
        )

    def shape(self, room: Any) -> tuple[int, ...]:
        return (self.length(room), self.width) if self.width else (self.length(room),)

    def size(self, room: Any) -> int:
        return self.length(room) * self.row_bytes


class Shared(Column):
    """Declares a column whose array is given to `Table.share`."""

    shared = fixed = True

    def __init__(self, dtype: DTypeLike, *, width: int = 0) -> None:
        super().__init__(dtype, lambda room: 0, width=width)


class Small(Column):
    """Declares a column of fixed length, which lies among the scalars and is never tracked."""

    def __init__(
        self, dtype: DTypeLike, length: int, *, saved: bool = False, hashed: bool = False
    ) -> None:
        super().__init__(dtype, lambda room: length, saved=saved, hashed=hashed, tracked=False)
        self.words = -(-length * self.dtype.itemsize // _WORD)


class Scalar(Small):
    """Declares one 64-bit integer."""

    scalar = True

    def __init__(self, *, saved: bool = False, hashed: bool = False, fixed: bool = False) -> None:
        super().__init__(np.int64, 1, saved=saved, hashed=hashed)
        self.fixed = fixed

    def __get__(self, table: Any, owner: type) -> int:
        value: int = table._words[self.word]
        return value

    def __set__(self, table: Any, value: int) -> None:
        table._words[self.word] = value


class _Layout(NamedTuple):
    offsets: dict[Column, int]
    shapes: dict[Column, tuple[int, ...]]
    directory: NDArray[np.int64]  # With offsets for addresses.
    saved: slice
    size: int


@functools.lru_cache(maxsize=256)
def chunks_of(table: Any, room: Any) -> int:
    """Return a number above that of every saved chunk."""
    saved = [column for column in table.COLUMNS.values() if column.saved]
    columns = sum(column.size(room) + 2 * CACHE_LINE for column in saved)
    chunks: int = (table.SAVED_SCALARS.stop + columns) // CHUNK_BYTES + 2
    return chunks


@functools.lru_cache(maxsize=256)
def _layout_of(table: Any, room: Any) -> _Layout:
    columns = table.COLUMNS.values()
    offsets = {column: _WORD * column.word for column in columns if column.word}
    end, ends = table.SAVED_SCALARS.stop, []
    for saved in (True, False):
        for column in columns:
            if column.saved == saved and not (column.word or column.shared or column.alias):
                offsets[column] = end + -end % CACHE_LINE + CACHE_LINE
                end = offsets[column] + column.size(room)
        ends.append(end + -end % CACHE_LINE)
    listed = [column for column in columns if not column.word]
    rows = [[offsets.get(column.alias or column, 0), column.length(room)] for column in listed]
    saved_bytes = slice(table.SAVED_SCALARS.start, ends[0])
    shapes = {column: column.shape(room) for column in columns}
    return _Layout(offsets, shapes, np.array(rows, np.int64).T.copy(), saved_bytes, ends[1])


def aligned_zeros(size: int) -> NDArray[np.uint8]:
    block = np.zeros(size + CACHE_LINE, np.uint8)
    return block[-block.ctypes.data % CACHE_LINE :][:size]


class Claims:
    """The write barrier as Python passes it. A table that has one declares these three columns."""

    def __init__(self, table: "Table") -> None:
        self._claimed, self._claims = table.array("claimed"), table.array("claims")
        self._count = table.array("claim_count").data

    def add(self, chunks: Any) -> None:
        """Claim a chunk, or an array of them."""
        count = self._count[0]
        if isinstance(chunks, np.ndarray):
            new = np.unique(chunks[self._claimed[chunks] == 0])
            self._claims[count : count + len(new)] = new
            self._count[0], self._claimed[new] = count + len(new), 1
        elif not self._claimed[chunks]:
            self._claims[count] = chunks
            self._count[0], self._claimed[chunks] = count + 1, 1


class _TrackedView:
    """A column that claims what is stored into it. No row lies across two chunks."""

    def __init__(self, items: Any, claims: Claims, offset: int, row_bytes: int) -> None:
        self._items, self._claims, self._offset, self._row_bytes = items, claims, offset, row_bytes

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, index: Any) -> Any:
        return self._items[index]

    def __setitem__(self, index: Any, value: Any) -> None:
        row = index[0] if isinstance(index, tuple) else index
        self._claims.add(self._offset + row * self._row_bytes >> CHUNK_BITS)
        self._items[index] = value


class Table:
    """Zeroed columns whose lengths follow from `room`. Kernels reach them through `address`."""

    COLUMNS: ClassVar[dict[str, Column]]
    SAVED_SCALARS: ClassVar[slice]  # In bytes, and in whole chunks.

    def __init_subclass__(cls) -> None:
        listed = [column for column in cls.COLUMNS.values() if not isinstance(column, Small)]
        for index, column in enumerate(listed):
            column.address_word, column.length_word = index, len(listed) + index
        word, ends = 2 * len(listed), []
        for saved in (False, True):
            for column in cls.COLUMNS.values():
                if isinstance(column, Small) and column.saved == saved:
                    column.word, word = word, word + column.words
            word += -word % ((CHUNK_BYTES if saved else CACHE_LINE) // _WORD)
            ends.append(_WORD * word)
        cls.SAVED_SCALARS = slice(*ends)

    def __init__(self, room: Any) -> None:
        self.room = room
        self._layout = _layout_of(cast(Any, type(self)), room)
        self._arrays: dict[str, NDArray[Any]] = {}
        self._claims: Claims | None = None
        self._takes_arrays = False
        self.block = aligned_zeros(self._layout.size)
        self.saved = self.block[self._layout.saved]
        self.address: int = self.block.ctypes.data
        self._words = self.block.data.cast("q")
        offsets, lengths = self._layout.directory
        self.block.view(np.int64)[: 2 * len(offsets)] = np.append(offsets + self.address, lengths)

    def _view(self, column: Column) -> Any:
        array = self.array(column.name)
        items = array if self._takes_arrays else array.data
        if column.tracked and self._claims:
            return _TrackedView(items, self._claims, self.offset(column.name), column.row_bytes)
        return items

    def use_barrier(self, claims: Claims | None) -> None:
        """Have Python's stores pass this barrier from now on."""
        self._claims = claims
        for name in self.COLUMNS.keys() & self.__dict__.keys():
            del self.__dict__[name]

    def with_arrays(self) -> Self:
        """Return the same table with numpy arrays for columns, so that arrays can index them."""
        other = object.__new__(type(self))
        own = {name: self.__dict__[name] for name in self.__dict__.keys() - self.COLUMNS.keys()}
        other.__dict__.update(own, _takes_arrays=True)
        return other

    def share(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        for name, array in arrays.items():
            if self._arrays.get(name) is not array:
                self._words[self.COLUMNS[name].address_word] = array.ctypes.data
                self._words[self.COLUMNS[name].length_word] = len(array)
                self.__dict__.pop(name, None)
                self._arrays[name] = array

    def offset(self, name: str) -> int:
        """Return where a column starts in the block. A shared one is empty until it is given."""
        column = self.COLUMNS[name]
        return 0 if column.shared else self._layout.offsets[column.alias or column]

    def array(self, name: str) -> NDArray[Any]:
        """Return a column as a numpy array over the same memory. Stores into it pass no barrier."""
        if name not in self._arrays:
            column = self.COLUMNS[name]
            shape = self._layout.shapes[column]
            self._arrays[name] = np.ndarray(shape, column.dtype, self.block.data, self.offset(name))
        return self._arrays[name]
