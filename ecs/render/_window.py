"""A window, through pygame-ce. No other module imports that."""

import itertools
import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from ecs.render._frame import MAX_PICTURE_SIDE, Frame
from ecs.render._pictures import to_image
from ecs.render.palette import NIGHT, PANEL

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
try:
    import pygame
except ImportError:
    raise ImportError("a window needs pygame-ce, which is in Centitick's extra `window`") from None

_UNSEEN_DRIVERS = "dummy", "offscreen"
_FRAMES_A_SECOND = 60
_REPEAT_DELAY_MS, _REPEAT_MS = 250, 100
_TYPE_PX, _PADDING_PX = 19, 7
_LEAST_WIDTH_PX = 640
_LONGEST_LINE = 600


class InputEvent(NamedTuple):
    """What the user did. A held key goes "down" again and again."""

    kind: Literal["down", "up", "close"]
    key: str = ""


class Window:
    """Shows frames over lines of help. It appears with the first frame, and takes its size."""

    def __init__(self, title: str) -> None:
        _start_display()
        pygame.font.init()
        pygame.key.set_repeat(_REPEAT_DELAY_MS, _REPEAT_MS)
        pygame.display.set_caption(_printable(title))
        self._font = pygame.font.Font(None, _TYPE_PX)
        self._clock = pygame.time.Clock()
        self._screen: pygame.Surface | None = None
        self._first_sizes = (0, 0), (0, 0)
        # The size that pictures should fit, once they no longer do so by themselves.
        self.fit: tuple[int, int] | None = None

    def show(self, frame: Frame, lines: Sequence[tuple[str, str]] = ()) -> None:
        """Draw a frame and lines of (text, colour); then wait until another is worth drawing."""
        image = to_image(frame)
        screen = self._screen or self._open(image.size, lines)
        width, height = screen.get_size()
        footer = self._footer(lines, width)
        room = pygame.Rect(0, 0, width, height - footer.get_height())
        if self.fit or (screen.get_size(), image.size) != self._first_sizes:
            self.fit = _within_limit(room.width), _within_limit(room.height)
        screen.fill(NIGHT)
        picture = pygame.image.frombuffer(image.tobytes(), image.size, "RGB")
        screen.blit(picture, picture.get_rect(center=room.center))
        screen.blit(footer, room.bottomleft)
        pygame.display.flip()
        self._clock.tick(_FRAMES_A_SECOND)

    def input_events(self) -> Iterator[InputEvent]:
        for event in pygame.event.get():
            if event.type == pygame.QUIT:
                yield InputEvent("close")
            elif event.type == pygame.KEYDOWN:
                yield InputEvent("down", pygame.key.name(event.key))
            elif event.type == pygame.KEYUP:
                yield InputEvent("up", pygame.key.name(event.key))

    def close(self) -> None:
        pygame.display.quit()

    def _open(self, picture: tuple[int, int], lines: Sequence[tuple[str, str]]) -> pygame.Surface:
        width = max(picture[0], _LEAST_WIDTH_PX)
        size = width, picture[1] + self._footer(lines, width).get_height()
        self._screen = pygame.display.set_mode(size, pygame.RESIZABLE)
        self._first_sizes = size, picture
        # Or holding a letter would bring up the system's accents.
        pygame.key.stop_text_input()
        return self._screen

    def _footer(self, lines: Sequence[tuple[str, str]], width: int) -> pygame.Surface:
        room = max(width - 2 * _PADDING_PX, _TYPE_PX)
        blocks = [
            self._font.render(_printable(text) or " ", True, colour, PANEL, room)
            for text, colour in lines
        ]
        heights = (block.get_height() + _PADDING_PX for block in blocks)
        *tops, height = itertools.accumulate(heights, initial=_PADDING_PX if lines else 0)
        footer = pygame.Surface((width, height))
        footer.fill(PANEL)
        for block, top in zip(blocks, tops, strict=True):
            footer.blit(block, (_PADDING_PX, top))
        return footer


def _start_display() -> None:
    try:
        pygame.display.init()
    except pygame.error as error:
        raise RuntimeError(f"cannot open a window: {error}") from None
    # Without a screen SDL falls back on one of these, and would wait for ever for a key.
    if pygame.display.get_driver() in _UNSEEN_DRIVERS and "SDL_VIDEODRIVER" not in os.environ:
        pygame.display.quit()
        raise RuntimeError("cannot open a window: there is no screen; render to a file instead")


def _within_limit(side: int) -> int:
    return min(max(side, 1), MAX_PICTURE_SIDE)


def _printable(text: str) -> str:
    return "".join(
        each if each.isprintable() or each == "\n" else " " for each in text[:_LONGEST_LINE]
    )


class Viewer:
    """The window as a renderer. It keeps to the level's real time, and stays until it is closed."""

    def __init__(self, path: Path | None) -> None:
        if path is not None:
            raise ValueError("the window renderer writes no file")
        self.closed = False
        self._window = Window("Centitick")
        self._frame: Frame | None = None
        self._zero: float | None = None

    def draw(self, frame: Frame) -> None:
        seconds = frame.tick * frame.tick_ms / 1000
        if self._zero is None:
            self._zero = time.monotonic() - seconds
        while (
            self._frame is not None and not self.closed and time.monotonic() < self._zero + seconds
        ):
            self._show(self._frame)
        self._frame = frame
        self._show(frame)

    def finish(self) -> None:
        while self._frame is not None and not self.closed:
            self._show(self._frame)
        self._window.close()

    def _show(self, frame: Frame) -> None:
        self._window.show(frame)
        for kind, key in self._window.input_events():
            self.closed |= kind == "close" or key == "escape"
