"""Whether a box overlaps a shape. Touching is not overlapping."""

from loaders._shapes import Box, Polygon, turn
from loaders._tile_grid import TileGrid

# Of a box larger than this many cells a side only the corner is tested, to bound the time.
_MOST_CELLS = 64


def overlaps(box: Box, x: int, y: int, shape: Box | Polygon | TileGrid) -> bool:
    """Test a box whose corner is at `x`, `y` from the shape's own."""
    if not (-box.width < x < shape.width and -box.height < y < shape.height):
        return False
    if isinstance(shape, TileGrid):
        return _overlaps_grid(box, x, y, shape)
    return isinstance(shape, Box) or not _separated_by_an_edge(box, x, y, shape)


def _separated_by_an_edge(box: Box, x: int, y: int, polygon: Polygon) -> bool:
    points = polygon.points
    corners = [(x + across, y + down) for across in (0, box.width) for down in (0, box.height)]
    inward = -1 if len(points) > 2 and turn(*points[:3]) < 0 else 1
    return any(
        all(inward * turn(points[index - 1], point, corner) <= 0 for corner in corners)
        for index, point in enumerate(points)
    )


def _overlaps_grid(box: Box, x: int, y: int, grid: TileGrid) -> bool:
    width, height, tiles = grid.tile_width, grid.tile_height, grid.tiles
    rows, columns = _cell_range(y, box.height, height), _cell_range(x, box.width, width)
    return any(
        overlaps(box, x - column * width - piece.x, y - row * height - piece.y, piece.shape)
        for row, cells in enumerate(grid.cells[rows, columns].tolist(), rows.start)
        for column, cell in enumerate(cells, columns.start)
        for piece in tiles[cell]
    )


def _cell_range(start: int, length: int, cell_size: int) -> slice:
    first = max(start // cell_size, 0)
    return slice(first, min((start + length - 1) // cell_size + 1, first + _MOST_CELLS))
