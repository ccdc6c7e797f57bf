"""What the documents of all formats share."""

import codecs
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

from loaders._errors import MEBIBYTE, LevelError, Location, quoted, suggest, suggest_among_many
from loaders._files import AnyPath, decode, read_bytes, write_text
from loaders._level import Level


class Document(ABC):
    """One file as its format sees it.

    The text is the only truth: an edit changes part of it and parses it again. So whatever the
    edit did not touch is written back as it was read, and locations are never stale.

    A format's subclass sets `format`, its name, and defines `build`. It may also define `parse`,
    list its options in `option_names`, and change `max_bytes`, the size of the largest file.
    """

    format: ClassVar[str]
    """The name of the format."""
    max_bytes: ClassVar[int] = 2 * MEBIBYTE
    """The size of the largest file that is read."""
    option_names: ClassVar[tuple[str, ...]] = ()
    """The options that `to_level` takes."""
    # The codec's error handler, for bytes that are not UTF-8.
    _bad_bytes: ClassVar[str] = "strict"
    # What followed "#" in the source, for a file of several levels.
    _wanted_level: str | None = None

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
        self.parse(text)
        self._text = text

    def to_level(self, **options: Any) -> Level:
        """Compile the document. An option that is None takes its default."""
        self._check_options(options)
        return self.build({name: value for name, value in options.items() if value is not None})

    def level_names(self) -> tuple[str, ...]:
        """Return what may follow "#" in a source. A file that is a single level has no names."""
        return ()

    def _aliases(self) -> Mapping[str, str]:
        """Return the level's name for each further spelling that is accepted."""
        return {}

    def _choose_level(self, name: str) -> None:
        self._wanted_level = name
        self._chosen_level()

    def _chosen_level(self) -> str:
        names, wanted = self.level_names(), self._wanted_level
        if not names:
            message = f"this file is a single level, so it has none called {quoted(wanted or '')}"
            raise LevelError(self.location, message, "leave out the '#' and what follows it")
        if wanted is None or wanted in names:
            return wanted or names[0]
        spellings = {**self._aliases(), **{name: name for name in names}}
        alike = {name for each, name in spellings.items() if each.casefold() == wanted.casefold()}
        if wanted in spellings or len(alike) == 1:
            return spellings.get(wanted) or alike.pop()
        message = f"there is no level called {quoted(wanted)}"
        raise LevelError(self.location, message, suggest_among_many(wanted, names))

    def save(self, path: AnyPath) -> None:
        """Write the text to `path`. A failure leaves an existing file whole."""
        write_text(Path(path), self.to_text(), self._encoding, self._bad_bytes)

    def reload(self) -> Self:
        """Read the file again, dropping unsaved edits, and return this document."""
        data = read_bytes(self.path, self.max_bytes + 1)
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
    def location(self) -> Location:
        """The place to name for a fault of the whole file."""
        return Location(str(self.path))

    def _check_options(self, options: Mapping[str, Any]) -> None:
        for name in options:
            if name not in self.option_names:
                remedy = suggest(name, self.option_names) if self.option_names else "it takes none"
                message = f"the {self.format} format has no option {name!r}"
                raise LevelError(self.location, message, remedy)

    def _check_size(self, byte_count: int) -> None:
        if byte_count > self.max_bytes:
            mebibytes, rest = divmod(self.max_bytes, MEBIBYTE)
            size = f"{self.max_bytes:,} bytes" if rest else f"{mebibytes} MiB"
            limit = f"the limit for the {self.format} format is {size}"
            raise LevelError(self.location, f"the file is too large: {limit}", "split the level")

    def parse(self, text: str) -> None:  # noqa: B027
        """For subclasses: keep the meaning of `text`, or raise LevelError and change nothing.

        `update` calls this with every new text. By default any text is accepted.
        """

    @abstractmethod
    def build(self, options: Mapping[str, Any]) -> Level:
        """For subclasses: make the level. `to_level` calls this with the options that were set."""
