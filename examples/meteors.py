"""Meteors rain on a row of huts, and wear them down."""

import ecs
from ecs import Acceleration, Collider, Position, Response, Velocity


class Hut(ecs.Component):
    health: int = 10


class Meteor(ecs.Component):
    damage: int


@ecs.every(25)
def drop_meteor(world):
    size = world.randint(2, 8)
    world.spawn(
        Meteor(damage=size // 2),
        Position(world.randint(0, world.width - size), 0),
        Velocity(world.randint(-40, 40), 0),
        Acceleration(0, 5),
        Collider(size, size, Response.DIE),
    )


@ecs.on_hit(Hut)
def take_damage(world, hut, hit):
    health = world.get(hut, Hut).health - world.get(hit.other, Meteor).damage
    world.set(hut, Hut(health))
    if health <= 0:
        world.despawn(hut)


world = ecs.World(320, 240, seed=7, systems=[drop_meteor, take_damage])
world.spawn(Position(-100, 230), Collider(520, 10))
world.spawn_many(Hut(), Position(range(10, 320, 40), 210), Collider(20, 20))
world.run(2000)

print("Huts left standing:", world.get_many(world.query(Hut), Hut).health)
print("Digest:", world.digest())
