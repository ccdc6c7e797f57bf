"""The bytes of a snapshot. docs/replay-format.md describes them."""

import hashlib
import json
import math
import struct
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecs._data.errors import SnapshotError
from ecs._data.limits import INT64_MAX
from ecs._data.schema import State

VERSION = 3

SCALARS = tuple(name for name, each in State.COLUMNS.items() if each.hashed and each.scalar)

# In version 2, an array with this ending holds differences from the level.
CHANGES = " changes"

# Rows of a slot, a row, a column and a tile.
CELLS = "changed cells"

_MAGIC = b"CENTISNP"
# The mark, the version, and the SHA-256 of what follows.
_START = struct.Struct("<8sI32s")
_LENGTH = struct.Struct("<Q")
_DTYPES = ("|i1", "|u1", "<u2", "<i4", "<u4", "<i8")
_MAX_BYTES = 1 << 32
# The least at which zlib makes next to nothing of a long run, as untouched statics are.
_EFFORT = 4


class Stored(NamedTuple):
    rules: int
    level: str | None
    scalars: dict[str, int]
    components: list[str]
    shapes: str | None  # Level JSON of those that the level itself does not have.
    arrays: dict[str, NDArray[Any]]
    # The rest are new in version 3.
    resources: Sequence[str] = ()
    kinds: Sequence[str] = ()  # Of the level's entities, each once.
    level_shapes: int = 0


def _version_for(stored: Stored) -> int:
    """Return the earliest that can hold it, so that as many releases as possible can read it."""
    if any(name.endswith(CHANGES) for name in stored.arrays):
        return 2
    is_new = any("[" in name or name.startswith("ecs.") for name in stored.components)
    return VERSION if is_new or stored.resources or stored.kinds or CELLS in stored.arrays else 1


def encode(stored: Stored) -> bytes:
    arrays = {
        name: np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
        for name, array in stored.arrays.items()
    }
    listed = {name: [array.dtype.str, array.shape] for name, array in arrays.items()}
    version, fields = _version_for(stored), stored._asdict() | {"arrays": listed}
    for name in Stored._field_defaults if version < 3 else ():
        del fields[name]
    header = json.dumps(fields).encode()
    columns = zlib.compress(b"".join(array.tobytes() for array in arrays.values()), level=_EFFORT)
    body = _LENGTH.pack(len(header)) + header + columns
    return _START.pack(_MAGIC, version, hashlib.sha256(body).digest()) + body


def decode(data: bytes) -> Stored:
    data = bytes(memoryview(data))
    if len(data) < _START.size or not data.startswith(_MAGIC):
        raise SnapshotError("these bytes are not a snapshot")
    _, version, checksum = _START.unpack_from(data)
    if version > VERSION:
        raise SnapshotError(
            f"the snapshot has format version {version}, and this release reads up to {VERSION}; "
            "upgrade Centitick"
        )
    body = data[_START.size :]
    if version < 1 or hashlib.sha256(body).digest() != checksum:
        raise SnapshotError("the snapshot is damaged or cut short: its checksum is wrong")
    try:
        return _parse(body)
    except MemoryError:
        raise SnapshotError("the snapshot is too large for the memory there is") from None
    except (
        ValueError,
        TypeError,
        AttributeError,
        RecursionError,
        struct.error,
        zlib.error,
    ) as error:
        raise SnapshotError(f"the snapshot is malformed: {error}") from None


def _parse(body: bytes) -> Stored:
    end_of_header = _LENGTH.size + _LENGTH.unpack_from(body)[0]
    stored = Stored(**json.loads(body[_LENGTH.size : end_of_header]))
    texts = [
        stored.level or "",
        stored.shapes or "",
        *stored.components,
        *stored.resources,
        *stored.kinds,
    ]
    if sorted(stored.scalars) != sorted(SCALARS) or not all(type(text) is str for text in texts):
        raise ValueError("its header has the wrong keys or types")
    for number in (stored.rules, stored.level_shapes, *stored.scalars.values()):
        if type(number) is not int or abs(number) > INT64_MAX:
            raise ValueError("its header has a number that is not a 64-bit integer")
    return stored._replace(arrays=_unpack(stored.arrays, body[end_of_header:]))


def _unpack(listed: Any, compressed: bytes) -> dict[str, NDArray[Any]]:
    offsets, size = {}, 0
    for name, (dtype, shape) in listed.items():
        if dtype not in _DTYPES or not all(type(side) is int and side >= 0 for side in shape):
            raise ValueError("an array has an unknown type or shape")
        offsets[name] = size
        size += math.prod(shape) * np.dtype(dtype).itemsize
    if size > _MAX_BYTES:
        raise ValueError(f"its arrays pass the limit of {_MAX_BYTES:,} bytes")
    raw = zlib.decompressobj().decompress(compressed, size + 1)
    if len(raw) != size:
        raise ValueError("its arrays are not of the stated size")
    return {
        name: np.ndarray(shape, dtype, raw, offsets[name])
        for name, (dtype, shape) in listed.items()
    }
