"""What each format's picture shows, and the images that levels name."""

import dataclasses
import os
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import ecs
import loaders
from ecs.games import breakout, layered, scroller, tanks
from ecs.render import _theme, capture, colour_of, to_array, to_svg
from loaders import Entity

RED, GREEN, BLUE, WHITE = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)
MAP = """<map orientation="orthogonal" width="4" height="2" tilewidth="4" tileheight="4"
  backgroundcolor="#010203">
 <tileset firstgid="1" tilewidth="4" tileheight="4" margin="1" spacing="1"
  columns="2" tilecount="2">
  <image source="{image}" width="11" height="6"/></tileset>
 <layer name="walls" width="4" height="2">
  <data encoding="csv">1,2,2147483650,536870914,0,0,0,0</data></layer>
 <objectgroup><object class="coin" gid="1" x="8" y="8" width="4" height="4"/></objectgroup>
</map>"""


def texts(subject, **options):
    root = ElementTree.fromstring(to_svg(subject, status=False, **options).encode())
    return [each.text for each in root.iter("{http://www.w3.org/2000/svg}text")]


def crop(world, handle, **options):
    return to_array(world, camera=world.bounds(handle), fit=(96, 96), status=False, **options)


def commonest(pixels):
    colours, counts = np.unique(pixels.reshape(-1, 3), axis=0, return_counts=True)
    return tuple(colours[counts.argmax()].tolist())


def handles_of(world, kind):
    return [thing.handle for thing in capture(world, camera="whole") if thing.kind == kind]


def test_a_brick_darkens_with_each_hit():
    world = ecs.load("wall")
    brick, brightness = world.first(breakout.Brick), []
    for left in (3, 2, 1):
        world.set(brick, breakout.Brick(left))
        brightness.append(crop(world, brick).mean())
    assert brightness[0] > brightness[1] + 10 > brightness[2] + 20


def test_tanks_and_bases_have_their_teams_colours():
    world = ecs.load("arena", autopilot=False, settings={"tanks": 3})
    assert handles_of(world, "tank") == []
    world.run(20)
    for tank in handles_of(world, "tank"):
        red, green, blue = crop(world, tank).mean(axis=(0, 1))
        team = world.get(tank, tanks.Tank).team
        assert [min(red, green) > 1.3 * blue, red > 1.3 * green, green > 1.3 * red][team]
    west, east = (to_array(world.level, camera=(x, 1400, 99, 99))[50, 50] for x in (200, 2600))
    assert (west.argmax(), east.argmax()) == (0, 1)
    assert len(handles_of(world, "tank")) == 3


def test_teleporters_are_drawn_and_named():
    world = ecs.load("arena")
    assert texts(world) == ["west:gate", "east:gate"]
    _, green, blue = pixel = crop(world, handles_of(world, "opening")[0])[48, 48].astype(int)
    assert min(green, blue) > 2 * pixel[0]


def test_a_layered_map_shows_its_labels_and_state():
    world = ecs.load("cellar", role="detective")
    assert texts(world) == ["detective", *"ABCDEFG", *map(str, range(11))]
    assert {"fence", "invisible_wall"}.isdisjoint(capture(world).kinds)
    assert "fence" in capture(world, debug=True).kinds
    door, player = handles_of(world, "door")[0], world.first(layered.Player)
    closed, pictures = crop(world, door), [crop(world, player).tobytes()]
    world.set(door, world.get(door, layered.Piece).replace(stops_player=False))
    assert closed[:, :, 0].mean() > 2 * crop(world, door)[:, :, 0].mean()
    for change in ({"facing": layered.Key.NORTH}, {"holding": handles_of(world, "glove")[0]}):
        world.set(player, world.get(player, layered.Player).replace(**change))
        pictures.append(crop(world, player).tobytes())
    assert len(set(pictures)) == 3


def test_a_side_scroller_shows_slides_then_dialogue_under_its_camera():
    world, captions = ecs.load("harbour"), []
    world.run(1)
    assert texts(world) == ["1 / 2", "The night ferry is due, and the harbour lights are out."]
    while world.run(10):
        frame = capture(world)
        assert frame.camera[:4] == world.get(world.first(scroller.Camera), scroller.Camera)[:4]
        assert all(thing.has(ecs.Collider) for thing in frame if thing.kind == "wave_enemy")
        captions.append(frame.caption)
    said = [each.properties["text"] for each in world.level.entities if "text" in each.properties]
    assert list(dict.fromkeys(filter(None, captions))) == said
    assert "" in captions


def test_a_side_scroller_uses_its_textures_where_they_are(tmp_path):
    world = ecs.load("harbour")
    player = world.first(scroller.Progress)
    (tmp_path / "harbour").mkdir()
    Image.new("RGB", (16, 24), GREEN).save(tmp_path / "harbour" / "docker.png")
    assert commonest(crop(world, player, images=tmp_path)) == GREEN
    assert "data:image/png;base64," in to_svg(world)
    assert "data:image" not in to_svg(world, images=False)
    assert commonest(crop(world, player, images=False)) == tuple(
        bytes.fromhex(colour_of("player")[1:])
    )


def test_the_worlds_of_one_level_read_its_images_once(monkeypatch):
    level, opened, real_open = loaders.load("harbour"), [], Image.open
    monkeypatch.setattr(Image, "open", lambda *given: opened.append(given) or real_open(*given))
    for _ in range(3):
        to_array(ecs.load(level))
    assert len(opened) == len(set(opened)) == len(level.metadata["textures"])


