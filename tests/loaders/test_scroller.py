import copy
import os
import random
import shutil

import pytest
from lxml import etree

import loaders
from loaders import Box
from loaders.level_json import LevelDocument
from loaders.scroller import (
    SCHEMA,
    Asset,
    AudioData,
    CameraStop,
    Character,
    Checkpoint,
    CinematicData,
    ContentData,
    Dialogue,
    DialogueData,
    Enemy,
    LevelData,
    Obstacle,
    Picture,
    PlayerData,
    Receivers,
    Rectangle,
    ScrollerDocument,
    Section,
    Slide,
)

# Every tag and attribute of the dialect, one element a line.
TEXT = """\
<level version="1" name="Quai é" view-width="100" view-height="50">
  <textures>
    <texture name="stone" path="art/stone.png"/>
    <texture name="fur" path="fur.png"/>
  </textures>
  <audio>
    <effect name="ding" path="ding.wav"/>
    <song name="march" path="march.ogg"/>
  </audio>
  <cinematic>
    <slide name="stone">Long ago</slide>
  </cinematic>
  <characters>
    <character name="hero" image="fur" width="10" height="20" health="5" speed="150" damage="2"/>
    <character name="rat" image="fur" width="8" height="6" health="3"/>
  </characters>
  <player type="hero" x="5" y="40"/>
  <boss name="rat" x="380" y="50"/>
  <sections>
    <section x="0" y="0" width="200" height="100" song="march">
      <enemy type="rat" x="150" y="10"/>
      <checkpoint x="100" y="70" effect="ding"/>
      <obstacle image="stone" x="50" y="20" width="30" height="10" offset-x="2" offset-y="-4"/>
      <object image="fur" x="60" y="61"/>
      <background><tile name="stone" x="1" y="2"/></background>
      <foreground><tile name="stone" x="3" y="4"/></foreground>
      <play-area><tile name="fur" x="5" y="6"/></play-area>
      <colour-map><tile name="fur" x="7" y="-8"/></colour-map>
      <camera-stop x="120" y="50" effect="ding">
        <enemy type="rat" x="180" y="80"/>
      </camera-stop>
      <dialogue name="hello" x="30" effect="ding">Ça va? <!-- <b> -->
        Fish &amp; <![CDATA[<chips>]]></dialogue>
    </section>
    <section x="200" y="20" width="200" height="100">
      <dialogue name="bye">So long</dialogue>
    </section>
  </sections>
</level>
"""
PARTS = [LevelData, PlayerData, DialogueData, ContentData, AudioData, CinematicData]


@pytest.fixture
def file(tmp_path):
    folder = tmp_path.resolve() / "level"
    (folder / "art").mkdir(parents=True)
    for name in ("art/stone.png", "fur.png", "ding.wav", "march.ogg"):
        (folder / name).touch()
    (folder / "quai.xml").write_bytes(TEXT.encode())
    return folder / "quai.xml"


def edit(file, old, new):
    assert old in TEXT
    file.write_bytes(TEXT.replace(old, new, 1).encode())
    return file


def recording():
    """Return receivers for all parts, registered backwards, and the list that they fill."""
    receivers, received = Receivers(), []
    for part in reversed(PARTS):
        receivers.register(part, received.append)
    return receivers, received


