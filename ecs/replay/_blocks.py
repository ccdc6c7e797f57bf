"""The file as checksummed blocks of text. docs/replays.md describes the bytes."""

import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ecs.replay._errors import ReplayError, accessing, decoding
from loaders._files import read_bytes, write_bytes

VERSION = 1

MAX_FILE_BYTES = 512 << 20
MAX_TEXT_BYTES = 512 << 20
MAX_BLOCK_BYTES = 128 << 20
MAX_BLOCKS = 200_000
MAX_LINES = 5_000_000

_MAGIC = b"CENTIRPL"
_START = struct.Struct("<8sI")
# The compressed size, the text's size, its lines, and the CRC-32 of the compressed bytes.
_HEAD = struct.Struct("<IIII")
# The head has a checksum of its own, or a damaged size would pass for a file that was cut short.
_SEAL = struct.Struct("<I")


class _Head(NamedTuple):
    packed: int
    size: int
    lines: int
    checksum: int


class _Totals(NamedTuple):
    """A file up to the end of some block."""

    end: int = _START.size
    size: int = 0
    lines: int = 0
    blocks: int = 0
    seal: int = 0

    def seal_of(self, head: _Head) -> int:
        # Chained, so that a block that is lost, repeated or moved is noticed.
        return zlib.crc32(_HEAD.pack(*head), self.seal)

    def after(self, head: _Head, path: Path) -> "_Totals":
        end = self.end + _HEAD.size + _SEAL.size + head.packed
        size, lines, blocks = self.size + head.size, self.lines + head.lines, self.blocks + 1
        _check_limit(path, head.size, MAX_BLOCK_BYTES, "bytes of text in a block")
        _check_limit(path, end, MAX_FILE_BYTES, "bytes")
        _check_limit(path, size, MAX_TEXT_BYTES, "bytes of text")
        _check_limit(path, lines, MAX_LINES, "lines")
        _check_limit(path, blocks, MAX_BLOCKS, "blocks")
        return _Totals(end, size, lines, blocks, self.seal_of(head))


def _check_limit(path: Path, count: int, limit: int, things: str) -> None:
    if count > limit:
        raise ReplayError(f"{path}: a replay has at most {limit:,} {things}; record shorter runs")


def _packed(text: bytes, before: _Totals, path: Path) -> tuple[bytes, _Totals]:
    packed = zlib.compress(text)
    head = _Head(len(packed), len(text), text.count(b"\n"), zlib.crc32(packed))
    totals = before.after(head, path)
    return _HEAD.pack(*head) + _SEAL.pack(totals.seal) + packed, totals


class BlockWriter:
    """Gathers text, and appends it to a file a block at a time."""

    def __init__(self, path: Path, *opening: bytes) -> None:
        """Replace the file, in one step, by one that has the opening blocks."""
        data, totals = _START.pack(_MAGIC, VERSION), _Totals()
        for text in opening:
            block, totals = _packed(text, totals, path)
            data += block
        with accessing(path, "write"):
            write_bytes(path, data)
            self._file = path.open("r+b")
        self._path = path
        self._progress = totals, bytearray()

    def add(self, text: bytes) -> int:
        """Return how many bytes are now waiting."""
        waiting = self._progress[1]
        waiting += text
        return len(waiting)

    def flush(self) -> None:
        before, waiting = self._progress
        if waiting:
            block, totals = _packed(bytes(waiting), before, self._path)
            with accessing(self._path, "write"):
                self._file.seek(before.end)
                self._file.write(block)
                self._file.truncate()
            # One assignment, so that after Ctrl-C or a full disk the block is just written again.
            self._progress = totals, bytearray()

    def close(self) -> None:
        with accessing(self._path, "write"):
            self._file.close()


def _read(path: Path) -> bytes:
    with accessing(path, "read"):
        start = read_bytes(path, _START.size)
        if len(start) < _START.size or not start.startswith(_MAGIC):
            raise ReplayError(f"{path}: this is not a replay; `centitick run --record` makes one")
        version = _START.unpack(start)[1]
        if not 1 <= version <= VERSION:
            remedy = "upgrade Centitick" if version else "the file is damaged"
            cause = f"the replay has format version {version}, and this release reads up to"
            raise ReplayError(f"{path}: {cause} {VERSION}; {remedy}")
        size = path.stat().st_size
        _check_limit(path, size, MAX_FILE_BYTES, "bytes")
        return read_bytes(path, size)


def _damage(path: Path, offset: int) -> ReplayError:
    cause = f"the replay is damaged: the block at byte {offset:,} has a wrong checksum"
    return ReplayError(f"{path}: {cause}; cut the file there to play what comes before")


def _whole_blocks(data: bytes, path: Path) -> Iterator[tuple[int, _Head]]:
    totals = _Totals()
    while totals.end + _HEAD.size + _SEAL.size <= len(data):
        offset = totals.end
        head = _Head(*_HEAD.unpack_from(data, offset))
        if _SEAL.unpack_from(data, offset + _HEAD.size)[0] != totals.seal_of(head):
            raise _damage(path, offset)
        totals = totals.after(head, path)
        if totals.end <= len(data):
            yield offset, head


def read_blocks(path: Path) -> Iterator[bytes]:
    """Yield the text of each whole block. One that the end of the file cuts short is left out."""
    data = _read(path)
    # All heads first, so that a file past the limits is refused before anything is inflated.
    for offset, head in list(_whole_blocks(data, path)):
        packed = memoryview(data)[offset + _HEAD.size + _SEAL.size :][: head.packed]
        if zlib.crc32(packed) != head.checksum:
            raise _damage(path, offset)
        with decoding(path, f"the block at byte {offset:,}"):
            text = zlib.decompressobj().decompress(packed, head.size + 1)
            if (len(text), text.count(b"\n"), text[-1:]) != (head.size, head.lines, b"\n"):
                raise ValueError("its text is not whole lines of the stated size")
        yield text
