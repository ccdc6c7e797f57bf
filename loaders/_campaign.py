"""An ordered list of levels of any format, and the saved game that keeps the place in it."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from loaders._errors import LevelError, Location, quoted
from loaders._files import AnyPath, decode, read_bytes, reporting, write_text

_NUMBER = re.compile(r"[0-9]{1,9}")
_MAX_BYTES = 1024


class Campaign:
    """Levels to be played in order. It starts at the first, and touches no file until asked.

    The saved game is the current level's number, counted from 1, in decimal digits and a line
    feed. One more than the number of levels means that the campaign is finished.
    """

    def __init__(self, levels: Iterable[AnyPath], saved_game: AnyPath) -> None:
        if isinstance(levels, str | os.PathLike):
            raise TypeError(f"levels is a list of paths or names, as in [{levels!r}]")
        self._levels = tuple(levels)
        if not self._levels:
            raise ValueError("a campaign needs at least one level")
        self._path = Path(saved_game)
        self._number = 1

    @property
    def number(self) -> int:
        """The current level's number, from 1."""
        return self._number

    @property
    def finished(self) -> bool:
        """Has the last level been left behind?"""
        return self._number > len(self._levels)

    @property
    def level(self) -> AnyPath:
        """The current level's path or name. Raises IndexError once the campaign is finished."""
        self._require_unfinished()
        return self._levels[self._number - 1]

    def resume(self) -> Self:
        """Go to the saved level and return this campaign. A LevelError changes nothing."""
        text = self._saved_text()
        if not _NUMBER.fullmatch(text):
            found = f"holds {quoted(text)}, not a level's number" if text else "is empty"
            raise self._refusal(f"the saved game is damaged: it {found}")
        if not 1 <= int(text) <= len(self._levels) + 1:
            raise self._refusal(f"the saved game is at level {text}, which this campaign lacks")
        self._number = int(text)
        return self

    def save(self) -> None:
        """Write the current number. A failure leaves the earlier saved game whole."""
        self._go_to(self._number)

    def advance(self) -> None:
        """Go on to the next level, and save. If the saving fails, the campaign stays put."""
        self._require_unfinished()
        self._go_to(self._number + 1)

    def _go_to(self, number: int) -> None:
        write_text(self._path, f"{number}\n", "utf-8")
        self._number = number

    def _require_unfinished(self) -> None:
        if self.finished:
            raise IndexError("the campaign is finished, so it has no current level")

    def _saved_text(self) -> str:
        with reporting("read", self._path):
            if not self._path.exists():
                remedy = "check the path, or start the campaign from its first level"
                raise LevelError(Location(str(self._path)), "there is no saved game", remedy)
        data = read_bytes(self._path, _MAX_BYTES + 1)
        if len(data) > _MAX_BYTES:
            raise self._refusal("the saved game is damaged: it is too long for a level's number")
        try:
            return decode(data, self._path).strip()
        except LevelError as error:
            raise self._refusal(f"the saved game is damaged: {error.message}") from None

    def _refusal(self, message: str) -> LevelError:
        remedy = f"put a number from 1 to {len(self._levels)} in it, or start the campaign again"
        return LevelError(Location(str(self._path)), message, remedy)
