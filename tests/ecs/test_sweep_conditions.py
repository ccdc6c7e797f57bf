"""A sweep's conditions are equal only if its games are."""

import collections
import dataclasses
import datetime
import decimal
import enum
import fractions
import functools
import operator
import os
import pathlib
import pickle
import re
import subprocess
import sys
import threading
import types

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as numpy_st

import ecs
from ecs import sweep
from ecs.sweep._conditions import Hasher


class Colour(enum.Enum):
    RED, BLUE = 1, 2


class Fuel(ecs.Component):
    litres: int


@dataclasses.dataclass
class Plain:
    value: object


@dataclasses.dataclass(slots=True)
class Slotted:
    value: object


class Secretive(Plain):
    """Tells pickle nothing of its value."""

    def __getstate__(self):
        return None


def in_closure(value):
    return lambda: value


def in_default(value):
    return lambda given=value: given


def in_keyword_default(value):
    return lambda *, given=value: given


def in_global(value):
    return eval("lambda: [VALUE for _ in 'x']", {"VALUE": value})


def in_module(value):
    module = types.ModuleType("tuning")
    module.VALUE = value
    return eval("lambda: tuning.VALUE", {"tuning": module})


def in_class(value):
    return type("Tuning", (), {"VALUE": value})


def in_object_array(value):
    array = np.empty(1, object)
    array[0] = value
    return array


HOLDERS = [
    in_closure,
    in_default,
    in_keyword_default,
    in_global,
    in_module,
    in_class,
    in_object_array,
    Plain,
    Slotted,
    Secretive,
    operator.itemgetter,
    lambda value: (1, value),
    lambda value: [value],
    lambda value: {"key": value},
    lambda value: slice(None, value),
    lambda value: collections.deque([value]),
    lambda value: collections.defaultdict(in_closure(value)),
    lambda value: types.SimpleNamespace(value=value),
    lambda value: types.MappingProxyType({"key": value}),
    lambda value: functools.partial(print, value),
    lambda value: functools.cache(in_closure(value)),
    lambda value: in_class(value)(),
    lambda value: Plain(value).__eq__,
    lambda value: [value].pop,
]
SMALL = st.integers(-2, 2)
# No two of these that are unlike have the same `repr`, which makes that the judge.
VALUES = st.one_of(
    st.sampled_from([None, ..., True, False, int, float, min, max, np.sin, np.cos, *Colour]),
    st.integers(),
    st.floats(allow_nan=False),
    st.complex_numbers(allow_nan=False),
    st.text(max_size=3),
    st.binary(max_size=3),
    st.binary(max_size=3).map(bytearray),
    st.builds(slice, st.none() | SMALL, st.none() | SMALL),
    st.builds(range, SMALL, SMALL),
    st.builds(fractions.Fraction, SMALL, st.integers(1, 3)),
    st.builds(decimal.Decimal, SMALL),
    st.builds(datetime.timedelta, SMALL),
    st.builds(Fuel, SMALL),
    st.builds(pathlib.PurePosixPath, st.sampled_from("ab")),
    st.builds(re.compile, st.sampled_from("ab")),
    st.builds(np.int8, SMALL),
    st.frozensets(st.integers(0, 7), max_size=3),
    numpy_st.arrays(st.sampled_from("bhl"), numpy_st.array_shapes(max_side=2), elements=SMALL),
)


def hashed(value):
    hasher = Hasher()
    return hasher.hash(value), hasher.unknown


def held(value, holders):
    return functools.reduce(lambda inner, holder: holder(inner), holders, value)


@pytest.mark.parametrize("holder", HOLDERS)
@settings(max_examples=25)
@given(VALUES, VALUES, st.lists(st.sampled_from(HOLDERS), max_size=2))
def test_values_hash_alike_only_if_they_are_alike(holder, first, second, inner):
    one, again, other = (hashed(held(each, [*inner, holder])) for each in (first, first, second))
    assert one == again
    assert one[1] is None
    assert (one == other) == (repr(first) == repr(second))


@given(VALUES)
def test_a_copy_hashes_alike(value):
    assert hashed(pickle.loads(pickle.dumps(value))) == hashed(value)


UNKNOWN = [threading.Lock, lambda: (each for each in "ab"), lambda: memoryview(b"a"), lambda: eval]


