"""The entity that each placed obstacle becomes."""

from typing import Any

from loaders._level import Entity
from loaders._shapes import Point
from loaders.bzw._block import Block
from loaders.bzw._canvas import Canvas
from loaders.bzw._cut import cut_form, cut_mesh
from loaders.bzw._flags import PASSABLE, TANKS
from loaders.bzw._frame import Frame
from loaders.bzw._groups import Setting, too_large
from loaders.bzw._includes import BAD_BYTES
from loaders.bzw._matrix import Matrix, then
from loaders.bzw._mesh import Mesh
from loaders.bzw._obstacles import Obstacle, Round
from loaders.bzw._report import Report

_BORDER = 1.12


def printable(word: str) -> str:
    """Spell out bytes that are not UTF-8, which JSON cannot hold."""
    try:
        return word.encode(errors=BAD_BYTES).decode(errors="backslashreplace")
    except UnicodeEncodeError:
        return word.encode(errors="backslashreplace").decode()


def pad_of(frame: Frame, canvas: Canvas) -> tuple[Point, list[list[int]]]:
    """Return the upper-left corner of a footprint's bounding box, and the footprint."""
    corners = [canvas.point(x, y) for x, y in frame.rectangle(*frame.size[:2])]
    xs, ys = zip(*corners, strict=True)
    return (min(xs), min(ys)), [list(corner) for corner in corners]


class Placer:
    def __init__(self, canvas: Canvas, world_flags: int, report: Report) -> None:
        self._canvas, self._world_flags, self._report = canvas, world_flags, report
        self.teleporter_names: list[str] = []
        # The properties of each teleporter, whose links are not known until all are placed.
        self.teleporters: list[dict[str, Any]] = []

    def place(self, obstacle: Obstacle, name: str, setting: Setting) -> Entity:
        block, body, canvas = obstacle.block, obstacle.body, self._canvas
        flags = obstacle.flags | setting.flags | self._world_flags
        if isinstance(body, Frame):
            frame = body.within(setting.matrix)
            if block.type.header == "teleporter":
                return self._teleporter(block, frame, ":".join((*setting.path, name)), flags)
            if block.type.header == "base":
                team = obstacle.team if setting.team is None else setting.team
                return self._base(block, frame, team, flags)
            pieces = self._upright(block, frame, flags)
            return _whole(block, pieces, canvas.point(*frame.position[:2]), {})
        try:
            matrix = then(obstacle.matrix, setting.matrix)
        except OverflowError:
            raise too_large(block.location) from None
        if isinstance(body, Mesh):
            pieces = self._surface(block, body, matrix, flags)
        else:
            cuts = cut_form(body.form() if isinstance(body, Round) else body, matrix, canvas.height)
            pieces = [
                each for cut in cuts for each in canvas.solid("piece", cut, flags, block.location)
            ]
        return _whole(block, pieces, canvas.point(matrix[3], matrix[7]), {})

    def _upright(self, block: Block, frame: Frame, flags: int) -> list[Entity]:
        height = self._canvas.height
        if not frame.spans(height):
            return []
        half_x, half_y, tall = frame.size
        share = 1.0
        if block.type.header == "pyramid":
            risen = max(height - frame.position[2], 0.0) / tall
            share = risen if frame.upside_down else 1 - risen
        corners = frame.rectangle(half_x * share, half_y * share)
        return self._canvas.solid(block.type.header, corners, flags, block.location)

    def _surface(self, block: Block, mesh: Mesh, matrix: Matrix, flags: int) -> list[Entity]:
        segments = cut_mesh(mesh, matrix, self._canvas.height)
        if mesh.convex and len({segment.flags | flags for segment in segments}) == 1:
            corners = [spot for segment in segments for spot in segment[:2]]
            return self._canvas.solid("piece", corners, segments[0].flags | flags, block.location)
        return self._canvas.faces(segments, flags, block.location)

    def _base(self, block: Block, frame: Frame, team: int, flags: int) -> Entity:
        corner, pad = pad_of(frame, self._canvas)
        properties = {
            "team": team,
            "pad": pad,
            "raised": frame.reaches_above(self._canvas.height, frame.size[2]),
        }
        return _whole(block, self._upright(block, frame, flags), corner, properties)

    def _teleporter(self, block: Block, frame: Frame, name: str, flags: int) -> Entity:
        canvas, index = self._canvas, len(self.teleporters)
        if statement := block.latest.get("horizontal"):
            self._report.warn(block.locate(statement), "a horizontal teleporter is placed upright")
        border = abs(block.value("border", _BORDER))
        half_depth, half_width = frame.size[0], frame.size[1] + border
        centre = canvas.point(*frame.position[:2])
        parts = self._posts(block, frame, border, flags) if border else []
        if is_open := frame.spans(canvas.height):
            sensor = {"sensor": True, "layer": PASSABLE, "index": index}
            opening = frame.rectangle(half_depth, half_width)
            parts += canvas.fill("opening", opening, sensor, block.location)
        properties = {
            "name": printable(name),
            "index": index,
            "center": list(centre),
            "facing": canvas.facing(frame.facing),
            "half_depth": max(canvas.pixels(half_depth), 1),
            "half_width": max(canvas.pixels(half_width), 1),
            "open": is_open,
        }
        self.teleporter_names.append(name)
        self.teleporters.append(properties)
        corner = _corner(parts, centre)
        return Entity("teleporter", *corner, None, properties, block.location, parts=tuple(parts))

    def _posts(self, block: Block, frame: Frame, border: float, flags: int) -> list[Entity]:
        half_depth, half_gap, tall = frame.size
        height, half = self._canvas.height, border / 2
        outlines = []
        if frame.spans(height):
            for offset in (half_gap + 3 * half, -(half_gap + 3 * half)):
                outlines.append((frame.rectangle(half, half, offset), flags))
                # For shots, the frame is as deep as the opening.
                if half_depth > half:
                    outlines.append((frame.rectangle(half_depth, half, offset), flags | TANKS))
        elif frame.reaches_above(height, tall + border) and not frame.reaches_above(height, tall):
            outlines.append((frame.rectangle(half_depth, half_gap + 2 * border), flags))
        solid = self._canvas.solid
        return [
            part for spots, own in outlines for part in solid("post", spots, own, block.location)
        ]


def _whole(block: Block, pieces: list[Entity], place: Point, properties: dict[str, Any]) -> Entity:
    header, location = block.type.header, block.location
    if len(pieces) != 1:
        return Entity(
            header, *_corner(pieces, place), None, properties, location, parts=tuple(pieces)
        )
    (piece,) = pieces
    if piece.kind == header and not properties:
        return piece
    return Entity(
        header, piece.x, piece.y, piece.shape, {**properties, **piece.properties}, location
    )


def _corner(parts: list[Entity], otherwise: Point) -> Point:
    if not parts:
        return otherwise
    return min(part.x for part in parts), min(part.y for part in parts)
