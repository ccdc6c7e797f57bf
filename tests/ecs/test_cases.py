"""Small scenes with known answers, in every form that the rule allows, on the twin and the core.

Boxes are (x, y, width, height); velocities are centi-pixels per act.
"""

import pytest

import ecs
from loaders import Box, Piece, TileGrid
from tests import twin
from tests.twin import (
    MAX_COORDINATE,
    MAX_SPEED,
    Acceleration,
    Collider,
    EventKind,
    Period,
    Position,
    Response,
    Transient,
    Velocity,
)
from tests.twin.adapter import CoreWorld
from tests.twin.stage import ALL_FORMS, MIRRORED_FORMS, UPRIGHT_FORMS, Stage

SLIDE, BOUNCE, STOP, DIE, PUSH = Response
HIT, ENTER, EXIT, CRUSH, ESCAPE = EventKind
AT_REST = (0, 0)


@pytest.fixture(params=["twin", "core"])
def world(request):
    return twin.World() if request.param == "twin" else CoreWorld(ecs)


@pytest.fixture(params=ALL_FORMS, ids=str)
def form(request):
    return request.param


@pytest.fixture
def stage(world, form):
    return Stage(world, form)


mirrored = pytest.mark.parametrize("form", MIRRORED_FORMS, ids=str)
upright = pytest.mark.parametrize("form", UPRIGHT_FORMS, ids=str)


def track(stage, entity, ticks):
    """The entity's position after each of so many ticks."""
    positions = []
    for _ in range(ticks):
        stage.run()
        positions.append(stage.position(entity))
    return positions


def add_tiles(stage, corners, size=(16, 16), **options):
    """Spawn one tile grid with a solid cell at each of these corners, in the stage's form."""
    width, height = stage.form.turn(*size)
    places = {stage.form.corner(x, y, *size) for x, y in corners}
    xs, ys = zip(*places, strict=True)
    columns, rows = range(min(xs), max(xs) + 1, width), range(min(ys), max(ys) + 1, height)
    cells = [[int((x, y) in places) for x in columns] for y in rows]
    grid = TileGrid(cells, width, height, [[], [Piece(0, 0, Box(width, height))]])
    collider = Collider(grid.width, grid.height, shape=grid, **options)
    return stage.world.spawn(Position(min(xs), min(ys)), collider)


class TestActing:
    def test_left_mirrors_right(self, stage):
        rightward = stage.add((10, 0, 4, 4), (10, 0))
        leftward = stage.add((10, 50, 4, 4), (-10, 0))
        for _ in range(100):
            stage.run()
            assert stage.position(rightward)[0] - 10 == 10 - stage.position(leftward)[0]
        assert (stage.position(rightward), stage.position(leftward)) == ((20, 0), (0, 50))

    def test_a_period_counts_from_the_spawn(self, stage):
        stage.run(2)
        body = stage.add((0, 0, 4, 4), (100, 0), period=3)
        assert [x for x, _ in track(stage, body, 6)] == [0, 0, 1, 1, 1, 2]

    def test_setting_a_period_starts_it_again(self, stage):
        body = stage.add((0, 0, 4, 4), (100, 0), period=3)
        stage.run(2)
        stage.world.set(body, Period(3))
        assert [x for x, _ in track(stage, body, 3)] == [0, 0, 1]

    def test_a_teleport_clears_the_remainder_and_steering_keeps_it(self, stage):
        body = stage.add((0, 0, 4, 4), (130, -250))
        stage.run()
        stage.steer(body, 0, 0)
        assert (stage.position(body), stage.remainder(body)) == ((1, -2), (30, -50))
        stage.teleport(body, 1, -2)
        assert stage.remainder(body) == (0, 0)

    @pytest.mark.parametrize("sign", [1, -1])
    def test_terminal_speed_caps_but_never_brakes(self, world, sign):
        pull = Acceleration(70 * sign, 70 * sign, terminal=200)
        body = world.spawn(Position(0, 0), Velocity(0, 500 * sign), pull)
        world.run(4)
        assert world.components(body)[Velocity] == (200 * sign, 500 * sign)
        assert world.components(body)[Position] == (6 * sign, 20 * sign)


