"""Surfaces: meshes, and boxes and pyramids whose faces differ."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from loaders.bzw import _forms as forms
from loaders.bzw._block import Block, Statement
from loaders.bzw._flags import FLAGS
from loaders.bzw._matrix import Vector
from loaders.bzw._report import Report

_LISTS = {"vertices": "vertex", "normals": "normal", "texcoords": "texcoord"}
_SIDES = ("sides", "outside", "edge")
# Each face with the words that name it. Seen from outside, its vertices run counter-clockwise.
_BOX_FACES = {
    (1, 2, 6, 5): ("x+", *_SIDES),
    (3, 0, 4, 7): ("x-", *_SIDES),
    (2, 3, 7, 6): ("y+", *_SIDES),
    (0, 1, 5, 4): ("y-", *_SIDES),
    (4, 5, 6, 7): ("z+", "top"),
    (3, 2, 1, 0): ("z-", "bottom"),
}
_PYRAMID_FACES = {
    (1, 2, 4): ("x+", *_SIDES),
    (3, 0, 4): ("x-", *_SIDES),
    (2, 3, 4): ("y+", *_SIDES),
    (0, 1, 4): ("y-", *_SIDES),
    (3, 2, 1, 0): ("bottom",),
}


class Face(NamedTuple):
    indices: tuple[int, ...]
    flags: int


class Mesh(NamedTuple):
    vertices: Sequence[Vector]
    faces: Sequence[Face]
    # A convex solid, whose cut can be filled.
    convex: bool = False


def sided_solid(block: Block) -> Mesh | None:
    """Return a box or a pyramid as a mesh, if it gives some of its faces flags of their own."""
    sided = {(each.scope, each.key) for each in block.statements if each.key in FLAGS}
    if not any(side for side, _ in sided):
        return None
    is_box = block.type.header == "box"
    faces = []
    for indices, names in (_BOX_FACES if is_box else _PYRAMID_FACES).items():
        flags = 0
        for side, key in sided:
            flags |= FLAGS[key] if side in names else 0
        faces.append(Face(tuple(indices), flags))
    return Mesh((forms.BOX if is_box else forms.PYRAMID).vertices, faces, convex=True)


def read_mesh(block: Block, report: Report) -> Mesh:
    lists: dict[str, list[Vector]] = {name: [] for name in _LISTS.values()}
    for statement in block.statements:
        if statement.key in lists:
            lists[statement.key].append(statement.values)
    faces = []
    for opening, values, flags in _face_values(block):
        if fault := _fault(values, lists):
            report.warn(block.locate(opening), f"this face is dropped: {fault}")
        # Exporters write many faces without area, and nobody misses them.
        elif _has_area(values["vertices"], lists["vertex"]):
            faces.append(Face(values["vertices"], flags))
    is_scenery = "decorative" in block.latest and "drawInfo" in block.latest
    return Mesh(lists["vertex"], () if is_scenery else faces)


def _face_values(block: Block) -> Iterator[tuple[Statement, dict[str, tuple[int, ...]], int]]:
    opening, flags = None, 0
    values: dict[str, tuple[int, ...]] = {}
    for statement in block.statements:
        if statement.key == "face":
            if opening:
                yield opening, values, flags
            opening, values, flags = statement, {}, 0
        elif statement.scope:
            values[statement.key] = statement.values
            flags |= FLAGS.get(statement.key, 0)
    if opening:
        yield opening, values, flags


def _fault(values: dict[str, tuple[int, ...]], lists: dict[str, list[Vector]]) -> str | None:
    if "endface" not in values:
        return "it has no 'endface'"
    count = len(values.get("vertices", ()))
    if count < 3:
        return "it has fewer than three vertices"
    for key, name in _LISTS.items():
        if indices := values.get(key):
            if len(indices) != count:
                return f"it has {count} vertices but {len(indices)} {key}"
            if min(indices) < 0 or max(indices) >= len(lists[name]):
                return f"it names a {name} that is not among the mesh's {len(lists[name]):,}"
    return None


def _has_area(indices: tuple[int, ...], vertices: Sequence[Vector]) -> bool:
    x, y, z = vertices[indices[0]]
    for first, second in pairwise(indices[1:]):
        (ax, ay, az), (bx, by, bz) = vertices[first], vertices[second]
        ax, ay, az, bx, by, bz = ax - x, ay - y, az - z, bx - x, by - y, bz - z
        if abs(ay * bz - az * by) + abs(az * bx - ax * bz) + abs(ax * by - ay * bx) > 1e-10:
            return True
    return False
