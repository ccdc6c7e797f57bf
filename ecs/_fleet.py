"""The columns of a batch: an item for each world, and where to find the worlds and their code."""

import numpy as np

from ecs._table import Column, Scalar, Shared, Table

# Values of `orders`. Each becomes DONE once it has been carried out.
DONE, STEP, RUN, RESUME, RESET, RESTART = range(6)

# The fields of a stretch of a block that a reset copies, if the world has used that feature.
OFFSET, FIXED_BYTES, SLOT_BYTES, FEATURE = range(4)

# The fields of a row of `watched`: a place in `fields`, and where an observation shows it.
SLOT, PLANE, ITEM = range(3)


def _worlds(count: int) -> int:
    return count


class Fleet(Table):
    """Its room is the number of worlds."""

    # The worlds' blocks, and the block that a reset copies from.
    first_block = Scalar()
    stride = Scalar()
    template = Scalar()
    coasters_listed = Scalar()  # The template's `coasters` hold for a world that is reset.
    stretches = Shared(np.int64, width=4)
    quiet_lines = Shared(np.int64)  # Offsets in a block that most steps read.
    busy_lines = Shared(np.int64)  # Those that a whole tick adds.
    reset_lines = Shared(np.int64)  # Those that a reset adds.

    # Addresses of machine code, or zero.
    run = Scalar()
    start = Scalar()
    act = Scalar()
    observe = Scalar()

    player = Scalar()
    max_steps = Scalar()
    observations = Scalar()  # The address of the first row.
    observation_size = Scalar()
    watched = Shared(np.int64, width=3)  # In slot order.
    watched_before = Shared(np.int64)  # By slot, how many of those rows are of earlier slots.
    final_rewards = Column(np.int64, lambda count: 3)  # By outcome.

    orders = Column(np.uint8, _worlds)
    actions = Column(np.int64, _worlds)
    seeds = Column(np.int64, _worlds)
    steps = Column(np.int64, _worlds)
    last_ticks = Column(np.int64, _worlds)
    scores = Column(np.int64, _worlds)  # As of the latest reward.
    rewards = Column(np.int64, _worlds)
    outcomes = Column(np.uint8, _worlds)
    truncated = Column(np.uint8, _worlds)
