"""The ground that a tile covers, and in which roles."""

from collections.abc import Sequence
from typing import NamedTuple

from loaders.tiled._labels import Label
from loaders.tiled._map import Layer
from loaders.tiled._outlines import Outline, outline_of, rectangle
from loaders.tiled._roles import SINGLE_ROLES, Roles, Verdict
from loaders.tiled._tilesets import Tile


class Footprint(NamedTuple):
    role: str  # Of the whole.
    verdict: Verdict
    outlines: list[tuple[str, Outline]]  # Each with its own role.


def tile_footprint(tile: Tile, own: Sequence[Label], layer: Layer, roles: Roles) -> Footprint:
    """Return a tile's collision shapes, or else its rectangle, in the tile's own pixels."""
    verdict = roles.decide(layer, own, tile.label)
    # Points and texts among the shapes are markers.
    outlines = [(shape, outline_of(shape.figure)) for shape in tile.shapes if shape.text is None]
    shapes = [(shape.label, outline) for shape, outline in outlines if len(set(outline.points)) > 1]
    role = verdict.role or ("solid" if shapes else "scenery")
    if role == "scenery" or not shapes:
        return Footprint(role, verdict, [(role, rectangle(tile.width, tile.height))])
    if role != "solid":
        return Footprint(role, verdict, [(role, outline) for _, outline in shapes])
    verdicts = [roles.decide(layer, [label, *own], tile.label) for label, _ in shapes]
    for each in verdicts:
        if each.role is not None and each.role in SINGLE_ROLES:
            return Footprint(each.role, each, [(each.role, outline) for _, outline in shapes])
    by_role = [
        (each.role or role, outline) for each, (_, outline) in zip(verdicts, shapes, strict=True)
    ]
    if all(other != role for other, _ in by_role):
        role = by_role[0][0]
    return Footprint(role, verdict, by_role)