class TestWalking:
    @pytest.mark.parametrize("speed", [5000, MAX_SPEED])
    def test_a_thin_wall_stops_a_fast_box(self, stage, speed):
        box = stage.add((0, 0, 2, 2), (speed, 0), STOP)
        wall = stage.add((20, -10, 1, 30))
        stage.run(3)
        assert stage.rows == [(1, HIT, box, wall, 18, 0, -1, 0)]
        assert (stage.position(box), stage.velocity(box)) == ((18, 0), AT_REST)

    @mirrored
    def test_x_goes_first_on_a_tie(self, stage):
        box = stage.add((0, 0, 4, 4), (100, 100))
        corner = stage.add((4, 4, 4, 4))
        stage.run()
        assert stage.rows == [(1, HIT, box, corner, 1, 0, 0, -1)]

    def test_pixels_spread_evenly_along_the_line(self, stage):
        box = stage.add((0, 0, 1, 1), (900, 300), STOP)
        stage.add((6, -10, 1, 30))
        stage.run()
        assert stage.position(box) == (5, 2)

    def test_a_body_walks_out_of_a_solid_that_it_is_inside(self, stage):
        stage.add((0, 0, 20, 20))
        box = stage.add((15, 8, 4, 4), (100, 0))
        assert stage.run(10) == []
        assert stage.position(box) == (25, 8)

    @pytest.mark.parametrize(("layer", "mask", "x"), [(2, 1, 6), (4, 1, 20), (2, 2, 20)])
    def test_colliders_meet_only_if_both_masks_agree(self, stage, layer, mask, x):
        box = stage.add((0, 0, 4, 4), (2000, 0), layer=1, mask=2)
        stage.add((10, 0, 4, 4), layer=layer, mask=mask)
        stage.run()
        assert stage.position(box) == (x, 0)


class TestSliding:
    def test_floor_seams_do_not_catch_a_slider(self, stage):
        for column in range(10):
            stage.add((16 * column, 32, 16, 16))
        slider = stage.add((0, 16, 12, 16), (150, 0), gravity=50)
        stage.run(80)
        assert {(row.normal_x, row.normal_y) for row in stage.rows} == {(0, -1)}
        assert stage.position(slider) == (120, 16)

    @upright
    def test_a_slider_stays_grounded_over_floor_seams(self, stage):
        for column in range(10):
            stage.add((16 * column, 32, 16, 16))
        slider = stage.add((0, 16, 12, 16), (150, 0), gravity=50)
        for _ in range(80):
            stage.run()
            assert stage.world.grounded(slider)

    @pytest.mark.parametrize("response", [SLIDE, BOUNCE])
    @pytest.mark.parametrize(("order", "ends"), [((0, 8), [9, 18]), ((8, 0), [18, 10])])
    def test_touching_bodies_keep_going_in_either_order(self, stage, response, order, ends):
        """A follower that acts first loses one pixel, once."""
        bodies = [stage.add((x, 0, 8, 8), (100, 0), response) for x in order]
        stage.run(10)
        assert [stage.position(body)[0] for body in bodies] == ends
        assert [stage.velocity(body) for body in bodies] == [(100, 0), (100, 0)]

    @pytest.mark.parametrize(
        ("leader_speed", "leader_period", "speed"),
        [(120, 1, 120), (125, 2, 63), (900, 1, 300), (0, 1, 0), (-40, 1, 0)],
    )
    def test_a_follower_slows_to_the_real_speed(self, stage, leader_speed, leader_period, speed):
        follower = stage.add((0, 0, 8, 8), (300, 20))
        stage.add((8, 0, 8, 8), (leader_speed, 0), period=leader_period)
        stage.run()
        assert stage.velocity(follower) == (speed, 20)


