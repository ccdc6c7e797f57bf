"""The play rules of docs/layered-maps.md. A map is drawn as rows with a slash between them."""

from dataclasses import replace

import pytest

import ecs
import loaders
from ecs import NO_ENTITY, Outcome, Position
from ecs.games.layered import Input, Key, Kind, Piece, Player, Role
from loaders.layered import CELL_PX, Content, MapDocument, Table, link

CELLAR_DIGEST = "8ffb79ccfb42784598cebb478853368b"

INDICES = dict(zip(".#x@bij?gGSTDtOP", range(16), strict=True))
SYMBOLS = {
    Kind.SCENERY: "#",
    Kind.PLAYER: "@",
    Kind.GLOVE: "g",
    Kind.TEST_ITEM: "i",
    Kind.BLOCK: "b",
    Kind.SHARED_BLOCK: "S",
    Kind.SHARED_TEST_BLOCK: "T",
    Kind.HOLE: "O",
    Kind.DOOR: "D",
    Kind.DOOR_TRIGGER: "t",
    Kind.PORTAL: "P",
    Kind.GOAL: "G",
}
KEYS = dict(zip(".nesw!", Key, strict=True))


def document(drawing):
    """A bar separates content layers."""
    layers = [[[INDICES[s] for s in row] for row in part.split("/")] for part in drawing.split("|")]
    ground = [[1] * len(row) for row in layers[0]]
    sections = [[[len(ground), len(ground[0])]], ground, *layers]
    lines = ("".join(" ".join(map(str, row)) + "\n" for row in rows) for rows in sections)
    return MapDocument("---\n".join([*lines, ""]))


class Puzzle:
    def __init__(self, detective, ghost=None):
        first = document(detective)
        level = link(first, document(ghost)) if ghost else first.to_level()
        self.world = ecs.load(level, autopilot=False)
        self.players = {self.world.get(p, Player).role: p for p in self.world.query(Player)}

    def press(self, keys, role=Role.DETECTIVE):
        for key in keys:
            self.world.set(self.players[role], Input(KEYS[key]))
            self.world.run(1)
        return self

    def ghost(self, keys):
        return self.press(keys, Role.GHOST)

    def holds(self, role=Role.DETECTIVE):
        item = self.world.get(self.players[role], Player).holding
        return None if item == NO_ENTITY else self.world.get(item, Piece).kind

    def drawn(self):
        """The top of each cell, with a space between the grids. An open door is a d."""
        grids = [entity for entity in self.world.level.entities if entity.kind == "grid"]
        return " ".join(
            "/".join(
                "".join(self.symbol(grid.x + x, y) for x in range(0, grid.shape.width, CELL_PX))
                for y in range(0, grid.shape.height, CELL_PX)
            )
            for grid in grids
        )

    def symbol(self, x, y):
        pieces = [self.world.get(entity, Piece) for entity in self.world.at_point(x, y)]
        if not pieces:
            return "."
        top = max(pieces, key=lambda piece: piece.depth)
        return "d" if top.kind == Kind.DOOR and not top.stops_player else SYMBOLS[top.kind]


