"""The platformer and top-down games, played on little Tiled maps with cells of 16 pixels."""

import dataclasses
import json

import pytest
from click.testing import CliRunner

import ecs
import loaders
from ecs import Outcome, Position, Velocity
from ecs.cli import main
from ecs.games.tiled import Coin, Controls, Crate, Platform, Player
from loaders.tiled import TmxDocument

LEFT, RIGHT, UP, DOWN = Controls(-1, 0), Controls(1, 0), Controls(0, -1), Controls(0, 1)
JUMP, NOTHING = Controls(jump=True), Controls()
# A class and a collision shape for each symbol.
TILES = {
    "#": ("solid", None),
    "/": ("slope", "0,16 16,0 16,16"),
    "\\": ("slope", "0,0 16,16 0,16"),
    "a": ("slope", "0,16 16,8 16,16"),
    "b": ("slope", "0,8 16,0 16,16 0,16"),
    "s": ("slope", "8,16 16,0 16,16"),
    "S": ("slope", "0,16 8,0 16,0 16,16"),
    "-": ("one_way", None),
    "H": ("ladder", None),
    "o": ("coin", None),
    "^": ("hazard", None),
    "G": ("goal", None),
    "C": ("crate", None),
    "?": ("mystery", None),
}
FLAT = ["          "] * 5 + ["##########"]
HILL = ["             ", "      /#\\    ", "    ab###\\   ", "   /######\\  ", "#############"]


def properties(values):
    types = {bool: "bool", int: "int", float: "float", str: "string"}
    rows = (
        f'<property name="{name}" type="{types[type(value)]}" value="{str(value).lower()}"/>'
        for name, value in values.items()
    )
    return f"<properties>{''.join(rows)}</properties>"


def thing(kind, x, y, width, height, **values):
    box = f'x="{x}" y="{y}" width="{width}" height="{height}"'
    return f'<object type="{kind}" {box}>{properties(values)}</object>'


def player(x, feet):
    return thing("player", x, feet - 12, 12, 12)


def tile(number, kind, points):
    shape = f'<objectgroup><object x="0" y="0"><polygon points="{points}"/></object></objectgroup>'
    return f'<tile id="{number}" type="{kind}">{shape if points else ""}</tile>'


def tmx(rows, *things, game="platformer", **values):
    tiles = "".join(tile(number, *meaning) for number, meaning in enumerate(TILES.values()))
    cells = ",".join(str([" ", *TILES].index(cell)) for row in rows for cell in row)
    size, cell = f'width="{len(rows[0])}" height="{len(rows)}"', 'tilewidth="16" tileheight="16"'
    return f"""<map orientation="orthogonal" {size} {cell}>{properties({"game": game, **values})}
        <tileset firstgid="1" name="shapes" {cell}>{tiles}</tileset>
        <layer name="Main" {size}><data encoding="csv">{cells}</data></layer>
        <objectgroup name="Things">{"".join(things)}</objectgroup></map>"""


class Play:
    """A map under our own control."""

    def __init__(self, *parts, **values):
        level = TmxDocument(tmx(*parts, **values)).to_level()
        assert level.warnings == ()
        self.world = ecs.load(level, autopilot=False)
        self.body = self.world.first(Player)

    @property
    def place(self):
        """The player's left side and feet."""
        x, y, _, height = self.world.bounds(self.body)
        return x, y + height

    def where(self, kind):
        return self.world.get(self.world.first(kind), Position)

    def steps(self, controls, ticks):
        """Hold the controls, and yield the player's place after each tick."""
        self.world.set(self.body, controls)
        for _ in range(ticks):
            self.world.run()
            yield self.place

    def hold(self, controls, ticks):
        return list(self.steps(controls, ticks))

    def jump(self):
        """Tap the jump button and wait. Return the least y of the feet."""
        return min(feet for _, feet in self.hold(JUMP, 1) + self.hold(NOTHING, 80))

    def is_on_firm_ground(self):
        inside = self.world.in_box(*self.world.bounds(self.body))
        return self.world.grounded(self.body) and list(inside) == [self.body]


