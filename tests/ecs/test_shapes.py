"""Polygons, segments and tile grids in scenes with known answers."""

import itertools
import math

import numpy as np
import pytest

import ecs
import loaders
from ecs import Acceleration, Collider, Position, Response, Velocity
from loaders import Box, Piece, Polygon, TileGrid

BLOCK = [Piece(0, 0, Box(16, 16))]
UP = Polygon([(0, 16), (16, 0), (16, 16)])
DOWN = Polygon([(0, 0), (16, 16), (0, 16)])
TILES = {
    " ": [],
    "#": BLOCK,
    "/": [Piece(0, 0, UP)],
    "\\": [Piece(0, 0, DOWN)],
    "a": [Piece(0, 8, Polygon([(0, 8), (16, 0), (16, 8)]))],
    "b": [Piece(0, 0, Polygon([(0, 8), (16, 0), (16, 16), (0, 16)]))],
}
HILL = ["      /#\\      ", "    ab###\\     ", "   /######\\    ", "###############"]


def place(world, points, **options):
    left, top = map(min, zip(*points, strict=True))
    shape = Polygon([(x - left, y - top) for x, y in points])
    return world.spawn(Position(left, top), world.collider_for(shape, **options))


def grid_of(rows):
    return TileGrid(
        [[list(TILES).index(cell) for cell in row] for row in rows], 16, 16, TILES.values()
    )


def as_one_grid(world, rows):
    world.spawn(Position(0, 0), world.collider_for(grid_of(rows)))


def as_many_entities(world, rows):
    for y, row in enumerate(rows):
        for x, cell in enumerate(row):
            for piece in TILES[cell]:
                world.spawn(Position(16 * x, 16 * y + piece.y), world.collider_for(piece.shape))


def fence(world, corners):
    for side in itertools.pairwise([*corners, corners[0]]):
        place(world, side)


def walker(world, x, y, speed):
    return world.spawn(Position(x, y), Velocity(speed, 0), Acceleration(0, 50), Collider(12, 16))


@pytest.fixture
def world():
    return ecs.World(640, 480)


@pytest.fixture(params=[as_one_grid, as_many_entities])
def lay(request):
    return request.param


class TestBouncing:
    def test_a_slant_turns_the_velocity_and_the_rest_of_the_walk(self, world):
        wall = place(world, [(0, 40), (40, 0)])
        ball = world.spawn(Position(8, 18), Velocity(2000, 0), Collider(2, 2, Response.BOUNCE))
        world.run(1, keep_events=True)
        assert world.events() == [(1, ecs.EventKind.HIT, ball, wall, 18, 18, -1, -1)]
        assert (world.get(ball, Position), world.get(ball, Velocity)) == ((18, 9), (0, -2000))

    @pytest.mark.slow
    def test_speed_does_not_drift_over_a_million_bounces(self, world):
        corners = [(0, 7), (19, 0), (31, 13), (22, 29), (3, 24)]
        fence(world, corners)
        ball = world.spawn(Position(14, 14), Velocity(913, -407), Collider(3, 3, Response.BOUNCE))
        while world.event_counts()["hit"] < 1_000_000:
            world.run(50_000)
            assert round(math.hypot(*world.get(ball, Velocity))) == 1000
            assert world.in_box(*world.bounds(ball)).tolist() == [ball]
            assert all(0 < part < 29 for part in world.get(ball, Position))

    def test_a_glancing_ball_is_not_caught(self, world):
        place(world, [(0, 20), (20_000, 0)])
        ball = world.spawn(Position(0, 17), Velocity(100, 0), Collider(2, 2, Response.BOUNCE))
        world.run(5000)
        assert world.get(ball, Position).x > 4990
        assert world.event_counts()["hit"] == 1

    @pytest.mark.parametrize("gravity", [3, 50, 217])
    def test_a_dropped_ball_never_gains_height(self, world, gravity):
        fence(world, [(0, -500), (0, 60), (70, 130), (90, 130), (200, 70), (200, -500)])
        falling = Velocity(0, 0), Acceleration(0, gravity), Collider(4, 4, Response.BOUNCE)
        world.spawn(Position(20, 0), *falling)
        world.spawn(Position(-10, -600), Collider(300, 600, sensor=True))
        world.run(100_000)
        counts = world.event_counts()
        # The sensor covers the tops of the fence, which are its only contacts.
        assert (counts["enter"], counts["exit"]) == (3, 0)
        assert counts["hit"] > 100

    def test_a_ball_at_rest_on_a_slope_rolls_down(self, world):
        place(world, [(0, 0), (100, 100), (0, 100)])
        falling = Velocity(0, 0), Acceleration(0, 50), Collider(4, 4, Response.BOUNCE)
        ball = world.spawn(Position(10, 6), *falling)
        world.run(200)
        assert world.get(ball, Position).x > 100


