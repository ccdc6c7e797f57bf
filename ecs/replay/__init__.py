"""Recording a run, playing it back, and finding where two runs part. See docs/replays.md."""

from ecs.replay._divergence import Divergence, find_divergence
from ecs.replay._errors import ReplayError
from ecs.replay._playback import Playback
from ecs.replay._recorder import Recorder
from ecs.replay._replay import Replay

__all__ = ["Divergence", "Playback", "Recorder", "Replay", "ReplayError", "find_divergence"]