class TestFallingAndJumping:
    def test_gravity_adds_a_quarter_pixel_a_tick_up_to_a_terminal_speed(self):
        play = Play([" "] * 40 + ["#"], player(2, 12))
        feet = [feet for _, feet in play.hold(NOTHING, 50)]
        assert feet[:32] == [12 + tick * (tick + 1) // 8 for tick in range(1, 33)]
        assert feet[49] - feet[48] == 8
        assert not play.world.grounded(play.body)

    def test_a_resting_player_neither_sinks_nor_flickers(self):
        play = Play(FLAT, player(10, 20))
        play.hold(NOTHING, 30)
        for place in play.steps(NOTHING, 300):
            assert place == (10, 80)
            assert play.is_on_firm_ground()

    @pytest.mark.parametrize(
        ("values", "height"), [({}, 51), ({"jump": 300}, 16), ({"gravity": 100}, 11)]
    )
    def test_the_height_of_a_jump(self, values, height):
        play = Play(FLAT, player(10, 80), **values)
        assert [80 - play.jump() for _ in range(3)] == [height] * 3
        assert play.place == (10, 80)

    def test_there_is_no_jump_in_the_air(self):
        assert min(feet for _, feet in Play(FLAT, player(10, 80)).hold(JUMP, 200)) == 80 - 51

    def test_a_ceiling_ends_a_jump(self):
        play = Play(["#", " ", " ", "#"], player(2, 48))
        assert play.jump() == 16 + 12
        assert play.place == (2, 48)


class TestRunning:
    @pytest.mark.parametrize(("controls", "start", "end"), [(RIGHT, 4, 124), (LEFT, 124, 4)])
    def test_seams_do_not_snag(self, controls, start, end):
        play = Play(FLAT, player(start, 80))
        assert all(play.is_on_firm_ground() for _ in play.steps(controls, 81))
        assert play.place == (end, 80)

    def test_the_seams_of_a_wall_neither_hold_nor_lift(self):
        wall = [" #"] * 9 + ["##"]
        pressing, falling = Play(wall, player(4, 12)), Play(wall, player(4, 12))
        assert pressing.hold(RIGHT, 50) == falling.hold(NOTHING, 50)
        assert min(feet for _, feet in pressing.hold(Controls(1, 0, True), 300)) == 144 - 51

    @pytest.mark.parametrize("speed", [40, 150, 700])
    @pytest.mark.parametrize(("controls", "start", "end"), [(RIGHT, 0, 196), (LEFT, 196, 0)])
    def test_slopes_are_followed_up_and_down_at_full_speed(self, controls, start, end, speed):
        play, ticks, highest = Play(HILL, player(start, 64), speed=speed), 19_600 // speed + 2, 64
        for _, feet in play.steps(controls, ticks):
            highest = min(highest, feet)
            assert play.is_on_firm_ground()
        assert (highest, play.place) == (16, (end, 64))

    @pytest.mark.parametrize("ticks", [30, 45, 62])
    def test_the_player_stands_on_a_slope_and_jumps_from_it(self, ticks):
        play = Play(HILL, player(0, 64))
        play.hold(RIGHT, ticks)
        [(_, feet)] = set(play.hold(NOTHING, 100))
        assert 16 < feet < 64
        assert play.jump() == feet - 51

    def test_a_steep_slope_is_climbed_neither_by_walking_nor_by_hopping(self):
        rows = ["     s", "     S", "    s#", "    S#", "   s##", "   S##", "######"]
        play = Play(rows, player(0, 96))
        assert play.hold(RIGHT, 200)[-100:] == [(36, 96)] * 100
        assert min(feet for _, feet in play.hold(Controls(1, 0, True), 500)) >= 96 - 51

    def test_the_sides_of_the_map_are_walls(self):
        play = Play(FLAT, player(70, 80))
        assert (play.hold(LEFT, 99)[-1], play.hold(RIGHT, 120)[-1]) == ((0, 80), (148, 80))


class TestOneWay:
    ROWS = ("    ", "    ", " -- ", "    ", "####")

    def test_it_is_jumped_through_stood_on_and_dropped_through(self):
        play = Play(self.ROWS, player(26, 64))
        assert play.jump() == 64 - 51
        assert play.place == (26, 32)
        play.hold(DOWN, 1)
        assert play.hold(NOTHING, 40)[-1] == (26, 64)

    def test_down_with_jump_also_drops(self):
        play = Play(self.ROWS, player(26, 32))
        play.hold(Controls(0, 1, True), 1)
        assert play.hold(NOTHING, 60)[-1] == (26, 64)

    def test_it_has_no_sides(self):
        assert Play([" -- ", "####"], player(0, 16)).hold(RIGHT, 50)[-1] == (52, 16)

    @pytest.mark.parametrize("floor", ["##", "-#"])
    def test_down_does_not_sink_into_a_solid(self, floor):
        assert set(Play(["  ", floor], player(10, 16)).hold(DOWN, 40)) == {(10, 16)}


class TestPlatforms:
    @pytest.mark.parametrize("one_way", [False, True])
    @pytest.mark.parametrize("travel", [(60, 0), (-30, 0), (0, -30), (0, 24), (60, -30)], ids=str)
    def test_a_rider_is_carried_there_and_back(self, travel, one_way):
        values = {"travel_x": travel[0], "travel_y": travel[1], "speed": 300, "one_way": one_way}
        play = Play(FLAT, player(50, 48), thing("mover", 40, 48, 32, 4, **values))
        seen = []
        for x, feet in play.steps(NOTHING, 100):
            assert play.where(Platform) == (x - 10, feet)
            assert play.is_on_firm_ground()
            seen.append((x - 50, feet - 48))
        assert (0, 0) in seen[seen.index(travel) :]

    def test_a_diagonal_platform_keeps_to_its_line(self):
        lift = thing("mover", 20, 10, 16, 4, travel_x=70, travel_y=30, speed=130)
        play = Play(FLAT, player(0, 80), lift)
        for _ in play.steps(NOTHING, 3000):
            x, y = play.where(Platform)
            assert abs((x - 20) * 30 / 70 - (y - 10)) < 2

    def test_a_rider_can_jump_off_a_rising_lift(self):
        play = Play(FLAT, player(50, 70), thing("mover", 40, 70, 32, 4, travel_y=-60, speed=50))
        play.hold(NOTHING, 10)
        [(_, feet)] = play.hold(JUMP, 1)
        assert min(y for _, y in play.hold(NOTHING, 30)) == feet - 51

    def test_a_platform_pushes_the_player_along(self):
        play = Play(FLAT, player(30, 80), thing("mover", 0, 64, 16, 16, travel_x=60))
        assert play.hold(NOTHING, 100)[-1] == (76, 80)
        assert play.world.outcome == Outcome.RUNNING

    def test_a_platform_turns_at_a_wall(self):
        play = Play(["    # ", "######"], player(82, 16), thing("mover", 0, 4, 16, 4, travel_x=70))
        xs = [play.where(Platform).x for _ in play.steps(NOTHING, 110)]
        assert max(xs) == 48
        assert 0 in xs[xs.index(48) :]

    @pytest.mark.parametrize(
        ("start", "press", "end"),
        [
            ((20, 64), thing("mover", 16, 20, 32, 8, travel_y=36), (20, 64)),
            ((40, 64), thing("mover", 0, 48, 16, 16, travel_x=48), (52, 64)),
            ((20, 50), thing("mover", 16, 50, 32, 4, travel_y=-34, one_way=True), (20, 28)),
        ],
        ids=["floor", "wall", "ceiling"],
    )
    def test_being_crushed_loses(self, start, press, end):
        play = Play(["#####", *["    #"] * 3, "#####"], player(*start), press)
        play.world.run(200)
        assert (play.world.outcome, play.place) == (Outcome.LOST, end)

    def test_a_platform_that_jams_a_crate_turns_back(self):
        ram = thing("mover", 0, 4, 16, 8, travel_x=60)
        play = Play(["  C # ", "######"], player(82, 16), ram)
        xs = [play.where(Platform).x for _ in play.steps(NOTHING, 80)]
        assert (max(xs), play.where(Crate)) == (32, (48, 0))
        assert 0 in xs[xs.index(32) :]


class TestCrates:
    @pytest.mark.parametrize("order", [1, -1])
    def test_a_crate_goes_while_it_is_pushed_and_stops_at_a_wall(self, order):
        things = [player(0, 16), thing("crate", 20, 0, 16, 16)][::order]
        play = Play(["       #", "########"], *things)
        play.hold(RIGHT, 30)
        play.hold(NOTHING, 3)
        [x] = {play.where(Crate).x for _ in play.steps(NOTHING, 20)}
        assert 35 < x < 60
        assert (play.hold(RIGHT, 100)[-1], play.where(Crate)) == ((84, 16), (96, 0))

    @pytest.mark.parametrize("order", [1, -1])
    @pytest.mark.parametrize("size", [8, 12, 13, 16, 30])
    @pytest.mark.parametrize("slopes", [("    ", "   /"), ("    ", "  ab"), ("   /", "  /#")])
    def test_a_crate_is_pushed_up_a_slope(self, slopes, size, order):
        rows = [f"    {slope}{(' ' if slope[-1] == ' ' else '#') * 4}" for slope in slopes]
        things = [player(0, 64), thing("crate", 20, 64 - size, size, size)][::order]
        play = Play([" " * 12] * 2 + rows + ["#" * 12], *things)
        top = 48 if slopes[0][-1] == " " else 32
        assert play.hold(RIGHT, 500)[-1] == (180 - size, top)
        assert play.where(Crate) == (192 - size, top - size)

    def test_a_crate_is_pushed_up_a_slope_to_the_left(self):
        things = player(116, 48), thing("crate", 90, 32, 16, 16)
        play = Play([" " * 8, " " * 8, "###\\    ", "#" * 8], *things)
        assert (play.hold(LEFT, 400)[-1], play.where(Crate)) == ((16, 32), (0, 16))

    def test_a_crate_on_the_head_stays_there_at_a_wall(self):
        play = Play(["  ", "  ", "##"], player(20, 32), thing("crate", 18, 10, 10, 10))
        assert (play.hold(RIGHT, 30)[-1], play.where(Crate)) == ((20, 32), (18, 10))

    def test_a_crate_falls_and_bears_the_player(self):
        play = Play([" ", " ", "C", " ", " ", "#"], player(2, 12))
        assert play.hold(NOTHING, 60)[-1] == (2, 64)
        assert (play.jump(), play.where(Crate)) == (64 - 51, (0, 64))

    def test_a_crate_that_falls_out_is_removed(self):
        play = Play(["  C", "#  "], player(0, 16))
        play.world.run(100)
        assert (play.world.first(Crate), play.world.outcome) == (ecs.NO_ENTITY, Outcome.RUNNING)


class TestLadders:
    ROWS = ("   ", "#-#", *[" H "] * 6, "###")

    def test_a_ladder_is_climbed_at_one_speed_up_and_down_and_holds_the_player(self):
        play = Play(self.ROWS, player(18, 128))
        assert 128 - play.hold(UP, 41)[-1][1] in (59, 60)
        [(_, feet)] = set(play.hold(NOTHING, 50))
        assert play.hold(DOWN, 21)[-1][1] - feet in (29, 30)

    def test_a_ladder_leads_through_a_one_way_top_and_back(self):
        ladder = thing("ladder", 16, 16, 16, 16)
        play = Play(self.ROWS, player(18, 128), ladder)
        play.hold(UP, 120)
        assert play.hold(NOTHING, 30)[-1] == (18, 16)
        play.hold(DOWN, 20)
        [(_, feet)] = set(play.hold(NOTHING, 30))
        assert 40 < feet < 50

    def test_a_ladder_catches_nobody_who_does_not_climb(self):
        assert Play(self.ROWS, player(18, 60)).hold(NOTHING, 30)[-1] == (18, 128)

    @pytest.mark.parametrize("controls", [JUMP, RIGHT])
    def test_jumping_or_stepping_aside_lets_go(self, controls):
        play = Play(self.ROWS, player(18, 128))
        play.hold(UP, 20)
        play.hold(controls, 15)
        assert play.hold(NOTHING, 80)[-1][1] == 128

    def test_the_greatest_speed_can_climb(self):
        play = Play(["#", "H", "H", "#"], player(2, 48), speed=ecs.MAX_SPEED)
        assert play.hold(UP, 3)[-1] == (2, 28)


@pytest.mark.parametrize("game", ["platformer", "topdown"])
@pytest.mark.parametrize(
    ("row", "outcome", "score", "x"),
    [
        (" o o  ", Outcome.WON, 2, 37),
        (" o o G", Outcome.WON, 2, 69),
        ("  G o ", Outcome.WON, 0, 21),
        (" o ^ G", Outcome.LOST, 1, 37),
        (" o #o ", Outcome.RUNNING, 1, 36),
    ],
)
def test_coins_goals_and_hazards(game, row, outcome, score, x):
    play = Play([row, "######"], player(0, 16), game=game)
    play.hold(RIGHT, 100)
    assert (play.world.outcome, play.world.score, play.place) == (outcome, score, (x, 16))
    assert len(play.world.query(Coin)) == row.count("o") - score


def test_falling_out_loses_once_the_player_is_out_of_sight():
    play = Play(["    ", "#  #"], player(0, 16), speed=50)
    play.hold(RIGHT, 200)
    assert play.world.outcome == Outcome.LOST
    assert play.place[1] - 12 > 32


class TestTopDown:
    ROOM = ("#         ", *["          "] * 9)

    @pytest.mark.parametrize(
        ("x", "y", "distance"), [(0, 0, 0), (1, 0, 60), (0, -1, 60), (-1, 1, 42)]
    )
    def test_eight_directions_at_one_speed_and_no_jump(self, x, y, distance):
        play = Play(self.ROOM, player(70, 90), game="topdown", gravity=50)
        assert play.hold(Controls(x, y, True), 41)[-1] == (70 + x * distance, 90 + y * distance)

    def test_the_player_slides_along_the_fence_into_a_corner(self):
        play = Play(self.ROOM, player(140, 20), game="topdown")
        assert play.hold(Controls(1, 1), 200)[-1] == (148, 160)
        assert play.hold(UP, 200)[-1] == (148, 12)

    def test_a_crate_is_pushed_down(self):
        play = Play([" ", "C", " ", " ", "#"], player(2, 12), game="topdown")
        play.hold(NOTHING, 20)
        assert play.where(Crate) == (0, 16)
        assert (play.hold(DOWN, 80)[-1], play.where(Crate)) == ((2, 48), (0, 48))


class TestRates:
    def test_they_grow_with_the_cell(self):
        text = tmx(FLAT, player(0, 80)).replace('tileheight="16"', 'tileheight="32"')
        world = ecs.load(TmxDocument(text).to_level())
        assert world.get(world.first(Player), Player) == Player(300, 1040, 50)

    @pytest.mark.parametrize("value", [-1, 9.8, "fast", True, ecs.MAX_SPEED + 1])
    @pytest.mark.parametrize("source", ["rates", "properties"])
    def test_a_bad_one_is_refused_by_name(self, source, value):
        level = dataclasses.replace(loaders.load("hills"), metadata={source: {"gravity": value}})
        with pytest.raises(loaders.LevelError, match="property gravity must be a whole number"):
            ecs.load(level)

    def test_one_in_another_engines_units_gives_way_to_ours(self):
        world = ecs.load(TmxDocument(tmx(FLAT, player(0, 80), gravity=9.8)).to_level())
        assert world.get(world.first(Player), Player).gravity == 25

    @pytest.mark.parametrize("name", ["tile_size", "bounds", "properties", "rates"])
    @pytest.mark.parametrize("value", [[], 3, "abcd", [1.5, None]])
    def test_bad_metadata_is_refused_by_name(self, name, value):
        level = dataclasses.replace(loaders.load("hills"), metadata={name: value})
        with pytest.raises(loaders.LevelError, match=name):
            ecs.load(level)


def outcomes(level, ticks):
    worlds = [ecs.load(level, seed=seed) for seed in range(20)]
    for world in worlds:
        world.run(ticks)
    return [world.outcome for world in worlds]


class TestAutopilots:
    @pytest.mark.parametrize("name", ["hills", "courtyard"])
    def test_they_usually_win_the_bundled_maps(self, name):
        found = outcomes(loaders.load(name), 10_000)
        assert found.count(Outcome.WON) >= 15
        assert Outcome.LOST not in found

    @pytest.mark.parametrize("speed", [150, 900])
    def test_the_top_down_one_roams_a_minefield_unhurt(self, speed):
        rows = ["^^^^^^^^", "^   #  ^", "^ ^  # ^", "^  #^  ^", "^      ^", "^^^^^^^^"]
        level = TmxDocument(tmx(rows, player(18, 30), game="topdown", speed=speed)).to_level()
        assert set(outcomes(level, 3000)) == {Outcome.RUNNING}
        world, places = ecs.load(level), set()
        for _ in range(100):
            world.run(30)
            places.add(world.get(world.first(Player), Position))
        assert len(places) > 10


@pytest.mark.parametrize("name", ["hills", "courtyard"])
def test_converted_level_json_plays_the_same(tmp_path, name):
    loaders.convert(name, tmp_path / "level.json")
    original, converted = ecs.load(name, seed=3), ecs.load(tmp_path / "level.json", seed=3)
    assert original.run(500) == converted.run(500) > 100
    assert original.digest() == converted.digest()


def test_every_orthogonal_map_of_the_corpus_runs(corpus, tmp_path):
    rows = (corpus / "tiled" / "FEATURES.tsv").read_text().splitlines()[1:]
    paths = [corpus / row.split("\t")[0] for row in rows if "orthogonal" in row.split()[1:]]
    assert len(paths) > 30
    for path in paths:
        level = loaders.load(path)
        options = {} if "player" in level.kinds() else {"player": (40, 8)}
        level = loaders.convert(path, tmp_path / "level.json", **options)
        original, converted = ecs.load(level), ecs.load(tmp_path / "level.json")
        assert original.run(600) == converted.run(600) > 0, path
        assert original.digest() == converted.digest(), path


class TestCommandLine:
    """The autopilot runs right, toward a goal, over a floor that has no meaning of its own."""

    @pytest.fixture
    def run(self, tmp_path):
        path = tmp_path / "map.tmx"
        path.write_text(tmx(["     G", "??????"], thing("robot", 2, 4, 12, 12)))

        def call(*flags):
            result = CliRunner().invoke(main, ["run", str(path), "--ticks=300", "--json", *flags])
            assert result.exit_code == 0, result.output
            return json.loads(result.stdout), result.stderr

        return call

    def test_without_flags_it_says_how_to_choose(self, run):
        report, warnings = run()
        assert report["outcome"] == "running"
        assert "--solid" in warnings
        assert "--player" in warnings

    @pytest.mark.parametrize("who", ["robot", "2,4"])
    @pytest.mark.parametrize(
        ("flags", "outcome"),
        [
            ("--solid mystery", "won"),
            ("--solid main", "won"),
            ("--one-way mystery", "won"),
            ("--mover mystery", "won"),
            ("--hazard mystery", "lost"),
            ("--sensor mystery", "lost"),
            ("--solid main --scenery goal", "running"),
        ],
    )
    def test_flags_give_the_map_its_meaning(self, run, who, flags, outcome):
        assert run("--player", who, *flags.split())[0]["outcome"] == outcome


@pytest.mark.parametrize("wait", [5, 6, 7])
@pytest.mark.parametrize("speed", [30, 100, 150, 199, 350])
def test_down_drops_through_a_descending_platform_in_either_order(speed, wait):
    lift = thing("platform", 70, 32, 32, 8, travel_x=0, travel_y=200, one_way=True, speed=speed)
    rider, rows = player(80, 32), [" " * 10] * 20 + ["#" * 10]
    for things in ((rider, lift), (lift, rider)):
        play = Play(rows, *things)
        play.hold(NOTHING, wait + 30)
        assert play.world.get(play.world.first(Platform), Velocity).y == speed
        assert play.place[1] == play.where(Platform).y
        play.hold(DOWN, 1)
        assert play.hold(NOTHING, 150)[-1] == (80, 320)


class TestKnockback:
    @pytest.mark.parametrize("controls", [NOTHING, LEFT, RIGHT, JUMP])
    @pytest.mark.parametrize("way", [-1, 1])
    def test_it_overrules_the_controls_until_it_has_died_down(self, way, controls):
        play = Play(FLAT, player(74, 80))
        play.world.set(play.body, Velocity(400 * way, -300))
        assert play.hold(controls, 12)[-1] == (74 + 31 * way, 64)
        play.hold(NOTHING, 80)
        assert play.world.get(play.body, Velocity).x == 0
        assert play.hold(RIGHT, 11)[-1][0] > 74 + 32 * way + 12

    def test_in_a_top_down_game(self):
        play = Play(FLAT, player(74, 60), game="topdown")
        play.world.set(play.body, Velocity(400, -300))
        assert play.hold(NOTHING, 40)[-1] == (106, 36)

    def test_it_knocks_the_player_off_a_ladder(self):
        play = Play(["HHHH"] * 5 + ["####"], player(2, 80))
        play.hold(UP, 30)
        play.world.set(play.body, Velocity(400, 0))
        assert play.hold(NOTHING, 60)[-1] == (34, 80)

    def test_a_player_who_is_slowed_down_does_not_skid(self):
        play = Play(FLAT, player(10, 80))
        play.hold(RIGHT, 5)
        play.world.set(play.body, play.world.get(play.body, Player).replace(speed=0))
        assert len(set(play.hold(RIGHT, 9))) == 1
