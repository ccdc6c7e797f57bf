"""Renderers: the protocol, those that write files, and running a world in front of one."""

import importlib.metadata
import io
import math
import operator
import os
import pkgutil
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from PIL import Image

from ecs import Event, Outcome, World
from ecs.render._frame import Frame, capture
from ecs.render._overlays import CONTACT_MS, Followed, Heatmap
from ecs.render._pictures import to_image, to_png, to_svg
from loaders._files import write_bytes

_ENTRY_POINTS = "centitick.renderers"
_FRAME_MS = 40


def _ticks_per_frame(tick_ms: int) -> int:
    """Return the ticks from one frame to the next, for up to 25 frames a second in real time."""
    return math.ceil(_FRAME_MS / tick_ms)


@runtime_checkable
class Renderer(Protocol):
    """Is shown the frames of a run.

    It may also have `most_frames`, to be shown a time lapse of a long run or, if 1, only its end;
    and `closed`, which ends the run once it is true.
    """

    def draw(self, frame: Frame) -> None:
        """Take the next frame."""

    def finish(self) -> None:
        """Complete the output. This is not called if the run fails."""


# The renderers that write a file.

_MOST_GIF_PIXELS = 1_000_000_000
_PALETTE_SAMPLES = 8
# One of a GIF's 256 colours is left to mark what did not change.
_COLOURS = 255
_LONGEST_DELAY_MS = 60_000


class _File:
    def __init__(self, path: Path | None) -> None:
        if path is None:
            raise ValueError(f"the {type(self).__name__.lower()} renderer needs a file to write")
        # Found out now rather than after the run.
        if not path.parent.is_dir():
            raise ValueError(f"cannot write {path}: there is no folder {path.parent}")
        self._path = path

    def _write(self, data: bytes) -> None:
        write_bytes(self._path, data)


class _Still(_File):
    most_frames = 1
    _data: bytes | None = None

    def finish(self) -> None:
        if self._data is not None:
            self._write(self._data)


class Png(_Still):
    def draw(self, frame: Frame) -> None:
        self._data = to_png(frame)


class Svg(_Still):
    def draw(self, frame: Frame) -> None:
        self._data = to_svg(frame).encode()


