"""The commands that work on one world or level at a time.

A package that only one command needs is imported inside that command, so that it does not slow
the start of the others.
"""

import contextlib
import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import ecs
import loaders
from ecs import scenes
from ecs.cli._meaning import meaning_of, show_meaning
from ecs.cli._options import (
    MAX_TICKS,
    all_settings,
    allow_local_import,
    debug_option,
    each_level,
    format_options,
    game_options,
    given,
    images_option,
    json_option,
    open_world,
    parse_camera,
    parse_game,
    parse_size,
    record_option,
    ticks_option,
)
from ecs.cli._output import Stopwatch, compile_ahead, describe_error, show, warn, warning_lines
from ecs.cli._sweep import policy_option

if TYPE_CHECKING:
    from ecs.replay import Replay

_TICKS = click.IntRange(0, MAX_TICKS)
# How long `render` runs without --ticks.
_ANIMATION_MS = 5_000
_HEATMAP_TICKS = 10_000
# How long `bench` runs without --ticks.
_BENCH_BODY_TICKS = 100_000_000
_BENCH_MAX_TICKS = 1_000_000
# `bench` counts the movers this many times in a run, since a game spawns and despawns them.
_MOVER_COUNTS = 20


@click.command()
@click.argument("sources", metavar="LEVEL...", nargs=-1, required=True)
@game_options
@format_options
def check(sources: tuple[str, ...], **options: Any) -> None:
    """Report problems as file:line:column: message. Exits with 0 if all levels load.

    An LDtk project or a Tiled world stands for all of its levels.
    """
    failed = False
    for source in each_level(sources):
        try:
            open_world(source, **options)
        except loaders.LevelError as error:
            click.echo(describe_error(error), err=True)
            failed = True
        else:
            click.echo(f"{click.format_filename(source)}: ok")
    click.get_current_context().exit(failed)


@click.command()
@click.argument("source", metavar="LEVEL")
@json_option
@format_options
def info(source: str, as_json: bool, **options: Any) -> None:
    """Describe a level: its size and entities, and for a map what each layer became and why."""
    level = loaders.load(source, **given(options))
    facts = {
        "format": level.format,
        "game": level.game,
        "size": [level.width, level.height],
        "tick_ms": level.tick_ms,
        "entities": len(level.entities),
        "kinds": level.kinds(),
    }
    if level.format in ("tiled", "ldtk") and (names := loaders.read(source).level_names()):
        facts["levels"] = list(names) if as_json else ", ".join(names)
    meaning = meaning_of(level)
    if as_json:
        facts |= {"rates": level.metadata["rates"], "meaning": meaning} if meaning else {}
        facts["warnings"] = warning_lines(level)
    else:
        warn(level)
    show(facts, as_json)
    if meaning and not as_json:
        show_meaning(level, meaning)


@click.command()
@click.argument("source", metavar="IN")
@click.argument("target", metavar="OUT")
@format_options
def convert(source: str, target: str, **options: Any) -> None:
    """Convert a level to or from Level JSON.

    It is written as Level JSON if OUT ends in .json, or else in its own format.
    """
    warn(loaders.convert(source, target, **given(options)))


@click.command()
@click.argument("source", metavar="LEVEL")
@ticks_option
@record_option
@click.option(
    "--keyframe-ticks",
    type=click.IntRange(1, MAX_TICKS),
    metavar="N",
    help="Ticks between the replay's keyframes.  [default: more as the run goes on]",
)
@policy_option("autopilot")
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
    if record is not None and options["policy"] != "autopilot":
        raise click.UsageError("a replay cannot name a policy; the same --seed repeats the run")
    world = open_world(source, **options)
    compile_ahead(world)
    with (
        _recorded(world, record, options, keyframe_ticks) as running,
        contextlib.closing(Stopwatch(ticks)) as watch,
    ):
        watch.run(running, ticks)
    facts = _result_of(world) | {
        "events": world.event_counts(),
        "ticks_per_second": world.tick / watch.seconds if watch.seconds else 0.0,
        "digest": world.digest(),
    }
    show(facts, as_json)


