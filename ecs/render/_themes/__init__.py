"""How each game's levels look. A theme is chosen by the game that the level names."""

from ecs import World
from ecs.render._art import Art
from ecs.render._origins import Origins
from ecs.render._themes.breakout import BreakoutTheme
from ecs.render._themes.layered import LayeredTheme
from ecs.render._themes.plain import Slide, Theme
from ecs.render._themes.scroller import ScrollerTheme
from ecs.render._themes.tanks import TanksTheme
from ecs.render._themes.tiled import TiledTheme

__all__ = ["Slide", "Theme", "theme_for"]

_THEMES: dict[str, type[Theme]] = {
    "breakout": BreakoutTheme,
    "layered": LayeredTheme,
    "platformer": TiledTheme,
    "scroller": ScrollerTheme,
    "tanks": TanksTheme,
    "topdown": TiledTheme,
}


def theme_for(world: World, origins: Origins, art: Art) -> Theme:
    return _THEMES.get(world.level.game if world.level else "", Theme)(world, origins, art)