class Gif(_File):
    """Keeps its frames compressed until all are there, to give them one palette."""

    most_frames = 500

    def __init__(self, path: Path | None) -> None:
        super().__init__(path)
        self._frames: list[bytes] = []
        self._size = (0, 0)
        self._delay_ms = 0

    def draw(self, frame: Frame) -> None:
        width, height = size = frame.camera.picture_size
        if self._frames and size != self._size:
            raise ValueError("the frames of a GIF must all be of one size")
        if (len(self._frames) + 1) * width * height > _MOST_GIF_PIXELS:
            limit = f"a GIF has at most {_MOST_GIF_PIXELS:,} pixels in all its frames"
            raise ValueError(f"{limit}; make it smaller, or draw fewer frames")
        self._size = size
        # A GIF counts in hundredths of a second.
        self._delay_ms = round(_ticks_per_frame(frame.tick_ms) * frame.tick_ms, -1)
        self._frames.append(zlib.compress(to_image(frame).tobytes(), 1))

    def finish(self) -> None:
        if not self._frames:
            return
        palette = self._palette()
        images = (
            self._image(data).quantize(palette=palette, dither=Image.Dither.NONE)
            for data in self._frames
        )
        options = {"duration": min(self._delay_ms, _LONGEST_DELAY_MS), "loop": 0, "optimize": True}
        next(images).save(
            file := io.BytesIO(), "GIF", save_all=True, append_images=images, **options
        )
        self._write(file.getvalue())

    def _image(self, data: bytes) -> Image.Image:
        return Image.frombytes("RGB", self._size, zlib.decompress(data))

    def _palette(self) -> Image.Image:
        # A palette for each frame would flicker, and no pixel would count as unchanged.
        last, (width, height) = len(self._frames) - 1, self._size
        chosen = {last * step // (_PALETTE_SAMPLES - 1) for step in range(_PALETTE_SAMPLES)}
        sheet = Image.new("RGB", (width, height * len(chosen)))
        for place, number in enumerate(sorted(chosen)):
            sheet.paste(self._image(self._frames[number]), (0, place * height))
        return sheet.quantize(_COLOURS)


# Finding a renderer by name.


def _open_window(path: Path | None) -> Renderer:
    # Imported only now, since pygame is optional.
    from ecs.render._window import Viewer

    return Viewer(path)


_SHIPPED: dict[str, Callable[[Path | None], Renderer]] = {
    "gif": Gif,
    "png": Png,
    "svg": Svg,
    "window": _open_window,
}


def open_renderer(path: str | os.PathLike[str] | None = None, name: str | None = None) -> Renderer:
    """Make the renderer with this name, or else the one that the path's extension names.

    A name is one of ours, an entry point in `centitick.renderers`, or `module:object`. What it
    names is called with the path, as a `Path` or None.
    """
    file = None if path is None else Path(path)
    if name is None:
        name = file.suffix.removeprefix(".").lower() if file else ""
    elif ":" in name:
        return _checked(name, pkgutil.resolve_name(name)(file))
    if name in _SHIPPED:
        return _SHIPPED[name](file)
    installed = importlib.metadata.entry_points(group=_ENTRY_POINTS)
    if name not in installed.names:
        known = ", ".join(sorted({*_SHIPPED, *installed.names}))
        raise ValueError(f"no renderer is named {name!r}; the names and extensions are: {known}")
    return _checked(name, installed[name].load()(file))


def _checked(name: str, renderer: object) -> Renderer:
    if not isinstance(renderer, Renderer):
        raise TypeError(f"{name} is not a renderer: it needs the methods draw and finish")
    return renderer


# Running a world in front of a renderer.

_MOST_HEAT_SAMPLES = 20_000


def render(
    world: World,
    target: Renderer | str | os.PathLike[str],
    ticks: int = 0,
    *,
    every: int | None = None,
    heatmap: bool | Followed = False,
    **options: Any,
) -> None:
    """Run a world for `ticks`, or until its game ends, and draw it to a renderer or a file.

    An animation has a frame now, one `every` so many ticks, and one at the end. `heatmap` is true
    for one of all movers, or else what a `Heatmap` is of. `options` are `capture`'s.
    """
    if operator.index(ticks) < 0 or (every is not None and operator.index(every) < 1):
        raise ValueError("ticks must be at least 0, and every at least 1")
    renderer = target if isinstance(target, Renderer) else open_renderer(target)
    run = _Run(world, ticks, heatmap, options.get("debug", False))
    # Captured even for a still, so that a wrong option is refused before the run.
    frame = capture(world, heatmap=run.heatmap, **options)
    still = is_still(renderer)
    stride = ticks if still else every or usual_stride(world, ticks, renderer)
    while not (run.is_over or getattr(renderer, "closed", False)):
        if not still:
            renderer.draw(frame)
        events = run.advance(stride)
        frame = capture(world, heatmap=run.heatmap, events=events, **options)
    renderer.draw(frame)
    renderer.finish()


def is_still(renderer: Renderer) -> bool:
    return getattr(renderer, "most_frames", None) == 1


def usual_stride(world: World, ticks: int, renderer: Renderer) -> int:
    """Real time, or a time lapse if that would make a file of too many frames."""
    most = getattr(renderer, "most_frames", None)
    lapse = -(-ticks // (most - 1)) if most else 1
    return max(_ticks_per_frame(world.tick_ms), lapse)


class _Run:
    """Advances a world, keeping what the heatmap and the debug layer need."""

    def __init__(self, world: World, ticks: int, heatmap: bool | Followed, debug: bool) -> None:
        followed = None if isinstance(heatmap, int) else heatmap
        self.heatmap = Heatmap(world, followed) if heatmap else None
        self._world = world
        self._end = world.tick + ticks
        self._longest_step = -(-ticks // _MOST_HEAT_SAMPLES) if heatmap else ticks
        self._contact_ticks = math.ceil(CONTACT_MS / world.tick_ms) if debug else 0
        self._events: list[Event] = []
        if self.heatmap:
            self.heatmap.add(world)

    @property
    def is_over(self) -> bool:
        return self._world.tick >= self._end or self._world.outcome != Outcome.RUNNING

    def advance(self, ticks: int) -> list[Event]:
        """Run on, and return the events that are recent enough to draw."""
        world, stop = self._world, min(self._world.tick + ticks, self._end)
        while world.tick < stop and not self.is_over:
            # Events are kept only just before a frame, since a long run has millions.
            quiet = stop - self._contact_ticks - world.tick
            step = min(quiet if quiet > 0 else stop - world.tick, self._longest_step)
            world.run(step, keep_events=quiet <= 0)
            self._events += world.events() if quiet <= 0 else []
            if self.heatmap:
                self.heatmap.add(world)
        since = world.tick - self._contact_ticks
        self._events = [event for event in self._events if event.tick >= since]
        return self._events
