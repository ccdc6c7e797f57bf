"""Running a world in front of a renderer."""

import math
import operator
import os
from typing import Any

from ecs import Event, Outcome, World
from ecs.render._capture import capture
from ecs.render._debug import CONTACT_MS
from ecs.render._heatmap import Heatmap
from ecs.render._pace import ticks_per_frame
from ecs.render._renderers import Renderer, open_renderer

_MOST_HEAT_SAMPLES = 20_000


def render(
    world: World,
    target: Renderer | str | os.PathLike[str],
    ticks: int = 0,
    *,
    every: int | None = None,
    heatmap: bool = False,
    **options: Any,
) -> None:
    """Run a world for `ticks`, or until its game ends, and draw it to a renderer or a file.

    An animation has a frame now, one `every` so many ticks, and one at the end. `options` are
    `capture`'s.
    """
    if operator.index(ticks) < 0 or (every is not None and operator.index(every) < 1):
        raise ValueError("ticks must be at least 0, and every at least 1")
    renderer = target if isinstance(target, Renderer) else open_renderer(target)
    run = _Run(world, ticks, heatmap, options.get("debug", False))
    # Captured even for a still, so that a wrong option is refused before the run.
    frame = capture(world, heatmap=run.heatmap, **options)
    still = is_still(renderer)
    stride = ticks if still else every or _usual_stride(world, ticks, renderer)
    while not (run.is_over or getattr(renderer, "closed", False)):
        if not still:
            renderer.draw(frame)
        events = run.advance(stride)
        frame = capture(world, heatmap=run.heatmap, events=events, **options)
    renderer.draw(frame)
    renderer.finish()


def is_still(renderer: Renderer) -> bool:
    return getattr(renderer, "most_frames", None) == 1


def _usual_stride(world: World, ticks: int, renderer: Renderer) -> int:
    """Real time, or a time lapse if that would make a file of too many frames."""
    most = getattr(renderer, "most_frames", None)
    lapse = -(-ticks // (most - 1)) if most else 1
    return max(ticks_per_frame(world.tick_ms), lapse)


class _Run:
    """Advances a world, keeping what the heatmap and the debug layer need."""

    def __init__(self, world: World, ticks: int, heatmap: bool, debug: bool) -> None:
        self.heatmap = Heatmap(world) if heatmap else None
        self._world = world
        self._end = world.tick + ticks
        self._longest_step = -(-ticks // _MOST_HEAT_SAMPLES) if heatmap else ticks
        self._contact_ticks = math.ceil(CONTACT_MS / world.tick_ms) if debug else 0
        self._events: list[Event] = []
        if self.heatmap:
            self.heatmap.add(world)

    @property
    def is_over(self) -> bool:
        return self._world.tick >= self._end or self._world.outcome != Outcome.RUNNING

    def advance(self, ticks: int) -> list[Event]:
        """Run on, and return the events that are recent enough to draw."""
        world, stop = self._world, min(self._world.tick + ticks, self._end)
        while world.tick < stop and not self.is_over:
            # Events are kept only just before a frame, since a long run has millions.
            quiet = stop - self._contact_ticks - world.tick
            step = min(quiet if quiet > 0 else stop - world.tick, self._longest_step)
            world.run(step, keep_events=quiet <= 0)
            self._events += world.events() if quiet <= 0 else []
            if self.heatmap:
                self.heatmap.add(world)
        since = world.tick - self._contact_ticks
        self._events = [event for event in self._events if event.tick >= since]
        return self._events
