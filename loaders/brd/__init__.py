"""Breakout boards (`*.brd`)."""

from loaders.brd._document import BoardDocument
from loaders.brd._layout import Board, Piece, register_ball, register_brick, register_paddle
from loaders.brd._syntax import Call

__all__ = [
    "Board",
    "BoardDocument",
    "Call",
    "Piece",
    "register_ball",
    "register_brick",
    "register_paddle",
]
