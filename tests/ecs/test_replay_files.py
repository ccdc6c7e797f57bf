"""A replay's bytes: damaged, cut short, newer, too large and made up."""

import contextlib
import json
import os
import random
import re
import struct
import sys
import zlib

import pytest

import ecs
from ecs import Position, Velocity
from ecs.replay import Recorder, Replay, ReplayError, _format

START = b"CENTIRPL" + struct.pack("<I", 2)


def packed(texts, claims=None):
    """Write blocks as the manual describes them, without the product's code."""
    data, seal = START, 0
    for text in texts:
        stream = zlib.compress(text)
        sizes = claims or (len(text), text.count(b"\n"))
        head = struct.pack("<IIII", len(stream), *sizes, zlib.crc32(stream))
        seal = zlib.crc32(head, seal)
        data += head + struct.pack("<I", seal) + stream
    return data


def blocks_of(data):
    offset = len(START)
    while offset < len(data):
        end = offset + 20 + struct.unpack_from("<I", data, offset)[0]
        yield end, zlib.decompress(data[offset + 20 : end])
        offset = end


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    path = tmp_path_factory.mktemp("replay") / "good.replay"
    with Recorder(ecs.load("pinball"), path, seed=0, settings={}, keyframe_ticks=4) as recorder:
        for _ in range(3):
            entity, saved = recorder.spawn(Position(5, 5), Velocity(9, 9)), recorder.snapshot()
            recorder.run(2)
            recorder.restore(saved)
            recorder.set_many(recorder.spawn_many(count=2), Position([1, 2], 3))
            recorder.add_score(recorder.randint(1, 6))
            recorder.remove(entity, Velocity)
            recorder.run(4)
            recorder.despawn(entity)
    return path.read_bytes()


@pytest.fixture
def texts(data):
    return [text for _, text in blocks_of(data)]


@pytest.fixture
def opened(tmp_path):
    def open_bytes(data):
        (tmp_path / "bad.replay").write_bytes(data)
        return Replay(tmp_path / "bad.replay")

    return open_bytes


def refused(cause):
    return pytest.raises(ReplayError, match=rf"bad\.replay: .*{cause}")


def with_header(texts, **changes):
    header, level = texts[0].split(b"\n", 1)
    return packed([json.dumps(json.loads(header) | changes).encode() + b"\n" + level, *texts[1:]])


def test_the_bytes_are_as_documented(data, texts):
    assert packed(texts) == data
    assert list(json.loads(texts[0].split(b"\n")[0])) == [
        *("rules", "game", "systems", "autopilot", "seed", "settings")
    ]
    assert texts[2].startswith(b'0 spawn [{"Position(x, y)":[5,5]},{"Velocity(x, y)":[9,9]}]\n')


def test_a_file_cut_anywhere_plays_its_whole_blocks(data, opened):
    blocks, whole = list(blocks_of(data)), opened(data)
    for size in [end + offset for end, _ in blocks for offset in (-40, -1, 0, 1, 19, 20)][:-4]:
        kept = b"".join(text for end, text in blocks if end <= size)
        checks = re.findall(rb"^(\d+) (?:digest|keyframe)", kept, re.M)
        if not checks:
            with refused("cut short before its first keyframe"):
                opened(data[:size])
            continue
        replay = opened(data[:size])
        assert (replay.last_tick, replay.complete) == (int(checks[-1]), False)
        replay.verify()
        assert replay.find_divergence(whole) is None


def test_no_changed_bit_goes_unnoticed(data, opened):
    chance = random.Random(0)
    heads = [len(START), *(end for end, _ in blocks_of(data))][:-1]
    places = [*range(len(START)), *(head + offset for head in heads for offset in range(20))]
    for place in places + chance.sample(range(len(data)), 100):
        changed = bytearray(data)
        changed[place] ^= 1 << chance.randrange(8)
        with refused("(damaged|not a replay|format version)"):
            opened(changed)


def test_a_lost_block_is_noticed_and_the_remedy_works(data, opened):
    ends = [end for end, _ in blocks_of(data)]
    with refused(f"block at byte {ends[2]:,} has a wrong checksum; cut the file there"):
        opened(data[: ends[2]] + data[ends[3] :])
    opened(data[: ends[2]]).verify()


def test_newer_versions_are_refused_by_name(data, texts, opened):
    with refused("format version 3, and this release reads up to 2; upgrade"):
        opened(b"CENTIRPL" + struct.pack("<I", 3) + b"anything")
    with refused(f"rules version {ecs.RULES_VERSION + 1}, and this release has"):
        opened(with_header(texts, rules=ecs.RULES_VERSION + 1, unheard_of=1))
    with refused("Level JSON version 99"):
        opened(packed([re.sub(rb'"version": \d+', b'"version": 99', texts[0]), *texts[1:]]))


