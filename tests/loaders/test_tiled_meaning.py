"""What the things in a Tiled map become, by default and by option."""

import pytest

import loaders
from loaders import Box
from loaders.tiled import TmxDocument

SHAPE = '<objectgroup><object y="8" width="16" height="8"/></objectgroup>'
FULL, HALF = ((0, 0, Box(16, 16)),), ((0, 8, Box(16, 8)),)


def properties(**values):
    entries = (
        f'<property name="{name}" type="{type(value).__name__}" value="{value}"/>'
        for name, value in values.items()
    )
    return f"<properties>{''.join(entries)}</properties>"


TILES = f"""<tile id="1">{SHAPE}</tile><tile id="2" type="OneWay"/><tile id="3" type="spikes"/>
 <tile id="4" type="coin">{SHAPE}</tile><tile id="5">{properties(collides=True)}</tile>
 <tile id="6"><objectgroup><object width="4" height="4"/><object x="8" y="8"><point/></object>
  <object type="ladder" x="8" width="4" height="4"/></objectgroup></tile>"""
PLAIN, SHAPED, ONE_WAY, SPIKES, COIN, MARKED, MIXED = range(1, 8)


def load(*layers, **options):
    tileset = f'<tileset firstgid="1" tilewidth="16" tileheight="16">{TILES}</tileset>'
    head = '<map width="4" height="4" tilewidth="16" tileheight="16">'
    return TmxDocument(f"{head}{tileset}\n{''.join(layers)}</map>").to_level(**options)


def tiles(name, *gids, more=""):
    """A layer whose last cells hold `gids`."""
    data = ",".join(map(str, [0] * (16 - len(gids)) + list(gids)))
    return f'<layer name="{name}">{more}<data encoding="csv">{data}</data></layer>'


def thing(attributes="", child="", layer="Things", place='x="16" y="16" width="16" height="8"'):
    return (
        f'<objectgroup name="{layer}"><object {place} {attributes}>{child}</object></objectgroup>'
    )


def messages(level):
    return [warning.message for warning in level.warnings]


FLOOR = tiles("Walls", *[PLAIN] * 4)


@pytest.mark.parametrize(
    ("layer", "kind"),
    [
        ("Collisions", "solid"),
        ("oneWayPlatforms", "one_way"),
        ("Moving Platforms", "platform"),
        ("Player Death Zones", "hazard"),
        ("Don't Touch", "hazard"),
        ("LADDERS_2", "ladder"),
        ("Dynamic Items", "crate"),
        ("Spawn Points", "player"),
        ("Enemy Spawns", "enemy"),
        ("Background Walls", "scenery"),
        ("Non-solid", "scenery"),
        ("Object Layer 1", "scenery"),
    ],
)
def test_usual_layer_names(layer, kind):
    assert load(thing(layer=layer)).entities[0].kind == kind


@pytest.mark.parametrize(
    "name",
    [
        *("No Collision", "NoCollision", "no_collide", "NonCollidable", "not solid"),
        *("Non Blocking", "NOCOLLISIONS", "noncolliding walls", "Walls (no collision)"),
        *("Unblocked Ground", "Collisionless", "Collision Off", "collision-free", "Don't Collide"),
        *(
            "Without Colliders",
            "No Player Collision",
            "isNotSolid",
            "No Walls",
            "no tile collision",
        ),
    ],
)
def test_a_negated_name_is_scenery_and_leaves_the_walls_solid(name):
    level = load(FLOOR, tiles(name, PLAIN, SHAPED, MARKED), thing(layer=name))
    walls, negated, negated_object = level.entities
    assert walls.properties.get("solid", True)
    assert (negated.properties["solid"], negated_object.kind) == (False, "scenery")


@pytest.mark.parametrize(
    "name", ["Non Moving Platforms", "No Climb Walls", "Wall No 2", "North Wall", "Free Platforms"]
)
def test_a_negation_reaches_only_the_next_word(name):
    assert load(thing(layer=name)).entities[0].kind == "solid"


@pytest.mark.parametrize(
    ("attributes", "values", "kind", "flags"),
    [
        ('type="gold_coin"', {}, "coin", {"sensor": True}),
        ('name="Exit"', {}, "goal", {"sensor": True}),
        ('name="exit sign"', {}, "solid", {}),
        ("", {"isTrigger": True}, "sensor", {"sensor": True}),
        ("", {"one_way": True}, "one_way", {"one_way": True}),
        ("", {"solid": False}, "scenery", {"solid": False}),
        ("", {"noCollision": True}, "scenery", {"solid": False}),
        ("", {"noCollision": False}, "solid", {}),
        ("", {"coins": 1, "velocity": "fast"}, "solid", {}),
        ('type="spikes"', {"collides": True}, "hazard", {"sensor": True}),
        ("", {"bodyType": "dynamic"}, "crate", {"velocity": [0, 0]}),
    ],
)
def test_an_object_speaks_before_its_layer(attributes, values, kind, flags):
    [entity] = load(thing(attributes, properties(**values), "Walls")).entities
    assert entity.kind == kind
    assert entity.properties.get("properties", {}) == values
    told = {"name", "class", "depth", "properties"}
    assert {key: value for key, value in entity.properties.items() if key not in told} == flags


