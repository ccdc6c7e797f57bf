import hashlib
import math
import random

import pytest

import loaders
from loaders import Box
from loaders._geometry import cos_sin
from loaders.bzw import WorldDocument
from loaders.level_json import LevelDocument
from tests.loaders.bzw_samples import (
    big_map,
    compiled,
    corners,
    objects,
    outlines,
    shaped,
    to_world,
)

WALL = "vertex 0 0 0; vertex 4 0 0; vertex 4 0 4; vertex 0 0 4"
TRIANGLES = "face; vertices 0 1 2; endface; face; vertices 0 2 3; endface"


def cut(source, **options):
    level = compiled(source, **options)
    (entity,) = objects(level)
    return outlines(level, entity)


def rectangle(half_x, half_y, x=0, y=0):
    return [{(x + a, y + b) for a in (-half_x, half_x) for b in (-half_y, half_y)}]


def diamond(radius):
    return [{(radius, 0), (0, radius), (-radius, 0), (0, -radius)}]


def area(entity):
    total = 0
    for points in map(corners, shaped(entity)):
        pairs = zip(points, [*points[1:], points[0]], strict=True)
        total += abs(sum(ax * by - ay * bx for (ax, ay), (bx, by) in pairs)) / 2
    return total / 100


def test_sine_and_cosine_are_accurate_exact_and_symmetric():
    assert [cos_sin(90 * turns) for turns in (0, 1, 2, 3, -1, 5)] == [
        *((1, 0), (0, 1), (-1, 0), (0, -1), (0, -1), (0, 1))
    ]
    for degrees in (step / 8 for step in range(-3000, 3000)):
        cos, sin = cos_sin(degrees)
        exact = (math.cos(math.radians(degrees)), math.sin(math.radians(degrees)))
        assert (cos, sin) == pytest.approx(exact, abs=2e-15)
        assert (cos_sin(90 - degrees), cos_sin(180 - degrees)) == ((sin, cos), (-cos, sin))


def test_the_same_integers_on_every_platform():
    text = big_map(0.05) + "sphere\nspin 33 1 2 3\nshift 0 0 -4\nend\ncone\nshear .3 .2 .1\nend\n"
    level = LevelDocument.from_level(WorldDocument(text).to_level())
    assert hashlib.sha256(level.to_text().encode()).hexdigest()[:16] == "182fe15ac8061b32"


def test_north_is_up_and_the_origin_is_the_north_west_corner():
    level = compiled("world; size 50; end; box; pos -40 30 0; size 1 2 3; end", scale=4)
    (box,) = objects(level)
    assert (level.format, level.game, level.width, level.height) == ("bzw", "tanks", 400, 400)
    assert (box.x, box.y, box.shape, box.properties) == (36, 72, Box(8, 16), {"layer": 3})
    assert box.location.line == 4


def test_walls_enclose_the_level():
    walls = compiled("world; size 50; end").entities
    assert [(wall.x, wall.y, wall.shape, wall.properties["layer"]) for wall in walls] == [
        (-256, -256, Box(1512, 256), 3),
        (1000, -256, Box(256, 1512), 3),
        (-256, 1000, Box(1512, 256), 3),
        (-256, -256, Box(256, 1512), 3),
    ]
    open_world = compiled("world; noWalls; end")
    assert (open_world.entities, open_world.metadata["walls"]) == ((), False)


