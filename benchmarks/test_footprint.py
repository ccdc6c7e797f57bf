"""Memory and start-up, each measured in fresh processes."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import pytest

CENTITICK = str(Path(sys.executable).with_name("centitick"))
BODIES = 1_000_000

# Not `ru_maxrss`, which a process inherits from its larger parent.
PEAK_MEMORY = f"""
from ecs.scenes import crowd
def kibibytes(name):
    return int(open("/proc/self/status").read().split(name)[1].split()[0])
crowd(100).run(1)
before = kibibytes("VmRSS:")
crowd({BODIES}).run(200)
print(kibibytes("VmHWM:") - before)
"""

SIX_SYSTEMS = """
import ecs
from ecs import Collider, Outcome, Position, Response, Transient, Velocity

class Ship(ecs.Component):
    lives: int = 3
class Foe(ecs.Component):
    hp: int
class Shot(ecs.Component):
    pass

def toward(start, goal, speed):
    return speed if goal > start else -speed

@ecs.every(40)
def send_foe(world):
    place = Position(world.randint(0, world.width - 8), 0)
    world.spawn(Foe({0}), place, Velocity(0, 50), Collider(8, 8))

@ecs.on_act(Foe)
def chase(world, foe):
    here, ship = world.center(foe), world.center(world.first(Ship))
    world.set(foe, Velocity(toward(here.x, ship.x, 40 + {1}), toward(here.y, ship.y, 50)))

@ecs.every(15)
def shoot(world):
    for ship in world.query(Ship):
        here = world.center(ship)
        if len(world.in_box(here.x - 20, 0, 40, here.y - 9)):
            body = Velocity(0, -400), Collider(2, 2, Response.DIE), Transient(90 + {2})
            world.spawn(Shot(), Position(here.x, here.y - 9), *body)

@ecs.on_hit(Shot)
def wound(world, shot, hit):
    if world.has(hit.other, Foe):
        hp = world.get(hit.other, Foe).hp - {3}
        world.set(hit.other, Foe(hp))
        if hp <= 0:
            world.despawn(hit.other)
            world.add_score(1)

@ecs.on_hit(Ship)
def crash(world, ship, hit):
    if world.has(hit.other, Foe):
        world.despawn(hit.other)
        world.set(ship, Ship(world.get(ship, Ship).lives - {4}))

@ecs.every(1)
def judge(world):
    if world.get(world.first(Ship), Ship).lives < {5}:
        world.finish(Outcome.LOST)

world = ecs.World(320, 240, systems=[send_foe, chase, shoot, wound, crash, judge])
world.spawn(Ship(), Position(150, 220), Velocity(0, 0), Collider(10, 10))
world.run(1)
"""


def _seconds(*command, **environment):
    started = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)
    return time.perf_counter() - started


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's /proc")
def test_peak_memory(note):
    # A compile's own peak would hide part of the world's.
    _seconds(CENTITICK, "bench", "--bodies", "1", "--ticks", "1")
    kibibytes = int(subprocess.check_output([sys.executable, "-c", PEAK_MEMORY]))
    per_body = kibibytes * 1024 / BODIES
    note(f"peak resident memory of a crowd of {BODIES:,}: {per_body:.0f} bytes a body")
    assert 50 < per_body <= 256


def _import_numba():
    return _seconds(sys.executable, "-c", "import numba")


@pytest.mark.parametrize("level", ["fortress", "arena"])
def test_a_cold_start(note, tmp_path, level):
    turns = [
        (_seconds(CENTITICK, "run", level, NUMBA_CACHE_DIR=f"{tmp_path}/{turn}"), _import_numba())
        for turn in range(3)
    ]
    cold, numba = map(statistics.median, zip(*turns, strict=True))
    note(f"first `centitick run {level}`: {cold:.1f} s, {cold / numba:.0f}x `import numba`")
    assert any(tmp_path.iterdir())


def test_a_warm_start(note, tmp_path):
    cache = {"NUMBA_CACHE_DIR": str(tmp_path)}
    filling = _seconds(CENTITICK, "compile", **cache)
    turns = [(_seconds(CENTITICK, "run", "fortress", **cache), _import_numba()) for _ in range(9)]
    warm, numba = map(statistics.median, zip(*turns, strict=True))
    size = sum(file.stat().st_size for file in tmp_path.rglob("*"))
    note(f"`centitick compile`: {filling:.0f} s, {size / 1e6:.0f} MB")
    note(f"later starts: {warm:.2f} s, {warm / numba:.1f}x `import numba` ({numba:.2f} s)")
    assert warm < filling


def test_specialising(note, tmp_path):
    cache, costs = {"NUMBA_CACHE_DIR": str(tmp_path)}, {}
    for level in ("fortress", "cellar", "courtyard", "hills", "harbour", "arena"):
        scripts = [f"import ecs; ecs.Batch({level!r}, 1, specialise={n})" for n in (False, True)]
        _seconds(sys.executable, "-c", scripts[0], **cache)
        general, cold, warm = (
            _seconds(sys.executable, "-c", scripts[n], **cache) for n in (0, 1, 1)
        )
        costs[level] = cold - general
        note(
            f"specialising {level}: {costs[level]:.1f} s, {costs[level] / _import_numba():.0f}x "
            f"`import numba`; later starts take {warm / general:.2f}x as long as without"
        )
    assert min(costs.values()) > 0


def test_the_edit_loop(note, tmp_path):
    """Each of six systems in turn has a constant changed."""
    script, cache = tmp_path / "game.py", {"NUMBA_CACHE_DIR": str(tmp_path)}

    def start(constants, comment=""):
        script.write_text(comment + SIX_SYSTEMS.format(*constants))
        return _seconds(sys.executable, str(script), **cache)

    constants, ratios, commented = [1] * 6, [], []
    start(constants)
    for system in range(6):
        turns = []
        for value in (2, 3, 4):
            warm, constants[system] = start(constants), value
            turns.append(start(constants) / warm)
        ratios.append(statistics.median(turns))
        commented.append(start(constants, "# A comment.\n" * (system + 1)) / warm)
    note(f"after an edit: {min(ratios):.2f}x to {max(ratios):.2f}x a warm start ({warm:.2f} s)")
    note(f"after a new comment: {statistics.median(commented):.2f}x")
    assert min(ratios) > 1
