"""Reading, writing and converting levels of any format."""

from pathlib import Path
from typing import Any

from loaders._document import Document
from loaders._errors import LevelError, Location
from loaders._files import AnyPath
from loaders._formats import bundled_paths, document_type, open_document
from loaders._level import Level
from loaders.level_json import LevelDocument


def bundled() -> tuple[str, ...]:
    """Return the names of the levels that ship with the package."""
    return tuple(bundled_paths())


def read(source: AnyPath, *, role: str | None = None) -> Document:
    """Read a file, a level folder or a bundled level as its format sees it.

    An existing path wins over a bundled name. `role` picks one map of a level folder.
    """
    document = open_document(source, role)
    if role is not None:
        document._check_options({"role": role})
    return document


def load(source: AnyPath, **options: Any) -> Level:
    """Read a file, a level folder or a bundled level, and compile it with its format's options."""
    return open_document(source, options.get("role")).to_level(**options)


def save(level: Level, path: AnyPath) -> None:
    """Write a level as Level JSON. A failure leaves an existing file whole."""
    if document_type(Path(path)) is not LevelDocument:
        message = "a level is saved as Level JSON"
        raise LevelError(Location(str(Path(path))), message, "end the name in .json")
    LevelDocument.from_level(level, path).save(path)


def convert(source: AnyPath, target: AnyPath, **options: Any) -> Level:
    """Write `source` as Level JSON or in its own format, as the target's extension says.

    Nothing is written unless the source loads. Returns the level, for its warnings.
    """
    document = open_document(source, options.get("role"))
    target_type = document_type(Path(target))
    if target_type not in (LevelDocument, type(document)):
        endings = " or ".join(dict.fromkeys([".json", document.path.suffix.lower()]))
        message = f"a {document.format} level converts only to Level JSON or to its own format"
        raise LevelError(Location(str(Path(target))), message, f"end the name in {endings}")
    level = document.to_level(**options)
    if target_type is type(document):
        document.save(target)
    else:
        save(level, target)
    return level
