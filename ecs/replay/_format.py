"""A replay's file: blocks, the header, entries and inputs. docs/replay-format.md has the bytes."""

import base64
import bisect
import dataclasses
import json
import operator
import struct
import zlib
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import ecs
from ecs import Component, Resource, Snapshot, SnapshotError, System, World
from ecs._internals import component_named, identity_of
from loaders import Entity, Level, LevelError
from loaders._files import read_bytes
from loaders.level_json import LevelDocument

VERSION = 2

MAX_FILE_BYTES = 512 << 20
MAX_TEXT_BYTES = 512 << 20
MAX_BLOCK_BYTES = 128 << 20
MAX_BLOCKS = 200_000
MAX_LINES = 5_000_000
MAX_VALUES = 100_000


class ReplayError(ValueError):
    """A replay cannot be written, read or played as it was recorded. The message names the file."""


@contextmanager
def accessing(path: Path, action: str) -> Iterator[None]:
    """Word the operating system's refusal to "read" or "write" a file."""
    try:
        yield
    except LevelError as error:
        raise ReplayError(f"{path}: {error.message}") from error
    except OSError as error:
        raise ReplayError(f"{path}: cannot {action} the file: {error.strerror}") from error


@contextmanager
def decoding(path: Path, part: str) -> Iterator[None]:
    """Word any fault in a part of a file whose checksums are right."""
    try:
        yield
    except ReplayError:
        raise
    except LevelError as error:
        raise ReplayError(f"{path}: {part}: {error.message}") from None
    except SnapshotError as error:
        raise ReplayError(f"{path}: {part}: {error}") from None
    except MemoryError:
        raise ReplayError(f"{path}: {part} needs more memory than there is") from None
    except (ValueError, TypeError, OverflowError, RecursionError, zlib.error) as error:
        raise ReplayError(f"{path}: {part} is malformed: {error!s:.200}") from None


def _parse_json(text: bytes) -> Any:
    # A value takes far more memory than its text, so the size of a block is no bound.
    if sum(map(text.count, b",[{")) > MAX_VALUES:
        raise ValueError(f"it has over {MAX_VALUES:,} values")
    return json.loads(text)


# Blocks

_MAGIC = b"CENTIRPL"
_START = struct.Struct("<8sI")
# The compressed size, the text's size, its lines, and the CRC-32 of the compressed bytes.
_HEAD = struct.Struct("<IIII")
# The head has a checksum of its own, or a damaged size would pass for a file that was cut short.
_SEAL = struct.Struct("<I")

FILE_START = _START.pack(_MAGIC, VERSION)


class _Head(NamedTuple):
    packed: int
    size: int
    lines: int
    checksum: int


class Totals(NamedTuple):
    """A file up to the end of some block."""

    end: int = _START.size
    size: int = 0
    lines: int = 0
    blocks: int = 0
    seal: int = 0

    def seal_of(self, head: _Head) -> int:
        # Each seal starts from the last, so a block that is lost, repeated or moved is noticed.
        return zlib.crc32(_HEAD.pack(*head), self.seal)

    def after(self, head: _Head, path: Path) -> "Totals":
        end = self.end + _HEAD.size + _SEAL.size + head.packed
        size, lines, blocks = self.size + head.size, self.lines + head.lines, self.blocks + 1
        _check_limit(path, head.size, MAX_BLOCK_BYTES, "bytes of text in a block")
        _check_limit(path, end, MAX_FILE_BYTES, "bytes")
        _check_limit(path, size, MAX_TEXT_BYTES, "bytes of text")
        _check_limit(path, lines, MAX_LINES, "lines")
        _check_limit(path, blocks, MAX_BLOCKS, "blocks")
        return Totals(end, size, lines, blocks, self.seal_of(head))


def _check_limit(path: Path, count: int, limit: int, things: str) -> None:
    if count > limit:
        raise ReplayError(f"{path}: a replay has at most {limit:,} {things}; record shorter runs")


