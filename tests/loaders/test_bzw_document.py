import random

import pytest

import loaders
from loaders import Box, Entity, bzw
from loaders.bzw import Entry, Shift, Spin, WorldDocument, _entry, _keys
from tests.loaders.bzw_samples import objects, outlines, world

ODD = (
    b"# caf\xe9\r\n"
    b"BOX extra\r\n\tPOS   1 2 3#here\r\n\tglow 7\r\n\tsize 4 5 6  # keep\r\nEnd\r\n"
    b"\n"
    b"turret\n  position 10 20 0\n  range 30\nend\n"
    b"teleporter p\xf4rte\nend"
)
SAVED_FORMS = {
    "crcrlf": lambda data: data.replace(b"\n", b"\r\r\n"),
    "trailing comments": lambda data: data.replace(b"\n", b" # \xe9\n"),
}


@pytest.fixture
def odd(tmp_path):
    path = tmp_path / "odd.bzw"
    path.write_bytes(ODD)
    return loaders.read(path)


@pytest.fixture
def registry(monkeypatch):
    """Forget the types that a test registers."""
    types = dict(_keys.BLOCK_TYPES)
    monkeypatch.setattr(_entry, "_ENTRY_TYPES", {})
    yield
    _keys.BLOCK_TYPES.clear()
    _keys.BLOCK_TYPES.update(types)


def saved(document):
    document.save(document.path)
    return document.path.read_bytes()


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_ordinary_forms_load_the_same_and_save_byte_for_byte(tmp_path, form):
    data, path = SAVED_FORMS[form](loaders.read("arena").path.read_bytes()), tmp_path / "a.BZW"
    path.write_bytes(data)
    level = loaders.load(path)
    assert (level, level.warnings) == (loaders.load("arena"), ())
    assert saved(loaders.read(path)) == data


def test_an_odd_file_survives_and_its_level_can_be_stored(odd, tmp_path):
    assert [(entry.header, entry.location.line) for entry in odd.entries] == [
        *(("box", 2), ("turret", 8), ("teleporter", 12))
    ]
    assert saved(odd) == ODD
    level = loaders.convert(odd.path, tmp_path / "odd.json")
    assert [warning.location.line for warning in level.warnings] == [4, 8]
    assert objects(level, "teleporter")[0].properties["name"] == "p\\xf4rte"


def test_what_an_entry_tells(odd):
    box, turret, _ = odd.entries
    assert {"position", "size", "rotation", "x+", "matref"} < set(box.keys)
    assert (box.is_key("Rot"), box.is_key("glow")) == (True, False)
    assert (box.has_key("  pos 1"), box.has_key("glow 1"), box.has_key("")) == (True, False, False)
    assert (box.get("position"), box.get("rotation")) == ((1, 2, 3), None)
    assert (box.position, box.scale, box.spin) == ((1, 2, 3), (4, 5, 6), (0, 0, 0))
    assert box.unused_text == "\tglow 7\r\n"
    assert [str(warning.location)[-4:] for warning in box.warnings] == [":4:2"]
    assert (turret.keys, turret.unused_text) == ((), "  position 10 20 0\n  range 30\n")
    assert str(turret) == turret.to_text() == f"turret\n{turret.unused_text}end\n"


def test_checks_for_once_and_for_the_number_of_values():
    box = Entry(world("box; pos 1 2 3; POSITION 0 1; size 1 2 3 # 4; name; end"))
    assert [box.has_only_one(key) for key in ("size", "pos", "rot", "name")] == [1, 0, 0, 1]
    assert [box.has_values(key, 3) for key in ("size", "position", "rot")] == [1, 0, 0]
    assert box.has_values("name", 0)
    assert box.position == (0, 1, 3)


def test_the_keys_of_faces_belong_to_their_mesh():
    mesh = Entry(world("mesh; vertex 1 2 3; vertex 4 5 6; face; vertices 0 1 1; endface; end"))
    assert mesh.get_all("vertex") == [(1, 2, 3), (4, 5, 6)]
    assert (mesh.get("vertices"), "vertices" in mesh.keys) == ((0, 1, 1), True)
    mesh.set("passable")
    assert mesh.to_text().splitlines()[3:5] == ["passable", "face"]


