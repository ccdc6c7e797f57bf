"""What is inferred about a map, how that is explained, and how the user overrules it."""

import json

import pytest
from click.testing import CliRunner

import loaders
from ecs.cli import main
from loaders import Box
from loaders.tiled import TmxDocument
from tests.loaders.map_samples import (
    ROOMS,
    SIDE_VIEW,
    backdrop,
    castle,
    cells,
    layer,
    objects,
    properties,
    thing,
    tmx,
)

GROUND, WALLS = layer("Ground", SIDE_VIEW), layer("Walls", ROOMS)
HERO = objects("Things", thing(40, 128, type="player"))
COLLIDING = f'<tile id="0">{properties(collides=True)}</tile>'


def side_view(*body, tiles="", **options):
    return TmxDocument(tmx(SIDE_VIEW, *body, tiles=tiles)).to_level(**options)


def rooms(*body, tiles="", **options):
    return TmxDocument(tmx(ROOMS, *body, tiles=tiles)).to_level(**options)


def messages(level):
    return " | ".join(warning.message for warning in level.warnings)


def only(level, kind):
    [found] = (each for each in level.entities if each.kind == kind)
    return found


def test_the_same_names_make_either_game_by_what_they_hold():
    hero = objects("Objects", thing(40, 40, name="Spawn Point"))
    town = rooms(backdrop("Below Player", ROOMS), layer("World", ROOMS), hero, tiles=COLLIDING)
    hills = side_view(layer("World", SIDE_VIEW), HERO, tiles=COLLIDING)
    assert (town.game, town.warnings, hills.game, hills.warnings) == (
        "topdown",
        (),
        "platformer",
        (),
    )


def test_a_side_view_with_art_called_floor_is_a_platformer():
    ladder = objects("Ladders", thing(128, 80, width=16, height=48))
    level = side_view(backdrop("floor", SIDE_VIEW), layer("Walls", SIDE_VIEW), ladder, HERO)
    assert (level.game, level.entities[0].properties["solid"]) == ("platformer", False)


def test_a_floor_that_walls_close_in_is_walked_on():
    level = rooms(layer("Floor", ROOMS, {".": 2}), WALLS)
    assert (level.game, level.entities[0].properties["solid"]) == ("topdown", False)


def test_weak_evidence_warns_and_any_statement_settles_it():
    assert "weak evidence; choose with --genre" in messages(rooms(WALLS))
    for level in (rooms(WALLS, genre="Top-Down"), rooms(properties(game="topdown"), WALLS)):
        assert (level.game, "weak" in messages(level)) == ("topdown", False)
    assert rooms(properties(game="topdown"), WALLS, genre="platformer").game == "platformer"


def test_unlabelled_ground_is_guessed_aloud():
    level = side_view(backdrop("Layer 1", SIDE_VIEW), layer("Layer 2", SIDE_VIEW), HERO)
    assert [each.properties.get("solid", True) for each in level.entities[:2]] == [False, True]
    assert "the layer 'Layer 2' is taken to be; choose with --solid" in messages(level)


@pytest.mark.parametrize(
    ("name", "attributes", "kind"),
    [
        ("Things", {"name": "mainPlayer"}, "player"),
        ("Things", {"name": "PLAYERSTART"}, "player"),
        ("Things", {"name": "player_spawn_west"}, "player"),
        ("Things", {"name": "CoinEntity"}, "coin"),
        ("Things", {"type": "enemy"}, "enemy"),
        ("Things", {"type": "NPC"}, "enemy"),
        ("Things", {"type": "spawn", "name": "slime"}, "enemy"),
        ("Things", {"type": "Checkpoint"}, "checkpoint"),
        ("Things", {"child": properties(type="ladder")}, "ladder"),
        ("Things", {"child": properties(isLethal=True)}, "hazard"),
        ("Things", {"child": properties(walkable=False)}, "solid"),
        ("impassables", {}, "solid"),
        ("Not Walkable", {}, "solid"),
        ("Pipes", {}, "solid"),
        ("Bricks", {}, "solid"),
        ("Enemies", {}, "enemy"),
        ("Enemy Walls", {}, "solid"),
        ("Enemy Paths", {}, "scenery"),
    ],
)
def test_plain_names(name, attributes, kind):
    level = side_view(GROUND, objects(name, thing(32, 112, width=16, height=16, **attributes)))
    assert level.entities[1].kind == kind


