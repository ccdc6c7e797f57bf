"""The map document, in each of Tiled's two syntaxes."""

from collections.abc import Mapping
from typing import Any

from loaders._document import Document
from loaders._errors import LevelError
from loaders._level import Level
from loaders._tilemap.level import build_level
from loaders._tilemap.options import OPTIONS, Options
from loaders._tilemap.records import MAX_FILE_BYTES, Record
from loaders.tiled._map import read_map
from loaders.tiled._syntax import file_type, parse_json, parse_xml


class _TiledDocument(Document):
    format = "tiled"
    max_bytes = MAX_FILE_BYTES
    option_names = OPTIONS

    def _take(self, root: Record) -> None:
        found = file_type(root)
        if found != "map":
            cause = f"this is a Tiled {found}, not a map" if found else "this is not a Tiled map"
            raise LevelError(root.location, cause, "name the map's own file")
        self._root = root

    def build(self, options: Mapping[str, Any]) -> Level:
        """Read the tilesets and templates, and make the level."""
        chosen = Options(options, self.path)
        return build_level(read_map(self._root, self.path), chosen)


class TmxDocument(_TiledDocument):
    """A map in XML. `to_level` reads its tilesets and templates, from beside `path`."""

    def parse(self, text: str) -> None:
        """Parse the map's own text. Its values are checked only by `to_level`."""
        self._take(parse_xml(text, str(self.path)))


class TmjDocument(_TiledDocument):
    """A map in JSON. `to_level` reads its tilesets and templates, from beside `path`."""

    def parse(self, text: str) -> None:
        """Parse the map's own text. Its values are checked only by `to_level`."""
        self._take(parse_json(text, str(self.path)))
