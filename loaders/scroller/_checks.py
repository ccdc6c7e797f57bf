"""The rules beyond the grammar: for a level's files, its names, and where things may stand."""

import os
import posixpath
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from loaders._errors import LevelError, Problem, check_limit, quoted, suggest
from loaders.scroller._syntax import Node

_GROUPS = {"texture": "textures", "song": "audio", "effect": "audio"}


def assets_of(level: Node, *tags: str) -> list[Node]:
    """Return the assets with these tags, or else all of them."""
    return [asset for tag in tags or _GROUPS for asset in level.all(_GROUPS[tag], tag)]


def relative_path(asset: Node) -> str:
    """Return an asset's path with forward slashes. It means the same on every system."""
    path: str = posixpath.normpath(asset["path"].replace("\\", "/"))
    # A path with a colon could name a Windows drive or a URL.
    if path.partition("/")[0] in ("", "..") or ":" in path:
        raise _outside(asset, "is not inside the level's folder")
    return path


def file_of(asset: Node, folder: Path) -> Path:
    """Return an asset's absolute path, with links followed."""
    file = Path(os.path.realpath(folder / relative_path(asset)))
    if not file.is_relative_to(os.path.realpath(folder)):
        raise _outside(asset, "follows a link out of the level's folder")
    return file


def missing_files(level: Node, folder: Path) -> list[Problem]:
    """Warn of each asset without a file. A headless run needs none, so this is no error."""
    return [
        Problem(asset.location, f"there is no file {quoted(asset['path'])} in the level's folder")
        for asset in assets_of(level)
        # Unlike Path.is_file, this does not raise for a name that is too long or forbidden.
        if not os.path.isfile(file_of(asset, folder))  # noqa: PTH113
    ]


def _outside(asset: Node, cause: str) -> LevelError:
    remedy = "put the file in or under that folder, and give its path from there"
    return LevelError(asset.location, f"the path {quoted(asset['path'])} {cause}", remedy)


MAX_DECLARATIONS = 5_000

_DECLARING_TAGS = ("texture", "song", "effect", "character", "dialogue")
# The tag that must have declared an attribute's value: on any element, and on particular ones.
_USES = {"image": "texture", "type": "character", "song": "song", "effect": "effect"}
_USES_OF_NAME = {"tile": "texture", "slide": "texture", "boss": "character"}


def check_names(level: Node) -> None:
    """Refuse a name that is declared twice, or used and never declared."""
    declared = _declarations(level)
    for node in level.walk():
        for attribute, name in node.values.items():
            tag = _USES_OF_NAME.get(node.tag) if attribute == "name" else _USES.get(attribute)
            if tag and name is not None and name not in declared[tag]:
                message = f"no <{tag}> is named {quoted(name)}"
                raise LevelError(node.location, message, _remedy(name, tag, declared[tag]))


def characters_of(level: Node) -> dict[str, Node]:
    """Map the name of each character to its element."""
    return {node["name"]: node for node in level.all("characters", "character")}


def character_name(fighter: Node) -> str:
    """Return the character that a `<player>`, an `<enemy>` or a `<boss>` is."""
    return str(fighter["name" if fighter.tag == "boss" else "type"])


def _declarations(level: Node) -> dict[str, dict[str, Node]]:
    declared: dict[str, dict[str, Node]] = {tag: {} for tag in _DECLARING_TAGS}
    for node in level.walk():
        if (names := declared.get(node.tag)) is not None:
            first = names.setdefault(node["name"], node)
            check_limit(len(names), MAX_DECLARATIONS, f"<{node.tag}> elements", node.location)
            if first is not node:
                place = f"the <{node.tag}> of line {first.location.line}"
                message = f"{place} is named {quoted(node['name'])} already"
                raise LevelError(node.location, message, "rename or remove one")
    return declared


def _remedy(name: str, tag: str, declared: Mapping[str, Node]) -> str:
    # A list of all the names could run to thousands.
    nearest = suggest(name, declared)
    return nearest if nearest.endswith("?") else f"declare it with a <{tag}> element"


class Rectangle(NamedTuple):
    """A half-open box in the level's pixels."""

    x: int
    y: int
    width: int
    height: int

    @property
    def right(self) -> int:
        """The first x beyond the box."""
        return self.x + self.width

    @property
    def bottom(self) -> int:
        """The first y below the box."""
        return self.y + self.height


def bounds_of(node: Node) -> Rectangle:
    """Return the box of a `<section>` or an `<obstacle>`."""
    x, y = node["x"] + node.values.get("offset-x", 0), node["y"] + node.values.get("offset-y", 0)
    return Rectangle(x, y, node["width"], node["height"])


def size_of(level: Node) -> tuple[int, int]:
    """Return the width and height that reach from 0, 0 over all sections."""
    boxes = [bounds_of(section) for section in level.all("sections", "section")]
    return boxes[-1].right, max(box.bottom for box in boxes)


def section_of(node: Node, level: Node) -> int:
    """Return the index of the section that an element's `x` is in, or else the nearest."""
    return sum(section["x"] <= node["x"] for section in level.all("sections", "section")[1:])


def dialogue_x(dialogue: Node, section: Node) -> int:
    """Return the column at which a dialogue begins."""
    return int(section["x"] if dialogue["x"] is None else dialogue["x"])


def check_places(level: Node) -> None:
    """Refuse sections that do not join up, and fighters and triggers outside their section."""
    sections, characters = level.all("sections", "section"), characters_of(level)
    if not sections:
        raise LevelError(level.one("sections").location, "<sections> has no <section>", "add one")
    for before, after in pairwise(sections):
        _check_join(bounds_of(before), after)
    for fighter in (level.one("player"), level.one("boss")):
        section = sections[section_of(fighter, level)]
        _check_body(fighter, characters[character_name(fighter)], section)
    player = characters[character_name(level.one("player"))]
    for section in sections:
        for enemy in section.all("enemy") + section.all("camera-stop", "enemy"):
            _check_body(enemy, characters[character_name(enemy)], section)
        for checkpoint in section.all("checkpoint"):
            _check_body(checkpoint, player, section)
        for stop in section.all("camera-stop"):
            _check_inside(stop, Rectangle(stop["x"], stop["y"], 1, 1), section)
        for dialogue in section.all("dialogue"):
            column = Rectangle(dialogue_x(dialogue, section), section["y"], 1, 1)
            _check_inside(dialogue, column, section)


def _check_join(before: Rectangle, section: Node) -> None:
    after = bounds_of(section)
    if after.x != before.right:
        message = "a section must begin where the one before it ends"
        raise LevelError(section.location, message, f'set x="{before.right}"')
    if after.y >= before.bottom or before.y >= after.bottom:
        message = "there is no way into this section from the one before it"
        remedy = f"let it cover some y from {before.y} to {before.bottom - 1}"
        raise LevelError(section.location, message, remedy)


def _check_body(node: Node, character: Node, section: Node) -> None:
    body = Rectangle(node["x"], node["y"], character["width"], character["height"])
    _check_inside(node, body, section)


def _check_inside(node: Node, box: Rectangle, section: Node) -> None:
    area = bounds_of(section)
    for axis, value, lowest, highest in (
        ("x", box.x, area.x, area.right - box.width),
        ("y", box.y, area.y, area.bottom - box.height),
    ):
        if not lowest <= value <= highest:
            message = f"this <{node.tag}> is not inside the section of line {section.location.line}"
            remedy = f"give {axis} from {lowest} to {highest}, counted from the level's corner"
            fits = lowest <= highest
            raise LevelError(node.location, message, remedy if fits else "enlarge the section")
