"""Options, variables and degenerate objects. The values are those of BZFlag's server 2.4.26."""

import pytest

from loaders.bzw import WorldDocument
from tests.loaders.bzw_samples import compiled, objects, shaped, world


@pytest.mark.parametrize(
    ("line", "shots", "ricochet"),
    [
        ("-ms -j", 0, False),
        ("-ms many", 0, False),
        ("-ms +r", 0, False),
        ("-ms 50", 20, False),
        ("-ms -1", 1, False),
        ("-ms 2.9x", 2, False),
        ("-ms 4294967301", 5, False),
        ('"-ms" " 007" "+r"', 7, True),
        ("-srvmsg -ms -a +r -ms", 1, False),
        ("+s +r -s 5 -rabbit -ms 2", 2, True),
    ],
)
def test_option_values(line, shots, ricochet):
    metadata = compiled(f"options; {line}; end").metadata
    assert (metadata["max_shots"], metadata["ricochet"]) == (shots, ricochet)


@pytest.mark.parametrize(
    ("source", "half_size"),
    [
        ("options; -worldsize big; end", 400),
        ("options; -worldsize 50.9; end", 50),
        ("options; -worldsize 60 -worldsize -5; end", 60),
        ("options; -worldsize 99999999999; end", 400),
        ("options; -worldsize 60; end; world; size 0; end", 60),
        ("options; -set _worldSize _tankSpeed*2 -set _tankSpeed 50; end", 25),
    ],
)
def test_the_size_of_the_world(source, half_size):
    assert compiled(source).width == 20 * half_size


@pytest.mark.parametrize(
    ("expression", "value", "is_surprising"),
    [
        ("(2*3)+4", 10, False),
        ("2^3^2", 512, False),
        ("-1.5", -1.5, False),
        ("2*3+4", 14, True),
        ("10-2-3", 11, True),
        ("1e1", 1, True),
        ("2*-3", -2, True),
    ],
)
def test_expressions(expression, value, is_surprising):
    document = WorldDocument(world(f"options; -set _boxHeight {expression}; end; box; end"))
    assert document.entries[1].scale[2] == value
    assert bool(document.to_level().warnings) == is_surprising


@pytest.mark.parametrize(
    ("line", "name", "value"),
    [
        ("-set _reloadTime 2.5", "shot_ticks", 250),
        ("-set _reloadTime 2.5", "reload_ticks", 250),
        ("-set _shotRange _worldSize", "shot_ticks", 200),
        ("-set _shotRange _reloadTime", "shot_ticks", 350),
        ("-set _tankSpeed 0", "tank_speed", 250),
    ],
)
def test_the_constants_of_the_game(line, name, value):
    assert compiled(f"options; {line}; end; world; size 100; end").metadata[name] == value


def test_default_sizes_see_the_size_of_the_world():
    source = "options; -set _boxBase _worldSize/10; end; world; size 100; end; box; end"
    assert objects(compiled(source))[0].shape.width == 400
    assert WorldDocument(world(source)).entries[2].scale[0] == 20


@pytest.mark.parametrize(
    ("line", "half_depth", "half_width", "is_open"),
    [
        ("-set _teleportBreadth 20", 6, 211, True),
        ("-set _teleportWidth 3", 15, 75, True),
        ("-set _teleportHeight .5", 6, 56, False),
    ],
)
def test_the_default_teleporter(line, half_depth, half_width, is_open):
    (gate,) = objects(compiled(f"options; {line}; end; teleporter; end"))
    found = [gate.properties[name] for name in ("half_depth", "half_width", "open")]
    assert found == [half_depth, half_width, is_open]


@pytest.mark.parametrize(
    "keys",
    [
        "size 0.125 20 0",
        "size 0 0 0",
        "size 1 5 1e-8",
        "size 1 0 5; border 0",
        "size 1 1 5; border -1",
        "size 3 1.12 3; horizontal",
    ],
)
def test_a_teleporter_without_an_opening_is_dropped_but_keeps_its_number(keys):
    gates = f"teleporter; {keys}; end; teleporter; end; teleporter; end"
    first, second = objects(compiled(f"{gates}; link; from 2; to 4; end"))
    assert (first.properties["name"], second.properties["name"]) == ("/t1", "/t2")
    assert first.properties["links"]["f"] == [[second.properties["index"], "f"]] == [[1, "f"]]


@pytest.mark.parametrize(
    "source",
    [
        "box; size 0 0 5; shift 1 0 0; end",
        "arc; scale 0 0 1; end",
        "arc; angle 0; end",
        "arc; ratio 1e-7; end",
        "cone; texsize 0 0; end",
        "tetra; vertex 0 0 0; vertex 0 0 5; vertex 0 0 6; vertex 0 0 7; end",
    ],
)
def test_a_solid_without_faces_blocks_nothing(source):
    (entity,) = objects(compiled(source))
    assert shaped(entity) == []


def test_a_base_keeps_ricochet_but_is_never_passable():
    (base,) = objects(compiled("base; color 1; size 5 5 5; ricochet; passable; end"))
    assert (base.properties["layer"], base.properties["ricochet"]) == (3, True)
