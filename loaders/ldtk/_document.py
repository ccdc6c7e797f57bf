"""An LDtk project, the levels that it lists, and the files that they may lie in."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from loaders._document import Document
from loaders._errors import LevelError, check_limit, quoted
from loaders._files import decode
from loaders._level import Level
from loaders._tilemap.genre import MOST_OTHER_LEVELS
from loaders._tilemap.level import build_level
from loaders._tilemap.model import TileMap
from loaders._tilemap.options import OPTIONS, Options
from loaders._tilemap.records import (
    MAX_FILE_BYTES,
    MAX_LEVELS,
    Record,
    parse_records,
    path_within,
    read_named,
)
from loaders.ldtk._definitions import Definitions, without_nulls
from loaders.ldtk._layers import read_level


class ProjectDocument(Document):
    """A project. `to_level` loads the level that the source's `#Name` chose, or the first."""

    format = "ldtk"
    max_bytes = MAX_FILE_BYTES
    option_names = OPTIONS

    def parse(self, text: str) -> None:
        """Parse the project's own text. A level's values are checked only by `to_level`."""
        root = parse_records(text, str(self.path), "an LDtk project")
        if "defs" not in root:
            found = "an LDtk level" if "layerInstances" in root else "something else"
            message = f"this is not an LDtk project but {found}: it has no 'defs'"
            raise LevelError(root.location, message, "name the project's .ldtk file")
        listed_levels = [("", level) for level in root.records("levels")] + [
            (world.text("identifier"), level)
            for world in root.records("worlds")
            for level in world.records("levels")
        ]
        if not listed_levels:
            raise LevelError(root.location, "this project has no levels", "add one in LDtk")
        check_limit(len(listed_levels), MAX_LEVELS, "levels", root.location)
        self._levels, self._other_names = _by_name(listed_levels)
        self._root = root

    def level_names(self) -> tuple[str, ...]:
        """Return each level's identifier, after its world's and a slash if two would be alike."""
        return tuple(self._levels)

    def _aliases(self) -> Mapping[str, str]:
        return self._other_names

    def build(self, options: Mapping[str, Any]) -> Level:
        """Read the chosen level's own file if it has one, and make the level."""
        name = self._chosen_level()
        return self._build(name, self._contents(name), options)

    def _build(self, name: str, record: Record, options: Mapping[str, Any]) -> Level:
        chosen, definitions = Options(options, self.path), Definitions(self._root)
        level = build_level(
            read_level(record, definitions), chosen, self._others(name, definitions)
        )
        # A renderer looks for pictures from the level's file, and their paths start at the project.
        if level.location.file == str(self.path):
            return level
        return replace(level, location=self._levels[name].location)

    def _others(self, name: str, definitions: Definitions) -> Iterator[TileMap]:
        for other in islice((each for each in self._levels if each != name), MOST_OTHER_LEVELS):
            try:
                yield read_level(self._contents(other), definitions)
            except LevelError:
                # A fault in one level is reported when that is loaded, and does not stop the rest.
                continue

    def _contents(self, name: str) -> Record:
        entry = self._levels[name]
        if "layerInstances" in entry or not entry.text("externalRelPath"):
            return entry
        file = path_within("", entry.text("externalRelPath"))
        data = read_named(self.path.parent, file, "level file", entry.location, MAX_FILE_BYTES + 1)
        check_limit(len(data), MAX_FILE_BYTES, "bytes in a level's file", entry.location)
        path = self.path.parent / file
        return _parse_level(decode(data, path), path)


def _by_name(levels: list[tuple[str, Record]]) -> tuple[dict[str, Record], dict[str, str]]:
    """Return the levels by name, and that name for each other one that a level goes by."""
    counts = Counter(level.text("identifier") for _, level in levels)
    by_name: dict[str, Record] = {}
    other_names: dict[str, str] = {}
    for world, level in levels:
        if not (identifier := level.text("identifier")):
            raise level.wrong("identifier", "the level's name")
        full_name = f"{world}/{identifier}" if world else identifier
        name = identifier if counts[identifier] == 1 else full_name
        if name in by_name:
            raise LevelError(level.location, f"two levels are called {quoted(name)}", "rename one")
        by_name[name] = without_nulls(level)
        other_names |= dict.fromkeys(filter(None, [full_name, by_name[name].text("iid")]), name)
    return by_name, other_names


def _parse_level(text: str, path: Path) -> Record:
    root = without_nulls(parse_records(text, str(path), "an LDtk level"))
    if "layerInstances" not in root:
        message = "this is not an LDtk level: it has no 'layerInstances'"
        raise LevelError(root.location, message, "save the project again from LDtk")
    return root


class LevelFileDocument(Document):
    """One level's own file. `to_level` reads the project that its folder is named after."""

    format = "ldtk"
    max_bytes = MAX_FILE_BYTES
    option_names = OPTIONS

    def parse(self, text: str) -> None:
        """Parse the level's text. Its values are checked only by `to_level`."""
        self._root = _parse_level(text, self.path)

    def build(self, options: Mapping[str, Any]) -> Level:
        """Read the project's definitions, and make the same level as the project gives."""
        folder = Path(os.path.abspath(self.path)).parent  # noqa: PTH100
        path = Path(os.path.normpath(self.path.parent / ".." / f"{folder.name}.ldtk"))
        if not os.path.lexists(path):
            message = f"this level needs its project, and there is no {quoted(str(path))}"
            raise LevelError(self.location, message, "name it as project.ldtk#Name")
        project = ProjectDocument._open(path)
        project._choose_level(self._root.text("iid") or self._root.text("identifier"))
        return project._build(project._chosen_level(), self._root, options)