@pytest.mark.parametrize(
    ("source", "height", "expected"),
    [
        ("box; size 1 2 3; rot 90; pos 5 6 0; end", 0, rectangle(2, 1, 5, 6)),
        ("box; size 1 2 3; end", 3, []),
        ("box; size 1 2 1; pos 0 0 0.57; end", 1.57, []),
        ("box; size 5 5 3; rot 45; end", 1, diamond(7.1)),
        ("box; size -1 2 -3; end", 1, rectangle(1, 2)),
        ("box; size 1 2 -3; texsize 1 1; end", -1, rectangle(1, 2)),
        ("box; size 1 2 -3; matref none; end", 1, rectangle(1, 2)),
        ("box; shift 9 0 0; spin 90 0 0 1; pos 1 0 0; size 1 2 3; end", 1, rectangle(2, 1, 0, 10)),
        ("box; size 1 2 8; spin 90 0 1 0; end", 0, rectangle(4, 2, 4, 0)),
        ("box; size 1 1 4; shear 2 3 0; end", 1, rectangle(1, 1, 2, 3)),
        ("box; size 1 1 4; spin 90 0 0 0; scale -2 3 1; end", 1, rectangle(2, 3)),
        ("pyramid; size 8 4 4; end", 1, rectangle(6, 3)),
        ("pyramid; size 8 4 4; flipz; end", 1, rectangle(2, 1)),
        ("pyramid; size 8 4 -4; end", 1, rectangle(2, 1)),
        ("pyramid; size 8 4 4; flipz; shift 0 0 0; end", 1, rectangle(2, 1)),
        ("pyramid; size 8 4 -4; shift 0 0 0; end", -1, rectangle(2, 1)),
        ("meshbox; size 1 2 3; rot 90; pos 5 6 0; end", 1, rectangle(2, 1, 5, 6)),
        ("meshpyr; size 8 4 4; end", 1, rectangle(6, 3)),
        ("meshpyr; size 8 4 4; flipz; end", 1, rectangle(2, 1)),
        ("meshpyr; size 8 4 -4; end", -5, rectangle(6, 3)),
        ("arc; divisions 4; end", 1, diamond(10)),
        ("arc; divisions 4; size 8 2 2; rot 90; end", 1, [{(8, 0), (0, 2), (-8, 0), (0, -2)}]),
        ("arc; divisions 1; angle -90; end", 1, [{(0, 0), (10, 0), (0, -10)}]),
        ("arc; divisions 1; angle 90; ratio .25; end", 1, [{(10, 0), (0, 10), (7.5, 0), (0, 7.5)}]),
        ("arc; divisions 2; end", 1, []),
        ("arc; ratio 1.5; end", 1, []),
        ("cone; divisions 4; angle 999; end", 4, diamond(6)),
        ("sphere; divisions 1; end", 4, diamond(4)),
        ("sphere; divisions 1; radius 4; pos 0 0 0; end", 1, diamond(3)),
        ("sphere; divisions 1; hemi; end", 9, []),
        ("sphere; divisions 1; hemi; end", 10, diamond(10)),
        (
            "tetra; pos 9 9 9; vertex 0 0 0; vertex 4 0 0; vertex 0 4 0; vertex 0 0 4; end",
            1,
            [{(0, 0), (3, 0), (0, 3)}],
        ),
        (
            "tetra; vertex -4 0 0; vertex 4 0 0; vertex 0 -4 4; vertex 0 4 4; shift 1 0 0; end",
            1,
            rectangle(3, 1, 1, 0),
        ),
        ("transform; name up; shift 1 2 0; end; box; size 1 1 2; xform up; xform 0; end", 1,
         rectangle(1, 1, 2, 4)),
        (f"mesh; size 2 1 1; rot 90; pos 1 0 0; {WALL}; {TRIANGLES}; end", 1, [{(1, 0), (1, 8)}]),
    ],
)  # fmt: skip
def test_cuts(source, height, expected):
    assert cut(source, height=height) == expected


@pytest.mark.parametrize(
    ("angle", "divisions"), [(360, 7), (350, 3), (270, 16), (-181, 2), (40, 3)]
)
@pytest.mark.parametrize("ratio", [1, 0.3])
def test_the_pieces_of_an_arc_add_up_to_it(angle, divisions, ratio):
    source = f"arc; size 90 90 5; angle {angle}; divisions {divisions}; ratio {ratio}; end"
    pie = divisions * 90 * 90 / 2 * math.sin(math.radians(abs(angle) / divisions))
    expected = pie * (1 - (1 - ratio) ** 2)
    assert area(*objects(compiled(source))) == pytest.approx(expected, rel=0.005)


