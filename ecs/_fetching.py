"""Guessing which cache lines of a batch's block a step will read. No result depends on it."""

from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecs._state import MAX_COASTERS, VELOCITY, State
from ecs._table import CACHE_LINE
from ecs.systems.free_boxes import HIGHEST, LOWEST, SIZE

_Arrays = list[NDArray[Any]]

_QUIET_SCALARS = ("key_shift", "coaster_count", "tick", "contacts_used")
_QUIET_ROWS = ("flags", "generation", "position", "velocity", "remainder", "size")
_WORK = ("event_counts", "events", "changed", "walkers", "near", "blockers")
_WALKER_ROWS = ("resting", "caught", "marks", "pending")
_STRUCK_ROWS = ("flags", "generation", "position", "size", "response", "layer", "mask", "present")
_MAX_WALLS = 32


def _rows(state: State, names: Iterable[str], slots: Collection[int]) -> _Arrays:
    columns = [(state.array(name), State.COLUMNS[name].width or 1) for name in names]
    planes = [
        each for array, width in columns for each in array.reshape(-1, len(state.flags), width)
    ]
    return [plane[slot] for plane in planes for slot in slots]


def _lines(state: State, arrays: _Arrays) -> set[int]:
    spans = [(state.offset_of(array), array.nbytes) for array in arrays]
    lines = (range(start & -CACHE_LINE, start + size, CACHE_LINE) for start, size in spans)
    return set().union(*lines)


def _walls(state: State) -> list[int]:
    """Return the slots that touch a free box, which its mover is likely to hit first."""
    boxes = state.array("coasters")[: state.coaster_count, None]
    low, high, size = (boxes[..., field : field + 2] for field in (LOWEST, HIGHEST, SIZE))
    starts, sizes = (state.array(name)[: state.used] for name in ("position", "size"))
    touching = (starts <= high + size) & (starts + sizes >= low)
    return np.flatnonzero(touching.all(axis=2).any(axis=0))[:_MAX_WALLS].tolist()


def fetched_lines(template: State, player: int) -> dict[str, NDArray[np.int64]]:
    """Return a fleet's `quiet_lines` and `busy_lines`, given the player's slot."""
    movers = np.flatnonzero(template.array("flags") & VELOCITY)[:MAX_COASTERS].tolist()
    slots = {player, *movers}
    quiet = [template.block[:1], template.array("coasters")[: template.coaster_count]]
    quiet += [*map(template.array, _QUIET_SCALARS), *_rows(template, _QUIET_ROWS, slots)]
    quiet += filter(np.any, _rows(template, ("present", "fields"), slots))
    busy = [template.block[: template.offset_of(template.array("coasters"))]]
    busy += [template.array(name)[:2] for name in _WORK]
    busy += _rows(template, _WALKER_ROWS, slots)
    busy += _rows(template, _STRUCK_ROWS, [*slots, *_walls(template)])
    quiet_lines = _lines(template, quiet)
    return {
        "quiet_lines": np.array(sorted(quiet_lines), np.int64),
        "busy_lines": np.array(sorted(_lines(template, busy) - quiet_lines), np.int64),
    }
