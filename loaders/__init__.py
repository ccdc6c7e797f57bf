"""Level files in, format-neutral levels out."""

from loaders._errors import LevelError, Location, Problem
from loaders._level import Box, Entity, Level

__all__ = ["Box", "Entity", "Level", "LevelError", "Location", "Problem"]
