"""A user's mistakes: each is stopped, points at its line, and says what to write instead."""

import _thread
import inspect
import math
import random
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ecs
from ecs import Collider, Position, Velocity
from ecs._compile import INTERPRETED, substitutes
from ecs._core import store
from loaders import Entity, Level

compiled_only = pytest.mark.skipif(INTERPRETED, reason="needs the compiler")


class Foe(ecs.Component):
    hp: int = 3


def line_of(function, text):
    lines, first = inspect.getsourcelines(function)
    (offset,) = (index for index, line in enumerate(lines) if text in line)
    return f"test_user_errors.py:{first + offset}: "


def share(total, parts):
    whole = total + 1
    return whole // parts


def flood(depth):
    return flood(depth + 1) + flood(depth + 2) if depth >= 0 else 0


def count_down(depth):
    return count_down(depth - 1) + 1 if depth else 0


def spin(world):
    while world.randint(0, 5) != 6:
        pass


def misbehave(world, foe):
    hp = world.get(foe, Foe).hp
    world.add_score(1)
    if world.tick < 5:
        return
    if hp == 0:
        world.get(foe, Velocity)
    elif hp == 1:
        world.add_score(share(9, hp - 1))
    elif hp == 2:
        world.add_score(flood(0))
    elif hp == 4:
        try:  # noqa: SIM105
            spin(world)
        except Exception:
            pass
    elif hp == 5:
        while True:
            world.spawn()
    elif hp == 6:
        while True:
            world.signal(foe)
    elif hp == 7:
        world.add_score(count_down(world.score * 1000))


def doomed(hp):
    world = ecs.World(9, 9, systems=[ecs.on_act(Foe)(misbehave)])
    world.spawn(Foe(3))
    foe = world.spawn(Foe(hp))
    world.run(1)
    return world, foe


def report(caught):
    return "\n".join([str(caught.value), *caught.value.__notes__])


@compiled_only
def test_an_error_gives_the_failing_line_and_the_entity():
    world, foe = doomed(0)
    with pytest.raises(ecs.MissingComponentError) as caught:
        world.run(9)
    place = line_of(misbehave, "Velocity")
    assert f"{place}in system misbehave at tick 5, for entity {foe}\n" in report(caught)
    assert report(caught).endswith("world.get(foe, Velocity)")


@compiled_only
def test_an_error_in_a_helper_gives_the_line_there():
    with pytest.raises(ZeroDivisionError, match="in its helper share") as caught:
        doomed(1)[0].run(9)
    assert line_of(share, "//") in report(caught)


@pytest.mark.parametrize("thread", ["main", "other"])
def test_a_runaway_recursion_names_its_system(thread):
    world, _ = doomed(2)
    blamed = pytest.raises(RecursionError, match="in system misbehave at tick 5")
    with blamed, ThreadPoolExecutor(1) as pool:
        world.run(9) if thread == "main" else pool.submit(world.run, 9).result()
    assert (world.tick, world.score) == (4, 8)


@compiled_only
def test_a_deep_recursion_with_an_end_is_left_alone():
    world, _ = doomed(7)
    world.run(4)
    assert world.score == 10_010


def test_ctrl_c_stops_an_endless_loop_even_within_a_try():
    world, _ = doomed(4)
    threading.Timer(0.1, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt) as caught:
        world.run(9)
    assert "in system misbehave at tick 5" in report(caught)
    assert (world.tick, world.score) == (4, 8)


@pytest.mark.parametrize(("hp", "what"), [(5, "entities"), (6, "events")])
def test_a_storm_names_its_system_and_goes_back_one_tick(hp, what, monkeypatch):
    monkeypatch.setattr(store, "MAX_ENTITIES", 5000)
    monkeypatch.setattr(store, "_MOST_EVENTS", 5000)
    world, _ = doomed(hp)
    with pytest.raises(OverflowError, match=f"(?s){what}.*in system misbehave at tick 5"):
        world.run(9, keep_events=True)
    assert (world.tick, world.score, len(world.query())) == (4, 8, 2)


