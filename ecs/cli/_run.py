"""The `run` command."""

import contextlib
from typing import Any

import click

from ecs.cli._common import show
from ecs.cli._options import format_options, game_options, json_option, open_world
from ecs.cli._timing import Stopwatch, compile_ahead


@click.command()
@click.argument("source", metavar="LEVEL")
@click.option(
    "--ticks",
    type=click.IntRange(0, 10**18),
    metavar="N",
    default=100_000,
    show_default=True,
    help="Stop here if the game has not ended.",
)
@game_options
@json_option
@format_options
def run(source: str, ticks: int, as_json: bool, **options: Any) -> None:
    """Run a level headless, under its game's autopilot."""
    world = open_world(source, **options)
    compile_ahead(world)
    with contextlib.closing(Stopwatch(ticks)) as watch:
        watch.run(world, ticks)
    facts = {
        "outcome": world.outcome.name.lower(),
        "ticks": world.tick,
        "score": world.score,
        "events": world.event_counts(),
        "ticks_per_second": world.tick / watch.seconds if watch.seconds else 0.0,
        "digest": world.digest(),
    }
    show(facts, as_json)
