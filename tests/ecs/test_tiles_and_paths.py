"""Cells that change, and the paths over them. The twin checks how bodies meet changed cells."""

import heapq
import random

import numpy as np
import pytest

import ecs
from ecs import Collider, Navigator, Point, Position, Response, Velocity
from ecs.replay import Recorder, Replay, find_divergence
from loaders import Box, Entity, Level, Piece, Polygon, TileGrid

RAMP = Polygon([(0, 16), (16, 0), (16, 16)])
TILES = [[], [Piece(0, 0, Box(16, 16))], [Piece(0, 0, RAMP)], [Piece(7, 0, Box(1, 16))]]
SMALL = Navigator(12, 12, 16)


def grid_of(*rows):
    return TileGrid([[".#/|".index(cell) for cell in row] for row in rows], 16, 16, TILES)


def world_on(grid, **options):
    world = ecs.World(grid.width, grid.height, **options)
    return world, world.spawn(world.collider_for(grid))


class Digger(ecs.Component):
    pass


@ecs.on_hit(Digger)
def dig(world, digger, hit):
    cell = world.cell_hit(digger, hit)
    if cell is not None:
        world.add_score(10 * cell.x + cell.y)
        world.set_tile(hit.other, cell.x, cell.y, 0)
    world.set(digger, Velocity(300, 0))


def test_a_system_digs_the_cells_that_it_hits():
    world, grid = world_on(grid_of("..##", "..##", "..#/"), systems=[dig])
    world.spawn(Digger(), Position(0, 26), Velocity(300, 0), Collider(8, 8))
    world.run(30)
    assert (world.shape(grid), world.score) == (grid_of("..##", "....", "...."), 21 + 22 + 31 + 32)


@pytest.mark.parametrize(
    ("place", "velocity", "cell"),
    [((18, 17), (-300, 0), (0, 1)), ((29, 17), (0, -300), (2, 0)), ((36, 20), (0, 300), (2, 2))],
)
def test_either_party_or_an_event_tells_the_cell(place, velocity, cell):
    world, grid = world_on(grid_of("####", "#...", "../#"))
    body = world.spawn(Position(*place), Velocity(*velocity), Collider(8, 8, Response.STOP))
    world.run(9, keep_events=True)
    (event,) = world.events()
    seen_by_grid = ecs.Contact(body, event.x, event.y, -event.normal_x, -event.normal_y, True)
    assert world.cell_hit(body, event) == world.cell_hit(grid, seen_by_grid) == cell
    world.set_tile(grid, *cell, 0)
    assert world.cell_hit(body, event) != cell


def test_a_change_is_one_entitys_own_and_goes_with_its_shape():
    world, grid = world_on(grid_of("#.", ".."))
    twin, before = world.spawn(Position(100, 0), world.get(grid, Collider)), world.clone()
    world.set_tile(grid, 0, 0, 0)
    assert (world.tile(grid, 0, 0), world.tile(twin, 0, 0), before.tile(grid, 0, 0)) == (0, 1, 1)
    assert world.digest() != before.digest()
    assert (world.cell_at(twin, 131, 15), world.cell_at(twin, 132, 15)) == ((1, 0), None)
    world.set_tile(grid, 0, 0, 1)
    assert world.digest() == before.digest()
    world.set_tile(grid, 1, 1, 2)
    world.despawn(grid)
    assert world.tile(world.spawn(world.get(twin, Collider)), 1, 1) == 0


class Faller(ecs.Component):
    pass


def build_under(world, faller, action):
    if action:
        world.set_tile(world.first(Collider), 3, 3, 1)


BUILDING = ecs.Game(
    components=lambda entity: [Faller()] if entity.kind == "faller" else [],
    task=ecs.Task(player=Faller, actions=2, act=build_under, ticks=30),
)
MOSTLY_EMPTY = Level(
    width=64,
    height=64,
    entities=[
        Entity("tiles", 0, 0, grid_of("#...", "....", "....", "....")),
        Entity("faller", 50, 0, Box(8, 8), {"velocity": (0, 300)}),
    ],
)


def height_of_faller(world):
    return world.get(world.first(Faller), Position).y


