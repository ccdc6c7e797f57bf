"""Many worlds of one game, advanced in one compiled call."""

import copy
import functools
import operator
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecs._batch import saves
from ecs._batch.episodes import Beginning, Episodes, restrict_seeds
from ecs._batch.history import History, flattened, trail_from, write_replay
from ecs._batch.interface import Interface
from ecs._batch.orders import (
    ADOPT,
    ALL_WORLDS,
    DONE,
    ENDED,
    NO_WORLDS,
    ORDERED_WORLDS,
    OUTCOME,
    RESET,
    RESTART,
    RUN,
    SCORE,
    SEED,
    STEPS,
    STREAM,
    TERMINATED,
)
from ecs._batch.results import Results
from ecs._batch.saves import SavedWorlds
from ecs._batch.step import order_steps
from ecs._batch.step_code import StepCode
from ecs._batch.threads import Workers
from ecs._core.game import Game, levels_and_game, name_of_game
from ecs._core.locking import locked
from ecs._core.snapshot import Snapshot
from ecs._core.spaces import Observations
from ecs._core.task import Task
from ecs._core.world import World
from ecs._data.errors import BufferFullError, SnapshotError
from ecs._data.limits import INT64_MAX, MAX_DURATION, MAX_ENTITIES, within
from ecs._data.schema import State
from ecs._tick.random import short_seed
from loaders import Level

_MAX_WORLDS = 1 << 24
# `run` returns to Python this often, to hear Ctrl-C. All worlds must stop at one tick, so a slice
# cannot be cut short when ticks suddenly get slow; it is kept to few ticks instead.
_SLICE_SECONDS, _MOST_TICKS_A_SLICE = 0.03, 128
_PICKLE_VERSION = 1

_Source = str | PathLike[str] | Level
_Loadable = SavedWorlds | World | Snapshot


class Step(NamedTuple):
    """What a step gave, with a row or an item for each world, and in it for each of `agents`."""

    observations: Any
    rewards: NDArray[np.float32]
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]