class TestBouncing:
    def test_the_seam_between_bricks_reverses_a_ball_once(self, stage):
        left, right = stage.add((0, 0, 20, 10)), stage.add((20, 0, 20, 10))
        ball = stage.add((18, 10, 4, 4), (0, -100), BOUNCE)
        assert stage.run(5) == [(HIT, ball, left), (HIT, ball, right)]
        assert stage.velocity(ball) == (0, 100)

    def test_a_side_hit_reflects_one_axis(self, stage):
        brick = stage.add((20, 0, 20, 10))
        ball = stage.add((16, 4, 4, 4), (100, -50), BOUNCE)
        stage.run(5)
        assert stage.rows == [(1, HIT, ball, brick, 16, 4, -1, 0)]
        assert stage.velocity(ball) == (-100, -50)

    def test_a_reflection_turns_the_rest_of_the_walk(self, stage):
        ball = stage.add((0, 0, 4, 4), (1030, 0), BOUNCE)
        stage.add((7, 0, 4, 4))
        stage.run()
        assert (stage.position(ball), stage.remainder(ball)) == ((-3, 0), (-30, 0))

    def test_a_striker_stays_at_the_point_of_contact(self, stage):
        striker = stage.add((0, 0, 8, 8), (2000, 0), BOUNCE)
        struck = stage.add((15, 0, 8, 8), AT_REST, BOUNCE)
        assert stage.run(3) == [(HIT, striker, struck)]
        assert (stage.position(striker), stage.velocity(striker)) == ((7, 0), AT_REST)
        assert (stage.position(struck), stage.velocity(struck)) == ((75, 0), (2000, 0))

    def test_a_swap_between_periods_keeps_real_speeds(self, stage):
        quick = stage.add((0, 0, 8, 8), (150, 0), BOUNCE)
        slow = stage.add((8, 0, 8, 8), (-90, 0), BOUNCE, period=4)
        stage.run()
        assert (stage.velocity(quick), stage.velocity(slow)) == ((-23, 0), (600, 0))
        assert (stage.remainder(quick), stage.remainder(slow)) == ((0, 0), (50, 0))

    def test_a_swapped_speed_is_held_to_the_limit(self, stage):
        stage.add((0, 0, 8, 8), (600_000, 0), BOUNCE)
        slow = stage.add((8, 0, 8, 8), AT_REST, BOUNCE, period=2)
        stage.run()
        assert stage.velocity(slow) == (1_000_000, 0)

    def test_a_swap_is_with_the_lowest_slot_approached(self, stage):
        striker = stage.add((0, 0, 8, 12), (100, 0), BOUNCE)
        speeds = {0: 100, 4: 20, 8: -50}
        others = [stage.add((8, y, 4, 4), (speed, 0), BOUNCE) for y, speed in speeds.items()]
        stage.run()
        assert [stage.velocity(ball)[0] for ball in [striker, *others]] == [20, 100, 100, -50]

    def test_one_blocker_that_is_no_bouncer_makes_it_a_reflection(self, stage):
        striker = stage.add((0, 0, 8, 8), (100, 0), BOUNCE)
        ball = stage.add((8, 0, 4, 4), AT_REST, BOUNCE)
        stage.add((8, 4, 4, 4), response=BOUNCE)
        stage.run()
        assert (stage.velocity(striker), stage.velocity(ball)) == ((-100, 0), AT_REST)


