"""Reading the files that a world includes, from the folders that it may read."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from loaders._errors import LevelError, Location, quoted
from loaders._files import decode, read_bytes, reporting
from loaders._limits import MEBIBYTE, check_limit
from loaders.bzw._block import Block, Directive, Syntax
from loaders.bzw._limits import MAX_BYTES, MAX_INCLUDE_DEPTH, MAX_INCLUDES
from loaders.bzw._report import Report
from loaders.bzw._syntax import parse

# Names and comments come in any encoding, and must be saved as they were read.
BAD_BYTES = "surrogateescape"
# A single letter before a colon is a drive.
_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:")


def with_includes(
    syntax: Syntax, path: Path, allowed: Path | None, report: Report
) -> list[Block | Directive]:
    """Return a world's items, with those of each included file in the place of its line."""
    # A list, so that a limit is met before any geometry is made.
    return list(_Includer(path, allowed, report).expand(syntax, ()))


class _Includer:
    def __init__(self, path: Path, allowed: Path | None, report: Report) -> None:
        self._path = path
        self._folders = [path.parent, allowed] if allowed else [path.parent]
        self._report = report
        self._parsed: dict[Path, Syntax] = {}
        self._count = 0
        self._size = 0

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
        if path not in self._parsed:
            self._parsed[path] = parse(decode(data, path, BAD_BYTES), Location(str(path)))
        return self._parsed[path]


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _failure(include: Directive, error: LevelError) -> LevelError:
    message = f"cannot include {quoted(include.argument)}: {error.message}"
    return LevelError(include.location, message, "give its path from the map's folder")
