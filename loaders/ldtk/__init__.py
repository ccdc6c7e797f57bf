"""Projects of the LDtk editor (`.ldtk`, and the `.ldtkl` files of their levels)."""

from loaders.ldtk._document import LevelFileDocument, ProjectDocument

__all__ = ["LevelFileDocument", "ProjectDocument"]
