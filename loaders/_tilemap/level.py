"""The Level that a map compiles to."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from loaders._errors import Problem, listed, quoted
from loaders._level import Entity, Level
from loaders._tilemap.enemies import direct_enemies
from loaders._tilemap.entities import Entities, Origin, add_tile_layer, name_of
from loaders._tilemap.genre import Views, choose_game
from loaders._tilemap.geometry import whole_pixels
from loaders._tilemap.model import Layer, TileMap
from loaders._tilemap.motion import choose_rates
from loaders._tilemap.options import Options
from loaders._tilemap.starts import choose_player, move_out_of_solids

TICK_MS = 16


_MOST_ROWS_FOR_A_LAYER = 30
_MOST_ROWS = 500


def build_level(tile_map: TileMap, options: Options, others: Iterable[TileMap] = ()) -> Level:
    """Give a map its meaning. `others`, the levels of its project, are read only if in doubt."""
    options.check_names(tile_map)
    warnings = list(tile_map.warnings)
    views = Views(tile_map, options)
    game, why_game = choose_game(views, options, others, warnings)
    entities = Entities(tile_map, views.raster(game).roles)
    for layer in tile_map.layers:
        if layer.patches:
            add_tile_layer(entities, layer)
        if layer.image:
            entities.add_image(layer)
        entities.add_objects(layer)
    made = entities.made
    warnings += _warn_of_guessed_solids(entities.roles.guessed)
    warnings += _warn_if_nothing_is_solid(made, tile_map)
    why_player = choose_player(entities, views, options.start, warnings)
    warnings += direct_enemies(entities)
    warnings += move_out_of_solids(entities)
    rates = choose_rates(made, tile_map, options, warnings)
    meaning = {
        "game": why_game,
        "player": why_player,
        "rates": {name: source for name, (_, source) in rates.items()},
        "layers": _account_for_layers(entities),
    }
    bounds = _bounds(made, tile_map)
    width, height = tile_map.size or bounds[2:]
    metadata = {"bounds": bounds, "rates": {name: rate for name, (rate, _) in rates.items()}}
    return Level(
        format=tile_map.format,
        game=game,
        width=width,
        height=height,
        tick_ms=TICK_MS,
        entities=tuple(made),
        metadata={**metadata, **_metadata(tile_map), "meaning": meaning},
        warnings=tuple(warnings),
        location=tile_map.location,
    )


def _account_for_layers(entities: Entities) -> list[dict[str, Any]]:
    """Return what the things of each layer and class became, how many they are, and why."""
    counts = entities.cell_counts + Counter(
        (origin, entities.made[number].kind) for number, origin in entities.origins.items()
    )
    depths = {name_of(layer): layer.depth for layer in reversed(entities.map.layers)}
    rows: Counter[tuple[Origin, str]] = Counter()
    lines: Counter[str] = Counter()
    for (origin, kind), count in sorted(counts.items(), key=lambda row: depths[row[0][0].layer]):
        lines[origin.layer] += 1
        if lines[origin.layer] > _MOST_ROWS_FOR_A_LAYER:
            origin = origin._replace(label="...", why="further labels")
        rows[origin, kind] += count
    return [
        {**origin._asdict(), "kind": kind, "count": count}
        for (origin, kind), count in islice(rows.items(), _MOST_ROWS)
    ]


def _warn_of_guessed_solids(layers: Iterable[Layer]) -> Iterator[Problem]:
    for layer in layers:
        cause = f"nothing is labelled solid, so the layer {quoted(layer.label.name)} is taken to be"
        yield Problem(layer.location, f"{cause}; choose with --solid NAME or --scenery NAME")


def _bodies(entities: list[Entity]) -> Iterator[Entity]:
    return (body for entity in entities for body in (entity, *entity.parts))


def _warn_if_nothing_is_solid(entities: list[Entity], tile_map: TileMap) -> Iterator[Problem]:
    for body in _bodies(entities):
        blocks = body.kind in ("tiles", "solid", "one_way", "platform")
        if blocks and body.shape and body.properties.get("solid", True):
            return
    message = "nothing in the map is solid; choose a layer, class or object with --solid NAME"
    layers = [layer for layer in tile_map.layers if layer.palette or layer.objects]
    if names := list(dict.fromkeys(layer.label.name for layer in layers if layer.label.name)):
        message += f" (its layers are {listed(names)})"
    yield Problem(tile_map.location, message)


def _bounds(entities: list[Entity], tile_map: TileMap) -> list[int]:
    """Return the rectangle around everything, which includes all of a finite map."""
    size = tile_map.size
    corners = [(0, 0), whole_pixels(*size, tile_map.location)] if size else []
    for body in _bodies(entities):
        width, height = (body.shape.width, body.shape.height) if body.shape else (0, 0)
        left, top, right, bottom = body.properties.get("travel") or [body.x, body.y] * 2
        corners.append(whole_pixels(left, top, body.location))
        corners.append(whole_pixels(right + width, bottom + height, body.location))
    xs, ys = zip(*corners or [(0, 0)], strict=True)
    return [min(xs), min(ys), max(max(xs) - min(xs), 1), max(max(ys) - min(ys), 1)]


def _metadata(tile_map: TileMap) -> dict[str, Any]:
    metadata = {
        "tile_size": [tile_map.tile_width, tile_map.tile_height],
        "properties": {},
        **tile_map.label.describe(),
        "tilesets": [
            {"first_gid": first_gid, **tileset.image_facts}
            for first_gid, tileset in sorted(tile_map.tilesets.items())
        ],
    }
    return metadata | tile_map.drawing