class TestSliding:
    @pytest.mark.parametrize("speed", [30, 150, 700, -30, -150, -700])
    def test_a_walker_crosses_a_hill_at_full_speed_and_always_grounded(self, world, lay, speed):
        lay(world, HILL)
        start, ticks = 8 if speed > 0 else 218, 21_000 // abs(speed)
        body, heights = walker(world, start, 32, speed), set()
        for _ in range(ticks):
            world.run()
            assert world.grounded(body)
            assert world.in_box(*world.bounds(body)).tolist() == [body]
            heights.add(world.get(body, Position).y)
        assert world.get(body, Position) == (start + ticks * speed // 100, 32)
        assert min(heights) == -16

    def test_a_body_stands_still_on_45_degrees(self, world):
        place(world, [(0, 100), (100, 0), (100, 100)])
        body = walker(world, 38, 0, 0)
        world.run(200)
        assert world.get(body, Position) == (38, 34)
        assert world.grounded(body)

    def test_a_steep_slant_cannot_be_climbed_or_stood_on(self, world):
        world.spawn(Position(-100, 100), Collider(300, 10))
        place(world, [(0, 100), (90, 0), (90, 100)])
        body = walker(world, 33, 34, 0)
        assert not world.grounded(body)
        for _ in range(200):
            world.set(body, world.get(body, Velocity).replace(x=300))
            world.run()
        assert world.get(body, Position) == (-12, 84)
        assert world.grounded(body)

    def test_without_gravity_either_axis_follows_45_degrees(self, world):
        place(world, [(0, 100), (100, 0), (100, 100)])
        body = world.spawn(Position(46, 46), Velocity(0, 100), Collider(4, 4))
        world.run(20)
        assert world.get(body, Position) == (26, 66)

    def test_a_one_way_slope_is_walked_up_and_jumped_through(self, world):
        place(world, [(0, 100), (100, 50)], one_way=True)
        climber = walker(world, -2, 79, 100)
        jumper = world.spawn(Position(80, 90), Velocity(0, -100), Collider(2, 2))
        world.run(40)
        assert (world.get(climber, Position), world.get(jumper, Position)) == ((38, 59), (80, 50))


@pytest.mark.parametrize("points", [[(20, -9), (20, 9)], [(19, -9), (21, 9)]])
@pytest.mark.parametrize(("start", "speed", "end"), [(0, 5000, 19), (40, -5000, 21)])
def test_a_single_pixel_does_not_tunnel_through_a_segment(world, points, start, speed, end):
    place(world, points)
    body = world.spawn(Position(start, 0), Velocity(speed, 0), Collider(1, 1, Response.STOP))
    world.run()
    upright = points[0][0] == points[1][0]
    assert world.get(body, Position).x == end - (upright and speed < 0)


def test_a_floor_of_tiles_has_no_seams(world, lay):
    lay(world, [" " * 10, " " * 10, "#" * 10])
    body = walker(world, 0, 16, 150)
    world.run(80, keep_events=True)
    assert world.get(body, Position) == (120, 16)
    assert {event[-2:] for event in world.events()} == {(0, -1)}


def test_a_body_inside_one_tile_is_blocked_by_the_next(world):
    as_one_grid(world, ["##"])
    body = world.spawn(Position(2, 2), Velocity(500, 0), Collider(4, 4))
    world.run(10)
    assert world.get(body, Position) == (12, 2)


class TestQueries:
    def test_a_ray_cannot_slip_between_diagonal_tiles(self, world, lay):
        lay(world, [" #", "# "])
        assert world.raycast(8, 8, 24, 24)[1:3] == (16, 16)

    def test_a_ray_gives_the_slants_normal(self, world):
        ramp = place(world, [(0, 100), (200, 0), (200, 100)])
        assert world.raycast(50, 0, 50, 200) == (ramp, 50, 75, -1, -2, 75)
        assert world.raycast(0, 0, 100, 40) is None

    def test_a_ray_at_a_seam_gives_the_floors_normal(self, world):
        as_one_grid(world, ["  ", "##"])
        assert world.raycast(0, 0, 30, 30)[1:5] == (16, 16, 0, -1)

    def test_points_and_sensors_go_by_the_shape(self, world):
        zone = world.spawn(Position(0, 0), world.collider_for(UP, sensor=True))
        assert (world.at_point(7, 7).tolist(), world.at_point(8, 7).tolist()) == ([], [zone])
        world.spawn(Position(-10, 0), Velocity(100, 0), Collider(4, 4))
        world.run(40, keep_events=True)
        assert [(event.kind.name, event.x) for event in world.events()] == [
            ("ENTER", 9),
            ("EXIT", 16),
        ]


class TestState:
    def test_movers_are_boxes(self, world):
        ramp = world.collider_for(UP)
        static, mover = world.spawn(ramp), world.spawn(Velocity(1, 1))
        before = world.digest()
        for write in (
            lambda: world.spawn(ramp, Velocity(0, 0)),
            lambda: world.spawn_many(Velocity(0, 0), ramp, count=3),
            lambda: world.set(static, Position(5, 5), Velocity(0, 0)),
            lambda: world.set(mover, ramp),
            lambda: world.set_many([static, mover], ramp),
        ):
            with pytest.raises(ValueError, match="movers are boxes"):
                write()
        assert world.digest() == before

    @pytest.mark.parametrize("change", [{"shape": 2}, {"width": 15}, {"height": 17}])
    def test_a_collider_must_fit_its_shape(self, world, change):
        ramp = world.collider_for(UP).replace(**change)
        with pytest.raises(ValueError, match="collider_for"):
            world.spawn(ramp)
        with pytest.raises(ValueError, match="collider_for"):
            world.spawn_many(ramp, count=2)
        entity = world.spawn()
        with pytest.raises(ValueError, match="collider_for"):
            ecs.SystemWorld.set(world, entity, ramp)

    def test_shapes_are_in_digests_snapshots_and_transfers(self, world):
        empty, other = world.snapshot(), ecs.World(640, 480)
        ramp = world.spawn(world.collider_for(UP))
        other.spawn(other.collider_for(DOWN))
        assert world.digest() != other.digest()
        saved, digest = world.snapshot(), world.digest()
        assert other.shape(world.transfer(ramp, other)) == UP
        world.restore(empty)
        world.spawn(world.collider_for(DOWN))
        world.restore(saved)
        assert (world.digest(), world.shape(ramp), len(world.at_point(0, 0))) == (digest, UP, 0)

    def test_worlds_of_one_level_share_a_grid_of_a_byte_a_cell(self):
        grid = TileGrid(np.ones((2000, 2000), int), 16, 16, [[], BLOCK])
        level = loaders.Level(width=9, height=9, entities=[loaders.Entity("tiles", 0, 0, grid)])
        for world in (ecs.load(level), ecs.load(level).clone()):
            assert np.shares_memory(world._state.array("cells"), grid.cells)
            assert world._state.saved.nbytes < 10_000
            assert world.raycast(40_000, 31_999, 0, 31_999).x == 32_000
        assert grid.cells.nbytes == 2000 * 2000

    def test_a_levels_parts_become_entities(self):
        part = loaders.Entity("post", 5, 6, UP, {"layer": 2})
        whole = loaders.Entity("gate", 0, 0, parts=[part])
        world = ecs.load(loaders.Level(width=9, height=9, entities=[whole]))
        gate, post = world.query()
        assert (world.origin(gate), world.origin(post), world.shape(post)) == (whole, part, UP)
        world.despawn(post)
        assert world.origin(world.spawn()) is None
