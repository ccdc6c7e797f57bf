"""Reading, writing and converting levels of any format.

A format is imported where it is first needed, to keep start-up short.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from loaders._document import Document
from loaders._errors import LevelError, Location
from loaders._files import AnyPath
from loaders._formats import bundled_paths, document_type, open_document
from loaders._level import Level

if TYPE_CHECKING:
    from loaders.layered import MapDocument


def bundled() -> tuple[str, ...]:
    """Return the names of the levels that ship with the package."""
    return tuple(bundled_paths())


def read(source: AnyPath, *, role: str | None = None) -> Document:
    """Read a file, a level folder or a bundled level as its format sees it.

    An existing path wins over a bundled name. `role` picks one map of a level folder, by default
    the first.
    """
    document = open_document(source, role)
    if role is not None:
        document._check_options({"role": role})
    return document


def load(source: AnyPath, **options: Any) -> Level:
    """Read a file, a level folder or a bundled level, and compile it with its format's options."""
    return _compile(source, open_document(source, options.get("role")), options)


def save(level: Level, path: AnyPath) -> None:
    """Write a level as Level JSON. A failure leaves an existing file whole."""
    from loaders.level_json import LevelDocument

    if document_type(Path(path).suffix) is not LevelDocument:
        message = "a level is saved as Level JSON"
        raise LevelError(Location(str(Path(path))), message, "end the name in .json")
    LevelDocument.from_level(level, path).save(path)


def convert(source: AnyPath, target: AnyPath, **options: Any) -> Level:
    """Write `source` as Level JSON or in its own format, as the target's extension says.

    Nothing is written unless the source loads. Returns the level, for its warnings.
    """
    from loaders.layered import MapDocument
    from loaders.layered._roles import role_of
    from loaders.level_json import LevelDocument

    document = open_document(source, options.get("role"))
    target_type = document_type(Path(target).suffix)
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
    from loaders.layered._pair import load_folder

    return load_folder(cast("MapDocument", document), options)


def _map_in(
    source: AnyPath, document: Document, target: Path, options: dict[str, Any]
) -> Document | None:
    """Take one map out of a source that may hold two: by default, the one that `target` names."""
    from loaders.layered import MapDocument
    from loaders.layered._roles import role_of

    role = options.get("role") or role_of(target, None)
    if _is_whole_folder(source, document, options):
        return open_document(source, role)
    if document.format == "json" and (level := document.to_level()).format == "layered":
        return MapDocument.from_level(level, role=role, table=options.get("table"))
    return None
