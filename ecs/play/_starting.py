"""The two ways to open a window. They import late, since a game's module imports `controls`."""

import contextlib
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import loaders
from ecs import Game, World

if TYPE_CHECKING:
    from ecs.replay import Replay

_AnyPath = str | os.PathLike[str]


def play(
    source: _AnyPath | loaders.Level,
    *,
    seed: int = 0,
    game: Game | str | None = None,
    settings: Mapping[str, int] | None = None,
    autopilot: bool = False,
    record: _AnyPath | None = None,
    ticks: int | None = None,
    debug: bool = False,
    images: bool | _AnyPath = True,
    on_load: Callable[[World], None] | None = None,
    **options: Any,
) -> World:
    """Play a level in a window until that is closed, and return the world as it then is.

    With `ticks` it closes by itself at that tick, or when the game ends. `on_load(world)` is
    called for each new world. `options` go to `loaders.load`.
    """
    from ecs.play._loop import run_window
    from ecs.play._takes import Takes
    from ecs.play._timelines import Live
    from ecs.play._transport import Transport
    from ecs.render._window import Window

    if isinstance(source, loaders.Level) and options:
        raise TypeError(f"a Level is read already, so it takes no {', '.join(options)}")
    takes = Takes(
        read=lambda: (
            source if isinstance(source, loaders.Level) else loaders.load(source, **options)
        ),
        seed=seed,
        game=game,
        settings=settings,
        autopilot=autopilot,
        record=None if record is None else Path(record),
        on_load=on_load,
    )
    name = source.location.file if isinstance(source, loaders.Level) else source
    # The window comes first, so that no recording is begun where there is no screen.
    with contextlib.closing(Window(_title(name))) as window, contextlib.closing(takes):
        live = Live(takes.start)
        run_window(window, Transport(live, debug=debug, last_tick=ticks), images)
    return live.world.clone()


def watch(replay: "Replay", tick: int | None = None, *, images: bool | _AnyPath = True) -> World:
    """Show a replay from a tick, or from its first; return the world when the window is closed."""
    from ecs.play._loop import run_window
    from ecs.play._timelines import Recorded
    from ecs.play._transport import Transport
    from ecs.render._window import Window

    recorded = Recorded(replay, tick)
    with contextlib.closing(Window(_title(replay.path))) as window:
        run_window(window, Transport(recorded), images)
    return recorded.world


def _title(path: _AnyPath) -> str:
    return f"{Path(path).name} - Centitick"
