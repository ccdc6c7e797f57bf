"""The pit under the level is not drawn."""

from types import MappingProxyType

from ecs.games.trail import Enemy
from ecs.render import Theme


class TrailTheme(Theme):
    hidden = ("pit",)
    spawned_kinds = MappingProxyType({Enemy: "enemy"})
