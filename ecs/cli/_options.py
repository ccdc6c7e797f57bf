"""The options that several commands take, and the world that they describe."""

import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

import ecs
import loaders
from ecs._game import find_game
from ecs.cli._common import warn

Command = TypeVar("Command", bound=Callable[..., Any])

_TILED_MEANINGS = {
    "--solid": "a layer, class or object that blocks",
    "--one-way": "one that blocks only from above",
    "--sensor": "one that only senses",
    "--hazard": "one that kills",
    "--mover": "one that is a moving platform",
    "--scenery": "one that does nothing",
}


def _parse_size(ctx: click.Context, option: click.Parameter, text: str | None) -> Any:
    if text is None:
        return None
    match = re.fullmatch(r"\s*(\d{1,9})\s*[xX,]\s*(\d{1,9})\s*", text)
    if not match:
        raise click.BadParameter("write the width and the height, as in 640x480")
    return int(match[1]), int(match[2])


def parse_game(ctx: click.Context, option: click.Parameter, name: str | None) -> Any:
    if name is None:
        return None
    # As `python -m` does, so that a game beside the level needs no installing.
    if ":" in name:
        sys.path.insert(0, str(Path.cwd()))
    return find_game(name)


def _parse_settings(ctx: click.Context, option: click.Parameter, texts: list[str]) -> Any:
    matches = [re.fullmatch(r"\s*(\w+)\s*=\s*([-+]?\d{1,18})\s*", text) for text in texts]
    if not all(matches):
        raise click.BadParameter("write a name and an integer, as in tanks=20")
    return {match[1]: int(match[2]) for match in matches if match}


def _parse_player(ctx: click.Context, option: click.Parameter, text: str | None) -> Any:
    match = re.fullmatch(r"\s*([-+]?\d{1,9})\s*,\s*([-+]?\d{1,9})\s*", text or "")
    return (int(match[1]), int(match[2])) if match else text


def _all_of(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def add(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return add


json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")

ticks_option = click.option(
    "--ticks",
    type=click.IntRange(0, 10**18),
    metavar="N",
    default=100_000,
    show_default=True,
    help="Stop a run here if its game has not ended.",
)

settings_options = _all_of(
    click.option(
        "--set",
        "settings",
        callback=_parse_settings,
        multiple=True,
        metavar="NAME=N",
        help="One of the game's settings.",
    ),
    click.option("--tanks", type=click.IntRange(0), metavar="N", help="Short for --set tanks=N."),
)

game_options = _all_of(
    click.option("--seed", default=0, show_default=True, help="Seeds the world."),
    click.option(
        "--game",
        callback=parse_game,
        metavar="GAME",
        help="Other rules: a registered name, or module:object.",
    ),
    settings_options,
)

format_options = _all_of(
    click.option("--size", callback=_parse_size, metavar="WxH", help="Boards: the size."),
    click.option("--role", help="Layered folders: only this map, detective or ghost."),
    click.option("--height", type=float, help="BZW: the height of the cut.  [default: 1.57]"),
    click.option("--scale", type=float, help="BZW: pixels a unit.  [default: 10]"),
    click.option("--allow", metavar="FOLDER", help="BZW: a further folder for includes."),
    *(
        click.option(flag, multiple=True, metavar="NAME", help=f"Tiled: {meaning}.")
        for flag, meaning in _TILED_MEANINGS.items()
    ),
    click.option(
        "--player", callback=_parse_player, metavar="NAME|X,Y", help="Tiled: who, or where."
    ),
)


def given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value not in (None, (), {})}


def open_world(
    source: str,
    seed: int,
    game: ecs.Game | None,
    settings: dict[str, int],
    tanks: int | None,
    **options: Any,
) -> ecs.World:
    """Load a level with its warnings shown, given the values of the game and format options."""
    level = warn(loaders.load(source, **given(options)))
    return ecs.load(level, seed=seed, game=game, settings=settings | given({"tanks": tanks}))