def test_a_sphere_is_nearly_round_at_any_height():
    for height in (11, 30, 50, 77):
        level = compiled("sphere; radius 50; pos 0 0 50; divisions 16; end", height=height)
        circle = math.pi * (50**2 - (height - 50) ** 2)
        assert 0.98 * circle < area(*objects(level)) < circle


def test_a_disc_with_too_many_corners_for_one_polygon_is_shared_out():
    (disc,) = objects(compiled("arc; size 4000 4000 5; divisions 600; end"))
    assert len(disc.parts) == 3
    assert area(disc) == pytest.approx(math.pi * 4000**2, rel=1e-4)


def test_a_tilted_ring_and_a_rough_mesh_have_no_gaps():
    level = compiled("arc; ratio 0.1; size 30 20 20; shift 0 0 -9; spin 9 1 2 0; end", scale=3)
    pieces = outlines(level, *objects(level))
    assert len(pieces) == 16
    assert all(len(piece & pieces[index - 1]) == 2 for index, piece in enumerate(pieces))

    meshes = objects(WorldDocument(big_map(0.05)).to_level(scale=0.7), "mesh")
    assert any(mesh.parts for mesh in meshes)
    for mesh in meshes:
        ends = [point for part in mesh.parts for point in corners(part)]
        assert all(ends.count(point) % 2 == 0 for point in ends)


def test_neighbours_agree_on_an_edge_at_half_a_pixel():
    generator = random.Random(1)
    for _ in range(200):
        edge, left, right = (generator.randrange(5, 3000, 10) / 100 for _ in range(3))
        blocks = f"box; pos {edge - left:.2f} 0 0; size {left} 1 2; end;"
        blocks += f"box; pos {edge + right:.2f} 0 0; size {right} 1 2; end"
        first, second = objects(compiled(blocks))
        assert first.x + first.shape.width == second.x


def test_thin_solids_are_not_lost():
    level = compiled(
        "box; size 5 0 2; end; box; size 0 0 2; end; box; size 5 .001 2; rot 45; end;"
        f"mesh; size .001 1 1; {WALL}; {TRIANGLES}; end"
    )
    shapes = [entity.shape for entity in objects(level)]
    assert shapes == [Box(100, 1), Box(1, 1), loaders.Polygon([(0, 70), (70, 0)]), Box(1, 1)]


@pytest.mark.parametrize(
    ("steps", "outward"),
    [("", [0, 1]), ("scale -1 1 1", [0, 1]), ("scale 1 -1 1", [0, -1]), ("rot 45", [1, 1])],
)
def test_a_face_knows_its_outside(steps, outward):
    (mesh,) = objects(compiled(f"mesh; {WALL}; {TRIANGLES}; {steps}; end"))
    assert mesh.properties == {"layer": 3, "outward": outward}


def test_a_concave_face_is_cut_into_its_own_parts():
    arch = [(0, 0), (2, 0), (2, 3), (4, 3), (4, 0), (6, 0), (6, 5), (0, 5)]
    vertices = "; ".join(f"vertex {x} 0 {z}" for x, z in arch)
    for start in range(8):
        order = " ".join(str((start + step) % 8) for step in range(8))
        source = f"mesh; {vertices}; face; vertices {order}; endface; end"
        assert cut(source) == [{(0, 0), (2, 0)}, {(4, 0), (6, 0)}]