class TestBouncingUnderAcceleration:
    @staticmethod
    def drop(stage, height, gravity):
        """A ball over a floor. Any pixel above its start is in a sensor, which raises ENTER."""
        stage.add((-10, height + 4, 24, 4))
        stage.add((-10, -50, 24, 50), sensor=True)
        return stage.add((0, 0, 4, 4), AT_REST, BOUNCE, gravity=gravity)

    def test_a_dropped_ball_never_rises_above_its_start(self, stage):
        self.drop(stage, height=10, gravity=50)
        ticks = 500 if isinstance(stage.world, twin.World) else 100_000
        assert {kind for kind, _, _ in stage.run(ticks)} == {HIT}

    @pytest.mark.parametrize("form", [ALL_FORMS[0], ALL_FORMS[-1]], ids=str)
    @pytest.mark.parametrize("gravity", [3, 10, 37, 50, 100, 333])
    @pytest.mark.parametrize("height", [1, 2, 10, 47, 200])
    def test_a_ball_keeps_its_height_but_gains_none(self, stage, height, gravity):
        ball = self.drop(stage, height, gravity)
        assert {kind for kind, _, _ in stage.run(600)} == {HIT}
        highest = min(y for _, y in track(stage, ball, 250))
        assert 0 <= highest <= 2

    def test_a_ceiling_adds_no_energy(self, stage):
        floor, ceiling = stage.add((-10, 24, 24, 4)), stage.add((-10, -4, 24, 4))
        ball = stage.add((0, 20, 4, 4), (0, -1000), BOUNCE, gravity=50)
        assert {other for _, _, other in stage.run(500)} == {floor, ceiling}
        stage.world.despawn(ceiling)
        # Thrown at 1000 under a gravity of 50, it would have climbed 95 pixels.
        assert -75 <= min(y for _, y in track(stage, ball, 50)) <= -60


class TestDying:
    @pytest.mark.parametrize("mine_velocity", [None, AT_REST])
    def test_a_resting_mine_dies(self, stage, mine_velocity):
        slider = stage.add((0, 0, 8, 8), (300, 0))
        mine = stage.add((12, 0, 4, 4), mine_velocity, DIE)
        assert stage.run(3) == [(HIT, slider, mine)]
        assert stage.world.entities() == [slider]
        assert stage.position(slider) == (4, 0)

    def test_the_dead_stop_blocking_and_acting_at_once(self, stage):
        first = stage.add((0, 0, 4, 4), (1000, 0), DIE)
        second = stage.add((-4, 0, 4, 4), (2000, 0))
        target = stage.add((8, 0, 4, 4), (1000, 0), DIE)
        assert stage.run() == [(HIT, first, target)]
        assert stage.world.entities() == [second]
        assert stage.position(second) == (16, 0)

    @pytest.mark.parametrize("direction", [(1, 0), (-1, 0), (0, 1), (0, -1)])
    def test_a_body_escapes_one_pixel_past_the_limit(self, world, direction):
        start = Position(*((MAX_COORDINATE - 2) * sign for sign in direction))
        body = world.spawn(start, Velocity(*(100 * sign for sign in direction)), Collider(4, 4))
        x, y = (100_000_001 * sign for sign in direction)
        assert world.run(5) == [(3, ESCAPE, body, None, x, y, 0, 0)]
        assert not world.alive(body)


@upright
class TestOneWay:
    def test_a_short_jump_falls_back_without_a_hit(self, stage):
        stage.add((0, 0, 32, 4), one_way=True)
        jumper = stage.add((8, 4, 12, 16), (0, -400), gravity=50)
        feet = []
        for _ in range(15):
            assert stage.run() == []
            feet.append(stage.position(jumper)[1] + 16)
        assert (min(feet), feet[-1]) == (6, 20)

    def test_a_full_jump_lands_on_top(self, stage):
        platform = stage.add((0, 0, 32, 4), one_way=True)
        jumper = stage.add((8, 4, 12, 16), (0, -600), gravity=50)
        assert set(stage.run(30)) == {(HIT, jumper, platform)}
        assert stage.position(jumper) == (8, -16)
        assert stage.world.grounded(jumper)

    def test_it_has_no_sides(self, stage):
        stage.add((10, 0, 32, 4), one_way=True)
        walker = stage.add((0, -2, 8, 8), (500, 0))
        assert stage.run(10) == []
        assert stage.position(walker) == (50, -2)

    def test_a_rising_lift_keeps_its_rider_grounded(self, stage):
        lift = stage.add((0, 100, 32, 4), (0, -300), PUSH, one_way=True)
        rider = stage.add((8, 84, 12, 16), AT_REST, gravity=50)
        for _ in range(10):
            stage.run()
            assert stage.world.grounded(rider)
        assert (stage.position(lift), stage.position(rider)) == ((0, 70), (8, 54))

    def test_a_sinking_lift_passes_movers_but_not_the_floor(self, stage):
        lift = stage.add((0, 0, 32, 4), (0, 4000), PUSH, one_way=True)
        crate = stage.add((8, 16, 12, 16), AT_REST)
        floor = stage.add((0, 32, 32, 4))
        assert stage.run() == [(HIT, lift, floor)]
        assert (stage.position(lift), stage.position(crate)) == ((0, 28), (8, 16))


