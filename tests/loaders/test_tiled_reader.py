"""What a Tiled file holds: syntaxes, encodings, other files, faults and limits."""

import base64
import gzip
import json
import os
import random
import re
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest

import loaders
from loaders import Box
from loaders.level_json import LevelDocument
from loaders.tiled import TmjDocument, TmxDocument

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

GIDS = [0, 1, 2, 0x80000002, 0, 0x10000001]
COMPRESSORS = {"": bytes, "zlib": zlib.compress, "gzip": gzip.compress, "zstd": zstd.compress}
TILESET = '<tileset firstgid="1" name="set" tilewidth="16" tileheight="16"/>'
JSON_TILESET = {"firstgid": 1, "name": "set", "tilewidth": 16, "tileheight": 16}


def tmx(body, tilesets=TILESET, head='width="3" height="2"'):
    return f'<map {head} tilewidth="16" tileheight="16">\n{tilesets}\n{body}\n</map>'


def tmj(*layers, **more):
    sizes = {"width": 3, "height": 2, "tilewidth": 16, "tileheight": 16}
    return json.dumps({**sizes, "tilesets": [JSON_TILESET], "layers": layers, **more}, indent=1)


def load(text, path="map", **options):
    return (TmjDocument if text.startswith("{") else TmxDocument)(text, path).to_level(**options)


def layer(data, encoding='encoding="csv"', more=""):
    return f'<layer name="Walls" {more}><data {encoding}>{data}</data></layer>'


def objects(*elements):
    return f"<objectgroup>{''.join(elements)}</objectgroup>"


def packed(gids, compression):
    return base64.b64encode(COMPRESSORS[compression](np.array(gids, "<u4").tobytes())).decode()


def gids_of(entity):
    return np.array(entity.properties["gids"])[entity.shape.cells].tolist()


def infinite(*corners):
    chunks = (f'<chunk x="{x}" y="{y}" width="2" height="1">1,2</chunk>' for x, y in corners)
    return tmx(layer("".join(chunks), more='offsetx="4"'), head='infinite="1"')


def encodings():
    yield tmx(layer("".join(f'<tile gid="{gid}"/>' if gid else "<tile/>" for gid in GIDS), ""))
    yield tmj({"type": "tilelayer", "name": "Walls", "data": GIDS})
    for name in COMPRESSORS:
        data = packed(GIDS, name)
        yield tmx(layer(f"\n  {data}\n ", f'encoding="base64" compression="{name}"'))
        coded = {"encoding": "base64", "compression": name, "data": data}
        yield tmj({"type": "tilelayer", "name": "Walls", **coded})


@pytest.mark.parametrize("text", list(encodings()), ids=range(10))
def test_every_encoding_gives_the_same_level(text):
    level = load(text)
    assert gids_of(level.entities[0]) == [GIDS[:3], GIDS[3:]]
    assert level == load(tmx(layer(",".join(map(str, GIDS)))))
    assert (level.format, level.tick_ms, level.width, level.height) == ("tiled", 16, 48, 32)


def test_a_flag_without_a_tile_is_an_empty_cell():
    [tiles] = load(tmx(layer(f"0,{1 << 31},1,1,1,1"))).entities
    assert (tiles.properties["gids"], tiles.shape.cells[0].tolist()) == ([0, 1], [0, 0, 1])


def test_layer_offset_in_an_infinite_map():
    level = load(infinite((-16, 0), (0, -1)))
    [tiles] = level.entities
    assert (tiles.x, tiles.y) == (-252, -16)
    assert gids_of(tiles) == [[0] * 16 + [1, 2], [1, 2] + [0] * 16]
    assert level.metadata["bounds"] == [-252, -16, 288, 32]


