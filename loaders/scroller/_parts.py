"""The typed parts of a level, as receivers get them. Positions are in the level's pixels."""

from dataclasses import dataclass
from pathlib import Path

from loaders.scroller._places import Rectangle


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
