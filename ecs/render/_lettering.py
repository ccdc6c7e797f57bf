"""What is written over a picture: the status, the outcome, dialogue and slides."""

import textwrap

from ecs import Outcome
from ecs.render._canvas import Canvas
from ecs.render._fonts import width_of
from ecs.render._frame import Frame
from ecs.render._palette import GREEN, MIST, NIGHT, RED, WHITE, faded
from ecs.render._themes import Slide

_PLATE = faded(NIGHT, 0.8)
_OUTCOMES = {Outcome.WON: ("WON", GREEN), Outcome.LOST: ("LOST", RED)}
_MOST_LINES = 5
# A generous mean width of a letter, since an SVG's viewer chooses the font.
_LETTER_EM = 0.52


def _type_size(screen: Canvas) -> int:
    return min(max(round((screen.camera.width + screen.camera.height) / 90), 11), 40)


def draw_status(screen: Canvas, frame: Frame) -> None:
    size = _type_size(screen)
    words = f"tick {frame.tick:,}" + (f"  |  score {frame.score:,}" if frame.score else "")
    width = _plate_width(words, size)
    if width > screen.camera.width * 0.8:
        return
    margin = size / 2
    screen.box(margin, margin, width, 1.7 * size, _PLATE, size / 3)
    screen.text(margin + width / 2, margin + 0.85 * size, words, MIST, size)
    if frame.outcome in _OUTCOMES:
        word, colour = _OUTCOMES[frame.outcome]
        left, length = 2 * margin + width, _plate_width(word, size)
        screen.box(left, margin, length, 1.7 * size, colour, size / 3)
        screen.text(left + length / 2, margin + 0.85 * size, word, NIGHT, size)


def _plate_width(words: str, size: int) -> float:
    # Every digit is measured as a zero, so that the plate does not tremble as they change.
    return width_of(words.translate(dict.fromkeys(b"123456789", "0")), size) + 1.2 * size


def draw_caption(screen: Canvas, caption: str) -> None:
    _, _, width, height, _ = screen.camera
    size = round(1.25 * _type_size(screen))
    letters = max(int((width - 3 * size) / (_LETTER_EM * size)), 8)
    lines = textwrap.wrap(caption[: 2 * letters * _MOST_LINES], letters, max_lines=_MOST_LINES)
    depth = (1.3 * len(lines) + 0.8) * size
    top = height - depth - size / 2
    screen.box(size / 2, top, width - size, depth, _PLATE, size / 3)
    for number, line in enumerate(lines):
        screen.text(width / 2, top + (1.05 + 1.3 * number) * size, line, WHITE, size)


def draw_slide(screen: Canvas, slide: Slide) -> None:
    _, _, width, height, _ = screen.camera
    if slide.image is not None:
        scale = min(0.9 * width / slide.image.width, 0.72 * height / slide.image.height)
        across, down = slide.image.width * scale, slide.image.height * scale
        screen.image((width - across) / 2, 0.44 * height - down / 2, across, down, slide.image)
    size = _type_size(screen)
    screen.text(width - 2.5 * size, 1.35 * size, f"{slide.number} / {slide.total}", MIST, size)