def test_receivers_get_every_item_typed_and_in_order(file):
    receivers, received = recording()
    assert receivers.hand_out(loaders.read(file)) == loaders.load(file)
    rat, folder = Character("rat", "fur", 8, 6, 3, 100, 1), file.parent
    first = Section(
        bounds=Rectangle(0, 0, 200, 100),
        song="march",
        enemies=(Enemy(rat, 150, 10),),
        checkpoints=(Checkpoint(100, 70, "ding"),),
        obstacles=(Obstacle("stone", 50, 20, Rectangle(52, 16, 30, 10)),),
        objects=(Picture("fur", 60, 61),),
        background=(Picture("stone", 1, 2),),
        foreground=(Picture("stone", 3, 4),),
        play_area=(Picture("fur", 5, 6),),
        colour_map=(Picture("fur", 7, -8),),
        camera_stops=(CameraStop(120, 50, "ding", (Enemy(rat, 180, 80),)),),
    )
    second = Section(Rectangle(200, 20, 200, 100), None, *[()] * 9)
    hello = Dialogue("hello", "Ça va? Fish & <chips>", 0, 30, "ding")
    assert received == [
        LevelData("Quai é", 100, 50, (first, second), Enemy(rat, 380, 50)),
        PlayerData(Character("hero", "fur", 10, 20, 5, 150, 2), 5, 40),
        DialogueData((hello, Dialogue("bye", "So long", 1, 200, None))),
        ContentData(
            (Asset("stone", folder / "art" / "stone.png"), Asset("fur", folder / "fur.png")),
            (Asset("march", folder / "march.ogg"),),
            (Asset("ding", folder / "ding.wav"),),
        ),
        AudioData(songs=("march",), effects=("ding",)),
        CinematicData((Slide("stone", "Long ago"),)),
    ]


def test_a_part_may_have_several_receivers_or_none(file):
    receivers, calls = Receivers(), []
    receivers.register(AudioData, lambda audio: calls.append("mixer"))
    receivers.register(AudioData, lambda audio: calls.append("menu"))
    receivers.hand_out(loaders.read(file))
    assert calls == ["mixer", "menu"]


def test_receivers_refuse_what_is_no_part_function_or_xml_level(refusal):
    with pytest.raises(TypeError, match="use one of: LevelData"):
        Receivers().register(Section, print)
    with pytest.raises(TypeError, match="function of one argument"):
        Receivers().register(LevelData, None)
    assert "a brd document" in refusal(Receivers().hand_out, loaders.read("wall")).message


def test_the_level_holds_every_item(file):
    level = loaders.load(file)
    assert (level.format, level.game, level.width, level.height) == ("scroller",) * 2 + (400, 120)
    assert level.metadata == {
        "name": "Quai é",
        "textures": {"stone": "art/stone.png", "fur": "fur.png"},
        "songs": {"march": "march.ogg"},
        "effects": {"ding": "ding.wav"},
    }
    rows = [(e.kind, e.x, e.y, e.shape, e.location.line) for e in level.entities]
    assert rows == [
        ("player", 5, 40, Box(10, 20), 17),
        ("boss", 380, 50, Box(8, 6), 18),
        ("slide", 0, 0, None, 11),
        ("section", 0, 0, Box(200, 100), 20),
        ("enemy", 150, 10, Box(8, 6), 21),
        ("checkpoint", 100, 70, None, 22),
        ("obstacle", 52, 16, Box(30, 10), 23),
        ("object", 60, 61, None, 24),
        ("tile", 1, 2, None, 25),
        ("tile", 3, 4, None, 26),
        ("tile", 5, 6, None, 27),
        ("tile", 7, -8, None, 28),
        ("camera_stop", 120, 50, None, 29),
        ("wave_enemy", 180, 80, Box(8, 6), 30),
        ("dialogue", 30, 0, None, 32),
        ("section", 200, 20, Box(200, 100), 35),
        ("dialogue", 200, 20, None, 36),
    ]
    sets = [entity.properties["set"] for entity in level.entities if entity.kind == "tile"]
    assert sets == ["background", "foreground", "play-area", "colour-map"]
    assert level.warnings == ()
    assert LevelDocument.from_level(level).to_level() == level