def test_not_being_solid_leaves_other_roles_alone():
    assert load(thing("", properties(solid=False), "Triggers")).entities[0].kind == "sensor"


def test_a_layer_is_grids_over_the_same_cells_and_its_coins_are_entities():
    grid, coin = load(tiles("Ground", PLAIN, SHAPED, ONE_WAY, SPIKES, COIN, MIXED)).entities
    one_way, hazard, ladder = grid.parts
    assert grid.properties == {"name": "Ground", "depth": 0, "gids": [0, 1, 2, 3, 4, MIXED]}
    assert grid.shape.cells.ravel()[-6:].tolist() == [1, 2, 3, 4, 0, 5]
    assert grid.shape.tiles == ((), FULL, HALF, (), (), ((0, 0, Box(4, 4)),))
    assert (one_way.kind, one_way.properties) == ("one_way", {"one_way": True})
    assert (hazard.kind, hazard.shape.tiles) == ("hazard", ((), (), (), (), FULL, ()))
    assert (ladder.properties, ladder.shape.tiles[5]) == ({"sensor": True}, ((8, 0, Box(4, 4)),))
    assert all(part.shape.cells is grid.shape.cells for part in grid.parts)
    assert (coin.kind, coin.x, coin.y, coin.shape) == ("coin", 32, 56, Box(16, 8))


@pytest.mark.parametrize(
    ("layers", "expected"),
    [
        ([tiles("Stuff", PLAIN, SHAPED)], ((), HALF)),
        ([tiles("Platforms", PLAIN, SHAPED)], (FULL, HALF)),
        ([tiles("Stuff", PLAIN, SHAPED, more=properties(solid=True))], (FULL, HALF)),
        ([tiles("Background", SHAPED, MARKED)], ((), ())),
        ([tiles("Far", SHAPED).replace("<layer", '<layer parallaxx="0.5"')], ((),)),
        ([tiles("Ground", PLAIN, MARKED)], ((), FULL)),
        ([tiles("Ground", PLAIN), thing(layer="Collision")], ((),)),
        ([f'<group name="Walls">{tiles("West", PLAIN)}</group>'], (FULL,)),
    ],
)
def test_which_tiles_are_solid(layers, expected):
    grid = load(*layers).entities[0]
    assert grid.shape.tiles[1:] == expected
    assert grid.properties.get("solid", True) == any(expected)


def test_the_game_is_named_or_guessed():
    floor = tiles("Ground", *[PLAIN] * 16)
    assert load(floor).game == "topdown"
    assert load(floor).entities[0].properties["solid"] is False
    assert load(tiles("Ground", *[PLAIN] * 8)).game == "platformer"
    lawn = tiles("Ground", *[PLAIN] * 12)
    assert load(lawn, thing('type="player"', place='x="24" y="40"')).game == "topdown"
    assert load(lawn, thing('type="player"', place='x="24" y="16"')).game == "platformer"
    assert load(properties(gravity=30), floor).game == "platformer"
    assert load(properties(game="Top-down"), FLOOR).game == "topdown"
    assert "did you mean 'topdown'" in messages(load(properties(game="topdwn")))[0]


@pytest.mark.parametrize(
    ("values", "velocity", "travel"),
    [
        ({}, [100, 0], [16, 16, 64, 16]),
        ({"travel_y": -40, "speed": 50}, [0, -50], [16, -24, 16, 16]),
        ({"travel_x": -20.0, "travel_y": 10}, [-100, 50], [-4, 16, 16, 26]),
        ({"change_y": 1.5, "boundary_top": 60, "boundary_bottom": 6}, [0, -150], [16, 4, 16, 50]),
        ({"change_x": -2, "boundary_right": 50}, [-200, 0], [0, 16, 34, 16]),
    ],
)
def test_moving_platforms(values, velocity, travel):
    level = load(thing('type="mover"', properties(**values) + "<ellipse/>"))
    [platform] = level.entities
    assert (platform.shape, platform.properties["response"]) == (Box(16, 8), "push")
    assert (platform.properties["velocity"], platform.properties["travel"]) == (velocity, travel)
    assert level.metadata["bounds"][:2] == [min(travel[0], 0), min(travel[1], 0)]