def act(world, player, action):
    world.set(player, Foe(action))
    if action == 9:
        spin(world)


def observe(world, player, out):
    hp = world.get(player, Foe).hp
    out[0] = world.noise(0, 10**6, 1)
    out.flat[-1] = world.noise(0, 10**6, 2)
    if hp == 10:
        out[0] = world.randint(0, 9)
    elif hp == 11:
        world.set(player, Foe(3))
    elif hp == 12:
        out.flat[hp - 9] = 7
    elif hp == 13:
        out[0] = out.flat[-3]


DUEL = ecs.Game(
    systems=[ecs.on_act(Foe)(misbehave)],
    setup=lambda world, level: world.spawn(Foe()),
    task=ecs.Task(player=Foe, actions=14, act=act, observe=observe, size=2, ticks=5),
)
FIELD = Level(width=9, height=9, entities=[Entity("stone", 0, 0)])


@pytest.mark.parametrize(
    ("action", "error", "message", "text"),
    [
        (10, RuntimeError, "world.noise", "randint"),
        (11, RuntimeError, "cannot change", "world.set"),
        (12, IndexError, "out of bounds", "= 7"),
        (13, IndexError, "out of bounds", "flat[-3]"),
    ],
)
def test_observe_stays_within_its_row_and_changes_nothing(action, error, message, text):
    with pytest.raises(error, match=message) as caught:
        ecs.Batch(FIELD, 2, game=DUEL).step([3, action])
    assert "in world 1" in report(caught)
    assert INTERPRETED or f"{line_of(observe, text)}in observe at tick 5" in report(caught)


def test_noise_depends_on_seed_tick_and_key_and_leaves_the_world_alone():
    batch = ecs.Batch(FIELD, 3, game=DUEL)
    rows = np.concatenate([batch.observations, batch.step([3] * 3).observations])
    assert len(np.unique(rows)) == 12
    alone = ecs.load(FIELD, seed=2, game=DUEL)
    alone.run(5)
    assert [alone.noise(0, 10**6, key) for key in (1, 2)] == rows[-1].tolist()
    assert alone.digest() == batch.world(2).digest()
    counts = np.bincount([alone.noise(0, 3, key) for key in range(-1000, 1000)])
    assert counts.min() > 430


@pytest.mark.parametrize(
    ("actions", "name"), [([3, 9], "in act"), ([4, 3], "misbehave"), ([3, 4], "misbehave")]
)
@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_an_endless_loop_in_a_batch(actions, name, threads):
    batch = ecs.Batch(FIELD, 2, game=DUEL, threads=threads)
    threading.Timer(0.1, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt) as caught:
        batch.step(actions)
    assert INTERPRETED or name in report(caught)
    batch.reset()
    assert batch.step([3, 3]).rewards.tolist() == [5, 5]


SPEEDS = [1, 2]


def hurt(world, foe):
    state = world.get(foe, Foe)
    state.hp -= 1


def hurt_by_helper(world, foe):
    hurt(world, foe)


def cheat(world, foe):
    world.score = 9


def misspell(world, foe):
    world.add_score(1)
    world.add_score(world.get(foe, Foe).health)


def use_a_list(world, foe):
    world.add_score(SPEEDS[0])


def halve(world, foe):
    hp = world.get(foe, Foe).hp
    world.set(foe, Foe(hp / 2))


def add_text(world, foe):
    world.add_score(foe + "1")


def combine(world, foe):
    world.add_score(math.comb(foe, 2))


