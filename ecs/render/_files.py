"""The renderers that write a file."""

import io
import zlib
from pathlib import Path

from PIL import Image

from ecs.render._frame import Frame
from ecs.render._pace import ticks_per_frame
from ecs.render._pictures import to_image, to_png, to_svg
from loaders._files import write_bytes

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
        self._delay_ms = round(ticks_per_frame(frame.tick_ms) * frame.tick_ms, -1)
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
