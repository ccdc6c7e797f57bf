"""Keys, time, rewinding and recording, and then the window around them."""

import dataclasses
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import ecs
import loaders
from ecs import Position, Velocity
from ecs.cli import main
from ecs.games import breakout, layered, scroller, tanks, tiled
from ecs.play import ControlScheme, _controls, _timelines, controls, play, watch
from ecs.play._loop import GameLoop
from ecs.play._timelines import Live, Recorded, Session
from ecs.render import to_array
from ecs.replay import Replay
from ecs.scenes import crowd


class Ship(ecs.Component):
    pass


class Seat:
    """A loop under a clock that the test moves."""

    def __init__(self, timeline):
        self.now = 0
        self.loop = GameLoop(timeline, clock=lambda: self.now)
        self.loop.update()

    @property
    def world(self):
        return self.loop.timeline.world

    def wait(self, milliseconds, frame_ms=20):
        for _ in range(milliseconds // frame_ms):
            self.now += frame_ms
            self.loop.update()

    def hold(self, key, milliseconds):
        self.loop.press(key)
        self.wait(milliseconds)
        self.loop.release(key)

    def tap(self, *keys):
        for key in keys:
            self.hold(key, 0)


def session_of(source, game=None, record=None, **options):
    return Session(source=lambda: loaders.load(source, **options), game=game, record=record)


def seat_at(source, **options):
    return Seat(Live(session_of(source, **options).start))


@pytest.mark.parametrize("frame_ms", [1, 7, 35, 700])
@pytest.mark.parametrize(("name", "ticks"), [("pinball", 210), ("hills", 131), ("cellar", 21)])
def test_speed_is_real_time_at_any_frame_rate(name, ticks, frame_ms):
    seat = seat_at(name)
    seat.wait(2100, frame_ms)
    assert seat.world.tick == ticks


def test_a_stall_and_a_slow_world_are_not_made_up_for(monkeypatch):
    seat = seat_at("pinball")
    seat.wait(3_600_000, 3_600_000)
    assert seat.world.tick == 200
    step = seat.loop.timeline.step

    def slow_step(*arguments):
        seat.now += 100
        step(*arguments)

    monkeypatch.setattr(seat.loop.timeline, "step", slow_step)
    seat.wait(1000, 1000)
    assert seat.world.tick == 203


def test_pause_and_single_steps():
    seat = seat_at("pinball")
    seat.wait(100)
    seat.loop.press("p")
    seat.hold("p", 500)  # A key that repeats must not undo itself.
    assert (seat.world.tick, seat.loop.notice) == (10, "Paused")
    seat.tap(".", ".")
    digest = seat.world.digest()
    seat.tap(".", ",")
    assert (seat.world.tick, seat.world.digest()) == (12, digest)
    seat.tap("p")
    seat.wait(100)
    assert seat.world.tick == 22


def test_rewinding_goes_back_through_what_was_played():
    seat = seat_at("wall")
    start = seat.world.digest()
    seat.hold("left", 200)
    earlier = seat.world.digest()
    seat.hold("right", 400)
    seat.hold("backspace", 200)
    assert (seat.world.tick, seat.world.digest()) == (20, earlier)
    seat.hold("backspace", 5000)
    assert seat.world.digest() == start
    seat.wait(100)
    assert seat.world.tick == 10


def test_a_lost_game_can_be_rewound_as_far_as_memory_allows(monkeypatch):
    monkeypatch.setattr(_timelines, "_MOST_SNAPSHOTS", 10)
    seat = seat_at("wall")
    seat.hold("left", 30_000)
    assert seat.loop.notice.startswith("Lost")
    end = seat.world.tick
    seat.hold("backspace", 2000)
    assert seat.world.outcome == ecs.Outcome.RUNNING
    assert end - seat.world.tick in (19, 20)


def test_reloading_reads_the_file_and_survives_a_broken_one(tmp_path):
    file = Path(shutil.copy(loaders.load("pinball").location.file, tmp_path))
    text, seat = file.read_text(), seat_at(file)
    seat.wait(100)
    file.write_text(text[:60])
    seat.tap("r")
    seat.wait(100)
    assert seat.loop.notice.startswith(f"{file}:")
    assert seat.world.tick == 10
    file.write_text(text.replace('"width": 240,\n', '"width": 300,\n'))
    seat.tap("r")
    seat.wait(60)
    assert (seat.world.width, seat.world.tick, seat.loop.notice) == (300, 4, "")


def test_debug_keeps_recent_events():
    seat = seat_at("pinball")
    seat.tap("tab")
    seat.wait(4360)
    assert {406 <= event.tick <= 436 for event in seat.loop.timeline.events} == {True}


def test_breakout_keys():
    seat = seat_at("wall")
    paddle = seat.world.first(breakout.Paddle)
    seat.hold("left", 200)
    seat.wait(100)
    assert seat.world.get(paddle, Position).x == 130 - 80
    seat.tap("d")
    seat.wait(100)
    assert seat.world.get(paddle, Position).x == 130 - 80 + 4


def test_layered_keys_lose_no_tap_and_pile_up_no_repeats():
    seat = seat_at("cellar")
    detective, ghost = seat.world.query(layered.Player)
    x, y = seat.world.get(ghost, Position)
    seat.tap("s", "s", "right")
    seat.wait(300)
    assert seat.world.get(detective, Position) == (32, 64)
    assert seat.world.get(ghost, Position) == (x + 32, y)
    for _ in range(5):
        seat.loop.press("right")
    seat.loop.release("right")
    seat.wait(1000)
    assert seat.world.get(ghost, Position) == (x + 64, y)
    alone = seat_at("cellar", role="detective")
    alone.tap("s", "down")
    alone.wait(200)
    assert alone.world.get(alone.world.first(layered.Player), Position) == (32, 64)


def test_scroller_keys():
    seat = seat_at("harbour")
    player = seat.world.first(scroller.Progress)
    seat.wait(20)
    seat.hold("space", 500)
    assert seat.world.get(player, scroller.Progress)[:2] == (scroller.Phase.CINEMATIC, 1)
    seat.hold("return", 20)
    seat.hold("right", 200)
    seat.hold("space", 40)
    assert seat.world.get(player, Position) == (24 + 30, 110)
    assert seat.world.get(player, scroller.Fighter).swing == 4


@pytest.mark.parametrize(("name", "key", "sign"), [("hills", "space", -1), ("courtyard", "s", 1)])
def test_tiled_keys(name, key, sign):
    seat = seat_at(name)
    player = seat.world.first(tiled.Player)
    x, y = seat.world.get(player, Position)
    seat.hold("right", 100)
    seat.hold(key, 100)
    assert np.sign(np.subtract(seat.world.get(player, Position), (x, y))).tolist() == [1, sign]
    assert ("jump" in seat.loop.timeline.help) == (key == "space")


def test_the_player_drives_one_tank_and_the_rest_drive_themselves():
    seat = seat_at("arena")
    world = seat.world
    mine, *others = world.query(tanks.Tank)
    seat.wait(200)
    assert world.get(mine, Velocity) == (0, 0)
    assert (world.get_many(others, tanks.Controls).drive == 100).all()
    assert seat.loop.timeline.followed == mine
    seat.loop.press("up")
    seat.loop.press("left")
    seat.hold("space", 40)
    assert world.get(mine, tanks.Controls) == (100, -100, True)


def test_a_game_declares_its_own_controls(monkeypatch):
    monkeypatch.setattr(_controls, "_registered", [])

    @controls(Ship, help="Fly")
    def fly(world, ship, keys):
        world.set(ship, Velocity(100 * keys.x, 100 * keys.y))

    game = ecs.Game(components=lambda entity: [Ship()] if entity.kind == "ball" else [])
    seat = seat_at("wall", game=game)
    seat.hold("w", 100)
    assert seat.world.get(seat.world.first(Ship), Position) == (155, 346)
    assert seat.loop.timeline.help == "Fly"
    with pytest.raises(TypeError, match="component classes"):
        controls(fly)


def test_a_game_without_controls_runs_under_its_autopilot():
    game = ecs.Game(autopilot=[ecs.every(1)(lambda world: world.add_score(1))])
    seat = seat_at("pinball", game=game)
    seat.wait(100)
    assert seat.world.score == 10


@pytest.mark.parametrize("name", ["wall", "arena", "cellar", "harbour", "hills", "courtyard"])
def test_a_recording_plays_back_what_was_kept(name, tmp_path):
    session = session_of(name, record=tmp_path / "run.replay")
    seat = Seat(Live(session.start))
    for key in ("space", "space", "left", "backspace", "right", "down", "right"):
        seat.hold(key, 100 if key == "backspace" else 200)
    digest = seat.world.digest()
    seat.tap("r")
    seat.wait(220)
    session.close()
    replay = Replay(tmp_path / "run.replay")
    replay.verify()
    assert Replay(tmp_path / "run-2.replay").last_tick == 200 // seat.world.tick_ms
    viewer = Seat(Recorded(replay, None))
    viewer.wait(2000)
    assert viewer.world.digest() == digest
    assert viewer.loop.notice.startswith("The end")
    viewer.tap(",")
    assert viewer.world.tick == replay.last_tick - 1
    viewer.tap("r")
    assert viewer.world.tick == 0


@pytest.fixture
def window(monkeypatch, tmp_path):
    """Give it a function or a key for each frame. It keeps what each frame showed."""
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.chdir(tmp_path)
    pygame = pytest.importorskip("pygame")

    def script(*steps):
        def flip():
            shown.append(pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1))
            step = next(remaining, lambda: pygame.event.post(pygame.event.Event(pygame.QUIT)))
            for kind in () if callable(step) else (pygame.KEYDOWN, pygame.KEYUP):
                pygame.event.post(pygame.event.Event(kind, key=pygame.key.key_code(step)))
            if callable(step):
                step()

        shown, remaining = [], iter(steps)
        monkeypatch.setattr(pygame.display, "flip", flip)
        return shown

    return script


