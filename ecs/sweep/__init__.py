"""Many levels times many seeds, on this machine or on a Dask cluster. See docs/sweeps.md."""

import sys

from ecs.sweep._endings import Setback, setbacks
from ecs.sweep._policies import with_policy
from ecs.sweep._results import Failure, Row, SweepError, read
from ecs.sweep._sweep import run
from loaders import _moved

__all__ = ["Failure", "Row", "Setback", "SweepError", "read", "run", "setbacks", "with_policy"]

_moved.publish(sys.modules[__name__])
