import random
import subprocess
import sys
from collections import deque

import pytest

import ecs
import loaders
from ecs import Outcome, Position
from ecs.games.layered import Input, Key, Piece, Player
from examples import playtest
from loaders.layered import MapDocument, link
from tests.ecs.test_layered import document

CAMPAIGN = [
    "Map_Tutorial_normalBlock",
    "Map_Tutorial_transcendentBlock",
    "Map_Tutorial_spikes",
    "Map_Mvp",
]


def pair(detective, ghost):
    return link(document(detective), document(ghost))


def wins_with_its_last_key(level, moves):
    world = ecs.load(level, autopilot=False)
    players = {world.get(player, Player).role: player for player in world.query(Player)}
    for role, key in moves:
        world.set(players[role], Input(key))
        world.run(1)
    return (world.outcome, world.tick) == (Outcome.WON, len(moves))


def can_be_won_key_by_key(level):
    """Try every key in every state, with none of the example's short cuts."""
    world = ecs.load(level, autopilot=False)
    players = world.query(Player).tolist()
    seen, frontier = set(), deque([world.snapshot()])
    while frontier:
        snapshot = frontier.popleft()
        for player in players:
            for direction in playtest.DIRECTIONS:
                for last in (direction, Key.INTERACT):
                    world.restore(snapshot)
                    for key in (direction, last)[world.get(player, Player).facing == direction :]:
                        world.set(player, Input(key))
                        world.run(1)
                    if world.outcome == Outcome.WON:
                        return True
                    placed = world.query(Piece, Position)
                    columns = (*world.get_many(placed, Piece), *world.get_many(placed, Position))
                    held = world.get_many(players, Player).holding
                    state = b"".join(array.tobytes() for array in (placed, held, *columns))
                    if state not in seen:
                        seen.add(state)
                        frontier.append(world.snapshot())
    return False


@pytest.mark.parametrize("name", CAMPAIGN)
def test_the_campaign_is_solved(corpus, name):
    verdict = playtest.solve(corpus / "layered" / name)
    assert verdict.answer == "solved"
    assert wins_with_its_last_key(corpus / "layered" / name, verdict.moves)


def test_the_cellar_is_solved_and_its_json_plays_the_same(tmp_path):
    verdict = playtest.solve("cellar")
    loaders.convert("cellar", tmp_path / "cellar.json")
    worlds = [ecs.load(source, autopilot=False) for source in ("cellar", tmp_path / "cellar.json")]
    assert [playtest.play(world, verdict.moves) for world in worlds] == [Outcome.WON] * 2
    assert worlds[0].digest() == worlds[1].digest()


@pytest.mark.parametrize("needed", ["glove", "block", "shared_block", "portal", "door_trigger"])
def test_the_cellar_needs_each_of_its_parts(needed):
    maps = [loaders.read("cellar", role=role) for role in ("detective", "ghost")]
    for each in maps:
        for entity in each.to_level().entities:
            if entity.kind == needed:
                each.set_content(entity.y // 32, entity.x // 32, 0)
    assert playtest.solve(link(*maps)).answer == "cannot be solved"


@pytest.mark.parametrize(
    ("detective", "ghost"),
    [
        # The ghost must step out of the block's way.
        ("g@SO./###.G", "##S@#/###.G"),
        # The ghost must cross before the block closes the way, and not after.
        ("#g@#/#.S#/#.O#/G.##", "####/##S#/...@/G###"),
        # Both must walk up to the goal.
        ("@...G", "@...G"),
    ],
)
def test_the_search_moves_the_partner_where_it_matters(detective, ghost):
    verdict = playtest.solve(pair(detective, ghost))
    assert verdict.answer == "solved"
    assert wins_with_its_last_key(pair(detective, ghost), verdict.moves)


def test_a_map_is_solved_alone_too():
    level = document("g@bO.G").to_level()
    assert wins_with_its_last_key(level, playtest.solve(level).moves)
    assert playtest.solve(MapDocument("1 1\n---\n1\n---\n").to_level()).answer == "cannot be solved"


def test_only_an_exhausted_search_says_that_a_level_cannot_be_solved():
    level = pair("g@b..#G", "@.....G")
    assert playtest.solve(level, limit=4) == ("cannot be solved", [], 4)
    assert playtest.solve(level, limit=3) == ("gave up", [], 3)


def random_pair(generator):
    """Two rows of four, with the goal in the far corner and mostly matching pieces."""
    matches = ["..", "..", "..", "SS", "SS", "TT", "tD", "Dt", "PP", "O.", ".O", "b.", "#.", ".#"]
    cells = [*generator.choices(matches, k=6), "GG"]
    grids = ["".join(cell[side] for cell in cells) for side in (0, 1)]
    glove = generator.choice([("|g", ""), ("", "|g")])
    rows = [f"#@{grid[:3]}/#{grid[3:]}" for grid in grids]
    return [drawing + layer for drawing, layer in zip(rows, glove, strict=True)]


@pytest.mark.slow
def test_the_search_agrees_with_trying_every_key():
    generator, answers = random.Random(1), []
    for _ in range(40):
        drawings = random_pair(generator)
        answers.append(playtest.solve(pair(*drawings)).answer == "solved")
        assert answers[-1] == can_be_won_key_by_key(pair(*drawings)), drawings
    assert 5 < sum(answers) < 35


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ([], 0, "cellar: solved"),
        pytest.param(["cellar", "--limit", "2"], 3, "gave up", marks=pytest.mark.slow),
        pytest.param(["wall"], 2, "not a layered level", marks=pytest.mark.slow),
    ],
)
def test_the_command(words, status, message):
    command = [sys.executable, playtest.__file__, *words]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, message in result.stdout + result.stderr) == (status, True)
