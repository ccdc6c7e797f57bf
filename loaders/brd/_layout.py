"""The classes that make bricks, balls and paddles, and where their pieces go on the board.

A class name in a file is only ever a key in a registry: nothing is imported for it.
"""

import inspect
from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, NamedTuple

from loaders._errors import (
    MAX_ENTITIES,
    MAX_PIXELS,
    LevelError,
    Location,
    Problem,
    check_limit,
    is_integer,
    quoted,
    suggest,
)
from loaders._files import Locator
from loaders._level import Box, Entity, Level
from loaders.brd._syntax import BOARD, Definition, Syntax


@dataclass(frozen=True, slots=True)
class Board:
    """What a class receives for `%board`: the board's size in pixels."""

    width: int
    height: int


@dataclass(frozen=True, slots=True)
class Piece:
    """What a class makes: a size in pixels, and properties that go over those of its kind.

    A paddle may choose the `position` of its upper-left corner. The board places the others.
    """

    width: int
    height: int
    properties: Mapping[str, Any] = field(default_factory=dict, hash=False)
    position: tuple[int, int] | None = None

    def __post_init__(self) -> None:
        if not all(is_integer(side, 1, MAX_PIXELS) for side in (self.width, self.height)):
            raise ValueError(f"width and height must be integers from 1 to {MAX_PIXELS:,}")


def register_brick(class_name: str, make: Callable[..., Piece]) -> None:
    """Let symbol tags name `class_name`. `make` gets their arguments, and may raise to refuse."""
    _CLASSES["brick"][class_name] = make


def register_ball(class_name: str, make: Callable[..., Piece]) -> None:
    """Let a board tag name `class_name` as its ball. `make` gets the `ballargs`."""
    _CLASSES["ball"][class_name] = make


def register_paddle(class_name: str, make: Callable[..., Piece]) -> None:
    """Let a board tag name `class_name` as its paddle. `make` gets the `paddleargs`."""
    _CLASSES["paddle"][class_name] = make


def make_piece(kind: str, definition: Definition, board: Board, locate: Locator) -> Piece:
    """Call the registered class that a file names for a "brick", a "ball" or a "paddle"."""
    name = definition.call.class_name
    make = _CLASSES[kind].get(name)
    if make is None:
        message = f"{quoted(name)} is not a registered {kind} class"
        remedy = f"use loaders.brd.register_{kind} for a new class, or else "
        remedy += suggest(name, _CLASSES[kind])
        raise LevelError(locate(definition.class_value.offset), message, remedy)
    arguments = [board if argument == BOARD else argument for argument in definition.call.arguments]
    try:
        inspect.signature(make).bind(*arguments)
        piece = make(*arguments)
    except Exception as error:  # The file chose the arguments, so any failure is reported there.
        parameters = ", ".join(inspect.signature(make).parameters) or "no arguments"
        location = locate(definition.arguments_value.offset)
        raise LevelError(location, f"{name}: {error}", f"it takes {parameters}") from error
    if not isinstance(piece, Piece):
        raise TypeError(f"the class registered as {name} must return a loaders.brd.Piece")
    return replace(piece, properties={**_PROPERTIES[kind], **piece.properties})


def _basic_brick(width: int, height: int) -> Piece:
    return Piece(width, height)


def _hit_points_brick(width: int, height: int) -> Piece:
    return Piece(width, height, {"hit_points": 3})


def _basic_ball() -> Piece:
    return Piece(10, 10)


def _basic_paddle(board: Board) -> Piece:
    if not isinstance(board, Board):
        raise TypeError(f"the argument must be {BOARD}")
    return Piece(60, 8)


_CLASSES: dict[str, dict[str, Callable[..., Piece]]] = {
    "brick": {"breakout.BasicBrick": _basic_brick, "breakout.HitpointsBrick": _hit_points_brick},
    "ball": {"breakout.BasicBall": _basic_ball},
    "paddle": {"breakout.BasicPaddle": _basic_paddle},
}
_PROPERTIES: dict[str, dict[str, Any]] = {
    "brick": {"hit_points": 1},
    "ball": {"response": "bounce", "velocity": [0, 0], "speed": 300},
    "paddle": {"response": "push", "velocity": [0, 0], "speed": 400},
}


WALL_THICKNESS_PX = 16
GAP_UNDER_PADDLE_PX = 16


class _Place(NamedTuple):
    piece: Piece
    x: int
    y: int
    offset: int  # Where the file asks for it.


