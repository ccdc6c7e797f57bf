"""Food looks like coins, and chasers like enemies."""

from types import MappingProxyType

from ecs import Collider
from ecs.games.forage import Chaser, Food
from ecs.render import Theme


class ForageTheme(Theme):
    spawned_kinds = MappingProxyType({Food: "coin", Chaser: "enemy", Collider: "wall"})
