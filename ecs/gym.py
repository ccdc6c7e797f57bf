"""Gymnasium environments. Importing this module registers them. See docs/batches.md."""

import dataclasses
import difflib
import inspect
import operator
import pkgutil
import warnings
from collections.abc import Callable, Sequence
from os import PathLike
from typing import Any

import cloudpickle  # type: ignore[import-untyped]
import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, MultiDiscrete
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

import ecs
from loaders import Level, LevelError

__all__ = ["Env", "VectorEnv", "register"]

_Source = str | PathLike[str] | Level | Sequence[str | PathLike[str] | Level]

# Gymnasium's marks for an episode without a limit, and for a generator that the user assigned.
_NO_LIMIT = _ASSIGNED = -1
# So many are made for training, which soon wins back some seconds of compiling.
_WORLDS_TO_SPECIALISE = 256

_BATCH_OPTIONS = [
    name
    for name, parameter in inspect.signature(ecs.Batch).parameters.items()
    if parameter.kind is parameter.KEYWORD_ONLY and name not in ("seed", "max_steps")
]
# Names that are options elsewhere, each with what to write here.
_REMEDIES = {
    "autoreset_mode": "a single environment never resets itself. With vectorization_mode 'sync' "
    "or 'async', write make_vec(..., vector_kwargs={'autoreset_mode': ...})",
    "count": "use make_vec(num_envs=...)",
    "frameskip": "use ticks_per_step",
    "max_episode_steps": "give it to gymnasium.make, or use gymnasium.wrappers.TimeLimit",
    "max_steps": "use max_episode_steps",
    "num_envs": "use make_vec(num_envs=...)",
    "seed": "use reset(seed=...)",
    "source": "use level",
}


def _spaces(batch: ecs.Batch) -> tuple[Any, Any]:
    if batch.task is None:
        raise TypeError("the game has no task, so it cannot be an environment; give it an ecs.Task")
    actions, bounds = batch.task.actions, batch.observation_bounds
    boxes = _each(lambda pair: Box(*pair, dtype=pair[0].dtype), bounds)
    observation_space = Dict(boxes) if isinstance(boxes, dict) else boxes
    if isinstance(actions, ecs.Continuous):
        return observation_space, Box(*actions.bounds, dtype=np.float32)
    counts = np.array(actions)
    return observation_space, MultiDiscrete(counts) if counts.ndim else Discrete(counts.item())


def _each(change: Callable[[Any], Any], arrays: Any) -> Any:
    """Apply a function to an array, or to each in a dictionary."""
    if isinstance(arrays, dict):
        return {name: change(array) for name, array in arrays.items()}
    return change(arrays)


def _by_agent(array: NDArray[Any]) -> NDArray[Any]:
    return array.reshape(array.shape[0] * array.shape[1], *array.shape[2:])


def _with_masks(info: dict[str, Any], mask: NDArray[np.bool_]) -> dict[str, Any]:
    """Add which rows each item is for, as Gymnasium's own vectors do."""
    for name in tuple(info):
        info["_" + name] = mask.copy()
    return info


def _only(info: dict[str, Any], mask: NDArray[np.bool_]) -> dict[str, Any]:
    for values in info.values():
        values[~mask] = 0
    return _with_masks(info, mask)


def _row_of(arrays: Any, row: Any) -> Any:
    """Return one agent's part of a batch's array, or of each in a dictionary."""
    return _each(lambda array: array[row] if array[row].ndim else array[row].item(), arrays)


def _info_of_row(info: dict[str, Any], row: Any, actions: Any) -> dict[str, Any]:
    """The mask is as `actions.sample` takes it."""
    own: dict[str, Any] = _row_of(info, row)
    if "action_mask" in own and isinstance(actions, MultiDiscrete):
        own["action_mask"] = tuple(np.split(own["action_mask"], np.cumsum(actions.nvec)[:-1]))
    return own


