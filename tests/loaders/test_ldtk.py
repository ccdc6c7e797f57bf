"""LDtk projects, and `file#Name` for their levels and for the maps of a Tiled world."""

import json
import random
import re

import numpy as np
import pytest

import loaders
from loaders import Box
from loaders.ldtk import ProjectDocument
from loaders.level_json import LevelDocument
from tests.loaders.map_samples import (
    ROOMS,
    SIDE_VIEW,
    castle,
    entities,
    entity,
    int_grid,
    layer,
    ldtk,
    ldtk_layer,
    ldtk_level,
    tile,
    tmx,
)


def load(*layers, fields=None, more=None, **options):
    level = ldtk_level("Only", *layers, fields=fields, **more or {})
    return ProjectDocument(ldtk(level)).to_level(**options)


def only(level, kind):
    [found] = (each for each in level.entities if each.kind == kind)
    return found


def gids_of(grid):
    return np.array(grid.properties["gids"])[grid.shape.cells]


@pytest.fixture
def project(tmp_path):
    (tmp_path / "castle.ldtk").write_text(castle())
    return tmp_path / "castle.ldtk"


def test_a_level_has_the_kinds_of_a_tiled_map(project):
    level = loaders.load(project)
    assert (level.format, level.game, level.width, level.warnings) == (
        "ldtk",
        "platformer",
        384,
        (),
    )
    assert level.kinds() == {"tiles": 3, "player": 1, "enemy": 1, "coin": 1, "goal": 1}
    values = level.entities[0]
    assert [part.kind for part in values.parts] == ["hazard", "ladder"]
    assert (values.properties["visible"], values.shape.tiles[1]) == (False, ((0, 0, Box(16, 16)),))
    assert LevelDocument.from_level(level).to_level() == level


def test_pivots_and_offsets_place_an_entity():
    things = entity("Player", 24, 100, (12, 20)), entity("Coin", 8, 8, __pivot=[0, 0])
    level = load(entities(*things, __pxTotalOffsetX=3, __pxTotalOffsetY=-2), int_grid())
    player, coin = only(level, "player"), only(level, "coin")
    assert (player.x, player.y, player.shape, coin.x, coin.y) == (21, 78, Box(12, 20), 11, 6)


def test_fields_are_properties_and_points_are_a_path(project):
    enemy = only(loaders.load(project), "enemy")
    assert (enemy.properties["path"], enemy.properties["speed"]) == ([232, 120, 328, 120], 60)
    assert enemy.properties["properties"]["patrol"] == [{"cx": 20, "cy": 7, "x": 328, "y": 120}]
    reference = {"entityIid": "Post-72", "layerIid": "a", "levelIid": "b", "worldIid": "c"}
    guard = entity("Thing", 40, 128, fields={"path": reference, "loot": None}, __tags=["enemy"])
    level = load(entities(guard, entity("Post", 72, 128)), int_grid(), fields={"Jump": 700})
    assert only(level, "enemy").properties["path"] == [72, 120]
    assert only(level, "enemy").properties["properties"] == {"path": "Post-72", "loot": None}
    assert level.metadata["rates"]["jump"] == 700


def test_a_platform_travels_to_its_point():
    lift = entity("Lift", 40, 64, fields={"end": {"cx": 5, "cy": 3}, "speed": None})
    assert only(load(entities(lift), int_grid()), "platform").properties["travel"] == [
        32,
        48,
        80,
        48,
    ]


@pytest.mark.parametrize(
    ("options", "solid"),
    [
        ({"genre": "platformer"}, [True, False, True]),
        ({"genre": "topdown"}, [True, True, True]),
        ({"genre": "platformer", "scenery": "Map:5", "solid": "water"}, [True, True, False]),
    ],
)
def test_which_values_of_an_int_grid_block(options, solid):
    grid = load(int_grid("#~?"), **options).entities[0]
    assert [bool(pieces) for pieces in grid.shape.tiles[1:]] == solid


def test_a_finer_int_grid_keeps_its_own_cells():
    art = ldtk_layer("Walls", "Tiles", __tilesetDefUid=7, gridTiles=[tile(0, 0, 0)])
    level = load(int_grid(grid=8), art)
    walls, values = level.entities[:2]
    assert (values.shape.tile_width, level.metadata["tile_size"]) == (8, [16, 16])
    assert walls.properties["solid"] is False


