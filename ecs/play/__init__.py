"""Playing a level in a window, and watching a replay. See docs/play.md.

Every game imports this package for its controls, also in a headless run. So the modules that need
Pillow or pygame are imported only when a window is opened.
"""

import contextlib
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import loaders
from ecs import Game, World
from ecs._core.game import is_on_autopilot
from ecs.play._controls import ControlScheme, Keys, controls

if TYPE_CHECKING:
    from ecs.replay import Replay

__all__ = ["ControlScheme", "Keys", "controls", "play", "watch"]

_AnyPath = str | os.PathLike[str]


def play(
    source: _AnyPath | loaders.Level | World,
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
    called at the start and at each restart. `options` go to `loaders.load`.

    Given a `World`, it plays and returns that very world, and a restart goes back to where it
    began. Load that world with `autopilot=False` to take the keys.
    """
    from ecs.play._loop import GameLoop
    from ecs.play._timelines import Live, Session
    from ecs.render._window import Window

    if isinstance(source, World):
        lacks_autopilot = autopilot and not is_on_autopilot(source)
        given = {"seed": seed, "settings": settings, "autopilot": lacks_autopilot}
        if refused := [*(name for name, value in given.items() if value), *options]:
            raise TypeError(f"a World is loaded already, so give {', '.join(refused)} to ecs.load")
    elif isinstance(source, loaders.Level) and options:
        raise TypeError(f"a Level is read already, so it takes no {', '.join(options)}")
    session = Session(
        source=source if isinstance(source, World) else lambda: _read(source, options),
        seed=seed,
        game=game,
        settings=settings,
        autopilot=autopilot,
        record=None if record is None else Path(record),
        on_load=on_load,
    )
    # The window comes first, so that no recording is begun where there is no screen.
    with contextlib.closing(Window(_title(source))) as window, contextlib.closing(session):
        live = Live(session.start)
        GameLoop(live, debug=debug, last_tick=ticks).run(window, images)
    return source if isinstance(source, World) else live.world.clone()


def _read(source: _AnyPath | loaders.Level, options: dict[str, Any]) -> loaders.Level:
    return source if isinstance(source, loaders.Level) else loaders.load(source, **options)


def watch(replay: "Replay", tick: int | None = None, *, images: bool | _AnyPath = True) -> World:
    """Show a replay from a tick, or from its first; return the world when the window is closed."""
    from ecs.play._loop import GameLoop
    from ecs.play._timelines import Recorded
    from ecs.render._window import Window

    recorded = Recorded(replay, tick)
    with contextlib.closing(Window(_title(replay.path))) as window:
        GameLoop(recorded).run(window, images)
    return recorded.world


def _title(source: _AnyPath | loaders.Level | World | None) -> str:
    source = source.level if isinstance(source, World) else source
    path = source.location.file if isinstance(source, loaders.Level) else source
    return f"{Path(path).name} - Centitick" if path else "Centitick"
