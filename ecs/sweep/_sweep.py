"""A sweep from its levels to its last row."""

import contextlib
import dataclasses
import itertools
import logging
import operator
import os
import re
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ecs import Game
from ecs._internals import INT64_MAX, find_game, level_and_game, within
from ecs.sweep._cluster import Cluster
from ecs.sweep._jobs import Job, Order, Pool, Threads, play_all
from ecs.sweep._policies import check_policy
from ecs.sweep._results import Failure, Result, ResultsFile, Row, SweepError, format_of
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
    policy: str = "autopilot",
    **options: Any,
) -> Generator[Row | Failure, None, None]:
    """Run each level with each seed, as the results are iterated over. Closing them stops it.

    `levels` are paths or bundled names, or a mapping from names of your choice to those or to
    `Level`s. Rows are added to `output`; those that it has already are yielded first.
    `game`, `settings` and `options` are as for `ecs.load`, and `policy` as for `with_policy`.
    Raises `SweepError`.
    """
    sweep = Sweep(
        seeds=seeds if isinstance(seeds, range) else dict.fromkeys(map(operator.index, seeds)),
        ticks=within("ticks", ticks, 0, INT64_MAX),
        game=game,
        settings={name: operator.index(value) for name, value in (settings or {}).items()},
        output=None if output is None else Path(output),
        threads=None if threads is None else within("threads", threads, 1, _MAX_THREADS),
        scheduler=scheduler,
        policy=policy,
        options=options,
    )
    return sweep.run(named(levels))


def named(levels: Iterable[Any] | Mapping[str, _Source]) -> dict[str, _Source]:
    """Return the levels by the names that their rows will have."""
    if isinstance(levels, str | os.PathLike | Level):
        raise TypeError("levels is a list of paths or names, or a mapping from names to levels")
    sources = levels if isinstance(levels, Mapping) else {os.fspath(each): each for each in levels}
    return {
        repr(name) if _UNWRITABLE.search(name) else name: source for name, source in sources.items()
    }


@dataclasses.dataclass(frozen=True, kw_only=True)
class Sweep:
    """The checked arguments of `run`. The command gives `say` and `on_load` of its own."""

    seeds: Collection[int]
    ticks: int
    game: Game | str | None
    settings: Mapping[str, int]
    output: Path | None
    threads: int | None
    scheduler: str | None
    policy: str
    options: dict[str, Any]
    say: Callable[[str], None] = logging.getLogger("ecs.sweep").warning
    on_load: Callable[[Level], object] = lambda level: None

    def __post_init__(self) -> None:
        check_policy(self.policy)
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
            with contextlib.closing(ResultsFile(self.output, self.policy)) as results:
                yield from self._resume(jobs, results)
                yield from self._play(jobs, results)
        else:
            yield from self._play(jobs, None)

    def _job(self, name: str, source: _Source) -> Job | Failure:
        try:
            level, _ = level_and_game(source, self.game, self.options)
            self.on_load(level)
            return Job(Order(name, level, self.game, self.settings, self.ticks, self.policy))
        except Exception as error:
            # A user's game can raise anything at all.
            return Failure(name, None, error)

    def _resume(self, jobs: list[Job], results: ResultsFile) -> Iterator[Row]:
        conditions = {job.name: job.conditions for job in jobs}
        results.load(conditions)
        if others := ", ".join(repr(name) for name in results.rows if name not in conditions):
            unchecked = "they stay, but may be of another game or other options"
            self.say(f"{self.output}: it also has rows of {others:.200}; {unchecked}")
        yield from self._check_doubted(jobs, results)
        results.prepare_to_add(self.say)
        trusted = [
            row
            for job in jobs
            for seed, row in results.rows.get(job.name, {}).items()
            if seed in self.seeds and seed not in results.doubted.get(job.name, ())
        ]
        if trusted:
            self.say(f"{self.output}: resuming, with {len(trusted):,} of the runs done already")
        yield from trusted

    def _check_doubted(self, jobs: list[Job], results: ResultsFile) -> Iterator[Row]:
        if count := sum(map(len, results.doubted.values())):
            self.say(f"{self.output}: running {count:,} rows again to check them: {results.doubt}")
        with self._playing(jobs, lambda job: iter(results.doubted.get(job.name, ()))) as chunks:
            rows = map(results.confirmed, itertools.chain.from_iterable(chunks))
            yield from (row for row in rows if row.seed in self.seeds)

    def _play(self, jobs: list[Job], results: ResultsFile | None) -> Iterator[Result]:
        def seeds_left(job: Job) -> Iterator[int]:
            done = results.rows.get(job.name, {}) if results else {}
            return (seed for seed in self.seeds if seed not in done)

        with self._playing(jobs, seeds_left) as chunks:
            for chunk in chunks:
                if results:
                    results.add(each for each in chunk if isinstance(each, Row))
                yield from chunk

    @contextlib.contextmanager
    def _playing(
        self, jobs: list[Job], seeds_of: Callable[[Job], Iterator[int]]
    ) -> Iterator[Iterable[list[Result]]]:
        """Give the results in chunks. A cluster is not called if there is nothing to run."""
        if all(next(seeds_of(job), None) is None for job in jobs):
            yield ()
            return
        with contextlib.closing(self._pool()) as pool:
            yield play_all(pool, ((job, seeds_of(job)) for job in jobs))

    def _pool(self) -> Pool:
        return Cluster(self.scheduler, self.say) if self.scheduler else Threads(self.threads)
