"""Gymnasium environments. Importing this module registers them. See docs/batches.md."""

import pkgutil
from collections.abc import Sequence
from os import PathLike
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

import ecs
from loaders import Level

__all__ = ["Env", "VectorEnv", "register"]

_Source = str | PathLike[str] | Level
_Floats = NDArray[np.float32]

# No field of a component is larger.
_BOUND = 2.0**63


def _spaces(batch: ecs.Batch) -> tuple[Any, Any]:
    if batch.task is None:
        raise TypeError("the game has no task, so it is no environment; give it an ecs.Task")
    size = batch.observations.shape[1]
    return Box(-_BOUND, _BOUND, (size,), np.float32), Discrete(batch.task.actions)


def _metadata(batch: ecs.Batch, render_mode: str | None) -> dict[str, Any]:
    if render_mode not in (None, "rgb_array"):
        raise ValueError(f"render_mode must be 'rgb_array' or None, not {render_mode!r}")
    step_ms = batch.world(0).tick_ms * batch.ticks_per_step
    return {"render_modes": ["rgb_array"], "render_fps": max(1000 // step_ms, 1)}


def _picture(batch: ecs.Batch, index: int) -> Any:
    # Looked up only now, so that training loads no graphics library.
    return pkgutil.resolve_name("ecs.render:to_array")(batch.world(index))


def _final(observations: _Floats, ended: NDArray[np.bool_]) -> dict[str, Any]:
    """Return the info of a step that ended episodes, as Gymnasium's own vectors lay it out."""
    final = np.full(len(ended), None, object)
    for index in np.flatnonzero(ended):
        # A view would keep all worlds' rows alive in a replay buffer.
        final[index] = observations[index].copy()
    return {"final_obs": final, "_final_obs": ended, "final_info": {}, "_final_info": ended.copy()}


def _unforeseeable_seed() -> int:
    return int(np.random.default_rng().integers(2**62))


class Env(gymnasium.Env[_Floats, Any]):
    """One world. The options are those of `ecs.Batch`."""

    metadata = {"render_modes": ["rgb_array"]}  # noqa: RUF012

    def __init__(self, level: _Source, render_mode: str | None = None, **options: Any) -> None:
        self.batch = ecs.Batch(level, 1, seed=_unforeseeable_seed(), **options)
        self.observation_space, self.action_space = _spaces(self.batch)
        self.metadata, self.render_mode = _metadata(self.batch, render_mode), render_mode

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[_Floats, dict[str, Any]]:
        super().reset(seed=seed)
        return self.batch.reset(None if seed is None else [seed])[0], {}

    def step(self, action: Any) -> tuple[_Floats, float, bool, bool, dict[str, Any]]:
        (observation,), (reward,), (terminated,), (truncated,) = self.batch.step([action])
        return observation, float(reward), bool(terminated), bool(truncated), {}

    def render(self) -> Any:
        return _picture(self.batch, 0) if self.render_mode else None


class VectorEnv(gymnasium.vector.VectorEnv[_Floats, Any, Any]):
    """Many worlds in one `ecs.Batch`, whose options it takes."""

    metadata: dict[str, Any] = {  # noqa: RUF012
        "render_modes": ["rgb_array"],
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }

    def __init__(
        self,
        num_envs: int,
        level: _Source,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        mode, seed = AutoresetMode(autoreset_mode), _unforeseeable_seed()
        self._resets_next_step = mode is AutoresetMode.NEXT_STEP
        self._resets_same_step = mode is AutoresetMode.SAME_STEP
        self.batch = ecs.Batch(level, num_envs, seed=seed, max_steps=max_episode_steps, **options)
        self.num_envs, self.render_mode = num_envs, render_mode
        self.single_observation_space, self.single_action_space = _spaces(self.batch)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.metadata = _metadata(self.batch, render_mode) | {"autoreset_mode": mode}

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[_Floats, dict[str, Any]]:
        """World k takes `seed + k`, or its item of a list. `options` may have a `reset_mask`."""
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            seed = [int(seed) + index for index in range(self.num_envs)]
        return self.batch.reset(seed, (options or {}).get("reset_mask")), {}

    def step(self, actions: Any) -> tuple[_Floats, Any, Any, Any, dict[str, Any]]:
        step = self.batch.step(actions, restart=self._resets_next_step)
        if self._resets_same_step:
            ended = step.terminated | step.truncated
            if ended.any():
                return self.batch.reset(mask=ended), *step[1:], _final(step.observations, ended)
        return *step, {}

    def render(self) -> Any:
        indices = range(self.num_envs)
        return tuple(_picture(self.batch, index) for index in indices) if self.render_mode else None


def register(name: str, level: _Source, max_episode_steps: int = 10_000, **options: Any) -> None:
    """Register a level and its game's task for both `gymnasium.make` and `make_vec`."""
    gymnasium.register(
        name,
        entry_point="ecs.gym:Env",
        vector_entry_point="ecs.gym:VectorEnv",
        max_episode_steps=max_episode_steps,
        kwargs={"level": level, **options},
    )


register("centitick/Breakout-v0", "fortress", game="breakout")
register("centitick/Layered-v0", "cellar", game="layered")
register("centitick/Platformer-v0", "hills", game="platformer")
register("centitick/Scroller-v0", "harbour", game="scroller")
register("centitick/Tanks-v0", "arena", game="tanks")
register("centitick/TopDown-v0", "courtyard", game="topdown")
