"""The tanks game. CENTITICK_TANK_TICKS lengthens the runs on real maps."""

import os
from collections import Counter

import numpy as np
import pytest

import ecs
import loaders
from ecs import Collider, Position, Velocity
from ecs.games import tanks
from ecs.games.tanks import Controls, Heading, Shot, Tank
from loaders.bzw import WorldDocument

EAST, NORTH = Heading(65536, 0), Heading(0, -65536)
TICKS = int(os.environ.get("CENTITICK_TANK_TICKS", "600"))


def world_of(text, count=1):
    """A world of 2,000 pixels square, whose middle is at 1,000, 1,000."""
    text = "world; size 100; end; " + text
    level = WorldDocument(text.replace("; ", "\n") + "\n").to_level()
    world = ecs.load(level, autopilot=False, settings={"tanks": count})
    world.run(60)
    return world


def put(world, x, y, heading=EAST, number=0, **controls):
    tank = world.query(Tank)[number]
    world.set(tank, Position(x - 14, y - 14), heading, Controls(**controls))
    return tank


def fire(world, x, y, heading=EAST):
    tank = put(world, x, y, heading, fire=True)
    world.run()
    world.set(tank, Controls())
    return world.first(Shot)


def centers(world, team):
    return np.array([world.center(t) for t in world.query(Tank) if world.get(t, Tank).team == team])


class TestSpawning:
    def test_at_zones_before_bases(self):
        bases = "; ".join(
            f"base; pos {x} 0 0; size 20 20 0; color {n}; end" for x, n in [(-70, 1), (70, 2)]
        )
        world = world_of(f"{bases}; zone; pos 0 70 0; size 20 20 1; team 2; end", 10)
        assert np.abs(centers(world, 1) - (300, 1000)).max() <= 200
        assert np.abs(centers(world, 2) - (1000, 300)).max() <= 200
        assert len(centers(world, 1)) == len(centers(world, 2)) == 5

    def test_on_free_ground_and_never_in_a_hollow_mesh(self):
        vertices = [
            f"vertex {x} {y} {z}"
            for z in (0, 9)
            for x, y in ((-80, -80), (80, -80), (80, 80), (-80, 80))
        ]
        faces = [
            f"face; vertices {n} {(n + 1) % 4} {(n + 1) % 4 + 4} {n + 4}; endface" for n in range(4)
        ]
        world = world_of("; ".join(["mesh", *vertices, *faces, "end"]), 40)
        assert len(world.query(Tank, Collider)) == 40
        assert np.abs(centers(world, 0) - 1000).max(axis=1).min() >= 814

    def test_the_number_is_checked(self):
        with pytest.raises(loaders.LevelError, match="tanks must be from 0"):
            world_of("", -1)
        with pytest.raises(ValueError, match="no setting 'tanks'"):
            ecs.load("wall", settings={"tanks": 1})


def test_a_tank_drives_and_turns_at_the_games_rates():
    world = world_of("")
    tank = put(world, 500, 1000, drive=100)
    world.run(101)
    assert world.center(tank) == (750, 1000)
    world.set(tank, Controls(turn=-100))
    world.run(200)
    assert world.get(tank, Heading) == pytest.approx(NORTH, abs=200)


@pytest.mark.parametrize(
    ("flag", "stops_tanks", "stops_shots"),
    [
        ("name a", True, True),
        ("drivethrough", False, True),
        ("shootthrough", True, False),
        ("passable", False, False),
    ],
)
def test_what_a_box_stops(flag, stops_tanks, stops_shots):
    world = world_of(f"box; size 5 50 9; {flag}; end")
    shot = fire(world, 800, 1000)
    world.run(40)
    assert world.alive(shot) != stops_shots
    tank = put(world, 800, 1000, drive=100)
    world.run(201)
    assert world.center(tank).x == (936 if stops_tanks else 1300)


@pytest.mark.parametrize(("flag", "options"), [("ricochet", ""), ("name a", "options; +r; end")])
def test_a_shot_ricochets_off_a_rotated_box(flag, options):
    world = world_of(f"box; size 5 50 9; rot -45; {flag}; end; {options}")
    shot = fire(world, 800, 1000)
    world.run(40)
    assert world.get(shot, Velocity) == pytest.approx((0, -1000), abs=5)


def test_a_shot_kills_and_the_tank_comes_back():
    world = world_of("", 2)
    victim = put(world, 900, 1000, number=1)
    shot = fire(world, 500, 1000)
    world.run(50)
    assert not world.alive(shot)
    assert not world.has(victim, Collider)
    assert (world.score, world.get(world.first(Tank), Tank).kills) == (1, 1)
    world.run(100)
    assert world.has(victim, Collider)


def test_a_tank_must_reload_and_a_shot_runs_out():
    world = world_of("options; +r -ms 5; end")
    put(world, 500, 300, Heading(46341, 46341), fire=True)
    world.run(140)
    assert len(world.query(Shot)) == 2
    first = world.first(Shot)
    world.run(211)
    assert not world.alive(first)