def _result_of(world: ecs.World) -> dict[str, Any]:
    return {"outcome": world.outcome.name.lower(), "ticks": world.tick, "score": world.score}


def _recorded(
    world: ecs.World, path: str | None, options: dict[str, Any], keyframe_ticks: int | None
) -> contextlib.AbstractContextManager[ecs.World]:
    """Return a recorder that stands in for the world, or without a path the world itself."""
    if path is None:
        return contextlib.nullcontext(world)
    from ecs.replay import Recorder

    return Recorder(
        world,
        path,
        game=options["game"],
        seed=options["seed"],
        settings=all_settings(options["settings"], options["tanks"]),
        keyframe_ticks=keyframe_ticks,
    )


@click.command()
@click.argument("source", metavar="LEVEL")
@record_option
@click.option("--autopilot", is_flag=True, help="Watch the game play itself.")
@click.option(
    "--ticks",
    type=click.IntRange(0),
    metavar="N",
    help="Close the window at this tick, or at the game's end.",
)
@debug_option
@images_option
@game_options
@format_options
def play(source: str, settings: dict[str, int], tanks: int | None, **options: Any) -> None:
    """Play a level in a window, which lists the keys."""
    import ecs.play

    settings = all_settings(settings, tanks)
    world = ecs.play.play(source, settings=settings, on_load=_warn_and_compile, **given(options))
    show(_result_of(world) | {"digest": world.digest()}, as_json=False)


def _warn_and_compile(world: ecs.World) -> None:
    if world.level:
        warn(world.level)
    compile_ahead(world)


@click.command()
@click.argument("source", metavar="LEVEL")
@click.option("-o", "--output", metavar="FILE", help="A .png, .svg or .gif file.")
@click.option(
    "--ticks",
    type=_TICKS,
    metavar="N",
    help="Ticks to run.  [default: 0; 5 seconds for an animation; 10,000 for a heatmap]",
)
@click.option("--start", type=_TICKS, default=0, metavar="N", help="Ticks to run before drawing.")
@click.option("--every", type=click.IntRange(1), metavar="N", help="Ticks from frame to frame.")
@click.option("--fit", callback=parse_size, metavar="WxH", help="The picture's greatest size.")
@click.option("--camera", callback=parse_camera, metavar="whole|X,Y,W,H", help="What to show.")
@click.option("--status/--no-status", default=True, help="Write the tick, score and outcome.")
@images_option
@click.option("--no-images", is_flag=True, help="Draw shapes in place of the level's images.")
@debug_option
@click.option("--heatmap", is_flag=True, help="Show where bodies went.")
@click.option("--player-heatmap", is_flag=True, help="Show where the player alone went.")
@click.option(
    "--renderer",
    metavar="NAME",
    help="A registered name, or module:object.  [default: by the output's extension]",
)
@policy_option("autopilot")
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
    from ecs.render._renderers import is_still

    if output is None and renderer is None:
        raise click.UsageError("Say where the picture goes, with -o FILE or --renderer NAME.")
    allow_local_import(renderer)
    view = {
        name: options.pop(name) for name in ("every", "fit", "camera", "status", "debug", "heatmap")
    }
    view["heatmap"] = "player" if options.pop("player_heatmap") else view["heatmap"]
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


