"""The options that several commands take, and the world that they describe."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import click

import ecs
import loaders
from ecs._core.game import find_game, level_and_game
from ecs.cli._output import warn

Command = TypeVar("Command", bound=Callable[..., Any])

MAX_TICKS = 10**18

_TILED_MEANINGS = {
    "--solid": "blocks",
    "--one-way": "blocks only from above",
    "--sensor": "is a sensor",
    "--hazard": "kills",
    "--mover": "is a moving platform",
    "--scenery": "does not collide",
}
_RATE_MEANINGS = {
    "--speed": "the player's speed, in centi-pixels a tick",
    "--jump": "its speed at take-off",
    "--gravity": "what its fall gains in each tick",
}


def parse_size(ctx: click.Context, option: click.Parameter, text: str | None) -> Any:
    if text is None:
        return None
    match = re.fullmatch(r"\s*(\d{1,9})\s*[xX,]\s*(\d{1,9})\s*", text)
    if not match:
        raise click.BadParameter("write the width and the height, as in 640x480")
    return int(match[1]), int(match[2])


def allow_local_import(name: str | None) -> None:
    """Let a `module:object` name come from the current folder, as `python -m` does."""
    if name and ":" in name:
        sys.path.insert(0, str(Path.cwd()))


def parse_game(ctx: click.Context, option: click.Parameter, name: str | None) -> Any:
    allow_local_import(name)
    return None if name is None else find_game(name)


def parse_games(ctx: click.Context, option: click.Parameter, names: list[str]) -> Any:
    return [parse_game(ctx, option, name) for name in names]


def _parse_settings(ctx: click.Context, option: click.Parameter, texts: list[str]) -> Any:
    matches = [re.fullmatch(r"\s*(\w+)\s*=\s*([-+]?\d{1,18})\s*", text) for text in texts]
    if not all(matches):
        raise click.BadParameter("write a name and an integer, as in tanks=20")
    return {match[1]: int(match[2]) for match in matches if match}


def _parse_player(ctx: click.Context, option: click.Parameter, text: str | None) -> Any:
    match = re.fullmatch(r"\s*([-+]?\d{1,9})\s*,\s*([-+]?\d{1,9})\s*", text or "")
    return (int(match[1]), int(match[2])) if match else text


def _parse_kinds(ctx: click.Context, option: click.Parameter, texts: list[str]) -> Any:
    kinds: dict[str, str] = {}
    for text in texts:
        # The name may be a property with its value, and so have an equals sign of its own.
        name, _, kind = (part.strip() for part in text.rpartition("="))
        if not (name and kind):
            raise click.BadParameter("write a name and a kind, as in Bat=enemy")
        if kinds.setdefault(name, kind) != kind:
            raise click.BadParameter(f"{name!r} is given both {kinds[name]!r} and {kind!r}")
    return kinds


def parse_camera(ctx: click.Context, option: click.Parameter, text: str | None) -> Any:
    if text in (None, "whole"):
        return text
    if not re.fullmatch(r"(\s*[-+]?\d{1,9}\s*,){4}", f"{text},"):
        raise click.BadParameter("write whole, or a box of the world as in 0,0,640,480")
    return tuple(map(int, str(text).split(",")))


def _all_of(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def add(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return add


json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")

images_option = click.option(
    "--images",
    type=click.Path(exists=True, file_okay=False),
    metavar="FOLDER",
    help="Where image paths start.  [default: the file's folder]",
)

chart_size_option = click.option(
    "--fit",
    callback=parse_size,
    metavar="WxH",
    default="1600x1000",
    show_default=True,
    help="The picture's greatest size.",
)

debug_option = click.option(
    "--debug", is_flag=True, help="Draw colliders, velocities and contacts."
)

record_option = click.option("--record", metavar="FILE", help="Write a replay.")

ticks_option = click.option(
    "--ticks",
    type=click.IntRange(0, MAX_TICKS),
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
    click.option("--size", callback=parse_size, metavar="WxH", help="Boards: the size."),
    click.option("--role", help="Layered folders: only this map, detective or ghost."),
    click.option(
        "--height",
        type=float,
        help="BZW: the height at which the world is cut flat.  [default: 1.57]",
    ),
    click.option("--scale", type=float, help="BZW: pixels per world unit.  [default: 10]"),
    click.option("--allow", metavar="FOLDER", help="BZW: a further folder for includes."),
    *(
        click.option(
            flag,
            multiple=True,
            metavar="NAME",
            help=f"Maps: this layer, class, object or property {meaning}.",
        )
        for flag, meaning in _TILED_MEANINGS.items()
    ),
    click.option(
        "--player",
        callback=_parse_player,
        metavar="NAME|X,Y",
        help="Maps: the player's object, or where it starts.",
    ),
    click.option(
        "--kind",
        "kinds",
        callback=_parse_kinds,
        multiple=True,
        metavar="NAME=KIND",
        help="Maps: what a layer, class, object or property becomes, such as coin or enemy.",
    ),
    click.option(
        "--genre",
        metavar="platformer|topdown",
        help="Maps: the game that it is read as.  [default: by the evidence]",
    ),
    *(
        click.option(flag, type=int, metavar="N", help=f"Maps: {meaning}.")
        for flag, meaning in _RATE_MEANINGS.items()
    ),
    click.option(
        "--project",
        metavar="FILE",
        help="Maps: a file of these options.  [default: the nearest centitick.toml]",
    ),
)


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Leave out the options that the user did not give, so that the callee's defaults apply."""
    return {name: value for name, value in options.items() if value not in (None, (), {})}


def all_settings(settings: dict[str, int], tanks: int | None) -> dict[str, int]:
    return settings | given({"tanks": tanks})


def each_level(sources: Iterable[str]) -> Iterator[str]:
    """Yield the sources, but all the levels of an LDtk project or a Tiled world in its place."""
    for source in sources:
        try:
            yield from loaders.list_levels(source)
        except loaders.LevelError:
            # Loading it reports the same fault, in its turn.
            yield source


def open_world(
    source: str,
    seed: int,
    game: ecs.Game | None,
    settings: dict[str, int],
    tanks: int | None,
    policy: str = "autopilot",
    **options: Any,
) -> ecs.World:
    """Load a level with its warnings shown, given the values of the game and format options."""
    level = warn(loaders.load(source, **given(options)))
    if policy != "autopilot":
        from ecs.sweep import with_policy

        game = with_policy(level_and_game(level, game, {})[1], policy)
    return ecs.load(level, seed=seed, game=game, settings=all_settings(settings, tanks))
