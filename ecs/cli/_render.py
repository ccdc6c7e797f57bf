"""The `render` command."""

import re
import sys
from pathlib import Path
from typing import Any

import click

from ecs.cli._options import _parse_size, format_options, game_options, open_world
from ecs.cli._timing import compile_ahead

_TICKS = click.IntRange(0, 10**18)
_ANIMATION_MS = 5_000
_HEATMAP_TICKS = 10_000

images_option = click.option(
    "--images",
    type=click.Path(exists=True, file_okay=False),
    metavar="FOLDER",
    help="Where image paths start.  [default: the file's folder]",
)


def _parse_camera(ctx: click.Context, option: click.Parameter, text: str | None) -> Any:
    if text in (None, "whole"):
        return text
    if not re.fullmatch(r"(\s*[-+]?\d{1,9}\s*,){4}", f"{text},"):
        raise click.BadParameter("write whole, or a box of the world as in 0,0,640,480")
    return tuple(map(int, str(text).split(",")))


@click.command()
@click.argument("source", metavar="LEVEL")
@click.option("-o", "--output", metavar="FILE", help="A .png, .svg or .gif file.")
@click.option(
    "--ticks",
    type=_TICKS,
    metavar="N",
    help="Ticks to run.  [default: 0; 5 seconds for an animation; 10,000 for a heatmap]",
)
@click.option("--start", type=_TICKS, default=0, metavar="N", help="Ticks to run unseen first.")
@click.option("--every", type=click.IntRange(1), metavar="N", help="Ticks from frame to frame.")
@click.option("--fit", callback=_parse_size, metavar="WxH", help="The picture's greatest size.")
@click.option("--camera", callback=_parse_camera, metavar="whole|X,Y,W,H", help="What to show.")
@click.option("--status/--no-status", default=True, help="Write the tick, score and outcome.")
@images_option
@click.option("--no-images", is_flag=True, help="Draw shapes in place of the level's images.")
@click.option("--debug", is_flag=True, help="Draw colliders, velocities and contacts.")
@click.option("--heatmap", is_flag=True, help="Show where bodies went.")
@click.option("--renderer", metavar="NAME", help="A name or module:object, not by extension.")
@game_options
@format_options
def render(
    source: str,
    output: str | None,
    ticks: int | None,
    start: int,
    renderer: str | None,
    **options: Any,
) -> None:
    """Draw a level, or a run of it under the autopilot."""
    import ecs.render
    from ecs.render._filming import is_still

    if output is None and renderer is None:
        raise click.UsageError("Say where the picture goes, with -o FILE or --renderer NAME.")
    if renderer and ":" in renderer:
        sys.path.insert(0, str(Path.cwd()))
    view = {
        name: options.pop(name) for name in ("every", "fit", "camera", "status", "debug", "heatmap")
    }
    images = options.pop("images") or True
    view["images"] = not options.pop("no_images") and images
    world = open_world(source, **options)
    target = ecs.render.open_renderer(output, renderer)
    if ticks is None:
        usual = 0 if is_still(target) else _ANIMATION_MS // world.tick_ms
        ticks = _HEATMAP_TICKS if view["heatmap"] else usual
    if start or ticks:
        compile_ahead(world)
    if start:
        world.run(start)
    ecs.render.render(world, target, ticks, **view)
