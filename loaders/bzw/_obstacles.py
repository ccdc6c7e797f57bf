"""Obstacles as their blocks describe them, before any group places them."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from loaders._errors import LevelError, quoted
from loaders._geometry import cos_sin
from loaders.bzw._geometry import (
    BOX,
    IDENTITY,
    NOTHING,
    ON_PLANE,
    ORIGIN,
    PYRAMID,
    UNIT,
    UP,
    Face,
    Matrix,
    Mesh,
    Polyhedra,
    Vector,
    Vector2,
    arc,
    compose,
    cone,
    has_area,
    length,
    placement,
    shear,
    sphere,
    spin,
    tetra,
    transform_direction,
    transform_point,
)
from loaders.bzw._keys import MESH_FORM_KEYS, STEP_KEYS
from loaders.bzw._options import Variables
from loaders.bzw._syntax import (
    MAX_ARC_DIVISIONS,
    MAX_SPHERE_DIVISIONS,
    Block,
    Report,
    Statement,
    scan,
)

# As flags, TANKS and SHOTS say what passes through. The same bits in an entity's `layer` say what
# is stopped.
TANKS = 1
SHOTS = 2
PASSABLE = TANKS | SHOTS
RICOCHET = 4
FLAGS = {"drivethrough": TANKS, "shootthrough": SHOTS, "passable": PASSABLE, "ricochet": RICOCHET}


def flags_of(block: Block) -> int:
    flags = 0
    for key in FLAGS.keys() & block.latest.keys():
        flags |= FLAGS[key]
    return flags


def solid_properties(flags: int) -> dict[str, object]:
    layer = PASSABLE & ~flags
    bounces = flags & RICOCHET and layer & SHOTS
    return {"layer": layer, "ricochet": True} if bounces else {"layer": layer}


_LAST_TEAM = 4


def teams_of(block: Block, key: str, report: Report) -> list[int]:
    # Rogues have no base.
    allowed = range(1 if block.type.header == "base" else 0, _LAST_TEAM + 1)
    teams = []
    for statement in block.all(key):
        teams += [team for team in statement.values if team in allowed]
        if not statement.values or not all(team in allowed for team in statement.values):
            message = f"a {block.type.header}'s team is a number from {allowed[0]} to {allowed[-1]}"
            report.warn(block.locate(statement), message)
    return teams


def team_of(block: Block, key: str, report: Report) -> int | None:
    return teams[-1] if (teams := teams_of(block, key, report)) else None


def position_of(block: Block) -> Vector:
    return block.vector("position", (0.0, 0.0, 10.0) if block.type.header == "sphere" else ORIGIN)


def facing_of(block: Block) -> Vector2:
    return cos_sin(block.value("rotation", 0.0))


def size_of(block: Block, variables: Variables) -> Vector:
    match block.type.header:
        case "box" | "meshbox":
            default = (variables["_boxBase"], variables["_boxBase"], variables["_boxHeight"])
        case "pyramid" | "meshpyr":
            default = (variables["_pyrBase"], variables["_pyrBase"], variables["_pyrHeight"])
        case "base":
            default = (variables["_baseSize"], variables["_baseSize"], 1.0)
        case "teleporter":
            depth, height = variables["_teleportWidth"], variables["_teleportHeight"]
            default = (depth / 2, variables["_teleportBreadth"], 2 * height)
        case "arc" | "cone":
            default = (10.0, 10.0, 10.0)
        case "sphere":
            values = [(10.0,), *(each.values for each in block.all("size", "radius"))][-1]
            return values if len(values) == 3 else (values[0], values[0], values[0])
        case _:
            default = UNIT
    return block.vector("size", default)


class UprightBox(NamedTuple):
    """An object that stays upright whatever its groups do. No part of `size` is negative."""

    position: Vector
    facing: Vector2
    size: Vector
    upside_down: bool = False

    @classmethod
    def of(cls, block: Block, variables: Variables) -> "UprightBox":
        x, y, z = size_of(block, variables)
        upside_down = z < 0 or "flipz" in block.latest
        return cls(position_of(block), facing_of(block), (abs(x), abs(y), abs(z)), upside_down)

    def within(self, matrix: Matrix) -> "UprightBox":
        if matrix is IDENTITY:
            return self
        cos, sin = self.facing
        ahead, left = (
            transform_direction(matrix, (cos, sin, 0.0)),
            transform_direction(matrix, (-sin, cos, 0.0)),
        )
        up = transform_direction(matrix, UP)
        depth, width, height = self.size
        size = (depth * length(ahead), width * length(left), height * length(up))
        level = length((ahead[0], ahead[1], 0.0))
        facing = (ahead[0] / level, ahead[1] / level) if level > 1e-100 else (1.0, 0.0)
        x, y, z = transform_point(matrix, self.position)
        if up[2] < 0:
            return UprightBox((x, y, z - size[2]), facing, size, not self.upside_down)
        return UprightBox((x, y, z), facing, size, self.upside_down)

    def reaches_above(self, height: float, rise: float) -> bool:
        """Tell whether the level that is `rise` over the bottom is above the cut."""
        return self.position[2] + rise > height + ON_PLANE

    def spans(self, height: float) -> bool:
        return self.reaches_above(height, self.size[2]) and not self.reaches_above(height, 0.0)

    def rectangle(self, half_x: float, half_y: float, offset_y: float = 0.0) -> list[Vector2]:
        """Return corners, counter-clockwise from the object's own front left."""
        (x, y, _), (cos, sin) = self.position, self.facing
        left, right = offset_y + half_y, offset_y - half_y
        corners = ((half_x, left), (-half_x, left), (-half_x, right), (half_x, right))
        return [(x + (cos * a - sin * b), y + (sin * a + cos * b)) for a, b in corners]


