"""Deciding what each tile and object is, from its own labels, its layer's and the options."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from loaders.tiled._game import TOPDOWN
from loaders.tiled._labels import Label
from loaders.tiled._map import Layer, TiledMap
from loaders.tiled._options import Options
from loaders.tiled._vocabulary import (
    ART_WORDS,
    COLLISION_WORDS,
    FLOOR_WORDS,
    NOT_SOLID,
    roles_of_phrase,
    roles_of_properties,
    roles_of_words,
    words_of,
)

# Things in these roles move or are collected, so each is an entity, never a cell of a grid.
SINGLE_ROLES = ("player", "platform", "crate", "coin", "goal")


class Verdict(NamedTuple):
    role: str | None  # None if nothing says.
    one_way: bool = False  # Which a moving platform may be as well.
    chosen: bool = False  # By an option.


class Roles:
    def __init__(self, tiled_map: TiledMap, options: Options, game: str) -> None:
        self._options = options
        # Where an author drew the collisions apart, the art does not block too.
        names = (label.name for layer in tiled_map.layers for label in layer.setting.labels)
        if any(words_of(name) & COLLISION_WORDS for name in names):
            self._mute_words = ART_WORDS
        else:
            self._mute_words = FLOOR_WORDS if game == TOPDOWN else set()
        self._of_thing = cache(self._read_thing)
        self._of_layer = cache(self._read_layer)
        self._of_properties = cache(roles_of_properties)

    def decide(self, layer: Layer, own: Sequence[Label], tile: Label | None = None) -> Verdict:
        """Judge a thing by its own labels, the closest first, and by its tile's."""
        by_layer, chosen_for_layer = self._of_layer(layer)
        by_thing = [role for label in own for role in self._of_thing(label)]
        by_tile = self._of_thing(tile) if tile else []
        # A tileset serves many layers, so its plain "solid" yields to what the layer says.
        said = by_thing + (by_layer + by_tile if by_tile[:1] == ["solid"] else by_tile + by_layer)
        labels = [*own, tile] if tile else own
        chosen = [role for label in labels for role in self._options.roles(label)]
        # Making a layer solid is not meant to set its coins and spikes in stone.
        is_special = _first(by_thing + by_tile) not in (None, "solid", "scenery")
        if not (is_special and chosen_for_layer[:1] == ["solid"]):
            chosen += chosen_for_layer
        return Verdict(_first(chosen + said), "one_way" in chosen + said, bool(chosen))

    def _read_thing(self, label: Label) -> list[str]:
        by_words = roles_of_words(words_of(label.class_name) - (self._mute_words & FLOOR_WORDS))
        return _combined(self._of_properties(label), by_words + roles_of_phrase(label.name))

    def _read_layer(self, layer: Layer) -> tuple[list[str], list[str]]:
        """Return the roles that a layer gives by default, and those that options give it."""
        # Where some tiles are marked as solid, the others of the layer are not.
        marked = any("solid" in self._of_properties(used.tile.label) for used in layer.palette)
        mute_words = ART_WORDS if marked else self._mute_words
        said, chosen = [], []
        for label in layer.setting.labels:
            names = label.class_name, label.name
            by_words = [
                role for name in names for role in roles_of_words(words_of(name) - mute_words)
            ]
            # A tile layer called "Player" is the one that the player is drawn in.
            by_words = [role for role in by_words if role != "player" or not layer.patches]
            said += _combined(self._of_properties(label), by_words)
            chosen += self._options.roles(label)
        return said + ["scenery"] * layer.setting.has_parallax, chosen


def _combined(by_properties: list[str], by_words: list[str]) -> list[str]:
    """Put properties first, except a plain "solid", which leaves spikes a hazard."""
    roles = [role for role in by_properties if role != "solid"] + by_words
    if "solid" in by_properties:
        return [role for role in roles if role != "scenery"] + ["solid"]
    return roles


def _first(roles: list[str]) -> str | None:
    if roles[:1] == [NOT_SOLID]:
        return next(
            (role for role in roles if role not in (NOT_SOLID, "solid", "one_way")), "scenery"
        )
    return next(iter(roles), None)
