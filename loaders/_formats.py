"""The table of formats, and finding the file that a path or a bundled name stands for."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from loaders._document import Document
from loaders._errors import LevelError, Location, quoted, suggest
from loaders._files import AnyPath, reporting
from loaders.brd import BoardDocument
from loaders.bzw import WorldDocument
from loaders.layered import MapDocument
from loaders.layered._roles import map_in_folder
from loaders.level_json import LevelDocument
from loaders.scroller import ScrollerDocument
from loaders.tiled import TmjDocument, TmxDocument
from loaders.tiled._tmj import holds_tiled_json


class Format(NamedTuple):
    document: type[Document]
    suffixes: tuple[str, ...]
    # For a format whose levels are folders: picks the file for a role, or None if not its folder.
    file_in_folder: Callable[[Path, Any], Path | None] | None = None


FORMATS = (
    Format(BoardDocument, (".brd",)),
    Format(WorldDocument, (".bzw",)),
    Format(MapDocument, (".detective", ".ghost"), map_in_folder),
    Format(ScrollerDocument, (".xml",)),
    Format(TmxDocument, (".tmx",)),
    Format(TmjDocument, (".tmj",)),
    Format(LevelDocument, (".json",)),
)

_BUNDLED_FOLDER = Path(__file__).with_name("levels")


def bundled_paths() -> dict[str, Path]:
    """Map each bundled level's name to its file or folder, in order of name."""
    paths = sorted(_BUNDLED_FOLDER.iterdir())
    return {path.stem: path for path in paths if not path.name.startswith(".")}


def document_type(path: Path) -> type[Document] | None:
    """Return the kind of document that a file of this name holds."""
    suffix = path.suffix.lower()
    return next((entry.document for entry in FORMATS if suffix in entry.suffixes), None)


def open_document(source: AnyPath, role: str | None) -> Document:
    """Read the document that a path or a bundled name stands for."""
    with reporting("read", Path(source)):
        path = _existing_path(source)
        if path.is_dir():
            path = _file_in_folder(path, role)
    document = document_type(path)
    if document is None:
        cause = f"unknown extension {quoted(path.suffix)}" if path.suffix else "no extension"
        raise LevelError(Location(str(path)), f"not a level file: {cause}", _known_suffixes())
    # Tiled also writes .json, and only the keys tell the two apart.
    if document is LevelDocument and holds_tiled_json(path):
        document = TmjDocument
    return document._open(path)


def _existing_path(source: AnyPath) -> Path:
    path, name = Path(source), os.fspath(source)
    # Path("") is the current folder, which an empty name does not mean.
    if name and path.exists():
        return path
    bundled = bundled_paths()
    if name in bundled:
        return bundled[name]
    if path.suffix or len(path.parts) > 1:
        raise LevelError(Location(name), "no such file or folder", "check the path")
    raise LevelError(Location(name), "no such file or bundled level", suggest(name, bundled))


def _file_in_folder(folder: Path, role: str | None) -> Path:
    for entry in FORMATS:
        if entry.file_in_folder and (file := entry.file_in_folder(folder, role)):
            return file
    raise LevelError(Location(str(folder)), "this folder is not a level", _known_suffixes())


def _known_suffixes() -> str:
    suffixes = [suffix for entry in FORMATS for suffix in entry.suffixes]
    return f"name a file that ends in {', '.join(suffixes[:-1])} or {suffixes[-1]}"
