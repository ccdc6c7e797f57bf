"""Pictures of a world, and the protocol for renderers of your own. See docs/renderers.md."""

from ecs.render._cameras import MAX_PICTURE_SIDE
from ecs.render._canvas import Canvas, Painter
from ecs.render._capture import capture
from ecs.render._filming import render
from ecs.render._frame import Camera, Frame, Thing
from ecs.render._heatmap import Heatmap
from ecs.render._painting import register_painter
from ecs.render._palette import colour_of
from ecs.render._pictures import to_array, to_image, to_png, to_svg
from ecs.render._renderers import Renderer, open_renderer

__all__ = [
    "MAX_PICTURE_SIDE",
    "Camera",
    "Canvas",
    "Frame",
    "Heatmap",
    "Painter",
    "Renderer",
    "Thing",
    "capture",
    "colour_of",
    "open_renderer",
    "register_painter",
    "render",
    "to_array",
    "to_image",
    "to_png",
    "to_svg",
]
