"""Reading, writing and converting levels of any format.

A format is imported where it is first needed, to keep start-up short.
"""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from loaders._collection import collector_paused
from loaders._document import Document
from loaders._encodings import top_level_keys
from loaders._errors import MEBIBYTE, LevelError, Location, quoted, suggest
from loaders._files import AnyPath, read_bytes, reporting
from loaders._level import Level
from loaders._registry import document_type, known_extensions

if TYPE_CHECKING:
    from loaders.layered import MapDocument

_BUNDLED_FOLDER = Path(__file__).with_name("levels")
_TILED_KEYS = {"layers", "tilesets", "orientation", "tiledversion", "tileheight", "object"}
_LEVEL_KEYS = {"entities", "game", "tick_ms", "metadata"}
_SUFFIX_BY_KEY = {
    **dict.fromkeys(_TILED_KEYS, ".tmj"),
    **dict.fromkeys(_LEVEL_KEYS, ".json"),
    **dict.fromkeys(("jsonVersion", "defs"), ".ldtk"),
}
# The root element, after any declaration, comments and DOCTYPE.
_TILED_ROOT = re.compile(
    r"(?>[\s\ufeff]+|<!--.*?-->|<[?!][^>]*>)*+<(?:map|tileset|template)[\s>/]", re.DOTALL
)


def bundled() -> tuple[str, ...]:
    """Return the names of the levels that ship with the package."""
    return tuple(_bundled_paths())


def read(source: AnyPath, *, role: str | None = None) -> Document:
    """Read a file, a level folder or a bundled level as its format sees it.

    An existing path wins over a bundled name. "file#Name" chooses the level of an LDtk project or a
    Tiled world that `to_level` makes. `role` picks one map of a level folder, by default the first.
    """
    document = _open_document(source, role)
    if role is not None:
        document._check_options({"role": role})
    return document


def load(source: AnyPath, **options: Any) -> Level:
    """Read a file, a level folder or a bundled level, and compile it with its format's options."""
    with collector_paused():
        return _compile(source, _open_document(source, options.get("role")), options)


def list_levels(source: AnyPath) -> tuple[str, ...]:
    """Return a source for each level of an LDtk project or a Tiled world, as "file#Name".

    Any other source, and one that already names a level, is a single level and is returned alone.
    """
    document = _open_document(source, None)
    names = document.level_names() if document._wanted_level is None else ()
    return tuple(f"{os.fspath(source)}#{name}" for name in names) or (os.fspath(source),)


def save(level: Level, path: AnyPath) -> None:
    """Write a level as Level JSON. A failure leaves an existing file whole."""
    from loaders.level_json import LevelDocument

    if Path(path).suffix.lower() != ".json":
        message = "a level is saved as Level JSON"
        raise LevelError(Location(str(Path(path))), message, "end the name in .json")
    LevelDocument.from_level(level, path).save(path)


def convert(source: AnyPath, target: AnyPath, **options: Any) -> Level:
    """Write `source` as Level JSON or in its own format, as the target's extension says.

    Nothing is written unless the source loads. Returns the level, for its warnings.
    """
    from loaders.layered import MapDocument
    from loaders.layered._document import role_of
    from loaders.level_json import LevelDocument

    document = _open_document(source, options.get("role"))
    target_type = document_type(Path(target))
    if Path(target).suffix.lower() == document.path.suffix.lower() == ".xml":
        target_type = type(document)
    if target_type is MapDocument and (chosen := _map_in(source, document, Path(target), options)):
        document = chosen
        options["role"] = role_of(chosen.path, None)
    if target_type not in (LevelDocument, type(document)):
        endings = " or ".join(dict.fromkeys([".json", document.path.suffix.lower()]))
        message = f"a {document.format} level converts only to Level JSON or to its own format"
        raise LevelError(Location(str(Path(target))), message, f"end the name in {endings}")
    level = _compile(source, document, options)
    if target_type is type(document):
        document.save(target)
    else:
        save(level, target)
    return level


def _is_whole_folder(source: AnyPath, document: Document, options: dict[str, Any]) -> bool:
    """Did `source` name the folder of this layered map, and no role?"""
    is_map = document.format == "layered"
    return is_map and not Path(source).is_file() and options.get("role") is None


