import base64
import json
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import loaders
from loaders import Box, Entity, Level, Location, Piece, Polygon, TileGrid
from loaders.level_json import LevelDocument

TEXT = """\
{
  "version": 1, "width": 64, "height": 48,
  "game": "maze",
  "entities": [
    {"kind": "mark", "x": 1, "y": -2},
    {"kind": "rock", "x": 3, "y": 4, "shape": {"type": "box", "width": 5, "height": 6},
     "properties": {"tags": ["]", {"a": 1}]}}
  ]
}
"""

json_values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**63 - 1)
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(),
    lambda values: st.lists(values) | st.dictionaries(st.text(), values),
    max_leaves=5,
)
json_objects = st.dictionaries(st.text(), json_values, max_size=3)
names = st.text("ab_é ", min_size=1)
coordinates = st.integers(-(10**8), 10**8)
sizes = st.integers(1, 10**8)
shapes = st.none() | st.builds(Box, sizes, sizes) | st.just(Polygon(((0, 3), (4, 0), (5, 5))))
entity_fields = (names, coordinates, coordinates, shapes, json_objects)
parts = st.lists(st.builds(Entity, *entity_fields), max_size=2)
entities = st.builds(Entity, *entity_fields, parts=parts)
levels = st.builds(
    Level,
    format=names,
    game=names,
    width=sizes,
    height=sizes,
    tick_ms=st.integers(1, 1000),
    entities=st.lists(entities, max_size=3),
    metadata=json_objects,
)


def load(text):
    return LevelDocument(text, "test.json").to_level()


def test_a_level_written_by_hand():
    rock = Entity("rock", 3, 4, Box(5, 6), {"tags": ["]", {"a": 1}]})
    expected = Level(game="maze", width=64, height=48, entities=(Entity("mark", 1, -2), rock))
    assert load(TEXT) == expected


def test_defaults():
    level = load('{"version": 1, "width": 2, "height": 3}')
    assert (level.format, level.game, level.tick_ms, level.entities) == ("json", "sandbox", 10, ())


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_the_game_and_each_entity_know_their_place(line_end):
    level = load(TEXT.replace("\n", line_end))
    places = [str(thing.location) for thing in (level, *level.entities)]
    assert places == ["test.json:3:3", "test.json:5:5", "test.json:6:5"]


@given(levels)
def test_any_level_comes_back_equal_with_one_entity_a_line(level):
    text = LevelDocument.from_level(level).to_text()
    back = load(text)
    assert back == level
    assert [entity.location.line for entity in back.entities] == [
        10 + index for index in range(len(level.entities))
    ]


@pytest.mark.parametrize(
    ("old", "new", "line", "column", "cause"),
    [
        ('"version": 1', '"version": 2, "new": 0', 2, 14, "version 2, newer than version 1"),
        ('"version": 1', '"version": "1"', 2, 14, "must be the integer 1"),
        ('"version": 1, ', "", 1, 1, "no 'version'"),
        ('"game"', '"Game"', 3, 3, "did you mean 'game'?"),
        ('"maze"', '"maze", "width": 9', 3, 19, "'width' is given twice"),
        ('"a": 1', '"a": 1, "a": 2', 7, 44, "'a' is given twice"),
        ('"maze"', '""', 3, 11, "must be a name"),
        ('"maze"', '"maze", "tick_ms": 0', 3, 30, "from 1 to"),
        ('"maze"', '"maze", "metadata": []', 3, 31, "must be an object, not a list"),
        ('"x": 1', '"x": 1.5', 5, 27, "not 1.5"),
        ('"x": 1', '"x": true', 5, 27, "not true"),
        ('"x": 1', '"x": "1"', 5, 27, "not the string '1'"),
        ('"x": 1', '"x": 100000001', 5, 27, "to 100,000,000"),
        ('"x": 1, ', "", 5, 5, "item 0 of 'entities' has no 'x'"),
        ('"y": 4', '"y": 4, "velocity": [1, 0]', 6, 38, "unknown key 'velocity'"),
        ('"box"', '"ball"', 6, 56, "unknown shape type 'ball'"),
        ('"type": "box", ', "", 6, 47, "'shape' has no 'type'"),
        ('"box", "width": 5, "height": 6', '"polygon", "points": [[0, 0]]', 6, 77, "2 to 256"),
        ('"box", "width": 5, "height": 6', '"polygon", "points": 3', 6, 77, "must be a list"),
        ('"box"', '"polygon"', 6, 67, "unknown key 'width'"),
        ('"y": -2', '"y": -2, "parts": {}', 5, 48, "must be a list"),
        ('"y": -2', '"y": -2, "parts": [{"parts": []}]', 5, 50, "unknown key 'parts'"),
        ('"width": 5', '"width": 0', 6, 72, "from 1 to"),
        ('"a": 1', '"a": NaN', 7, 41, "not NaN"),
        ('"a": 1', '"a": 1e999', 7, 41, "not Infinity"),
        ('"a": 1', '"a": "\\ud800"', 7, 41, "surrogate"),
        ('"a": 1', '"a": 9223372036854775808', 7, 41, "64 bits"),
        pytest.param('"a": 1', '"a": ' + "9" * 9000, 7, 41, "64 bits", id="long integer"),
        pytest.param('"a": 1', '"a": ' + "[" * 99 + "]" * 99, 7, 99, "64 deep", id="deep"),
        pytest.param('"a": 1', '"a": ' + "[" * 10**6, 7, 99, "64 deep", id="very deep"),
        ('"maze"', "\u201cmaze\u201d", 3, 11, "straight double quotes"),
        ('"game"', '// note\n"game"', 3, 3, "no comments"),
        ('"maze",', '"maze",,', 3, 18, "comma too many"),
        pytest.param(TEXT, "", 1, 1, "ends too early", id="empty"),
        pytest.param(TEXT, " []", 1, 2, "the level must be an object", id="list"),
    ],
)
def test_faults_have_a_place(refusal, old, new, line, column, cause):
    assert old in TEXT
    error = refusal(load, TEXT.replace(old, new, 1))
    assert (error.file, error.line, error.column) == ("test.json", line, column)
    assert cause in str(error)


