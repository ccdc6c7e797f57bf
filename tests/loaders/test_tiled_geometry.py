"""Where Tiled's shapes end up, and how they are split."""

import math
import random
from itertools import pairwise, product

import pytest

from loaders import Box, Polygon
from loaders._level import turn
from loaders.tiled import TmxDocument

FLIP_X, FLIP_Y, SWAP = 1 << 31, 1 << 30, 1 << 29
CORNER = '<object x="0" y="2" width="4" height="6"/>'


def entities(body, shape="", tileset='tilewidth="16" tileheight="16"', more=""):
    tile = f'<tile id="4"><objectgroup>{shape}</objectgroup></tile>'
    head = '<map width="2" height="1" tilewidth="16" tileheight="16">'
    text = f'{head}<tileset firstgid="1" {tileset}>{more}{tile}</tileset>{body}</map>'
    return TmxDocument(text).to_level().entities


def solid(attributes, child="", **tiles):
    body = f'<objectgroup name="Solid"><object {attributes}>{child}</object></objectgroup>'
    [entity] = entities(body, **tiles)
    return entity


def cells(*gids, **tiles):
    data = ",".join(map(str, gids))
    [entity] = entities(f'<layer name="Solid"><data encoding="csv">{data}</data></layer>', **tiles)
    return entity


def box_of(body):
    assert isinstance(body.shape, Box)
    return body.x, body.y, body.shape.width, body.shape.height


def rings(entity):
    for body in entity.parts or [entity]:
        width, height = body.shape.width, body.shape.height
        corners = [(0, 0), (width, 0), (width, height), (0, height)]
        yield [(body.x + x, body.y + y) for x, y in getattr(body.shape, "points", corners)]


def polygon(points, tag="polygon"):
    return solid("", f'<{tag} points="{" ".join(f"{x},{y}" for x, y in points)}"/>')


def double_area(ring):
    return abs(sum(turn((0, 0), *edge) for edge in pairwise(ring + ring[:1])))


def contains(ring, x, y):
    edges = pairwise(ring + ring[:1])
    return (
        sum(
            (ay > y) != (by > y) and x < ax + (y - ay) * (bx - ax) / (by - ay)
            for (ax, ay), (bx, by) in edges
        )
        % 2
    )


@pytest.mark.parametrize(
    ("rotation", "box"),
    [
        (0, (32, 16, 16, 16)),
        (90, (32, 32, 16, 16)),
        (180, (16, 32, 16, 16)),
        (-90, (16, 16, 16, 16)),
    ],
)
def test_tile_objects_hang_from_their_lower_left(rotation, box):
    assert (
        box_of(solid(f'gid="1" x="32" y="32" width="16" height="16" rotation="{rotation}"')) == box
    )


FLIPPED = {
    0: (0, 2, 4, 6),
    FLIP_X: (12, 2, 4, 6),
    FLIP_Y: (0, 8, 4, 6),
    FLIP_X | FLIP_Y: (12, 8, 4, 6),
    SWAP: (2, 0, 6, 4),
    SWAP | FLIP_X: (8, 0, 6, 4),
    SWAP | FLIP_Y: (2, 12, 6, 4),
    SWAP | FLIP_X | FLIP_Y: (8, 12, 6, 4),
}


@pytest.mark.parametrize("flags", FLIPPED)
def test_a_collider_flips_with_its_tile(flags):
    thing = solid(f'gid="{5 | flags}" y="16" width="16" height="16"', shape=CORNER)
    [piece] = cells(5 | flags, 0, shape=CORNER).shape.tiles[1]
    assert box_of(thing) == box_of(piece) == FLIPPED[flags]


def test_flip_flags_on_objects():
    thing = solid('gid="2147483653" x="100" y="32" width="32" height="32"', shape=CORNER)
    assert (thing.properties["gid"], box_of(thing)) == (FLIP_X | 5, (124, 4, 8, 12))


def test_half_pixels_mirror_exactly():
    shape = '<object x="0.5" width="4" height="16"/>'
    _, [plain], [flipped] = cells(5, 5 | FLIP_X, shape=shape).shape.tiles
    assert (box_of(plain), box_of(flipped)) == ((1, 0, 4, 16), (11, 0, 4, 16))


def test_alignment_offset_and_aspect_of_tile_objects():
    size, thing = 'tilewidth="16" tileheight="16"', 'gid="1" x="50" y="50" width="32" height="16"'
    assert box_of(solid(thing, tileset=f'{size} objectalignment="center"')) == (34, 42, 32, 16)
    assert box_of(solid(thing, more='<tileoffset x="2" y="3"/>')) == (54, 37, 32, 16)
    assert box_of(solid(thing, tileset=f'{size} fillmode="preserve-aspect-fit"')) == (
        58,
        34,
        16,
        16,
    )


