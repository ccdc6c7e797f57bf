"""Solids of unit size, as convex pieces. A cut needs only their edges."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from loaders._trigonometry import cos_sin
from loaders.bzw._matrix import ORIGIN, UP, Vector

Edge: TypeAlias = tuple[int, int]


class Form(NamedTuple):
    """Pieces share vertices, so their cuts meet without a gap."""

    vertices: Sequence[Vector]
    pieces: Sequence[Sequence[Edge]]


def _loop(indices: Sequence[int]) -> list[Edge]:
    return list(pairwise([*indices, indices[0]]))


def _prism(bottom: Sequence[int], rise: int) -> list[Edge]:
    """The edges of a prism whose upper vertices come `rise` places after the lower ones."""
    top = [index + rise for index in bottom]
    return [*_loop(bottom), *_loop(top), *zip(bottom, top, strict=True)]


def _spire(bottom: Sequence[int], tip: int) -> list[Edge]:
    return [*_loop(bottom), *((index, tip) for index in bottom)]


def _raised(vertices: Sequence[Vector]) -> list[Vector]:
    return [*vertices, *((x, y, 1.0) for x, y, _ in vertices)]


_SQUARE = [(-1.0, -1.0, 0.0), (1.0, -1.0, 0.0), (1.0, 1.0, 0.0), (-1.0, 1.0, 0.0)]
NOTHING = Form((), ())
BOX = Form(_raised(_SQUARE), [_prism(range(4), 4)])
PYRAMID = Form([*_SQUARE, UP], [_spire(range(4), 4)])


def tetra(vertices: Sequence[Vector]) -> Form:
    return Form(vertices, [_spire(range(3), 3)])


@lru_cache(maxsize=64)
def arc(divisions: int, sweep: float, ratio: float) -> Form:
    rim = _rim(divisions, sweep)
    count = len(rim)
    if ratio == 1:
        wedges = _wedges(divisions, sweep)
        return Form(_raised([*rim, ORIGIN]), [_prism(wedge, count + 1) for wedge in wedges])
    inner = [(x * (1 - ratio), y * (1 - ratio), 0.0) for x, y, _ in rim]
    spans = ((index, (index + 1) % count) for index in range(divisions))
    pieces = [_prism((a, b, b + count, a + count), 2 * count) for a, b in spans]
    return Form(_raised([*rim, *inner]), pieces)


@lru_cache(maxsize=64)
def cone(divisions: int, sweep: float) -> Form:
    rim = _rim(divisions, sweep)
    pieces = [_spire(wedge, len(rim) + 1) for wedge in _wedges(divisions, sweep)]
    return Form([*rim, ORIGIN, UP], pieces)


def _rim(divisions: int, sweep: float) -> list[Vector]:
    count = divisions if abs(sweep) == 360 else divisions + 1
    return [(*cos_sin(sweep * index / divisions), 0.0) for index in range(count)]


def _wedges(divisions: int, sweep: float) -> list[Sequence[int]]:
    """Share out a pie in convex outlines. The centre is the vertex after those of the rim."""
    if abs(sweep) == 360:
        return [range(divisions)]
    step = divisions if abs(sweep) <= 180 else math.floor(180 * divisions / abs(sweep))
    starts = range(0, divisions, step)
    return [[*range(start, min(start + step, divisions) + 1), divisions + 1] for start in starts]


@lru_cache(maxsize=16)
def sphere(divisions: int, hemisphere: bool) -> Form:
    vertices, edges = [UP], []
    above = [0]
    for ring in range(1, divisions + 1):
        radius, z = cos_sin(90 * (divisions - ring) / divisions)
        indices = list(range(len(vertices), len(vertices) + 4 * ring))
        vertices += [(x * radius, y * radius, z) for x, y, _ in _rim(4 * ring, 360)]
        edges += _loop(indices)
        # In each quarter, a point of the ring above lies between two of this one.
        for quarter in range(4):
            for step in range(ring):
                upper = above[(quarter * (ring - 1) + step) % len(above)]
                lower = quarter * ring + step
                edges += [(upper, indices[lower]), (upper, indices[(lower + 1) % len(indices)])]
        above = indices
    if not hemisphere:
        edges += [(a + len(vertices), b + len(vertices)) for a, b in edges]
        vertices += [(x, y, -z) for x, y, z in vertices]
    return Form(vertices, [edges])
