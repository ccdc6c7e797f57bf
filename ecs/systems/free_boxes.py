"""For each mover of a small world, a box in which it meets no static collider.

The box stays true whatever the mover's velocity becomes. It is only shaped to last long at the
present one: each static that intrudes cuts it on the axis where that static is reached later.
"""

from ecs._jit import inline_kernel, kernel
from ecs._jit.integers import greatest, least, select
from ecs._limits import MAX_COORDINATE
from ecs._state import COLLIDER, VELOCITY, State, X, Y
from ecs.systems.boxes import contains, corner
from ecs.systems.solids import meet

# The fields of a row of `coasters`. The last three are pairs, x then y; LOWEST and HIGHEST are the
# range of the mover's position.
SLOT, HEADING, SIZE, LOWEST, HIGHEST = 0, 1, 2, 4, 6


@inline_kernel
def heading_of(state: State, slot: int) -> int:
    """Return a number that tells the nine combinations of a velocity's signs apart."""
    x, y = state.velocity[slot, X], state.velocity[slot, Y]
    return int(3 * (x > 0) - 3 * (x < 0) + (y > 0) - (y < 0))


@kernel
def is_within_free_box(state: State, slot: int, low: int, high: int) -> bool:
    """Is it known that the mover meets no static anywhere in this box?"""
    within = False
    for row in range(state.coaster_count * state.coasters_listed):
        if state.coasters[row, SLOT] == slot:
            lowest = corner(state.coasters[row, LOWEST + X], state.coasters[row, LOWEST + Y])
            right = state.coasters[row, HIGHEST + X] + state.size[slot, X] - 1
            bottom = state.coasters[row, HIGHEST + Y] + state.size[slot, Y] - 1
            within = contains(lowest, corner(right, bottom), low, high)
    return within


@inline_kernel
def list_coasters(state: State) -> int:
    """Fill `near` with all the movers."""
    for row in range(state.coaster_count):
        state.near[row] = state.coasters[row, SLOT]
    return state.coaster_count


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


@kernel
def find_free_box(state: State, row: int) -> None:
    """Set a mover's range of positions, which is empty if it overlaps a static that it meets."""
    coasters, slot = state.coasters, state.coasters[row, SLOT]
    x, y = state.position[slot, X], state.position[slot, Y]
    width, height = state.size[slot, X], state.size[slot, Y]
    left, top, right, bottom = -MAX_COORDINATE, -MAX_COORDINATE, MAX_COORDINATE, MAX_COORDINATE
    # Backward, since the last bricks of a board are the nearest, and they hide the others.
    for other in range(state.used - 1, -1, -1):
        before_y, after_y = (
            state.position[other, Y] - height,
            state.position[other, Y] + state.size[other, Y],
        )
        if after_y <= top or before_y >= bottom:
            continue
        before_x, after_x = (
            state.position[other, X] - width,
            state.position[other, X] + state.size[other, X],
        )
        static = state.flags[other] & (COLLIDER | VELOCITY) == COLLIDER
        if not ((after_x > left) & (before_x < right) & static and meet(state, slot, other)):
            continue
        gap_x, closing_x = _approach(x, state.velocity[slot, X], before_x, after_x)
        gap_y, closing_y = _approach(y, state.velocity[slot, Y], before_y, after_y)
        if _cuts_better(gap_x, closing_x, gap_y, closing_y):
            left, right = (
                (left, least(right, before_x))
                if x <= before_x
                else (greatest(left, after_x), right)
            )
        else:
            top, bottom = (
                (top, least(bottom, before_y))
                if y <= before_y
                else (greatest(top, after_y), bottom)
            )
    coasters[row, HEADING] = heading_of(state, slot)
    coasters[row, LOWEST + X], coasters[row, HIGHEST + X] = left, right
    coasters[row, LOWEST + Y], coasters[row, HIGHEST + Y] = top, bottom
