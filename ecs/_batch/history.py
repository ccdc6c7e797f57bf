"""What was done in each episode of a batch, and playing that again into a replay."""

import itertools
import pkgutil
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecs._batch.episodes import UNKNOWN_SEED, Beginning, Episodes
from ecs._batch.orders import (
    ENDED,
    FIRST_SEAT,
    HANDLE,
    OWN_OUTCOME,
    RESET,
    RUN,
    STEP,
    TERMINATED,
)
from ecs._core.game import set_up
from ecs._core.snapshot import Snapshot
from ecs._core.world import World
from ecs._data.records import Outcome


class Move(NamedTuple):
    """One step of some worlds. The arrays have a row for each world, and in it for each agent."""

    ticks: int
    actors: NDArray[np.int64]  # Their handles, or NO_ENTITY for those who did not act.
    actions: NDArray[np.int64]


# A trail is None at the start of an episode, or the snapshot that the world was loaded from, or
# else a tuple of the trail before, a `Move` and the world's row in it. So worlds that branch share
# their past, and Python frees what no world or save has any more.
Trail = Any


def flattened(trail: Trail) -> dict[str, Any]:
    """Return a trail as plain data."""
    moves = []
    while isinstance(trail, tuple):
        trail, (ticks, actors, actions), row = trail
        moves.append((ticks, actors[row].tolist(), actions[row].tolist()))
    return {"start": trail, "moves": moves[::-1]}


def trail_from(plain: dict[str, Any]) -> Trail:
    trail = plain["start"]
    for ticks, actors, actions in plain["moves"]:
        trail = trail, Move(ticks, np.array([actors], np.int64), np.array([actions], np.int64)), 0
    return trail


class History(NamedTuple):
    """Each world's present episode, and the one before it."""

    present: list[Trail]
    previous: list[tuple[Beginning, Trail] | None]

    def after_orders(self, episodes: Episodes, ticks: int) -> "History":
        """Return the history as it will be once the orders that have just been given are done."""
        orders, records = episodes.worlds.orders, episodes.worlds.records
        order, extent = orders.array("order"), orders.room
        seats = records[:, FIRST_SEAT : extent.end_of_seats]
        seats = seats.reshape(len(order), extent.agents, extent.seat_words)
        acting = (seats[:, :, OWN_OUTCOME] == Outcome.RUNNING) & (order == STEP)[:, None]
        shape = len(order), extent.agents, *episodes.interface.action_shape
        move = Move(
            ticks, seats[:, :, HANDLE] * acting, orders.array("actions").reshape(shape).copy()
        )
        present = list(zip(self.present, itertools.repeat(move), range(len(order)), strict=False))
        history = History(present, self.previous.copy())
        moving = ((order == STEP) | (order == RUN)) & (records[:, ENDED] & TERMINATED == 0)
        for world in np.flatnonzero(~moving).tolist():
            history.present[world] = self.present[world] if order[world] < RESET else None
            if order[world] >= RESET:
                history.previous[world] = episodes.beginning_of(world), self.present[world]
        return history


def _begin(episodes: Episodes, beginning: Beginning, start: Snapshot | None) -> World:
    level, rules = episodes.levels[beginning.level], episodes.rules
    world = set_up(level, rules, beginning.seed, episodes.autopilot, beginning.settings)
    if start:
        world.restore(start)
    elif rules.start:
        rules.start(world)
    return world


def write_replay(
    path: str | PathLike[str], episodes: Episodes, beginning: Beginning, trail: Trail
) -> World:
    """Play an episode again with the task's functions as plain Python; return its last state."""
    plain, task, lasting = flattened(trail), episodes.rules.task, episodes.worlds.orders.lasting
    world = _begin(episodes, beginning, plain["start"])
    seed = None if beginning.seed == UNKNOWN_SEED else beginning.seed
    # Looked up only now, since replays stand on the core.
    record = pkgutil.resolve_name("ecs.replay:Recorder")
    with record(
        world, path, game=episodes.rules, seed=seed, settings=beginning.settings
    ) as recorder:
        for ticks, actors, actions in plain["moves"]:
            for agent, action in zip(actors, actions, strict=True):
                if task and agent and (lasting or world.alive(agent)):
                    task.act(recorder, agent, np.array(action) if np.ndim(action) else action)
            recorder.run(ticks)
    return world
