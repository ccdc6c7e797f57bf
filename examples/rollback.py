"""Two peers play a rally over a slow link. Each guesses the other's keys, and rolls back."""

import random
from collections import defaultdict

import ecs
from ecs import Collider, Position, Response, Velocity

TICKS = 600
LONGEST_DELAY = 12


class Paddle(ecs.Component):
    pass


def new_court():
    world = ecs.World(320, 120)
    world.spawn_many(Position(0, [-10, 120]), Collider(320, 10))
    world.spawn_many(Position([-10, 320], 0), Collider(10, 120))
    world.spawn(Position(150, 50), Velocity(290, 130), Collider(6, 6, Response.BOUNCE))
    world.spawn_many(Paddle(), Position([20, 294], 40), Collider(6, 40, Response.PUSH))
    return world


def step(world, keys):
    for paddle, key in zip(world.query(Paddle), keys, strict=True):
        world.set(paddle, Velocity(0, 200 * key))
    world.run(1)


class Peer:
    def __init__(self, world):
        self.world = world
        self.known = [{}, {}]  # Each player's keys, by tick.
        self.played = {}  # By tick: the state before it, and the keys that it was run with.
        self.rollbacks = 0

    def keys_at(self, tick):
        """Guess that a player whose key has not arrived still holds the one before."""
        latest = [max((each for each in keys if each <= tick), default=None) for keys in self.known]
        return [keys.get(each, 0) for keys, each in zip(self.known, latest, strict=True)]

    def play_to(self, last_tick):
        wrong = [tick for tick, (_, keys) in self.played.items() if keys != self.keys_at(tick)]
        if wrong:
            self.world.restore(self.played[min(wrong)][0])
            self.rollbacks += 1
        while self.world.tick < last_tick:
            tick = self.world.tick + 1
            self.played[tick] = self.world.snapshot(), self.keys_at(tick)
            step(self.world, self.played[tick][1])
        # All the keys of this tick have arrived by now, so it is final.
        self.played.pop(last_tick - LONGEST_DELAY, None)


def play(peers):
    """Return the keys that were really pressed in each tick."""
    chance = random.Random(1)
    arrivals, keys, pressed = defaultdict(list), [0, 0], []
    for tick in range(1, TICKS + LONGEST_DELAY + 1):
        if tick <= TICKS:
            keys = [chance.randint(-1, 1) if chance.random() < 0.1 else key for key in keys]
            pressed.append(keys)
            for player, key in enumerate(keys):
                peers[player].known[player][tick] = key
                late = tick + chance.randint(1, LONGEST_DELAY)
                arrivals[late].append((peers[1 - player], player, tick, key))
        for peer, player, sent, key in arrivals.pop(tick, []):
            peer.known[player][sent] = key
        for peer in peers:
            peer.play_to(min(tick, TICKS))
    return pressed


if __name__ == "__main__":
    peers = [Peer(new_court()), Peer(new_court())]
    without_delay = new_court()
    for keys in play(peers):
        step(without_delay, keys)
    for number, peer in enumerate(peers, 1):
        print(f"Peer {number}:        {peer.world.digest()} after {peer.rollbacks} rollbacks")
    print(f"Without delay: {without_delay.digest()}")
