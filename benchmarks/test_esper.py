"""The esper game of the examples, before and after it hands its collisions over."""

from collections import Counter

import esper
import pytest

from examples import esper_game

ROUNDS = 7
# Marble-frames in a round.
WORK = 30_000
# Long enough for the lattice that the marbles start from to dissolve.
WARM_UP_FRAMES = 60


@pytest.fixture
def empty_esper_world():
    esper.switch_world("benchmark")
    yield
    esper.switch_world("default")
    esper.delete_world("benchmark")


@pytest.mark.usefixtures("empty_esper_world")
@pytest.mark.parametrize("handed_over", [True, False], ids=["after", "before"])
@pytest.mark.parametrize("drawn", [False, True], ids=["not drawn", "drawn"])
@pytest.mark.parametrize("marbles", [100, 1_000, 10_000])
def test_esper_game(benchmark, record_cost, marbles, drawn, handed_over):
    side = esper_game.build(marbles)
    if handed_over:
        esper_game.hand_over(side)
    for _ in range(WARM_UP_FRAMES):
        esper.process()
    frames, counts = WORK // marbles, Counter()

    def play():
        counts["frames"] += frames
        for _ in range(frames):
            esper.process()
            if drawn:
                esper_game.draw(side)

    def count_bump(entity, other):
        counts["bumps"] += 1

    esper.set_handler("bump", count_bump)
    benchmark.group = f"esper game of {marbles:,}" + ", drawn each frame" * drawn
    benchmark.pedantic(play, rounds=ROUNDS)
    engine, setup = ("Centitick", "handed over") if handed_over else ("esper", "its own physics")
    record_cost(benchmark.group, engine, setup, benchmark.stats["median"] * 1e9 / WORK)

    # A game whose marbles had left, or had stopped meeting, would have been timed on another scene.
    places = esper.get_components(esper_game.Place, esper_game.Speed)
    assert all(0 <= place.x < side and 0 <= place.y < side for _, (place, _) in places)
    assert 0.005 < counts["bumps"] / (counts["frames"] * marbles) < 0.05
