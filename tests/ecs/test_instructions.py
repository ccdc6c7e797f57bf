"""What is compiled to chosen instructions must equal its Python body, which is the definition."""

import inspect
import itertools

import numba
import pytest

from ecs._compile import integers, pairs
from ecs._data.limits import CENTIPIXELS, MAX_SPEED
from ecs._tick.scanning import MAX_HORIZON

HALVES = -30_000, -101, -1, 0, 1, 100, 30_000
PAIRS = [pairs.pair_of(x, y) for x in HALVES for y in HALVES]
WORDS = 0, 1, 0xF0, 1 << 62, -1, -2, -(1 << 63), (1 << 63) - 1
PLACES = 0, 1, 4, 31, 32, 63, 64
FEW_PAIRS = PAIRS[::8] + PAIRS[1::10]

CASES = {
    integers.bits_at: (WORDS, PLACES),
    integers.bits_from: (WORDS, PLACES),
    integers.lowest_bit_or_zero: (WORDS,),
    pairs.axes_above: (PAIRS, PAIRS),
    pairs.hundreds_in: (PAIRS,),
    pairs.pair_difference: (PAIRS, PAIRS),
    pairs.pair_greatest: (PAIRS, PAIRS),
    pairs.pair_least: (PAIRS, PAIRS),
    pairs.pair_of: (HALVES, HALVES),
    pairs.pair_product: (PAIRS, PAIRS),
    pairs.pair_shifted: (PAIRS, [pairs.pair_of(1, 11), pairs.both(0)]),
    pairs.pair_sum: (PAIRS, PAIRS),
    pairs.part_of: (PAIRS, (0, 1)),
    pairs.swapped: (PAIRS,),
    pairs.where_equal: (FEW_PAIRS,) * 4,
    pairs.where_negative: (PAIRS, FEW_PAIRS, FEW_PAIRS),
}


@pytest.mark.parametrize("function", CASES, ids=lambda function: function.__name__)
def test_compiled_and_in_python_it_gives_the_same(function):
    assert len(CASES[function]) == len(inspect.signature(function).parameters)
    compiled, cases = (
        numba.njit(lambda case: function(*case)),
        [*itertools.product(*CASES[function])],
    )
    assert [compiled(case) for case in cases] == [function(*case) for case in cases]


@pytest.mark.skipif(numba.config.DISABLE_JIT, reason="in Python it is a plain division")
def test_hundreds_are_exact_for_the_longest_travel():
    @numba.njit
    def first_wrong(end):
        for number in range(end):
            exact = pairs.pair_of(number // 100, -(number // 100))
            if pairs.hundreds_in(pairs.pair_of(number, -number)) != exact:
                return number
        return None

    assert first_wrong(1 << 24) is None
    assert MAX_HORIZON * MAX_SPEED + CENTIPIXELS < 1 << 24
