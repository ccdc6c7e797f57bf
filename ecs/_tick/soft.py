"""Soft bodies: the shoves that overlapping discs give each other. See docs/tick-rules.md.

They are found afresh in each tick, in a grid of their own, since the broad phase lists no pairs of
them. The grid wraps round on both axes, so its size follows the number of discs.
"""

from ecs._compile import inline_kernel, kernel, optional_entry_point, outlined_kernel
from ecs._compile.integers import (
    greatest,
    highest_bit,
    least,
    lowest_bit,
    narrow_quotient,
    without_lowest,
)
from ecs._compile.loops import wide_range
from ecs._data.limits import CENTIPIXELS
from ecs._data.schema import BIAS, PAIRS_AT_ONCE, State, X, Y
from ecs._tick.arithmetic import quotient, whole_root
from ecs._tick.builtins import Soft
from ecs._tick.members import END, next_word, word_of
from ecs._tick.solids import is_soft
from ecs._tick.storage import read_unchecked, set_of

# The fields of a row of `discs`, in centi-pixels. The first two are pairs, x then y.
_CENTRE, _VELOCITY, _RADIUS, _WEIGHT, _LAYER, _MASK, _SLOT = 0, 2, *range(4, 9)
# Then the sums: of the others' pushes, a pair; of how far they oppose its velocity, times that; and
# their number.
_PUSH, _RESISTANCE, _PUSHERS, _SUMS = 9, 11, 12, 4

MAX_DIAMETER = 10_000  # Pixels. It keeps every product within 64 bits.
MAX_SHOVE = 3 * CENTIPIXELS
_MAX_PUSH = 10**9
# Past so many pushes a disc takes only a share of their sum, or it would overshoot and shake.
_FULL_PUSHES = 3
_FRACTION_BITS = 16


