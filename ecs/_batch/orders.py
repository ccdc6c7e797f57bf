"""The tables of a batch: what its kernels know of each world, and of each template."""

from typing import NamedTuple

import numpy as np

from ecs._compile import inline_kernel
from ecs._compile.memory import address_of_column, finder_of
from ecs._data.table import Column, Scalar, Shared, Small, Table

# Values of `order`. Each becomes DONE once it has been carried out. RESET takes the seed in the
# world's record, and RESTART the one after it. ADOPT takes on a state that Python has put there.
DONE, STEP, RUN, ADOPT, RESET, RESTART = range(6)
# Added to an order once the world has moved, and only its agents have yet to look at it.
MOVED = 8

# The words of a world's record. STREAM leads from episode to episode, and SEED is the seed that it
# stands for. SCORE is as of the latest reward. A seat for each agent follows, then the parameters
# that the episode began with, and then the counters.
CLAIM_COUNT, TEMPLATE, STREAM, SEED, STEPS, SCORE, OUTCOME, ENDED, FIRST_SEAT = range(9)
# Bits of ENDED.
TERMINATED, TRUNCATED = 1, 2

# The words of a seat. The agent's own score is a float64. The bytes of its observation follow.
HANDLE, OWN_SCORE, OWN_OUTCOME, PLAYING, OBSERVING, NEW_SCORE, NEW_OUTCOME, FIRST_PART = range(8)
# No arithmetic gives this float, which is the score of an entity that has only just been seated.
UNSCORED = -1

# The fields of a row of `parts`, which has one for each array of an observation and for the action
# mask. A seat keeps what `observe` wrote, but not pictures, which are drawn whenever they are
# wanted. The size of an output includes the watched fields.
CODE, FIRST_WORD, KEPT_BYTES, OUTPUT_BYTES, BLANK = range(5)

# The fields of a row of `watched`, which stands for neighbouring items of `fields`, or for zeros.
FIRST_FIELD, FIELD_COUNT = range(2)
NO_FIELD = -1

# Whose observations are written to the outputs.
NO_WORLDS, ALL_WORLDS, ORDERED_WORLDS = range(3)

# The fields of a row of `needs`: what a world had when it found too little room.
ENTITIES, CONTACTS, CHUNKS = range(3)


class Extent(NamedTuple):
    """The sizes of a batch."""

    worlds: int
    agents: int  # In each world.
    action_items: int
    seat_words: int
    outputs: int
    parameters: int
    counters: int

    @property
    def end_of_seats(self) -> int:
        return FIRST_SEAT + self.agents * self.seat_words

    @property
    def record_words(self) -> int:
        return self.end_of_seats + self.parameters + self.counters


def _worlds(room: Extent) -> int:
    return room.worlds


def _agents(room: Extent) -> int:
    return room.worlds * room.agents


class Orders(Table):
    """What is to be done to each world, and what came of it."""

    room: Extent

    # The worlds. See worlds.py.
    templates = Shared(np.int64)  # The address of each one's `Plan`.
    capacity = Scalar(fixed=True)  # The most chunks that a world can have.
    own_chunks = Scalar(fixed=True)  # The address of the first world's.
    own_claims = Scalar(fixed=True)  # And of their numbers.
    records = Column(np.int64, lambda room: room.worlds * room.record_words)
    record_words = Scalar(fixed=True)
    needs = Column(np.int64, _worlds, width=3)

    # What each world's next episode is to be.
    levels = Scalar(fixed=True)
    first_templates = Column(np.int64, _worlds)  # Of those, one for each level, of its settings.
    parameters = Column(np.int64, lambda room: room.worlds * room.parameters)
    # The seeds to choose from, unless there are none: a range, or else a sorted list.
    seed_count = Scalar(fixed=True)
    first_seed = Scalar(fixed=True)
    listed_seeds = Shared(np.int64)

    # Addresses of machine code, or zero.
    start = Scalar(fixed=True)
    act = Scalar(fixed=True)
    score = Scalar(fixed=True)
    outcome = Scalar(fixed=True)
    playing = Scalar(fixed=True)

    # The task. See agents.py.
    agents = Scalar(fixed=True)
    seat_words = Scalar(fixed=True)
    player_flags = Scalar(fixed=True)
    player_code = Scalar(fixed=True)
    lasting = Scalar(fixed=True)  # The one agent acts and observes even once it is despawned.
    respawns = Scalar(fixed=True)
    max_steps = Scalar(fixed=True)
    final_rewards = Small(np.int64, 3)  # A float64 for each outcome.
    action_items = Scalar(fixed=True)
    choices = Shared(np.int64)  # For each item, unless they are continuous.
    parts = Shared(np.int64, width=5)
    draws = Scalar(fixed=True)  # Some part is a picture.
    outputs = Column(np.int64, lambda room: room.outputs)  # The address of each part's array.

    steps = Scalar()  # How many times steps have been ordered.
    order = Column(np.uint8, _worlds)
    actions = Column(np.int64, lambda room: _agents(room) * room.action_items)
    rewards = Column(np.int32, _agents)  # Each is a float32.
    terminated = Column(np.uint8, _agents)
    truncated = Column(np.uint8, _agents)

    # Copies of the words of `records` that are read after each step. There, each would cost a
    # cache line, which another thread may hold.
    ended = Column(np.uint8, _worlds)
    seeds = Column(np.int64, _worlds)
    outcomes = Column(np.int64, _agents)


class Plan(Table):
    """Where things lie in the worlds of one template. It has no room of its own."""

    base = Scalar(fixed=True)  # The address of the template's chunks.
    always_claimed = Scalar(fixed=True)  # The number of chunks that every world has.
    player = Scalar(fixed=True)  # The one lasting agent, if `setup` has made it.
    parameters = Shared(np.int64)  # Their places in `fields`.
    counters = Shared(np.int64)
    pictures = Shared(np.int64)  # For each part the address of its `Picture`, or zero.

    # The fields that `observe_all` watches.
    watched = Shared(np.int64, width=2)  # Runs of them, in the observation's order.
    unwatched = Shared(np.int64, width=2)  # A word of `members`, and its bits that are not watched.


plan_at = finder_of(Plan)


@inline_kernel
def record_of(orders: Orders, world: int) -> int:
    return world * orders.record_words


@inline_kernel
def seat_of(orders: Orders, world: int, agent: int) -> int:
    """Return the first word of an agent's seat. One past the last agent gives the parameters."""
    return record_of(orders, world) + FIRST_SEAT + agent * orders.seat_words


@inline_kernel
def address_of_word(orders: Orders, word: int) -> int:
    return address_of_column(orders.records) + 8 * word


@inline_kernel
def plan_of(orders: Orders, world: int) -> Plan:
    return plan_at(orders.templates[orders.records[record_of(orders, world) + TEMPLATE]])