class TestShoving:
    def test_a_paddle_shoves_the_ball_that_it_overtakes(self, stage):
        paddle = stage.add((0, 100, 40, 8), (600, 0), PUSH)
        ball = stage.add((42, 102, 4, 4), (0, 100), BOUNCE)
        assert stage.run() == [(HIT, paddle, ball)]
        assert stage.position(ball) == (46, 103)
        assert track(stage, ball, 5) == [(52, 104), (58, 105), (64, 106), (70, 107), (76, 108)]
        assert track(stage, ball, 2) == [(76, 109), (76, 110)]
        assert stage.position(paddle) == (48, 100)

    def test_a_shoved_bouncer_turns_away(self, stage):
        stage.add((0, 0, 8, 8), (300, 0), PUSH)
        ball = stage.add((8, 2, 4, 4), (-40, 10), BOUNCE)
        stage.run()
        assert (stage.position(ball), stage.velocity(ball)) == ((11, 2), (40, 10))

    def test_a_chain_gets_one_hit_each_per_act(self, stage):
        far, near = stage.add((17, 0, 8, 8), AT_REST), stage.add((8, 0, 8, 8), AT_REST)
        pusher = stage.add((0, 0, 8, 8), (500, 0), PUSH)
        assert stage.run() == [(HIT, pusher, near), (HIT, near, far)]
        assert (stage.position(near), stage.position(far)) == ((13, 0), (21, 0))

    def test_a_pusher_goes_through_a_mine(self, stage):
        pusher = stage.add((0, 0, 8, 8), (500, 0), PUSH)
        mine = stage.add((9, 0, 4, 4), response=DIE)
        assert stage.run() == [(HIT, pusher, mine)]
        assert (stage.position(pusher), stage.world.alive(mine)) == ((5, 0), False)

    def test_pushers_do_not_block_each_other(self, stage):
        first = stage.add((0, 0, 8, 8), (200, 0), PUSH)
        second = stage.add((10, 0, 8, 8), (-200, 0), PUSH)
        assert stage.run(10) == []
        assert (stage.position(first), stage.position(second)) == ((20, 0), (-10, 0))

    def test_a_pusher_waits_at_a_wall_with_its_velocity(self, stage):
        pusher = stage.add((0, 0, 8, 8), (330, 100), PUSH)
        wall = stage.add((10, -20, 4, 60))
        assert stage.run(2) == [(HIT, pusher, wall)] * 2
        assert (stage.position(pusher), stage.velocity(pusher)) == ((2, 2), (330, 100))
        assert stage.remainder(pusher) == (60, 0)


class TestCrushing:
    @staticmethod
    def build_press(stage):
        stage.add((0, 32, 32, 8))
        return stage.add((0, 16, 12, 16), AT_REST), stage.add((0, 6, 32, 8), (0, 400), PUSH)

    def test_a_lasting_jam_raises_one_crush(self, stage):
        body, press = self.build_press(stage)
        stage.run(20)
        crushes = [row for row in stage.rows if row.kind is CRUSH]
        assert crushes == [(1, CRUSH, press, body, 0, 8, 0, -1)]
        assert (stage.position(press), stage.position(body)) == ((0, 8), (0, 16))
        assert stage.velocity(press) == (0, 400)

    def test_backing_off_makes_the_next_jam_a_new_one(self, stage):
        body, press = self.build_press(stage)
        stage.run(3)
        stage.steer(press, 0, -100)
        stage.run()
        stage.steer(press, 0, 100)
        assert stage.run(5).count((CRUSH, press, body)) == 1

    def test_a_new_body_in_the_same_slot_is_crushed_too(self, stage):
        body, press = self.build_press(stage)
        stage.run(3)
        stage.world.despawn(body)
        successor = stage.add((0, 16, 12, 16), AT_REST)
        assert stage.run(3).count((CRUSH, press, successor)) == 1

    def test_the_caught_body_is_the_one_at_the_far_end(self, stage):
        press = stage.add((0, 0, 8, 8), (100, 0), PUSH)
        near, far = stage.add((8, 0, 8, 8), AT_REST), stage.add((16, 0, 8, 8), AT_REST)
        anvil = stage.add((24, 0, 8, 8), AT_REST, PUSH)
        hits = [(HIT, press, near), (HIT, near, far), (HIT, far, anvil)]
        assert stage.run() == [*hits, (CRUSH, press, far)]


