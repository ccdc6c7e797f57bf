"""Moving a snapshot of format version 1 into a map that the loader now reads differently.

Such a snapshot does not say which kind each slot had. But a map's entities keep their order from
one release to the next, and most never move, so the two worlds can be lined up like two versions of
a text. Slots that agree keep the snapshot's state, and the rest are as the level now starts.
"""

from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher

import numpy as np
from numpy.typing import NDArray

from ecs._core.scenery import fit_scenery
from ecs._core.setting import Setting
from ecs._core.snapshot_arrays import AS_LOADED, KINDS, require, with_loaded_values
from ecs._core.snapshot_bytes import Stored
from ecs._data.schema import ACCELERATION, ALIVE, COLLIDER, ONE_WAY, SENSOR, SHAPED, VELOCITY, State
from loaders import Entity

_NATURE = VELOCITY | COLLIDER | SENSOR | ONE_WAY | SHAPED
_COLUMNS = ("flags", "generation", "position", "size", "shape")
# The game sets these up for the level as a whole, so they follow what the level now holds.
_FILTERS, _GRAVITY = ("layer", "mask"), ("acceleration", "terminal")


class _Slots:
    def __init__(self, stored: Stored) -> None:
        self.count = stored.scalars["used"]
        self.columns = {}
        for name in (*_COLUMNS, *_FILTERS, *_GRAVITY):
            column = State.COLUMNS[name]
            blank = np.zeros(
                (self.count, column.width) if column.width else self.count, column.dtype
            )
            self.columns[name] = stored.arrays.get(name, blank).copy()
            require(self.columns[name].shape == blank.shape, "an array's shape")
        self.natures: list[int] = (self.columns["flags"] & _NATURE).tolist()
        is_free = self.columns["flags"] & ALIVE == 0
        self.gone: list[bool] = (is_free | (self.columns["generation"] != 1)).tolist()
        boxes = np.hstack([self.columns["position"], self.columns["size"]]).tolist()
        self.looks = list(zip(self.natures, self.gone, map(tuple, boxes), strict=True))
        self.components: list[set[str]] = [set() for _ in range(self.count)]
        for identity in stored.components:
            for slot in np.flatnonzero(stored.arrays.get(identity, [])).tolist():
                self.components[slot].add(identity)


def _pairs(old: _Slots, new: _Slots, loaded: int) -> Iterator[tuple[int, int]]:
    """Yield the old and the new slot of each entity that is still what it was, in order."""

    def agree(was: int, now: int, is_only_choice: bool) -> bool:
        if old.gone[was]:
            is_collectable = bool(new.components[now]) and not new.natures[now] & VELOCITY
            return now < loaded and (is_only_choice or is_collectable)
        if new.components[now]:
            shared = old.components[was] & new.components[now]
            return bool(shared) and old.natures[was] == new.natures[now]
        return old.looks[was] == new.looks[now]

    matcher = SequenceMatcher(None, old.looks, new.looks, autojunk=False)
    for _, old_start, old_end, start, end in matcher.get_opcodes():
        slots = range(old_start, old_end)
        if len(slots) == end - start:
            both = zip(slots, range(start, end), strict=True)
            yield from (pair for pair in both if agree(*pair, is_only_choice=True))
            continue
        for was in slots:
            if old.gone[was] or old.components[was]:
                fitting = (
                    now for now in range(start, end) if agree(was, now, is_only_choice=False)
                )
                if (found := next(fitting, None)) is not None:
                    yield was, found
                    start = found + 1


def fit_reread_map(
    stored: Stored, as_loaded: Stored, setting: Setting, changes: list[str]
) -> Stored:
    """Return the snapshot as one of the map as now read, and add to `changes` what that took."""
    as_loaded = as_loaded._replace(arrays=with_loaded_values(as_loaded, setting))
    old, new = _Slots(stored), _Slots(as_loaded)
    pairs = np.array(list(_pairs(old, new, len(setting.origins))), np.int64).reshape(-1, 2)
    _take_set_up(old, new, pairs, changes)
    # What follows the last pair was spawned during the game, and stays.
    kinds = np.ones(pairs[:, 0].max(initial=0) + 1, np.int32)
    kinds[pairs[:, 0]] = 0
    fresh = np.ones(new.count, bool)
    fresh[pairs[:, 1]] = False
    # `fit_scenery` matches each kind in order, so the pairs are given one kind of their own. What
    # the game's setup spawns counts as the level's here, since a new enemy needs its share of that.
    arrays = stored.arrays | old.columns | {KINDS: kinds, AS_LOADED: np.zeros(len(kinds), np.uint8)}
    level_shapes = int(old.columns["shape"][: len(kinds) if stored.shapes else None].max(initial=0))
    sorted_out = stored._replace(arrays=arrays, kinds=("same", "old"), level_shapes=level_shapes)
    origins = tuple(Entity("new" if each else "same", 0, 0) for each in fresh.tolist())
    fitted = fit_scenery(
        sorted_out, as_loaded, Setting(setting.level, origins, setting.geometry), []
    )
    if dropped := np.count_nonzero(kinds):
        changes.append(f"dropped {dropped:,} that the level no longer has as they were")
    added = Counter(
        entity.kind for entity, is_new in zip(setting.origins, fresh, strict=False) if is_new
    )
    changes += [f"added {count:,} of the kind {kind!r}" for kind, count in added.items()]
    return fitted._replace(level=setting.fingerprint)


def _take_set_up(old: _Slots, new: _Slots, pairs: NDArray[np.int64], changes: list[str]) -> None:
    """Give the movers that stay the collision layers and the gravity of the game as it now is."""
    was, now = pairs[old.columns["flags"][pairs[:, 0]] & VELOCITY != 0].T
    if any((old.columns[name][was] != new.columns[name][now]).any() for name in _FILTERS):
        changes.append("took the level's collision layers for its movers")
    for name in _FILTERS:
        old.columns[name][was] = new.columns[name][now]
    differs = (old.columns["flags"][was] ^ new.columns["flags"][now]) & ACCELERATION != 0
    if differs.any():
        changes.append("took the level's gravity for its movers")
    old.columns["flags"][was[differs]] ^= ACCELERATION
    for name in _GRAVITY:
        old.columns[name][was[differs]] = new.columns[name][now[differs]]
