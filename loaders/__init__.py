"""Level files in, format-neutral levels out: file -> Document -> Level."""

import importlib
from typing import TYPE_CHECKING

from loaders import _moved as _moved
from loaders._campaign import Campaign
from loaders._document import Document
from loaders._errors import LevelError, Location, Problem
from loaders._level import Box, Entity, Level, Piece, Polygon, TileGrid
from loaders._loading import bundled, convert, list_levels, load, read, save
from loaders._registry import register_format

__all__ = [
    "Box",
    "Campaign",
    "Document",
    "Entity",
    "Level",
    "LevelError",
    "Location",
    "Piece",
    "Polygon",
    "Problem",
    "TileGrid",
    "brd",
    "bundled",
    "bzw",
    "convert",
    "layered",
    "ldtk",
    "level_json",
    "list_levels",
    "load",
    "read",
    "register_format",
    "save",
    "scroller",
    "tiled",
]

if TYPE_CHECKING:
    from loaders import brd, bzw, layered, ldtk, level_json, scroller, tiled
else:
    # Hidden from type checkers, which would otherwise accept any misspelt attribute.

    def __getattr__(name: str) -> object:
        """Import a format on first use, since all of them together would slow every start."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return importlib.import_module(f"{__name__}.{name}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
