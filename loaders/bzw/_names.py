"""Transforms, materials and physics drivers, which later blocks refer to."""

import re

from loaders._errors import quoted
from loaders.bzw._block import Block, Statement
from loaders.bzw._keys import STEP_KEYS
from loaders.bzw._matrix import IDENTITY, ORIGIN, Matrix, placement, shear, spin, then
from loaders.bzw._report import Report

_TARGETS = {"xform": "transform", "matref": "material", "phydrv": "physics"}
_INDEX = re.compile(r"[0-9]+")


class Names:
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
                matrix = then(matrix, self._step(statement))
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