class TestWalking:
    @pytest.mark.parametrize(
        ("keys", "expected"),
        [
            ("e", ".../..@"),
            ("n", ".../.@."),
            ("nn", ".@./..."),
            ("ww", ".../@.."),
            ("nnnn", ".@./..."),
            ("eeeessss", ".../..@"),
            ("nnwwwwss", ".../@.."),
            ("!.", ".../.@."),
        ],
    )
    def test_a_key_turns_or_else_steps_and_the_edge_stops(self, keys, expected):
        assert Puzzle(".../.@.").press(keys).drawn() == expected

    def test_a_tall_map(self):
        assert Puzzle("@/././.").press("eesssss").drawn() == "./././@"

    def test_a_key_lasts_for_one_tick_of_a_tenth_of_a_second(self):
        puzzle = Puzzle("@...").press("e")
        puzzle.world.run(5)
        assert (puzzle.drawn(), puzzle.world.tick_ms) == (".@..", 100)

    @pytest.mark.parametrize("symbol", "#x@bij?gGSTDtOP")
    def test_what_stops_a_player_and_that_walking_changes_nothing(self, symbol):
        puzzle = Puzzle(f"g@{symbol}.").press("w!")
        before = puzzle.drawn()
        passed = f"..{before[2]}@"
        assert puzzle.press("eee").drawn() == (passed if symbol in "@ijgt" else before)
        assert (puzzle.holds(), puzzle.world.outcome) == (Kind.GLOVE, Outcome.RUNNING)

    def test_only_the_top_of_a_stack_decides(self):
        assert Puzzle("@#g.|.g#.").press("eee").drawn() == ".@#."
        assert Puzzle("@#.|.g.").press("!ee").drawn() == "@#."

    def test_nobody_walks_into_the_other_grid(self):
        assert Puzzle("@.", ".@/..").press("eeeeesss").ghost("wwwwsss").drawn() == ".@ ../@."

    def test_empty_cells_stop_a_player_only_by_their_barriers(self):
        world = ecs.load(MapDocument("1 4\n---\n1 1 0 1\n---\n3\n---\n").to_level())
        places = set()
        for _ in range(300):
            world.run(1)
            places.add(world.get(world.first(Player), Position))
        assert places == {(0, 0), (32, 0)}

    @pytest.mark.parametrize(("stops", "x"), [(True, 0), (False, 32)])
    def test_a_table_says_what_its_own_kinds_stop(self, stops, x):
        table = Table(ground={1: "goal"}, contents={3: Content("player"), 1: Content("cat", stops)})
        world = ecs.load(document("@#").to_level(table=table), autopilot=False)
        world.set(world.first(Player), Input(Key.EAST))
        world.run(1)
        assert world.get(world.first(Player), Position).x == x
        assert Kind.GOAL not in world.get_many(world.query(Piece), Piece).kind


class TestInventory:
    def test_it_starts_empty_and_holds_one_item(self):
        puzzle = Puzzle("g@i")
        assert puzzle.holds() is None
        assert (puzzle.press("!").drawn(), puzzle.holds()) == ("g@.", Kind.TEST_ITEM)
        assert (puzzle.press("w!").drawn(), puzzle.holds()) == ("i@.", Kind.GLOVE)

    def test_an_item_underfoot_is_not_picked_up(self):
        assert Puzzle("@g.").press("e!").holds() is None

    def test_a_stack_is_tried_from_the_top(self):
        assert Puzzle("@g|.i").press("!").holds() == Kind.TEST_ITEM
        assert Puzzle("@g.|.b.|.#.").press("!").holds() == Kind.GLOVE

    def test_each_interaction_that_works_is_a_signal(self):
        world = (puzzle := Puzzle("@g")).world
        player = puzzle.players[Role.DETECTIVE]
        for expected in [["glove"], []]:
            world.set(player, Input(Key.INTERACT))
            world.run(1, keep_events=True)
            assert [world.origin(event.other).kind for event in world.events()] == expected
            assert all(e.kind == ecs.EventKind.SIGNAL for e in world.events())


class TestBlocks:
    @pytest.mark.parametrize(("item", "expected"), [("g", ".@.b"), ("i", ".@b."), (".", ".@b.")])
    def test_a_push_needs_the_glove_and_moves_only_the_block(self, item, expected):
        assert Puzzle(f"{item}@b.").press("w!e!").drawn() == expected

    def test_pushes_go_the_way_the_player_faces(self):
        puzzle = Puzzle("...../..b../.b@b./..b../.....|...../...../...g.")
        assert puzzle.press("!!n!w!s!").drawn() == "..b../...../b.@.b/...../..b.."

    @pytest.mark.parametrize("symbol", "#x@bij?gGSTDtP")
    def test_what_stops_a_block(self, symbol):
        puzzle = Puzzle(f"g@b{symbol}.").press("w!e")
        before = puzzle.drawn()
        assert puzzle.press("!").drawn() == (".@.b." if symbol in "ijg" else before)

    def test_the_edge_stops_a_block(self):
        assert Puzzle("g@b", "...").press("w!e!").drawn() == ".@b ..."

    def test_a_block_covers_an_item_and_leaves_it_behind(self):
        assert Puzzle("g@bi.").press("w!e!e!").drawn() == "..@ib"

    @pytest.mark.parametrize("block", "bS")
    def test_a_hole_and_a_block_remove_each_other(self, block):
        puzzle = Puzzle(f"g@{block}O.").press("w!e!")
        assert puzzle.drawn() == ".@..."
        assert puzzle.press("eee").drawn() == "....@"

    def test_a_plain_block_moves_in_one_grid(self):
        assert Puzzle("g@b.", "@.b.").press("w!e!").drawn() == ".@.b @.b."