def pack_block(text: bytes, before: Totals, path: Path) -> tuple[bytes, Totals]:
    """Return the block that follows `before`, and the totals with it."""
    packed = zlib.compress(text)
    head = _Head(len(packed), len(text), text.count(b"\n"), zlib.crc32(packed))
    totals = before.after(head, path)
    return _HEAD.pack(*head) + _SEAL.pack(totals.seal) + packed, totals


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
    totals = Totals()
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
    # Reading all heads first refuses a file past the limits before anything is inflated.
    for offset, head in list(_whole_blocks(data, path)):
        packed = memoryview(data)[offset + _HEAD.size + _SEAL.size :][: head.packed]
        if zlib.crc32(packed) != head.checksum:
            raise _damage(path, offset)
        with decoding(path, f"the block at byte {offset:,}"):
            text = zlib.decompressobj().decompress(packed, head.size + 1)
            if (len(text), text.count(b"\n"), text[-1:]) != (head.size, head.lines, b"\n"):
                raise ValueError("its text is not whole lines of the stated size")
        yield text


# The header


class Header(NamedTuple):
    """What a replay says of its run. None stands for what the recorder could not know."""

    rules: int
    game: str | None
    systems: list[str]
    autopilot: bool | None
    seed: int | None
    settings: dict[str, int] | None


def system_names(systems: Iterable[System]) -> list[str]:
    return [system.function.__name__ for system in systems]


def _with_lists(value: Any) -> Any:
    """A level built in Python may have tuples, which JSON has not. Its hash takes them as lists."""
    match value:
        case Level():
            entities = _with_lists(value.entities)
            return dataclasses.replace(
                value, metadata=_with_lists(value.metadata), entities=entities
            )
        case Entity():
            properties, parts = _with_lists(value.properties), _with_lists(value.parts)
            return dataclasses.replace(value, properties=properties, parts=parts)
        case Mapping():
            return {key: _with_lists(item) for key, item in value.items()}
    return [*map(_with_lists, value)] if isinstance(value, list | tuple) else value


def encode_header(header: Header, level: Level | None) -> bytes:
    level_text = LevelDocument.from_level(_with_lists(level)).to_text() if level else ""
    return f"{json.dumps(header._asdict())}\n{level_text}".encode()


def _is_well_formed(header: Header) -> bool:
    settings = {} if header.settings is None else header.settings
    return (
        isinstance(settings, dict)
        and all(type(number) is int for number in (header.rules, *settings.values()))
        and isinstance(header.game, str | None)
        and isinstance(header.systems, list)
        and all(isinstance(name, str) for name in header.systems)
        and isinstance(header.autopilot, bool | None)
        and isinstance(header.seed, int | None)
    )


def decode_header(block: bytes, path: Path) -> tuple[Header, Level | None]:
    first_line, _, level_text = block.partition(b"\n")
    with decoding(path, "the header"):
        fields = dict(_parse_json(first_line))
        # The version is checked first, since a newer file may have keys that `Header` lacks.
        if (rules := fields.get("rules", 0)) > ecs.RULES_VERSION:
            raise ReplayError(
                f"{path}: the replay has rules version {rules}, and this release has "
                f"{ecs.RULES_VERSION}; upgrade Centitick"
            )
        header = Header(**fields)
        if not _is_well_formed(header):
            raise ValueError("a value has the wrong type")
    with decoding(path, "the level"):
        return header, LevelDocument(level_text.decode(), path).to_level() if level_text else None


# Entries

DIGEST, KEYFRAME, STATE, REWIND, END = "digest", "keyframe", "state", "rewind", "end"
CHECKS = (DIGEST, KEYFRAME)
# The methods of a world whose calls are entries, and "write" for an assignment through a view.
INPUTS = (
    "add_score",
    "despawn",
    "finish",
    "randint",
    "remove",
    "set",
    "set_many",
    "set_tile",
    "spawn",
    "spawn_many",
    "write",
)
_KINDS = {kind.encode(): kind for kind in (*CHECKS, STATE, REWIND, END, *INPUTS)}


class Entry(NamedTuple):
    """A line of a replay."""

    tick: int
    kind: str
    text: bytes = b""

    def line(self) -> bytes:
        return b"%d %b %b\n" % (self.tick, self.kind.encode(), self.text)


def snapshot_entry(world: World, kind: str) -> Entry:
    return Entry(world.tick, kind, base64.b64encode(world.snapshot().to_bytes()))


def snapshot_in(entry: Entry) -> Snapshot:
    snapshot = Snapshot.from_bytes(base64.b64decode(entry.text, validate=True))
    if snapshot.tick != entry.tick:
        raise ValueError(f"it holds tick {snapshot.tick:,}")
    return snapshot


