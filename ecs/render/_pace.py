"""How ticks become frames."""

import math

_FRAME_MS = 40


def ticks_per_frame(tick_ms: int) -> int:
    """Return the ticks from one frame to the next, for up to 25 frames a second in real time."""
    return math.ceil(_FRAME_MS / tick_ms)
