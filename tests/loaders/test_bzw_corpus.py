"""Real maps and edge cases, against what BZFlag's server read from them."""

import csv
import difflib
import json
import math
import re
from collections import Counter
from contextlib import contextmanager

import numpy as np
import pytest

import loaders
from loaders import bzw
from tests.loaders import bzw_server as server
from tests.loaders.bzw_samples import corners, objects, shaped, to_world

# The server keeps these as arcs and cones, and a box or pyramid in mesh form as a mesh.
SERVER_KINDS = {"meshbox": "arc", "meshpyr": "cone"}
# Half a pixel on each axis, or the one pixel that a thin solid keeps, at 10 pixels a unit.
NEAR = 0.15
# Edge cases that the server refuses and we load, with what they then hold.
LENIENT = {
    "bom": {"box": 1},  # A byte-order mark is not part of the first word.
    "unknown_obj": {"box": 1},  # An unknown block is kept, with a warning.
}
# Edge cases where we warn at other lines than the server.
WARNED_LINES = {
    "bom_comment": set(),
    "missing_end_mid": {1},  # At the block that is dropped, not after the next one.
    "header_last": {3},  # The server is silent about these.
    "nodef": {1},
    "setrecurse": {4},
    "mesh": {9, 13},
}


@pytest.fixture(scope="module")
def folder(corpus):
    return corpus / "bzw"


@pytest.fixture(scope="module")
def documents(folder):
    found = {path.stem: loaders.read(path) for path in sorted(folder.glob("*.bzw"))}
    assert len(found) >= 30
    return found


@pytest.fixture(scope="module")
def answers(folder):
    found = {path.stem: json.loads(path.read_text()) for path in folder.glob("server/*.json")}
    assert len(found) >= 25
    return found


@contextmanager
def named(name):
    try:
        yield
    except BaseException as error:
        error.add_note(f"in {name}")
        raise


def solid_counts(kinds):
    counts = Counter()
    for kind, count in kinds.items():
        kind = SERVER_KINDS.get(kind, kind)
        counts["plain" if kind in ("box", "pyramid", "mesh") else kind] += count
    return +counts


def edges(level, entities):
    segments = []
    for entity in entities:
        points = [to_world(level, point) for point in corners(entity)]
        segments += zip(points, [*points[1:], points[0]], strict=True)
    return np.array(segments).reshape(-1, 2, 2)


def assert_same_solids(level, placed):
    height = level.metadata["height"]
    theirs = [
        (kind, server.outline(kind, item, matrix, height))
        for kind, item, matrix, flags in placed
        if kind not in ("teleporter", "sphere", "tetra") and flags != 3
    ]
    solids = [each for each in objects(level) if each.kind not in ("teleporter", "sphere", "tetra")]
    expected = np.concatenate([np.empty((0, 2, 2)), *(segments for _, segments in theirs)])
    found = edges(level, [shape for solid in solids for shape in shaped(solid)])
    assert bool(len(expected)) == bool(len(found))
    if len(found):
        assert server.farthest(expected, found) < NEAR
        # The twin has only the outer wall of an arc or a cone.
        simple = [solid for solid in solids if solid.kind not in ("arc", "cone")]
        found = edges(level, [shape for solid in simple for shape in shaped(solid)])
        assert server.farthest(found, expected) < NEAR


def assert_same_teleporters(level, placed, links):
    ours = [entity.properties for entity in objects(level, "teleporter")]
    theirs = {item["name"]: (item, m) for kind, item, m, _ in placed if kind == "teleporter"}
    assert sorted(each["name"] for each in ours) == sorted(theirs)
    exits = server.exits(theirs, links)
    for each in ours:
        item, matrix = theirs[each["name"]]
        position, size, angle = server.upright(item, matrix)
        assert to_world(level, each["center"]) == pytest.approx(position[:2], abs=0.051)
        facing = [65536 * math.cos(angle), -65536 * math.sin(angle)]
        assert each["facing"] == pytest.approx(facing, abs=1)
        assert each["half_depth"] == pytest.approx(10 * size[0], abs=0.51)
        assert each["half_width"] == pytest.approx(10 * (size[1] + item["border"]), abs=0.51)
        for side, targets in each["links"].items():
            names = {f"{ours[index]['name']}:{face}" for index, face in targets}
            assert names == exits[f"{each['name']}:{side}"]


def assert_same_pad(level, entity, position, size, angle):
    pad = [to_world(level, corner) for corner in entity.properties["pad"]]
    assert np.abs(pad - server.rectangle(position, np.abs(size), angle)).max() < 0.051


def assert_same_markers(level, placed, data):
    bases = [
        (item["team"], *server.upright(item, m)) for kind, item, m, _ in placed if kind == "base"
    ]
    ours = sorted(objects(level, "base"), key=lambda base: base.properties["team"])
    for base, (team, *frame) in zip(ours, sorted(bases, key=lambda base: base[0]), strict=True):
        assert base.properties["team"] == team
        assert_same_pad(level, base, *frame)
    for zone, item in zip(objects(level, "zone"), data["zones"], strict=True):
        assert zone.properties["teams"] == item["team"]
        assert zone.properties["elevation"] == round(10 * item["pos"][2])
        assert_same_pad(level, zone, item["pos"], item["size"], item["rad"])
    for weapon, item in zip(objects(level, "weapon"), data["weapons"], strict=True):
        facing = [65536 * math.cos(item["rad"]), -65536 * math.sin(item["rad"])]
        assert to_world(level, (weapon.x, weapon.y)) == pytest.approx(item["pos"][:2], abs=0.051)
        assert weapon.properties["facing"] == pytest.approx(facing, abs=1)
        assert weapon.properties["first_delay"] == round(100 * item["initdelay"])
        assert weapon.properties["delays"] == [round(100 * delay) for delay in item["delay"]]