class History:
    """The entries that no rewind has undone, by tick. It starts and ends with a check."""

    def __init__(self, blocks: Iterable[bytes], path: Path) -> None:
        # Three columns take a third of the memory that a tuple for each entry would.
        self.ticks = array("q")
        self._kinds: list[str] = []
        self._texts: list[bytes] = []
        self.complete = False
        with decoding(path, "an entry"):
            for block in blocks:
                for line in block.split(b"\n")[:-1]:
                    self._take(*line.split(b" ", 2))
        self.checks = self._positions_of(*CHECKS)
        self.keyframes = self._positions_of(KEYFRAME)
        # A killed run may end in inputs that no check follows. They are left out.
        self._keep(self.checks[-1] + 1 if self.checks else 0)

    def __len__(self) -> int:
        return len(self.ticks)

    def __getitem__(self, position: int) -> Entry:
        return Entry(self.ticks[position], self._kinds[position], self._texts[position])

    def before_inputs(self, tick: int) -> int:
        """Return how many entries lead to the end of a tick, without the inputs that follow it."""
        position, end = bisect.bisect_left(self.ticks, tick), self.after_inputs(tick)
        while position < end and self._kinds[position] in CHECKS:
            position += 1
        return position

    def after_inputs(self, tick: int) -> int:
        return bisect.bisect_right(self.ticks, tick)

    def checks_by_tick(self, kind: str, closing: bool) -> dict[int, int]:
        """Return the positions of the checks before each tick's inputs, and of a closing one."""
        found = ((self.ticks[each], each) for each in self.checks if self._kinds[each] == kind)
        return {
            tick: position
            for tick, position in found
            if position < self.before_inputs(tick) or (closing and tick == self.ticks[-1])
        }

    def _positions_of(self, *kinds: str) -> list[int]:
        return [position for position, kind in enumerate(self._kinds) if kind in kinds]

    def _keep(self, count: int) -> None:
        del self.ticks[count:], self._kinds[count:], self._texts[count:]

    def _take(self, *words: bytes) -> None:
        if len(words) != 3 or not words[0].isdigit() or words[1] not in _KINDS:
            raise ValueError("it is not a tick, a known kind and a text")
        tick, kind, text = int(words[0]), _KINDS[words[1]], words[2]
        if self.complete or not (self.ticks or kind == KEYFRAME):
            raise ValueError("it comes after the end, or before the first keyframe")
        if kind == REWIND:
            if not 1 <= int(text) <= len(self):
                raise ValueError("it rewinds to an entry that is not there")
            self._keep(int(text))
        elif self.ticks and tick < self.ticks[-1]:
            raise ValueError("its tick is before that of the one before")
        elif kind == END:
            self.complete = True
        else:
            self.ticks.append(tick)
            self._kinds.append(kind)
            self._texts.append(text)


# An input's arguments


def encode_arguments(arguments: Sequence[Any]) -> bytes:
    return json.dumps(list(map(_encoded, arguments)), separators=(",", ":")).encode()


def _encoded(value: Any) -> Any:
    if isinstance(value, Component):
        return {identity_of(type(value)): list(map(_encoded, value))}
    if isinstance(value, type) and issubclass(value, Component | Resource):
        return {identity_of(value): None}
    if isinstance(value, np.ndarray) and value.ndim:
        return base64.b64encode(value.astype("<i8").tobytes()).decode()
    return None if value is None else operator.index(value)


def decode_arguments(text: bytes, world: World) -> list[Any]:
    arguments = _parse_json(text)
    if not isinstance(arguments, list):
        raise ValueError("its arguments are not a list")
    return [_decoded(argument, world) for argument in arguments]


def _decoded(data: Any, world: World) -> Any:
    if not isinstance(data, dict):
        return None if data is None else _integers(data)
    [(identity, values)] = data.items()
    component = component_named(identity, world)
    if values is None:
        return component
    if not (issubclass(component, Component) and isinstance(values, list)) or len(values) != len(
        component._fields
    ):
        raise ValueError(f"{identity} has the wrong number of values")
    return component._make(map(_integers, values))


def _integers(data: Any) -> Any:
    if isinstance(data, str):
        return np.frombuffer(base64.b64decode(data, validate=True), "<i8")
    return operator.index(data)
