"""Which format reads which extension: ours, those registered from Python, and installed ones."""

import inspect
import pkgutil
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from loaders._document import Document
from loaders._errors import LevelError, Location
from loaders._level import NO_FILE, Level

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

Reader: TypeAlias = type[Document] | Callable[..., Level]

_ENTRY_POINT_GROUP = "centitick.formats"
# These are named by import path, so that a program imports only the formats that it reads.
_BUILT_IN = {
    ".brd": "loaders.brd:BoardDocument",
    ".bzw": "loaders.bzw:WorldDocument",
    ".detective": "loaders.layered:MapDocument",
    ".ghost": "loaders.layered:MapDocument",
    ".xml": "loaders.scroller:ScrollerDocument",
    ".tmx": "loaders.tiled:TmxDocument",
    ".tmj": "loaders.tiled:TmjDocument",
    ".world": "loaders.tiled:WorldDocument",
    ".ldtk": "loaders.ldtk:ProjectDocument",
    ".ldtkl": "loaders.ldtk:LevelFileDocument",
    ".json": "loaders.level_json:LevelDocument",
}
# People registered readers of their own for these before they were built in, and still may.
_REPLACEABLE = (".world", ".ldtk", ".ldtkl")
_registered: dict[str, type[Document]] = {}


def register_format(extension: str, reader: Reader) -> None:
    """Have `reader` read the files that end in `extension`, such as ".maze", in any letter case.

    `reader` is a subclass of `Document`, or a function `reader(text, file)` that returns a Level.
    `file` is the file's name, for Locations, and any further parameters are the format's options.
    Registering an extension again replaces its reader. A built-in extension raises ValueError,
    except .ldtk, .ldtkl and .world.
    """
    if not isinstance(extension, str) or not re.fullmatch(r"\.?[\w+-]+", extension):
        raise ValueError(f"{extension!r} is not an extension; write one such as '.maze'")
    suffix = _as_suffix(extension)
    if suffix in _BUILT_IN and suffix not in _REPLACEABLE:
        raise ValueError(f"{suffix} belongs to a built-in format; choose another extension")
    _registered[suffix] = _as_document_type(suffix, reader)


def document_type(path: Path) -> type[Document] | None:
    """Return the class that reads files with this path's extension, if there is one."""
    suffix = path.suffix.lower()
    if suffix in _REPLACEABLE and suffix not in _registered and suffix in _installed():
        _load_plug_in(suffix, _installed()[suffix], Location(str(path)))
    if suffix in _BUILT_IN and suffix not in _registered:
        built_in: type[Document] = pkgutil.resolve_name(_BUILT_IN[suffix])
        return built_in
    if suffix not in _registered and (plug_ins := _installed().get(suffix)):
        _load_plug_in(suffix, plug_ins, Location(str(path)))
    return _registered.get(suffix)


def known_extensions() -> list[str]:
    """List every extension that has a format, without importing any."""
    return list(dict.fromkeys([*_BUILT_IN, *sorted({*_registered, *_installed()})]))


def _as_suffix(extension: str) -> str:
    return "." + extension.lower().removeprefix(".")


def _installed() -> dict[str, dict[str, "EntryPoint"]]:
    """Return the entry points for each extension, by the object that they name."""
    # Importing this takes longer than reading a small level, so most built-in formats skip it.
    import importlib.metadata

    found: dict[str, dict[str, EntryPoint]] = {}
    for package in importlib.metadata.distributions():
        try:
            entry_points = package.entry_points.select(group=_ENTRY_POINT_GROUP)
        except (TypeError, ValueError):
            # One package's damaged entry_points.txt must not hide the formats of the others.
            continue
        for entry_point in entry_points:
            found.setdefault(_as_suffix(entry_point.name), {})[entry_point.value] = entry_point
    return found


def _load_plug_in(suffix: str, plug_ins: Mapping[str, "EntryPoint"], location: Location) -> None:
    if len(plug_ins) > 1:
        message = f"several installed formats read {suffix} files: {', '.join(sorted(plug_ins))}"
        remedy = "uninstall all but one, or choose with loaders.register_format"
        raise LevelError(location, message, remedy)
    [(name, entry_point)] = plug_ins.items()
    try:
        register_format(suffix, entry_point.load())
    except (Exception, SystemExit) as error:  # Importing another's package can raise anything.
        message = f"the {suffix} format, {name}, cannot be loaded: {type(error).__name__}: {error}"
        raise LevelError(location, message, "repair or uninstall its package") from error


def _as_document_type(suffix: str, reader: Reader) -> type[Document]:
    if isinstance(reader, type) and issubclass(reader, Document):
        if inspect.isabstract(reader) or not hasattr(reader, "format"):
            raise TypeError(f"{reader.__name__} must set `format` and define `build`")
        return reader
    try:
        signature = inspect.signature(reader)
        given = signature.bind_partial("text", "file").arguments
    except (TypeError, ValueError):
        wanted = "a subclass of loaders.Document, or a function of (text, file)"
        raise TypeError(f"a format is {wanted}, which {reader!r} is not") from None

    class FunctionDocument(Document):
        """A file of a format that only turns text into a Level."""

        format = suffix.removeprefix(".")
        option_names = tuple(
            name
            for name, each in signature.parameters.items()
            if name not in given and each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
        )

        def build(self, options: Mapping[str, Any]) -> Level:
            return _call_reader(reader, self, options)

    return FunctionDocument


def _call_reader(
    reader: Callable[..., object], document: Document, options: Mapping[str, Any]
) -> Level:
    whose = f"the reader of the {document.format} format"
    try:
        level = reader(document.to_text(), str(document.path), **options)
    except LevelError:
        raise
    except Exception as error:
        # Callers rely on a bad file raising LevelError, even one that the reader did not foresee.
        message = f"{whose} raised {type(error).__name__}: {error}"
        raise LevelError(document.location, message) from error
    if not isinstance(level, Level):
        raise LevelError(document.location, f"{whose} returned {type(level).__name__}, not a Level")
    # The reader need not repeat what is known here, so fields left at their defaults are filled.
    return replace(
        level,
        format=document.format if level.format == "json" else level.format,
        location=document.location if level.location == NO_FILE else level.location,
    )