def assert_agrees(document, data, heights):
    placed, walls = server.placed(data), data["world"]["wall"]
    level = document.to_level()
    kinds = Counter(level.kinds())
    assert kinds.pop("wall", 0) == len(walls)
    assert all(level.width == level.height == 20 * wall["half"] for wall in walls)
    del kinds["zone"], kinds["weapon"]
    assert solid_counts(kinds) == solid_counts(Counter(kind for kind, *_ in placed))
    assert_same_teleporters(level, placed, data["links"])
    assert_same_markers(level, placed, data)
    for height in heights:
        assert_same_solids(document.to_level(height=height), placed)


def test_every_map_saves_byte_for_byte_and_survives_json(documents, tmp_path):
    for name, document in documents.items():
        document.save(tmp_path / "copy.bzw")
        assert (tmp_path / "copy.bzw").read_bytes() == document.path.read_bytes(), name
        level = document.to_level()
        loaders.save(level, tmp_path / "level.json")
        assert loaders.load(tmp_path / "level.json") == level, name


def test_counts_and_first_problems_are_the_servers(folder, documents):
    with (folder / "expected.tsv").open(newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert len(rows) == len(documents)
    for row in rows:
        document = documents[row["file"].removesuffix(".bzw")]
        level, problem = document.to_level(), row["first_problem"]
        if row["accepted"] == "no":
            # The server stops at the end of a plug-in's block, which we keep.
            assert "unknown block" in level.warnings[0].message
            continue
        expected = {kind: int(row[f"expanded_{kind}"]) for kind in server.KINDS}
        expected |= {"wall": 4, "zone": int(row["zones"]), "weapon": int(row["weapons"])}
        assert solid_counts(level.kinds()) == solid_counts(expected), row["file"]
        assert level.width == 20 * float(row["half_size"])
        assert sum(entry.header == "link" for entry in document.entries) == int(row["links"])
        # A link to nothing is also worth a warning, though the server gives none.
        lines = [each.location.line for each in level.warnings if "link" not in each.message]
        assert lines[:1] == [int(line) for line in re.findall(r"line (\d+)", problem)], row["file"]


def test_positions_sizes_angles_and_links_are_the_servers(documents, answers):
    for name, data in answers.items():
        with named(name):
            assert_agrees(documents[name], data, heights=(1.57, 28.37))


def test_edge_cases(folder, tmp_path):
    cases = json.loads((folder / "edge-cases.json").read_text())
    assert len(cases) == 47
    path = tmp_path / "case.bzw"
    for name, case in cases.items():
        with named(name):
            path.write_bytes(case["text"].encode("latin-1"))
            if name in LENIENT:
                assert loaders.load(path).kinds() == {"wall": 4, **LENIENT[name]}
            elif case["exit"]:
                with pytest.raises(loaders.LevelError):
                    loaders.load(path)
            else:
                document = loaders.read(path)
                lines = {int(line) for line in re.findall(r"line (\d+)", str(case["messages"]))}
                warned = {warning.location.line for warning in document.to_level().warnings}
                if name == "huge":
                    # The server's box is 3.4e38 wide. Ours is cut off, with a second warning.
                    assert document.entries[0].scale == tuple(
                        pytest.approx(each) for each in case["world"]["world"]["box"][0]["size"]
                    )
                    assert warned == {1, 2}
                    continue
                assert warned == WARNED_LINES.get(name, lines)
                assert_agrees(document, case["world"], heights=(0.37, 1.57, 3.3, -1.3, -5.3))


@pytest.mark.parametrize(
    ("edit", "key"),
    [
        (bzw.SetPosition(1.25, 2, 3), "pos"),
        (bzw.MovePosition(1, 2, 3), "pos"),
        (bzw.SetSpin(0, 0, 33), "rot"),
        (bzw.ChangeSpin(0, 0, 33), "rot"),
        (bzw.SetScale(1.25, 2, 3), "size"),
        (bzw.MultiplyScale(2, 3, 4), "size"),
        (bzw.ReplaceTransforms([bzw.Shear(1, 0, 0)]), "shear"),
    ],
)
def test_an_edit_changes_only_its_own_line(documents, edit, key):
    edited = 0
    for original in documents.values():
        before = original.to_text()
        if len(before) > 100_000:
            continue
        document = bzw.WorldDocument(before)
        for entry in [each for each in document.entries if each.header == "box"][-1:]:
            first, stale = entry.location.line - 1, len(entry.transforms)
            entry.update(edit)
            old, new = before.splitlines(True), document.to_text().splitlines(True)
            assert old[:first] == new[:first]
            changes = [line for line in difflib.ndiff(old[first:], new[first:]) if line[0] in "+-"]
            added = [line.split()[1] for line in changes if line[0] == "+"]
            assert [word[: len(key)] for word in added] == [key]
            assert len(changes) <= 2 + stale
            edited += 1
    assert edited > 20
