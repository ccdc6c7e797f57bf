"""Type for pixels, and its measure for laying out text in any picture."""

import contextlib
import functools

from PIL import ImageFont

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont

# Pillow's own font looks the same everywhere, but has little beyond ASCII.
_WIDER_FONTS = ("DejaVuSans.ttf", "Arial Unicode.ttf", "arial.ttf")
_OWN_PUNCTUATION = dict.fromkeys(map(ord, "\u2018\u2019\u201c\u201d\u2026"))


def font_for(text: str, size: int) -> Font:
    return _font(size, text.translate(_OWN_PUNCTUATION).isascii())


@functools.lru_cache(maxsize=64)
def _font(size: int, plain: bool) -> Font:
    for name in () if plain else _WIDER_FONTS:
        with contextlib.suppress(OSError):
            return ImageFont.truetype(name, size)
    return ImageFont.load_default(size)


@functools.lru_cache(maxsize=256)
def width_of(text: str, size: int) -> float:
    return font_for(text, size).getlength(text)
