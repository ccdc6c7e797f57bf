"""The renderer protocol, and finding a renderer by name."""

import importlib.metadata
import os
import pkgutil
from pathlib import Path
from typing import Protocol, runtime_checkable

from ecs.render._frame import Frame

_ENTRY_POINTS = "centitick.renderers"
# By import path, so that nothing imports pygame until a window is wanted.
_SHIPPED = {
    "gif": "ecs.render._files:Gif",
    "png": "ecs.render._files:Png",
    "svg": "ecs.render._files:Svg",
    "window": "ecs.render._window:Viewer",
}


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
        return _checked(name, pkgutil.resolve_name(_SHIPPED[name])(file))
    installed = importlib.metadata.entry_points(group=_ENTRY_POINTS)
    if name not in installed.names:
        known = ", ".join(sorted({*_SHIPPED, *installed.names}))
        raise ValueError(f"no renderer is named {name!r}; the names and extensions are: {known}")
    return _checked(name, installed[name].load()(file))


def _checked(name: str, renderer: object) -> Renderer:
    if not isinstance(renderer, Renderer):
        raise TypeError(f"{name} is not a renderer: it needs the methods draw and finish")
    return renderer