@upright
class TestCarrying:
    @pytest.mark.parametrize(
        ("velocity", "x", "y"),
        [((0, -200), 0, -20), ((0, 700), 0, 70), ((150, 0), 15, 0), ((-300, 250), -30, 25)],
    )
    @pytest.mark.parametrize("order", [1, -1])
    def test_a_stack_rides_a_lift(self, stage, order, velocity, x, y):
        parts = [
            ((0, 100, 32, 4), velocity, PUSH, 0),
            ((4, 90, 10, 10), AT_REST, SLIDE, 50),
            ((6, 80, 10, 10), AT_REST, SLIDE, 50),
        ]
        bodies = [stage.add(*part) for part in parts[::order]][::order]
        assert CRUSH not in [kind for kind, _, _ in stage.run(10)]
        positions = [stage.position(body) for body in bodies]
        assert positions == [(x, 100 + y), (4 + x, 90 + y), (6 + x, 80 + y)]

    def test_a_rider_on_two_lifts_is_carried_once_a_tick(self, stage):
        stage.add((0, 10, 20, 4), (200, 0), PUSH)
        stage.add((20, 10, 20, 4), (300, 0), PUSH)
        rider = stage.add((12, 0, 16, 10), AT_REST)
        stage.run(2)
        assert stage.position(rider) == (16, 0)

    def test_a_bouncer_is_never_carried(self, stage):
        stage.add((0, 10, 40, 4), (200, 0), PUSH)
        ball = stage.add((20, 6, 4, 4), AT_REST, BOUNCE)
        stage.run(5)
        assert stage.position(ball) == (20, 6)

    def test_a_wall_holds_back_a_rider_and_its_load_without_a_hit(self, stage):
        lift = stage.add((0, 20, 40, 4), (500, 0), PUSH)
        rider, load = stage.add((10, 10, 10, 10), AT_REST), stage.add((10, 0, 10, 10), AT_REST)
        stage.add((22, 12, 4, 4))
        assert stage.run() == []
        positions = [stage.position(body) for body in (lift, rider, load)]
        assert positions == [(5, 20), (12, 10), (12, 0)]

    def test_a_load_that_also_rests_on_a_ledge_stays_with_its_rider(self, stage):
        stage.add((0, 20, 40, 4), (500, 0), PUSH)
        stage.add((10, 10, 10, 10), AT_REST)
        load = stage.add((15, 0, 10, 10), AT_REST)
        stage.add((20, 10, 10, 4))
        stage.run()
        assert stage.position(load) == (15, 0)

    def test_a_sinking_lift_leaves_a_rider_on_the_ledge(self, stage):
        stage.add((0, 10, 20, 4), (0, 200), PUSH)
        stage.add((20, 10, 20, 4))
        rider = stage.add((12, 0, 16, 10), AT_REST)
        assert stage.run(3) == []
        assert stage.position(rider) == (12, 0)


