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

    def state(self):
        movers = self.world.query(ecs.Velocity)
        corners, velocities, colliders = (
            np.array(self.world.get_many(movers, component)[:2]).T
            for component in (ecs.Position, ecs.Velocity, ecs.Collider)
        )
        return corners + colliders / 2, velocities / 100


class Pymunk:
    """`cell` is the spatial hash's cell size in pixels; without it the index is a tree."""

    def __init__(self, world, cell=None, discs=False):
        boxes = list(bodies_of(world))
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
            if discs and box.velocity:
                shape = pymunk.Circle(body, box.size[0] / 2)
            else:
                shape = pymunk.Poly(body, box.corners)
            shape.filter = pymunk.ShapeFilter(categories=box.layer, mask=box.mask)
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

    def __init__(self, world, scale, discs=False):
        self.scale = scale
        self.world = pyb2d3.World(gravity=(0, 0), restitution_threshold=0)
        self.world.continuous_enabled = self.world.sleeping_enabled = False
        shape = pyb2d3.shape_def(material=pyb2d3.surface_material(friction=0, restitution=1))
        shape.enable_contact_events = shape.enable_sensor_events = False
        self.movers = []
        for box in bodies_of(world):
            position = tuple(part / scale for part in box.center)
            if box.velocity is None:
                body = self.world.create_static_body(position=position)
            else:
                velocity = tuple(part / scale / STEP_SECONDS for part in box.velocity)
                body = self.world.create_dynamic_body(
                    position=position, linear_velocity=velocity, fixed_rotation=True
                )
                self.movers.append(body)
            shape.filter = pyb2d3.make_filter(category_bits=box.layer, mask_bits=box.mask)
            body.create_shape(shape, self._outline(box, discs and box.velocity))

    def _outline(self, box, as_disc):
        if as_disc:
            return pyb2d3.circle(radius=box.size[0] / 2 / self.scale)
        return pyb2d3.polygon(points=np.array(box.corners, np.float32) / self.scale)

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
