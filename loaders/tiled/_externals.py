"""The tilesets and templates that a map keeps in other files."""

import os
import posixpath
import re
from pathlib import Path

from loaders._errors import LevelError, Location, quoted
from loaders._files import decode, read_bytes
from loaders.tiled._limits import MAX_FILE_BYTES, Budget
from loaders.tiled._record import Record, file_type
from loaders.tiled._tmj import parse_json
from loaders.tiled._tmx import parse_xml

# One letter before the colon is a drive. Two slashes name a host, on Windows.
_REMOTE = re.compile(r"[a-z][a-z0-9+.-]+:|//", re.IGNORECASE)


class Externals:
    """Reads each file once, so that two references to it give the very same record."""

    def __init__(self, map_path: Path, budget: Budget) -> None:
        self._folder = map_path.parent
        self._budget = budget
        self._roots: dict[str, Record] = {}
        self._roots_by_name: dict[str, Record] = {}
        self._folders: dict[str, str] = {}

    def path_from_map(self, referrer: Record, key: str) -> str:
        """Respell a path that any of the files gives, to start from the map's folder."""
        name = referrer.text(key).replace("\\", "/")
        if not name or _REMOTE.match(name):
            return name
        folder = self._folders.get(referrer.location.file, "")
        return posixpath.normpath(posixpath.join(folder, name))

    def read(self, referrer: Record, key: str, wanted: str) -> Record:
        """Read the "tileset" or "template" that `referrer[key]` names."""
        name = self.path_from_map(referrer, key)
        if name not in self._roots_by_name:
            self._roots_by_name[name] = self._root(name, wanted, referrer.location)
        if file_type(self._roots_by_name[name]) != wanted:
            raise LevelError(referrer.location, f"{quoted(name)} is not a {wanted}")
        return self._roots_by_name[name]

    def _root(self, name: str, wanted: str, origin: Location) -> Record:
        if _REMOTE.match(name):
            message = f"the {wanted} {quoted(name)} is not a local file"
            raise LevelError(origin, message, "save a copy beside the map, and name that")
        path = self._folder / name
        try:
            data = read_bytes(path, MAX_FILE_BYTES + 1)
        except LevelError as error:
            remedy = "put the file there, or correct the path"
            raise LevelError(origin, f"{wanted} {quoted(name)}: {error.message}", remedy) from None
        self._budget.external_bytes.spend(len(data), origin)
        identity = os.path.realpath(path)
        if identity not in self._roots:
            self._roots[identity] = _parse(data, path, wanted)
            self._folders[str(path)] = posixpath.dirname(name)
        return self._roots[identity]


def _parse(data: bytes, path: Path, wanted: str) -> Record:
    # A map can name any file, and a parser's own words could give away what is in it.
    cause = "it is not UTF-8"
    try:
        text = decode(data, path)
        # By content: these files go by six extensions, and by .xml too.
        is_xml = text.lstrip().startswith("<")
        cause = f"its {'XML' if is_xml else 'JSON'} is not valid, or not allowed, here"
        return (parse_xml if is_xml else parse_json)(text, str(path))
    except LevelError as error:
        message = f"cannot read this as a {wanted}: {cause}"
        raise LevelError(error.location, message, "save it again from Tiled") from None
