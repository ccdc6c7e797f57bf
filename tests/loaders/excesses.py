"""A file past each stated limit: by its name, the cause to report and what makes its text."""

import base64
import gzip
import json
import sys
import zlib

import numpy as np

import loaders
from tests.loaders.bzw_samples import world

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MEBIBYTE = 1 << 20


def edited(name, old, new):
    return loaders.read(name).to_text().replace(old, new, 1)


def numbered(pattern, count):
    return "".join(pattern.format(number) for number in range(count))


def in_base64(data):
    return base64.b64encode(data).decode()


OPTIONS = {"bricks.brd": {"size": (5000, 5000)}, "side.brd": {"size": (1_000_001, 500)}}
BOARDS = {
    "side.brd": ("not a board size", lambda: loaders.read("wall").to_text()),
    "arguments.brd": ("100", lambda: edited("wall", "40, 16", "1," * 100 + "1")),
    "number.brd": ("32 bits", lambda: edited("wall", "40, 16", f"{2**32}, 16")),
    "bricks.brd": (
        "too many entities",
        lambda: edited("wall", "40, 16", "1, 1").replace("oooooooo\n", ("o" * 400 + "\n") * 420),
    ),
}

LAYERED = {
    "cells.ghost": ("too many cells", lambda: "501 500\n---\n1\n---\n"),
    "layers.ghost": ("too many content layers", lambda: "2 2\n---\n" + "1\n---\n" * 1002),
    "words.ghost": ("too many words", lambda: "2 2\n---\n" + "1 " * 500_001),
    "digits.ghost": ("'1234567890'", lambda: "2 2\n---\n1234567890\n---\n"),
}

SONG = '<song name="{}" path="harbour/tide.wav"/>'
SCROLLER = {
    "songs.xml": ("5,000", lambda: edited("harbour", "<audio>", "<audio>" + numbered(SONG, 5001))),
    "name.xml": ("'name'", lambda: edited("harbour", "The Harbour", "a" * 256)),
    "speed.xml": ("'speed'", lambda: edited("harbour", 'speed="150"', 'speed="1001"')),
    "number.xml": ("'width'", lambda: edited("harbour", 'width="16"', 'width="1000001"')),
    "nesting.xml": ("depth", lambda: "<level>" * 100_000 + "</level>" * 100_000),
    "doctype.xml": ("DOCTYPE", lambda: '<!DOCTYPE level [<!ENTITY a "b">]><level name="&a;"/>'),
}


def level_json(*entities, metadata="{}"):
    head = '"version": 1, "width": 9, "height": 9'
    return f'{{{head}, "metadata": {metadata}, "entities": [{",".join(entities)}]}}'


def entity(shape=None, x=0, **more):
    return json.dumps({"kind": "a", "x": x, "y": 0, "shape": shape, **more})


def grid(side=None, fill=0, tiles=3):
    shape = {"type": "grid", "tile_width": 1, "tile_height": 1, "tiles": [[]] * tiles}
    if side:
        cells = in_base64(zlib.compress(bytes([fill]) * min(side, 8192) ** 2, 1))
        shape["cells"] = {"columns": side, "rows": side, "zlib": cells}
    return shape


def polygon(*points):
    return level_json(entity({"type": "polygon", "points": points}))


LEVEL_JSON = {
    "values.json": ("commas", lambda: level_json(metadata="[" + "[]," * 5_000_001 + "[]]")),
    "nesting.json": ("nested", lambda: level_json(metadata="[" * 100_000)),
    "integer.json": ("64 bits", lambda: level_json(metadata=f'{{"a": {"9" * 100_000}}}')),
    "entities.json": ("500,000", lambda: level_json(*[entity()] * 500_001)),
    "coordinate.json": ("100,000,000", lambda: level_json(entity(x=100_000_001))),
    "corners.json": ("256", lambda: polygon(*([x, x * x] for x in range(257)))),
    "polygon.json": ("1,000,000", lambda: polygon([0, 0], [1_000_001, 1])),
    "cells.json": ("'rows'", lambda: level_json(entity(grid(8193)))),
    "tiles.json": ("65,536", lambda: level_json(entity(grid(1, tiles=65_537)))),
    "unpacked.json": (
        "134,217,728",
        lambda: level_json(*(entity(grid(8192, n)) for n in range(3))),
    ),
    "shared.json": ("536,870,912", lambda: level_json(*[entity(grid(8192))] * 9)),
}


def nested(depth, copies, leaf="box; end", more=""):
    levels = [f"define d{n + 1}; {f'group d{n}; end; ' * copies} enddef;" for n in range(depth)]
    return world(f"define d0; {leaf}; enddef; {''.join(levels)} group d{depth}; end; {more}")


def all_in_all():
    groups = numbered("group d{}; end;", 20)
    return world(numbered(f"define d{{}}; {groups} enddef;", 20) + groups)


def includes(name, depth, copies):
    files = {f"{n}.bzw": f"include {n + 1}.bzw\n" * copies for n in range(depth)}
    return {name: "include 0.bzw\n", **files, f"{depth}.bzw": "box\nend\n"}


