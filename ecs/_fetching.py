"""Guessing which cache lines of a batch's block a step will touch. No result depends on it."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecs._state import MAX_COASTERS, MAX_COASTING_SLOTS, VELOCITY, State
from ecs._store import Store
from ecs._table import CACHE_LINE
from ecs.systems.free_boxes import HIGHEST, LOWEST, SIZE

_Arrays = Iterator[NDArray[Any]]

_QUIET_SCALARS = ("key_shift", "coaster_count", "tick", "contacts_used")
_QUIET_ROWS = ("flags", "generation", "position", "velocity", "remainder", "size")
_WORK = ("event_counts", "free_slots", "events", "changed", "walkers", "near", "blockers")
_WALKER_ROWS = ("resting", "caught", "marks", "pending")
_STRUCK_ROWS = ("flags", "generation", "position", "size", "response", "layer", "mask", "present")

# Fetching more lines than about this costs more than it saves.
_MAX_LINES = 128


def _rows(state: State, names: Iterable[str], slots: Collection[int]) -> _Arrays:
    for name in names:
        width = State.COLUMNS[name].width or 1
        for plane in state.array(name).reshape(-1, state.room.slots, width):
            yield from (plane[slot] for slot in slots)


def _components(store: Store, slots: Collection[int]) -> _Arrays:
    """Yield the items of the users' components that these slots have."""
    for present, fields in map(store.planes, range(len(store.components))):
        for plane in (present, *fields):
            yield from (plane[slot : slot + 1] for slot in slots if present[slot])


def _walls(state: State) -> list[int]:
    """Return the slots that touch a free box, which its mover is likely to hit first."""
    boxes = state.array("coasters")[: state.coaster_count, None]
    low, high, size = (boxes[..., field : field + 2] for field in (LOWEST, HIGHEST, SIZE))
    starts, sizes = (state.array(name)[: state.used] for name in ("position", "size"))
    touching = (starts <= high + size) & (starts + sizes >= low)
    walls: list[int] = np.flatnonzero(touching.all(axis=2).any(axis=0)).tolist()
    return walls[:_MAX_LINES]


def _quiet(store: Store, actors: Collection[int]) -> _Arrays:
    state = store.state
    yield from (state.block[:1], state.array("coasters")[: state.coaster_count])
    yield from map(state.array, _QUIET_SCALARS)
    yield from _rows(state, _QUIET_ROWS, actors)
    yield from _components(store, actors)


def _busy(store: Store, actors: Collection[int]) -> _Arrays:
    state, walls = store.state, _walls(store.state)
    yield state.block[: state.offset_of(state.array("coasters"))]
    yield from (state.array(name)[:2] for name in _WORK)
    yield from _rows(state, _WALKER_ROWS, actors)
    yield from _rows(state, _STRUCK_ROWS, [*actors, *walls])
    # One with fields may well be changed or despawned, which writes to every plane.
    changeable = [slot for slot in walls if any(map(np.any, _rows(state, ["fields"], [slot])))]
    yield from _rows(state, ("fields", "caught"), changeable)


def _resetting(store: Store, actors: Collection[int]) -> _Arrays:
    """A game's `start` is likely to query, which reads a few columns from end to end."""
    state, used = store.state, min(store.state.used, MAX_COASTING_SLOTS)
    yield state.block[: state.offset_of(state.array("coasters"))]
    yield from (state.array(name)[:used] for name in ("flags", "marks"))
    yield state.array("near")[:1]
    for present, _ in map(store.planes, range(len(store.components))):
        if present[list(actors)].any():
            yield present[:used]


def _lines(state: State, arrays: _Arrays) -> set[int]:
    spans = [(state.offset_of(array), array.nbytes) for array in arrays]
    lines = (range(start & -CACHE_LINE, start + size, CACHE_LINE) for start, size in spans)
    return {line for each in lines for line in each}


def fetched_lines(template: Store, player: int) -> dict[str, NDArray[np.int64]]:
    """Return a fleet's columns of lines, given the player's slot."""
    state = template.state
    actors = {player, *np.flatnonzero(state.array("flags") & VELOCITY)[:MAX_COASTERS].tolist()}
    quiet = _lines(state, _quiet(template, actors))
    lines = {
        "quiet_lines": quiet,
        "busy_lines": _lines(state, _busy(template, actors)) - quiet,
        "reset_lines": _lines(state, _resetting(template, actors)) - quiet,
    }
    return {name: np.array(sorted(each)[:_MAX_LINES], np.int64) for name, each in lines.items()}
