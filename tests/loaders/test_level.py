import pickle
import subprocess
import sys
from dataclasses import FrozenInstanceError, replace
from pathlib import Path

import pytest

import loaders
from loaders import Box, Entity, Level, LevelError, Location, Problem

PLACE = Location("a.brd", 3, 7)


def test_kinds_are_counted():
    entities = [Entity("rock", 0, 0), Entity("bat", 1, 1, Box(2, 2)), Entity("rock", 5, 0)]
    assert Level(width=9, height=9, entities=entities).kinds() == {"rock": 2, "bat": 1}


def test_places_and_warnings_are_not_compared():
    level = Level(width=9, height=9, entities=(Entity("rock", 0, 0),))
    entities = (Entity("rock", 0, 0, location=PLACE),)
    assert (
        replace(level, entities=entities, location=PLACE, warnings=(Problem(PLACE, "x"),)) == level
    )
    assert replace(level, entities=(Entity("rock", 0, 0, None, {"solid": False}),)) != level


def test_levels_are_frozen_and_pickle(sample):
    level = loaders.load(sample)
    copy = pickle.loads(pickle.dumps(level))
    assert (copy, hash(copy)) == (level, hash(level))
    assert copy.entities[-1].location == level.entities[-1].location
    with pytest.raises(FrozenInstanceError):
        level.width = 1


def test_errors_and_problems_start_with_their_place():
    assert str(Problem(PLACE, "odd")) == str(LevelError(PLACE, "odd")) == "a.brd:3:7: odd"
    error = pickle.loads(pickle.dumps(LevelError(PLACE, "bad", "fix it")))
    assert isinstance(error, ValueError)
    assert str(error) == "a.brd:3:7: bad; fix it"
    assert (error.file, error.line, error.column) == ("a.brd", 3, 7)
    assert (error.message, error.remedy) == ("bad", "fix it")


def test_loading_imports_nothing_heavy():
    script = (
        "import sys, loaders; [loaders.load(name) for name in loaders.bundled()];"
        "print(sorted({'ecs', 'numba', 'numpy'} & set(sys.modules)))"
    )
    root = Path(loaders.__file__).parents[1]
    assert subprocess.check_output([sys.executable, "-c", script], cwd=root).strip() == b"[]"
