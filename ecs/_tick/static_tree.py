"""The statics of a level, in a bounding volume hierarchy that never changes and is shared.

A static that is written, or spawned later, joins the set LOOSE and is found in another way. Its
entry here is then passed over, so the tree needs no repair, and worlds that differ can still share
it.

A node has the lefts, tops, rights and bottoms of its sixteen children, as in a packed box, and then
the children: each a slot, or the complement of a node's number. Node zero is the root.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecs._compile import inline_kernel, kernel
from ecs._compile.integers import lowest_bit
from ecs._compile.vectors import overlapping_children
from ecs._data.schema import BIAS, COLLIDER, FANOUT, LOOSE, State
from ecs._tick.members import is_member

_CHILDREN = 4 * FANOUT
_NO_CHILD = np.array([2**31 - 1, 2**31 - 1, 0, 0, 0], np.int32)

# A box this many times the usual size would bloat its node, so it waits for a higher level.
_GIANT = 8


def _tiled(boxes: NDArray[Any]) -> NDArray[Any]:
    """Order boxes by sort-tile-recursive packing: in columns, and down each column."""
    x, y = (boxes[:, axis].astype(np.int64) + boxes[:, 2 + axis] for axis in range(2))
    nodes = math.ceil(len(boxes) / FANOUT)
    columns = min(max(round(math.sqrt(nodes * (np.ptp(x) + 1) / (np.ptp(y) + 1))), 1), nodes)
    by_x = np.argsort(x, kind="stable")
    column = np.arange(len(boxes)) // (FANOUT * math.ceil(nodes / columns))
    return boxes[by_x[np.lexsort((y[by_x], column))]]


def _nodes_of(boxes: NDArray[Any]) -> NDArray[np.int32]:
    count = max(math.ceil(len(boxes) / FANOUT), 1)
    padded = np.concatenate([boxes, np.tile(_NO_CHILD, (count * FANOUT - len(boxes), 1))])
    return padded.reshape(count, FANOUT, 5).transpose(0, 2, 1)


def build_tree(slots: NDArray[Any], positions: NDArray[Any], sizes: NDArray[Any]) -> NDArray[Any]:
    low = positions + BIAS
    boxes = np.column_stack([low, low + sizes - 1, slots.astype(np.int32)])
    levels: list[NDArray[np.int32]] = []
    while len(boxes) > FANOUT:
        extents = (boxes[:, 2:4] - boxes[:, :2]).max(axis=1) + 1
        giant = extents > _GIANT * np.median(extents)
        nodes = _nodes_of(_tiled(boxes[~giant]))
        numbers = np.arange(len(nodes), dtype=np.int32) + 1 + sum(map(len, levels))
        parents = np.column_stack([nodes[:, :2].min(axis=2), nodes[:, 2:4].max(axis=2), ~numbers])
        boxes = np.concatenate([parents, boxes[giant]])
        levels.append(nodes)
    return np.concatenate([_nodes_of(boxes), *levels]).reshape(-1, 5 * FANOUT)


NO_TREE = _nodes_of(np.zeros((0, 5), np.int32)).reshape(1, -1)


@inline_kernel
def is_as_indexed(state: State, slot: int) -> bool:
    """Is a slot that the tree names still the static that it was?"""
    return bool((state.flags[slot] & COLLIDER != 0) > is_member(state, LOOSE, slot))


@kernel
def _descend(state: State, children: int, low: int, high: int, found: int, every: bool) -> int:
    node = waiting = 0
    while True:
        while children:
            child = state.tree[node, _CHILDREN + lowest_bit(children)]
            children &= children - 1
            if child < 0:
                state.open_nodes[waiting] = ~child
                waiting += 1
            else:
                state.near[found] = child
                found += every | is_as_indexed(state, child)
        if not waiting:
            return found
        waiting -= 1
        node = state.open_nodes[waiting]
        children = overlapping_children(state.tree, node, low, high)


@inline_kernel
def add_statics(state: State, low: int, high: int, found: int) -> int:
    """Add to `near` the tree's statics whose bounds overlap a box; return the new count."""
    children = overlapping_children(state.tree, 0, low, high)
    return _descend(state, children, low, high, found, False) if children else found


@inline_kernel
def list_indexed(state: State, low: int, high: int) -> int:
    """Fill `near` likewise, but pass over none."""
    return _descend(state, overlapping_children(state.tree, 0, low, high), low, high, 0, True)
