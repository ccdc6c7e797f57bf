import dataclasses
import os
import subprocess
import sys
from pathlib import Path

import pytest

import ecs
import loaders
from ecs import Collider, EventKind, Outcome, Position
from ecs.games.scroller import Boss, Camera, Controls, Enemy, Fighter, Phase, Progress
from loaders import Campaign
from loaders.scroller import CinematicData, Receivers, ScrollerDocument

HARBOUR_DIGEST = "4cfc76c6aadc3818e49fb240201f6c6d"

TEMPLATE = """
<level version="1" view-width="100" view-height="60">
  <textures><texture name="a" path="a.png"/></textures>
  <characters>
    <character name="hero" image="a" width="10" height="10" health="3" speed="{speed}"/>
    <character name="rat" image="a" width="10" height="10" health="2" speed="50"/>
    <character name="dummy" image="a" width="10" height="10" health="2" speed="0" damage="0"/>
  </characters>
  <player type="hero" x="10" y="45"/>
  <boss name="dummy" x="580" y="45"/>
  <sections>
    <section x="0" y="0" width="300" height="100">{first}</section>
    <section x="300" y="20" width="300" height="60">{second}</section>
  </sections>
</level>
"""
STOP = """
<camera-stop x="100" y="50">
  <enemy type="dummy" x="130" y="25"/><enemy type="dummy" x="60" y="65"/>
</camera-stop>
"""


class Play:
    """A small level, two ticks in, which is when the playing begins."""

    def __init__(self, first="", second="", speed=100, autopilot=False):
        text = TEMPLATE.format(first=first, second=second, speed=speed)
        self.world = ecs.load(ScrollerDocument(text).to_level(), autopilot=autopilot)
        self.player = self.world.first(Progress)
        self.placed = self.world.query(Position).tolist()
        self.world.run(2)

    def __getitem__(self, component):
        return self.world.get(self.player, component)

    def all(self, kind):
        return [entity for entity in self.placed if self.world.origin(entity).kind == kind]

    def hold(self, ticks, **controls):
        """Hold some controls, and return each signal's two entities."""
        self.world.set(self.player, Controls(**controls))
        return [(event.entity, event.other) for event in signals(self.world, ticks)]

    def set_health(self, entity, health):
        self.world.set(entity, self.world.get(entity, Fighter).replace(health=health))


def signals(world, ticks):
    world.run(ticks, keep_events=True)
    return [event for event in world.events() if event.kind == EventKind.SIGNAL]


def test_after_the_hand_out_the_state_goes_from_loading_to_cinematic_to_playing():
    receivers, slides = Receivers(), []
    receivers.register(CinematicData, lambda cinematic: slides.extend(cinematic.slides))
    world = ecs.load(receivers.hand_out(loaders.read("harbour")), autopilot=False)
    player = world.first(Progress)
    assert world.get(player, Progress).phase == Phase.LOADING
    fighters = world.query(Fighter)
    start = world.get_many(fighters, Position).x.tolist()
    world.set(player, Controls(x=1))
    assert len(slides) == 2
    for index, slide in enumerate(slides):
        [shown] = signals(world, 300)
        assert world.origin(shown.entity).properties == {"name": slide.name, "text": slide.text}
        assert world.get(player, Progress) == Progress(Phase.CINEMATIC, slide=index)
        world.set(player, Controls(x=1, advance=True))
    assert world.get_many(fighters, Position).x.tolist() == start
    world.run(10)
    assert world.get(player, Progress).phase == Phase.PLAYING
    assert world.get(player, Position).x > start[0]


def test_obstacles_block_with_their_box_and_scenery_does_not():
    tiles = "".join(
        f'<{name}><tile name="a" x="40" y="45"/></{name}>'
        for name in ("background", "foreground", "play-area", "colour-map")
    )
    obstacle = '<obstacle image="a" x="80" y="40" width="5" height="20" offset-x="7"/>'
    play = Play(f'<object image="a" x="30" y="45"/>{tiles}{obstacle}')
    play.hold(200, x=1)
    assert play[Position] == Position(77, 45)


def test_the_sections_bounds_keep_the_player_in():
    play = Play()
    for x, y, corner in [(-1, -1, (0, 0)), (1, 0, (290, 0)), (0, 1, (290, 90)), (1, -1, (590, 20))]:
        play.hold(700, x=x, y=y)
        assert tuple(play[Position]) == corner
    play.hold(100, y=1)
    assert play[Position] == Position(590, 70)


def test_entering_a_section_wakes_its_enemies():
    play = Play(second='<enemy type="rat" x="500" y="45"/>')
    [rat], [first, second] = play.all("enemy"), play.all("section")
    assert play.hold(285, x=1) == []
    assert (play[Progress].section, play.world.get(rat, Enemy).awake) == (0, False)
    assert play.world.get(rat, Position).x == 500
    assert play.hold(1, x=1) == [(second, play.player)]
    assert (play[Progress].section, play.world.get(rat, Enemy).awake) == (1, True)
    assert play.hold(20, x=-1) == [(first, play.player)]
    assert (play[Progress].section, play.world.get(rat, Position).x) == (0, 490)


