"""Every column of a world. Storing, hashing, comparing and copying all follow this declaration.

There are three kinds. Shared columns are level data, which never changes and which any number of
worlds point to. Saved columns are the world's own state. The rest are scratch: caches and work
space, which never decide a result and may be thrown away between ticks.

An absent component is all zeros. So is a free slot, but for a batch's *leftovers*: see storage.py.
Pairs of values are stored x then y, so that one instruction serves both axes.
"""

import functools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from ecs._data.component import FIRST_CODE
from ecs._data.records import Event, EventKind
from ecs._data.table import CHUNK_BYTES, Column, Scalar, Shared, Small, Table, chunks_of

X, Y = 0, 1

# Bits of `flags`.
ALIVE = 1 << 0
POSITION = 1 << 1
VELOCITY = 1 << 2
ACCELERATION = 1 << 3
COLLIDER = 1 << 4
PERIOD = 1 << 5
TRANSIENT = 1 << 6
SENSOR = 1 << 7
ONE_WAY = 1 << 8
SHAPED = 1 << 12  # Its collider is a polygon or a tile grid.
# These three go with the components `Soft`, `Detectable` and `Nudge`, which lie in `fields`.
SOFT = 1 << 13
DETECTABLE = 1 << 14
NUDGED = 1 << 15
# These three are set only within a tick.
NEWBORN = 1 << 9  # Spawned by a system, and not yet seen by queries.
DYING = 1 << 10  # To be despawned when the tick ends.
KILLED = 1 << 11  # Dying since the movement, so it neither blocks nor acts.

# Only in `features`.
PUSHES = 1 << 16
TIMED = 1 << 17
PARENTED = 1 << 18
RETILED = 1 << 19

# Bits of `marks`.
STALE = 1 << 0  # Written since the broad phase last looked.
SHOVED = 1 << 1  # In a pusher's chain.
RIDING = 1 << 2  # One of a pusher's riders.
DOUBTED = 1 << 3  # A rider that has yet to be asked whether it can follow.

# Bits of `notices`, each cleared by whoever acts on it.
BODY_WRITTEN = 1 << 0  # Some slot is in the set UNSENSED.
SENSOR_WRITTEN = 1 << 1  # One of those is or was a sensor.
LOOSENED = 1 << 2  # The set LOOSE has grown.
REGROUPED = 1 << 3  # It or MOVERS has changed, since a batch made this state its template.

# The sets of slots in `members`. One for each of the users' components follows.
LIVING, MOVERS, ACCELERATED, PERIODIC, TRANSIENTS = range(5)
LOOSE = 5  # Has every collider that is not in the tree of statics as it now is.
UNSENSED = 6  # Written since the sensors last looked.
NOBODY = 7  # Always empty. It stands for a component that the world has not seen.
BUILT_IN_SETS = FIRST_CODE

# Values of `shortage`.
SLOTS, CONTACTS, EVENTS, CHANGED_CELLS, NODES = range(1, 6)

# Each grid holds sizes within a factor of two, for statics, hard movers and soft ones.
MAX_GRIDS = 96

# Added to the coordinates of a packed box, to make them positive.
BIAS = 1 << 29
# The children of a node in the tree of statics, and the most levels that it can have.
FANOUT, MAX_DEPTH = 16, 32
# Slots that a scan tests at once, and the most groups and movers that a scanning world can have.
GROUP, MAX_GROUPS, MAX_SCANNERS = 8, 512, 288
MAX_NEIGHBOURS = 7
PATCH_WORDS = 16
# As many as a box in a pile of its like has above and below it.
MAX_PARTNERS = 4
# The most that a walk passes in closed form.
_FEW_BOXES = 6

MOST_BUILT_IN_FIELDS, ALL_BUILT_IN_FIELDS = 8, 17

# So that most searches for a cell that has not changed end at an empty bucket.
BUCKETS_A_CELL = 8
# Overlapping discs are collected until there are so many.
PAIRS_AT_ONCE = 256
# The most rays that a lidar casts together.
MAX_FAN = 1024
# Flow fields that are kept at once.
FLOW_FIELDS = 8

# Queries' results that can be in use at once without allocating, and the words before each.
RESULTS, RESULT_HEADER = 6, 8
# Each has a word for every slot and so many more, those before it included.
RESULT_SPARE = 256


