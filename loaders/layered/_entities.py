"""What a map's indices stand for, and the entities that they become."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import product
from string import ascii_uppercase
from typing import Any, NamedTuple, TypeVar

from loaders._errors import MAX_ENTITIES, LevelError, Location, Problem, check_limit
from loaders._level import Box, Entity, Level
from loaders.layered._syntax import Cell, Entry, Syntax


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


CELL_PX = 32
"""The side of a cell, in pixels."""
# The game applies one change every tenth of a second.
TICK_MS = 100

_FULL_CELL = Box(CELL_PX, CELL_PX)
_Meaning = TypeVar("_Meaning")


class _Item(NamedTuple):
    content: Content
    table_index: int | None  # None for a barrier that the file does not spell out.
    section: int
    location: Location


def build_level(syntax: Syntax, table: Table, role: str) -> Level:
    """Make the level: the grid, all ground, then all contents, row by row and bottom first."""
    check_limit(count_entities(syntax), MAX_ENTITIES, "entities", syntax.size_location)
    entities = [_grid(syntax, role)]
    entities += (_ground(cell, entry, table) for cell, entry in syntax.ground.items())
    stacks = _stack_contents(syntax, table)
    start = next((cell for cell, stack in stacks.items() if _is_player(stack[0])), None)
    for cell, stack in stacks.items():
        entities += (_content(syntax, cell, stack, depth, start) for depth in range(len(stack)))
    warnings = [*syntax.warnings, *_start_problems(syntax, stacks, start)]
    return Level(
        format="layered",
        game="layered",
        width=syntax.columns * CELL_PX,
        height=syntax.rows * CELL_PX,
        tick_ms=TICK_MS,
        entities=tuple(entities),
        metadata={"cell": CELL_PX, "rows": syntax.rows, "columns": syntax.columns, "role": role},
        warnings=tuple(sorted(warnings, key=lambda problem: problem.location.line)),
        location=syntax.size_location,
    )


def count_entities(syntax: Syntax) -> int:
    barriers_a_layer = syntax.rows * syntax.columns - len(syntax.ground)
    return 1 + len(syntax.ground) + sum(barriers_a_layer + len(layer) for layer in syntax.contents)


def _stack_contents(syntax: Syntax, table: Table) -> dict[Cell, list[_Item]]:
    cells = product(range(syntax.rows), range(syntax.columns))
    barriers = {
        cell: LABEL if syntax.has_label(cell) else INVISIBLE_WALL
        for cell in cells
        if cell not in syntax.ground
    }
    stacks = defaultdict(list)
    for section, layer in enumerate(syntax.contents):
        for cell, barrier in barriers.items():
            stacks[cell].append(_Item(barrier, None, section, syntax.size_location))
        for cell, entry in layer.items():
            content = _look_up(entry, table.contents, "content")
            stacks[cell].append(_Item(content, entry.value, section, entry.location))
    return {cell: stacks[cell] for cell in sorted(stacks)}


def _look_up(entry: Entry, meanings: Mapping[int, _Meaning], layer_name: str) -> _Meaning:
    if entry.value not in meanings:
        known = ", ".join(map(str, [0, *meanings]))
        message = f"unknown {layer_name} index {entry.value}"
        raise LevelError(entry.location, message, f"use one of {known}, or give another table")
    return meanings[entry.value]


def _is_player(item: _Item) -> bool:
    return item.content.kind == "player"


def _grid(syntax: Syntax, role: str) -> Entity:
    area = Box(syntax.columns * CELL_PX, syntax.rows * CELL_PX)
    properties = {"role": role, "sections": len(syntax.contents), "solid": False}
    return Entity("grid", 0, 0, area, properties, syntax.size_location)


def _ground(cell: Cell, entry: Entry, table: Table) -> Entity:
    kind = _look_up(entry, table.ground, "ground")
    return _entity(kind, cell, {"index": entry.value, "solid": False}, entry.location)


def _content(
    syntax: Syntax, cell: Cell, stack: list[_Item], depth: int, start: Cell | None
) -> Entity:
    item = stack[depth]
    kind = item.content.kind
    # Only the top of a stack decides whether its cell can be entered.
    solid = item.content.stops_player and depth == len(stack) - 1
    properties: dict[str, Any] = {
        "index": item.table_index,
        "section": item.section,
        "depth": depth,
        "stops_player": item.content.stops_player,
        "solid": solid,
    }
    if (cell, depth) == (start, 0):
        properties.update(solid=True, velocity=[0, 0])
    elif _is_player(item):
        kind = "spare_player"
    elif item.content is LABEL:
        row, column = cell
        properties["text"] = str(column) if row == syntax.rows - 1 else _row_letters(row)
    return _entity(kind, cell, properties, item.location)


def _entity(kind: str, cell: Cell, properties: dict[str, Any], location: Location) -> Entity:
    row, column = cell
    return Entity(kind, column * CELL_PX, row * CELL_PX, _FULL_CELL, properties, location)


def _row_letters(row: int) -> str:
    """Count A to Z and then AA, AB, as spreadsheets do."""
    rounds, letter = divmod(row, len(ascii_uppercase))
    return (_row_letters(rounds - 1) if rounds else "") + ascii_uppercase[letter]


def _start_problems(
    syntax: Syntax, stacks: dict[Cell, list[_Item]], start: Cell | None
) -> list[Problem]:
    if start is None:
        message = "the map has no player: no cell has one as its lowest content"
        return [Problem(syntax.size_location, message)]
    player, *above = stacks[start]
    if above and above[-1].content.stops_player:
        message = f"the player starts inside a solid {above[-1].content.kind}; move one of them"
        return [Problem(player.location, message)]
    return []
