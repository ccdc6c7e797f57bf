import shutil
from dataclasses import replace

import pytest

import loaders
from loaders import Box, Entity
from loaders.layered import Content, MapDocument, Table, link

NARROW = "3 1\n---\n1\n1\n1\n---\n3\n0\n9\n---\n"
WIDE = "1 2\n---\n1 1\n---\n8 3\n---\n"
# Padding, a content on a label, a second player, stacks, and an empty layer on top.
STACKED = "3 4\n---\n1 1 1\n1 0 1\n---\n3 1 0 8\n3\n---\n0 8 5\n---\n---\n"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "map.detective").write_text(NARROW)
    (tmp_path / "map.ghost").write_text(WIDE)
    return tmp_path


def test_a_folder_loads_as_the_linked_pair(folder):
    level = loaders.load(folder)
    assert (level.width, level.height, level.warnings) == (160, 96, ())
    assert level.metadata == {"cell": 32, "rows": 3, "columns": 2, "role": "both"}
    assert [(e.kind, e.x, e.y) for e in level.entities if e.kind != "ground"] == [
        ("grid", 0, 0),
        ("player", 0, 0),
        ("goal", 0, 64),
        ("grid", 96, 0),
        ("glove", 96, 0),
        ("player", 128, 0),
    ]
    assert str(level.entities[-1].location) == f"{folder / 'map.ghost'}:5:3"
    assert level == link(MapDocument(NARROW), MapDocument(WIDE))


@pytest.mark.parametrize(("role", "text"), [("detective", NARROW), ("ghost", WIDE)])
def test_a_role_or_a_file_name_picks_one_map(folder, role, text):
    alone = MapDocument(text).to_level(role=role)
    assert loaders.load(folder, role=role) == loaders.load(folder / f"map.{role}") == alone


@pytest.mark.parametrize(("kept", "lost"), [("detective", "ghost"), ("ghost", "detective")])
def test_a_folder_with_one_map_says_so(folder, kept, lost):
    (folder / f"map.{lost}").rename(folder / f"map.{lost}.txt")
    level = loaders.load(folder)
    assert level == loaders.load(folder, role=kept)
    assert [f"no map.{lost}" in warning.message for warning in level.warnings] == [True]


def test_the_second_map_has_its_own_messages(folder, refusal):
    (folder / "map.ghost").write_text(WIDE.replace("8 3", "8 40"))
    error = refusal(loaders.load, folder)
    assert (error.file, error.line) == (str(folder / "map.ghost"), 5)
    level = loaders.load(folder, table=Table(contents={**Table().contents, 40: Content("cat")}))
    assert [warning.location.file for warning in level.warnings] == [error.file]
    assert "no option 'size'" in refusal(loaders.load, folder, size=(1, 1)).message


def test_maps_are_linked_only_in_their_own_roles(folder, refusal):
    ghost = loaders.read(folder, role="ghost")
    assert "is for the ghost" in refusal(link, ghost, ghost).message


def test_the_limit_on_entities_holds_for_the_pair(refusal):
    large = MapDocument("500 500\n---\n1\n---\n3\n---\n")
    assert "too many entities in the two maps" in refusal(link, large, large).message


def test_documents_are_equal_by_their_cells():
    document = MapDocument(WIDE)
    assert document == MapDocument(" 1 2\r\n----\r\n1 01 0\r\n---\r\n8\t3\r\n")
    for old, new in [("1 2", "2 2"), ("1 1", "0 1"), ("8 3", "3 8"), ("3\n", "3\n---\n")]:
        assert document != MapDocument(WIDE.replace(old, new))


@pytest.mark.parametrize("text", [NARROW, WIDE, STACKED, "2 2\n---\n---\n"])
def test_a_document_saves_to_text_and_to_json_and_loads_back_equal(tmp_path, text):
    document = MapDocument(text)
    document.set_ground(0, 0, 1)
    document.save(tmp_path / "a.ghost")
    document.save(tmp_path / "a.json")
    assert loaders.read(tmp_path / "a.ghost") == document
    assert MapDocument.from_level(loaders.load(tmp_path / "a.json")) == document


def test_real_maps_load_back_equal(corpus, tmp_path):
    files = sorted(corpus.glob("layered/*/map.*"))
    assert files
    for file in files:
        document = loaders.read(file)
        document.save(tmp_path / "map.json")
        MapDocument.from_level(loaders.load(tmp_path / "map.json")).save(tmp_path / file.name)
        assert loaders.read(tmp_path / file.name) == document, file
        assert MapDocument.from_level(loaders.load(file.parent), role=file.suffix[1:]) == document


def test_json_of_another_table_needs_that_table(tmp_path, refusal):
    table, document = Table(ground={2: "ice"}), MapDocument("1 1\n---\n2\n---\n3\n---\n")
    document.save(tmp_path / "ice.json", table=table)
    level = loaders.load(tmp_path / "ice.json")
    assert MapDocument.from_level(level, table=table) == document
    error = refusal(MapDocument.from_level, level)
    assert (error.file, error.message) == (str(tmp_path / "ice.json"), "unknown ground index 2")


def test_a_pair_converts_to_json_and_back_by_the_targets_names(folder, tmp_path):
    level = loaders.convert(folder, tmp_path / "pair.json")
    assert loaders.load(tmp_path / "pair.json") == level == loaders.load(folder)
    for source in (folder, tmp_path / "pair.json"):
        shutil.rmtree(tmp_path / "copy", ignore_errors=True)
        (tmp_path / "copy").mkdir()
        for name in ("map.detective", "map.ghost"):
            loaders.convert(source, tmp_path / "copy" / name)
        assert loaders.load(tmp_path / "copy") == level


@pytest.mark.parametrize(
    ("number", "changes"),
    [
        (0, {"shape": None}),
        (0, {"shape": Box(70, 32)}),
        (0, {"shape": Box(10**8, 10**8)}),
        (0, {"properties": {"role": "ghost", "sections": "one"}}),
        (3, {"kind": "goal"}),
        (3, {"x": 5}),
        (3, {"y": -32}),
        (3, {"properties": {}}),
        (3, {"properties": {"index": [8], "section": 7}}),
    ],
)
def test_edits_that_no_map_can_hold_are_refused(refusal, number, changes):
    level = MapDocument(WIDE).to_level()
    entities = list(level.entities)
    entities[number] = replace(entities[number], **changes)
    error = refusal(MapDocument.from_level, replace(level, entities=entities))
    assert error.location == entities[number].location
    assert error.remedy


def test_a_level_without_the_map_is_refused(refusal):
    level = MapDocument(WIDE).to_level()
    assert "no grid" in refusal(MapDocument.from_level, loaders.load("pinball")).message
    assert "no map for the role" in refusal(MapDocument.from_level, level, role="ghost").message
    for entities in [
        (*level.entities, Entity("cat", 0, 0)),
        (Entity("cat", 0, 0), *level.entities),
    ]:
        assert "'cat'" in refusal(MapDocument.from_level, replace(level, entities=entities)).message
