"""Testing a row of boxes at once. LLVM does not vectorise a search by itself.

The box that is looked for is packed, as `_tick/boxes.py` describes.
"""

import functools
import itertools
from typing import Any

from llvmlite import ir
from numba import types

from ecs._compile.callables import compiled_as
from ecs._compile.columns import ColumnType, first_item
from ecs._compile.loops import hide
from ecs._compile.memory import FLOAT_BYTES, load_half, store_float
from ecs._compile.numba_internals import cgutils
from ecs._data.schema import BIAS, FANOUT, GROUP

_HALF = ir.IntType(32)
_WORD = ir.IntType(64)
# A node's children, or both axes of a group's rows. LLVM splits it to suit the processor.
_LANES = ir.VectorType(_HALF, FANOUT)
assert FANOUT == 2 * GROUP


def _repeated(builder: Any, corner: Any, axes: tuple[int, ...] = (0, 1)) -> Any:
    """Fill a vector with these axes of a corner, again and again."""
    pair = builder.bitcast(corner, ir.VectorType(_HALF, 2))
    return builder.shuffle_vector(pair, pair, _LANES([*axes] * (FANOUT // len(axes))))


def _arguments(builder: Any, call: Any, values: Any) -> list[Any]:
    """Return a call's values, with each column as a pointer to its items."""
    return [
        first_item(builder, kind, value) if isinstance(kind, ColumnType) else value
        for kind, value in zip(call.args, values, strict=True)
    ]


def _place(builder: Any, column: Any, item: Any) -> Any:
    return builder.bitcast(builder.gep(column, [item]), _LANES.as_pointer())


def _load(builder: Any, column: Any, item: Any) -> Any:
    return builder.load(_place(builder, column, item), align=4)


def _disorder(builder: Any, *pairs: tuple[Any, Any]) -> Any:
    """Return a vector that is negative where some pair's first is above its second.

    No item is negative. Differences' signs need far fewer instructions than comparisons.
    """
    return functools.reduce(builder.or_, (builder.sub(high, low) for low, high in pairs))


def _signs_of(builder: Any, items: Any) -> Any:
    """Return a bit for each item of a vector that is negative."""
    bits, count = _WORD(0), items.type.count // 2
    for first in (0, count):
        picks = ir.VectorType(_HALF, count)([*range(first, first + count)])
        half = builder.shuffle_vector(items, items, picks)
        signs = builder.bitcast(builder.icmp_signed("<", half, half.type(None)), ir.IntType(count))
        # Hidden, or LLVM would join the halves by a slow chain of shuffles.
        signs = hide(builder, builder.zext(signs, _WORD))
        bits = builder.or_(bits, builder.shl(signs, _WORD(first)))
    return bits


def _unpacked(corner: int) -> tuple[int, int]:
    return corner & 0xFFFF_FFFF, corner >> 32


def _emit_fit(context: Any, builder: Any, call: Any, values: Any) -> Any:
    lows, highs, positions, sizes, first = _arguments(builder, call, values)
    item, one = builder.shl(first, _WORD(1)), _LANES([1] * FANOUT)
    low = builder.add(_load(builder, positions, item), _LANES([BIAS] * FANOUT))
    high = builder.sub(builder.add(low, _load(builder, sizes, item)), one)
    builder.store(low, _place(builder, lows, item), align=4)
    builder.store(high, _place(builder, highs, item), align=4)
    return context.get_dummy_value()


@compiled_as(lambda *arguments: (types.none, _emit_fit))
def fit_rows(lows: Any, highs: Any, positions: Any, sizes: Any, first: int) -> None:
    """Set a group's boxes to its bounds. It may write into the gap that follows a column."""
    for row in range(first, min(first + GROUP, len(lows))):
        for axis in range(2):
            lows[row, axis] = positions[row, axis] + BIAS
            highs[row, axis] = lows[row, axis] + sizes[row, axis] - 1


def _emit_node(context: Any, builder: Any, call: Any, values: Any) -> Any:
    tree, node, low, high = _arguments(builder, call, values)
    first = builder.mul(node, _WORD(call.args[0].width))
    sides = [_load(builder, tree, builder.add(first, _WORD(side * FANOUT))) for side in range(4)]
    limits = [_repeated(builder, corner, (axis,)) for corner in (high, low) for axis in range(2)]
    lanes = _disorder(builder, *zip(sides[:2] + limits[2:], limits[:2] + sides[2:], strict=True))
    return builder.xor(_signs_of(builder, lanes), _WORD((1 << FANOUT) - 1))


@compiled_as(lambda *arguments: (types.int64, _emit_node))
def overlapping_children(tree: Any, node: int, low: int, high: int) -> int:
    """Return a number whose bit n says whether child n of a node overlaps the box."""
    (left, top), (right, bottom) = _unpacked(low), _unpacked(high)
    return sum(
        1 << child
        for child in range(FANOUT)
        if tree[node, child] <= right
        and tree[node, FANOUT + child] <= bottom
        and tree[node, 2 * FANOUT + child] >= left
        and tree[node, 3 * FANOUT + child] >= top
    )


# ---- Blocks of a grid's entries, whose corners are whole words

_WORDS, _SLOTS = ir.VectorType(_WORD, GROUP), ir.VectorType(_HALF, GROUP)
_FLOATS = ir.VectorType(ir.FloatType(), GROUP)
_SIGNS = (1 << 31) - (1 << 63)


def _copies(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, GROUP)(None), value, _HALF(0))
    return builder.shuffle_vector(first, first, _SLOTS(None))


def _block_at(builder: Any, column: Any, item: Any) -> Any:
    kind = ir.VectorType(column.type.pointee, GROUP)
    return builder.bitcast(builder.gep(column, [item]), kind.as_pointer())


def _load_block(builder: Any, column: Any, item: Any) -> Any:
    return builder.load(_block_at(builder, column, item), align=4)


def _first_lanes(builder: Any, count: Any) -> Any:
    return builder.icmp_signed(
        "<", _SLOTS([*range(GROUP)]), _copies(builder, builder.trunc(count, _HALF))
    )


def _bits_of(builder: Any, truths: Any) -> Any:
    return builder.zext(builder.bitcast(truths, ir.IntType(GROUP)), _WORD)


def _emit_entries(context: Any, builder: Any, call: Any, values: Any) -> Any:
    lows, highs, first, end, low, high = _arguments(builder, call, values)
    before = builder.sub(_copies(builder, high), _load_block(builder, lows, first))
    after = builder.sub(_load_block(builder, highs, first), _copies(builder, low))
    signs = builder.and_(builder.or_(before, after), _WORDS([_SIGNS] * GROUP))
    touching = builder.icmp_signed("==", signs, _WORDS(None))
    return _bits_of(builder, builder.and_(touching, _first_lanes(builder, builder.sub(end, first))))


@compiled_as(lambda *arguments: (types.int64, _emit_entries))
def overlapping_entries(lows: Any, highs: Any, first: int, end: int, low: int, high: int) -> int:
    """Return a bit for each of a block of entries, short of `end`, that overlaps the box."""
    entries = range(first, min(first + GROUP, end))
    return sum(1 << n - first for n in entries if not (high - lows[n] | highs[n] - low) & _SIGNS)


def _emit_row_test(context: Any, builder: Any, call: Any, values: Any) -> Any:
    lows, first, scale, row = _arguments(builder, call, values)
    places = _WORDS([32] * GROUP)
    tops = builder.lshr(_load_block(builder, lows, first), places)
    rows = builder.lshr(builder.mul(tops, _copies(builder, scale)), places)
    return _bits_of(builder, builder.icmp_signed("==", rows, _copies(builder, row)))


@compiled_as(lambda *arguments: (types.int64, _emit_row_test))
def entries_in_row(lows: Any, first: int, scale: int, row: int) -> int:
    """Return a bit for each of a block of entries whose top, times `scale` over 2**32, is `row`."""
    return sum(1 << n for n in range(GROUP) if (lows[first + n] >> 32) * scale >> 32 == row)


def _compressed(builder: Any, block: Any, bits: Any) -> Any:
    """Bring the lanes that have a bit to the front, in an order that is looked up.

    LLVM has an instruction for this, but without AVX-512 it takes the lanes one by one.
    """
    orders = builder.module.globals.get("centitick.orders")
    if orders is None:
        lanes = (sorted(range(GROUP), key=lambda n: ~each >> n & 1) for each in range(1 << GROUP))
        table = cgutils.make_bytearray(bytes(itertools.chain.from_iterable(lanes)))
        orders = cgutils.global_constant(builder, "centitick.orders", table)
    rows = builder.bitcast(orders, ir.VectorType(ir.IntType(8), GROUP).as_pointer())
    order, items = (
        builder.zext(builder.load(builder.gep(rows, [bits]), align=1), _SLOTS),
        _SLOTS(None),
    )
    for lane in map(_HALF, range(GROUP)):
        item = builder.extract_element(block, builder.extract_element(order, lane))
        items = builder.insert_element(items, item, lane)
    return items


def _emit_append(context: Any, builder: Any, call: Any, values: Any) -> Any:
    target, count, slots, first, bits, *partner = _arguments(builder, call, values)
    items = _compressed(builder, _load_block(builder, slots, first), bits)
    if partner:
        partners = _copies(builder, builder.trunc(*partner, _HALF))
        in_turn = _LANES([n // 2 + n % 2 * GROUP for n in range(2 * GROUP)])
        items = builder.bitcast(builder.shuffle_vector(partners, items, in_turn), _WORDS)
    builder.store(items, _block_at(builder, target, count), align=4)
    return builder.add(count, builder.ctpop(bits))


@compiled_as(lambda *arguments: (types.int64, _emit_append))
def append_slots(target: Any, count: int, slots: Any, first: int, bits: int) -> int:
    """Append those of a block that have a bit; return the new count. It may write a whole block."""
    for lane in range(GROUP):
        if bits >> lane & 1:
            target[count], count = slots[first + lane], count + 1
    return count


@compiled_as(lambda *arguments: (types.int64, _emit_append))
def append_pairs(target: Any, count: int, slots: Any, first: int, bits: int, slot: int) -> int:
    """Like `append_slots`, with each in the upper half of a word, and `slot` in the lower."""
    for lane in range(GROUP):
        if bits >> lane & 1:
            target[count], count = slots[first + lane] << 32 | slot, count + 1
    return count


def _emit_differences(context: Any, builder: Any, call: Any, values: Any) -> Any:
    column, first, address = _arguments(builder, call, values)
    others = builder.load(builder.inttoptr(address, _SLOTS.as_pointer()), align=4)
    return _bits_of(builder, builder.icmp_signed("!=", _load_block(builder, column, first), others))


@compiled_as(lambda *arguments: (types.int64, _emit_differences))
def differing_items(column: Any, first: int, address: int) -> int:
    """Return a bit for each of a block of 32-bit items that differs from those at an address."""
    items = range(min(GROUP, len(column) - first))
    return sum(1 << n for n in items if column[first + n] != load_half(address + 4 * n))


def _emit_floats(context: Any, builder: Any, call: Any, values: Any) -> Any:
    column, first, count, address = _arguments(builder, call, values)
    floats = builder.inttoptr(address, _FLOATS.element.as_pointer())
    excess = cgutils.alloca_once_value(builder, _WORDS(None))

    def convert(index: Any) -> None:
        words = _load_block(builder, column, builder.add(first, index))
        items = builder.sitofp(builder.trunc(words, _SLOTS), _FLOATS)
        builder.store(items, _block_at(builder, floats, index), align=4)
        unsigned = builder.add(words, _WORDS([1 << 31] * GROUP))
        builder.store(builder.or_(builder.load(excess), unsigned), excess)

    # The last block may overlap the one before.
    last = builder.sub(count, _WORD(GROUP))
    with cgutils.for_range_slice(builder, _WORD(0), last, _WORD(GROUP)) as (index, _):
        convert(index)
    convert(last)
    too_wide = builder.icmp_unsigned(">=", builder.load(excess), _WORDS([1 << 32] * GROUP))
    return cgutils.is_null(builder, _bits_of(builder, too_wide))


@compiled_as(lambda *arguments: (types.boolean, _emit_floats))
def store_narrow_floats(column: Any, first: int, count: int, address: int) -> bool:
    """Store a block of words or more as floats; return whether all fit 32 bits, and so are right.

    Without AVX-512, no instruction converts several whole words.
    """
    words = [column[first + index] for index in range(count)]
    for index, word in enumerate(words):
        store_float(address + index * FLOAT_BYTES, word)
    return all(-(1 << 31) <= word < 1 << 31 for word in words)


def _emit_countdown(context: Any, builder: Any, call: Any, values: Any) -> Any:
    counts, first, restarts = _arguments(builder, call, values)
    block, one = _load_block(builder, counts, first), _SLOTS([1] * GROUP)
    running = builder.icmp_signed(">", block, one)
    anew = _SLOTS(None) if call.args[2] == types.none else _load_block(builder, restarts, first)
    items = builder.select(running, builder.sub(block, one), anew)
    builder.store(items, _block_at(builder, counts, first), align=4)
    return _bits_of(builder, running)


@compiled_as(lambda *arguments: (types.int64, _emit_countdown))
def count_block_down(counts: Any, first: int, restarts: Any) -> int:
    """Take one from each of a block; return a bit for each that has not run out.

    The others become their item of `restarts`, or if that is None zero.
    """
    bits = 0
    for row in range(first, min(first + GROUP, len(counts))):
        bits |= (counts[row] > 1) << row - first
        anew = 0 if restarts is None else restarts[row]
        counts[row] = counts[row] - 1 if counts[row] > 1 else anew
    return bits


def _emit_sort(context: Any, builder: Any, call: Any, values: Any) -> Any:
    slots, count = _arguments(builder, call, values)
    block, wanted = _load_block(builder, slots, _WORD(0)), _first_lanes(builder, count)
    items = builder.select(wanted, block, _SLOTS([(1 << 31) - 1] * GROUP))
    # Batcher's bitonic network: in each round, every lane is compared with one other.
    for distance in (1, 3, 1, 7, 2, 1):
        others = builder.shuffle_vector(items, items, _SLOTS([n ^ distance for n in range(GROUP)]))
        lesser = builder.icmp_signed("<", items, others)
        ends = builder.select(lesser, items, others), builder.select(lesser, others, items)
        picks = [n + GROUP * (n ^ distance < n) for n in range(GROUP)]
        items = builder.shuffle_vector(*ends, _SLOTS(picks))
    builder.store(items, _block_at(builder, slots, _WORD(0)), align=4)
    return context.get_dummy_value()


@compiled_as(lambda *arguments: (types.none, _emit_sort))
def sort_block(slots: Any, count: int) -> None:
    """Sort a column's first items, which are at most a block, without a branch.

    It may overwrite the rest of the block.
    """
    for index, slot in enumerate(sorted(slots[:count])):
        slots[index] = slot
