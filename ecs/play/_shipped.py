"""The keys of the shipped games."""

import random

from ecs import Acceleration, Component, Velocity, World
from ecs.games import breakout, layered, scroller, tanks, tiled
from ecs.play._controls import Scheme
from ecs.play._keys import Keys

_STEPS = layered.Key.NORTH, layered.Key.WEST, layered.Key.SOUTH, layered.Key.EAST
_HANDS = (
    dict(zip(("w", "a", "s", "d", "space"), (*_STEPS, layered.Key.INTERACT), strict=True)),
    dict(
        zip(("up", "left", "down", "right", "return"), (*_STEPS, layered.Key.INTERACT), strict=True)
    ),
)
_TICKS_BETWEEN_WHIMS = 60


def _change(world: World, entity: int, component: Component) -> None:
    """Write only what is new, which keeps a recording small."""
    if world.get(entity, type(component)) != component:
        world.set(entity, component)


def _steer(world: World, paddle: int, keys: Keys) -> None:
    if world.get(paddle, Velocity).x != keys.x * world.get(paddle, breakout.Paddle).speed:
        breakout.steer(world, paddle, keys.x)


def _puzzle(world: World, first: int, keys: Keys) -> None:
    # A player who is alone answers to both hands.
    for hand, player in zip(_HANDS, (first, int(world.query(layered.Player)[-1])), strict=True):
        if keys.pressed in hand:
            world.set(player, layered.Input(hand[keys.pressed]))


def _fight(world: World, player: int, keys: Keys) -> None:
    watching = world.get(player, scroller.Progress).phase == scroller.Phase.CINEMATIC
    advance = watching and keys.pressed in ("space", "return")
    _change(world, player, scroller.Controls(keys.x, keys.y, "space" in keys, advance))


def _run_about(world: World, player: int, keys: Keys) -> None:
    _change(world, player, tiled.Controls(keys.x, keys.y, "space" in keys))


def _drive(world: World, tank: int, keys: Keys) -> None:
    _change(world, tank, tanks.Controls(-100 * keys.y, 100 * keys.x, "space" in keys))
    if world.tick % _TICKS_BETWEEN_WHIMS == 0:
        _drive_the_others(world)


def _drive_the_others(world: World) -> None:
    """The game's autopilot would take the player's tank too, so the rest get inputs from here."""
    others = world.query(tanks.Tank, tanks.Controls)[1:]
    if len(others):
        # Seeded by the tick, so that they do the same again after a rewind.
        turns = random.Random(world.tick).choices((-100, 0, 0, 100, 100), k=len(others))
        world.set_many(others, tanks.Controls(100, turns, True))  # type: ignore[arg-type]


SCHEMES = (
    Scheme((breakout.Paddle, Velocity), _steer, "Left, Right: steer"),
    Scheme(
        (layered.Player, layered.Input),
        _puzzle,
        "Detective: WASD, Space to use    Ghost: arrows, Enter to use",
    ),
    Scheme((scroller.Progress,), _fight, "Arrows: walk    Space: strike, or next slide"),
    Scheme((tiled.Player, tiled.Controls, Acceleration), _run_about, "Arrows: move    Space: jump"),
    Scheme((tiled.Player, tiled.Controls), _run_about, "Arrows: move"),
    Scheme((tanks.Tank, tanks.Controls), _drive, "Arrows: drive    Space: fire", follow=True),
)
