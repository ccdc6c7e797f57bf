"""What the player reaches on the way: sections, checkpoints, camera stops and dialogues."""

import ecs
from ecs import Position, SystemWorld
from ecs.games.scroller._components import (
    Armed,
    Camera,
    CameraStop,
    Checkpoint,
    Dialogue,
    Phase,
    Progress,
    Section,
)


@ecs.on_act(Section)
def enter_section(world: SystemWorld, entity: int) -> None:
    player, section = world.first(Progress), world.get(entity, Section)
    progress = world.get(player, Progress)
    inside = 0 <= world.center(player).x - world.get(entity, Position).x < section.width
    if inside and progress.section != section.number:
        world.set(player, progress.replace(section=section.number))
        world.signal(entity, player)


@ecs.on_act(Armed)
def reach_trigger(world: SystemWorld, trigger: int) -> None:
    # A column rather than a spot, so that no way through the section misses it.
    player, column = world.first(Progress), world.get(trigger, Position).x
    progress, camera = world.get(player, Progress), world.get(player, Camera)
    body = world.bounds(player)
    if progress.phase != Phase.PLAYING or body.x + body.width <= column:
        return
    # Until a wave is beaten no other one starts, and dying is no way past it.
    if world.alive(camera.stop) and not world.has(trigger, Dialogue):
        return
    world.remove(trigger, Armed)
    world.signal(trigger, player)
    if world.has(trigger, CameraStop):
        world.set(player, camera.replace(stop=trigger))
    elif world.has(trigger, Checkpoint):
        # Several may be reached in one tick, in the file's order; the rightmost counts.
        earlier = progress.checkpoint
        if not world.alive(earlier) or world.get(earlier, Position).x <= column:
            world.set(player, progress.replace(checkpoint=trigger))
