"""Real maps, saved by many versions of Tiled."""

import numpy as np
import pytest

import loaders
from loaders.level_json import LevelDocument


@pytest.fixture(scope="module")
def maps(corpus):
    """Each map's features, by its path."""
    rows = (corpus / "tiled" / "FEATURES.tsv").read_text().splitlines()[1:]
    return {corpus / row.split("\t")[0]: row.split("\t")[1].split() for row in rows}


def test_orthogonal_maps_load_and_the_others_say_why_not(maps, refusal):
    assert len(maps) > 40
    for path, features in maps.items():
        if "orthogonal" in features:
            level = loaders.load(path)
            assert LevelDocument.from_level(level).to_level() == level, path
        else:
            [orientation] = {"isometric", "hexagonal", "staggered"} & set(features)
            assert f"orientation is '{orientation}'" in refusal(loaders.load, path).message


def test_twins_in_both_syntaxes_are_equal(maps):
    twins = [path for path in maps if path.suffix == ".tmx" and path.with_suffix(".json") in maps]
    assert len(twins) == 5
    for path in twins:
        assert loaders.load(path) == loaders.load(path.with_suffix(".json")), path


def test_twins_in_all_encodings_are_equal(corpus):
    folder = corpus / "tiled" / "rs-tiled" / "assets"
    names = "csv", "base64", "base64_gzip", "base64_zlib", "base64_zstandard"
    first, *others = (loaders.load(folder / f"tiled_{name}.tmx") for name in names)
    assert others == [first] * 4


def test_real_maps_mean_what_their_games_make_of_them(maps):
    by_name = {path.name: path for path in maps}
    knight = loaders.load(by_name["sandbox2.tmx"])
    assert knight.kinds().items() >= {"player": 1, "coin": 6, "hazard": 4, "crate": 2}.items()
    assert (knight.game, knight.warnings) == ("platformer", ())
    dungeon = loaders.load(by_name["orthogonal-infinite.tmj"])
    assert (dungeon.game, dungeon.warnings) == ("topdown", ())
    ladders = loaders.load(by_name["map_with_ladders.json"])
    [lift] = (entity for entity in ladders.entities if entity.kind == "platform")
    assert lift.properties["velocity"] == [0, -100]


def test_pytmx_finds_the_same_tiles_in_the_same_cells(maps):
    pytmx = pytest.importorskip("pytmx")
    compared = 0
    for path, features in maps.items():
        if not {"xml", "orthogonal"} <= set(features):
            continue
        try:
            theirs = pytmx.TiledMap(str(path))
        except Exception:  # It has no class of its own for the maps that it cannot read.
            continue
        entities = loaders.load(path).entities
        ours = {each.properties["name"]: each for each in entities if each.kind == "tiles"}
        for layer in theirs.layers:
            if isinstance(layer, pytmx.TiledTileLayer):
                grid = ours[layer.name]
                found = np.array(grid.properties["gids"])[grid.shape.cells] & 0x0FFFFFFF
                expected = [[gid and theirs.tiledgidmap[gid] for gid in row] for row in layer.data]
                assert found.tolist() == expected, path
                compared += 1
    assert compared > 10
