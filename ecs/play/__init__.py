"""Playing a level in a window, and watching a replay. See docs/play.md."""

from ecs.play._controls import controls
from ecs.play._keys import Keys
from ecs.play._starting import play, watch

__all__ = ["Keys", "controls", "play", "watch"]