def test_far_chunks_do_not_allocate_what_lies_between():
    corners = [(-2_000_000, 7), (0, 0), (2, 0), (1_000_000, 3_000_000)]
    [tiles] = load(infinite(*corners)).entities
    found = {
        ((grid.x - 4) // 16 + column, grid.y // 16 + row)
        for grid in (tiles, *tiles.parts)
        for row, column in np.argwhere(grid.shape.cells == 1).tolist()
    }
    assert found == set(corners)
    assert sum(grid.shape.cells.size for grid in (tiles, *tiles.parts)) == 8


@pytest.mark.parametrize("kinds", [200, 2_000])
def test_a_large_layer_costs_a_byte_or_two_a_cell(kinds):
    gids = np.arange(2_000 * 2_000).reshape(2_000, 2_000) % kinds
    data = layer(packed(gids, "zlib"), 'encoding="base64" compression="zlib"')
    [tiles] = load(tmx(data, head='width="2000" height="2000"')).entities
    assert tiles.shape.cells.nbytes == gids.size * (1 if kinds <= 256 else 2)
    assert np.array_equal(tiles.shape.cells, gids)


def test_groups_add_their_offsets_and_hide_their_layers():
    inner = layer("1,1,1,1,1,1", more='offsetx="0.4"') + objects('<object x="1" y="2"/>')
    image = '<imagelayer offsetx="7"><image source="art/../sky.png"/></imagelayer>'
    body = f'<group offsetx="10.4" visible="0"><group offsety="-5">{inner}</group></group>{image}'
    entities = load(tmx(body)).entities
    assert [(each.x, each.y, each.properties["depth"]) for each in entities] == [
        (11, -5, 0),
        (11, -3, 1),
        (7, 0, 2),
    ]
    assert [each.properties.get("visible") for each in entities] == [False, False, None]
    assert entities[2].properties["image"] == "sky.png"


def test_class_or_type():
    spellings = [f'<object {key}="coin" x="1" width="4" height="4"/>' for key in ("class", "type")]
    first, second = load(tmx(objects(*spellings))).entities
    assert first == second
    assert (first.kind, first.properties["class"]) == ("coin", "coin")


def test_properties_keep_their_types_in_both_syntaxes():
    xml = """<properties><property name="n" type="int" value="9007199254740993"/>
     <property name="f" type="float" value="1e-1"/><property name="b" type="bool" value="false"/>
     <property name="s">two\nlines</property><property name="c" type="class"><properties>
      <property name="hp" type="int" value="3"/></properties></property>
     <property name="l" type="list"><item type="int" value="4"/><item value="5"/></property>
    </properties>"""
    values = {"n": 2**53 + 1, "f": 0.1, "b": False, "s": "two\nlines", "c": {"hp": 3}}
    types = dict(zip(values, ["int", "float", "bool", "string", "class"], strict=True))
    entries = [{"name": name, "type": types[name], "value": values[name]} for name in values]
    items = [{"type": "int", "value": 4}, {"type": "string", "value": "5"}]
    entries.append({"name": "l", "type": "list", "value": items})
    for text in (tmx(xml), tmj(properties=entries)):
        assert load(text).metadata["properties"] == {**values, "l": [4, "5"]}


def test_an_old_tmx_file():
    doctype = '<!DOCTYPE map SYSTEM "map.dtd">\n'
    tileset = """<tileset firstgid="1" tilewidth="16" tileheight="16" spacing="2" margin="1">
     <image source="gone.png" width="54" height="36"/></tileset>"""
    body = layer("1,1,1,1,1,1", more='x="2"') + objects('<object gid="2" x="0" y="16"/>')
    level = load(doctype + tmx(body, tileset))
    [facts], (tiles, thing) = level.metadata["tilesets"], level.entities
    assert (facts["image"], facts["columns"], facts["tile_count"]) == ("gone.png", 3, 6)
    assert (tiles.x, thing.y, thing.shape) == (32, 0, Box(16, 16))


def test_an_old_json_file():
    shapes = {"objectgroup": {"objects": [{"x": 0, "y": 8, "width": 16, "height": 8}]}}
    tileset = {**JSON_TILESET, "tiles": {"0": shapes}, "tileproperties": {"1": {"solid": "true"}}}
    old = {"properties": {"jump": "7", "name": "7"}, "propertytypes": {"jump": "int"}}
    level = load(tmj({"type": "tilelayer", "data": [1, 2, 3] * 2}, tilesets=[tileset], **old))
    assert level.metadata["properties"] == {"jump": 7, "name": "7"}
    assert level.entities[0].shape.tiles == ((), ((0, 8, Box(16, 8)),), ((0, 0, Box(16, 16)),), ())


@pytest.fixture(params=["xml", "json"])
def project(request, tmp_path):
    """The path of a map whose tileset and template lie in sibling folders."""
    if request.param == "xml":
        tileset = """<tileset tilewidth="16" tileheight="16"><image source="art.png"/>
         <tile id="1" class="coin"/></tileset>"""
        template = """<template><tileset firstgid="1" source="../sets/art"/>
         <object name="gold" gid="2" width="8" height="8"><properties>
          <property name="hp" type="int" value="1"/><property name="mp" type="int" value="2"/>
         </properties></object></template>"""
    else:
        tiles = [{"id": 1, "type": "coin"}]
        tileset = json.dumps(
            {"tilewidth": 16, "tileheight": 16, "image": "art.png", "tiles": tiles}
        )
        values = [{"name": "hp", "value": 1}, {"name": "mp", "value": 2}]
        thing = {"name": "gold", "gid": 2, "width": 8, "height": 8, "properties": values}
        template = json.dumps(
            {"tileset": {"firstgid": 1, "source": "../sets/art"}, "object": thing}
        )
    for name, text in {"sets/art": tileset, "things/gold": template, "maps/map.tmx": ""}.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text)
    return tmp_path / "maps" / "map.tmx"


