"""Obstacles as their blocks describe them, before any group places them."""

import math
from dataclasses import dataclass
from typing import TypeAlias

from loaders._errors import LevelError
from loaders._trigonometry import cos_sin
from loaders.bzw import _forms as forms
from loaders.bzw._block import Block
from loaders.bzw._flags import flags_of
from loaders.bzw._forms import Form
from loaders.bzw._frame import Frame, facing_of, position_of, size_of
from loaders.bzw._keys import MESH_FORM_KEYS
from loaders.bzw._limits import MAX_ARC_DIVISIONS, MAX_SPHERE_DIVISIONS
from loaders.bzw._matrix import IDENTITY, ORIGIN, UP, Matrix, Vector, placement, then
from loaders.bzw._mesh import Mesh, read_mesh, sided_solid
from loaders.bzw._names import Names
from loaders.bzw._report import Report
from loaders.bzw._teams import team_of
from loaders.bzw._variables import Variables

OBSTACLE_HEADERS = frozenset(
    ("box", "pyramid", "base", "teleporter", "mesh", "meshbox", "meshpyr")
) | {"arc", "cone", "sphere", "tetra"}
_SMALLEST_SIZE = 1e-6
_ROOT_TWO = math.sqrt(2)
_TURN_OVER = placement(UP, size=(1.0, 1.0, -1.0))


@dataclass(frozen=True, slots=True)
class Round:
    """An arc, a cone or a sphere. Its vertices are not made until the limits have been checked."""

    name: str
    divisions: int
    sweep: float = 360.0
    ratio: float = 1.0

    def form(self) -> Form:
        if self.name == "arc":
            return forms.arc(self.divisions, self.sweep, self.ratio)
        if self.name == "cone":
            return forms.cone(self.divisions, self.sweep)
        return forms.sphere(self.divisions, self.name == "hemisphere")


Body: TypeAlias = Frame | Form | Round | Mesh


@dataclass(slots=True)
class Obstacle:
    block: Block
    body: Body
    # From the body's own space to that of its define. A Frame needs none.
    matrix: Matrix
    flags: int
    team: int = 0

    def edge_count(self) -> int:
        """Measure the work of cutting it."""
        match self.body:
            case Mesh(vertices, faces):
                return len(vertices) + sum(len(face.indices) for face in faces)
            case Round("arc" | "cone", divisions):
                # Twelve would be true, but each division may also become an entity.
                return 40 * divisions
            case Round(_, divisions):
                return 24 * divisions * divisions
        return 12


class ObstacleReader:
    def __init__(self, variables: Variables, names: Names, report: Report) -> None:
        self._variables, self._names, self._report = variables, names, report

    def read(self, block: Block) -> Obstacle | None:
        header = block.type.header
        if header == "base":
            team = team_of(block, "color", self._report) or 0
            # A base takes no notice of its own flags.
            return Obstacle(block, Frame.of(block, self._variables), IDENTITY, 0, team)
        flags = flags_of(block)
        if self._stays_upright(block):
            return Obstacle(block, Frame.of(block, self._variables), IDENTITY, flags)
        size = size_of(block, self._variables)
        body: Body | None
        match header:
            case "box" | "pyramid":
                body, matrix = _mesh_form(block, size)
            case "mesh":
                body, matrix = read_mesh(block, self._report), placed(block, size)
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
        return Obstacle(block, body, then(matrix, self._names.steps(block)), flags)

    def _stays_upright(self, block: Block) -> bool:
        if block.type.header not in ("box", "pyramid"):
            return block.type.header == "teleporter"
        return MESH_FORM_KEYS.isdisjoint(block.latest) or not any(
            each.key in MESH_FORM_KEYS and self._names.resolves(each) for each in block.statements
        )

    def _tetra(self, block: Block) -> Form | None:
        vertices = [statement.values for statement in block.all("vertex")]
        if len(vertices) != 4:
            fate = "it is dropped" if len(vertices) < 4 else "the extra ones are skipped"
            message = f"a tetra has 4 vertices, not {len(vertices)}, so {fate}"
            self._report.warn(block.location, message)
        return forms.tetra(vertices[:4]) if len(vertices) >= 4 else None

    def _sphere(self, block: Block, size: Vector) -> Body:
        divisions = _divisions(block, 4, MAX_SPHERE_DIVISIONS)
        if divisions < 1:
            return self._nothing(block, "it has no divisions")
        if min(map(abs, size)) < _SMALLEST_SIZE:
            return forms.NOTHING
        return Round("hemisphere" if "hemisphere" in block.latest else "sphere", divisions)

    def _swept(self, block: Block, size: Vector, usual_divisions: int) -> Body:
        divisions = _divisions(block, usual_divisions, MAX_ARC_DIVISIONS)
        sweep = max(-360.0, min(block.value("angle", 360.0), 360.0))
        ratio = block.value("ratio", 1.0)
        if divisions <= math.floor(abs(sweep) / 180):
            return self._nothing(block, "it has too few divisions for its angle")
        if not 0 < ratio <= 1:
            return self._nothing(block, "its ratio must be above 0 and at most 1")
        if min(map(abs, size)) < _SMALLEST_SIZE:
            return forms.NOTHING
        name = "arc" if block.type.header in ("arc", "meshbox") else "cone"
        return Round(name, divisions, sweep, ratio)

    def _nothing(self, block: Block, reason: str) -> Form:
        self._report.warn(block.location, f"this {block.type.header} makes no solid: {reason}")
        return forms.NOTHING


def placed(block: Block, size: Vector) -> Matrix:
    return placement(position_of(block), facing_of(block), size)


def _divisions(block: Block, default: int, limit: int) -> int:
    divisions = block.value("divisions", default)
    if divisions > limit:
        message = f"too many divisions: the limit is {limit:,} for {block.type.header} blocks"
        raise LevelError(block.locate(block.latest["divisions"]), message, "use fewer")
    return divisions


def _mesh_form(block: Block, size: Vector) -> tuple[Body, Matrix]:
    is_box = block.type.header == "box"
    matrix = placed(block, size)
    if not is_box and (size[2] < 0 or "flipz" in block.latest):
        matrix = then(_TURN_OVER, matrix)
    return sided_solid(block) or (forms.BOX if is_box else forms.PYRAMID), matrix


def _round_matrix(block: Block, size: Vector) -> Matrix:
    """Rotation moves the start of the sweep, and leaves the ellipse as it is."""
    x, y, z = map(abs, size)
    return then(placement(ORIGIN, facing_of(block)), placement(position_of(block), size=(x, y, z)))


def _square_matrix(block: Block, size: Vector) -> Matrix:
    """A meshbox or a meshpyr starts its sweep at a corner of its rectangle."""
    x, y, z = map(abs, size)
    base = 0.0
    if block.type.header == "meshpyr" and (size[2] < 0 or "flipz" in block.latest):
        base, z = size[2], -z
    stretch = placement((0.0, 0.0, base), size=(x * _ROOT_TWO, y * _ROOT_TWO, z))
    upright = then(placement(ORIGIN, cos_sin(45)), stretch)
    return then(upright, placement(position_of(block), facing_of(block)))
