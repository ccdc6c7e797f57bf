"""Seeded odd worlds, read by us and by BZFlag's server. Debian has it as `bzflag-server`."""

import os
import random
import re

import pytest

import loaders
from tests.loaders import bzfs
from tests.loaders.bzw_samples import objects, shaped, world

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not bzfs.BZFS, reason="needs bzfs")]

ROUNDS = int(os.environ.get("CENTITICK_BZFS_ROUNDS", "150"))
INTEGERS = [
    *("0", "1", "3", "20", "21", "50", "-1", "-0", "+7", "007", "0x10", "2.9", "1e2", "12abc"),
    *("abc", "-j", "+r", "-ms", '"5"', '" 6"', '""', "4294967301", "99999999999", "9" * 25, "1,5"),
]
# The options that a world file may have, but for those that read a file or name a public server.
FLAGS = "-autoTeam -b -disableBots -g -h -handicap -j -noradar -noTeamKills -offa +r +s -s -sa -sb"
FLAGS += " -synctime -synclocation -t -timemanual -tk -tkannounce -rabbit"
WITH_A_VALUE = "-adminlagannounce -admsg -density -gndtex -jitterdrop -jitterwarn -lagannounce"
WITH_A_VALUE += " -lagdrop -lagwarn -maxidle -mps -mts -packetlossdrop -packetlosswarn -spamtime"
WITH_A_VALUE += " -spamwarn -speedtol -srvmsg -st -sw -tftimeout -time -tkkr -ws"
VARIABLES = [
    *("_boxBase", "_boxHeight", "_pyrBase", "_pyrHeight", "_baseSize", "_worldSize"),
    *("_teleportWidth", "_teleportBreadth", "_teleportHeight", "_tankHeight", "_muzzleHeight"),
]
OPERANDS = ["2", "3", ".5", "7.", "010", "_tankSpeed", "_worldSize", "_shotRange", "_flagHeight"]
UPRIGHT = ("box", "pyramid", "base", "teleporter")


def expression(generator, depth=2):
    if not depth or generator.random() < 0.3:
        return generator.choice(OPERANDS)
    left, right = (expression(generator, depth - 1) for _ in range(2))
    form = generator.choice(["{}{}{}", "{} {} {}", "({}{}{})", "-{}{}{}"])
    return form.format(left, generator.choice("+-*/"), right)


def option(generator):
    def value():
        return generator.choice(INTEGERS)

    return generator.choice(
        [
            generator.choice(FLAGS.split()),
            f"{generator.choice(WITH_A_VALUE.split())} {value()}",
            f"-a {value()} {value()}",
            f"-ms {value()}",
            f"-worldsize {value()}",
            f'-set {generator.choice(VARIABLES)} "{expression(generator)}"',
            generator.choice(["+r", '"+r"', "+s 5", "-rabbit killer", "-sl L 3", "-mp 4", "-f GM"]),
        ]
    )


def world_with_options(generator):
    gaps = [" ", "; ", "\t", " # -ms 9; "]
    words = [option(generator) for _ in range(generator.randint(1, 5))]
    size = generator.choice(["", "", "size 100", "size 0", "size -5", "size 33.5; flagHeight 4"])
    blocks = [f"world; {size}; end", *(f"{kind}; end" for kind in UPRIGHT)]
    lines = "".join(word + generator.choice(gaps) for word in words)
    return f"options; {lines}; end; {'; '.join(blocks)}"


