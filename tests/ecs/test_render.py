"""Frames, painters, renderers and the command."""

import gc
import re
import shlex
import subprocess
import sys
import weakref
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import ecs
import loaders
from ecs import Collider, Position, Response, Velocity
from ecs.cli import main
from ecs.render import (
    Caption,
    Heatmap,
    Theme,
    _renderers,
    capture,
    colour_of,
    open_renderer,
    register_painter,
    render,
    to_array,
    to_png,
    to_svg,
)
from loaders import Box, Entity, Level, Piece, Polygon, TileGrid

ROOT = Path(__file__).parents[2]
SVG = "{http://www.w3.org/2000/svg}"
PLUGIN = """
class Ticks:
    def __init__(self, path):
        self.path, self.ticks = path, []

    def draw(self, frame):
        self.ticks.append(frame.tick)

    def finish(self):
        self.path.write_text(str(self.ticks))
"""


class SpaceRock(ecs.Component):
    pass


class Mass(ecs.Component):
    grams: int


class Reel:
    def __init__(self, **attributes):
        self.frames, self.finished = [], 0
        vars(self).update(attributes)

    def draw(self, frame):
        self.frames.append(frame)

    def finish(self):
        self.finished += 1

    @property
    def ticks(self):
        return [frame.tick for frame in self.frames]


def where(pixels, colour):
    """Return the box of the pixels that have a colour, as left, top, right, bottom."""
    found = np.argwhere((pixels == tuple(bytes.fromhex(colour[1:]))).all(axis=2))
    return (*found.min(axis=0)[::-1], *found.max(axis=0)[::-1] + 1) if len(found) else None


@pytest.fixture
def bouncing():
    """A box that meets the wall on its right in tick 71."""
    world = ecs.World(100, 100)
    world.spawn(Position(90, 0), Collider(10, 100))
    world.spawn(Position(10, 40), Velocity(100, 0), Collider(10, 10, Response.BOUNCE))
    return world


@pytest.fixture
def centitick(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return lambda line: CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)


@pytest.mark.parametrize("name", loaders.bundled())
def test_drawing_changes_no_digest_and_keeps_one_size(name):
    world, twin, reel = ecs.load(name, seed=3), ecs.load(name, seed=3), Reel()
    render(world, reel, 240, every=80, debug=True, heatmap=True)
    shapes = {to_array(twin).shape}
    twin.run(240)
    shapes.add(to_array(world).shape)
    ElementTree.fromstring(to_svg(reel.frames[-1]))
    assert world.digest() == twin.digest()
    assert world.snapshot().to_bytes() == twin.snapshot().to_bytes()
    assert len(shapes) == 1
    assert to_array(world).dtype == np.uint8
    assert np.array_equal(to_array(world), to_array(twin))
    assert not np.array_equal(to_array(world, status=False), to_array(ecs.load(name), status=False))


