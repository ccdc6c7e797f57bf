"""Handing a level's parts to the host that shows it."""

from collections.abc import Callable
from typing import Any, TypeVar

from loaders._document import Document
from loaders._errors import LevelError
from loaders._level import Level
from loaders.scroller._document import ScrollerDocument
from loaders.scroller._parts import (
    AudioData,
    CinematicData,
    ContentData,
    DialogueData,
    LevelData,
    PlayerData,
)
from loaders.scroller._splitting import split

_PARTS = (LevelData, PlayerData, DialogueData, ContentData, AudioData, CinematicData)
_Part = TypeVar("_Part", LevelData, PlayerData, DialogueData, ContentData, AudioData, CinematicData)


class Receivers:
    """The functions that a host wants called with the parts of each level that it loads."""

    def __init__(self) -> None:
        self._receivers: dict[type, list[Callable[[Any], object]]] = {part: [] for part in _PARTS}

    def register(self, part: type[_Part], receiver: Callable[[_Part], object]) -> None:
        """Call `receiver` with that part, after those registered for it earlier."""
        if part not in _PARTS:
            names = ", ".join(known.__name__ for known in _PARTS)
            raise TypeError(f"{part!r} is not a part of a level; use one of: {names}")
        if not callable(receiver):
            raise TypeError(f"a receiver is a function of one argument, not {receiver!r}")
        self._receivers[part].append(receiver)

    def hand_out(self, document: Document) -> Level:
        """Give out level, player, dialogue, content, audio and cinematic data, in that order.

        Returns the level, for `ecs.load`. After a LevelError no receiver has been called.
        """
        if not isinstance(document, ScrollerDocument):
            message = f"a {document.format} document has no parts to hand out"
            raise LevelError(document._location, message, "give an XML level")
        level = document.to_level()
        for part in split(document._root, document.path.parent):
            for receiver in tuple(self._receivers[type(part)]):
                receiver(part)
        return level