def test_draw_info_is_skipped_and_makes_a_decorative_mesh_scenery():
    drawing = "drawInfo; sphere 0 0 0 1; matref x; LOD; matref a; box; end; end; radarlod; end; end"
    assert cut(f"mesh; {WALL}; {drawing}; {TRIANGLES}; end") == [{(0, 0), (4, 0)}]
    assert cut(f"mesh; {WALL}; decorative; {drawing}; {TRIANGLES}; end") == []
    assert cut(f"mesh; {WALL}; decorative; {TRIANGLES}; end") != []


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("box; drivethrough; ricochet; end", [{"layer": 2, "ricochet": True}]),
        ("box; shootthrough; ricochet; end", [{"layer": 1}]),
        ("box; passable; end", []),
        ("options; +r; end; cone; end", [{"layer": 3, "ricochet": True}]),
        ("box; top passable; end", [{"layer": 3}]),
        ("pyramid; edge drivethrough; end", [{"layer": 2}]),
        (
            "box; x+ shootthrough; y+ passable; y- passable; end",
            [{"layer": 1, "outward": [1, 0]}, {"layer": 3, "outward": [-1, 0]}],
        ),
        (
            f"mesh; {WALL}; face; ricochet; vertices 0 1 2 3; endface; drivethrough; end",
            [{"layer": 2, "ricochet": True, "outward": [0, 1]}],
        ),
        ("define a; box; ricochet; end; enddef; group a; drivethrough; end", [
            {"layer": 2, "ricochet": True}
        ]),
    ],
)  # fmt: skip
def test_flags(source, expected):
    assert [each.properties for each in shaped(*objects(compiled(source)))] == expected


@pytest.mark.parametrize(
    ("member", "group", "height", "expected"),
    [
        ("box; pos 5 0 0; size 1 2 3", "size 2 3 1; rot 90", 1, rectangle(6, 2, 0, 10)),
        ("box; size 1 1 2", "shear 1 0 0", 2.5, rectangle(1, 1)),
        ("box; size 1 1 2; shift 0 0 0", "shear 1 0 0", 1, rectangle(1, 1, 1, 0)),
        ("pyramid; size 8 4 4", "spin 180 1 0 0", -1, rectangle(6, 3)),
    ],
)
def test_plain_solids_stay_upright_in_a_group(member, group, height, expected):
    source = f"group a; {group}; end; define a; {member}; end; enddef"
    assert cut(source, height=height) == expected


def test_nested_groups_apply_from_the_inside_and_the_outermost_team_wins():
    level = compiled(
        "define a; base; color 1; size 1 1 2; end; zone; end; enddef;"
        "define b; group a; pos 10 0 0; team 2; end; enddef;"
        "group b; rot 90; team 3; end; group b; end"
    )
    bases = objects(level, "base")
    assert level.kinds() == {"wall": 4, "base": 2, "zone": 1}
    assert [base.properties["team"] for base in bases] == [3, 2]
    assert outlines(level, bases[0]) == rectangle(1, 1, 0, 10)


@pytest.mark.parametrize(
    ("keys", "raised", "solid"),
    [("size 2 1 0", False, False), ("size 2 1 4", True, True), ("pos 0 0 9", True, False)],
)
def test_a_base_is_raised_if_its_top_is_above_the_cut(keys, raised, solid):
    (base,) = objects(compiled(f"base; size 2 1 1; {keys}; passable; end"))
    assert (base.properties["raised"], bool(base.shape)) == (raised, solid)
    assert base.properties["pad"] == [[4020, 3990], [3980, 3990], [3980, 4010], [4020, 4010]]


def test_a_teleporter_has_posts_an_opening_and_a_bar():
    source = "teleporter a; name b; size 1 4 10; border 2; rot 90; end"
    level = compiled(source)
    (gate,) = objects(level)
    assert gate.properties == {
        "name": "a",
        "index": 0,
        "center": [4000, 4000],
        "facing": [0, -65536],
        "half_depth": 10,
        "half_width": 60,
        "open": True,
        "links": {"f": [[0, "b"]], "b": [[0, "f"]]},
    }
    assert outlines(level, gate) == rectangle(1, 1, -7) + rectangle(1, 1, 7) + rectangle(6, 1)
    assert [part.kind for part in gate.parts] == ["post", "post", "opening"]
    assert gate.parts[2].properties == {"sensor": True, "layer": 3, "index": 0}
    assert not objects(compiled(source, height=11))[0].properties["open"]
    assert (cut(source, height=11), cut(source, height=12)) == (rectangle(8, 1), [])


