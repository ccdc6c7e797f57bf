"""An entity's state, and the words that the rules use for it."""

from dataclasses import dataclass, field
from fractions import Fraction

from .shapes import corners, overlaps, pieces
from .values import (
    Acceleration,
    Collider,
    Detectable,
    Handle,
    Nudge,
    Parent,
    Period,
    Position,
    Response,
    Soft,
    Timer,
    Transient,
    Velocity,
    X,
    Y,
)


@dataclass(eq=False, slots=True)
class Body:
    handle: Handle
    counting_from: int  # The tick from which its period is counted.
    position: list[int] | None = None
    velocity: list[int] | None = None
    remainder: list[int] = field(default_factory=lambda: [0, 0])
    acceleration: Acceleration | None = None
    collider: Collider | None = None
    period: Period | None = None
    transient: Transient | None = None
    soft: Soft | None = None
    detectable: Detectable | None = None
    nudge: Nudge | None = None
    timer: Timer | None = None
    parent: Parent | None = None
    dead: bool = False
    # For each axis, whom its previous pixel as a pusher caught.
    caught: list[Handle | None] = field(default_factory=lambda: [None, None])

    @property
    def is_mover(self):
        return self.velocity is not None

    @property
    def is_solid(self):
        return self.collider is not None and not self.collider.sensor

    @property
    def is_sensor(self):
        return self.collider is not None and self.collider.sensor

    @property
    def is_sensed(self):
        return self.is_solid or (self.is_sensor and self.detectable is not None)

    @property
    def is_soft(self):
        return self.is_solid and self.is_mover and self.soft is not None

    @property
    def is_bouncer(self):
        return self.is_solid and self.is_mover and self.collider.response is Response.BOUNCE

    @property
    def is_pusher(self):
        return self.is_solid and self.is_mover and self.collider.response is Response.PUSH

    @property
    def ticks_per_act(self):
        return self.period.ticks if self.period else 1

    def is_due(self, tick):
        return (tick - self.counting_from) % self.ticks_per_act == 0

    def real_speed(self, pixel):
        """Centi-pixels a tick in the pixel's direction; negative when heading against it."""
        if not self.is_mover:
            return 0
        return Fraction(self.velocity[pixel.axis] * pixel.direction, self.ticks_per_act)

    def take(self, pixel):
        self.position[pixel.axis] += pixel.direction

    def reflect(self, axis):
        self.velocity[axis] *= -1
        self.remainder[axis] *= -1

    def components(self):
        held = (
            self.position and Position(*self.position),
            self.velocity and Velocity(*self.velocity),
            self.acceleration,
            self.collider,
            self.period,
            self.transient,
            self.soft,
            self.detectable,
            self.nudge,
            self.timer,
            self.parent,
        )
        return {type(component): component for component in held if component is not None}

    def write(self, kind, component, tick):
        """Set a component, or remove it if `component` is None."""
        if kind is Position:
            self.position = list(component)
            self.remainder = [0, 0]
        elif kind is Velocity and component is None:
            self.velocity = None
            self.remainder = [0, 0]
        elif kind is Velocity:
            self.velocity = list(component)
        elif kind is Period:
            self.period = component
            self.counting_from = tick
        else:
            setattr(self, kind.__name__.lower(), component)


def in_slot_order(bodies):
    return sorted(bodies, key=lambda body: body.handle.slot)


def meet(body, other):
    first, second = body.collider, other.collider
    return bool(first.mask & second.layer and second.mask & first.layer)


def overlapping(bodies, *box):
    """Those of the colliders `bodies` that overlap a half-open box."""
    return [
        body
        for body in bounds_overlapping(bodies, *box)
        if not body.collider.shape or any(overlaps(corners(*box), piece) for piece in pieces(body))
    ]


def bounds_overlapping(bodies, x, y, width, height):
    right, bottom = x + width, y + height
    return [
        body
        for body in bodies
        if body.position[X] < right
        and x < body.position[X] + body.collider.width
        and body.position[Y] < bottom
        and y < body.position[Y] + body.collider.height
    ]


def box_of(body, shift_x=0, shift_y=0):
    x, y = body.position
    return x + shift_x, y + shift_y, body.collider.width, body.collider.height
