"""The entities that have all of some components, and the arrays in which queries answer.

A selection is a tuple that is known when a system is compiled: the flags that an entity must have,
and then the codes of the sets that it must be in.
"""

import numpy as np
from numpy.typing import NDArray

from ecs._compile import inline_kernel, kernel, outlined_kernel
from ecs._compile.integers import (
    assume,
    bit,
    bit_count,
    lowest_bit,
    lowest_bit_or_zero,
    rarely,
    without_lowest,
)
from ecs._compile.loops import wide_range
from ecs._compile.memory import address_in, counted_row, fill_bytes, shortened
from ecs._data.limits import NO_ENTITY, SLOT_BITS
from ecs._data.schema import NEWBORN, RESULT_HEADER, RESULT_SPARE, State
from ecs._tick.entities import handle_from, handle_of, slot_of
from ecs._tick.members import END, may_have_members, next_word, word_of
from ecs._tick.storage import holds, set_for


@inline_kernel
def members_of(state: State, selection: tuple[int, ...], word: int) -> int:
    # Most selections have one set. LLVM unrolls a loop too late to share its loads with others.
    bits = word_of(state, set_for(state, selection[1]), word)
    for index in wide_range(2, len(selection)):
        bits &= word_of(state, set_for(state, selection[index]), word)
    return bits


@inline_kernel
def has_flags(state: State, selection: tuple[int, ...], slot: int, unwanted: int) -> bool:
    return bool(state.flags[slot] & (selection[0] | unwanted) == selection[0])


@inline_kernel
def is_selected(state: State, selection: tuple[int, ...], slot: int, unwanted: int) -> bool:
    member = members_of(state, selection, slot >> 6) & bit(slot) != 0
    return member and has_flags(state, selection, slot, unwanted)


@inline_kernel
def next_word_of(state: State, selection: tuple[int, ...], word: int) -> int:
    """Return the first word from this one on that may have selected slots, or END."""
    return next_word(state, set_for(state, selection[1]), word)


@inline_kernel
def _has_any(state: State, slot: int, flags_and_codes: tuple[int, ...]) -> bool:
    found = False
    for place in wide_range(len(flags_and_codes) // 2):
        found |= holds(state, slot, flags_and_codes[2 * place], flags_and_codes[2 * place + 1])
    return found


@inline_kernel
def _is_wanted(
    state: State, selection: tuple[int, ...], unwanted: tuple[int, ...], slot: int
) -> bool:
    """Can queries see a member of a selection's sets, and has it none of some components?"""
    return has_flags(state, selection, slot, NEWBORN) > _has_any(state, slot, unwanted)


@outlined_kernel
def _search_for_first(state: State, selection: tuple[int, ...], unwanted: tuple[int, ...]) -> int:
    word = next_word_of(state, selection, 0)
    while word != END:
        bits = members_of(state, selection, word)
        while bits:
            slot, bits = word << 6 | lowest_bit(bits), without_lowest(bits)
            if _is_wanted(state, selection, unwanted, slot):
                return handle_of(state, slot)
        word = next_word_of(state, selection, word + 1)
    return NO_ENTITY


@inline_kernel
def first_selected(state: State, selection: tuple[int, ...], unwanted: tuple[int, ...]) -> int:
    """Return the handle in the first selected slot that queries can see, or NO_ENTITY."""
    # Systems ask this for each of their entities, and a loop here would crowd their registers.
    bits = members_of(state, selection, 0)
    # With no branch before them, LLVM can also hoist these loads out of the system's loop.
    slot = lowest_bit_or_zero(bits)
    generation = state.generation[slot]
    if rarely(not (bits != 0) & _is_wanted(state, selection, unwanted, slot)):
        any_left = may_have_members(state, set_for(state, selection[1]))
        found = _search_for_first(state, selection, unwanted) if any_left else NO_ENTITY
        slot, generation = slot_of(found), found >> SLOT_BITS
    # Joined only now, so that the caller's checks of the handle need not take it apart again.
    assume(slot_of(slot) < len(state.flags))
    return handle_from(slot, generation)


@inline_kernel
def list_selected(state: State, selection: tuple[int, ...]) -> int:
    """Fill `near` with the selected slots that queries can see; return their number."""
    count = word = 0
    while word != END:
        bits = members_of(state, selection, word)
        while bits:
            slot = state.near[count] = word << 6 | lowest_bit(bits)
            count += has_flags(state, selection, slot, NEWBORN)
            bits = without_lowest(bits)
        word = next_word_of(state, selection, word + 1)
    return count


@inline_kernel
def _take_result(state: State) -> int:
    """Return where in `results` an array starts that was not in use, or END."""
    room = len(state.flags) + RESULT_SPARE
    # The first word counts references, of which one is the scratch's.
    first = 0
    while rarely(state.results[first] >= 2):
        first += room
        if first == len(state.results):
            return END
    state.results[first] = 2
    return first


@inline_kernel
def new_result(state: State, size: int) -> NDArray[np.int64]:
    """Return an array with any contents: one of the scratch's own, if one is not in use."""
    fits = size <= len(state.flags) + RESULT_SPARE - RESULT_HEADER
    first = _take_result(state) if fits else END
    return (
        np.empty(size, np.int64)
        if rarely(first == END)
        else counted_row(state.results, first, size)
    )


@inline_kernel
def blank_result(state: State, size: int) -> NDArray[np.int64]:
    result = new_result(state, size)
    fill_bytes(address_in(result), 0, 8 * size)
    return result


@kernel
def handles_near(state: State, count: int) -> NDArray[np.int64]:
    handles = new_result(state, count)
    for index in range(count):
        handles[np.uint64(index)] = handle_of(state, state.near[index])
    return handles


@outlined_kernel
def _count_members(state: State, selection: tuple[int, ...]) -> int:
    count = word = 0
    while word != END:
        count += bit_count(members_of(state, selection, word))
        word = next_word_of(state, selection, word + 1)
    return count


@inline_kernel
def selected_handles(
    state: State, selection: tuple[int, ...], unwanted: tuple[int, ...]
) -> NDArray[np.int64]:
    """Return the selected entities that queries can see, and that have none of some components."""
    first, count, word = _take_result(state), 0, 0
    if rarely(first == END):
        handles = np.empty(_count_members(state, selection), np.int64)
    else:
        handles = counted_row(state.results, first, state.used)
    while word != END:
        bits = members_of(state, selection, word)
        while bits:
            slot, bits = slot_of(word << 6) | lowest_bit(bits), without_lowest(bits)
            handles[np.uint64(count)] = handle_of(state, slot)
            count += _is_wanted(state, selection, unwanted, slot)
        word = next_word_of(state, selection, word + 1)
    return shortened(handles, count)
