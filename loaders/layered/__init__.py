"""Layered text maps (`map.detective`, `map.ghost`)."""

from loaders.layered._document import MapDocument, link
from loaders.layered._entities import CELL_PX, Content, Table

__all__ = ["CELL_PX", "Content", "MapDocument", "Table", "link"]
