"""A batch as a vector environment of Stable-Baselines3. See docs/training.md."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common import vec_env
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

import ecs.gym

__all__ = ["VecEnv"]


class VecEnv(vec_env.VecEnv):  # type: ignore[misc]
    """The worlds of a registered environment, with a row for each agent.

    It takes the options of `gymnasium.make_vec`. Only a row whose episode has ended has an info:
    that of its last step, with `terminal_observation` and `TimeLimit.truncated`.
    """

    def __init__(self, name: str, worlds: int, *, seed: int | None = None, **options: Any) -> None:
        mode = AutoresetMode.SAME_STEP
        made = gymnasium.make_vec(
            name, worlds, "vector_entry_point", autoreset_mode=mode, **options
        )
        if not isinstance(made, ecs.gym.VectorEnv):
            raise TypeError(f"{name} was not registered by ecs.gym.register")
        self._vector = made
        self.batch: ecs.Batch = made.batch
        """The `ecs.Batch` that holds the worlds."""
        super().__init__(made.num_envs, made.single_observation_space, made.single_action_space)
        self.metadata["render_fps"] = made.metadata["render_fps"]
        if seed is not None:
            self.seed(seed)

    def reset(self) -> Any:
        """Start new episodes with the seeds and the options that were last set, if any."""
        seeds = self._seeds[: len(self.batch)]
        if any(each != self._options[0] for each in self._options):
            raise ValueError("all rows take the same options; a setting's value may be a row")
        observations, _ = self._vector.reset(seed=seeds, options=self._options[0])
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: np.ndarray) -> None:
        """Note the actions. The work is done in `step_wait`."""
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        """Take the step, and reset the worlds that end."""
        observations, rewards, terminated, truncated, info = self._vector.step(self._actions)
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        ended = terminated | truncated
        if "final_info" in info:
            rows, last = np.flatnonzero(ended), info["final_info"]
            columns = {name: last[name][rows].tolist() for name in last if f"_{name}" in last}
            columns["terminal_observation"] = info["final_obs"][rows]
            columns["TimeLimit.truncated"] = (~terminated[rows]).tolist()
            for row, *values in zip(rows.tolist(), *columns.values(), strict=True):
                infos[row] = dict(zip(columns, values, strict=True))
        return observations, rewards, ended, infos

    def action_masks(self) -> np.ndarray:
        """Return the task's masks, a row for each agent, as `sb3_contrib.MaskablePPO` asks."""
        if "action_mask" not in (info := self.batch.info):
            raise AttributeError("the task has no action_mask")
        return info["action_mask"].reshape(self.num_envs, -1).astype(bool)

    def get_images(self) -> Sequence[np.ndarray | None]:
        """Return a picture of each world."""
        return self._vector.render() or [None] * len(self.batch)

    def close(self) -> None:
        """Close the vector."""
        self._vector.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """Return an attribute of the Gymnasium vector that all rows share, once for each."""
        masked = attr_name == "action_masks" and "action_mask" in self.batch.info
        value = getattr(self if masked else self._vector, attr_name)
        return [value for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """Refuse, since a row is no object. Use `batch.set_settings`."""
        raise AttributeError(f"a world has no {attr_name!r} to set; use batch.set_settings")

    def env_method(
        self, method_name: str, *method_args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """Return each row's `action_masks`, which is the only method that a row has."""
        if method_name != "action_masks":
            raise AttributeError(f"a world has no method {method_name!r}; use the batch's")
        return list(self.action_masks()[list(self._get_indices(indices))])

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        """Return False for each row, since none has a wrapper."""
        return [False for _ in self._get_indices(indices)]
