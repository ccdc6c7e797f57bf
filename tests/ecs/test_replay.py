"""Recording and playing back."""

import copy
import inspect
import pickle
import random
import runpy
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import ecs
import loaders
from ecs import Collider, Position, Response, Velocity
from ecs.games import breakout, layered, scroller, tanks, tiled
from ecs.replay import Recorder, Replay, ReplayError, _format, _recorder, find_divergence

ROLLBACK = Path(__file__).parents[2] / "examples" / "rollback.py"


class Charge(ecs.Component):
    volts: int
    live: bool = True


@ecs.on_act(Charge)
def drain(world, entity):
    world.set(entity, Charge(world.get(entity, Charge).volts - 1))


@ecs.on_act(Charge)
def drain_faster_later(world, entity):
    world.set(entity, Charge(world.get(entity, Charge).volts - 1 - (world.tick >= 70)))


@ecs.every(5)
def fail(world):
    world.despawn(12345)


DRAINING = ecs.Game(systems=[drain])
EDITED = ecs.Game(systems=[drain_faster_later])
BALL = ecs.MAX_ENTITIES + 2


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.replay"


def court(*systems):
    world = ecs.World(100, 100, seed=3, systems=systems)
    world.spawn_many(Position([-5, 100], 0), Collider(5, 100))
    world.spawn(Position(10, 10), Velocity(130, 0), Collider(4, 4, Response.BOUNCE), Charge(500))
    return world


def record(world, path, ticks, inputs=None, **options):
    with Recorder(world, path, **options) as recorder:
        for tick, component in (inputs or {}).items():
            recorder.run(tick - recorder.tick)
            recorder.set(BALL, component)
        recorder.run(ticks - recorder.tick)


def assert_plays(replay, digests):
    replay.verify()
    assert (replay.first_tick, replay.last_tick) == (min(digests), max(digests))
    playback = replay.play()
    played = {playback.tick: playback.world.digest()}
    while playback.run():
        played[playback.tick] = playback.world.digest()
    assert played == digests
    for tick in random.Random(0).sample(sorted(digests), min(len(digests), 4)):
        playback.seek(tick)
        assert replay.seek(tick).digest() == playback.world.digest() == digests[tick]


def kinds_in(path):
    lines = b"".join(list(_format.read_blocks(path))[1:]).decode().splitlines()
    return [line.split()[1] for line in lines]


WITHOUT_AUTOPILOT = "sandbox", "trail", "forage", "tag"


def press(world, chance):
    x, y, button = chance.randint(-1, 1), chance.randint(-1, 1), chance.random() < 0.5
    if world.level.game == "breakout":
        breakout.steer(world, world.first(breakout.Paddle), x)
    elif world.level.game in WITHOUT_AUTOPILOT:
        world.set(world.first(Velocity), Velocity(100 * x, 100 * y))
    else:
        controls = {
            "layered": layered.Input(chance.choice(list(layered.Key))),
            "scroller": scroller.Controls(x, y, button, True),
            "tanks": tanks.Controls(100 * x, 100 * y, button),
        }.get(world.level.game, tiled.Controls(x, y, button))
        world.set(world.first(type(controls)), controls)


@pytest.mark.parametrize("autopilot", [True, False])
@pytest.mark.parametrize("name", loaders.bundled())
def test_every_game_plays_back_tick_for_tick(name, autopilot, path):
    world, chance = ecs.load(name, seed=5, autopilot=autopilot), random.Random(1)
    digests = {0: world.digest()}
    with Recorder(world, path, seed=5, keyframe_ticks=16) as recorder:
        for _ in range(40):
            if not autopilot:
                press(recorder, chance)
            recorder.run()
            digests[world.tick] = world.digest()
    replay = Replay(path)
    assert (replay.level, replay.game, replay.seed) == (world.level, world.level.game, 5)
    assert replay.autopilot == (autopilot and replay.game not in WITHOUT_AUTOPILOT)
    assert (replay.keyframes, replay.complete, replay.warnings) == ((0, 16, 32, 40), True, [])
    assert "state" not in kinds_in(path)
    assert_plays(replay, digests)


def test_a_game_other_than_the_levels_is_worked_out(path):
    record(ecs.load("hills", game="topdown"), path, 5)
    assert Replay(path).game == "topdown"
    with pytest.raises(ValueError, match="does not run the systems"):
        Recorder(ecs.load("hills"), path, game="topdown")


