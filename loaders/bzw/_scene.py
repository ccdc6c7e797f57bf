"""Sorting the blocks of a world by what they are for."""

from collections.abc import Iterable

from loaders._errors import quoted
from loaders.bzw._block import Block, Directive
from loaders.bzw._flags import flags_of
from loaders.bzw._frame import size_of
from loaders.bzw._groups import Define, Group, too_large
from loaders.bzw._keys import RESERVED_WORDS
from loaders.bzw._matrix import then
from loaders.bzw._names import Names
from loaders.bzw._obstacles import OBSTACLE_HEADERS, ObstacleReader, placed
from loaders.bzw._options import read_options
from loaders.bzw._report import Report
from loaders.bzw._teams import team_of


class Scene:
    """Everything but obstacles and groups is global, even if it stands in a define."""

    def __init__(
        self, items: Iterable[Block | Directive], options: Block | None, report: Report
    ) -> None:
        self.options = read_options(options, report)
        self.half_size = self.options.variables["_worldSize"] / 2
        # The block that gave the size, if any did.
        self.sized_by = options
        self.walls = True
        self.top = Define()
        self.defines: dict[str, Define] = {}
        self.links: list[Block] = []
        # Zones, weapons and the blocks of registered types.
        self.markers: list[Block] = []

        self._options_block, self._report = options, report
        self._names = Names(report)
        self._obstacles = ObstacleReader(self.options.variables, self._names, report)
        self._open = [self.top]
        for item in items:
            try:
                if isinstance(item, Directive):
                    self._follow(item)
                elif item.known:
                    self._add(item)
            except OverflowError:
                raise too_large(item.location) from None

    def _follow(self, directive: Directive) -> None:
        if directive.word == "enddef":
            self._open.pop()
            return
        if directive.argument in self.defines:
            message = f"{quoted(directive.argument)} is defined again: the first one counts"
            self._report.warn(directive.location, message)
        self._open.append(Define())
        self.defines.setdefault(directive.argument, self._open[-1])

    def _add(self, block: Block) -> None:
        header = block.type.header
        if header.lower() not in RESERVED_WORDS:
            self.markers.append(block)
            return
        self._names.check(block)
        if header in OBSTACLE_HEADERS:
            if obstacle := self._obstacles.read(block):
                self._open[-1].add_obstacle(obstacle)
        elif header == "group":
            self._open[-1].add_group(self._group(block))
        elif header in ("transform", "material", "physics"):
            self._names.define(block)
        elif header in ("zone", "weapon"):
            self.markers.append(block)
        elif header == "link":
            self.links.append(block)
        elif header == "world":
            self._world(block)
        elif header == "options" and block is not self._options_block:
            self._report.warn(block.location, "only the first 'options' of the main file counts")

    def _group(self, block: Block) -> Group:
        matrix = then(
            placed(block, size_of(block, self.options.variables)), self._names.steps(block)
        )
        return Group(block, matrix, flags_of(block), team_of(block, "team", self._report))

    def _world(self, block: Block) -> None:
        self.walls &= "noWalls" not in block.latest
        if "size" in block.latest:
            self.half_size, self.sized_by = block.value("size", 0.0), block
