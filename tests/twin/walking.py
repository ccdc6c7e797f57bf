"""The order of a walk's pixels, and what blocks one."""

from typing import NamedTuple

from .bodies import bounds_overlapping, box_of, meet, overlapping
from .shapes import face_entered, is_slant, pieces
from .values import X, Y


class Pixel(NamedTuple):
    axis: int
    direction: int

    @property
    def shift(self):
        return (self.direction, 0) if self.axis == X else (0, self.direction)

    @property
    def normal(self):
        return Pixel(self.axis, -self.direction).shift


UP = Pixel(Y, -1)
DOWN = Pixel(Y, 1)


class Walk:
    """One act's pixels. Iterating spends them; a response may end or reflect what is left."""

    def __init__(self, pixels):
        self.restart(pixels)

    def restart(self, pixels):
        self.total = [abs(count) for count in pixels]
        self.direction = [1 if count > 0 else -1 for count in pixels]
        self.spent = [0, 0]

    def __iter__(self):
        while self.left(X) or self.left(Y):
            axis = self.next_axis()
            self.spent[axis] += 1
            yield Pixel(axis, self.direction[axis])

    def next_axis(self):
        if not (self.left(X) and self.left(Y)):
            return X if self.left(X) else Y
        (i, j), (nx, ny) = self.spent, self.total
        return X if (2 * i + 1) * ny <= (2 * j + 1) * nx else Y

    def left(self, axis):
        return self.total[axis] - self.spent[axis]

    def end(self, *axes):
        for axis in axes:
            self.spent[axis] = self.total[axis]

    def reflect(self, axis):
        self.direction[axis] *= -1


def blockers(body, pixel, colliders):
    """Those of `colliders` that block the solid body's pixel, in the order given."""
    return list(faces(body, pixel, colliders))


def faces(body, pixel, colliders):
    """Each of those, with the normal of the face that is met."""
    x, y, width, height = box_of(body, -1, -1)
    close = bounds_overlapping(colliders, x, y, width + 2, height + 2)
    found = {other: face(other, body, pixel) for other in close if can_block(other, body, pixel)}
    return {other: normal for other, normal in found.items() if normal}


def face(other, body, pixel):
    if other.collider.shape:
        normals = [face_entered(box_of(body), pixel, piece) for piece in pieces(other)]
    else:
        now, after = (overlapping([other], *box_of(body, *shift)) for shift in ((), pixel.shift))
        normals = [pixel.normal] if after and not now else []
    normals = [each for each in normals if each and (each[Y] < 0 or not other.collider.one_way)]
    return min(normals, key=is_slant, default=None)


def can_block(other, body, pixel):
    if other.dead or not other.is_solid or not meet(body, other):
        return False
    if body.is_soft and other.is_soft:
        return False
    return not (body.collider.one_way and other.is_mover and pixel != UP)
