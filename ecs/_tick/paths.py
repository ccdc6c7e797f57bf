"""Flow fields over the static solids, and paths along them. See "Paths" in docs/tick-rules.md.

A field follows from the statics, the navigator and the targets alone, so it lies in the scratch.
The latest few are kept with a copy of the obstacles that they were made for.

Nodes are numbered row by row, with a closed border all round, so that no step needs a bounds check.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecs._compile import entry_point, inline_kernel, kernel, outlined_kernel
from ecs._compile.callables import by_nesting
from ecs._compile.integers import (
    greatest,
    integer,
    least,
    lowest_bit,
    narrow_quotient,
    select,
    without_lowest,
)
from ecs._compile.loops import wide_range
from ecs._compile.memory import address_of_column, copy_bytes
from ecs._data.limits import INT64_MAX, MAX_COORDINATE, MAX_NODES
from ecs._data.records import Waypoint
from ecs._data.schema import (
    COLLIDER,
    FLOW_FIELDS,
    LIVING,
    MOVERS,
    NODES,
    SENSOR,
    SHAPED,
    State,
    X,
    Y,
)
from ecs._tick.boxes import low_corner
from ecs._tick.builtins import Navigator, Position
from ecs._tick.changed_cells import COUNT, KEY, TILE
from ecs._tick.entities import living_slot
from ecs._tick.events import run_short
from ecs._tick.members import END, next_word, word_of
from ecs._tick.selections import new_result
from ecs._tick.shapes import (
    BOTTOM,
    CELL_SIZE,
    CELLS_A_WORD,
    END_OF_EDGES,
    END_OF_PIECES,
    FIRST_EDGE,
    FIRST_PIECE,
    LEFT,
    RIGHT,
    TOP,
    Lines,
    cells_under,
    is_grid,
    kinds_along,
    overlaps_piece,
    shifted,
    tile_at,
)
from ecs._tick.storage import read

# The fields of a row of `flows`. The first two are the navigator, packed; a free row has zeros.
_SIZE, _RULES, _TARGET_COUNT, _LAST_USE, _COLUMNS, _ROWS, _LEFT, _TOP = range(8)

# Bits of `blocked`: the body on a node, and its sweep to the right, down, and over both.
_ON, _RIGHTWARD, _DOWNWARD, _SQUARE = 1, 2, 4, 8

# A step's cost. Seven fifths is within 1% of the root of two.
_STRAIGHT, _DIAGONAL = 5, 7
_UNREACHED = 2**31 - 1
NO_WAY = _NO_NODE = -1

# The steps, in the order in which they win a tie. A node's `flow_moves` has a bit for each.
_STEP_X, _STEP_Y = np.array([1, 0, -1, 0, 1, -1, -1, 1]), np.array([0, 1, 0, -1, 1, 1, -1, -1])
# And this bit, if the body fits there.
_OPEN = 1 << 8


class _Lattice(NamedTuple):
    """The body's corner is at `left`, `top` on the first node within the border."""

    width: int
    height: int
    cell: int
    columns: int
    rows: int
    left: int
    top: int


@inline_kernel
def _node_at(lattice: _Lattice, column: int, row: int) -> int:
    return (row + 1) * (lattice.columns + 2) + column + 1


@inline_kernel
def _node_count(lattice: _Lattice) -> int:
    return (lattice.columns + 2) * (lattice.rows + 2)


@inline_kernel
def _first_node(state: State, flow: int) -> int:
    return flow * len(state.blocked)


# ---- The obstacles


@inline_kernel
def _compare_word(state: State, place: int, word: int, same: bool) -> bool:
    """Bring the copy of the obstacles up to date, and tell whether it is still the same."""
    known = state.obstacles[place]
    state.obstacles[place] = word
    return bool(same & (known == word))


@outlined_kernel
def _list_obstacles(state: State) -> int:
    count, word = 0, next_word(state, LIVING, 0)
    while word != END:
        bits = word_of(state, LIVING, word) & ~word_of(state, MOVERS, word)
        while bits:
            slot = state.near[count] = word << 6 | lowest_bit(bits)
            count += state.flags[slot] & (COLLIDER | SENSOR) == COLLIDER
            bits = without_lowest(bits)
        word = next_word(state, LIVING, word + 1)
    return count