def test_the_camera_follows_the_player_within_the_level():
    play = Play()
    assert play[Camera] == Camera(0, 20, 100, 60)
    play.hold(201, x=1)
    assert play[Camera] == Camera(165, 20, 100, 60)
    play.hold(500, x=1)
    assert play[Camera].x == 500


@pytest.mark.parametrize("speed", [100, 370])
def test_a_camera_stop_holds_the_view_and_the_player_until_its_wave_is_beaten(speed):
    play = Play(STOP, speed=speed)
    world, [stop], wave = play.world, play.all("camera_stop"), play.all("wave_enemy")
    assert not any(world.has(enemy, Enemy) or world.has(enemy, Collider) for enemy in wave)
    assert play.hold(100, x=1) == [(stop, play.player)]
    assert all(world.has(enemy, Enemy) and world.has(enemy, Collider) for enemy in wave)
    for enemy, way, corner in zip(wave, (-1, 1), [(140, 20), (50, 70)], strict=True):
        play.hold(300, x=-way, y=way)
        assert (tuple(play[Position]), play[Camera]) == (corner, Camera(50, 20, 100, 60, stop))
        raised = play.hold(50, attack=True)
        assert raised[0] == (enemy, play.player)
    assert raised[1:] == [(stop, ecs.NO_ENTITY)]
    assert play[Camera].stop == ecs.NO_ENTITY
    assert (stop, play.player) not in play.hold(150, x=1)
    assert min(play[Position].x, play[Camera].x) > 140


def test_a_stop_without_a_wave_lets_go_at_once():
    play = Play('<camera-stop x="100" y="50"/>')
    assert [other for _, other in play.hold(201, x=1)] == [play.player, ecs.NO_ENTITY]
    assert play[Position].x == 210


def test_blows_reach_sideways_and_take_time():
    places = [(31, 45), (32, 45), (10, 55)]
    play = Play("".join(f'<enemy type="dummy" x="{x}" y="{y}"/>' for x, y in places))
    enemies = play.all("enemy")
    play.hold(25, attack=True)
    assert play.world.get_many(enemies, Fighter).health.tolist() == [1, 2, 2]
    assert play.hold(1, attack=True) == [(enemies[0], play.player)]
    assert (play.world.alive(enemies[0]), play.world.score) == (False, 2)


def test_an_enemy_kills_a_player_who_then_starts_again():
    play = Play('<enemy type="rat" x="200" y="10"/>')
    [rat] = play.all("enemy")
    play.hold(30, x=1)
    healths = []
    while not play[Progress].deaths and play.world.tick < 1000:
        healths.append(play[Fighter].health)
        raised = play.hold(1)
    assert [healths.count(health) for health in (2, 1, 0)] == [40, 40, 1]
    assert raised == [(play.player, ecs.NO_ENTITY)]
    assert (play[Position], play[Fighter].health) == (Position(10, 45), 3)
    assert play.world.get(rat, Position) == Position(200, 10)


def test_death_returns_the_player_to_the_last_checkpoint():
    second = '<checkpoint x="350" y="30"/><checkpoint x="500" y="60"/>'
    play = Play('<checkpoint x="100" y="5"/>', second)
    checkpoints = play.all("checkpoint")
    play.hold(400, x=1)
    play.hold(400, x=-1)
    play.set_health(play.player, 0)
    assert play.hold(1)[0] == (play.player, checkpoints[1])
    assert play[Position] == Position(350, 30)
    assert play[Progress] == Progress(Phase.PLAYING, 0, 1, checkpoints[1], deaths=1)


def test_of_checkpoints_reached_together_the_rightmost_counts():
    play = Play('<checkpoint x="15" y="5"/><checkpoint x="12" y="5"/>')
    assert play[Progress].checkpoint == play.all("checkpoint")[0]


def test_dying_is_no_way_past_a_wave():
    play = Play(STOP + '<checkpoint x="120" y="45"/>')
    world, [stop], wave = play.world, play.all("camera_stop"), play.all("wave_enemy")
    play.hold(200, x=1)
    play.set_health(wave[0], 0)
    play.set_health(wave[1], 1)
    play.hold(5)
    play.set_health(play.player, 0)
    play.hold(5)
    assert (play[Position], play[Camera].stop) == (Position(10, 45), ecs.NO_ENTITY)
    assert not world.has(wave[1], Enemy)
    assert play.hold(200, x=1) == [(stop, play.player)]
    assert [world.has(enemy, Enemy) for enemy in wave] == [False, True]
    assert world.get(wave[1], Fighter).health == 1


def test_a_dialogue_raises_one_event_that_leads_to_its_text():
    play = Play('<dialogue name="hi" x="50">Hello</dialogue>', '<dialogue name="on">Go</dialogue>')
    assert play.hold(31, x=1) == []
    [(dialogue, listener)] = play.hold(1, x=1)
    assert listener == play.player
    assert play.world.origin(dialogue).properties == {"name": "hi", "text": "Hello", "effect": None}
    assert play.hold(30, x=-1) + play.hold(60, x=1) == []
    assert play.hold(250, x=1)[0] == (play.all("dialogue")[1], play.player)


