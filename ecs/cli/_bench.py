"""The `bench` command."""

import contextlib
from pathlib import Path
from typing import Any

import click

import ecs
from ecs import scenes
from ecs.cli._common import show
from ecs.cli._options import format_options, game_options, given, json_option, open_world
from ecs.cli._timing import Stopwatch, compile_ahead

_BODY_TICKS = 100_000_000
_MAX_DEFAULT_TICKS = 1_000_000
# Movers are counted this many times in a run, since a game spawns and despawns them.
_CENSUSES = 20


def _world(source: str, seed: int, **options: Any) -> ecs.World:
    scene_options = given({name: options.pop(name) for name in ("bodies", "cover")})
    if source == "crowd" and not Path(source).exists():
        if given(options):
            raise click.UsageError("the crowd takes no game or format options; they are for levels")
        return scenes.crowd(seed=seed, **scene_options)
    if scene_options:
        raise click.UsageError("--bodies and --cover are for the crowd, not for levels")
    return open_world(source, seed, **options)


def _movers(world: ecs.World) -> int:
    return len(world.query(ecs.Velocity))


def _measure(world: ecs.World, ticks: int) -> tuple[float, int, int]:
    """Return the seconds, body-ticks and contacts. A game that ends is started again."""
    # Only a game can end, and a large crowd is better off without the copy.
    start = world.snapshot() if world.level else None
    body_ticks = contacts = 0
    with contextlib.closing(Stopwatch(ticks)) as watch:
        while watch.done < ticks:
            movers, hits = _movers(world), world.event_counts()["hit"]
            body_ticks += movers * watch.run(world, min(ticks // _CENSUSES + 1, ticks - watch.done))
            contacts += world.event_counts()["hit"] - hits
            if start and world.outcome != ecs.Outcome.RUNNING:
                world.restore(start)
    return watch.seconds, body_ticks, contacts


@click.command()
@click.argument("source", metavar="[LEVEL]", default="crowd")
@click.option(
    "--bodies",
    type=click.IntRange(1, ecs.MAX_ENTITIES - 4),
    metavar="N",
    help="The crowd's bodies.  [default: 10000]",
)
@click.option(
    "--cover",
    type=click.FloatRange(0.0001, 1),
    metavar="SHARE",
    help="The share of the area that they cover.  [default: 0.1]",
)
@click.option(
    "--ticks",
    type=click.IntRange(1, 10**18),
    metavar="N",
    help="Ticks to time.  [default: about a second's worth]",
)
@game_options
@json_option
@format_options
def bench(source: str, ticks: int | None, as_json: bool, **options: Any) -> None:
    """Measure the collision throughput of a level, or of the built-in scene "crowd"."""
    world = _world(source, **options)
    if world.outcome != ecs.Outcome.RUNNING:
        raise click.ClickException("the game is over before it starts, so there is nothing to time")
    movers = _movers(world)
    ticks = ticks or min(_BODY_TICKS // (len(world.query()) + 1) + 20, _MAX_DEFAULT_TICKS)
    compile_ahead(world)
    seconds, body_ticks, contacts = _measure(world, ticks)
    facts = {
        "bodies": movers,
        "ticks": ticks,
        "seconds": seconds,
        "body_ticks_per_second": body_ticks / seconds,
        "contacts_per_second": contacts / seconds,
    }
    show(facts, as_json)
