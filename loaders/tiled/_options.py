"""The options by which a user says what things are, without editing the map."""

import difflib
from collections.abc import Iterator, Mapping
from typing import Any

from loaders._errors import LevelError, Location, quoted
from loaders._limits import MAX_PIXELS, is_integer
from loaders._shapes import Point
from loaders.tiled._labels import Label
from loaders.tiled._map import TiledMap

# Each option, and the role that it gives.
OPTIONS = {
    "player": "player",
    "mover": "platform",
    "one_way": "one_way",
    "hazard": "hazard",
    "sensor": "sensor",
    "solid": "solid",
    "scenery": "scenery",
}
_MOST_NAMES_OFFERED = 12


class Options:
    def __init__(self, options: Mapping[str, Any], location: Location) -> None:
        self._location = location
        self._options_by_name: dict[str, list[str]] = {}
        self._spellings: dict[str, str] = {}
        self.player_position: Point | None = None
        for option in OPTIONS:
            value = options.get(option, ())
            if option == "player" and _is_position(value):
                self.player_position = value[0], value[1]
            else:
                self._add(option, [value] if isinstance(value, str) else value)

    def roles(self, label: Label) -> list[str]:
        """Return the roles that were chosen for a label's name or class."""
        if not self._options_by_name:
            return []
        names = label.name.casefold(), label.class_name.casefold()
        return [OPTIONS[option] for name in names for option in self._options_by_name.get(name, ())]

    def check_names(self, tiled_map: TiledMap) -> None:
        """Refuse a name that the map does not have."""
        if not self._options_by_name:
            return
        names = {name.casefold(): name for label in _labels(tiled_map) for name in _names(label)}
        for name, options in self._options_by_name.items():
            if name not in names:
                wanted = f"{quoted(self._spellings[name])}, which {options[0]!r} names"
                message = f"no layer, class or object is called {wanted}"
                raise LevelError(self._location, message, _remedy(name, names))

    def _add(self, option: str, names: object) -> None:
        if not isinstance(names, list | tuple) or not all(
            isinstance(name, str) and name for name in names
        ):
            position = ", or two integers x and y" * (option == "player")
            message = f"the option {option!r} must be a name or a list of names{position}"
            raise LevelError(self._location, message)
        for name in names:
            options = self._options_by_name.setdefault(name.casefold(), [])
            self._spellings[name.casefold()] = name
            if option not in options:
                options.append(option)
            if len(options) > 1 and options != ["mover", "one_way"]:
                message = f"{quoted(name)} is given for both {options[0]!r} and {option!r}"
                raise LevelError(self._location, message, "keep one")


def listed(names: list[str]) -> str:
    """Quote some names for a message, but not a great many."""
    more = ", ..." * (len(names) > _MOST_NAMES_OFFERED)
    return ", ".join(map(quoted, names[:_MOST_NAMES_OFFERED])) + more


def _is_position(value: object) -> bool:
    if not isinstance(value, list | tuple) or len(value) != 2:
        return False
    return all(is_integer(item, -MAX_PIXELS // 2, MAX_PIXELS // 2) for item in value)


def _remedy(name: str, names: dict[str, str]) -> str:
    # `suggest` alone would list every name of a large map.
    if nearest := difflib.get_close_matches(name, names, n=1):
        return f"did you mean {quoted(names[nearest[0]])}?"
    return f"use one of {listed(list(names.values()))}" if names else "the map names nothing"


def _names(label: Label) -> Iterator[str]:
    return filter(None, (label.name, label.class_name))


def _labels(tiled_map: TiledMap) -> Iterator[Label]:
    for layer in tiled_map.layers:
        yield from layer.setting.labels
    for layer in tiled_map.layers:
        yield from (thing.label for thing, _ in layer.objects)
    for tileset in {id(tileset): tileset for tileset in tiled_map.tilesets.values()}.values():
        for tile in tileset.tiles.values():
            yield from (tile.label, *(shape.label for shape in tile.shapes))
