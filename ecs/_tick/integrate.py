"""An act's arithmetic, and unobstructed motion: for one mover, or for a quad of slots at once."""

from collections.abc import Callable
from typing import Any

from ecs._compile import inline_kernel, kernel, outlined_kernel
from ecs._compile.integers import bit, bit_count, bits_from, lowest_bit, rarely
from ecs._compile.pairs import (
    QUAD,
    Pairs,
    Quad,
    both,
    hundreds_in,
    pair_at,
    pair_difference,
    pair_greatest,
    pair_least,
    pair_product,
    pair_sum,
    quad_at,
    quad_of,
    row_of,
    select_rows,
    store_pair,
    store_quad,
    unequal_rows,
)
from ecs._data.limits import CENTIPIXELS, MAX_COORDINATE
from ecs._data.schema import ACCELERATION, BIAS, MOVERS, PERIODIC, SOFT, State
from ecs._tick.clearance import rows_not_free
from ecs._tick.members import END, count_members_down, make_idle, next_word, word_of
from ecs._tick.scanning import END_OF_SPAN, FIRST, MEMBERS, words_of_span

# With either flag, more than its velocity may move a body.
FORCED = ACCELERATION | SOFT


@inline_kernel
def count_down(state: State) -> None:
    word = 0
    while word != END:
        resting = count_members_down(state, PERIODIC, word, state.untracked_wait, state.period)
        make_idle(state, word, resting)
        word = next_word(state, PERIODIC, word + 1)


# ---- The arithmetic


@inline_kernel
def _next_step(
    state: State, read: Callable[[Any, int], Pairs], slot: int, forced: int
) -> tuple[Pairs, Pairs]:
    """Return the velocity after an act, and its centi-pixels. `read` takes a pair or a quad."""
    velocity = read(state.velocity, slot)
    if not forced:
        return velocity, velocity
    pull, terminal = read(state.acceleration, slot), read(state.terminal, slot)
    capped = pair_least(pair_sum(velocity, pull), pair_greatest(terminal, velocity))
    faster = pair_greatest(capped, pair_least(pair_product(terminal, both(-1)), velocity))
    return faster, pair_sum(faster, read(state.shove, slot)) if forced & SOFT else faster


@inline_kernel
def _pixels_and_remainder(travel: Pairs) -> tuple[Pairs, Pairs]:
    # It rounds toward zero. Flooring would move a slow body left at once but right only later.
    pixels = hundreds_in(travel)
    return pixels, pair_difference(travel, pair_product(pixels, both(CENTIPIXELS)))


@inline_kernel
def _spend(state: State, first: int, due: int, steps: Quad) -> tuple[Quad, Quad]:
    """Return the pixels and the remainders of a quad, if the rows that are due took these steps."""
    travel = pair_sum(quad_at(state.remainder, first), select_rows(due, steps, 0))
    return _pixels_and_remainder(travel)


@inline_kernel
def take_pixels(state: State, slot: int, flags: int) -> int:
    """Do the arithmetic of an act for a mover with these flags; return the pixels to walk."""
    velocity, step = _next_step(state, pair_at, slot, flags & FORCED)
    if flags & FORCED:
        store_pair(state.velocity, slot, velocity)
    pixels, left = _pixels_and_remainder(pair_sum(pair_at(state.remainder, slot), step))
    store_pair(state.remainder, slot, left)
    return pixels


@inline_kernel
def shift(state: State, slot: int, pixels: int) -> None:
    store_pair(state.position, slot, pair_sum(pair_at(state.position, slot), pixels))


@inline_kernel
def _place_quad(state: State, first: int, positions: Quad, remainders: Quad) -> None:
    store_quad(state.position, first, positions)
    store_quad(state.remainder, first, remainders)


# ---- The movers of a world that scans


@inline_kernel
def drift_until_walker(state: State, first: int, due: int) -> tuple[int, int]:
    """Give acts to the rows of a quad that are due, up to the first that is not free to just move.

    Return that row, or else QUAD, and the pixels that it has yet to walk.
    """
    forced, velocity = state.features & FORCED, quad_at(state.velocity, first)
    faster, steps = _next_step(state, quad_at, first, forced)
    if not (forced or unequal_rows(velocity, 0)):
        return QUAD, 0
    (pixels, left), position = _spend(state, first, due, steps), quad_at(state.position, first)
    end, row, walk = pair_sum(position, pixels), QUAD, 0
    walkers = rows_not_free(state, first, position, end)
    if rarely(walkers):
        row = lowest_bit(walkers)
        walk, due = row_of(pixels, row), due & (2 << row) - 1
        end = select_rows(due ^ 1 << row, end, position)
        left = select_rows(due, left, quad_at(state.remainder, first))
    _place_quad(state, first, end, left)
    if forced:
        store_quad(state.velocity, first, select_rows(due, faster, velocity))
    return row, walk


