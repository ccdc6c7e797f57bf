"""The world's random numbers: xoshiro128**, whose 32-bit words never overflow a machine word."""

from ecs._jit import kernel
from ecs._state import State

_RANGE = 1 << 32


@kernel
def _rotate(word: int, places: int) -> int:
    return (word << places | word >> (32 - places)) % _RANGE


@kernel
def _next_word(state: State) -> int:
    words = state.random
    result = _rotate(words[1] * 5 % _RANGE, 7) * 9 % _RANGE
    shifted = (words[1] << 9) % _RANGE
    words[2] ^= words[0]
    words[3] ^= words[1]
    words[1] ^= words[2]
    words[0] ^= words[3]
    words[2] ^= shifted
    words[3] = _rotate(words[3], 11)
    return result


@kernel
def random_between(state: State, low: int, high: int) -> int:
    if low > high or not 0 <= high - low < _RANGE:
        raise ValueError("randint(low, high) needs low <= high < low + 2**32")
    choices = high - low + 1
    word = _next_word(state)
    # The last, partial run of words would favour the low choices.
    while word >= _RANGE - _RANGE % choices:
        word = _next_word(state)
    return low + word % choices
