"""Pictures drawn inside a batch's step, against the rule in the manual."""

import numpy as np
import pytest
from PIL import ImageColor

import ecs
import ecs.gym
from ecs import Collider, Velocity
from ecs.render.palette import colour_of
from tests.ecs.agent_games import Crumb, Deed, deeds, party
from tests.ecs.batch_games import LEVELS, SLOPED_ROOM, Do, Extra, workshop


def colour_for(world, entity, agent, pixels):
    if entity == agent and pixels.own:
        return pixels.own
    for key, colour in pixels.colours.items():
        if not isinstance(key, str) and world.has(entity, key):
            return colour
    if origin := world.origin(entity):
        return pixels.colours.get(origin.kind, colour_of(origin.kind))
    own = [
        type(each).__name__ for each in world.components(entity) if type(each).__module__ != "ecs"
    ]
    return colour_of(min(own).lower() if own else ("sensor", "wall", "ball")[depth(world, entity)])


def depth(world, entity):
    return 2 if world.has(entity, Velocity) else 1 - world.get(entity, Collider).sensor


def drawn_slowly(world, agent, pixels):
    (across, down), left, top = pixels.view or (world.width, world.height), 0, 0
    if pixels.view:
        x, y, width, height = world.bounds(agent)
        left, top = x + (width - across) // 2, y + (height - down) // 2
    picture = np.zeros((pixels.height, pixels.width, 3), int)
    for row, column in np.ndindex(pixels.height, pixels.width):
        x, right = column * across // pixels.width, -(-(column + 1) * across // pixels.width)
        y, bottom = row * down // pixels.height, -(-(row + 1) * down // pixels.height)
        found = world.in_box(left + x, top + y, right - x, bottom - y).tolist()
        found.sort(key=lambda entity: depth(world, entity))
        colours = [pixels.background, *(colour_for(world, each, agent, pixels) for each in found)]
        picture[row, column] = ImageColor.getrgb([*filter(None, colours)][-1])
    return (picture @ [[299], [587], [114]] + 500) // 1000 if pixels.grey else picture


CAMERAS = {
    "whole": ecs.Pixels(31, 20),
    "near": ecs.Pixels(24, 24, view=(17, 20), own=None, background="white"),
    "far": ecs.Pixels(20, 27, view=(333, 250), grey=True, colours={Extra: "red", "wall": None}),
}


@pytest.mark.parametrize("level", [*LEVELS, "ridge", "meadow"])
def test_every_game_is_drawn_as_the_manual_says(level):
    batch = ecs.Batch(level, 2, observation=CAMERAS, threads=2)
    space = ecs.gym.Env(level).action_space
    space.seed(1)
    for _ in range(12):
        pictures = batch.step([space.sample(), space.sample()]).observations
    for name, pixels in CAMERAS.items():
        expected = drawn_slowly(batch.world(1), batch.handles[1], pixels)
        assert pictures[name].dtype == np.uint8
        assert (pictures[name][1] == expected).all(), name
    assert len(np.unique(pictures["whole"][1].reshape(-1, 3), axis=0)) > 2


def test_spawned_shapes_sensors_and_reused_slots_are_drawn_too():
    batch = workshop(1, SLOPED_ROOM, observation=CAMERAS)
    for action in (Do.WEAR, Do.SLOPE, Do.SENSOR, Do.BALL, Do.PUSHER, Do.SHOWER):
        pictures = batch.step([action]).observations
    for name, pixels in CAMERAS.items():
        assert (pictures[name][0] == drawn_slowly(batch.world(0), batch.handles[0], pixels)).all()


def test_each_agent_has_its_own_picture_and_one_that_is_gone_has_none():
    pixels = ecs.Pixels(16, 16, view=(70, 70), colours={Crumb: "#010203"})
    batch = party(2, observation=pixels)
    step = batch.step(deeds([0, 0, 0], [Deed.DIG, Deed.VANISH, Deed.LITTER]))
    for agent in (0, 2):
        expected = drawn_slowly(batch.world(1), batch.handles[1, agent], pixels)
        assert (step.observations[1, agent] == expected).all()
    assert not step.observations[1, 1].any()
    assert (batch.observations == step.observations).all()
    kept = step.observations.copy()
    assert batch.reset(mask=[True, False], out=step.observations) is step.observations
    assert (step.observations == batch.observations).all()
    assert (step.observations == kept).all(axis=(1, 2, 3, 4)).tolist() == [False, True]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"width": 0}, ValueError, "width must be"),
        ({"view": 64}, TypeError, "view must be a width and a height"),
        ({"view": (64, 0)}, ValueError, "a side of view"),
        ({"colours": {3: "red"}}, TypeError, "classes and kinds"),
        ({"colours": {"pawn": "reddish"}}, ValueError, "not 'reddish'"),
        ({"background": (1, 2, 3)}, ValueError, "a colour is written like"),
    ],
)
def test_bad_pictures_are_refused(options, error, message):
    with pytest.raises(error, match=message):
        party(1, observation=ecs.Pixels(**options))
