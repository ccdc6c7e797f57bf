"""The `play` command."""

from typing import Any

import click

import ecs
from ecs.cli._common import show, warn
from ecs.cli._options import format_options, game_options, given
from ecs.cli._render import images_option
from ecs.cli._timing import compile_ahead


def _prepare(world: ecs.World) -> None:
    if world.level:
        warn(world.level)
    compile_ahead(world)


@click.command()
@click.argument("source", metavar="LEVEL")
@click.option("--record", metavar="FILE", help="Write a replay.")
@click.option("--autopilot", is_flag=True, help="Watch the game play itself.")
@click.option(
    "--ticks", type=click.IntRange(0), metavar="N", help="Close here, or when the game ends."
)
@click.option("--debug", is_flag=True, help="Draw colliders, velocities and contacts.")
@images_option
@game_options
@format_options
def play(source: str, settings: dict[str, int], tanks: int | None, **options: Any) -> None:
    """Play a level in a window, which lists the keys."""
    import ecs.play

    settings = settings | given({"tanks": tanks})
    world = ecs.play.play(source, settings=settings, on_load=_prepare, **given(options))
    facts = {"outcome": world.outcome.name.lower(), "ticks": world.tick, "score": world.score}
    show(facts | {"digest": world.digest()}, as_json=False)
