"""The game loop: real time, pausing, stepping and rewinding."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from ecs import Outcome
from ecs.play._controls import Keyboard
from ecs.play._timelines import Timeline
from ecs.render import Images, capture
from ecs.render.palette import MIST, WHITE, YELLOW
from loaders import LevelError

if TYPE_CHECKING:
    from ecs.render._window import Window

_HELP = (
    "P: pause    Period, Comma: step    Backspace: rewind    R: reload    Tab: debug    Esc: quit"
)

_REWIND_KEY, _REWIND_SPEED = "backspace", 2
# A longer gap between frames is a stall, such as a closed lid, and is not made up for.
_LONGEST_GAP_MS = 2000
# A world that cannot keep up slows down instead, so that the keys still answer.
_LONGEST_WORK_MS = 250


def _milliseconds() -> float:
    return 1000 * time.monotonic()


class GameLoop:
    """Moves a timeline by the clock and the keys. It is `done` on Esc, or at `last_tick`."""

    def __init__(
        self,
        timeline: Timeline,
        *,
        debug: bool = False,
        last_tick: int | None = None,
        clock: Callable[[], float] = _milliseconds,
    ) -> None:
        self.timeline, self.debug = timeline, debug
        self.paused = self._quit = False
        self._last_tick, self._clock = last_tick, clock
        self._keyboard, self._load_error = Keyboard(), ""
        self._last_update_ms: float | None = None
        self._owed_ms = 0.0

    @property
    def done(self) -> bool:
        return self._quit or (self._last_tick is not None and self._is_at_end)

    @property
    def notice(self) -> str:
        if self._load_error:
            return self._load_error
        if _REWIND_KEY in self._keyboard.held:
            return "Rewinding"
        if self.timeline.is_over:
            outcome = self.timeline.world.outcome
            ending = "The end" if outcome == Outcome.RUNNING else outcome.name.capitalize()
            return f"{ending}. R starts again, and Backspace goes back."
        return "Paused" if self.paused else ""

    def run(self, window: "Window", images: Images) -> None:
        """Draw, take keys and update, until the loop is done or the window is closed."""
        timeline = self.timeline
        while not self.done:
            frame = capture(
                timeline.world,
                follow=timeline.followed,
                fit=window.fit,
                images=images,
                debug=self.debug,
                events=timeline.events,
            )
            first_line = (self.notice, YELLOW) if self.notice else (timeline.help, WHITE)
            window.show(frame, [first_line, (_HELP, MIST)])
            for kind, key in window.input_events():
                if kind == "close":
                    return
                (self.press if kind == "down" else self.release)(key)
            self.update()

    def press(self, key: str) -> None:
        is_repeat = key in self._keyboard.held
        if key in (".", ","):
            self._step(forward=key == ".")
        elif key in ("escape", "p", "r", "tab", _REWIND_KEY):
            self._keyboard.held.add(key)
            if not is_repeat:
                self._obey(key)
        else:
            self._keyboard.press(key)

    def release(self, key: str) -> None:
        self._keyboard.release(key)

    def update(self) -> None:
        """Run, or take back, the ticks that have come due since the last call."""
        now, tick_ms = self._clock(), self.timeline.world.tick_ms
        elapsed = (
            0 if self._last_update_ms is None else min(now - self._last_update_ms, _LONGEST_GAP_MS)
        )
        self._last_update_ms = now
        if _REWIND_KEY in self._keyboard.held:
            self._owed_ms += _REWIND_SPEED * elapsed
            if self._owed_ms >= tick_ms:
                self._rewind(int(self._owed_ms // tick_ms))
        elif not self.paused:
            # The part of a tick that is left over is kept, or speed would vary with frame rate.
            ticks, self._owed_ms = divmod(max(self._owed_ms, 0) + elapsed, tick_ms)
            self._advance(int(ticks))

    @property
    def _is_at_end(self) -> bool:
        reached = self._last_tick is not None and self.timeline.world.tick >= self._last_tick
        return reached or self.timeline.is_over

    def _obey(self, key: str) -> None:
        self._load_error = ""
        match key:
            case "escape":
                self._quit = True
            case "p":
                self.paused = not self.paused
                self._keyboard.forget_presses()
            case "tab":
                self.debug = not self.debug
            case "r":
                self._restart()

    def _restart(self) -> None:
        try:
            self.timeline.restart()
        except LevelError as error:
            # A file that is being edited is often broken; the old world waits for the next try.
            self._load_error, self.paused = str(error), True
        else:
            self.paused = False
        self._keyboard.forget_presses()
        self._last_update_ms, self._owed_ms = None, 0

    def _step(self, forward: bool) -> None:
        self.paused, self._load_error = True, ""
        if forward:
            self._advance(1)
        else:
            self.timeline.back(1)

    def _advance(self, ticks: int) -> None:
        if self._is_at_end:
            self._keyboard.forget_presses()
        elif ticks:
            self.timeline.mark()
        deadline = self._clock() + _LONGEST_WORK_MS
        for _ in range(ticks):
            if self._is_at_end or self._clock() > deadline:
                break
            self.timeline.step(self._keyboard, self.debug)

    def _rewind(self, ticks: int) -> None:
        world = self.timeline.world
        start = world.tick
        self.timeline.back(ticks)
        # It may have gone further than was asked, and then waits for the clock.
        self._owed_ms -= max(start - world.tick, ticks) * world.tick_ms
        self._keyboard.forget_presses()
