"""Tiled's `.world` files, each of which lists several maps."""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import product
from pathlib import Path, PurePosixPath
from typing import Any

from loaders._document import Document
from loaders._errors import LevelError, Location, check_limit, quoted
from loaders._files import reporting
from loaders._level import Level
from loaders._tilemap.options import OPTIONS
from loaders._tilemap.records import MAX_LEVELS, Record, parse_records, path_within, read_named
from loaders.tiled._document import TmjDocument, TmxDocument

_MAX_PATTERN_LENGTH = 200
_MOST_REPEATS = 5
_ESCAPE_OR_SET = re.compile(r"\\.|\[(?:\\.|[^\]])*\]")


class WorldDocument(Document):
    """A list of maps. `to_level` loads the one that the source's `#Name` chose, or the first."""

    format = "tiled"
    option_names = OPTIONS

    def parse(self, text: str) -> None:
        """Parse the list. The maps themselves are read only by `to_level`."""
        root = parse_records(text, str(self.path), "a Tiled world")
        if not root.keys() & {"maps", "patterns"}:
            message = "this is not a Tiled world: it has neither 'maps' nor 'patterns'"
            raise LevelError(root.location, message, "name a map's own file")
        for entry in root.records("maps"):
            if not entry.text("fileName"):
                raise entry.wrong("fileName", "the path of a map")
        patterns = [(_compiled(entry), entry.location) for entry in root.records("patterns")]
        check_limit(len(root.records("maps")) + len(patterns), MAX_LEVELS, "maps", root.location)
        self._root, self._patterns = root, patterns

    def level_names(self) -> tuple[str, ...]:
        """Return each map's file name without its extension, or its path if two would be alike."""
        return tuple(self._maps())

    def _aliases(self) -> Mapping[str, str]:
        paths = {path: name for name, (path, _) in self._maps().items()}
        return {PurePosixPath(path).name: name for path, name in reversed(paths.items())} | paths

    def _maps(self) -> dict[str, tuple[str, Location]]:
        """Return each map's path and the place that lists it, by name."""
        places: dict[str, Location] = {}
        for entry in self._root.records("maps"):
            places.setdefault(path_within("", entry.text("fileName")), entry.location)
        if self._patterns:
            with reporting("read", self.path.parent):
                files = sorted(each.name for each in self.path.parent.iterdir())
            maps = [name for name in files if Path(name).suffix.lower() in _MAP_SUFFIXES]
            for (pattern, location), name in product(self._patterns, maps):
                if pattern.search(name):
                    places.setdefault(name, location)
        if not places:
            remedy = "add one in Tiled, or correct its patterns"
            raise LevelError(self._root.location, "this world has no maps", remedy)
        stems = Counter(PurePosixPath(path).stem for path in places)
        return {
            stem if stems[stem := PurePosixPath(path).stem] == 1 else path: (path, location)
            for path, location in places.items()
        }

    def build(self, options: Mapping[str, Any]) -> Level:
        """Read the chosen map, and make the same level as its own file gives."""
        maps = self._maps()
        name, location = maps[self._chosen_level()]
        path = self.path.parent / name
        start = read_named(self.path.parent, name, "map", location, 4096)
        is_xml = start.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"<")
        if path.suffix.lower() not in _MAP_SUFFIXES:
            remedy = f"name a file that ends in {', '.join(_MAP_SUFFIXES)}"
            raise LevelError(location, f"{quoted(name)} is not a map", remedy)
        return (TmxDocument if is_xml else TmjDocument)._open(path).build(options)


_MAP_SUFFIXES = (".tmx", ".tmj", ".json", ".xml")


def _compiled(entry: Record) -> re.Pattern[str]:
    pattern = entry.text("regexp")
    bare = _ESCAPE_OR_SET.sub("x", pattern[:_MAX_PATTERN_LENGTH])
    # A repeated group, or many repeats in a row, can take for ever to fail on one name.
    is_slow = re.search(r"\)[*+{]", bare) or len(re.findall("[*+{]", bare)) > _MOST_REPEATS
    if is_slow or len(re.findall("[?|]", bare)) > 10 or len(pattern) > _MAX_PATTERN_LENGTH:
        remedy = "repeat no group and few characters, or list the maps under 'maps'"
        raise LevelError(entry.location, f"the pattern {quoted(pattern)} is too complex", remedy)
    try:
        return re.compile(pattern or "(?!)")
    except (re.error, OverflowError) as error:
        message = f"{quoted(pattern)} is not a regular expression: {error}"
        raise LevelError(entry.location, message) from None
