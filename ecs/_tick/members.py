"""Sets of slots, so that a loop over a few entities costs the same among any number of others.

A set has a bit for each slot, in words of 64. A second level has a bit for each word that is not
empty. The words of all the sets for the same slots lie together, so an entity's are in one or two
cache lines.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecs._compile import inline_kernel, outlined_kernel
from ecs._compile.integers import bit, bits_at, bits_from, lowest_bit, places_above, rarely
from ecs._compile.kernels import for_arrays
from ecs._compile.vectors import count_block_down
from ecs._data.schema import GROUP, State

# What follows the last slot, or the last word.
END = -1
# One word of the second level covers so many slots.
_SLOTS_AT_HAND = 64 * 64


@inline_kernel
def word_of(state: State, group: int, word: int) -> int:
    """Return a set's bits for the slots from `64 * word` on."""
    bits: int = state.members[word * state.set_count + group]
    return bits


@inline_kernel
def is_member(state: State, group: int, slot: int) -> bool:
    return word_of(state, group, slot >> 6) & bit(slot) != 0


all_members = for_arrays(lambda state, group, slots: False)(is_member)
"""Like `is_member`, but it takes arrays too, for which it does not trouble to look."""


@inline_kernel
def break_loop(state: State) -> None:
    """Have the loop of an `on_act` system return after this entity, to be called for the rest.

    It must whenever a set changes, since it works from a copy. Callers of rare and heavy kernels
    say so too, inline. LLVM then sees that those lie outside the loop, and hoists what it reads.
    """
    state.loop_broken = 1


def _packed(places: NDArray[Any]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return the words that these places fall in, and the bits that they set there."""
    first = places.min() >> 6
    truths = np.zeros(64 * ((places.max() >> 6) - first + 1), bool)
    truths[places - 64 * first] = True
    bits = np.packbits(truths, bitorder="little").view("<i8")
    filled = np.flatnonzero(bits)
    return filled + first, bits[filled]


def _join_many(state: State, group: int, slots: NDArray[Any]) -> bool:
    if not len(slots):
        return False
    words, bits = _packed(slots)
    new = (bits & ~state.members[words * state.set_count + group]).any()
    if new:
        upper_words, upper_bits = _packed(words)
        state.member_words[upper_words * state.set_count + group] |= upper_bits
        state.members[words * state.set_count + group] |= bits
    return bool(new)


@for_arrays(_join_many)
@outlined_kernel
def join(state: State, group: int, slot: int) -> bool:
    """Add a slot to a set; return whether it is new there."""
    index = (slot >> 6) * state.set_count + group
    bits = state.members[index]
    if bits & bit(slot):
        return False
    if not bits:
        state.member_words[(slot >> 12) * state.set_count + group] |= bit(slot >> 6)
    state.members[index] = bits | bit(slot)
    break_loop(state)
    return True


@outlined_kernel
def leave(state: State, group: int, slot: int) -> bool:
    """Take a slot out of a set; return whether it was there."""
    index = (slot >> 6) * state.set_count + group
    bits = state.members[index]
    if not bits & bit(slot):
        return False
    if bits == bit(slot):
        state.member_words[(slot >> 12) * state.set_count + group] &= ~bit(slot >> 6)
    state.members[index] = bits ^ bit(slot)
    break_loop(state)
    return True


@inline_kernel
def _words_from(state: State, group: int, word: int) -> int:
    """Return a bit for each word with members, from this one to the last of its 64."""
    return bits_from(state.member_words[(word >> 6) * state.set_count + group], word)


@outlined_kernel
def _search_far(state: State, group: int, word: int) -> int:
    for first in range((word | 63) + 1, (state.used + 63) >> 6, 64):
        if _words_from(state, group, first):
            return first + lowest_bit(_words_from(state, group, first))
    return END


@inline_kernel
def next_word(state: State, group: int, word: int) -> int:
    """Return the first word from this one on in which a set has members, or END."""
    if word << 6 >= state.used:
        return END
    bits = _words_from(state, group, word)
    if bits:
        return word + lowest_bit(bits)
    return _search_far(state, group, word) if rarely(state.used > _SLOTS_AT_HAND) else END


@inline_kernel
def may_have_members(state: State, group: int) -> bool:
    """It is sure only in a world whose slots one word of the second level covers."""
    return bool(state.member_words[group] != 0 or state.used > _SLOTS_AT_HAND)


@inline_kernel
def next_member(state: State, group: int, slot: int) -> int:
    """Return the first member of a set from this slot on, or END."""
    word = slot >> 6
    bits = word_of(state, group, word) & -1 << (slot & 63)
    while not bits:
        word = next_word(state, group, word + 1)
        if word == END:
            return END
        bits = word_of(state, group, word)
    return word << 6 | lowest_bit(bits)


@inline_kernel
def count_members_down(state: State, group: int, word: int, counts: Any, restarts: Any) -> int:
    """Do as `count_block_down` does, for one word of a set. Other slots must hold zeros."""
    bits, running = word_of(state, group, word), 0
    while bits:
        place = lowest_bit(bits) & -GROUP
        running |= bits_at(count_block_down(counts, word << 6 | place, restarts), place)
        bits &= places_above(place + GROUP - 1)
    return running


@inline_kernel
def make_idle(state: State, word: int, bits: int) -> None:
    """Keep some slots from acting for the rest of this tick: they rest, are newborn or died."""
    state.idle_words[state.idle_count] = word
    state.idle_count += (state.idle[word] == 0) & (bits != 0)
    state.idle[word] |= bits


@inline_kernel
def wake(state: State) -> None:
    for index in range(state.idle_count):
        state.idle[state.idle_words[index]] = 0
    state.idle_count = 0


def membership(state: State, group: int) -> NDArray[np.bool_]:
    """Return, for each slot that has been used, whether it is in a set."""
    words = np.ascontiguousarray(state.array("members")[group :: state.set_count], "<i8")
    return np.unpackbits(words.view(np.uint8), count=state.used, bitorder="little").view(bool)


def replace_members(state: State, group: int, slots: NDArray[Any]) -> None:
    """Make a set hold just these slots. It passes no barrier, so the state must have no base."""
    for level in ("members", "member_words"):
        state.array(level)[group :: state.set_count] = 0
    _join_many(state.with_arrays(), group, slots)