@pytest.mark.parametrize(("items", "cause"), [(500_000, "entities"), (10**7, "commas")])
def test_too_many_values_are_refused(refusal, items, cause):
    text = TEXT.replace('"entities": [', '"entities": [' + "0," * items)
    assert f"too many {cause}" in refusal(load, text).message


@pytest.mark.parametrize("value", [(1, 2), {1: 2}, float("nan"), b"bytes", 10**5000], ids=type)
def test_what_would_not_load_back_equal_is_not_saved(tmp_path, refusal, value):
    entity = Entity("rock", 0, 0, None, {"odd": value}, Location("source.brd", 4, 2))
    error = refusal(loaders.save, Level(width=1, height=1, entities=(entity,)), tmp_path / "a.json")
    assert str(error).startswith("source.brd:4:2: cannot save entity 0")
    assert list(tmp_path.iterdir()) == []


def test_a_document_takes_another_level():
    document = LevelDocument(TEXT)
    document.set_level(loaders.load("wall"))
    assert document.to_level() == loaders.load("wall")


def test_parts_know_their_place():
    text = TEXT.replace('"y": -2', '"y": -2, "parts": [\n {"kind": "tip", "x": 7, "y": 8}]')
    mark, rock = load(text).entities
    assert mark.parts == (Entity("tip", 7, 8),)
    assert [str(mark.parts[0].location), rock.location.line] == ["test.json:6:2", 7]


def overlap_warnings(*entities):
    level = Level(width=9, height=9, entities=entities)
    return LevelDocument.from_level(level).to_level().warnings


@pytest.mark.parametrize(
    ("y", "mover", "solid", "count"),
    [
        (1, {}, {}, 1),
        (0, {}, {}, 0),
        (1, {"sensor": True}, {}, 0),
        (1, {"solid": False}, {}, 0),
        (1, {"mask": 2}, {}, 0),
        (1, {"mask": 2}, {"layer": 6}, 1),
        (1, {"layer": 4}, {"mask": 3}, 0),
        (1, {"layer": "high"}, {}, 0),
        (1, {}, {"one_way": True}, 0),
        (1, {}, {"sensor": True}, 0),
        (1, {}, {"velocity": [0, 0]}, 0),
    ],
)
def test_a_mover_that_starts_in_a_solid_is_reported(y, mover, solid, count):
    floor = Entity("floor", 0, 10, Box(100, 10), solid)
    ball = Entity("ball", 5, y, Box(10, 10), {"acceleration": [0, 5], **mover})
    warnings = overlap_warnings(floor, ball)
    assert [warning.location.line for warning in warnings] == [11] * count
    assert all("'floor' of line 10" in warning.message for warning in warnings)


def test_overlaps_are_found_among_many_and_reported_briefly():
    tiles = [Entity("tile", 4 * x, 4 * y, Box(2, 2)) for x in range(30) for y in range(30)]
    clear = [Entity("ball", tile.x + 2, tile.y, tile.shape, {"velocity": [1, 0]}) for tile in tiles]
    stuck = Entity("ball", 41, 81, Box(1, 1), {"velocity": [1, 0]})
    assert len(overlap_warnings(*tiles, *clear, stuck)) == 1
    warnings = overlap_warnings(*tiles, *[stuck] * 500)
    assert len(warnings) == 11
    assert "not listed" in warnings[-1].message


