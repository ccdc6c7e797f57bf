"""Level files in, format-neutral levels out: file -> Document -> Level."""

from loaders import brd, layered, level_json
from loaders._document import Document
from loaders._errors import LevelError, Location, Problem
from loaders._level import Box, Entity, Level
from loaders._loading import bundled, convert, load, read, save

__all__ = [
    "Box",
    "Document",
    "Entity",
    "Level",
    "LevelError",
    "Location",
    "Problem",
    "brd",
    "bundled",
    "convert",
    "layered",
    "level_json",
    "load",
    "read",
    "save",
]
