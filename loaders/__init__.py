"""Level files in, format-neutral levels out: file -> Document -> Level."""

from loaders import brd, bzw, layered, level_json, scroller, tiled
from loaders._document import Document
from loaders._errors import LevelError, Location, Problem
from loaders._level import Entity, Level
from loaders._loading import bundled, convert, load, read, save
from loaders._shapes import Box, Polygon
from loaders._tile_grid import Piece, TileGrid

__all__ = [
    "Box",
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
    "level_json",
    "load",
    "read",
    "save",
    "scroller",
    "tiled",
]
