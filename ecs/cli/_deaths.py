"""The `deaths` command, which draws where the runs of a level went wrong."""

import sys
from collections import Counter
from typing import Any

import click

import ecs
import loaders
from ecs._core.game import level_and_game
from ecs.cli._options import (
    MAX_TICKS,
    all_settings,
    chart_size_option,
    format_options,
    given,
    images_option,
    json_option,
    parse_game,
    settings_options,
)
from ecs.cli._output import compile_ahead, show, warn
from ecs.cli._sweep import policy_option, seeds_option


@click.command()
@click.argument("source", metavar="LEVEL")
@click.option("-o", "--output", required=True, metavar="FILE", help="A .png or .svg file.")
@seeds_option
@policy_option("noisy")
@click.option(
    "--ticks",
    type=click.IntRange(1, MAX_TICKS),
    metavar="N",
    default=10_000,
    show_default=True,
    help="A run that lasts this long has met a dead end.",
)
@chart_size_option
@click.option("--heatmap/--no-heatmap", default=True, help="Also show where the player went.")
@images_option
@click.option("--game", callback=parse_game, metavar="GAME", help="Other rules, as for run.")
@settings_options
@json_option
@format_options
def deaths(source: str, output: str, seeds: range, as_json: bool, **options: Any) -> None:
    """Play a level many times, and draw the deaths and dead ends over it."""
    # Imported here so that the other commands start no later for them.
    from tqdm import tqdm

    from ecs import render, sweep

    own = {name: options.pop(name) for name in ("game", "policy", "ticks", "heatmap")}
    view = {"fit": options.pop("fit"), "images": options.pop("images") or True, "status": False}
    settings = all_settings(options.pop("settings"), options.pop("tanks"))
    level, rules = level_and_game(warn(loaders.load(source, **given(options))), own["game"], {})
    game, target = sweep.with_policy(rules, own["policy"]), render.open_renderer(output)
    start = ecs.load(level, seed=seeds[0], game=game, settings=settings)
    heat = render.Heatmap(start, of="player")
    # A wrong option is refused before the runs rather than after them.
    render.capture(start, camera="whole", **view)
    compile_ahead(start)
    found: list[sweep.Setback] = []
    outcomes: Counter[str] = Counter()
    for seed in tqdm(seeds, unit="run", leave=False, disable=not sys.stderr.isatty()):
        world = ecs.load(level, seed=seed, game=game, settings=settings)
        found += sweep.setbacks(
            world, game, own["ticks"], watch=heat.add if own["heatmap"] else None
        )
        outcomes[world.outcome.name.lower()] += 1
    shown = heat if own["heatmap"] else None
    target.draw(render.capture(start, camera="whole", markers=found, heatmap=shown, **view))
    target.finish()
    causes = dict(Counter(each.cause for each in found).most_common())
    facts = {"runs": len(seeds), "outcomes": dict(sorted(outcomes.items())), "causes": causes}
    show(facts | ({"places": [each._asdict() for each in found]} if as_json else {}), as_json)
