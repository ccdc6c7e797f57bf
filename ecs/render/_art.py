"""The images that a level names. One that is missing, damaged or too large is simply absent."""

import os
import warnings
from pathlib import Path

from PIL import Image

from loaders import Level

# The level's own folder, no images, or another folder.
Images = bool | str | os.PathLike[str]

_MOST_PIXELS = 8192 * 4096
_MOST_PIXELS_IN_ALL = 4 * _MOST_PIXELS
# Other formats that Pillow knows are little tested, or start other programs.
_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "WEBP")


class Art:
    """Reads each file once, when it is first wanted."""

    def __init__(self, level: Level | None, images: Images) -> None:
        folder = _folder_of(level) if images is True else images
        self._folder = Path(os.path.realpath(folder)) if folder else None
        self._images: dict[str, Image.Image | None] = {}
        self._pixels_left = _MOST_PIXELS_IN_ALL

    def image(self, path: object, *, may_leave: bool = False) -> Image.Image | None:
        """Return the image at a path from the level's folder, which it `may_leave` by ".."."""
        if not isinstance(path, str) or not path:
            return None
        if path not in self._images:
            file = self._file_at(path, may_leave)
            self._images[path] = self._read(file) if file else None
        return self._images[path]

    def _file_at(self, path: str, may_leave: bool) -> Path | None:
        path = path.replace("\\", "/")
        # A colon makes a URL or a drive, and two slashes another machine.
        if self._folder is None or ":" in path or path.startswith("//"):
            return None
        if not _is_file(self._folder / path):
            return None
        file = Path(os.path.realpath(self._folder / path))
        return file if may_leave or file.is_relative_to(self._folder) else None

    def _read(self, file: Path) -> Image.Image | None:
        try:
            with warnings.catch_warnings(action="ignore"), Image.open(file, "r", _FORMATS) as found:
                pixels = found.width * found.height
                if not 0 < pixels <= min(_MOST_PIXELS, self._pixels_left):
                    return None
                self._pixels_left -= pixels
                image = found.convert("RGBA")
        except Exception:  # Pillow's decoders raise many kinds of error for a damaged file.
            return None
        # Opaque images are pasted several times faster.
        return image.convert("RGB") if image.getchannel("A").getextrema()[0] == 255 else image


def _folder_of(level: Level | None) -> Path | None:
    # A level that was made in memory has no folder, and the current one is not its own.
    return file.parent if level and _is_file(file := Path(level.location.file)) else None


def _is_file(path: Path) -> bool:
    # Unlike Path.is_file, this does not raise for a name that is too long or forbidden.
    return os.path.isfile(path)  # noqa: PTH113
