"""Where the player starts, and clear ground for it and for crates."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from loaders._errors import Problem
from loaders._level import Entity, Point
from loaders._overlaps import MAX_REPORTS, Solids
from loaders._tilemap.entities import WALKING_ROLES, Entities
from loaders._tilemap.genre import Views
from loaders._tilemap.geometry import whole_pixels
from loaders._tilemap.model import usual_player_box
from loaders._tilemap.options import PLATFORMER
from loaders._tilemap.roles import ENTITY_ROLES, Claim

# A place with fewer cells to stand or walk on is no level to play in.
_LEAST_ROOM = 5
_CELLS_WORTH_A_TARGET = 10
_MOST_AREAS_TRIED = 40
_HOW_TO_CHOOSE = "choose with --player NAME or --player X,Y"


def choose_player(
    entities: Entities, views: Views, start: Point | bool, warnings: list[Problem]
) -> str:
    """Leave at most one player, at `start` if that is a place, and return how it was chosen."""
    made = entities.made
    rivals = [each for each in entities.starts if made[each.number].kind == "player"]
    rivals.sort(key=lambda each: each.claim)
    players = [each for each in rivals if each.claim != Claim.NONE]
    for each in rivals[bool(players) :]:
        why = (
            "another thing is the player"
            if each.claim != Claim.NONE
            else "a spawn, but not the player's"
        )
        entities.make_scenery(each.number, why)
    if isinstance(start, tuple):
        if not players:
            entities.add_player(start, from_point=False)
        else:
            made[players[0].number] = replace(made[players[0].number], x=start[0], y=start[1])
        return "placed by the option 'player'"
    if not players:
        return _guess_start(entities, views, warnings) if start else "none, as asked"
    first, location = players[0], made[players[0].number].location
    if len(players) > 1 and (first.claim == Claim.CHOSEN) == (players[1].claim == Claim.CHOSEN):
        cause = f"{len(players):,} things could be the player, and this one is taken"
        warnings.append(Problem(location, f"{cause}; {_HOW_TO_CHOOSE}"))
    elif first.claim == Claim.DOUBTFUL:
        cause = "this spawn does not say what it is for, and is taken to be the player's"
        warnings.append(Problem(location, f"{cause}; {_HOW_TO_CHOOSE}"))
    return entities.origins[first.number].why


def _guess_start(entities: Entities, views: Views, warnings: list[Problem]) -> str:
    window, box = views.window, usual_player_box(entities.map)
    from_side = entities.roles.game == PLATFORMER
    cell = _ledge_to_start_on(views) if from_side else _clearing_to_start_in(views)
    remedy = f"give an object the class 'player', or {_HOW_TO_CHOOSE}"
    if cell is None:
        warnings.append(Problem(entities.map.location, f"the map has no player; {remedy}"))
        return "none, and no room for one"
    spare_x, spare_y = window.cell_width - box.width, window.cell_height - box.height
    x = window.left + cell[0] * window.cell_width + spare_x // 2
    y = window.top + cell[1] * window.cell_height + (spare_y if from_side else spare_y // 2)
    entities.add_player(whole_pixels(x, y, entities.map.location), from_point=True)
    message = f"the map has no player, so one starts at {x},{y}; {remedy}"
    warnings.append(Problem(entities.map.location, message))
    place = (
        "the leftmost ledge from which much is in reach" if from_side else "the largest clearing"
    )
    return f"a guess: {place}"


def _ledge_to_start_on(views: Views) -> Point | None:
    side, targets = views.side, views.targets(views.side)
    merits = {
        cell: _merit(reached & side.ledges, side.around(reached) & targets)
        for cell, reached in views.reach_by_start.items()
        if (reached & side.ledges).bit_count() >= _LEAST_ROOM
    }
    least = 0.6 * max(merits.values(), default=0)
    return next((cell for cell, merit in merits.items() if merit >= least), None)


def _merit(room: int, targets: int) -> int:
    return room.bit_count() + _CELLS_WORTH_A_TARGET * targets.bit_count()


def _clearing_to_start_in(views: Views) -> Point | None:
    top, drawn = views.top, views.top.bits(views.art != 0)
    free = top.free & ~top.bits(top.mask("hazard"))
    # Outside the rooms of a dungeon there is only void, which nobody has drawn.
    left = free & drawn if (free & drawn).bit_count() >= _LEAST_ROOM else free
    targets, areas = views.targets(top), list[int]()
    while left and len(areas) < _MOST_AREAS_TRIED:
        # Wide places are tried first, since a map can have very many small pockets.
        seeds = left & ~top.around(top.everywhere & ~left) or left
        areas.append(top.walk(seeds & -seeds, left))
        left &= ~areas[-1]
    best = max(areas, key=lambda area: _merit(area, area & targets), default=0)
    if best.bit_count() < _LEAST_ROOM or not (drawn or top.footing):
        return None
    taken = top.bits(top.mask(*ENTITY_ROLES))
    apart = best & ~top.around(top.around(taken)) or best & ~taken or best
    cells = np.array(top.cells(apart & ~top.around(top.everywhere & ~best) or apart))
    middle = np.array(top.cells(best)).sum(0) // best.bit_count()
    column, row = cells[np.abs(cells - middle).sum(1).argmin()].tolist()
    return column, row


_MOST_CELLS_MOVED = 4
_MOST_PIXELS_MOVED = 512
# Up comes first, since most bodies that overlap have sunk into their floor.
_DIRECTIONS = ((0, -1), (-1, 0), (1, 0), (0, 1), (-1, -1), (1, -1), (-1, 1), (1, 1))
# Objects are placed by eye, so a move this small is not worth a warning.
_UNNOTICED_PIXELS = 2


def move_out_of_solids(made: Entities) -> Iterator[Problem]:
    """Move players and crates out of solids, through which they would otherwise fall."""
    entities, tile_map = made.made, made.map
    starts = [start for start in made.starts if entities[start.number].kind != "scenery"]
    if not starts:
        return
    bodies = (body for entity in entities for body in (entity, *entity.parts))
    solids = Solids(body for body in bodies if body.kind not in WALKING_ROLES)
    cell = max(tile_map.tile_width, tile_map.tile_height)
    reach, reports = min(_MOST_CELLS_MOVED * cell, _MOST_PIXELS_MOVED), 0
    for start in sorted(starts, key=lambda start: entities[start.number].kind != "player"):
        body = entities[start.number]
        if not solids.around(body):
            continue
        # The search is slow, so a map full of buried crates gets it only for the first few.
        distance, entities[start.number] = _nearest_free_place(
            body, solids, reach if reports <= MAX_REPORTS else _UNNOTICED_PIXELS
        )
        if not 0 < distance <= (cell if start.from_point else _UNNOTICED_PIXELS):
            reports += 1
            if reports <= MAX_REPORTS + 1:
                yield _report(entities[start.number], bool(distance), reports > MAX_REPORTS)


def _nearest_free_place(body: Entity, solids: Solids, reach: int) -> tuple[int, Entity]:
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
