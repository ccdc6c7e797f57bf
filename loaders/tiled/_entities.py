"""Entities for the things of a map, with the properties that the core and the games read."""

from collections.abc import Iterable
from typing import Any

from loaders._errors import Location
from loaders._level import Entity
from loaders._shapes import Box, Point
from loaders._tile_grid import Piece
from loaders.tiled._footprints import Footprint, tile_footprint
from loaders.tiled._game import TOPDOWN
from loaders.tiled._labels import Label, count_values
from loaders.tiled._map import Layer, TiledMap
from loaders.tiled._numbering import UsedTile
from loaders.tiled._objects import MapObject
from loaders.tiled._outlines import drawn, outline_of
from loaders.tiled._pieces import box_around, pieces_of, whole_pixels
from loaders.tiled._platforms import platform_motion
from loaders.tiled._roles import Roles, Verdict
from loaders.tiled._starts import Start, usual_player_box

_BOX_ROLES = ("player", "platform", "crate", "coin")


def role_properties(role: str) -> dict[str, Any]:
    """Return what makes the core treat a body as its role demands."""
    match role:
        case "coin" | "hazard" | "goal" | "ladder" | "sensor":
            return {"sensor": True}
        case "scenery":
            return {"solid": False}
        case "one_way":
            return {"one_way": True}
        case "platform":
            return {"response": "push"}
        case "crate":
            return {"velocity": [0, 0]}
    return {}


def part(role: str, piece: Piece, location: Location) -> Entity:
    return Entity(role, piece.x, piece.y, piece.shape, role_properties(role), location)


class Entities:
    """Collects the entities of one map, in the order of its layers."""

    def __init__(self, tiled_map: TiledMap, roles: Roles, game: str) -> None:
        self.map = tiled_map
        self.roles = roles
        self.made: list[Entity] = []
        self.starts: list[Start] = []
        self._game = game

    def describe(self, label: Label, layer: Layer, location: Location) -> dict[str, Any]:
        """Return the properties that say where an entity came from."""
        self.map.budget.properties.spend(count_values(label.properties), location)
        hidden = {} if layer.setting.visible else {"visible": False}
        return {**label.describe(), "depth": layer.depth, **hidden}

    def add_image(self, layer: Layer) -> None:
        self.map.budget.bodies.spend(1, layer.location)
        facts = self.describe(layer.label, layer, layer.location) | {"image": layer.image}
        x, y = whole_pixels(*layer.setting.offset, layer.location)
        self.made.append(Entity("scenery", x, y, None, facts | {"solid": False}, layer.location))

    def add_objects(self, layer: Layer) -> None:
        self._foresee_copies(layer)
        for thing, used in layer.objects:
            self._add_object(thing, used, layer)

    def _foresee_copies(self, layer: Layer) -> None:
        """Refuse a layer that uses large tiles too often, before any of them is placed."""
        corners = values = 0
        for thing, used in layer.objects:
            if used:
                corners += _corners_of(used)
                values += len(used.tile.label.properties)
                self.map.budget.points.foresee(corners, thing.location)
                self.map.budget.properties.foresee(values, thing.location)

    def _add_object(self, thing: MapObject, used: UsedTile | None, layer: Layer) -> None:
        label, location = thing.label.over(used.tile.label) if used else thing.label, thing.location
        role, verdict, outlines = self._footprint(thing, used, layer)
        outlines = [(kind, outline.placed(layer.setting.offset)) for kind, outline in outlines]
        pieces = [
            (kind, piece)
            for kind, outline in outlines
            for piece in pieces_of(outline, self.map.budget, location)
        ]
        facts = self.describe(label, layer, location) | _object_facts(thing, used)
        point = whole_pixels(*outlines[0][1].points[0], location)
        self.add(role, verdict, pieces or point, facts, layer, location)

    def add(
        self,
        role: str,
        verdict: Verdict,
        place: list[tuple[str, Piece]] | Point,
        facts: dict[str, Any],
        layer: Layer,
        location: Location,
    ) -> None:
        """Add a thing that is made of pieces, each with its role, or that is a mere point."""
        if isinstance(place, tuple) and role in ("scenery", "solid", "one_way"):
            self.map.budget.bodies.spend(1, location)
            self.made.append(Entity("scenery", *place, None, facts | {"solid": False}, location))
            return
        pieces = [(role, self._box_at(place, role))] if isinstance(place, tuple) else place
        bounds = box_around(piece for _, piece in pieces)
        if role in _BOX_ROLES:
            pieces = [(role, bounds)]
        properties = facts | role_properties(role)
        if role == "platform":
            properties |= self._motion(bounds, facts, layer, location)
            properties |= role_properties("one_way") if verdict.one_way else {}
        if role in ("player", "crate"):
            self.starts.append(Start(len(self.made), verdict.chosen, isinstance(place, tuple)))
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

    def _footprint(self, thing: MapObject, used: UsedTile | None, layer: Layer) -> Footprint:
        """Return an object's outlines, in the coordinates of its layer."""
        figure = thing.figure
        if used is None:
            verdict = self.roles.decide(layer, [thing.label])
            is_caption = thing.text is not None and not verdict.chosen
            role = "scenery" if is_caption else verdict.role or "scenery"
            return Footprint(role, verdict, [(role, outline_of(figure))])
        self.map.budget.points.spend(_corners_of(used), thing.location)
        footprint = tile_footprint(used.tile, [thing.label], layer, self.roles)
        # Old files leave out the size of a tile object.
        size = figure.width or used.tile.width, figure.height or used.tile.height
        anchor_x, anchor_y = used.tileset.anchor
        corner, origin = (-anchor_x * size[0], (1 - anchor_y) * size[1]), (figure.x, figure.y)
        outlines = [
            (kind, drawn(outline, used, size).placed(corner).placed(origin, figure.rotation))
            for kind, outline in footprint.outlines
        ]
        return footprint._replace(outlines=outlines)

    def _box_at(self, point: Point, role: str) -> Piece:
        cell = Box(self.map.tile_width, self.map.tile_height)
        box = usual_player_box(self.map) if role == "player" else cell
        stands = role in ("player", "crate") and self._game != TOPDOWN
        rise = box.height if stands else box.height // 2
        return Piece(point[0] - box.width // 2, point[1] - rise, box)

    def _motion(
        self, box: Piece, facts: dict[str, Any], layer: Layer, location: Location
    ) -> dict[str, Any]:
        properties = _merged(label.properties for label in reversed(layer.setting.labels))
        self.map.budget.properties.spend(len(properties), location)
        return platform_motion(box, properties | facts.get("properties", {}), self.map, location)


def _corners_of(used: UsedTile) -> int:
    return sum(len(shape.figure.points) + 4 for shape in used.tile.shapes)


def _merged(mappings: Iterable[dict[str, Any]]) -> dict[str, Any]:
    return {name: value for mapping in mappings for name, value in mapping.items()}


def _object_facts(thing: MapObject, used: UsedTile | None) -> dict[str, Any]:
    facts = {"id": thing.id, "gid": used and used.gid, "text": thing.text}
    hidden = {} if thing.visible else {"visible": False}
    return {name: value for name, value in facts.items() if value} | hidden