FAULTS = [
    ("<enemy", "<enemey", 21, "unknown tag 'enemey' in <section>; did you mean 'enemy'?"),
    ("<checkpoint", "<Checkpoint", 22, "did you mean 'checkpoint'?"),
    ("<object", "<zzz", 24, "use one of: enemy, checkpoint"),
    ("<object image", "<tile name", 24, "move it into <background> or <foreground>"),
    ("Long ago", "Long <i>ago</i>", 11, "<slide> holds no tags"),
    ('health="3"', 'helth="3"', 15, "attribute 'helth' of <character>; did you mean 'health'?"),
    ("offset-x", "offset_x", 23, "did you mean 'offset-x'?"),
    ("<audio>", '<audio loud="1">', 6, "it takes none"),
    (' health="3"', "", 15, "lacks the attribute 'health'"),
    ('x="150"', 'x="1.5"', 21, "'x' of <enemy> cannot be '1.5'; give a whole number"),
    ('x="150"', 'x="1_5"', 21, "cannot be '1_5'"),
    ('x="150"', f'x="{"9" * 5000}"', 21, "cannot be '999"),
    ('width="30"', 'width="0"', 23, "from 1 to 1000000"),
    ('name="bye"', 'name=" "', 36, "1 to 255 characters"),
    ('y="61"/>', 'y="61"/>oops', 24, "stray text 'oops' in <section>"),
    ('y="61"/>', 'y="61">oops</object>', 24, "stray text 'oops' in <object>"),
    ("<player type", "<boss name", 18, "a second <boss>, after that of line 17"),
    ('<boss name="rat" x="380" y="50"/>', "", 1, "<level> has no <boss>"),
    ('version="1"', 'version="2" new="1"', 1, "version 2, newer than version 1; upgrade"),
    ('version="1"', "", 1, "lacks the attribute 'version'; give 1"),
    ('version="1"', 'version="1" xmlns="urn:a"', 1, "not a side-scroller level"),
    ('image="stone"', 'image="stoen"', 23, "no <texture> is named 'stoen'; did you mean 'stone'?"),
    ('<object image="fur"', '<object image="x"', 24, "declare it with a <texture>"),
    ('image="fur"', 'image="ding"', 14, "no <texture> is named 'ding'"),
    ('<tile name="fur" x="7"', '<tile name="Fur" x="7"', 28, "did you mean 'fur'?"),
    ('<slide name="stone"', '<slide name="title"', 11, "no <texture> is named 'title'"),
    ('song="march"', 'song="ding"', 20, "no <song> is named 'ding'"),
    ('effect="ding"', 'effect="dong"', 22, "no <effect> is named 'dong'"),
    ('type="rat" x="180"', 'type="bat" x="180"', 30, "no <character> is named 'bat'"),
    ('<boss name="rat"', '<boss name="king"', 18, "no <character> is named 'king'"),
    ('name="bye"', 'name="hello"', 36, "the <dialogue> of line 32 is named 'hello' already"),
    ('<texture name="fur"', '<texture name="stone"', 4, "is named 'stone' already"),
    ('<section x="200"', '<section x="210"', 35, 'set x="200"'),
    ('x="200" y="20"', 'x="200" y="100"', 35, "no way into this section"),
    ('x="150"', 'x="193"', 21, "not inside the section of line 20; give x from 0 to 192"),
    ('x="180" y="80"', 'x="180" y="95"', 30, "give y from 0 to 94"),
    ('y="70"', 'y="81"', 22, "give y from 0 to 80"),
    ('x="5" y="40"', 'x="-1" y="40"', 17, "this <player> is not inside"),
    ('x="380" y="50"', 'x="380" y="19"', 18, "section of line 35; give y from 20"),
    ('x="120"', 'x="200"', 29, "this <camera-stop> is not inside"),
    ('x="30"', 'x="200"', 32, "this <dialogue> is not inside"),
    ('height="20"', 'height="101"', 17, "enlarge the section"),
    ("So long", "So & long", 36, "write an ampersand as &amp;"),
    ("So long", "So&nbsp;long", 36, "type the character itself"),
    ('x="150"', "x=“150”", 21, "straight quotes"),
    ("</camera-stop>", "</camera>", 31, "not well-formed XML: Opening and ending tag mismatch"),
    ("<level", '\n<?xml version="1.0"?><level', 2, "remove what stands before <?xml"),
    (TEXT[TEXT.index("<section ") : TEXT.index("</sections>")], "", 19, "has no <section>"),
    (TEXT, "", 1, "not well-formed XML"),
    *(
        ("fur.png", path, 4, "is not inside the level's folder")
        for path in ("../a", "art/../../a", "..\\a", "/a", "\\\\a\\b", "C:\\a", "c:a", "file:///a")
    ),
]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"], ids=["lf", "crlf", "cr"])
@pytest.mark.parametrize(("old", "new", "line", "words"), FAULTS, ids=lambda v: ascii(v)[:24])
def test_a_fault_is_named_at_its_line_and_nothing_is_handed_out(
    file, refusal, old, new, line, words, line_end
):
    file.write_bytes(edit(file, old, new).read_bytes().replace(b"\n", line_end.encode()))
    receivers, received = recording()
    error = refusal(lambda: receivers.hand_out(loaders.read(file)))
    assert words in str(error)
    assert (error.file, error.line, received) == (str(file), line, [])
    assert error.remedy