class TestSensors:
    def test_a_crossing_within_one_act_is_seen(self, stage):
        sensor = stage.add((10, -5, 1, 20), sensor=True)
        bullet = stage.add((0, 0, 2, 2), (5000, 0))
        stage.run(2)
        assert stage.rows == [
            (1, ENTER, bullet, sensor, 9, 0, 0, 0),
            (1, EXIT, bullet, sensor, 11, 0, 0, 0),
        ]

    def test_a_moving_sensor_sees_solids_but_not_sensors(self, stage):
        sensor = stage.add((0, 0, 2, 2), (5000, 0), sensor=True)
        stage.add((10, 0, 2, 2), sensor=True)
        wall = stage.add((20, -5, 2, 20))
        assert stage.run() == [(ENTER, wall, sensor), (EXIT, wall, sensor)]
        assert stage.position(sensor) == (50, 0)

    def test_a_shoved_body_is_seen(self, stage):
        sensor = stage.add((17, 0, 4, 4), sensor=True)
        pusher = stage.add((0, 0, 8, 8), (200, 0), PUSH)
        crate = stage.add((8, 0, 8, 8), AT_REST)
        assert stage.run() == [(HIT, pusher, crate), (ENTER, crate, sensor)]

    def test_a_teleport_exits_before_it_enters(self, stage):
        there, here = stage.add((50, 0, 9, 9), sensor=True), stage.add((0, 0, 9, 9), sensor=True)
        body = stage.add((2, 2, 4, 4))
        assert stage.run(2) == [(ENTER, body, here)]
        stage.teleport(body, 52, 2)
        assert stage.run(2) == [(EXIT, body, here), (ENTER, body, there)]

    def test_a_body_despawned_inside_exits_under_its_old_handle(self, stage):
        sensor = stage.add((10, 0, 20, 20), sensor=True)
        body = stage.add((0, 4, 4, 4), (300, 0))
        assert stage.run(5) == [(ENTER, body, sensor)]
        stage.world.despawn(body)
        stage.add((100, 100, 4, 4))
        assert stage.world.run(5) == [(6, EXIT, body, sensor, 0, 0, 0, 0)]

    def test_a_despawned_sensor_lets_its_bodies_exit(self, stage):
        sensor, body = stage.add((0, 0, 20, 20), sensor=True), stage.add((4, 4, 4, 4))
        stage.run()
        stage.world.despawn(sensor)
        successor = stage.add((0, 0, 20, 20), sensor=True)
        assert stage.run(2) == [(EXIT, body, sensor), (ENTER, body, successor)]


class TestRays:
    @pytest.mark.parametrize("order", [1, -1])
    def test_a_diagonal_crack_is_closed(self, stage, order):
        solids = [((16, 0, 16, 16), (-1, 0)), ((0, 16, 16, 16), (0, -1))][::order]
        first, _ = [stage.add(box) for box, _ in solids]
        assert stage.raycast((8, 8), (24, 24)) == (first, 16, 16, *solids[0][1], 11)

    @pytest.mark.parametrize("order", [(10, 30), (30, 10)])
    def test_the_nearer_wall_is_hit(self, stage, order):
        walls = {x: stage.add((x, -5, 4, 10)) for x in order}
        assert stage.raycast((0, 0), (100, 0)) == (walls[10], 10, 0, -1, 0, 10)

    def test_the_segment_is_closed_at_both_ends(self, stage):
        wall = stage.add((10, -5, 4, 10))
        assert stage.raycast((0, 0), (9, 0)) is None
        assert stage.raycast((0, 0), (10, 0)) == (wall, 10, 0, -1, 0, 10)
        assert stage.raycast((14, 0), (30, 0)) == (wall, 14, 0, 0, 0, 0)

    def test_the_point_is_truncated_toward_the_start(self, stage):
        stage.add((4, -20, 2, 40), sensor=True)
        wall = stage.add((10, -20, 4, 40), one_way=True)
        assert stage.raycast((0, 0), (30, 23)) == (wall, 10, 7, -1, 0, 12)

    @mirrored
    def test_an_exact_corner_counts_as_the_x_face(self, stage):
        block = stage.add((10, 10, 4, 4))
        assert stage.raycast((0, 0), (20, 20)) == (block, 10, 10, -1, 0, 14)


