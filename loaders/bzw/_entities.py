"""From the scene of a world to the entities of its level."""

import fnmatch
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from loaders._errors import MAX_ENTITIES, MAX_PIXELS, LevelError, Location, check_limit, quoted
from loaders._geometry import convex_hull, split_into_fan
from loaders._level import Box, Entity, Level, Point
from loaders.bzw._entry import entry_for
from loaders.bzw._geometry import (
    Matrix,
    Mesh,
    Segment,
    Vector2,
    clipped,
    compose,
    cut_mesh,
    cut_polyhedra,
    shape_of,
)
from loaders.bzw._obstacles import (
    PASSABLE,
    RICOCHET,
    TANKS,
    Obstacle,
    RoundSolid,
    UprightBox,
    facing_of,
    position_of,
    solid_properties,
    team_of,
    teams_of,
)
from loaders.bzw._options import TICK_MS, Variables, game_constants, ticks
from loaders.bzw._scene import BAD_BYTES, Expansion, GroupContext, Scene, too_large, with_includes
from loaders.bzw._syntax import MAX_LINK_PATTERNS, MAX_LINKED_PAIRS, REACH_PX, Block, Report, Syntax

FACING_UNIT = 65536
# Scaling by this makes exact halves round away from the world's centre, even those that float
# error has put just short of a half. So a symmetric map stays symmetric, and neighbours agree on
# the edge that they share.
_ROUND_AWAY_FROM_ZERO = 1 + 1 / (1 << 32)


class Canvas:
    """A square level whose centre is the world's origin, with north at the top."""

    def __init__(self, half_size: float, scale: float, height: float, report: Report) -> None:
        self.scale = scale
        self.height = height
        self._report = report
        self._factor = scale * _ROUND_AWAY_FROM_ZERO
        self.centre_px = round(half_size * self._factor)
        self._lowest, self._highest = self.centre_px - REACH_PX, self.centre_px + REACH_PX

    def pixels(self, length: float) -> int:
        return max(-MAX_PIXELS, min(round(length * self._factor), MAX_PIXELS))

    def point(self, x: float, y: float) -> Point:
        """Place something that has no shape, at the edge of reach if it is beyond it."""
        centre, factor = self.centre_px, self._factor
        return (
            centre + max(-REACH_PX, min(round(x * factor), REACH_PX)),
            centre - max(-REACH_PX, min(round(y * factor), REACH_PX)),
        )

    def facing(self, direction: Vector2) -> list[int]:
        return [round(direction[0] * FACING_UNIT), -round(direction[1] * FACING_UNIT)]

    def fill(
        self,
        kind: str,
        positions: Iterable[Vector2],
        properties: Mapping[str, Any],
        location: Location,
    ) -> list[Entity]:
        """Make the convex hull of some points: one entity, unless it has very many corners."""
        outline = self._within_reach(convex_hull(self._points(positions)), location)
        return [
            Entity(kind, *shape_of(share, filled=True), dict(properties), location)
            for share in (split_into_fan(outline) if outline else ())
        ]

    def solid(
        self, kind: str, positions: Iterable[Vector2], flags: int, location: Location
    ) -> list[Entity]:
        if flags & PASSABLE == PASSABLE:
            return []
        return self.fill(kind, positions, solid_properties(flags), location)

    def faces(self, segments: Iterable[Segment], flags: int, location: Location) -> list[Entity]:
        lines: dict[tuple[Point, Point, int], None] = {}
        for segment in segments:
            if (segment.flags | flags) & PASSABLE != PASSABLE:
                start, end = self._points(segment[:2])
                lines[start, end, segment.flags | flags] = None
        # A face that rounds to a single pixel is left out if a longer face already covers that
        # pixel.
        covered = {(point, own) for a, b, own in lines if a != b for point in (a, b)}
        entities = []
        for start, end, own in lines:
            if start == end and (start, own) in covered:
                continue
            if ends := self._within_reach(convex_hull((start, end)), location):
                properties = solid_properties(own)
                if start != end:
                    properties["outward"] = _outward(start, end)
                entities.append(Entity("face", *shape_of(ends, filled=False), properties, location))
        return entities

    def _points(self, positions: Iterable[Vector2]) -> list[Point]:
        centre, factor = self.centre_px, self._factor
        return [(centre + round(x * factor), centre - round(y * factor)) for x, y in positions]

    def _within_reach(self, outline: list[Point], location: Location) -> list[Point]:
        lowest, highest = self._lowest, self._highest
        for x, y in outline:
            if not (lowest <= x <= highest and lowest <= y <= highest):
                message = f"what lies more than {REACH_PX:,} pixels from the centre is cut off"
                self._report.warn(location, message)
                return clipped(outline, lowest, highest)
        return outline