class Room(NamedTuple):
    """How much a state has room for. No result depends on these."""

    slots: int = 16
    contacts: int = 16
    events: int = 64
    widths: tuple[int, ...] = ()  # The number of fields of each of the users' components.
    resource_words: int = 0
    changed_cells: int = 0  # Zero, or a power of two.
    nodes: int = 0  # Of one flow field.
    patches: int = 1  # A power of two.
    soft: bool = False
    timers: bool = False

    @property
    def turnover_words(self) -> int:
        """The length of a record in `turnover`: see turnover.py."""
        return 2 + ALL_BUILT_IN_FIELDS + len(self.widths) + sum(self.widths)

    @property
    def sets(self) -> int:
        return BUILT_IN_SETS + len(self.widths)

    def field_starts(self) -> tuple[int, ...]:
        """Return where each component's part of `fields` starts, and then the resources'."""
        return _field_starts(self.slots, self.widths)


@functools.lru_cache(maxsize=64)
def _field_starts(slots: int, widths: tuple[int, ...]) -> tuple[int, ...]:
    sizes = np.array([0, *widths], np.int64) * slots
    return tuple(np.cumsum(sizes + -sizes % (CHUNK_BYTES // 8)).tolist())


def _slots(room: Room) -> int:
    return room.slots


def _pairs(room: Room) -> int:
    # Small worlds can afford the pairs of a dense pile; large ones must keep to a few a body.
    return 2 * room.slots + min(6 * room.slots, 300_000) + 256


def _refits(room: Room) -> int:
    # Each refitted box is tested against the others, so past this a rebuild is cheaper.
    return 8 + 4 * math.isqrt(room.slots)


def _entries(room: Room) -> int:
    return room.slots + _refits(room) + GROUP


def _grids(room: Room) -> int:
    return MAX_GRIDS


def _words(room: Room) -> int:
    return room.slots // 64 + 1


def _discs(room: Room) -> int:
    return room.slots * room.soft


def _kept_nodes(room: Room) -> int:
    return FLOW_FIELDS * room.nodes


def _obstacle_words(room: Room) -> int:
    return 4 * (room.slots + room.changed_cells) if room.nodes else 0


def _chunks(room: Room) -> int:
    return chunks_of(State, room)


class PerSlot(Column):
    """Declares a hashed column with a row for each slot."""

    def __init__(self, dtype: DTypeLike, *, width: int = 0, tracked: bool = True) -> None:
        super().__init__(dtype, _slots, width=width, hashed=True, tracked=tracked)


class State(Table):
    """The columns of one world. Digests take the hashed ones in this order."""

    room: Room

    # LEVEL DATA

    # Polygons and tile grids. See shapes.py.
    shapes = Shared(np.int64, width=7)
    tiles = Shared(np.int64, width=2)
    pieces = Shared(np.int64, width=6)
    edges = Shared(np.int64, width=3)
    cells = Shared(np.uint8)
    shape_aids = Shared(np.int64, width=7)
    filled_bounds = Shared(np.int64, width=4)  # The lines around the cells that have pieces.
    occupancy = Shared(np.uint8)
    tile_kinds = Shared(np.int64, width=1)

    tree = Shared(np.int32, width=5 * FANOUT)  # The statics. See static_tree.py.
    schedule = Shared(np.int64, width=4)  # The systems. See dispatch.py.

    # Where the users' components lie. See storage.py.
    component_sets = Shared(np.int64)  # By their codes.
    first_fields = Shared(np.int64)
    field_spans = Shared(np.int64, width=2)
    resource_starts = Shared(np.int64, width=2)
    set_count = Scalar(fixed=True)

    # WORLD STATE

    width = Scalar(hashed=True)
    height = Scalar(hashed=True)
    tick_ms = Scalar(hashed=True)
    tick = Scalar(hashed=True)
    outcome = Scalar(hashed=True)
    score = Scalar(hashed=True)
    used = Scalar(hashed=True)  # Slots from here on have never held an entity.
    random = Small(np.uint32, 4, hashed=True)
    event_counts = Small(np.int64, len(EventKind), saved=True)
    features = Scalar(saved=True)  # Every flag ever set, so that unused phases are skipped.
    notices = Scalar(saved=True)
    free_count = Scalar(saved=True)
    contacts_used = Scalar(saved=True)
    free_contact = Scalar(saved=True)

    free_slots = Column(np.int32, _slots, saved=True)
    flags = PerSlot(np.uint16)
    generation = PerSlot(np.int64)
    # The tick writes these three without the barrier, so a mover's rows are claimed beforehand.
    position = PerSlot(np.int32, width=2, tracked=False)  # Pixels.
    velocity = PerSlot(np.int32, width=2, tracked=False)  # Centi-pixels per act.
    remainder = PerSlot(np.int8, width=2, tracked=False)  # Centi-pixels, -99..99.
    acceleration = PerSlot(np.int32, width=2)
    terminal = PerSlot(np.int32, width=2)  # The same on both axes.
    size = PerSlot(np.int32, width=2)
    response = PerSlot(np.uint8)
    layer = PerSlot(np.uint32)
    mask = PerSlot(np.uint32)
    shape = PerSlot(np.int32)  # A row of `shapes`, or zero for a box.
    period = PerSlot(np.int32)
    wait = PerSlot(np.int32)  # Ticks until the next act.
    lifetime = PerSlot(np.int32)
    caught = PerSlot(np.int64, width=2)  # Whom a pusher is crushing.

    tracked_position = position.viewed_as(np.int64, tracked=True)
    tracked_velocity = velocity.viewed_as(np.int64, tracked=True)
    tracked_remainder = remainder.viewed_as(np.int16, tracked=True)
    # The tick counts these down without the barrier, so their rows too are claimed beforehand.
    untracked_wait = wait.viewed_as(np.int32)
    untracked_lifetime = lifetime.viewed_as(np.int32)
    sizes = size.viewed_as(np.int64)

    # The users' components: a part for each, in which a slot's fields lie together. Then
    # the resources.
    fields = Column(
        np.int64, lambda room: room.field_starts()[-1] + room.resource_words, saved=True
    )

    # Sets of slots. See members.py.
    members = Column(np.int64, lambda room: _words(room) * room.sets, saved=True)
    member_words = Column(np.int64, lambda room: (_words(room) // 64 + 1) * room.sets, saved=True)

    # Sensor contacts: for each body's slot, a linked list in the sensors' slot order. Zero ends it.
    first_contact = Column(np.int32, _slots, saved=True)
    next_contact = Column(np.int32, lambda room: room.contacts, saved=True)
    contact_body = Column(np.int64, lambda room: room.contacts, saved=True)
    contact_sensor = Column(np.int64, lambda room: room.contacts, saved=True)

    # The cells of tile grids that differ from their shapes, as a hash table. See changed_cells.py.
    changed_cells = Column(np.int64, lambda room: room.changed_cells + 1, width=4, saved=True)
    cell_buckets = Column(np.int32, lambda room: BUCKETS_A_CELL * room.changed_cells, saved=True)

    # SCRATCH

    # The write barrier. Without a base the mask is zero, and chunk zero counts as claimed.
    claim_mask = Scalar(fixed=True)
    claim_count = Scalar()
    claimed = Column(np.uint8, _chunks)
    claims = Column(np.int32, _chunks)

    # The run under way.
    deadline = Scalar(fixed=True)  # In nanoseconds, or zero.
    checkpoint = Column(np.uint8, lambda room: _chunks(room) * CHUNK_BYTES)  # See slices.py.
    checkpoint_claims = Scalar()
    has_checkpoint = Scalar()
    saved_bytes = Scalar(fixed=True)
    shortage = Scalar()
    spare = Scalar(fixed=True)  # A batch stops a world that has less room than this.
    batch_world = Scalar()  # Which of a batch's worlds this is.

    # Systems and events. Sets of triggers have a bit for each; see dispatch.py.
    in_systems = Scalar()
    current_system = Scalar()
    current_slot = Scalar()
    due = Scalar()  # Whom an `on_act` system is to serve: a bit for each slot of one word.
    loop_broken = Scalar()  # It is to return before it has served them all. See `break_loop`.
    python_systems = Scalar(fixed=True)  # The `id` of what runs the uncompiled systems.
    failure = Scalar()  # The status with which a user's function failed. See _compile/guards.py.
    failed_code = Scalar()  # And its address.
    triggers = Scalar(fixed=True)  # Those of all the systems.
    kept_kinds = Scalar(fixed=True)  # The events that somebody reads.
    raised_kinds = Scalar()  # Those of them that this tick has had.
    parties = Scalar()  # A bit for each slot that they concern. The places wrap round at 64.
    keeps_history = Scalar(fixed=True)  # Earlier ticks' rows are read too.
    event_count = Scalar()
    first_event = Scalar()  # The first row of this tick.
    events = Column(np.int64, lambda room: room.events, width=len(Event._fields))
    changed_count = Scalar()
    changed = Column(np.int32, _slots)  # Newborn and dying slots.
    results = Column(np.int64, lambda room: RESULTS * (room.slots + RESULT_SPARE))
    turnover_end = Scalar()
    turnover_words = Scalar(fixed=True)
    turnover = Column(np.int64, lambda room: room.events // 4 * room.turnover_words)
    ringing_count = Scalar()
    ringing = Column(np.int32, lambda room: room.slots * room.timers)  # Whose timers have run out.

    # A component's fields on their way to or from Python. See handover.py.
    handover = Column(np.int64, lambda room: max((MOST_BUILT_IN_FIELDS, *room.widths)))

    # For each body, a contact of its list near which the latest search ended, or any other number.
    recent_contact = Column(np.int32, _slots)

    # Who does not act in this tick, as a bit for each slot; and the words that have any.
    idle = Column(np.int64, _words)
    idle_words = Column(np.int32, lambda room: _words(room) + 1)
    idle_count = Scalar()

    # The movers and the loose colliders. See scanning.py.
    listed = Scalar()  # Zero, as in fresh scratch, has them listed anew.
    scanning = Scalar()
    reusable = Scalar()  # The lists were made for scanning, from just the following two words.
    last_movers = Scalar()
    last_loose = Scalar()
    restless = Scalar()  # So many fall that fat boxes would not pay in a short run.
    searcher_allowance = Scalar(fixed=True)  # For that, so many movers are not counted.
    loose_statics = Scalar()  # Not zero if there are any.
    quad_count = Scalar()
    run_count = Scalar()
    span_count = Scalar()
    quads = Column(np.int64, lambda room: MAX_SCANNERS, width=2)
    runs = Column(np.int64, lambda room: MAX_GROUPS, width=3)
    spans = Column(np.int32, _words, width=2)
    scanner_limit = Scalar(fixed=True)  # With more movers than this, there are grids.
    strain = Scalar()  # It rises while many movers have to walk.
    strained_until = Scalar()  # Before this tick, the limit is FEW_MOVERS.
    horizon = Scalar()  # The tick after which a batch's world will lose its fat boxes.
    # The positions at which a mover is clear of all its neighbours. See clearance.py.
    free_low = Column(np.int32, _slots, width=2)
    free_high = Column(np.int32, _slots, width=2)
    neighbours = Column(np.int32, _slots, width=1 + MAX_NEIGHBOURS)
    open_nodes = Column(np.int32, lambda room: FANOUT * MAX_DEPTH)

    # The statics in some small squares. See patches.py.
    patch_mask = Scalar(fixed=True)
    patch_shift = Scalar(fixed=True)
    patch_stride = Scalar(fixed=True)
    patch_misses = Scalar()
    patch_credit = Scalar()
    patches = Column(np.int32, lambda room: PATCH_WORDS * room.patches, width=2)
    patch_words = patches.viewed_as(np.int64)

    # What has been written since the broad phase last looked.
    indexed = Scalar()  # Zero has it start afresh.
    statics_indexed = Scalar()
    stale_count = Scalar()
    stale = Column(np.int32, _refits)
    marks = Column(np.uint8, _slots)

    # The movement of one tick.
    escaping = Scalar()  # Some mover may be past the coordinate limit.
    turn = Scalar()  # The slot that is acting.
    pending = Column(np.int64, _words)  # A bit for each slot that is due and has not yet moved.
    walkers = Column(np.int64, _words)  # Those of them that may meet something.
    partners = Column(np.int32, _slots, width=MAX_PARTNERS)  # See neighbours.py.
    partner_count = Column(np.uint8, _slots)
    rest = Small(np.int64, 2)  # Signed pixels left of the walk under way.
    near = Column(
        np.int32, lambda room: room.slots + MAX_NEIGHBOURS + 1
    )  # The answer to the latest search.
    near_lows = Small(np.int64, _FEW_BOXES)  # The boxes that the first of those block with.
    near_highs = Small(np.int64, _FEW_BOXES)
    blockers = Column(np.int32, _slots)
    group = blockers.viewed_as(np.int32)  # A pusher and all that moves with it.
    paints = blockers.viewed_as(np.uint32)  # What those in `near` leave in a grid sensor.
    quantised = blockers.viewed_as(np.uint32)  # Only until the walks begin. See neighbours.py.
    quantised_lanes = blockers.viewed_as(np.uint16)
    distances = Column(np.int64, _slots)  # Of those in `near`, for the sensor of the nearest.
    riders = Column(np.int32, _slots)
    faces = riders.viewed_as(np.int32)  # Those that `blockers` block with, where one is a slant.
    struck_by = Column(np.int32, _slots)  # A pusher's slot plus one.
    carried_by = Column(np.int32, _slots)
    pushed = Column(np.int32, _slots)  # The slots that have either.
    pushed_count = Scalar()

    # The rays of a lidar: each one's end, and the nearest box on it. See rays.py.
    fan_key = Scalar()  # What the ends were worked out from.
    ray_x = Column(np.int32, lambda room: MAX_FAN)
    ray_y = Column(np.int32, lambda room: MAX_FAN)
    ray_place = Column(np.int32, lambda room: MAX_FAN)
    ray_slot = Column(np.int32, lambda room: MAX_FAN)

    # Soft bodies. See soft.py.
    shove = Column(np.int32, _slots, width=2)  # Centi-pixels; zero outside the movement.
    disc_count = Scalar()
    disc_slots = Column(np.int32, _discs)
    disc_homes = Column(np.int32, _discs)
    discs = Column(np.int64, lambda room: _discs(room) + 4, width=13)  # And a block to spare.
    disc_pairs = Column(np.int64, lambda room: _discs(room) + (PAIRS_AT_ONCE + 4) * room.soft)
    giant_sums = Column(np.int64, _discs, width=4)
    disc_starts = Column(np.int32, lambda room: 4 * _discs(room) + 17 * room.soft)

    # Flow fields, and the obstacles that they were made for. See paths.py.
    nodes_wanted = Scalar()
    obstacles_checked = Scalar()  # Zero if a static may have changed since.
    obstacle_end = Scalar()
    obstacles = Column(np.int64, _obstacle_words)
    flow_uses = Scalar()
    latest_flow = Scalar()
    flows = Column(np.int64, lambda room: FLOW_FIELDS * bool(room.nodes), width=8)
    flow_moves = Column(np.uint16, _kept_nodes)
    flow_costs = Column(np.int32, _kept_nodes)
    flow_targets = Column(np.int32, _kept_nodes)
    targets = Column(np.int64, lambda room: room.nodes, width=2)
    blocked = Column(np.uint8, lambda room: room.nodes)
    frontier = Column(np.int64, lambda room: 2 * room.nodes)

    # Packed boxes: see boxes.py. A sweep covers a body and its path in this tick, and lies within
    # a fat box that lasts for several ticks.
    sweep_low = Column(np.int32, _slots, width=2)
    sweep_high = Column(np.int32, _slots, width=2)
    fat_low = Column(np.int32, _slots, width=2)
    fat_high = Column(np.int32, _slots, width=2)

    sweep_low_lanes = sweep_low.viewed_as(np.int32)
    sweep_high_lanes = sweep_high.viewed_as(np.int32)
    sweep_lows = sweep_low.viewed_as(np.int64)
    sweep_highs = sweep_high.viewed_as(np.int64)
    fat_lows = fat_low.viewed_as(np.int64)
    fat_highs = fat_high.viewed_as(np.int64)

    # Grids of the loose colliders' fat boxes, the statics' first. See grids.py.
    static_grids = Scalar()
    soft_grids = Scalar()  # The first of those of the soft movers, which come last.
    grid_count = Scalar()
    refit_count = Scalar()
    grid_entries = Column(np.int64, lambda room: MAX_GRIDS + 1)  # Where each one's entries start.
    grid_cells = Column(np.int64, lambda room: MAX_GRIDS + 1)  # Where its cells start.
    grid_wrap = Column(np.int64, _grids)  # The number of its cells, a power of two, less one.
    grid_layers = Column(np.int64, _grids)  # At least those of all its members.
    grid_masks = Column(np.int64, _grids)
    grid_uniform = Column(np.int64, _grids)  # All its members meet each other.
    grid_stride = Column(np.int64, _grids)
    grid_reach = Column(np.int64, _grids, width=2)  # The largest fat box, and so the cell size.
    grid_scale = Column(np.int64, _grids, width=2)  # 2**32 over that.
    cell_start = Column(np.int32, lambda room: 3 * room.slots + 32 * MAX_GRIDS)
    entry_slot = Column(np.int32, _entries)  # The refitted follow those of the last grid.
    entry_low = Column(np.int64, _entries)
    entry_high = Column(np.int64, _entries)
    entry_of = Column(np.int32, _slots)  # It may be out of date, and then names another's entry.

    # Pairs of slots whose fat boxes overlap.
    paired = Scalar()  # Zero if they did not fit.
    pair_count = Scalar()
    listed_pairs = Scalar()  # How many there were before any refit.
    margin = Scalar()  # Pixels from a sweep to its new fat box.
    age = Scalar()  # Ticks since the pairs were listed.
    mover_count = Scalar()
    pairs = Column(np.int32, _pairs, width=2)
    pair_words = pairs.viewed_as(np.int64)


PER_SLOT = tuple(name for name, column in State.COLUMNS.items() if isinstance(column, PerSlot))