@pytest.mark.parametrize(
    "attributes", [{"name": "red_potion"}, {"width": 48, "height": 144}], ids=["named", "large"]
)
def test_a_spawner_is_not_the_player(attributes):
    level = side_view(GROUND, objects("Things", thing(300, 0, type="spawn", **attributes)))
    assert [each.kind for each in level.entities] == ["tiles", "scenery", "player"]
    assert "the map has no player, so one starts at 18,116" in messages(level)


def test_a_bare_spawn_is_the_player_with_a_warning():
    level = side_view(GROUND, objects("Things", thing(300, 128, type="spawn")))
    assert (only(level, "player").x, "does not say" in messages(level)) == (294, True)


def test_the_start_wins_among_the_player_s_layer():
    level = side_view(
        GROUND, objects("Player", thing(9, 128, name="Bed"), thing(40, 128, name="Start"))
    )
    assert only(level, "player").properties["name"] == "Start"


def test_a_guessed_start_shuns_hazards_and_closed_pockets():
    drawing = SIDE_VIEW.replace("........................\n##", "..#.....................\n##")
    drawing = drawing.replace(
        "....\n........................\n..#", "....\n###.....................\n..#"
    )
    spikes = objects("Spikes", thing(0, 80, width=64, height=48))
    player = only(TmxDocument(tmx(drawing, layer("Ground", drawing), spikes)).to_level(), "player")
    assert (player.x > 64, player.y + 12 in (80, 128)) == (True, True)
    player = only(rooms(backdrop("Floor", ROOMS), WALLS), "player")
    assert cells(ROOMS, {"#": 1})[player.y // 16][player.x // 16] == 0
    assert "player" not in rooms(WALLS, player=False).kinds()


def test_rates_suit_the_player_and_can_be_set():
    def rates(*body, **options):
        return list(side_view(GROUND, *body, **options).metadata["rates"].values())

    giant = objects("Things", thing(16, -32, type="hero", width=64, height=160))
    assert (rates(HERO), rates(giant)) == ([150, 520, 25], [750, 2600, 125])
    assert rates(properties(speed=200, jump=600), HERO, jump=700) == [200, 700, 25]


@pytest.mark.parametrize(("gravity", "used"), [(9.8, 25), ("high", 25), (-10, 25), (980, 980)])
def test_another_engine_s_gravity_is_warned_of(gravity, used):
    level = side_view(properties(gravity=gravity), GROUND, HERO)
    assert (level.metadata["rates"]["gravity"], "--gravity N" in messages(level)) == (used, True)
    assert side_view(properties(gravity=gravity), GROUND, HERO, gravity=30).warnings == ()


LINE = '<polyline points="0,0 -40,0 -40,-8"/>'


def test_an_enemy_s_orders():
    orders = properties(path=7, speed=80, behavior="Chase")
    things = thing(200, 128, orders), thing(250, 100, LINE, id=7), thing(90, 50, LINE)
    bat, line, walker = side_view(GROUND, objects("Enemies", *things), HERO).entities[1:4]
    found = [bat.properties[key] for key in ("path", "speed", "behaviour")]
    assert found == [[250, 100, 210, 100, 210, 92], 80, "chase"]
    assert (line.kind, walker.kind, walker.shape) == ("scenery", "enemy", Box(12, 12))
    assert walker.properties["path"] == [90, 50, 50, 50, 50, 42]


@pytest.mark.parametrize("values", [{"speed": 1.5}, {"speed": 2}, {"path": 9}, {"ai": "sleep"}])
def test_orders_that_make_no_sense_are_told_once(values):
    level = side_view(GROUND, objects("Enemies", thing(200, 128, properties(**values)) * 3), HERO)
    assert ["is ignored" in each.message for each in level.warnings] == [True]
    assert not level.entities[1].properties.keys() & {"speed", "path", "behaviour"}


ODD = objects("Things", thing(90, 90, properties(hot=True, stuff="goo"), name="Bob", type="Blob"))


@pytest.mark.parametrize("name", ["things", "bob", "BLOB", "hot", "stuff=goo"])
def test_any_name_can_be_any_kind(name):
    assert side_view(GROUND, ODD, HERO, kinds={name: "Coin"}).entities[1].kind == "coin"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"kinds": {"Bob": "enemi"}}, "did you mean 'enemy'"),
        ({"kinds": {"Bib": "enemy"}}, "did you mean 'Bob'"),
        ({"kinds": ["Bob"]}, "must map names to kinds"),
        ({"kinds": {"Bob": "coin"}, "solid": "bob"}, "both 'solid' and 'kinds'"),
        ({"genre": "topdwn"}, "did you mean 'topdown'"),
        ({"jump": 1.5}, "whole number of centi-pixels"),
        ({"project": 3}, "must be a path"),
    ],
)
def test_bad_options(refusal, options, cause):
    assert cause in str(refusal(side_view, GROUND, ODD, **options))


