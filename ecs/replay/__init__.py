"""Recording a run, playing it back, and finding where two runs part. See docs/replays.md."""

import sys

from ecs.replay._divergence import Divergence, find_divergence
from ecs.replay._format import ReplayError
from ecs.replay._playback import Playback
from ecs.replay._recorder import Recorder
from ecs.replay._replay import Replay
from loaders import _moved

__all__ = ["Divergence", "Playback", "Recorder", "Replay", "ReplayError", "find_divergence"]

_moved.publish(sys.modules[__name__])
