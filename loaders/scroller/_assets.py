"""The files that a level names, which must stay inside its folder."""

import os
import posixpath
from pathlib import Path

from loaders._errors import LevelError, Problem, quoted
from loaders.scroller._syntax import Node

_GROUPS = {"texture": "textures", "song": "audio", "effect": "audio"}


def assets_of(level: Node, *tags: str) -> list[Node]:
    """Return the assets with these tags, or else all of them."""
    return [asset for tag in tags or _GROUPS for asset in level.all(_GROUPS[tag], tag)]


def relative_path(asset: Node) -> str:
    """Return an asset's path with forward slashes. It means the same on every system."""
    path: str = posixpath.normpath(asset["path"].replace("\\", "/"))
    # A colon makes a drive or a URL.
    if path.partition("/")[0] in ("", "..") or ":" in path:
        raise _outside(asset, "is not inside the level's folder")
    return path


def file_of(asset: Node, folder: Path) -> Path:
    """Return an asset's absolute path, with links followed."""
    file = Path(os.path.realpath(folder / relative_path(asset)))
    if not file.is_relative_to(os.path.realpath(folder)):
        raise _outside(asset, "follows a link out of the level's folder")
    return file


def missing_files(level: Node, folder: Path) -> list[Problem]:
    """Warn of each asset without a file. A headless run needs none, so this is no error."""
    return [
        Problem(asset.location, f"there is no file {quoted(asset['path'])} in the level's folder")
        for asset in assets_of(level)
        # Unlike Path.is_file, this does not raise for a name that is too long or forbidden.
        if not os.path.isfile(file_of(asset, folder))  # noqa: PTH113
    ]


def _outside(asset: Node, cause: str) -> LevelError:
    remedy = "put the file in or under that folder, and give its path from there"
    return LevelError(asset.location, f"the path {quoted(asset['path'])} {cause}", remedy)