@given(st.sampled_from(UNKNOWN), st.lists(st.sampled_from(HOLDERS), max_size=3))
def test_a_value_that_cannot_be_taken_apart_is_reported_wherever_it_lies(make, holders):
    assert "cannot be compared" in hashed(held(make(), holders))[1]


def defined(source):
    exec(source, scope := {"__name__": "game"})
    return scope["rule"]


@pytest.mark.parametrize(
    ("source", "old", "new"),
    [
        ("def rule(table): return table[:2]", "[:2]", "[2:]"),
        ("def rule(): return 1", "1", "1.0"),
        ("def rule(a, b): return a - b", "a - b", "b - a"),
        ("def rule(a): return a in {'x', 'y'}", "y", "z"),
        ("def rule(): return lambda: lambda: 1", "1", "2"),
        ("def helper(): return 1\ndef rule(): return helper()", "1", "2"),
        ("def rule(n): return n and rule(n - 1)", "1", "2"),
        ("from math import sin as wave\ndef rule(): return wave(1)", "sin", "cos"),
        (
            "class A:\n def f(self): return 1\nclass B(A): pass\ndef rule(): return B().f()",
            "1",
            "2",
        ),
        ("import enum\nclass E(enum.IntEnum): A = 1\ndef rule(): return E.A", "1", "2"),
        ("import ecs\nclass C(ecs.Component): a: int = 1\ndef rule(): return C()", "1", "2"),
        ("import numba\n@numba.njit\ndef helper(): return 1\ndef rule(): helper()", "1", "2"),
        ("import numpy\nT = numpy.arange(9999)\nT[5000] = 1\ndef rule(): return T", "= 1", "= 2"),
    ],
)
def test_an_edit_counts_but_a_comment_does_not(source, old, new):
    original = hashed(defined(source))
    assert original[1] is None
    assert hashed(defined(f"# A comment.\n\n{source}")) == original
    assert hashed(defined(source.replace(old, new))) != original


def slicing(part):
    def setup(world, level):
        # The draw has it run for each seed, and seed 0 must not be what tells two of these apart.
        world.add_score(world.randint(0, 9) * sum([0, 0, 0, 0][part]))

    return ecs.Game(setup=setup)


def test_rows_of_a_setup_with_another_slice_are_refused(tmp_path):
    def fill(part):
        game = slicing(part)
        return list(sweep.run(["pinball"], [0], ticks=0, game=game, output=tmp_path / "rows.csv"))

    assert fill(slice(2)) == fill(slice(2))
    with pytest.raises(sweep.SweepError, match="another game"):
        fill(slice(2, None))


def test_rows_of_a_game_with_an_unknown_value_are_run_again_to_resume(tmp_path, caplog):
    lock, path = threading.Lock(), tmp_path / "rows.csv"
    game = ecs.Game(start=lambda world: world.add_score(int(lock.locked())))

    def fill(seeds, output=path):
        return list(sweep.run(["pinball"], seeds, ticks=0, game=game, output=output))

    [first], [second] = fill([0]), fill([0], None)
    assert first.digest == second.digest
    assert first.conditions != second.conditions
    assert fill([0, 1]) == sweep.read(path)
    assert "again to check them: the game uses `lock` in `<lambda>`" in caplog.text
    with lock, pytest.raises(sweep.SweepError, match=r"csv:2: .*seed 0 of 'pinball' now ends"):
        fill([2])


SHIPPED = """
import ecs, loaders
from ecs._internals import level_and_game, set_up
from ecs.sweep._conditions import conditions_of
for name in loaders.bundled():
    level, rules = level_and_game(name, None, {})
    found = conditions_of(set_up(level, rules, 0, True, {}), rules, {}, 9, set_up_once=False)
    assert not found.unknown, found.unknown
    print(found.text)
"""


def test_the_shipped_games_have_the_same_conditions_in_another_process(capsys):
    # This process may have compiled and run them, and the other has not.
    environment = os.environ | {"PYTHONHASHSEED": "1"}
    printed = subprocess.check_output([sys.executable, "-c", SHIPPED], env=environment, text=True)
    exec(SHIPPED, {})
    assert printed == capsys.readouterr().out