@pytest.fixture
def file(tmp_path):
    (tmp_path / "maps").mkdir()
    (tmp_path / "maps" / "one.tmx").write_text(
        tmx(SIDE_VIEW, properties(speed=99), GROUND, ODD, HERO)
    )
    return tmp_path / "maps" / "one.tmx"


def test_a_project_file_serves_the_maps_below_it_and_yields_to_them(file, tmp_path):
    text = 'speed = 1\njump = 2\ngravity = 3\nsolid = ["Absent"]\n[kinds]\nBlob = "enemy"\n'
    (tmp_path / "centitick.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    level = loaders.load(file, gravity=4)
    assert (level.entities[1].kind, list(level.metadata["rates"].values())) == ("enemy", [99, 2, 4])
    assert loaders.load(file, hazard="Blob").entities[1].kind == "hazard"
    assert loaders.load(file, project=False).entities[1].kind == "scenery"
    (file.parent / ".git").mkdir()
    assert loaders.load(file).entities[1].kind == "scenery"
    assert loaders.load(file, project=tmp_path / "centitick.toml").entities[1].kind == "enemy"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\nsolid = Walls", "not valid TOML"),
        ("\nsped = 3", "did you mean 'speed'"),
        ('\ngame = "topdown"', "did you mean 'genre'"),
        ("\ngravity = 9.8", "whole number"),
        ('[kinds]\n"Big Bat" = "bat"', "not a kind"),
        ("[kinds]\nspeed = 200", "move this line above"),
    ],
)
def test_a_fault_in_a_project_file_has_its_line(file, refusal, text, cause):
    file.with_name("centitick.toml").write_text(text)
    error = refusal(loaders.load, file)
    assert (cause in str(error), error.file, error.line) == (
        True,
        str(file.with_name("centitick.toml")),
        2,
    )


def test_info_says_what_each_layer_and_class_became(file):
    arguments = ["info", str(file), "--kind", "stuff=goo=hazard", "--jump", "600"]
    lines = [
        " ".join(line.split()) for line in CliRunner().invoke(main, arguments).output.splitlines()
    ]
    assert "it is solid below and open above" in lines[lines.index("why platformer:") :]
    assert {"jump 600: an option", "speed 99: the map's property"} < set(lines)
    assert lines[-3:] == [
        "Ground - solid 54 its layer's name 'Ground'",
        "Things Blob hazard 1 an option names 'stuff=goo'",
        "Things player player 1 its class 'player'",
    ]
    facts = json.loads(CliRunner().invoke(main, [*arguments, "--json"]).output)
    assert (facts["meaning"]["layers"][1]["kind"], facts["rates"]["jump"]) == ("hazard", 600)


def test_check_and_info_take_a_whole_project(tmp_path):
    (project := tmp_path / "castle.ldtk").write_text(castle())
    output = CliRunner().invoke(main, ["check", str(project)]).stdout
    assert output.splitlines() == [f"{project}#Hall: ok", f"{project}#Tower: ok"]
    assert "Hall, Tower" in CliRunner().invoke(main, ["info", f"{project}#Tower"]).stdout


def test_real_games_get_their_game_and_a_player(corpus):
    rows = (corpus / "games" / "LABELS.tsv").read_text().splitlines()[1:]
    assert rows
    for name, game in (row.split("\t") for row in rows):
        level = loaders.load(corpus / "games" / name)
        assert (level.game, level.kinds()["player"]) == (game, 1), name
