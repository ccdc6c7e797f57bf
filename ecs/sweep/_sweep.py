"""A sweep from its levels to its last row."""

import contextlib
import dataclasses
import logging
import operator
import os
import re
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ecs._game import Game, find_game, level_and_game
from ecs._limits import INT64_MAX, within
from ecs.sweep._cluster import Cluster
from ecs.sweep._job import Job, Order
from ecs.sweep._pool import Pool, Threads, play_all
from ecs.sweep._records import Failure, Result, Row, SweepError
from ecs.sweep._results import Results, format_of
from loaders import Level

_Source = str | os.PathLike[str] | Level

_MAX_THREADS = 1024
# These would break a row's line, or are a file name's bytes that are not UTF-8.
_UNWRITABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def run(
    levels: Iterable[str | os.PathLike[str]] | Mapping[str, _Source],
    seeds: Iterable[int],
    *,
    ticks: int = 100_000,
    game: Game | str | None = None,
    settings: Mapping[str, int] | None = None,
    output: str | os.PathLike[str] | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> Generator[Row | Failure, None, None]:
    """Run each level with each seed, as the results are iterated over. Closing them stops it.

    `levels` are paths or bundled names, or a mapping from names of your choice to those or to
    `Level`s. Rows are added to `output`; those that it has already are yielded, not run again.
    `game`, `settings` and `options` are as for `ecs.load`. Raises `SweepError`.
    """
    sweep = Sweep(
        seeds=seeds if isinstance(seeds, range) else dict.fromkeys(map(operator.index, seeds)),
        ticks=within("ticks", ticks, 0, INT64_MAX),
        game=game,
        settings={name: operator.index(value) for name, value in (settings or {}).items()},
        output=None if output is None else Path(output),
        threads=None if threads is None else within("threads", threads, 1, _MAX_THREADS),
        scheduler=scheduler,
        options=options,
    )
    return sweep.run(named(levels))


def named(levels: Iterable[Any] | Mapping[str, _Source]) -> dict[str, _Source]:
    if isinstance(levels, str | os.PathLike | Level):
        raise TypeError("levels is a list of paths or names, or a mapping from names to levels")
    sources = levels if isinstance(levels, Mapping) else {os.fspath(each): each for each in levels}
    return {
        repr(name) if _UNWRITABLE.search(name) else name: source for name, source in sources.items()
    }


@dataclasses.dataclass(frozen=True, kw_only=True)
class Sweep:
    seeds: Collection[int]
    ticks: int
    game: Game | str | None
    settings: Mapping[str, int]
    output: Path | None
    threads: int | None
    scheduler: str | None
    options: dict[str, Any]
    say: Callable[[str], None] = logging.getLogger("ecs.sweep").warning
    on_load: Callable[[Level], object] = lambda level: None

    def __post_init__(self) -> None:
        if self.game is not None:
            find_game(self.game)
        if self.output:
            format_of(self.output)
        if self.scheduler is None:
            return
        if not self.scheduler.strip():
            raise SweepError("the scheduler's address is empty")
        if self.threads:
            raise SweepError("threads are for this machine; on a cluster, each worker has its own")
        if isinstance(self.game, Game):
            raise SweepError("workers import the game themselves, so name it as 'module:object'")

    def run(self, levels: Mapping[str, _Source]) -> Generator[Result, None, None]:
        prepared = [self._job(name, source) for name, source in levels.items()]
        yield from (each for each in prepared if isinstance(each, Failure))
        jobs = [each for each in prepared if isinstance(each, Job)]
        if jobs and self.output:
            with contextlib.closing(Results(self.output)) as results:
                yield from self._resume(jobs, results)
                yield from self._play(jobs, results)
        else:
            yield from self._play(jobs, None)

    def _job(self, name: str, source: _Source) -> Job | Failure:
        try:
            level, _ = level_and_game(source, self.game, self.options)
            self.on_load(level)
            return Job(Order(name, level, self.game, self.settings, self.ticks))
        except Exception as error:
            # A user's game can raise anything at all.
            return Failure(name, None, error)

    def _resume(self, jobs: list[Job], results: Results) -> Iterator[Row]:
        conditions = {job.name: job.conditions for job in jobs}
        results.resume(conditions, self.say)
        if others := ", ".join(repr(name) for name in results.rows if name not in conditions):
            unchecked = "they stay, but may be of another game or other options"
            self.say(f"{self.output}: it also has rows of {others:.200}; {unchecked}")
        earlier = (row for job in jobs for row in results.rows.get(job.name, {}).values())
        if kept := [row for row in earlier if row.seed in self.seeds]:
            self.say(f"{self.output}: resuming, with {len(kept):,} of the runs done already")
        yield from kept

    def _play(self, jobs: list[Job], results: Results | None) -> Iterator[Result]:
        done = results.rows if results else {}
        jobs = [job for job in jobs if next(self._seeds_left(job, done), None) is not None]
        if not jobs:
            return
        with contextlib.closing(self._pool()) as pool:
            for chunk in play_all(pool, ((job, self._seeds_left(job, done)) for job in jobs)):
                if results:
                    results.add(each for each in chunk if isinstance(each, Row))
                yield from chunk

    def _seeds_left(self, job: Job, done: Mapping[str, Mapping[int, Row]]) -> Iterator[int]:
        rows = done.get(job.name, {})
        return (seed for seed in self.seeds if seed not in rows)

    def _pool(self) -> Pool:
        return Cluster(self.scheduler, self.say) if self.scheduler else Threads(self.threads)
