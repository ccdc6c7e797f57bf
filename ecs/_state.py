"""Every column of a world.

Saved columns are the truth: a snapshot is a copy of their one buffer. Scratch columns are caches
and work space, which never decide a result and may be thrown away between ticks.

An absent component is all zeros, and so is a free slot. Pairs of values are stored x then y, so one
loop over "lanes" serves both axes.
"""

import math
from typing import NamedTuple

import numpy as np

from ecs._records import Event, EventKind
from ecs._table import Column, Scalar, Shared, Small, Table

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
# These three are set only within a tick.
NEWBORN = 1 << 9  # Spawned by a system, and not yet seen by queries.
DYING = 1 << 10  # To be despawned when the tick ends.
KILLED = 1 << 11  # Dying since the movement, so it neither blocks nor acts.

# Only in `features`.
PUSHES = 1 << 16

# Bits of `marks`.
STALE = 1 << 0  # Written since the index last looked.
UNSENSED = 1 << 1  # Written since the sensors last looked.
STRAY = 1 << 2  # Not where the grids have it.
SEEN = 1 << 3  # Already in `near`.
SHOVED = 1 << 4  # In a pusher's chain.
RIDING = 1 << 5  # One of a pusher's riders.

# Values of `sensed`: how many slots the sensors are up to date with.
NO_SLOTS, UNMARKED_SLOTS, ALL_SLOTS = 0, 1, 2

# Values of `shortage`.
SLOTS, CONTACTS, EVENTS = 1, 2, 3

# Each grid holds sizes within a factor of two, for statics and for movers.
MAX_GRIDS = 64

# Only a world with at most this many movers and slots skips quiet time.
MAX_COASTERS = 8
MAX_COASTING_SLOTS = 2048


class Room(NamedTuple):
    """How much a state has room for. No result depends on these."""

    slots: int = 16
    contacts: int = 16
    events: int = 64
    components: int = 0
    fields: int = 0


def _slots(room: Room) -> int:
    return room.slots


def _pairs(room: Room) -> int:
    # Small worlds can afford the pairs of a dense pile; large ones must keep to a few a body.
    return 2 * room.slots + min(6 * room.slots, 300_000) + 256


def _strays(room: Room) -> int:
    # Each stray is tested against the others, so past this a rebuild is cheaper.
    return 8 + 4 * math.isqrt(room.slots)


def _grids(room: Room) -> int:
    return MAX_GRIDS


