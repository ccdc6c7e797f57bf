"""The entities of a map's objects and tile layers, with the properties that the games read."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from loaders._errors import Location
from loaders._level import Box, Entity, Piece, Point, TileGrid, cell_type
from loaders._tilemap.geometry import (
    Outline,
    box_around,
    fit_to_tile,
    nearest,
    outline_of,
    pieces_of,
    rectangle,
    whole_pixels,
)
from loaders._tilemap.model import (
    Label,
    Layer,
    MapObject,
    Patch,
    TileMap,
    UsedTile,
    Vector,
    corners_of,
    count_values,
    usual_player_box,
)
from loaders._tilemap.motion import platform_motion
from loaders._tilemap.options import PLATFORMER, TOPDOWN
from loaders._tilemap.roles import (
    ENTITY_ROLES,
    Claim,
    Claims,
    Classification,
    Roles,
    frame_of,
    object_footprint,
    tile_footprint,
)
from loaders._tilemap.words import HERO_WORDS, START_WORDS, words_of

WALKING_ROLES = ("player", "crate", "enemy")
_LARGEST_BODY_IN_CELLS = 4
_LONGEST_LABEL = 60
_ORDERS = ("velocity", "path")
_BOX_ROLES = ("player", "platform", "crate", "coin", "enemy")


def role_properties(role: str) -> dict[str, Any]:
    """Return what makes the core treat a body as its role demands."""
    match role:
        case "coin" | "hazard" | "goal" | "ladder" | "sensor" | "checkpoint":
            return {"sensor": True}
        case "scenery":
            return {"solid": False}
        case "one_way":
            return {"one_way": True}
        case "platform":
            return {"response": "push"}
        case "crate" | "enemy":
            return {"velocity": [0, 0]}
    return {}


def part(role: str, piece: Piece, location: Location) -> Entity:
    return Entity(role, piece.x, piece.y, piece.shape, role_properties(role), location)


class Start(NamedTuple):
    """A player or a crate, by its index among the entities."""

    number: int
    claim: Claim
    from_point: bool


class Origin(NamedTuple):
    """Which layer and class some things are of, and why they have their kind."""

    layer: str
    label: str
    why: str


class Entities:
    """Collects the entities of one map, in the order of its layers."""

    def __init__(self, tile_map: TileMap, roles: Roles) -> None:
        self.map = tile_map
        self.roles = roles
        self.made: list[Entity] = []
        self.starts: list[Start] = []
        self.origins: dict[int, Origin] = {}
        self.cell_counts: Counter[tuple[Origin, str]] = Counter()
        self._claims = Claims(tile_map)

    def add_player(self, corner: Point, from_point: bool) -> None:
        """Add a player that the map does not have."""
        location = self.map.location
        self.map.budget.bodies.spend(1, location)
        self.starts.append(Start(len(self.made), Claim.CHOSEN, from_point))
        self.made.append(Entity("player", *corner, usual_player_box(self.map), {}, location))

    def make_scenery(self, number: int, why: str) -> None:
        entity = self.made[number]
        properties = {key: value for key, value in entity.properties.items() if key not in _ORDERS}
        self.made[number] = replace(
            entity, kind="scenery", properties=properties | {"solid": False}
        )
        self.origins[number] = self.origins[number]._replace(why=why)

    def describe(self, label: Label, layer: Layer, location: Location) -> dict[str, Any]:
        """Return the properties that say where an entity came from."""
        self.map.budget.properties.spend(count_values(label.properties), location)
        return {**label.describe(), "depth": layer.depth, **layer.context.describe()}

    def add_image(self, layer: Layer) -> None:
        self.map.budget.bodies.spend(1, layer.location)
        facts = self.describe(layer.label, layer, layer.location) | layer.image
        x, y = whole_pixels(*layer.context.offset, layer.location)
        self.origins[len(self.made)] = origin_of(
            Label(), layer, Classification(None, "it is an image layer")
        )
        self.made.append(Entity("scenery", x, y, None, facts | {"solid": False}, layer.location))

    def add_objects(self, layer: Layer) -> None:
        self._check_copies_ahead(layer)
        for thing, used in layer.objects:
            self._add_object(thing, used, layer)

    def _check_copies_ahead(self, layer: Layer) -> None:
        """Refuse a layer that uses large tiles too often, before any of them is placed."""
        corners = values = 0
        for thing, used in layer.objects:
            if used:
                corners += corners_of(used)
                values += len(used.tile.label.properties)
                self.map.budget.points.check_ahead(corners, thing.location)
                self.map.budget.properties.check_ahead(values, thing.location)

    def _add_object(self, thing: MapObject, used: UsedTile | None, layer: Layer) -> None:
        label, location = thing.label.over(used.tile.label) if used else thing.label, thing.location
        self.map.budget.points.spend(corners_of(used) if used else 0, location)
        role, classification, outlines = object_footprint(thing, used, layer, self.roles)
        pieces = [
            (kind, piece)
            for kind, outline in outlines
            for piece in pieces_of(outline, self.map.budget, location)
        ]
        facts = self.describe(label, layer, location) | _object_facts(thing, used, layer)
        point = whole_pixels(*outlines[0][1].points[0], location)
        if role == "enemy" and "points" in facts:
            # An enemy that is drawn as a line walks along it.
            pieces, facts["path"] = [], list(facts["points"])
        elif pieces and "gid" not in facts and (spot := self._spot_in(role, label, pieces)):
            pieces, point = [], spot
        self.add(role, classification, pieces or point, facts, label, layer, location)

    def _spot_in(self, role: str, label: Label, pieces: list[tuple[str, Piece]]) -> Point | None:
        """Return where a body stands, if its shape is rather the area in which it appears."""
        words = words_of(label.name) | words_of(label.class_name)
        if role == "enemy" or (role == "player" and words & START_WORDS and not words & HERO_WORDS):
            x, y, box = box_around(piece for _, piece in pieces)
            cell = max(self.map.tile_width, self.map.tile_height)
            if max(box.width, box.height) > _LARGEST_BODY_IN_CELLS * max(cell, 16):
                depth = box.height if self.roles.game == PLATFORMER else box.height // 2
                return x + box.width // 2, y + depth
        return None

    def add(
        self,
        role: str,
        classification: Classification,
        place: list[tuple[str, Piece]] | Point,
        facts: dict[str, Any],
        label: Label,
        layer: Layer,
        location: Location,
    ) -> None:
        """Add a thing that is made of pieces, each with its role, or that is a mere point."""
        is_point, number = isinstance(place, tuple), len(self.made)
        self.origins[number] = origin_of(label, layer, classification)
        if isinstance(place, tuple) and role in ("scenery", "solid", "one_way"):
            self.map.budget.bodies.spend(1, location)
            properties = _with_picture_from(facts, *place) | {"solid": False}
            self.made.append(Entity("scenery", *place, None, properties, location))
            if role != "scenery":
                self.origins[number] = self.origins[number]._replace(why="a point cannot block")
            return
        pieces = [(role, self._box_at(place, role))] if isinstance(place, tuple) else place
        bounds = box_around(piece for _, piece in pieces)
        if role in _BOX_ROLES:
            pieces = [(role, bounds)]
        properties = _with_picture_from(facts, bounds.x, bounds.y) | role_properties(role)
        if role == "platform":
            properties |= self._motion(bounds, facts, layer, location)
            properties |= role_properties("one_way") if classification.one_way else {}
        # The games free an enemy that is stuck themselves, so it is not among these.
        if role in ("player", "crate"):
            claim, size = Claim.NONE, (bounds.shape.width, bounds.shape.height)
            if role == "player":
                claim = self._claims.of(label, layer, classification, size)
            self.starts.append(Start(number, claim, is_point))
        self._append(role, bounds, pieces, properties, location)

    def _append(
        self,
        role: str,
        bounds: Piece,
        pieces: list[tuple[str, Piece]],
        properties: dict[str, Any],
        location: Location,
    ) -> None:
        is_whole = [kind for kind, _ in pieces] == [role]
        self.map.budget.bodies.spend(1 if is_whole else 1 + len(pieces), location)
        shape = pieces[0][1].shape if is_whole else None
        parts = () if is_whole else tuple(part(kind, piece, location) for kind, piece in pieces)
        self.made.append(Entity(role, bounds.x, bounds.y, shape, properties, location, parts=parts))

    def _box_at(self, point: Point, role: str) -> Piece:
        cell = Box(self.map.tile_width, self.map.tile_height)
        box = usual_player_box(self.map) if role in ("player", "enemy") else cell
        stands = role in WALKING_ROLES and self.roles.game != TOPDOWN
        rise = box.height if stands else box.height // 2
        return Piece(point[0] - box.width // 2, point[1] - rise, box)

    def _motion(
        self, box: Piece, facts: dict[str, Any], layer: Layer, location: Location
    ) -> dict[str, Any]:
        properties = _merged(label.properties for label in reversed(layer.context.labels))
        self.map.budget.properties.spend(len(properties), location)
        return platform_motion(box, properties | facts.get("properties", {}), self.map, location)


def name_of(layer: Layer) -> str:
    return layer.label.name[:_LONGEST_LABEL]


def origin_of(label: Label, layer: Layer, classification: Classification) -> Origin:
    # Names such as "wall12" and "wall13" would each take a line, and say no more than one.
    name = label.name if layer.is_int_grid else label.name.rstrip("0123456789._- ") or label.name
    is_by_name = classification.why == "its name"
    shown = name if is_by_name else label.class_name or name
    return Origin(name_of(layer), shown[:_LONGEST_LABEL], classification.why)


def _merged(mappings: Iterable[dict[str, Any]]) -> dict[str, Any]:
    return {name: value for mapping in mappings for name, value in mapping.items()}


def _picture(used: UsedTile, size: Vector, corner: Vector) -> list[float]:
    """Return the box of a tile's picture, in a frame whose lower-left corner is `corner`."""
    outline = fit_to_tile(rectangle(used.tile.width, used.tile.height), used, size)
    xs, ys = zip(*outline.placed(corner).points, strict=True)
    return [min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)]