WRITES = {
    "add_score": lambda world: world.add_score(np.int32(-3)),
    "despawn": lambda world: world.despawn(world.query()[0]),
    "finish": lambda world: world.finish(ecs.Outcome.LOST),
    "randint": lambda world: world.randint(1, 6),
    "remove": lambda world: world.remove(BALL, Charge),
    "set": lambda world: world.set(BALL, Collider(3, 3, one_way=True), Charge(-(2**63), False)),
    "set_many": lambda world: world.set_many([BALL, BALL - 1], Charge([7, 8], [True, False])),
    "spawn": lambda world: world.spawn(Position(50, 9), Collider(2, 9), ecs.Transient(3)),
    "spawn_many": lambda world: world.spawn_many(Position(range(40), 50), Charge(1), count=40),
    "transfer": lambda world: world.transfer(BALL, court()),
}


@pytest.mark.parametrize("name", WRITES)
def test_each_write_is_an_input(name, path):
    world, plain = court(), court()
    with Recorder(world, path) as recorder:
        results = [(each.run(3), WRITES[name](each), each.run(2)) for each in (recorder, plain)]
    np.testing.assert_equal(*results)
    inputs = set(kinds_in(path)) - {"keyframe", "digest", "end"}
    assert inputs == {name.replace("transfer", "despawn")}
    replay = Replay(path)
    replay.verify()
    assert replay.play().run(9) == plain.tick
    assert replay.seek(replay.last_tick).digest() == plain.digest() == world.digest()


def test_a_recorder_takes_the_arguments_that_a_world_does():
    for name in WRITES.keys() | {"run", "restore", "snapshot"}:
        assert inspect.signature(getattr(Recorder, name)) == inspect.signature(
            getattr(ecs.World, name)
        )


def test_a_refused_write_is_not_recorded(path):
    with Recorder(court(), path) as recorder:
        with pytest.raises(ecs.DeadEntityError):
            recorder.set(12345, Charge(1))
        recorder.run(3)
    assert kinds_in(path) == ["keyframe", "digest", "keyframe", "end"]


def build_on_a_bypass(world, recorder):
    recorder.add_score(1)
    recorder.set(world.spawn(Position(1, 1)), Velocity(50, 50))
    recorder.add_score(1)


def transfer_in(world, recorder):
    other = court()
    other.run(1)
    other.transfer(BALL, recorder)


def add_a_ramp(world, recorder):
    recorder.spawn(
        Position(20, 5), recorder.collider_for(loaders.Polygon([(0, 9), (9, 0), (9, 9)]))
    )


@pytest.mark.parametrize(
    "write",
    [
        lambda world, recorder: world.set(BALL, Velocity(0, 70)),
        lambda world, recorder: world.randint(0, 9),
        build_on_a_bypass,
        transfer_in,
        add_a_ramp,
    ],
)
def test_any_other_write_is_stored_as_the_whole_state(write, path):
    world = court()
    digests = {0: world.digest()}
    with Recorder(world, path) as recorder:
        for tick in range(1, 12):
            if tick == 4:
                write(world, recorder)
            recorder.run()
            digests[tick] = world.digest()
    assert kinds_in(path).count("state") == 1
    assert_plays(Replay(path), digests)


def test_running_past_the_recorder_is_an_error(path):
    world = court()
    recorder = Recorder(world, path)
    recorder.run(70)
    world.run(5)
    for call in (recorder.run, recorder.close):
        with pytest.raises(ReplayError, match="from tick 70 to 75 unrecorded"):
            call()
    replay = Replay(path)
    replay.verify()
    assert not replay.complete
    assert 64 <= replay.last_tick <= 70


@pytest.mark.parametrize("seed", range(6))
def test_only_the_final_history_is_played_back(seed, path):
    """Snapshots are the recorder's or the world's, from before or after a tick's inputs."""
    world, chance = court(), random.Random(seed)
    digests, saved = {0: world.digest()}, [world.snapshot()]
    with Recorder(world, path, keyframe_ticks=7) as recorder:
        for _ in range(150):
            match chance.choice(["run"] * 4 + ["write", "write", "save", "save", "back"]):
                case "run":
                    recorder.run()
                    digests[world.tick] = world.digest()
                case "write":
                    recorder.set(BALL, Velocity(recorder.randint(-300, 300), 0))
                case "save":
                    saved.append(chance.choice([recorder, recorder, world]).snapshot())
                case "back":
                    del saved[max(len(saved) - chance.randrange(3), 1) :]
                    recorder.restore(saved[-1])
    digests = {tick: digests[tick] for tick in range(world.tick)} | {world.tick: world.digest()}
    assert "rewind" in kinds_in(path)
    assert_plays(Replay(path), digests)


