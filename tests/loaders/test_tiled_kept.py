"""What a Level keeps of a Tiled map besides its shapes, and that snapshots outlive keeping more."""

import json
from pathlib import Path

import pytest

import ecs
import loaders
from ecs.games.tiled import Coin, Player
from loaders.tiled import TmjDocument, TmxDocument
from tests.loaders.map_samples import SIDE_VIEW, layer, objects, properties, thing, tmx

GROUND = layer("Ground", SIDE_VIEW)
EARLIER = Path(__file__).with_name("earlier")


def load(*body, **more):
    return TmxDocument(tmx(SIDE_VIEW, *body, **more)).to_level(player=False)


def test_groups_multiply_opacity_tint_and_parallax():
    inner = objects("A", thing(0, 0, opacity=0.5), more='opacity="0.5" tintcolor="#80ff8000"')
    group = f'<group opacity="0.4" tintcolor="#80ffff" parallaxx="0.5">{inner}</group>'
    level = load(group, GROUND, head='parallaxoriginy="8" renderorder="left-up"')
    faint, plain = (each.properties for each in level.entities)
    assert [faint[key] for key in ("opacity", "tint", "parallax")] == [
        0.1,
        [128, 128, 0, 128],
        [0.5, 1],
    ]
    assert not plain.keys() & {"opacity", "tint", "parallax"}
    assert (level.metadata["parallax_origin"], level.metadata["render_order"]) == (
        [0, 8],
        "left-up",
    )


def test_levels_that_are_drawn_differently_are_unequal():
    faint = load(layer("Ground", SIDE_VIEW, more='opacity="0.5"'))
    assert faint != load(GROUND) == load(GROUND)
    assert hash(faint) == hash(load(GROUND))


def test_a_picture_s_box_is_apart_from_its_shape():
    tiles = '<tile id="0"><objectgroup><object y="8" width="16" height="8"/></objectgroup></tile>'
    things = thing(100, 100, gid=1, width=32, height=32), thing(100, 100, gid=2, rotation=90)
    half, turned = load(objects("A", *things), tiles=tiles).entities
    assert (half.y, half.properties["picture"], half.properties["draw_y"]) == (
        84,
        [0, -16, 32, 32],
        100,
    )
    assert (turned.x, turned.y, turned.properties["rotation"]) == (100, 100, 90)
    assert turned.properties["picture"] == [16, 0, 16, 16]


def test_a_line_keeps_its_direction():
    line, ring = (f'<{form} points="0,0 -9,0 -9,-5"/>' for form in ("polyline", "polygon"))
    found = [
        each.properties["points"]
        for each in load(objects("A", thing(20, 20, line), thing(9, 9, ring))).entities
    ]
    assert found == [[20, 20, 11, 20, 11, 15], [9, 9, 0, 9, 0, 4, 9, 9]]


def test_a_tileset_keeps_its_tiles_and_colour_key_in_both_syntaxes():
    frames = '<animation><frame tileid="3" duration="80"/></animation>'
    xml = f"""<map width="1" height="1" tilewidth="8" tileheight="8">
     <tileset firstgid="1" tilewidth="8" tileheight="8" tilerendersize="grid">
      <image source="a.png" trans="ff00ff"/>
      <tile id="2" type="ice">{properties(grip=1)}{frames}</tile>
     </tileset></map>"""
    size = {"tilewidth": 8, "tileheight": 8}
    ice = {"id": 2, "type": "ice", "properties": [{"name": "grip", "value": 1}]}
    ice["animation"] = [{"tileid": 3, "duration": 80}]
    tileset = {"firstgid": 1, **size, "tilerendersize": "grid", "tiles": [ice]}
    tileset |= {"image": "a.png", "transparentcolor": "#ff00ff"}
    text = json.dumps({"width": 1, "height": 1, **size, "layers": [], "tilesets": [tileset]})
    level = TmxDocument(xml).to_level()
    [facts] = level.metadata["tilesets"]
    assert (facts["trans"], facts["fits_grid"], facts["columns"]) == ([255, 0, 255], True, 0)
    assert facts["tiles"] == [
        {"id": 2, "class": "ice", "properties": {"grip": 1}, "animation": [[3, 80]]}
    ]
    assert TmjDocument(text).to_level() == level


def test_an_old_image_layer_lies_at_its_position():
    [image] = load(
        '<imagelayer x="30" y="-4" repeatx="1"><image source="a.png"/></imagelayer>'
    ).entities
    assert (image.x, image.y, image.properties["repeat"]) == (30, -4, [True, False])


