"""The `compile` command, which fills the cache ahead of need."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import click

import ecs
from ecs._batch.interface import Interface
from ecs._compile import INTERPRETED, announce_compiles, cache
from ecs._compile.programs import entry_points
from ecs._core.game import SHIPPED_GAMES, find_game
from ecs.cli._options import parse_games
from ecs.cli._output import show


def _steps(games: list[ecs.Game]) -> Iterator[Callable[[], Any]]:
    # The games come first, so that a mistake in one is reported without a long wait.
    for game in (*games, *map(find_game, sorted(SHIPPED_GAMES))):
        for system in (*game.autopilot, *game.systems):
            yield system._compile
        yield functools.partial(_compile_for_batches, game)
    for entry in entry_points:
        yield entry.load


def _compile_for_batches(game: ecs.Game) -> None:
    try:
        Interface(game)
    except (ecs.SystemCompileError, TypeError) as error:
        if game.task:
            raise
        # Outside a batch, `start` is called as plain Python.
        click.echo(f"warning: a batch cannot run this game: {error}", err=True)


@click.command("compile")
@click.option(
    "--game",
    "games",
    callback=parse_games,
    multiple=True,
    metavar="GAME",
    help="A further game: a registered name, or module:object.",
)
def compile_code(games: list[ecs.Game]) -> None:
    """Fill the cache for the core and the shipped games."""
    # Imported here because it would slow the start of the other commands.
    from tqdm import tqdm

    folder = cache.writable_folder()
    if INTERPRETED:
        raise click.ClickException("NUMBA_DISABLE_JIT is set, so nothing is compiled")
    if folder is None:
        raise click.ClickException("the cache cannot be written; set NUMBA_CACHE_DIR to a folder")
    compiled: list[str] = []
    with announce_compiles(compiled.append):
        for step in tqdm(list(_steps(games)), unit="part", mininterval=1, leave=False):
            step()
    show({"compiled": len(compiled), "cache": str(folder)}, as_json=False)