class TestTileGrids:
    """Scenes from above, with their static solids as the cells of one grid."""

    FLOOR = tuple((16 * column, 32) for column in range(10))

    def test_a_seam_reverses_a_ball_once(self, stage):
        bricks = add_tiles(stage, [(0, 0), (20, 0)], (20, 10))
        ball = stage.add((18, 10, 4, 4), (0, -100), BOUNCE)
        assert stage.run(5) == [(HIT, ball, bricks)]
        assert stage.velocity(ball) == (0, 100)

    def test_a_thin_wall_stops_a_fast_box(self, stage):
        box = stage.add((0, 0, 2, 2), (5000, 0), STOP)
        wall = add_tiles(stage, [(20, -10), (30, -10)], (1, 30))
        stage.run(3)
        assert stage.rows == [(1, HIT, box, wall, 18, 0, -1, 0)]

    def test_floor_seams_do_not_catch_a_slider(self, stage):
        add_tiles(stage, self.FLOOR)
        slider = stage.add((0, 16, 12, 16), (150, 0), gravity=50)
        stage.run(80)
        assert {(row.normal_x, row.normal_y) for row in stage.rows} == {(0, -1)}
        assert stage.position(slider) == (120, 16)

    @upright
    def test_a_slider_stays_grounded_over_floor_seams(self, stage):
        add_tiles(stage, self.FLOOR)
        slider = stage.add((0, 16, 12, 16), (150, 0), gravity=50)
        for _ in range(80):
            stage.run()
            assert stage.world.grounded(slider)

    def test_a_diagonal_crack_is_closed(self, stage):
        tiles = add_tiles(stage, [(16, 0), (0, 16)])
        assert stage.raycast((8, 8), (24, 24))[:3] == (tiles, 16, 16)

    def test_the_nearer_wall_is_hit(self, stage):
        walls = add_tiles(stage, [(10, -5), (30, -5)], (4, 10))
        assert stage.raycast((0, 0), (100, 0)) == (walls, 10, 0, -1, 0, 10)

    @upright
    def test_a_short_jump_under_a_one_way_falls_back_without_a_hit(self, stage):
        add_tiles(stage, [(0, 0), (16, 0)], one_way=True)
        jumper = stage.add((8, 4, 12, 16), (0, -400), gravity=50)
        assert stage.run(20) == []
        assert stage.position(jumper)[1] > 16

    def test_nobody_is_crushed_into_the_floor(self, stage):
        add_tiles(stage, self.FLOOR)
        body, press = stage.add((10, 16, 12, 16), AT_REST), stage.add((0, 6, 32, 8), (0, 400), PUSH)
        assert stage.run(20).count((CRUSH, press, body)) == 1
        assert (stage.position(press), stage.position(body)) == ((0, 8), (10, 16))


class TestSlots:
    def test_a_stale_handle_is_dead_and_leaves_no_trace(self, world):
        extras = Acceleration(1, 1), Collider(4, 4), Period(2), Transient(9)
        old = world.spawn(Position(1, 2), Velocity(55, 66), *extras)
        world.run(3)
        world.despawn(old)
        new = world.spawn(Position(7, 8), Velocity(100, 0))
        assert (new.slot, world.alive(new), world.alive(old)) == (old.slot, True, False)
        with pytest.raises(twin.DeadEntityError):
            world.set(old, Position(0, 0))
        assert world.remainder(new) == (0, 0)
        world.run(20)
        assert world.components(new) == {Position: (27, 8), Velocity: (100, 0)}

    def test_a_spawn_takes_the_slot_freed_last(self, world):
        lives = [1, 9, 1, 9]
        entities = [world.spawn(Position(0, 0), Transient(ticks)) for ticks in lives]
        world.run(1)
        world.despawn(entities[1])
        assert [world.spawn(Position(0, 0)).slot for _ in range(4)] == [1, 2, 0, 4]

    def test_a_transient_acts_as_often_as_its_ticks(self, world):
        spark = world.spawn(Position(0, 0), Velocity(100, 0), Transient(3))
        world.run(2)
        assert world.components(spark) == {Position: (2, 0), Velocity: (100, 0), Transient: (1,)}
        world.run(1)
        assert not world.alive(spark)
