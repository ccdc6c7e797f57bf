"""What the documents of all formats share."""

import codecs
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

from loaders._errors import LevelError, Location, suggest
from loaders._files import AnyPath, decode, read_bytes, write_text
from loaders._level import Level
from loaders._limits import MEBIBYTE


class Document(ABC):
    """One file as its format sees it.

    The text is the only truth: an edit changes part of it and parses it again. So whatever the
    edit did not touch is written back as it was read, and locations are never stale.
    """

    format: ClassVar[str]
    _max_bytes: ClassVar[int] = 2 * MEBIBYTE
    _options: ClassVar[tuple[str, ...]] = ()
    # The codec's error handler, for bytes that are not UTF-8.
    _bad_bytes: ClassVar[str] = "strict"

    def __init__(self, text: str, path: AnyPath = "<text>") -> None:
        """Parse `text`. Messages name `path`, and `reload` reads it."""
        self.path = Path(path)
        self._encoding = "utf-8"
        self.update(text)

    def to_text(self) -> str:
        """Return the file's text, with any edits."""
        return self._text

    def update(self, text: str) -> None:
        """Replace the whole text. A LevelError leaves the document as it was."""
        self._check_size(len(text.encode(errors="replace")))
        self._parse(text)
        self._text = text

    def to_level(self, **options: Any) -> Level:
        """Compile the document. An option that is None takes its default."""
        self._check_options(options)
        return self._build({name: value for name, value in options.items() if value is not None})

    def save(self, path: AnyPath) -> None:
        """Write the text to `path`. A failure leaves an existing file whole."""
        write_text(Path(path), self.to_text(), self._encoding, self._bad_bytes)

    def reload(self) -> Self:
        """Read the file again, dropping unsaved edits, and return this document."""
        data = read_bytes(self.path, self._max_bytes + 1)
        self._check_size(len(data))
        self.update(decode(data, self.path, self._bad_bytes))
        self._encoding = "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8"
        return self

    @classmethod
    def _open(cls, path: Path) -> Self:
        # The constructor wants text, which only `reload` knows how to get.
        document = cls.__new__(cls)
        document.path = path
        return document.reload()

    @property
    def _location(self) -> Location:
        return Location(str(self.path))

    def _check_options(self, options: Mapping[str, Any]) -> None:
        for name in options:
            if name not in self._options:
                remedy = suggest(name, self._options) if self._options else "it takes none"
                message = f"the {self.format} format has no option {name!r}"
                raise LevelError(self._location, message, remedy)

    def _check_size(self, byte_count: int) -> None:
        if byte_count > self._max_bytes:
            limit = f"the limit for the {self.format} format is {self._max_bytes // MEBIBYTE} MiB"
            raise LevelError(self._location, f"the file is too large: {limit}", "split the level")

    @abstractmethod
    def _parse(self, text: str) -> None:
        """Take in the meaning of `text`, or raise LevelError and change nothing."""

    @abstractmethod
    def _build(self, options: Mapping[str, Any]) -> Level:
        """Make the level, given only options that `_options` names."""
