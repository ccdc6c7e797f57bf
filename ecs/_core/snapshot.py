"""Snapshots: a world's own state as its store saved it, or the same state as read from bytes."""

from typing import Any, Self

from ecs._core.setting import Setting
from ecs._core.snapshot_arrays import check_components, gather, lay_out
from ecs._core.snapshot_bytes import Stored, decode, encode
from ecs._core.store import Saved, Store
from ecs._data.errors import SnapshotError
from ecs._data.limits import RULES_VERSION


class Snapshot:
    """All of a world's state at one moment. It can be restored any number of times."""

    __slots__ = ("_content", "_frame", "_setting", "_tick")

    _tick: int
    _frame: tuple[int, ...]
    _content: Saved | Stored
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
        return cls._from_stored(decode(data))

    @classmethod
    def _from_stored(cls, stored: Stored) -> Self:
        snapshot = object.__new__(cls)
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
        return encode(self._stored())

    def _stored(self) -> Stored:
        if isinstance(self._content, Stored):
            return self._content
        assert self._setting
        return gather(Store(self._content), self._setting)

    def __repr__(self) -> str:
        return f"<Snapshot of tick {self.tick}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Snapshot.from_bytes, (self.to_bytes(),)

    def _level(self) -> str | None:
        if isinstance(self._content, Stored):
            return self._content.level
        return self._setting.fingerprint if self._setting else None

    def _saved_for(self, store: Store, setting: Setting) -> Saved:
        """Return the state to load into a world, or raise if it is not that world's."""
        same_level = self._setting is setting or self._level() == setting.fingerprint
        if not same_level or self._frame != _frame_of(store):
            raise SnapshotError(
                "the snapshot is of a world with another level, size or tick length; "
                "if it has only changed, or this release reads its file better, "
                "restore with migrate=True"
            )
        known = *store.components, *store.resources
        if isinstance(self._content, Stored):
            return lay_out(self._content, known, setting)
        held: tuple[Any, ...] = *self._content.data.components, *self._content.data.resources
        if held != known:
            check_components([each._identity for each in held], known)
        return self._content


def _frame_of(store: Store) -> tuple[int, ...]:
    return store.state.width, store.state.height, store.state.tick_ms