def test_template_against_object(project):
    own = '<properties><property name="hp" type="int" value="3"/></properties>'
    thing = f'<object template="../things/gold" y="8" width="4">{own}</object>'
    [coin] = load(tmx(objects(thing)), project).entities
    assert coin.properties["properties"] == {"hp": 3, "mp": 2}
    assert (coin.kind, coin.properties["name"], coin.shape) == ("coin", "gold", Box(4, 8))


def test_template_numbering(project):
    tilesets = TILESET + '<tileset firstgid="101" source="..\\sets\\art"/>'
    things = '<object template="../things/gold"/>', '<object template="../things/gold" gid="2"/>'
    level = load(tmx(objects(*things), tilesets), project)
    assert [(each.kind, each.properties["gid"]) for each in level.entities] == [
        ("coin", 102),
        ("scenery", 2),
    ]
    assert [facts["image"] for facts in level.metadata["tilesets"]] == ["", "../sets/art.png"]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("gone.tsx", "cannot read the file"),
        (".", "regular file"),
        ("pipe", "regular file" if hasattr(os, "mkfifo") else "cannot read"),
        ("file:set.tsx", "not a local file"),
        ("map.tmx", "is not a tileset"),
    ],
)
def test_a_tileset_that_cannot_be_read_is_blamed_on_its_reference(tmp_path, refusal, source, cause):
    if hasattr(os, "mkfifo"):
        os.mkfifo(tmp_path / "pipe")
    (tmp_path / "map.tmx").write_text(tmx("", f'<tileset firstgid="1" source="{source}"/>'))
    error = refusal(loaders.load, tmp_path / "map.tmx")
    assert (Path(error.file).name, error.line) == ("map.tmx", 2)
    assert cause in error.message


@pytest.mark.parametrize(
    "content", ["hunter2", "<hunter2>", "<hunter2/>", '{"type": "hunter2"}', "<a>&hunter2;</a>"]
)
def test_no_message_quotes_a_file_that_is_no_tileset(tmp_path, refusal, content):
    (tmp_path / "notes").write_text(content)
    error = refusal(load, tmx("", '<tileset firstgid="1" source="notes"/>'), tmp_path / "map.tmx")
    assert "tileset" in error.message
    assert "hunter2" not in str(error)


def test_entities_are_neither_expanded_nor_fetched(tmp_path, refusal):
    (tmp_path / "own.dtd").write_text('<!ENTITY name "hunter2">')
    address, body = (tmp_path / "own.dtd").as_uri(), tmx('<objectgroup name="&name;"/>')
    for declaration in ('[<!ENTITY name "x">]', f'[<!ENTITY name SYSTEM "{address}">]'):
        assert "not allowed" in refusal(load, f"<!DOCTYPE map {declaration}>{body}").message
    assert "not defined" in refusal(load, f'<!DOCTYPE map SYSTEM "{address}">{body}').message


def zlib_layer(data):
    return tmx(layer(data, 'encoding="base64" compression="zlib"'))


