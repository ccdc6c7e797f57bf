"""The world's random numbers: xoshiro128**, whose 32-bit words never overflow a machine word."""

import hashlib
import operator

from ecs._compile import kernel
from ecs._data.limits import INT64_MAX
from ecs._data.schema import State

_RANGE = 1 << 32
_GOLDEN_RATIO = 0x9E3779B9


def short_seed(seed: int) -> int:
    """Return a seed of 63 bits that stands for any integer."""
    number = operator.index(seed)
    if 0 <= number <= INT64_MAX:
        return number
    return int.from_bytes(hashlib.sha256(hex(number).encode()).digest()[:8]) >> 1


@kernel
def _scramble(word: int) -> int:
    """Map words one to one, so that neighbouring ones give unrelated results."""
    word = (word + _GOLDEN_RATIO) % _RANGE
    word = (word ^ word >> 16) * 0x21F0AAAD % _RANGE
    word = (word ^ word >> 15) * 0x735A2D97 % _RANGE
    return word ^ word >> 15


@kernel
def seed_random(state: State, seed: int) -> None:
    words = state.random
    words[0] = _scramble(seed % _RANGE)
    words[1] = _scramble(seed >> 32 ^ words[0])
    words[2] = _scramble(words[1])
    words[3] = _scramble(words[2] ^ words[0])


@kernel
def next_seed(seed: int) -> int:
    """Return the seed that follows this one, far from those of its neighbours."""
    low = _scramble(seed % _RANGE ^ _scramble(seed >> 32))
    return _scramble(low ^ seed >> 32) >> 1 << 32 | low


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
def _count_choices(low: int, high: int) -> int:
    if low > high or not 0 <= high - low < _RANGE:
        raise ValueError("randint(low, high) and noise(low, high) need low <= high < low + 2**32")
    return high - low + 1


@kernel
def noise_between(state: State, low: int, high: int, key: int) -> int:
    """Hash the generator's state, the tick and a key, and so leave the world as it is."""
    choices, word = _count_choices(low, high), _scramble(key % _RANGE)
    for part in (key >> 32, state.tick, state.tick >> 32):
        word = _scramble(word ^ part % _RANGE)
    for index in range(4):
        word = _scramble(word ^ state.random[index])
    while word >= _RANGE - _RANGE % choices:
        word = _scramble(word)
    return low + word % choices


@kernel
def random_between(state: State, low: int, high: int) -> int:
    choices = _count_choices(low, high)
    word = _next_word(state)
    # The last, partial run of words would favour the low choices.
    while word >= _RANGE - _RANGE % choices:
        word = _next_word(state)
    return low + word % choices
