"""The typed parts of a level, and the receivers that get them. Positions are in its pixels."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from loaders._document import Document
from loaders._errors import LevelError
from loaders._level import Level
from loaders.scroller._checks import (
    Rectangle,
    assets_of,
    bounds_of,
    character_name,
    characters_of,
    dialogue_x,
    file_of,
)
from loaders.scroller._document import ScrollerDocument
from loaders.scroller._syntax import Node


@dataclass(frozen=True, slots=True)
class Character:
    """A kind of fighter. `speed` is in centi-pixels per tick."""

    name: str
    image: str
    width: int
    height: int
    health: int
    speed: int
    damage: int


@dataclass(frozen=True, slots=True)
class Enemy:
    """Where an enemy or the boss starts."""

    character: Character
    x: int
    y: int


@dataclass(frozen=True, slots=True)
class Picture:
    """A tile or an object: a texture's name, and its upper-left corner."""

    image: str
    x: int
    y: int


@dataclass(frozen=True, slots=True)
class Obstacle:
    """A picture, and the box that blocks."""

    image: str
    x: int
    y: int
    bounds: Rectangle


@dataclass(frozen=True, slots=True)
class Checkpoint:
    """Where the player starts again."""

    x: int
    y: int
    effect: str | None


@dataclass(frozen=True, slots=True)
class CameraStop:
    """The middle of a held view, and the wave that appears there."""

    x: int
    y: int
    effect: str | None
    enemies: tuple[Enemy, ...]


@dataclass(frozen=True, slots=True)
class Section:
    """One stretch of the level."""

    bounds: Rectangle
    song: str | None
    enemies: tuple[Enemy, ...]
    checkpoints: tuple[Checkpoint, ...]
    obstacles: tuple[Obstacle, ...]
    objects: tuple[Picture, ...]
    background: tuple[Picture, ...]
    foreground: tuple[Picture, ...]
    play_area: tuple[Picture, ...]
    colour_map: tuple[Picture, ...]
    camera_stops: tuple[CameraStop, ...]


@dataclass(frozen=True, slots=True)
class Dialogue:
    """What is said when the player reaches column `x` of the section with that index."""

    name: str
    text: str
    section: int
    x: int
    effect: str | None


@dataclass(frozen=True, slots=True)
class Asset:
    """A file inside the level's folder, by its absolute path."""

    name: str
    path: Path


@dataclass(frozen=True, slots=True)
class Slide:
    """A texture's name, and a caption that may be empty."""

    name: str
    text: str


@dataclass(frozen=True, slots=True)
class LevelData:
    """The first part: the sections from left to right, and the boss."""

    name: str | None
    view_width: int
    view_height: int
    sections: tuple[Section, ...]
    boss: Enemy


@dataclass(frozen=True, slots=True)
class PlayerData:
    """The second part: who the player is, and the starting position."""

    character: Character
    x: int
    y: int


@dataclass(frozen=True, slots=True)
class DialogueData:
    """The third part: the dialogues of all sections."""

    dialogues: tuple[Dialogue, ...]


@dataclass(frozen=True, slots=True)
class ContentData:
    """The fourth part: every file to load."""

    textures: tuple[Asset, ...]
    songs: tuple[Asset, ...]
    effects: tuple[Asset, ...]


@dataclass(frozen=True, slots=True)
class AudioData:
    """The fifth part: the names of the sounds, whose files came with the content."""

    songs: tuple[str, ...]
    effects: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class CinematicData:
    """The sixth part: the slides that are shown before the level."""

    slides: tuple[Slide, ...]


_Characters = Mapping[str, Character]


