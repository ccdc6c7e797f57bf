"""Snapshots: a copy of the saved columns, or the same state as read from bytes."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any, Self

from ecs import _stored
from ecs._errors import SnapshotError
from ecs._geometry import Geometry
from ecs._limits import RULES_VERSION
from ecs._store import Saved, Store
from loaders import Box, Entity, Level, Polygon, TileGrid


@dataclass(frozen=True, eq=False)
class Setting:
    """What never changes in a world, and so is in no snapshot. Worlds of one level share it."""

    level: Level | None
    origins: tuple[Entity, ...]
    geometry: Geometry

    def fingerprint(self) -> str | None:
        """Return a hash of the level, which does not depend on how any file spells it."""
        if "_fingerprint" not in self.__dict__:
            self.__dict__["_fingerprint"] = self.level and _fingerprint(self.level, self.origins)
        found: str | None = self.__dict__["_fingerprint"]
        return found


def _plain(value: object) -> Any:
    match value:
        case Box():
            return [value.width, value.height]
        case Polygon():
            return value.points
        case TileGrid():
            cells = hashlib.sha256(value.cells.data).hexdigest()
            return [value.width, value.tile_width, value.tile_height, value.tiles, cells]
    return repr(value)


def _fingerprint(level: Level, origins: tuple[Entity, ...]) -> str:
    entities = [(each.kind, each.x, each.y, each.shape, dict(each.properties)) for each in origins]
    text = json.dumps([level.game, dict(level.metadata), entities], sort_keys=True, default=_plain)
    return hashlib.sha256(text.encode()).hexdigest()


class Snapshot:
    """All of a world's state at one moment. It can be restored any number of times."""

    __slots__ = ("_content", "_frame", "_setting", "_tick")

    _tick: int
    _frame: tuple[int, ...]
    _content: Saved | _stored.Stored
    _setting: Setting | None

    def __init__(self) -> None:
        raise TypeError("get a Snapshot from world.snapshot() or Snapshot.from_bytes(data)")

    @classmethod
    def _of(cls, store: Store, setting: Setting) -> Self:
        snapshot = object.__new__(cls)
        snapshot._tick, snapshot._frame = store.state.tick, _frame_of(store)
        snapshot._content, snapshot._setting = store.save(), setting
        return snapshot

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Read what `to_bytes` gave, in any process. Raises `SnapshotError`."""
        snapshot, stored = object.__new__(cls), _stored.decode(data)
        if stored.rules > RULES_VERSION:
            raise SnapshotError(
                f"the snapshot follows rules version {stored.rules}, and this release has "
                f"{RULES_VERSION}; upgrade Centitick"
            )
        snapshot._tick = stored.scalars["tick"]
        snapshot._frame = tuple(stored.scalars[name] for name in ("width", "height", "tick_ms"))
        snapshot._content, snapshot._setting = stored, None
        return snapshot

    @property
    def tick(self) -> int:
        """The world's tick when the snapshot was taken."""
        return self._tick

    def to_bytes(self) -> bytes:
        """Return the versioned, checksummed form that every later release reads."""
        if isinstance(self._content, _stored.Stored):
            return _stored.encode(self._content)
        assert self._setting
        store = Store()
        store.load(self._content)
        return _stored.encode(_stored.gather(store, self._level(), self._setting.geometry))

    def __repr__(self) -> str:
        return f"<Snapshot of tick {self.tick}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Snapshot.from_bytes, (self.to_bytes(),)

    def _level(self) -> str | None:
        if isinstance(self._content, _stored.Stored):
            return self._content.level
        return self._setting.fingerprint() if self._setting else None

    def _saved_for(self, store: Store, setting: Setting) -> Saved:
        """Return the state to load into a world, or raise if it is not that world's."""
        same_level = self._setting is setting or self._level() == setting.fingerprint()
        if not same_level or self._frame != _frame_of(store):
            raise SnapshotError(
                "the snapshot is of a world with another level, size or tick length"
            )
        if isinstance(self._content, _stored.Stored):
            return _stored.lay_out(self._content, store.components, setting.geometry)
        if self._content.components != store.components:
            identities = [component._identity for component in self._content.components]
            _stored.check_components(identities, store.components)
        return self._content


def _frame_of(store: Store) -> tuple[int, ...]:
    return store.state.width, store.state.height, store.state.tick_ms