def test_a_texture_outside_the_levels_folder_is_not_read(tmp_path):
    Image.new("RGB", (16, 24), GREEN).save(tmp_path / "private.png")
    (tmp_path / "level").mkdir()
    textures = {"textures": {"docker": "../private.png"}}
    level = dataclasses.replace(loaders.load("harbour"), metadata=textures)
    loaders.save(level, tmp_path / "level" / "harbour.json")
    assert "data:image" not in to_svg(ecs.load(tmp_path / "level" / "harbour.json"))


def test_a_levels_text_stays_text():
    words = '</text><script>alert("&amp;")</script>]]> \u00e9\u4e16'
    level = loaders.load("cellar")
    label = Entity("label", 0, 0, loaders.Box(32, 32), {"text": f"{words}\x00\x1b\ud800"})
    level = dataclasses.replace(level, entities=[label])
    assert texts(level) == [f"{words}   "]
    assert "<script" not in to_svg(level)
    assert to_array(level).max() > 150


@pytest.fixture
def tiled_map(tmp_path):
    """Its first tile is red. The second is green, with a white upper-right quarter."""
    sheet = Image.new("RGB", (11, 6), BLUE)
    for colour, box in ((RED, (1, 1, 5, 5)), (GREEN, (6, 1, 10, 5)), (WHITE, (8, 1, 10, 3))):
        sheet.paste(colour, box)
    sheet.save(tmp_path / "sheet.png")
    (tmp_path / "maps").mkdir()

    def draw(image="../sheet.png"):
        (tmp_path / "maps" / "map.tmx").write_text(MAP.format(image=image))
        pixels = to_array(loaders.load(tmp_path / "maps" / "map.tmx"), fit=(16, 8))
        return [list(map(tuple, row)) for row in pixels[::2, ::2].tolist()]

    return draw


def test_tiles_are_cut_from_their_sheet_and_flipped(tiled_map):
    rows = tiled_map()
    assert rows[0] == [RED, RED, GREEN, WHITE, WHITE, GREEN, GREEN, GREEN]
    assert rows[1] == [RED, RED, GREEN, GREEN, GREEN, GREEN, WHITE, GREEN]
    assert rows[3] == [(1, 2, 3)] * 4 + [RED] * 2 + [(1, 2, 3)] * 2


@pytest.mark.parametrize("fault", ["cut short", "text", "folder", "pipe", "too large", "no name"])
def test_an_image_that_cannot_be_used_is_as_if_absent(tiled_map, tmp_path, monkeypatch, fault):
    file, name, whole = tmp_path / "bad.png", "../bad.png", (tmp_path / "sheet.png").read_bytes()
    absent = tiled_map(name)
    assert absent != tiled_map()
    match fault:
        case "cut short":
            file.write_bytes(whole[:50])
        case "text":
            file.write_text("not a picture")
        case "folder":
            file.mkdir()
        case "pipe" if hasattr(os, "mkfifo"):
            os.mkfifo(file)
        case "too large":
            file.write_bytes(whole)
            monkeypatch.setattr(_theme, "_MOST_PIXELS", 65)
        case "no name":
            name = "x" * 900
    assert tiled_map(name) == absent


def test_the_camera_follows_a_platformers_player():
    world, lefts = ecs.load("hills"), []
    while world.run(100):
        frame = capture(world)
        ((x, _),) = frame.positions[frame.kinds == "player"]
        assert frame.camera.x <= x < frame.camera.x + frame.camera.width <= 1024
        lefts.append(frame.camera.x)
    assert (lefts[0], lefts[-1]) == (0, 1024 - 480)


@pytest.mark.parametrize("junk", ["text", -(10**7), 10**18, 1.5, [[], {}, 7, "a"], {"a": 1}, None])
@pytest.mark.parametrize("name", loaders.bundled())
def test_properties_of_the_wrong_type_stop_nothing(name, junk):
    def spoilt(entity):
        properties = dict.fromkeys(entity.properties.keys() - core, junk)
        return dataclasses.replace(entity, properties=properties, parts=map(spoilt, entity.parts))

    core = {"velocity", "acceleration", "terminal", "response", "layer", "mask", "solid"}
    core |= {"one_way", "sensor"}
    level = loaders.load(name)
    metadata = dict.fromkeys(level.metadata, junk)
    level = dataclasses.replace(level, entities=map(spoilt, level.entities), metadata=metadata)
    assert to_array(ecs.load(level, game="sandbox"), fit=(200, 200), status=False).std() > 0


def test_real_maps_are_drawn(corpus):
    drawn = 0
    for file in sorted([*corpus.glob("tiled/**/*.tmx"), *corpus.glob("bzw/**/*.bzw")])[::4]:
        try:
            world = ecs.load(file) if file.stat().st_size < 200_000 else None
        except loaders.LevelError:
            continue
        if world:
            ElementTree.fromstring(to_svg(world))
            drawn += bool(to_array(world, status=False).std(axis=(0, 1)).any())
    assert drawn > 5


def test_worlds_and_levels_show_themselves_in_a_notebook():
    world = ecs.load("wall")
    for shown in (world, world.level):
        assert shown._repr_png_() == ecs.render.to_png(shown)
