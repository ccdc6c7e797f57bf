"""Worlds and games that a script defines, in processes that `multiprocessing` starts."""

import os
import subprocess
import sys
from multiprocessing import get_all_start_methods
from pathlib import Path

import pytest

import ecs

ROOT = Path(__file__).parents[2]
SCRIPT = """
import multiprocessing, pickle, sys
import cloudpickle
import ecs

class Counter(ecs.Component):
    count: int = 0

@ecs.on_act(Counter)
def count(world, entity):
    world.set(entity, Counter(world.get(entity, Counter).count + 1))

def advance(pickled):
    world = pickle.loads(pickled)
    world.spawn(Counter(100))
    world.run(3)
    return world.digest(), world.get_many(world.query(Counter), Counter).count.tolist()

def build():
    world = ecs.World(9, 9, systems=[count])
    world.spawn(Counter())
    return world

if __name__ == "__main__":
    expected = advance(pickle.dumps(build()))
    with multiprocessing.get_context(sys.argv[1]).Pool(1) as pool:
        for library in (pickle, cloudpickle):
            assert pool.apply(advance, [library.dumps(build())]) == expected
        assert advance(pickle.dumps(pool.apply(build))) == expected
    print(*expected[1])
"""


def component_of(module, points):
    members = {"__module__": module, "__annotations__": {"points": int}}
    return type("Bonus", (ecs.Component,), members)(points)


def test_a_workers_import_of_the_script_declares_the_same_components():
    world = ecs.World(9, 9)
    sent, imported = component_of("__main__", 1), component_of("__mp_main__", 2)
    entities = [world.spawn(sent), world.spawn(imported)]
    assert world.get_many(entities, type(imported)).points.tolist() == [1, 2]
    with pytest.raises(TypeError, match="different names"):
        world.spawn(component_of("another", 3))


@pytest.mark.slow
@pytest.mark.parametrize("start", get_all_start_methods())
def test_a_scripts_world_goes_to_a_worker_and_back(start, tmp_path):
    pytest.importorskip("cloudpickle")
    script = tmp_path / "counting.py"
    script.write_text(SCRIPT, "utf-8")
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    result = subprocess.run([sys.executable, script, start], env=environment, capture_output=True)
    assert result.stdout.split() == [b"3", b"103"], result.stderr.decode()
