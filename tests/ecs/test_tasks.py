"""Each shipped task means what the manual says: its observations are enough to steer by."""

import dataclasses

import numpy as np
import pytest

import ecs
from ecs import Outcome, Position
from ecs.games import breakout, layered, tanks
from ecs.games.layered import Key, Player
from ecs.games.tanks import Agent, Controls, Heading, Shot, Tank
from loaders.bzw import WorldDocument
from loaders.tiled import TmxDocument
from tests.ecs.batch_games import Alone
from tests.ecs.test_platformer import player, thing, tmx

STILL, FIRE = 4, 13


def play(batch, policy, steps):
    totals = np.zeros(len(batch))
    for _ in range(steps):
        totals += batch.step(policy(batch.observations)).rewards
    return totals


def toward(x, y):
    return (np.sign(x) + 1 + 3 * (np.sign(y) + 1)).astype(int)


def test_a_scroller_agent_wins_by_closing_the_gap_and_striking():
    def policy(rows):
        return np.where(rows[:, 8], FIRE, toward(rows[:, 6], rows[:, 7]))

    batch = ecs.Batch("harbour", 1)
    totals = play(batch, policy, 20)
    assert batch.observations[0, 0] == 1
    totals += play(batch, policy, 300)
    assert totals[0] == batch.scores[0] + 100 * (batch.outcomes[0] == Outcome.WON) > 0


def test_a_top_down_agent_collects_the_coin_that_it_is_shown():
    batch = ecs.Batch("courtyard", 1)
    assert play(batch, lambda rows: toward(rows[:, 5], rows[:, 6]), 10)[0] >= 1


def test_a_platformer_agent_sees_the_ground_and_the_danger_that_ends_it():
    batch = ecs.Batch("hills", 1)
    play(batch, lambda rows: [STILL], 10)
    view = batch.observations[0, 9:].reshape(5, 5)
    assert view[:, 2].tolist() == [0, 0, 0, 1, 1]
    assert batch.step([FIRE]).observations[0, 3] < 0
    totals = play(batch, lambda rows: [STILL + 1], 150)
    assert (batch.outcomes[0], totals[0]) == (Outcome.LOST, batch.scores[0] - 10)
    assert batch.observations[0, 9:].min() == -1


@pytest.mark.parametrize("role", [0, 1])
def test_a_layered_action_is_one_key_of_one_player(role):
    batch = ecs.Batch("cellar", 1)
    row = batch.step([5 * role + 2]).observations[0].reshape(2, 13)
    world = batch.world(0)
    facing = {who.role: who.facing for who in (world.get(e, Player) for e in world.query(Player))}
    assert facing == {role: Key.SOUTH, 1 - role: Key.EAST}
    assert row[role, 2:4].tolist() == [0, 1]
    cell = ecs.Point(*world.get(world.query(Player)[role], Position))
    keys = (Key.NORTH, Key.EAST, Key.SOUTH, Key.WEST)
    stops = [not layered.can_enter(world, layered.ahead(cell, key)) for key in keys]
    assert row[role, 6::2].tolist() == stops


def test_the_other_tanks_are_bots_and_their_kills_earn_nothing():
    batch = ecs.Batch("arena", 1, settings={"tanks": 40})
    totals = play(batch, lambda rows: [STILL], 100)
    world = batch.world(0)
    agent, *bots = world.query(Tank)
    assert world.query(Agent).tolist() == [agent]
    assert world.get(agent, Controls) == Controls()
    assert sum(world.get(bot, Tank).kills for bot in bots) > -totals[0] >= 0


def duel(teams):
    """Two tanks face each other in an empty world of 2,000 pixels square."""
    level = WorldDocument("world\nsize 100\nend\n").to_level()
    twin = Alone(level, tanks.GAME.task, 0, settings={"tanks": 2})
    world = twin.world
    world.run(60)
    for tank, team, x, way in zip(world.query(Tank), teams, (100, 300), (1, -1), strict=True):
        record = world.get(tank, Tank).replace(team=team)
        world.set(tank, record, Position(x - 14, 986), Heading(way * 65536, 0))
    return twin


@pytest.mark.parametrize(
    ("teams", "shooter", "score"),
    [((0, 0), 0, 1), ((1, 2), 0, 1), ((1, 1), 0, -1), ((1, 2), 1, -1)],
)
def test_the_agents_score_is_its_kills_less_its_losses(teams, shooter, score):
    twin = duel(teams)
    twin.world.set(twin.player, Agent())
    twin.world.set(twin.world.query(Tank)[shooter], Controls(fire=True))
    twin.world.run(30)
    assert twin.world.score == score


