import dataclasses

import pytest

import ecs
import loaders
from ecs import Collider, Outcome, Position, Response, Velocity
from ecs.games.breakout import Ball, Brick, Paddle, steer
from loaders import Box, Entity, Level, Location


def only(world, component):
    (entity,) = world.query(component)
    return entity


class TestLoad:
    def test_properties_become_components(self):
        properties = {"acceleration": [0, 2], "terminal": 9, "response": "Stop", "period": 3}
        properties |= {"layer": 2, "mask": 4, "one_way": True, "transient": 8}
        entities = [
            Entity("a", 1, 2, Box(3, 4), properties),
            Entity("b", 5, 6, Box(1, 1), {"solid": False}),
        ]
        world = ecs.load(Level(width=9, height=9, entities=entities))
        first, second = map(world.components, world.query())
        assert first == [
            Position(1, 2),
            Velocity(0, 0),
            ecs.Acceleration(0, 2, 9),
            Collider(3, 4, Response.STOP, layer=2, mask=4, one_way=True),
            ecs.Period(3),
            ecs.Transient(8),
        ]
        assert second == [Position(5, 6)]

    def test_entities_take_slots_in_the_level_order(self):
        level = loaders.load("fortress")
        world = ecs.load(level)
        assert [world.get(e, Position) for e in world.query()] == [
            (e.x, e.y) for e in level.entities
        ]

    @pytest.mark.parametrize(
        ("properties", "message"),
        [
            ({"velocity": [1.5, 0]}, "two integers"),
            ({"velocity": [10**7, 0]}, "Velocity.x must be from"),
            ({"response": "bonce"}, "one of slide"),
            ({"sensor": "yes"}, "true or false"),
            ({"period": True}, "an integer"),
            ({"hit_points": "3"}, "Brick.hit_points must be an integer"),
            ({"hit_points": [3, 4]}, "one number"),
        ],
    )
    def test_a_bad_property_is_reported_with_its_line(self, properties, message):
        brick = Entity("brick", 0, 0, Box(1, 1), properties, location=Location("my.json", 7, 3))
        with pytest.raises(loaders.LevelError, match=rf"my\.json:7:3: brick: .*{message}"):
            ecs.load(Level(width=9, height=9, game="breakout", entities=[brick]))

    def test_a_file_can_name_only_a_registered_game(self):
        level = Level(width=9, height=9, game="ecs.games.breakout:GAME")
        with pytest.raises(loaders.LevelError, match="no game is registered"):
            ecs.load(level)
        ecs.register_game("scoring", ecs.Game(setup=lambda world, level: world.add_score(5)))
        assert ecs.load(dataclasses.replace(level, game="scoring")).score == 5
        with pytest.raises(ValueError, match="registered already"):
            ecs.register_game("scoring", ecs.Game())


class TestBreakout:
    @pytest.mark.parametrize("name", ["wall", "fortress"])
    def test_the_autopilot_wins(self, name):
        world = ecs.load(name, seed=3)
        hit_points = world.get_many(world.query(Brick), Brick).hit_points.sum()
        world.run(100_000)
        assert (world.outcome, world.score, len(world.query(Brick))) == (Outcome.WON, hit_points, 0)

    def test_the_autopilot_clears_the_vanilla_board(self, corpus):
        for seed in range(20):
            world = ecs.load(corpus / "brd" / "vanilla.brd", seed=seed)
            world.run(100_000)
            assert world.outcome == Outcome.WON

    def test_the_floor_kills_when_the_paddle_hides(self):
        world = ecs.load("wall", autopilot=False)
        paddle = only(world, Paddle)
        steer(world, paddle, -1)
        world.run(100_000)
        assert (world.outcome, len(world.query(Ball))) == (Outcome.LOST, 0)
        assert world.get(paddle, Position).x == 0

    def test_the_launch_follows_the_seed(self):
        worlds = [ecs.load("wall", seed=seed) for seed in range(100)]
        launches = {world.get(only(world, Ball), Velocity) for world in worlds}
        assert len(launches) == 8
        assert all(y < 0 and 298**2 < x * x + y * y <= 300**2 for x, y in launches)

    @pytest.mark.parametrize(
        ("offset", "expected"), [(-8, (-259, -150)), (26, (77, -289)), (58, (259, -150))]
    )
    def test_the_paddle_steers_the_ball(self, offset, expected):
        world = ecs.load("wall", autopilot=False)
        ball, paddle = only(world, Ball), world.bounds(only(world, Paddle))
        world.set(ball, Position(paddle.x + offset, paddle.y - 10), Velocity(0, 100))
        world.run(1)
        assert world.get(ball, Velocity) == expected
