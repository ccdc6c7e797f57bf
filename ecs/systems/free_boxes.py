"""For each mover of a small world, a box in which it meets no static collider.

The box stays true whatever the mover's velocity becomes. It is only shaped to last long at the
present one: each static that intrudes cuts it on the axis where that static is reached later. It is
found anew only when the mover has left it.
"""

from ecs._jit import inline_kernel, kernel
from ecs._jit.integers import highest_bit, least, select
from ecs._jit.scanning import BOXES_AT_ONCE, overlapping
from ecs._limits import MAX_COORDINATE
from ecs._state import COLLIDER, MAX_COASTERS, VELOCITY, State, X, Y
from ecs.systems.boxes import contains, corner
from ecs.systems.solids import meet

# The fields of a row of `coasters`. The last three are pairs, x then y; LOWEST and HIGHEST are the
# range of the mover's position.
SLOT, SIZE, LOWEST, HIGHEST = 0, 2, 4, 6

_BOTH = -1


@kernel
def list_coasters(state: State) -> None:
    """List the movers, each with an empty box, or leave `coasters_listed` zero if too many."""
    count = 0
    for slot in range(state.used):
        if state.flags[slot] & VELOCITY:
            if count == MAX_COASTERS:
                return
            state.coasters[count, SLOT] = slot
            for axis in range(2):
                state.coasters[count, SIZE + axis] = state.size[slot, axis]
                state.coasters[count, LOWEST + axis], state.coasters[count, HIGHEST + axis] = 1, 0
            count += 1
    state.coaster_count = count
    state.coasters_listed, state.same_statics = 1, 0


@inline_kernel
def slots_in_use(state: State, first: int) -> int:
    """Return a mask for what `overlapping` gives."""
    return (1 << 2 * least(state.used - first, BOXES_AT_ONCE)) - 1


@kernel
def is_within_free_box(state: State, slot: int, low: int, high: int) -> bool:
    """Is it known that the mover meets no static anywhere in this box?"""
    within = False
    for row in range(state.coaster_count):
        if state.coasters[row, SLOT] == slot:
            lowest = corner(state.coasters[row, LOWEST + X], state.coasters[row, LOWEST + Y])
            right = state.coasters[row, HIGHEST + X] + state.size[slot, X] - 1
            bottom = state.coasters[row, HIGHEST + Y] + state.size[slot, Y] - 1
            within = contains(lowest, corner(right, bottom), low, high)
    return within


@inline_kernel
def _cuts_better(gap: int, closing: int, other_gap: int, other_closing: int) -> bool:
    """Is this the axis to cut on? A negative gap means that the two are abreast on it."""
    if gap < 0 or other_gap < 0:
        return other_gap < 0
    if closing > 0 and other_closing > 0:
        return gap * other_closing > other_gap * closing
    if closing > 0 or other_closing > 0:
        return other_closing > 0
    # A mover that keeps still on an axis, as a paddle does, tends to stay so.
    return gap > other_gap if (closing == 0) == (other_closing == 0) else closing == 0


@inline_kernel
def _free_places(state: State, slot: int, other: int, axis: int) -> tuple[int, int]:
    """Return the mover's last position before a static, and its first one after it."""
    start = state.position[other, axis]
    return start - state.size[slot, axis], start + state.size[other, axis]


@inline_kernel
def _approach(state: State, slot: int, other: int, axis: int) -> tuple[int, int]:
    """Return the gap to a static, and the speed at which it closes."""
    before, after = _free_places(state, slot, other, axis)
    place, velocity = state.position[slot, axis], state.velocity[slot, axis]
    ahead = place <= before
    return select(ahead, before - place, place - after), select(ahead, velocity, -velocity)


@inline_kernel
def _better_axis(state: State, slot: int, other: int) -> int:
    gap_x, closing_x = _approach(state, slot, other, X)
    gap_y, closing_y = _approach(state, slot, other, Y)
    return X if _cuts_better(gap_x, closing_x, gap_y, closing_y) else Y


@inline_kernel
def _cut(state: State, row: int, other: int, axis: int) -> None:
    slot = state.coasters[row, SLOT]
    before, after = _free_places(state, slot, other, axis)
    if state.position[slot, axis] <= before:
        state.coasters[row, HIGHEST + axis] = before
    else:
        state.coasters[row, LOWEST + axis] = after


@inline_kernel
def _intruders(state: State, row: int, first: int) -> int:
    box = state.coasters
    left, top = box[row, LOWEST + X], box[row, LOWEST + Y]
    right = box[row, HIGHEST + X] + box[row, SIZE + X]
    bottom = box[row, HIGHEST + Y] + box[row, SIZE + Y]
    return overlapping(state.position, state.size, first, left, top, right, bottom)


@kernel
def _cut_to_fit(state: State, row: int, axis: int) -> None:
    """Open the box on one axis or on both, and cut it until no static intrudes."""
    slot = state.coasters[row, SLOT]
    for each in range(2):
        if axis != 1 - each:
            state.coasters[row, LOWEST + each] = -MAX_COORDINATE
            state.coasters[row, HIGHEST + each] = MAX_COORDINATE
    # Backward, since the last bricks of a board are the nearest, and they hide the others.
    for first in range((state.used - 1) & -BOXES_AT_ONCE, -1, -BOXES_AT_ONCE):
        bits = _intruders(state, row, first) & slots_in_use(state, first)
        while bits:
            place = highest_bit(bits)
            bits ^= 1 << place
            other = first + (place >> 1)
            if state.flags[other] & (COLLIDER | VELOCITY) == COLLIDER and meet(state, slot, other):
                _cut(state, row, other, _better_axis(state, slot, other) if axis == _BOTH else axis)
                bits &= _intruders(state, row, first)


@kernel
def find_free_box(state: State, row: int) -> None:
    """Set a mover's range of positions. It lies outside that if it overlaps a static it meets."""
    _cut_to_fit(state, row, _BOTH)
    # A cut on one axis may have made an earlier cut on the other needless.
    for axis in range(2):
        _cut_to_fit(state, row, axis)