@pytest.mark.parametrize("movers", [0, 100], ids=["scanning", "grids"])
@pytest.mark.parametrize("route", ["as it is", "through bytes", "indexed again"])
def test_a_cell_that_is_filled_far_from_all_the_others_blocks(route, movers):
    world = ecs.load(MOSTLY_EMPTY, game=BUILDING)
    for number in range(movers):
        world.spawn(Position(20 * number, -100), Velocity(1, 0), Collider(8, 8))
    world.run(2)
    world.set_tile(world.first(Collider), 3, 3, 1)
    if route == "through bytes":
        world.restore(ecs.Snapshot.from_bytes(world.snapshot().to_bytes()))
    elif route == "indexed again":
        world._store.index_statics(now=True)
    world.run(30)
    assert (height_of_faller(world), len(world.at_point(50, 50))) == (40, 1)


def test_so_it_does_in_a_batch_for_that_world_alone_and_in_one_that_is_loaded():
    batch, world = ecs.Batch(MOSTLY_EMPTY, 4, game=BUILDING), ecs.load(MOSTLY_EMPTY, game=BUILDING)
    world.set_tile(world.first(Collider), 3, 3, 1)
    batch.load(world, [3])
    batch.step([0, 1, 0, 0])
    assert [height_of_faller(batch.world(index)) for index in range(4)] == [90, 40, 90, 40]


def test_a_save_holds_only_the_changed_cells():
    cells = np.random.default_rng(0).integers(2, size=(1024, 1024))
    level = Level(
        width=9, height=9, entities=[Entity("tiles", 0, 0, TileGrid(cells, 16, 16, TILES))]
    )
    world = ecs.load(level)
    grid, bare = world.first(Collider), len(world.snapshot().to_bytes())
    for number in range(100):
        world.set_tile(grid, number, 1000, 2)
    data = world.snapshot().to_bytes()
    assert len(data) - bare < 500
    fresh = ecs.load(level)
    fresh.restore(ecs.Snapshot.from_bytes(data))
    assert (fresh.digest(), fresh.tile(grid, 99, 1000)) == (world.digest(), 2)


def test_a_divergence_names_the_cell():
    world, grid = world_on(grid_of("#..", "..#"))
    other = world.clone()
    other.set_tile(grid, 2, 1, 3)
    found = find_divergence(world, other)
    assert (found.entity, found.field, found.values) == (grid, "tile(2, 1)", (1, 3))


def test_a_recorder_takes_a_change_as_an_input(tmp_path):
    world, grid = world_on(grid_of("#.", ".."))
    with Recorder(world, tmp_path / "run.replay") as recorder:
        recorder.set_tile(grid, 1, 1, 2)
        recorder.run(2)
    replay = Replay(tmp_path / "run.replay")
    replay.verify()
    assert replay.seek(2).tile(grid, 1, 1) == 2


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda world, grid: world.tile(grid, 2, 0), IndexError, "column"),
        (lambda world, grid: world.set_tile(grid, 0, -1, 0), IndexError, "row"),
        (lambda world, grid: world.set_tile(grid, 0, 0, 4), ValueError, "tile must be"),
        (lambda world, grid: world.tile(world.spawn(), 0, 0), ValueError, "grid must be"),
        (lambda world, grid: world.path(Navigator(0, 1, 1), (0, 0), grid), ValueError, "width"),
        (lambda world, grid: world.path(Navigator(1, 1, 0), (0, 0), grid), ValueError, "cell"),
        (lambda world, grid: world.path((1, 1, 1), (0, 0), grid), TypeError, "navigator must be"),
        (lambda world, grid: world.path(SMALL, (0.5, 0), grid), TypeError, "start must be"),
        (lambda world, grid: world.flow_field(SMALL, None), TypeError, "targets must be"),
        (lambda world, grid: world.path(SMALL, (0, 0, 0), grid), ValueError, "an x and a y"),
        (lambda world, grid: world.path(SMALL, (0, 0), 5), ecs.DeadEntityError, "not alive"),
        (
            lambda world, grid: ecs.World(10**8, 10**8).flow_field(SMALL, (0, 0)),
            ValueError,
            "larger cell",
        ),
    ],
)
def test_a_bad_argument_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call(*world_on(grid_of("#.", "..")))


# ---- Paths, against the rules in plain Python

STEPS = (1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)