def test_shots_meet_the_whole_depth_of_a_deep_teleporter():
    level = compiled("teleporter; size 5 4 10; border 2; end")
    (gate,) = objects(level)
    assert [part.properties["layer"] for part in gate.parts] == [3, 2, 3, 2, 3]
    assert outlines(level, gate)[:2] == rectangle(1, 1, 0, 7) + rectangle(5, 1, 0, 7)


def test_links_match_names_patterns_and_numbers():
    level = compiled(
        "teleporter a[1]; end; teleporter; end; teleporter a2; end;"
        "link; from :a[?]:F; to a*:b; end; link; from a[1]:f; to a2:b; end;"
        "link; from 3; to 2; end; link; from a2; to 0; end"
    )
    assert [gate.properties["links"] for gate in objects(level)] == [
        {"f": [[0, "b"], [2, "b"]], "b": [[0, "f"]]},
        {"f": [[1, "b"]], "b": [[1, "f"]]},
        {"f": [[2, "b"]], "b": [[2, "f"]]},
    ]
    assert [warning.location.line for warning in level.warnings] == [20, 21]


def test_a_weapon():
    level = compiled(
        "weapon; pos 1 2 3; rot 180; tilt 5; initdelay 0; delay 1 .05 2.5; type SW; color 2;"
        "trigger ondie; end"
    )
    (weapon,) = objects(level)
    assert to_world(level, (weapon.x, weapon.y)) == (1, 2)
    assert weapon.properties == {
        "facing": [-65536, 0],
        "elevation": 30,
        "tilt": 5,
        "first_delay": 0,
        "delays": [100, 250],
        "team": 2,
        "type": "SW",
        "trigger": "ondie",
    }


def test_metadata_follows_the_options():
    defaults = {
        **{"scale": 10, "height": 1.57, "walls": True, "ricochet": False, "max_shots": 1},
        **{"tank_length": 60, "tank_width": 28, "tank_speed": 250, "shot_speed": 1000},
        **{"tank_turn": 82, "shot_ticks": 350, "reload_ticks": 350},
    }
    level = compiled(
        'box; end; options; -srvmsg "+r # -ms 9" -ms; 4 # +r; -set _shotSpeed "(2^3) * _tankSpeed";'
        "-set _tankSpeed 050 -set _skyColor blue; -set _muzzleHeight .25; end"
    )
    assert compiled("# Nothing").metadata == defaults
    assert level.metadata == defaults | {
        **{"max_shots": 4, "tank_speed": 500, "shot_speed": 4000},
        **{"shot_ticks": 88, "reload_ticks": 88},
    }
    assert (level.warnings, objects(level)[0].shape) == ((), None)


def test_a_solid_wider_than_a_polygon_is_cut_off_with_a_warning():
    level = compiled(
        f"box; size 1e9 3 5; rot 45; end; mesh; size 1e9 1 1; {WALL}; {TRIANGLES}; end"
    )
    box, mesh = objects(level)
    assert (box.shape.width, box.shape.height) == (1_000_000, 1_000_000)
    assert area(box) == pytest.approx(6 * 100_000 * math.sqrt(2), rel=0.02)
    assert (outlines(level, mesh), mesh.properties["outward"]) == ([{(0, 0), (50_000, 0)}], [0, 1])
    assert [warning.location.line for warning in level.warnings] == [1, 5]


def test_the_bundled_arena():
    level = loaders.load("arena")
    assert level.warnings == ()
    assert level.kinds() == {
        **{"wall": 4, "base": 2, "box": 6, "pyramid": 2, "arc": 3},
        **{"teleporter": 2, "mesh": 1, "zone": 1, "weapon": 1},
    }
