"""Maps of the Tiled editor (`.tmx`, `.tmj` and its `.json`)."""

from loaders.tiled._document import TmjDocument, TmxDocument

__all__ = ["TmjDocument", "TmxDocument"]