_LISTS = {"vertices": "vertex", "normals": "normal", "texcoords": "texcoord"}
_SIDES = ("sides", "outside", "edge")
# Each face with the words that name it. Seen from outside, its vertices run counter-clockwise.
_BOX_FACES = {
    (1, 2, 6, 5): ("x+", *_SIDES),
    (3, 0, 4, 7): ("x-", *_SIDES),
    (2, 3, 7, 6): ("y+", *_SIDES),
    (0, 1, 5, 4): ("y-", *_SIDES),
    (4, 5, 6, 7): ("z+", "top"),
    (3, 2, 1, 0): ("z-", "bottom"),
}
_PYRAMID_FACES = {
    (1, 2, 4): ("x+", *_SIDES),
    (3, 0, 4): ("x-", *_SIDES),
    (2, 3, 4): ("y+", *_SIDES),
    (0, 1, 4): ("y-", *_SIDES),
    (3, 2, 1, 0): ("bottom",),
}


def mesh_with_face_flags(block: Block) -> Mesh | None:
    """Return a box or a pyramid as a mesh, if it gives some of its faces flags of their own."""
    sided = {(each.scope, each.key) for each in block.statements if each.key in FLAGS}
    if not any(side for side, _ in sided):
        return None
    is_box = block.type.header == "box"
    faces = []
    for indices, names in (_BOX_FACES if is_box else _PYRAMID_FACES).items():
        flags = 0
        for side, key in sided:
            flags |= FLAGS[key] if side in names else 0
        faces.append(Face(tuple(indices), flags))
    return Mesh((BOX if is_box else PYRAMID).vertices, faces, convex=True)


