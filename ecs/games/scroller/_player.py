"""The player's tick: the slides, then walking, striking and dying."""

import ecs
from ecs import Position, SystemWorld, Velocity
from ecs.games.scroller._components import (
    Armed,
    Camera,
    Controls,
    Fighter,
    Phase,
    Post,
    Progress,
    Slide,
)
from ecs.games.scroller._fighting import swing, withdraw_enemies


def _show_slides(world: SystemWorld, player: int) -> None:
    progress, controls = world.get(player, Progress), world.get(player, Controls)
    slides = world.query(Slide)
    if progress.phase == Phase.LOADING:
        progress = progress.replace(phase=Phase.CINEMATIC)
    elif progress.slide < len(slides) and not controls.advance:
        return
    else:
        world.set(player, controls.replace(advance=False))
        following = progress.slide + 1
        if following < len(slides):
            progress = progress.replace(slide=following)
        else:
            progress = progress.replace(phase=Phase.PLAYING)
    world.set(player, progress)
    if progress.phase == Phase.CINEMATIC and progress.slide < len(slides):
        world.signal(slides[progress.slide], player)


def _start_again(world: SystemWorld, player: int) -> None:
    progress, camera = world.get(player, Progress), world.get(player, Camera)
    fighter, post = world.get(player, Fighter), world.get(player, Post)
    world.signal(player, progress.checkpoint)
    place = Position(post.x, post.y)
    if world.alive(progress.checkpoint):
        place = world.get(progress.checkpoint, Position)
    if world.alive(camera.stop):
        world.set(camera.stop, Armed())
    withdraw_enemies(world)
    world.set(player, place, Velocity(0, 0), camera.replace(stop=ecs.NO_ENTITY))
    world.set(player, fighter.replace(health=fighter.full_health, swing=0))
    world.set(player, progress.replace(deaths=progress.deaths + 1))


@ecs.on_act(Progress)
def play(world: SystemWorld, player: int) -> None:
    controls, fighter = world.get(player, Controls), world.get(player, Fighter)
    if world.get(player, Progress).phase != Phase.PLAYING:
        _show_slides(world, player)
    elif fighter.health == 0:
        _start_again(world, player)
    else:
        world.set(player, Velocity(controls.x * fighter.speed, controls.y * fighter.speed))
        swing(world, player, controls.attack)
