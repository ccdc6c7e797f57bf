"""An enemy's orders: its speed, its behaviour and the path that it walks."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from loaders._errors import Location, Problem, quoted
from loaders._level import Entity, Point
from loaders._overlaps import MAX_REPORTS
from loaders._tilemap.entities import Entities
from loaders._tilemap.motion import MAX_SPEED, as_rate, points_in
from loaders._tilemap.records import as_flag, as_number
from loaders._tilemap.words import words_of

_PATH_WORDS = {"path", "patrol", "route", "waypoint"}
_BEHAVIOUR_WORDS = {"behaviour", "behavior", "ai"}
_CHASING_WORDS = {"chase", "chaser", "chasing", "follow", "follower", "hunt", "hunter"}
_PATROLLING_WORDS = {"patrol", "patroller", "patrolling"}
_SLOWEST = 10


class _Orders:
    """Reads the custom properties of one map's enemies."""

    def __init__(self, entities: Entities) -> None:
        self._entities = entities
        self._numbers = {
            entity.properties[key]: number
            for number, entity in reversed(list(enumerate(entities.made)))
            for key in ("name", "id")
            if key in entity.properties and entity.kind != "tiles"
        }
        self.lines: set[int] = set()
        """The entities whose points some enemy follows."""
        # Enemies of one class share their faults, and each is worth telling once.
        self.faults: dict[str, Location] = {}

    def of(self, enemy: Entity) -> dict[str, Any]:
        orders: dict[str, Any] = {}
        if words_of(enemy.properties.get("class", "")) & _CHASING_WORDS:
            orders["behaviour"] = "chase"
        for name, value in enemy.properties.get("properties", {}).items():
            if value in (None, "", []):
                continue
            if fault := self._read(words_of(name), value, enemy, orders):
                message = f"this enemy's {quoted(name)} is ignored, as {quoted(str(value))} {fault}"
                self.faults.setdefault(message, enemy.location)
        return orders

    def _read(
        self, words: frozenset[str], value: Any, enemy: Entity, orders: dict[str, Any]
    ) -> str | None:
        """Add what one property says to the orders, or return what is wrong with it."""
        if words == {"speed"}:
            if (speed := as_rate(value, MAX_SPEED)) is None:
                return f"is not whole centi-pixels from 0 to {MAX_SPEED:,}"
            if 0 < speed < _SLOWEST:
                return "centi-pixels a tick is so slow that other units must be meant"
            orders["speed"] = speed
        elif words and words <= _BEHAVIOUR_WORDS:
            said = words_of(str(value))
            if not said & (_CHASING_WORDS | _PATROLLING_WORDS):
                return "is neither 'patrol' nor 'chase'"
            orders["behaviour"] = "chase" if said & _CHASING_WORDS else "patrol"
        elif words and words <= _CHASING_WORDS and as_flag(value):
            orders["behaviour"] = "chase"
        elif (points := points_in(value)) and (isinstance(value, list) or words & _PATH_WORDS):
            # LDtk draws such a path from the entity itself.
            orders["path"] = [*_centre(enemy), *(each for point in points for each in point)]
        elif words and words <= _PATH_WORDS and value and value is not True:
            if not (path := self._follow(value, enemy.location)):
                return "names no object of this level"
            orders["path"] = path
        return None

    def _follow(self, value: object, location: Location) -> list[int]:
        """Follow references to objects, by id or by name. A line gives its points in order."""
        path: list[int] = []
        for step in value if isinstance(value, list) else [value]:
            if not isinstance(step, int | str):
                return []
            # Before Tiled had references, people typed the id into a text property.
            number = self._numbers.get(step, self._numbers.get(as_number(step)))
            if number is None:
                return []
            target = self._entities.made[number]
            points = target.properties.get("points") or _centre(target)
            self._entities.map.budget.points.spend(len(points) // 2, location)
            self.lines |= {number} if "points" in target.properties else set()
            path += points
        return path


def _centre(entity: Entity) -> Point:
    width, height = (entity.shape.width, entity.shape.height) if entity.shape else (0, 0)
    return entity.x + width // 2, entity.y + height // 2


def direct_enemies(entities: Entities) -> Iterator[Problem]:
    """Give each enemy the `speed`, `behaviour` and `path` that its custom properties ask for."""
    made = entities.made
    enemies = [number for number, entity in enumerate(made) if entity.kind == "enemy"]
    if not enemies:
        return
    reader = _Orders(entities)
    orders = {number: reader.of(made[number]) for number in enemies}
    for number in enemies:
        if number in reader.lines:
            entities.make_scenery(number, "an enemy follows it")
        else:
            properties = {**made[number].properties, **orders[number]}
            made[number] = replace(made[number], properties=properties)
    for message, location in islice(reader.faults.items(), MAX_REPORTS):
        yield Problem(location, message)