def test_a_bad_speed_is_refused_at_its_object(refusal):
    error = refusal(load, thing("", properties(travel_x=5, speed="fast")))
    assert (error.line, error.message[:26]) == (5, "'speed' must be an integer")


@pytest.mark.parametrize("name", ["things", "Raft", "BOAT"])
@pytest.mark.parametrize("option", ["solid", "one_way", "sensor", "hazard", "scenery", "player"])
def test_an_option_matches_a_layer_a_name_or_a_class(option, name):
    assert load(thing('name="raft" type="boat"'), **{option: name}).entities[0].kind == option


def test_options_beat_defaults_and_the_closest_name_wins():
    coin = thing('type="coin"')
    assert load(coin, scenery="Things").entities[0].kind == "scenery"
    assert load(coin, scenery=["Things"], hazard=("coin",)).entities[0].kind == "hazard"
    [lift] = load(coin, mover="coin", one_way="coin").entities
    assert (lift.kind, lift.properties["one_way"]) == ("platform", True)


def test_making_a_layer_solid_spares_its_coins():
    layer = tiles("Background", PLAIN, COIN)
    grid, coin = load(layer, solid="Background").entities
    assert (grid.shape.tiles, coin.kind) == (((), FULL), "coin")
    assert load(layer, solid=["Background", "coin"]).entities[0].shape.tiles == ((), FULL, HALF)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"solid": "Wals"}, "did you mean 'Walls'?"),
        ({"player": "zzz"}, "use one of 'Walls'"),
        ({"solid": 3}, "a name or a list of names"),
        ({"player": (1.5, 2)}, "two integers"),
        ({"solid": "Walls", "scenery": "walls"}, "both 'solid' and 'scenery'"),
        ({"oneway": "Walls"}, "did you mean 'one_way'?"),
    ],
)
def test_bad_options(refusal, options, cause):
    assert cause in str(refusal(load, FLOOR, **options))


def test_warnings_say_how_to_choose():
    no_game, no_solid, no_player = messages(load(tiles("Stuff", PLAIN, SPIKES)))
    assert "--genre topdown" in no_game
    assert "--solid NAME (its layers are 'Stuff')" in no_solid
    assert "--player" in no_player
    level = load(tiles("Stuff", PLAIN), solid="Stuff", player=(3, 4), genre="platformer")
    assert (level.warnings, level.entities[1]) == ((), loaders.Entity("player", 3, 4, Box(12, 12)))


def test_there_is_one_player():
    rivals = FLOOR, thing('name="start"'), thing('type="hero"'), thing('name="cat"')
    level = load(*rivals)
    assert [entity.kind for entity in level.entities[1:]] == ["scenery", "player", "scenery"]
    assert "2 things could be the player" in messages(level)[0]
    level = load(*rivals, player="cat")
    assert (level.kinds()["player"], level.entities[3].kind, level.warnings) == (1, "player", ())
    moved = load(*rivals, player=[1, 2]).entities[2]
    assert (moved.x, moved.y, moved.shape) == (1, 2, Box(16, 8))


@pytest.mark.parametrize(
    ("place", "corner", "warned"),
    [
        ('x="24" y="48"', (18, 36), False),
        ('x="24" y="55"', (18, 36), False),
        ('x="20" y="41" width="8" height="8"', (20, 40), False),
        ('x="20" y="47" width="8" height="8"', (20, 40), True),
    ],
)
def test_a_player_is_moved_out_of_the_floor(place, corner, warned):
    level = load(FLOOR, thing('type="player"', place=place))
    assert (level.entities[1].x, level.entities[1].y) == corner
    assert ["moved to 20,40" in message for message in messages(level)] == [True] * warned


def test_buried_bodies_are_reported_briefly():
    rock = thing('type="solid"', place='x="-900" y="-900" width="1800" height="1800"')
    found = messages(
        load(rock, thing('type="player"'), thing('type="crate"') * 50, genre="platformer")
    )
    assert (len(found), "not listed" in found[-1]) == (11, True)
    assert "player starts inside a solid, and will pass through it" in found[0]


def test_the_bundled_maps():
    hills, courtyard = loaders.load("hills"), loaders.load("courtyard")
    assert (hills.game, hills.warnings) == ("platformer", ())
    assert hills.kinds() == {"tiles": 1, "coin": 9, "player": 1, "platform": 2, "goal": 1}
    assert [part.kind for part in hills.entities[0].parts] == ["one_way", "hazard"]
    assert (courtyard.game, courtyard.warnings) == ("topdown", ())
    assert courtyard.kinds() == {"tiles": 2, "coin": 4, "player": 1, "solid": 1, "goal": 1}
