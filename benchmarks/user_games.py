"""Two games in the plain style of the tutorial, with no thought for speed."""

import numpy as np

import ecs
from ecs import Acceleration, Collider, Outcome, Period, Position, Response, Transient, Velocity
from loaders import Box, Entity, Level, Piece, TileGrid

SIDE, TILE = 320, 16
CHASERS, COINS, WALLS = 4, 8, 10
SOLIDS, BODIES, PICKUPS, SHOTS = 1, 2, 4, 8


class Player(ecs.Component):
    facing: int = 1


class Chaser(ecs.Component):
    target: int


class Coin(ecs.Component):
    pass


class Shot(ecs.Component):
    pass


def _sign(number):
    return (number > 0) - (number < 0)


def _anywhere(world):
    return Position(world.randint(20, SIDE - 30), world.randint(20, SIDE - 30))


def _components(entity):
    return [Player()] if entity.kind == "player" else []


def _scatter_coins(world):
    for _ in range(COINS):
        world.spawn(Coin(), _anywhere(world), Collider(8, 8, layer=PICKUPS, sensor=True))


@ecs.on_enter(Coin)
def collect(world, coin, contact):
    if world.has(contact.other, Player):
        world.add_score(1)
        world.set(coin, _anywhere(world))


@ecs.on_hit(Player)
def be_caught(world, player, hit):
    if world.has(hit.other, Chaser):
        world.finish(Outcome.LOST)


def observe(world, player, out):
    own = world.center(player)
    out[0], out[1] = own.x / SIDE, own.y / SIDE
    item = 2
    for chaser in world.query(Chaser):
        x, y = world.center(chaser)
        out[item], out[item + 1] = (x - own.x) / SIDE, (y - own.y) / SIDE
        item += 2
    for coin in world.nearest(player, Coin):
        x, y = world.center(coin)
        out[-2], out[-1] = (x - own.x) / SIDE, (y - own.y) / SIDE


def _task(actions, act):
    size = 4 + 2 * CHASERS
    return ecs.Task(player=Player, actions=actions, act=act, size=size, observe=observe, ticks=4)


# ---- Chasers, coins and random walls, seen from above


@ecs.on_act(Chaser)
def chase(world, chaser):
    own, target = world.center(chaser), world.center(world.get(chaser, Chaser).target)
    world.set(chaser, Velocity(60 * _sign(target.x - own.x), 60 * _sign(target.y - own.y)))


def start_in_the_open(world):
    for _ in range(WALLS):
        world.spawn(_anywhere(world), Collider(world.randint(8, 48), world.randint(8, 48)))
    _scatter_coins(world)
    for _ in range(CHASERS):
        body = Collider(10, 10, layer=BODIES)
        world.spawn(Chaser(world.first(Player)), _anywhere(world), Velocity(0, 0), body)


def walk(world, player, action):
    world.set(player, Velocity(200 * (action % 3 - 1), 200 * (action // 3 - 1)))


CHASE = ecs.Game(
    components=_components,
    start=start_in_the_open,
    systems=[chase, collect, be_caught],
    task=_task(9, walk),
)
_PLAYER = {"velocity": (0, 0), "layer": BODIES}
YARD = Level(
    width=SIDE,
    height=SIDE,
    entities=[
        *(Entity("wall", x, 0, Box(8, SIDE)) for x in (-8, SIDE)),
        *(Entity("wall", 0, y, Box(SIDE, 8)) for y in (-8, SIDE)),
        Entity("player", 20, 20, Box(10, 10), _PLAYER),
    ],
)


# ---- The same on a tile grid, with gravity, chasers that act every other tick, and shots


@ecs.on_act(Chaser)
def chase_on_foot(world, chaser):
    own, target = world.center(chaser), world.center(world.get(chaser, Chaser).target)
    world.set(chaser, Velocity(100 * _sign(target.x - own.x), world.get(chaser, Velocity).y))


@ecs.on_hit(Shot)
def strike(world, shot, hit):
    if world.has(hit.other, Chaser):
        world.add_score(1)
        world.set(hit.other, _anywhere(world))


def start_on_tiles(world):
    _scatter_coins(world)
    for _ in range(CHASERS):
        body = Collider(10, 10, layer=BODIES), Acceleration(0, 20, 600), Period(2)
        world.spawn(Chaser(world.first(Player)), _anywhere(world), Velocity(0, 0), *body)


def run_jump_or_shoot(world, player, action):
    way, fall = action % 3 - 1, world.get(player, Velocity).y
    facing = way or world.get(player, Player).facing
    if action // 3 == 1 and world.grounded(player):
        fall = -500
    elif action // 3 == 2:
        x, y = world.center(player)
        body = Collider(2, 2, Response.DIE, layer=SHOTS, mask=SOLIDS | BODIES)
        world.spawn(Shot(), Position(x, y), Velocity(500 * facing, 0), body, Transient(20))
    world.set(player, Player(facing), Velocity(200 * way, fall))


def _cave():
    cells = np.ones((SIDE // TILE,) * 2, int)
    cells[1:-1, 1:-1] = 0
    for row in range(4, 18, 4):
        cells[row, row % 8 + 1 : row % 8 + 11] = 1
    return TileGrid(cells, TILE, TILE, [[], [Piece(0, 0, Box(TILE, TILE))]])


SHOOT = ecs.Game(
    components=_components,
    start=start_on_tiles,
    systems=[chase_on_foot, collect, strike, be_caught],
    task=_task(9, run_jump_or_shoot),
)
CAVE = Level(
    width=SIDE,
    height=SIDE,
    entities=[
        Entity("tiles", 0, 0, _cave()),
        Entity("player", 20, 20, Box(10, 10), _PLAYER | {"acceleration": (0, 20), "terminal": 600}),
    ],
)
