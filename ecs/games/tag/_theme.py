"""All that the game spawns is obstacles."""

from types import MappingProxyType

from ecs import Collider
from ecs.render import Theme


class TagTheme(Theme):
    spawned_kinds = MappingProxyType({Collider: "wall"})
