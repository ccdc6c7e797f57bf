"""What a batch's episodes are made of: its levels, each world's settings, and a set of seeds."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecs._batch.interface import Interface
from ecs._batch.orders import SEED, TEMPLATE, Extent, Orders
from ecs._batch.template import Layout, Template
from ecs._batch.worlds import Worlds
from ecs._core.game import Game, check_setting_names, parameters_of
from ecs._core.task import bounds_of
from ecs._data.limits import INT64_MAX, MAX_ENTITIES, within
from ecs._tick.random import short_seed
from loaders import Level

Rows = dict[str, NDArray[np.int64]]

# A template takes some milliseconds to make, and some hundred kilobytes.
_MOST_TEMPLATES = 1 << 14
_MOST_LISTED_SEEDS = 1 << 24
_MOST_AGENTS = 1 << 16

# The seed of a world that was loaded from a snapshot.
UNKNOWN_SEED = -1


class Beginning(NamedTuple):
    """What `ecs.load` needs to begin an episode again."""

    level: int
    seed: int
    settings: dict[str, int]


def beginning_of(
    record: NDArray[np.int64], layouts: Sequence[Layout], extent: Extent, rules: Game
) -> Beginning:
    template, words = layouts[record[TEMPLATE]].template, record[extent.end_of_seats :].tolist()
    parameters = zip(parameters_of(rules).items(), words, strict=False)
    settings = {name: word ^ member.toggled for (name, member), word in parameters}
    return Beginning(template.level_number, int(record[SEED]), {**template.settings, **settings})


def restrict_seeds(orders: Orders, seeds: Sequence[int]) -> None:
    if not isinstance(seeds, Sequence | np.ndarray | set | frozenset) or isinstance(seeds, str):
        raise TypeError(f"seeds must be a range or a list of integers, not {seeds!r:.60}")
    if isinstance(seeds, range) and seeds.step == 1 and 0 <= seeds.start < seeds.stop <= INT64_MAX:
        orders.first_seed, orders.seed_count = seeds.start, len(seeds)
        return
    within("the number of seeds", len(seeds), 1, _MOST_LISTED_SEEDS)
    listed = np.unique(np.array([*map(short_seed, seeds)], np.int64))
    orders.share({"listed_seeds": listed})
    orders.seed_count = len(listed)


class Episodes:
    """Makes the templates, and then the tables and the memory that suit them.

    Settings that `setup` takes need a template for each level. A game's parameters need none.
    """

    def __init__(
        self,
        levels: Sequence[Level],
        rules: Game,
        interface: Interface,
        count: int,
        *,
        autopilot: bool,
        settings: Mapping[str, Any],
        spare: int | None,
        agents: int | str | None,
        roomy: bool,
    ) -> None:
        self.levels, self.rules, self.interface, self.autopilot = (
            levels,
            rules,
            interface,
            autopilot,
        )
        self._count, self._spare, self._parameters = count, spare, parameters_of(rules)
        self._for_setup = [name for name in rules.settings if name not in self._parameters]
        self._first_templates: dict[tuple[int, ...], int] = {}
        self.wanted = self._rows({**rules.settings, **settings})
        """The settings of each world's next episode."""
        choices, _ = self._distinct(self.wanted)
        self._originals = templates = self._make_templates(choices)
        self.agents = self._count_agents(agents)
        """The length of the agent axis, or None if there is none."""
        counts = np.array([[*map(len, each.watched_slots)] for each in templates], int).max(axis=0)
        self.worlds = Worlds(self._make_orders(counts.tolist()), counts.tolist())
        self._add(choices, templates, roomy and len(templates) == 1)
        self.choose(self.wanted)

    def _count_agents(self, agents: int | str | None) -> int | None:
        if not (task := self.rules.task):
            if agents is not None:
                raise TypeError("the game has no task, so it has no agents; give it an ecs.Task")
            return None

        def players(template: Template, enough: int) -> int:
            found = len(template.world.query(task.player))
            return found if found >= enough else len(template.started.query(task.player))

        agents, name = task.agents if agents is None else agents, task.player.__name__
        if isinstance(agents, str) and agents == "all":
            agents = task.agents or max(1, *(players(each, INT64_MAX) for each in self._originals))
        if agents is None:
            if not task.respawns and not all(players(each, 1) for each in self._originals):
                raise ValueError(f"the level has no {name} for an agent to play")
            return None
        wanted = within("agents", agents, 1, _MOST_AGENTS)  # type: ignore[arg-type]
        most = max(players(each, wanted) for each in self._originals)
        if most < wanted and not task.respawns:
            raise ValueError(f"the level has {most} of {name}, too few for agents={wanted}")
        return wanted

    def _make_orders(self, watched_counts: list[int]) -> Orders:
        interface, task = self.interface, self.rules.task
        extent = Extent(
            worlds=self._count,
            agents=(self.agents or 1) if task else 0,
            action_items=int(np.prod(interface.action_shape)),
            seat_words=interface.seat_words,
            outputs=len(interface.outputs),
            parameters=len(self._parameters),
            counters=len(interface.counters),
        )
        orders = Orders(extent)
        for name in ("agents", "action_items", "seat_words", "record_words"):
            setattr(orders, name, getattr(extent, name))
        orders.levels = len(self.levels)
        orders.lasting = self.agents is None and not (task and task.respawns)
        watched = zip(interface.watched, watched_counts, strict=True)
        self.watched_items = sum(len(each._fields) * count for each, count in watched)
        interface.describe(orders, self.watched_items)
        return orders

    # ---- Settings

    def _rows(self, settings: Mapping[str, Any]) -> Rows:
        check_setting_names(self.rules, settings)
        rows = {}
        for name, value in settings.items():
            row = np.asarray(value)
            if row.dtype.kind not in "iub" or (row.dtype.kind == "u" and (row > INT64_MAX).any()):
                raise TypeError(f"the setting {name} must be an integer, not {value!r:.60}")
            if row.shape not in ((), (self._count,)):
                wanted = f"one integer or a row of {self._count}"
                raise ValueError(f"the setting {name} must be {wanted}, not of shape {row.shape}")
            if name in self._parameters:
                self._parameters[name].field.check(row.reshape(-1))
            rows[name] = np.broadcast_to(row, self._count).astype(np.int64)
        return rows

    def _distinct(self, rows: Rows) -> tuple[list[tuple[int, ...]], NDArray[Any]]:
        """Return each choice of the settings that `setup` takes, and which each world has."""
        table = np.array([np.zeros(self._count, int), *(rows[name] for name in self._for_setup)])
        if (table == table[:, :1]).all():
            return [tuple(table[1:, 0].tolist())], table[0]
        choices, chosen = np.unique(table[1:].T, axis=0, return_inverse=True)
        return [*map(tuple, choices.tolist())], chosen

    def _make_templates(self, choices: list[tuple[int, ...]]) -> list[Template]:
        if (len(self._first_templates) + len(choices)) * len(self.levels) > _MOST_TEMPLATES:
            raise OverflowError(
                f"a batch has at most {_MOST_TEMPLATES:,} pairs of a level and a choice of the "
                "settings that setup takes; make those that vary the game's parameters"
            )
        shared = self.rules, self.interface, self.autopilot, self._spare
        return [
            Template(level, number, dict(zip(self._for_setup, choice, strict=True)), *shared)
            for choice in choices
            for number, level in enumerate(self.levels)
        ]

    def _add(self, choices: list[tuple[int, ...]], templates: list[Template], roomy: bool) -> None:
        first = len(self.worlds.layouts)
        self.worlds.add(templates, roomy)
        places = range(first, first + len(templates), len(self.levels))
        self._first_templates |= dict(zip(choices, places, strict=True))

    def _provide(self, choices: list[tuple[int, ...]]) -> list[int]:
        """Return the number of each choice's first template."""
        if new := [each for each in choices if each not in self._first_templates]:
            templates = self._make_templates(new)
            for template in templates:
                self._check_fit(template)
            self._add(new, templates, roomy=False)
        return [self._first_templates[each] for each in choices]

    def _check_fit(self, template: Template) -> None:
        """The observation's space was settled when the batch was made."""
        counts = zip(template.watched_slots, self.worlds.watched_counts, strict=True)
        fits = all(len(slots) <= count for slots, count in counts)
        if fits and self.interface.is_row and self.rules.task:
            (low, high), own = self.row_bounds(), self._row_bounds_of(template)
            fits = bool(((low <= own[:, 0]) & (own[:, 1] <= high)).all())
        if not fits:
            raise ValueError(
                f"with the settings {template.settings}, observations would pass the batch's size "
                "or bounds; give one world those settings when the batch is made"
            )

    def template_for(self, level: int, settings: Mapping[str, int]) -> int:
        check_setting_names(self.rules, settings)
        chosen = {**self.rules.settings, **settings}
        return self._provide([tuple(chosen[name] for name in self._for_setup)])[0] + level

    def words_for(self, settings: Mapping[str, Any]) -> list[Any]:
        """Return the parameters as a resource stores them."""
        chosen = {**self.rules.settings, **settings}
        return [chosen[name] ^ member.toggled for name, member in self._parameters.items()]

    def changed(self, settings: Mapping[str, Any], chosen: NDArray[np.bool_]) -> Rows:
        """Return `wanted` with new settings for some worlds, having made all that those need."""
        rows = self._rows(settings)
        wanted = {n: np.where(chosen, rows.get(n, old), old) for n, old in self.wanted.items()}
        self._provide(self._distinct(wanted)[0])
        return wanted

    def choose(self, wanted: Rows) -> None:
        orders, (choices, chosen) = self.worlds.orders, self._distinct(wanted)
        orders.array("first_templates")[:] = np.take(self._provide(choices), chosen)
        orders.array("parameters")[:] = np.transpose(self.words_for(wanted)).ravel()
        self.wanted = wanted

    def beginning_of(self, world: int) -> Beginning:
        worlds = self.worlds
        return beginning_of(worlds.records[world], worlds.layouts, worlds.orders.room, self.rules)

    # ---- Bounds

    def row_bounds(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Return bounds that hold for all the levels and the settings that the batch began with."""
        if not self.rules.task:
            return np.zeros(0, np.float32), np.zeros(0, np.float32)
        pairs = np.array([self._row_bounds_of(each) for each in self._originals])
        return pairs[:, :, 0].min(axis=0), pairs[:, :, 1].max(axis=0)

    def _row_bounds_of(self, template: Template) -> NDArray[np.float32]:
        """Where a level has fewer entities to watch than another, its items are zeros."""
        assert self.rules.task
        task, counts = self.rules.task, [*map(len, template.watched_slots)]
        pairs, end = (
            bounds_of(task, template.world, counts),
            within("size", task.size, 0, MAX_ENTITIES),
        )
        parts = [pairs[:end]]
        for each, own, most in zip(
            task.observe_all, counts, self.worlds.watched_counts, strict=True
        ):
            start, end = end, end + own * len(each._fields)
            parts += [pairs[start:end], np.zeros(((most - own) * len(each._fields), 2), np.float32)]
        return np.concatenate(parts)
