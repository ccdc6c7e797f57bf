"""Whether a map is seen from the side or from above."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from loaders._errors import Problem, quoted, suggest
from loaders.tiled._figures import Vector
from loaders.tiled._map import Layer, TiledMap
from loaders.tiled._vocabulary import FLOOR_WORDS, roles_of_phrase, words_of

PLATFORMER, TOPDOWN = "platformer", "topdown"

_PERCENT_UNDER_A_FLOOR = 90
# A strip of ground fills its own bounds, so those of an infinite layer count as this high at least.
_FEWEST_ROWS = 10


def choose_game(tiled_map: TiledMap, warnings: list[Problem]) -> str:
    properties = tiled_map.label.properties
    if "game" in properties:
        spelling = str(properties["game"])
        name = "".join(filter(str.isalpha, spelling.lower()))
        if name in (PLATFORMER, TOPDOWN):
            return name
        remedy = suggest(spelling, (PLATFORMER, TOPDOWN))
        message = f"the property 'game' is ignored, as it is {quoted(spelling)}; {remedy}"
        warnings.append(Problem(tiled_map.location, message))
    if properties.get("gravity"):
        return PLATFORMER
    players = list(islice(_players(tiled_map), 1))
    has_floor = any(_is_floor(layer, tiled_map, players) for layer in tiled_map.layers)
    return TOPDOWN if has_floor else PLATFORMER


def _is_floor(layer: Layer, tiled_map: TiledMap, players: list[Vector]) -> bool:
    """Tell whether a layer called ground leaves no room for a sky, or lies all about the player."""
    if not (layer.palette and words_of(layer.label.name) & FLOOR_WORDS):
        return False
    filled = sum(int(np.count_nonzero(patch.cells)) for patch in layer.patches)
    columns, rows = tiled_map.size or _size_in_use(layer)
    if 100 * filled >= _PERCENT_UNDER_A_FLOOR * columns * rows:
        return True
    left, top = layer.setting.offset
    width, height = tiled_map.tile_width, tiled_map.tile_height
    return any(
        _is_amid(layer, int((x - left) // width), int((y - top) // height)) for x, y in players
    )


def _players(tiled_map: TiledMap) -> Iterator[Vector]:
    for layer in tiled_map.layers:
        for thing, _ in layer.objects:
            names = thing.label.class_name, thing.label.name
            if any(roles_of_phrase(name) == ["player"] for name in names if name):
                left, top = layer.setting.offset
                yield left + thing.figure.x, top + thing.figure.y


def _is_amid(layer: Layer, column: int, row: int) -> bool:
    """Tell whether a cell and its eight neighbours are filled, as no side view has them."""
    for left, top, cells in layer.patches:
        x, y = column - left, row - top
        if min(x, y) > 0 and np.count_nonzero(cells[y - 1 : y + 2, x - 1 : x + 2]) == 9:
            return True
    return False


def _size_in_use(layer: Layer) -> tuple[int, int]:
    columns = np.concatenate([np.flatnonzero(cells.any(0)) + x for x, _, cells in layer.patches])
    rows = np.concatenate([np.flatnonzero(cells.any(1)) + y for _, y, cells in layer.patches])
    return int(np.ptp(columns)) + 1, max(int(np.ptp(rows)) + 1, _FEWEST_ROWS)
