"""The XML level document, and the entities that it compiles to."""

import dataclasses
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from loaders._document import Document
from loaders._errors import Problem
from loaders._level import Box, Entity, Level
from loaders._overlaps import start_overlaps
from loaders.scroller._checks import (
    Rectangle,
    assets_of,
    bounds_of,
    character_name,
    characters_of,
    check_names,
    check_places,
    dialogue_x,
    missing_files,
    relative_path,
    section_of,
    size_of,
)
from loaders.scroller._syntax import TILE_SETS, Node, parse

# Fighters meet walls and obstacles, which are on layer 1, but walk through each other.
_FIGHTER_LAYERS = {"layer": 2, "mask": 1}


def build_level(level: Node, folder: Path) -> Level:
    """Make the level. Its assets are looked for in `folder`."""
    entities, (width, height) = tuple(_Builder(level).entities()), size_of(level)
    files = {
        f"{tag}s": {asset["name"]: relative_path(asset) for asset in assets_of(level, tag)}
        for tag in ("texture", "song", "effect")
    }
    return Level(
        format="scroller",
        game="scroller",
        width=width,
        height=height,
        entities=entities,
        metadata={"name": level["name"], **files},
        warnings=(*missing_files(level, folder), *_blocked_starts(entities)),
        location=level.location,
    )


class _Builder:
    def __init__(self, level: Node) -> None:
        self._level = level
        self._characters = characters_of(level)
        self._sections = level.all("sections", "section")
        self._height = size_of(level)[1]
        self._stops = 0

    def entities(self) -> Iterator[Entity]:
        level = self._level
        # The player comes first, since the game looks for it in every tick.
        view = {"view_width": level["view-width"], "view_height": level["view-height"]}
        player, boss = level.one("player"), level.one("boss")
        yield self._fighter("player", player, section=section_of(player, level), **view)
        yield self._fighter("boss", boss, section=section_of(boss, level))
        for slide in level.all("cinematic", "slide"):
            yield _marker("slide", slide, 0, 0, name=slide["name"], text=slide.text)
        for index, section in enumerate(self._sections):
            yield self._section(section, index)
            for node in section.children:
                yield from self._item(node, index)

    def _section(self, node: Node, index: int) -> Entity:
        walls = (
            _boxed("wall", node, box)
            for box in _walls(bounds_of(node), self._height, index, len(self._sections))
        )
        area = _boxed("section", node, bounds_of(node), solid=False, index=index, song=node["song"])
        return dataclasses.replace(area, parts=tuple(walls))

    def _item(self, node: Node, section: int) -> Iterator[Entity]:
        match node.tag:
            case "enemy":
                yield self._fighter("enemy", node, section=section)
            case "checkpoint":
                yield _marker("checkpoint", node, **node.values, section=section)
            case "obstacle":
                picture = {"image": node["image"], "image_x": node["x"], "image_y": node["y"]}
                yield _boxed("obstacle", node, bounds_of(node), **picture)
            case "object":
                yield _marker("object", node, **node.values)
            case "camera-stop":
                yield _marker("camera_stop", node, **node.values)
                for enemy in node.children:
                    yield self._fighter("wave_enemy", enemy, section=section, stop=self._stops)
                self._stops += 1
            case "dialogue":
                area = self._sections[section]
                values = {**node.values, "x": dialogue_x(node, area), "y": area["y"]}
                yield _marker("dialogue", node, **values, text=node.text)
            case tile_set if tile_set in TILE_SETS:
                for tile in node.children:
                    properties = {"image": tile["name"], "set": tile_set}
                    yield _marker("tile", tile, tile["x"], tile["y"], **properties)

    def _fighter(self, kind: str, node: Node, **properties: Any) -> Entity:
        character = self._characters[character_name(node)]
        box = Rectangle(node["x"], node["y"], character["width"], character["height"])
        traits = {name: character[name] for name in ("name", "image", "health", "speed", "damage")}
        # The enemies of a wave do not collide until the player reaches their camera stop.
        body = {"solid": False} if kind == "wave_enemy" else {"velocity": [0, 0]}
        return _boxed(kind, node, box, **traits, **properties, **body, **_FIGHTER_LAYERS)


def _marker(kind: str, node: Node, x: int, y: int, **properties: Any) -> Entity:
    return Entity(kind, x, y, None, properties, node.location)


def _boxed(kind: str, node: Node, box: Rectangle, **properties: Any) -> Entity:
    return Entity(kind, box.x, box.y, Box(box.width, box.height), properties, node.location)


def _walls(area: Rectangle, height: int, index: int, count: int) -> Iterator[Rectangle]:
    # The upper and lower walls reach to the level's edges, so they also close the step where a
    # neighbouring section is taller.
    yield Rectangle(area.x, -1, area.width, area.y + 1)
    yield Rectangle(area.x, area.bottom, area.width, height - area.bottom + 1)
    if index == 0:
        yield Rectangle(area.x - 1, area.y, 1, area.height)
    if index == count - 1:
        yield Rectangle(area.right, area.y, 1, area.height)


def _blocked_starts(entities: tuple[Entity, ...]) -> tuple[Problem, ...]:
    """Warn of fighters that start in an obstacle: at once, in a wave, or at a checkpoint."""
    player = entities[0]
    later = [
        dataclasses.replace(each, shape=each.shape or player.shape, properties=player.properties)
        for each in entities
        if each.kind in ("wave_enemy", "checkpoint")
    ]
    return start_overlaps([*entities, *later])


class ScrollerDocument(Document):
    """A side-scroller level in Centitick's own XML dialect. Assets lie in the folder of `path`."""

    format = "scroller"

    def parse(self, text: str) -> None:
        """Check the grammar, the names, the places and the assets' paths."""
        level = parse(text, str(self.path))
        check_names(level)
        check_places(level)
        for asset in assets_of(level):
            relative_path(asset)
        self._root = level

    def build(self, options: Mapping[str, Any]) -> Level:
        """Make the level, with a warning for each asset that has no file."""
        return build_level(self._root, self.path.parent)