class TestSharedBlocks:
    @pytest.mark.parametrize(
        ("ghost", "expected"),
        [
            ("@.S.", ".@.S @..S"),
            ("@.b.", ".@.S @..b"),
            ("@.SO", ".@.S @..."),
            ("@.S#", ".@S. @.S#"),
            ("..S@", ".@S. ..S@"),
            ("@.S", ".@S. @.S"),
            ("@...", ".@S. @..."),
            ("@", ".@S. @"),
        ],
    )
    def test_a_push_works_in_both_grids_or_in_neither(self, ghost, expected):
        assert Puzzle("g@S.", ghost).press("w!e!").drawn() == expected

    def test_a_push_that_is_stopped_here_does_not_happen_there(self):
        assert Puzzle("g@S#", "@.S.").press("w!e!").drawn() == ".@S# @.S."

    def test_only_the_player_who_pushes_needs_the_glove(self):
        puzzle = Puzzle(".@S.", "g@S.").ghost("w!e")
        assert puzzle.press("!").drawn() == ".@S. .@S."
        assert puzzle.ghost("!").drawn() == ".@.S .@.S"

    def test_the_detective_acts_first_and_the_ghost_sees_the_result(self):
        puzzle = Puzzle("g@S..", "..SO@").press("w!e").ghost("w")
        puzzle.world.set(puzzle.players[Role.GHOST], Input(Key.WEST))
        assert puzzle.press("!").drawn() == ".@.S. ...@."

    def test_the_test_block_needs_no_glove_and_does_not_fall(self):
        assert Puzzle("@T.", "@TO").press("!").drawn() == "@.T @.T"
        assert Puzzle("@TO.").press("!e!").drawn() == ".@OT"

    @pytest.mark.parametrize(
        ("cells", "expected"),
        [
            (("b.", "D."), (".b", "d.")),
            (("S.", "S."), (".S", ".S")),
            (("g.", "b#"), ("g.", "b#")),
        ],
    )
    def test_the_test_block_fires_at_row_3_column_3(self, cells, expected):
        puzzle = Puzzle(*(f"@T.../...../...../...{last}" for last in cells)).press("!")
        assert puzzle.drawn().split() == [f"@.T../...../...../...{last}" for last in expected]

    def test_a_narrow_grid_has_no_such_cell(self):
        puzzle = Puzzle("@./T./../..", "@./T./../D.").press("s!")
        assert puzzle.drawn() == "@./../T./.. @./../T./D."


class TestDoors:
    def test_a_trigger_toggles_the_door_of_the_other_grid(self):
        puzzle = Puzzle("g@t.", "@.D.")
        assert puzzle.press("!").drawn() == "g@t. @.D."
        assert puzzle.press("w!e!").drawn() == ".@t. @.d."
        assert puzzle.ghost("eee").press("!").ghost("ww").drawn() == ".@t. ..D@"

    def test_no_other_door_moves(self):
        assert Puzzle("g@D.|..t.", "@..D").press("w!e!").drawn() == ".@t. @..D"
        assert Puzzle("g@t|..D").press("w!e!").drawn() == ".@D"

    def test_a_door_does_not_close_on_a_player(self):
        puzzle = Puzzle("g@t.", ".@D.").press("w!e!").ghost("e").press("!").ghost("e")
        assert puzzle.drawn() == ".@t. ..d@"

    def test_an_open_door_stops_a_block(self):
        puzzle = Puzzle(".g@t", "g@bD").press("w!e!").ghost("w!e!")
        assert puzzle.drawn() == "..@t .@bd"


