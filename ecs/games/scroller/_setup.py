"""From a level's entities to components."""

import ecs
from ecs import Component
from ecs.games.scroller._camera import centred
from ecs.games.scroller._components import (
    Armed,
    Boss,
    Camera,
    CameraStop,
    Checkpoint,
    Controls,
    Detour,
    Dialogue,
    Enemy,
    Fighter,
    Post,
    Progress,
    Section,
    Slide,
    WaveMember,
)
from loaders import Box, Entity, Level, LevelError


def _number(entity: Entity, name: str) -> int:
    value = entity.properties.get(name)
    if type(value) is not int:
        raise ValueError(f"the property {name} must be an integer, not {value!r:.60}")
    return value


def _box(entity: Entity) -> Box:
    if not isinstance(entity.shape, Box):
        raise ValueError("its shape must be a box")
    return entity.shape


def _fighter(entity: Entity) -> list[Component]:
    health, speed, damage = (_number(entity, name) for name in ("health", "speed", "damage"))
    post = Post(entity.x, entity.y, _number(entity, "section"))
    return [Fighter(health, health, speed, damage), post, Detour()]


def components_of(entity: Entity) -> list[Component]:
    match entity.kind:
        case "player":
            camera = Camera(0, 0, _number(entity, "view_width"), _number(entity, "view_height"))
            progress = Progress(section=_number(entity, "section"))
            return [*_fighter(entity), progress, camera, Controls(), ecs.Velocity(0, 0)]
        case "boss":
            return [*_fighter(entity), Enemy(), Boss()]
        case "enemy":
            return [*_fighter(entity), Enemy()]
        case "wave_enemy":
            # `stop` is an index here, which `set_up` swaps for a handle.
            stop, layer, mask = (_number(entity, name) for name in ("stop", "layer", "mask"))
            box = _box(entity)
            return [*_fighter(entity), WaveMember(stop, box.width, box.height, layer, mask)]
        case "section":
            return [Section(_number(entity, "index"), _box(entity).width)]
        case "checkpoint":
            return [Checkpoint(_number(entity, "section")), Armed()]
        case "camera_stop":
            return [CameraStop(), Armed()]
        case "dialogue":
            return [Dialogue(), Armed()]
        case "slide":
            return [Slide()]
    return []


def _link_waves(world: ecs.World, level: Level) -> None:
    stops = world.query(CameraStop)
    for enemy in world.query(WaveMember):
        member = world.get(enemy, WaveMember)
        if not 0 <= member.stop < len(stops):
            location = (world.origin(enemy) or level).location
            remedy = "count the level's camera stops from 0"
            raise LevelError(location, f"there is no camera stop {member.stop}", remedy)
        world.set(enemy, member.replace(stop=stops[member.stop]))


def set_up(world: ecs.World, level: Level) -> None:
    for kind, component in (("player", Progress), ("boss", Boss)):
        if (count := len(world.query(component))) != 1:
            message = f"a side-scroller has one entity of the kind {kind!r}, not {count}"
            raise LevelError(level.location, message)
    _link_waves(world, level)
    player = world.first(Progress)
    world.set(player, centred(world, world.get(player, Camera), world.center(player)))
