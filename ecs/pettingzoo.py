"""Environments with several agents, for PettingZoo. See docs/agents.md."""

import copy
from collections import Counter
from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from pettingzoo import ParallelEnv as _ParallelEnv

import ecs.gym
from ecs.gym import _info_of_row, _row_of

__all__ = ["ParallelEnv", "parallel_env", "vector_env"]

_Dictionaries = tuple[dict[str, Any], ...]


def vector_env(name: str, worlds: int, **options: Any) -> ecs.gym.VectorEnv:
    """Return a Gymnasium vector with a row for each agent of each world, for a shared policy.

    Unless `agents` is given, all of the level's players are agents.
    """
    made = gymnasium.make_vec(name, worlds, "vector_entry_point", **{"agents": "all", **options})
    if not isinstance(made, ecs.gym.VectorEnv):
        raise TypeError(f"{name} was not registered by ecs.gym.register")
    return made


def parallel_env(name: str, **options: Any) -> "ParallelEnv":
    """Return one world of a registered environment. It takes the options of `make_vec`."""
    return ParallelEnv(name, **options)


def _names_of_agents(batch: ecs.Batch) -> list[str]:
    assert batch.task
    world, seen, names = batch.world(0), Counter[str](), []
    for handle in batch.handles[0].tolist():
        origin = world.origin(handle)
        kind = origin.kind if origin else batch.task.player.__name__.lower()
        names.append(f"{kind}_{seen[kind]}")
        seen[kind] += 1
    return names


class ParallelEnv(_ParallelEnv):  # type: ignore[misc]
    """One world. Its agents are named for their kind in the level, or else for their component.

    An agent that is out of play, and may return, stays in `agents`; its info says so.
    """

    def __init__(self, name: str, **options: Any) -> None:
        self._vector = vector_env(name, 1, autoreset_mode=AutoresetMode.DISABLED, **options)
        self.batch: ecs.Batch = self._vector.batch
        """The `ecs.Batch` that holds the world."""
        self.possible_agents, self.agents = _names_of_agents(self.batch), list[str]()
        self._rows = {agent: row for row, agent in enumerate(self.possible_agents)}
        self.render_mode = self._vector.render_mode
        shared = {key: self._vector.metadata[key] for key in ("render_modes", "render_fps")}
        self.metadata = shared | {"name": name, "is_parallelizable": True}
        # Each agent has spaces of its own, since a space holds a random generator.
        self.observation_spaces, self.action_spaces = (
            {agent: copy.deepcopy(space) for agent in self.possible_agents}
            for space in (self._vector.single_observation_space, self._vector.single_action_space)
        )
        # It stands in for the actions of those whose episodes have ended, and is never carried out.
        self._any_action = copy.deepcopy(self._vector.single_action_space).sample()

    def observation_space(self, agent: str) -> Any:
        """Return the space of an agent's observations."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        """Return the space of an agent's actions."""
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Any = None) -> _Dictionaries:
        """Start an episode, and return the agents' observations and infos.

        `options={"settings": ...}` chooses the game's settings from this episode on.
        """
        if options and "settings" in options:
            self.batch.set_settings(options["settings"])
        self._vector.reset(seed=seed)
        info = self.batch.info
        self.agents = [agent for agent, row in self._rows.items() if not info["outcome"][0, row]]
        return self._by_agent(self.batch.observations)

    def step(self, actions: Mapping[str, Any]) -> _Dictionaries:
        """Return the observations, rewards, terminations, truncations and infos, by agent."""
        for agent in actions.keys() - self._rows.keys():
            raise ValueError(f"there is no agent {agent!r}; there are {', '.join(self._rows)}")
        if not self.agents:
            return {}, {}, {}, {}, {}
        row = [self._any_action] * len(self._rows)
        for agent in self.agents:
            if agent not in actions:
                raise ValueError(f"there is no action for {agent}")
            if np.shape(actions[agent]) != np.shape(self._any_action):
                wanted = f"the shape of {self.action_spaces[agent]}"
                raise ValueError(f"{agent}'s action must have {wanted}: {actions[agent]!r:.60}")
            row[self._rows[agent]] = actions[agent]
        step = self.batch.step([row])
        results, ended = self._by_agent(*step), step.terminated | step.truncated
        self.agents = [agent for agent in self.agents if not ended[0, self._rows[agent]]]
        return results

    def _by_agent(self, *results: Any) -> _Dictionaries:
        """Split each of a step's results, and then the batch's info."""
        rows, info = {agent: (0, self._rows[agent]) for agent in self.agents}, self.batch.info
        split = ({agent: _row_of(each, row) for agent, row in rows.items()} for each in results)
        actions = self._vector.single_action_space
        return *split, {agent: _info_of_row(info, row, actions) for agent, row in rows.items()}

    def render(self) -> Any:
        """Return a picture of the world as rows of RGB bytes, or None without a `render_mode`."""
        return self._vector.render()[0] if self.render_mode else None
