"""Maps are drawn as their editor draws them. Tiled's own `tmxrasterizer` judges, if it is there."""

import dataclasses
import os
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import ecs
import loaders
from ecs.games.tiled import Controls, Player
from ecs.render import to_array, to_svg

# The sheet has two tiles of 2x2 pixels. A letter is a colour, and a full stop the background.
COLOURS = {
    "r": (255, 0, 0),
    "g": (0, 255, 0),
    "b": (0, 0, 255),
    "w": (255, 255, 255),
    "m": (255, 0, 255),
    "y": (255, 255, 0),
    "h": (128, 128, 128),
    ".": (0, 0, 0),
}
SHEET = ["rgww", "bmww"]
IMAGE = '<image source="sheet.png" width="4" height="2"/>'
FLIP_X = 1 << 31


def layer(cells, attributes=""):
    data = f'<data encoding="csv">{cells}</data>'
    return f'<layer name="art" width="4" height="2" {attributes}>{data}</layer>'


def objects(*things, attributes=""):
    return (
        f"<objectgroup {attributes}>{''.join(f'<object {each}/>' for each in things)}</objectgroup>"
    )


@pytest.fixture
def write(tmp_path):
    """Write a map of 4x2 cells, and return its path."""
    pixels = np.array([[COLOURS[letter] for letter in row] for row in SHEET], np.uint8)
    Image.fromarray(pixels).save(tmp_path / "sheet.png")

    def write(*layers, tiles=IMAGE, tileset="", cell=2, attributes=""):
        (tmp_path / "map.tmx").write_text(
            f'<map orientation="orthogonal" width="4" height="2" tilewidth="{cell}" '
            f'tileheight="{cell}" backgroundcolor="#000000" {attributes}>'
            '<properties><property name="game" value="topdown"/></properties>'
            f'<tileset firstgid="1" name="t" tilewidth="2" tileheight="2" {tileset}>{tiles}'
            f"</tileset>{''.join(layers)}</map>"
        )
        return tmp_path / "map.tmx"

    return write


def unseen(canvas, thing):
    pass


def drawn(subject, camera=(0, 0, 8, 4), with_player=False, **options):
    """Return rows of letters, with a question mark for any other colour."""
    world = subject if isinstance(subject, ecs.World) else ecs.load(subject)
    painters = {} if with_player else {"player": unseen}
    view = {"camera": camera, "fit": camera[2:], "status": False, "painters": painters}
    letters = {colour: letter for letter, colour in COLOURS.items()}
    rows = to_array(world, **view, **options).tolist()
    return ["".join(letters.get(tuple(pixel), "?") for pixel in row) for row in rows]


BOTH = layer("1,2,0,0,0,0,0,0")


@pytest.mark.parametrize(
    ("attributes", "tiles", "rows"),
    [
        ("", IMAGE, ["rgww", "bmww"]),
        ("", IMAGE.replace("/>", ' trans="ff00ff"/>'), ["rgww", "b.ww"]),
        ("", '<image source="sheet.png"/>', ["rgww", "bmww"]),
        ('opacity="0.5"', IMAGE, ["??hh", "??hh"]),
        ('tintcolor="#ffff00"', IMAGE, ["rgyy", ".ryy"]),
        ('tintcolor="#80ffffff"', IMAGE, ["??hh", "??hh"]),
    ],
)
def test_a_layers_colours(write, attributes, tiles, rows):
    path = write(layer("1,2,0,0,0,0,0,0", attributes), tiles=tiles)
    assert drawn(path, (0, 0, 4, 2)) == rows


def test_an_image_without_a_size_in_a_collection_is_drawn_whole(write):
    path = write(layer("1,0,0,0,0,0,0,0"), tiles='<tile id="0"><image source="sheet.png"/></tile>')
    assert drawn(path, (0, 0, 4, 2)) == SHEET


def test_a_tileset_may_start_at_a_very_high_gid(write):
    path = write(layer("1,260000001,0,0,0,0,0,0"))
    high = f'<tileset firstgid="260000000" name="u" tilewidth="2" tileheight="2">{IMAGE}</tileset>'
    keyed = high.replace("/>", ' trans="ff0000"/>')
    path.write_text(path.read_text().replace("</tileset>", f"</tileset>{keyed}"))
    assert drawn(path, (0, 0, 4, 2)) == SHEET


def test_tiles_are_stretched_to_the_grid_if_their_tileset_says_so(write):
    assert drawn(write(BOTH, cell=4), (0, 0, 4, 4)) == ["....", "....", "rg..", "bm.."]
    stretched = write(BOTH, cell=4, tileset='tilerendersize="grid"')
    assert drawn(stretched, (0, 0, 4, 4)) == ["rrgg", "rrgg", "bbmm", "bbmm"]
    wide = write(
        layer("1,0,0,0,0,0,0,0"),
        cell=4,
        tiles=f'<tile id="0">{IMAGE}</tile>',
        tileset='tilerendersize="grid" fillmode="preserve-aspect-fit"',
    )
    assert drawn(wide, (0, 0, 4, 4)) == ["....", *SHEET, "...."]


