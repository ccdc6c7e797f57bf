"""The memory of a batch's worlds: equal blocks side by side, laid out like one template."""

import numpy as np

from ecs._fetching import fetched_lines
from ecs._fleet import Fleet
from ecs._jit.cache import INTERPRETED
from ecs._jit.memory import INTERPRETED_STATES
from ecs._limits import MAX_ENTITIES
from ecs._state import MAX_COASTING_SLOTS, VELOCITY, State
from ecs._store import copy_saved
from ecs._stretches import stretches_of
from ecs._table import CACHE_LINE, aligned_zeros
from ecs._world import World
from ecs.systems.free_boxes import find_free_box, list_coasters
from ecs.systems.handles import slot_of

# A tick may raise this many events for each entity that it may spawn.
_EVENTS_PER_SPARE = 4


def _find_free_boxes(template: State) -> int:
    """Fill `coasters` once for all episodes; return whether the world is small enough for that."""
    template.coaster_count = template.coasters_listed = 0
    if template.used <= MAX_COASTING_SLOTS:
        list_coasters(template)
    for row in range(template.coaster_count):
        find_free_box(template, row)
    # Left unset, since grown worlds are laid over copies of this block.
    listed, template.coasters_listed = template.coasters_listed, 0
    return listed


def _mark_wear(template: State) -> None:
    """Have every reset copy the movers, and the first one everything."""
    movers = np.flatnonzero(template.array("flags") & VELOCITY).tolist()
    template.first_worn = min(movers, default=template.used)
    template.end_of_worn = max(movers, default=-1) + 1
    template.first_edit, template.end_of_edits = 0, template.room.slots


class Arena:
    """Every world has room for `spare` more entities and sensor contacts than it holds."""

    def __init__(self, template: World, fleet: Fleet, spare: int) -> None:
        self._template, self._fleet, self._spare = template, fleet, spare
        room = template._state.room
        self._lay_out(max(template._state.used + spare + 1, room.slots), room.contacts + spare)

    def _lay_out(self, slots: int, contacts: int) -> None:
        if slots > MAX_ENTITIES:
            raise OverflowError(f"a world and its spare hold at most {MAX_ENTITIES:,} entities")
        events = _EVENTS_PER_SPARE * self._spare
        self._template._store.resize(slots=slots, contacts=contacts, events=events)
        model, fleet = self._template._runner.prepared(), self._fleet
        # One more, since contact zero is never used.
        model.spare = self._spare + 1
        # An odd number of lines, so that the same column of each world falls in another set.
        stride = len(model.block) | CACHE_LINE
        self._model = model
        self._blocks = aligned_zeros(fleet.room * stride).reshape(fleet.room, stride)
        fleet.first_block, fleet.stride = self._blocks.ctypes.data, stride
        fleet.template = model.address
        fleet.coasters_listed = _find_free_boxes(model)
        _mark_wear(model)
        lines = fetched_lines(self._template._store, slot_of(fleet.player))
        fleet.share({"stretches": stretches_of(model), **lines})
        self.wipe()
        if INTERPRETED:
            self._states = [model, *map(self.state, range(fleet.room))]
            INTERPRETED_STATES.update({state.address: state for state in self._states})

    def wipe(self) -> None:
        """Make each world a copy of the template, with nothing that an unfinished tick has left."""
        self._blocks[:, : len(self._model.block)] = self._model.block

    def state(self, world: int) -> State:
        state: State = self._model.alike_in(self._blocks[world])
        return state

    def culprit(self) -> int:
        """Return the first world that raised an error."""
        unfinished: list[int] = np.flatnonzero(self._fleet.array("orders")).tolist()
        return next((world for world in unfinished if self.state(world).at_work), unfinished[0])

    def grow(self) -> None:
        """Give all worlds more of whatever some have too little of."""
        old = [self.state(world) for world in range(self._fleet.room)]
        entities = max(state.used - state.free_count for state in old)
        contacts = max(state.contacts_used for state in old)
        room, needed = self._model.room, np.array([entities, contacts]) * 3 // 2 + 2 * self._spare
        self._lay_out(*np.maximum([room.slots, room.contacts], needed).tolist())
        for world, state in enumerate(old):
            new = self.state(world)
            new.saved[:] = 0
            copy_saved(state, new)
