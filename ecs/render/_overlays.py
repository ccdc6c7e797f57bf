"""What is drawn over a picture: the debug layer, heatmaps, and text."""

import math
import textwrap
from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ecs import (
    Bounds,
    Collider,
    Component,
    Event,
    EventKind,
    Outcome,
    Period,
    Position,
    Velocity,
    World,
)
from ecs._core.game import game_of
from ecs.render._canvas import Canvas, Thing
from ecs.render._surfaces import width_of
from ecs.render._theme import Slide, appearance_of
from ecs.render.figures import dot, draw_shape, outline
from ecs.render.palette import GREEN, MIST, NIGHT, RED, WHITE, faded
from loaders import TileGrid

_SOLID, _SENSOR, _ONE_WAY = "#39ff88", "#33e0ff", "#ffb030"
_VELOCITY, _CONTACT = "#ffff40", "#ff3366"
# A contact lasts a tick, which nobody would see.
CONTACT_MS = 300
_ARROW_MS = 150


class ContactMark(NamedTuple):
    """The middle of the side with which a mover hit something, and the normal."""

    x: float
    y: float
    normal_x: int
    normal_y: int


def contacts_of(world: World, events: Iterable[Event] | None) -> list[ContactMark]:
    since = world.tick - math.ceil(CONTACT_MS / world.tick_ms)
    # Only the latest of a pair, since a body that rests or slides hits in every tick.
    latest = {
        (event.entity, event.other, event.normal_x, event.normal_y): event
        for event in (_kept_events(world) if events is None else events)
        if event.kind in (EventKind.HIT, EventKind.CRUSH) and since <= event.tick <= world.tick
    }
    return [_mark_of(world, event) for event in latest.values()]


def _kept_events(world: World) -> list[Event]:
    try:
        return world.events()
    except RuntimeError:
        return []


def _mark_of(world: World, event: Event) -> ContactMark:
    has_body = world.alive(event.entity) and world.has(event.entity, Collider)
    width, height = world.bounds(event.entity)[2:] if has_body else (0, 0)
    x, y = event.x + width * _side(event.normal_x), event.y + height * _side(event.normal_y)
    return ContactMark(x, y, event.normal_x, event.normal_y)


def _side(normal: int) -> float:
    return 0 if normal > 0 else 1 if normal < 0 else 0.5


def draw_debug(
    canvas: Canvas, things: Iterable[Thing], tick_ms: int, contacts: list[ContactMark]
) -> None:
    for thing in things:
        if collider := thing.get(Collider):
            colour = _SENSOR if collider.sensor else _ONE_WAY if collider.one_way else _SOLID
            # Hundreds of tiles at full strength would drown all else.
            strength = 0.4 if isinstance(thing.shape, TileGrid) else 1
            draw_shape(canvas, thing, outline, faded(colour, strength))
        _draw_velocity(canvas, thing, tick_ms)
    for x, y, normal_x, normal_y in contacts:
        stretch = 14 * canvas.pixel / (math.hypot(normal_x, normal_y) or 1)
        _arrow(canvas, x, y, normal_x * stretch, normal_y * stretch, _CONTACT)
        dot(canvas, x, y, 4 * canvas.pixel, WHITE)
        dot(canvas, x, y, 3 * canvas.pixel, _CONTACT)


def _draw_velocity(canvas: Canvas, thing: Thing, tick_ms: int) -> None:
    velocity, period = thing.get(Velocity), thing.get(Period) or Period(1)
    if velocity and (speed := math.hypot(*velocity)):
        way_px = speed / 100 * _ARROW_MS / (tick_ms * period.ticks)
        stretch = min(max(way_px, 10 * canvas.pixel), 120 * canvas.pixel) / speed
        _arrow(canvas, *thing.center, velocity.x * stretch, velocity.y * stretch, _VELOCITY)


def _arrow(canvas: Canvas, x: float, y: float, across: float, down: float, colour: str) -> None:
    head = 3 * canvas.pixel / (math.hypot(across, down) or 1)
    head_x, head_y, end_x, end_y = across * head, down * head, x + across, y + down
    canvas.line([(x, y), (end_x, end_y)], colour, 1.5 * canvas.pixel)
    tip = end_x + 2 * head_x, end_y + 2 * head_y
    canvas.polygon(
        [(end_x - head_y, end_y + head_x), tip, (end_x + head_y, end_y - head_x)], colour
    )


# Heatmaps of where bodies went.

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
# For use under markers, whose colours the full one would drown.
_FAINT_RAMP = np.array([(88, 140, 245, 25), (110, 170, 250, 60), (150, 205, 255, 130)])


class HeatImage(NamedTuple):
    """A heatmap's picture, and the box of the world that it covers."""

    box: Bounds
    image: Image.Image


Followed = type[Component] | Literal["player"] | None


def _components_followed(world: World, of: Followed) -> tuple[type[Component], ...]:
    if of == "player":
        game = game_of(world)
        if not (game and game.task and world.first(game.task.player)):
            raise ValueError("there is no player to follow; the game's task names its component")
        return (game.task.player,)
    if of is not None and not (isinstance(of, type) and issubclass(of, Component)):
        raise TypeError(f'a heatmap is of "player" or of a component\'s class, not of {of!r:.60}')
    return (of or Velocity,)


