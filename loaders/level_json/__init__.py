"""Level JSON: the one versioned form of a Level."""

from loaders.level_json._document import LevelDocument
from loaders.level_json._schema import VERSION

__all__ = ["VERSION", "LevelDocument"]