class TestTeleporters:
    PAIR = "teleporter a; pos -50 0 0; end; teleporter b; pos 50 50 0; rot 90; end"

    @pytest.mark.parametrize(("face", "velocity"), [("f", (0, -1000)), ("b", (0, 1000))])
    def test_a_shot_follows_the_link(self, face, velocity):
        world = world_of(f"{self.PAIR}; link; from a:b; to b:{face}; end")
        shot = fire(world, 400, 980)
        world.run(15)
        x, y = world.get(shot, Position)
        assert world.get(shot, Velocity) == velocity
        # It went in 20 pixels to the left of the middle, and comes out so.
        assert (x, np.sign(y - 500)) == (1500 + velocity[1] // 50, np.sign(velocity[1]))

    def test_a_tank_comes_out_turned(self):
        world = world_of(f"{self.PAIR}; link; from a:b; to b:f; end")
        tank = put(world, 400, 1000, drive=100)
        world.run(60)
        assert (world.get(tank, Heading), world.center(tank).x) == (NORTH, 1500)
        assert world.event_counts()["signal"] == 1

    def test_an_unlinked_face_leads_to_the_other(self):
        world = world_of(self.PAIR)
        tank = put(world, 400, 1000, drive=100)
        world.run(60)
        assert (world.get(tank, Heading), world.center(tank).y) == (EAST, 1000)
        assert world.center(tank).x > 550

    def test_one_of_several_exits_is_chosen_at_random(self):
        world, exits = world_of(f"{self.PAIR}; link; from a:b; to b:*; end"), set()
        for _ in range(12):
            shot = fire(world, 400, 1000)
            world.run(15)
            exits.add(world.get(shot, Velocity))
            world.despawn(shot)
            world.run(350)
        assert exits == {(0, -1000), (0, 1000)}


def test_a_weapon_fires_on_its_timer():
    weapons = (
        "weapon; rot 90; initdelay 1; delay 0.2 0.5; end; weapon; trigger oncap; initdelay 1; end"
    )
    world, seen = world_of(weapons, 0), {}
    while world.tick < 200:
        world.run()
        for shot in world.query(Shot):
            seen.setdefault(shot, (world.tick, *world.get(shot, Velocity)))
    assert list(seen.values()) == [(tick, 0, -1000) for tick in (100, 120, 170, 190)]


@ecs.on_act(Velocity, Collider)
def inspect(world, body):
    box, solids = world.bounds(body), world.get(body, Collider).mask & 3
    for other in world.in_box(box.x, box.y, box.width, box.height, mask=solids):
        if not world.get(other, Collider).sensor:
            raise AssertionError("a body is inside a solid")


def closed_outlines(level):
    """Each closed mesh's faces that stop tanks, as rows of two ends and an outward normal."""
    for entity in level.entities:
        faces = [part for part in entity.parts if "outward" in part.properties]
        rows = [
            [(part.x + x, part.y + y) for x, y in part.shape.points] + [part.properties["outward"]]
            for part in faces
            if part.properties["layer"] & 1 and isinstance(part.shape, loaders.Polygon)
        ]
        ends = Counter(end for row in rows for end in row[:2])
        if rows and all(count % 2 == 0 for count in ends.values()):
            yield np.array(rows).reshape(-1, 6).T


def is_inside(outline, x, y):
    x0, y0, x1, y1, outward_x, _ = outline[:, (outline[1] <= y) != (outline[3] <= y)]
    return np.sign(outward_x[x0 + (y - y0) * (x1 - x0) / (y1 - y0) > x]).sum() > 0


def check_run(source, ticks):
    level = loaders.load(source)
    game = tanks.GAME
    watched = ecs.Game(**vars(game) | {"systems": [*game.systems, inspect]})
    world, outlines = (
        ecs.load(level, game=watched, settings={"tanks": 200}),
        list(closed_outlines(level)),
    )
    for _ in range(3):
        world.run(ticks // 3)
        places = np.array(world.get_many(world.query(Velocity), Position))
        assert not level.metadata["walls"] or 0 <= places.min() <= places.max() < level.width
        for tank in world.query(Tank, Collider):
            assert not any(is_inside(outline, *world.center(tank)) for outline in outlines)
    assert world.score > 0


def test_nothing_gets_into_a_solid_or_past_a_wall():
    check_run("arena", 3000)


def test_nor_on_the_real_maps(corpus):
    maps = sorted(corpus.glob("bzw/*.bzw"))
    assert maps
    for path in maps:
        check_run(path, TICKS)


@pytest.mark.parametrize(("setting", "ticks"), [("_reloadTime 2.5", 250), ("_shotRange 120", 120)])
def test_the_reload_time_is_a_shots_lifetime(setting, ticks):
    world = world_of(f"options; +r; -set {setting}; end")
    shot = fire(world, 500, 300)
    world.run(ticks - 1)
    assert world.alive(shot)
    world.run(1)
    assert not world.alive(shot)


@pytest.mark.parametrize("rotation", [0, 45])
@pytest.mark.parametrize(("flag", "bounces"), [("ricochet", True), ("name a", False)])
def test_a_shot_ricochets_off_a_base_that_says_so(flag, bounces, rotation):
    world = world_of(f"base; size 10 10 5; color 1; rot {rotation}; {flag}; end")
    shot = fire(world, 700, 980)
    world.run(25)
    assert world.alive(shot) == bounces
    assert not bounces or world.get(shot, Velocity).x <= 5
