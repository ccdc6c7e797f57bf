"""Prints what the benchmarks are for: ratios to peers that were timed in the same run."""

import gc
import statistics
import time
from collections import defaultdict

import pytest

_PEERS = ("pymunk", "Box2D")
_costs = defaultdict(lambda: defaultdict(dict))
_notes = []


@pytest.fixture
def record_cost():
    """Record one set-up's nanoseconds per body per tick."""

    def record(scene, engine, setup, nanoseconds):
        _costs[scene][engine][setup] = nanoseconds

    return record


@pytest.fixture
def race(benchmark, record_cost):
    """Time set-ups in turns, so that a busy moment of the machine falls on all alike.

    `runners` maps each engine and set-up to its function of ticks, and its ticks in a round.
    """

    def run_race(scene, bodies, runners, rounds=9):
        peers = dict(runners)
        ours, our_ticks = peers.pop(("Centitick", ""))
        seconds = {entrant: [] for entrant in runners}

        def run_peers():
            for entrant, (run, ticks) in peers.items():
                started = time.perf_counter()
                run(ticks)
                seconds[entrant].append((time.perf_counter() - started) / ticks)

        benchmark.group = scene
        # No engine should pay for collecting among the others' objects.
        gc.freeze()
        benchmark.pedantic(lambda: ours(our_ticks), setup=run_peers, rounds=rounds)
        gc.unfreeze()
        seconds["Centitick", ""].append(benchmark.stats["median"] / our_ticks)
        for entrant, each in seconds.items():
            record_cost(scene, *entrant, statistics.median(each) * 1e9 / bodies)

    return run_race


@pytest.fixture
def note():
    """Add a line to the summary."""
    return _notes.append


def _scene_lines(scene, engines):
    best = {
        engine: min(setups.items(), key=lambda item: item[1]) for engine, setups in engines.items()
    }
    ours = best["Centitick"][1] if "Centitick" in best else None
    yield f"{scene}: nanoseconds per body per tick, in each engine's best set-up"
    for engine, (setup, cost) in best.items():
        ratio = f"{cost / ours:7.1f}x" if ours else ""
        yield f"  {engine:<19}{cost:9.1f} {ratio}  {setup}"
    if ours and all(peer in best for peer in _PEERS):
        fastest = min(_best(engines[peer]) for peer in _PEERS)
        yield f"  => {fastest / ours:.1f}x the faster of pymunk and Box2D"


def pytest_addoption(parser):
    parser.addoption("--plot", metavar="FILE", help="draw the scenes, and other plots beside FILE")


def _best(setups):
    return min(setups.values())


def _plot(path):
    from matplotlib import pyplot

    scenes = [scene for scene in _costs if {"Centitick", *_PEERS} <= _costs[scene].keys()]
    # A run of only the other benchmarks must not replace the picture with an empty one.
    if not scenes:
        return
    figure, axes = pyplot.subplots(figsize=(8, 0.38 * len(scenes) + 1), layout="constrained")
    for engine, marker in zip(("Centitick", *_PEERS), "os^", strict=True):
        costs = [_best(_costs[scene][engine]) for scene in scenes]
        axes.plot(costs, scenes, marker, label=engine)
    axes.set(xscale="log", xlabel="nanoseconds per body per tick (less is faster)")
    axes.invert_yaxis()
    axes.grid(alpha=0.3)
    figure.legend(loc="outside upper right", ncols=3, frameon=False)
    figure.savefig(path, dpi=90)


def pytest_terminal_summary(terminalreporter, config):
    if config.getoption("--plot"):
        _plot(config.getoption("--plot"))
    terminalreporter.section("ratios")
    for scene, engines in _costs.items():
        for line in _scene_lines(scene, engines):
            terminalreporter.line(line)
    for line in _notes:
        terminalreporter.line(line)
