"""Many levels times many seeds, on this machine or on a Dask cluster. See docs/sweeps.md."""

from ecs.sweep._records import Failure, Row, SweepError
from ecs.sweep._sweep import run

__all__ = ["Failure", "Row", "SweepError", "run"]