FAULTS = {
    "'isometric'": (tmx("", head='orientation="isometric"'), 1),
    "'width' is missing": (tmx("", head=""), 1),
    "not well-formed XML": (tmx("<layer>"), 4),
    "5 cells, but 3 by 2 needs 6": (tmx(layer("1,1,1,1,1")), 3),
    "'-1' in row 2, column 1": (tmx(layer("1,1,1,-1,1,1")), 3),
    "32 bits": (tmx(layer("1,1,1,1,1,4294967296")), 3),
    "did you mean 'base64'": (tmx(layer("", 'encoding="base32"')), 3),
    "not valid base64": (zlib_layer("é"), 3),
    "not valid zlib": (zlib_layer(packed(GIDS, "zlib")[:-8]), 3),
    "20 bytes": (zlib_layer(packed(GIDS[1:], "zlib")), 3),
    "tile 1 is in no tileset": (tmx(layer("1,1,1,1,1,1"), ""), 3),
    "not '1,5'": (tmx(objects('\n<object x="1,5"/>')), 4),
    "not 'nan'": (tmx(objects('<object x="nan"/>')), 3),
    "'3' is not a point": (tmx(objects('<object><polygon points="0,0 3"/></object>')), 3),
    "from the origin": (tmx(objects('<object x="9e7"/>')), 3),
    "a Tiled tileset, not a map": (TILESET, 1),
    "not a Tiled map": ("<html/>", 1),
    "'name' is missing": (tmx('<properties><property value="1"/></properties>'), 3),
    "not 'null'": (tmj(width=None), 1),
    "not valid JSON": (tmj().replace('"height":', '"height"'), 3),
    "'data' must be 6 integers": (tmj({"type": "tilelayer", "data": [1.5] * 6}), 15),
    "'objects' must be a list": (tmj({"type": "objectgroup", "objects": 3}), 15),
    "'name' must be text": (tmj({"type": "objectgroup", "name": "\ud800"}), 15),
}


@pytest.mark.parametrize("cause", FAULTS)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_faults_have_a_line(refusal, cause, line_end):
    text, line = FAULTS[cause]
    error = refusal(load, text.replace("\n", line_end))
    assert cause in str(error)
    assert (error.file, error.line) == ("map", line)


def test_the_keys_say_which_json_it_is(tmp_path, refusal):
    file = tmp_path / "map.json"
    file.write_text(tmj())
    level = loaders.convert(file, tmp_path / "level.json")
    assert [loaders.read(name).format for name in (file, tmp_path / "level.json")] == [
        "tiled",
        "json",
    ]
    assert loaders.load(tmp_path / "level.json") == level
    file.write_text('{"version": 1, "width": 1, "height": 1, "metadata": {"layers": []}}')
    assert loaders.load(file).format == "json"
    file.write_text('{"name": "layers", "version": "1.0.0"}')
    assert "neither Level JSON nor a Tiled map" in refusal(loaders.load, file).message
    file.write_text(json.dumps({**JSON_TILESET, "type": "tileset"}))
    assert "tileset, not a map" in refusal(loaders.load, file).message


def test_a_map_is_copied_only_to_its_own_syntax(tmp_path, refusal):
    loaders.convert("hills", tmp_path / "copy.tmx")
    assert (tmp_path / "copy.tmx").read_bytes() == loaders.read("hills").path.read_bytes()
    assert ".json or .tmx" in refusal(loaders.convert, "hills", tmp_path / "copy.tmj").remedy


VALUES = [
    "",
    "0",
    "-1",
    "0.5",
    "1e9",
    "1e999",
    "49999999",
    "4294967295",
    "x",
    "true",
    "mover",
    "90",
]


@pytest.mark.parametrize("name", ["hills", "courtyard"])
def test_a_damaged_map_gives_a_storable_level_or_a_level_error(name):
    document, generator = loaders.read(name), random.Random(5)
    clean, errors, rounds = document.to_text(), 0, 400
    pattern = r'(?<==")[^"]*' if name == "hills" else r'(?<=": )(?:"[^"]*"|[\w.]+)'
    spans = [match.span() for match in re.finditer(pattern, clean)]
    for _ in range(rounds):
        start, end = generator.choice(spans)
        if generator.random() < 0.2:
            start = generator.randrange(len(clean))
            end = start + generator.choice([0, 1, 40])
        value = generator.choice([*VALUES, "[]", "{}", "null", '"coin"'])
        try:
            level = load(clean[:start] + value + clean[end:])
        except loaders.LevelError:
            errors += 1
        else:
            assert LevelDocument.from_level(level).to_level() == level
    assert 0 < errors < rounds
