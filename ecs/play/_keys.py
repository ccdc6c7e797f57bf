"""The keyboard, as each tick sees it."""

from collections import deque
from dataclasses import dataclass

_MOST_WAITING = 8


@dataclass(frozen=True)
class Keys:
    """Keys by pygame's names, such as "a", "left", "space" and "return".

    `name in keys` tells whether one is held. `pressed` is one that has just gone down or repeated,
    or "": each press comes to exactly one tick, in order.
    """

    held: frozenset[str] = frozenset()
    pressed: str = ""

    def __contains__(self, name: str) -> bool:
        return name in self.held

    @property
    def x(self) -> int:
        """-1 for left or A, 1 for right or D, and 0 for neither or both."""
        return bool(self.held & {"right", "d"}) - bool(self.held & {"left", "a"})

    @property
    def y(self) -> int:
        """-1 for up or W, 1 for down or S, and 0 for neither or both."""
        return bool(self.held & {"down", "s"}) - bool(self.held & {"up", "w"})


class Keyboard:
    """Keeps presses until a tick takes them, so that a tap between two ticks is not lost."""

    def __init__(self) -> None:
        self.held: set[str] = set()
        self._waiting: deque[str] = deque(maxlen=_MOST_WAITING)

    def press(self, name: str) -> None:
        # Repeats must not pile up, or a player would walk on after letting go.
        if name not in self.held or not self._waiting:
            self._waiting.append(name)
        self.held.add(name)

    def release(self, name: str) -> None:
        self.held.discard(name)

    def forget_presses(self) -> None:
        self._waiting.clear()

    def take(self) -> Keys:
        pressed = self._waiting.popleft() if self._waiting else ""
        return Keys(frozenset(self.held | {pressed}) - {""}, pressed)
