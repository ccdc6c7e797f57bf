"""The whole of a world: its included files, its defines, and the groups that place them."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from loaders._errors import MEBIBYTE, LevelError, Location, check_limit, quoted
from loaders._files import decode, read_bytes, reporting
from loaders.bzw._geometry import IDENTITY, Matrix, compose
from loaders.bzw._keys import RESERVED_WORDS
from loaders.bzw._obstacles import (
    OBSTACLE_HEADERS,
    NamedBlocks,
    Obstacle,
    ObstacleReader,
    flags_of,
    placement_of,
    size_of,
    team_of,
)
from loaders.bzw._options import read_options
from loaders.bzw._syntax import (
    MAX_BYTES,
    MAX_EDGES,
    MAX_GROUP_DEPTH,
    MAX_INCLUDE_DEPTH,
    MAX_INCLUDES,
    MAX_OBJECTS,
    MAX_TELEPORTERS,
    Block,
    Directive,
    Report,
    Syntax,
    count_objects,
    parse,
)

# Names and comments come in any encoding, and must be saved as they were read.
BAD_BYTES = "surrogateescape"
# A scheme has two letters or more, which tells it from a Windows drive such as C:.
_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:")


def with_includes(
    syntax: Syntax, path: Path, allowed: Path | None, report: Report
) -> list[Block | Directive]:
    """Return a world's items, with those of each included file in the place of its line."""
    # Reading all includes now means that their limits are checked before any geometry is made.
    return list(_Includer(path, allowed, report).expand(syntax, ()))


class _Includer:
    def __init__(self, path: Path, allowed: Path | None, report: Report) -> None:
        self._path = path
        self._folders = [path.parent, allowed] if allowed else [path.parent]
        self._report = report
        self._parsed: dict[Path, Syntax] = {}
        self._count = 0
        self._size = 0
        self._objects = 0

    def expand(self, syntax: Syntax, chain: tuple[Path, ...]) -> Iterator[Block | Directive]:
        for problem in syntax.problems:
            self._report.warn(problem.location, problem.message)
        self._size += sum(map(len, syntax.lines))
        for item in syntax.items:
            if isinstance(item, Directive) and item.word == "include":
                path = self._resolve(item)
                self._check_chain(item, path, chain)
                yield from self.expand(self._read(item, path), (*chain, path))
            else:
                yield item

    def _resolve(self, include: Directive) -> Path:
        name = include.argument
        if _URL.match(name):
            message = f"cannot include the URL {quoted(name)}"
            raise LevelError(include.location, message, "save the file in the map's folder")
        try:
            with reporting("read", Path(name)):
                # Links are followed first, or one could lead out of the folder.
                roots = [_real(folder) for folder in self._folders]
                paths = [_real(root / name.replace("\\", "/")) for root in roots]
                paths = [path for path in paths if any(map(path.is_relative_to, roots))]
                if paths:
                    return next(filter(Path.exists, paths), paths[0])
        except LevelError as error:
            raise _failure(include, error) from None
        message = f"cannot include {quoted(name)}, which is outside the map's folder"
        remedy = "move it there, or name its folder in the option 'allow'"
        raise LevelError(include.location, message, remedy)

    def _check_chain(self, include: Directive, path: Path, chain: tuple[Path, ...]) -> None:
        if path in chain or path == _real(self._path):
            names = " -> ".join(each.name for each in (self._path, *chain, path))
            raise LevelError(include.location, f"an include cycle: {names}", "remove this line")
        self._count += 1
        check_limit(self._count, MAX_INCLUDES, "includes", include.location)
        check_limit(len(chain) + 1, MAX_INCLUDE_DEPTH, "nested includes", include.location)

    def _read(self, include: Directive, path: Path) -> Syntax:
        room = max(MAX_BYTES - self._size, 0)
        try:
            data = read_bytes(path, room + 1)
        except LevelError as error:
            raise _failure(include, error) from None
        if len(data) > room:
            message = f"the map and its includes are larger than {MAX_BYTES // MEBIBYTE} MiB"
            raise LevelError(include.location, message, "repeat things with 'define' and 'group'")
        text = decode(data, path, BAD_BYTES)
        self._objects = count_objects(text, str(path), self._objects)
        if path not in self._parsed:
            self._parsed[path] = parse(text, Location(str(path)))
        return self._parsed[path]


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _failure(include: Directive, error: LevelError) -> LevelError:
    message = f"cannot include {quoted(include.argument)}: {error.message}"
    return LevelError(include.location, message, "give its path from the map's folder")