def _with_picture_from(facts: dict[str, Any], left: int, top: int) -> dict[str, Any]:
    """Measure any picture from its entity's corner, so that it moves with the entity."""
    if "picture" not in facts:
        return facts
    x, y, *size = facts["picture"]
    return facts | {"picture": [_tidy(each) for each in (x - left, y - top, *size)]}


def _tidy(number: float) -> float:
    """Round off the noise of arithmetic, which differs between machines."""
    rounded = round(number, 3)
    return int(rounded) if rounded == int(rounded) else rounded


def _object_facts(thing: MapObject, used: UsedTile | None, layer: Layer) -> dict[str, Any]:
    figure, offset = thing.figure, layer.context.offset
    facts: dict[str, Any] = {"id": thing.id, "text": thing.text, "rotation": figure.rotation}
    if used:
        x, y, *size = _picture(used, *frame_of(thing, used))
        corner = Outline([(x, y)]).placed((figure.x, figure.y), figure.rotation).placed(offset)
        facts |= {"gid": used.gid, "picture": [*corner.points[0], *size]}
        if not layer.keeps_order:
            facts["draw_y"] = _tidy(figure.y)
    elif thing.picture:
        gid, (x, y, *size) = thing.picture
        facts |= {"gid": gid, "picture": [x + offset[0], y + offset[1], *size]}
    elif figure.points:
        points = outline_of(figure).placed(offset).points
        points += points[:1] * (figure.form == "polygon")
        facts["points"] = [nearest(coordinate) for point in points for coordinate in point]
    facts = {name: value for name, value in facts.items() if value or name == "draw_y"}
    hidden = {} if thing.visible else {"visible": False}
    return facts | layer.context.describe(thing.opacity) | hidden