def test_the_window_shows_the_world_and_takes_keys(window):
    shown = window("p", "s", ".", "s", ".", "escape", "r")
    world = play("cellar", record="run.replay")
    assert (world.tick, world.get(world.first(layered.Player), Position)) == (2, (32, 64))
    picture = to_array(world)
    assert np.array_equal(shown[-1][: len(picture)], picture)
    window("p", ",")
    assert watch(Replay("run.replay"), 2).tick == 1


def test_the_picture_fits_a_resized_window(window):
    pygame = pytest.importorskip("pygame")
    shown = window("p", lambda: pygame.display.set_mode((700, 300)), "x", "x")
    play("pinball")
    walls = np.argwhere((shown[-1] == (0x3D, 0x4A, 0x61)).all(axis=2))
    height, width = np.ptp(walls, axis=0) + 1
    assert 200 < height < 300
    assert width == round(height * 240 / 360)


def test_the_commands_record_and_watch(window):
    def centitick(line):
        return CliRunner().invoke(main, line.split(), catch_exceptions=False)

    window(*"x" * 1000)
    played = centitick("play wall --autopilot --seed 4 --size 400x400 --ticks 9 --record a.replay")
    world = ecs.load("wall", seed=4, size=(400, 400))
    world.run(9)
    assert world.digest() in played.stdout
    assert world.digest() in centitick("replay a.replay").stdout
    shown = window()
    assert centitick("replay a.replay --watch --tick 9").exit_code == 0
    assert centitick("replay a.replay --watch --json").exit_code == 2
    assert "absent" in centitick("play absent").stderr
    watched = shown[0]
    line = "render wall --seed 4 --size 400x400 --start 9 --ticks 0 --renderer window"
    shown = window("x", "escape")
    assert centitick(line).exit_code == 0
    assert np.array_equal(shown[0], watched[: len(shown[0])])


