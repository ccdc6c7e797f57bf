"""Splitting a checked file into its typed parts."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from loaders.scroller import _parts as parts
from loaders.scroller._assets import assets_of, file_of
from loaders.scroller._names import character_name, characters_of
from loaders.scroller._places import bounds_of, dialogue_x
from loaders.scroller._syntax import Node

_Characters = Mapping[str, parts.Character]


def split(level: Node, folder: Path) -> tuple[object, ...]:
    """Return the parts, in the order in which they are handed out."""
    cast = {name: parts.Character(**node.values) for name, node in characters_of(level).items()}
    sections, player = level.all("sections", "section"), level.one("player")
    textures, songs, effects = (_files(level, tag, folder) for tag in ("texture", "song", "effect"))
    slides = level.all("cinematic", "slide")
    return (
        parts.LevelData(
            name=level["name"],
            view_width=level["view-width"],
            view_height=level["view-height"],
            sections=tuple(_section(section, cast) for section in sections),
            boss=_enemy(level.one("boss"), cast),
        ),
        parts.PlayerData(cast[character_name(player)], player["x"], player["y"]),
        parts.DialogueData(tuple(_dialogues(sections))),
        parts.ContentData(textures, songs, effects),
        parts.AudioData(tuple(song.name for song in songs), tuple(each.name for each in effects)),
        parts.CinematicData(tuple(parts.Slide(slide["name"], slide.text) for slide in slides)),
    )


def _section(section: Node, cast: _Characters) -> parts.Section:
    return parts.Section(
        bounds=bounds_of(section),
        song=section["song"],
        enemies=_enemies(section, cast),
        checkpoints=tuple(parts.Checkpoint(**node.values) for node in section.all("checkpoint")),
        obstacles=tuple(
            parts.Obstacle(node["image"], node["x"], node["y"], bounds_of(node))
            for node in section.all("obstacle")
        ),
        objects=tuple(parts.Picture(**node.values) for node in section.all("object")),
        background=_tiles(section, "background"),
        foreground=_tiles(section, "foreground"),
        play_area=_tiles(section, "play-area"),
        colour_map=_tiles(section, "colour-map"),
        camera_stops=tuple(
            parts.CameraStop(**stop.values, enemies=_enemies(stop, cast))
            for stop in section.all("camera-stop")
        ),
    )


def _enemy(node: Node, cast: _Characters) -> parts.Enemy:
    return parts.Enemy(cast[character_name(node)], node["x"], node["y"])


def _enemies(parent: Node, cast: _Characters) -> tuple[parts.Enemy, ...]:
    return tuple(_enemy(node, cast) for node in parent.all("enemy"))


def _tiles(section: Node, tile_set: str) -> tuple[parts.Picture, ...]:
    tiles = section.all(tile_set, "tile")
    return tuple(parts.Picture(tile["name"], tile["x"], tile["y"]) for tile in tiles)


def _dialogues(sections: Iterable[Node]) -> Iterator[parts.Dialogue]:
    for index, section in enumerate(sections):
        for node in section.all("dialogue"):
            x = dialogue_x(node, section)
            yield parts.Dialogue(node["name"], node.text, index, x, node["effect"])


def _files(level: Node, tag: str, folder: Path) -> tuple[parts.Asset, ...]:
    return tuple(parts.Asset(node["name"], file_of(node, folder)) for node in assets_of(level, tag))
