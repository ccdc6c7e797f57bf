"""Patches: a cache of the tree's statics in small regions, as a few boxes for each.

The level is cut into square cells. A cell's patch covers all that movers have searched from there.
Full tiles that adjoin make one box. So one comparison of four boxes tells that a mover meets no
static, or just a floor, with no search of the tree or of a tile grid.

A patch tells of the level as the tree has it, so it serves all the worlds that use a workspace.
A world of its own has room for just one, which stays empty.
"""

from ecs._compile import inline_kernel, kernel, optional_entry_point
from ecs._compile.integers import (
    assume,
    bit,
    bits_from,
    greatest,
    least,
    lowest_bit,
    rarely,
    select,
    without_lowest,
)
from ecs._compile.pairs import (
    QUAD,
    both,
    pair_at,
    pair_difference,
    pair_greatest,
    pair_least,
    pair_sum,
    quad_at,
)
from ecs._data.limits import MAX_COORDINATE
from ecs._data.schema import PATCH_WORDS, RETILED, SHAPED, State, X, Y
from ecs._tick.boxes import contains, corner, half, high_corner, low_corner, rows_overlapping
from ecs._tick.shapes import (
    CELLS_A_WORD,
    FULL,
    KINDS,
    SLANTED,
    THIN,
    box_of_cells,
    cells_in,
    is_grid,
    kinds_along,
)
from ecs._tick.static_tree import add_statics, is_as_indexed, list_indexed

# The words of a patch: its boxes' corners and slots, its region's corners, and a bit for each box
# that its static fills. The others are only bounds.
LOWS, HIGHS, SLOTS = 0, QUAD, 2 * QUAD
_START, _END, FILLED = range(3 * QUAD, 3 * QUAD + 3)

# In place of bits for a patch's boxes: there is no patch, so the tree must be asked.
NO_PATCH = 1 << QUAD

# A cell is at least 32 pixels wide, and its region has at least 7 to spare on each side.
_LEAST_SHIFT, _LEAST_SLACK = 5, 7
_LIMITS = corner(-MAX_COORDINATE, -MAX_COORDINATE), corner(MAX_COORDINATE, MAX_COORDINATE)
# A body steps down a slope that it only touches, so a slant's bounds reach a pixel higher.
_PIXEL_DOWN = 1 << 32
# A region that has too many boxes, or whose place another cell wants, is not tried at every miss.
_MISSES_A_FILL = 64
# Patches count as failing once there have been so many more lookups without one than with.
_MOST_DEBT = 1024


def spread_patches(state: State) -> None:
    """Choose cells so large that each one within the world's rectangle has a place of its own."""
    shift = _LEAST_SHIFT
    while ((state.width >> shift) + 1) * ((state.height >> shift) + 1) > state.room.patches:
        shift += 1
    state.patch_shift, state.patch_stride = shift, (state.width >> shift) + 1
    state.patch_mask = state.room.patches - 1


# ---- Filling


@kernel
def _add_box(
    state: State, patch: int, count: int, slot: int, low: int, high: int, filled: bool
) -> int:
    """Return the new number of boxes, which may be more than there is room for."""
    words = state.patch_words
    if count > QUAD:
        return count
    for box in range(count):
        alike = words[patch + SLOTS + box] == slot and words[patch + FILLED] >> box & 1 == filled
        left, below = half(words[patch + LOWS + box], X), words[patch + HIGHS + box] + _PIXEL_DOWN
        if alike and left == half(low, X) and below == half(high, X) | half(low, Y) << 32:
            words[patch + HIGHS + box] = high
            return count
    if count < QUAD:
        words[patch + LOWS + count], words[patch + HIGHS + count] = low, high
        words[patch + SLOTS + count] = slot
        words[patch + FILLED] |= int(filled) << count
    return count + 1


@inline_kernel
def _add_cells(state: State, patch: int, count: int, grid: int, low: int, high: int) -> int:
    """Add each run of full cells, and for each row the bounds of its other pieces."""
    overlaps, (column, end_of_columns), (first_row, end_of_rows) = cells_in(state, grid, low, high)
    if end_of_columns - column > CELLS_A_WORD:
        return QUAD + 1
    thick = not state.shape_aids[state.shape[grid], KINDS] & THIN
    for row in range(first_row, end_of_rows if overlaps else first_row):
        kinds = kinds_along(state, grid, row, column, end_of_columns)
        while kinds:
            full = (kinds & FULL) * 0xF
            run = full & ~(full + (full & -full)) if full else kinds
            start, end = box_of_cells(state, grid, column, run, (row, row + 1))
            start -= select(kinds & run & SLANTED, _PIXEL_DOWN, 0)
            count = _add_box(state, patch, count, grid, start, end, thick and full != 0)
            kinds &= ~run
    return count


