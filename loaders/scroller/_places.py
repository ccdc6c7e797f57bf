"""Where sections lie, and what must lie inside them."""

from itertools import pairwise
from typing import NamedTuple

from loaders._errors import LevelError
from loaders.scroller._names import character_name, characters_of
from loaders.scroller._syntax import Node


class Rectangle(NamedTuple):
    """A half-open box in the level's pixels."""

    x: int
    y: int
    width: int
    height: int

    @property
    def right(self) -> int:
        return self.x + self.width

    @property
    def bottom(self) -> int:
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