def test_without_a_screen_nothing_is_recorded(window, monkeypatch):
    pytest.importorskip("pygame").display.init()
    monkeypatch.delenv("SDL_VIDEODRIVER")
    with pytest.raises(RuntimeError, match="there is no screen"):
        play("wall", record="run.replay")
    assert not Path("run.replay").exists()


def test_without_pygame_the_command_names_the_extra():
    code = (
        "import sys; sys.modules['pygame'] = None; import ecs.cli; ecs.cli.main(['play', 'wall'])"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.returncode == 1
    assert "extra `window`" in result.stderr
    assert "Traceback" not in result.stderr


def test_a_game_carries_its_controls():
    def fly(world, ship, keys):
        world.set(ship, Velocity(100 * keys.x, 100 * keys.y))

    schemes = [ControlScheme([Ship, tanks.Tank], fly, "Unfit"), ControlScheme([Ship], fly, "Fly")]
    game = ecs.Game(
        components=lambda entity: [Ship()] if entity.kind == "ball" else [], controls=schemes
    )
    seat = seat_at("wall", game=game)
    seat.hold("w", 100)
    assert seat.world.get(seat.world.first(Ship), Position) == (155, 346)
    assert seat.loop.timeline.help == "Fly"
    with pytest.raises(TypeError, match="ControlSchemes, not <function"):
        seat_at("wall", game=dataclasses.replace(game, controls=[fly]))
    with pytest.raises(TypeError, match="component classes"):
        ControlScheme(Ship, fly)


def test_a_game_that_is_built_on_a_shipped_one_has_its_controls():
    level = dataclasses.replace(loaders.load("wall"), game="sandbox")
    game = dataclasses.replace(breakout.GAME, controls=())
    assert Live(Session(source=lambda: level, game=game).start).help == "Left, Right: steer"


def test_a_world_is_played_from_where_it_stands(window):
    world = ecs.load("cellar", autopilot=False)
    world.run(7)
    window("p", "s", ".", "s", ".", "escape")
    assert play(world) is world
    assert (world.tick, world.get(world.first(layered.Player), Position)) == (9, (32, 64))


def test_a_world_restarts_where_it_began_and_each_attempt_is_recorded(tmp_path):
    world = ecs.load("wall", autopilot=False)
    world.run(7)
    digest, session = world.digest(), Session(source=world, record=tmp_path / "run.replay")
    seat = Seat(Live(session.start))
    seat.hold("left", 200)
    seat.tap("r")
    assert world.digest() == digest
    session.close()
    replay = Replay(tmp_path / "run.replay")
    replay.verify()
    assert (replay.first_tick, replay.last_tick) == (7, 27)


@pytest.mark.parametrize("make", [lambda: ecs.load("wall", seed=2), lambda: crowd(20)])
def test_a_world_under_its_autopilot_or_without_a_level_plays_itself(window, make):
    window(*"a" * 1000)
    twin = make()
    twin.run(5)
    assert play(make(), ticks=5).digest() == twin.digest()


def test_a_world_takes_no_options_for_loading():
    with pytest.raises(TypeError, match=r"give seed, size to ecs\.load"):
        play(ecs.load("wall"), seed=3, size=(400, 400))
