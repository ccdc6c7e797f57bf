"""Where bodies went."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ecs import Bounds, Collider, Position, Velocity, World
from ecs.render._reading import values_of
from ecs.render._scene import scene_of

_MOST_CELLS_A_SIDE = 480
# Brighter all the way, so that the order can be read without telling hues apart.
_RAMP = np.array(
    [
        (70, 40, 160, 110),
        (150, 45, 150, 180),
        (230, 80, 90, 215),
        (250, 165, 60, 235),
        (255, 245, 170, 250),
    ]
)


class Stain(NamedTuple):
    """A heatmap's picture, and the box of the world that it covers."""

    box: Bounds
    image: Image.Image


class Heatmap:
    """Counts how often a mover has covered each cell of a grid over the whole level.

    `area` is the box that the grid covers, and `cell` a cell's side, both in the world's pixels.
    """

    def __init__(self, world: World) -> None:
        x, y, width, height = scene_of(world, images=False).theme.area
        self.cell = math.ceil(max(width, height) / _MOST_CELLS_A_SIDE)
        self._shape = math.ceil(width / self.cell), math.ceil(height / self.cell)
        self.area = Bounds(x, y, self._shape[0] * self.cell, self._shape[1] * self.cell)
        # Only the corners of boxes are marked, so a body costs the same at any size.
        self._corners = np.zeros((self._shape[1] + 1, self._shape[0] + 1), np.int64)

    def add(self, world: World) -> None:
        """Count each mover's box where it now is."""
        movers = world.query(Velocity, Collider)
        start = values_of(world, movers, Position) - self.area[:2]
        end = start + values_of(world, movers, Collider)[:, :2]
        left, top = np.clip(start // self.cell, 0, self._shape).T
        right, bottom = np.clip(-(-end // self.cell), 0, self._shape).T
        np.add.at(self._corners, (np.append(top, bottom), np.append(left, right)), 1)
        np.add.at(self._corners, (np.append(top, bottom), np.append(right, left)), -1)

    @property
    def counts(self) -> NDArray[np.int64]:
        """The counts so far, as rows of cells."""
        return self._corners.cumsum(axis=0).cumsum(axis=1)[:-1, :-1]


def stain_of(heatmap: Heatmap) -> Stain:
    counts = heatmap.counts
    # A logarithm, or one body at rest would leave every path invisible.
    warmth = np.log(np.maximum(counts, 1)) / math.log(max(counts.max(), 2)) * (len(_RAMP) - 1)
    channels = [np.interp(warmth, range(len(_RAMP)), channel) for channel in _RAMP.T]
    channels[3] *= counts > 0
    return Stain(heatmap.area, Image.fromarray(np.stack(channels, axis=2).astype(np.uint8)))
