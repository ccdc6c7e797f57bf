"""What the commands print: results, warnings, errors and progress."""

import gc
import io
import json
import sys
import time
import traceback
from pathlib import Path
from typing import Any

import click

import ecs
import loaders
from ecs._compile import announce_compiles, compile_notice

_OUR_FOLDERS = (Path(ecs.__file__).parent, Path(loaders.__file__).parent)
_UPDATE_SECONDS = 0.1
# A run that is over sooner than this shows no progress bar.
_QUIET_SECONDS = 1.0


def show(facts: dict[str, Any], as_json: bool) -> None:
    """Print a command's result, as one line of JSON or as a table of two columns."""
    if as_json:
        click.echo(json.dumps(facts))
        return
    labels = [name.replace("_", " ") for name in facts]
    for label, value in zip(labels, facts.values(), strict=True):
        click.echo(f"{label:<{max(map(len, labels))}}  {_readable(value)}")


def _readable(value: Any) -> str:
    match value:
        case dict():
            return (
                ", ".join(f"{_readable(name)} {count:,}" for name, count in value.items()) or "none"
            )
        case [width, height]:
            return f"{width}x{height}"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"
    # Control characters in a level's text are escaped, so they cannot move the cursor or add lines.
    return str(value) if str(value).isprintable() else repr(value)


def warning_lines(level: loaders.Level) -> list[str]:
    return [f"{problem.location}: warning: {problem.message}" for problem in level.warnings]


def warn(level: loaders.Level) -> loaders.Level:
    """Print a level's warnings, and return the level."""
    for line in warning_lines(level):
        click.echo(line, err=True)
    return level


class ReportingGroup(click.Group):
    """Turns an error into a message and an exit status of 1."""

    def invoke(self, ctx: click.Context) -> Any:
        # A level's text must not crash a terminal that cannot show it.
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.Abort, click.exceptions.Exit, BrokenPipeError):
            raise
        except Exception as error:
            # A user's game can raise anything at all.
            click.echo(describe_error(error), err=True)
            ctx.exit(1)


def describe_error(error: BaseException) -> str:
    """Return an error's message, with the file and line in the user's own code if it has one."""
    if isinstance(error, loaders.LevelError) and error.__cause__ and _place_of(error.__cause__):
        return f"{error}\n{describe_error(error.__cause__)}"
    if isinstance(error, loaders.LevelError | ecs.SystemCompileError):
        return str(error)
    cause = f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError):
        return f"{error.filename}:{error.lineno}: {type(error).__name__}: {error.msg}"
    if notes := getattr(error, "__notes__", None):
        return "\n".join([cause, *notes])
    return _place_of(error) + cause


def _place_of(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    user_frames = [frame for frame in frames if _is_user_code(Path(frame.filename))]
    return f"{user_frames[-1].filename}:{user_frames[-1].lineno}: " if user_frames else ""


def _is_user_code(file: Path) -> bool:
    installed = (Path(click.__file__).parents[1], Path(json.__file__).parents[1], *_OUR_FOLDERS)
    return file.is_absolute() and not any(map(file.is_relative_to, installed))


def compile_ahead(world: ecs.World) -> None:
    """Load or compile the world's code, saying so if that will take a while."""
    announced = False

    def announce(name: str) -> None:
        nonlocal announced
        if not announced:
            click.echo(compile_notice(), err=True)
        announced = True

    with announce_compiles(announce):
        world._runner.compile()
    # Numba's objects live until the exit, and the collector need not search them again and again.
    gc.freeze()


class Stopwatch:
    """Times a total of `ticks`, and shows a bar on a terminal once that has taken a while."""

    def __init__(self, ticks: int) -> None:
        self.seconds = 0.0
        self.done = 0
        self._total = ticks
        self._step = 1
        self._bar: Any = None

    def run(self, world: ecs.World, ticks: int) -> int:
        """Do `world.run(ticks)`, counting only the time spent in the world."""
        left = ticks
        while left and world.outcome == ecs.Outcome.RUNNING:
            started = time.perf_counter()
            ran = world.run(min(self._step, left))
            elapsed = time.perf_counter() - started
            self.seconds += elapsed
            self.done += ran
            left -= ran
            # Each call is sized to last until the next update, and grows at most 16 times.
            self._step = int(ran * _UPDATE_SECONDS / max(elapsed, _UPDATE_SECONDS / 16)) + 1
            self._show_progress()
        return ticks - left

    def _show_progress(self) -> None:
        if self._bar is not None:
            self._bar.update(self.done - self._bar.n)
        elif self.seconds > _QUIET_SECONDS and sys.stderr.isatty():
            # Imported here because a short run is over before the import would be.
            from tqdm import tqdm

            self._bar = tqdm(
                total=self._total, initial=self.done, unit="tick", unit_scale=True, leave=False
            )

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