def test_only_drawing_imports_graphics():
    code = """
import sys, ecs, ecs.cli, ecs.play, loaders
ecs.load("wall")
assert not {"PIL", "pygame", "ecs.render"} & set(sys.modules)
import ecs.render
assert "PIL" in sys.modules and "pygame" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True, cwd=ROOT)


def test_a_frame_is_a_read_only_copy(bouncing):
    frame = capture(bouncing)
    before = to_array(frame)
    bouncing.run(80)
    assert (frame.tick, list(frame.kinds)) == (0, ["wall", "body"])
    assert frame.positions.tolist() == [[90, 0], [10, 40]]
    assert list(frame.shapes) == [Box(10, 100), Box(10, 10)]
    assert [thing.get(Velocity) for thing in frame] == [None, Velocity(100, 0)]
    assert np.array_equal(to_array(frame), before)
    for name in ("handles", "kinds", "names", "shapes", "positions", "sizes", "depths"):
        with pytest.raises(ValueError, match="read-only"):
            getattr(frame, name)[0] = 1


def test_a_frame_does_not_keep_its_world():
    world = ecs.load("wall")
    frame, reference = capture(world), weakref.ref(world)
    del world
    gc.collect()
    assert reference() is None
    assert len(frame) == 38


def test_things_know_their_origins():
    world = ecs.load("arena")
    world.run(300)
    things = list(capture(world))
    assert all(thing.origin is world.origin(thing.handle) for thing in things)
    assert {thing.kind for thing in things if not thing.origin} == {"tank", "shot"}
    openings = [(each.name, each.parent.kind) for each in things if each.kind == "opening"]
    assert openings == [("west:gate", "teleporter"), ("east:gate", "teleporter")]
    assert all(e.shape == world.shape(e.handle) for e in things if e.has(Collider))


def test_spawned_entities_are_named_after_their_components():
    world = ecs.load(Level(width=100, height=20, entities=[Entity("old", 0, 0, Box(5, 5))]))
    world.despawn(world.first())
    world.spawn(Mass(3), SpaceRock(), Position(0, 0), Collider(10, 10))
    world.spawn(Mass(3), Position(20, 0), Collider(10, 10))
    world.spawn(Position(40, 0), Collider(10, 10, sensor=True))
    world.spawn(Position(60, 5))
    world.spawn(Mass(1))
    assert list(capture(world).kinds) == ["space_rock", "mass", "sensor", "marker"]
    left, _, right, _ = where(to_array(world, fit=(400, 80), status=False), colour_of("space_rock"))
    assert (left, right) == (0, 40)


def test_depth_orders_the_rows():
    entities = [Entity(f"at {depth}", 0, 0, Box(9, 9), {"depth": depth}) for depth in (2, 0, 1)]
    frame = capture(ecs.load(Level(width=9, height=9, entities=entities)))
    assert (list(frame.kinds), list(frame.depths)) == (["at 0", "at 1", "at 2"], [0, 1, 2])


def test_the_camera_chooses_and_places():
    world = ecs.World(5000, 5000)
    near = world.spawn(Position(1010, 2020), Collider(10, 5))
    world.spawn(Position(4000, 10), Collider(10, 5))
    frame = capture(world, camera=(1000, 2000, 100, 50), fit=(300, 300), status=False)
    assert list(frame.handles) == [near]
    assert to_array(frame).shape == (150, 300, 3)
    assert where(to_array(frame), colour_of("wall")) == (30, 60, 60, 75)
    assert capture(world, follow=near).camera[:4] == (535, 1662, 960, 720)


def test_polygons_and_vast_boxes_are_drawn_where_they_are():
    world = ecs.World(40, 40)
    world.spawn(Position(0, 0), world.collider_for(Polygon([(0, 0), (20, 20), (0, 20)])))
    world.spawn(Position(-50_000_000, 30), Collider(ecs.MAX_SIZE, ecs.MAX_SIZE))
    is_wall = (to_array(world, fit=(2000, 2000)) == (0x3D, 0x4A, 0x61)).all(axis=2)[25::50, 25::50]
    assert is_wall[15, 3]
    assert not is_wall[3, 15]
    assert is_wall[30:].all()
    assert not is_wall[21:30].any()


def test_a_huge_grid_costs_only_what_is_seen():
    cells = np.indices((2000, 2000)).sum(axis=0) % 2
    world = ecs.World(32_000, 32_000)
    grid = TileGrid(cells, 16, 16, [[], [Piece(0, 0, Box(16, 16))]])
    world.spawn(Position(0, 0), world.collider_for(grid))
    view = {"camera": (16_000, 16_000, 160, 160), "fit": (160, 160), "status": False}
    assert len(ElementTree.fromstring(to_svg(world, **view)).findall(f"{SVG}rect")) == 1 + 50
    is_wall = (to_array(world, **view) == (0x3D, 0x4A, 0x61)).all(axis=2)
    assert np.array_equal(is_wall[8::16, 8::16], cells[1000:1010, 1000:1010])
    whole = ElementTree.fromstring(to_svg(world, status=False, debug=True))
    assert len(whole) < 10
    assert int(whole.find(f".//{SVG}image").get("width")) <= 720


def test_a_painter_replaces_one_kind(bouncing):
    def magenta(canvas, thing):
        canvas.box(thing.x, thing.y, thing.width, thing.height, "magenta")

    options = {"fit": (100, 100), "status": False}
    pixels = to_array(bouncing, painters={"body": magenta}, **options)
    assert where(pixels, "#ff00ff") == (10, 40, 20, 50)
    assert where(pixels, colour_of("wall")) == (90, 0, 100, 100)
    register_painter("wall", magenta)
    try:
        assert 'x="90" y="0" width="10" height="100" fill="#ff00ff"' in to_svg(bouncing, **options)
    finally:
        register_painter("wall", None)
    assert where(to_array(bouncing), "#ff00ff") is None


def test_debug_draws_colliders_velocities_and_recent_contacts(bouncing):
    def last_picture(ticks, debug=True):
        reel = Reel(most_frames=1)
        render(bouncing.clone(), reel, ticks, debug=debug, fit=(400, 400), status=False)
        return to_array(reel.frames[0])

    pixels = last_picture(90)
    x = 4 * (80 - 19)
    assert where(pixels[:, :350], "#39ff88") == (x, 160, x + 40, 200)
    assert where(pixels, "#ffff40")[0] < x - 30
    assert tuple(pixels[180, 360]) == (0xFF, 0x33, 0x66)
    assert where(last_picture(110), "#ff3366") is None
    assert where(last_picture(90, debug=False), "#39ff88") is None


def test_a_heatmap_counts_where_movers_were(bouncing):
    heat, expected = Heatmap(bouncing), np.zeros((100, 100), int)
    for x in range(10, 40):
        heat.add(bouncing)
        expected[40:50, x : x + 10] += 1
        bouncing.run(1)
    bouncing.set_many(bouncing.query(Velocity), Position(-500, 40))
    heat.add(bouncing)
    assert np.array_equal(heat.counts, expected)
    red = to_array(bouncing, heatmap=heat, fit=(100, 100), status=False)[:, :, 0]
    assert red[45, 30] > red[45, 10] > red[45, 70] == red[80, 30]


@pytest.mark.parametrize(
    ("reel", "options", "ticks"),
    [
        (Reel(), {"ticks": 10}, [0, 4, 8, 10]),
        (Reel(), {"ticks": 10, "every": 5, "heatmap": True}, [0, 5, 10]),
        (Reel(), {}, [0]),
        (Reel(most_frames=1), {"ticks": 10, "every": 2}, [10]),
        (Reel(most_frames=3), {"ticks": 100}, [0, 50, 100]),
        (Reel(closed=True), {"ticks": 100}, [0]),
    ],
)
def test_which_frames_a_renderer_gets(bouncing, reel, options, ticks):
    render(bouncing, reel, **options)
    assert (reel.ticks, reel.finished) == (ticks, 1)


def test_a_run_ends_with_its_game():
    world, reel = ecs.load("hills"), Reel()
    render(world, reel, 10**9, every=500)
    assert reel.frames[-1].outcome == ecs.Outcome.WON
    assert reel.ticks == [0, 500, world.tick]
    assert ">WON<" in to_svg(reel.frames[-1])


def test_a_gif_plays_in_real_time(bouncing, tmp_path):
    render(bouncing, tmp_path / "run.GIF", 20, fit=(100, 100))
    with Image.open(tmp_path / "run.GIF") as gif:
        assert (gif.n_frames, gif.info["duration"], gif.info["loop"]) == (6, 40, 0)
        gif.seek(5)
        last = np.array(gif.convert("RGB"), int)
    assert abs(last - to_array(bouncing, fit=(100, 100))).max() < 8


def test_a_failure_leaves_the_old_file(bouncing, tmp_path, monkeypatch):
    monkeypatch.setattr(_renderers, "_MOST_GIF_PIXELS", 30_000)
    (tmp_path / "run.gif").write_text("old")
    with pytest.raises(ValueError, match="at most 30,000 pixels"):
        render(bouncing, tmp_path / "run.gif", 20, fit=(100, 100))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_level_is_drawn_whole_even_without_its_game():
    assert to_array(loaders.load("hills")).shape == (210, 960, 3)
    level = Level(game="unwritten", width=9, height=9, entities=[Entity("wall", 0, 0, Box(3, 3))])
    assert where(to_array(level, fit=(9, 9)), colour_of("wall")) == (0, 0, 3, 3)
    with pytest.raises(TypeError, match="a World, a Level or a Frame"):
        to_png("wall")


def test_renderers_are_found_by_entry_point_and_by_path(centitick, tmp_path):
    (tmp_path / "tick_lists.py").write_text(PLUGIN)
    (package := tmp_path / "tick_lists-1.dist-info").mkdir()
    (package / "METADATA").write_text("Name: tick-lists\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[centitick.renderers]\nticks = tick_lists:Ticks\n")
    centitick("render wall -o a --renderer tick_lists:Ticks --start 7 --ticks 8")
    assert (tmp_path / "a").read_text() == "[7, 11, 15]"
    # That has put the folder, and so the package, on the path.
    centitick("render wall -o b.ticks --every 250")
    assert (tmp_path / "b.ticks").read_text() == "[0, 250, 500]"
    with pytest.raises(TypeError, match="needs the methods draw and finish"):
        open_renderer("c", "builtins:str")


@pytest.mark.parametrize(("name", "encode"), [("a.png", to_png), ("a.svg", to_svg)])
def test_the_command_writes_what_the_library_draws(centitick, name, encode):
    result = centitick(f"render harbour -o {name} --ticks 300 --no-images --camera 9,-8,700,60")
    world = ecs.load("harbour")
    world.run(300)
    expected = encode(world, images=False, camera=(9, -8, 700, 60))
    assert result.exit_code == 0
    assert Path(name).read_bytes() == (expected.encode() if name == "a.svg" else expected)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "-o FILE"),
        ("-o a.jpg", "gif, png, svg, window"),
        ("-o absent/a.png", "there is no folder absent"),
        ("--renderer png", "needs a file"),
        ("-o a.png --fit 5000x10", "1 to 4096 pixels a side"),
        ("-o a.png --camera 0,0,0,5", "width and height must be from 1"),
        ("-o a.png --camera 1,2", "0,0,640,480"),
        ("-o a.png --renderer absent:Thing", "No module named 'absent'"),
    ],
)
def test_bad_input_is_a_message(centitick, tmp_path, line, message):
    result = centitick(f"render wall {line}")
    assert result.exit_code != 0
    assert message in result.stderr
    assert not list(tmp_path.iterdir())


def test_the_documented_commands_make_the_readmes_pictures(centitick, tmp_path):
    page = (ROOT / "docs" / "renderers.md").read_text("utf-8")
    (tmp_path / "docs" / "pictures").mkdir(parents=True)
    for line in re.findall("^centitick (.*docs/pictures.*)", page, re.M):
        assert centitick(line).exit_code == 0
    kept = [
        ROOT / name
        for name in re.findall(r"docs/pictures/[\w.]+", (ROOT / "README.md").read_text("utf-8"))
    ]
    assert 0 < sum(path.stat().st_size for path in kept) < 500_000
    for path in kept:
        with Image.open(path) as old, Image.open(path.relative_to(ROOT)) as new:
            assert old.size == new.size


class Bare(Theme):
    background = "#102030"
    hidden = ("brick", "wall", "floor")

    def __init__(self, world, images):
        super().__init__(world, images)
        self.painters = {"ball": lambda canvas, thing: canvas.text(*thing.center, "o", "red", 20)}

    def caption(self, world):
        return Caption(f"{len(self.entities)} things")


@pytest.mark.parametrize("theme", [Bare, f"{__name__}:Bare"])
def test_a_game_has_its_own_theme_and_its_worlds_keep_it(theme):
    level = loaders.load("wall")
    world, usual = ecs.load(level, game=ecs.Game(theme=theme)), ecs.load(level)
    for each in (world, world.clone()):
        assert set(capture(each).kinds) == {"ball", "paddle"}
        assert to_array(each, status=False)[0, 0].tolist() == [0x10, 0x20, 0x30]
        assert ">o<" in to_svg(each)
        assert capture(each).caption == f"{len(level.entities)} things"
    assert "brick" in capture(usual).kinds


def test_a_game_without_a_theme_takes_that_of_the_levels_game():
    assert to_array(ecs.load("wall", game=ecs.Game())).shape == to_array(ecs.load("wall")).shape
    with pytest.raises(TypeError, match=r"subclass of ecs\.render\.Theme, not <class 'int'>"):
        to_array(ecs.load("wall", game=ecs.Game(theme=int)))


def test_no_shipped_game_imports_graphics_to_run():
    code = (
        "import sys, ecs, loaders; [*map(ecs.load, loaders.bundled())]; exit('PIL' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_theme_reads_an_image_outside_its_folder_only_if_it_asks_to(tmp_path):
    (tmp_path / "maps").mkdir()
    Image.new("RGB", (3, 2)).save(tmp_path / "art.png")
    theme = Theme(ecs.World(9, 9), tmp_path / "maps")
    assert theme.image("../art.png", may_leave=True).size == (3, 2)
    assert theme.image("../art.png") is None
