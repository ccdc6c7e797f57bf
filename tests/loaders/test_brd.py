import sys
from copy import deepcopy

import pytest

from loaders import Box, brd
from loaders.brd import BoardDocument, Call, Piece, _classes

TEXT = """\
Two kinds of brick
[symbol char="s" class="breakout.BasicBrick" args="100,10"]
[symbol char="T" class="breakout.HitpointsBrick" args="70, 20"]
[board ball="breakout.BasicBall" ballargs="" paddle="breakout.BasicPaddle" paddleargs="%board"]
sT
ssT
[/board]
The end
"""


def load(text=TEXT, **options):
    return BoardDocument(text, "test.brd").to_level(**options)


def changed(old, new):
    assert old in TEXT
    return TEXT.replace(old, new, 1)


def bricks(level):
    return [entity for entity in level.entities if entity.kind == "brick"]


@pytest.fixture
def registry(monkeypatch):
    monkeypatch.setattr(_classes, "_CLASSES", deepcopy(_classes._CLASSES))


def test_a_board_becomes_a_breakout_level():
    level = load()
    assert (level.format, level.game, level.tick_ms) == ("brd", "breakout", 10)
    assert (level.width, level.height, level.warnings) == (320, 400, ())
    soft, hard = (Box(100, 10), {"hit_points": 1}), (Box(70, 20), {"hit_points": 3})
    assert [(e.kind, e.x, e.y, e.shape, e.properties) for e in level.entities] == [
        ("wall", -16, -16, Box(16, 432), {}),
        ("wall", 320, -16, Box(16, 432), {}),
        ("wall", 0, -16, Box(320, 16), {}),
        ("floor", 0, 400, Box(320, 16), {}),
        ("brick", 0, 40, *soft),
        ("brick", 100, 40, *hard),
        ("brick", 170, 40, *soft),
        ("brick", 0, 60, *soft),
        ("brick", 100, 60, *hard),
        ("paddle", 130, 376, Box(60, 8), {"response": "push", "velocity": [0, 0], "speed": 400}),
        ("ball", 155, 356, Box(10, 10), {"response": "bounce", "velocity": [0, 0], "speed": 300}),
    ]
    assert str(bricks(level)[4].location) == "test.brd:6:3"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("sT\nssT", "s\n\nTss\nT"),
        ("\nsT\nssT\n", "sTssT"),
        ('char="s" class="breakout.BasicBrick"', 'class="breakout.BasicBrick" char="s"'),
        ('" class', '"\n    class'),
        ("[symbol", "[ symbol"),
        ("[/board]", "[ / BOARD ]"),
        ("[symbol char", "[Symbol CHAR"),
        ("char=", "char = "),
        ("ballargs", "ball args"),
        ('"breakout.BasicBrick"', '" breakout.BasicBrick "'),
        ('"s"', '"s "'),
        ('"s"', "\u201cs\u201d"),
        ('"s"', "'s'"),
        ("100,10", " 0x64 , #A "),
        ("100,10", "+100,0XA"),
        ("%board", " %Board"),
        ("Two kinds", '# [symbol char="s" class="old" args=""]\n[note] [x=3]\n[see x=3]'),
    ],
)
def test_obvious_readings(old, new):
    level = load(changed(old, new))
    assert (level, level.warnings) == (load(), ())


@pytest.mark.parametrize(
    ("old", "new", "line", "column", "cause"),
    [
        ('"s"', '"""', 2, 15, "double quote cannot be a symbol"),
        ('"s"', '"so"', 2, 15, "one character"),
        ('"s"', '""', 2, 15, "one character"),
        ('"T"', '"s"', 3, 15, "already defined on line 2"),
        ('"s"', "s", 2, 14, "not between quotes"),
        (' args="100,10"', "", 2, 1, "has no 'args'"),
        (' ballargs=""', "", 4, 1, "has no 'ballargs'"),
        ("class=", "clas=", 2, 18, "did you mean 'class'?"),
        ("class=", "char=", 2, 18, "given twice"),
        ('10"]', '10"', 2, 59, "expected a value or ]"),
        ('10"]', '10"] soft', 2, 60, "text after the tag"),
        ("100,10", "100,\n10", 2, 51, "on one line"),
        ("[symbol", "[symbl", 2, 1, "did you mean 'symbol'?"),
        ("100,10", "100, ten", 2, 57, "neither an integer nor %board"),
        ("100,10", "100 10", 2, 52, "commas between"),
        ("100,10", "100,10,", 2, 59, "spare comma"),
        ("100,10", "100,08", 2, 56, "leading zero"),
        ("100,10", "100,1_0", 2, 56, "neither an integer"),
        ("100,10", "100,1.5", 2, 56, "neither an integer"),
        ("100,10", "100,0x-1", 2, 56, "neither an integer"),
        ("100,10", "100,%bored", 2, 56, "neither an integer"),
        ("100,10", "100,2147483648", 2, 56, "32 bits"),
        pytest.param("100,10", "9" * 9000, 2, 52, "32 bits", id="long integer"),
        pytest.param("100,10", "1," * 100, 2, 52, "too many arguments", id="long list"),
        ("100,10", "100", 2, 52, "it takes width, height"),
        ("100,10", "100,-0x10", 2, 52, "integers from 1"),
        ("100,10", "100,%board", 2, 52, "integers from 1"),
        ("%board", "5", 4, 88, "must be %board"),
        ('ballargs=""', 'ballargs="5"', 4, 44, "it takes no arguments"),
        ("breakout.BasicBrick", "BasicBrick", 2, 25, "did you mean 'breakout.BasicBrick'?"),
        ("breakout.BasicBrick", "breakout.BasicBall", 2, 25, "not a registered brick class"),
        ("ssT", "s sT", 6, 2, "' ' is not a symbol"),
        ("ssT", "sst", 6, 3, "did you mean 'T'?"),
        ("ssT", "// note", 6, 1, "'/' is not a symbol"),
        ("ssT", '[symbol char="x"]', 6, 1, "only bricks go between"),
        ("[/board]", "", 4, 1, "never closed"),
        ("[/board]", "[/board]s", 7, 9, "text after the tag"),
        ("The end", "[board]", 8, 1, "one board"),
        ("Two kinds of brick", "[/board]", 1, 1, "nothing to close"),
        pytest.param(TEXT, "", 1, 1, "no board tag", id="empty"),
    ],
)
def test_faults_have_a_place_and_a_remedy(refusal, old, new, line, column, cause):
    error = refusal(load, changed(old, new))
    assert (error.file, error.line, error.column) == ("test.brd", line, column)
    assert cause in str(error)
    assert error.remedy


