"""The format-neutral level: plain data that every reader makes and the core consumes."""

import pkgutil
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from loaders._errors import Location, Problem
from loaders._shapes import Box, Polygon
from loaders._tile_grid import TileGrid

_NO_FILE = Location("<level>")


@dataclass(frozen=True, slots=True)
class Entity:
    """One thing in a level, with its upper-left corner at `x`, `y` in pixels.

    `properties` holds JSON values. `location` is where a file defined it, and is not compared.
    `parts` are further shapes of the same object, in level coordinates and without parts.
    """

    kind: str
    x: int
    y: int
    shape: Box | Polygon | TileGrid | None = None
    properties: Mapping[str, Any] = field(default_factory=dict, hash=False)
    location: Location = field(default=_NO_FILE, compare=False, repr=False)
    parts: tuple["Entity", ...] = field(default=(), kw_only=True)

    def __post_init__(self) -> None:
        object.__setattr__(self, "parts", tuple(self.parts))
        if self.parts and any(part.parts for part in self.parts):
            raise ValueError("a part cannot have parts of its own")


@dataclass(frozen=True, slots=True, kw_only=True)
class Level:
    """Entities on an area of `width` by `height` pixels, and the game that gives them meaning.

    `format` names the format that the level first came from. `metadata` holds JSON values.
    `warnings` and `location` describe one reading of a file: they are neither compared nor saved.
    """

    format: str = "json"
    game: str = "sandbox"
    width: int
    height: int
    tick_ms: int = 10
    entities: tuple[Entity, ...] = field(default=(), repr=False)
    metadata: Mapping[str, Any] = field(default_factory=dict, hash=False)
    warnings: tuple[Problem, ...] = field(default=(), compare=False)
    location: Location = field(default=_NO_FILE, compare=False)

    def __post_init__(self) -> None:
        # A caller's list would stay mutable, and would not equal the tuple that is loaded back.
        object.__setattr__(self, "entities", tuple(self.entities))

    def _repr_png_(self) -> Any:
        # For notebooks. Looked up only now, so that reading levels never loads the core.
        return pkgutil.resolve_name("ecs.render:to_png")(self)

    def kinds(self) -> dict[str, int]:
        """Count the entities of each kind, in order of first appearance. Parts do not count."""
        return dict(Counter(entity.kind for entity in self.entities))
