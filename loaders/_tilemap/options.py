"""What the user says about a map: by options, or for all its neighbours in `centitick.toml`."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from loaders._errors import (
    MAX_PIXELS,
    MEBIBYTE,
    LevelError,
    Location,
    is_integer,
    quoted,
    suggest,
    suggest_among_many,
)
from loaders._files import Locator, decode, read_bytes
from loaders._level import Point
from loaders._tilemap.model import Label, TileMap
from loaders._tilemap.records import as_flag
from loaders._tilemap.words import WORDS_BY_ROLE

PLATFORMER, TOPDOWN = "platformer", "topdown"
KINDS = ("player", *WORDS_BY_ROLE)
RATES = ("speed", "jump", "gravity")
MAX_RATE = 1_000_000
# Each option that takes names, and the kind that it gives.
_KIND_BY_OPTION = {
    "player": "player",
    "mover": "platform",
    "one_way": "one_way",
    "hazard": "hazard",
    "sensor": "sensor",
    "solid": "solid",
    "scenery": "scenery",
}
_SETTINGS = (*_KIND_BY_OPTION, "kinds", "genre", *RATES)
OPTIONS = (*_SETTINGS, "project")

_PROJECT_FILE = "centitick.toml"
_MAX_PROJECT_BYTES = MEBIBYTE
_MOST_FOLDERS_UP = 5
_PLACE_IN_MESSAGE = re.compile(r" \(at (?:line (\d+), column (\d+)|end of document)\)$")


class Choice(NamedTuple):
    """The kinds that one name is given: a single one, or a platform that is one-way."""

    kinds: tuple[str, ...]
    spelling: str
    option: str


class Settings:
    """The checked values of one source. `locate` gives the place to blame for a key."""

    def __init__(
        self, values: Mapping[str, Any], source: str, locate: Callable[[str], Location]
    ) -> None:
        self.source, self._locate = source, locate
        self.choices: dict[str, Choice] = {}
        # False asks that no start be guessed.
        self.start: Point | bool = True
        for option, kind in _KIND_BY_OPTION.items():
            value = values.get(option, ())
            if option == "player" and (value is False or _is_position(value)):
                self.start = value and (value[0], value[1])
            else:
                for name in self._names(option, value):
                    self._add(name, kind, option)
        self._add_kinds(values.get("kinds", {}))
        self.genre = self._genre(values["genre"]) if "genre" in values else None
        self.rates = {name: self._rate(name, values[name]) for name in RATES if name in values}

    def _names(self, option: str, value: object) -> Sequence[str]:
        names = [value] if isinstance(value, str) else value
        if isinstance(names, list | tuple) and all(isinstance(at, str) and at for at in names):
            return names
        position = ", or two integers x and y" * (option == "player")
        message = f"the option {option!r} must be a name or a list of names{position}"
        raise LevelError(self._locate(option), message)

    def _add_kinds(self, kinds: object) -> None:
        if not isinstance(kinds, Mapping) or not all(isinstance(at, str) and at for at in kinds):
            message = "the option 'kinds' must map names to kinds"
            raise LevelError(self._locate("kinds"), message, 'write a table, as in Bat = "enemy"')
        for name, value in kinds.items():
            if isinstance(value, Mapping):
                message = f"{quoted(name)} is given a table, not a kind"
                raise LevelError(self._locate(name), message, "put a name with a dot in quotes")
            kind = re.sub("[- ]", "_", str(value).strip().lower())
            kind = _KIND_BY_OPTION.get(kind, kind)
            if kind not in KINDS:
                message = f"{quoted(name)} is given {quoted(str(value))}, which is not a kind"
                raise LevelError(self._locate(name), message, suggest(kind, KINDS))
            self._add(name, kind, "kinds")

    def _add(self, name: str, kind: str, option: str) -> None:
        earlier = self.choices.get(_folded(name))
        kinds = tuple(dict.fromkeys([*(earlier.kinds if earlier else ()), kind]))
        if earlier and len(kinds) > 1 and set(kinds) != {"platform", "one_way"}:
            message = f"{quoted(name)} is given for both {earlier.option!r} and {option!r}"
            raise LevelError(self._locate(option), message, "keep one")
        self.choices[_folded(name)] = Choice(tuple(sorted(kinds, reverse=True)), name, option)

    def _genre(self, value: object) -> str:
        if genre := as_genre(value):
            return genre
        remedy = suggest(str(value), (PLATFORMER, TOPDOWN))
        raise LevelError(self._locate("genre"), f"{quoted(str(value))} is not a genre", remedy)

    def _rate(self, name: str, value: Any) -> int:
        if is_integer(value, 0, MAX_RATE):
            return int(value)
        wanted = f"a whole number of centi-pixels from 0 to {MAX_RATE:,}"
        message = f"the option {name!r} must be {wanted}, not {value!r:.60}"
        raise LevelError(self._locate(name), message)


def as_genre(value: object) -> str | None:
    name = "".join(filter(str.isalpha, str(value).lower()))
    return name if name in (PLATFORMER, TOPDOWN) else None


def _is_position(value: object) -> bool:
    if not isinstance(value, list | tuple) or len(value) != 2:
        return False
    return all(is_integer(item, -MAX_PIXELS // 2, MAX_PIXELS // 2) for item in value)


def _folded(name: str) -> str:
    # Some systems write an accented letter as two characters.
    return unicodedata.normalize("NFC", name).casefold()


class Options:
    """The options of one load, over those of the project file that applies to the map."""

    def __init__(self, options: Mapping[str, Any], path: Path) -> None:
        self._location = Location(str(path))
        self.given = Settings(options, "an option", lambda _: self._location)
        self.project = _project_settings(options.get("project", True), path)
        names_player = any("player" in each.kinds for each in self.given.choices.values())
        has_own_start = names_player or self.given.start is not True
        self.start = self.given.start if has_own_start else self.project.start

    def kinds_for(self, label: Label) -> list[tuple[str, str]]:
        """Return each kind that was chosen for a label, with the reason."""
        if not (self.given.choices or self.project.choices):
            return []
        return [
            (kind, f"{settings.source} names {quoted(choice.spelling)}")
            for settings in (self.given, self.project)
            for name in _names(label)
            if (choice := settings.choices.get(_folded(name)))
            for kind in choice.kinds
        ]

    def check_names(self, tile_map: TileMap) -> None:
        """Refuse an option's name that the map lacks. A project's names serve many maps."""
        if not self.given.choices:
            return
        names = {_folded(name): name for label in _labels(tile_map) for name in _names(label)}
        for name, choice in self.given.choices.items():
            if name not in names:
                wanted = f"{quoted(choice.spelling)}, which {choice.option!r} names"
                message = f"no layer, class, object or property is called {wanted}"
                # Every value of every property would crowd out the names.
                alike = [each for each in names.values() if "=" in name or "=" not in each]
                remedy = suggest_among_many(name, alike) if alike else "the map names nothing"
                raise LevelError(self._location, message, remedy)


def _names(label: Label) -> Iterator[str]:
    """Yield all by which an option can name a label, the most particular first."""
    yield from filter(None, (label.name, label.class_name, *label.tags))
    for name, value in label.properties.items():
        if isinstance(value, str | int | float):
            yield f"{name}={value}"
            if value and as_flag(value) is not False:
                yield name


def _labels(tile_map: TileMap) -> Iterator[Label]:
    for layer in tile_map.layers:
        yield from layer.context.labels
    for layer in tile_map.layers:
        yield from (thing.label for thing, _ in layer.objects)
    for tileset in {id(tileset): tileset for tileset in tile_map.tilesets.values()}.values():
        for tile in tileset.tiles.values():
            yield from (tile.label, *(shape.label for shape in tile.shapes))
    yield from tile_map.defined_labels


def folders_above(path: Path) -> Iterator[Path]:
    """Yield a map's folder and a few above it, stopping at the top of its repository."""
    whole = Path(os.path.abspath(path))  # noqa: PTH100
    # A bundled level may lie in an environment within a user's project, yet is no part of that.
    if not os.path.isfile(whole) or whole.is_relative_to(Path(__file__).parents[1]):  # noqa: PTH113
        return
    for steps, folder in enumerate(whole.parents[: _MOST_FOLDERS_UP + 1]):
        # Spelt as the map is, so that messages are no longer than the user's own path.
        yield Path(os.path.normpath(path.parent.joinpath(*[".."] * steps)))
        if os.path.lexists(folder / ".git"):
            return