def test_stacked_flipped_and_loose_tiles_keep_their_order():
    tiles = [
        tile(16, 0, 1),
        tile(16, 0, 5, f=3),
        tile(20, 3, 2),
        tile(32, 0, 3),
        tile(48, 0, 0, a=0.5),
    ]
    art = ldtk_layer(
        "Far", "AutoLayer", uid=2, __tilesetDefUid=7, autoLayerTiles=tiles, __opacity=0.5
    )
    level = load(art, player=False)
    first, faint, second, loose, third = level.entities
    assert gids_of(first)[0, :4].tolist() == [0, 2, 0, 0]
    assert gids_of(second)[0, :4].tolist() == [0, 0xC0000006, 0, 0]
    assert gids_of(third)[0, :4].tolist() == [0, 0, 4, 0]
    assert (loose.x, loose.y, loose.properties["gid"], loose.properties["depth"]) == (20, 3, 3, 1)
    assert (faint.properties["opacity"], first.properties["parallax"]) == (0.25, [0.25, 1])
    sheet = level.metadata["tilesets"][0]
    assert [sheet[key] for key in ("image", "columns", "margin", "spacing")] == [
        "art/tiles.png",
        4,
        1,
        2,
    ]


def test_a_tile_means_what_its_enum_tag_says():
    art = ldtk_layer("Things", "Tiles", __tilesetDefUid=7, gridTiles=[tile(0, 0, 6)])
    assert [part.kind for part in load(art).entities[0].parts] == ["hazard"]


@pytest.mark.parametrize(
    ("uid", "area", "picture"),
    [
        (10, [0, 0, 32, 16], [0, 8, 16, 8]),
        (11, [8, 0, 16, 16], [0, 0, 16, 16]),
        (12, [0, 0, 32, 16], [-8, 0, 32, 16]),
        (13, [0, 0, 32, 16], [0, 0, 16, 16]),
    ],
)
def test_an_entity_shows_its_rectangle_of_an_image(uid, area, picture):
    rectangle = {"tilesetUid": 7, "x": 0, "y": 0, "w": 32, "h": 16}
    level = load(entities(entity("Ghoul", 40, 40, defUid=uid, __tile=rectangle)))
    [ghoul], pictures = level.entities, level.metadata["tilesets"][-1]
    assert (ghoul.shape, ghoul.properties["picture"]) == (Box(16, 16), picture)
    assert ghoul.properties["gid"] == pictures["first_gid"]
    assert pictures["tile_images"] == [{"id": 0, "image": "art/tiles.png", "area": area}]


def test_a_background_image_lies_under_all():
    place = {"topLeftPx": [4, 0], "scale": [2, 3], "cropRect": [0, 5, 100, 50]}
    level = load(
        int_grid(), more={"bgRelPath": "sky.png", "__bgPos": place, "__bgColor": "#102030"}
    )
    sky = level.entities[0]
    assert (sky.x, sky.properties["picture"], sky.properties["depth"]) == (4, [0, 0, 200, 150], 0)
    assert level.metadata["background"] == "#102030"


def test_an_old_int_grid():
    old = int_grid("#. .#")
    del old["intGridCsv"]
    old["intGrid"] = [{"coordId": 0, "v": 0}, {"coordId": 3, "v": 0}]
    assert load(old) == load(int_grid("#. .#"))


def test_a_doubtful_level_follows_the_others_of_its_project():
    plain = ldtk_level("Plain", int_grid("##### #...# #...# #####"))
    assert ProjectDocument(ldtk(plain)).to_level().game == "topdown"
    hall = json.loads(castle())["levels"][0]
    assert ProjectDocument(ldtk(plain, hall)).to_level().game == "platformer"


def test_an_option_may_name_what_only_other_levels_hold(refusal):
    assert load(int_grid(), kinds={"Ghoul": "enemy"}).kinds() == {"tiles": 1, "player": 1}
    assert "did you mean 'Ghoul'" in str(refusal(load, int_grid(), kinds={"Goul": "enemy"}))