def _metadata(batch: ecs.Batch, render_mode: str | None) -> dict[str, Any]:
    if render_mode not in (None, "rgb_array"):
        raise ValueError(
            f"render_mode must be 'rgb_array' or None, not {render_mode!r}; Gymnasium adds 'human' "
            "and 'rgb_array_list' in gymnasium.make, and in make_vec(vectorization_mode='sync')"
        )
    step_ms = batch.world(0).tick_ms * batch.ticks_per_step
    return {"render_modes": ["rgb_array"], "render_fps": max(1000 // step_ms, 1)}


def _picture(batch: ecs.Batch, index: int) -> Any:
    # Looked up only now, so that training loads no graphics library.
    return pkgutil.resolve_name("ecs.render:to_array")(batch.world(index))


def _final(observations: Any, info: dict[str, Any], ended: NDArray[np.bool_]) -> dict[str, Any]:
    """Return the info of a step that ended episodes, as Gymnasium's own vectors lay it out."""
    final = np.full(len(ended), None, object)
    for index in np.flatnonzero(ended).tolist():
        # A view would keep all worlds' rows alive in a replay buffer.
        final[index] = _each(np.copy, _row_of(observations, index))
    return _with_masks({"final_obs": final, "final_info": _only(info, ended)}, ended)


def _batch(level: _Source, count: int, options: dict[str, Any], **fixed: Any) -> ecs.Batch:
    """Make a batch. For an option that it does not take, raise an error that says what to use."""
    for name in options:
        if name in _REMEDIES:
            raise TypeError(f"the environment has no option {name!r}; {_REMEDIES[name]}")
    if count >= _WORLDS_TO_SPECIALISE:
        options = {"specialise": True} | options
    try:
        return ecs.Batch(level, count, **fixed, **options)
    except (TypeError, LevelError) as error:
        # A batch hands the names that it does not know to the loader, which knows only its own.
        for name in sorted(options.keys() - _BATCH_OPTIONS):
            if "is read already" in str(error) or f"no option {name!r}" in str(error):
                raise TypeError(f"{_unknown_option(name)}\n{error}") from None
        raise


def _unknown_option(name: str) -> str:
    known = ["level", "max_episode_steps", "render_mode", "autoreset_mode", *_BATCH_OPTIONS]
    if similar := difflib.get_close_matches(name, known, 1, cutoff=0.7):
        return f"the environment has no option {name!r}; did you mean {similar[0]!r}?"
    return (
        f"the environment has no option {name!r}; it takes {', '.join(known)} and the options of "
        f"the level's format. A game's setting is written settings={{{name!r}: ...}}"
    )


def _step_limit(max_episode_steps: int | None) -> int | None:
    if max_episode_steps is None or operator.index(max_episode_steps) == _NO_LIMIT:
        return None
    if max_episode_steps < 1:
        raise ValueError(f"max_episode_steps must be 1 or more, or -1, not {max_episode_steps}")
    return max_episode_steps


def _warn_of_unknown(options: dict[str, Any] | None, *known: str) -> None:
    # No error, since training libraries pass options of their own to any environment.
    if unknown := [name for name in options or () if name not in known]:
        takes = f"only {', '.join(known)}" if known else "none"
        warnings.warn(f"reset ignores the options {unknown}; it takes {takes}", stacklevel=3)


def _seeds_from_generator(env: "Env | VectorEnv") -> list[int] | None:
    """Return seeds for a reset that was given none, or None if each follows from the last."""
    count = len(env.batch)
    if env.np_random_seed == _ASSIGNED:
        return [*map(int, env.np_random.integers(2**63, size=count))]
    if not env._has_reset:
        # So that `reset(seed=env.np_random_seed)` repeats a run that was never seeded.
        return [(env.np_random_seed or 0) + index for index in range(count)]
    return None


def _integers(actions: Any) -> NDArray[Any]:
    # Gymnasium's discrete spaces contain False and True, but a batch takes only integers.
    array = np.asarray(actions)
    return array.astype(np.int64) if array.dtype.kind == "b" else array


class Env(gymnasium.Env[Any, Any]):
    """One world, as `gymnasium.make` builds it. The options are those of `ecs.Batch`."""

    metadata = {"render_modes": ["rgb_array"]}  # noqa: RUF012
    """Gymnasium's facts about the environment. An instance also has `render_fps`."""

    def __init__(self, level: _Source, render_mode: str | None = None, **options: Any) -> None:
        max_steps, self._has_reset = options.pop("max_steps", None), False
        self.batch: ecs.Batch = _batch(
            level, 1, options, seed=self.np_random_seed, max_steps=max_steps
        )
        """The `ecs.Batch` that holds the world."""
        if self.batch.agents is not None:
            raise TypeError(
                f"the world has {self.batch.agents} agents, and gymnasium.make is for one; use "
                "ecs.pettingzoo.parallel_env, or gymnasium.make_vec for a row for each agent"
            )
        self.observation_space, self.action_space = _spaces(self.batch)
        self.metadata, self.render_mode = _metadata(self.batch, render_mode), render_mode

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start an episode, and return its first observation and info.

        Without `seed`, the episode follows from the last seed, or from an assigned `np_random`.
        `options={"settings": ...}` chooses the game's settings from this episode on.
        """
        _warn_of_unknown(options, "settings")
        if options and "settings" in options:
            self.batch.set_settings(options["settings"])
        super().reset(seed=seed)
        seeds = _seeds_from_generator(self) if seed is None else [seed]
        self._has_reset = True
        return _row_of(self.batch.reset(seeds), 0), self._info()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Take an action. Return the observation, the reward, terminated, truncated and info."""
        actions = _integers([action])
        is_discrete = isinstance(self.action_space, Discrete)
        if is_discrete and (actions.ndim != 1 or actions.dtype.kind not in "iu"):
            raise ValueError(f"the action must be an integer in {self.action_space}: {action!r}")
        if actions.shape[1:] != self.action_space.shape:
            raise ValueError(f"the action must have the shape of {self.action_space}: {action!r}")
        observations, rewards, terminated, truncated = self.batch.step(actions)
        ends = terminated.item(), truncated.item()
        return _row_of(observations, 0), rewards.item(), *ends, self._info()

    def _info(self) -> dict[str, Any]:
        return _info_of_row(self.batch.info, 0, self.action_space)

    def render(self) -> Any:
        """Return a picture of the world as rows of RGB bytes, or None without a `render_mode`."""
        return _picture(self.batch, 0) if self.render_mode else None


class VectorEnv(gymnasium.vector.VectorEnv[Any, Any, Any]):
    """Many worlds in one `ecs.Batch`, as `gymnasium.make_vec` builds it.

    It takes the batch's options. With 256 worlds or more, `specialise` is true unless chosen.
    A `max_episode_steps` of -1 or None sets no limit.

    With several agents in a world, each has a row: `num_envs` is given as the number of worlds, and
    reads as the number of rows. The rows of a world end together, when its last agent's has.
    """

    metadata: dict[str, Any] = {  # noqa: RUF012
        "render_modes": ["rgb_array"],
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }
    """Gymnasium's facts about the environment. An instance has its own mode, and `render_fps`."""

    def __init__(
        self,
        num_envs: int,
        level: _Source,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        mode, limit = AutoresetMode(autoreset_mode), _step_limit(max_episode_steps)
        if operator.index(num_envs) < 1:
            raise ValueError(f"num_envs must be 1 or more, not {num_envs}")
        self._has_reset = False
        self._resets_next_step = mode is AutoresetMode.NEXT_STEP
        self._resets_same_step = mode is AutoresetMode.SAME_STEP
        self.batch: ecs.Batch = _batch(
            level, num_envs, options, seed=self.np_random_seed, max_steps=limit
        )
        """The `ecs.Batch` that holds the worlds."""
        self._agents, self.render_mode = self.batch.agents, render_mode
        self.num_envs = num_envs = num_envs * (self._agents or 1)
        self._all_rows = np.ones(num_envs, bool)
        self.single_observation_space, self.single_action_space = _spaces(self.batch)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        """The space of all observations, with a row for each agent."""
        self.action_space = batch_space(self.single_action_space, num_envs)
        """The space of all actions, with an item for each agent."""
        self.metadata = _metadata(self.batch, render_mode) | {"autoreset_mode": mode}

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, dict[str, Any]]:
        """Start new episodes, and return all observations and their info.

        World k takes `seed + k`, or its item of a list; with None it is seeded as in `Env.reset`.
        `options={"reset_mask": mask}` resets only the worlds where the mask is true, and
        `options={"settings": ...}` chooses their settings from this episode on.
        """
        _warn_of_unknown(options, "reset_mask", "settings")
        worlds, mask = len(self.batch), (options or {}).get("reset_mask")
        if self._agents and np.shape(mask) == (self.num_envs,):  # type: ignore[arg-type]
            mask = np.reshape(mask, (worlds, -1)).max(axis=1)  # type: ignore[arg-type]
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            seed = [int(seed) + index for index in range(worlds)]
        elif seed is None:
            seed = _seeds_from_generator(self)
        elif np.array(seed, object).shape != (worlds,):
            raise ValueError(f"seed must be an integer or a list of {worlds}: {seed!r:.60}")
        elif None in seed and (drawn := _seeds_from_generator(self)):
            seed = [drawn[index] if each is None else each for index, each in enumerate(seed)]
        if options and "settings" in options:
            self.batch.set_settings(options["settings"], mask)
        observations = self.batch.reset(seed, mask)
        self._has_reset = True
        rows = self._all_rows if mask is None else np.repeat(mask, self._agents or 1)
        return self._rows(observations), _only(self._rows(self.batch.info), rows)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        """Take an action in each row, and reset the worlds that end as `autoreset_mode` says."""
        batch, actions = self.batch, _integers(actions)
        observations, rewards, terminated, truncated = batch.step(
            self._by_world(actions) if self._agents else actions, restart=self._resets_next_step
        )
        if self._agents and terminated.any():
            terminated &= (terminated | truncated).all(axis=1, keepdims=True)
        final = {}
        if self._resets_same_step and (ended := terminated | truncated).any():
            final = _final(self._rows(observations), self._rows(batch.info), ended.ravel())
            batch.reset(mask=ended[:, 0] if self._agents else ended, out=observations)
        results = observations, rewards, terminated, truncated, batch.info
        if self._agents:
            results = tuple(map(self._rows, results))
        _with_masks(results[-1], self._all_rows).update(final)
        return results

    def _rows(self, arrays: Any) -> Any:
        return _each(_by_agent, arrays) if self._agents else arrays

    def _by_world(self, actions: NDArray[Any]) -> NDArray[Any]:
        if actions.shape != self.action_space.shape:
            wanted = f"of shape {self.action_space.shape}, with a row for each agent"
            raise ValueError(f"actions must be {wanted}, not of shape {actions.shape}")
        return actions.reshape(len(self.batch), -1, *actions.shape[1:])

    def render(self) -> Any:
        """Return a tuple with a picture of each world, or None without a `render_mode`."""
        indices = range(len(self.batch))
        return tuple(_picture(self.batch, index) for index in indices) if self.render_mode else None


def register(name: str, level: _Source, max_episode_steps: int = 10_000, **options: Any) -> None:
    """Register a level and its game's task for both `gymnasium.make` and `make_vec`."""
    gymnasium.register(
        name,
        entry_point="ecs.gym:Env",
        vector_entry_point="ecs.gym:VectorEnv",
        max_episode_steps=_step_limit(max_episode_steps),
        kwargs={"level": level, **options},
    )


def _reduce_system(system: ecs.System) -> Any:
    """Have cloudpickle copy a system of the main script, as it does the script's components.

    Gymnasium uses cloudpickle to send a game to its workers. A system is usually pickled by name,
    but a spawned worker does not find one that was defined under `if __name__ == "__main__"`.
    """
    is_in_script = system.function.__module__ == "__main__"
    # Only the very object that a module holds is pickled by name, so a copy goes by value.
    return (dataclasses.replace(system) if is_in_script else system).__reduce__()


cloudpickle.Pickler.dispatch_table[ecs.System] = _reduce_system

register("centitick/Breakout-v0", "fortress", game="breakout")
register("centitick/Layered-v0", "cellar", game="layered")
register("centitick/Platformer-v0", "hills", game="platformer")
register("centitick/Scroller-v0", "harbour", game="scroller")
register("centitick/Tanks-v0", "arena", game="tanks")
register("centitick/TopDown-v0", "courtyard", game="topdown")
register("centitick/Forage-v0", "meadow", 500, game="forage")
register("centitick/Tag-v0", "playground", game="tag")
register("centitick/Trail-v0", "ridge", 500, game="trail")
