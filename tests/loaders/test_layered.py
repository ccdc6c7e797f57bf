import pytest

import loaders
from loaders import Box
from loaders.layered import Content, MapDocument, Table

TEXT = """\
2 3
---
1 1 1
1 1 1
---
0 3 1
8 0 0
---
"""


def text_of(*sections):
    """Join sections in which a slash stands for a line end."""
    return "".join(section.replace("/", "\n") + "\n---\n" for section in sections)


def load(text=TEXT, **options):
    return MapDocument(text, "map.detective").to_level(**options)


def stack(level, row, column):
    """The kind and solidity of what is in a cell, from the ground up."""
    here = [e for e in level.entities[1:] if (e.x, e.y) == (32 * column, 32 * row)]
    return [(entity.kind, entity.properties["solid"]) for entity in here]


def test_a_map_becomes_a_level_of_full_cells():
    level = load()
    assert (level.format, level.game, level.tick_ms) == ("layered", "layered", 100)
    assert (level.width, level.height, level.warnings) == (96, 64, ())
    assert level.metadata == {"cell": 32, "rows": 2, "columns": 3, "role": "detective"}
    assert {entity.shape for entity in level.entities[1:]} == {Box(32, 32)}
    assert level.entities[0].shape == Box(96, 64)
    ground = {"index": 1, "solid": False}
    content = {"section": 0, "depth": 0, "stops_player": False, "solid": False}
    assert [(e.kind, e.x, e.y, e.properties) for e in level.entities] == [
        ("grid", 0, 0, {"role": "detective", "sections": 1, "solid": False}),
        *[("ground", x, y, ground) for y in (0, 32) for x in (0, 32, 64)],
        ("player", 32, 0, content | {"index": 3, "solid": True, "velocity": [0, 0]}),
        ("wall", 64, 0, content | {"index": 1, "stops_player": True, "solid": True}),
        ("glove", 0, 32, content | {"index": 8}),
    ]
    assert str(level.entities[-2].location) == "map.detective:6:5"


def test_which_standard_contents_stop_the_player():
    level = load(text_of("1 15", "1 " * 15, " ".join(map(str, range(1, 16)))))
    passable = [e.properties["index"] for e in level.entities[16:] if not e.properties["solid"]]
    assert passable == [5, 6, 8, 13]


def test_padding_gets_labels_and_invisible_walls():
    level = load(text_of("3 4", "1 1 1/1", "3"))
    labels = {(e.y // 32, e.x // 32): e.properties.get("text") for e in level.entities[6:]}
    assert labels == {
        (0, 3): "A",
        (1, 1): None,
        (1, 2): None,
        (1, 3): "B",
        (2, 0): "0",
        (2, 1): "1",
        (2, 2): "2",
        (2, 3): None,
    }
    assert stack(level, 1, 1) == stack(level, 2, 3) == [("invisible_wall", True)]
    assert stack(level, 0, 3) == [("label", True)]
    assert level.warnings == ()


def test_row_letters_go_on_after_z():
    level = load(text_of("29 1", "0", "0"))
    assert [e.properties["text"] for e in level.entities[25:29]] == ["Y", "Z", "AA", "AB"]


def test_only_the_top_content_decides():
    level = load(text_of("1 3", "1 1 1", "3 1 8", "0 8 1"))
    assert stack(level, 0, 1) == [("ground", False), ("wall", False), ("glove", False)]
    assert stack(level, 0, 2) == [("ground", False), ("glove", False), ("wall", True)]
    assert [e.properties["depth"] for e in level.entities[-2:]] == [0, 1]


def test_empty_cells_get_a_barrier_for_each_layer():
    assert load(text_of("2 2", "1")).kinds() == {"grid": 1, "ground": 1}
    level = load(text_of("2 2", "1", "3 8", "0/8"))
    assert stack(level, 0, 1) == [("label", False), ("glove", False), ("label", True)]
    assert stack(level, 1, 0) == [("label", False), ("label", False), ("glove", False)]
    assert stack(level, 1, 1) == [("invisible_wall", False), ("invisible_wall", True)]


def test_the_first_player_at_the_bottom_of_a_stack_starts():
    level = load(text_of("2 2", "1 1/1 1", "8 0/3 0", "3 3/0 0"))
    assert stack(level, 0, 1)[1:] == [("player", True)]
    assert stack(level, 1, 0)[1:] == stack(level, 0, 0)[2:] == [("spare_player", False)]


@pytest.mark.parametrize(
    "text",
    [
        TEXT.replace(" ", "   "),
        TEXT.replace(" ", "\xa0"),
        TEXT.replace("\n---", "\n\n---"),
        TEXT.replace("---", "----- next layer -----"),
        TEXT.replace("8 0 0", "08"),
        TEXT.replace("8 0 0", "8 0 0 0\n0 0"),
    ],
)
def test_obvious_readings(text):
    level = load(text)
    assert (level, level.warnings) == (load(), ())


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (TEXT.removesuffix("---\n"), 6, "no --- closes it"),
        (TEXT + "drawn on Monday\n", 9, "is not read"),
        (TEXT.replace("2 3", "2 3\nthe hall"), 2, "not read"),
        (TEXT.replace("0 3 1", "0 3 1 4 word"), 6, "beyond the size"),
        (TEXT.replace("8 0 0", "8 0 0\n1 1 1\n1 1 1"), 8, "beyond the size"),
        (TEXT.replace("8 0 0\n---", "8 0 0\n1 1 ---"), 8, "numbers on a --- line"),
    ],
)
def test_text_that_the_size_or_separators_leave_out_is_reported(text, line, cause):
    level = load(text)
    [warning] = level.warnings
    assert level == load()
    assert (warning.location.line, cause in warning.message) == (line, True)
    assert MapDocument(text).to_text() == text