_PART_ROLES = ("one_way", "hazard", "ladder", "sensor")
# A shape that sticks out of its cell by less than this is taken to be drawn imprecisely, and is
# clipped.
_SLACK_PIXELS = 2.5


class _CellTemplate(NamedTuple):
    """What one entry of the palette puts down, measured from its cell's upper-left corner."""

    used: UsedTile
    role: str
    classification: Classification
    within: list[tuple[str, Piece]]
    # Pieces that cannot go into a grid, because they stick out of the cell or are entities of their
    # own.
    loose: list[tuple[str, Piece]]


def add_tile_layer(entities: Entities, layer: Layer) -> None:
    tile_map = entities.map
    templates = {
        index: _cell_template(used, layer, entities) for index, used in enumerate(layer.palette, 1)
    }
    singles = {
        index: template for index, template in templates.items() if template.role in ENTITY_ROLES
    }
    # A collected coin must not stay behind in the grid for a renderer to draw.
    kept = {index: template for index, template in templates.items() if index not in singles}
    renumbered = np.zeros(len(templates) + 1, cell_type(len(kept) + 1))
    renumbered[list(kept)] = np.arange(1, len(kept) + 1)
    bodies = [
        body
        for patch in layer.patches
        for body in _grids(patch, renumbered, list(kept.values()), layer, tile_map)
    ]
    for template, corner in _placements(kept, layer, tile_map):
        bodies += [part(role, piece, layer.location) for role, piece in _moved(template, corner)]
    first, *parts = bodies
    facts = entities.describe(layer.label, layer, layer.location) | dict(first.properties)
    facts["gids"] = [0, *(template.used.gid for template in kept.values())]
    entities.made.append(
        Entity("tiles", first.x, first.y, first.shape, facts, layer.location, parts=tuple(parts))
    )
    for template, corner in _placements(singles, layer, tile_map):
        facts = entities.describe(template.used.tile.label, layer, layer.location)
        size = _size_in_cell(template.used, layer)
        foot = corner[0], corner[1] + layer.cell[1]
        facts |= {"gid": template.used.gid, "picture": _picture(template.used, size, foot)}
        pieces = _moved(template, corner)
        label, role = template.used.tile.label, template.role
        entities.add(role, template.classification, pieces, facts, label, layer, layer.location)
    counts = _count_cells(layer)
    for index, template in kept.items():
        origin = origin_of(template.used.tile.label, layer, template.classification)
        entities.cell_counts[origin, template.role] += int(counts[index])


