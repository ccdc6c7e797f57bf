"""How the solver fares on our own levels, and on every real map that has a player and a goal.

    CENTITICK_CORPUS=FOLDER pytest benchmarks/test_solve.py

CENTITICK_SOLVE_SECONDS is the time limit for each real map, 5 by default.
"""

import os
from collections import Counter
from pathlib import Path

import pytest

import loaders
from ecs.solve import solve
from tests.ecs.solve_levels import WINNABLE

SEEDS = range(3)
MAP_FOLDERS = ("tiled", "games", "art", "ldtk")
MAP_SUFFIXES = (".tmx", ".tmj", ".json", ".xml", ".ldtk")


@pytest.fixture
def real_levels():
    if not (folder := os.environ.get("CENTITICK_CORPUS")):
        pytest.skip("set CENTITICK_CORPUS to a folder of real level files")
    return Path(folder)


def line_for(name, verdict):
    result = "won" if verdict.won else "impossible" if verdict.impossible else "no win found"
    missed = ", ".join(f"{n} {kind}" for kind, n in Counter(e.kind for e in verdict.missed).items())
    work = f"{verdict.seconds:6.2f} s {verdict.states:8,} states"
    return f"  {name[-64:]:<64} {result:<12} {work}  {missed and 'missed '}{missed}"


@pytest.mark.parametrize(
    "level",
    ["hills", "courtyard", "ramparts", "crypt", *WINNABLE],
    ids=lambda level: getattr(level, "__name__", level),
)
def test_our_levels(level, note):
    name, source = (level, level) if isinstance(level, str) else (level.__name__, level())
    verdicts = [solve(source, seconds=180, seed=seed) for seed in SEEDS]
    seconds = sorted(each.seconds for each in verdicts)
    spread = f"{seconds[len(SEEDS) // 2]:.2f} s, and at most {seconds[-1]:.2f} s"
    note(f"solve {name}: the median of {len(SEEDS)} seeds is {spread}")
    assert all(each.won for each in verdicts)


def maps_in(folder):
    """Yield each level that loads. The others are tilesets, templates and maps that are refused."""
    for path in sorted(each for each in folder.rglob("*") if each.suffix in MAP_SUFFIXES):
        try:
            levels = {source: loaders.load(source) for source in loaders.list_levels(path)}
        except loaders.LevelError:
            continue
        yield from levels.items()


def test_real_maps(real_levels, note):
    seconds, totals = float(os.environ.get("CENTITICK_SOLVE_SECONDS", 5)), Counter()
    note(f"solve, for up to {seconds:g} s on each real map with a player, and a goal or coins:")
    for source, level in (each for name in MAP_FOLDERS for each in maps_in(real_levels / name)):
        kinds = level.kinds()
        totals["loaded"] += 1
        if "player" in kinds and (aim := next((k for k in ("goal", "coin") if k in kinds), None)):
            verdict = solve(level, seconds=seconds)
            totals[f"{aim} maps"] += 1
            totals[f"{aim} maps won"] += verdict.won
            note(line_for(os.path.relpath(source, real_levels), verdict))
    note("  " + ", ".join(f"{count} {name}" for name, count in totals.items()))
    assert totals["goal maps won"]


def test_real_puzzles(real_levels, note):
    note("solve, on each real layered puzzle with a player:")
    levels = {each.name: loaders.load(each) for each in sorted((real_levels / "layered").iterdir())}
    verdicts = {name: solve(each) for name, each in levels.items() if "player" in each.kinds()}
    for name, verdict in verdicts.items():
        note(line_for(name, verdict))
    assert verdicts
    assert all(each.won or each.impossible for each in verdicts.values())