@inline_kernel
def _fill(state: State, patch: int, low: int, high: int) -> bool:
    """Return False if there are too many boxes, or this world has changed one of the statics."""
    for word in range(PATCH_WORDS):
        state.patch_words[patch + word] = 0
    count = 0
    for index in range(list_indexed(state, low, high)):
        slot = state.near[index]
        if count > QUAD or not is_as_indexed(state, slot):
            return False
        if state.flags[slot] & SHAPED and is_grid(state, slot):
            count = _add_cells(state, patch, count, slot, low, high)
        else:
            start, end = low_corner(state, slot), high_corner(state, slot)
            start -= select(state.flags[slot] & SHAPED, _PIXEL_DOWN, 0)
            count = _add_box(state, patch, count, slot, start, end, not state.flags[slot] & SHAPED)
    return count <= QUAD


@inline_kernel
def _region_for(state: State, slot: int, patch: int, low: int, high: int) -> tuple[int, int]:
    """Return a box that would hold such a search from anywhere in the same cell."""
    own_low, side = low_corner(state, slot), bit(state.patch_shift)
    reach = pair_greatest(
        pair_difference(own_low, low), pair_difference(high, high_corner(state, slot))
    )
    slack = greatest(half(reach, X), half(reach, Y)) | _LEAST_SLACK
    cell = own_low & ~both(side - 1)
    end = pair_sum(cell, pair_sum(pair_at(state.size, slot), both(side + slack)))
    start = pair_difference(cell, both(slack))
    old_start, old_end = state.patch_words[patch + _START], state.patch_words[patch + _END]
    if contains(old_start, old_end, cell, pair_sum(cell, both(side))):
        return pair_least(start, old_start), pair_greatest(end, old_end)
    return start, end


@optional_entry_point
def replace_patch(state: State, slot: int, patch: int, low: int, high: int) -> bool:
    """Perhaps make a patch that holds a box; return whether there is one now."""
    state.patch_misses += 1
    waits = state.patch_words[patch + _START] != 0 and state.patch_misses % _MISSES_A_FILL != 0
    if waits or state.features & RETILED:
        return False
    start, end = _region_for(state, slot, patch, low, high)
    made = contains(*_LIMITS, start, end) and _fill(state, patch, start, end + _PIXEL_DOWN)
    state.patch_words[patch + _START], state.patch_words[patch + _END] = start, select(made, end, 0)
    return made


# ---- Looking up


@inline_kernel
def look_up(state: State, slot: int, low: int, high: int) -> tuple[int, int]:
    """Return a body's patch, and a bit for each box there that overlaps one around the body.

    It may overwrite `near`.
    """
    column = bits_from(state.position[slot, X], state.patch_shift)
    row = bits_from(state.position[slot, Y], state.patch_shift)
    patch = (column + row * state.patch_stride & state.patch_mask) * PATCH_WORDS
    start, end = pair_at(state.patches, patch + _START), pair_at(state.patches, patch + _END)
    missing = not contains(start, end, low, high) or state.features & RETILED != 0
    if rarely(missing) and not (state.patch_mask and replace_patch(state, slot, patch, low, high)):
        state.patch_credit = greatest(least(state.patch_credit, 0) - 1, -2 * _MOST_DEBT)
        return patch, NO_PATCH
    state.patch_credit += 1
    lows, highs = quad_at(state.patches, patch + LOWS), quad_at(state.patches, patch + HIGHS)
    boxes = rows_overlapping(lows, highs, low, high)
    assume(boxes != NO_PATCH)
    return patch, boxes


@inline_kernel
def patches_fail(state: State) -> bool:
    """They do where statics are small and many, and in worlds that have changed their tiles."""
    return state.patch_credit < -_MOST_DEBT


@inline_kernel
def list_statics(state: State, slot: int, low: int, high: int) -> int:
    """Fill `near` with the tree's statics that may reach into a box around a body."""
    patch, boxes = look_up(state, slot, low, high)
    if rarely(boxes == NO_PATCH):
        return add_statics(state, low, high, 0)
    found, previous = 0, -1
    while boxes:
        other = state.near[found] = state.patch_words[patch + SLOTS + lowest_bit(boxes)]
        found += (other != previous) & is_as_indexed(state, other)
        previous, boxes = other, without_lowest(boxes)
    return found