def test_a_tank_sees_from_where_it_stands():
    twin = duel((1, 2))
    world = twin.world
    world.set(world.query(Tank)[1], Controls(fire=True))
    world.run(1)
    world.set(twin.player, Heading(0, -65536))
    row = twin.observe()
    assert row[:6] == pytest.approx([1, 1, 0.05, 0.5, 0, -1])
    assert row[6:9] == pytest.approx([100 / (16 * 28), 1, 1], abs=0.01)
    assert row[9:14] == pytest.approx([1, 0, 0.1, 0, 0])
    assert world.alive(world.first(Shot))
    assert row[14:] == pytest.approx([1, 0, 0.1, 0, -1])


def random_rows(batch, steps):
    """Hold each action for a while, so that the player gets somewhere."""
    actions = np.random.RandomState(5).randint(batch.task.actions, size=(steps // 6, len(batch)))
    rows = [batch.observations]
    rows += [batch.step(row, restart=True).observations for row in actions.repeat(6, axis=0)]
    return np.concatenate(rows)


@pytest.mark.parametrize(
    "name", ["wall", "fortress", "arena", "cellar", "harbour", "hills", "courtyard"]
)
def test_a_shipped_tasks_bounds_hold_and_are_of_use(name):
    batch = ecs.Batch(name, 16, max_steps=500)
    rows, (low, high) = random_rows(batch, 1500), batch.observation_bounds
    assert (low < high).all()
    assert ((low <= rows) & (rows <= high)).all()
    assert np.ptp((rows - low) / (high - low), axis=0)[:5].max() > 0.5
    assert (high - low).max() <= 12


@pytest.mark.parametrize(
    ("rows", "things", "rates"),
    [
        (["   ", "###", "   "], [player(16, 16)], {}),  # It jumps out at the top.
        (["   ", "###"], [player(16, 16)], {"jump": 3000, "speed": 7}),
        (["   ", "###"], [player(16, 16)], {"gravity": 0}),
        ([" H ", " H ", " # "], [player(16, 32)], {"speed": 900, "jump": 10}),
        (["o  ", " # "], [player(16, 16), thing("goal", 900, -70, 8, 8)], {}),  # It falls out.
        (["   ", "###"], [player(-90, 16)], {}),  # It starts outside the fence.
        (["   "] * 3, [player(16, 32), thing("platform", 0, 32, 48, 8, travel_y=-400)], {}),
        (["   "] * 3, [player(16, 32), thing("platform", 0, 32, 48, 8, travel_y=400)], {}),
    ],
)
@pytest.mark.parametrize("game", ["platformer", "topdown"])
def test_the_bounds_follow_a_tiled_map(game, rows, things, rates):
    batch = ecs.Batch(TmxDocument(tmx(rows, *things, game=game, **rates)).to_level(), 16)
    seen, (low, high) = random_rows(batch, 300), batch.observation_bounds
    assert ((low <= seen) & (seen <= high)).all()


@pytest.mark.parametrize(
    "text", ["noWalls\nend", "end\nweapon\npos 300 0 0\nrot 0\ninitdelay 0\ndelay 1\nend"]
)
def test_the_bounds_follow_a_bzflag_world(text):
    level = WorldDocument(f"world\nsize 20\n{text}\n").to_level()
    batch = ecs.Batch(level, 8, settings={"tanks": 1})
    rows, (low, high) = random_rows(batch, 600), batch.observation_bounds
    assert ((low <= rows) & (rows <= high)).all()
    assert np.abs(rows).max() > 2


def bounds_with(**changes):
    task = dataclasses.replace(breakout.GAME.task, **changes)
    low, high = ecs.Batch(
        "wall", 1, game=dataclasses.replace(breakout.GAME, task=task)
    ).observation_bounds
    return list(zip(low.tolist(), high.tolist(), strict=True))


def test_a_task_states_bounds_for_its_own_items_or_for_none():
    assert bounds_with(observation_bounds=[(-2, 3)] * 5)[4:6] == [(-2, 3), (0, 2**31)]
    assert bounds_with(observation_bounds=None)[0] == (-np.inf, np.inf)


def test_a_derived_task_keeps_the_bounds_only_while_it_observes_the_same():
    assert bounds_with(ticks=1)[0] == (0, 1)
    unbounded = -np.inf, np.inf
    assert bounds_with(observe_all=[breakout.Paddle]) == [
        *[unbounded] * 5,
        (0, ecs.MAX_SPEED),
        *[unbounded] * 2,
    ]


@pytest.mark.parametrize(
    ("bounds", "message"),
    [
        ([(0, 1)] * 4, r"pairs of \(low, high\), not of the shape \(4, 2\)"),
        ("wide", "pairs of .* not 'wide'"),
        ([(0, 1)] * 4 + [(2, 1)], "for item 4"),
        ([(np.nan, 1)] * 5, "for item 0"),
    ],
)
def test_wrong_bounds_are_refused(bounds, message):
    with pytest.raises(ValueError, match=message):
        bounds_with(observation_bounds=bounds)