def test_a_snapshot_of_an_abandoned_history_is_stored_whole(path):
    digests = {}
    with Recorder(court(), path) as recorder:
        digests[0], start = recorder.digest(), recorder.snapshot()
        recorder.add_score(5)
        recorder.run()
        abandoned = recorder.snapshot()
        recorder.restore(start)
        recorder.add_score(6)
        recorder.run()
        digests[1] = recorder.digest()
        recorder.restore(abandoned)
        recorder.run()
        digests[2] = recorder.digest()
    assert Replay(path).seek(2).score == 5
    assert_plays(Replay(path), digests)


def test_ctrl_c_leaves_a_whole_replay(path, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    world = court()
    monkeypatch.setattr(_recorder.Journal, "check_if_due", interrupt)
    with pytest.raises(KeyboardInterrupt):
        record(world, path, 100)
    replay = Replay(path)
    replay.verify()
    assert (replay.complete, replay.seek(64).digest()) == (True, world.digest())


def test_a_recording_starts_anywhere_and_goes_back_no_further(path):
    world = court()
    early = world.snapshot()
    world.run(30)
    with Recorder(world, path) as recorder:
        start = recorder.snapshot()
        recorder.run(5)
        late = recorder.snapshot()
        recorder.restore(start)
        for snapshot in (early, late):
            with pytest.raises(ReplayError, match="ticks 30 to 30, but not to"):
                recorder.restore(snapshot)
    assert_plays(Replay(path), {30: world.digest()})
    with pytest.raises(ReplayError, match="has ticks 30 to 30, not 29"):
        Replay(path).seek(29)


def test_events_are_kept_across_checks(path):
    plain = court()
    plain.run(200, keep_events=True)
    with Recorder(court(), path) as recorder:
        recorder.run(200, keep_events=True)
        assert recorder.events() == plain.events()
        assert len({event.tick // 64 for event in plain.events()}) > 1


def test_copies_are_not_recorded_and_a_closed_recorder_only_reads(path):
    with Recorder(court(), path) as recorder:
        for twin in (recorder.clone(), copy.copy(recorder), copy.deepcopy(recorder)):
            twin.run(5)
        assert pickle.loads(pickle.dumps(recorder.snapshot())).tick == 0
        with pytest.raises(TypeError, match="clone"):
            pickle.dumps(recorder)
    assert Replay(path).last_tick == recorder.snapshot().tick == 0
    with pytest.raises(ReplayError, match="has ended"):
        recorder.add_score(1)


def test_a_failing_system_leaves_a_whole_replay(path):
    with pytest.raises(ecs.DeadEntityError):
        record(court(fail), path, 10)
    replay = Replay(path, game=ecs.Game(systems=[fail]))
    replay.verify()
    assert (replay.last_tick, replay.complete) == (4, True)


@pytest.mark.parametrize("autopilot", [True, False])
def test_a_users_game_must_be_given_again(autopilot, path):
    game = ecs.Game(
        components=lambda entity: [Charge(99)], systems=[drain], autopilot=[drain_faster_later]
    )
    world = ecs.load("pinball", game=game, autopilot=autopilot)
    record(world, path, 20)
    with pytest.raises(ReplayError, match=r"'drain'.*--game module:object or game="):
        Replay(path)
    replay = Replay(path, game=game)
    replay.verify()
    assert replay.seek(19).get(world.first(Velocity), Charge).volts == 99 - 19 * (1 + autopilot)


def test_a_registered_game_is_found_by_name(path, monkeypatch):
    monkeypatch.setitem(ecs._core.game._registered, "draining", DRAINING)
    record(court(drain), path, 5)
    assert Replay(path).game == "draining"
    assert Replay(path).seek(4).get(BALL, Charge).volts == 496


def test_a_long_run_has_few_checks(path):
    journal = _recorder.Journal(path, b"\n", court(), None)
    journal.close()

    def count(following):
        tick = checks = 0
        while (tick := following(tick)) <= 10**6:
            checks += 1
        return checks

    assert 150 < count(lambda tick: journal.next_check(tick, 100)) < 220
    assert 50 < count(lambda tick: journal._next_keyframe(tick, 100)) < 70
    assert count(lambda tick: journal._next_keyframe(tick, 100_000)) > 240


def test_a_slow_run_is_flushed_by_the_clock(path, monkeypatch):
    monkeypatch.setattr(_recorder, "_FLUSH_SECONDS", -1)
    with Recorder(court(), path) as recorder:
        recorder.run(3)
        assert Replay(path).last_tick == 3


KILLED = """
import os, signal, sys, ecs, ecs.replay
recorder = ecs.replay.Recorder(ecs.load("pinball"), sys.argv[1])
recorder.run(200)
os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
def test_a_killed_run_plays_up_to_its_last_whole_block(path):
    assert subprocess.run([sys.executable, "-c", KILLED, path]).returncode == -signal.SIGKILL
    replay, world = Replay(path), ecs.load("pinball")
    assert replay.last_tick in (192, 200)
    assert "cut short" in replay.warnings[0]
    replay.verify()
    world.run(replay.last_tick)
    assert replay.seek(replay.last_tick).digest() == world.digest()


def named(found):
    return found.tick, found.entity, found.field, found.values


def test_two_worlds_are_compared_tick_by_tick():
    first, second = court(drain), court(drain_faster_later)
    assert find_divergence(first, second, 69) is None
    found = find_divergence(first, second, 500)
    assert named(found) == (70, BALL, "Charge.volts", (430, 429))
    assert str(found) == (
        f"the runs part at tick 70: Charge.volts of entity {BALL} (slot 2) is 430 against 429"
    )
    assert first.tick == second.tick == 0


@pytest.mark.parametrize(
    ("change", "entity", "field"),
    [
        (lambda world: world.remove(BALL, Charge), BALL, "Charge"),
        (lambda world: world.despawn(BALL), BALL, "alive"),
        (lambda world: world.spawn_many(count=50), BALL + 1, "alive"),
        (lambda world: world.set(BALL, ecs.Acceleration(0, 0)), BALL, "Acceleration"),
        (lambda world: world.set(BALL, world.get(BALL, Position)), BALL, "remainder.x"),
        (
            lambda world: world.set(BALL - 1, Collider(5, 100, sensor=True)),
            BALL - 1,
            "Collider.sensor",
        ),
        (lambda world: world.set_many([BALL, BALL - 2], Position(0, 0)), BALL - 2, "Position.x"),
        (lambda world: world.add_score(2), ecs.NO_ENTITY, "score"),
        (lambda world: world.randint(0, 1), ecs.NO_ENTITY, "random"),
        (lambda world: world.finish(ecs.Outcome.WON), ecs.NO_ENTITY, "outcome"),
        (lambda world: world.run(), ecs.NO_ENTITY, "tick"),
        (
            lambda world: world.collider_for(loaders.Polygon([(0, 0), (3, 3)])),
            ecs.NO_ENTITY,
            "geometry",
        ),
    ],
)
def test_each_kind_of_difference_is_named(change, entity, field):
    first = court()
    first.run()
    second = first.clone()
    change(second)
    for found in (find_divergence(first, second), find_divergence(second, first)):
        assert (found.entity, found.field) == (entity, field)
        assert found.values[0] != found.values[1]


def test_two_files_part_at_an_input_even_if_they_meet_again(tmp_path):
    record(court(), tmp_path / "a", 200, {77: Charge(1), 78: Charge(500)})
    record(court(), tmp_path / "b", 150)
    record(court(), tmp_path / "c", 77)
    a, b, c = (Replay(tmp_path / name) for name in "abc")
    assert a.seek(150).digest() == b.seek(150).digest()
    assert named(a.find_divergence(b)) == (77, BALL, "Charge.volts", (1, 500))
    assert a.find_divergence(c) is a.find_divergence(a) is c.find_divergence(b) is None


def test_two_files_of_different_games_part_between_checks(tmp_path):
    record(court(drain), tmp_path / "a", 100)
    record(court(drain_faster_later), tmp_path / "b", 100)
    found = Replay(tmp_path / "a", game=DRAINING).find_divergence(
        Replay(tmp_path / "b", game=EDITED)
    )
    assert named(found) == (70, BALL, "Charge.volts", (430, 429))


@pytest.mark.parametrize("against_a_file", [False, True])
@pytest.mark.parametrize(("gap", "ticks"), [(1, (70, 70, 70)), (None, (65, 128, 140))])
def test_a_changed_game_is_found_out_by_the_checks(gap, ticks, against_a_file, path, monkeypatch):
    monkeypatch.setattr(_recorder, "_FLUSH_SECONDS", float("inf"))
    record(court(drain), path, 140, keyframe_ticks=gap)
    other = None
    if against_a_file:
        record(court(drain_faster_later), path.with_stem("b"), 140, keyframe_ticks=gap)
        other = Replay(path.with_stem("b"), game=EDITED)
    found = Replay(path, game=EDITED).find_divergence(other)
    assert (found.earliest, found.tick, found.values_tick) == ticks
    assert (found.entity, found.field) == (BALL, "Charge.volts")
    assert found.values == (500 - ticks[2], 569 - 2 * ticks[2])


def test_files_that_do_not_verify_agree_only_where_their_digests_do(tmp_path, monkeypatch):
    monkeypatch.setattr(_recorder, "_FLUSH_SECONDS", float("inf"))
    for name, (ticks, volts) in {"a": (90, 1), "b": (90, 2), "c": (100, 1)}.items():
        record(court(drain), tmp_path / name, ticks, {90: Charge(volts)})
    a, b, c = (Replay(tmp_path / name, game=EDITED) for name in "abc")
    assert a.find_divergence(a) is None
    assert named(a.find_divergence(b)) == (90, BALL, "Charge.volts", (1, 2))
    with pytest.raises(ReplayError, match="from tick 65 on"):
        a.find_divergence(c)


def test_a_changed_game_fails_to_verify_and_to_seek(path):
    record(court(drain), path, 140)
    replay = Replay(path, game=EDITED)
    with pytest.raises(ReplayError, match=r"run.replay: .*Charge.volts"):
        replay.verify()
    with pytest.raises(ReplayError, match="not as it was recorded"):
        replay.seek(130)
    with pytest.raises(ReplayError, match="in system fail at tick 5"):
        Replay(path, game=ecs.Game(systems=[fail])).verify()


def test_a_stored_state_hides_no_divergence(path):
    world = court(drain)
    with Recorder(world, path) as recorder:
        recorder.run(80)
        world.add_score(1)
    found = Replay(path, game=EDITED).find_divergence()
    assert (found.tick, found.field) == (80, "digest")


def test_earlier_rules_seek_by_keyframes_and_say_why_they_differ(path, monkeypatch):
    world = court(drain)
    record(world, path, 200, keyframe_ticks=100)
    why = f"recorded under rules version {ecs.RULES_VERSION}, and this release has"
    monkeypatch.setattr(ecs, "RULES_VERSION", ecs.RULES_VERSION + 1)
    replay = Replay(path, game=EDITED)
    assert why in replay.warnings[0]
    assert replay.seek(200).digest() == world.digest()
    assert replay.seek(130).get(BALL, Charge).volts == 400 - 2 * 30
    with pytest.raises(ReplayError, match=why):
        replay.verify()


def test_two_peers_roll_back_to_the_same_digest(capsys):
    runpy.run_path(str(ROLLBACK), run_name="__main__")
    first, second, without_delay = map(str.split, capsys.readouterr().out.splitlines())
    assert first[2] == second[2] == without_delay[2]
    assert min(int(first[4]), int(second[4])) > 10


@pytest.mark.slow
def test_a_peers_rollbacks_are_recorded_without_states(path):
    example = runpy.run_path(str(ROLLBACK))
    new_court, peer = example["new_court"], example["Peer"]
    with Recorder(new_court(), path) as recorder:
        peers = [peer(recorder), peer(new_court())]
        example["play"](peers)
    kinds = kinds_in(path)
    assert (kinds.count("rewind"), kinds.count("state")) == (peers[0].rollbacks, 0)
    replay = Replay(path)
    replay.verify()
    assert replay.seek(replay.last_tick).digest() == peers[1].world.digest()
