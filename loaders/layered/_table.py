"""What the indices in a map stand for."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Content:
    """Something that lies on a cell. The kind "player" marks a start."""

    kind: str
    stops_player: bool = False


INVISIBLE_WALL = Content("invisible_wall", stops_player=True)
LABEL = Content("label", stops_player=True)

_GROUND = {1: "ground"}
_CONTENTS = {
    1: Content("wall", stops_player=True),
    2: Content("test_content", stops_player=True),
    3: Content("player"),
    4: Content("block", stops_player=True),
    5: Content("test_item"),
    6: Content("test_item"),
    7: INVISIBLE_WALL,
    8: Content("glove"),
    9: Content("goal", stops_player=True),
    10: Content("shared_block", stops_player=True),
    11: Content("shared_test_block", stops_player=True),
    12: Content("door", stops_player=True),
    13: Content("door_trigger"),
    14: Content("hole", stops_player=True),
    15: Content("portal", stops_player=True),
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Table:
    """The kind for each ground index, and the Content for each content index.

    `Table()` is the standard one. Index 0 always means nothing, so neither part may list it.
    """

    ground: Mapping[int, str] = field(default_factory=_GROUND.copy)
    contents: Mapping[int, Content] = field(default_factory=_CONTENTS.copy)

    def __post_init__(self) -> None:
        if 0 in self.ground or 0 in self.contents:
            raise ValueError("index 0 always means nothing, and cannot be in a table")
        if not all(isinstance(kind, str) for kind in self.ground.values()):
            raise TypeError("Table.ground maps each index to a kind, which is a string")
        if not all(isinstance(content, Content) for content in self.contents.values()):
            raise TypeError("Table.contents maps each index to a loaders.layered.Content")