@outlined_kernel
def _check_obstacles(state: State) -> None:
    """Forget every field, unless what was written has left the static solids as they were."""
    place, same = 0, True
    for index in range(_list_obstacles(state)):
        slot = state.near[index]
        same = _compare_word(state, place, low_corner(state, slot), same)
        same = _compare_word(state, place + 1, state.sizes[slot], same)
        same = _compare_word(state, place + 2, state.shape[slot] << 32 | state.layer[slot], same)
        same = _compare_word(state, place + 3, select(state.shape[slot], slot, 0), same)
        place += 4
    for row in range(1, state.changed_cells[0, COUNT] + 1):
        # Inverted, so that it cannot be taken for a corner.
        same = _compare_word(state, place, ~state.changed_cells[row, KEY], same)
        same = _compare_word(state, place + 1, state.changed_cells[row, TILE], same)
        place += 2
    if not same or place != state.obstacle_end:
        for flow in range(FLOW_FIELDS):
            state.flows[flow, _SIZE] = state.flows[flow, _LAST_USE] = 0
    state.obstacle_end, state.obstacles_checked = place, 1


# ---- Which steps are open


@inline_kernel
def _nodes_within(start: int, end: int, first: int, size: int, cell: int) -> tuple[int, int]:
    """Return the range of the nodes on one axis where a body has some of a span within it."""
    return (start - first - size) // cell + 1, (end - first - 1) // cell + 1


@inline_kernel
def _sweeps_in(state: State, lattice: _Lattice, piece: int, x: int, y: int) -> int:
    """Return the bits of `blocked` for a body whose corner is at `x`, `y` of a piece's tile."""
    right, bottom, cell = x + lattice.width, y + lattice.height, lattice.cell
    bits = _ON * overlaps_piece(state, piece, (x, y, right, bottom))
    bits |= _RIGHTWARD * overlaps_piece(state, piece, (x, y, right + cell, bottom))
    bits |= _DOWNWARD * overlaps_piece(state, piece, (x, y, right, bottom + cell))
    return bits | _SQUARE * overlaps_piece(state, piece, (x, y, right + cell, bottom + cell))


@outlined_kernel
def _block(state: State, lattice: _Lattice, box: Lines, slanted: int, x: int, y: int) -> None:
    """Mark what a box blocks, or if `slanted` is not zero that piece of a tile at `x`, `y`."""
    cell = lattice.cell
    column, end_of_columns = _nodes_within(box[LEFT], box[RIGHT], lattice.left, lattice.width, cell)
    row, end_of_rows = _nodes_within(box[TOP], box[BOTTOM], lattice.top, lattice.height, cell)
    # The nodes just before those sweep into it.
    for down in range(greatest(row - 1, 0), least(end_of_rows, lattice.rows)):
        for across in range(greatest(column - 1, 0), least(end_of_columns, lattice.columns)):
            bits = _SQUARE | _RIGHTWARD * (down >= row) | _DOWNWARD * (across >= column)
            bits |= _ON * ((down >= row) & (across >= column))
            if slanted:
                left, top = lattice.left + across * cell - x, lattice.top + down * cell - y
                bits = _sweeps_in(state, lattice, slanted, left, top)
            state.blocked[_node_at(lattice, across, down)] |= bits


@kernel
def _block_by_tile(state: State, lattice: _Lattice, tile: int, x: int, y: int) -> None:
    pieces = state.pieces
    for piece in range(state.tiles[tile, FIRST_PIECE], state.tiles[tile, END_OF_PIECES]):
        lines = pieces[piece, LEFT], pieces[piece, TOP], pieces[piece, RIGHT], pieces[piece, BOTTOM]
        slanted = select(pieces[piece, END_OF_EDGES] - pieces[piece, FIRST_EDGE], piece, 0)
        _block(state, lattice, shifted(lines, -x, -y), slanted, x, y)


