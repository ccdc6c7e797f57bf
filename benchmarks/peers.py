"""A world's boxes in other engines: elastic, without rotation or friction, one step a tick.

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


class Box(NamedTuple):
    center: tuple[float, float]
    size: tuple[int, int]
    velocity: tuple[float, float] | None


def boxes_of(world):
    for entity in world.query(ecs.Collider):
        x, y, width, height = world.bounds(entity)
        velocity = None
        if world.has(entity, ecs.Velocity):
            velocity = tuple(part / 100 for part in world.get(entity, ecs.Velocity))
        yield Box((x + width / 2, y + height / 2), (width, height), velocity)


class Centitick:
    def __init__(self, world):
        self.world = world
        self.run = world.run

    def state(self):
        movers = self.world.query(ecs.Velocity)
        corners, velocities, colliders = (
            np.array(self.world.get_many(movers, component)[:2]).T
            for component in (ecs.Position, ecs.Velocity, ecs.Collider)
        )
        return corners + colliders / 2, velocities / 100


class Pymunk:
    """`cell` is the spatial hash's cell size in pixels; without it the index is a tree."""

    def __init__(self, world, cell=None):
        boxes = list(boxes_of(world))
        self.space = pymunk.Space()
        self.space.iterations = 1
        if cell:
            self.space.use_spatial_hash(cell, 10 * len(boxes))
        self.movers = []
        for box in boxes:
            if box.velocity is None:
                body = pymunk.Body(body_type=pymunk.Body.STATIC)
            else:
                body = pymunk.Body(1, float("inf"))
                body.velocity = tuple(part / STEP_SECONDS for part in box.velocity)
                self.movers.append(body)
            body.position = box.center
            shape = pymunk.Poly.create_box(body, box.size)
            shape.elasticity = 1
            self.space.add(body, shape)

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

    def __init__(self, world, scale):
        self.scale = scale
        self.world = pyb2d3.World(gravity=(0, 0), restitution_threshold=0)
        self.world.continuous_enabled = self.world.sleeping_enabled = False
        shape = pyb2d3.shape_def(material=pyb2d3.surface_material(friction=0, restitution=1))
        shape.enable_contact_events = shape.enable_sensor_events = False
        self.movers = []
        for box in boxes_of(world):
            position = tuple(part / scale for part in box.center)
            if box.velocity is None:
                body = self.world.create_static_body(position=position)
            else:
                velocity = tuple(part / scale / STEP_SECONDS for part in box.velocity)
                body = self.world.create_dynamic_body(
                    position=position, linear_velocity=velocity, fixed_rotation=True
                )
                self.movers.append(body)
            body.create_shape(shape, pyb2d3.box(*(side / scale / 2 for side in box.size)))

    def run(self, ticks):
        for _ in range(ticks):
            self.world.step(STEP_SECONDS, 1)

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
        for box in boxes_of(world):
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
