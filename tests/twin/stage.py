"""Plays a scene mirrored, transposed or shifted, and answers in the scene's own coordinates."""

from itertools import product
from typing import NamedTuple

from .values import Acceleration, Collider, Period, Position, RayHit, Response, Velocity

# The second puts the usual scene across the origin, where flooring and truncating part ways.
SHIFTS = ((0, 0), (-19, -27), (99_000_001, -98_765_432))


class Form(NamedTuple):
    sign_x: int
    sign_y: int
    transposed: bool
    shift: tuple[int, int]

    def __str__(self):
        x, y = "+-"[self.sign_x < 0] + "x", "+-"[self.sign_y < 0] + "y"
        return f"{y + x if self.transposed else x + y}@{self.shift[0]}"

    def turn(self, x, y):
        return (y, x) if self.transposed else (x, y)

    def vector(self, x, y):
        return self.turn(x * self.sign_x, y * self.sign_y)

    def scene_vector(self, x, y):
        x, y = self.turn(x, y)
        return x * self.sign_x, y * self.sign_y

    def corner(self, x, y, width=0, height=0):
        """A box's upper-left corner: a mirror makes that of the opposite side."""
        x, y = self.vector(x + width * (self.sign_x < 0), y + height * (self.sign_y < 0))
        return x + self.shift[0], y + self.shift[1]

    def scene_corner(self, x, y, width=0, height=0):
        x, y = self.scene_vector(x - self.shift[0], y - self.shift[1])
        return x - width * (self.sign_x < 0), y - height * (self.sign_y < 0)


ALL_FORMS = [Form(*choice) for choice in product((1, -1), (1, -1), (False, True), SHIFTS)]
# For ties between the axes, which x wins.
MIRRORED_FORMS = [form for form in ALL_FORMS if not form.transposed]
# For standing, carrying and one-way solids, which know where down is.
UPRIGHT_FORMS = [form for form in MIRRORED_FORMS if form.sign_y > 0]


class Stage:
    def __init__(self, world, form):
        self.world = world
        self.form = form
        self.sizes = {}
        self.rows = []  # The last run's events in full.

    def add(self, box, velocity=None, response=Response.SLIDE, gravity=0, period=1, **options):
        """Spawn a box. `gravity` is an acceleration along the scene's y."""
        size = box[2:]
        collider = Collider(*self.form.turn(*size), response, **options)
        components = [Position(*self.form.corner(*box)), collider]
        if velocity is not None:
            components.append(Velocity(*self.form.vector(*velocity)))
        if gravity:
            components.append(Acceleration(*self.form.vector(0, gravity)))
        if period != 1:
            components.append(Period(period))
        entity = self.world.spawn(*components)
        self.sizes[entity] = size
        return entity

    def teleport(self, entity, x, y):
        self.world.set(entity, Position(*self.form.corner(x, y, *self.sizes[entity])))

    def steer(self, entity, x, y):
        self.world.set(entity, Velocity(*self.form.vector(x, y)))

    def run(self, ticks=1):
        """Run, and return each event's kind, entity and other."""
        self.rows = [self.scene_event(event) for event in self.world.run(ticks)]
        return [(event.kind, event.entity, event.other) for event in self.rows]

    def scene_event(self, event):
        x, y = self.form.scene_corner(event.x, event.y, *self.sizes[event.entity])
        normal_x, normal_y = self.form.scene_vector(event.normal_x, event.normal_y)
        return event._replace(x=x, y=y, normal_x=normal_x, normal_y=normal_y)

    def position(self, entity):
        position = self.world.components(entity)[Position]
        return self.form.scene_corner(*position, *self.sizes[entity])

    def velocity(self, entity):
        return self.form.scene_vector(*self.world.components(entity)[Velocity])

    def remainder(self, entity):
        return self.form.scene_vector(*self.world.remainder(entity))

    def raycast(self, start, end):
        hit = self.world.raycast(*self.form.corner(*start), *self.form.corner(*end))
        if hit is None:
            return None
        point = self.form.scene_corner(hit.x, hit.y)
        normal = self.form.scene_vector(hit.normal_x, hit.normal_y)
        return RayHit(hit.entity, *point, *normal, hit.distance)
