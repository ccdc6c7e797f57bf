"""Why a game ended, and where its player died. Sweeps and death maps ask for these."""

import numpy as np

import ecs
from ecs import EventKind, Outcome, Velocity, World
from ecs.games.tiled._components import Abyss, Goal, Hazard, HurtBox, Platform, Player, Respawn

# The first that an entity has counts, since an enemy's hurt box is also a hazard.
_KILLERS: dict[type[ecs.Component], str] = {
    HurtBox: "enemy",
    Hazard: "hazard",
    Abyss: "fall",
    Platform: "crush",
}


def _cause_of_death(world: World, killer: int) -> str | None:
    return next((cause for kind, cause in _KILLERS.items() if world.has(killer, kind)), None)


def _causes_within(world: World, body: int, margin: int) -> set[str | None]:
    x, y, width, height = world.bounds(body)
    near = world.in_box(x - margin, y - margin, width + 2 * margin, height + 2 * margin)
    return {_cause_of_death(world, each) for each in near.tolist()}


class TiledGame(ecs.Game):
    """A game that can explain its endings, as docs/sweeps.md describes."""

    def cause_of_ending(self, world: World) -> str | None:
        """Work it out from what is next to the player. Storing it would change the digest."""
        body, abyss = world.first(Player, ecs.Collider, Velocity), world.first(Abyss)
        if world.outcome == Outcome.WON:
            return "goal" if world.first(Goal) else "coins"
        if not body:
            return None
        _, y, _, height = world.bounds(body)
        if abyss and y + height > world.bounds(abyss).y:
            return "fall"
        touched = _causes_within(world, body, 0)
        if not touched & {"enemy", "hazard"}:
            # A platform may crush the player with a crate, so it need not be near.
            if world.event_counts()["crush"] and _is_pinned(world, body):
                return "crush"
            # The player may have grazed the thing, and moved on in the same tick.
            player = world.get(body, Player)
            fastest = max(
                player.speed, player.jump, 32 * player.gravity, *map(abs, world.get(body, Velocity))
            )
            touched = _causes_within(world, body, fastest // 100 + 1)
        return next((cause for cause in ("enemy", "hazard") if cause in touched), None)

    def deaths(self, world: World) -> list[tuple[int, int, str]]:
        """List the deaths of the latest `run` after which the player went back to a checkpoint."""
        signals = world.event_arrays(EventKind.SIGNAL, Respawn)
        return [
            (x, y, cause)
            for killer, x, y in np.column_stack([signals.other, *signals.payload]).tolist()
            if (cause := _cause_of_death(world, killer))
        ]


def _is_pinned(world: World, body: int) -> bool:
    return any(
        world.trial_move(body, x, y).entity and world.trial_move(body, -x, -y).entity
        for x, y in ((1, 0), (0, 1))
    )
