"""Mazes as text: `#` is a hedge, `.` a pellet, `@` the runner, and a space is empty."""

from loaders import Box, Entity, Level, LevelError, Location

_CELL_PX = 16
# The kind, the size and the properties of what each symbol stands for.
_SYMBOLS = {
    "#": ("hedge", _CELL_PX, {}),
    ".": ("pellet", 4, {"sensor": True}),
    "@": ("runner", 10, {"velocity": [0, 0]}),
}


def read_maze(text: str, file: str) -> Level:
    rows = text.splitlines()
    entities = [
        _entity(symbol, Location(file, line, column))
        for line, row in enumerate(rows, 1)
        for column, symbol in enumerate(row, 1)
        if not symbol.isspace()
    ]
    if (runners := text.count("@")) != 1:
        raise LevelError(
            Location(file, 1, 1), f"a maze has one runner, not {runners}", "mark it with @"
        )
    width, height = _CELL_PX * max(len(row.rstrip()) for row in rows), _CELL_PX * len(rows)
    return Level(width=width, height=height, entities=entities, game="maze")


def _entity(symbol: str, location: Location) -> Entity:
    if symbol not in _SYMBOLS:
        raise LevelError(location, f"{symbol!r} is no part of a maze", "use #, ., @ or a space")
    kind, size, properties = _SYMBOLS[symbol]
    margin = (_CELL_PX - size) // 2
    x, y = _CELL_PX * (location.column - 1) + margin, _CELL_PX * (location.line - 1) + margin
    return Entity(kind, x, y, Box(size, size), properties, location=location)