@inline_kernel
def _radius(state: State, slot: int) -> int:
    return least(least(state.size[slot, X], state.size[slot, Y]), MAX_DIAMETER) * (CENTIPIXELS // 2)


@inline_kernel
def _centre(state: State, slot: int, axis: int) -> int:
    """Biased, so that it is positive."""
    doubled: int = 2 * (state.position[slot, axis] + BIAS) + state.size[slot, axis]
    return doubled * (CENTIPIXELS // 2) + int(state.remainder[slot, axis])


@kernel
def _list_soft_movers(state: State) -> int:
    group = set_of(Soft, state)
    count, word = 0, next_word(state, group, 0)
    while word != END:
        bits = word_of(state, group, word)
        while bits:
            slot = state.disc_slots[count] = word << 6 | lowest_bit(bits)
            count += is_soft(state, slot)
            bits = without_lowest(bits)
        word = next_word(state, group, word + 1)
    return count


@inline_kernel
def _describe(state: State, disc: int, slot: int) -> None:
    discs = state.discs
    for axis in wide_range(2):
        discs[disc, _CENTRE + axis] = _centre(state, slot, axis)
        discs[disc, _VELOCITY + axis] = state.velocity[slot, axis]
    for field in wide_range(_SUMS):
        discs[disc, _PUSH + field] = 0
    discs[disc, _RADIUS], discs[disc, _WEIGHT] = (
        _radius(state, slot),
        read_unchecked(Soft, state, slot)[0],
    )
    discs[disc, _LAYER], discs[disc, _MASK] = state.layer[slot], state.mask[slot]
    discs[disc, _SLOT] = slot


@inline_kernel
def _truncated(product: int, bits: int) -> int:
    """Shift right, rounding toward zero, so that left mirrors right."""
    return product + (product >> 63 & (1 << bits) - 1) >> bits


@inline_kernel
def _add_push(state: State, disc: int, x: int, y: int, factor: int) -> None:
    discs = state.discs
    x, y = _truncated(x * factor, 2 * _FRACTION_BITS), _truncated(y * factor, 2 * _FRACTION_BITS)
    discs[disc, _PUSHERS] += 1
    discs[disc, _PUSH + X] += x
    discs[disc, _PUSH + Y] += y
    discs[disc, _RESISTANCE] += greatest(
        -x * discs[disc, _VELOCITY + X] - y * discs[disc, _VELOCITY + Y], 0
    )


@outlined_kernel
def _way_apart(slot: int, other: int) -> tuple[int, int, int]:
    """Return a direction for two discs with one centre, and its length.

    It is the difference of a point for each slot, so the pushes on a stack cannot all cancel.
    """
    x, y = (slot * 157 & 255) - (other * 157 & 255), slot * slot % 251 - other * other % 251
    if not x | y:
        x = 1 if slot > other else -1
    return x, y, whole_root(x * x + y * y)


@inline_kernel
def _push_apart(state: State, disc: int, other: int) -> None:
    discs = state.discs
    x = discs[disc, _CENTRE + X] - discs[other, _CENTRE + X]
    y = discs[disc, _CENTRE + Y] - discs[other, _CENTRE + Y]
    distance = whole_root(x * x + y * y)
    overlap = discs[disc, _RADIUS] + discs[other, _RADIUS] - distance
    if not distance:
        x, y, distance = _way_apart(discs[disc, _SLOT], discs[other, _SLOT])
    factor = (overlap << _FRACTION_BITS) // distance
    weight, other_weight = discs[disc, _WEIGHT], discs[other, _WEIGHT]
    share = other_share = 1 << _FRACTION_BITS - 1
    if weight != other_weight:
        share = (other_weight << _FRACTION_BITS) // (weight + other_weight)
        other_share = (weight << _FRACTION_BITS) // (weight + other_weight)
    _add_push(state, disc, x, y, factor * share)
    _add_push(state, other, -x, -y, factor * other_share)


@inline_kernel
def _add_overlapping(state: State, disc: int, first: int, end: int, found: int, block: int) -> int:
    """Add to `disc_pairs` those of a run of discs that overlap one; return their new number."""
    discs = state.discs
    own_x, own_y, radius = discs[disc, _CENTRE + X], discs[disc, _CENTRE + Y], discs[disc, _RADIUS]
    # Runs are short and of any length. Testing a whole block costs less than mispredicting one.
    while True:
        for step in wide_range(block):
            other = first + step
            reach = radius + discs[other, _RADIUS]
            # The grid wraps, so a neighbour in it may be too far away to square.
            x = least(abs(own_x - discs[other, _CENTRE + X]), reach)
            y = least(abs(own_y - discs[other, _CENTRE + Y]), reach)
            state.disc_pairs[found] = disc << 32 | other
            found += (x * x + y * y < reach * reach) & (other < end)
        first += block
        if first >= end:
            return found


@outlined_kernel
def _push_pairs(state: State, found: int) -> None:
    """Many at once, so that the processor overlaps their roots and quotients."""
    discs = state.discs
    for index in range(found):
        disc, other = state.disc_pairs[index] >> 32, state.disc_pairs[index] & 0xFFFF_FFFF
        if discs[disc, _MASK] & discs[other, _LAYER] and discs[other, _MASK] & discs[disc, _LAYER]:
            _push_apart(state, disc, other)


# A grid is the factor that turns a coordinate into a cell, and the bits of its columns and rows.
_Grid = tuple[int, int, int]
_SCALE_BITS = 26


@inline_kernel
def _cell_along(grid: _Grid, centre: int) -> int:
    # Rounding the factor down only widens the cells.
    return centre * grid[0] >> _SCALE_BITS


@inline_kernel
def _cell(grid: _Grid, column: int, row: int) -> int:
    return (row & (1 << grid[2]) - 1) << grid[1] | column & (1 << grid[1]) - 1


@kernel
def _split_off_small(state: State, first: int, end: int) -> tuple[int, int]:
    """Bring those within twice the mean radius to the front; return their end and top radius."""
    slots, total, largest, split = state.disc_slots, 0, 0, first
    for index in range(first, end):
        total += _radius(state, slots[index])
    for index in range(first, end):
        slot = slots[index]
        if _radius(state, slot) * (end - first) <= 2 * total:
            slots[index], slots[split] = slots[split], slot
            largest, split = greatest(largest, _radius(state, slot)), split + 1
    return split, largest


@kernel
def _fill_grid(state: State, grid: _Grid, first: int, end: int) -> None:
    """Sort some of `disc_slots` by cell into `discs`."""
    starts, cells = state.disc_starts, 1 << grid[1] + grid[2]
    for cell in wide_range(cells + 1):
        starts[cell] = 0
    for index in range(first, end):
        slot = state.disc_slots[index]
        column, row = (
            _cell_along(grid, _centre(state, slot, X)),
            _cell_along(grid, _centre(state, slot, Y)),
        )
        cell = state.disc_homes[index] = _cell(grid, column, row)
        starts[cell] += 1
    total = first
    for cell in wide_range(cells + 1):
        total += starts[cell]
        starts[cell] = total
    for index in range(first, end):
        starts[state.disc_homes[index]] -= 1
        _describe(state, starts[state.disc_homes[index]], state.disc_slots[index])


@outlined_kernel
def _add_from_cells(
    state: State, grid: _Grid, disc: int, column: int, row: int, count: int, found: int
) -> int:
    """Look in some cells of one row, which may wrap round."""
    starts, cell, start = state.disc_starts, _cell(grid, column, row), _cell(grid, 0, row)
    past = cell + count - start - (1 << grid[1])
    if past > 0:
        found = _add_overlapping(state, disc, starts[start], starts[start + past], found, 1)
    return _add_overlapping(
        state, disc, starts[cell], starts[cell + count - greatest(past, 0)], found, 1
    )


@kernel
def _push_within(state: State, grid: _Grid, first: int, end: int) -> None:
    """Each disc looks at the rest of its cell, the next cell, and the three cells below."""
    starts, last_column, found = state.disc_starts, (1 << grid[1]) - 1, 0
    for disc in range(first, end):
        column = _cell_along(grid, state.discs[disc, _CENTRE + X]) & last_column
        row = _cell_along(grid, state.discs[disc, _CENTRE + Y])
        cell, below = _cell(grid, column, row), _cell(grid, column, row + 1)
        if 0 < column < last_column:
            found = _add_overlapping(state, disc, disc + 1, starts[cell + 2], found, 2)
            found = _add_overlapping(state, disc, starts[below - 1], starts[below + 2], found, 3)
        else:
            found = _add_overlapping(state, disc, disc + 1, starts[cell + 1], found, 1)
            found = _add_from_cells(state, grid, disc, column + 1, row, 1, found)
            found = _add_from_cells(state, grid, disc, column - 1, row + 1, 3, found)
        if found >= PAIRS_AT_ONCE:
            _push_pairs(state, found)
            found = 0
    _push_pairs(state, found)


@kernel
def _push_from_giant(state: State, grid: _Grid, disc: int, largest: int) -> None:
    reach = state.discs[disc, _RADIUS] + largest
    x, y, found = state.discs[disc, _CENTRE + X], state.discs[disc, _CENTRE + Y], 0
    column, first_row = _cell_along(grid, x - reach), _cell_along(grid, y - reach)
    columns = least(_cell_along(grid, x + reach) - column + 1, 1 << grid[1])
    for row in range(
        first_row, least(_cell_along(grid, y + reach) + 1, first_row + (1 << grid[2]))
    ):
        found = _add_from_cells(state, grid, disc, column, row, columns, found)
    _push_pairs(state, found)


@inline_kernel
def _held_back(state: State, disc: int) -> int:
    """Return the fraction of its own velocity that a disc gives up, as it presses into a crowd.

    Without that a large crowd would crush its middle, and the pairs would grow with its square.
    """
    discs = state.discs
    x, y, radius = discs[disc, _VELOCITY + X], discs[disc, _VELOCITY + Y], discs[disc, _RADIUS]
    # Most are let off without a root.
    if discs[disc, _RESISTANCE] <= radius * greatest(abs(x), abs(y)):
        return 0
    speed = whole_root(x * x + y * y)
    excess, full = discs[disc, _RESISTANCE] // speed - radius, greatest(radius, 3 * speed)
    return (least(greatest(excess, 0), full) << _FRACTION_BITS) // full


@kernel
def _settle(state: State, disc: int) -> None:
    """Turn a disc's sums into its shove."""
    discs = state.discs
    x = greatest(least(discs[disc, _PUSH + X], _MAX_PUSH), -_MAX_PUSH)
    y = greatest(least(discs[disc, _PUSH + Y], _MAX_PUSH), -_MAX_PUSH)
    pushers = greatest(discs[disc, _PUSHERS], _FULL_PUSHES)
    share = narrow_quotient(_FULL_PUSHES << _FRACTION_BITS, pushers)
    x, y = _truncated(x * share, _FRACTION_BITS), _truncated(y * share, _FRACTION_BITS)
    if x * x + y * y > MAX_SHOVE * MAX_SHOVE:
        length = whole_root(x * x + y * y - 1) + 1
        x, y = quotient(x * MAX_SHOVE, length), quotient(y * MAX_SHOVE, length)
    slot, held = discs[disc, _SLOT], _held_back(state, disc)
    state.shove[slot, X] = x - _truncated(discs[disc, _VELOCITY + X] * held, _FRACTION_BITS)
    state.shove[slot, Y] = y - _truncated(discs[disc, _VELOCITY + Y] * held, _FRACTION_BITS)


@kernel
def _keep_sums(state: State, disc: int) -> None:
    """Set aside what the smaller discs have done to a giant, which has yet to be sorted."""
    for field in range(_SUMS):
        state.giant_sums[state.discs[disc, _SLOT], field] += state.discs[disc, _PUSH + field]


@kernel
def _take_sums(state: State, disc: int) -> None:
    for field in range(_SUMS):
        state.discs[disc, _PUSH + field] += state.giant_sums[state.discs[disc, _SLOT], field]
        state.giant_sums[state.discs[disc, _SLOT], field] = 0


@optional_entry_point
def work_out_shoves(state: State) -> None:
    """A few giants must not coarsen the grid of the many, so each round takes the small discs."""
    first = 0
    count = state.disc_count = _list_soft_movers(state)
    while first < count:
        end, largest = _split_off_small(state, first, count)
        bits = greatest(highest_bit(end - first) + 2, 4)
        grid = (1 << _SCALE_BITS) // (2 * largest), bits - bits // 2, bits // 2
        _fill_grid(state, grid, first, end)
        _push_within(state, grid, first, end)
        for disc in range(end, count):
            _describe(state, disc, state.disc_slots[disc])
            _push_from_giant(state, grid, disc, largest)
            _keep_sums(state, disc)
        for disc in range(first, end):
            if first:
                _take_sums(state, disc)
            _settle(state, disc)
        first = end


@optional_entry_point
def forget_shoves(state: State) -> None:
    for index in range(state.disc_count):
        state.shove[state.disc_slots[index], X] = state.shove[state.disc_slots[index], Y] = 0
