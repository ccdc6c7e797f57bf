"""A level's entities and parts, by the handles that `ecs.load` gives them."""

import numpy as np

from ecs import MAX_ENTITIES
from ecs.render._frame import Integers
from loaders import Entity, Level


class Origins:
    """Does what `World.origin` does, for many handles at once and without holding the world."""

    def __init__(self, level: Level | None) -> None:
        self.rows: list[tuple[Entity, Entity | None]] = []
        for entity in level.entities if level else ():
            self.rows += [(entity, None), *((part, entity) for part in entity.parts)]

    def rows_of(self, handles: Integers) -> Integers:
        """Return each handle's row, or the number of rows if it was spawned later."""
        # Loading fills the first slots in order, and each one's first generation.
        return np.minimum(handles - MAX_ENTITIES, len(self.rows))

    def ancestry(self, handle: int) -> tuple[Entity | None, Entity | None]:
        """Return the entity or part behind a handle, and a part's whole."""
        row = handle - MAX_ENTITIES
        return self.rows[row] if 0 <= row < len(self.rows) else (None, None)
