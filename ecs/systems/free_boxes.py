"""For each mover of a small world, a box in which it meets no static collider.

The box stays true whatever the mover's velocity becomes. It is only shaped to last long at the
present one: each static that intrudes cuts it on the axis where that static is reached later.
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
SLOT, HEADING, SIZE, LOWEST, HIGHEST = 0, 1, 2, 4, 6

_NO_HEADING = 9


@kernel
def list_coasters(state: State) -> None:
    """List the movers, each with an empty box, or leave `coasters_listed` zero if too many."""
    count = 0
    for slot in range(state.used):
        if state.flags[slot] & VELOCITY:
            if count == MAX_COASTERS:
                return
            state.coasters[count, SLOT], state.coasters[count, HEADING] = slot, _NO_HEADING
            for axis in range(2):
                state.coasters[count, SIZE + axis] = state.size[slot, axis]
                state.coasters[count, LOWEST + axis], state.coasters[count, HIGHEST + axis] = 1, 0
            count += 1
    state.coaster_count = count
    state.coasters_listed = 1


@inline_kernel
def slots_in_use(state: State, first: int) -> int:
    """Return a mask for what `overlapping` gives."""
    return (1 << 2 * least(state.used - first, BOXES_AT_ONCE)) - 1


@inline_kernel
def heading_of(state: State, slot: int) -> int:
    """Return a number that tells the nine combinations of a velocity's signs apart."""
    x, y = state.velocity[slot, X], state.velocity[slot, Y]
    return int(3 * (x > 0) - 3 * (x < 0) + (y > 0) - (y < 0))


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
def _approach(place: int, velocity: int, before: int, after: int) -> tuple[int, int]:
    """Return the gap to a static that leaves free the places up to `before` and from `after`."""
    ahead = place <= before
    return select(ahead, before - place, place - after), select(ahead, velocity, -velocity)


@inline_kernel
def _cut(state: State, row: int, other: int) -> None:
    coasters, slot = state.coasters, state.coasters[row, SLOT]
    before_x = state.position[other, X] - state.size[slot, X]
    before_y = state.position[other, Y] - state.size[slot, Y]
    after_x = state.position[other, X] + state.size[other, X]
    after_y = state.position[other, Y] + state.size[other, Y]
    gap_x, closing_x = _approach(
        state.position[slot, X], state.velocity[slot, X], before_x, after_x
    )
    gap_y, closing_y = _approach(
        state.position[slot, Y], state.velocity[slot, Y], before_y, after_y
    )
    axis = X if _cuts_better(gap_x, closing_x, gap_y, closing_y) else Y
    before, after = select(axis == X, before_x, before_y), select(axis == X, after_x, after_y)
    if state.position[slot, axis] <= before:
        coasters[row, HIGHEST + axis] = before
    else:
        coasters[row, LOWEST + axis] = after


@inline_kernel
def _intruders(state: State, row: int, first: int) -> int:
    box = state.coasters
    left, top = box[row, LOWEST + X], box[row, LOWEST + Y]
    right = box[row, HIGHEST + X] + box[row, SIZE + X]
    bottom = box[row, HIGHEST + Y] + box[row, SIZE + Y]
    return overlapping(state.position, state.size, first, left, top, right, bottom)


@kernel
def find_free_box(state: State, row: int) -> None:
    """Set a mover's range of positions, which is empty if it overlaps a static that it meets."""
    coasters, slot = state.coasters, state.coasters[row, SLOT]
    coasters[row, HEADING] = heading_of(state, slot)
    for axis in range(2):
        coasters[row, LOWEST + axis], coasters[row, HIGHEST + axis] = (
            -MAX_COORDINATE,
            MAX_COORDINATE,
        )
    # Backward, since the last bricks of a board are the nearest, and they hide the others.
    for first in range((state.used - 1) & -BOXES_AT_ONCE, -1, -BOXES_AT_ONCE):
        bits = _intruders(state, row, first) & slots_in_use(state, first)
        while bits:
            place = highest_bit(bits)
            bits ^= 1 << place
            other = first + (place >> 1)
            if state.flags[other] & (COLLIDER | VELOCITY) == COLLIDER and meet(state, slot, other):
                _cut(state, row, other)
                bits &= _intruders(state, row, first)
