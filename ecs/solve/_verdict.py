"""Running a search against the clock, and what it found as facts, a replay and a picture."""

import dataclasses
import math
import numbers
import time
from collections.abc import Callable, Mapping
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecs import Batch, Game, Outcome, Position, render
from ecs._internals import INT64_MAX, level_and_game, named_game, within
from ecs.solve._explore import GLANCE, Exploration, entities_of_kind, outcomes_of
from ecs.solve._search import Problem, Search
from loaders import Level, LevelError


class Missed(NamedTuple):
    """The middle of a "coin" that no branch of a search collected, or of a "goal"."""

    x: int
    y: int
    kind: str


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False)
class Verdict:
    """What `solve` found. Unless `won` or `impossible` is true, the question is still open."""

    won: bool
    """Whether a win was found. It has then been played again from the start, and won again."""
    impossible: bool
    """Whether every state was tried and none wins. Only a layered puzzle can be shown to be so."""
    actions: NDArray[Any]
    """The win, as an action of the game's task for each step. It is empty if there is none."""
    ticks: int | None
    """The length of the win, which need not be the shortest."""
    score: int | None
    """The world's score at the end of the win."""
    states: int
    """The number of states that the search kept."""
    seconds: float
    """How long it searched, without loading and compiling."""
    reached: NDArray[np.int64]
    """Rows of x and y that the player's upper-left corner was at: in the win, or in any branch."""
    missed: tuple[Missed, ...]
    """Without a win, the level's goals and the coins that no branch collected."""
    _problem: Problem = dataclasses.field(repr=False)

    def write_replay(self, path: str | PathLike[str]) -> None:
        """Write the win as a replay. Raises `ValueError` if there is none."""
        if not self.won:
            raise ValueError("no win was found, so there is no replay to write")
        _play(self._problem, self.actions)[0].write_replay(path, 0)

    def frame(self, **view: Any) -> render.Frame:
        """Return the level with a haze over `reached`, and a marker on each thing `missed`.

        `view` has options of `ecs.render.capture`, such as `fit`. A renderer can draw the frame.
        """
        start, task = self._problem.world(), self._problem.game.task
        assert task
        ghost, heat = start.clone(), render.Heatmap(start, of=task.player)
        players = ghost.query(task.player).tolist()
        for player in players[1:]:
            ghost.remove(player, task.player)
        for x, y in self.reached.tolist() if players else ():
            ghost.set(players[0], Position(x, y))
            heat.add(ghost)
        markers = [(x, y, f"missed {kind}") for x, y, kind in self.missed]
        usual: dict[str, Any] = {"camera": "whole", "status": False}
        return render.capture(start, heatmap=heat, markers=markers, **usual | view)


def _play(problem: Problem, actions: NDArray[Any]) -> tuple[Batch, NDArray[np.int64]]:
    """Play a win from the start; return the batch, and the places that its players were at."""
    batch = problem.batch(1, GLANCE, keep_episodes=True)
    seen = [batch.observations, *(batch.step(action[None]).observations for action in actions)]
    if outcomes_of(batch)[0] != Outcome.WON:
        raise RuntimeError(
            "the actions that won in the search do not win when they are played again; "
            "does the game keep state outside its world?"
        )
    return batch, np.reshape(seen, (-1, *GLANCE.shape))[:, :2]


def _missed(problem: Problem, taken: set[int]) -> tuple[Missed, ...]:
    world = problem.world()
    return tuple(
        Missed(*world.center(entity), kind)
        for kind in ("goal", "coin")
        for entity in entities_of_kind(world, kind)
        if entity not in taken
    )


def _search_for(problem: Problem, most_states: float) -> Search:
    level, game = problem.level, problem.game
    if game.task is None:
        remedy = "choose a game that has an ecs.Task, with --game or game="
        raise LevelError(level.location, "its game has no task, so nobody can act in it", remedy)
    if not (game.task.respawns or problem.world().first(game.task.player)):
        remedy = "add one; in a map, name it with --player or player="
        raise LevelError(level.location, "the level has no player", remedy)
    # Under any other rules, walking might change something.
    if level.game == "layered" and game is named_game("layered"):
        # Imported only now, so that other games never meet the puzzle's components.
        from ecs.solve._layered import PuzzleSearch

        return PuzzleSearch(problem, most_states)
    return Exploration(problem, most_states)


def solve(
    source: str | PathLike[str] | Level,
    *,
    seconds: float | None = 60,
    max_states: int | None = None,
    seed: int = 0,
    game: Game | str | None = None,
    settings: Mapping[str, int] | None = None,
    progress: Callable[[float, int], object] | None = None,
    **options: Any,
) -> Verdict:
    """Search for actions of the game's task that win the world that `ecs.load` would build.

    It gives up after `seconds`, or once it has kept `max_states`; None is no limit. The same
    arguments search in the same order, so a limit only decides where it stops. Of several agents
    the first must win, and the others help it. `progress(seconds, states)` is called all along.
    """
    if seconds is not None and not (isinstance(seconds, numbers.Real) and seconds > 0):
        raise ValueError(f"seconds must be a number above 0, or None; not {seconds!r:.60}")
    most_states = math.inf if max_states is None else within("max_states", max_states, 1, INT64_MAX)
    problem = Problem(*level_and_game(source, game, options), seed, dict(settings or {}))
    search, started = _search_for(problem, most_states), time.perf_counter()
    for _ in search.run():
        elapsed = time.perf_counter() - started
        if progress:
            progress(elapsed, search.states)
        if seconds is not None and elapsed >= seconds:
            break
    elapsed, actions = time.perf_counter() - started, search.actions
    batch, reached = (None, search.reached()) if actions is None else _play(problem, actions)
    end = None if batch is None else batch.world(0)
    return Verdict(
        won=end is not None,
        impossible=search.exhausted,
        actions=np.zeros(0, np.int64) if actions is None else actions,
        ticks=None if end is None else end.tick,
        score=None if end is None else end.score,
        states=search.states,
        seconds=elapsed,
        reached=reached,
        missed=_missed(problem, search.taken) if end is None else (),
        _problem=problem,
    )