def test_a_shape_that_sticks_out_a_little_is_clipped():
    tiles = cells(5, 0, shape='<object x="-2" y="8" width="19" height="9.7"/>')
    assert (list(map(box_of, tiles.shape.tiles[1])), tiles.parts) == ([(0, 8, 16, 8)], ())


def test_a_large_tile_is_a_part_for_each_placement():
    tiles = cells(1, 1 | SWAP, tileset='tilewidth="16" tileheight="40"')
    assert list(map(box_of, tiles.parts)) == [(0, -24, 16, 40), (16, 0, 40, 16)]
    assert ({part.kind for part in tiles.parts}, tiles.properties["solid"]) == ({"solid"}, False)
    fitted = cells(1, 0, tileset='tilewidth="64" tileheight="40" tilerendersize="grid"')
    assert list(map(box_of, fitted.shape.tiles[1])) == [(0, 0, 16, 16)]


def test_a_turned_rectangle_is_a_polygon():
    [ring] = rings(solid('x="10" width="100" height="20" rotation="30"'))
    assert set(ring) == {(10, 0), (97, 50), (87, 67), (0, 17)}


@pytest.mark.parametrize(("form", "area"), [("ellipse", math.pi * 1600), ("capsule", 6056)])
def test_round_shapes_are_polygons(form, area):
    thing = solid('x="5" y="6" width="160" height="40"', f"<{form}/>")
    assert (thing.x, thing.y, thing.shape.width, thing.shape.height) == (5, 6, 160, 40)
    assert double_area(list(thing.shape.points)) / 2 == pytest.approx(area, rel=0.03)


def test_a_polyline_is_its_segments_and_a_flat_box_is_one():
    line = polygon([(0, 0), (5, 0), (5, 0), (9, 0), (12, -4)], "polyline")
    assert list(rings(line)) == [[(0, 0), (9, 0)], [(9, 0), (12, -4)]]
    assert solid('width="30"').shape == Polygon(((0, 0), (30, 0)))


def test_a_concave_polygon_is_split_into_few_parts():
    thing = polygon([(0, 0), (10, 0), (10, 20), (30, 20), (30, 30), (0, 30)])
    assert (thing.shape, [part.kind for part in thing.parts]) == (None, ["solid", "solid"])
    assert sum(map(double_area, rings(thing))) == 2 * 500


def test_a_convex_polygon_of_very_many_points_is_split_too():
    points = [(x, x * x) for x in range(-300, 301)]
    assert sum(map(double_area, rings(polygon(points)))) == double_area(points)


@pytest.mark.parametrize("seed", range(40))
def test_the_parts_of_a_simple_polygon_cover_it_exactly_once(seed):
    generator = random.Random(seed)
    top = [(4 * x, -4 * generator.randint(1, 5)) for x in range(12)]
    bottom = [(4 * x, 4 * generator.randint(0, 3)) for x in reversed(range(12))]
    points = [(x, y) if seed % 2 else (y, x) for x, y in top + bottom]
    parts = list(rings(polygon(points)))
    assert sum(map(double_area, parts)) == double_area(points)
    for x, y in product(range(-21, 46, 3), repeat=2):
        spot = x + 0.3183, y + 0.4142
        assert sum(contains(part, *spot) for part in parts) == contains(points, *spot)


@pytest.mark.parametrize("seed", range(40))
def test_a_tangled_polygon_is_filled_as_tiled_draws_it(seed):
    generator = random.Random(seed)
    points = [(20 * generator.randint(0, 4), 20 * generator.randint(0, 4)) for _ in range(7)]
    parts = list(rings(polygon(points)))
    for x, y in product(range(1, 80, 6), repeat=2):
        steps = product((-1.4, -0.7, 0, 0.7, 1.4), repeat=2)
        near = {contains(points, x + 0.3183 + across, y + 0.4142 + down) for across, down in steps}
        assert sum(contains(part, x + 0.3183, y + 0.4142) for part in parts) in near


def test_a_room_drawn_as_one_polygon_stays_hollow():
    outer = [(0, 0), (90, 0), (90, 90), (0, 90), (0, 0)]
    inner = [(10, 10), (10, 80), (80, 80), (80, 10), (10, 10)]
    assert sum(map(double_area, rings(polygon(outer + inner)))) == 2 * (90 * 90 - 70 * 70)