def test_a_map_saved_as_xml(tmp_path):
    text = f'<?xml version="1.0"?>\n<!-- <level> -->\n{tmx(SIDE_VIEW, GROUND)}'
    (tmp_path / "map.xml").write_text(text, "utf-8-sig")
    assert (
        loaders.convert(tmp_path / "map.xml", tmp_path / "copy.xml") == TmxDocument(text).to_level()
    )
    assert loaders.load(tmp_path / "copy.xml").format == "tiled"


@pytest.fixture
def chest(tmp_path):
    """A map with an object of the class Chest, whose tile is in a tileset of another folder."""
    for name in ("maps", "sets"):
        (tmp_path / name).mkdir()
    sound = '<property name="sound" type="file" value="open.ogg"/><property name="gold" value="5"/>'
    tileset = f"""<tileset tilewidth="16" tileheight="16">
     <tile id="0"><properties>{sound}</properties></tile></tileset>"""
    (tmp_path / "sets" / "a.tsx").write_text(tileset)
    body = (
        '<tileset firstgid="9" source="../sets/a.tsx"/>',
        objects("A", thing(0, 16, gid=9, type="Chest")),
    )
    (tmp_path / "maps" / "map.tmx").write_text(tmx(SIDE_VIEW, *body))
    return tmp_path / "maps" / "map.tmx"


def write_project(folder, **members):
    listed = [{"name": name, "value": value} for name, value in members.items()]
    listed.append({"name": "lock", "type": "class", "propertyType": "Lock", "value": {"pins": 4}})
    lock = [{"name": "pins", "value": 1}, {"name": "key", "value": "brass"}]
    classes = {"Chest": listed, "Lock": lock}
    types = [{"name": name, "type": "class", "members": each} for name, each in classes.items()]
    (folder / "game.tiled-project").write_text(json.dumps({"propertyTypes": types}))


def test_a_file_property_starts_from_the_map(chest):
    assert loaders.load(chest).entities[0].properties["properties"]["sound"] == "../sets/open.ogg"


def test_a_project_gives_a_class_its_defaults(chest, tmp_path):
    write_project(tmp_path, collides=True, gold="0")
    found = loaders.load(chest, player=False).entities[0]
    values = found.properties["properties"]
    assert (found.kind, values["gold"], values["lock"]) == (
        "solid",
        "5",
        {"pins": 4, "key": "brass"},
    )


def test_a_broken_project_is_only_a_warning(chest, tmp_path):
    (tmp_path / "game.tiled-project").write_text("{\n,")
    warning = loaders.load(chest).warnings[0]
    assert ("defaults are not used" in warning.message, warning.location.line) == (True, 2)


def test_defaults_that_change_no_kind_leave_snapshots_valid(chest, tmp_path):
    world = ecs.load(chest)
    write_project(tmp_path, weight=3)
    again = ecs.load(chest)
    again.restore(ecs.Snapshot.from_bytes(world.snapshot().to_bytes()))
    assert (again.digest(), again.level != world.level) == (world.digest(), True)


def earlier(name):
    """Return a map's world and a snapshot of tick 60 in format version 1. Never write it again."""
    data = (EARLIER / f"{name}.bin").read_bytes()
    return ecs.load(EARLIER / f"{name}.tmx"), ecs.Snapshot.from_bytes(data)


def test_an_earlier_snapshot_restores_although_more_is_kept():
    world, snapshot = earlier("painted")
    world.restore(snapshot)
    assert (world.tick, world.score, world.level.entities[0].properties["opacity"]) == (60, 1, 0.5)


def test_an_earlier_snapshot_of_a_misread_map_migrates():
    world, snapshot = earlier("misread")
    with pytest.raises(ecs.SnapshotError, match="reads its file better, restore with migrate=True"):
        world.restore(snapshot)
    changes = world.restore(snapshot, migrate=True).changes
    assert {"added 1 of the kind 'enemy'", "added 1 of the kind 'coin'"} <= set(changes)
    kept, _ = earlier("painted")
    kept.restore(earlier("painted")[1])
    assert world.bounds(world.first(Player)) == kept.bounds(kept.first(Player))
    assert (world.tick, world.score) == (60, 1)
    assert sorted(world.bounds(coin).x for coin in world.query(Coin).tolist()) == [300, 340]
    assert [world.bounds(each) for each in world.query(ecs.Transient).tolist()] == [(5, 5, 3, 3)]


def test_an_earlier_snapshot_of_a_map_without_a_player_gains_one():
    world, snapshot = earlier("empty")
    assert world.restore(snapshot, migrate=True).changes == ("added 1 of the kind 'player'",)
    world.run(5)
    assert (world.tick, world.grounded(world.first(Player))) == (65, True)
