"""The `run` command."""

import contextlib
from typing import Any

import click

import ecs
from ecs.cli._common import show
from ecs.cli._options import (
    format_options,
    game_options,
    given,
    json_option,
    open_world,
    ticks_option,
)
from ecs.cli._timing import Stopwatch, compile_ahead


def recorded(
    world: ecs.World, path: str | None, options: dict[str, Any], keyframe_ticks: int | None = None
) -> contextlib.AbstractContextManager[ecs.World]:
    """Stand a recorder in for a world that `open_world` made of these options, given a path."""
    if path is None:
        return contextlib.nullcontext(world)
    from ecs.replay import Recorder

    return Recorder(
        world,
        path,
        game=options["game"],
        seed=options["seed"],
        settings=options["settings"] | given({"tanks": options["tanks"]}),
        keyframe_ticks=keyframe_ticks,
    )


@click.command()
@click.argument("source", metavar="LEVEL")
@ticks_option
@click.option("--record", metavar="FILE", help="Write a replay.")
@click.option(
    "--keyframe-ticks",
    type=click.IntRange(1, 10**18),
    metavar="N",
    help="Ticks between its keyframes.  [default: more as the run goes on]",
)
@game_options
@json_option
@format_options
def run(
    source: str,
    ticks: int,
    record: str | None,
    keyframe_ticks: int | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Run a level headless, under its game's autopilot."""
    if keyframe_ticks and record is None:
        raise click.UsageError("--keyframe-ticks is for --record")
    world = open_world(source, **options)
    compile_ahead(world)
    with (
        recorded(world, record, options, keyframe_ticks) as running,
        contextlib.closing(Stopwatch(ticks)) as watch,
    ):
        watch.run(running, ticks)
    facts = {
        "outcome": world.outcome.name.lower(),
        "ticks": world.tick,
        "score": world.score,
        "events": world.event_counts(),
        "ticks_per_second": world.tick / watch.seconds if watch.seconds else 0.0,
        "digest": world.digest(),
    }
    show(facts, as_json)