def _compile(source: AnyPath, document: Document, options: dict[str, Any]) -> Level:
    if not _is_whole_folder(source, document, options):
        return document.to_level(**options)
    from loaders.layered._document import load_folder

    return load_folder(cast("MapDocument", document), options)


def _map_in(
    source: AnyPath, document: Document, target: Path, options: dict[str, Any]
) -> Document | None:
    """Take one map out of a source that may hold two: by default, the one that `target` names."""
    from loaders.layered import MapDocument
    from loaders.layered._document import role_of

    role = options.get("role") or role_of(target, None)
    if _is_whole_folder(source, document, options):
        return _open_document(source, role)
    if document.format == "json" and (level := document.to_level()).format == "layered":
        return MapDocument.from_level(level, role=role, table=options.get("table"))
    return None


def _bundled_paths() -> dict[str, Path]:
    """Map each bundled level's name to its file or folder, in order of name."""
    paths = [path for path in _BUNDLED_FOLDER.iterdir() if not path.name.startswith(".")]
    folders = {path.stem: path for path in paths if path.is_dir()}
    files = {path.stem: path for path in paths if path.is_file()}
    # A folder that shares a file's name holds that level's assets.
    return dict(sorted((folders | files).items()))


def _open_document(source: AnyPath, role: str | None) -> Document:
    """Read the document that a path or a bundled name stands for."""
    source, level_name = _split_level_name(source)
    with reporting("read", Path(source)):
        path = _existing_path(source)
        if path.is_dir():
            path = _file_in_folder(path, role)
    document = document_type(_as_its_contents_say(path))
    if document is None:
        cause = f"unknown extension {quoted(path.suffix)}" if path.suffix else "no extension"
        raise LevelError(Location(str(path)), f"not a level file: {cause}", _known_suffixes())
    opened = document._open(path)
    if level_name is not None:
        opened._choose_level(level_name)
    return opened


def _split_level_name(source: AnyPath) -> tuple[AnyPath, str | None]:
    """Part "file#Name". A file's own name may have a "#" too, so what exists decides."""
    text = os.fspath(source)
    cuts = [found.start() for found in re.finditer("#", text)]
    if not cuts or os.path.lexists(text):
        return source, None
    existing = (cut for cut in reversed(cuts) if os.path.isfile(text[:cut]))  # noqa: PTH113
    cut = next(existing, cuts[-1] if Path(text[: cuts[-1]]).suffix else None)
    return (source, None) if cut is None else (text[:cut], text[cut + 1 :])


def _as_its_contents_say(path: Path) -> Path:
    """Give a path the extension of its true format, since the editors also write .json and .xml."""
    suffix = path.suffix.lower()
    if suffix not in (".json", ".xml"):
        return path
    # Bytes that are not UTF-8 are reported later, by the document that reads the file.
    start = read_bytes(path, 4 * MEBIBYTE).decode(errors="replace")
    if suffix == ".xml":
        return path.with_suffix(".tmx") if _TILED_ROOT.match(start) else path
    # The first top-level key that only one of the formats has decides.
    telling = (_SUFFIX_BY_KEY[key] for key in top_level_keys(start) if key in _SUFFIX_BY_KEY)
    return path.with_suffix(next(telling, suffix))


def _existing_path(source: AnyPath) -> Path:
    path, name = Path(source), os.fspath(source)
    # Path("") is the current folder, which an empty name does not mean.
    if name and path.exists():
        return path
    bundled = _bundled_paths()
    if name in bundled:
        return bundled[name]
    if path.suffix or len(path.parts) > 1:
        raise LevelError(Location(name), "no such file or folder", "check the path")
    raise LevelError(Location(name), "no such file or bundled level", suggest(name, bundled))


def _file_in_folder(folder: Path, role: str | None) -> Path:
    from loaders.layered._document import map_in_folder

    if file := map_in_folder(folder, role):
        return file
    raise LevelError(Location(str(folder)), "this folder is not a level", _known_suffixes())


def _known_suffixes() -> str:
    *others, last = known_extensions()
    return f"name a file that ends in {', '.join(others)} or {last}"