def test_a_wrapped_tag_far_down_is_located_at_its_start(file, refusal):
    new = "\n" * 70_000 + '<!-- <a> --><?note <b> ?><objet\nimage="fur"\n'
    error = refusal(loaders.load, edit(file, '<object image="fur"', new))
    assert (error.line, error.column) == (70_024, 26)


def test_entities_are_neither_expanded_nor_fetched(file, refusal):
    private = file.with_name("private.txt")
    private.write_text("swordfish")
    nested = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    for doctype in (
        '[<!ENTITY e9 "swordfish">]',
        f'[<!ENTITY e0 "swordfish">{nested}]',
        f'[<!ENTITY e9 SYSTEM "{private.as_uri()}">]',
        f'SYSTEM "{private.as_uri()}"',
    ):
        text = f"<!-- A level -->\n<!DOCTYPE level {doctype}>" + TEXT.replace("So long", "&e9;")
        error = refusal(ScrollerDocument, text, file)
        assert (error.line, error.column) == (2, 1)
        assert "DOCTYPE is refused" in error.message
        assert "swordfish" not in str(error)


@pytest.mark.parametrize("path", ["art\\stone.png", "./art//stone.png", "x/../art/stone.png"])
def test_a_path_may_be_spelt_in_other_ways(file, path):
    clean = loaders.load(file)
    level = loaders.load(edit(file, "art/stone.png", path))
    assert (level, level.warnings) == (clean, ())


@pytest.mark.skipif(os.name != "posix", reason="needs symbolic links")
def test_a_link_may_not_lead_out_of_the_folder(file, refusal):
    folder = file.parent
    alias = folder.with_name("alias")
    alias.symlink_to(folder)
    assert loaders.load(alias / file.name).warnings == ()
    (folder / "art").rename(folder.with_name("level-art"))
    (folder / "art").symlink_to(folder.with_name("level-art"))
    receivers, received = recording()
    error = refusal(receivers.hand_out, loaders.read(file))
    assert (error.line, received) == (3, [])
    assert "follows a link out of the level's folder" in error.message


def test_a_missing_asset_is_a_warning(file):
    file.with_name("march.ogg").unlink()
    [warning] = loaders.load(file).warnings
    assert str(warning) == f"{file}:8:5: there is no file 'march.ogg' in the level's folder"


@pytest.mark.parametrize(
    ("old", "line"),
    [('x="5" y="40"', 17), ('x="150" y="10"', 21), ('x="100" y="70"', 22), ('x="180" y="80"', 30)],
)
def test_a_start_inside_an_obstacle_is_a_warning(file, old, line):
    [warning] = loaders.load(edit(file, old, 'x="55" y="18"')).warnings
    assert warning.location.line == line
    assert "starts inside the 'obstacle' of line 23" in warning.message


def test_too_many_declarations_are_refused(file, refusal):
    many = "".join(f'<song name="{n}" path="a"/>' for n in range(5_000))
    assert (
        "limit is 5,000" in refusal(loaders.load, edit(file, "<audio>", "<audio>" + many)).message
    )