BZW = {
    "bytes.bzw": (
        "larger than 64 MiB",
        lambda: {"bytes.bzw": "include part\n" * 65, "part": "#" * MEBIBYTE + "\n"},
    ),
    "includes.bzw": ("too many includes", lambda: includes("includes.bzw", 20, 2)),
    "chain.bzw": ("nested includes", lambda: includes("chain.bzw", 33, 1)),
    "side.bzw": ("1,000,000", lambda: world("world; size 50001; end")),
    "name.bzw": ("longer than 1,000", lambda: world(f"box; name {'a' * 1001}; end")),
    "objects.bzw": ("objects once groups are expanded", lambda: nested(40, 2)),
    "groups.bzw": ("objects once groups are expanded", lambda: nested(40, 2, leaf="")),
    "cycles.bzw": ("objects once groups are expanded", all_in_all),
    "nesting.bzw": ("nested groups", lambda: nested(2000, 1)),
    "arcs.bzw": ("divisions to cut", lambda: nested(8, 2, "arc; divisions 10000; ratio .5; end")),
    "spheres.bzw": ("divisions to cut", lambda: nested(8, 2, "sphere; divisions 128; end")),
    "arc.bzw": ("the limit is 10,000", lambda: world("arc; divisions 999999999; end")),
    "sphere.bzw": ("the limit is 128", lambda: world("sphere; divisions 129; end")),
    "teleporters.bzw": ("teleporters", lambda: nested(12, 2, "teleporter; end")),
    "pairs.bzw": ("pairs", lambda: nested(10, 2, "teleporter; end", "link; from *; to *; end")),
    "patterns.bzw": ("patterns", lambda: world(numbered("link; from a{}*; to b; end;", 2001))),
}

CELL = 'tilewidth="16" tileheight="16"'
COMPRESSORS = {"zlib": zlib.compress, "gzip": gzip.compress, "zstd": zstd.compress}


def tmx(body, side=2, tiles="", head=""):
    tileset = f'<tileset firstgid="1" name="set" {CELL}>{tiles}</tileset>'
    return f'<map width="{side}" height="{side}" {CELL} {head}>{tileset}{body}</map>'


def layer(gids, name="Walls", compression="zlib"):
    data = in_base64(COMPRESSORS[compression](np.asarray(gids, "<u4").tobytes()))
    coding = f'encoding="base64" compression="{compression}"'
    return f'<layer name="{name}"><data {coding}>{data}</data></layer>'


def bomb(compression):
    return tmx(layer(np.zeros(1 << 24, "<u4"), compression=compression))


def objects(text, **options):
    return tmx(f'<objectgroup name="Walls">{text}</objectgroup>', **options)


def comb(points):
    teeth = " ".join(f"{4 * n},{n % 2 * 50}" for n in range(points - 2))
    return f'<object><polygon points="{teeth} {4 * points},99 0,99"/></object>'


def chunks():
    data = numbered('<chunk x="{}" y="0" width="1" height="1">1</chunk>', 300_001)
    return tmx(f'<layer><data encoding="csv">{data}</data></layer>', head='infinite="1"')


def large_tilesets():
    references = numbered('<tileset firstgid="1{0}" source="{0}.tsx"/>', 2)
    tileset = f"<tileset {CELL}/>" + " " * 33 * MEBIBYTE
    return {"externals.tmx": tmx(references), "0.tsx": tileset, "1.tsx": tileset}


def uses_of_a_tile(content):
    return objects('<object gid="1"/>' * 5001, tiles=f'<tile id="0">{content}</tile>')


CORNERS = f'<object><polygon points="{numbered("{},0 ", 999)}0,9"/></object>'
VALUES = numbered('<property name="p{}" value=""/>', 1000)
NESTED_PROPERTY = '<properties><property name="a" type="class">' * 33
TILED = {
    **{
        f"{name}.tmx": ("more than the 16 bytes", lambda name=name: bomb(name))
        for name in COMPRESSORS
    },
    "externals.tmx": ("bytes of tilesets", large_tilesets),
    "tags.tmx": ("too many XML tags", lambda: tmx("<a/>" * 2_000_001)),
    "objects.tmj": ("too many JSON objects", lambda: '{"layers": [' + "{}," * 2_000_000 + "{}]}"),
    "cells.tmx": ("too many cells", lambda: tmx(layer([]), side=9000)),
    "layers.tmx": ("too many layers", lambda: tmx("<objectgroup/>" * 10_001)),
    "tilesets.tmx": (
        "tilesets",
        lambda: tmx(numbered(f'<tileset firstgid="2{{}}" {CELL}/>', 10_001)),
    ),
    "chunks.tmx": ("too many chunks", chunks),
    "tiles.tmx": ("65,535", lambda: tmx(layer(np.arange(1, 65_537)), side=256)),
    "objects.tmx": ("too many objects", lambda: objects("<object/>" * 500_001)),
    "coins.tmx": ("too many entities", lambda: tmx(layer(np.ones(10**6), "Coins"), side=1000)),
    "corners.tmx": ("corners", lambda: uses_of_a_tile(f"<objectgroup>{CORNERS}</objectgroup>")),
    "values.tmx": ("property values", lambda: uses_of_a_tile(f"<properties>{VALUES}</properties>")),
    "points.tmx": ("points", lambda: objects(comb(2001))),
    "steps.tmx": ("steps to split", lambda: objects(comb(2000) * 9)),
    "groups.tmx": ("nested", lambda: tmx("<group>" * 33 + "</group>" * 33)),
    "elements.tmx": ("nested", lambda: tmx("<group>" * 1000 + "</group>" * 1000)),
    "properties.tmx": ("nested", lambda: tmx(NESTED_PROPERTY + "</property></properties>" * 33)),
    "nesting.tmj": ("nested", lambda: '{"layers":' + "[" * 100_000),
    "distance.tmx": ("50,000,000", lambda: objects('<object x="50000001" width="1" height="1"/>')),
    "entity.tmx": ("entities", lambda: '<!DOCTYPE map [<!ENTITY a "b">]>' + tmx("&a;")),
}

EXCESSES = BOARDS | LAYERED | SCROLLER | LEVEL_JSON | BZW | TILED
