"""The map document, in each of Tiled's two syntaxes."""

from collections.abc import Mapping
from typing import Any

from loaders._document import Document
from loaders._errors import LevelError
from loaders._level import Level
from loaders.tiled._level import build_level
from loaders.tiled._limits import MAX_FILE_BYTES
from loaders.tiled._map import read_map
from loaders.tiled._options import OPTIONS, Options
from loaders.tiled._record import Record, file_type
from loaders.tiled._tmj import parse_json
from loaders.tiled._tmx import parse_xml


class _TiledDocument(Document):
    format = "tiled"
    _max_bytes = MAX_FILE_BYTES
    _options = tuple(OPTIONS)

    def _take(self, root: Record) -> None:
        found = file_type(root)
        if found != "map":
            cause = f"this is a Tiled {found}, not a map" if found else "this is not a Tiled map"
            raise LevelError(root.location, cause, "name the map's own file")
        self._root = root

    def _build(self, options: Mapping[str, Any]) -> Level:
        chosen = Options(options, self._location)
        return build_level(read_map(self._root, self.path), chosen)


class TmxDocument(_TiledDocument):
    """A map in XML. `to_level` reads its tilesets and templates, from beside `path`."""

    def _parse(self, text: str) -> None:
        self._take(parse_xml(text, str(self.path)))


class TmjDocument(_TiledDocument):
    """A map in JSON. `to_level` reads its tilesets and templates, from beside `path`."""

    def _parse(self, text: str) -> None:
        self._take(parse_json(text, str(self.path)))
