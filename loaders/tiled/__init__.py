"""Maps of the Tiled editor (`.tmx`, `.tmj`, its `.json` and `.xml`), and its `.world` files."""

from loaders.tiled._document import TmjDocument, TmxDocument
from loaders.tiled._world import WorldDocument

__all__ = ["TmjDocument", "TmxDocument", "WorldDocument"]
