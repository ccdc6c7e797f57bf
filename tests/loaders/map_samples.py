"""Small maps of both editors, drawn as text."""

import json
from xml.sax.saxutils import quoteattr

SIDE_VIEW = """
........................
........................
........................
..........####..........
........................
.....###.........###....
........................
........................
##########..############
##########..############
"""
ROOMS = """
############
#....#.....#
#....#.....#
#..........#
#....#.....#
#....#..#..#
##.###..#..#
#....#.....#
#....###.###
#..........#
#....#.....#
############
"""


def cells(drawing, values):
    return [[values.get(symbol, 0) for symbol in row] for row in drawing.split()]


def properties(**values):
    entries = (
        f'<property name="{name}" type="{type(value).__name__}" value={quoteattr(str(value))}/>'
        for name, value in values.items()
    )
    return f"<properties>{''.join(entries)}</properties>"


def layer(name, drawing, values=None, more=""):
    """A tile layer with the first tile at each "#", unless `values` says which gid goes where."""
    data = ",".join(str(gid) for row in cells(drawing, values or {"#": 1}) for gid in row)
    return f'<layer name="{name}" {more}><data encoding="csv">{data}</data></layer>'


def backdrop(name, drawing):
    return layer(name, drawing, {"#": 2, ".": 2})


def objects(name, *elements, more=""):
    return f'<objectgroup name="{name}" {more}>{"".join(elements)}</objectgroup>'


def thing(x, y, child="", **attributes):
    more = " ".join(f"{name}={quoteattr(str(value))}" for name, value in attributes.items())
    return f'<object x="{x}" y="{y}" {more}>{child}</object>'


def tmx(drawing, *body, tiles="", head=""):
    rows = drawing.split()
    size = f'width="{len(rows[0])}" height="{len(rows)}" tilewidth="16" tileheight="16"'
    tileset = f'<tileset firstgid="1" tilewidth="16" tileheight="16">{tiles}</tileset>'
    return "\n".join([f"<map {size} {head}>", tileset, *body, "</map>"])


def ldtk_layer(name, kind, drawing=SIDE_VIEW, uid=0, grid=16, **more):
    rows = drawing.split()
    return {
        "__identifier": name,
        "__type": kind,
        "__cWid": len(rows[0]),
        "__cHei": len(rows),
        "__gridSize": grid,
        "__tilesetDefUid": None,
        "overrideTilesetUid": None,
        "layerDefUid": uid,
        **more,
    }


def int_grid(drawing=SIDE_VIEW, name="Map", **more):
    values = {"#": 1, "H": 2, "^": 3, "~": 4, "?": 5}
    csv = [value for row in cells(drawing, values) for value in row]
    return ldtk_layer(name, "IntGrid", drawing, uid=1, intGridCsv=csv, **more)


def tile(x, y, number, **more):
    return {"px": [x, y], "src": [number % 4 * 18 + 1, number // 4 * 18 + 1], "f": 0, **more}


def entity(name, x, y, size=(16, 16), fields=None, **more):
    return {
        "__identifier": name,
        "__pivot": [0.5, 1],
        "__tile": None,
        "iid": f"{name}-{x}",
        "px": [x, y],
        "width": size[0],
        "height": size[1],
        "fieldInstances": _fields(fields),
        **more,
    }


def _fields(values):
    return [{"__identifier": name, "__value": value} for name, value in (values or {}).items()]


def entities(*things, **more):
    return ldtk_layer("Entities", "Entities", entityInstances=list(things), **more)


def ldtk_level(name, *layers, fields=None, **more):
    return {
        "identifier": name,
        "iid": f"iid-{name}",
        "pxWid": 384,
        "pxHei": 160,
        "bgRelPath": None,
        "externalRelPath": None,
        "fieldInstances": _fields(fields),
        "layerInstances": list(layers),
        **more,
    }


def ldtk(*levels, **more):
    names = ["stone", "ladder", "spikes", "water", None]
    values = [{"value": value, "identifier": name} for value, name in enumerate(names, 1)]
    art = {"uid": 7, "identifier": "Art", "relPath": "art/tiles.png", "pxWid": 72, "pxHei": 36}
    art |= {"tileGridSize": 16, "spacing": 2, "padding": 1, "customData": []}
    art["enumTags"] = [{"enumValueId": "Spikes", "tileIds": [6]}]
    modes = ["FitInside", "Cover", "FullSizeUncropped", "Stretch"]
    definitions = {
        "layers": [
            {"uid": 1, "identifier": "Map", "intGridValues": values},
            {"uid": 2, "identifier": "Far", "parallaxFactorX": 0.75},
        ],
        "entities": [
            {"uid": uid, "identifier": "Ghoul", "tileRenderMode": mode}
            for uid, mode in enumerate(modes, 10)
        ],
        "tilesets": [art],
    }
    root = {"jsonVersion": "1.5.3", "defaultGridSize": 16, "defs": definitions}
    return json.dumps(root | {"levels": list(levels), "worlds": [], **more}, indent=1)


def castle(**more):
    """A project of two levels, with something of every sort in the first."""
    drawing = SIDE_VIEW.replace(".....###.........", ".....###H.....^..")
    patrol = {"patrol": [{"cx": 20, "cy": 7}], "speed": 60}
    hall = ldtk_level(
        "Hall",
        entities(
            entity(
                "Player",
                24,
                128,
                (12, 20),
                __tile={"tilesetUid": 7, "x": 1, "y": 1, "w": 16, "h": 16},
            ),
            entity("Mob", 232, 128, fields=patrol),
            entity("Coin", 104, 80),
            entity("Exit", 360, 128),
        ),
        int_grid(drawing, __tilesetDefUid=7, autoLayerTiles=[tile(0, 128, 1), tile(0, 128, 2)]),
    )
    return ldtk(hall, ldtk_level("Tower", int_grid()), **more)
