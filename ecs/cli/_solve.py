"""The `solve` command, which searches for a way to win a level."""

import contextlib
import functools
import math
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import loaders
from ecs._compile import announce_compiles, compile_notice
from ecs.cli._options import (
    all_settings,
    chart_size_option,
    format_options,
    game_options,
    given,
    images_option,
    json_option,
)
from ecs.cli._output import show, warn

if TYPE_CHECKING:
    from ecs import Game
    from ecs.render import Renderer
    from ecs.solve import Verdict


_MAP_GAMES = ("platformer", "topdown")


def _parse_seconds(ctx: click.Context, option: click.Parameter, seconds: float) -> float:
    if not 0 < seconds < math.inf:
        raise click.BadParameter("write a number above 0")
    return seconds


def _parse_file(ctx: click.Context, option: click.Parameter, path: str | None) -> str | None:
    # Found out now rather than after the search.
    if path is not None and (Path(path).is_dir() or not Path(path).parent.is_dir()):
        raise click.BadParameter(f"{path!r} is not a file in a folder that exists")
    return path


@contextlib.contextmanager
def _progress_bar(seconds: float) -> Iterator[Callable[[float, int], None]]:
    from tqdm import tqdm

    layout, hidden = "{l_bar}{bar}| {n:.0f} of {total:g} s{postfix}", not sys.stderr.isatty()
    with tqdm(total=seconds, bar_format=layout, leave=False, disable=hidden) as bar:

        def advance(elapsed: float, states: int) -> None:
            bar.set_postfix_str(f"{states:,} states", refresh=False)
            bar.update(min(elapsed, seconds) - bar.n)

        say_once = functools.cache(functools.partial(bar.write, file=sys.stderr))
        with announce_compiles(lambda name: say_once(compile_notice())):
            yield advance


def _facts_of(verdict: "Verdict", as_json: bool) -> dict[str, Any]:
    work = {"states": verdict.states, "seconds": round(verdict.seconds, 3)}
    win = {"ticks": verdict.ticks, "score": verdict.score}
    if as_json:
        missed = [each._asdict() for each in verdict.missed]
        return {
            "won": verdict.won,
            "impossible": verdict.impossible,
            **win,
            **work,
            "missed": missed,
        }
    if verdict.won:
        return {"result": "a win was found", **win, **work}
    result = "no win exists: every state was tried" if verdict.impossible else "no win was found"
    return {"result": result, "missed": Counter(each.kind for each in verdict.missed), **work}


def _draw(verdict: "Verdict", target: "Renderer", game: "Game | None", view: Any) -> None:
    from ecs.render import capture
    from ecs.render._renderers import is_still, usual_stride
    from ecs.replay import Replay

    if is_still(target) or not verdict.ticks:
        target.draw(verdict.frame(**view))
    else:
        # A replay can stop at any tick, where the task's steps would set the animation's speed.
        with tempfile.TemporaryDirectory() as folder:
            verdict.write_replay(path := Path(folder, "win.replay"))
            playback = Replay(path, game=game).play()
            stride = usual_stride(playback.world, verdict.ticks, target)
            target.draw(capture(playback.world, **view))
            while not getattr(target, "closed", False) and playback.run(stride):
                target.draw(capture(playback.world, **view))
    target.finish()


@click.command()
@click.argument("source", metavar="LEVEL")
@click.option(
    "--seconds",
    type=float,
    callback=_parse_seconds,
    metavar="N",
    default=60,
    show_default=True,
    help="Give up after searching this long.",
)
@click.option("--record", callback=_parse_file, metavar="FILE", help="Write a win as a replay.")
@click.option(
    "-o",
    "--output",
    callback=_parse_file,
    metavar="FILE",
    help="Draw the win's route, or else all that was reached: .png or .svg. A .gif plays the win.",
)
@chart_size_option
@images_option
@game_options
@json_option
@format_options
def solve(
    source: str, record: str | None, output: str | None, as_json: bool, **options: Any
) -> None:
    """Search for a way to win a level. Exits with 0 whether or not it finds one."""
    # Imported here so that the other commands start no later for them.
    import ecs.render
    import ecs.solve

    own = {name: options.pop(name) for name in ("seconds", "seed", "game")}
    own["settings"] = all_settings(options.pop("settings"), options.pop("tanks"))
    view = {"fit": options.pop("fit"), "images": options.pop("images") or True}
    level = warn(loaders.load(source, **given(options)))
    if not own["game"] and level.game in _MAP_GAMES and not {"goal", "coin"} & {*level.kinds()}:
        remedy = "name one with --kind NAME=goal"
        click.echo(f"{level.location}: warning: the map has no goal or coin; {remedy}", err=True)
    target = ecs.render.open_renderer(output) if output else None
    if target:
        # A wrong option is refused before the search rather than after it.
        start = ecs.load(level, seed=own["seed"], game=own["game"], settings=own["settings"])
        ecs.render.capture(start, camera="whole", **view)
    with _progress_bar(own["seconds"]) as progress:
        verdict = ecs.solve.solve(level, progress=progress, **own)
    show(_facts_of(verdict, as_json), as_json)
    if record and verdict.won:
        verdict.write_replay(record)
    elif record:
        click.echo(f"{click.format_filename(record)} was not written, as there is no win", err=True)
    if target:
        _draw(verdict, target, own["game"], view)
    elif not (verdict.won or as_json):
        click.echo("To see what was reached, add -o FILE.png.", err=True)
