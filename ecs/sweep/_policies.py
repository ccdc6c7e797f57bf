"""Who plays a sweep's runs: the game's autopilot, the same with slips of the hand, or chance."""

import dataclasses
import functools
from collections.abc import Callable

import ecs
from ecs import Component, Game, System, SystemWorld
from ecs._internals import find_game

POLICIES = ("autopilot", "noisy", "random")

# All in the task's steps. A random action is held for a while, or the player would only tremble.
_MOST_STEPS_HELD = 8
_STEPS_BETWEEN_SLIPS, _LONGEST_SLIP = 16, 4

_Act = Callable[[SystemWorld, int, int], None]


class HeldAction(ecs.Resource):
    """The random action that the player takes before the tick `until`."""

    action: int = 0
    until: int = 0


def check_policy(policy: str) -> None:
    if policy not in POLICIES:
        raise ValueError(f"a policy is one of {', '.join(POLICIES)}, not {policy!r:.60}")


def with_policy(game: Game | str, policy: str) -> Game:
    """Return the game with another autopilot: "noisy", "random", or "autopilot" for its own.

    The first two take the actions of the game's task, and draw from the world's own generator. So
    `ecs.load` with this game and a row's seed repeats that run of a sweep.
    """
    check_policy(policy)
    rules = find_game(game)
    if policy == "autopilot":
        return rules
    if not (rules.task and isinstance(rules.task.actions, int)):
        raise ValueError(f"the {policy} policy needs a game whose task has numbered actions")
    task = rules.task.player, rules.task.act, rules.task.actions, rules.task.ticks
    systems = [*rules.autopilot, _slipping(*task)] if policy == "noisy" else [_guessing(*task)]
    return dataclasses.replace(rules, autopilot=systems)


@functools.cache
def _guessing(player: type[Component], act: _Act, actions: int, ticks: int) -> System:
    @ecs.every(ticks)
    def act_at_random(world: SystemWorld) -> None:
        held = world.resource(HeldAction)
        if world.tick >= held.until:
            held.action = world.randint(0, actions - 1)
            held.until = world.tick + ticks * world.randint(1, _MOST_STEPS_HELD)
        if body := world.first(player):
            act(world, body, held.action)

    return act_at_random


@functools.cache
def _slipping(player: type[Component], act: _Act, actions: int, ticks: int) -> System:
    # It acts in every tick of a slip, since the autopilot before it may do so too.
    @ecs.every(1)
    def slip_now_and_then(world: SystemWorld) -> None:
        held = world.resource(HeldAction)
        if world.tick >= held.until and world.randint(1, _STEPS_BETWEEN_SLIPS * ticks) == 1:
            held.action = world.randint(0, actions - 1)
            held.until = world.tick + ticks * world.randint(1, _LONGEST_SLIP)
        body = world.first(player)
        if body and world.tick < held.until:
            act(world, body, held.action)

    return slip_now_and_then
