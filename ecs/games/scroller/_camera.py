"""The view: it follows the player, or a camera stop holds them both."""

import ecs
from ecs import Point, Position, SystemWorld, Velocity
from ecs.games.scroller._components import Camera, WaveMember


def _clamp(value: int, lowest: int, highest: int) -> int:
    """The lower bound wins, for a view that is larger than the level."""
    capped = value if value < highest else highest
    return capped if capped > lowest else lowest


def centred(world: SystemWorld, camera: Camera, focus: Point) -> Camera:
    """Return the view around a point, kept inside the level."""
    return camera.replace(
        x=_clamp(focus.x - camera.width // 2, 0, world.width - camera.width),
        y=_clamp(focus.y - camera.height // 2, 0, world.height - camera.height),
    )


def _held_speed(speed: int, room_before: int, room_after: int) -> int:
    # The remainder is under a pixel, so it cannot add a step beyond the room that there is.
    if speed < 0:
        return -_clamp(-speed, 0, 100 * room_before)
    return _clamp(speed, 0, 100 * room_after)


def _keep_in_view(world: SystemWorld, player: int, camera: Camera) -> None:
    body, velocity = world.bounds(player), world.get(player, Velocity)
    left, top = body.x - camera.x, body.y - camera.y
    x = _held_speed(velocity.x, left, camera.width - body.width - left)
    y = _held_speed(velocity.y, top, camera.height - body.height - top)
    world.set(player, Velocity(x, y))


def _wave_is_beaten(world: SystemWorld, stop: int) -> bool:
    standing = 0
    for enemy in world.query(WaveMember):
        standing += world.get(enemy, WaveMember).stop == stop
    return standing == 0


@ecs.on_act(Camera)
def aim_camera(world: SystemWorld, player: int) -> None:
    camera = world.get(player, Camera)
    if world.alive(camera.stop) and _wave_is_beaten(world, camera.stop):
        world.signal(camera.stop)
        camera = camera.replace(stop=ecs.NO_ENTITY)
    if world.alive(camera.stop):
        spot = world.get(camera.stop, Position)
        camera = centred(world, camera, Point(spot.x, spot.y))
        _keep_in_view(world, player, camera)
    else:
        camera = centred(world, camera, world.center(player))
    world.set(player, camera)
