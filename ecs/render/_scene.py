"""All that is known of a level's looks before any tick, worked out once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecs import World
from ecs.render import _values
from ecs.render._art import Art, Images
from ecs.render._origins import Origins
from ecs.render._themes import theme_for
from loaders import Entity

_MOST_KEPT = 4


class Scene:
    """Columns with a row for each origin, and a last, blank row for all that is spawned later."""

    def __init__(self, world: World, images: Images) -> None:
        self.level = world.level
        self.origins = Origins(world.level)
        self.theme = theme = theme_for(world, self.origins, Art(world.level, images))
        rows = self.origins.rows
        self.kinds = objects([*(entity.kind for entity, _ in rows), ""])
        self.names = objects([*(_name_of(entity, parent) for entity, parent in rows), ""])
        self.shapes = objects([*(entity.shape for entity, _ in rows), None])
        self.sizes = np.array([*(theme.size_of(entity) for entity, _ in rows), (0, 0)], np.int64)
        self.spills = np.array([*(theme.spill_of(entity) for entity, _ in rows), 0], np.int64)
        self.depths = np.array([*(theme.depth_of(*row) for row in rows), theme.top], np.int64)


def _name_of(entity: Entity, parent: Entity | None) -> str:
    return _values.text((parent or entity).properties, "name")


def objects(values: list[Any]) -> NDArray[np.object_]:
    return np.fromiter(values, object, len(values))


# By the level's id, which the scene keeps in use. Not by world: a batch makes one for each frame.
_scenes: dict[tuple[int, Images], Scene] = {}


def scene_of(world: World, images: Images = True) -> Scene:
    if world.level is None:
        return Scene(world, images)
    key = id(world.level), images
    _scenes[key] = scene = _scenes.pop(key, None) or Scene(world, images)
    for old in list(_scenes)[:-_MOST_KEPT]:
        _scenes.pop(old, None)
    return scene