def _outward(start: Point, end: Point) -> list[int]:
    x, y = start[1] - end[1], end[0] - start[0]
    # Reduce the normal to lowest terms, and further if the face was so long that it was clipped.
    divisor = max(math.gcd(x, y), -(-max(abs(x), abs(y)) // (2 * REACH_PX)))
    return [round(x / divisor), round(y / divisor)]


_SIDES = "fb"
_NUMBER = re.compile(r"[0-9]+")


def resolve_links(
    names: Sequence[str], links: Iterable[Block], report: Report
) -> list[dict[str, list[list[int | str]]]]:
    """Return the exits of each teleporter's two faces. Face 2n is the front of teleporter n."""
    finder = _FaceFinder([f"{name}:{side}" for name in names for side in _SIDES], report)
    exits: list[dict[int, None]] = [{} for _ in range(2 * len(names))]
    pairs = 0
    for link in links:
        sources, targets = finder.faces(link, "from"), finder.faces(link, "to")
        pairs += len(sources) * len(targets)
        check_limit(pairs, MAX_LINKED_PAIRS, "linked pairs of faces", link.location)
        for source in sources:
            exits[source].update(dict.fromkeys(targets))
    formatted: list[list[list[int | str]]] = [
        [[target // 2, _SIDES[target % 2]] for target in targets or [face ^ 1]]
        for face, targets in enumerate(exits)
    ]
    return [
        {"f": front, "b": back} for front, back in zip(formatted[::2], formatted[1::2], strict=True)
    ]


class _FaceFinder:
    def __init__(self, face_names: list[str], report: Report) -> None:
        self._names, self._report = face_names, report
        self._patterns = 0
        self._found: dict[str, list[int]] = {}
        for face, name in enumerate(face_names):
            if "*" not in name and "?" not in name:
                self._found.setdefault(name, []).append(face)

    def faces(self, link: Block, key: str) -> list[int]:
        if key not in link.latest:
            self._report.warn(link.location, f"this link has no {key!r}, and is skipped")
            return []
        word = link.value(key, "")
        pattern = _pattern(word)
        if pattern not in self._found and ("*" in pattern or "?" in pattern):
            self._patterns += 1
            check_limit(self._patterns, MAX_LINK_PATTERNS, "link patterns", link.location)
            # fnmatch reads brackets as a character class, but to the server they are ordinary
            # characters.
            match = re.compile(fnmatch.translate(pattern.replace("[", "[[]"))).match
            self._found[pattern] = [face for face, name in enumerate(self._names) if match(name)]
        faces = self._found.get(pattern, [])
        if not faces:
            hint = "a face is 'name:f' or 'name:b'"
            if _NUMBER.match(word):
                hint = "a number reaches only a teleporter that has no name and is in no group"
            message = f"{quoted(word)} matches no teleporter, so the link is skipped: {hint}"
            self._report.warn(link.locate(link.latest[key]), message)
        return faces


def _pattern(word: str) -> str:
    if digits := _NUMBER.match(word):
        teleporter, side = divmod(int(digits[0][:12]), 2)
        return f"/t{teleporter}:{_SIDES[side]}"
    word = word.removeprefix(":")
    return word[:-1] + word[-1].lower() if word.endswith(("F", "B")) else word


_SMALLEST_AREA = 1e-10


def printable(word: str) -> str:
    """Spell out bytes that are not UTF-8, which JSON cannot hold."""
    try:
        return word.encode(errors=BAD_BYTES).decode(errors="backslashreplace")
    except UnicodeEncodeError:
        return word.encode(errors="backslashreplace").decode()


def footprint_of(box: UprightBox, canvas: Canvas) -> tuple[Point, list[list[int]]]:
    """Return the upper-left corner of a footprint's bounding box, and the footprint."""
    corners = [canvas.point(x, y) for x, y in box.rectangle(*box.size[:2])]
    xs, ys = zip(*corners, strict=True)
    return (min(xs), min(ys)), [list(corner) for corner in corners]


class Placer:
    def __init__(self, canvas: Canvas, world_flags: int, report: Report) -> None:
        self._canvas, self._world_flags, self._report = canvas, world_flags, report
        self.teleporter_names: list[str] = []
        # The properties of each teleporter, whose links are not known until all are placed.
        self.teleporters: list[dict[str, Any]] = []

    def place(self, obstacle: Obstacle, name: str, context: GroupContext) -> Entity | None:
        block, body, canvas = obstacle.block, obstacle.body, self._canvas
        flags = obstacle.flags | context.flags | self._world_flags
        if isinstance(body, UprightBox):
            box = body.within(context.matrix)
            if block.type.header == "teleporter":
                full_name = ":".join((*context.path, name))
                return self._teleporter(block, box, obstacle.border, full_name, flags)
            if block.type.header == "base":
                team = obstacle.team if context.team is None else context.team
                return self._base(block, box, team, flags)
            pieces = self._upright(block, box, flags)
            return _whole(block, pieces, canvas.point(*box.position[:2]), {})
        try:
            matrix = compose(obstacle.matrix, context.matrix)
        except OverflowError:
            raise too_large(block.location) from None
        if isinstance(body, Mesh):
            pieces = self._surface(block, body, matrix, flags)
        else:
            cuts = cut_polyhedra(
                body.polyhedra() if isinstance(body, RoundSolid) else body, matrix, canvas.height
            )
            pieces = [
                each for cut in cuts for each in canvas.solid("piece", cut, flags, block.location)
            ]
        return _whole(block, pieces, canvas.point(matrix[3], matrix[7]), {})

    def _upright(self, block: Block, box: UprightBox, flags: int) -> list[Entity]:
        height = self._canvas.height
        if not box.spans(height):
            return []
        half_x, half_y, tall = box.size
        share = 1.0
        if block.type.header == "pyramid":
            risen = max(height - box.position[2], 0.0) / tall
            share = risen if box.upside_down else 1 - risen
        corners = box.rectangle(half_x * share, half_y * share)
        return self._canvas.solid(block.type.header, corners, flags, block.location)

    def _surface(self, block: Block, mesh: Mesh, matrix: Matrix, flags: int) -> list[Entity]:
        segments = cut_mesh(mesh, matrix, self._canvas.height)
        if mesh.convex and len({segment.flags | flags for segment in segments}) == 1:
            corners = [position for segment in segments for position in segment[:2]]
            return self._canvas.solid("piece", corners, segments[0].flags | flags, block.location)
        return self._canvas.faces(segments, flags, block.location)

    def _base(self, block: Block, box: UprightBox, team: int, flags: int) -> Entity:
        corner, pad = footprint_of(box, self._canvas)
        properties = {
            "team": team,
            "pad": pad,
            "raised": box.reaches_above(self._canvas.height, box.size[2]),
        }
        return _whole(block, self._upright(block, box, flags), corner, properties)

    def _teleporter(
        self, block: Block, box: UprightBox, border: float, name: str, flags: int
    ) -> Entity | None:
        canvas, index = self._canvas, len(self.teleporters)
        if not _has_opening(box, border, "horizontal" in block.latest):
            self._report.warn(block.location, "this teleporter is dropped: its opening has no area")
            return None
        if statement := block.latest.get("horizontal"):
            self._report.warn(block.locate(statement), "a horizontal teleporter is placed upright")
        half_depth, half_width = box.size[0], abs(box.size[1] + border)
        centre = canvas.point(*box.position[:2])
        parts = self._posts(block, box, border, flags) if border else []
        if is_open := box.spans(canvas.height):
            sensor = {"sensor": True, "layer": PASSABLE, "index": index}
            opening = box.rectangle(half_depth, half_width)
            parts += canvas.fill("opening", opening, sensor, block.location)
        properties = {
            "name": printable(name),
            "index": index,
            "center": list(centre),
            "facing": canvas.facing(box.facing),
            "half_depth": max(canvas.pixels(half_depth), 1),
            "half_width": max(canvas.pixels(half_width), 1),
            "open": is_open,
        }
        self.teleporter_names.append(name)
        self.teleporters.append(properties)
        corner = _corner(parts, centre)
        return Entity("teleporter", *corner, None, properties, block.location, parts=tuple(parts))

    def _posts(self, block: Block, box: UprightBox, border: float, flags: int) -> list[Entity]:
        half_depth, half_gap, tall = box.size
        height, half = self._canvas.height, border / 2
        outlines = []
        if box.spans(height):
            for offset in (half_gap + 3 * half, -(half_gap + 3 * half)):
                outlines.append((box.rectangle(half, half, offset), flags))
                # The server stops shots at a frame as deep as the opening, while tanks meet only
                # the square post.
                if half_depth > abs(half):
                    outlines.append((box.rectangle(half_depth, half, offset), flags | TANKS))
        elif box.reaches_above(height, tall + border) and not box.reaches_above(height, tall):
            outlines.append((box.rectangle(half_depth, half_gap + 2 * border), flags))
        solid = self._canvas.solid
        return [
            part
            for positions, own in outlines
            for part in solid("post", positions, own, block.location)
        ]


def _has_opening(box: UprightBox, border: float, is_horizontal: bool) -> bool:
    """Measure a teleporter's opening in 32-bit floats, where a tiny side may round to nothing."""
    with np.errstate(all="ignore"):
        depth, width, height, bottom, rim = np.array([*box.size, box.position[2], border], "f4")
        if is_horizontal:
            area = 4 * (depth - rim) * (width - rim)
        else:
            area = 2 * (width + 2 * rim - rim) * (bottom + (height + rim - rim) - bottom)
    return bool(abs(area) >= _SMALLEST_AREA)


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


_DELAY_SECONDS = 10.0
_SHORTEST_DELAY_SECONDS = 0.1
_TRIGGERS = ("oncap", "onspawn", "ondie")


def zone(block: Block, variables: Variables, canvas: Canvas, report: Report) -> Entity:
    box = UprightBox.of(block, variables)
    corner, pad = footprint_of(box, canvas)
    properties = {
        "pad": pad,
        "teams": list(dict.fromkeys(teams_of(block, "team", report))),
        "elevation": canvas.pixels(box.position[2]),
    }
    return Entity("zone", *corner, None, properties, block.location)


def weapon(block: Block, canvas: Canvas, report: Report) -> Entity:
    x, y, z = position_of(block)
    properties = {
        "facing": canvas.facing(facing_of(block)),
        "elevation": canvas.pixels(z),
        "tilt": block.value("tilt", 0.0),
        "first_delay": ticks(block.value("initdelay", _DELAY_SECONDS), least=0),
        "delays": [ticks(seconds) for seconds in _delays(block, report)],
        "team": team_of(block, "color", report) or 0,
        "type": printable(block.value("type", "")),
        "trigger": _trigger(block, report),
    }
    return Entity("weapon", *canvas.point(x, y), None, properties, block.location)


def _delays(block: Block, report: Report) -> list[float]:
    statement = block.latest.get("delay")
    if statement is None:
        return [_DELAY_SECONDS]
    delays = [seconds for seconds in statement.values if seconds >= _SHORTEST_DELAY_SECONDS]
    if not delays or len(delays) < len(statement.values):
        message = f"a delay is a number of seconds, at least {_SHORTEST_DELAY_SECONDS}"
        report.warn(block.locate(statement), message)
    return delays or [_DELAY_SECONDS]


def _trigger(block: Block, report: Report) -> str | None:
    trigger = block.value("trigger", "").lower()
    if trigger and trigger not in _TRIGGERS:
        message = f"a trigger is one of {', '.join(_TRIGGERS)}, so this weapon keeps its timer"
        report.warn(block.locate(block.latest["trigger"]), message)
    return trigger if trigger in _TRIGGERS else None


_WALL_PX = 256


def compile_world(
    syntax: Syntax, path: Path, height: float, scale: float, allowed: Path | None
) -> Level:
    location, report = Location(str(path)), Report()
    scene = Scene(with_includes(syntax, path, allowed, report), _first_options(syntax), report)
    expansion = Expansion(scene.top, scene.defines, report)
    canvas = Canvas(scene.half_size, scale, height, report)
    _check_size(scene, canvas, location)

    entities, count = [], 0
    for entity in _entities(scene, expansion, canvas, location, report):
        count += 1 + len(entity.parts)
        check_limit(count, MAX_ENTITIES, "entities and parts", entity.location)
        entities.append(entity)
    metadata = {
        "scale": scale,
        "height": height,
        "walls": scene.walls,
        "ricochet": scene.options.ricochet,
        "max_shots": scene.options.max_shots,
        **game_constants(scene.options.variables, scale),
    }
    return Level(
        format="bzw",
        game="tanks",
        width=2 * canvas.centre_px,
        height=2 * canvas.centre_px,
        tick_ms=TICK_MS,
        entities=tuple(entities),
        metadata=metadata,
        warnings=report.problems(),
        location=location,
    )


def _first_options(syntax: Syntax) -> Block | None:
    blocks = (item for item in syntax.items if isinstance(item, Block))
    return next((block for block in blocks if block.type.header == "options"), None)


def _check_size(scene: Scene, canvas: Canvas, location: Location) -> None:
    if not 1 <= canvas.centre_px <= REACH_PX:
        size = f"a world of size {scene.half_size:g} at scale {canvas.scale:g}"
        message = f"{size} is not from 2 to {2 * REACH_PX:,} pixels across"
        place = scene.sized_by or location
        raise LevelError(place, message, "change the size, or the option 'scale'")


def _entities(
    scene: Scene, expansion: Expansion, canvas: Canvas, location: Location, report: Report
) -> Iterator[Entity]:
    world_flags = RICOCHET if scene.options.ricochet else 0
    if scene.walls:
        yield from _walls(2 * canvas.centre_px, world_flags, location)
    placer = Placer(canvas, world_flags, report)
    for obstacle, name, context in expansion:
        if entity := placer.place(obstacle, name, context):
            yield entity
    links = resolve_links(placer.teleporter_names, scene.links, report)
    for properties, exits in zip(placer.teleporters, links, strict=True):
        properties["links"] = exits
    for block in scene.markers:
        if block.type.header == "zone":
            yield zone(block, scene.options.variables, canvas, report)
        elif block.type.header == "weapon":
            yield weapon(block, canvas, report)
        elif entity := _custom(block, canvas):
            yield entity


def _walls(side_px: int, flags: int, location: Location) -> Iterator[Entity]:
    across, down = Box(side_px + 2 * _WALL_PX, _WALL_PX), Box(_WALL_PX, side_px + 2 * _WALL_PX)
    near = -_WALL_PX
    for x, y, box in (
        (near, near, across),
        (side_px, near, down),
        (near, side_px, across),
        (near, near, down),
    ):
        yield Entity("wall", x, y, box, solid_properties(flags), location)


def _custom(block: Block, canvas: Canvas) -> Entity | None:
    x, y, _ = position_of(block)
    try:
        entity = entry_for(block).to_entity(*canvas.point(x, y), canvas.scale)
    except LevelError:
        raise
    except Exception as error:  # The file chose the values, so any failure is reported there.
        message = f"{block.type.header}: {error}"
        raise LevelError(block.location, message, "check the values in this block") from error
    return entity and replace(entity, location=block.location)
