"""One esper world by name, whichever is the current one, and the events that wait for it."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

import esper


class Scene:
    """Stands for the esper world that is current when it is made."""

    def __init__(self) -> None:
        self.name = esper.current_world
        self.waiting: deque[tuple[str, object]] = deque()
        self.delivering = False
        self._afterwards = self.name

    @property
    def exists(self) -> bool:
        return self.name in esper.list_worlds()

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Make it current for a while. A handler's `switch_world` takes effect at the end."""
        outer, self._afterwards = self._afterwards, esper.current_world
        try:
            self._enter()
            yield
        finally:
            if esper.current_world != self._afterwards:
                esper.switch_world(self._afterwards)
            self._afterwards = outer

    def deliver(self) -> bool:
        """Dispatch the waiting events in order, and return whether any had a handler.

        If a handler raises, the rest go on waiting.
        """
        self.delivering, heard = True, False
        try:
            while self.waiting:
                name, argument = self.waiting.popleft()
                heard |= name in esper.event_registry
                esper.dispatch_event(name, argument)
                if esper.current_world != self.name:
                    self._afterwards = esper.current_world
                    self._enter()
        finally:
            self.delivering = False
        return heard

    def _enter(self) -> None:
        if esper.current_world == self.name:
            return
        # Switching would silently make a new, empty world.
        if not self.exists:
            raise RuntimeError(f"the esper world {self.name!r} has been deleted")
        esper.switch_world(self.name)