@pytest.mark.parametrize(
    ("edit", "old", "new"),
    [
        (bzw.SetPosition(7, 8.5, -9), b"1 2 3", b"7 8.5 -9"),
        (bzw.MovePosition(0.1 + 0.2, 0, -3), b"1 2 3", b"1.3 2 0"),
        (bzw.SetScale(1, 1, 2), b"4 5 6", b"1 1 2"),
        (bzw.MultiplyScale(2, 1, 0.5), b"4 5 6", b"8 5 3"),
        (bzw.SetSpin(0, 0, 30), b"End", b"\trotation 30\r\nEnd"),
        (bzw.ChangeSpin(0, 0, -5), b"End", b"\trotation -5\r\nEnd"),
        (
            bzw.ReplaceTransforms([bzw.Scale(1, 2, 3), bzw.Xform("up")]),
            b"End",
            b"\tscale 1 2 3\r\n\txform up\r\nEnd",
        ),
        (bzw.SetPosition(1, 2, 3), b"", b""),
        ("box\nend", ODD[8 : ODD.index(b"\nturret")], b"box\r\nend\r\n"),
    ],
)
def test_an_edit_changes_only_its_own_bytes(odd, edit, old, new):
    odd.entries[0].update(edit)
    assert saved(odd) == ODD.replace(old, new)
    assert odd.to_level() == loaders.load(odd.path)
    assert odd.entries[2].location == loaders.read(odd.path).entries[2].location


@pytest.mark.parametrize(
    ("before", "edit", "after"),
    [
        (
            "box; pos 1 1 1; pos 2 2; end",
            bzw.MovePosition(1, 0, 0),
            "box; pos 1 1 1; pos 3 2 1; end",
        ),
        ("base; pos 1; 2 3; end", bzw.MovePosition(1, 0, 0), "base; pos 2 2 3; end"),
        ("box; size 1-2-3 old; end", bzw.MultiplyScale(2, 2, 2), "box; size 2 -4 -6 old; end"),
        (
            "sphere; size 1 1 1; radius 2; end",
            bzw.MultiplyScale(1, 2, 3),
            "sphere; size 1 1 1; size 2 4 6; end",
        ),
        ("box; rot 10; end", bzw.ChangeSpin(0, 0, 5), "box; rot 15; end"),
        ("box; spin 10 1 0 0; end", bzw.ChangeSpin(5, 0, 0), "box; spin 15 1 0 0; end"),
        (
            "box; shift 1.0 0 0 # a; name n; scale 2 2 2; spin 9. 0 0 1; shear 1 1 1; end",
            bzw.ReplaceTransforms(
                [Shift(0, 0, 1), Shift(1, 0, 0), Shift(2, 0, 0), Spin(9, 0, 0, 1)]
            ),
            "box; shift 0 0 1; shift 1.0 0 0 # a; name n; shift 2 0 0; spin 9. 0 0 1; end",
        ),
    ],
)
def test_edits_of_awkward_blocks(before, edit, after):
    entry = Entry(world(before))
    entry.update(edit)
    assert entry.to_text() == world(after)


def test_a_tilt_turns_in_place_follows_the_position_and_can_be_undone():
    document = WorldDocument(world("box; pos 10 0 1; size 1 2 8; shift 0 5 0; end"))
    (box,) = document.entries
    box.update(bzw.SetSpin(0, 60, 0))
    box.update(bzw.ChangeSpin(0, 30, 0))
    box.update(bzw.MovePosition(10, 0, 0))
    level = document.to_level()
    assert box.spin == (0, 90, 0)
    assert outlines(level, *objects(level)) == [{(20, 3), (28, 3), (28, 7), (20, 7)}]
    box.update(bzw.SetSpin(0, 0, 0))
    assert document.to_text() == world("box; pos 20 0 1; size 1 2 8; shift 0 5 0; end")
    assert box.transforms == (Shift(0, 5, 0),)


def test_a_missing_size_is_multiplied_from_the_worlds_default():
    document = WorldDocument(world("box; end; options; -set _boxBase 5; end"))
    box, options = document.entries
    assert box.scale[0] == 5
    options.set("-set", "_boxBase", 7)
    box.update(bzw.MultiplyScale(2, 1, 1))
    assert box.to_text() == "box\n  size 14 7 9.42\nend\n"


def test_set_and_remove():
    zone = Entry(world("zone; name a#b c; team 1 2 # both; flag good; flag bad; end"))
    zone.set("name", "z")
    zone.set("team", 3)
    zone.remove("flag")
    assert zone.to_text() == world("zone; name z c; team 3 # both; end")


@pytest.mark.parametrize(
    ("index", "change", "cause"),
    [
        (0, lambda entry: entry.update("cone\nend"), "not a 'box'"),
        (0, lambda entry: entry.update("box\nend\nbox\nend"), "exactly one block"),
        (0, lambda entry: entry.update("box\n"), "no 'end'"),
        (0, lambda entry: entry.update(bzw.SetPosition(float("nan"), 0, 0)), "finite"),
        (0, lambda entry: entry.update(bzw.MultiplyScale(1e38, 1, 1)), "finite"),
        (0, lambda entry: entry.set("size", 1, 2), "3 finite numbers"),
        (0, lambda entry: entry.set("texture", "a\nend"), "one line"),
        (0, lambda entry: entry.set("sise", 1, 2, 3), "did you mean 'size'?"),
        (1, lambda entry: entry.update(bzw.SetPosition(0, 0, 0)), "turret"),
        (2, lambda entry: entry.update(bzw.SetSpin(10, 0, 20)), "transform steps"),
    ],
)
def test_a_bad_edit_changes_nothing(odd, refusal, index, change, cause):
    error = refusal(change, odd.entries[index])
    assert cause in str(error)
    assert (error.file, error.line) == (str(odd.path), odd.entries[index].location.line)
    assert saved(odd) == ODD