@click.command()
@click.argument("file")
@click.option("--tick", type=click.IntRange(0), metavar="N", help="Seek here.  [default: the end]")
@click.option("--against", metavar="FILE", help="Find where it diverges from this other replay.")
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
    opened = _open_replay(file, game)
    if watch:
        from ecs.play import watch as watch_replay

        watch_replay(opened, tick, images=images or True)
        return
    other = _open_replay(against, game) if against else None
    found = None if no_verify else opened.find_divergence(other)
    # A file recorded under earlier rules may diverge. That was warned of, and is not a failure.
    failed = bool(found and (other or opened.rules_version == ecs.RULES_VERSION))
    facts: dict[str, Any] = {}
    if not other:
        facts = {"first_tick": opened.first_tick, "last_tick": opened.last_tick}
        facts |= {} if failed else _facts_at(opened, opened.last_tick if tick is None else tick)
    if as_json:
        facts |= {"game": opened.game, "seed": opened.seed, "complete": opened.complete}
        facts["divergence"] = found and dataclasses.asdict(found)
    if not no_verify:
        sides = "the two files" if other else "the file and its simulation"
        facts["result"] = f"comparing {sides}, {found}" if found else f"{sides} agree"
    show(facts, as_json)
    click.get_current_context().exit(failed)


def _open_replay(file: str, game: ecs.Game | None) -> "Replay":
    from ecs.replay import Replay

    opened = Replay(file, game=game)
    for warning in opened.warnings:
        click.echo(f"{click.format_filename(file)}: warning: {warning}", err=True)
    compile_ahead(opened._recording.blank)
    return opened


def _facts_at(opened: "Replay", tick: int) -> dict[str, Any]:
    world = opened.seek(tick)
    return _result_of(world) | {"events": world.event_counts(), "digest": world.digest()}


@click.command()
@click.argument("source", metavar="[LEVEL]", default="crowd")
@click.option(
    "--bodies",
    type=click.IntRange(1, ecs.MAX_ENTITIES - 4),
    metavar="N",
    help="A scene's bodies.  [default: 10000]",
)
@click.option(
    "--cover",
    type=click.FloatRange(0.0001, 1),
    metavar="SHARE",
    help="The share of the area that they cover.  [default: 0.1]",
)
@click.option(
    "--ticks",
    type=click.IntRange(1, MAX_TICKS),
    metavar="N",
    help="Ticks to time.  [default: about a second's worth]",
)
@game_options
@json_option
@format_options
def bench(source: str, ticks: int | None, as_json: bool, **options: Any) -> None:
    """Measure collision throughput.

    LEVEL may be a built-in scene: "crowd", which is the default; the same with a rule that is
    "steered", "querying" or "summing"; or a "pile" at rest.
    """
    world = _bench_world(source, **options)
    if world.outcome != ecs.Outcome.RUNNING:
        raise click.ClickException("the game is over before it starts, so there is nothing to time")
    movers = _movers(world)
    ticks = ticks or min(_BENCH_BODY_TICKS // (len(world.query()) + 1) + 20, _BENCH_MAX_TICKS)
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


def _bench_world(source: str, seed: int, **options: Any) -> ecs.World:
    scene_options = given({name: options.pop(name) for name in ("bodies", "cover")})
    if source in scenes.SCENES and not Path(source).exists():
        if given(options):
            raise click.UsageError("a scene takes no game or format options; they are for levels")
        return scenes.SCENES[source](seed=seed, **scene_options)
    if scene_options:
        raise click.UsageError("--bodies and --cover are for the built-in scenes, not for levels")
    return open_world(source, seed, **options)


def _movers(world: ecs.World) -> int:
    return len(world.query(ecs.Velocity))


def _measure(world: ecs.World, ticks: int) -> tuple[float, int, int]:
    """Return the seconds, body-ticks and contacts. A game that ends is started again."""
    # A scene has no level and never ends, so it is spared the memory of a snapshot.
    start = world.snapshot() if world.level else None
    body_ticks = contacts = 0
    with contextlib.closing(Stopwatch(ticks)) as watch:
        while watch.done < ticks:
            movers, hits = _movers(world), world.event_counts()["hit"]
            part = min(ticks // _MOVER_COUNTS + 1, ticks - watch.done)
            body_ticks += movers * watch.run(world, part)
            contacts += world.event_counts()["hit"] - hits
            if start and world.outcome != ecs.Outcome.RUNNING:
                world.restore(start)
    return watch.seconds, body_ticks, contacts
