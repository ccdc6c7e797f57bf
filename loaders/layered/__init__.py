"""Layered text maps (`map.detective`, `map.ghost`)."""

from loaders.layered._document import MapDocument
from loaders.layered._entities import CELL_PX
from loaders.layered._pair import link
from loaders.layered._table import Content, Table

__all__ = ["CELL_PX", "Content", "MapDocument", "Table", "link"]