class Heatmap:
    """Counts how often a mover has covered each cell of a grid over the whole level.

    With `of` it counts only the player that the game's task names, or those with a component.
    """

    def __init__(self, world: World, of: Followed = None) -> None:
        self._only_first = of == "player"
        self._components = _components_followed(world, of)
        x, y, width, height = appearance_of(world, images=False).theme.area
        self.cell = math.ceil(max(width, height) / _MOST_CELLS_A_SIDE)
        """The side of a cell, in the world's pixels."""
        self._shape = math.ceil(width / self.cell), math.ceil(height / self.cell)
        self.area = Bounds(x, y, self._shape[0] * self.cell, self._shape[1] * self.cell)
        """The box of the world that the grid covers."""
        # A box adds to just its four corners, and `counts` sums those up, as in a summed-area
        # table. So a body costs the same at any size.
        self._corners = np.zeros((self._shape[1] + 1, self._shape[0] + 1), np.int64)

    def add(self, world: World) -> None:
        """Count each mover's box where it now is."""
        if self._only_first:
            self._add_player(world)
            return
        movers = world.query(*self._components, Collider)
        start = np.stack(world.get_many(movers, Position), axis=1) - self.area[:2]
        end = start + np.stack(world.get_many(movers, Collider)[:2], axis=1)
        left, top = np.clip(start // self.cell, 0, self._shape).T
        right, bottom = np.clip(-(-end // self.cell), 0, self._shape).T
        np.add.at(self._corners, (np.append(top, bottom), np.append(left, right)), 1)
        np.add.at(self._corners, (np.append(top, bottom), np.append(right, left)), -1)

    def _add_player(self, world: World) -> None:
        # Arrays of one item would take several times as long, and many runs may be added.
        body = world.first(*self._components)
        if world.has(body, Position):
            x, y, width, height = world.bounds(body)
            left, right = self._cells_over(x - self.area.x, width, self._shape[0])
            top, bottom = self._cells_over(y - self.area.y, height, self._shape[1])
            for row, sign in ((top, 1), (bottom, -1)):
                self._corners[row, left] += sign
                self._corners[row, right] -= sign

    def _cells_over(self, start: int, length: int, count: int) -> tuple[int, int]:
        first, end = start // self.cell, -(-(start + max(length, 1)) // self.cell)
        return min(max(first, 0), count), min(max(end, 0), count)

    @property
    def counts(self) -> NDArray[np.int64]:
        """The counts so far, as rows of cells."""
        return self._corners.cumsum(axis=0).cumsum(axis=1)[:-1, :-1]


def heat_image_of(heatmap: Heatmap, faint: bool) -> HeatImage:
    counts, ramp = heatmap.counts, _FAINT_RAMP if faint else _RAMP
    # A logarithm, or one body at rest would leave every path invisible.
    warmth = np.log(np.maximum(counts, 1)) / math.log(max(counts.max(), 2)) * (len(ramp) - 1)
    channels = [np.interp(warmth, range(len(ramp)), channel) for channel in ramp.T]
    channels[3] *= counts > 0
    return HeatImage(heatmap.area, Image.fromarray(np.stack(channels, axis=2).astype(np.uint8)))


# Text: the status, the outcome, dialogue and slides.

PLATE = faded(NIGHT, 0.8)
_OUTCOMES = {Outcome.WON: ("WON", GREEN), Outcome.LOST: ("LOST", RED)}
_MOST_LINES = 5
# A generous mean width of a letter, since an SVG's viewer chooses the font.
_LETTER_EM = 0.52


def type_size(screen: Canvas) -> int:
    return min(max(round((screen.camera.width + screen.camera.height) / 90), 11), 40)


def draw_status(screen: Canvas, tick: int, score: int, outcome: Outcome) -> None:
    size = type_size(screen)
    words = f"tick {tick:,}" + (f"  |  score {score:,}" if score else "")
    width = plate_width(words, size)
    if width > screen.camera.width * 0.8:
        return
    margin = size / 2
    screen.box(margin, margin, width, 1.7 * size, PLATE, size / 3)
    screen.text(margin + width / 2, margin + 0.85 * size, words, MIST, size)
    if outcome in _OUTCOMES:
        word, colour = _OUTCOMES[outcome]
        left, length = 2 * margin + width, plate_width(word, size)
        screen.box(left, margin, length, 1.7 * size, colour, size / 3)
        screen.text(left + length / 2, margin + 0.85 * size, word, NIGHT, size)


def plate_width(words: str, size: int) -> float:
    # Every digit is measured as a zero, so that the plate does not tremble as they change.
    return width_of(words.translate(dict.fromkeys(b"123456789", "0")), size) + 1.2 * size


def draw_caption(screen: Canvas, caption: str) -> None:
    _, _, width, height, _ = screen.camera
    size = round(1.25 * type_size(screen))
    letters = max(int((width - 3 * size) / (_LETTER_EM * size)), 8)
    lines = textwrap.wrap(caption[: 2 * letters * _MOST_LINES], letters, max_lines=_MOST_LINES)
    depth = (1.3 * len(lines) + 0.8) * size
    top = height - depth - size / 2
    screen.box(size / 2, top, width - size, depth, PLATE, size / 3)
    for number, line in enumerate(lines):
        screen.text(width / 2, top + (1.05 + 1.3 * number) * size, line, WHITE, size)


def draw_slide(screen: Canvas, slide: Slide) -> None:
    _, _, width, height, _ = screen.camera
    if slide.image is not None:
        scale = min(0.9 * width / slide.image.width, 0.72 * height / slide.image.height)
        across, down = slide.image.width * scale, slide.image.height * scale
        screen.image((width - across) / 2, 0.44 * height - down / 2, across, down, slide.image)
    size = type_size(screen)
    screen.text(width - 2.5 * size, 1.35 * size, f"{slide.number} / {slide.total}", MIST, size)