@kernel
def _block_by_grid(state: State, lattice: _Lattice, slot: int) -> None:
    shape, x, y = state.shape[slot], state.position[slot, X], state.position[slot, Y]
    width, height = state.shapes[shape, CELL_SIZE + X], state.shapes[shape, CELL_SIZE + Y]
    first, end = cells_under(state, shape, X, -x - 1, state.width + lattice.cell - x)
    first_row, end_of_rows = cells_under(state, shape, Y, -y - 1, state.height + lattice.cell - y)
    for row in range(first_row, end_of_rows):
        for start in range(first, end, CELLS_A_WORD):
            kinds = kinds_along(state, slot, row, start, end)
            while kinds:
                step = lowest_bit(kinds) >> 2
                tile = tile_at(state, slot, start + step, row)
                _block_by_tile(state, lattice, tile, x + (start + step) * width, y + row * height)
                kinds &= -16 << 4 * step


@kernel
def _mark_blocked(state: State, lattice: _Lattice, mask: int) -> None:
    for node in wide_range(_node_count(lattice)):
        state.blocked[node] = _ON | _RIGHTWARD | _DOWNWARD | _SQUARE
    for row in range(lattice.rows):
        for column in wide_range(lattice.columns):
            state.blocked[_node_at(lattice, column, row)] = 0
    for index in range(_list_obstacles(state)):
        slot = state.near[index]
        x, y = state.position[slot, X], state.position[slot, Y]
        if not state.layer[slot] & mask:
            continue
        if not state.flags[slot] & SHAPED:
            _block(
                state, lattice, (x, y, x + state.size[slot, X], y + state.size[slot, Y]), 0, 0, 0
            )
        elif is_grid(state, slot):
            _block_by_grid(state, lattice, slot)
        else:
            _block_by_tile(state, lattice, tile_at(state, slot, 0, 0), x, y)


@inline_kernel
def _is_clear(state: State, node: int, sweep: int, far_node: int) -> int:
    """A sweep from the last column or row leaves the lattice, which its far node tells."""
    return int((state.blocked[node] & sweep | state.blocked[far_node] & _ON) == 0)


@kernel
def _find_moves(state: State, lattice: _Lattice, flow: int, diagonal: int) -> None:
    first, stride, end = _first_node(state, flow), lattice.columns + 2, _node_count(lattice)
    for node in wide_range(stride + 1, end - stride - 1):
        up, down = node - stride, node + stride
        moves = (
            _is_clear(state, node, _RIGHTWARD, node + 1)
            | _is_clear(state, node, _DOWNWARD, down) << 1
        )
        moves |= (
            _is_clear(state, node - 1, _RIGHTWARD, node) << 2
            | _is_clear(state, up, _DOWNWARD, node) << 3
        )
        slants = (
            _is_clear(state, node, _SQUARE, down + 1)
            | _is_clear(state, node - 1, _SQUARE, down) << 1
        )
        slants |= (
            _is_clear(state, up - 1, _SQUARE, node) << 2
            | _is_clear(state, up, _SQUARE, node + 1) << 3
        )
        state.flow_moves[first + node] = (
            moves | (slants << 4) * diagonal | _OPEN * (state.blocked[node] & _ON == 0)
        )


# ---- Places and nodes


@inline_kernel
def _centre_of(lattice: _Lattice, column: int, row: int) -> tuple[int, int]:
    x = lattice.left + (lattice.width >> 1) + column * lattice.cell
    return x, lattice.top + (lattice.height >> 1) + row * lattice.cell