class TestPortals:
    def test_the_held_item_goes_to_the_other_portal_and_back(self):
        puzzle = Puzzle("g@P", ".@P").press("w!e!")
        assert (puzzle.drawn(), puzzle.holds()) == (".@P .@g", None)
        assert (puzzle.ghost("!").drawn(), puzzle.holds(Role.GHOST)) == (".@P .@P", Kind.GLOVE)
        assert puzzle.ghost("!").press("!").holds() == Kind.GLOVE

    def test_items_pile_up_on_a_portal(self):
        puzzle = Puzzle("g@P/.i.", ".@P").press("w!e!s!e!")
        assert (puzzle.drawn(), puzzle.holds()) == (".@P/... .@i", None)

    @pytest.mark.parametrize("ghost", ["@P.", None])
    def test_without_a_portal_there_the_item_is_kept(self, ghost):
        assert Puzzle("g@P", ghost).press("w!e!").holds() == Kind.GLOVE

    def test_empty_hands_send_nothing(self):
        assert Puzzle("@P", "@P").press("!").world.event_counts()["signal"] == 0


class TestGoal:
    @pytest.mark.parametrize(
        ("ghost", "outcome"),
        [
            ("@.../.G../....", Outcome.WON),
            ("..../.G@./....", Outcome.WON),
            ("..../.G../..@.", Outcome.WON),
            ("..../.@../....|..../.G..", Outcome.WON),
            ("..../.G.@/....", Outcome.RUNNING),
            ("../.G/../.@", Outcome.RUNNING),
            ("..../.@G./....", Outcome.RUNNING),
            ("..../.G../....", Outcome.RUNNING),
            (None, Outcome.WON),
        ],
    )
    def test_it_needs_both_players_on_or_around_the_same_cell(self, ghost, outcome):
        puzzle = Puzzle("../@G", ghost).press("..e")
        assert puzzle.world.outcome == Outcome.RUNNING
        assert puzzle.press("!").world.outcome == outcome

    def test_the_ghost_can_use_it_too(self):
        assert Puzzle("@./.G", "../@G").ghost("!").world.outcome == Outcome.WON


class TestWholeLevels:
    def test_the_autopilot_reaches_a_pinned_digest_also_from_json(self, tmp_path):
        loaders.convert("cellar", tmp_path / "cellar.json")
        for source in ("cellar", tmp_path / "cellar.json"):
            world = ecs.load(source, seed=7)
            world.run(5000)
            assert world.event_counts()["signal"] > 0
            assert world.digest() == CELLAR_DIGEST

    def test_a_snapshot_holds_both_grids(self):
        puzzle = Puzzle("g@SO", ".@S.")
        saved = puzzle.world.snapshot()
        digest = puzzle.press("w!e!e").ghost("e").world.digest()
        puzzle.world.restore(saved)
        assert (puzzle.drawn(), puzzle.holds()) == ("g@SO .@S.", None)
        assert puzzle.press("w!e!e").ghost("e").world.digest() == digest

    @pytest.mark.parametrize(
        ("number", "changes", "message"),
        [
            (0, {"properties": {"role": "cook"}}, "role of its own"),
            (0, {"shape": None}, "needs a shape"),
            (-1, {"x": 5}, "multiples of 32"),
            (-1, {"properties": {"depth": "top"}}, "depth must be an integer"),
        ],
    )
    def test_a_bad_entity_is_reported_with_its_line(self, number, changes, message):
        level = document("@#").to_level()
        entities = list(level.entities)
        entities[number] = replace(entities[number], **changes)
        with pytest.raises(loaders.LevelError, match=message) as caught:
            ecs.load(replace(level, entities=entities))
        assert caught.value.location == entities[number].location

    def test_the_autopilot_walks_about_on_every_real_map_and_folder(self, corpus):
        sources = [*corpus.glob("layered/*/map.*"), *corpus.glob("layered/*")]
        assert sources
        for source in sources:
            world = ecs.load(source)
            places = {player: set() for player in world.query(Player)}
            assert len(places) == world.level.kinds().get("player", 0)
            for _ in range(100):
                world.run(1)
                for player, visited in places.items():
                    visited.add(place := world.get(player, Position))
                    under = [world.get(entity, Piece) for entity in world.at_point(*place)]
                    assert not any(p.kind == Kind.SCENERY and p.stops_player for p in under), source
            assert all(len(visited) > 1 for visited in places.values()), source