@pytest.mark.parametrize(("order", "row"), [("right-down", "rgrgww"), ("left-up", "rgwwww")])
def test_large_tiles_overlap_in_the_maps_order(write, order, row):
    options = {"tiles": f'<tile id="0">{IMAGE}</tile>', "attributes": f'renderorder="{order}"'}
    assert drawn(write(layer("1,1,0,0,0,0,0,0"), **options), (0, 0, 6, 1)) == [row]


def test_animation_goes_by_the_games_time_and_keeps_the_flips(write):
    frames = '<frame tileid="0" duration="32"/><frame tileid="1" duration="16"/>'
    tiles = f'{IMAGE}<tile id="1"><animation>{frames}</animation></tile>'
    thing = objects('gid="2" x="2" y="2" width="2" height="2"')
    world = ecs.load(write(layer(f"{2 + FLIP_X},0,0,0,0,0,0,0"), thing, tiles=tiles))
    seen = [drawn(world, (0, 0, 4, 1))[0] for _ in range(4) if world.run(1)]
    assert seen == ["grrg", "wwww", "grrg", "grrg"]


@pytest.mark.parametrize(
    ("rotation", "rows"),
    [
        (0, ["..rg", "..bm", "....", "...."]),
        (90, ["....", "....", "..br", "..mg"]),
        (180, ["....", "....", "mb..", "gr.."]),
        (-90, ["gm..", "rb..", "....", "...."]),
    ],
)
def test_a_picture_turns_about_its_objects_place(write, rotation, rows):
    path = write(objects(f'gid="1" x="2" y="2" width="2" height="2" rotation="{rotation}"'))
    assert drawn(path, (0, 0, 4, 4)) == rows


def test_an_svg_turns_it_likewise(write):
    path = write(objects('gid="1" x="2" y="2" width="4" height="2" rotation="90"'))
    svg = ElementTree.fromstring(to_svg(loaders.load(path), camera=(0, 0, 8, 8), fit=(8, 8)))
    [use] = [each.get("transform") for each in svg.iter() if each.tag.endswith("}use")]
    assert list(map(float, use[7:-1].split())) == pytest.approx([0, 2, -1, 0, 4, 2])


@pytest.mark.parametrize(("order", "row"), [("topdown", "rg"), ("index", "ww")])
def test_objects_are_drawn_from_the_top_down_or_as_listed(write, order, row):
    things = 'gid="1" x="0" y="3" width="2" height="2"', 'gid="2" x="0" y="2" width="2" height="2"'
    assert drawn(write(objects(*things, attributes=f'draworder="{order}"')), (0, 1, 2, 1)) == [row]


def test_parallax_follows_the_camera_except_in_a_picture_of_the_whole(write):
    far = layer("0,1,0,0,0,0,0,0", 'parallaxx="0.5"')
    fixed = objects('gid="2" x="0" y="4" width="2" height="2"', attributes='parallaxx="0"')
    path = write(far, fixed, attributes='parallaxoriginx="2"')
    assert drawn(path, (0, 0, 4, 3)) == ["..rg", "..bm", "ww.."]
    assert drawn(path, (4, 0, 4, 3)) == ["rg..", "bm..", "ww.."]
    assert drawn(path, (900, 0, 4, 3)) == ["....", "....", "ww.."]
    assert drawn(path)[0] == "..rg...."


def test_an_image_layer_repeats_and_has_a_transparent_colour(write):
    image = IMAGE.replace("/>", ' trans="ffffff"/>')
    path = write(f'<imagelayer offsetx="1" repeatx="1">{image}</imagelayer>')
    assert drawn(path, (-4000, 0, 8, 3)) == [".rg..rg.", ".bm..bm.", "........"]
    everywhere = write(f'<imagelayer repeatx="1" repeaty="1">{IMAGE}</imagelayer>')
    assert to_array(loaders.load(everywhere), camera=(0, 0, 10**8, 10**8)).min() > 100


@pytest.mark.parametrize("kind", ["hazard", "trigger", "solid", "goal", "checkpoint", "other"])
def test_a_shape_shows_only_off_the_art_or_when_debugging(write, kind):
    over, beside = (objects(f'type="{kind}" x="{x}" y="0" width="4" height="2"') for x in (0, 4))
    assert drawn(write(BOTH, over)) == drawn(write(BOTH)) != drawn(write(BOTH, beside))
    marked, plain = (to_svg(loaders.load(write(BOTH, *more)), debug=True) for more in ([over], []))
    assert len(marked) > len(plain)


@pytest.mark.parametrize("kind", ["coin", "crate", "enemy"])
def test_what_moves_or_is_taken_shows_over_art(write, kind):
    over = objects(f'type="{kind}" x="0" y="0" width="2" height="2"')
    assert drawn(write(BOTH, over)) != drawn(write(BOTH))


