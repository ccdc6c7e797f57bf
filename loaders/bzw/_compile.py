"""From the syntax of a world to its level."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from loaders._errors import LevelError, Location
from loaders._level import Entity, Level
from loaders._limits import MAX_ENTITIES, check_limit
from loaders._shapes import Box
from loaders.bzw._block import Block, Syntax
from loaders.bzw._canvas import Canvas
from loaders.bzw._entry import entry_for
from loaders.bzw._flags import RICOCHET, solid_properties
from loaders.bzw._frame import position_of
from loaders.bzw._groups import Expansion
from loaders.bzw._includes import with_includes
from loaders.bzw._limits import REACH_PX
from loaders.bzw._links import resolve_links
from loaders.bzw._markers import weapon, zone
from loaders.bzw._placing import Placer
from loaders.bzw._report import Report
from loaders.bzw._scene import Scene
from loaders.bzw._units import TICK_MS, game_constants

_WALL_PX = 256


def compile_world(
    syntax: Syntax, path: Path, height: float, scale: float, allowed: Path | None
) -> Level:
    location, report = Location(str(path)), Report()
    scene = Scene(with_includes(syntax, path, allowed, report), _first_options(syntax), report)
    expansion = Expansion(scene.top, scene.defines, location, report)
    canvas = Canvas(scene.half_size, scale, height, report)
    _check_size(scene, canvas, location)

    entities, count = [], 0
    for entity in _entities(scene, expansion, canvas, location, report):
        count += 1 + len(entity.parts)
        check_limit(count, MAX_ENTITIES, "entities and parts", entity.location)
        entities.append(entity)
    metadata = {
        "scale": scale,
        "height": height,
        "walls": scene.walls,
        "ricochet": scene.options.ricochet,
        "max_shots": scene.options.max_shots,
        **game_constants(scene.options.variables, scale),
    }
    return Level(
        format="bzw",
        game="tanks",
        width=2 * canvas.centre_px,
        height=2 * canvas.centre_px,
        tick_ms=TICK_MS,
        entities=tuple(entities),
        metadata=metadata,
        warnings=report.problems(),
        location=location,
    )


def _first_options(syntax: Syntax) -> Block | None:
    blocks = (item for item in syntax.items if isinstance(item, Block))
    return next((block for block in blocks if block.type.header == "options"), None)


def _check_size(scene: Scene, canvas: Canvas, location: Location) -> None:
    if not 1 <= canvas.centre_px <= REACH_PX:
        size = f"a world of size {scene.half_size:g} at scale {canvas.scale:g}"
        message = f"{size} is not from 2 to {2 * REACH_PX:,} pixels across"
        place = scene.sized_by.location if scene.sized_by else location
        raise LevelError(place, message, "change the size, or the option 'scale'")


def _entities(
    scene: Scene, expansion: Expansion, canvas: Canvas, location: Location, report: Report
) -> Iterator[Entity]:
    world_flags = RICOCHET if scene.options.ricochet else 0
    if scene.walls:
        yield from _walls(2 * canvas.centre_px, world_flags, location)
    placer = Placer(canvas, world_flags, report)
    for obstacle, name, setting in expansion:
        yield placer.place(obstacle, name, setting)
    links = resolve_links(placer.teleporter_names, scene.links, report)
    for properties, exits in zip(placer.teleporters, links, strict=True):
        properties["links"] = exits
    for block in scene.markers:
        if block.type.header == "zone":
            yield zone(block, scene.options.variables, canvas, report)
        elif block.type.header == "weapon":
            yield weapon(block, canvas, report)
        elif entity := _custom(block, canvas):
            yield entity


def _walls(side_px: int, flags: int, location: Location) -> Iterator[Entity]:
    across, down = Box(side_px + 2 * _WALL_PX, _WALL_PX), Box(_WALL_PX, side_px + 2 * _WALL_PX)
    near = -_WALL_PX
    for x, y, box in (
        (near, near, across),
        (side_px, near, down),
        (near, side_px, across),
        (near, near, down),
    ):
        yield Entity("wall", x, y, box, solid_properties(flags), location)


def _custom(block: Block, canvas: Canvas) -> Entity | None:
    x, y, _ = position_of(block)
    try:
        entity = entry_for(block).to_entity(*canvas.point(x, y), canvas.scale)
    except LevelError:
        raise
    except Exception as error:  # The file chose the values, so any failure is reported there.
        message = f"{block.type.header}: {error}"
        raise LevelError(block.location, message, "check the values in this block") from error
    return entity and replace(entity, location=block.location)