@inline_kernel
def _nearest_node(state: State, lattice: _Lattice, flow: int, x: int, y: int) -> tuple[int, int]:
    """Return the column and row of the nearest open one of the four around a point, or _NO_NODE."""
    first_x, first_y = _centre_of(lattice, 0, 0)
    left, top = _cells_in(x - first_x, lattice.cell), _cells_in(y - first_y, lattice.cell)
    best_column = best_row = _NO_NODE
    if -1 <= left < lattice.columns and -1 <= top < lattice.rows:
        shortest = INT64_MAX
        for corner in wide_range(4):
            column, row = left + (corner & 1), top + (corner >> 1)
            node_x, node_y = _centre_of(lattice, column, row)
            distance = (node_x - x) * (node_x - x) + (node_y - y) * (node_y - y)
            is_open = (
                state.flow_moves[_first_node(state, flow) + _node_at(lattice, column, row)] & _OPEN
                != 0
            )
            better = is_open & (distance < shortest)
            best_column, best_row = (
                select(better, column, best_column),
                select(better, row, best_row),
            )
            shortest = select(better, distance, shortest)
    return best_column, best_row


@inline_kernel
def _cells_in(pixels: int, cell: int) -> int:
    """Divide, rounding down as far as -1. A short division takes half the time of a long one."""
    return narrow_quotient(greatest(pixels + cell, 0), cell) - 1 - (pixels < -cell)


@inline_kernel
def _target_node(state: State, lattice: _Lattice, flow: int, target: int) -> int:
    column, row = _nearest_node(
        state, lattice, flow, state.targets[target, X], state.targets[target, Y]
    )
    return select(column == _NO_NODE, _NO_NODE, _node_at(lattice, column, row))


# ---- The search


@inline_kernel
def _reach(state: State, first: int, node: int, is_open: int, cost: int, tail: int) -> int:
    """Queue a node if this is its best way so far, without a branch; return the queue's new end."""
    known = state.flow_costs[first + node]
    better: int = is_open & (cost < known)
    state.flow_costs[first + node] = select(better, cost, known)
    state.frontier[tail] = cost << 32 | node
    return tail + better


@outlined_kernel
def _spread(state: State, lattice: _Lattice, flow: int) -> None:
    """Dijkstra's search. With a queue for each of the two costs, both stay sorted unaided."""
    first, stride, queue = _first_node(state, flow), lattice.columns + 2, state.frontier
    for node in wide_range(_node_count(lattice)):
        state.flow_costs[first + node] = _UNREACHED
    head = tail = 0
    slant_head = slant_tail = len(state.blocked)
    for index in range(state.flows[flow, _TARGET_COUNT]):
        if state.flow_targets[first + index] != _NO_NODE:
            tail = _reach(state, first, state.flow_targets[first + index], 1, 0, tail)
    while head < tail or slant_head < slant_tail:
        queue[tail] = queue[slant_tail] = INT64_MAX
        straight = queue[head] < queue[slant_head]
        entry = select(straight, queue[head], queue[slant_head])
        head, slant_head = head + straight, slant_head + 1 - straight
        node, cost = entry & 0xFFFF_FFFF, entry >> 32
        if state.flow_costs[first + node] == cost:
            moves = state.flow_moves[first + node]
            for step in wide_range(4):
                other = node + _STEP_X[step] + _STEP_Y[step] * stride
                tail = _reach(state, first, other, moves >> step & 1, cost + _STRAIGHT, tail)
            for step in wide_range(4, 8):
                other = node + _STEP_X[step] + _STEP_Y[step] * stride
                slant_tail = _reach(
                    state, first, other, moves >> step & 1, cost + _DIAGONAL, slant_tail
                )


# ---- The fields that are kept


@kernel
def need_nodes(state: State, count: int) -> None:
    if count > len(state.blocked):
        if count > MAX_NODES:
            raise ValueError("a flow field has at most 2**22 nodes and targets; use a larger cell")
        state.nodes_wanted = count
        run_short(state, NODES)


