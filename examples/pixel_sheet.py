"""Draw a sheet of pixel observations, with a column for each environment.

python examples/pixel_sheet.py docs/pictures/pixels.png
"""

import sys

import gymnasium
import numpy as np
from PIL import Image

import ecs.gym  # noqa: F401

NAMES = (
    "Trail",
    "Forage",
    "Tag",
    "Breakout",
    "Platformer",
    "TopDown",
    "Scroller",
    "Layered",
    "Tanks",
)
ROWS, STEPS_APART = 4, 12


def column(name):
    envs = gymnasium.make_vec(f"centitick/{name}-v0", ROWS, observation="pixels")
    envs.reset(seed=0)
    envs.action_space.seed(0)
    pictures = []
    for row in range(ROWS):
        for _ in range(STEPS_APART):
            # Trail's player is sent on its way, or every picture would be of the start.
            observations = envs.step([5] * ROWS if name == "Trail" else envs.action_space.sample())[
                0
            ]
        picture = observations[row * len(observations) // ROWS]
        pictures.append(np.pad(picture, ((1, 1), (1, 1), (0, 0)), constant_values=255))
    return np.vstack(pictures)


if __name__ == "__main__":
    Image.fromarray(np.hstack([*map(column, NAMES)]).repeat(2, 0).repeat(2, 1)).save(sys.argv[1])