def lay_out(syntax: Syntax, board: Board, locate: Locator) -> Level:
    """Make the level: walls and floor, the bricks that fit, the paddle, the ball."""
    pieces = {
        symbol: make_piece("brick", definition, board, locate)
        for symbol, definition in syntax.symbols.items()
    }
    paddle = _place_paddle(syntax.paddle, board, locate)
    ball = _place_ball(syntax.ball, paddle, board, locate)
    location = locate(syntax.board_tag.start)
    walls = _walls(board, location)
    movers = [_entity("paddle", paddle, locate), _entity("ball", ball, locate)]

    # One ball height stays free above the ball, so that it does not start against a brick.
    places = _place_bricks(syntax, pieces, board, bottom=ball.y - ball.piece.height)
    bricks = list(islice(places, MAX_ENTITIES - len(walls) - len(movers)))
    if excess := next(places, None):
        check_limit(MAX_ENTITIES + 1, MAX_ENTITIES, "entities", locate(excess.offset))
    return Level(
        format="brd",
        game="breakout",
        width=board.width,
        height=board.height,
        entities=(*walls, *(_entity("brick", brick, locate) for brick in bricks), *movers),
        warnings=(*syntax.warnings, *_overflow(syntax, len(bricks), board, locate)),
        location=location,
    )


def _walls(board: Board, location: Location) -> list[Entity]:
    thickness = WALL_THICKNESS_PX
    side, end = Box(thickness, board.height + 2 * thickness), Box(board.width, thickness)
    return [
        Entity("wall", -thickness, -thickness, side, location=location),
        Entity("wall", board.width, -thickness, side, location=location),
        Entity("wall", 0, -thickness, end, location=location),
        Entity("floor", 0, board.height, end, location=location),
    ]


def _place_paddle(definition: Definition, board: Board, locate: Locator) -> _Place:
    piece = make_piece("paddle", definition, board, locate)
    centred = (board.width - piece.width) // 2, board.height - GAP_UNDER_PADDLE_PX - piece.height
    x, y = piece.position or centred
    return _on_board("paddle", _Place(piece, x, y, definition.class_value.offset), board, locate)


def _place_ball(definition: Definition, paddle: _Place, board: Board, locate: Locator) -> _Place:
    piece = make_piece("ball", definition, board, locate)
    x, y = (board.width - piece.width) // 2, paddle.y - 2 * piece.height
    return _on_board("ball", _Place(piece, x, y, definition.class_value.offset), board, locate)


def _on_board(kind: str, place: _Place, board: Board, locate: Locator) -> _Place:
    piece, x, y, offset = place
    if not (0 <= x <= board.width - piece.width and 0 <= y <= board.height - piece.height):
        message = f"the {kind} does not fit on a board of {board.width}x{board.height}"
        raise LevelError(locate(offset), message, "choose a larger size")
    return place


def _symbols_in_order(syntax: Syntax) -> Iterator[tuple[int, str]]:
    for row in syntax.rows:
        yield from enumerate(row.text, row.offset)


def _place_bricks(
    syntax: Syntax, pieces: Mapping[str, Piece], board: Board, bottom: int
) -> Iterator[_Place]:
    """Place bricks from left to right in rows, up to the first that does not fit."""
    x, y, row_height = 0, board.height // 10, 0
    for offset, symbol in _symbols_in_order(syntax):
        piece = pieces[symbol]
        if x + piece.width > board.width:
            x, y, row_height = 0, y + row_height, 0
        if piece.width > board.width or y + piece.height > bottom:
            return
        yield _Place(piece, x, y, offset)
        x += piece.width
        row_height = max(row_height, piece.height)


def _overflow(syntax: Syntax, placed: int, board: Board, locate: Locator) -> list[Problem]:
    total = sum(len(row.text) for row in syntax.rows)
    if placed == total:
        return []
    offset, _ = next(islice(_symbols_in_order(syntax), placed, None))
    message = (
        f"the bricks overflow a board of {board.width}x{board.height}: {total - placed} of {total} "
        "are left out, from this one on; remove some or choose a larger size"
    )
    return [Problem(locate(offset), message)]


def _entity(kind: str, place: _Place, locate: Locator) -> Entity:
    piece, x, y, offset = place
    shape = Box(piece.width, piece.height)
    return Entity(kind, x, y, shape, deepcopy(piece.properties), locate(offset))
