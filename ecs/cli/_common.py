"""What the commands share: errors and output."""

import io
import json
import sys
import traceback
from pathlib import Path
from typing import Any

import click

import ecs
import loaders

_OURS = (Path(ecs.__file__).parent, Path(loaders.__file__).parent)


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
            click.echo(describe(error), err=True)
            ctx.exit(1)


def describe(error: BaseException) -> str:
    """Word an error, with the place in the user's own code if it has one."""
    if isinstance(error, loaders.LevelError) and error.__cause__ and _place_of(error.__cause__):
        return f"{error}\n{describe(error.__cause__)}"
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
    theirs = [frame for frame in frames if _is_users(Path(frame.filename))]
    return f"{theirs[-1].filename}:{theirs[-1].lineno}: " if theirs else ""


def _is_users(file: Path) -> bool:
    installed = (Path(click.__file__).parents[1], Path(json.__file__).parents[1], *_OURS)
    return file.is_absolute() and not any(map(file.is_relative_to, installed))


def warning_lines(level: loaders.Level) -> list[str]:
    return [f"{problem.location}: warning: {problem.message}" for problem in level.warnings]


def warn(level: loaders.Level) -> loaders.Level:
    for line in warning_lines(level):
        click.echo(line, err=True)
    return level


def show(facts: dict[str, Any], as_json: bool) -> None:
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
    # A level's text could otherwise move the cursor or forge a line.
    return str(value) if str(value).isprintable() else repr(value)
