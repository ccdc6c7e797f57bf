"""The arrays that a batch hands out. Each is new, and has an axis for agents if the batch does."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecs._batch.episodes import Episodes
from ecs._batch.orders import ENDED, FIRST_SEAT, HANDLE, OWN_OUTCOME, PLAYING, SEED, TEMPLATE
from ecs._compile.memory import address_in
from ecs._core.game import parameters_of


class Results:
    def __init__(self, episodes: Episodes) -> None:
        self._episodes, interface = episodes, episodes.interface
        self._orders, self._records = episodes.worlds.orders, episodes.worlds.records
        extent, agents = self._orders.room, episodes.agents
        self.rows = (extent.worlds,) if agents is None else (extent.worlds, agents)
        """The shape of an array with an item for each agent."""
        self.action_shape = (*self.rows, *interface.action_shape) if extent.agents else (0,)
        self._forms = {
            name: ((*self.rows, *part.declared.shape), np.dtype(part.declared.dtype))
            for name, part in interface.outputs.items()
        }
        if interface.is_row:
            (*rows, size), dtype = self._forms[None]
            self._forms[None] = (*rows, size + episodes.watched_items), dtype
        if extent.agents:
            columns = {"rewards": np.float32, "terminated": np.bool_, "truncated": np.bool_}
            self._ends: list[NDArray[Any]] = [
                self._orders.array(n).view(t).reshape(self.rows) for n, t in columns.items()
            ]
        self._views = self._views_for_info()

    def _views_for_info(self) -> dict[str, tuple[NDArray[Any], Any]]:
        """Return where each item of `info` lies, and its type."""
        extent, episodes, interface = self._orders.room, self._episodes, self._episodes.interface

        def for_agents(column: NDArray[Any]) -> NDArray[Any]:
            return np.broadcast_to(column.reshape(-1, *[1] * (len(self.rows) - 1)), self.rows)

        views: dict[str, tuple[NDArray[Any], Any]] = {}
        if task := interface.task:
            seats = self._records[:, FIRST_SEAT : extent.end_of_seats].reshape(*self.rows, -1)
            views["outcome"] = self._orders.array("outcomes").reshape(self.rows), np.int64
            if not self._orders.lasting or task.playing:
                views["playing"] = seats[..., PLAYING], np.bool_
            if task.action_mask:
                masks = seats[..., interface.first_words[-1] :].view(np.int8)
                views["action_mask"] = masks[..., : sum(interface.choices)], np.int8
        views["seed"] = for_agents(self._orders.array("seeds")), np.int64
        if len(episodes.levels) > 1:
            views["level"] = for_agents(self._records[:, TEMPLATE]), np.int64
        first = extent.end_of_seats + extent.parameters
        for word, name in enumerate(interface.counters, first):
            views[name] = for_agents(self._records[:, word]), np.int64
        return views

    def follow(self, worlds: NDArray[np.int64], records: NDArray[np.int64]) -> None:
        """Bring the copies of some worlds' words up to date, once they are given these records."""
        orders, extent = self._orders, self._orders.room
        orders.array("ended")[worlds] = records[:, ENDED]
        orders.array("seeds")[worlds] = records[:, SEED]
        outcomes = records[:, FIRST_SEAT + OWN_OUTCOME : extent.end_of_seats : extent.seat_words]
        orders.array("outcomes").reshape(extent.worlds, extent.agents)[worlds] = outcomes

    def info(self) -> dict[str, NDArray[Any]]:
        info = {name: view.astype(dtype, "C") for name, (view, dtype) in self._views.items()}
        if "level" in info:
            info["level"] %= len(self._episodes.levels)
        for name, member in self._episodes.interface.counters.items():
            if member.toggled:
                info[name] ^= member.toggled
        return info

    def handles(self) -> NDArray[np.int64]:
        extent = self._orders.room
        seats = self._records[:, FIRST_SEAT + HANDLE : extent.end_of_seats : extent.seat_words]
        return (seats.reshape(self.rows) if extent.agents else seats).copy()

    def rewards_and_ends(self) -> list[NDArray[Any]]:
        return [column.copy() for column in self._ends]

    def new_observations(self) -> Any:
        """Return arrays for the kernels to write the observations to."""
        return self._aim_at({name: np.empty(*form) for name, form in self._forms.items()})

    def reuse(self, out: Any) -> Any:
        arrays = out if isinstance(out, dict) else {None: out}
        for name, (shape, dtype) in self._forms.items():
            array = arrays.get(name)
            fits = isinstance(array, np.ndarray) and (array.shape, array.dtype) == (shape, dtype)
            if not (fits and array.flags.carray):  # type: ignore[union-attr]
                raise ValueError("out must be observations as this batch has returned them")
        self._aim_at({name: arrays[name] for name in self._forms})
        return out

    def _aim_at(self, arrays: dict[Any, NDArray[Any]]) -> Any:
        for part, array in enumerate(arrays.values()):
            self._orders.outputs[part] = address_in(array)
        return arrays.get(None, arrays)

    def bounds(self) -> Any:
        interface = self._episodes.interface
        if interface.is_row:
            return self._episodes.row_bounds()
        pairs = {name: part.declared.bounds for name, part in interface.outputs.items()}
        return pairs.get(None, pairs)

    def settings(self) -> dict[str, NDArray[np.int64]]:
        templates = [layout.template for layout in self._episodes.worlds.layouts]
        found = {
            name: np.take([each.settings[name] for each in templates], self._records[:, TEMPLATE])
            for name in templates[0].settings
        }
        parameters = parameters_of(self._episodes.rules).items()
        for word, (name, member) in enumerate(parameters, self._orders.room.end_of_seats):
            found[name] = self._records[:, word] ^ member.toggled
        return found
