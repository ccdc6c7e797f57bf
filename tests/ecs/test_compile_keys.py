"""A system never runs another's machine code, whatever value the two differ in."""

import collections
import decimal
import enum
import fractions
import functools
import itertools
import math
import operator
import random
import types

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ecs
from ecs._compile.callables import type_of
from ecs._compile.components import constant_of
from ecs._compile.fingerprints import Fingerprint
from ecs._compile.pairs import pair_at, quad_at

TABLE = np.array([1, 20, 300, 4000, 50000])


def number(draw):
    return draw.randint(1, 4)


def module(draw):
    made = types.ModuleType("tuning")
    made.SPEED = number(draw)
    return made


def helper(draw):
    held = number(draw)
    return lambda: held


def component(draw):
    fields = {"__annotations__": {"points": int}, "points": number(draw)}
    return type("Prize", (ecs.Component,), fields)


def pair(draw):
    return collections.namedtuple("Pair", draw.sample("ab", 2))


def words(draw):
    return "ab" * number(draw)


# How to draw a value of each kind, and how a system makes a number of one.
KINDS = {
    "int": (number, lambda value: value),
    "bool or int": (lambda draw: draw.choice([True, 1, 2]), lambda value: value + len(str(value))),
    "float": (lambda draw: number(draw) / 4, lambda value: int(value * 8)),
    "zero": (lambda draw: draw.choice([0.0, -0.0]), lambda value: int(math.copysign(5, value))),
    "complex": (lambda draw: complex(1, number(draw)), lambda value: int(value.imag)),
    "str": (words, lambda value: len(value)),
    "bytes": (lambda draw: words(draw).encode(), lambda value: len(value)),
    "slice": (lambda draw: slice(number(draw)), lambda value: TABLE[value].sum()),
    "slice's step": (lambda draw: slice(0, 5, number(draw)), lambda value: TABLE[value].sum()),
    "tuple": (lambda draw: (0, (1, number(draw))), lambda value: value[1][1]),
    "numpy scalar": (lambda draw: np.int16(number(draw)), lambda value: int(value)),
    "array": (lambda draw: np.arange(2000) % (1 + number(draw)), lambda value: value.sum()),
    "shape": (lambda draw: np.zeros(12).reshape(number(draw), -1), lambda value: len(value)),
    "dtype": (
        lambda draw: np.dtype(draw.choice("bhil")),
        lambda value: np.zeros(1, value).itemsize,
    ),
    "scalar type": (
        lambda draw: draw.choice([np.int8, np.int16]),
        lambda value: np.zeros(1, value).itemsize,
    ),
    "enum": (lambda draw: enum.IntEnum("Gear", {"A": number(draw)}), lambda value: value.A.value),
    "member": (lambda draw: enum.Enum("Gear", {"A": number(draw)}).A, lambda value: value.value),
    "named tuple": (lambda draw: pair(draw)(1, 2), lambda value: value.a),
    "its class": (pair, lambda value: value(1, 2).a),
    "component": (component, lambda value: value().points),
    "built-in": (lambda draw: draw.choice([min, max]), lambda value: value(2, 3)),
    "operator": (lambda draw: draw.choice([operator.add, operator.mul]), lambda value: value(2, 3)),
    "ufunc": (lambda draw: draw.choice([np.add, np.multiply]), lambda value: value(2, 3)),
    "helper": (helper, lambda value: value()),
    "module": (module, lambda value: value.SPEED),
}


def holding(value, use):
    """Return a system whose helper holds the value, and reads it as `use` does."""
    scope = {"value": value, "TABLE": TABLE, "math": math, "np": np}
    if isinstance(value, types.ModuleType | types.FunctionType):
        scope["use"] = use
        source = "value.SPEED" if isinstance(value, types.ModuleType) else "value()"
    else:
        scope["use"], source = use, "use(value)"
    exec(f"def score(world):\n    world.add_score({source})", scope)
    return scope["score"]


def scores(function):
    compiled, plain = ecs.World(9, 9, systems=[ecs.every(1)(function)]), ecs.World(9, 9)
    compiled.run(1)
    function(plain)
    return compiled.score, plain.score


QUICK = ("slice", "named tuple", "module")


@pytest.mark.parametrize(
    "kind", [pytest.param(kind, marks=() if kind in QUICK else pytest.mark.slow) for kind in KINDS]
)
def test_two_systems_that_differ_in_one_value_each_run_their_own_code(kind):
    make, use = KINDS[kind]
    draw, seen = random.Random(kind), set()
    while len(seen) < 2:
        compiled, plain = scores(holding(make(draw), use))
        assert compiled == plain
        seen.add(plain)


def test_slices_written_in_the_code_are_told_apart():
    """From Python 3.14 they are constants of the code."""

    def head():
        return TABLE[:2].sum()

    def tail():
        return TABLE[2:].sum()

    tail.__code__ = tail.__code__.replace(co_name="head")
    assert scores(lambda world: world.add_score(head() - tail())) == (21 - 54300, 21 - 54300)


def digest(value):
    return Fingerprint(lambda: value).digest


LEAVES = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(-2, 2),
    st.sampled_from([0.0, -0.0, 1.0, 1j, "", "1", b"1", ..., np.int8(1), np.uint8(1), range(1)]),
)
VALUES = st.recursive(
    LEAVES, lambda inner: st.lists(inner, max_size=3).map(tuple) | st.builds(slice, inner, inner)
)


@given(VALUES, VALUES)
def test_values_have_one_digest_just_if_they_are_written_alike(first, second):
    assert (digest(first) == digest(second)) == (repr(first) == repr(second))


class Sly(int):
    def __repr__(self):
        return "1"


UNKNOWN = [
    object(),
    [1],
    {1: 2},
    Sly(2),
    bytearray(1),
    decimal.Decimal(1),
    fractions.Fraction(1),
    functools.partial(max, 1),
    operator.itemgetter(1),
    itertools.count(),
    "text".upper,
    types.SimpleNamespace(a=1),
    np.array([None]),
    np.vectorize(abs),
    np.poly1d([1]),
    type("Local", (Exception,), {}),
]


@pytest.mark.parametrize("value", UNKNOWN, ids=lambda value: type(value).__name__)
def test_what_is_not_understood_is_never_equal_and_never_cached(value):
    assert digest(value) != digest(value)
    assert not Fingerprint((1, slice(value))).cacheable


def test_a_kernel_that_is_passed_to_another_is_known_by_its_name():
    pair, quad = (Fingerprint(type_of(kernel)) for kernel in (pair_at, quad_at))
    assert pair.cacheable
    assert Fingerprint(type_of(pair_at)).digest == pair.digest != quad.digest
    # Kernels that a function makes all have one name.
    assert not Fingerprint(type_of(constant_of(len))).cacheable


def test_a_library_constant_and_an_array_changed_in_place_count(monkeypatch):
    table = np.zeros(200_000, np.int64)

    def score(world):
        world.add_score(int(math.tau) + table[world.tick])

    first = ecs.World(9, 9, systems=[ecs.every(1)(score)])
    first.run(1)
    table[:] = 100
    assert scores(score) == (106, 106)
    monkeypatch.setattr(math, "tau", 7.0)
    assert scores(score) == (107, 107)
    first.run(1)
    assert first.score == 12