def split(level: Node, folder: Path) -> tuple[object, ...]:
    """Return the parts, in the order in which they are handed out."""
    characters = {name: Character(**node.values) for name, node in characters_of(level).items()}
    sections, player = level.all("sections", "section"), level.one("player")
    textures, songs, effects = (_files(level, tag, folder) for tag in ("texture", "song", "effect"))
    slides = level.all("cinematic", "slide")
    return (
        LevelData(
            name=level["name"],
            view_width=level["view-width"],
            view_height=level["view-height"],
            sections=tuple(_section(section, characters) for section in sections),
            boss=_enemy(level.one("boss"), characters),
        ),
        PlayerData(characters[character_name(player)], player["x"], player["y"]),
        DialogueData(tuple(_dialogues(sections))),
        ContentData(textures, songs, effects),
        AudioData(tuple(song.name for song in songs), tuple(each.name for each in effects)),
        CinematicData(tuple(Slide(slide["name"], slide.text) for slide in slides)),
    )


def _section(section: Node, characters: _Characters) -> Section:
    return Section(
        bounds=bounds_of(section),
        song=section["song"],
        enemies=_enemies(section, characters),
        checkpoints=tuple(Checkpoint(**node.values) for node in section.all("checkpoint")),
        obstacles=tuple(
            Obstacle(node["image"], node["x"], node["y"], bounds_of(node))
            for node in section.all("obstacle")
        ),
        objects=tuple(Picture(**node.values) for node in section.all("object")),
        background=_tiles(section, "background"),
        foreground=_tiles(section, "foreground"),
        play_area=_tiles(section, "play-area"),
        colour_map=_tiles(section, "colour-map"),
        camera_stops=tuple(
            CameraStop(**stop.values, enemies=_enemies(stop, characters))
            for stop in section.all("camera-stop")
        ),
    )


def _enemy(node: Node, characters: _Characters) -> Enemy:
    return Enemy(characters[character_name(node)], node["x"], node["y"])


def _enemies(parent: Node, characters: _Characters) -> tuple[Enemy, ...]:
    return tuple(_enemy(node, characters) for node in parent.all("enemy"))


def _tiles(section: Node, tile_set: str) -> tuple[Picture, ...]:
    tiles = section.all(tile_set, "tile")
    return tuple(Picture(tile["name"], tile["x"], tile["y"]) for tile in tiles)


def _dialogues(sections: Iterable[Node]) -> Iterator[Dialogue]:
    for index, section in enumerate(sections):
        for node in section.all("dialogue"):
            x = dialogue_x(node, section)
            yield Dialogue(node["name"], node.text, index, x, node["effect"])


def _files(level: Node, tag: str, folder: Path) -> tuple[Asset, ...]:
    return tuple(Asset(node["name"], file_of(node, folder)) for node in assets_of(level, tag))


_PARTS = (LevelData, PlayerData, DialogueData, ContentData, AudioData, CinematicData)
_Part = TypeVar("_Part", LevelData, PlayerData, DialogueData, ContentData, AudioData, CinematicData)


class Receivers:
    """The functions that a host wants called with the parts of each level that it loads."""

    def __init__(self) -> None:
        self._receivers: dict[type, list[Callable[[Any], object]]] = {part: [] for part in _PARTS}

    def register(self, part: type[_Part], receiver: Callable[[_Part], object]) -> None:
        """Call `receiver` with that part, after those registered for it earlier."""
        if part not in _PARTS:
            names = ", ".join(known.__name__ for known in _PARTS)
            raise TypeError(f"{part!r} is not a part of a level; use one of: {names}")
        if not callable(receiver):
            raise TypeError(f"a receiver is a function of one argument, not {receiver!r}")
        self._receivers[part].append(receiver)

    def hand_out(self, document: Document) -> Level:
        """Give out level, player, dialogue, content, audio and cinematic data, in that order.

        Returns the level, for `ecs.load`. After a LevelError no receiver has been called.
        """
        if not isinstance(document, ScrollerDocument):
            message = f"a {document.format} document has no parts to hand out"
            raise LevelError(document.location, message, "give an XML level")
        level = document.to_level()
        for part in split(document._root, document.path.parent):
            for receiver in tuple(self._receivers[type(part)]):
                receiver(part)
        return level