def test_levels_are_named_after_a_hash(project, refusal):
    hall, tower = loaders.list_levels(project)
    assert (hall, tower) == (f"{project}#Hall", f"{project}#Tower")
    assert loaders.load(hall) == loaders.load(project) != loaders.load(tower)
    assert loaders.load(f"{project}#tower") == loaders.load(f"{project}#iid-Tower")
    assert loaders.read(tower).to_level().metadata["name"] == "Tower"
    assert (loaders.list_levels(tower), loaders.list_levels("hills")) == ((tower,), ("hills",))
    assert "did you mean 'Tower'" in str(refusal(loaders.load, f"{project}#Towr"))
    assert "a single level" in refusal(loaders.load, f"{loaders.read('hills').path}#1").message
    assert refusal(loaders.load, f"{project}.ldtk#Hall").file == f"{project}.ldtk"


def test_a_hash_may_be_part_of_a_path(tmp_path):
    (tmp_path / "C#").mkdir()
    (tmp_path / "C#" / "no#1.ldtk").write_text(castle())
    names = loaders.list_levels(tmp_path / "C#" / "no#1.ldtk")
    assert [loaders.load(name).metadata["name"] for name in names] == ["Hall", "Tower"]


def test_several_worlds(tmp_path):
    day = {"identifier": "Day", "levels": [ldtk_level("A", int_grid()), ldtk_level("B", iid="b")]}
    night = {"identifier": "Night", "levels": [ldtk_level("A", iid="a")]}
    (file := tmp_path / "worlds.json").write_text(ldtk(worlds=[day, night]))
    assert loaders.read(file).level_names() == ("Day/A", "B", "Night/A")
    counts = [
        len(loaders.load(f"{file}#{name}").entities) for name in ("Day/A", "Night/A", "Day/B")
    ]
    assert counts == [2, 0, 0]


def test_levels_in_files_of_their_own(project, refusal):
    whole, root = loaders.load(project), json.loads(project.read_text())
    (folder := project.with_suffix("")).mkdir()
    for level in root["levels"]:
        (folder / f"{level['identifier']}.ldtkl").write_text(json.dumps(level))
        level |= {"layerInstances": None, "externalRelPath": f"castle\\{level['identifier']}.ldtkl"}
    project.write_text(json.dumps(root, indent=1))
    (folder / "Tower.ldtkl").unlink()
    for source in (project, folder / "Hall.ldtkl"):
        assert (loaders.load(source), loaders.load(source).location.file) == (whole, str(project))
    error = refusal(loaders.load, f"{project}#Tower")
    assert (error.file, "'castle/Tower.ldtkl'" in error.message) == (str(project), True)
    project.unlink()
    assert "needs its project" in refusal(loaders.load, folder / "Hall.ldtkl").message


def test_conversion(project):
    level = loaders.convert(f"{project}#Tower", project.with_name("tower.json"))
    assert loaders.load(project.with_name("tower.json")) == level
    loaders.convert(project, project.with_name("copy.ldtk"))
    assert project.with_name("copy.ldtk").read_bytes() == project.read_bytes()


def faulty(*layers):
    return ldtk(ldtk_level("Only", *layers))