HINT = 'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="a.xsd"'
SAVED_FORMS = {
    "one line": lambda data: data.replace(b"\n", b""),
    "single quotes": lambda data: data.replace(b'"', b"'"),
    "padded values": lambda data: data.replace(b'="', b'=" '),
    "declaration": lambda data: b'<?xml version="1.0" encoding="utf-8"?>\n' + data,
    "stale declaration": lambda data: b'<?xml version="1.0" encoding="utf-16"?>\n' + data,
    "schema hint": lambda data: data.replace(b"<level", b"<level " + HINT.encode()),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_ordinary_forms_load_the_same_and_save_byte_for_byte(file, form):
    clean, data = loaders.load(file), SAVED_FORMS[form](file.read_bytes())
    file.write_bytes(data)
    assert loaders.convert(file, file.with_stem("copy")) == clean
    assert file.with_stem("copy").read_bytes() == data


def test_a_failed_update_changes_nothing(file, refusal):
    document = loaders.read(file)
    refusal(document.update, TEXT.replace('x="150"', 'x="999"'))
    assert document.to_level() == loaders.load(file)


@pytest.mark.slow
def test_a_damaged_file_gives_a_storable_level_or_a_level_error():
    generator, loaded = random.Random(1), 0
    for _ in range(1500):
        start, origin = generator.randrange(len(TEXT)), generator.randrange(len(TEXT))
        insert = generator.choice([TEXT[origin : origin + 40], "", *"<>&\"'-/\\ 09\0\ud800"])
        text = TEXT[:start] + insert + TEXT[start + generator.choice([0, 1, 8]) :]
        try:
            level = ScrollerDocument(text).to_level()
        except loaders.LevelError:
            continue
        loaded += 1
        assert LevelDocument.from_level(level).to_level() == level
    assert 0 < loaded < 1500


def single_changes(root):
    """Yield copies of a tree, with one attribute or element changed in each."""
    names = sorted({name for element in root.iter() for name in element.attrib})
    samples = {element.tag: element for element in root.iter()}
    values = ["", "-1", "0", "+1", "1.0", "1001", "1000000", "1000001", "-1000001", "a" * 256]
    for index, original in enumerate(root.iter()):
        edits = [lambda e: setattr(e, "text", "words")]
        edits += [lambda e, s=s: e.append(copy.deepcopy(s)) for s in samples.values()]
        edits += [lambda e, n=n: e.remove(e[n]) for n in range(len(original))]
        edits += [lambda e, n=n: e.attrib.pop(n) for n in original.attrib]
        edits += [lambda e, n=n, v=v: e.set(n, v) for n in original.attrib for v in values]
        edits += [lambda e, n=n, v=v: e.set(n, v) for n in names for v in ("1", "ding")]
        for change in edits:
            changed = copy.deepcopy(root)
            change(list(changed.iter())[index])
            yield changed


def test_the_xsd_and_the_reader_agree():
    schema, verdicts = etree.XMLSchema(file=str(SCHEMA)), set()
    beyond_a_schema = ("not inside the section", "must begin where", "no way into")
    root = etree.fromstring(TEXT, etree.XMLParser(remove_comments=True))
    for changed in single_changes(root):
        text, accepted = etree.tostring(changed, encoding="unicode"), True
        try:
            ScrollerDocument(text)
        except loaders.LevelError as error:
            accepted = any(words in error.message for words in beyond_a_schema)
        assert schema.validate(changed) == accepted, text
        verdicts.add(accepted)
    assert verdicts == {True, False}


def test_the_bundled_level_is_valid_and_has_its_assets(tmp_path):
    document = loaders.read("harbour")
    etree.XMLSchema(file=str(SCHEMA)).assertValid(etree.parse(document.path))
    level = document.to_level()
    assert (level.kinds()["section"], level.warnings) == (3, ())
    assert len(loaders.load(shutil.copy(document.path, tmp_path)).warnings) == 13
