"""Where the walls, bricks, paddle and ball of a board go."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from itertools import islice
from typing import NamedTuple

from loaders._errors import LevelError, Location, Problem
from loaders._level import Entity, Level
from loaders._limits import MAX_ENTITIES, check_limit
from loaders._shapes import Box
from loaders._text import Locator
from loaders.brd._classes import Board, Piece, make_piece
from loaders.brd._syntax import Definition, Syntax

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
    bricks = list(islice(places, MAX_ENTITIES))
    check_limit(len(walls) + len(bricks) + len(movers), MAX_ENTITIES, "entities", location)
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
    """Set bricks like words on a page, up to the first that does not fit."""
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
