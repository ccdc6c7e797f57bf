"""Splitting a polygon of whole pixels into convex ones that leave no gap."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import TypeAlias

from loaders._shapes import Point, turn

Ring: TypeAlias = list[Point]
Edge: TypeAlias = tuple[Point, Point]


def hull(points: Iterable[Point]) -> Ring:
    """Return the strictly convex ring around some points: only one or two if they are in line."""
    ordered = sorted(set(points))
    if len(ordered) < 3:
        return ordered
    return _half_hull(ordered) + _half_hull(reversed(ordered))


def _half_hull(points: Iterable[Point]) -> Ring:
    chain: Ring = []
    for point in points:
        while len(chain) > 1 and turn(chain[-2], chain[-1], point) <= 0:
            chain.pop()
        chain.append(point)
    return chain[:-1]


def straightened(line: Ring) -> Ring:
    """Drop each point that repeats the last, or that lies on the way to the next."""
    kept: Ring = []
    for point in line:
        if len(kept) > 1 and _on_edge(kept[-1], (kept[-2], point)):
            kept.pop()
        if point not in kept[-1:]:
            kept.append(point)
    return kept


def convex_rings(points: Ring, spend: Callable[[int], None]) -> list[Ring]:
    """Split any polygon. `spend` is told of the work, and may raise to stop it."""
    around = hull(points)
    if len(around) < 3:
        return [around]
    # From a corner of the hull, which is sure to be a true corner.
    start = points.index(around[0])
    ring = straightened(points[start:] + points[: start + 1])[:-1]
    if around in (ring, ring[:1] + ring[:0:-1]):
        return [around]
    spend(len(ring) ** 2)
    edges = list(pairwise(ring + ring[:1]))
    meetings = set(_meetings(edges))
    if meetings:
        return _strips(edges, sorted(meetings | {x for x, _ in ring}), spend)
    return _merged(_triangles(ring if turn(ring[-1], *ring[:2]) > 0 else ring[::-1], spend))


def _on_edge(point: Point, edge: Edge) -> bool:
    return min(edge) <= point <= max(edge) and not turn(*edge, point)


def _meetings(edges: list[Edge]) -> Iterator[int]:
    """Yield the whole x on either side of each place where the ring touches or crosses itself."""
    spans = [(min(edge), max(edge)) for edge in edges]
    for index, (start, end) in enumerate(edges):
        low, high = spans[index]
        for other, (other_low, other_high) in enumerate(spans):
            if other == index or other_low > high or other_high < low:
                continue
            before, after = turn(*edges[other], start), turn(*edges[other], end)
            if not before and (other + 1) % len(edges) != index and _on_edge(start, edges[other]):
                yield start[0]
            elif (
                before * after < 0
                and turn(start, end, other_low) * turn(start, end, other_high) < 0
            ):
                whole, rest = divmod((end[0] - start[0]) * before, before - after)
                yield from (start[0] + whole, start[0] + whole + bool(rest))


def _triangles(simple_ring: Ring, spend: Callable[[int], None]) -> Iterator[Ring]:
    """Cut off ears. A polygon that does not touch itself always has one."""
    ring = deque(simple_ring)
    dents = {
        ring[at - 1] for at in range(len(ring)) if turn(ring[at - 2], ring[at - 1], ring[at]) <= 0
    }
    while len(ring) > 3:
        spend(len(dents) + 1)
        ear = [ring[-1], ring[0], ring[1]]
        if ring[0] not in dents and not any(_inside(dent, ear) for dent in dents):
            yield ear
            ring.popleft()
            dents -= {ring[at] for at in (-1, 0) if turn(ring[at - 1], ring[at], ring[at + 1]) > 0}
        ring.rotate(-1)
    yield list(ring)


def _inside(point: Point, triangle: Ring) -> bool:
    first, second, third = triangle
    return (
        turn(third, first, point) >= 0
        and turn(first, second, point) >= 0
        and turn(second, third, point) >= 0
        and point not in triangle
    )


def _merged(triangles: Iterable[Ring]) -> list[Ring]:
    """Join neighbours wherever the result is still convex."""
    following: dict[Edge, Edge] = {}
    for first, second, third in triangles:
        following |= pairwise([(first, second), (second, third), (third, first), (first, second)])
    preceding = {after: edge for edge, after in following.items()}
    for edge in list(following):
        back = edge[1], edge[0]
        if edge in following and back in following:
            joints = (preceding[edge], following[back]), (preceding[back], following[edge])
            if all(turn(*into, out[1]) >= 0 for into, out in joints):
                del following[edge], following[back]
                following.update(joints)
                preceding.update((out, into) for into, out in joints)
    rings = []
    for edge in list(following):
        corners = []
        while edge in following:
            corners.append(edge[0])
            edge = following.pop(edge)
        if corners:
            rings.append(hull(corners))
    return rings


def _strips(edges: list[Edge], cuts: list[int], spend: Callable[[int], None]) -> list[Ring]:
    """Fill between alternate edges, as Tiled does, in upright strips that are exact to a pixel."""
    edges = [(min(edge), max(edge)) for edge in edges]
    rings, starts = [], dict[tuple[Edge, Edge], int]()
    for left, right in pairwise([*cuts, cuts[-1] + 1]):
        spend(4 * len(edges))
        across = [edge for edge in edges if edge[0][0] <= left < edge[1][0]]
        across.sort(key=lambda edge: _height(edge, left) + _height(edge, right))
        pairs = zip(across[::2], across[1::2], strict=True)
        going_on = {pair: starts.pop(pair, left) for pair in pairs}
        for pair, start in starts.items():
            spend(100)
            rings.append(hull((x, round(_height(edge, x))) for edge in pair for x in (start, left)))
        starts = going_on
    return rings


def _height(edge: Edge, x: int) -> float:
    (left, left_y), (right, right_y) = edge
    return left_y + (right_y - left_y) * (x - left) / (right - left)