@pytest.mark.parametrize(("gid", "at_rest"), [(1, "rg"), (1 + FLIP_X, "gr")])
def test_the_player_faces_the_way_it_walks(write, gid, at_rest):
    world = ecs.load(write(objects(f'type="player" gid="{gid}" x="2" y="2" width="2" height="2"')))
    seen = []
    for way in (0, -1, 1):
        world.set(world.first(Player), Controls(way))
        seen += drawn(world, (2, 0, 2, 1), with_player=True)
    assert seen == [at_rest, "gr", "rg"]


def test_a_player_that_the_map_lacks_is_not_hidden_by_its_layers(write):
    path = write(*[layer("2,2,2,2,2,2,2,2")] * 3)
    assert drawn(ecs.load(path, player=(2, 2)), with_player=True) != drawn(path)


def test_an_older_level_without_picture_boxes_is_drawn_as_before(write):
    level = loaders.load(write(objects('gid="1" x="2" y="2" width="2" height="2"')))
    older = [
        dataclasses.replace(each, properties={**each.properties, "picture": None})
        for each in level.entities
    ]
    assert drawn(dataclasses.replace(level, entities=older)) == drawn(level)


@pytest.mark.parametrize(
    "junk",
    ["text", -(10**7), 10**18, 0, 1e-320, [[], {}, 7], [-9, 1e9], [10**9, -1, 0, 1e-300], None],
)
def test_values_for_drawing_that_make_no_sense_stop_nothing(write, junk):
    image = f'<imagelayer repeatx="1">{IMAGE}</imagelayer>'
    level = loaders.load(write(BOTH, image, objects('gid="1" x="2" y="2" rotation="30"')))
    names = "opacity", "tint", "parallax", "picture", "rotation", "draw_y", "repeat", "trans"
    for name in (*names, "animation", "whole_image", "fits_grid", "offset"):
        tileset = {**level.metadata["tilesets"][0], name: junk, "tiles": [{"id": 0, name: junk}]}
        entities = [
            dataclasses.replace(each, properties={**each.properties, name: junk})
            for each in level.entities
        ]
        metadata = {**level.metadata, "tilesets": [tileset], "parallax_origin": junk}
        spoilt = dataclasses.replace(level, entities=entities, metadata=metadata)
        assert len(drawn(spoilt, (0, 0, 4, 4))) == 4


# Against the editor.


@pytest.fixture
def share_as_in_tiled(tmp_path):
    """Return the share of a level's pixels that are within one step of Tiled's in each channel."""
    if not (program := shutil.which("tmxrasterizer")):
        pytest.skip("install Tiled, for its tmxrasterizer")

    def compare(path, level, *flags):
        environment = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
        command = [program, "--no-smoothing", *flags, path, tmp_path / "tiled.png"]
        subprocess.run(command, env=environment, check=True, capture_output=True)
        theirs = Image.open(tmp_path / "tiled.png").convert("RGBA")
        black = Image.new("RGBA", theirs.size, "black")
        wanted = np.array(Image.alpha_composite(black, theirs).convert("RGB"), int)
        level = dataclasses.replace(level, metadata={**level.metadata, "background": "#000000"})
        view = {"camera": (0, 0, *theirs.size), "fit": theirs.size, "painters": {"player": unseen}}
        return (abs(to_array(level, **view) - wanted).max(axis=2) <= 1).mean()

    return compare


def test_flips_offsets_tints_and_turns_are_tileds(write, tmp_path, share_as_in_tiled):
    colours = np.random.RandomState(0).randint(256, size=(2, 3, 3), dtype=np.uint8)
    Image.fromarray(colours).resize((60, 40), Image.Resampling.NEAREST).save(tmp_path / "wide.png")
    image = '<image source="wide.png" width="60" height="40"/>'
    tiles = f'<tileoffset x="3" y="-5"/><tile id="0">{image}</tile>'
    flipped = layer(",".join(str(1 + (flips << 29)) for flips in range(8)), 'opacity="0.5"')
    turned = objects(
        'gid="1" x="30" y="50" width="120" height="40" rotation="30"',
        f'gid="{1 + FLIP_X}" x="150" y="90" width="60" height="80" rotation="-100"',
        attributes='tintcolor="#ff8040"',
    )
    path = write(flipped, turned, tiles=tiles, cell=50)
    assert share_as_in_tiled(path, loaders.load(path)) >= 0.99


def test_the_tile_layers_of_real_maps_are_tileds(corpus, share_as_in_tiled):
    shares = {}
    for path in sorted(corpus.glob("art/**/*.tmx")):
        names = [each.get("name") for each in ElementTree.parse(path).iter("layer")]
        level = loaders.load(path)
        areas = [
            each["area"] for tiles in level.metadata["tilesets"] for each in tiles["tile_images"]
        ]
        # Tiled before 1.9 draws the whole image for a tile that is only a part of one.
        if names and not any(x or y for x, y, _, _ in areas):
            own = [e for e in level.entities if e.kind == "tiles" or "id" not in e.properties]
            flags = [word for name in names for word in ("--show-layer", name)]
            shares[path.name] = share_as_in_tiled(
                path, dataclasses.replace(level, entities=own), *flags
            )
    assert len(shares) >= 5
    assert min(shares.values()) >= 0.99, shares
