"""The table of formats, and finding the file that a path or a bundled name stands for."""

import os
import pkgutil
from pathlib import Path

from loaders._document import Document
from loaders._errors import LevelError, Location, quoted, suggest
from loaders._files import AnyPath, read_bytes, reporting
from loaders._json import top_level_keys
from loaders._limits import MEBIBYTE

# By import path, so that a program waits only for the formats that it reads.
FORMATS = {
    ".brd": "loaders.brd:BoardDocument",
    ".bzw": "loaders.bzw:WorldDocument",
    ".detective": "loaders.layered:MapDocument",
    ".ghost": "loaders.layered:MapDocument",
    ".xml": "loaders.scroller:ScrollerDocument",
    ".tmx": "loaders.tiled:TmxDocument",
    ".tmj": "loaders.tiled:TmjDocument",
    ".json": "loaders.level_json:LevelDocument",
}

_BUNDLED_FOLDER = Path(__file__).with_name("levels")
_TILED_KEYS = {"layers", "tilesets", "orientation", "tiledversion", "tileheight", "object"}
_LEVEL_KEYS = {"entities", "game", "tick_ms", "metadata"}


def bundled_paths() -> dict[str, Path]:
    """Map each bundled level's name to its file or folder, in order of name."""
    paths = [path for path in _BUNDLED_FOLDER.iterdir() if not path.name.startswith(".")]
    folders = {path.stem: path for path in paths if path.is_dir()}
    files = {path.stem: path for path in paths if path.is_file()}
    # A folder that shares a file's name holds that level's assets.
    return dict(sorted((folders | files).items()))


def document_type(suffix: str) -> type[Document] | None:
    """Return the kind of document that a file with this extension holds."""
    name = FORMATS.get(suffix.lower())
    return pkgutil.resolve_name(name) if name else None


def open_document(source: AnyPath, role: str | None) -> Document:
    """Read the document that a path or a bundled name stands for."""
    with reporting("read", Path(source)):
        path = _existing_path(source)
        if path.is_dir():
            path = _file_in_folder(path, role)
    # Tiled also writes .json, and only the keys tell the two apart.
    is_tiled_json = path.suffix.lower() == ".json" and _holds_tiled_json(path)
    document = document_type(".tmj" if is_tiled_json else path.suffix)
    if document is None:
        cause = f"unknown extension {quoted(path.suffix)}" if path.suffix else "no extension"
        raise LevelError(Location(str(path)), f"not a level file: {cause}", _known_suffixes())
    return document._open(path)


def _holds_tiled_json(path: Path) -> bool:
    """Tell Tiled's JSON from Level JSON by the first top-level key that only one of them has."""
    # Bad bytes are for the chosen document to report.
    start = read_bytes(path, 4 * MEBIBYTE).decode(errors="replace")
    telling = (key for key in top_level_keys(start) if key in _TILED_KEYS or key in _LEVEL_KEYS)
    return next(telling, None) in _TILED_KEYS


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
    from loaders.layered._roles import map_in_folder

    if file := map_in_folder(folder, role):
        return file
    raise LevelError(Location(str(folder)), "this folder is not a level", _known_suffixes())


def _known_suffixes() -> str:
    *others, last = FORMATS
    return f"name a file that ends in {', '.join(others)} or {last}"