@compiled_only
@pytest.mark.parametrize(
    ("function", "where", "text", "advice"),
    [
        (hurt, hurt, "-=", "use world.set(entity, component.replace(hp=...))"),
        (hurt_by_helper, hurt, "-=", "in hurt, a Foe is a copy"),
        (cheat, cheat, "= 9", "use world.add_score"),
        (misspell, misspell, "health", "Foe(hp) has no field 'health'"),
        (use_a_list, use_a_list, "SPEEDS", "make it a tuple"),
        (halve, halve, "/ 2", "divide with //"),
        (add_text, add_text, '"1"', "compiled code has no add(int64, "),
        (combine, combine, "math", "math.comb cannot be used"),
    ],
)
def test_a_refusal_is_short_and_gives_the_line_and_advice(function, where, text, advice):
    with pytest.raises(ecs.SystemCompileError) as caught:
        ecs.World(9, 9, systems=[ecs.on_act(Foe)(function)]).run(1)
    sentence, quoted = str(caught.value).split("\n")
    assert f"{line_of(where, text)}system {function.__name__} cannot" in sentence
    assert advice in sentence
    assert text in quoted


def digits(number):
    count = 0
    while (number := number // 10) > 0:
        count += 1
    return count


def odd(number):
    return number != 0 and even(number - 1)


def even(number):
    return True if number == 0 else odd(number - 1)


def squares(count):
    for number in range(count):
        yield number * number


def modern(world):
    if (foe := world.first(Foe)) != ecs.NO_ENTITY and (hp := world.get(foe, Foe).hp) > 1:
        world.add_score(math.isqrt(hp * 10**17) + digits(hp * 1000) + math.lcm(hp, -4))
    y = 0
    total = (x := world.tick + 1) * x + sum([y for n in range(4) if (y := n * 2) > 2])
    for square in squares(4):
        total += square
    world.add_score(total + y + even(world.tick + 6))


def test_modern_python_compiles():
    compiled, plain = ecs.World(9, 9, systems=[ecs.every(1)(modern)]), ecs.World(9, 9)
    for world in (compiled, plain):
        world.spawn(Foe())
        world.run(1)
    modern(plain)
    assert compiled.score == plain.score


def test_the_integer_root_is_exact():
    draw = random.Random(0)
    roots = [0, 1, 2, math.isqrt(2**63 - 1), *(draw.getrandbits(31) for _ in range(2000))]
    numbers = [max(root * root + step, 0) for root in roots for step in (-1, 0, 1)] + [2**63 - 1]
    assert list(map(substitutes.isqrt, numbers)) == list(map(math.isqrt, numbers))


def breed(world, foe):
    if world.tick % 3 == 0:
        x = world.randint(0, 99) + len(world.in_box(0, 0, 50, 50))
        world.spawn(Foe(), Position(x, 0), Velocity(90, 10), Collider(3, 3))


def test_a_system_run_as_python_does_the_same_among_compiled_ones():
    system, other = ecs.on_act(Foe)(breed), ecs.on_act(Foe)(misbehave)
    worlds = [ecs.World(99, 99, systems=[each, other]) for each in (system, ecs.uncompiled(system))]
    for world in worlds:
        world.spawn(Foe())
        world.spawn_many(Position(np.arange(300) * 9, 900), Collider(4, 4))
        world.run(20)
    assert len(worlds[0].query(Foe)) == 64
    assert worlds[0].digest() == worlds[1].digest()
    with pytest.raises(TypeError, match="above"):
        ecs.uncompiled(breed)


def inspect_foe(world, foe):
    hp = world.get(foe, Foe).hp
    if world.tick == 2:
        breakpoint()
    world.add_score(hp // (3 - world.tick))


def test_a_breakpoint_stops_in_the_system_with_its_variables(monkeypatch):
    seen = []

    def debugger():
        seen.append(sys._getframe(1).f_locals["hp"])
        with pytest.raises(RuntimeError, match="middle of a tick"):
            world.spawn()

    monkeypatch.setattr(sys, "breakpointhook", debugger)
    world = ecs.World(9, 9, systems=[ecs.on_act(Foe)(inspect_foe)])
    world.spawn(Foe(8))
    with pytest.raises(ZeroDivisionError, match="in system inspect_foe at tick 3"):
        world.run(9)
    assert (seen[:1], world.tick, world.score) == ([8], 2, 12)
    assert INTERPRETED or len(seen) == 1
