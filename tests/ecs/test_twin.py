"""The compiled core against the slow twin, and against itself, on random scenes.

CENTITICK_TWIN_SCALE multiplies the number of examples, for a longer hunt after changing a kernel.
"""

import functools
import itertools
import os
import random
from collections import Counter
from unittest import mock

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

import ecs
from ecs._core import store
from ecs._data.schema import MAX_SCANNERS, Room
from loaders import Box, Piece, TileGrid
from tests import twin
from tests.ecs import rule_scenes, scenes, shaped_scenes
from tests.marks import slow_except
from tests.twin import Acceleration, Collider, EventKind, Period, Position, Response, Velocity
from tests.twin.adapter import CoreWorld

SCALE = float(os.environ.get("CENTITICK_TWIN_SCALE", "1"))
SMALL_SCENES = scenes.SMALL_SCENES + shaped_scenes.SMALL_SCENES + rule_scenes.SMALL_SCENES
LARGE_SCENES = scenes.LARGE_SCENES + shaped_scenes.LARGE_SCENES + rule_scenes.LARGE_SCENES
SEEDS = st.integers(0, 2**32)


def examples(count, shrink=False):
    """Shrinking is off unless asked for, because a smaller seed makes no smaller scene."""
    return settings(
        max_examples=max(1, round(count * SCALE)),
        phases=[Phase.generate, Phase.shrink] if shrink else [Phase.generate],
        derandomize=True,
        deadline=None,
        suppress_health_check=[HealthCheck.too_slow],
    )


def each_of(choices):
    return pytest.mark.parametrize("scene", choices, ids=lambda scene: scene.__name__)


def describe(world, entity):
    components = world.components(entity)
    return list(components.values()), Velocity in components and world.remainder(entity)


def check_same_rows(actual, expected):
    """Fail on the first row that differs: a diff of thousands of rows is slow and unreadable."""
    for actual_row, expected_row in zip([*actual, "end"], [*expected, "end"], strict=False):
        assert actual_row == expected_row


def check_same_state(core, slow):
    assert core.tick == slow.tick
    assert core.entities() == slow.entities()
    for entity in slow.entities():
        assert describe(core, entity) == describe(slow, entity), f"{entity} at tick {slow.tick}"


def check_against_the_twin(scene, seed):
    core, slow = CoreWorld(ecs), twin.World()
    for actual, expected in zip(scene(core, seed).play(), scene(slow, seed).play(), strict=True):
        check_same_rows(actual, expected)
        check_same_state(core, slow)


@pytest.mark.slow
@each_of(SMALL_SCENES)
@examples(30)
@given(seed=SEEDS)
def test_small_scenes_match_the_twin(scene, seed):
    check_against_the_twin(scene, seed)


@each_of(slow_except(LARGE_SCENES, scenes.Bricks))
@examples(2)
@given(seed=SEEDS)
def test_large_scenes_match_the_twin(scene, seed):
    check_against_the_twin(scene, seed)


def _spread_finely(state):
    state.patch_shift, state.patch_stride, state.patch_mask = 4, 33, state.room.patches - 1


BROAD_PHASES = {
    "grids": {"_SCANNER_LIMITS": (0, 0)},
    "lists": {"_SCANNER_LIMITS": (MAX_SCANNERS, MAX_SCANNERS)},
    # As in a batch.
    "searches": {
        "_SCANNER_LIMITS": (MAX_SCANNERS, MAX_SCANNERS),
        "_SEARCHER_ALLOWANCE": MAX_SCANNERS,
        "Room": functools.partial(Room, patches=1024),
        "spread_patches": _spread_finely,
    },
}


@pytest.fixture(params=BROAD_PHASES)
def _each_broad_phase(request):
    with mock.patch.multiple(store, **BROAD_PHASES[request.param]):
        yield


@pytest.mark.parametrize("phase", BROAD_PHASES)
@each_of(SMALL_SCENES)
@examples(6)
@given(seed=SEEDS)
def test_each_broad_phase_matches_the_twin(scene, phase, seed):
    """The scenes' own sizes would leave each of them to one phase or another."""
    with mock.patch.multiple(store, **BROAD_PHASES[phase]):
        check_against_the_twin(scene, seed + 1)


@each_of(SMALL_SCENES)
@examples(4)
@given(seed=SEEDS)
def test_all_broad_phases_give_the_same_digests(scene, seed):
    """A digest also covers what no component shows, such as whom a pusher is crushing."""

    def digests(phase):
        with mock.patch.multiple(store, **BROAD_PHASES[phase]):
            world = CoreWorld(ecs)
            return [world.core.digest() for _ in scene(world, seed).play()]

    assert digests("lists") == digests("searches") == digests("grids")