SLOPE = Polygon(((0, 8), (8, 0), (8, 8)))
GRID = TileGrid([[0, 1], [2, 2]], 8, 8, [[], [Piece(0, 0, SLOPE)], [Piece(0, 4, Box(8, 4))]])
GRID_TEXT = """\
{"version": 1, "width": 16, "height": 16, "entities": [
  {"kind": "tiles", "x": 0, "y": 0, "shape":
   {"type": "grid", "tile_width": 8, "tile_height": 8, "tiles": [[],
     [{"x": 0, "y": 0, "shape": {"type": "polygon", "points": [[0, 8], [8, 0], [8, 8]]}}],
     [{"x": 0, "y": 4, "shape": {"type": "box", "width": 8, "height": 4}}]],
    "cells": [[0, 1], [2, 2]]}}]}
"""


def packed_cells(data, columns=2, rows=2):
    text = base64.b64encode(zlib.compress(data)).decode()
    return json.dumps({"columns": columns, "rows": rows, "zlib": text})


def test_a_grid_written_by_hand():
    assert load(GRID_TEXT).entities[0].shape == GRID
    assert load(GRID_TEXT.replace("[[0, 1], [2, 2]]", packed_cells(b"\0\1\2\2"))) == load(GRID_TEXT)


@pytest.mark.parametrize("count", [3, 256, 257])
def test_grids_come_back_equal_and_share_their_cells(count):
    cells = np.arange(90_000).reshape(200, 450) % count
    solid = TileGrid(cells, 8, 8, [[Piece(0, 0, SLOPE)]] * count)
    sensor = TileGrid(solid.cells, 8, 8, [[]] * count)
    parts = [Entity("sensor", 0, 0, sensor), Entity("other", 0, 0, GRID)]
    entities = Entity("tiles", 0, 0, solid, parts=parts), Entity("again", 9, 9, solid)
    level = Level(width=9, height=9, entities=entities)
    text = LevelDocument.from_level(level).to_text()
    first, second = load(text).entities
    assert (first, second) == entities
    assert first.shape.cells is first.parts[0].shape.cells is second.shape.cells
    assert text.count('"cells"') == 3
    assert len(text) < cells.size


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ('"grid"', '"grd"', 3, "did you mean 'grid'?"),
        ("[2, 2]]", "[2, 3]]", 6, "from 0 to 2"),
        ("[2, 2]]", "[2]]", 6, "the first has 2"),
        ("[[0, 1], [2, 2]]", "[]", 3, "rows of integers"),
        (',\n    "cells": [[0, 1], [2, 2]]', "", 3, "no 'cells'"),
        ('"y": 4', '"y": 5', 3, "within its cell"),
        ('"type": "box"', '"type": "grid"', 5, "unknown shape type"),
        ("[[0, 1], [2, 2]]", packed_cells(b"\0\1\2"), 3, "3 bytes"),
        ("[[0, 1], [2, 2]]", packed_cells(b"\0\1\2\3"), 3, "must name one of"),
        ("[[0, 1], [2, 2]]", packed_cells(bytes(10**6)), 3, "more than the 4 bytes"),
        ("[[0, 1], [2, 2]]", packed_cells(b"", 10_000, 10_000), 6, "from 1 to 6,710"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_faults_in_a_grid_have_a_place(refusal, old, new, line, cause):
    assert old in GRID_TEXT
    error = refusal(load, GRID_TEXT.replace(old, new))
    assert (error.line, cause in str(error)) == (line, True)


@pytest.mark.parametrize("limit", ["MAX_UNPACKED_CELLS", "MAX_CELLS_IN_USE"])
def test_the_cells_of_all_grids_count_together(monkeypatch, refusal, limit):
    monkeypatch.setattr(f"loaders.level_json._schema.{limit}", 7)
    grids = GRID, TileGrid([[1, 1], [1, 1]], 8, 8, GRID.tiles)
    level = Level(width=9, height=9, entities=[Entity("tiles", 0, 0, grid) for grid in grids])
    assert "entity 1: too many cells" in refusal(LevelDocument.from_level, level).message


@pytest.mark.parametrize(
    ("shape", "x", "y", "count"),
    [
        (SLOPE, 2, 2, 0),
        (SLOPE, 3, 2, 1),
        (Polygon(SLOPE.points[::-1]), 2, 2, 0),
        (Polygon(SLOPE.points[::-1]), 3, 2, 1),
        (Polygon(((0, 0), (8, 0))), 2, -2, 0),
        (Polygon(((0, 0), (8, 0))), 2, -1, 1),
        (GRID, 10, 2, 0),
        (GRID, 11, 2, 1),
        (GRID, -1, 10, 0),
        (GRID, -1, 11, 1),
    ],
)
def test_polygons_and_grids_are_solids_too(shape, x, y, count):
    ball = Entity("ball", 100 + x, y - 50, Box(2, 2), {"velocity": [0, 0]})
    assert len(overlap_warnings(Entity("hill", 100, -50, shape), ball)) == count