class State(Table):
    """The columns of one world."""

    room: Room

    # The world as a whole.
    width = Scalar(saved=True)
    height = Scalar(saved=True)
    tick_ms = Scalar(saved=True)
    tick = Scalar(saved=True)
    outcome = Scalar(saved=True)
    score = Scalar(saved=True)
    features = Scalar(saved=True)  # Every flag ever set, so that unused phases are skipped.
    used = Scalar(saved=True)  # Slots from here on have never held an entity.
    free_count = Scalar(saved=True)
    contacts_used = Scalar(saved=True)
    free_contact = Scalar(saved=True)
    random = Small(np.uint32, 4, saved=True)
    event_counts = Small(np.int64, len(EventKind), saved=True)

    # Entities. The columns that most ticks read come first, so that they take up few pages.
    flags = Column(np.uint16, _slots, saved=True)
    generation = Column(np.int64, _slots, saved=True)
    position = Column(np.int32, _slots, width=2, saved=True)  # Pixels.
    velocity = Column(np.int32, _slots, width=2, saved=True)  # Centi-pixels per act.
    remainder = Column(np.int8, _slots, width=2, saved=True)  # Centi-pixels, -99..99.
    size = Column(np.int32, _slots, width=2, saved=True)
    response = Column(np.uint8, _slots, saved=True)
    layer = Column(np.uint32, _slots, saved=True)
    mask = Column(np.uint32, _slots, saved=True)

    # Users' components: a plane of `slots` items for each component, and one for each field.
    present = Column(np.uint8, lambda room: room.components * room.slots, saved=True)
    fields = Column(np.int64, lambda room: room.fields * room.slots, saved=True)
    planes = Shared(np.int64, width=3)  # By a component's key, where its planes start.

    # What fewer worlds use.
    free_slots = Column(np.int32, _slots, saved=True)
    acceleration = Column(np.int32, _slots, width=2, saved=True)
    terminal = Column(np.int32, _slots, width=2, saved=True)  # The same in both lanes.
    shape = Column(np.int32, _slots, saved=True)  # A row of `shapes`, or zero for a box.
    period = Column(np.int32, _slots, saved=True)
    wait = Column(np.int32, _slots, saved=True)  # Ticks until the next act.
    resting = Column(np.uint8, _slots, saved=True)  # Not due in the latest tick.
    lifetime = Column(np.int32, _slots, saved=True)
    caught = Column(np.int64, _slots, width=2, saved=True)  # Whom a pusher is crushing.

    position_lanes = position.viewed_as(np.int32)
    velocity_lanes = velocity.viewed_as(np.int32)
    remainder_lanes = remainder.viewed_as(np.int8)
    acceleration_lanes = acceleration.viewed_as(np.int32)
    terminal_lanes = terminal.viewed_as(np.int32)
    size_lanes = size.viewed_as(np.int32)

    # Sensor contacts: for each body's slot, a linked list in the sensors' slot order. Zero ends it.
    first_contact = Column(np.int32, _slots, saved=True)
    next_contact = Column(np.int32, lambda room: room.contacts, saved=True)
    contact_body = Column(np.int64, lambda room: room.contacts, saved=True)
    contact_sensor = Column(np.int64, lambda room: room.contacts, saved=True)

    # Polygons and tile grids. See shapes.py.
    shapes = Shared(np.int64, width=7)
    tiles = Shared(np.int64, width=2)
    pieces = Shared(np.int64, width=6)
    edges = Shared(np.int64, width=3)
    cells = Shared(np.uint8)

    # Systems and events.
    mid_tick = Scalar()
    in_systems = Scalar()
    current_system = Scalar()
    changed_count = Scalar()
    keeps_rows = Scalar()  # Somebody reads this tick's events.
    keeps_history = Scalar()  # And earlier ticks' too.
    event_count = Scalar()
    first_event = Scalar()  # The first row of this tick.
    schedule = Shared(np.int64)
    events = Column(np.int64, lambda room: room.events, width=len(Event._fields))
    changed = Column(np.int32, _slots)  # Newborn and dying slots.

    # What has been written since the index and the sensors last looked.
    indexed = Scalar()  # Zero, as in fresh scratch, has the index built anew.
    statics_indexed = Scalar()
    sensed = Scalar()
    stale_count = Scalar()
    stale = Column(np.int32, _strays)
    marks = Column(np.uint8, _slots)

    # The movement of one tick.
    first_mover = Scalar()
    end_of_movers = Scalar()
    turn = Scalar()  # The slot that is acting.
    pushed = Scalar()  # A pusher has written `struck_by` or `carried_by`.
    pending = Column(np.uint16, _slots)  # Due and not yet moved; a byte for each lane.
    pending_lanes = pending.viewed_as(np.uint8)
    walkers = Column(np.uint32, lambda room: room.slots // 32 + 1)  # A bit for each slot.
    tally = Small(np.int32, 1)  # A 64-bit local would halve a loop's vector width.
    partner = Column(np.int32, _slots)  # See survey.py.
    rest = Small(np.int64, 2)  # Signed pixels left of the walk under way.
    near = Column(np.int32, _slots)  # The answer to the latest search.
    blockers = Column(np.int32, _slots)
    group = blockers.viewed_as(np.int32)  # A pusher and all that moves with it.
    sketch = blockers.viewed_as(np.uint32)  # Only until the walks begin. See sifting.py.
    sketch_lanes = blockers.viewed_as(np.uint16)
    riders = Column(np.int32, _slots)
    struck_by = Column(np.int32, _slots)  # A pusher's slot plus one.
    carried_by = Column(np.int32, _slots)

    # Packed boxes: see boxes.py. A sweep covers a body and its path in this tick, and lies within
    # an envelope that lasts for several ticks.
    sweep_low = Column(np.int32, _slots, width=2)
    sweep_high = Column(np.int32, _slots, width=2)
    envelope_low = Column(np.int32, _slots, width=2)
    envelope_high = Column(np.int32, _slots, width=2)

    sweep_low_lanes = sweep_low.viewed_as(np.int32)
    sweep_high_lanes = sweep_high.viewed_as(np.int32)
    envelope_low_lanes = envelope_low.viewed_as(np.int32)
    envelope_high_lanes = envelope_high.viewed_as(np.int32)
    sweep_lows = sweep_low.viewed_as(np.int64)
    sweep_highs = sweep_high.viewed_as(np.int64)
    envelope_lows = envelope_low.viewed_as(np.int64)
    envelope_highs = envelope_high.viewed_as(np.int64)

    # Grids of envelopes, the statics' first. See grids.py.
    static_grids = Scalar()
    grid_count = Scalar()
    stray_count = Scalar()
    grid_entries = Column(np.int64, lambda room: MAX_GRIDS + 1)  # Where each one's entries start.
    grid_cells = Column(np.int64, lambda room: MAX_GRIDS + 1)  # Where its cells start.
    grid_wrap = Column(np.int64, _grids)  # The number of its cells, a power of two, less one.
    grid_layers = Column(np.int64, _grids)  # At least those of all its members.
    grid_masks = Column(np.int64, _grids)
    grid_stride = Column(np.int64, _grids)
    grid_reach = Column(np.int64, _grids, width=2)  # The largest envelope, and so the cell size.
    grid_scale = Column(np.int64, _grids, width=2)  # 2**32 over that.
    cell_start = Column(np.int32, lambda room: 3 * room.slots + 32 * MAX_GRIDS)
    entry_slot = Column(np.int32, lambda room: room.slots + 8)
    entry_low = Column(np.int64, lambda room: room.slots + 8)
    entry_high = Column(np.int64, lambda room: room.slots + 8)
    strays = Column(np.int32, _strays)

    # Pairs of slots whose envelopes overlap, and for each slot a linked list of its pairs' ends.
    paired = Scalar()  # Zero if they did not fit.
    pair_count = Scalar()
    margin = Scalar()  # Pixels from a sweep to its new envelope.
    age = Scalar()  # Ticks since the pairs were listed.
    searches = Scalar()  # Of a slot's list, since then.
    mover_count = Scalar()
    pairs = Column(np.int32, _pairs, width=2)
    pair_words = pairs.viewed_as(np.int64)
    pair_ends = pairs.viewed_as(np.int32)
    first_end = Column(np.int32, _slots)  # An end's index plus one.
    next_end = Column(np.int32, lambda room: 2 * _pairs(room))

    first_worn = Scalar()  # See edits.py.
    end_of_worn = Scalar()
    same_statics = Scalar()  # Zero, or a block that has these statics while `coasters_listed`.

    # All that a quiet tick needs besides the saved scalars, which these lie next to.
    coasters = Small(np.int32, MAX_COASTERS, width=8)  # See free_boxes.py.
    key_shift = Scalar()  # Chosen so that no two keys share a row of `planes`.
    shortage = Scalar()
    spare = Scalar()  # A batch stops a world that has less room than this.
    at_work = Scalar()  # Still set if an error has cut a batch's work on this world short.
    first_edit = Scalar()  # See edits.py.
    end_of_edits = Scalar()
    gridless = Scalar()  # For this many more whole ticks there is no index. See scanning.py.
    busy_ticks = Scalar()  # Looks in a row that found no quiet time.
    busy_tick = Scalar()  # The tick that the latest look could not skip.
    calm_until = Scalar()  # See coasting.py.
    coasters_listed = Scalar()
    coaster_count = Scalar()