@st.composite
def huddled_bodies(draw):
    """Drawn value by value, so that a disagreement shrinks to a scene small enough to read."""
    places, sizes, speeds = st.integers(-6, 6), st.integers(1, 6), st.integers(-400, 400)
    rarely = st.sampled_from([False, False, False, True])
    size, response = (draw(sizes), draw(sizes)), draw(st.sampled_from(Response))
    collider = Collider(*size, response, one_way=draw(rarely), sensor=draw(rarely))
    components = [Position(draw(places), draw(places)), collider]
    if not draw(rarely):
        components.append(Velocity(draw(speeds), draw(speeds)))
    if draw(rarely):
        components.append(Acceleration(draw(speeds) // 4, draw(speeds) // 4))
    if draw(rarely):
        components.append(Period(draw(st.integers(1, 4))))
    return components


@examples(200, shrink=True)
@given(bodies=st.lists(huddled_bodies(), min_size=2, max_size=8), ticks=st.integers(1, 12))
def test_a_few_bodies_match_the_twin(bodies, ticks):
    core, slow = CoreWorld(ecs), twin.World()
    for components in bodies:
        assert core.spawn(*components) == slow.spawn(*components)
    events = slow.run(ticks)
    check_same_rows(core.run(ticks), events)
    check_same_state(core, slow)
    assert Counter(core.core.event_counts()) == Counter(event.kind.value for event in events)


@pytest.mark.usefixtures("_each_broad_phase")
@pytest.mark.parametrize("pattern", range(1, 16))
def test_walks_past_each_pattern_of_four_tiles_match_the_twin(pattern):
    """Some patterns are one box, and the others only look so from their bounds."""
    cells = [[pattern >> 2 * row + column & 1 for column in range(2)] for row in range(2)]
    grid = TileGrid(cells, 4, 4, [[], [Piece(0, 0, Box(4, 4))]])
    chance, core, slow = random.Random(pattern), CoreWorld(ecs), twin.World()
    bodies = [(Position(0, 0), Collider(8, 8, shape=grid))]
    for _ in range(96):
        x, y, to_x, to_y = (chance.randint(-7, 12) for _ in range(4))
        alone = Collider(chance.randint(1, 5), chance.randint(1, 5), layer=2, mask=1)
        bodies.append((Position(x, y), Velocity(100 * (to_x - x), 100 * (to_y - y)), alone))
    for components in bodies:
        assert core.spawn(*components) == slow.spawn(*components)
    check_same_rows(core.run(2), slow.run(2))
    check_same_state(core, slow)


def check_a_run(bodies, ticks, latecomers=()):
    """Return the events. The tree of statics is built before the `latecomers` are spawned."""
    core, slow = CoreWorld(ecs), twin.World()
    for components in bodies:
        assert core.spawn(*components) == slow.spawn(*components)
    core.core._store.index_statics(now=True)
    for components in latecomers:
        assert core.spawn(*components) == slow.spawn(*components)
    events = slow.run(ticks)
    check_same_rows(core.run(ticks), events)
    check_same_state(core, slow)
    return events


@pytest.mark.usefixtures("_each_broad_phase")
@pytest.mark.parametrize("seed", range(30))
def test_walks_among_several_boxes_match_the_twin(seed):
    """On a coarse lattice, a body often comes to two boxes with the same pixel."""
    chance = random.Random(seed)
    places = [Position(4 * x, 4 * y) for x in range(2, 7) for y in range(2, 7)]
    bodies = []
    for place in chance.sample(places, 9):
        velocity = Velocity(100 * chance.randint(-6, 6), 100 * chance.randint(-6, 6))
        response = chance.choice([Response.SLIDE] * 4 + [Response.STOP, Response.DIE])
        bodies.append([place, Collider(4, 4, response), velocity][: chance.choice((2, 3, 3))])
    assert check_a_run(bodies, 4)


@pytest.mark.usefixtures("_each_broad_phase")
@pytest.mark.parametrize("response", [Response.SLIDE, Response.STOP, Response.DIE])
def test_walks_along_and_off_a_floor_match_the_twin(response):
    floor = Position(8, 8), Collider(4, 2)
    for x in range(3, 15):
        walkers = [
            (Position(x, 6), Collider(2, 2, response, 2, 1), Velocity(100 * across, 100 * down))
            for across in range(-7, 8)
            for down in (0, 1, 2, 5)
        ]
        check_a_run([floor, *walkers], 1)


@pytest.mark.usefixtures("_each_broad_phase")
@pytest.mark.parametrize("senses", ["the mover", "a box", "a polygon", "a grid"])
def test_walks_within_and_out_of_a_sensor_match_the_twin(senses):
    """A body may leave the grid's one tile and reach the other in a single act."""
    shape = {
        "a polygon": shaped_scenes.polygon([(0, 0), (12, 4), (0, 4)]),
        "a grid": TileGrid([[1, 0, 1]], 4, 4, [[], [Piece(0, 0, Box(4, 4))]]),
    }.get(senses)
    chance, mover_senses = random.Random(senses), senses == "the mover"
    zone = Position(8, 8), Collider(12, 4, shape=shape, sensor=not mover_senses)
    for _ in range(6):
        walkers = [
            (
                Position(chance.randint(4, 20), chance.randint(5, 12)),
                Collider(chance.randint(1, 5), 3, layer=2, mask=1, sensor=mover_senses),
                Velocity(100 * chance.randint(-6, 6), 100 * chance.randint(-2, 2)),
            )
            for _ in range(40)
        ]
        assert any(event.kind == EventKind.EXIT for event in check_a_run([zone, *walkers], 2))


@pytest.mark.usefixtures("_each_broad_phase")
@pytest.mark.parametrize("kind", ["polygon", "loose polygon", "grid"])
def test_a_body_steps_down_a_slope_that_it_only_touches(kind):
    """The heights put the slope's top on each row of a patch's region, and just below it."""
    slope = shaped_scenes.polygon([(0, 0), (16, 16), (0, 16)])
    shape = TileGrid([[1]], 16, 16, [[], [Piece(0, 0, slope)]]) if kind == "grid" else slope
    walking, afar = (Velocity(100, 0), Acceleration(0, 1, 600)), (Position(999, 0), Collider(1, 1))
    for top in range(16, 34):
        # The short walker makes the patch, whose region may end at the tall one's feet.
        short = Position(8, top - 12), Collider(1, 1), *walking
        tall = Position(0, top - 12), Collider(1, 12), *walking
        ground = Position(0, top), Collider(16, 16, shape=shape)
        early, late = ([afar], [ground]) if kind == "loose polygon" else ([ground], [])
        check_a_run([*early, short, tall], 3, late)


@pytest.mark.usefixtures("_each_broad_phase")
def test_two_tiles_of_a_grid_that_block_one_pixel_make_one_hit():
    pillars = TileGrid([[1, 0, 1]], 4, 4, [[], [Piece(0, 0, Box(4, 4))]])
    body = Position(2, 0), Collider(8, 4), Velocity(0, 300)
    assert len(check_a_run([(Position(0, 6), Collider(12, 4, shape=pillars)), body], 1)) == 1


@pytest.mark.usefixtures("_each_broad_phase")
def test_a_pusher_carries_what_it_only_touches():
    lift = Position(0, 10), Collider(8, 4, Response.PUSH), Velocity(100, 0)
    assert not check_a_run([lift, (Position(2, 6), Collider(4, 4), Velocity(0, 0))], 5)


def test_no_patch_outlasts_its_tree():
    with mock.patch.multiple(store, **BROAD_PHASES["searches"]):
        world = ecs.World(99, 99)
        wall = world.spawn(ecs.Position(500, 0), ecs.Collider(4, 20))
        body = world.spawn(ecs.Position(0, 0), ecs.Collider(4, 4), ecs.Velocity(100, 0))
        world.run(1)
        world.set(wall, ecs.Position(8, 0))
        world._store.index_statics(now=True)
        world.run(9)
    assert world.get(body, ecs.Position) == (4, 0)


def test_no_patch_hides_a_tile_that_is_set_later():
    with mock.patch.multiple(store, **BROAD_PHASES["searches"]):
        world = ecs.World(99, 99)
        ends = TileGrid([[1, *[0] * 7, 1]], 16, 16, [[], [Piece(0, 0, Box(16, 16))]])
        grid = world.spawn(world.collider_for(ends))
        body = world.spawn(ecs.Position(58, 0), ecs.Collider(4, 4), ecs.Velocity(3000, 0))
        # Or the tile would need a roomier state, whose patches are all still to make.
        world._store.resize(changed_cells=16)
        world.run(1)
        world.set(body, ecs.Position(59, 0), ecs.Velocity(100, 0))
        world.set_tile(grid, 4, 0, 1)
        world.run(2)
    assert world.get(body, ecs.Position) == (60, 0)


def test_a_throng_changes_to_grids_and_back_once_it_has_dispersed():
    def throng():
        world, chance = ecs.World(99, 99), random.Random(0)
        for x, y in itertools.product(range(0, 48, 6), repeat=2):
            velocity = ecs.Velocity(chance.randint(-50, 50), chance.randint(-50, 50))
            world.spawn(ecs.Position(x, y), velocity, ecs.Collider(5, 5, ecs.Response.BOUNCE))
        return world

    with mock.patch.multiple(store, **BROAD_PHASES["grids"]):
        steady = throng()
    with mock.patch.multiple(store, **BROAD_PHASES["lists"]):
        changing = throng()
    for ticks, scans in ((1, True), (100, False), (3000, True)):
        changing.run(ticks)
        steady.run(ticks)
        assert (changing._state.scanning, changing.digest()) == (scans, steady.digest())


@pytest.mark.usefixtures("_each_broad_phase")
def test_a_pusher_that_goes_clear_and_comes_back_crushes_anew():
    """It leaves along one axis, and forgets its victim only by a free pixel on the other."""
    core, slow, crushes = CoreWorld(ecs), twin.World(), 0
    for world in (core, slow):
        pusher = world.spawn(Position(0, -10), Velocity(0, 100), Collider(4, 4, Response.PUSH))
        world.spawn(Position(4, 0), Velocity(0, 1), Collider(4, 4))
        world.spawn(Position(8, 0), Collider(4, 4))
    moves = (0, 1), (0, 6), (1, 0), (0, -7), (-1, 0), (1, 0), (0, 7), (1, 0)
    for x, y in moves:
        for world in (core, slow):
            world.set(pusher, Velocity(100 * x, 100 * y))
        events = slow.run(1)
        check_same_rows(core.run(1), events)
        crushes += sum(event.kind == EventKind.CRUSH for event in events)
    assert crushes == 2


class TickByTick(CoreWorld):
    def run(self, ticks):
        return [event for _ in range(ticks) for event in CoreWorld.run(self, 1)]


class ClonedBeforeEachRun(CoreWorld):
    def run(self, ticks):
        self.core = self.core.clone()
        return super().run(ticks)


class OnABase(CoreWorld):
    """Goes on from its claimed chunks alone, as in a batch, so a store that evades them is lost."""

    def run(self, ticks):
        self.core = self.core.clone()
        events = super().run(ticks)
        if self.tick % 5 == 0:
            self.core._store.index_statics(now=True)
        if not self.core._store.laid_out.data.base:
            self.core._store.freeze()
        self.core = self.core.clone()
        return events


class ThroughBytes(CoreWorld):
    def run(self, ticks):
        self.core.restore(ecs.Snapshot.from_bytes(self.core.snapshot().to_bytes()))
        return super().run(ticks)


class WithoutRows(CoreWorld):
    def run(self, ticks):
        self.core.run(ticks)


def play_beside_a_plain_run(world, scene, seed):
    """Yield both worlds' answers, having checked that their digests agree."""
    plain = CoreWorld(ecs)
    for answers in zip(scene(world, seed).play(), scene(plain, seed).play(), strict=True):
        yield answers
        assert world.core.digest() == plain.core.digest(), f"at tick {plain.tick}"
        assert world.core.event_counts() == plain.core.event_counts()


@each_of(slow_except(SMALL_SCENES + LARGE_SCENES, *SMALL_SCENES))
@examples(3)
@given(seed=SEEDS)
def test_a_run_equals_as_many_single_ticks(scene, seed):
    for actual, expected in play_beside_a_plain_run(TickByTick(ecs), scene, seed):
        check_same_rows(actual, expected)


@each_of(SMALL_SCENES)
@examples(3)
@given(seed=SEEDS)
def test_a_clone_goes_on_like_its_original(scene, seed):
    for actual, expected in play_beside_a_plain_run(ClonedBeforeEachRun(ecs), scene, seed):
        check_same_rows(actual, expected)


@each_of(rule_scenes.SMALL_SCENES)
@examples(3)
@given(seed=SEEDS)
def test_a_world_goes_on_alike_from_its_bytes(scene, seed):
    for actual, expected in play_beside_a_plain_run(ThroughBytes(ecs), scene, seed):
        check_same_rows(actual, expected)


@each_of(SMALL_SCENES)
@examples(6)
@given(seed=SEEDS)
def test_a_world_claims_every_chunk_that_it_changes(scene, seed):
    for actual, expected in play_beside_a_plain_run(OnABase(ecs), scene, seed):
        check_same_rows(actual, expected)


@each_of(SMALL_SCENES)
@examples(3)
@given(seed=SEEDS)
def test_keeping_event_rows_changes_nothing_else(scene, seed):
    for actual, expected in play_beside_a_plain_run(WithoutRows(ecs), scene, seed):
        assert actual is None or actual == expected


@pytest.mark.slow
def test_the_scenes_raise_every_kind_of_event():
    """Without this, an edit could make the scenes dull and every comparison would still pass."""
    kinds = Counter(
        row.kind
        for scene in SMALL_SCENES
        for seed in range(10)
        for rows in scene(twin.World(), seed).play()
        for row in rows
        if isinstance(row, twin.Event)
    )
    assert [kind for kind in EventKind if kinds[kind] < 10] == []