@pytest.mark.parametrize("symbol", [" ", "[", "]", "'", "=", "é"])
def test_unusual_symbols(symbol):
    text = changed('"s"', f'"{symbol}"').replace("sT\nssT", "sT\nssT".replace("s", symbol))
    assert load(text) == load()


def test_octal_is_read_with_a_warning():
    level = load(changed("100,10", "100,010"))
    assert bricks(level)[0].shape.height == 8
    assert [str(warning) for warning in level.warnings] == [
        "test.brd:2:56: 010 is octal for 8; drop the leading zero for 10"
    ]


def test_bricks_after_the_block_are_reported():
    [warning] = load(changed("The end", "ssss")).warnings
    assert (warning.location.line, "looks like bricks" in warning.message) == (8, True)


def test_a_board_may_have_no_bricks():
    assert load(changed("sT\nssT\n", "")).kinds() == {"wall": 3, "floor": 1, "paddle": 1, "ball": 1}


def test_the_caller_chooses_the_size():
    level = load(size=(500, 200))
    assert [(brick.x, brick.y) for brick in bricks(level)] == [
        (x, 20) for x in (0, 100, 170, 270, 370)
    ]
    assert [(entity.x, entity.y) for entity in level.entities[-2:]] == [(220, 176), (245, 156)]


@pytest.mark.parametrize("size", [(0, 9), (9,), "99", (9.5, 9), (10**7, 400), (59, 400), (320, 43)])
def test_impossible_sizes_are_refused(refusal, size):
    assert "size" in str(refusal(load, size=size))


def test_overflow_gives_one_warning_at_the_first_brick_left_out():
    level = load(changed("sT\nssT", "s" * 500))
    [warning] = level.warnings
    assert len(bricks(level)) == 90
    assert (warning.location.line, warning.location.column) == (5, 91)
    assert "410 of 500" in warning.message


def test_a_brick_wider_than_the_board_overflows():
    level = load(changed("70, 20", "321, 20"))
    assert (len(bricks(level)), len(level.warnings)) == (1, 1)


@pytest.mark.usefixtures("registry")
def test_users_add_classes():
    brd.register_brick("my.Steel", lambda hits: Piece(9, 5, {"hit_points": hits, "tags": []}))
    brd.register_ball("my.Boulder", lambda: Piece(20, 20, {"speed": 100}))
    brd.register_paddle("my.Half", lambda board: Piece(board.width // 2, 4, position=(3, 300)))
    document = BoardDocument(TEXT)
    document.define("s", Call("my.Steel", (7,)))
    document.ball, document.paddle = Call("my.Boulder"), Call("my.Half", ("%board",))
    level = document.to_level()
    paddle, ball = level.entities[-2:]
    assert bricks(level)[0].properties == {"hit_points": 7, "tags": []}
    assert (paddle.x, paddle.y, paddle.shape) == (3, 300, Box(160, 4))
    assert (ball.x, ball.y) == (150, 260)
    assert ball.properties == {"response": "bounce", "velocity": [0, 0], "speed": 100}


def test_a_class_name_never_causes_an_import(refusal, tmp_path, monkeypatch):
    (tmp_path / "homemade.py").write_text("def Brick(*arguments): ...")
    monkeypatch.syspath_prepend(tmp_path)
    error = refusal(load, changed("breakout.BasicBrick", "homemade.Brick"))
    assert "register_brick" in error.remedy
    assert "homemade" not in sys.modules


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_edits_change_only_their_own_text(line_end):
    document = BoardDocument(TEXT.replace("\n", line_end))
    document.define("T", Call("breakout.BasicBrick", (5, 6)))
    document.define("n", Call("breakout.BasicBrick", (7, 8)))
    document.lines = [*document.lines, "nn"]
    expected = (
        changed('HitpointsBrick" args="70, 20', 'BasicBrick" args="5, 6')
        .replace("[board", '[symbol char="n" class="breakout.BasicBrick" args="7, 8"]\n[board')
        .replace("ssT", "ssT\nnn")
    )
    assert document.to_text() == expected.replace("\n", line_end)
    assert document.symbols["n"] == Call("breakout.BasicBrick", (7, 8))
    assert document.paddle == Call("breakout.BasicPaddle", ("%board",))


def test_a_bad_edit_changes_nothing(refusal):
    document = BoardDocument(TEXT)
    assert "not a symbol" in refusal(setattr, document, "lines", ["sx"]).message
    assert (document.to_text(), document.lines) == (TEXT, ("sT", "ssT"))