class PlainField:
    def __init__(self, world, navigator, targets):
        self.world, self.navigator = world, navigator
        cell, sides = navigator.cell, navigator[:2]
        covered = [-(-side // cell) for side in sides]
        self.first = [
            (cells * cell - side) // 2 for cells, side in zip(covered, sides, strict=True)
        ]
        extents = zip((world.width, world.height), covered, strict=True)
        self.columns, self.rows = (
            max(-(-extent // cell) - cells + 1, 0) for extent, cells in extents
        )
        self.costs, queue = {}, [(0, node) for node in map(self.nearest, targets) if node]
        heapq.heapify(queue)
        while queue:
            cost, node = heapq.heappop(queue)
            if node not in self.costs:
                self.costs[node] = cost
                for other, step in self.steps_from(node):
                    heapq.heappush(queue, (cost + step, other))

    def is_free(self, *nodes):
        (columns, rows), (width, height, cell, mask, _) = zip(*nodes, strict=True), self.navigator
        if min(*columns, *rows) < 0 or max(columns) >= self.columns or max(rows) >= self.rows:
            return False
        corner = self.first[0] + cell * min(columns), self.first[1] + cell * min(rows)
        size = width + cell * np.ptp(columns), height + cell * np.ptp(rows)
        found = self.world.in_box(*corner, *size, mask=mask)
        return all(
            self.world.has(each, Velocity) or self.world.get(each, Collider).sensor
            for each in found
        )

    def steps_from(self, node):
        for x, y in STEPS[: 8 if self.navigator.diagonal else 4]:
            if self.is_free(node, other := (node[0] + x, node[1] + y)):
                yield other, 7 if x and y else 5

    def centre(self, node):
        return tuple(
            self.first[axis] + self.navigator[axis] // 2 + self.navigator.cell * node[axis]
            for axis in (0, 1)
        )

    def nearest(self, point):
        left, top = np.subtract(point, self.centre((0, 0))) // self.navigator.cell
        around = [(left + x, top + y) for y in (0, 1) for x in (0, 1)]
        return min(
            filter(self.is_free, around),
            key=lambda node: np.square(np.subtract(self.centre(node), point)).sum(),
            default=None,
        )

    def distance(self, node):
        return self.costs[node] * self.navigator.cell // 5 if node in self.costs else -1

    def path(self, point):
        nodes = [node] if (node := self.nearest(point)) in self.costs else []
        while nodes and (cost := self.costs[nodes[-1]]):
            nodes.append(
                next(
                    other
                    for other, step in self.steps_from(nodes[-1])
                    if self.costs[other] + step == cost
                )
            )
        return [self.centre(node) for node in nodes]


def disturb(world, grid, generator):
    place = Position(generator.randint(-9, 130), generator.randint(-9, 110))
    box = Collider(
        generator.choice([1, 5, 30]), generator.choice([1, 5, 30]), layer=generator.choice([1, 2])
    )
    anyone = generator.choice([each for each in world.query() if each != grid] or [world.spawn()])
    is_box = not (world.has(anyone, Collider) and world.get(anyone, Collider).shape)
    generator.choice(
        [
            lambda: world.set_tile(
                grid, generator.randrange(8), generator.randrange(7), generator.randrange(4)
            ),
            lambda: world.spawn(
                place, generator.choice([box, box.replace(sensor=True), world.collider_for(RAMP)])
            ),
            lambda: world.spawn(place, box, Velocity(0, 0)),
            lambda: world.set(
                anyone, generator.choice([place, box, Velocity(0, 0) if is_box else place])
            ),
            lambda: world.set_many([anyone], box),
            lambda: world.remove(anyone, generator.choice([Velocity, Collider])),
            lambda: world.despawn(anyone),
        ]
    )()


@pytest.mark.parametrize("seed", range(12))
def test_fields_and_paths_follow_the_rules_whatever_changes(seed):
    generator = random.Random(seed)
    world, grid = world_on(
        grid_of(*("".join(generator.choices("........#/|", k=8)) for _ in range(7)))
    )
    navigators = [
        SMALL,
        Navigator(20, 7, 16, mask=1),
        Navigator(3, 3, 11, diagonal=False),
        Navigator(200, 1, 9),
    ]
    places = [(generator.randint(-20, 140), generator.randint(-20, 130)) for _ in range(4)]
    saved = world.snapshot()
    for turn in range(30):
        if turn % 10 == 9:
            world.restore(saved)
        disturb(world, grid, generator)
        navigator = generator.choices(navigators, [6, 2, 2, 1])[0]
        targets, start = (
            places[: generator.choice([1, 1, 3])],
            (generator.randint(-9, 137), generator.randint(-9, 120)),
        )
        plain = PlainField(world, navigator, targets)
        expected = [
            [plain.distance((x, y)) for x in range(plain.columns)] for y in range(plain.rows)
        ]
        assert world.flow_field(navigator, targets).tolist() == expected
        path = plain.path(start)
        assert list(map(tuple, world.path(navigator, start, targets).tolist())) == path
        step = (path[:2] or [start])[-1]
        assert world.waypoint(navigator, start, targets) == (
            *step,
            plain.distance(plain.nearest(start)),
        )


def test_ties_go_right_and_down_before_a_diagonal_and_no_corner_is_cut():
    world, _ = world_on(grid_of("....", ".#..", "...."))
    assert world.path(SMALL, (8, 8), (40, 40)).tolist() == [
        [8, 8],
        [24, 8],
        [40, 8],
        [40, 24],
        [40, 40],
    ]
    assert world.path(SMALL, (40, 8), (56, 40)).tolist() == [[40, 8], [40, 24], [56, 40]]


def test_an_unreachable_target_is_an_answer():
    world, _ = world_on(grid_of(".#.", ".#."))
    for targets in ((40, 8), (24, 8), (-500, 8), []):
        assert world.path(SMALL, (8, 8), targets).shape == (0, 2)
        assert world.waypoint(SMALL, (9, 8), targets) == (9, 8, -1)


def test_a_field_is_kept_until_its_targets_or_the_statics_change():
    world, grid = world_on(grid_of("....", "...."))

    def is_kept(target=(8, 8)):
        world.flow_field(SMALL, (8, 8))
        world._state.array("flow_costs")[:] = 500
        yield
        yield world.waypoint(SMALL, (56, 8), target).distance == 1600
        world._state.array("flows")[:] = 0

    def after(change, *target):
        steps = is_kept(*target)
        next(steps), change()
        return next(iter(list(steps)))

    assert after(lambda: world.run(3), (9, 9))
    assert after(lambda: world.spawn(Collider(9, 9), Velocity(0, 0)))
    assert after(lambda: world.spawn(Collider(9, 9, sensor=True)))
    assert not after(lambda: None, (24, 8))
    assert not after(lambda: world.set_tile(grid, 0, 1, 1))
    assert not after(lambda: world.spawn(Position(50, 20), Collider(9, 9)))


class Seeker(ecs.Component):
    pass


class Prize(ecs.Component):
    pass


@ecs.on_act(Seeker)
def seek(world, seeker):
    here, prize = world.center(seeker), world.first(Prize)
    step = world.waypoint(SMALL, here, world.query(Prize))
    world.set(seeker, Velocity(*ecs.scale_to(step.x - here.x, step.y - here.y, 200)))
    path, goal = world.path(Navigator(12, 12, cell=16), here, prize), world.center(prize)
    same = (
        world.waypoint(SMALL, here, goal)
        == step
        == world.waypoint(SMALL, here, (goal, Point(-99, 0)))
    )
    if not same or (len(path) and world.flow_field(SMALL, path[-1:]).max() < step.distance):
        raise AssertionError("the forms of a target disagree")
    if step.distance == 0:
        world.finish(ecs.Outcome.WON)


def open_a_wall(world, seeker, action):
    for _ in range(action * 20):
        world.set_tile(world.first(Collider), world.randint(1, 4), world.randint(0, 9), 0)


MAZE = Level(
    width=96,
    height=160,
    entities=[
        Entity("tiles", 0, 0, grid_of(*[".####."] * 9, "......")),
        Entity("seeker", 0, 0, Box(12, 12), {"velocity": (0, 0)}),
        Entity("prize", 88, 8),
    ],
)
SEEKING = ecs.Game(
    components=lambda entity: {"seeker": [Seeker()], "prize": [Prize()]}.get(entity.kind, []),
    systems=[seek],
    task=ecs.Task(
        player=Seeker,
        actions=2,
        act=open_a_wall,
        size=0,
        observe=lambda world, seeker, out: None,
        ticks=9,
    ),
)


def test_a_body_that_follows_waypoints_arrives():
    world = ecs.load(MAZE, game=SEEKING)
    assert world.run(1000) == pytest.approx(23 * 16 / 2, abs=15)
    assert world.outcome == ecs.Outcome.WON


@pytest.mark.parametrize("threads", [1, 2])
def test_worlds_of_a_batch_have_their_own_cells_and_fields(threads):
    batch = ecs.Batch(MAZE, 4, game=SEEKING, threads=threads)
    alone = [ecs.load(MAZE, game=SEEKING, seed=seed) for seed in range(4)]
    for actions in ([0, 0, 0, 0], [0, 1, 0, 1], [0, 1, 0, 0], [1, 1, 0, 1]):
        batch.step(actions)
        for index, (world, action) in enumerate(zip(alone, actions, strict=True)):
            open_a_wall(world, 0, action)
            world.run(9)
            assert batch.world(index).digest() == world.digest()