FAULTS = {
    "has no 'defs'": '{"levels": []}',
    "has no levels": ldtk(),
    "two levels are called 'A'": ldtk(ldtk_level("A"), ldtk_level("A")),
    "'pxWid' must be an integer": ldtk(ldtk_level("A", pxWid=-1)),
    "did you mean 'IntGrid'": faulty(ldtk_layer("A", "Intgrid")),
    "4 cells, but 24 by 10 needs 240": faulty(int_grid() | {"intGridCsv": [0] * 4}),
    "'x' in row 2, column 1": faulty(int_grid("## ##") | {"intGridCsv": [0, 0, "x", 0]}),
    "no tileset of that uid": faulty(int_grid(__tilesetDefUid=9, autoLayerTiles=[tile(0, 0, 0)])),
    "outside the image": faulty(int_grid(__tilesetDefUid=7, autoLayerTiles=[tile(0, 0, 99)])),
    "'px' must be a list of 2": faulty(entities(entity("A", 0, 0, px=[1]))),
    "not 'nan'": faulty(entities(entity("A", 0, 0, fields={"n": float("nan")}))),
    "too many cells": faulty(int_grid() | {"__cWid": 100_000, "__cHei": 100_000}),
    "too many layers": faulty(
        ldtk_layer("A", "Tiles", "#", __tilesetDefUid=7, gridTiles=[tile(0, 0, 0)] * 10_001)
    ),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_fault_is_blamed_on_its_object(refusal, cause):
    error = refusal(lambda: ProjectDocument(FAULTS[cause], "own.ldtk").to_level())
    assert cause in str(error)
    assert FAULTS[cause].splitlines()[error.line - 1][error.column - 1] == "{"
    assert (error.file, error.line > 1) == ("own.ldtk", "has no" not in cause or "uid" in cause)


def test_a_damaged_project_gives_a_storable_level_or_a_level_error():
    clean, generator, errors, rounds = json.dumps(json.loads(castle())), random.Random(3), 0, 400
    spans = [match.span() for match in re.finditer(r'(?<=": )\[?(?:"[^"]*"|[\w.]+)', clean)]
    values = ["0", "-1", "0.5", "1e999", "49999999", str(2**70), "null", "true", "[]", "{}", '"x"']
    for _ in range(rounds):
        start, end = generator.choice(spans)
        text = clean[: start + (clean[start] == "[")] + generator.choice(values) + clean[end:]
        try:
            level = ProjectDocument(text).to_level()
        except loaders.LevelError:
            errors += 1
        else:
            assert LevelDocument.from_level(level).to_level() == level
    assert 0 < errors < rounds


@pytest.fixture
def world(tmp_path):
    """A function that writes a world beside three maps."""
    (tmp_path / "old").mkdir()
    for name, drawing in {"a-0.tmx": SIDE_VIEW, "a-1.xml": ROOMS, "old/a-0.tmx": ROOMS}.items():
        (tmp_path / name).write_text(tmx(drawing, layer("Walls", drawing)))

    def write(**contents):
        (tmp_path / "all.world").write_text(json.dumps({"type": "world", **contents}, indent=1))
        return tmp_path / "all.world"

    return write


def test_a_world_names_its_maps(world):
    file = world(maps=[{"fileName": name} for name in ("a-1.xml", "a-0.tmx", "old\\a-0.tmx")])
    assert loaders.read(file).level_names() == ("a-1", "a-0.tmx", "old/a-0.tmx")
    assert (
        loaders.load(file)
        == loaders.load(f"{file}#a-1.xml")
        == loaders.load(file.with_name("a-1.xml"))
    )
    level = loaders.load(f"{file}#old/a-0.tmx", speed=90)
    assert (level.location.file, level.metadata["rates"]["speed"]) == (
        str(file.parent / "old" / "a-0.tmx"),
        90,
    )


def test_a_world_finds_maps_by_pattern(world):
    file = world(patterns=[{"regexp": r"a-(\d+)\..*"}])
    assert loaders.list_levels(file) == (f"{file}#a-0", f"{file}#a-1")


@pytest.mark.parametrize(
    ("contents", "cause", "line"),
    [
        ({}, "not a Tiled world", 1),
        ({"maps": []}, "has no maps", 1),
        ({"maps": [{}]}, "'fileName' is missing", 4),
        ({"maps": [{"fileName": "gone.tmx"}]}, "map 'gone.tmx': cannot read", 4),
        ({"maps": [{"fileName": "all.world"}]}, "is not a map", 4),
        ({"patterns": [{"regexp": "("}]}, "not a regular expression", 4),
        ({"patterns": [{"regexp": "(a+)+b"}]}, "too complex", 4),
    ],
)
def test_a_faulty_world(world, refusal, contents, cause, line):
    error = refusal(loaders.load, file := world(**contents))
    assert (cause in error.message, error.file, error.line) == (True, str(file), line)


def test_every_real_level_loads_with_all_its_tiles(corpus):
    files = sorted(corpus.glob("ldtk/**/*.ldtk"))
    assert len(files) >= 10
    for file in files:
        for source, raw in zip(
            loaders.list_levels(file), json.loads(file.read_bytes())["levels"], strict=True
        ):
            if raw["externalRelPath"]:
                raw = json.loads((file.parent / raw["externalRelPath"]).read_bytes())
            expected = sum(
                len(each["gridTiles"] + each["autoLayerTiles"])
                + np.count_nonzero(each["intGridCsv"])
                + len(each["entityInstances"])
                for each in raw["layerInstances"]
            )
            rows = loaders.load(source).metadata["meaning"]["layers"]
            assert sum(row["count"] for row in rows) == expected + bool(raw["bgRelPath"]), source
