"""A world's bodies in other engines: elastic, without rotation or friction, one step a tick.

Every engine has `run(ticks)`, and `state()`, which gives the movers' centres in pixels and their
velocities in pixels a tick.
"""

from dataclasses import dataclass
from typing import NamedTuple

import esper
import numpy as np
import pyb2d3
import pymunk

import ecs

STEP_SECONDS = 1 / 60


class Body(NamedTuple):
    center: tuple[float, float]
    size: tuple[int, int]
    velocity: tuple[float, float] | None
    corners: list[tuple[float, float]]  # Relative to the centre.
    layer: int
    mask: int


def bodies_of(world):
    for entity in world.query(ecs.Collider):
        x, y, width, height = world.bounds(entity)
        collider, velocity = world.get(entity, ecs.Collider), None
        if world.has(entity, ecs.Velocity):
            velocity = tuple(part / 100 for part in world.get(entity, ecs.Velocity))
        box = [(0, 0), (width, 0), (width, height), (0, height)]
        points = world.shape(entity).points if collider.shape else box
        corners = [(across - width / 2, down - height / 2) for across, down in points]
        center = x + width / 2, y + height / 2
        yield Body(center, (width, height), velocity, corners, collider.layer, collider.mask)


class Centitick:
    def __init__(self, world):
        self.world = world
        self.run = world.run
        self.movers = world.query(ecs.Velocity).tolist()

    def set_velocity(self, index, x, y):
        self.world.set(self.movers[index], ecs.Velocity(round(100 * x), round(100 * y)))

    def state(self):
        movers = self.world.query(ecs.Velocity)
        corners, velocities, colliders = (
            np.array(self.world.get_many(movers, component)[:2]).T
            for component in (ecs.Position, ecs.Velocity, ecs.Collider)
        )
        return corners + colliders / 2, velocities / 100


def _gravity_of(world):
    """In pixels a second squared. Where there is any, all bodies have it and none bounces."""
    falling = world.first(ecs.Acceleration)
    return world.get(falling, ecs.Acceleration).y / 100 / STEP_SECONDS**2 if falling else 0


class Pymunk:
    """`cell` is the spatial hash's cell size in pixels; without it the index is a tree."""

    def __init__(self, world, cell=None, discs=False, iterations=1, sleeps=False):
        boxes = list(bodies_of(world))
        self.space, self.discs, self.movers = pymunk.Space(), discs, []
        self.space.iterations = iterations
        self.space.gravity = 0, _gravity_of(world)
        if sleeps:
            self.space.sleep_time_threshold = 0.5
        if cell:
            self.space.use_spatial_hash(cell, 10 * len(boxes))
        for box in boxes:
            self.add(box)

    def add(self, box):
        if box.velocity is None:
            body = pymunk.Body(body_type=pymunk.Body.STATIC)
        else:
            body = pymunk.Body(1, float("inf"))
            self.movers.append(body)
            self.set_velocity(-1, *box.velocity)
        body.position = box.center
        if self.discs and box.velocity:
            shape = pymunk.Circle(body, box.size[0] / 2)
        else:
            shape = pymunk.Poly(body, box.corners)
        shape.filter = pymunk.ShapeFilter(categories=box.layer, mask=box.mask)
        shape.elasticity = not self.space.gravity.y
        self.space.add(body, shape)

    def remove_oldest(self, count):
        for body in self.movers[:count]:
            self.space.remove(body, *body.shapes)
        del self.movers[:count]

    def set_velocity(self, index, x, y):
        self.movers[index].velocity = x / STEP_SECONDS, y / STEP_SECONDS

    def run(self, ticks):
        for _ in range(ticks):
            self.space.step(STEP_SECONDS)

    def state(self):
        return (
            np.array([body.position for body in self.movers]),
            np.array([body.velocity for body in self.movers]) * STEP_SECONDS,
        )


