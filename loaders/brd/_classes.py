"""The registry that gives class names their meaning. A name in a file is only ever a key here."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from loaders._errors import LevelError, quoted, suggest
from loaders._limits import MAX_PIXELS, is_integer
from loaders._text import Locator
from loaders.brd._arguments import BOARD
from loaders.brd._syntax import Definition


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
