"""A Tiled map as a Level."""

from collections.abc import Iterator
from typing import Any

from loaders._errors import Problem
from loaders._level import Entity, Level
from loaders.tiled._entities import Entities
from loaders.tiled._game import choose_game
from loaders.tiled._map import TiledMap
from loaders.tiled._options import Options, listed
from loaders.tiled._pieces import whole_pixels
from loaders.tiled._roles import Roles
from loaders.tiled._starts import choose_player, free_starts
from loaders.tiled._tile_layers import add_tile_layer

TICK_MS = 16


def build_level(tiled_map: TiledMap, options: Options) -> Level:
    options.check_names(tiled_map)
    warnings: list[Problem] = []
    game = choose_game(tiled_map, warnings)
    entities = Entities(tiled_map, Roles(tiled_map, options, game), game)
    for layer in tiled_map.layers:
        if layer.patches:
            add_tile_layer(entities, layer)
        if layer.image:
            entities.add_image(layer)
        entities.add_objects(layer)
    made = entities.made
    warnings += _lack_of_solids(made, tiled_map)
    warnings += choose_player(made, entities.starts, options.player_position, tiled_map)
    warnings += free_starts(made, entities.starts, tiled_map)
    bounds = _bounds(made, tiled_map)
    width, height = _nominal_size(tiled_map) or bounds[2:]
    return Level(
        format="tiled",
        game=game,
        width=width,
        height=height,
        tick_ms=TICK_MS,
        entities=tuple(made),
        metadata={"bounds": bounds, **_metadata(tiled_map)},
        warnings=tuple(warnings),
        location=tiled_map.location,
    )


def _bodies(entities: list[Entity]) -> Iterator[Entity]:
    return (body for entity in entities for body in (entity, *entity.parts))


def _lack_of_solids(entities: list[Entity], tiled_map: TiledMap) -> Iterator[Problem]:
    for body in _bodies(entities):
        blocks = body.kind in ("tiles", "solid", "one_way", "platform")
        if blocks and body.shape and body.properties.get("solid", True):
            return
    message = "nothing in the map is solid; choose a layer, class or object with --solid NAME"
    layers = [layer for layer in tiled_map.layers if layer.palette or layer.objects]
    if names := list(dict.fromkeys(layer.label.name for layer in layers if layer.label.name)):
        message += f" (its layers are {listed(names)})"
    yield Problem(tiled_map.location, message)


def _nominal_size(tiled_map: TiledMap) -> tuple[int, int] | None:
    if tiled_map.size is None:
        return None
    columns, rows = tiled_map.size
    return columns * tiled_map.tile_width, rows * tiled_map.tile_height


def _bounds(entities: list[Entity], tiled_map: TiledMap) -> list[int]:
    """Return the rectangle around everything, which includes all of a finite map."""
    size = _nominal_size(tiled_map)
    corners = [(0, 0), whole_pixels(*size, tiled_map.location)] if size else []
    for body in _bodies(entities):
        width, height = (body.shape.width, body.shape.height) if body.shape else (0, 0)
        left, top, right, bottom = body.properties.get("travel") or [body.x, body.y] * 2
        corners.append(whole_pixels(left, top, body.location))
        corners.append(whole_pixels(right + width, bottom + height, body.location))
    xs, ys = zip(*corners or [(0, 0)], strict=True)
    return [min(xs), min(ys), max(max(xs) - min(xs), 1), max(max(ys) - min(ys), 1)]


def _metadata(tiled_map: TiledMap) -> dict[str, Any]:
    metadata = {
        "tile_size": [tiled_map.tile_width, tiled_map.tile_height],
        "properties": {},
        **tiled_map.label.describe(),
        "tilesets": [
            {"first_gid": first_gid, **tileset.image_facts}
            for first_gid, tileset in sorted(tiled_map.tilesets.items())
        ],
    }
    return metadata | ({"background": tiled_map.background} if tiled_map.background else {})
