"""Layered text maps (`map.detective`, `map.ghost`)."""

from loaders.layered._document import MapDocument
from loaders.layered._table import Content, Table

__all__ = ["Content", "MapDocument", "Table"]
