"""What a sweep gives."""

from typing import NamedTuple


class Row(NamedTuple):
    """One run, as `centitick run` reports it. `conditions` tells what it was made with."""

    level: str
    seed: int
    outcome: str
    ticks: int
    score: int
    digest: str
    conditions: str


class Failure(NamedTuple):
    """A run that raised or, if `seed` is None, a level that cannot be run."""

    level: str
    seed: int | None
    error: Exception


class SweepError(Exception):
    """The results file or the cluster cannot be used, or something was raised on a worker."""


Result = Row | Failure