def _count_cells(layer: Layer) -> NDArray[np.int64]:
    counts = np.zeros(len(layer.palette) + 1, np.int64)
    for patch in layer.patches:
        # Counting widens each cell to eight bytes, so a large layer is taken in parts.
        for cells in np.array_split(patch.cells.reshape(-1), patch.cells.size // (1 << 20) + 1):
            counts += np.bincount(cells, minlength=len(counts))
    return counts


def _cell_template(used: UsedTile, layer: Layer, entities: Entities) -> _CellTemplate:
    tile_map, tile = entities.map, used.tile
    tile_map.budget.points.spend(len(tile.shapes), layer.location)
    role, classification, outlines = tile_footprint(tile, [], layer, entities.roles)
    template = _CellTemplate(used, role, classification, [], [])
    width, height = layer.cell
    size = _size_in_cell(used, layer)
    for kind, outline in outlines:
        if kind == "scenery":
            continue
        outline = fit_to_tile(outline, used, size, snap=True).placed((0, height))
        clipped = None if role in ENTITY_ROLES else _clipped(outline, width, height)
        pieces = pieces_of(clipped or outline, tile_map.budget, layer.location)
        (template.within if clipped else template.loose).extend((kind, piece) for piece in pieces)
    return template


def _size_in_cell(used: UsedTile, layer: Layer) -> Vector:
    return layer.cell if used.tileset.fits_grid else (used.tile.width, used.tile.height)


def _clipped(outline: Outline, width: int, height: int) -> Outline | None:
    """Pull an outline into its cell, unless it is really larger."""
    if any(max(-x, -y, x - width, y - height) >= _SLACK_PIXELS for x, y in outline.points):
        return None
    return outline.mapped(lambda x, y: (min(max(x, 0), width), min(max(y, 0), height)))


def _grids(
    patch: Patch,
    renumbered: NDArray[Any],
    templates: list[_CellTemplate],
    layer: Layer,
    tile_map: TileMap,
) -> Iterator[Entity]:
    """Yield the solid grid, and one over the same cells for each other role that has pieces."""
    rows, columns = patch.cells.shape
    # Computing the far corner checks that the whole grid is within range.
    _corner(patch.column + columns, patch.row + rows, layer)
    x, y = _corner(patch.column, patch.row, layer)
    cells = patch.cells if len(templates) + 1 == len(renumbered) else renumbered[patch.cells]
    for role in ("solid", *_PART_ROLES):
        tiles = [
            [piece for kind, piece in template.within if kind == role] for template in templates
        ]
        if role == "solid" or any(tiles):
            tile_map.budget.bodies.spend(1, layer.location)
            tile_map.budget.points.spend(len(tiles) + sum(map(len, tiles)), layer.location)
            grid = TileGrid(cells, *layer.cell, [[], *tiles])
            cells = grid.cells
            properties = role_properties(role if any(tiles) else "scenery")
            yield Entity(
                "tiles" if role == "solid" else role, x, y, grid, properties, layer.location
            )


def _placements(
    templates: Mapping[int, _CellTemplate], layer: Layer, tile_map: TileMap
) -> Iterator[tuple[_CellTemplate, Point]]:
    """Yield each cell's corner, row by row, where one of these stamps has loose pieces."""
    is_loose = np.zeros(len(layer.palette) + 1, bool)
    is_loose[[index for index, template in templates.items() if template.loose]] = True
    if not is_loose.any():
        return
    for left, top, cells in layer.patches:
        wanted = is_loose[cells]
        tile_map.budget.bodies.check_ahead(int(np.count_nonzero(wanted)), layer.location)
        for row, column in np.argwhere(wanted).tolist():
            template = templates[int(cells[row, column])]
            if template.role not in ENTITY_ROLES:
                tile_map.budget.bodies.spend(len(template.loose), layer.location)
            tile_map.budget.points.spend(len(template.loose), layer.location)
            yield template, _corner(left + column, top + row, layer)


def _corner(column: int, row: int, layer: Layer) -> Point:
    x, y = whole_pixels(*layer.context.offset, layer.location)
    x, y = x + column * layer.cell[0], y + row * layer.cell[1]
    return whole_pixels(x, y, layer.location)


def _moved(template: _CellTemplate, corner: Point) -> list[tuple[str, Piece]]:
    return [
        (role, Piece(corner[0] + x, corner[1] + y, shape)) for role, (x, y, shape) in template.loose
    ]
