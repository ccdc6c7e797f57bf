"""Defines, and the groups that place them."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from loaders._errors import LevelError, Location, quoted
from loaders.bzw._block import Block
from loaders.bzw._limits import MAX_EDGES, MAX_GROUP_DEPTH, MAX_OBJECTS, MAX_TELEPORTERS
from loaders.bzw._matrix import IDENTITY, Matrix, then
from loaders.bzw._obstacles import Obstacle
from loaders.bzw._report import Report


@dataclass(slots=True)
class Group:
    block: Block
    matrix: Matrix
    flags: int
    team: int | None


class Setting(NamedTuple):
    """What the groups around an obstacle do to it."""

    matrix: Matrix = IDENTITY
    flags: int = 0
    team: int | None = None
    # The groups' names, outermost first.
    path: tuple[str, ...] = ()


@dataclass(slots=True)
class Define:
    """The contents of a define, or of the top level. Teleporters and groups have a name in it."""

    members: list[tuple[Obstacle | Group, str]] = field(default_factory=list)
    groups: list[Group] = field(default_factory=list)
    edge_count: int = 0
    teleporter_count: int = 0
    _uses: Counter[str] = field(default_factory=Counter)

    def add_obstacle(self, obstacle: Obstacle) -> None:
        block, name = obstacle.block, ""
        if block.type.header == "teleporter":
            name = block.argument or block.value("name", f"/t{self.teleporter_count}")
            self.teleporter_count += 1
        self.edge_count += obstacle.edge_count()
        self.members.append((obstacle, name))

    def add_group(self, group: Group) -> None:
        target = group.block.argument
        self.members.append((group, group.block.value("name", f"/{target}/{self._uses[target]}")))
        self.groups.append(group)
        self._uses[target] += 1


def too_large(location: Location) -> LevelError:
    message = "the transforms that reach this block multiply to more than 1e60"
    return LevelError(location, message, "use smaller factors")


class Expansion:
    """Every obstacle that the top level places. Making one checks the limits, and nothing more."""

    def __init__(
        self, top: Define, defines: Mapping[str, Define], location: Location, report: Report
    ) -> None:
        self._top, self._defines, self._report = top, defines, report
        self._objects = self._edges = self._teleporters = 0
        self._measure(top, (), location)

    def __iter__(self) -> Iterator[tuple[Obstacle, str, Setting]]:
        return self._walk(self._top, (), Setting())

    def _measure(self, define: Define, open_names: tuple[str, ...], location: Location) -> None:
        self._objects += len(define.members)
        self._edges += define.edge_count
        self._teleporters += define.teleporter_count
        if len(open_names) > MAX_GROUP_DEPTH:
            raise _too_many("levels of nested groups", MAX_GROUP_DEPTH, location)
        if self._objects > MAX_OBJECTS:
            raise _too_many("objects once groups are expanded", MAX_OBJECTS, location)
        if self._edges > MAX_EDGES:
            raise _too_many("edges of meshes and divisions to cut", MAX_EDGES, location)
        if self._teleporters > MAX_TELEPORTERS:
            raise _too_many("teleporters", MAX_TELEPORTERS, location)
        for group in define.groups:
            name, place = group.block.argument, group.block.location
            if name not in self._defines:
                self._report.warn(place, f"there is no define {quoted(name)} for this group")
            elif name in open_names:
                self._report.warn(place, f"{quoted(name)} would hold itself, so this is skipped")
            else:
                self._measure(self._defines[name], (*open_names, name), place)

    def _walk(
        self, define: Define, open_names: tuple[str, ...], setting: Setting
    ) -> Iterator[tuple[Obstacle, str, Setting]]:
        for member, name in define.members:
            if isinstance(member, Obstacle):
                yield member, name, setting
            elif (target := member.block.argument) in self._defines and target not in open_names:
                inner = _inside(member, name, setting)
                yield from self._walk(self._defines[target], (*open_names, target), inner)


def _inside(group: Group, name: str, outer: Setting) -> Setting:
    try:
        matrix = then(group.matrix, outer.matrix)
    except OverflowError:
        raise too_large(group.block.location) from None
    team = group.team if outer.team is None else outer.team
    return Setting(matrix, group.flags | outer.flags, team, (*outer.path, name))


def _too_many(things: str, limit: int, location: Location) -> LevelError:
    message = f"too many {things}: the limit is {limit:,}"
    return LevelError(location, message, "use fewer groups, or simpler objects in them")