class Batch:
    """`count` worlds that start as `ecs.load` would with the seeds `seed`, `seed + 1`...

    `source` may be a list of levels, of which an episode plays the one at its seed modulo their
    number. `seeds` restricts episodes to a range or a list of seeds. A value of `settings` may be a
    row, with an item for each world. `agents` and `observation` replace the task's.
    `keep_episodes` keeps the actions, for `write_replay`. `specialise` says when the step is
    compiled for this game and level: at once if true, never if false, and else in a long run.
    """

    def __init__(
        self,
        source: _Source | Sequence[_Source],
        count: int,
        *,
        seed: int = 0,
        threads: int = 1,
        game: Game | str | None = None,
        autopilot: bool = False,
        settings: Mapping[str, ArrayLike] | None = None,
        ticks_per_step: int | None = None,
        max_steps: int | None = None,
        spare: int | None = None,
        seeds: Sequence[int] | None = None,
        agents: int | Literal["all"] | None = None,
        observation: Observations | Literal["pixels"] | None = None,
        keep_episodes: bool = False,
        specialise: bool | None = None,
        **options: Any,
    ) -> None:
        levels, rules = levels_and_game(source, game, options)
        count, first_seed = within("count", count, 1, _MAX_WORLDS), operator.index(seed)
        self._workers = Workers(within("threads", threads, 1, _MAX_WORLDS), count)
        most_steps = within("max_steps", _or(max_steps, INT64_MAX), 1, INT64_MAX)
        usual_ticks = rules.task.ticks if rules.task else 1
        self._ticks = within("ticks_per_step", _or(ticks_per_step, usual_ticks), 1, MAX_DURATION)
        self._episodes = episodes = Episodes(
            levels,
            rules,
            Interface(rules, observation),
            count,
            autopilot=autopilot,
            settings=settings or {},
            spare=None if spare is None else within("spare", spare, 1, MAX_ENTITIES),
            agents=agents,
            roomy=bool(specialise),
        )
        self._worlds, self._orders = episodes.worlds, episodes.worlds.orders
        self._orders.max_steps, self._results = most_steps, Results(episodes)
        if seeds is not None:
            restrict_seeds(self._orders, seeds)
        self._options = {
            "threads": threads,
            "autopilot": autopilot,
            "settings": episodes.wanted,
            "ticks_per_step": self._ticks,
            "max_steps": max_steps,
            "spare": spare,
            "seeds": copy.copy(seeds),
            "agents": episodes.agents,
            "observation": observation,
            "keep_episodes": keep_episodes,
            "specialise": specialise,
        }
        self._source = saves.source_of(episodes, bool(keep_episodes))
        self._order, self._lock = self._orders.array("order"), threading.RLock()
        self._actions = self._orders.array("actions").reshape(self._results.action_shape)
        self._unfinished: list[State] = []
        self._failed = False
        # Ctrl-C can come between any two lines. So whatever is begun is first noted here, and is
        # finished when the batch is next used: a change that can be made twice, then the orders.
        self._change: Callable[[], None] | None = None
        self._ordered_ticks: int | None = None
        self._history: History | None = None
        self._code = StepCode(self._worlds, specialise)
        self.reset([first_seed + world for world in range(count)])
        if specialise:
            self._code.specialise()
        self._history = History([None] * count, [None] * count) if keep_episodes else None

    def __len__(self) -> int:
        return len(self._order)

    def __repr__(self) -> str:
        return f"<Batch of {len(self)} worlds>"

    # ---- Facts

    @property
    def task(self) -> Task | None:
        """The game's task, which defines the actions and observations."""
        return self._episodes.rules.task

    @property
    def levels(self) -> tuple[Level, ...]:
        """The levels that its episodes are drawn from."""
        return tuple(self._episodes.levels)

    @property
    def agents(self) -> int | None:
        """The number of agents in a world, or None if there is one and no axis for them."""
        return self._episodes.agents

    @property
    def observation_bounds(self) -> Any:
        """The least and the greatest observation of one agent, or a dictionary of such pairs."""
        return self._results.bounds()

    @property
    def ticks_per_step(self) -> int:
        """The number of ticks that follow each action."""
        return self._ticks

    @property
    @locked
    def observations(self) -> Any:
        """A copy of the latest observations."""
        self._check_usable() if self._orders.draws else self._catch_up()
        observations = self._results.new_observations()
        self._carry_out(ALL_WORLDS)
        return observations

    @property
    @locked
    def info(self) -> dict[str, NDArray[Any]]:
        """Each agent's `outcome`, its world's `seed`, and the task's counters.

        Where they apply, it also has `level`, `playing` and `action_mask`.
        """
        self._catch_up()
        return self._results.info()

    @property
    def seeds(self) -> NDArray[np.int64]:
        """The seed with which `ecs.load` gives each world's present episode, or -1 if unknown."""
        return self._column(SEED)

    @property
    def scores(self) -> NDArray[np.int64]:
        """Each world's score."""
        return self._column(SCORE)

    @property
    def steps(self) -> NDArray[np.int64]:
        """The number of steps in each world's present episode."""
        return self._column(STEPS)

    @property
    def outcomes(self) -> NDArray[np.uint8]:
        """Each world's `Outcome`, as a number."""
        return self._column(OUTCOME).astype(np.uint8)

    @property
    @locked
    def settings(self) -> dict[str, NDArray[np.int64]]:
        """The settings of each world's present episode."""
        self._catch_up()
        return self._results.settings()

    @property
    @locked
    def handles(self) -> NDArray[np.int64]:
        """The entity of each agent, or the last that it had."""
        self._catch_up()
        return self._results.handles()

    @locked
    def world(self, index: int) -> World:
        """Return an independent copy of one world."""
        self._check_usable()
        return self._worlds.copy_of(range(len(self))[index])

    # ---- Playing

    @locked
    def reset(
        self,
        seeds: ArrayLike | Sequence[int | None] | None = None,
        mask: ArrayLike | None = None,
        *,
        out: Any = None,
    ) -> Any:
        """Start new episodes, in all worlds or where `mask` is true; return all observations.

        `seeds` has one for every world. A world with None takes a seed made from its last one.
        If the latest observations are given as `out`, only those of the new episodes are written.
        """
        chosen = self._mask(mask)
        given = {} if seeds is None else self._given_seeds(seeds, chosen)
        # With all worlds reset, what an error or an endless loop has left undone does not matter.
        self._finish_change() if chosen.all() else self._check_usable()
        observations = self._results.new_observations() if out is None else self._results.reuse(out)
        order = chosen * RESTART
        order[list(given)] = RESET
        self._begin(functools.partial(self._give_resets, order, given, self._history), 0)
        self._carry_out(ALL_WORLDS if out is None else ORDERED_WORLDS)
        return observations

    @locked
    def step(self, actions: ArrayLike, *, restart: bool = False) -> Step:
        """Give each agent its action, and advance each world by a step unless its episode is over.

        With `restart`, a world whose episode ended in the step before is reset instead.
        """
        if not self._orders.agents:
            raise TypeError("the game has no task, so it takes no actions; give it an ecs.Task")
        self._check_usable()
        interface, results = self._episodes.interface, self._results
        self._actions[:] = integers = interface.integers_for(actions, results.rows)
        self._begin(
            self._history and functools.partial(self._note_orders, self._history), self._ticks
        )
        if not order_steps(self._orders, bool(restart)):
            raise interface.refusal_of(integers)
        observations = results.new_observations()
        self._carry_out(ALL_WORLDS)
        return Step(observations, *results.rewards_and_ends())

    @locked
    def run(self, ticks: int) -> None:
        """Advance every world by `ticks` without an action, or until its episode ends.

        On Ctrl-C, all worlds are left at the end of the same number of whole ticks.
        """
        self._check_usable()
        left, length = within("ticks", ticks, 0, INT64_MAX // 2), 1
        while left and not (self._worlds.records[:, ENDED] & TERMINATED).all():
            started, length = time.perf_counter(), min(length, left, _MOST_TICKS_A_SLICE)
            self._begin(
                self._history and functools.partial(self._note_orders, self._history), length
            )
            self._order[:] = RUN
            self._carry_out()
            left -= length
            seconds = max(time.perf_counter() - started, _SLICE_SECONDS / 8)
            length = int(length * _SLICE_SECONDS / seconds) + 1

    @locked
    def set_settings(
        self, settings: Mapping[str, ArrayLike], mask: ArrayLike | None = None
    ) -> None:
        """Choose settings for the next episodes, of all worlds or where `mask` is true."""
        self._catch_up()
        wanted = self._episodes.changed(settings, self._mask(mask))
        self._make(functools.partial(self._episodes.choose, wanted))

    # ---- Branching

    @locked
    def save(self, worlds: ArrayLike | None = None) -> SavedWorlds:
        """Return copies of the worlds with these indices, or of all."""
        self._check_usable()
        rows = self._rows().picked(saves.indices_in("worlds", worlds, len(self)))
        return SavedWorlds._of(rows, self._source.game, self._source)

    @locked
    def load(self, saved: _Loadable | Sequence[_Loadable], worlds: ArrayLike | None = None) -> None:
        """Replace the worlds with these indices, or all. One saved world may serve them all.

        The save may be from any batch of the same game and level. A `World` or a `Snapshot` is
        taken too, more slowly. Raises `SnapshotError`, and then changes nothing.
        """
        self._check_usable()
        targets = self._targets("worlds", worlds)
        self._put(saves.loads_of(saved, targets, self._episodes, self._source))

    @locked
    def copy(self, sources: ArrayLike, targets: ArrayLike) -> None:
        """Make each target as its source was before the call. A source may repeat, or serve all."""
        self._check_usable()
        chosen, places = (
            saves.indices_in("sources", sources, len(self)),
            self._targets("targets", targets),
        )
        if len(chosen) not in (1, len(places)):
            raise ValueError(f"there are {len(chosen)} sources for {len(places)} targets")
        self._put([saves.Load(self._rows().picked(chosen), places, True)])

    @locked
    def write_replay(
        self, path: str | PathLike[str], world: int, *, previous: bool = False
    ) -> None:
        """Write a world's present episode, or else the one before its latest reset, as a replay."""
        self._check_usable()
        index = range(len(self))[world]
        if self._history is None:
            raise RuntimeError("the actions were not kept; make the batch with keep_episodes=True")
        present = self._episodes.beginning_of(index), self._history.present[index]
        if not (episode := self._history.previous[index] if previous else present):
            raise ValueError(f"world {index} has had no episode before this one")
        played = write_replay(path, self._episodes, *episode)
        if not previous and played.digest() != self.world(index).digest():
            raise RuntimeError(
                f"{path}: the task's act or the game's start did otherwise in Python"
            )

    def _rows(self) -> saves.Rows:
        return saves.rows_of(self._worlds, self._history and self._history.present)

    def _targets(self, name: str, chosen: ArrayLike | None) -> NDArray[np.int64]:
        targets = saves.indices_in(name, chosen, len(self))
        if len(targets) > 1 and (counts := np.bincount(targets)).max() > 1:
            raise ValueError(f"{name} has {counts.argmax()} more than once")
        return targets

    def _put(self, loads: list[saves.Load]) -> None:
        def change() -> None:
            for rows, targets, observed in loads:
                saves.put(rows, self._rows(), targets)
                self._results.follow(targets, rows.records)
                if not observed:
                    self._ordered_ticks, self._order[targets] = 0, ADOPT

        self._make(change)
        self._catch_up()

    # ---- Pickling

    @locked
    def __getstate__(self) -> dict[str, Any]:
        saved, rules = self.save(), self._episodes.rules
        previous = self._history.previous if self._history else []
        return {
            "version": _PICKLE_VERSION,
            "levels": self.levels,
            "game": name_of_game(rules) or rules,
            "options": self._options,
            "settings": self._episodes.wanted,
            "worlds": saved,
            "previous": [each and (*each[0], flattened(each[1])) for each in previous],
            "attributes": {
                name: each for name, each in vars(self).items() if name not in _INTERNALS
            },
        }

    def __setstate__(self, pickled: dict[str, Any]) -> None:
        if pickled["version"] > _PICKLE_VERSION:
            raise SnapshotError("the batch was pickled by a later release; upgrade Centitick")
        levels, saved = pickled["levels"], pickled["worlds"]
        Batch.__init__(self, levels, len(saved), game=pickled["game"], **pickled["options"])
        self.set_settings(pickled["settings"])
        self.load(saved)
        for world, each in enumerate(pickled["previous"]):
            assert self._history
            self._history.previous[world] = each and (Beginning(*each[:3]), trail_from(each[3]))
        vars(self).update(pickled["attributes"])

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        # Levels and games never change, so a copy shares them.
        twin = memo[id(self)] = object.__new__(type(self))
        state = self.__getstate__()
        twin.__setstate__(state | {"attributes": copy.deepcopy(state["attributes"], memo)})
        return twin

    # ---- Arguments

    def _mask(self, mask: ArrayLike | None) -> NDArray[np.bool_]:
        return np.ones(len(self), bool) if mask is None else self._row("mask", mask, "b")

    def _given_seeds(self, seeds: object, chosen: NDArray[np.bool_]) -> dict[int, int]:
        row = self._row("seeds", np.array(seeds, object), "O")
        worlds = np.flatnonzero(chosen).tolist()
        return {world: short_seed(row[world]) for world in worlds if row[world] is not None}

    def _row(self, name: str, values: ArrayLike, kinds: str) -> NDArray[Any]:
        row = np.asarray(values)
        if row.shape != (len(self),) or row.dtype.kind not in kinds:
            wanted = f"{len(self)} {'booleans' if kinds == 'b' else 'integers'}"
            raise ValueError(
                f"{name} must be a row of {wanted}, not {row.dtype} of shape {row.shape}"
            )
        return row

    # ---- Carrying out

    @locked
    def _column(self, word: int) -> NDArray[np.int64]:
        self._catch_up()
        return self._worlds.records[:, word].copy()

    def _begin(self, change: Callable[[], None] | None, ticks: int) -> None:
        self._change, self._ordered_ticks = change, ticks

    def _make(self, change: Callable[[], None]) -> None:
        self._change = change
        self._finish_change()

    def _finish_change(self) -> None:
        self._worlds.finish_growing()
        if self._change:
            self._change()
            self._change = None

    def _catch_up(self) -> None:
        """A world that Ctrl-C has kept from its step still has its order, and takes it now."""
        self._finish_change()
        if self._ordered_ticks is not None:
            self._carry_out()

    def _check_usable(self) -> None:
        self._catch_up()
        if self._failed:
            raise RuntimeError("an error has left the batch's worlds unfinished; reset all of them")

    def _give_resets(
        self, order: NDArray[Any], seeds: dict[int, int], history: History | None
    ) -> None:
        self._order[:], self._failed = order, False
        self._worlds.records[list(seeds), STREAM] = list(seeds.values())
        if history:
            self._note_orders(history)

    def _note_orders(self, history: History) -> None:
        self._history = history.after_orders(self._episodes, self._ordered_ticks or 0)

    def _work(self, ticks: int, whose: int, first: int, end: int) -> bool:
        workspaces = self._worlds.take_workspaces()
        try:
            done = self._code.carry_out(workspaces, ticks, whose, first, end)
        except BaseException as error:
            template, state = workspaces.take_unfinished()
            if not (isinstance(error, Exception) and self._worlds.can_relieve(template, state)):
                self._unfinished.append(state)
                raise
            done = False
        self._worlds.give_back(workspaces)
        return done

    def _carry_out(self, whose: int = NO_WORLDS) -> None:
        self._finish_change()
        self._code.specialise_if_due()
        try:
            while not self._workers.run(self._work, self._ordered_ticks or 0, whose):
                self._worlds.grow()
        except BufferFullError:
            spare = min(state.spare for state in self._unfinished) - 1
            overflow = OverflowError(
                f"one tick needed room for more than {spare:,} new entities or contacts, or "
                "for too many events; make the batch with a greater spare="
            )
            self._note_failure(overflow)
            raise overflow from None
        except BaseException as error:
            self._note_failure(error)
            raise
        self._ordered_ticks = None

    def _note_failure(self, error: BaseException) -> None:
        if isinstance(error, Exception) and self._order.any():
            self._failed, self._order[:], self._ordered_ticks = True, DONE, None
        unfinished, self._unfinished = self._unfinished, []
        # A thread that was only told to stop has no failure of its own.
        blamed = [state for state in unfinished if state.failure > 0] or unfinished
        if not blamed:
            return
        state = min(blamed, key=operator.attrgetter("batch_world"))
        if state.in_systems:
            template = self._worlds.layout_of(state.batch_world).template
            error.add_note(template.world._runner.describe_failure(state))
        for code in self._episodes.interface.codes:
            if code.address == state.failed_code:
                name = code.functions[0].__name__
                error.add_note(code.failure(state.failure, f"in {name} at tick {state.tick}"))
        seed = self._worlds.records[state.batch_world, SEED]
        error.add_note(f"in world {state.batch_world}, whose seed is {seed}")


_INTERNALS = frozenset(
    "_actions _change _code _episodes _failed _history _lock _options _order _ordered_ticks "  # noqa: SIM905
    "_orders _results _source _ticks _unfinished _workers _worlds".split()
)


def _or(given: int | None, default: int) -> int:
    return default if given is None else given