@kernel
def _new_lattice(state: State, width: int, height: int, cell: int) -> _Lattice:
    """The body stands in the middle of as few whole cells as hold it."""
    across, down = -(-width // cell), -(-height // cell)
    columns = greatest(-(-state.width // cell) - across + 1, 0)
    rows = greatest(-(-state.height // cell) - down + 1, 0)
    return _Lattice(
        width, height, cell, columns, rows, across * cell - width >> 1, down * cell - height >> 1
    )


@inline_kernel
def _lattice_of(state: State, flow: int) -> _Lattice:
    flows = state.flows
    size, cell = flows[flow, _SIZE], flows[flow, _RULES] >> 33
    return _Lattice(
        size >> 32,
        size & 0xFFFF_FFFF,
        cell,
        flows[flow, _COLUMNS],
        flows[flow, _ROWS],
        flows[flow, _LEFT],
        flows[flow, _TOP],
    )


@inline_kernel
def _has_targets(state: State, flow: int, count: int) -> bool:
    lattice, first, index = _lattice_of(state, flow), _first_node(state, flow), 0
    if state.flows[flow, _TARGET_COUNT] != count:
        return False
    while index < count and state.flow_targets[first + index] == _target_node(
        state, lattice, flow, index
    ):
        index += 1
    return index == count


@outlined_kernel
def _make_flow(state: State, size: int, rules: int, count: int, alike: int) -> int:
    """`alike` is a field of the same navigator, whose moves serve this one too, or END."""
    lattice = _new_lattice(state, size >> 32, size & 0xFFFF_FFFF, rules >> 33)
    need_nodes(state, _node_count(lattice))
    flow, flows, moves = 0, state.flows, address_of_column(state.flow_moves)
    for other in range(FLOW_FIELDS):
        flow = select(flows[other, _LAST_USE] < flows[flow, _LAST_USE], other, flow)
    first = _first_node(state, flow)
    if alike == END:
        for node in wide_range(_node_count(lattice)):
            state.flow_moves[first + node] = 0
        _mark_blocked(state, lattice, rules & 0xFFFF_FFFF)
        _find_moves(state, lattice, flow, rules >> 32 & 1)
    elif alike != flow:
        copy_bytes(
            moves + 2 * first, moves + 2 * _first_node(state, alike), 2 * _node_count(lattice)
        )
    flows[flow, _COLUMNS], flows[flow, _ROWS] = lattice.columns, lattice.rows
    flows[flow, _LEFT], flows[flow, _TOP] = lattice.left, lattice.top
    flows[flow, _SIZE], flows[flow, _RULES], flows[flow, _TARGET_COUNT] = size, rules, count
    for index in range(count):
        state.flow_targets[first + index] = _target_node(state, lattice, flow, index)
    _spread(state, lattice, flow)
    return flow


@entry_point
def find_flow(state: State, size: int, rules: int, count: int) -> int:
    """Return the field of a packed navigator toward the first `count` of `targets`."""
    if not state.obstacles_checked:
        _check_obstacles(state)
    alike = found = END
    # The latest is the likeliest, so the search starts there.
    for index in range(FLOW_FIELDS):
        flow = state.latest_flow + index & FLOW_FIELDS - 1
        if state.flows[flow, _SIZE] == size and state.flows[flow, _RULES] == rules:
            alike = flow
            if _has_targets(state, flow, count):
                found = flow
                break
    state.latest_flow = found = (
        _make_flow(state, size, rules, count, alike) if found == END else found
    )
    state.flow_uses += 1
    state.flows[found, _LAST_USE] = state.flow_uses
    return found


# ---- Reading a field


@inline_kernel
def _downhill(state: State, lattice: _Lattice, flow: int, column: int, row: int) -> tuple[int, int]:
    """Return the next node on a shortest way, or for a target that itself."""
    place, steps = _first_node(state, flow) + _node_at(lattice, column, row), 0
    for step in wide_range(8):
        other = place + _STEP_X[step] + _STEP_Y[step] * (lattice.columns + 2)
        cost = state.flow_costs[other] + (_STRAIGHT if step < 4 else _DIAGONAL)
        steps |= (cost == state.flow_costs[place]) << step
    steps &= state.flow_moves[place]
    if not steps:
        return column, row
    return column + int(_STEP_X[lowest_bit(steps)]), row + int(_STEP_Y[lowest_bit(steps)])


@inline_kernel
def _pixels_from(state: State, lattice: _Lattice, flow: int, column: int, row: int) -> int:
    cost: int = state.flow_costs[_first_node(state, flow) + _node_at(lattice, column, row)]
    return NO_WAY if cost == _UNREACHED else cost * lattice.cell // _STRAIGHT


@entry_point
def next_waypoint(state: State, flow: int, x: int, y: int) -> Waypoint:
    lattice = _lattice_of(state, flow)
    # No node is the corner of the border, which is never reached.
    column, row = _nearest_node(state, lattice, flow, x, y)
    distance = _pixels_from(state, lattice, flow, column, row)
    if distance == NO_WAY:
        return Waypoint(x, y, NO_WAY)
    column, row = _downhill(state, lattice, flow, column, row)
    next_x, next_y = _centre_of(lattice, column, row)
    return Waypoint(next_x, next_y, distance)


@entry_point
def trace_path(state: State, flow: int, x: int, y: int) -> NDArray[np.int64]:
    """Return the x and the y of each node from a point to a target."""
    lattice, count = _lattice_of(state, flow), 0
    column, row = _nearest_node(state, lattice, flow, x, y)
    going = _pixels_from(state, lattice, flow, column, row) != NO_WAY
    while going:
        state.frontier[count], state.frontier[count + 1] = _centre_of(lattice, column, row)
        going = _pixels_from(state, lattice, flow, column, row) > 0
        column, row = _downhill(state, lattice, flow, column, row)
        count += 2
    points = new_result(state, count)
    for index in range(count):
        points[index] = state.frontier[index]
    return points


@entry_point
def list_distances(state: State, flow: int) -> NDArray[np.int64]:
    """Return each node's pixels from a target, row by row."""
    lattice = _lattice_of(state, flow)
    distances = new_result(state, lattice.rows * lattice.columns)
    for row in range(lattice.rows):
        for column in wide_range(lattice.columns):
            distances[np.uint64(row * lattice.columns + column)] = _pixels_from(
                state, lattice, flow, column, row
            )
    return distances


@inline_kernel
def shape_of_flow(state: State, flow: int) -> tuple[int, int]:
    return state.flows[flow, _ROWS], state.flows[flow, _COLUMNS]


# ---- What the caller gives


@inline_kernel
def place_of(point: Any) -> tuple[int, int]:
    if len(point) != 2:
        raise ValueError("a place must be an x and a y, such as world.center gives")
    x, y = integer(point[0]), integer(point[1])
    if abs(x) > 2 * MAX_COORDINATE or abs(y) > 2 * MAX_COORDINATE:
        raise ValueError("a place must be within twice ecs.MAX_COORDINATE of zero")
    return x, y


@inline_kernel
def _aim_at_entity(state: State, target: int, entity: int) -> None:
    slot = living_slot(state, entity)
    x, y = read(Position, state, slot)
    state.targets[target, X] = x + (state.size[slot, X] >> 1)
    state.targets[target, Y] = y + (state.size[slot, Y] >> 1)


@kernel
def _list_entity(state: State, entity: int) -> int:
    need_nodes(state, 1)
    _aim_at_entity(state, 0, entity)
    return 1


@kernel
def _list_entities(state: State, entities: Any) -> int:
    need_nodes(state, len(entities) + 1)
    for index in range(len(entities)):
        _aim_at_entity(state, index, entities[index])
    return len(entities)


@kernel
def _list_place(state: State, point: Any) -> int:
    need_nodes(state, 1)
    state.targets[0, X], state.targets[0, Y] = place_of(point)
    return 1


@kernel
def _list_places(state: State, points: Any) -> int:
    need_nodes(state, len(points) + 1)
    for index in range(len(points)):
        state.targets[index, X], state.targets[index, Y] = place_of(points[index])
    return len(points)


_list_targets = by_nesting(_list_entity, _list_entities, _list_place, _list_places)


@inline_kernel
def flow_toward(state: State, navigator: Navigator, targets: Any) -> int:
    width, height, cell = navigator.width, navigator.height, navigator.cell
    rules = cell << 33 | navigator.diagonal << 32 | navigator.mask
    return find_flow(state, width << 32 | height, rules, _list_targets(state, targets))