def _project_settings(option: object, map_path: Path) -> Settings:
    if option is True:
        files = (folder / _PROJECT_FILE for folder in folders_above(map_path))
        option = next(filter(os.path.lexists, files), False)
    if option is False:
        return Settings({}, _PROJECT_FILE, Location)
    if not isinstance(option, str | os.PathLike):
        raise LevelError(Location(str(map_path)), "the option 'project' must be a path, or False")
    return _read_project(Path(option))


def _read_project(path: Path) -> Settings:
    # Imported here so that a map without a project does not wait for it.
    import tomllib

    data, file = read_bytes(path, _MAX_PROJECT_BYTES + 1), str(path)
    if len(data) > _MAX_PROJECT_BYTES:
        raise LevelError(Location(file), "the file is too large: the limit is 1 MiB")
    text = decode(data, path).replace("\r\n", "\n").replace("\r", "\n")
    try:
        values = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise _not_toml(str(error), text, file) from None

    def locate(key: str) -> Location:
        found = re.search(
            rf"""^[ \t\[]*["']?{re.escape(key)}["']?[ \t]*[]=.]""", text, re.MULTILINE
        )
        return Locator(text, file)(found.start() if found else 0)

    for key in values:
        if key not in _SETTINGS:
            raise LevelError(locate(key), f"unknown key {quoted(key)}", _remedy_for_key(key))
    # TOML puts every line after a heading into its table, which is easy to overlook.
    for key, value in values["kinds"].items() if isinstance(values.get("kinds"), dict) else ():
        if key in _SETTINGS and value not in KINDS:
            message = f"{quoted(key)} stands under [kinds], but {quoted(str(value))} is not a kind"
            raise LevelError(locate(key), message, "move this line above [kinds]")
    return Settings(values, path.name, locate)


def _remedy_for_key(key: str) -> str:
    # The map's property for the genre is called "game".
    return "did you mean 'genre'?" if key == "game" else suggest(key, _SETTINGS)


def _not_toml(cause: str, text: str, file: str) -> LevelError:
    place = _PLACE_IN_MESSAGE.search(cause)
    location = Locator(text, file)(len(text) if place else 0)
    if place and place[1]:
        location = Location(file, int(place[1]), int(place[2]))
    cause = _PLACE_IN_MESSAGE.sub("", cause)[:100]
    remedy = 'write lines such as solid = "Walls", with straight quotes and plain spaces'
    return LevelError(location, f"not valid TOML: {cause[:1].lower()}{cause[1:]}", remedy)
