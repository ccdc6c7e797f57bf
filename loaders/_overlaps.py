"""Warnings for movers that start inside a static solid, which would then not block them."""

from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import islice
from operator import itemgetter, or_
from typing import NamedTuple

from loaders._errors import Problem, quoted
from loaders._geometry import overlaps
from loaders._level import Box, Entity

MAX_REPORTS = 10
_LEAF_SIZE = 8


class _Bounds(NamedTuple):
    """One body, or a node of the tree: the union of its children's boxes, layers and masks."""

    left: int
    top: int
    right: int
    bottom: int
    layer: int
    mask: int
    content: "Entity | list[_Bounds]"


class Solids:
    """Bodies, indexed to find one that a mover overlaps. Those that block nothing are left out."""

    def __init__(self, bodies: Iterable[Entity]) -> None:
        two_way = (body for body in bodies if not body.properties.get("one_way"))
        boxes = [bounds for body in two_way if (bounds := _solid_bounds(body))]
        self._tree = _build_tree(boxes) if boxes else None

    def around(self, mover: Entity) -> Entity | None:
        """Return a solid that a box overlaps and would otherwise meet, if there is one."""
        if self._tree and isinstance(mover.shape, Box) and (bounds := _solid_bounds(mover)):
            for solid in _candidates(self._tree, bounds):
                x, y = mover.x - solid.x, mover.y - solid.y
                if solid.shape and overlaps(mover.shape, x, y, solid.shape):
                    return solid
        return None


def start_overlaps(entities: Iterable[Entity]) -> tuple[Problem, ...]:
    """Report the first few movers that overlap a static solid which they would otherwise meet."""
    problems = list(islice(_problems(entities), MAX_REPORTS + 1))
    if len(problems) > MAX_REPORTS:
        message = "this mover also starts inside a solid; later ones are not listed"
        problems[-1] = Problem(problems[-1].location, message)
    return tuple(problems)


def _problems(entities: Iterable[Entity]) -> Iterator[Problem]:
    bodies = [body for entity in entities for body in (entity, *entity.parts)]
    movers = [body for body in bodies if _moves(body)]
    if not movers:
        return
    solids = Solids(body for body in bodies if not _moves(body))
    for mover in movers:
        if solid := solids.around(mover):
            place = f"the {quoted(solid.kind)} of line {solid.location.line}"
            message = f"this {quoted(mover.kind)} starts inside {place}, and will pass through it"
            yield Problem(mover.location, message)


def _moves(body: Entity) -> bool:
    return "velocity" in body.properties or "acceleration" in body.properties


def _solid_bounds(body: Entity) -> _Bounds | None:
    get, shape = body.properties.get, body.shape
    layer, mask = get("layer", 1), get("mask", -1)
    if shape is None or get("sensor") or not get("solid", True):
        return None
    # The game refuses other types, with a better message than a guess here could give.
    if type(layer) is not int or type(mask) is not int:
        return None
    return _Bounds(body.x, body.y, body.x + shape.width, body.y + shape.height, layer, mask, body)


def _build_tree(boxes: list[_Bounds]) -> _Bounds:
    # A tree rather than a grid, since no cell size suits both long walls and small bricks.
    if len(boxes) > _LEAF_SIZE:
        edges = list(islice(zip(*boxes, strict=True), 4))
        widest = max(range(4), key=lambda edge: max(edges[edge]) - min(edges[edge]))
        boxes.sort(key=itemgetter(widest))
        half = len(boxes) // 2
        boxes = [_build_tree(boxes[:half]), _build_tree(boxes[half:])]
    lefts, tops, rights, bottoms, layers, masks, _ = zip(*boxes, strict=True)
    layer, mask = reduce(or_, layers), reduce(or_, masks)
    return _Bounds(min(lefts), min(tops), max(rights), max(bottoms), layer, mask, boxes)


def _candidates(tree: _Bounds, mover: _Bounds) -> Iterator[Entity]:
    pending = [tree]
    while pending:
        left, top, right, bottom, layer, mask, content = pending.pop()
        if left >= mover.right or mover.left >= right or top >= mover.bottom or mover.top >= bottom:
            continue
        if layer & mover.mask and mask & mover.layer:
            if isinstance(content, Entity):
                yield content
            else:
                pending += reversed(content)