@dataclass(slots=True)
class Group:
    block: Block
    matrix: Matrix
    flags: int
    team: int | None


class GroupContext(NamedTuple):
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

    def __init__(self, top: Define, defines: Mapping[str, Define], report: Report) -> None:
        self._top, self._defines, self._report = top, defines, report
        self._objects = self._edges = self._teleporters = 0
        # One by one, so that an error names the block of the top level that passes a limit.
        for member, _ in top.members:
            if isinstance(member, Group):
                self._count(1, 0, 0, member.block.location)
                self._measure(member, ())
            else:
                is_teleporter = member.block.type.header == "teleporter"
                self._count(1, member.edge_count(), is_teleporter, member.block.location)

    def __iter__(self) -> Iterator[tuple[Obstacle, str, GroupContext]]:
        return self._walk(self._top, (), GroupContext())

    def _measure(self, group: Group, open_names: tuple[str, ...]) -> None:
        name, location = group.block.argument, group.block.location
        if name not in self._defines:
            self._report.warn(location, f"there is no define {quoted(name)} for this group")
        elif name in open_names:
            self._report.warn(location, f"{quoted(name)} would hold itself, so this is skipped")
        elif len(open_names) == MAX_GROUP_DEPTH:
            raise _too_many("levels of nested groups", MAX_GROUP_DEPTH, location)
        else:
            define = self._defines[name]
            self._count(len(define.members), define.edge_count, define.teleporter_count, location)
            for inner in define.groups:
                self._measure(inner, (*open_names, name))

    def _count(self, objects: int, edges: int, teleporters: int, location: Location) -> None:
        self._objects += objects
        self._edges += edges
        self._teleporters += teleporters
        if self._objects > MAX_OBJECTS:
            raise _too_many("objects once groups are expanded", MAX_OBJECTS, location)
        if self._edges > MAX_EDGES:
            raise _too_many("edges of meshes and divisions to cut", MAX_EDGES, location)
        if self._teleporters > MAX_TELEPORTERS:
            raise _too_many("teleporters", MAX_TELEPORTERS, location)

    def _walk(
        self, define: Define, open_names: tuple[str, ...], context: GroupContext
    ) -> Iterator[tuple[Obstacle, str, GroupContext]]:
        for member, name in define.members:
            if isinstance(member, Obstacle):
                yield member, name, context
            elif (target := member.block.argument) in self._defines and target not in open_names:
                inner = _inside(member, name, context)
                yield from self._walk(self._defines[target], (*open_names, target), inner)


def _inside(group: Group, name: str, outer: GroupContext) -> GroupContext:
    try:
        matrix = compose(group.matrix, outer.matrix)
    except OverflowError:
        raise too_large(group.block.location) from None
    team = group.team if outer.team is None else outer.team
    return GroupContext(matrix, group.flags | outer.flags, team, (*outer.path, name))


def _too_many(things: str, limit: int, location: Location) -> LevelError:
    message = f"too many {things}: the limit is {limit:,}"
    return LevelError(location, message, "use fewer or simpler objects")


class Scene:
    """Everything but obstacles and groups is global, even if it stands in a define."""

    def __init__(
        self, items: Iterable[Block | Directive], options: Block | None, report: Report
    ) -> None:
        self.options = read_options(options, report)
        # The block to blame for a size that is out of range.
        self.sized_by = options.location if options else None
        self.walls = True
        self.top = Define()
        self.defines: dict[str, Define] = {}
        self.links: list[Block] = []
        # Zones, weapons and the blocks of registered types.
        self.markers: list[Block] = []

        self._options_block, self._report = options, report
        self._names = NamedBlocks(report)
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

    @property
    def half_size(self) -> float:
        return self.options.variables["_worldSize"] / 2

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
        matrix = compose(
            placement_of(block, size_of(block, self.options.variables)), self._names.steps(block)
        )
        return Group(block, matrix, flags_of(block), team_of(block, "team", self._report))

    def _world(self, block: Block) -> None:
        self.walls &= "noWalls" not in block.latest
        self.options.variables.apply_world(block)
        if "size" in block.latest:
            self.sized_by = block.location