@inline_kernel
def _after_acts(state: State, index: int, acts: int) -> tuple[int, Quad, Quad]:
    """Return a listed quad's first slot, and its positions and remainders if nothing is met."""
    first, movers = state.quads[index, FIRST], state.quads[index, MEMBERS]
    steps = pair_product(quad_at(state.velocity, first), both(acts))
    pixels, left = _spend(state, first, movers, steps)
    return first, pair_sum(quad_at(state.position, first), pixels), left


@inline_kernel
def drift_freely(state: State, acts: int) -> bool:
    """Give every listed mover so many acts at once, if all are free to; return whether they are."""
    last = state.quad_count - 1
    for index in range(last + 1):
        first, end, left = _after_acts(state, index, acts)
        if rows_not_free(state, first, quad_at(state.position, first), end):
            return False
        if index == last:
            _place_quad(state, first, end, left)
    for index in range(last):
        _place_quad(state, *_after_acts(state, index, acts))
    return True


# ---- All the movers of a large world


@kernel
def mark_due(state: State) -> None:
    for span in range(state.span_count):
        for word in range(*words_of_span(state, span)):
            state.pending[word] = word_of(state, MOVERS, word) & ~state.idle[word]


@inline_kernel
def _pending_from(state: State, slot: int) -> int:
    """Return a bit for each slot from this one on, to the end of its word, that has yet to act."""
    return bits_from(state.pending[slot >> 6], slot)


@inline_kernel
def is_pending(state: State, slot: int) -> bool:
    return _pending_from(state, slot) & 1 != 0


@inline_kernel
def _plan_span(state: State, span: int, forced: int) -> int:
    outside = 0
    for first in range(state.spans[span, FIRST] & -QUAD, state.spans[span, END_OF_SPAN], QUAD):
        due, size = _pending_from(state, first), quad_at(state.size, first)
        pixels, _ = _spend(state, first, due, _next_step(state, quad_at, first, forced)[1])
        start = pair_sum(quad_at(state.position, first), both(BIAS))
        low = pair_sum(start, pair_least(pixels, 0))
        high = pair_sum(pair_sum(start, pair_greatest(pixels, 0)), pair_sum(size, both(-1)))
        store_quad(state.sweep_low, first, low)
        store_quad(state.sweep_high, first, high)
        before = pair_difference(low, quad_at(state.fat_low, first))
        room = pair_least(before, pair_difference(quad_at(state.fat_high, first), high))
        outside += bit_count(due & unequal_rows(size, 0) & unequal_rows(pair_least(room, 0), 0))
    return outside


@kernel
def plan_sweeps(state: State) -> int:
    """Set each sweep to the unobstructed path; return how many leave their fat box."""
    outside = 0
    for span in range(state.span_count):
        if state.features & FORCED:
            outside += _plan_span(state, span, FORCED)
        else:
            outside += _plan_span(state, span, 0)
    return outside


@outlined_kernel
def drift(state: State, slot: int) -> None:
    """Give one pending mover its act, with nothing in the way."""
    shift(state, slot, take_pixels(state, slot, state.features))
    state.pending[slot >> 6] ^= bit(slot)


@inline_kernel
def _drift_span(state: State, span: int, forced: int) -> None:
    furthest = quad_of(both(MAX_COORDINATE))
    for first in range(state.spans[span, FIRST] & -QUAD, state.spans[span, END_OF_SPAN], QUAD):
        due, velocity = _pending_from(state, first), quad_at(state.velocity, first)
        faster, steps = _next_step(state, quad_at, first, forced)
        pixels, left = _spend(state, first, due, steps)
        end = pair_sum(quad_at(state.position, first), pixels)
        _place_quad(state, first, end, left)
        if forced:
            store_quad(state.velocity, first, select_rows(due, faster, velocity))
        furthest = pair_greatest(furthest, pair_greatest(end, pair_product(end, both(-1))))
    state.escaping |= unequal_rows(furthest, both(MAX_COORDINATE))
    for word in range(*words_of_span(state, span)):
        state.pending[word] = 0


@kernel
def drift_all(state: State) -> None:
    """Do so for all that are still pending."""
    for span in range(state.span_count):
        if state.features & FORCED:
            _drift_span(state, span, FORCED)
        else:
            _drift_span(state, span, 0)
