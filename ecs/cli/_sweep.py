"""The `sweep` command, and how it shows rows, failures and progress as they come."""

import contextlib
import functools
import logging
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ecs._compile import announce_compiles, compile_notice
from ecs.cli._options import (
    all_settings,
    each_level,
    format_options,
    given,
    json_option,
    parse_game,
    settings_options,
    ticks_option,
)
from ecs.cli._output import describe_error, show, warn

if TYPE_CHECKING:
    from ecs.sweep import Failure, Row


def _parse_seeds(ctx: click.Context, option: click.Parameter, text: str) -> range:
    match = re.fullmatch(r"\s*([-+]?\d{1,18})\s*:\s*([-+]?\d{1,18})\s*", text)
    if not match or int(match[1]) >= int(match[2]):
        raise click.BadParameter("write the first seed and the one after the last, as in 0:10000")
    return range(int(match[1]), int(match[2]))


seeds_option = click.option(
    "--seeds",
    callback=_parse_seeds,
    metavar="A:B",
    default="0:100",
    show_default=True,
    help="From A up to, but not including, B.",
)


def policy_option(default: str) -> Callable[[Any], Any]:
    # The names are written out, because importing the sweep would slow every command's start.
    return click.option(
        "--policy",
        type=click.Choice(["autopilot", "noisy", "random"]),
        default=default,
        show_default=True,
        help="Who plays: the autopilot, the same with random slips, or random actions alone.",
    )


def _game_name(ctx: click.Context, option: click.Parameter, name: str | None) -> str | None:
    # Workers look the game up by name, so it is only checked here and the name is passed on.
    parse_game(ctx, option, name)
    return name


class _Report:
    """Shows a sweep as it goes: rows if no file takes them, failures, a bar and the summary."""

    def __init__(self, names: list[str], seeds: int, prints_rows: bool, as_json: bool) -> None:
        from tqdm import tqdm

        from ecs.sweep._results import Csv, JsonLines, Summary

        self.failed = False
        self._seeds = seeds
        self._as_json = as_json
        self._summaries = {name: Summary() for name in names}
        self._format = (JsonLines() if as_json else Csv()) if prints_rows else None
        # Rows that scroll by on the terminal show the progress themselves.
        hidden = not sys.stderr.isatty() or (prints_rows and sys.stdout.isatty())
        self._bar = tqdm(total=len(names) * seeds, unit="run", leave=False, disable=hidden)
        if self._format:
            click.echo(self._format.header, nl=False)

    def say(self, message: str) -> None:
        self._bar.write(message, file=sys.stderr)

    def add(self, result: "Row | Failure") -> None:
        from ecs.sweep import Failure

        summary = self._summaries[result.level]
        summary.add(result)
        self._bar.update(summary.facts(self._seeds)["not_run"] if result.seed is None else 1)
        if isinstance(result, Failure):
            self.failed = True
            run = result.level if result.seed is None else f"{result.level}, seed {result.seed}"
            self.say(f"{run}: {_wording(result.error)}")
        elif self._format:
            # As bytes, so that redirected rows are a results file whatever the terminal's encoding.
            click.echo(self._format.line(result).encode(), nl=False)

    def close(self) -> None:
        self._bar.close()

    def summarize(self) -> None:
        as_json = self._as_json and not self._format
        with contextlib.redirect_stdout(sys.stderr if self._format else sys.stdout):
            for index, (name, summary) in enumerate(self._summaries.items()):
                if index and not as_json:
                    click.echo()
                show({"level": name} | summary.facts(self._seeds), as_json)


def _wording(error: Exception) -> str:
    from ecs.sweep import SweepError

    return str(error) if isinstance(error, SweepError) else describe_error(error)


@contextlib.contextmanager
def _reporting(report: _Report, output: Path | None) -> Iterator[None]:
    from ecs.sweep import SweepError

    # Dask logs a traceback for each lost connection, which the sweep already reports in one line.
    logging.getLogger("distributed.client").disabled = True
    say_once = functools.cache(report.say)
    try:
        with contextlib.closing(report), announce_compiles(lambda name: say_once(compile_notice())):
            yield
    except SweepError as error:
        raise click.ClickException(str(error)) from error
    except KeyboardInterrupt:
        if output:
            report.say(f"\nThe same command resumes from the rows in {output}.")
        raise


@click.command()
@click.argument("sources", metavar="LEVEL...", nargs=-1, required=True)
@seeds_option
@policy_option("autopilot")
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="A .csv or .jsonl file to write, or to resume.  [default: print the rows]",
)
@ticks_option
@click.option("--threads", type=click.IntRange(1, 1024), metavar="N", help="[default: one a core]")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
@click.option("--game", callback=_game_name, metavar="GAME", help="Other rules, as for run.")
@settings_options
@json_option
@format_options
def sweep(sources: tuple[str, ...], seeds: range, as_json: bool, **options: Any) -> None:
    """Run each level with many seeds, and write a row for each run.

    An LDtk project or a Tiled world stands for all of its levels.
    """
    # Imported here so that the other commands start no later for it.
    from ecs.sweep._sweep import Sweep, named

    own = {name: options.pop(name) for name in ("ticks", "game", "output", "threads", "scheduler")}
    own["policy"] = options.pop("policy")
    settings = all_settings(options.pop("settings"), options.pop("tanks"))
    levels = named(each_level(sources))
    report = _Report(list(levels), len(seeds), own["output"] is None, as_json)
    with _reporting(report, own["output"]):
        own |= {"say": report.say, "on_load": warn}
        plan = Sweep(seeds=seeds, settings=settings, options=given(options), **own)
        with contextlib.closing(plan.run(levels)) as results:
            for result in results:
                report.add(result)
    report.summarize()
    click.get_current_context().exit(report.failed)
