"""Choosing the one player, and getting bodies out of the solids that they start in."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from loaders._errors import Problem
from loaders._level import Entity
from loaders._overlaps import MAX_REPORTS, Solids
from loaders._shapes import Box, Point
from loaders.tiled._map import TiledMap
from loaders.tiled._vocabulary import HERO_WORDS, words_of

_MOST_CELLS_MOVED = 4
_MOST_PIXELS_MOVED = 512
# Up comes first, since most bodies that overlap have sunk into their floor.
_DIRECTIONS = ((0, -1), (-1, 0), (1, 0), (0, 1), (-1, -1), (1, -1), (-1, 1), (1, 1))
# Objects are placed by eye, so a move this small is not worth a warning.
_UNNOTICED_PIXELS = 2


class Start(NamedTuple):
    """A player or a crate, by its index among the entities."""

    number: int
    chosen: bool
    from_point: bool


def usual_player_box(tiled_map: TiledMap) -> Box:
    """Return a size that passes through a gap of one cell without fine aim."""
    return Box(max(tiled_map.tile_width * 3 // 4, 1), max(tiled_map.tile_height * 3 // 4, 1))


def choose_player(
    entities: list[Entity], starts: list[Start], position: Point | None, tiled_map: TiledMap
) -> Iterator[Problem]:
    """Leave at most one player, at `position` if that is given. The others become scenery."""
    players = [start for start in starts if entities[start.number].kind == "player"]
    players.sort(key=lambda start: (not start.chosen, not _is_hero(entities[start.number])))
    for start in players[1:]:
        rival = entities[start.number]
        properties = {**rival.properties, "solid": False}
        entities[start.number] = replace(rival, kind="scenery", properties=properties)
    if position and players:
        index = players[0].number
        entities[index] = replace(entities[index], x=position[0], y=position[1])
    elif position:
        tiled_map.budget.bodies.spend(1, tiled_map.location)
        starts.append(Start(len(entities), chosen=True, from_point=False))
        entities.append(
            Entity("player", *position, usual_player_box(tiled_map), {}, tiled_map.location)
        )
    elif not players:
        remedy = "give an object the class 'player', or choose with --player NAME or --player X,Y"
        yield Problem(tiled_map.location, f"the map has no player; {remedy}")
    elif len(players) > 1 and players[0].chosen == players[1].chosen:
        cause = f"{len(players):,} things could be the player, and this one is taken"
        remedy = "choose with --player NAME or --player X,Y"
        yield Problem(entities[players[0].number].location, f"{cause}; {remedy}")


def _is_hero(entity: Entity) -> bool:
    return any(words_of(entity.properties.get(key, "")) & HERO_WORDS for key in ("name", "class"))


def free_starts(
    entities: list[Entity], starts: list[Start], tiled_map: TiledMap
) -> Iterator[Problem]:
    """Move players and crates out of solids, through which they would otherwise fall."""
    starts = [start for start in starts if entities[start.number].kind != "scenery"]
    if not starts:
        return
    bodies = (body for entity in entities for body in (entity, *entity.parts))
    solids = Solids(body for body in bodies if body.kind not in ("player", "crate"))
    cell = max(tiled_map.tile_width, tiled_map.tile_height)
    reach, reports = min(_MOST_CELLS_MOVED * cell, _MOST_PIXELS_MOVED), 0
    for start in sorted(starts, key=lambda start: entities[start.number].kind != "player"):
        body = entities[start.number]
        if not solids.around(body):
            continue
        # The search is slow, so a map full of buried crates gets it only for the first few.
        distance, entities[start.number] = _way_out(
            body, solids, reach if reports <= MAX_REPORTS else _UNNOTICED_PIXELS
        )
        if not 0 < distance <= (cell if start.from_point else _UNNOTICED_PIXELS):
            reports += 1
            if reports <= MAX_REPORTS + 1:
                yield _report(entities[start.number], bool(distance), reports > MAX_REPORTS)


def _way_out(body: Entity, solids: Solids, reach: int) -> tuple[int, Entity]:
    """Return the distance to the nearest free place and the body there, or 0 and the body."""
    for distance in range(1, reach + 1):
        for across, down in _DIRECTIONS:
            moved = replace(body, x=body.x + across * distance, y=body.y + down * distance)
            if not solids.around(moved):
                return distance, moved
    return 0, body


def _report(body: Entity, moved: bool, is_last: bool) -> Problem:
    message = f"this {body.kind} starts inside a solid, and "
    message += f"was moved to {body.x},{body.y}" if moved else "will pass through it"
    if body.kind == "player":
        message += "; choose its place with --player X,Y, or clear the way with --scenery NAME"
    return Problem(body.location, message + "; later ones are not listed" * is_last)