def odd_object(generator):
    kind = generator.choice([*UPRIGHT, "teleporter", "arc", "cone", "sphere", "meshbox", "meshpyr"])

    def number(*usual):
        return generator.choice([*usual, 0, -usual[0]])

    # Beside a border, so small a height vanishes in the server's 32-bit floats.
    height = number(6, 9, 1e-8) if kind == "teleporter" else number(6, 9)
    keys = [f"size {number(4, 1.12)} {number(5, 1.12)} {height}", "pos 3 4 0"]
    keys += [f"rot {generator.choice([0, 30, 90])}", "ricochet"]
    if kind == "teleporter":
        keys += [f"border {number(1.12, 5)}", "horizontal", "name gate"]
    elif kind != "base":
        keys += [f"scale {number(1, 2)} {number(1, 2)} 1", "shift 1 0 0"]
    if kind not in UPRIGHT:
        keys += [f"divisions {generator.choice([-1, 0, 1, 2, 3, 8])}"]
        keys += [f"texsize {number(1, 2, 3, 4, 5, 6)} 1 1 1"]
    if kind in ("arc", "cone"):
        keys += [f"angle {generator.choice([0, 90, 180, 181, -360, 720])}"]
    if kind == "arc":
        keys += [f"ratio {number(0.5, 1, 2)}"]
    return "; ".join([kind, *(key for key in keys if generator.random() < 0.5), "end"])


def accepted(tmp_path, make):
    """Yield each world that the server accepts, as its source, its answer and our document."""
    generator, path, count = random.Random(1), tmp_path / "odd.bzw", 0
    for _ in range(ROUNDS):
        source = make(generator)
        path.write_text(world(source))
        if answer := bzfs.ask(path):
            count += 1
            yield source, answer, loaders.read(path)
    assert count > ROUNDS / 2


def test_option_lines(tmp_path):
    for source, answer, document in accepted(tmp_path, world_with_options):
        half_size = answer.objects["wall"][0]
        # A world beyond the limit in pixels loads at another scale.
        scale = min(max(1_000 / half_size, 0.001), 10_000)
        if not 1 <= half_size * scale <= 500_000:
            continue
        level = document.to_level(scale=scale)
        assert level.width == pytest.approx(2 * half_size * scale, abs=1), source
        assert level.metadata["ricochet"] == ("all shots ricochet" in answer.log), source
        assert_same_shots(level.metadata["max_shots"], answer.log, source)
        if not any("ignored" in warning.message for warning in level.warnings):
            assert_same_sizes(document, answer, source)


def assert_same_shots(ours, log, source):
    # The server prints the number only where it corrects it, and only the last -ms counts.
    said = re.findall(r"number of shots of (\d+)|not be able to shoot", log)
    if said and len(re.findall(r"(?<!# )-ms ", source)) == 1:
        assert ours == int(said[0] or 0), source


def assert_same_sizes(document, answer, source):
    for entry in document.entries:
        for item in answer.objects.get(entry.header, ()):
            sizes = [abs(side) for side in entry.scale]
            assert sizes == pytest.approx(item["size"], rel=1e-4, abs=1e-4), source


def test_degenerate_objects(tmp_path):
    for source, answer, document in accepted(tmp_path, odd_object):
        (entry,) = document.entries
        theirs = answer.objects.get(entry.header)
        levels = [document.to_level(height=height) for height in (-12, -7, -2, 0, 0.5, 10)]
        bodies = [body for level in levels for each in objects(level) for body in shaped(each)]
        if entry.header == "teleporter":
            assert len(objects(levels[0])) == len(theirs), source
            for ours, item in zip(objects(levels[0]), theirs, strict=True):
                half_width = max(10 * abs(item["size"][1] + item["border"]), 1)
                assert ours.properties["half_width"] == pytest.approx(half_width, abs=0.51), source
        elif theirs:
            assert len(objects(levels[0])) == 1, source
            bounces = bool(theirs[0]["bits"] & 8)
            assert all(body.properties.get("ricochet", False) == bounces for body in bodies), source
        elif abs(entry.scale[2]) > 1e-6:
            # The server counts a mesh, and then each of its faces.
            assert bool(bodies) == (answer.solids > 1), source


def test_a_dropped_teleporter_in_a_group(tmp_path):
    def grouped(generator):
        factors = " ".join(generator.choices(["0", "1", "1", "-2"], k=3))
        border = generator.choice([0, 1])
        return f"define d; teleporter; border {border}; end; enddef; group d; scale {factors}; end"

    for source, answer, document in accepted(tmp_path, grouped):
        assert len(objects(document.to_level())) == answer.solids, source
