"""Spawned things that are drawn as frames and tiles."""

import pytest
from PIL import Image

import ecs
import ecs.render
from ecs import Collider, Position, Sprite
from ecs.render import Theme, capture, to_array, to_svg
from loaders import Box, Entity, Level, Piece, TileGrid

RED, GREEN, BLUE, WHITE = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)
QUARTERS = Image.new("RGB", (2, 2))
QUARTERS.putdata([RED, GREEN, BLUE, WHITE])


def pixels(world, x, y, **options):
    picture = to_array(world, fit=(world.width, world.height), status=False, **options)
    return [tuple(each) for each in picture[y : y + 2, x : x + 2].reshape(4, 3).tolist()]


@pytest.mark.parametrize(
    ("flips", "expected"),
    [
        ((False, False), [RED, GREEN, BLUE, WHITE]),
        ((True, False), [GREEN, RED, WHITE, BLUE]),
        ((False, True), [BLUE, WHITE, RED, GREEN]),
        ((True, True), [WHITE, BLUE, GREEN, RED]),
    ],
)
def test_a_frame_is_drawn_at_the_position_or_on_the_middle_of_the_box(flips, expected):
    world = ecs.World(20, 20)
    world.spawn(Position(1, 2), Sprite(1, *flips))
    world.spawn(Position(10, 10), Collider(6, 4), Sprite(1, *flips))
    sprites = [Image.new("RGB", (2, 2)), QUARTERS]
    assert (
        pixels(world, 1, 2, sprites=sprites) == pixels(world, 12, 11, sprites=sprites) == expected
    )
    assert to_svg(world, sprites=sprites).count("data:image/png") >= 1


def test_a_theme_has_images_or_paths_and_a_painter_or_a_missing_frame_overrules_them(tmp_path):
    QUARTERS.save(tmp_path / "quarters.png")
    theme = type("Own", (Theme,), {"sprites": ["quarters.png"]})
    world = ecs.load(Level(width=20, height=20, entities=[]), game=ecs.Game(theme=theme))
    thing = world.spawn(Position(4, 4), Collider(2, 2))
    plain = pixels(world, 4, 4)
    world.set(thing, Sprite(0))
    assert pixels(world, 4, 4, images=tmp_path) == [RED, GREEN, BLUE, WHITE]
    painters = {"wall": lambda canvas, thing: canvas.box(4, 4, 2, 2, "red")}
    assert pixels(world, 4, 4, images=tmp_path, painters=painters) == [RED] * 4
    world.set(thing, Sprite(1))
    assert pixels(world, 4, 4, images=tmp_path) == plain


def test_on_a_tiled_map_a_frame_is_a_tile(tmp_path):
    sheet = Image.new("RGB", (4, 2))
    sheet.paste(QUARTERS, (2, 0))
    sheet.save(tmp_path / "sheet.png")
    (tmp_path / "map.tmx").write_text(
        '<map orientation="orthogonal" width="2" height="1" tilewidth="2" tileheight="2">'
        '<tileset firstgid="1" name="t" tilewidth="2" tileheight="2" tilecount="2" columns="2">'
        '<image source="sheet.png" width="4" height="2"/></tileset>'
        '<layer name="art" width="2" height="1"><data encoding="csv">1,1</data></layer></map>'
    )
    world = ecs.load(tmp_path / "map.tmx")
    world.spawn(Position(1, 0), Sprite(2, True))
    assert pixels(world, 1, 0) == [GREEN, RED, WHITE, BLUE]


def test_a_frame_has_the_sprites_as_an_array_and_a_large_one_is_not_culled():
    world = ecs.World(500, 500)
    world.spawn(Position(0, 0))
    world.spawn(Position(-190, 0), Sprite(0, False, True))
    frame = capture(world, sprites=[Image.new("RGB", (200, 9))])
    world.set_many(world.query(), Position(7, 7), Sprite(5))
    assert frame.sprites.tolist() == [[-1, 0, 0], [0, 0, 1]]
    assert [(thing.x, thing.get(Sprite)) for thing in frame] == [
        (0, None),
        (-190, Sprite(0, False, True)),
    ]
    with pytest.raises(TypeError, match="sprites must be"):
        capture(world, sprites=["a.png"])


def test_each_grid_is_drawn_with_its_own_changed_cells():
    grid = TileGrid([[1, 1]], 4, 4, [[], [Piece(0, 0, Box(4, 4))]])
    world = ecs.load(
        Level(width=8, height=8, entities=[Entity("wall", 0, y, grid) for y in (0, 4)])
    )
    wall = pixels(world, 1, 1)
    world.set_tile(world.query()[1], 0, 0, 0)
    assert pixels(world, 1, 1) == pixels(world, 5, 5) == wall != pixels(world, 1, 5)