def read_mesh(block: Block, report: Report) -> Mesh:
    lists: dict[str, list[Vector]] = {name: [] for name in _LISTS.values()}
    for statement in block.statements:
        if statement.key in lists:
            lists[statement.key].append(statement.values)
    faces = []
    for opening, values, flags in _face_values(block):
        if fault := _fault(values, lists):
            report.warn(block.locate(opening), f"this face is dropped: {fault}")
        # Exporters write many faces without area, so these are dropped without a warning.
        elif has_area([lists["vertex"][index] for index in values["vertices"]]):
            faces.append(Face(values["vertices"], flags))
    is_scenery = "decorative" in block.latest and "drawInfo" in block.latest
    return Mesh(lists["vertex"], () if is_scenery else faces)


def _face_values(block: Block) -> Iterator[tuple[Statement, dict[str, tuple[int, ...]], int]]:
    opening, flags = None, 0
    values: dict[str, tuple[int, ...]] = {}
    for statement in block.statements:
        if statement.key == "face":
            if opening:
                yield opening, values, flags
            opening, values, flags = statement, {}, 0
        elif statement.scope:
            values[statement.key] = statement.values
            flags |= FLAGS.get(statement.key, 0)
    if opening:
        yield opening, values, flags


def _fault(values: dict[str, tuple[int, ...]], lists: dict[str, list[Vector]]) -> str | None:
    if "endface" not in values:
        return "it has no 'endface'"
    count = len(values.get("vertices", ()))
    if count < 3:
        return "it has fewer than three vertices"
    for key, name in _LISTS.items():
        if indices := values.get(key):
            if len(indices) != count:
                return f"it has {count} vertices but {len(indices)} {key}"
            if min(indices) < 0 or max(indices) >= len(lists[name]):
                return f"it names a {name} that is not among the mesh's {len(lists[name]):,}"
    return None


_TARGETS = {"xform": "transform", "matref": "material", "phydrv": "physics"}
_INDEX = re.compile(r"[0-9]+")


