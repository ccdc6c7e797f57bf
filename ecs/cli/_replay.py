"""The `replay` command."""

import dataclasses
from typing import TYPE_CHECKING, Any

import click

import ecs
from ecs.cli._common import show
from ecs.cli._options import json_option, parse_game
from ecs.cli._render import images_option
from ecs.cli._timing import compile_ahead

if TYPE_CHECKING:
    from ecs.replay import Replay


def _open(file: str, game: ecs.Game | None) -> "Replay":
    from ecs.replay import Replay

    opened = Replay(file, game=game)
    for warning in opened.warnings:
        click.echo(f"{click.format_filename(file)}: warning: {warning}", err=True)
    compile_ahead(opened._recording.blank)
    return opened


def _facts(opened: "Replay", tick: int) -> dict[str, Any]:
    world = opened.seek(tick)
    return {
        "outcome": world.outcome.name.lower(),
        "ticks": world.tick,
        "score": world.score,
        "events": world.event_counts(),
        "digest": world.digest(),
    }


@click.command()
@click.argument("file")
@click.option("--tick", type=click.IntRange(0), metavar="N", help="Seek here.  [default: the end]")
@click.option("--against", metavar="FILE", help="Say where it parts from this other replay.")
@click.option("--no-verify", is_flag=True, help="Only seek, from the nearest keyframe.")
@click.option(
    "--game",
    callback=parse_game,
    metavar="GAME",
    help="The rules, if they are not registered: module:object.",
)
@click.option("--watch", is_flag=True, help="Show it in a window, from --tick or the start.")
@images_option
@json_option
def replay(
    file: str,
    tick: int | None,
    against: str | None,
    no_verify: bool,
    game: ecs.Game | None,
    watch: bool,
    images: str | None,
    as_json: bool,
) -> None:
    """Verify a replay and seek in it. Exits with 1 if the runs diverge."""
    if against and (no_verify or tick is not None):
        raise click.UsageError("--against takes neither --tick nor --no-verify")
    if (watch and (against or as_json)) or (images and not watch):
        raise click.UsageError("--watch takes neither --against nor --json, and --images needs it")
    opened = _open(file, game)
    if watch:
        from ecs.play import watch as watch_replay

        watch_replay(opened, tick, images=images or True)
        return
    other = _open(against, game) if against else None
    found = None if no_verify else opened.find_divergence(other)
    # That earlier rules give other digests has been said, and is no fault of the file.
    failed = bool(found and (other or opened.rules_version == ecs.RULES_VERSION))
    facts: dict[str, Any] = {}
    if not other:
        facts = {"first_tick": opened.first_tick, "last_tick": opened.last_tick}
        facts |= {} if failed else _facts(opened, opened.last_tick if tick is None else tick)
    if as_json:
        facts |= {"game": opened.game, "seed": opened.seed, "complete": opened.complete}
        facts["divergence"] = found and dataclasses.asdict(found)
    if not no_verify:
        sides = "the two files" if other else "the file and its simulation"
        verdict = f"comparing {sides}, {found}" if found else f"{sides} agree"
        facts["result"] = verdict
    show(facts, as_json)
    click.get_current_context().exit(failed)