def test_beating_the_boss_wins_whoever_else_stands():
    play = Play('<enemy type="dummy" x="200" y="5"/>')
    play.hold(560, x=1)
    play.hold(25, attack=True)
    assert play.world.outcome == Outcome.RUNNING
    play.hold(25, attack=True)
    assert (play.world.outcome, play.world.first(Boss)) == (Outcome.WON, ecs.NO_ENTITY)


@pytest.mark.parametrize("speed", [40, 100, 730])
@pytest.mark.parametrize("gap_at", ["top", "bottom"])
def test_the_autopilot_and_enemies_walk_round_obstacles(speed, gap_at):
    fence = f'<obstacle image="a" x="100" y="{20 * (gap_at == "top")}" width="30" height="80"/>'
    piloted = Play(fence, speed=speed, autopilot=True)
    piloted.world.run(3000)
    assert piloted.world.outcome == Outcome.WON
    idle = Play(fence + '<enemy type="rat" x="200" y="45"/>')
    idle.hold(1500)
    assert idle[Progress].deaths


def test_the_autopilot_finishes_the_bundled_level():
    world = ecs.load("harbour")
    raised = [world.origin(event.entity).kind for event in signals(world, 10_000)]
    assert (world.outcome, world.digest()) == (Outcome.WON, HARBOUR_DIGEST)
    for kind in ("slide", "dialogue", "checkpoint", "enemy", "wave_enemy", "boss"):
        assert raised.count(kind) == world.level.kinds()[kind]
    for seed in range(1, 30):
        world = ecs.load("harbour", seed=seed)
        world.run(10_000)
        assert world.outcome == Outcome.WON


def test_the_autopilot_finishes_the_manuals_level():
    page = Path(__file__).parents[2] / "docs" / "side-scroller.md"
    text = page.read_text(encoding="utf-8").split("```xml")[1].split("```")[0]
    world = ecs.load(ScrollerDocument(text).to_level())
    world.run(10_000)
    assert world.outcome == Outcome.WON


def test_level_json_plays_the_same(tmp_path):
    loaders.convert("harbour", tmp_path / "harbour.json")
    world = ecs.load(tmp_path / "harbour.json")
    world.run(10_000)
    assert world.digest() == HARBOUR_DIGEST


@pytest.mark.slow
def test_plain_python_plays_the_same():
    program = "import ecs; world = ecs.load('harbour'); world.run(10_000); print(world.digest())"
    environment = {**os.environ, "NUMBA_DISABLE_JIT": "1"}
    digest = subprocess.check_output([sys.executable, "-c", program], env=environment, timeout=300)
    assert digest.decode().strip() == HARBOUR_DIGEST


@pytest.mark.parametrize("tick", [0, 60, 800, 1600])
def test_a_snapshot_holds_the_whole_game(tick):
    world, other = ecs.load("harbour"), ecs.load("harbour", seed=5)
    world.run(tick)
    other.run(10_000)
    other.restore(world.snapshot())
    other.run(10_000)
    assert other.digest() == HARBOUR_DIGEST


def test_a_host_that_gives_the_autopilots_input_gets_its_game():
    piloted, hosted = ecs.load("harbour"), ecs.load("harbour", autopilot=False)
    player = hosted.first(Progress)
    while piloted.tick < 10_000:
        before = piloted.get(player, Progress)
        if not piloted.run(1):
            break
        # The game has used up `advance` by now.
        turned = before.phase == Phase.CINEMATIC and piloted.get(player, Progress) != before
        hosted.set(player, piloted.get(player, Controls).replace(advance=turned))
        hosted.run(1)
    assert hosted.digest() == HARBOUR_DIGEST


def test_a_campaign_is_played_across_restarts(tmp_path):
    levels, saved, games = ["harbour", "wall"], tmp_path / "saved.txt", []
    Campaign(levels, saved).save()
    while not (campaign := Campaign(levels, saved).resume()).finished:
        world = ecs.load(campaign.level)
        world.run(100_000)
        games.append((world.level.game, world.outcome))
        campaign.advance()
    assert games == [("scroller", Outcome.WON), ("breakout", Outcome.WON)]


@pytest.mark.parametrize(
    ("kind", "changes", "words"),
    [
        ("player", {"kind": "statue"}, "one entity of the kind 'player', not 0"),
        ("enemy", {"kind": "boss"}, "one entity of the kind 'boss', not 4"),
        ("enemy", {"properties": {}}, "the property health must be an integer"),
        ("section", {"shape": None}, "its shape must be a box"),
        ("camera_stop", {"kind": "object"}, "there is no camera stop 0"),
    ],
)
def test_a_level_made_by_other_means_is_checked(kind, changes, words):
    level = loaders.load("harbour")
    entities = [dataclasses.replace(e, **changes) if e.kind == kind else e for e in level.entities]
    with pytest.raises(loaders.LevelError, match=words):
        ecs.load(dataclasses.replace(level, entities=entities))