def test_a_file_never_causes_an_import(texts, opened, tmp_path, monkeypatch):
    (tmp_path / "lurking.py").write_text("import ecs\nGAME = ecs.Game()\n")
    monkeypatch.syspath_prepend(tmp_path)
    with refused("'lurking:GAME' that is not registered.*--game"):
        opened(with_header(texts, game="lurking:GAME"))
    assert "lurking" not in sys.modules


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"0 clone []", "known kind"),
        (b"-1 digest 0", "not a tick"),
        (b"99999999999999999999 digest 0", "malformed"),
        (b"9 digest 0", "before that of the one before"),
        (b"0 rewind 0", "not there"),
        (b"0 end ", "after the end"),
        (b"0 state AAAA", "not a snapshot"),
        (b"0 set {}", "not a list"),
        (b"0 add_score [1.5]", "malformed"),
        (b"0 spawn_many []", "other arguments"),
        (b'0 spawn [{"Unheard(x)":[1]}]', r"Unheard\(x\); declare or import"),
        (b'0 spawn [{"Position(x, y)":[1]}]', "number of values"),
        (b"0 spawn " + b"[" * 50_000, "malformed"),
        (b"0 spawn [" + b"1," * 100_000 + b"1]", "over 100,000 values"),
        (b"0 despawn [12345]", "the runs part"),
    ],
    ids=lambda value: str(value[:30]),
)
def test_a_bad_entry_is_named(line, cause, texts, opened):
    with refused(cause):
        opened(packed([*texts[:2], line + b"\n", *texts[2:]])).verify()


@pytest.mark.parametrize(
    ("claims", "count", "cause"),
    [
        ((129 << 20, 1), 1, "134,217,728 bytes of text in a block"),
        ((128 << 20, 1), 5, "536,870,912 bytes of text"),
        ((1, 1_000_001), 5, "5,000,000 lines"),
    ],
)
def test_limits_are_checked_before_anything_is_inflated(claims, count, cause, opened):
    # Inflating would show these claims to be false, and give another message.
    with refused(f"at most {cause}"):
        opened(packed([b"\n"] * count, claims))


def test_a_block_inflates_no_further_than_it_claims(opened):
    with refused("stated size"):
        opened(packed([b"\n" * 10**6], (5, 5)))


def test_a_huge_file_is_refused_unread(tmp_path):
    (tmp_path / "bad.replay").write_bytes(START)
    os.truncate(tmp_path / "bad.replay", (512 << 20) + 1)
    with refused("at most 536,870,912 bytes"):
        Replay(tmp_path / "bad.replay")


def test_a_recorder_stops_at_a_limit_with_a_file_that_plays(data, opened, tmp_path, monkeypatch):
    monkeypatch.setattr(_format, "MAX_BLOCKS", 4)
    path = tmp_path / "bad.replay"
    with (
        refused("at most 4 blocks"),
        Recorder(ecs.load("pinball"), path, keyframe_ticks=2) as world,
    ):
        world.run(100)
    Replay(path).verify()
    assert Replay(path).last_tick == 4
    with refused("at most 4 blocks"):
        opened(data)


def test_what_is_no_file_is_refused(tmp_path):
    path = tmp_path / "bad.replay"
    with refused("cannot read the file: No such file"):
        Replay(path)
    path.mkdir()
    with refused("cannot read the file: Not a regular file"):
        Replay(path)
    with refused("cannot write the file"):
        Recorder(ecs.World(9, 9), path)


def test_a_failed_start_leaves_the_old_file_whole(data, tmp_path, monkeypatch):
    def fill_the_disk(descriptor):
        raise OSError(28, "No space left on device")

    (tmp_path / "bad.replay").write_bytes(data)
    monkeypatch.setattr(os, "fsync", fill_the_disk)
    with refused("No space left"):
        Recorder(ecs.World(9, 9), tmp_path / "bad.replay")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [data]


WORDS = [b"0", b"1", b"-1", b"7", b"null", b"true", b"1.5", b"[]", b"{}", b'""', b'"AA=="', b"\xff"]
WORDS += [b"9" * 30, b'"AQAAAAAAAAA="', b'{"Velocity(x, y)":null}', b'{"Period(ticks)":[2]}']
WORDS += [b"set", b"set_many", b"spawn", b"spawn_many", b"remove", b"finish", b"state", b"rewind"]


def mutated(text, chance):
    lines = text.splitlines(keepends=True)
    index = chance.choice([0, chance.randrange(len(lines)), chance.randrange(len(lines))])
    if chance.random() < 0.2:
        lines[index : index + 1] = chance.choices(lines, k=chance.randrange(3))
    else:
        words = list(re.finditer(rb'"[^"]*"|\{[^{}]*\}|\w+|\S', lines[index]))
        start, end = chance.choice(words).span()
        lines[index] = lines[index][:start] + chance.choice(WORDS) + lines[index][end:]
    return b"".join(lines)


def test_whatever_passes_the_checksums_is_refused_or_plays(data, texts, opened):
    chance, whole, verified = random.Random(0), opened(data), 0
    for _ in range(200):
        changed = list(texts)
        index = chance.randrange(len(texts))
        changed[index] = mutated(texts[index], chance)
        with contextlib.suppress(ReplayError):
            replay = opened(packed(changed))
            with contextlib.suppress(ReplayError):
                replay.seek(chance.randint(0, 12))
            if replay.find_divergence(whole) is None:
                replay.verify()
                verified += 1
    assert 0 < verified < 100