@pytest.mark.parametrize(
    ("sections", "line", "cause"),
    [
        (("1 1", "1", "0"), 1, "no player"),
        (("1 1", "1", "3", "1"), 5, "starts inside a solid wall"),
        (("2 2", "0 1/1 1", "word 3"), 6, "no ground"),
        (("2 2", "0 1/1 1", "/3 0"), 6, "counts as a row"),
    ],
)
def test_other_warnings(sections, line, cause):
    [warning] = load(text_of(*sections)).warnings
    assert (warning.location.line, cause in warning.message) == (line, True)


@pytest.mark.parametrize(
    ("text", "line", "column", "cause"),
    [
        ("", 1, 1, "no size"),
        ("2 3\n", 1, 1, "no ground section"),
        (text_of("2x3", "1"), 1, 1, "not a map size"),
        (text_of("0 3", "1"), 1, 1, "not a map size"),
        (text_of("2 3 4", "1"), 1, 1, "not a map size"),
        (text_of("999999999 999999999", "1"), 1, 1, "too many cells"),
        (text_of("500 500", "1", "3", "0", "0"), 1, 1, "too many entities"),
        pytest.param("1 1\n" + "---\n" * 1003, 1, 1, "too many content layers", id="layers"),
        pytest.param(text_of("1 1", "1 " * 500_000), 3, 999_995, "too many words", id="words"),
        (text_of("2 2", "1 2"), 3, 3, "unknown ground index 2"),
        (text_of("2 2", "1 1", "3 16"), 5, 3, "unknown content index 16"),
        (text_of("2 2", "1 1", "3 -1"), 5, 3, "unknown content index -1"),
        (text_of("2 2", "1 one"), 3, 3, "'one' is not an index"),
        (text_of("2 2", "1,1"), 3, 1, "spaces between"),
        (text_of("2 2", "1 1234567890"), 3, 3, "9 digits"),
        (text_of("2 2", "1 1/\u2014/3 0"), 4, 1, "--- after a layer"),
        (text_of("2 3", "1\t\t1"), 3, 2, "two tabs"),
        (text_of("2 2", "1 1//1 1"), 4, 1, "blank line"),
        (text_of("2 2", "1 1/1 1", "/3 0"), 6, 1, "blank line"),
    ],
)
def test_faults_have_a_place_and_a_remedy(refusal, text, line, column, cause):
    error = refusal(load, text)
    assert (error.line, error.column) == (line, column)
    assert cause in str(error)
    assert error.remedy


def test_the_table_can_be_replaced(refusal):
    contents = {**Table().contents, 40: Content("statue", stops_player=True)}
    table = Table(ground={2: "ice"}, contents=contents)
    level = load(text_of("1 2", "2 2", "3 40"), table=table)
    assert stack(level, 0, 1) == [("ice", False), ("statue", True)]
    assert "Table" in refusal(load, table=contents).remedy
    with pytest.raises(ValueError, match="index 0"):
        Table(ground={0: "water"})
    with pytest.raises(TypeError, match="Content"):
        Table(contents={1: "wall"})


def test_a_folder_loads_by_role(tmp_path, refusal):
    (tmp_path / "map.detective").write_text(TEXT)
    assert loaders.load(tmp_path) == load()
    assert "no map.ghost" in refusal(loaders.load, tmp_path, role="ghost").message
    (tmp_path / "Map.Ghost").write_text(TEXT.replace("8", "9"))
    level = loaders.load(tmp_path, role="ghost")
    assert (level.metadata["role"], level.kinds()["goal"]) == ("ghost", 1)
    assert loaders.read(tmp_path, role="ghost").to_level() == level


def test_wrong_roles_are_refused(refusal):
    assert "did you mean 'ghost'?" in str(refusal(loaders.load, "cellar", role="gost"))
    assert "is for the detective" in refusal(load, role="ghost").message


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_edits_change_only_their_own_cells(line_end):
    before = "2 3\n--- floor\n1  1 1 7\n---\n0 3 \n---\nnotes\n"
    after = "3 3\n--- floor\n1  0 1 7\n0\n0 1\n---\n0 3 14 \n---\n8\n---\nnotes\n"
    document = MapDocument(before.replace("\n", line_end))
    document.resize(3, 3)
    document.set_ground(0, 1, 0)
    document.set_ground(2, 1, 1)
    document.set_content(0, 2, 14)
    document.add_layer()
    document.set_content(0, 0, 8, layer=1)
    assert document.to_text() == after.replace("\n", line_end)
    assert (document.rows, document.columns, document.layers) == (3, 3, 2)
    assert (document.ground(2, 1), document.ground(2, 2), document.content(0, 2)) == (1, 0, 14)


def test_a_layer_can_follow_an_unclosed_one():
    document = MapDocument("1 1\n---\n1")
    document.add_layer()
    document.set_content(0, 0, 3)
    assert document.to_text() == text_of("1 1", "1", "3")


@pytest.mark.parametrize(("row", "column", "layer"), [(2, 0, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1)])
def test_cells_outside_the_map_raise(row, column, layer):
    with pytest.raises(IndexError):
        MapDocument(TEXT).set_content(row, column, 1, layer)
    with pytest.raises(IndexError):
        MapDocument(TEXT).content(row, column, layer)