def test_edits_are_typed(odd):
    with pytest.raises(TypeError, match="edit message"):
        odd.entries[0].update(Shift(1, 2, 3))
    with pytest.raises(TypeError, match="step"):
        bzw.ReplaceTransforms([bzw.SetScale(1, 2, 3)])


def test_add_and_remove_entries(odd, refusal):
    box, turret, gate = odd.entries
    added = odd.add("world\nsize 5\nend")
    odd.remove(turret)
    assert odd.entries == (box, gate, added)
    assert (gate.location.line, added.location.line) == (8, 10)
    assert "second" in refusal(odd.add, "world\nend").message
    assert refusal(added.update, "world\nsize x\nend").line == 11
    turret.update("turret\nend")
    expected = ODD[: ODD.index(b"turret")] + ODD[ODD.index(b"teleporter") :]
    assert saved(odd) == expected + b"\r\nworld\r\nsize 5\r\nend\r\n"
    with pytest.raises(ValueError, match="not part"):
        odd.remove(turret)


def test_reloading_drops_edits_and_lets_go_of_the_entries(odd):
    box = odd.entries[0]
    box.set("name", "a")
    odd.reload()
    box.set("name", "b")
    assert saved(odd) == ODD


def test_a_registered_type(odd, registry, refusal):
    @bzw.register_entry
    class Turret(Entry):
        header = "Turret"
        keys = ("position", "range", "weapon")

        def to_entity(self, x, y, scale):
            reach = round(float(self.get("range")[0]) * scale)
            return Entity("turret", x, y, Box(4, 4), {"range": reach})

    turret = odd.reload().entries[1]
    assert (type(turret), turret.unused_text) == (Turret, "")
    turret.update(bzw.MovePosition(1, 0, 0))
    turret.set("weapon", "laser")
    level = odd.to_level()
    assert objects(level, "turret") == [Entity("turret", 4110, 3800, Box(4, 4), {"range": 300})]
    assert len(level.warnings) == 1
    turret.set("range", "far")
    assert refusal(odd.to_level).line == 8


@pytest.mark.parametrize(("header", "keys"), [("Box", ()), ("a b", ()), ("a", ("end",))])
def test_a_type_cannot_take_a_word_of_the_format(registry, header, keys):
    with pytest.raises(ValueError, match=r"cannot be|already"):
        bzw.register_entry(type("Custom", (Entry,), {"header": header, "keys": keys}))


def test_random_edits_read_back_from_the_saved_text():
    generator, document = random.Random(1), loaders.read("arena")
    movable = [each for each in document.entries if each.header in ("box", "arc", "mesh", "group")]
    setters = {bzw.SetPosition: "position", bzw.SetSpin: "spin", bzw.SetScale: "scale"}
    for _ in range(300):
        entry, (setter, name) = generator.choice(movable), generator.choice(list(setters.items()))
        expected = {each: getattr(entry, each) for each in setters.values()}
        expected[name] = tuple(generator.choice([0, 1, -2.5, 90]) for _ in range(3))
        entry.update(setter(*expected[name]))
        again = WorldDocument(document.to_text()).entries[document.entries.index(entry)]
        assert {each: getattr(again, each) for each in expected} == expected


def test_assigning_a_header_changes_the_type_and_only_that_word(odd):
    box = odd.entries[0]
    before = odd.to_text()
    box.header = "pyramid"
    assert odd.to_text().lower() == before.lower().replace("box", "pyramid", 1)
    assert (box.header, box.is_key("flipz")) == ("pyramid", True)
    assert objects(odd.to_level())[0].kind == "pyramid"


def test_a_header_that_would_break_the_file_changes_nothing(refusal):
    text = world("world; end; box; end")
    document = WorldDocument(text)
    box = document.entries[1]
    assert refusal(setattr, box, "header", "world").line == 3
    assert refusal(setattr, box, "header", "enddef")
    with pytest.raises(ValueError, match="cannot be a header"):
        box.header = "two words"
    assert (box.header, document.to_text()) == ("box", text)


def test_assigning_keys_changes_what_one_entry_reads_and_edits(odd):
    box, turret, _ = odd.entries
    box.keys = ("position", "glow")
    assert saved(odd) == ODD
    assert (box.keys, box.get("glow"), box.is_key("size")) == (("position", "glow"), ("7",), False)
    assert "4 5 6" in box.unused_text
    box.set("glow", 8)
    assert (box.get("glow"), box.position) == (("8",), (1, 2, 3))
    assert not Entry("box\nend\n").is_key("glow")
    turret.keys += ("position",)
    turret.update(bzw.MovePosition(1, 0, 0))
    assert "position 11 20 0" in odd.to_text()
