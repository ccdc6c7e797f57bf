"""The commands that read a level without running it."""

from typing import Any

import click

import loaders
from ecs.cli._common import describe, show, warn, warning_lines
from ecs.cli._options import format_options, game_options, given, json_option, open_world


@click.command()
@click.argument("sources", metavar="LEVEL...", nargs=-1, required=True)
@game_options
@format_options
def check(sources: tuple[str, ...], **options: Any) -> None:
    """Report problems as file:line:column: message. Exits with 0 if all levels load."""
    failed = False
    for source in sources:
        try:
            open_world(source, **options)
        except loaders.LevelError as error:
            click.echo(describe(error), err=True)
            failed = True
        else:
            click.echo(f"{click.format_filename(source)}: ok")
    click.get_current_context().exit(failed)


@click.command()
@click.argument("source", metavar="LEVEL")
@json_option
@format_options
def info(source: str, as_json: bool, **options: Any) -> None:
    """Describe a level: its format, size and entities."""
    level = loaders.load(source, **given(options))
    facts = {
        "format": level.format,
        "game": level.game,
        "size": [level.width, level.height],
        "tick_ms": level.tick_ms,
        "entities": len(level.entities),
        "kinds": level.kinds(),
    }
    if as_json:
        facts["warnings"] = warning_lines(level)
    else:
        warn(level)
    show(facts, as_json)


@click.command()
@click.argument("source", metavar="IN")
@click.argument("target", metavar="OUT")
@format_options
def convert(source: str, target: str, **options: Any) -> None:
    """Write a level as Level JSON (OUT ends in .json), or in its own format again."""
    warn(loaders.convert(source, target, **given(options)))