class Box2D:
    """`scale`, in pixels a metre, decides how its fixed broad-phase margin suits the boxes."""

    def __init__(self, world, scale, discs=False, steps=1, sleeps=False, threads=1):
        self.scale, self.discs, self.steps, self.movers = scale, discs, steps, []
        gravity = _gravity_of(world) / scale
        pool = pyb2d3.ThreadPool(threads) if threads > 1 else None
        self.world = pyb2d3.World(pool, gravity=(0, gravity), restitution_threshold=0)
        self.world.continuous_enabled, self.world.sleeping_enabled = False, sleeps
        material = pyb2d3.surface_material(friction=0, restitution=float(not gravity))
        self.shape = pyb2d3.shape_def(material=material)
        self.shape.enable_contact_events = self.shape.enable_sensor_events = False
        for box in bodies_of(world):
            self.add(box)

    def add(self, box):
        position = tuple(part / self.scale for part in box.center)
        if box.velocity is None:
            body = self.world.create_static_body(position=position)
        else:
            body = self.world.create_dynamic_body(position=position, fixed_rotation=True)
            self.movers.append(body)
            self.set_velocity(-1, *box.velocity)
        self.shape.filter = pyb2d3.make_filter(category_bits=box.layer, mask_bits=box.mask)
        if self.discs and box.velocity:
            outline = pyb2d3.circle(radius=box.size[0] / 2 / self.scale)
        else:
            outline = pyb2d3.polygon(points=np.array(box.corners, np.float32) / self.scale)
        body.create_shape(self.shape, outline)

    def remove_oldest(self, count):
        for body in self.movers[:count]:
            body.destroy()
        del self.movers[:count]

    def set_velocity(self, index, x, y):
        factor = 1 / self.scale / STEP_SECONDS
        self.movers[index].linear_velocity = x * factor, y * factor

    def run(self, ticks):
        for _ in range(ticks):
            self.world.step(STEP_SECONDS, self.steps)

    def state(self):
        centers = np.array([tuple(body.position) for body in self.movers])
        velocities = np.array([tuple(body.linear_velocity) for body in self.movers])
        return centers * self.scale, velocities * self.scale * STEP_SECONDS


@dataclass(slots=True)
class Mover:
    x: float
    y: float
    velocity_x: float
    velocity_y: float


class Esper:
    """The loop that an esper game would write: move, then test neighbours in a dict of cells."""

    def __init__(self, world):
        self.side = world.width
        esper.clear_database()
        for box in bodies_of(world):
            if box.velocity is not None:
                self.size = box.size[0]
                esper.create_entity(Mover(*box.center, *box.velocity))

    def run(self, ticks):
        for _ in range(ticks):
            cells = {}
            for _, mover in esper.get_component(Mover):
                self._move(mover)
                column, row = int(mover.x // self.size), int(mover.y // self.size)
                for x in (column - 1, column, column + 1):
                    for y in (row - 1, row, row + 1):
                        for other in cells.get((x, y), ()):
                            self._collide(mover, other)
                cells.setdefault((column, row), []).append(mover)

    def _move(self, mover):
        low, high = self.size / 2, self.side - self.size / 2
        if not low <= mover.x + mover.velocity_x <= high:
            mover.velocity_x *= -1
        if not low <= mover.y + mover.velocity_y <= high:
            mover.velocity_y *= -1
        mover.x += mover.velocity_x
        mover.y += mover.velocity_y

    def _collide(self, mover, other):
        gap_x, gap_y = other.x - mover.x, other.y - mover.y
        if abs(gap_x) >= self.size or abs(gap_y) >= self.size:
            return
        if abs(gap_x) > abs(gap_y):
            if (mover.velocity_x - other.velocity_x) * gap_x > 0:
                mover.velocity_x, other.velocity_x = other.velocity_x, mover.velocity_x
        elif (mover.velocity_y - other.velocity_y) * gap_y > 0:
            mover.velocity_y, other.velocity_y = other.velocity_y, mover.velocity_y

    def state(self):
        movers = [mover for _, mover in esper.get_component(Mover)]
        return (
            np.array([(mover.x, mover.y) for mover in movers]),
            np.array([(mover.velocity_x, mover.velocity_y) for mover in movers]),
        )