class NamedBlocks:
    """What has been defined so far. The first block to take a name keeps it."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._indices: dict[tuple[str, str], int] = {}
        self._counts = dict.fromkeys(_TARGETS.values(), 0)
        self._transforms: list[Matrix] = []

    def define(self, block: Block) -> None:
        header = block.type.header
        if header == "transform":
            self._transforms.append(self.steps(block))
        self._indices.setdefault((header, block.value("name", "")), self._counts[header])
        self._counts[header] += 1

    def check(self, block: Block) -> None:
        """Warn of each reference to something that is not defined."""
        for statement in block.statements:
            if statement.key in _TARGETS and not self.resolves(statement):
                target = f"{_TARGETS[statement.key]} {quoted(statement.values[0])}"
                message = f"no {target} is defined above, so the line is skipped"
                self._report.warn(block.locate(statement), message)

    def resolves(self, statement: Statement) -> bool:
        """Tell whether a statement refers only to things that exist."""
        if statement.key not in _TARGETS:
            return True
        name = statement.values[0]
        # -1 means none. The server also numbers the unnamed materials inside obstacles.
        if name == "-1" or (statement.key == "matref" and _INDEX.match(name)):
            return True
        return self._index(_TARGETS[statement.key], name) is not None

    def steps(self, block: Block) -> Matrix:
        matrix = IDENTITY
        if not STEP_KEYS.isdisjoint(block.latest):
            for statement in block.all(*STEP_KEYS):
                matrix = compose(matrix, self._step(statement))
        return matrix

    def _step(self, statement: Statement) -> Matrix:
        values = statement.values
        match statement.key:
            case "shift":
                return placement(values)
            case "scale":
                return placement(ORIGIN, size=values)
            case "shear":
                return shear(*values)
            case "spin":
                return spin(values[0], values[1:])
        index = self._index("transform", values[0])
        return IDENTITY if index is None else self._transforms[index]

    def _index(self, header: str, name: str) -> int | None:
        if digits := _INDEX.match(name):
            index = int(digits[0][:12])
            return index if index < self._counts[header] else None
        return self._indices.get((header, name))


OBSTACLE_HEADERS = frozenset(
    ("box", "pyramid", "base", "teleporter", "mesh", "meshbox", "meshpyr")
) | {"arc", "cone", "sphere", "tetra"}
_SMALLEST_SIZE = 1e-6
_ROOT_TWO = math.sqrt(2)
_UPSIDE_DOWN = placement(UP, size=(1.0, 1.0, -1.0))


@dataclass(frozen=True, slots=True)
class RoundSolid:
    """An arc, a cone or a sphere. Its vertices are not made until the limits have been checked."""

    name: str
    divisions: int
    sweep: float = 360.0
    ratio: float = 1.0

    def polyhedra(self) -> Polyhedra:
        if self.name == "arc":
            return arc(self.divisions, self.sweep, self.ratio)
        if self.name == "cone":
            return cone(self.divisions, self.sweep)
        return sphere(self.divisions, self.name == "hemisphere")


Body: TypeAlias = UprightBox | Polyhedra | RoundSolid | Mesh


@dataclass(slots=True)
class Obstacle:
    block: Block
    body: Body
    # From the body's own space to that of its define. An UprightBox needs none.
    matrix: Matrix
    flags: int
    team: int = 0
    border: float = 0.0

    def edge_count(self) -> int:
        """Estimate how many edges must be cut, for the limit on that work."""
        match self.body:
            case Mesh(vertices, faces):
                return len(vertices) + sum(len(face.indices) for face in faces)
            case RoundSolid("arc" | "cone", divisions):
                # A division has only twelve edges, but counts for more because it may also become
                # an entity.
                return 40 * divisions
            case RoundSolid(_, divisions):
                return 24 * divisions * divisions
        return 12


class ObstacleReader:
    def __init__(self, variables: Variables, names: NamedBlocks, report: Report) -> None:
        self._variables, self._names, self._report = variables, names, report

    def read(self, block: Block) -> Obstacle | None:
        header, flags = block.type.header, flags_of(block)
        if header == "base":
            team = team_of(block, "color", self._report) or 0
            # The server never lets tanks or shots pass through a base by the base's own flags.
            box = UprightBox.of(block, self._variables)
            return Obstacle(block, box, IDENTITY, flags & RICOCHET, team)
        if header == "teleporter":
            border = block.value("border", self._variables["_teleportWidth"])
            return Obstacle(
                block, UprightBox.of(block, self._variables), IDENTITY, flags, border=border
            )
        if self._stays_upright(block):
            return Obstacle(block, UprightBox.of(block, self._variables), IDENTITY, flags)
        size = size_of(block, self._variables)
        body: Body | None
        match header:
            case "box" | "pyramid":
                body, matrix = _box_or_pyramid_as_mesh(block, size)
            case "mesh":
                body, matrix = read_mesh(block, self._report), placement_of(block, size)
            case "tetra":
                body, matrix = self._tetra(block), IDENTITY
            case "sphere":
                body, matrix = self._sphere(block, size), _round_matrix(block, size)
            case "arc" | "cone":
                body, matrix = self._swept(block, size, 16), _round_matrix(block, size)
            case _:
                body, matrix = self._swept(block, size, 4), _square_matrix(block, size)
        if body is None:
            return None
        return Obstacle(block, body, compose(matrix, self._names.steps(block)), flags)

    def _stays_upright(self, block: Block) -> bool:
        if block.type.header not in ("box", "pyramid"):
            return False
        return MESH_FORM_KEYS.isdisjoint(block.latest) or not any(
            each.key in MESH_FORM_KEYS and self._names.resolves(each) for each in block.statements
        )

    def _tetra(self, block: Block) -> Polyhedra | None:
        vertices = [statement.values for statement in block.all("vertex")]
        if len(vertices) != 4:
            fate = "it is dropped" if len(vertices) < 4 else "the extra ones are skipped"
            message = f"a tetra has 4 vertices, not {len(vertices)}, so {fate}"
            self._report.warn(block.location, message)
        return tetra(vertices[:4]) if len(vertices) >= 4 else None

    def _sphere(self, block: Block, size: Vector) -> Body:
        divisions = _divisions(block, 4, MAX_SPHERE_DIVISIONS)
        if divisions < 1:
            return self._nothing(block, "it has no divisions")
        if _has_zero_texsize(block, 2):
            return self._nothing(block, "its texsize has a 0")
        if min(map(abs, size)) < _SMALLEST_SIZE:
            return NOTHING
        return RoundSolid("hemisphere" if "hemisphere" in block.latest else "sphere", divisions)

    def _swept(self, block: Block, size: Vector, usual_divisions: int) -> Body:
        divisions = _divisions(block, usual_divisions, MAX_ARC_DIVISIONS)
        sweep = max(-360.0, min(block.value("angle", 360.0), 360.0))
        ratio = block.value("ratio", 1.0)
        if divisions <= math.floor(abs(sweep) / 180):
            return self._nothing(block, "it has too few divisions for its angle")
        if not _SMALLEST_SIZE <= ratio <= 1:
            return self._nothing(block, "its ratio must be above 0 and at most 1")
        if sweep == 0:
            return self._nothing(block, "its angle is 0")
        name = "arc" if block.type.header in ("arc", "meshbox") else "cone"
        if _has_zero_texsize(block, 4 if name == "arc" else 2):
            return self._nothing(block, "its texsize has a 0")
        if min(map(abs, size)) < _SMALLEST_SIZE:
            return NOTHING
        return RoundSolid(name, divisions, sweep, ratio)

    def _nothing(self, block: Block, reason: str) -> Polyhedra:
        self._report.warn(block.location, f"this {block.type.header} makes no solid: {reason}")
        return NOTHING


def placement_of(block: Block, size: Vector) -> Matrix:
    return placement(position_of(block), facing_of(block), size)


def _divisions(block: Block, default: int, limit: int) -> int:
    divisions = block.value("divisions", default)
    if divisions > limit:
        message = f"too many divisions: the limit is {limit:,} for {block.type.header} blocks"
        raise LevelError(block.locate(block.latest["divisions"]), message, "use fewer")
    return divisions


def _has_zero_texsize(block: Block, count: int) -> bool:
    """The server divides by these sizes to lay out the texture, and makes no faces if it cannot."""
    statement = block.latest.get("texsize")
    sizes, _ = scan(" ".join(statement.values) if statement else "", count)
    return any(abs(size) < _SMALLEST_SIZE for size in sizes)


def _box_or_pyramid_as_mesh(block: Block, size: Vector) -> tuple[Body, Matrix]:
    is_box = block.type.header == "box"
    matrix = placement_of(block, size)
    if not is_box and (size[2] < 0 or "flipz" in block.latest):
        matrix = compose(_UPSIDE_DOWN, matrix)
    return mesh_with_face_flags(block) or (BOX if is_box else PYRAMID), matrix


def _round_matrix(block: Block, size: Vector) -> Matrix:
    """As on the server, `rotation` moves the start of the sweep and does not turn the ellipse."""
    x, y, z = map(abs, size)
    return compose(
        placement(ORIGIN, facing_of(block)), placement(position_of(block), size=(x, y, z))
    )


def _square_matrix(block: Block, size: Vector) -> Matrix:
    """A meshbox or a meshpyr starts its sweep at a corner of its rectangle."""
    x, y, z = map(abs, size)
    base = 0.0
    if block.type.header == "meshpyr" and (size[2] < 0 or "flipz" in block.latest):
        base, z = size[2], -z
    stretch = placement((0.0, 0.0, base), size=(x * _ROOT_TWO, y * _ROOT_TWO, z))
    upright = compose(placement(ORIGIN, cos_sin(45)), stretch)
    return compose(upright, placement(position_of(block), facing_of(block)))
