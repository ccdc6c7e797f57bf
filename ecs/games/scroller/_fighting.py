"""Blows, and what enemies do."""

import ecs
from ecs import Collider, Outcome, Position, SystemWorld, Velocity
from ecs.games.scroller._components import (
    Boss,
    Camera,
    Enemy,
    Fighter,
    Phase,
    Post,
    Progress,
    WaveMember,
)
from ecs.games.scroller._walking import gap_between, heading, within

# The player outreaches and outpaces any enemy, so a careful one need never be hit.
PLAYER_REACH = 12
_ENEMY_REACH = 6
PLAYER_SWING_TICKS = 25
ENEMY_SWING_TICKS = 40


def _wound(world: SystemWorld, victim: int, damage: int) -> None:
    fighter = world.get(victim, Fighter)
    left = fighter.health - damage
    world.set(victim, fighter.replace(health=left if left > 0 else 0))


def swing(world: SystemWorld, player: int, attack: bool) -> None:
    """Strike every enemy within reach at once, and then recover."""
    fighter = world.get(player, Fighter)
    if attack and fighter.swing == 0:
        for enemy in world.query(Enemy):
            if within(gap_between(world, player, enemy), PLAYER_REACH):
                _wound(world, enemy, fighter.damage)
                world.set(enemy, Enemy(True))
    if attack or fighter.swing:
        world.set(player, fighter.replace(swing=(fighter.swing + 1) % PLAYER_SWING_TICKS))


def withdraw_enemies(world: SystemWorld) -> None:
    """Send enemies back to sleep at their posts, and waves out of the world. Wounds stay."""
    for enemy in world.query(Enemy):
        post, fighter = world.get(enemy, Post), world.get(enemy, Fighter)
        world.set(enemy, Position(post.x, post.y), Velocity(0, 0), Enemy())
        world.set(enemy, fighter.replace(swing=0))
        if world.has(enemy, WaveMember):
            world.remove(enemy, Enemy)
            world.remove(enemy, Collider)
            world.remove(enemy, Velocity)


def _chase(world: SystemWorld, enemy: int, player: int) -> None:
    fighter, gap = world.get(enemy, Fighter), gap_between(world, enemy, player)
    if within(gap, _ENEMY_REACH):
        # The blow lands at the end of the swing, so stepping away dodges it.
        ticks = (fighter.swing + 1) % ENEMY_SWING_TICKS
        world.set(enemy, Velocity(0, 0), fighter.replace(swing=ticks))
        if ticks == 0:
            _wound(world, player, fighter.damage)
    else:
        way = heading(world, enemy, gap)
        world.set(enemy, Velocity(way.x * fighter.speed, way.y * fighter.speed))
        world.set(enemy, fighter.replace(swing=0))


@ecs.on_act(WaveMember)
def bring_in_wave(world: SystemWorld, enemy: int) -> None:
    member = world.get(enemy, WaveMember)
    called = world.get(world.first(Progress), Camera).stop == member.stop
    if called and not world.has(enemy, Enemy):
        body = Collider(member.width, member.height, layer=member.layer, mask=member.mask)
        world.set(enemy, Enemy(True), Velocity(0, 0), body)


@ecs.on_act(Enemy)
def move_enemy(world: SystemWorld, enemy: int) -> None:
    player = world.first(Progress)
    progress = world.get(player, Progress)
    if progress.phase != Phase.PLAYING:
        return
    if world.get(enemy, Fighter).health == 0:
        world.signal(enemy, player)
        world.add_score(world.get(enemy, Fighter).full_health)
        world.despawn(enemy)
        if world.has(enemy, Boss):
            world.finish(Outcome.WON)
    elif world.get(enemy, Enemy).awake or world.get(enemy, Post).section == progress.section:
        world.set(enemy, Enemy(True))
        _chase(world, enemy, player)
