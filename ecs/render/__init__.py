"""Pictures of a world, themes, and renderers of your own. See docs/renderers.md."""

from ecs.render import figures, palette, properties
from ecs.render._canvas import Camera, Canvas, Painter, Thing
from ecs.render._frame import MAX_PICTURE_SIDE, Frame, capture
from ecs.render._markers import Marker
from ecs.render._overlays import Heatmap
from ecs.render._pictures import register_painter, to_array, to_image, to_png, to_svg
from ecs.render._renderers import Renderer, open_renderer, render
from ecs.render._theme import Caption, Images, Slide, Theme
from ecs.render.palette import colour_of

__all__ = [
    "MAX_PICTURE_SIDE",
    "Camera",
    "Canvas",
    "Caption",
    "Frame",
    "Heatmap",
    "Images",
    "Marker",
    "Painter",
    "Renderer",
    "Slide",
    "Theme",
    "Thing",
    "capture",
    "colour_of",
    "figures",
    "open_renderer",
    "palette",
    "properties",
    "register_painter",
    "render",
    "to_array",
    "to_image",
    "to_png",
    "to_svg",
]
